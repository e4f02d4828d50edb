//! What the client does for one agent: it keeps the transcript, delivers the mail, and asks the
//! hook before each tool call.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::child::{self, HookOutput};
use super::tools::{Tool, ToolResult};
use super::{Mail, POLL_INTERVAL, SESSION_ID, ScriptedTeam, agent_id, now};
use crate::clients::claude::LEAD;
use crate::files;
use crate::hold::{DashboardState, HoldFolder};
use crate::model::WAVEDECK;

/// How long a plan waits for the dashboard to start. A read-only dashboard never announces itself.
const DASHBOARD_START_TIMEOUT: Duration = Duration::from_secs(5);

/// The size of the context that each agent claims to have, in tokens.
const CONTEXT_WINDOW: u64 = 200_000;

/// A call that is in the transcript and has no result yet.
#[must_use]
pub struct OpenCall {
    id: String,
    tool: &'static str,
    input: Value,
}

/// The person's answer to a permission dialog.
pub struct PermissionOutcome {
    pub is_allowed: bool,
    pub note: String,
}

/// What came of submitting a plan.
pub enum PlanReply {
    Approved,
    Rejected {
        feedback: String,
    },
    /// The hook refused the call for another reason, such as a stop.
    Refused,
}

/// One member of a [`ScriptedTeam`].
///
/// After it has left the team it may still be driven, so that the script can finish. It then leaves
/// no transcript, and what it does is done in the lead's name.
pub struct ScriptedAgent<'a> {
    team: &'a ScriptedTeam,
    name: &'a str,
    has_left: bool,
    /// Whether it has worked or read mail since it last ended its turn.
    is_in_turn: bool,
    call_count: u32,
}

impl<'a> ScriptedAgent<'a> {
    pub fn new(team: &'a ScriptedTeam, name: &'a str) -> Self {
        Self {
            team,
            name,
            has_left: false,
            is_in_turn: true,
            call_count: 0,
        }
    }

