//! A table for each rule, all put to the same entry points that the hook uses.

use super::answer::{Answer, QuestionOutcome};
use super::fixture::*;
use super::urgent::UrgentMessage;
use super::*;
use crate::model::{Choice, Holds, Order, TaskStatus};

const COMMAND: Action = Action::RunCommand {
    is_wavedeck_ask: false,
};
const ASK: Action = Action::RunCommand {
    is_wavedeck_ask: true,
};
const MESSAGE: Action = Action::SendMessage {
    is_about_shutdown: false,
};
const SHUTDOWN_MESSAGE: Action = Action::SendMessage {
    is_about_shutdown: true,
};
const EDIT: Action = Action::EditFile;
const PLAN: Action = Action::SubmitPlan;
const QUESTIONS: Action = Action::AskQuestions;

pub const LEFT: Next = Next::Reply(Verdict::LeaveToClient);
const ALLOWED: Next = Next::Reply(Verdict::Allow { note: None });

pub fn refused(refusal: Refusal) -> Next {
    Next::Reply(Verdict::Refuse(refusal))
}

#[track_caller]
pub fn check(rows: &[(Case, Next)]) {
    for (row, (case, expected)) in (1..).zip(rows) {
        assert_eq!(
            before_call(&case.situation()).next,
            *expected,
            "row {row}: {case:?}"
        );
    }
}

fn writes(case: &Case) -> Vec<OrderWrite> {
    before_call(&case.situation()).writes
}

#[test]
#[rustfmt::skip]
fn a_stopped_agent_may_only_report() {
    let stopped = |action| teammate(action).under(&stop("api"));
    check(&[
        (stopped(EDIT), refused(Refusal::Stopped)),
        (stopped(ASK), refused(Refusal::Stopped)),
        (stopped(EDIT).with(|case| case.caller.subagent = Some(member("a1"))), refused(Refusal::SubagentStopped)),
        (stopped(PLAN), refused(Refusal::Stopped)),
        (stopped(Action::StopAgent), refused(Refusal::Stopped)),
        (stopped(Action::OtherProgram), refused(Refusal::Stopped)),
        (stopped(Action::Other), refused(Refusal::Stopped)),
        (stopped(MESSAGE), LEFT),
        (stopped(Action::ReadTasks), LEFT),
        (stopped(Action::UpdateTask(TaskUpdate::default())), LEFT),
        (stopped(Action::LoadTools { are_for_shutdown: false }), LEFT),
        (stopped(MESSAGE).under(&pause(None, false)), LEFT),
        (teammate(EDIT).under(&stop("ui")), LEFT),
    ]);
    assert_eq!(writes(&stopped(MESSAGE)), [OrderWrite::Confirm(stop("api"))]);
}

