//! The records that wavedeck appends to the bus, one constructor for each kind of decision.

use anyhow::bail;
use serde_json::{Map, Value};

use super::escalations::Escalation;
use super::record::VALIDATOR;
use crate::clients::claude::LEAD;
use crate::model::{AGENT_SHELL, Choice, HUMAN, MemberId, Request, TaskEdit, Time};
use crate::sources::fields::join_names;

/// A record that is ready to be appended, but for its time. It has no `trace_id`, because AgileFlow
/// 3.5 allows a run only 50 lines that carry one.
#[derive(Debug)]
pub struct BusLine {
    from: &'static str,
    pub to: String,
    type_name: &'static str,
    task: Option<String>,
    /// The fields that only this type has.
    fields: Vec<(&'static str, String)>,
    body: String,
}

impl BusLine {
    fn new(to: &str, type_name: &'static str, task: Option<&str>, body: &str) -> Self {
        Self {
            from: HUMAN,
            to: to.to_owned(),
            type_name,
            task: task.map(str::to_owned),
            fields: Vec::new(),
            body: body.to_owned(),
        }
    }

    /// Adds a field, unless its value is empty.
    fn with(mut self, key: &'static str, value: &str) -> Self {
        if !value.is_empty() {
            self.fields.push((key, value.to_owned()));
        }
        self
    }

    /// Marks the line as sent from an agent's shell, and not by the person.
    pub fn sent_by_agent(mut self) -> Self {
        self.from = AGENT_SHELL;
        self
    }

    pub fn message(to: &str, task: Option<&str>, text: &str) -> Self {
        Self::new(to, "team_message", task, text).with("content", text)
    }

    pub fn shutdown(members: &[MemberId]) -> Self {
        let text = format!("Please finish up and shut down: {}", join_names(members));
        Self::new("ALL", "coordination", None, &text)
    }

    pub fn plan_verdict(plan: &Request, choice: &Choice, note: &str) -> Self {
        let type_name = match choice {
            Choice::Approve => "plan_approved",
            _ => "plan_rejected",
        };
        let author = plan.from.as_deref().unwrap_or_default();
        Self::new(author, type_name, plan.task.as_deref(), note).with("reason", note)
    }

    /// The answer to one of the escalations that `request` stands for.
    pub fn answer(escalation: &Escalation, request: &Request, choice: &Choice, note: &str) -> Self {
        let agent = &escalation.from;
        let task = escalation.task.as_deref();
        if let Some(gate) = escalation.gate()
            && matches!(choice, Choice::Pass | Choice::Fail | Choice::Waive)
        {
            return Self::gate_verdict(gate, agent, task, choice, note);
        }
        let mut text = request.labels(choice).join(", ");
        if !text.is_empty() && !note.is_empty() {
            text.push_str(". ");
        }
        text.push_str(note);

        let line = if *choice == Choice::Defer {
            Self::new(agent, "deferred", task, note)
        } else if escalation.is_block() {
            Self::new(agent, "unblock", task, &text).with("story", task.unwrap_or_default())
        } else {
            Self::message(agent, task, &text)
        };
        // The gate's name tells this answer from one to the same agent's question.
        line.with("gate", escalation.gate().unwrap_or_default())
    }

    /// A verdict on a task's work, or with no task on all of `agent`'s work.
    pub fn gate_verdict(
        gate: &str,
        agent: &str,
        task: Option<&str>,
        choice: &Choice,
        note: &str,
    ) -> Self {
        let passed = *choice != Choice::Fail;
        let mut line = if gate == VALIDATOR {
            let status = if passed { "approved" } else { "rejected" };
            Self::new(agent, "validation", task, note)
                .with("status", status)
                .with("details", note)
        } else {
            let type_name = if passed { "gate_passed" } else { "gate_failed" };
            Self::new(agent, type_name, task, note).with("gate", gate)
        };
        if task.is_none() {
            line = line.with("agent", agent);
        }
        line.with("verdict", &choice.to_string())
    }

    /// An edit to a task that only the bus knows.
    pub fn task_edit(id: &str, owner: Option<&str>, edit: &TaskEdit) -> anyhow::Result<Self> {
        match edit {
            TaskEdit::Owner(name) => Ok(Self::new(name, "task_assignment", Some(id), "")),
            TaskEdit::Reopen => {
                let line = Self::new(owner.unwrap_or(LEAD), "status", Some(id), "Reopened");
                Ok(line.with("status", "pending"))
            }
            TaskEdit::Cancel => {
                bail!("a task that is only in AgileFlow's message log cannot be cancelled")
            }
            TaskEdit::BlockOn(_) | TaskEdit::Unblock(_) => {
                bail!(
                    "a task that is only in AgileFlow's message log cannot have its blockers changed"
                )
            }
        }
    }

    /// AgileFlow's readers disagree on the keys for the time and the body, so every key is written.
    pub fn to_json(&self, time: Time) -> String {
        let mut record = Map::new();
        let mut put = |key: &str, value: &str| record.insert(key.to_owned(), value.into());
        for key in ["at", "ts", "timestamp"] {
            put(key, &time.rfc3339());
        }
        put("from", self.from);
        put("to", &self.to);
        put("type", self.type_name);
        if let Some(task) = &self.task {
            put("task_id", task);
        }
        for (key, value) in &self.fields {
            put(key, value);
        }
        put("message", &self.body);
        put("text", &self.body);
        Value::Object(record).to_string()
    }
}
