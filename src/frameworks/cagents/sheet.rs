//! All that a session's files say, put together.

use std::sync::Arc;

use indexmap::IndexMap;

use super::account::Account;
use super::escalations::Rulings;
use super::items::Item;
use super::practice::Conventions;
use super::work::Work;
use super::{gates, people, waves};
use crate::model::{Contract, Fact, Gate, MemberState, Request, Route, Snapshot, TeamId, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pulse {
    Recent,
    /// It is unfinished, and none of its files has changed for a long time.
    Abandoned,
    Ended,
}

/// Each account comes with whether it is an earlier copy of a file that can no longer be read.
pub fn assemble(
    part: TeamId,
    files: &[(&Account, bool)],
    contracts: Vec<Contract>,
    pulse: Pulse,
) -> (Snapshot, Conventions) {
    let accounts = || files.iter().map(|&(account, _)| account);
    let waves = waves::joined(accounts().flat_map(|account| &account.waves));
    let items = files.iter().flat_map(|&(account, stale)| {
        account.items.iter().cloned().map(move |mut item: Item| {
            item.task.stale = stale;
            item
        })
    });
    let work = Work::of(items, &waves);
    let verdicts = accounts().flat_map(|account| &account.verdicts);
    let gates = gates::joined(part, &waves, &work.closed_gates, verdicts, &contracts);
    let conventions = Conventions::new(part, waves, &work, &gates);

    let mut members = people::members(accounts().flat_map(|account| &account.agents));
    for member in &mut members {
        (member.state, member.activity) = match (pulse, member.state) {
            (Pulse::Ended, _) => (MemberState::Gone, Text::default()),
            (Pulse::Abandoned, MemberState::Working) => (MemberState::Unknown, Text::default()),
            _ => continue,
        };
    }
    let routed = |gate| match pulse {
        Pulse::Ended => Gate {
            route: Route::Nowhere("its cAgents session has ended"),
            ..gate
        },
        _ => gate,
    };
    let mut facts = IndexMap::<&str, &Fact>::new();
    for fact in accounts().flat_map(|account| &account.facts) {
        facts.entry(fact.label).or_insert(fact);
    }
    let sheet = Snapshot {
        members,
        tasks: work.tasks().cloned().map(Arc::new).collect(),
        gates: gates.into_iter().map(routed).map(Arc::new).collect(),
        requests: if pulse == Pulse::Ended {
            Vec::new()
        } else {
            requests(files, &work)
        },
        mail: accounts()
            .flat_map(|account| &account.notes)
            .map(|note| note.message(&work))
            .collect(),
        contracts,
        facts: facts.into_values().chain(&work.asides).cloned().collect(),
        signal: None,
    };
    (sheet, conventions)
}

fn requests(files: &[(&Account, bool)], work: &Work) -> Vec<Arc<Request>> {
    let rulings = Rulings::of(files.iter().flat_map(|(account, _)| &account.rulings));
    let raised = files
        .iter()
        .flat_map(|&(account, stale)| account.escalations.iter().map(move |one| (one, stale)));
    let open = raised.filter(|(escalation, _)| !rulings.settle(escalation));
    open.map(|(escalation, stale)| {
        let request = escalation.request.clone();
        let task = request
            .task
            .as_ref()
            .and_then(|id| work.task(id))
            .map(|task| task.id.clone());
        Arc::new(Request {
            stale,
            task: task.or(request.task),
            ..request
        })
    })
    .collect()
}
