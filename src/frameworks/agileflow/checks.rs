//! The latest results of tests, reviews and other checks on the bus.

use foldhash::HashMap;

use super::record::{self, Record};
use crate::model::{GateResult, Text, Time, is_person};

/// Its evidence is decoded only when shown.
#[derive(Clone, Default)]
pub struct Outcome {
    pub by: String,
    time: Option<Time>,
    /// Its place among the records.
    number: u64,
    failures: u32,
    pub is_waiver: bool,
    raw_evidence: String,
}

/// AgileFlow may ignore the person or the agents, so the last word of each is kept.
#[derive(Default)]
struct Standing {
    latest: Outcome,
    overruled: Option<Box<Outcome>>,
}

#[derive(Default)]
pub struct Checks {
    /// By gate in lower case, and then by subject.
    gates: HashMap<Box<str>, HashMap<Box<str>, Standing>>,
    /// How many records the bus has had, of every kind.
    pub records: u64,
    /// When the team that followed a stopped one began.
    since: Option<Time>,
    pub is_published: bool,
}

/// Copies the key only when it is new.
fn slot<T: Default>(
    map: &mut HashMap<Box<str>, T>,
    key: &str,
    edit: impl FnOnce(&mut T) -> u32,
) -> u32 {
    match map.get_mut(key) {
        Some(value) => edit(value),
        None => edit(map.entry(key.into()).or_default()),
    }
}

impl Checks {
    /// Says how many times in a row the check has now failed.
    pub fn fold(&mut self, record: &Record, passed: bool) -> u32 {
        self.is_published = false;
        let note = |Standing { latest, overruled }: &mut Standing| {
            if is_person(&record.from) != is_person(&latest.by) && !latest.by.is_empty() {
                *overruled = Some(Box::new(latest.clone()));
            }
            latest.failures = if passed {
                0
            } else {
                latest.failures.saturating_add(1)
            };
            (latest.time, latest.number, latest.is_waiver) =
                (record.time, self.records, record.is_waiver);
            record.from.as_ref().clone_into(&mut latest.by);
            record.raw_body().clone_into(&mut latest.raw_evidence);
            latest.failures
        };
        slot(&mut self.gates, record.gate(), |subjects| {
            slot(subjects, record.subject(), note)
        })
    }

    /// Forgets the results of the team before.
    pub fn restart(&mut self, time: Option<Time>) {
        self.gates.clear();
        (self.since, self.is_published) = (time, false);
    }

    /// Whether a result of this time may be the present team's.
    pub fn is_current(&self, time: Option<Time>) -> bool {
        time.is_none() || time >= self.since
    }

    pub fn gates(&self) -> impl Iterator<Item = &str> {
        self.gates.keys().map(|gate| &**gate)
    }

    pub fn has(&self, gate: &str, subject: &str) -> bool {
        self.gates
            .get(gate)
            .is_some_and(|subjects| subjects.contains_key(subject))
    }

    /// Whether it is a pass that is not among the last `window` records.
    pub fn has_lapsed(&self, outcome: &Outcome, window: u64) -> bool {
        outcome.failures == 0 && self.records - outcome.number >= window
    }

    /// Each subject's latest outcome, leaving out the passes that `counts` refuses.
    pub fn outcomes<'a>(
        &'a self,
        gate: &str,
        counts: impl Fn(&str, &Outcome) -> bool,
    ) -> Vec<(&'a str, &'a Outcome)> {
        let outcomes =
            self.gates
                .get(gate)
                .into_iter()
                .flatten()
                .filter_map(|(subject, standing)| {
                    let mut outcomes = [&standing.latest]
                        .into_iter()
                        .chain(standing.overruled.as_deref());
                    Some((
                        &**subject,
                        outcomes
                            .find(|outcome| outcome.failures > 0 || counts(subject, outcome))?,
                    ))
                });
        outcomes.collect()
    }
}

impl Outcome {
    pub fn result(&self, subject: &str) -> GateResult {
        GateResult {
            subject: Text::line(subject),
            by: Text::line(&self.by),
            time: self.time,
            failures: self.failures,
            evidence: record::decode_body(&self.raw_evidence),
        }
    }
}
