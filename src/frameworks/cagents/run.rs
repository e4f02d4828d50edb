//! Reads what concerns the run as a whole: what was asked, what was planned, and the state it is in.

use std::time::Duration;

use super::ids;
use super::mapping::{Mapping, keyword};
use super::parsed_file::FileParser;
use crate::model::{Age, Text, Time};
use crate::sources::fields::Fields;

pub const STATE_FACT: &str = "state";
pub const RESULT_FACT: &str = "result";

/// The state that a session's files give.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RunState {
    #[default]
    Running,
    Paused,
    /// The run was cut short, as it is by a stop signal.
    Stopped,
    /// The run came to an end by itself, well or badly.
    Finished,
}

/// What `status.yaml` says.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunStatus {
    pub state: RunState,
    /// When the run last paused. It stays set after the run has resumed.
    pub paused_at: Option<Time>,
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        matches!(self.state, RunState::Stopped | RunState::Finished)
    }
}

/// Whether a run still seems to be going, judged by its state and the age of its files.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Liveness {
    /// The run is unfinished, and a file has changed lately.
    Recent,
    /// The run is unfinished, and no file has changed for a long time.
    Abandoned,
    Ended,
}

/// Reads `status.yaml`, or the coordination log, whose status serves when there is no such file.
pub fn read_status(file: &Mapping, parser: &mut FileParser) {
    let written = written_state(file).map(|state| Text::from(state.to_lowercase()));
    let state = parse_state(written.as_deref().unwrap_or_default());
    let paused_at = parser.time(file, &["paused_at"]);
    parser.parsed.status = Some(RunStatus { state, paused_at });
    parser.parsed.session_created = parser.time(file, &["created_at"]);
    parser.parsed.has_cagents_keys = file.has(&["pipeline_state", "state_history"]);
    parser.add_fact(STATE_FACT, written);
    parser.add_fact(RESULT_FACT, file.line(&["result"]));
    parser.add_fact("error", file.line(&["error"]));
}

/// Version 8's scripts append `status` and `final_status`, and leave `current_phase` as it was.
fn written_state(file: &Mapping) -> Option<Text> {
    if let Some(state) = file.line(&["final_status", "pipeline_state", "phase"]) {
        return Some(state);
    }
    match file.line(&["status"]) {
        Some(status) if parse_state(&status) != RunState::Running => Some(status),
        status => file.line(&["current_phase"]).or(status),
    }
}

fn parse_state(word: &str) -> RunState {
    match &*keyword(word) {
        "failed" => RunState::Finished,
        "aborted" | "incomplete" | "stopped" | "cancelled" => RunState::Stopped,
        "paused" => RunState::Paused,
        _ if claims_success(word) => RunState::Finished,
        _ => RunState::Running,
    }
}

/// Whether a state or a result says that the run went well.
pub fn claims_success(word: &str) -> bool {
    matches!(
        &*keyword(word),
        "validated" | "complete" | "completed" | "finalized" | "success"
    )
}

pub fn read_instruction(file: &Mapping, parser: &mut FileParser) {
    parser.parsed.session_created = parser.time(file, &["created_at"]);
    parser.parsed.has_parent = file.line(&["parent_session_id"]).is_some();
    parser.parsed.has_cagents_keys = file.has(&["session_type", "instruction_id", "raw_input"]);
    parser.add_fact("request", file.line(&["request", "raw_input"]));
    parser.add_fact("command", file.line(&["command"]));
}

pub fn read_plan(file: &Mapping, parser: &mut FileParser) {
    let controller = file
        .child(&["controller_assignment"])
        .line(&["primary"])
        .map(|agent_type| ids::role_in_agent_type(&agent_type));
    parser.parsed.has_cagents_keys = controller.is_some();
    parser.add_fact("mission", file.line(&["mission"]));
    parser.add_fact("tier", file.line(&["tier"]));
    parser.add_fact("domain", file.line(&["domain"]));
    parser.add_fact("controller", controller);
    parser.add_fact("objectives", joined_list(file, "objectives"));
    parser.add_fact("success criteria", joined_list(file, "success_criteria"));
    parser.add_fact(
        "approvals planned",
        joined_list(file, "hitl_approval_gates"),
    );
}

/// The items of a list on one line, or `None` if it has none.
fn joined_list(file: &Mapping, key: &str) -> Option<Text> {
    let lines = file.lines(&[key], &["description", "criterion"]);
    if lines.is_empty() {
        return None;
    }
    Some(lines.join("; ").into())
}

/// Reads the name of the team template, which is given as a mapping or as a plain name.
pub fn read_template(file: &Mapping, parser: &mut FileParser) {
    let name = file
        .child(&["template"])
        .line(&["name", "id"])
        .or_else(|| file.line(&["template"]));
    parser.add_fact("template", name);
}

pub fn read_metrics(metrics: &Mapping, parser: &mut FileParser) {
    let speed_up = measurement(metrics, &["speedup_factor", "speedup"]);
    let took = duration(
        metrics,
        &["execution_time_seconds", "total_duration_seconds"],
    );
    parser.add_fact("speed-up", speed_up.map(|times| format!("{times}x").into()));
    parser.add_fact("parallelism", metrics.line(&["parallelism_achieved"]));
    parser.add_fact("took", took);
    parser.add_fact(
        "if sequential",
        duration(metrics, &["estimated_sequential_time"]),
    );
}

/// Reads a number such as `2.5` or `2.5x`. Zero counts as absent, because cAgents' hook writes it
/// for everything that has not been measured.
fn measurement(metrics: &Mapping, keys: &[&str]) -> Option<f64> {
    let written = metrics.line(keys)?;
    let number: f64 = written
        .trim_end_matches(['x', 'X', '×'])
        .trim()
        .parse()
        .ok()?;
    (number > 0.0).then_some(number)
}

/// Reads a number of seconds, and gives it in words such as `4m`.
fn duration(metrics: &Mapping, keys: &[&str]) -> Option<Text> {
    let duration = Duration::try_from_secs_f64(measurement(metrics, keys)?).ok()?;
    Some(Age(duration).to_string().into())
}
