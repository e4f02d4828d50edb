//! The gate after each wave, the final validation, and the verdicts on them.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::account::Reading;
use super::ids;
use super::map::{Map, word};
use super::people::Note;
use super::waves::Waves;
use crate::files::Value;
use crate::model::{
    Contract, Criterion, Gate, GateResult, GateStatus, MessageKind, Route, TeamId, Text, Time,
    number_after,
};
use crate::sources::fields::{Fields, sentence};

const REVIEWS: &[&str] = &["gate_validation", "gate_validations"];
const VERDICT: &[&str] = &[
    "overall",
    "overall_status",
    "verdict",
    "classification",
    "result",
    "status",
];
const UNDECIDED: [&str; 4] = ["hold", "pending", "in_progress", "partial_pass"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    AfterWave(u32),
    End,
}

impl Place {
    fn label(self) -> Text {
        match self {
            Self::AfterWave(wave) => format!("GATE-{wave}").into(),
            Self::End => "Final validation".into(),
        }
    }
}

pub struct Verdict {
    place: Place,
    /// As written, such as `CONDITIONAL_PASS`.
    word: Text,
    by: Text,
    time: Option<Time>,
    remark: Option<Text>,
    checks: Vec<Criterion>,
    /// It only repeats the outcome, in a summary of the run.
    is_summary: bool,
}

impl Verdict {
    fn status(&self) -> GateStatus {
        match &*word(&self.word) {
            "pass" | "passed" | "conditional_pass" | "pass_with_notes" => GateStatus::Passed,
            "fail" | "failed" | "revise" | "fixable" | "blocked" => GateStatus::Failed,
            _ => GateStatus::Pending,
        }
    }

    /// cAgents' Stop hook makes up a PASS for a run that ends without a report.
    fn is_made_up(&self) -> bool {
        word(&self.by).contains("safety_net")
    }

    fn sentence(&self) -> Text {
        let word = self.word.to_uppercase();
        let word = if self.is_made_up() {
            format!("{word}, which nobody reviewed")
        } else {
            word
        };
        sentence(word, self.remark.clone())
    }
}

pub fn read_reviews(values: Vec<Value>, out: &mut Reading) {
    for value in values {
        let record = Map::of([value]);
        let wave = record
            .label(&["wave", "gate_id", "gate"])
            .and_then(|wave| ids::number(&wave));
        match wave.or_else(|| ids::number(out.stem)) {
            _ if record.has(REVIEWS) => read_reviews(record.values(REVIEWS), out),
            _ if !record.has(VERDICT) => {}
            Some(wave) => read_verdict(Place::AfterWave(wave), &record, "wave-reviewer", out),
            None => out.complain(value, "a gate's verdict names no wave"),
        }
    }
}

pub fn read_validation(report: &Map, out: &mut Reading) {
    read_verdict(Place::End, report, "validator", out);
}

pub fn read_summary(wave: &Map, out: &mut Reading) {
    let number = wave.label(&["wave"]).and_then(|wave| ids::number(&wave));
    out.account.verdicts.extend(
        number
            .zip(wave.label(&["gate_result"]))
            .map(|(wave, word)| Verdict {
                place: Place::AfterWave(wave),
                word,
                by: "the lead".into(),
                time: None,
                remark: None,
                checks: Vec::new(),
                is_summary: true,
            }),
    );
}

fn read_verdict(place: Place, record: &Map, usual_author: &str, out: &mut Reading) {
    let Some(stated) = record.label(VERDICT) else {
        return;
    };
    let verdict = Verdict {
        place,
        word: stated,
        by: record
            .label(&["generated_by", "reviewed_by", "reviewer"])
            .unwrap_or_else(|| usual_author.into()),
        time: record.time(&["reviewed_at", "timestamp", "validated_at", "generated_at"]),
        remark: record.label(&["one_line_verdict", "summary", "note"]),
        checks: record
            .each(&["checks"])
            .flat_map(|checks| read_checks(&checks))
            .collect(),
        is_summary: false,
    };
    let is_known =
        verdict.status() != GateStatus::Pending || UNDECIDED.contains(&&*word(&verdict.word));
    if let Some(value) = record.get(VERDICT).filter(|_| !is_known) {
        out.complain(
            value,
            format!(
                "the verdict {} is neither a pass nor a failure",
                value.raw()
            ),
        );
    }
    let text = format!("{}: {}", place.label(), verdict.sentence());
    let note = Note::new(
        verdict.by.clone(),
        MessageKind::Gate,
        text.into(),
        verdict.time,
        out,
    );
    out.account.notes.push(note);
    out.account.verdicts.push(verdict);
}

/// One check that names itself, or several by name.
fn read_checks(checks: &Map) -> Vec<Criterion> {
    let check = |name: &str, met| Criterion {
        text: Text::line(&name.replace('_', " ")),
        met,
    };
    if let Some(name) = checks.label(&["name", "check"]) {
        return vec![check(&name, checks.flag(&["passed"]))];
    }
    let passed = |value: Value| match value.object() {
        Some(check) => check.flag("passed"),
        None => value.raw().parse().ok(),
    };
    checks
        .entries()
        .map(|(name, value)| check(name, passed(value)))
        .collect()
}

