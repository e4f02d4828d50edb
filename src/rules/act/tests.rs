use std::sync::Arc;

use super::sample::*;
use super::*;
use crate::model::*;

/// The team's variations, an act, and `ALLOWED` or a part of the refusal's words.
type Row<'a> = (&'a [Variation], Act, &'a str);

const ALLOWED: &str = "(allowed)";

fn assert_rows(rows: &[Row]) {
    for (variations, act, expected) in rows {
        let outcome = match check(&team_with(variations), act) {
            Ok(_) => ALLOWED.to_owned(),
            Err(refusal) => refusal.to_string(),
        };
        assert!(outcome.contains(expected), "{act:?}: {outcome}");
    }
}

fn pause(who: &str) -> Act {
    Act::Pause {
        who: Audience::named(who),
        reason: String::new(),
    }
}

fn resume(who: &str) -> Act {
    Act::Resume {
        who: Audience::named(who),
    }
}

#[test]
fn answers() {
    let revised: Variation = |team| Arc::make_mut(&mut team.requests[0]).body = "# More".into();
    let withdrawn: Variation = |team| team.requests.clear();
    let no_route: Variation =
        |team| Arc::make_mut(&mut team.requests[0]).route = Route::Nowhere("too late");
    let by_lead: Variation = |team| Arc::make_mut(&mut team.gates[0]).route = Route::Lead;
    let unreviewed: Variation = |team| Arc::make_mut(&mut team.gates[0]).unreviewed = true;
    let approve = || answer("p1", Choice::Approve, "");
    let pass = || answer("gate-1", Choice::Pass, "");
    let long = "x".repeat(10_000);
    assert_rows(&[
        (&[], approve(), ALLOWED),
        (&[revised], approve(), "has been revised"),
        (&[withdrawn], approve(), "already been answered"),
        (&[plan_unreadable], approve(), "can no longer be read"),
        (&[no_route], approve(), "from here: too late"),
        (&[], answer("p1", Choice::Allow, ""), "are approve, reject"),
        (&[], answer("p1", Choice::Reject, " \n"), "needs a note"),
        (&[], answer("p1", Choice::Approve, &long), "too long"),
        (&[], answer("p1", Choice::Reject, &long), ALLOWED),
        (&[], pass(), ALLOWED),
        (&[gate_passed], pass(), "has already been passed"),
        (&[gate_passed, unreviewed], pass(), ALLOWED),
        (
            &[gate_passed],
            answer("gate-1", Choice::Fail, "no"),
            ALLOWED,
        ),
        (&[by_lead], pass(), ALLOWED),
        (&[by_lead, lead_gone], pass(), "no lead is running"),
    ]);
}

#[test]
fn each_kind_of_request_is_let_through_only_by_its_own_choices() {
    let words = "approve reject allow deny pass fail waive retry dismiss 1 2 1,2 answer defer";
    for (kind, expected) in [
        (RequestKind::Plan, "approve"),
        (RequestKind::Permission, "allow"),
        (RequestKind::Gate, "pass waive"),
        (RequestKind::Failure, "retry"),
        (RequestKind::Question, "1 answer"),
        (RequestKind::Dispute, "1 answer"),
        (RequestKind::Escalation, "1 answer"),
        (RequestKind::Reply, "answer"),
    ] {
        let request = Request {
            options: vec![RequestOption::Plain("Red".into())],
            several: true,
            ..Request::new("r".into(), kind, "t".into(), "b".into(), Route::Prompt)
        };
        let lets_through = |word: &&str| {
            let choice = Choice::parse(word).unwrap();
            can_choose(&team(), &request, &choice).is_ok() && choice.lets_through()
        };
        let found: Vec<&str> = words.split(' ').filter(lets_through).collect();
        assert_eq!(found.join(" "), expected, "{kind:?}");
    }
}

#[test]
fn messages_and_replacing() {
    let replace = |name: &str| Act::Replace {
        member: name.into(),
    };
    assert_rows(&[
        (&[], send("backend", "hi"), ALLOWED),
        (&[], send("all", "hi"), ALLOWED),
        (&[], send("api", " "), "is empty"),
        (&[], send("nobody", "hi"), "no member named nobody"),
        (&[], send("old", "hi"), "old has left"),
        (&[ended], send("api", "hi"), "\"shop\" has ended"),
        (&[framework], send("scout", "hi"), ALLOWED),
        (
            &[framework, lead_gone],
            send("scout", "hi"),
            "cannot be messaged directly",
        ),
        (&[], replace("old"), ALLOWED),
        (&[], replace("lead"), "cannot replace itself"),
        (&[lead_gone], replace("api"), "no lead to ask"),
    ]);
}

#[test]
fn pauses() {
    assert_rows(&[
        (&[], pause("api"), ALLOWED),
        (&[no_hook], pause("api"), "wavedeck setup"),
        (&[no_hook], pause("all"), "wavedeck setup"),
        (&[no_hook, framework], pause("all"), ALLOWED),
        (&[ended, framework], pause("all"), "has ended"),
        (&[calls_not_told_apart], pause("api"), "only the whole team"),
        (&[calls_not_told_apart], pause("all"), ALLOWED),
        (&[lead_alone], pause("lead"), "no teammates"),
        (&[lead_alone], pause("all"), "no teammates"),
        (&[], resume("api"), "neither paused nor stopped"),
        (&[], resume("all"), "nobody is paused"),
        (&[all_paused, no_hook], resume("all"), ALLOWED),
        (&[all_paused, no_hook], resume("api"), "wavedeck setup"),
        (
            &[all_paused, calls_not_told_apart],
            resume("api"),
            "as a whole",
        ),
    ]);
}