    pub fn name(&self) -> &'a str {
        self.name
    }

    pub fn has_left(&self) -> bool {
        self.has_left
    }

    /// The member in whose name it acts: itself, or the lead once it has left.
    pub fn acting_name(&self) -> &'a str {
        if self.has_left { LEAD } else { self.name }
    }

    /// Goes idle with these last words, unless it is idle already.
    pub fn end_turn(&mut self, words: &str) -> Result<()> {
        if self.is_in_turn {
            self.is_in_turn = false;
            self.record_reply(&json!({"type": "text", "text": words}), "end_turn")?;
        }
        Ok(())
    }

    /// A model never starts a turn by itself, so an idle agent is given a prompt first.
    fn start_turn(&mut self) -> Result<()> {
        if !self.is_in_turn {
            self.is_in_turn = true;
            self.record_message("user", &json!({"content": "Go on with your tasks."}))?;
        }
        Ok(())
    }

    /// Says something in the middle of its turn.
    pub fn remark(&mut self, words: &str) -> Result<()> {
        self.start_turn()?;
        self.record_reply(&json!({"type": "text", "text": words}), "tool_use")
    }

    /// Returns `None` if the hook refused the call.
    pub fn start_call(&mut self, tool: Tool) -> Result<Option<OpenCall>> {
        let (name, input) = tool.name_and_input(&self.team.project);
        self.start_any_call(name, input)
    }

    fn start_any_call(&mut self, tool: &'static str, input: Value) -> Result<Option<OpenCall>> {
        let call = self.record_call(tool, input)?;
        if let Some(refusal) = self.refusal_of(&call)? {
            self.record_result(&call, ToolResult::error(refusal))?;
            return Ok(None);
        }
        Ok(Some(call))
    }

    /// Has the tool do its work, and records the result.
    pub fn finish_call(&self, call: OpenCall, tool: Tool) -> Result<()> {
        self.record_result(&call, tool.perform(self.team))
    }

    /// Opens the permission dialog for a call, and finishes the call as the answer says. A dialog
    /// that the hook leaves unanswered counts as a denial, since the demo has no other terminal.
    pub fn ask_permission(&self, call: OpenCall, tool: Tool) -> Result<PermissionOutcome> {
        let decision = if self.has_left {
            HookOutput::default().decision
        } else {
            self.run_hook("PermissionRequest", &call)?.decision
        };
        let is_allowed = decision.behavior == "allow";
        let message = decision.message.unwrap_or_default();
        let (_, note) = message.split_once(": ").unwrap_or_default();
        let note = note.to_owned();
        if is_allowed {
            self.finish_call(call, tool)?;
        } else {
            self.record_result(&call, ToolResult::error(message))?;
        }
        Ok(PermissionOutcome { is_allowed, note })
    }

    /// Says whether the hook let it take the task up.
    pub fn start_task(&mut self, id: u32) -> Result<bool> {
        self.update_task(id, "in_progress")
    }

    /// Says whether the hook let it. The hook refuses for a held gate, and while a check fails.
    pub fn complete_task(&mut self, id: u32) -> Result<bool> {
        self.update_task(id, "completed")
    }

    fn update_task(&mut self, id: u32, status: &str) -> Result<bool> {
        let input = json!({"taskId": id.to_string(), "status": status});
        let Some(call) = self.start_any_call("TaskUpdate", input)? else {
            return Ok(false);
        };
        self.team.set_task_status(id, status, self.acting_name())?;
        self.record_result(&call, ToolResult::success(format!("Updated task #{id}.")))?;
        Ok(true)
    }

    fn plan_file(&self) -> PathBuf {
        self.team.layout.plans().join(format!("{}.md", self.name))
    }

    /// Submits a plan, and waits while the hook holds it.
    pub fn submit_plan(&mut self, plan: &str) -> Result<PlanReply> {
        let file = self.plan_file();
        std::fs::write(&file, plan)?;
        let call = self.record_call("ExitPlanMode", json!({"plan": plan, "planFilePath": file}))?;
        self.wait_for_dashboard();
        let refusal = self.refusal_of(&call)?;
        let result = match &refusal {
            Some(reason) => ToolResult::error(reason),
            None => ToolResult::success("Your plan has been submitted."),
        };
        self.record_result(&call, result)?;
        match refusal {
            None => {
                self.exchange_plan_approval(&call, plan)?;
                Ok(PlanReply::Approved)
            }
            Some(reason) if reason.contains("rejected") => Ok(PlanReply::Rejected {
                feedback: middle_paragraphs(&reason).to_owned(),
            }),
            Some(_) => Ok(PlanReply::Refused),
        }
    }

    /// On a slow machine a script could submit its first plan before anything is there to hold it.
    fn wait_for_dashboard(&self) {
        let is_open = || {
            HoldFolder::all(&self.team.layout.holds())
                .any(|run| run.dashboard_state() != DashboardState::Absent)
        };
        files::retry(
            DASHBOARD_START_TIMEOUT,
            POLL_INTERVAL,
            is_open,
            |&is_open| is_open || self.team.is_stopped(),
        );
    }

    /// A plan that gets past the hook goes to the lead, for whom the client approves it at once.
    fn exchange_plan_approval(&self, call: &OpenCall, plan: &str) -> Result<()> {
        let request = json!({
            "type": "plan_approval_request",
            "requestId": call.id,
            "planContent": plan,
        });
        self.send_structured(LEAD, request)?;
        let response = json!({
            "type": "plan_approval_response",
            "requestId": call.id,
            "approved": true,
        });
        self.team.post(LEAD, self.name, &response.to_string())
    }

    /// Runs `wavedeck ask` with these arguments, and returns the person's answer as it was printed.
    pub fn ask_person(&mut self, arguments: &[String]) -> Result<String> {
        self.start_turn()?;
        self.end_turn("Waiting for a person's answer.")?;
        let mut words = vec!["ask", "--wait", "--from", self.acting_name()];
        words.extend(arguments.iter().map(String::as_str));
        child::run_wavedeck(self.team, &words, "")
    }

    /// Sends a message, unless it would go to the sender or to a member that has left.
    pub fn send(&self, to: &str, text: &str) -> Result<()> {
        let from = self.acting_name();
        let is_member = self.team.members()?.iter().any(|member| member == to);
        if to == WAVEDECK || (is_member && to != from) {
            self.team.post(from, to, text)?;
        }
        Ok(())
    }

    fn send_structured(&self, to: &str, mut message: Value) -> Result<()> {
        message["timestamp"] = json!(now().rfc3339());
        self.send(to, &message.to_string())
    }

    /// As the lead, asks a teammate to shut down.
    pub fn request_shutdown(&self, teammate: &str) -> Result<()> {
        let id = format!("shutdown-{teammate}");
        self.send_structured(
            teammate,
            json!({"type": "shutdown_request", "requestId": id}),
        )
    }

    pub fn approve_shutdown(&self) -> Result<()> {
        let id = format!("shutdown-{}", self.name);
        self.send_structured(LEAD, json!({"type": "shutdown_approved", "requestId": id}))
    }

    pub fn leave(&mut self) -> Result<()> {
        self.has_left = true;
        self.team.remove_member(self.name)
    }

    /// Moves the messages in its inbox to its transcript, and returns them.
    pub fn take_mail(&mut self) -> Result<Vec<Mail>> {
        let mut mail = Vec::new();
        if self.has_left {
            return Ok(mail);
        }
        for entry in self.team.take_inbox(self.name)? {
            self.is_in_turn = true;
            let content = format!(
                "<teammate-message teammate_id=\"{}\">\n{}\n</teammate-message>",
                entry.from, entry.text
            );
            self.record_message("user", &json!({"content": content}))?;
            mail.push(Mail::classify(&entry));
        }
        Ok(mail)
    }

    /// Runs the hook as the client does before a call. Returns the hook's reason if it refuses.
    fn refusal_of(&self, call: &OpenCall) -> Result<Option<String>> {
        let output = self.run_hook("PreToolUse", call)?;
        if let Some(context) = &output.additional_context {
            self.record(json!({
                "type": "attachment",
                "attachment": {"type": "hook_additional_context", "content": [context]},
            }))?;
        }
        Ok(output.into_refusal())
    }

    fn run_hook(&self, event_name: &str, call: &OpenCall) -> Result<HookOutput> {
        let agent_id = match self.acting_name() {
            LEAD => None,
            teammate => Some(agent_id(teammate)),
        };
        let event = json!({
            "hook_event_name": event_name,
            "session_id": SESSION_ID,
            "transcript_path": self.team.transcript_file(LEAD),
            "agent_id": agent_id,
            "cwd": self.team.project,
            "context_window": {"context_window_size": CONTEXT_WINDOW},
            "tool_name": call.tool,
            "tool_use_id": call.id,
            "tool_input": call.input,
        });
        child::run_hook(self.team, &event)
    }

    fn record_call(&mut self, tool: &'static str, input: Value) -> Result<OpenCall> {
        self.start_turn()?;
        self.call_count += 1;
        let id = format!("toolu_{}_{}", self.name, self.call_count);
        let block = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        self.record_reply(&block, "tool_use")?;
        Ok(OpenCall { id, tool, input })
    }

    fn record_result(&self, call: &OpenCall, result: ToolResult) -> Result<()> {
        let block = json!({
            "type": "tool_result",
            "tool_use_id": call.id,
            "is_error": result.is_error,
            "content": result.text,
        });
        self.record(json!({
            "type": "user",
            "cwd": self.team.project,
            "message": {"content": [block]},
            "toolUseResult": result.data,
        }))
    }

    fn record_reply(&self, block: &Value, stop_reason: &str) -> Result<()> {
        let conversation = 14_000 + 3_000 * self.call_count;
        let message = json!({
            "model": "scripted",
            "content": [block],
            "stop_reason": stop_reason,
            "usage": {"input_tokens": 900, "output_tokens": 350, "cache_read_input_tokens": conversation},
        });
        self.record_message("assistant", &message)
    }

    fn record_message(&self, role: &str, message: &Value) -> Result<()> {
        self.record(json!({"type": role, "cwd": self.team.project, "message": message}))
    }

    /// Adds a row to its transcript.
    fn record(&self, mut row: Value) -> Result<()> {
        if !self.has_left {
            row["timestamp"] = json!(now().rfc3339());
            files::append_line(&self.team.transcript_file(self.name), &row.to_string())?;
        }
        Ok(())
    }
}

/// The text without its first and last paragraphs, between which the hook puts a person's feedback.
fn middle_paragraphs(text: &str) -> &str {
    if let Some((_, rest)) = text.split_once("\n\n")
        && let Some((middle, _)) = rest.rsplit_once("\n\n")
    {
        return middle;
    }
    text
}
