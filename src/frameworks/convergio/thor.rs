//! Thor's gates: one for each wave, and in an open wave one for each task that has been submitted.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;

use super::audit::AuditLog;
use super::gated_calls;
use super::plans::{PlanTask, Wave};
use super::script::{FORCED_VALIDATOR, Target};
use super::snapshot::{NumberedWave, SnapshotBuilder};
use crate::model::{
    AgentName, Criterion, Gate, GateId, GateResult, GateStatus, Route, TaskId, TaskStatus, Text,
    Time,
};

const THOR: &str = "thor";
const WAVE_IS_CLOSED: &str = "the wave is closed";
/// A validation this close to a submission is too quick to have been a review.
const SHORTEST_REVIEW: Duration = Duration::from_secs(5);

/// Adds the gates of a wave's tasks, and then the wave's own gate.
pub fn add_gates(builder: &mut SnapshotBuilder, numbered: &NumberedWave) {
    let NumberedWave { plan, wave, .. } = numbered;
    let timeline = ValidationTimeline::new(numbered, builder.audit_log);
    let gate_id = |id: &str| GateId::from(format!("thor-{id}"));
    let new_gate = |builder: &SnapshotBuilder, id: &str, name: String, status| Gate {
        owner: Some(THOR.into()),
        wave: Some(numbered.number),
        route: builder.route.clone(),
        reviewing_gate: Some(gate_id(&numbered.id)),
        ..Gate::new(gate_id(id), builder.part, name.into(), status)
    };

    let mut results = Vec::new();
    for (id, task) in &numbered.tasks {
        let Some(status) = task_gate_status(task) else {
            continue;
        };
        let name = format!("Thor: {} {}", task.label, task.title);
        let mut gate = new_gate(builder, id, name, status);
        gate.unreviewed = timeline.is_unreviewed(task);
        gate.work = vec![id.clone()];
        gate.submitted = Some(latest_submission_time(task));
        if let Some(result) = task_result(id, task, &gate, builder.audit_log) {
            results.push(result.clone());
            gate.results.push(result);
        }
        // Work that was sent back and then passed unreviewed stays in sight after its wave closes.
        let is_unreviewed_rework =
            gate.unreviewed && was_resubmitted(plan.id, task, builder.audit_log);
        if wave.status.is_open() || task.status.is_open() || is_unreviewed_rework {
            let target = Target::Task {
                id: task.id,
                plan_id: plan.id,
                is_validated: status == GateStatus::Passed && task.validated.is_some(),
                output_data: task.output_data.clone(),
            };
            describe_task_gate(&mut gate, wave, task, &builder.manual_verdicts(&target));
            builder.add_gate(gate, target);
        }
    }
    // A gate lists its failures first.
    results.sort_by_key(|result| result.failures == 0);

    let name = format!("Thor: {} of {}", wave.label, plan.name);
    let mut gate = new_gate(builder, &numbered.id, name, wave_gate_status(wave));
    gate.results = results;
    gate.calls = gated_calls::closing(plan, wave);
    gate.work = numbered.tasks.iter().map(|(id, _)| id.clone()).collect();
    gate.submitted = wave.tasks.iter().map(latest_submission_time).max();
    gate.unreviewed = wave.tasks.iter().any(|task| timeline.is_unreviewed(task));
    let target = Target::Wave { id: wave.id };
    describe_wave_gate(&mut gate, wave, &builder.manual_verdicts(&target));
    builder.add_gate(gate, target);
}

/// The latest moment at which the task can have been submitted. The database has whole seconds.
fn latest_submission_time(task: &PlanTask) -> Time {
    task.submitted.unwrap_or_default() + Duration::from_secs(1)
}

fn was_resubmitted(plan_id: i64, task: &PlanTask, audit_log: Option<&AuditLog>) -> bool {
    let count = audit_log.and_then(|log| log.submission_counts.get(&(plan_id, task.label.clone())));
    count.is_some_and(|&count| count > 1)
}

/// When a wave's tasks were submitted and validated, which tells a review from an automatic pass.
///
/// Submitting a wave's last task marks every waiting task as validated by Thor, with no review.
struct ValidationTimeline<'a> {
    /// The latest submission of each task, from the database.
    submissions: BTreeSet<Time>,
    /// All submissions, from the audit log. The database overwrites a task's earlier ones.
    logged_submissions: Option<&'a BTreeSet<Time>>,
    /// How many tasks Thor validated without a report at each moment.
    validations_at: HashMap<Time, usize>,
}

impl<'a> ValidationTimeline<'a> {
    fn new(numbered: &NumberedWave, audit_log: Option<&'a AuditLog>) -> Self {
        let NumberedWave { plan, wave, .. } = numbered;
        let mut validations_at = HashMap::default();
        for time in wave.tasks.iter().filter_map(validated_without_report) {
            *validations_at.entry(time).or_default() += 1;
        }
        let key = (plan.id, wave.label.clone());
        Self {
            submissions: wave
                .tasks
                .iter()
                .filter_map(|task| task.submitted)
                .collect(),
            logged_submissions: audit_log.and_then(|log| log.submissions.get(&key)),
            validations_at,
        }
    }

    /// Whether the task is done although nobody reviewed it.
    fn is_unreviewed(&self, task: &PlanTask) -> bool {
        if task.status != TaskStatus::Completed {
            return false;
        }
        task.validated.is_none()
            || validated_without_report(task).is_some_and(|time| self.is_automatic(time))
    }

