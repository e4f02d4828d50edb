//! The table for the rule about checks.

use super::DueChecks;
use crate::model::{Check, CheckedTasks, Order, Task, TaskStatus};
use crate::rules::call::fixture::*;
use crate::rules::call::tests::{LEFT, check, refused};
use crate::rules::call::*;

fn gate() -> Task {
    task("gate", "GATE-1: Review", TaskStatus::Pending, &[])
}

fn work() -> Task {
    task("work", "Page", TaskStatus::InProgress, &["gate"])
}

fn marked() -> Task {
    Task {
        marked_gate: true,
        ..task("marked", "Sign-off", TaskStatus::Pending, &[])
    }
}

fn tests() -> Check {
    Check::new("tests", "make test")
}

fn lint() -> Check {
    Check {
        on: CheckedTasks::Tasks,
        ..Check::new("lint", "make lint")
    }
}

/// A call in a project that has `tests` on gates, and `lint` on every task.
fn checked(action: Action) -> Case {
    teammate(action).with(|case| {
        let done = task("done", "GATE-0: Start", TaskStatus::Completed, &[]);
        case.tasks = vec![gate(), work(), marked(), done];
        case.checks = Ok(vec![tests(), lint()]);
    })
}

fn update(id: &str, update: TaskUpdate) -> Case {
    let task = Some(id.into());
    checked(Action::UpdateTask(TaskUpdate { task, ..update }))
}

fn to(status: NewStatus) -> TaskUpdate {
    TaskUpdate {
        status: Some(status),
        ..TaskUpdate::default()
    }
}

fn relabel(title: Option<&str>, gate_mark: Option<bool>) -> TaskUpdate {
    TaskUpdate {
        changes_label: true,
        title: title.map(Into::into),
        gate_mark,
        ..TaskUpdate::default()
    }
}

fn complete(id: &str) -> Case {
    update(id, to(NewStatus::Completed))
}

fn runs(task: Task, checks: &[Check]) -> Next {
    Next::RunChecks(DueChecks::for_task(&task, checks.to_vec()))
}

fn passed(case: &mut Case) {
    case.has_passed_checks = true;
}

#[test]
#[rustfmt::skip]
fn a_task_is_completed_only_after_the_checks_that_guard_it() {
    let both = [tests(), lint()];
    let completes = |label| TaskUpdate { status: Some(NewStatus::Completed), ..label };
    let unmarks = |task: Task| refused(Refusal::UnmarksCheckedGate { gate: task.label() });
    check(&[
        (complete("gate"), runs(gate(), &both)),
        (complete("marked"), runs(marked(), &both)),
        (complete("work"), runs(work(), &[lint()])),
        (complete("gate").with(passed), LEFT),
        (complete("work").with(|case| case.checks = Ok(vec![tests()])), LEFT),
        (complete("gate").with(|case| case.checks = Ok(Vec::new())), LEFT),
        (complete("gate").with(|case| case.dashboard = DashboardState::Absent), runs(gate(), &both)),
        (complete("gate").with(|case| case.caller.is_lead_alone = true), runs(gate(), &both)),
        (complete("gate").with(|case| case.caller.subagent = Some(member("a1"))), runs(gate(), &both)),
        (complete("done"), LEFT),
        (complete("missing"), LEFT),
        (update("gate", to(NewStatus::Started)), LEFT),
        (update("gate", to(NewStatus::Deleted)), runs(gate(), &both)),
        (update("work", to(NewStatus::Deleted)), LEFT),
        (update("gate", completes(relabel(Some("Plain"), None))), runs(gate(), &both)),
        (update("work", completes(relabel(None, Some(true)))), runs(work(), &both)),
        (update("gate", relabel(Some("Plain"), None)), unmarks(gate())),
        (update("marked", relabel(None, Some(false))), unmarks(marked())),
        (update("gate", relabel(Some("GATE-1: Look again"), Some(false))), LEFT),
        (update("marked", relabel(Some("Plain"), None)), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_cannot_be_read_completes_nothing() {
    let not_run = |cause: &str| refused(Refusal::ChecksNotRun { cause: cause.to_owned() });
    let unreadable = |case: &mut Case| case.checks = Err("bad file".to_owned());
    let ambiguous = |case: &mut Case| case.call.is_ambiguous = true;
    let started = || update("work", to(NewStatus::Started));
    check(&[
        (complete("gate").with(unreadable), not_run("bad file")),
        (started().with(unreadable), LEFT),
        (complete(TORN), not_run(TORN)),
        (started().with(ambiguous), not_run("the call's input is unreadable or names a field twice")),
        (started().with(ambiguous).with(|case| case.checks = Ok(Vec::new())), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn passing_the_checks_gets_round_no_order() {
    let held = held_gate(None);
    let is_held = refused(Refusal::ChangesHeldGate { gate: gate().label() });
    let paused = pause(None, false);
    check(&[
        (complete("gate").under(&held), runs(gate(), &[tests(), lint()])),
        (complete("gate").under(&held).with(passed), is_held.clone()),
        (update("gate", to(NewStatus::Deleted)).under(&held), is_held),
        (complete("work").under(&held), refused(Refusal::BehindHeldGate { task: work().label(), gate: gate().label() })),
        (complete("gate").under(&paused).with(passed), Next::Pause(paused.clone())),
    ]);
    let writes = before_call(&complete("gate").under(&held).situation()).writes;
    assert_eq!(writes, [OrderWrite::Give(Order::GateAttempt { task: "gate".into() })]);
}

#[test]
#[rustfmt::skip]
fn agents_keep_out_of_the_checks_and_of_the_task_files_that_they_guard() {
    use GuardedFiles::{CheckedTaskList, Checks};
    let command = Action::RunCommand { is_wavedeck_ask: false };
    let asks = |files| Next::Reply(Verdict::Ask(Warning::Mentions(files)));
    let in_tasks = |case: &mut Case| case.touches = Some(CheckedTaskList);
    let in_checks = |case: &mut Case| case.call.touches_checks = true;
    check(&[
        (checked(Action::EditFile).with(in_tasks), refused(Refusal::Edits(CheckedTaskList))),
        (checked(command.clone()).with(in_tasks), asks(CheckedTaskList)),
        (teammate(Action::EditFile).with(in_tasks), LEFT),
        (teammate(Action::EditFile).with(in_checks), refused(Refusal::Edits(Checks))),
        (teammate(command).with(in_checks), asks(Checks)),
    ]);
    let edit = teammate(Action::EditFile).with(in_checks).call;
    assert_eq!(without_orders(&edit), Verdict::Refuse(Refusal::Edits(Checks)));
}
