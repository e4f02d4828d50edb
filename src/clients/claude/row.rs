//! What one row of a transcript says of its agent and its team.

use std::time::Duration;

use super::call;
use super::client_mod;
use super::hook;
use super::lenient::Field;
use super::message_matcher::TranscriptMessage;
use super::message_tags::received_messages;
use super::outcome::{self, CommandId, Notification};
use super::protocol::Body;
use super::record::{Block, CommandData, Message, PermissionDecision, Record, Usage};
use super::tool_input::{NewAgent, OutgoingMessage, ToolInput};
use super::topic::Topic;
use super::usage::UsageEvent;
use crate::files::Fault;
use crate::model::{
    AgentName, CallId, CallOutcome, Digest, TaskId, TaskStatus, Text, Time, Tokens, WAVEDECK,
    is_person,
};
use crate::sources::fields::unreadable_time;

/// A tool runs just after its call is written down.
const TOOL_LATENCY: Duration = Duration::from_secs(5);

/// The model named on a reply that the client wrote itself.
const NO_MODEL: &str = "<synthetic>";
pub const INTERRUPTION: &str = "[Request interrupted by user";
/// How the rows start that record a command which the person ran in the client, such as `/clear`.
const LOCAL_COMMAND_TAGS: [&str; 4] = [
    "<local-command-",
    "<command-name>",
    "<bash-input>",
    "<bash-stdout>",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: CallId,
    pub tool: Text,
    pub target: Option<Text>,
    /// The call's input, as JSON.
    pub input: String,
    pub since: Time,
    /// Current clients note when a call has its permission and begins to run.
    pub has_started: bool,
}

pub struct CallResult {
    pub call: CallId,
    pub outcome: CallOutcome,
    /// The first line of its error. It is empty for a command that has an exit code.
    pub error: Text,
}

/// What a row says of the team, and not just of its agent.
pub enum TeamEvent {
    Received(TranscriptMessage),
    /// A reply, or a call that is addressed to the person, which current clients cannot deliver.
    SentToPerson(TranscriptMessage),
    /// The agent ended a turn on a question, and not in answer to the person.
    EndedOnQuestion(TranscriptMessage),
    /// An urgent message, which the hook put before the model.
    Urgent(TranscriptMessage),
    /// This agent started a teammate with a prompt.
    Spawned {
        name: AgentName,
        prompt: Text,
    },
    /// This agent started a subagent with a prompt that has this digest.
    Delegated(Digest),
    /// This agent was given a prompt that has this digest.
    Prompted(Digest),
    /// The background command with this id is over. The lead's transcript says so for all in its process.
    CommandEnded(CommandId),
    TaskAdded {
        task: TaskId,
        time: Time,
    },
    TaskMoved {
        task: TaskId,
        status: TaskStatus,
        time: Time,
    },
}

/// One block of a model's reply.
pub struct Reply {
    /// The same in every row of the reply, and in every copy of those rows.
    pub id: Option<Digest>,
    /// `None` when the client wrote the reply itself.
    pub model: Option<Text>,
    pub tokens: Tokens,
    /// The model and usage of each advisor that it consulted, which `tokens` leaves out.
    pub advisors: Vec<(Text, Tokens)>,
}

