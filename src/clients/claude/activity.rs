//! What an agent is doing and has done, gathered from the rows of its transcript.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::call;
use super::commands::{Command, CommandLog};
use super::conversation::Conversation;
use super::findings::Findings;
use super::layout::{FrameworkPaths, Layout, is_bookkeeping, is_plan_file};
use super::outcome::{CommandId, Notification};
use super::replies::{CountedReplies, Occurrence, TranscriptId};
use super::row::{Call, CallResult, Reply, Row, TeamEvent};
use super::tool_input::{CommandToStop, Operands, TaskMove, ToolInput};
use super::topic::Topic;
use super::usage::UsageSoFar;
use crate::model::{
    CallId, CallOutcome, Digest, FilePath, Proof, Stage, TaskId, TaskStatus, Text, Time, Tokens,
    Work, WorkInterval, path_in_project,
};

/// How many calls and remarks are kept to show.
const RECENT: usize = 30;

/// An agent's state as of the last row read.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub transcript: TranscriptId,
    /// A file inside this folder is shown by its path from there.
    pub project: Option<PathBuf>,
    /// The client's folder, whose plans are not the team's work.
    pub client: Option<Layout>,
    /// An edit there is not the team's work either.
    pub framework_paths: FrameworkPaths,
    pub last_row: Option<Time>,
    pub mid_turn: bool,
    /// Calls with no result yet.
    pub calls: Vec<Call>,
    pub last_result: Option<Time>,
    /// When the newest call that is known to have run was made.
    pub last_call_that_ran: Option<Time>,
    pub last_words: Text,
    pub conversation: Conversation,
    /// The error from the model's provider with which its last turn ended.
    pub error: Option<Text>,
    pub model: Option<Text>,
    pub cwd: Option<Text>,
    pub topic: Topic,
    pub work: Arc<Work>,
    pub usage: UsageSoFar,
    /// The ids of the commands that it has started in the background.
    pub background_commands: Vec<CommandId>,
    /// Some of its replies were counted in another transcript.
    pub has_copies: bool,
    command_log: CommandLog,
    last_reply: Option<Digest>,
    /// The last reply was counted in another transcript, and so is what its calls did.
    last_reply_is_copy: bool,
}

impl Activity {
    /// The newest call that has no result yet, in words. It is empty when there is none.
    pub fn current_call(&self) -> Text {
        let call = self.calls.last();
        call.map(|call| self.describe(call)).unwrap_or_default()
    }

    /// The shell commands of the calls that have no result yet.
    pub fn running_commands(&self) -> Vec<Text> {
        let mut commands = Vec::new();
        for call in &self.calls {
            if let Some(command) = ToolInput::new(&call.input).read::<Operands>().command.0 {
                commands.push(command.into());
            }
        }
        commands
    }

    /// The tool and its target.
    fn describe(&self, call: &Call) -> Text {
        Text::line(&format!(
            "{} {}",
            call.tool,
            self.relative_to_project(call.target.as_deref().unwrap_or_default())
        ))
    }