#[test]
#[rustfmt::skip]
fn a_paused_agent_waits_unless_its_call_serves_a_shutdown() {
    let all = pause(None, false);
    let own = pause(Some("api"), false);
    let leaving = pause(None, true);
    let ends = |reason| Next::Reply(Verdict::EndTurn(reason));
    check(&[
        (teammate(EDIT).under(&all), Next::Pause(all.clone())),
        (teammate(ASK).under(&all), Next::Pause(all.clone())),
        (teammate(MESSAGE).under(&all), Next::Pause(all.clone())),
        (teammate(EDIT).under(&own).under(&leaving), Next::Pause(own.clone())),
        (teammate(EDIT).under(&leaving).under(&own), Next::Pause(own.clone())),
        (lead(EDIT).under(&own), LEFT),
        (lead(EDIT).under(&all).with(|case| case.caller.is_lead_alone = true), LEFT),
        (teammate(SHUTDOWN_MESSAGE).under(&all), LEFT),
        (teammate(Action::LoadTools { are_for_shutdown: true }).under(&all), LEFT),
        (teammate(Action::LoadTools { are_for_shutdown: false }).under(&all), Next::Pause(all.clone())),
        (lead(Action::StopAgent).under(&all), LEFT),
        (teammate(Action::StopAgent).under(&all), Next::Pause(all.clone())),
        (teammate(EDIT).under(&leaving), ends(EndOfTurn::ToShutDown)),
        (unidentified(EDIT).under(&leaving), ends(EndOfTurn::ToShutDown)),
        (lead(EDIT).under(&leaving), ends(EndOfTurn::ToShutTeammatesDown)),
        (lead(EDIT).under(&leaving).with(|case| case.has_read_inbox = true), Next::Pause(leaving.clone())),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_unread_urgent_message_refuses_the_calls_of_one_reply() {
    let first = message("stop", 1);
    let second = message("and revert", 2);
    let sent = UrgentMessage { sent_with: Some("c1".into()), ..first.clone() };
    let plain = UrgentMessage { is_plain: true, ..first.clone() };
    let told = |message: &UrgentMessage| teammate(EDIT).under(&message.order());
    let read = told(&first).with(|case| case.has_read_inbox = true);
    check(&[
        (told(&second).under(&first.order()), Next::Interrupt(vec![first.clone(), second.clone()])),
        (teammate(PLAN).under(&first.order()), Next::Interrupt(vec![first.clone()])),
        (told(&sent).with(|case| case.same_reply = Some("c1".into())), Next::Interrupt(Vec::new())),
        (told(&sent), LEFT),
        (read.clone(), LEFT),
        (told(&plain), LEFT),
        (told(&first).with(|case| case.caller.subagent = Some(member("a1"))), LEFT),
        (lead(EDIT).under(&first.order()), LEFT),
        (told(&first).under(&pause(None, false)), Next::Pause(pause(None, false))),
    ]);
    assert_eq!(writes(&told(&first)), []);
    assert_eq!(writes(&told(&sent)), [OrderWrite::Lift(sent.order())]);
    assert_eq!(writes(&read), [OrderWrite::Lift(first.order())]);

    for (case, along, lifted) in [
        (told(&plain), vec![plain.clone()], Vec::new()),
        (told(&first), vec![first.clone()], Vec::new()),
        (told(&sent), Vec::new(), Vec::new()),
        (read, Vec::new(), vec![OrderWrite::Lift(first.order())]),
    ] {
        let mut writes = Vec::new();
        assert_eq!(urgent::to_send_along(&case.situation(), &mut writes), along);
        assert_eq!(writes, lifted);
    }
}

#[test]
#[rustfmt::skip]
fn an_ambiguous_call_is_refused_while_any_order_stands() {
    let cause = || "its input is unreadable or names a field twice".to_owned();
    let ambiguous = |action| teammate(action).with(|case| case.call.is_ambiguous = true);
    check(&[
        (ambiguous(EDIT), LEFT),
        (ambiguous(EDIT).under(&stop("ui")), refused(Refusal::NotChecked { cause: cause() })),
        (ambiguous(PLAN).under(&stop("ui")), refused(Refusal::PlanNotHeld { cause: cause() })),
        (ambiguous(Action::OtherProgram).under(&stop("ui")), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_files_of_a_hold_are_guarded_while_it_stands() {
    use GuardedFiles::{HoldFolder, TaskList};
    let touching = |action, files| lead(action).with(|case| case.touches = Some(files));
    let asks = |files| Next::Reply(Verdict::Ask(Warning::Mentions(files)));
    check(&[
        (touching(EDIT, HoldFolder), LEFT),
        (touching(EDIT, HoldFolder).under(&stop("ui")), refused(Refusal::Edits(HoldFolder))),
        (touching(COMMAND, HoldFolder).under(&stop("ui")), asks(HoldFolder)),
        (touching(ASK, HoldFolder).under(&stop("ui")), asks(HoldFolder)),
        (touching(EDIT, TaskList).under(&stop("ui")), LEFT),
        (touching(EDIT, TaskList).under(&held_gate(None)), refused(Refusal::Edits(TaskList))),
        (touching(COMMAND, TaskList).under(&held_gate(Some("1"))), asks(TaskList)),
        (lead(EDIT).under(&held_gate(None)), LEFT),
    ]);
}

/// An update in a list where gate 1 blocks task 2, which blocks task 3.
fn updating(id: &str, update: TaskUpdate) -> Case {
    let mut case = teammate(Action::UpdateTask(TaskUpdate {
        task: Some(id.into()),
        ..update
    }));
    case.tasks = vec![
        task("1", "GATE: review", TaskStatus::Pending, &[]),
        task("2", "Ship", TaskStatus::Pending, &["1"]),
        task("3", "Announce", TaskStatus::Pending, &["2", "missing"]),
        task("4", "Done early", TaskStatus::Completed, &["1"]),
        task("5", "After done", TaskStatus::Pending, &["4"]),
        task("6", "Cycle", TaskStatus::Pending, &["6"]),
        task("7", "After torn", TaskStatus::Pending, &[TORN]),
        task("8", "GATE: passed", TaskStatus::Completed, &[]),
    ];
    case
}

#[test]
#[rustfmt::skip]
fn only_a_person_passes_a_held_gate_or_frees_what_is_behind_it() {
    use NewStatus::{Completed, Deleted, Pending, Started};
    let to = |status| TaskUpdate { status: Some(status), ..TaskUpdate::default() };
    let relabel = || TaskUpdate { changes_label: true, ..TaskUpdate::default() };
    let assign = || TaskUpdate { changes_owner: true, ..TaskUpdate::default() };
    let held = |id, update| updating(id, update).under(&held_gate(None));
    let gate = || "#1 GATE: review".to_owned();
    let changes_gate = || refused(Refusal::ChangesHeldGate { gate: gate() });
    let behind = |task: &str| refused(Refusal::BehindHeldGate { task: task.to_owned(), gate: gate() });
    let unreadable = || refused(Refusal::NotChecked { cause: TORN.to_owned() });
    check(&[
        (held("1", to(Completed)), changes_gate()),
        (held("1", to(Deleted)), changes_gate()),
        (held("1", relabel()), changes_gate()),
        (held("1", to(Started)), LEFT),
        (held("1", assign()), LEFT),
        (held("2", to(Started)), behind("#2 Ship")),
        (held("2", to(Deleted)), behind("#2 Ship")),
        (held("2", assign()), behind("#2 Ship")),
        (held("3", to(Completed)), behind("#3 Announce")),
        (held("2", to(Pending)), LEFT),
        (held("2", relabel()), LEFT),
        (held("5", to(Started)), LEFT),
        (held("6", to(Started)), LEFT),
        (held("7", to(Started)), unreadable()),
        (held(TORN, to(Started)), unreadable()),
        (held("8", to(Deleted)), LEFT),
        (held("missing", to(Completed)), LEFT),
        (held("1", to(Completed)).under(&stop("api")), changes_gate()),
        (updating("1", to(Completed)).under(&held_gate(Some("1"))), changes_gate()),
        (updating("1", to(Completed)).under(&held_gate(Some("8"))), LEFT),
        (updating(TORN, to(Completed)), LEFT),
    ]);
    let attempt = OrderWrite::Give(Order::GateAttempt { task: "1".into() });
    assert_eq!(writes(&held("1", to(Completed))), [attempt]);
    assert_eq!(writes(&held("1", to(Deleted))), []);
}

#[test]
#[rustfmt::skip]
fn a_teammates_plan_is_held_while_a_person_supervises_or_has_not_approved_the_last() {
    let dashboard = |state| teammate(PLAN).with(|case| case.dashboard = state);
    let not_held = || teammate(PLAN).with(|case| case.holds.plans = false);
    check(&[
        (dashboard(DashboardState::Present), Next::HoldPlan { revision: 1 }),
        (dashboard(DashboardState::Lost), Next::HoldPlan { revision: 1 }),
        (dashboard(DashboardState::Absent), LEFT),
        (dashboard(DashboardState::Absent).under(&unapproved_plan("api")), Next::HoldPlan { revision: 3 }),
        (dashboard(DashboardState::Absent).under(&unapproved_plan("ui")), LEFT),
        (not_held(), LEFT),
        (not_held().under(&unapproved_plan("api")), Next::HoldPlan { revision: 3 }),
        (unidentified(PLAN), Next::HoldPlan { revision: 1 }),
        (lead(PLAN), LEFT),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_author_of_an_unapproved_plan_may_only_plan() {
    let plan = unapproved_plan("api");
    check(&[
        (teammate(EDIT).under(&plan), refused(Refusal::EditsBeforeApproval)),
        (teammate(EDIT).under(&plan).with(|case| case.caller.subagent = Some(member("a1"))), refused(Refusal::EditsBeforeApproval)),
        (teammate(EDIT).under(&plan).with(|case| case.edits_own_plan = true), LEFT),
        (teammate(COMMAND).under(&plan), Next::Reply(Verdict::Ask(Warning::PlanNotApproved(member("api"))))),
        (teammate(ASK).under(&plan), ALLOWED),
        (teammate(MESSAGE).under(&plan), LEFT),
        (teammate(Action::Other).under(&plan), LEFT),
        (teammate(EDIT).under(&unapproved_plan("ui")), LEFT),
        (unidentified(EDIT).under(&plan), LEFT),
        (unidentified(EDIT).under(&plan).with(|case| case.call.is_in_plan_mode = true), refused(Refusal::EditsBeforeApproval)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_teammates_questions_wait_before_the_prompt_if_its_client_takes_answers_then() {
    check(&[
        (teammate(QUESTIONS), Next::HoldQuestions),
        (teammate(QUESTIONS).under(&unapproved_plan("api")), Next::HoldQuestions),
        (teammate(QUESTIONS).with(|case| case.caller.takes_answers_before_prompt = false), LEFT),
        (teammate(QUESTIONS).with(|case| case.holds.questions = false), LEFT),
        (teammate(QUESTIONS).with(|case| case.dashboard = DashboardState::Lost), LEFT),
        (lead(QUESTIONS), LEFT),
    ]);
}

#[test]
fn with_no_orders_only_wavedecks_own_ask_is_allowed() {
    for (action, expected) in [(ASK, ALLOWED), (COMMAND, LEFT), (EDIT, LEFT)] {
        let case = teammate(action);
        assert_eq!(Next::Reply(without_orders(&case.call)), expected);
        check(&[(case, expected)]);
    }
}

#[test]
#[rustfmt::skip]
fn a_prompt_waits_here_only_while_a_person_is_there_and_wants_it() {
    for (case, expected) in [
        (teammate(COMMAND), Some(RequestKind::Permission)),
        (lead(Action::OtherProgram), Some(RequestKind::Permission)),
        (lead(QUESTIONS), Some(RequestKind::Question)),
        (lead(PLAN), Some(RequestKind::Plan)),
        (unidentified(PLAN), Some(RequestKind::Plan)),
        (teammate(PLAN), None),
        (lead(PLAN).with(|case| case.holds.plans = false), None),
        (lead(QUESTIONS).with(|case| case.holds.questions = false), None),
        (lead(COMMAND).with(|case| case.holds.permissions = false), None),
        (lead(COMMAND).with(|case| case.caller.is_lead_alone = true), None),
        (lead(COMMAND).with(|case| case.caller.is_lead_alone = true).with(|case| case.caller.dialog = Dialog::BesideHook), Some(RequestKind::Permission)),
        (lead(PLAN).with(|case| case.caller.dialog = Dialog::None), None),
        (lead(Action::OtherProgram).with(|case| case.call.is_ambiguous = true), None),
        (lead(COMMAND).with(|case| case.dashboard = DashboardState::Lost), None),
        (lead(COMMAND).with(|case| case.dashboard = DashboardState::Absent), None),
    ] {
        let kind = prompt::request_kind(&case.call, &case.caller, case.holds, &case.orders, case.dashboard);
        assert_eq!(kind, expected, "{case:?}");
    }
    let holds = Holds { gates: true, ..Holds::default() };
    assert!(!prompt::is_held(RequestKind::Gate, &lead(COMMAND).caller, holds, DashboardState::Present));
}

#[test]
fn a_request_for_permission_repeats_why_wavedeck_made_the_client_ask() {
    let case = teammate(COMMAND).with(|case| case.touches = Some(GuardedFiles::HoldFolder));
    assert_eq!(prompt::warnings(&case.situation()), []);
    assert_eq!(
        prompt::warnings(&case.under(&unapproved_plan("api")).situation()),
        [
            Warning::PlanNotApproved(member("api")),
            Warning::Mentions(GuardedFiles::HoldFolder)
        ]
    );
}

fn chosen(choice: Choice, note: &str) -> Answer {
    Answer::Chosen {
        grant: None,
        choice,
        note: note.to_owned(),
    }
}

#[test]
fn an_urgent_message_overrides_a_permission_but_not_a_refusal() {
    for (kind, answers, expected) in [
        (RequestKind::Permission, vec![], true),
        (
            RequestKind::Permission,
            vec![chosen(Choice::Allow, "")],
            true,
        ),
        (RequestKind::Permission, vec![Answer::Release], true),
        (
            RequestKind::Permission,
            vec![chosen(Choice::Deny, "")],
            false,
        ),
        (RequestKind::Permission, vec![Answer::Dismiss], false),
        (RequestKind::Plan, vec![], false),
        (RequestKind::Question, vec![], false),
    ] {
        assert_eq!(
            prompt::can_be_interrupted(kind, &answers),
            expected,
            "{kind:?} {answers:?}"
        );
    }
}

#[test]
fn only_its_own_yes_lets_a_request_through() {
    let words = "approve reject allow deny pass fail waive retry dismiss 1,3 answer defer";
    let note = || "why".to_owned();
    for word in words.split(' ') {
        let answer = chosen(Choice::parse(word).unwrap(), "why");
        let plan = match word {
            "approve" => Verdict::Allow { note: Some(note()) },
            _ => Verdict::Refuse(Refusal::PlanRejected { note: note() }),
        };
        let permission = match word {
            "allow" => Verdict::Allow { note: None },
            _ => Verdict::Refuse(Refusal::PermissionDenied { note: note() }),
        };
        let question = match word {
            "1,3" => QuestionOutcome::Answered {
                options: vec![1, 3],
                note: note(),
            },
            "answer" => QuestionOutcome::Answered {
                options: Vec::new(),
                note: note(),
            },
            "defer" => QuestionOutcome::Deferred,
            _ => QuestionOutcome::Unanswered(Verdict::LeaveToClient),
        };
        assert_eq!(answer::to_plan(&answer), plan, "{word}");
        assert_eq!(answer::to_permission(&answer), permission, "{word}");
        assert_eq!(answer::to_question(&answer), question, "{word}");
    }
    assert_eq!(
        answer::to_plan(&chosen(Choice::Approve, "")),
        Verdict::Allow { note: None }
    );
}

#[test]
fn silence_hands_a_prompt_back_and_never_approves_a_plan() {
    let ends = Verdict::EndTurn(EndOfTurn::ToShutDown);
    let withdrawn = Answer::Withdrawn {
        because: "late".to_owned(),
    };
    let undecided = Verdict::Refuse(Refusal::PlanNotDecided {
        cause: "late".to_owned(),
    });
    for (answer, plan, prompt) in [
        (withdrawn, undecided, Verdict::LeaveToClient),
        (
            Answer::Release,
            Verdict::LeaveToClient,
            Verdict::LeaveToClient,
        ),
        (Answer::Dismiss, ends.clone(), ends),
    ] {
        assert_eq!(answer::to_plan(&answer), plan);
        assert_eq!(answer::to_permission(&answer), prompt);
        assert_eq!(
            answer::to_question(&answer),
            QuestionOutcome::Unanswered(prompt)
        );
    }
}
