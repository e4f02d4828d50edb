//! Assembles one team's snapshot from its parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::decided::Decided;
use super::groups::{Piece, framework_rules_of};
use super::names::Names;
use super::part::Part;
use crate::insight;
use crate::model::{
    AgentName, CallId, Digest, Gate, GateStatus, Member, MemberId, MemberState, Order, Orders,
    Plan, Request, Route, Share, ShutdownStage, TaskGraph, Team, TeamState, Text, Unattributed,
};

const NO_LEAD: &str = "only a running lead could take this, and none is known";

pub fn assemble(pieces: &[Piece], graph: Arc<TaskGraph>, names: &Names, decided: &Decided) -> Team {
    let Piece {
        id,
        head,
        part: host,
    } = pieces[0];
    let parts = || pieces.iter().map(|piece| piece.part);
    let heads = || pieces.iter().map(|piece| piece.head);
    let mut team = Team {
        id: id.team(),
        name: head.name.clone(),
        project: head.project.clone(),
        // Files that form a team by themselves are as lively as the liveliest.
        state: heads()
            .filter(|_| !head.is_host())
            .map(|head| head.state)
            .filter(|&state| state != TeamState::Unknown)
            .min()
            .unwrap_or(head.state),
        started: head.started,
        parts: pieces
            .iter()
            .map(|piece| Share {
                id: piece.id,
                system: piece.head.system,
                capabilities: piece.head.capabilities,
            })
            .collect(),
        facts: parts().flat_map(|part| &part.facts).cloned().collect(),
        contracts: parts().flat_map(|part| &part.contracts).cloned().collect(),
        signal: parts().find_map(|part| part.signal),
        holding: host.holding.clone(),
        orders: binding_orders(host),
        members: members(pieces, names),
        unattributed: Unattributed {
            work: host.unattributed_work.clone(),
            cost: None,
        },
        graph,
        gates: Vec::new(),
        requests: Vec::new(),
        verdicts: Vec::new(),
        problems: parts()
            .flat_map(|part| part.problems.values().flatten())
            .cloned()
            .collect(),
        message_count: parts().map(Part::message_count).sum::<usize>()
            + decided.mail.messages.len(),
        unread_count: host.mail.unread.len(),
        alerts: Vec::new(),
        plans: plans(pieces, decided),
        misaddressed_mail: host.misaddressed_mail.clone(),
        decisions: decided.all.clone(),
    };
    team.gates = gates(pieces, &team);
    if team.lead().is_some_and(|lead| lead.controls.only_by_hook) {
        team.orders = team.orders.for_a_lone_lead();
    }
    team.verdicts = team
        .gates
        .iter()
        .map(|gate| Arc::new(insight::verdict_request(gate, &team.graph)))
        .collect();
    team.requests = queue(
        raised(pieces, &team, decided),
        &team.orders,
        &decided.approved,
    );
    show_stalls(&mut team);
    team
}

/// The orders that the hook still enforces.
fn binding_orders(host: &Part) -> Orders {
    let orders = host
        .orders
        .clone()
        .binding(|name| host.members.get(&name.name())?.joined);
    let (leads, teammates): (Vec<&Member>, Vec<&Member>) =
        host.members.values().partition(|member| member.is_lead);
    // With no teammate ever known, the roster could not be read, and nobody is known to have left.
    let ([lead], [_, ..]) = (&leads[..], &teammates[..]) else {
        return orders;
    };
    let joined: Vec<_> = teammates
        .iter()
        .filter(|member| member.is_present() || member.joined.is_some())
        .map(|member| member.joined)
        .collect();
    orders.without_ended_pauses(&lead.id(), &joined)
}

/// A source cannot tell a plan that a person approved from one that merely went through.
fn plans(pieces: &[Piece], decided: &Decided) -> Vec<Plan> {
    let stated = pieces.iter().flat_map(|piece| piece.part.plans.values());
    let unknown = stated.filter(|plan| !decided.approved.contains(&Digest::of_plan(&plan.body)));
    let mut plans: Vec<Plan> = unknown.chain(&decided.plans).cloned().collect();
    plans.sort_by_key(|plan| plan.time);
    plans
}

fn gates(pieces: &[Piece], team: &Team) -> Vec<Arc<Gate>> {
    let declared = pieces
        .iter()
        .flat_map(|piece| piece.part.gates.values().cloned());
    let derived = framework_rules_of(pieces)
        .flat_map(|framework_rules| framework_rules.gates(&team.graph))
        .map(Arc::new);
    let mut gates = insight::joined_gates(&team.graph, declared.chain(derived));
    for gate in gates
        .iter_mut()
        .filter(|gate| gate.route == Route::Lead && team.listening_lead().is_none())
    {
        Arc::make_mut(gate).route = Route::Nowhere(NO_LEAD);
    }
    // A shell command can complete a held gate behind the hook's back, and any call one that a person failed.
    let lacks_review = |gate: &Gate| {
        let task = gate.task.as_ref().and_then(|id| team.graph.task(id));
        gate.status == GateStatus::Passed
            && task.is_some_and(|node| match node.task.verdict {
                Some(GateStatus::Passed) => false,
                Some(GateStatus::Failed) => true,
                _ => team.is_held(gate),
            })
    };
    for gate in &mut gates {
        let gate = Arc::make_mut(gate);
        gate.unreviewed |= lacks_review(gate);
        insight::attribute_gate(gate, &team.graph, &team.decisions);
    }
    gates
}

