//! Reads each gate's result out of a run of AgileFlow's `TeammateIdle` hook. The hook runs all of its
//! checks together, and records the failures in one note of the form `tests: why; lint: why`.

use super::session::HookRun;
use crate::model::{
    Choice, Digest, Gate, GateResult, GateStatus, Request, RequestKind, Route, Text, is_person,
};

/// The gates that the hook knows, in the order in which it runs them.
pub const IDLE_GATES: [&str; 4] = ["tests", "lint", "types", "coverage"];
/// The gate that is shown as failed when the hook blocks and its note names no known gate.
pub const UNNAMED_GATE: &str = "quality";
/// Who a result of the hook's is shown to be by.
const HOOK: &str = "the TeammateIdle hook";

/// Why a gate failed in this run, if it did.
pub fn failure(run: &HookRun, gate: &str) -> Option<Text> {
    if !run.is_blocked {
        return None;
    }
    let note = run.note.as_deref().unwrap_or_default();
    if gate != UNNAMED_GATE {
        return reason_in_note(note, gate);
    }
    let names_a_gate = IDLE_GATES
        .iter()
        .any(|known| reason_in_note(note, known).is_some());
    if names_a_gate {
        return None;
    }
    Some(Text::line(note))
}

/// The part of a note between `gate: ` and the next gate's name. A reason may itself hold a `;`.
fn reason_in_note(note: &str, gate: &str) -> Option<Text> {
    let note = format!("; {note}");
    let (_, rest) = note.split_once(&format!("; {gate}: "))?;
    let next_gate = IDLE_GATES
        .iter()
        .filter_map(|next| rest.find(&format!("; {next}: ")))
        .min();
    Some(Text::line(&rest[..next_gate.unwrap_or(rest.len())]))
}

/// A gate's result in this run, or `None` when nothing shows that the hook ran that gate.
pub fn result(run: &HookRun, gate: &str, is_switched_on: bool) -> Option<GateResult> {
    let (failures, evidence) = match failure(run, gate) {
        Some(reason) => (1, reason),
        None if is_switched_on && ran_its_checks(run) => (
            0,
            "it did not fail, and may have had no command to run".into(),
        ),
        None => return None,
    };
    Some(GateResult {
        subject: "the last teammate to go idle".into(),
        by: HOOK.into(),
        time: run.time,
        failures,
        evidence,
    })
}

/// The request for a gate that the hook's latest run failed. AgileFlow keeps only that run and
/// writes no line on the bus, so a first failure cannot be told from a tenth.
pub fn request(gate: &Gate) -> Option<Request> {
    let is_failure = |result: &&GateResult| result.by == HOOK && result.failures > 0;
    let failure = gate.results.iter().find(is_failure)?;
    // A check that fails twice on the bus has a request from there.
    let is_raised_on_bus = |result: &GateResult| result.failures > 1 && !is_person(&result.by);
    if gate.status != GateStatus::Failed || gate.results.iter().any(is_raised_on_bus) {
        return None;
    }
    // The id stays the same from one failing run to the next, until the person gives a verdict.
    let verdicts = gate.results.iter().filter(|result| is_person(&result.by));
    let judged = verdicts.filter_map(|result| result.time).max();
    let id = Digest::of([HOOK, &gate.id, &judged.unwrap_or_default().0.to_string()]);
    let body = format!(
        "{}\n\nAgileFlow sends each idle teammate back to work while this fails. {}",
        failure.evidence, gate.about
    );
    let request = Request::new(
        id.short_id('b').into(),
        RequestKind::Gate,
        format!("{} fails when a teammate goes idle", gate.name).into(),
        body.trim().into(),
        Route::Files(gate.source),
    );
    Some(Request {
        since: failure.time,
        ruled_out: Some((
            Choice::Pass,
            "AgileFlow runs this itself and ignores a pass; fix the cause, or waive it",
        )),
        ..request
    })
}

fn ran_its_checks(run: &HookRun) -> bool {
    if run.is_blocked {
        return failure(run, UNNAMED_GATE).is_none();
    }
    // When the hook succeeds with a note, the note says why it ran nothing.
    run.note.is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(is_blocked: bool, note: &str) -> HookRun {
        HookRun {
            is_blocked,
            time: None,
            note: Some(note.into()),
        }
    }

    #[test]
    fn each_gate_gets_its_own_part_of_the_note() {
        let run = run(true, "tests: 2 failed; 9 passed; types: no such name");
        assert_eq!(failure(&run, "tests").unwrap(), "2 failed; 9 passed");
        assert_eq!(failure(&run, "types").unwrap(), "no such name");
        assert_eq!(failure(&run, UNNAMED_GATE), None);
        assert_eq!(result(&run, "lint", true).unwrap().failures, 0);
        assert!(result(&run, "lint", false).is_none());
    }

    #[test]
    fn a_note_that_names_no_gate_passes_none_of_them() {
        let blocked = run(true, "out of memory");
        assert_eq!(failure(&blocked, UNNAMED_GATE).unwrap(), "out of memory");
        assert!(result(&blocked, "tests", true).is_none());
        assert!(result(&run(false, "no gates configured"), "tests", true).is_none());
    }
}
