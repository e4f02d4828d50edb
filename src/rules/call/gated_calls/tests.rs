use super::super::fixture::*;
use super::super::tests::{LEFT, check, refused};
use super::*;
use crate::model::{GatedCalls, TaskStatus, Time};

fn held(task: Option<&str>, call: GatedCall) -> Order {
    Order::HeldCalls(HeldCalls {
        gate: "g".into(),
        name: "Review".into(),
        task: task.map(TaskId::from),
        calls: GatedCalls::new(vec![call]),
    })
}

fn update(id: &str, status: NewStatus) -> Action {
    Action::UpdateTask(TaskUpdate {
        task: Some(id.into()),
        status: Some(status),
        ..TaskUpdate::default()
    })
}

/// The work 1, the gate 2 that it blocks, and the later task 3.
fn with_tasks(case: Case, work: TaskStatus, gate: TaskStatus) -> Case {
    case.with(|case| {
        case.tasks = vec![
            task("1", "US-1: Cart", work, &[]),
            task("2", "Review", gate, &["1"]),
            task("3", "Ship", TaskStatus::Pending, &[]),
        ];
        case.tasks[2].owner = Some("UI".into());
    })
}

fn running(line: &str, order: &Order) -> Case {
    let action = Action::RunCommand {
        is_wavedeck_ask: false,
    };
    let words = |command: &str| command.split_whitespace().map(str::to_owned).collect();
    teammate(action)
        .under(order)
        .with(|case| case.commands = line.split(';').map(words).collect())
}

#[test]
#[rustfmt::skip]
fn a_completion_waits_by_its_owner_its_caller_or_its_title() {
    use {NewStatus::*, TaskStatus::Pending as Open};
    let order = held(None, GatedCall::Completion { agents: vec!["ui".into()], ids: vec!["US-1".into()] });
    let case = |id, status| with_tasks(lead(update(id, status)).under(&order), Open, Open);
    let waits = |task: &str| refused(Refusal::AwaitsVerdict { task: task.to_owned() });
    check(&[
        (case("1", Completed), waits("#1 US-1: Cart")),
        (case("3", Completed), waits("#3 Ship")),
        (case("3", Deleted), waits("#3 Ship")),
        (case("2", Completed).with(|case| case.caller.id = member("ui")), waits("#2 Review")),
        (case("2", Completed), LEFT),
        (case("1", Started), LEFT),
        (case("1", Completed).with(|case| case.tasks[0].status = TaskStatus::Completed), LEFT),
        (case(TORN, Completed), refused(Refusal::NotChecked { cause: TORN.to_owned() })),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_later_task_waits_until_the_gates_task_is_closed() {
    use TaskStatus::*;
    let order = held(Some("2"), GatedCall::LaterTasks(vec!["3".into()]));
    let case = |id, status, gate| with_tasks(lead(update(id, status)).under(&order), Pending, gate);
    let behind = refused(Refusal::BehindHeldGate { task: "#3 Ship".to_owned(), gate: "Review".to_owned() });
    check(&[
        (case("3", NewStatus::Started, Pending), behind),
        (case("3", NewStatus::Pending, Pending), LEFT),
        (case("1", NewStatus::Started, Pending), LEFT),
        (case("3", NewStatus::Started, Completed), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_lead_starts_only_this_waves_agents_and_its_reviewer() {
    use TaskStatus::*;
    let order = held(Some("2"), GatedCall::NextAgents { later_work: vec!["WI-3".into()], reviewer: "reviewer".into() });
    let case = |title: &str, agent_type: &str, work, gate| {
        let start = Action::StartAgent { title: title.into(), agent_type: agent_type.into() };
        with_tasks(lead(start).under(&order), work, gate)
    };
    let behind = || refused(Refusal::StartsWorkBehindGate { gate: "Review".to_owned() });
    check(&[
        (case("WI-1 and WI-30", "dev", InProgress, Pending), LEFT),
        (case("Do wi-3: page", "dev", InProgress, Pending), behind()),
        (case("Page", "dev", Completed, Pending), behind()),
        (case("Page", "dev", Completed, Pending).with(|case| case.caller.subagent = Some(member("a1"))), LEFT),
        (case("Check", "x:reviewer", Completed, Pending), LEFT),
        (case("WI-3", "dev", Completed, Completed), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_command_is_known_by_its_program_and_its_first_words() {
    let order = held(None, GatedCall::Command(CommandPattern("gh pr merge".to_owned())));
    let gate = || "Review".to_owned();
    check(&[
        (running("cd x; /bin/gh pr merge 4", &order), refused(Refusal::CommandBehindGate { gate: gate() })),
        (running("gh pr $WHAT", &order), refused(Refusal::UnclearCommand { gate: gate(), pattern: "gh pr merge".to_owned() })),
        (running("gh pr view", &order), LEFT),
        (running("gh pr", &order), LEFT),
        (running("echo gh pr merge", &order), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_the_last_of_the_commands_waits() {
    let order = held(None, GatedCall::LastCommand {
        command: CommandPattern("db set <id> done".to_owned()),
        items: vec!["1".into(), "2".into(), "3".into()],
        unfinished: vec!["1".into(), "2".into()],
        cancellations: vec![CommandPattern("db drop <id>".to_owned())],
    });
    let after = |items: &[&str], line| {
        let mut case = running(line, &order);
        for &item in items {
            let seen = SeenCall { gate: "g".into(), item: item.into(), by: "api".into(), time: Time(1), was_refused: false };
            case = case.under(&Order::SeenCall(seen));
        }
        case
    };
    let behind = || refused(Refusal::CommandBehindGate { gate: "Review".to_owned() });
    let unclear = || refused(Refusal::UnclearCommand { gate: "Review".to_owned(), pattern: "db set <id> done".to_owned() });
    check(&[
        (after(&[], "db set 1 done"), Next::DecideAgain),
        (after(&[], "db drop 2"), Next::DecideAgain),
        (after(&["1"], "db set 1 done"), LEFT),
        (after(&["1", "2"], "db set 2 done"), behind()),
        (after(&["1", "2", "3"], "db set 3 done"), behind()),
        (after(&["1", "2"], "db drop 2"), LEFT),
        (after(&["1", "2"], "db set 9 done"), LEFT),
        (after(&[], "db set $ID done"), unclear()),
        (after(&[], "db set $"), unclear()),
        (after(&[], "db set $ID started"), LEFT),
    ]);
}