impl Reply {
    fn read(message: &Message) -> Self {
        let mut advisors = Vec::new();
        for round in message.usage.iterations.read::<Vec<Usage>>() {
            if round.kind.is("advisor_message") {
                advisors.push((round.model.get().unwrap_or_default(), round.tokens()));
            }
        }
        Self {
            id: message.id.text().map(|id| Digest::of([&*id])),
            model: message.model.get().filter(|model| *model != NO_MODEL),
            tokens: message.usage.tokens(),
            advisors,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Permission {
    pub was_granted: bool,
    /// The client's settings decided it, and nobody was asked.
    pub is_from_settings: bool,
}

impl Permission {
    fn read(record: &PermissionDecision) -> Option<Self> {
        Some(Self {
            was_granted: record.decision.text()? == "accept",
            // The client counts a mod's answer among its settings, though a person gave it.
            is_from_settings: record.source.is("config") && !record.reason_type.is("hook"),
        })
    }
}

/// What one row says. Most kinds of row say nothing that we use.
#[derive(Default)]
pub struct Row {
    pub time: Time,
    /// Present when the row has a time that cannot be read. The row is used all the same.
    pub time_fault: Option<Fault>,
    /// Present on an assistant's row.
    pub reply: Option<Reply>,
    pub ends_turn: bool,
    /// The person stopped the turn, so its calls will get no result.
    pub is_interruption: bool,
    /// The id of the command that a call has left running in the background.
    pub background_command: Option<CommandId>,
    /// What the model said.
    pub words: Option<Text>,
    pub calls: Vec<Call>,
    pub results: Vec<CallResult>,
    pub notifications: Vec<Notification>,
    /// How the permission of the call whose result this is was decided.
    pub permission: Option<Permission>,
    /// It is a note by the client, and no part of the conversation.
    pub is_aside: bool,
    /// The id of the call that this row says has begun to run.
    pub started: Option<CallId>,
    pub events: Vec<TeamEvent>,
    pub topic: Topic,
    pub cwd: Option<Text>,
    /// The reply is the client's own report of an error from the model's provider.
    pub is_error: bool,
    pub usage: Option<UsageEvent>,
}

impl Row {
    pub fn read(record: &Record) -> Option<Self> {
        match &*record.kind.text()? {
            "assistant" => Some(Self::read_reply(record)),
            "user" => Some(Self::read_given(record)),
            "call-started" => Some(Self {
                is_aside: true,
                started: record.tool_use_id.get(),
                ..Self::default()
            }),
            "custom-title" | "ai-title" => Some(Self {
                is_aside: true,
                topic: Topic::of(record),
                ..Self::default()
            }),
            "queue-operation" => Self::read_queued(record, &record.content.text()?),
            "attachment" if record.attachment.kind.is("queued_command") => {
                Self::read_queued(record, &record.attachment.prompt.texts().concat())
            }
            "system" | "cost-state" => Some(Self {
                is_aside: true,
                usage: Some(UsageEvent::read(record)?),
                ..Self::default()
            }),
            "attachment" => Self::read_urgent(record),
            _ => None,
        }
    }

    /// Reads the fields that both sides of the conversation have.
    fn read_common(record: &Record) -> Self {
        let mut row = Self {
            cwd: record.cwd.get(),
            topic: Topic::of(record),
            is_error: record.is_api_error_message.is_true(),
            is_aside: record.is_compact_summary.is_true(),
            ..Self::default()
        };
        if let Some(time) = record.timestamp.get() {
            row.time = time;
        } else if let Some(written) = record.timestamp.get::<Text>() {
            row.time_fault = Some(unreadable_time(&written));
        }
        row
    }

    fn read_reply(record: &Record) -> Self {
        let message = &record.message;
        let mut row = Self::read_common(record);
        for block in message.content.blocks() {
            if block.kind.is("tool_use") {
                row.read_call(block, row_id(record));
            }
        }
        let texts = message.content.texts();
        if !texts.is_empty() {
            row.words = Some(Text::new(&texts.join("\n\n")));
        }
        row.reply = Some(Reply::read(message));
        row.usage = UsageEvent::read(record);
        row.ends_turn = match message.stop_reason.text() {
            Some(reason) => reason != "tool_use",
            // Old clients record no stop reason.
            None => row.words.is_some(),
        };
        row
    }

    /// Reads what the model was given: a prompt, messages or the results of its calls.
    fn read_given(record: &Record) -> Self {
        let content = &record.message.content;
        let mut row = Self::read_common(record);
        row.permission = Permission::read(&record.permission_decision);
        for block in content.blocks() {
            if block.kind.is("tool_result") {
                row.read_result(record, block);
            }
        }
        for text in content.texts() {
            row.read_prompt(&text, row_id(record));
        }
        row.read_look_at_background(record.tool_use_result);
        row
    }

    fn read_result(&mut self, record: &Record, block: &Block) {
        let outcome = outcome::of_result(record, block);
        let mut error = Text::default();
        if outcome.is_failure() && outcome.exit().is_none() {
            let text = block.result_text();
            if block.is_error.is_true() {
                self.note_urgent(&hook::messages_in_error(&text));
            }
            error = Text::new(&text).headline();
        }
        if let Some(task) = added_task(record, block) {
            let time = self.time;
            self.events.push(TeamEvent::TaskAdded { task, time });
        }
        if outcome == CallOutcome::Background {
            let data: CommandData = record.tool_use_result.read();
            self.background_command = data.background_task_id.get().map(CommandId);
        }
        if let Some(call) = block.tool_use_id.get() {
            self.results.push(CallResult {
                call,
                outcome,
                error,
            });
        }
    }

    /// The client queues a notification when a background command ends, whether or not its agent wakes.
    fn read_queued(record: &Record, text: &str) -> Option<Self> {
        let mut row = Self {
            is_aside: true,
            time: record.timestamp.get().unwrap_or_default(),
            ..Self::default()
        };
        row.read_notifications(text);
        if row.events.is_empty() {
            return None;
        }
        Some(row)
    }

    fn read_notifications(&mut self, text: &str) {
        for notification in outcome::notifications(text) {
            let command = notification.command.clone();
            self.events.push(TeamEvent::CommandEnded(command));
            self.notifications.push(notification);
        }
    }

    /// Reads the result of a call that asked how a background command is getting on.
    fn read_look_at_background(&mut self, result: Field) {
        if result.raw().starts_with("{\"retrieval_status\"") {
            let task = result.read::<CommandData>().task;
            if matches!(
                task.status.text().as_deref(),
                Some("completed" | "failed" | "killed")
            ) && let Some(id) = task.task_id.get()
            {
                self.events.push(TeamEvent::CommandEnded(CommandId(id)));
            }
        }
    }

    /// Reads text that the model was given.
    fn read_prompt(&mut self, text: &str, row_id: &str) {
        if text.starts_with(INTERRUPTION) {
            self.is_interruption = true;
            self.ends_turn = true;
        } else if is_local_command(text) {
            self.is_aside = true;
        } else if let Some(submitted) = text.strip_prefix(client_mod::PROMPT_OPENING) {
            self.note_urgent(&hook::messages_in_context(submitted));
        } else {
            self.read_received(text, row_id);
            if self.events.is_empty() {
                self.read_notifications(text);
                self.events
                    .push(TeamEvent::Prompted(Digest::of([text.trim()])));
            }
        }
    }

    fn read_urgent(record: &Record) -> Option<Self> {
        if !record.attachment.kind.is("hook_additional_context") {
            return None;
        }
        let mut row = Self {
            is_aside: true,
            time: record.timestamp.get()?,
            ..Self::default()
        };
        for context in record.attachment.content.read::<Vec<Field>>() {
            let context = context.text().unwrap_or_default();
            row.note_urgent(&hook::messages_in_context(&context));
        }
        Some(row)
    }

    fn note_urgent(&mut self, messages: &[&str]) {
        for text in messages {
            let copy = self.message("", WAVEDECK, text, self.time);
            self.events.push(TeamEvent::Urgent(copy));
        }
    }

    fn message(
        &self,
        row_id: &str,
        from: &str,
        text: &str,
        sent_no_later_than: Time,
    ) -> TranscriptMessage {
        let identity = Digest::of([row_id, &self.events.len().to_string(), from, text]);
        TranscriptMessage {
            identity,
            from: Text::line(from).into(),
            body: Body::read(from, text),
            time: self.time,
            sent_no_later_than,
        }
    }

    fn read_call(&mut self, block: &Block, row_id: &str) {
        let (Some(id), Some(tool)) = (block.id.get(), block.name.get::<Text>()) else {
            return;
        };
        let input = ToolInput::new(block.input.raw());
        if tool == "SendMessage"
            && let sent = input.read::<OutgoingMessage>()
            && let Some(to) = sent.to.0.or(sent.recipient.0)
            && is_person(&to)
            && let Some(text) = sent.message.0.or(sent.content.0)
        {
            self.events.push(TeamEvent::SentToPerson(self.message(
                row_id,
                "",
                &text,
                self.time + TOOL_LATENCY,
            )));
        }
        if matches!(&*tool, "Task" | "Agent")
            && let agent = input.read::<NewAgent>()
            && let Some(prompt) = agent.prompt.0
        {
            self.events.push(match agent.name.0 {
                Some(name) => TeamEvent::Spawned {
                    name: name.into(),
                    prompt: Text::new(&prompt),
                },
                None => TeamEvent::Delegated(Digest::of([prompt.trim()])),
            });
        }
        self.calls.push(Call {
            id,
            tool,
            target: call::target(input),
            input: block.input.raw().to_owned(),
            since: self.time,
            has_started: false,
        });
    }

    fn read_received(&mut self, text: &str, row_id: &str) {
        for (from, body) in received_messages(text) {
            self.events.push(TeamEvent::Received(
                self.message(row_id, from, body, self.time),
            ));
        }
    }
}

pub fn is_local_command(text: &str) -> bool {
    LOCAL_COMMAND_TAGS.iter().any(|tag| text.starts_with(tag))
}

/// What tells a row from every other, and is the same in each copy of it.
/// The task that a result of `TaskCreate` names. The call itself does not know the id.
fn added_task(record: &Record, result: &Block) -> Option<TaskId> {
    if !record.tool_use_result.raw().starts_with("{\"task\":") {
        return None;
    }
    let text = result.result_text();
    let (id, rest) = text.strip_prefix("Task #")?.split_once(' ')?;
    rest.starts_with("created").then(|| Text::line(id).into())
}

fn row_id<'a>(record: &Record<'a>) -> &'a str {
    match record.uuid.raw() {
        "" => record.timestamp.raw(),
        uuid => uuid,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::files::FromJson;

    fn row(kind: &str, message: &serde_json::Value) -> Row {
        let text = json!({"type": kind, "message": message}).to_string();
        Row::read(&Record::from_json(&text).unwrap()).unwrap()
    }

    #[test]
    fn a_turn_ends_by_its_stop_reason_or_else_with_words() {
        let call = json!([{"type": "tool_use", "id": "t", "name": "Read"}]);
        let cases = [
            (
                "assistant",
                json!({"content": "Done.", "stop_reason": "end_turn"}),
                true,
            ),
            (
                "assistant",
                json!({"content": "Next.", "stop_reason": "tool_use"}),
                false,
            ),
            ("assistant", json!({"content": "Done."}), true),
            ("assistant", json!({"content": call}), false),
            (
                "user",
                json!({"content": "[Request interrupted by user]"}),
                true,
            ),
            ("user", json!({"content": "Go on."}), false),
        ];
        for (kind, message, ends_turn) in cases {
            assert_eq!(row(kind, &message).ends_turn, ends_turn, "{message}");
        }
    }

    #[test]
    fn a_closing_tag_inside_a_message_does_not_end_the_message() {
        let content = "<teammate-message teammate_id=\"api\">\na</teammate-message>b\n</teammate-message>\n\
                       <teammate-message teammate_id=\"ui\" color=\"red\">\nc\n</teammate-message>";
        let mut received = Vec::new();
        for event in row("user", &json!({"content": content})).events {
            if let TeamEvent::Received(message) = event {
                received.push(format!("{}: {}", message.from, message.body.text));
            }
        }
        assert_eq!(received, ["api: a</teammate-message>b", "ui: c"]);
    }
}
