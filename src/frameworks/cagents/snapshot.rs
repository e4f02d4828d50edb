//! Merges all of a session's parsed files into one snapshot.

use std::sync::Arc;

use foldhash::HashSet;

use super::escalations::AnswerIndex;
use super::merged_items::MergedItems;
use super::parsed_file::ParsedFile;
use super::rules::CagentsRules;
use super::run::{self, Liveness, RESULT_FACT, STATE_FACT};
use super::{agents, gates, waves};
use crate::model::{
    Contract, Fact, Gate, GateStatus, Member, MemberState, PartId, Request, Route, Snapshot,
    TeamInfo, Text, count,
};

/// One file of a session, ready to be merged.
pub struct SessionFile<'a> {
    pub parsed: &'a ParsedFile,
    /// Whether the file can no longer be read, so that `parsed` is its last good copy.
    pub is_stale: bool,
}

/// Returns the session's snapshot, and the rules for reading the team that it joins.
pub fn build(
    session_id: PartId,
    info: TeamInfo,
    files: &[SessionFile],
    contracts: Vec<Contract>,
    liveness: Liveness,
) -> (Snapshot, CagentsRules) {
    let waves = waves::merge(files.iter().flat_map(|file| &file.parsed.waves));
    let mut mentions = Vec::new();
    for file in files {
        for mut mention in file.parsed.items.iter().cloned() {
            mention.task.stale = file.is_stale;
            mentions.push(mention);
        }
    }
    let items = MergedItems::new(mentions, &waves);
    let verdicts = files.iter().flat_map(|file| &file.parsed.verdicts);
    let mut gates = gates::build(
        session_id,
        &waves,
        &items.completed_gates,
        verdicts,
        &contracts,
    );
    let rules = CagentsRules::new(session_id, waves, &items, &gates);

    let mut requests = Vec::new();
    if liveness == Liveness::Ended {
        for gate in &mut gates {
            gate.route = Route::Nowhere("its cAgents session has ended");
        }
    } else {
        requests = open_requests(files, &items);
    }
    let mut facts = facts(files, &items);
    if let Some(ending) = unvalidated_ending(&gates, &items) {
        replace_claims_of_success(&mut facts, &ending);
    }
    let notes = files.iter().flat_map(|file| &file.parsed.notes);
    let snapshot = Snapshot {
        members: members(files, liveness),
        tasks: items.tasks().cloned().map(Arc::new).collect(),
        gates: gates.into_iter().map(Arc::new).collect(),
        requests,
        mail: notes
            .map(|note| Arc::new(note.to_message(&items)))
            .collect(),
        contracts,
        facts,
        ..Snapshot::new(info)
    };
    (snapshot, rules)
}

/// An agent whose stop was never recorded is not shown as working once its run is over or abandoned.
fn members(files: &[SessionFile], liveness: Liveness) -> Vec<Member> {
    let mentions: Vec<_> = files.iter().flat_map(|file| &file.parsed.agents).collect();
    let mut members = agents::merge(&mentions);
    for member in &mut members {
        if liveness == Liveness::Ended {
            member.state = MemberState::Gone;
            member.activity = Text::default();
        } else if liveness == Liveness::Abandoned && member.state == MemberState::Working {
            member.state = MemberState::Unknown;
            member.activity = Text::default();
        }
    }
    members
}

/// The first fact with each label, and then the logged work that is not among the tasks.
fn facts(files: &[SessionFile], items: &MergedItems) -> Vec<Fact> {
    let mut seen_labels = HashSet::default();
    let mut facts = Vec::new();
    for fact in files.iter().flat_map(|file| &file.parsed.facts) {
        if seen_labels.insert(fact.label) {
            facts.push(fact.clone());
        }
    }
    facts.extend_from_slice(&items.unplanned);
    facts
}

/// How a run that has ended stands, unless a reviewer passed its final validation.
fn unvalidated_ending(gates: &[Gate], items: &MergedItems) -> Option<String> {
    let validation = gates.iter().find(|gate| gate.id == gates::FINAL_GATE);
    if validation.is_some_and(|gate| gate.status == GateStatus::Passed && !gate.unreviewed) {
        return None;
    }
    let unfinished = items.tasks().filter(|task| task.status.is_open()).count();
    Some(match unfinished {
        0 => "ended, not validated".to_owned(),
        _ => format!(
            "ended, not validated, with {} unfinished",
            count(unfinished, "task")
        ),
    })
}

/// cAgents' hooks mark any session as a success when Claude Code exits, even an abandoned one.
fn replace_claims_of_success(facts: &mut Vec<Fact>, ending: &str) {
    facts.retain(|fact| fact.label != RESULT_FACT || !run::claims_success(&fact.value));
    for fact in facts {
        if fact.label == STATE_FACT && run::claims_success(&fact.value) {
            fact.value = ending.into();
        }
    }
}

/// The escalations that no file has an answer to.
fn open_requests(files: &[SessionFile], items: &MergedItems) -> Vec<Arc<Request>> {
    let answers = AnswerIndex::new(files.iter().flat_map(|file| &file.parsed.answers));
    let mut requests = Vec::new();
    for file in files {
        for escalation in &file.parsed.escalations {
            if answers.is_answered(escalation) {
                continue;
            }
            let mut request = escalation.request.clone();
            request.stale = file.is_stale;
            // The escalation may spell the item's id differently from the plan.
            if let Some(id) = &mut request.task
                && let Some(task) = items.find(id)
            {
                *id = task.id.clone();
            }
            requests.push(Arc::new(request));
        }
    }
    requests
}