#[test]
fn resuming_one_member_by_its_alias_keeps_the_others_paused() {
    let team = team_with(&[all_paused]);
    let act = resume("backend");
    let Ok(CheckedAct::Resume(resume)) = check(&team, &act) else {
        panic!("it was refused");
    };
    assert_eq!(resume.lifted, [&team.orders.0[0]]);
    let orders = Orders(resume.added);
    let is_paused = |member: &Member| orders.pause(&member.id()).is_some();
    let paused: Vec<bool> = team.members.iter().map(is_paused).collect();
    assert_eq!(paused, [true, false, true, false]);
}

#[test]
fn holding_gates_and_releasing() {
    let hold = |held| Act::HoldGate {
        gate: "gate-1".into(),
        held,
    };
    let no_task: Variation = |team| Arc::make_mut(&mut team.gates[0]).task = None;
    assert_rows(&[
        (&[], hold(true), ALLOWED),
        (&[no_hook], hold(true), "wavedeck setup"),
        (&[no_task], hold(true), "no task or command depends on it"),
        (&[gate_passed], hold(true), "already been passed"),
        (&[], hold(false), "is not held"),
        (&[gate_held, no_hook], hold(false), ALLOWED),
        (&[every_gate_held], hold(false), "hold.gates"),
        (&[no_hook], Act::release(&team()), ALLOWED),
        (&[ended], Act::release(&team()), "has ended"),
    ]);
}

#[test]
fn task_edits() {
    let fixed: Variation = |team| team.parts[0].capabilities.task_edits = false;
    let lasting: Variation = |team| team.parts[0].capabilities.tasks_outlive_run = true;
    let give = |name: &str| edit("2", TaskEdit::Owner(name.into()));
    let block = |id: &str| edit("2", TaskEdit::BlockOn(id.into()));
    assert_rows(&[
        (&[], give("ui"), ALLOWED),
        (&[], give("backend"), "already belongs to api"),
        (&[], give("old"), "has left"),
        (&[fixed], give("ui"), "cannot make this change"),
        (&[ended], give("ui"), "has ended"),
        (&[ended, lasting], give("ui"), ALLOWED),
        (&[], block("1"), "already blocked by #1"),
        (&[], block("2"), "cycle"),
        (&[], block("4"), "cycle"),
        (&[], block("9"), "no task 9"),
        (
            &[],
            edit("2", TaskEdit::Unblock("4".into())),
            "is not blocked by",
        ),
        (&[], edit("2", TaskEdit::Reopen), "still open"),
        (&[], edit("1", TaskEdit::Reopen), ALLOWED),
    ]);
}

#[test]
fn the_steps_of_a_shutdown() {
    let take = |step, name: &str| Act::Shutdown {
        members: vec![name.into()],
        step,
        whole_team: false,
    };
    let only_signal = Act::Shutdown {
        members: Vec::new(),
        step: Step::Ask,
        whole_team: true,
    };
    assert_rows(&[
        (&[], take(Step::Ask, "api"), ALLOWED),
        (&[], take(Step::Ask, "lead"), "it is the lead"),
        (
            &[lead_gone],
            take(Step::Ask, "api"),
            "only the lead can ask",
        ),
        (&[lead_gone], take(Step::Stop, "api"), ALLOWED),
        (&[no_hook], take(Step::Stop, "api"), "wavedeck setup"),
        (
            &[calls_not_told_apart],
            take(Step::Stop, "api"),
            "cannot tell",
        ),
        (&[], take(Step::End, "api"), "cannot find a process"),
        (&[framework], take(Step::Ask, "scout"), "to shut down"),
        (&[], only_signal.clone(), "nobody left"),
        (&[framework], only_signal, ALLOWED),
    ]);
}

#[test]
fn the_next_step_follows_the_one_that_was_ignored_if_it_is_possible() {
    let asked: Variation = |team| {
        team.members[1].shutdown = Some(Shutdown {
            stage: ShutdownStage::Asked,
            since: Time(1),
            cause: None,
        });
    };
    let stopped: Variation = |team| team.members[1].state = MemberState::Stopped;
    let has_process: Variation = |team| team.members[1].controls.by_signal = true;
    let rows: &[(&[Variation], &str, Step)] = &[
        (&[], "api", Step::Ask),
        (&[asked], "api", Step::Stop),
        (&[asked], "all", Step::Ask),
        (&[asked, no_hook], "api", Step::Ask),
        (&[stopped], "api", Step::Stop),
        (&[stopped, has_process], "api", Step::End),
        (&[lead_gone], "all", Step::Stop),
    ];
    for (index, (variations, who, step)) in rows.iter().enumerate() {
        let next = next_step(&team_with(variations), &Audience::named(who));
        assert_eq!(next, *step, "row {index}");
    }
}