/// The id of the Claude Code task titled `GATE-K`, which then stands for the gate.
pub fn id(wave: u32) -> Text {
    format!("gate-{wave}").into()
}

/// `closed` are the waves whose gate task is known to have been completed.
pub fn joined<'a>(
    part: TeamId,
    waves: &Waves,
    closed: &HashSet<u32>,
    verdicts: impl Iterator<Item = &'a Verdict>,
    contracts: &[Contract],
) -> Vec<Gate> {
    let declare = |place| declared(part, place, waves, closed);
    let gated = waves
        .iter()
        .filter(|(_, wave)| wave.has_gate())
        .map(|(number, _)| number)
        .chain(closed);
    let mut gates: BTreeMap<Place, Gate> = gated
        .map(|&wave| Place::AfterWave(wave))
        .map(|place| (place, declare(place)))
        .collect();

    // The same review may be in its wave's file and in the list of them all.
    let mut seen = HashSet::default();
    let mut histories = BTreeMap::<Place, Vec<&Verdict>>::new();
    for verdict in
        verdicts.filter(|new| new.time.is_none() || seen.insert((new.place, new.time, &new.word)))
    {
        histories.entry(verdict.place).or_default().push(verdict);
    }
    for (place, mut history) in histories {
        put_in_order(&mut history);
        history.dedup_by(|next, last| next.is_summary && next.status() == last.status());
        judge(
            gates.entry(place).or_insert_with(|| declare(place)),
            place,
            &history,
        );
    }

    for contract in contracts {
        if let Some(gate) = contract
            .established_in
            .and_then(|wave| gates.get_mut(&Place::AfterWave(wave)))
        {
            gate.criteria
                .extend(contract.artifacts.iter().map(|artifact| Criterion {
                    text: format!("{} exists, for {}", artifact.text, contract.name).into(),
                    met: artifact.met,
                }));
        }
    }
    gates.into_values().collect()
}

/// Sorts the reviews by time, if all have one. A summary has none, and keeps its place.
fn put_in_order(history: &mut [&Verdict]) {
    let mut reviews = Vec::from_iter(
        history
            .iter()
            .copied()
            .filter(|verdict| !verdict.is_summary),
    );
    if reviews.iter().all(|review| review.time.is_some()) {
        reviews.sort_by_key(|review| review.time);
        let places = history.iter_mut().filter(|verdict| !verdict.is_summary);
        places
            .zip(reviews)
            .for_each(|(place, review)| *place = review);
    }
}

fn declared(part: TeamId, place: Place, waves: &Waves, closed: &HashSet<u32>) -> Gate {
    let Place::AfterWave(number) = place else {
        let gate = Gate::new(
            "validation".into(),
            part,
            place.label(),
            GateStatus::Pending,
        );
        return Gate {
            route: Route::Lead,
            ..gate
        };
    };
    let wave = waves.get(&number).cloned().unwrap_or_default();
    let name = match wave.gate_name.clone().or_else(|| wave.title()) {
        Some(name) if number_after("gate", &name).is_some() => name,
        name => sentence(place.label(), name),
    };
    let status = if closed.contains(&number) {
        GateStatus::Passed
    } else {
        GateStatus::Pending
    };
    let method = wave
        .method
        .map(|method| format!("The lead checks it by {method}. "))
        .unwrap_or_default();
    Gate {
        wave: Some(number),
        about: format!("{method}Nothing in cAgents makes the lead wait for a person's verdict.")
            .into(),
        criteria: wave
            .criteria
            .into_iter()
            .map(|text| Criterion { text, met: None })
            .collect(),
        route: Route::Lead,
        ..Gate::new(id(number), part, name, status)
    }
}

/// The last verdict stands.
fn judge(gate: &mut Gate, place: Place, history: &[&Verdict]) {
    let Some(last) = history.last() else { return };
    gate.status = last.status();
    gate.unreviewed = last.is_made_up();
    gate.criteria.extend_from_slice(&last.checks);
    gate.about = format!(
        "The verdict of {} is {}\n\n{}",
        last.by,
        last.sentence(),
        gate.about
    )
    .trim_end()
    .into();
    let failures = history
        .iter()
        .rev()
        .take_while(|verdict| verdict.status() == GateStatus::Failed)
        .count();
    gate.results.extend(
        (gate.status != GateStatus::Pending && !gate.unreviewed).then(|| GateResult {
            subject: if let Place::AfterWave(wave) = place {
                format!("wave {wave}").into()
            } else {
                "the run".into()
            },
            by: last.by.clone(),
            time: last.time,
            failures: failures.try_into().unwrap_or(u32::MAX),
            evidence: last.sentence(),
        }),
    );
}
