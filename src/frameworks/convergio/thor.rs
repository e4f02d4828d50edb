//! Thor's gates: one for each wave, and in an open wave one for each task that has been submitted.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;

use super::board::{Board, Stretch, View};
use super::plans::{Wave, Work};
use super::script::{self, Subject};
use crate::model::{Criterion, Gate, GateResult, GateStatus, Route, TaskStatus, Text, Time};

const THOR: &str = "thor";
/// No review is over this soon after a submission.
const AT_ONCE: Duration = Duration::from_secs(5);

pub fn add(board: &mut Board, stretch: &Stretch, view: &View) {
    let wave = stretch.wave;
    let is_finished = !wave.tasks.iter().any(|work| work.status.is_open());
    let audited = view.audit.and_then(|audit| {
        audit
            .submissions
            .get(&(stretch.plan.id, wave.label.clone()))
    });
    let submissions: BTreeSet<Time> = wave
        .tasks
        .iter()
        .filter_map(|work| work.submitted)
        .collect();
    let mut stamps = HashMap::<Time, usize>::default();
    wave.tasks
        .iter()
        .filter_map(stamp)
        .for_each(|time| *stamps.entry(time).or_default() += 1);
    // Submitting a wave's last task stamps all that wait with Thor's name. Submitting it again
    // overwrites its time, and leaves only the audit log and the moment that the stamps share.
    let is_stamped = |work: &Work| {
        stamp(work).is_some_and(|time| {
            let submitted = submissions.range(..=time).next_back();
            // The log's line is written once the submission, and so the stamping, is over.
            let logged = audited.and_then(|times| times.range(..=time + AT_ONCE).next_back());
            submitted
                .into_iter()
                .chain(logged)
                .any(|&submitted| time - submitted <= AT_ONCE)
                || stamps.get(&time) > Some(&1)
        })
    };
    let is_unreviewed = |work: &Work| {
        work.status == TaskStatus::Completed && (work.validated.is_none() || is_stamped(work))
    };
    let gate = |id: &Text, name: String, status| Gate {
        owner: Some(THOR.into()),
        wave: Some(stretch.number),
        route: view.route.clone(),
        ..Gate::new(format!("thor-{id}").into(), view.team, name.into(), status)
    };

    let mut results = Vec::new();
    for (id, work) in &stretch.tasks {
        let Some(status) = task_status(work) else {
            continue;
        };
        let result = result(id, work, status, is_unreviewed(work), view);
        results.extend(result.clone());
        if wave.status.is_open() || work.status.is_open() {
            let subject = Subject::Task {
                id: work.id,
                plan: stretch.plan.id,
                is_validated: status == GateStatus::Passed && work.validated.is_some(),
            };
            let gate = gate(id, format!("Thor: {} {}", work.label, work.title), status);
            let gate = Gate {
                results: Vec::from_iter(result),
                unreviewed: is_unreviewed(work),
                ..gate
            };
            board.add_gate(of_task(gate, work, &subject), subject);
        }
    }
    results.sort_by_key(|result| result.failures == 0);

    let status = match wave.status {
        TaskStatus::Completed => GateStatus::Passed,
        TaskStatus::Cancelled => GateStatus::Waived,
        TaskStatus::Blocked => GateStatus::Failed,
        _ if is_finished && !wave.tasks.is_empty() => GateStatus::Ready,
        _ => GateStatus::Pending,
    };
    let subject = Subject::Wave { id: wave.id };
    let gate = gate(
        &stretch.id,
        format!("Thor: {} of {}", wave.label, stretch.plan.name),
        status,
    );
    let gate = Gate {
        results,
        unreviewed: wave.tasks.iter().any(is_unreviewed),
        ..gate
    };
    board.add_gate(of_wave(gate, wave, is_finished, &subject), subject);
}

/// When it was validated in Thor's name with no report.
fn stamp(work: &Work) -> Option<Time> {
    work.validated
        .filter(|_| work.validator.as_deref() == Some(THOR) && work.report.is_none())
}

/// There is no status for a rejection: the task is back at work, with a time of submission.
fn task_status(work: &Work) -> Option<GateStatus> {
    match work.status {
        TaskStatus::InReview => Some(GateStatus::Ready),
        TaskStatus::Completed => Some(GateStatus::Passed),
        TaskStatus::InProgress | TaskStatus::Blocked => work.submitted.map(|_| GateStatus::Failed),
        _ => None,
    }
}

fn result(
    id: &Text,
    work: &Work,
    status: GateStatus,
    is_unreviewed: bool,
    view: &View,
) -> Option<GateResult> {
    let forcer = || {
        view.audit?
            .forcers
            .get(&work.id)
            .map(|name| format!("{name} (forced)").into())
    };
    let (by, time, evidence) = match status {
        GateStatus::Failed => (Some("its notes".into()), work.started, work.notes.clone()),
        GateStatus::Passed if is_unreviewed => (
            None,
            work.validated,
            Some("marked done with no review".into()),
        ),
        GateStatus::Passed => {
            let forcer = work
                .validator
                .as_ref()
                .filter(|name| **name == script::FORCED)
                .and_then(|_| forcer());
            (
                forcer.or_else(|| work.validator.clone()),
                work.validated,
                work.report.clone(),
            )
        }
        _ => return None,
    };
    Some(GateResult {
        subject: id.clone(),
        by: by.unwrap_or_else(|| "Convergio".into()),
        time,
        failures: (status == GateStatus::Failed).into(),
        evidence: evidence.unwrap_or_default(),
    })
}

fn of_task(gate: Gate, work: &Work, subject: &Subject) -> Gate {
    let criteria = work
        .criteria
        .iter()
        .map(|text| Criterion {
            text: text.clone(),
            met: None,
        })
        .collect();
    if gate.status == GateStatus::Failed {
        return Gate {
            criteria,
            route: Route::Nowhere("the task has to be submitted again first"),
            ..gate
        };
    }
    let mut about = vec![work.description.to_string()];
    // The time makes a second submission another gate than the one that a person read.
    about.extend(
        work.submitted
            .map(|time| format!("Submitted at {}.", time.rfc3339())),
    );
    about.extend(work.notes.iter().map(|notes| format!("Its notes: {notes}")));
    about.push("A pass is stored as forced, in Thor's place. A failure puts the task back in progress, and your note replaces its notes.".into());
    Gate {
        criteria,
        about: (about.join("\n\n") + &script::by_hand(subject, &gate.route)).into(),
        ..gate
    }
}

fn of_wave(gate: Gate, wave: &Wave, is_finished: bool, subject: &Subject) -> Gate {
    let counted = wave
        .tasks
        .iter()
        .filter(|work| work.status != TaskStatus::Cancelled);
    let criteria = counted.map(|work| Criterion {
        text: format!("{} {} is done", work.label, work.title).into(),
        met: (!work.status.is_open()).then_some(true),
    });
    let gate = Gate {
        criteria: criteria.collect(),
        ..gate
    };
    if !gate.status.is_open() {
        return Gate {
            route: Route::Nowhere("the wave is closed"),
            ..gate
        };
    } else if !is_finished {
        return Gate {
            route: Route::Nowhere("its tasks have to pass their own gates first"),
            ..gate
        };
    }
    let merging = if wave.status == TaskStatus::InReview {
        "**The wave is being merged.** "
    } else {
        ""
    };
    let effect = "A pass marks the wave done and merges nothing. A failure marks it blocked.";
    Gate {
        about: format!("{merging}{effect}{}", script::by_hand(subject, &gate.route)).into(),
        ..gate
    }
}