fn raised(pieces: &[Piece], team: &Team, decided: &Decided) -> Vec<Arc<Request>> {
    let stated = pieces
        .iter()
        .flat_map(|piece| piece.part.requests.values().cloned());
    let derived = framework_rules_of(pieces).flat_map(|framework_rules| {
        framework_rules.requests(
            &mut pieces[0]
                .part
                .mail
                .messages
                .values()
                .map(|message| &**message),
        )
    });
    let due = team
        .gates
        .iter()
        .zip(&team.verdicts)
        .filter(|(gate, _)| insight::awaits_verdict(gate, &team.graph, &team.orders));
    let all = stated
        .chain(derived.map(Arc::new))
        .chain(due.map(|(_, verdict)| verdict.clone()));
    let routed = all.filter_map(|request| match request.route {
        Route::Lead if decided.answered.contains(&request.id) || team.state == TeamState::Ended => {
            None
        }
        Route::Lead if team.listening_lead().is_none() => Some(Arc::new(Request {
            route: Route::Nowhere(NO_LEAD),
            ..Request::clone(&request)
        })),
        _ => Some(request),
    });
    routed.collect()
}

fn queue(
    mut requests: Vec<Arc<Request>>,
    orders: &Orders,
    approved: &HashSet<Digest>,
) -> Vec<Arc<Request>> {
    let held_calls: HashSet<CallId> = requests
        .iter()
        .filter(|request| request.is_held())
        .filter_map(|request| request.call.clone())
        .collect();
    // A source sees only that a call has not run. It is not news when our own hook is the cause,
    // nor when a plan that was approved passes through the lead's inbox on its way.
    let is_our_doing = |request: &Request| match &request.call {
        Some(call) => {
            held_calls.contains(call)
                || request
                    .from
                    .as_ref()
                    .is_some_and(|from| orders.pause(&MemberId::from_roster(from)).is_some())
        }
        None => approved.contains(&Digest::of_plan(&request.body)),
    };
    requests.retain(|request| request.is_answerable() || !is_our_doing(request));
    requests.sort_by(|a, b| {
        let order =
            |request: &Request| (!request.is_held(), request.since.is_none(), request.since);
        order(a)
            .cmp(&order(b))
            .then_with(|| insight::id_order(&a.id).cmp(&insight::id_order(&b.id)))
    });
    requests
}

/// Of two sources' accounts of one member the first stands, and the second fills its gaps.
fn members(pieces: &[Piece], names: &Names) -> Vec<Member> {
    let mut members = BTreeMap::<&AgentName, Member>::new();
    for member in pieces.iter().flat_map(|piece| piece.part.members.values()) {
        let first = members
            .entry(names.usual(pieces, &member.name))
            .or_insert_with(|| member.clone());
        if !first.is_called(&member.name) {
            first.aliases.push(member.name.clone());
        }
        first.role = first.role.take().or_else(|| member.role.clone());
        first.model = first.model.take().or_else(|| member.model.clone());
        first.worktree = first.worktree.take().or_else(|| member.worktree.clone());
        (first.tokens, first.cost) = (first.tokens.or(member.tokens), first.cost.or(member.cost));
        first.last_seen = first.last_seen.max(member.last_seen);
    }
    let mut members: Vec<Member> = members.into_values().collect();
    for member in members.iter_mut().filter(|member| member.role.is_none()) {
        member.role = framework_rules_of(pieces)
            .find_map(|framework_rules| framework_rules.role(&member.name));
    }
    members.sort_by_key(|member| {
        (
            !member.is_lead,
            member.source != pieces[0].id,
            !member.is_present(),
        )
    });
    members
}

/// A member that a person has stopped, paused or left waiting is shown so, whatever its source says.
fn show_stalls(team: &mut Team) {
    let is_lead_paused = team
        .lead()
        .is_some_and(|lead| team.orders.pause(&lead.id()).is_some());
    let Team {
        id,
        members,
        requests,
        orders,
        ..
    } = team;
    let shutdowns = members
        .iter_mut()
        .filter_map(|member| member.shutdown.as_mut());
    for asked in
        shutdowns.filter(|shutdown| is_lead_paused && shutdown.stage == ShutdownStage::Asked)
    {
        asked.cause.get_or_insert_with(|| {
            "the lead is paused; resume it if it does not pass the request on".into()
        });
    }
    let stalls = requests
        .iter()
        .rev()
        .filter(|request| request.stalls_its_author());
    let stalls: HashMap<&AgentName, _> = stalls
        .filter_map(|request| Some((request.from.as_ref()?, request.kind)))
        .collect();
    for member in members.iter_mut().filter(|member| member.is_present()) {
        let stall = [&member.name]
            .into_iter()
            .chain(&member.aliases)
            .find_map(|name| stalls.get(name));
        let is_bound = !member.controls.hook_is_silent;
        (member.state, member.activity) = match (stall, orders.pause(&member.id())) {
            _ if is_bound && orders.stop(&member.id()).is_some() => {
                (MemberState::Stopped, Text::default())
            }
            (_, Some(Order::Pause { reason, .. }))
                if is_bound && member.source == id.first_part() =>
            {
                (MemberState::Paused, reason.clone())
            }
            (Some(kind), _) => (MemberState::Waiting, kind.name().into()),
            _ => continue,
        };
    }
}
