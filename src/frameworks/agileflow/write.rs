//! A person's decision as bus records.

use anyhow::bail;
use serde::Serialize;

use super::escalations::Escalation;
use super::record::VALIDATOR;
use crate::model::{AGENT_SHELL, Choice, HUMAN, LEAD, Request, TaskEdit, Text, Time};
use crate::sources::fields::names;

/// There is no `trace_id`: version 3.5 allows a run only 50 lines that carry one.
#[derive(Debug, Default, Serialize)]
pub struct Line {
    pub to: String,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    task_id: Option<String>,
    /// The type's own fields.
    #[serde(flatten)]
    fields: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    body: String,
    #[serde(skip)]
    by_agent: bool,
}

impl Line {
    fn new(to: &str, r#type: &'static str, task: Option<&str>, body: &str) -> Self {
        Self {
            to: to.to_owned(),
            r#type,
            task_id: task.map(str::to_owned),
            body: body.to_owned(),
            ..Self::default()
        }
    }

    pub fn by_agent(self, by_agent: bool) -> Self {
        Self { by_agent, ..self }
    }

    fn with(mut self, key: &str, value: &str) -> Self {
        self.fields
            .extend((!value.is_empty()).then(|| (key.to_owned(), value.into())));
        self
    }

    /// AgileFlow's readers disagree on which field has the time and which the body, so all are given.
    pub fn json(&self, time: Time) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            at: &'a str,
            ts: &'a str,
            timestamp: &'a str,
            from: &'a str,
            #[serde(flatten)]
            line: &'a Line,
            message: &'a str,
            text: &'a str,
        }
        let at = &time.rfc3339();
        serde_json::json!(Whole {
            at,
            ts: at,
            timestamp: at,
            from: if self.by_agent { AGENT_SHELL } else { HUMAN },
            line: self,
            message: &self.body,
            text: &self.body
        })
        .to_string()
    }
}

pub fn message(to: &str, text: &str) -> Line {
    Line::new(to, "team_message", None, text).with("content", text)
}

pub fn shutdown(members: &[Text]) -> Line {
    Line::new(
        "ALL",
        "coordination",
        None,
        &format!("Please finish up and shut down: {}", names(members)),
    )
}

pub fn plan_verdict(request: &Request, choice: &Choice, note: &str) -> Line {
    let r#type = if *choice == Choice::Approve {
        "plan_approved"
    } else {
        "plan_rejected"
    };
    Line::new(
        request.from.as_deref().unwrap_or_default(),
        r#type,
        request.task.as_deref(),
        note,
    )
    .with("reason", note)
}

pub fn answer(escalation: &Escalation, request: &Request, choice: &Choice, note: &str) -> Line {
    let task = escalation.task.as_deref();
    let text = [&request.labels(choice).join(", "), note]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(". ");
    if let Some(gate) = escalation.gate()
        && matches!(choice, Choice::Pass | Choice::Fail | Choice::Waive)
    {
        return check(gate, &escalation.from, task, choice, note);
    }
    let line = match choice {
        Choice::Defer => Line::new(&escalation.from, "deferred", task, note),
        _ if escalation.is_block() => Line::new(&escalation.from, "unblock", task, &text)
            .with("story", task.unwrap_or_default()),
        _ => Line {
            task_id: escalation.task.clone(),
            ..message(&escalation.from, &text)
        },
    };
    line.with("gate", escalation.gate().unwrap_or_default())
}

pub fn check(gate: &str, agent: &str, task: Option<&str>, choice: &Choice, note: &str) -> Line {
    let passed = *choice != Choice::Fail;
    let line = match gate {
        VALIDATOR => Line::new(agent, "validation", task, note)
            .with("status", if passed { "approved" } else { "rejected" })
            .with("details", note),
        _ => Line::new(
            agent,
            if passed { "gate_passed" } else { "gate_failed" },
            task,
            note,
        )
        .with("gate", gate),
    };
    line.with("agent", if task.is_none() { agent } else { "" })
        .with("verdict", &choice.to_string())
}

pub fn task_edit(id: &str, owner: Option<&str>, edit: &TaskEdit) -> anyhow::Result<Line> {
    match edit {
        TaskEdit::Owner(name) => Ok(Line::new(name, "task_assignment", Some(id), "")),
        TaskEdit::Reopen => Ok(
            Line::new(owner.unwrap_or(LEAD), "status", Some(id), "Reopened")
                .with("status", "pending"),
        ),
        TaskEdit::BlockOn(_) | TaskEdit::Unblock(_) => {
            bail!("the bus has no record for a dependency")
        }
    }
}
