//! Builds a session's gates: one after each wave that has one, and the final validation.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::verdicts::{GatePosition, Verdict};
use super::waves::Waves;
use crate::model::{
    Contract, Criterion, Gate, GateId, GateResult, GateStatus, PartId, Route, number_after,
};
use crate::sources::fields::with_detail;

/// The id of the gate for the validation of the whole run.
pub const FINAL_GATE: &str = "validation";

/// The id of the gate after a wave. A Claude Code task titled `GATE-K` gives its gate the same id,
/// so the two are joined.
pub fn id(wave: u32) -> GateId {
    format!("gate-{wave}").into()
}

/// `completed_gates` are the waves whose `GATE-K` task is known to have been completed.
pub fn build<'a>(
    session_id: PartId,
    waves: &Waves,
    completed_gates: &HashSet<u32>,
    verdicts: impl Iterator<Item = &'a Verdict>,
    contracts: &[Contract],
) -> Vec<Gate> {
    // A gate exists if it has a verdict, if its wave declares it, or if its task was completed.
    let mut histories = histories(verdicts);
    for (&number, wave) in waves {
        if wave.has_gate() {
            histories
                .entry(GatePosition::AfterWave(number))
                .or_default();
        }
    }
    for &number in completed_gates {
        histories
            .entry(GatePosition::AfterWave(number))
            .or_default();
    }

    let mut gates = BTreeMap::new();
    for (position, history) in histories {
        let mut gate = match position {
            GatePosition::AfterWave(number) => {
                wave_gate(session_id, number, waves, completed_gates.contains(&number))
            }
            GatePosition::Final => {
                let id = FINAL_GATE.into();
                Gate::new(id, session_id, position.label(), GateStatus::Pending)
            }
        };
        // cAgents has no file for a person's verdict, so only the lead can act on one.
        gate.route = Route::Lead;
        apply_last_verdict(&mut gate, &history);
        gates.insert(position, gate);
    }
    for contract in contracts {
        if let Some(wave) = contract.established_in
            && let Some(gate) = gates.get_mut(&GatePosition::AfterWave(wave))
        {
            for artifact in &contract.artifacts {
                gate.criteria.push(Criterion {
                    text: format!("{} exists, for {}", artifact.text, contract.name).into(),
                    met: artifact.met,
                });
            }
        }
    }
    gates.into_values().collect()
}

/// The verdicts on each gate, oldest first and without repeats.
fn histories<'a>(
    verdicts: impl Iterator<Item = &'a Verdict>,
) -> BTreeMap<GatePosition, Vec<&'a Verdict>> {
    let mut histories = BTreeMap::<GatePosition, Vec<&Verdict>>::new();
    let mut seen = HashSet::default();
    for verdict in verdicts {
        // The same review may be in its wave's file and in the list of all reviews.
        let is_repeat =
            verdict.time.is_some() && !seen.insert((verdict.gate, verdict.time, &verdict.word));
        if !is_repeat {
            histories.entry(verdict.gate).or_default().push(verdict);
        }
    }
    for history in histories.values_mut() {
        sort_reviews_by_time(history);
        history.dedup_by(|later, earlier| later.is_summary && later.status() == earlier.status());
    }
    histories
}

/// Sorts the reviews, provided that each has a time. A summary has no time, and keeps its position.
fn sort_reviews_by_time(history: &mut [&Verdict]) {
    let mut reviews: Vec<&Verdict> = history
        .iter()
        .copied()
        .filter(|verdict| !verdict.is_summary)
        .collect();
    if reviews.iter().any(|review| review.time.is_none()) {
        return;
    }
    reviews.sort_by_key(|review| review.time);
    let slots = history.iter_mut().filter(|verdict| !verdict.is_summary);
    for (slot, review) in slots.zip(reviews) {
        *slot = review;
    }
}

/// The gate after a wave as the plan declares it, before any verdict.
fn wave_gate(session_id: PartId, number: u32, waves: &Waves, is_completed: bool) -> Gate {
    let wave = waves.get(&number).cloned().unwrap_or_default();
    let name = match wave.gate_name.clone().or_else(|| wave.title()) {
        Some(name) if number_after("gate", &name).is_some() => name,
        name => with_detail(GatePosition::AfterWave(number).label(), name),
    };
    let status = if is_completed {
        GateStatus::Passed
    } else {
        GateStatus::Pending
    };
    let mut about = String::new();
    if let Some(method) = &wave.verification_method {
        about += &format!("The lead checks it by {method}. ");
    }
    about += "cAgents itself does not wait for you here.";
    let mut gate = Gate::new(id(number), session_id, name, status);
    gate.wave = Some(number);
    gate.about = about.into();
    for text in wave.gate_criteria {
        gate.criteria.push(Criterion { text, met: None });
    }
    gate
}

fn apply_last_verdict(gate: &mut Gate, history: &[&Verdict]) {
    let Some(last) = history.last() else { return };
    gate.status = last.status();
    gate.unreviewed = last.is_unreviewed();
    gate.criteria.extend_from_slice(&last.checks);
    let about = format!(
        "The verdict of {} is {}\n\n{}",
        last.by,
        last.describe(),
        gate.about
    );
    gate.about = about.trim_end().into();
    if gate.status == GateStatus::Pending || gate.unreviewed {
        return;
    }
    let failures_in_a_row = history
        .iter()
        .rev()
        .take_while(|verdict| verdict.status() == GateStatus::Failed)
        .count();
    let subject = match last.gate {
        GatePosition::AfterWave(wave) => format!("wave {wave}").into(),
        GatePosition::Final => "the run".into(),
    };
    gate.results.push(GateResult {
        subject,
        by: last.by.clone(),
        time: last.time,
        failures: failures_in_a_row.try_into().unwrap_or(u32::MAX),
        evidence: last.describe(),
    });
}