    fn relative_to_project<'a>(&self, path: &'a str) -> Cow<'a, str> {
        path_in_project(self.project.as_deref(), Path::new(path))
    }

    pub fn add_row(
        &mut self,
        mut row: Row,
        replies: &mut CountedReplies,
        events: &mut Vec<TeamEvent>,
        findings: &mut Findings,
    ) {
        let first_event = events.len();
        events.append(&mut row.events);
        for notification in &row.notifications {
            self.add_notification(notification, row.time, findings);
        }
        self.topic.add(std::mem::take(&mut row.topic));
        if row.is_aside {
            self.follow_conversation(&row, events, first_event);
            self.record_usage(&mut row);
            for call in &mut self.calls {
                call.has_started |= row.started.as_ref() == Some(&call.id);
            }
            return;
        }
        let occurrence = row
            .reply
            .as_ref()
            .map(|reply| self.count_tokens(reply, replies));
        if self.is_replayed(&row, occurrence) {
            return;
        }
        self.follow_conversation(&row, events, first_event);
        self.record_usage(&mut row);
        if let Some(reply) = &row.reply {
            if reply.id.is_none() || reply.id != self.last_reply {
                // A call that was interrupted never gets a result.
                self.calls.clear();
            }
            self.last_reply = reply.id;
            self.last_reply_is_copy = occurrence == Some(Occurrence::Copy);
            self.has_copies |= self.last_reply_is_copy;
        }
        let is_prompt = row.reply.is_none() && row.results.is_empty();
        if is_prompt || !self.last_reply_is_copy {
            self.record_recent(&row);
            self.record_time(&row);
        }
        for result in std::mem::take(&mut row.results) {
            self.add_result(result, &row, events, findings);
        }
        self.update_state(row);
    }

    /// The row's own events are those from `first_event` on.
    fn follow_conversation(&mut self, row: &Row, events: &mut Vec<TeamEvent>, first_event: usize) {
        let own_events = &events[first_event..];
        if let Some(said) = self.conversation.add_row(row, own_events, self.mid_turn) {
            events.push(said);
        }
    }

    /// Adds whatever of a reply's usage has not been counted in any transcript.
    fn count_tokens(&mut self, reply: &Reply, replies: &mut CountedReplies) -> Occurrence {
        if reply.model.is_some() {
            self.model.clone_from(&reply.model);
        }
        let model = self.model.clone().unwrap_or_default();
        let occurrence = self.add_tokens(reply.id, &model, reply.tokens, replies);
        for (number, (model, tokens)) in (1..).zip(&reply.advisors) {
            let id = reply.id.map(|id| Digest(id.0.wrapping_add(number)));
            self.add_tokens(id, model, *tokens, replies);
        }
        occurrence
    }

    fn add_tokens(
        &mut self,
        id: Option<Digest>,
        model: &Text,
        tokens: Tokens,
        replies: &mut CountedReplies,
    ) -> Occurrence {
        let (occurrence, new) = match id {
            Some(id) => replies.count(id, tokens, self.transcript),
            None => (Occurrence::First, tokens),
        };
        if new != Tokens::default() {
            let work = Arc::make_mut(&mut self.work);
            let used = work.tokens.entry(model.clone()).or_default();
            *used = used.combine(new, u64::saturating_add);
        }
        occurrence
    }

    /// Whether a row is an old one that was written again, as some clients do on resuming.
    fn is_replayed(&self, row: &Row, occurrence: Option<Occurrence>) -> bool {
        if row.time == Time::default() || Some(row.time) >= self.last_row {
            return false;
        }
        // Rows can be a little out of order, so age alone does not show it.
        match &row.reply {
            Some(reply) => occurrence != Some(Occurrence::First) && reply.id != self.last_reply,
            None => !row.results.iter().any(|result| self.is_open(&result.call)),
        }
    }

    fn is_open(&self, call: &CallId) -> bool {
        self.calls.iter().any(|open| open.id == *call)
    }

    fn record_usage(&mut self, row: &mut Row) {
        if let Some(reply) = &row.reply {
            self.usage.add_reply(reply.tokens);
        }
        if let Some(event) = row.usage.take() {
            self.usage.add_event(event);
        }
    }

    fn record_recent(&mut self, row: &Row) {
        let mut lines = Vec::from_iter(row.words.as_ref().map(Text::headline));
        lines.extend(row.calls.iter().map(|call| self.describe(call)));
        let recent = &mut Arc::make_mut(&mut self.work).recent;
        for line in lines {
            let entry = (row.time, line);
            if !recent.contains(&entry) {
                recent.push_back(entry);
            }
        }
        recent.drain(..recent.len().saturating_sub(RECENT));
    }

    fn record_time(&mut self, row: &Row) {
        if row.time == Time::default() {
            return;
        }
        // Old clients record no stop reason, so a reply that goes on is known only by its next row.
        let continues_turn = self.mid_turn || row.reply.is_some();
        let from = match self.last_row {
            Some(last_row) if continues_turn && last_row > Time::default() => last_row,
            _ => row.time,
        };
        let intervals = &mut Arc::make_mut(&mut self.work).intervals;
        match intervals.last_mut() {
            Some(last) if from <= last.to => last.to = last.to.max(row.time),
            _ => intervals.push(WorkInterval {
                from: from.min(row.time),
                to: row.time,
            }),
        }
    }

    fn update_state(&mut self, row: Row) {
        if row.is_interruption {
            self.calls.clear();
        }
        for call in row.calls {
            if !self.is_open(&call.id) {
                self.calls.push(call);
            }
        }
        self.background_commands.extend(row.background_command);
        self.mid_turn = !row.ends_turn || !self.calls.is_empty();
        self.last_row = self.last_row.max(Some(row.time));
        self.error = if row.is_error {
            row.words.as_ref().map(Text::headline)
        } else {
            None
        };
        if row.cwd.is_some() {
            self.cwd = row.cwd;
        }
        if let Some(words) = row.words {
            self.last_words = words.headline();
        }
    }

    fn add_result(
        &mut self,
        result: CallResult,
        row: &Row,
        events: &mut Vec<TeamEvent>,
        findings: &mut Findings,
    ) {
        let outcome = result.outcome;
        self.last_result = self.last_result.max(Some(row.time));
        let index = self.calls.iter().position(|call| call.id == result.call);
        let call = index.map(|index| self.calls.remove(index));
        // Any other error may come from the client rejecting the call before a hook could see it.
        let has_run = !outcome.is_failure() || outcome.exit().is_some();
        let was_let_through = row
            .permission
            .map_or(has_run, |permission| permission.was_granted);
        if let Some(call) = &call {
            if !outcome.is_failure() {
                self.note_effect(call, row.time, events);
            }
            if has_run {
                self.last_call_that_ran = self.last_call_that_ran.max(Some(call.since));
            }
            if was_let_through && call::is_command(&call.tool) && !self.last_reply_is_copy {
                self.add_command(command_of(call), outcome, row.time);
            }
        }
        // A call that nobody was asked about proves no decision.
        let is_routine = row
            .permission
            .is_some_and(|permission| permission.is_from_settings);
        if !is_routine || call.is_some_and(|call| call.tool == "ExitPlanMode") {
            let stage = if was_let_through {
                stage_after(outcome, &result.error)
            } else {
                Stage::Failed(format!("Claude Code refused the tool call: {}", result.error).into())
            };
            findings.add_evidence(Proof::Allowed(result.call), stage, row.time);
        }
    }

    fn add_notification(
        &mut self,
        notification: &Notification,
        time: Time,
        findings: &mut Findings,
    ) {
        let Some(call) = &notification.call else {
            return;
        };
        if let Some(command) = self.command_log.take_from_background(call) {
            self.add_command(command, notification.outcome, time);
        }
        let stage = stage_after(notification.outcome, &notification.summary);
        findings.add_evidence(Proof::Allowed(call.clone()), stage, time);
    }

    fn add_command(&mut self, command: Command, outcome: CallOutcome, time: Time) {
        let record = &mut Arc::make_mut(&mut self.work).commands;
        self.command_log.add(record, command, outcome, time);
    }

    /// Notes what a call that succeeded has changed.
    fn note_effect(&mut self, call: &Call, time: Time, events: &mut Vec<TeamEvent>) {
        let input = ToolInput::new(&call.input);
        // A subagent may have edited something too.
        if call::is_edit(&call.tool) || matches!(&*call.tool, "Task" | "Agent") {
            Arc::make_mut(&mut self.work).commands.streak = None;
        }
        match &*call.tool {
            "TaskUpdate" => {
                let input: TaskMove = input.read();
                if let Some(task) = input.task_id.0.map(TaskId::from)
                    && let Some(word) = input.status.0
                    && let Some(status) = TaskStatus::from_word(&word)
                {
                    events.push(TeamEvent::TaskMoved { task, status, time });
                }
            }
            "TaskStop" | "KillShell" => {
                let input: CommandToStop = input.read();
                if let Some(command) = input.task_id.0.or(input.shell_id.0) {
                    events.push(TeamEvent::CommandEnded(CommandId(command)));
                }
            }
            tool if call::is_edit(tool) && !self.last_reply_is_copy => {
                let Some(target) = &call.target else { return };
                let file = FilePath::from(&*self.relative_to_project(target));
                let is_plan = is_plan_file(Path::new(&**target), self.client.as_ref());
                if !is_plan && !is_bookkeeping(Path::new(&*file), &self.framework_paths) {
                    Arc::make_mut(&mut self.work).add_edit(file, time);
                }
            }
            _ => {}
        }
    }
}

fn command_of(call: &Call) -> Command {
    let input: Operands = ToolInput::new(&call.input).read();
    Command {
        call: call.id.clone(),
        line: input.command.0.unwrap_or_default(),
        shown: call.target.clone().unwrap_or_default(),
    }
}

/// The stage of the decision that let a call through, once the call has ended in this way.
fn stage_after(outcome: CallOutcome, error: &Text) -> Stage {
    match outcome {
        CallOutcome::Succeeded | CallOutcome::Unknown => Stage::Done,
        CallOutcome::Background => Stage::Seen,
        CallOutcome::Failed { exit: Some(_) } => Stage::CallFailed(outcome.of_command().into()),
        CallOutcome::Failed { exit: None } | CallOutcome::Refused => {
            Stage::CallFailed(error.clone())
        }
    }
}
