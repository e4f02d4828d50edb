//! The run as a whole: what was asked, what was planned, and the state that it is in.

use std::time::Duration;

use super::account::Reading;
use super::ids;
use super::map::{Map, word};
use crate::model::{Age, Text, Time};
use crate::sources::fields::Fields;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Going,
    Paused,
    /// It was cut short, as a stop signal leaves it.
    Stopped,
    /// It came to an end by itself, well or badly.
    Finished,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    pub state: State,
    /// It may be left from an earlier pause.
    pub paused_at: Option<Time>,
}

impl Status {
    pub fn has_ended(self) -> bool {
        matches!(self.state, State::Stopped | State::Finished)
    }
}

/// Also reads the coordination log, whose status serves for a session that has no status file.
pub fn read_status(file: &Map, out: &mut Reading) {
    let name = file.label(&["pipeline_state", "phase", "current_phase", "status"]);
    let name = name.map(|name| Text::from(name.to_lowercase()));
    let state = match &*word(name.as_deref().unwrap_or_default()) {
        "validated" | "complete" | "completed" | "finalized" | "failed" => State::Finished,
        "aborted" | "incomplete" | "stopped" | "cancelled" => State::Stopped,
        "paused" => State::Paused,
        _ => State::Going,
    };
    out.account.status = Some(Status {
        state,
        paused_at: file.time(&["paused_at"]),
    });
    out.account.created = file.time(&["created_at"]);
    out.account.is_signed = file.has(&["pipeline_state", "state_history"]);
    out.fact("state", name);
    out.fact("result", file.label(&["result"]));
}

pub fn read_instruction(file: &Map, out: &mut Reading) {
    out.account.created = file.time(&["created_at"]);
    out.account.has_parent = file.label(&["parent_session_id"]).is_some();
    out.account.is_signed = file.has(&["session_type", "instruction_id", "raw_input"]);
    out.fact("request", file.label(&["request", "raw_input"]));
    out.fact("command", file.label(&["command"]));
}

pub fn read_plan(file: &Map, out: &mut Reading) {
    let controller = file.at(&["controller_assignment"]).label(&["primary"]);
    let list = |keys| {
        let lines = file.lines(keys, &["description", "criterion"]);
        (!lines.is_empty()).then(|| {
            lines
                .iter()
                .map(Text::as_str)
                .collect::<Vec<_>>()
                .join("; ")
                .into()
        })
    };
    out.account.is_signed = controller.is_some();
    out.fact("mission", file.label(&["mission"]));
    out.fact("tier", file.label(&["tier"]));
    out.fact("domain", file.label(&["domain"]));
    out.fact(
        "controller",
        controller.map(|controller| ids::role(&controller)),
    );
    out.fact("objectives", list(&["objectives"]));
    out.fact("success criteria", list(&["success_criteria"]));
    out.fact("approvals planned", list(&["hitl_approval_gates"]));
}

pub fn read_template(file: &Map, out: &mut Reading) {
    out.fact(
        "template",
        file.at(&["template"])
            .label(&["name", "id"])
            .or_else(|| file.label(&["template"])),
    );
}

pub fn read_metrics(metrics: &Map, out: &mut Reading) {
    // The hook starts every figure at zero, which means that nothing has been measured.
    let figure = |keys| {
        let figure: f64 = metrics
            .label(keys)?
            .trim_end_matches(['x', 'X', '×'])
            .trim()
            .parse()
            .ok()?;
        (figure > 0.0).then_some(figure)
    };
    let span = |keys| {
        Some(
            Age(Duration::try_from_secs_f64(figure(keys)?).ok()?)
                .to_string()
                .into(),
        )
    };
    out.fact(
        "speed-up",
        figure(&["speedup_factor", "speedup"]).map(|times| format!("{times}x").into()),
    );
    out.fact("parallelism", metrics.label(&["parallelism_achieved"]));
    out.fact(
        "took",
        span(&["execution_time_seconds", "total_duration_seconds"]),
    );
    out.fact("if sequential", span(&["estimated_sequential_time"]));
}