    /// Whether a validation at this time came with a submission, or together with another validation.
    fn is_automatic(&self, validated: Time) -> bool {
        let last_stored = self.submissions.range(..=validated).next_back();
        // The log's line is written when the submission is over, so it may follow the validation.
        let last_logged = self
            .logged_submissions
            .and_then(|times| times.range(..=validated + SHORTEST_REVIEW).next_back());
        let is_close = |submitted: &Time| validated - *submitted <= SHORTEST_REVIEW;
        last_stored.is_some_and(is_close)
            || last_logged.is_some_and(is_close)
            || self
                .validations_at
                .get(&validated)
                .is_some_and(|&tasks| tasks > 1)
    }
}

/// When the task was validated, if that was in Thor's name and with no report.
fn validated_without_report(task: &PlanTask) -> Option<Time> {
    if task.validator.as_deref() == Some(THOR) && task.validation_report.is_none() {
        task.validated
    } else {
        None
    }
}

/// Returns `None` for a task that has not reached Thor.
fn task_gate_status(task: &PlanTask) -> Option<GateStatus> {
    match task.status {
        TaskStatus::InReview => Some(GateStatus::Ready),
        TaskStatus::Completed => Some(GateStatus::Passed),
        // Convergio has no status for a rejection. A rejected task is back at work, and still has
        // the time of its submission.
        TaskStatus::InProgress | TaskStatus::Blocked if task.submitted.is_some() => {
            Some(GateStatus::Failed)
        }
        _ => None,
    }
}

fn wave_gate_status(wave: &Wave) -> GateStatus {
    match wave.status {
        TaskStatus::Completed => GateStatus::Passed,
        TaskStatus::Cancelled => GateStatus::Waived,
        TaskStatus::Blocked => GateStatus::Failed,
        _ if wave.tasks.is_empty() || wave.has_open_tasks() => GateStatus::Pending,
        _ => GateStatus::Ready,
    }
}

/// The verdict on a task, or `None` while its gate awaits one.
fn task_result(
    id: &TaskId,
    task: &PlanTask,
    gate: &Gate,
    audit_log: Option<&AuditLog>,
) -> Option<GateResult> {
    let mut result = GateResult {
        subject: id.to_text(),
        by: "Convergio".into(),
        time: task.validated,
        failures: 0,
        evidence: Text::default(),
    };
    match gate.status {
        GateStatus::Failed => {
            result.by = "its notes".into();
            result.time = task.started;
            result.failures = 1;
            result.evidence = task.notes.clone().unwrap_or_default();
        }
        GateStatus::Passed if gate.unreviewed => {
            result.evidence = "marked done with no review by Thor".into();
        }
        GateStatus::Passed => {
            if let Some(name) = validator_name(task, audit_log) {
                result.by = name;
            }
            result.evidence = task.validation_report.clone().unwrap_or_default();
        }
        _ => return None,
    }
    Some(result)
}

/// Who validated the task. Only the audit log has the name of someone who forced a pass.
fn validator_name(task: &PlanTask, audit_log: Option<&AuditLog>) -> Option<AgentName> {
    if task.validator.as_deref() == Some(FORCED_VALIDATOR)
        && let Some(log) = audit_log
        && let Some(name) = log.forced_by.get(&task.id)
    {
        return Some(format!("{name} (forced)").into());
    }
    task.validator.clone()
}

/// Fills in the gate's criteria, and either what a verdict will do or why none can be given.
fn describe_task_gate(gate: &mut Gate, wave: &Wave, task: &PlanTask, manual_commands: &str) {
    const EFFECT: &str = "A pass marks the task done, in place of Convergio's reviewer Thor. \
        A failure puts the task back in progress, and your note replaces its notes.";
    for text in &task.criteria {
        gate.criteria.push(Criterion {
            text: text.clone(),
            met: None,
        });
    }
    if gate.status == GateStatus::Failed {
        gate.route = Route::Nowhere("the task has to be submitted again first");
        return;
    }
    if !wave.status.is_open() && !task.status.is_open() {
        gate.route = Route::Nowhere(WAVE_IS_CLOSED);
        return;
    }
    let mut paragraphs = vec![task.description.to_string()];
    // With the time in its text, a second submission is a different gate from the one that a
    // person read, so a verdict on the first cannot pass the second.
    if let Some(time) = task.submitted {
        paragraphs.push(format!("Submitted at {}.", time.rfc3339()));
    }
    if let Some(notes) = &task.notes {
        paragraphs.push(format!("Its notes: {notes}"));
    }
    paragraphs.push(EFFECT.to_owned());
    gate.about = (paragraphs.join("\n\n") + manual_commands).into();
}

/// Fills in the gate's criteria, and either what a verdict will do or why none can be given.
fn describe_wave_gate(gate: &mut Gate, wave: &Wave, manual_commands: &str) {
    for task in &wave.tasks {
        let (state, met) = match task.status {
            TaskStatus::Cancelled => continue,
            TaskStatus::Completed => ("done", Some(true)),
            TaskStatus::InReview => ("submitted", None),
            _ => ("not submitted", None),
        };
        let text = format!("{} {} is {state}", task.label, task.title).into();
        gate.criteria.push(Criterion { text, met });
    }
    if !gate.status.is_open() {
        gate.route = Route::Nowhere(WAVE_IS_CLOSED);
        return;
    }
    if wave.has_open_tasks() {
        gate.route = Route::Nowhere("its tasks have to pass their own gates first");
        return;
    }
    let mut about = String::new();
    if wave.status == TaskStatus::InReview {
        about += "**The wave is being merged.** ";
    }
    about += "A pass marks the wave done and merges nothing. A failure marks it blocked, \
        which does not stop execute-plan.sh, and which `plan-db.sh sync` undoes.";
    about += manual_commands;
    gate.about = about.into();
}
