//! A small team for the tests of `rules`, `decide` and `app`, and ways to change it.

use std::sync::Arc;

use crate::insight;
use crate::model::*;

pub const CLIENT: PartId = PartId(Digest(1));
pub const FRAMEWORK: PartId = PartId(Digest(2));

/// The live team `shop`, whose plans are held.
///
/// - Its members are `lead`, `api` (also called `backend`) and `ui`, and `old`, which has left.
/// - Its tasks are a chain: #1 is completed, #2 is api's, #3 is the gate `gate-1`, and #4 is ui's.
/// - The plan `p1` from api waits.
pub fn team() -> Team {
    let member = |name: &str, state| Member {
        is_lead: name == "lead",
        controls: MemberControls {
            by_hook: true,
            ..MemberControls::default()
        },
        ..Member::new(name.into(), CLIENT, state)
    };
    let task = |id: &str, title: &str, status, owner: &str, after: &[&str]| {
        Arc::new(Task {
            owner: Some(owner.into()),
            blocked_by: after.iter().map(|&id| id.into()).collect(),
            ..Task::new(id.into(), CLIENT, title.into(), status)
        })
    };
    let graph = insight::task_graph(vec![
        task("1", "Schema", TaskStatus::Completed, "api", &[]),
        task("2", "Codes", TaskStatus::InProgress, "api", &["1"]),
        task("3", "GATE-1", TaskStatus::Pending, "lead", &["2"]),
        task("4", "Checkout", TaskStatus::Pending, "ui", &["3"]),
    ]);
    let plan = Request {
        from: Some("api".into()),
        ..Request::plan("p1".into(), "# Codes".into(), Route::Hook)
    };
    let capabilities = Capabilities {
        mail: true,
        task_edits: true,
        hook_text_limit: Some(TextLimit::Utf16Units(9_000)),
        refusal_text_limit: Some(TextLimit::Utf16Units(48_000)),
        ..Capabilities::default()
    };
    Team {
        id: CLIENT.team(),
        name: "shop".into(),
        heading: Default::default(),
        is_session: false,
        project: None,
        state: TeamState::Live,
        started: None,
        parts: vec![PartSummary {
            id: CLIENT,
            system: System("client"),
            capabilities,
        }],
        facts: Vec::new(),
        contracts: Vec::new(),
        signal: None,
        holding: Holding::Plans,
        added_rules: Vec::new(),
        budgets: Vec::new(),
        orders: Orders::default(),
        members: vec![
            member("lead", MemberState::Idle),
            Member {
                aliases: vec!["backend".into()],
                ..member("api", MemberState::Working)
            },
            member("ui", MemberState::Idle),
            member("old", MemberState::Gone),
        ],
        unattributed: Unattributed::default(),
        checks: Arc::default(),
        gates: graph.gates.clone(),
        requests: vec![Arc::new(plan)],
        verdicts: vec![Arc::new(insight::verdict_request(&graph.gates[0], &graph))],
        graph: Arc::new(graph),
        problems: Vec::new(),
        message_count: 0,
        unread_count: 0,
        alerts: Vec::new(),
        plans: Vec::new(),
        misaddressed_mail: Vec::new(),
        decisions: Arc::default(),
    }
}

/// Changes the sample team in one way.
pub type Variation = fn(&mut Team);

pub fn team_with(variations: &[Variation]) -> Team {
    let mut team = team();
    for vary in variations {
        vary(&mut team);
    }
    team
}

pub fn ended(team: &mut Team) {
    team.state = TeamState::Ended;
    team.holding = Holding::Impossible;
}

pub fn no_hook(team: &mut Team) {
    team.holding = Holding::NoHook(HookAbsence::NotInstalled);
}

pub fn calls_not_told_apart(team: &mut Team) {
    for member in &mut team.members {
        member.controls.by_hook = false;
    }
}

pub fn lead_alone(team: &mut Team) {
    team.members.truncate(1);
    team.members[0].is_listed = true;
    team.members[0].controls.only_by_hook = true;
}

pub fn lead_gone(team: &mut Team) {
    team.members[0].state = MemberState::Gone;
}

/// Adds a framework that takes signals and no mail, and its member `scout`.
pub fn framework(team: &mut Team) {
    team.parts.push(PartSummary {
        id: FRAMEWORK,
        system: System("framework"),
        capabilities: Capabilities {
            signals: true,
            ..Capabilities::default()
        },
    });
    team.members
        .push(Member::new("scout".into(), FRAMEWORK, MemberState::Working));
}

pub fn all_paused(team: &mut Team) {
    team.orders.0.push(Order::Pause {
        member: None,
        reason: Text::default(),
        leaving: false,
        for_budget: false,
        since: Time(1),
    });
}

pub fn gate_held(team: &mut Team) {
    team.orders.0.push(Order::Gate {
        task: Some("3".into()),
    });
}

pub fn every_gate_held(team: &mut Team) {
    team.orders.0.push(Order::Gate { task: None });
}

pub fn gate_passed(team: &mut Team) {
    Arc::make_mut(&mut team.gates[0]).status = GateStatus::Passed;
}

pub fn plan_unreadable(team: &mut Team) {
    Arc::make_mut(&mut team.requests[0]).stale = true;
}

/// An answer to the version of a request that the unchanged team has.
pub fn answer(id: &str, choice: Choice, note: &str) -> Act {
    Act::answer(team().request(&id.into()).unwrap(), choice, note.to_owned())
}

pub fn send(to: &str, text: &str) -> Act {
    Act::Send {
        to: Audience::named(to),
        text: text.to_owned(),
        urgent: false,
    }
}

pub fn edit(task: &str, edit: TaskEdit) -> Act {
    Act::EditTask {
        task: task.into(),
        edits: vec![edit],
    }
}
