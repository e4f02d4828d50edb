//! The latest results of the tests, reviews and other checks that are reported on the bus.

use foldhash::HashMap;

use super::record::{self, Record};
use crate::model::{GateResult, Text, Time, is_person};

/// One result of one gate for one subject, which is a task or else an agent.
#[derive(Clone, Default)]
pub struct Outcome {
    /// Who reported it.
    pub by: String,
    time: Option<Time>,
    /// The position of its record on the bus.
    pub record_number: u64,
    /// How many times in a row the check has failed. Zero for a pass.
    pub failures: u32,
    pub is_waiver: bool,
    /// The record's body as JSON. It is decoded only when the result is shown.
    raw_evidence: String,
}

/// The results that can still matter for one gate and subject. AgileFlow may ignore a pass by the
/// person or by an agent, so the last result from each side is kept.
#[derive(Default)]
struct History {
    latest: Outcome,
    /// The last result by an agent if `latest` is the person's, and the other way round.
    other_side: Option<Box<Outcome>>,
}

#[derive(Default)]
pub struct Checks {
    /// By the gate's name in lower case, and then by subject.
    gates: HashMap<Box<str>, HashMap<Box<str>, History>>,
    /// How many records of any kind the bus has had.
    record_count: u64,
    /// When the present team started, if it followed a team that was stopped.
    team_started: Option<Time>,
    /// The gates on the board reflect every result here.
    pub is_published: bool,
}

impl Checks {
    /// Must be called for every record, because an approval expires after a number of records.
    pub fn count_record(&mut self) {
        self.record_count += 1;
    }

    /// Takes in a check's result. Returns how many times in a row the check has now failed.
    pub fn apply(&mut self, record: &Record, passed: bool) -> u32 {
        self.is_published = false;
        // Looking up first spares a copy of both keys for nearly every record.
        let subjects = self.gates.get_mut(record.gate());
        let history = match subjects.and_then(|subjects| subjects.get_mut(record.subject())) {
            Some(history) => history,
            None => {
                let subjects = self.gates.entry(record.gate().into()).or_default();
                subjects.entry(record.subject().into()).or_default()
            }
        };
        history.add(record, passed, self.record_count);
        history.latest.failures
    }

    /// Forgets the results of the team before.
    pub fn start_new_team(&mut self, time: Option<Time>) {
        self.gates.clear();
        self.team_started = time;
        self.is_published = false;
    }

    /// Whether a result from this time may be the present team's.
    pub fn is_current(&self, time: Option<Time>) -> bool {
        time.is_none() || time >= self.team_started
    }

    /// The gates that have a result.
    pub fn gate_names(&self) -> impl Iterator<Item = &str> {
        self.gates.keys().map(|gate| &**gate)
    }

    pub fn has_result(&self, gate: &str, subject: &str) -> bool {
        self.gates
            .get(gate)
            .is_some_and(|subjects| subjects.contains_key(subject))
    }

    /// Whether an outcome is a pass that is no longer among the bus's last `window` records.
    pub fn is_expired_pass(&self, outcome: &Outcome, window: u64) -> bool {
        outcome.failures == 0 && self.record_count - outcome.record_number >= window
    }

    /// Each subject of a gate with its latest outcome that counts. A failure always counts, and a
    /// pass counts when `pass_counts` accepts it for that subject.
    pub fn outcomes(
        &self,
        gate: &str,
        pass_counts: impl Fn(&str, &Outcome) -> bool,
    ) -> Vec<(&str, &Outcome)> {
        let Some(subjects) = self.gates.get(gate) else {
            return Vec::new();
        };
        let mut outcomes = Vec::new();
        for (subject, history) in subjects {
            let counts = |outcome: &Outcome| outcome.failures > 0 || pass_counts(subject, outcome);
            if counts(&history.latest) {
                outcomes.push((&**subject, &history.latest));
            } else if let Some(earlier) = history.other_side.as_deref()
                && counts(earlier)
            {
                outcomes.push((&**subject, earlier));
            }
        }
        outcomes
    }
}

impl History {
    fn add(&mut self, record: &Record, passed: bool, record_number: u64) {
        let latest = &mut self.latest;
        let is_first = latest.by.is_empty();
        if !is_first && is_person(&record.from) != is_person(&latest.by) {
            self.other_side = Some(Box::new(latest.clone()));
        }
        latest.failures = if passed {
            0
        } else {
            latest.failures.saturating_add(1)
        };
        latest.time = record.time;
        latest.record_number = record_number;
        latest.is_waiver = record.is_waiver;
        record.from.as_ref().clone_into(&mut latest.by);
        record.raw_body().clone_into(&mut latest.raw_evidence);
    }
}

impl Outcome {
    pub fn to_result(&self, subject: &str) -> GateResult {
        GateResult {
            subject: Text::line(subject),
            by: Text::line(&self.by).into(),
            time: self.time,
            failures: self.failures,
            evidence: record::decode_body(&self.raw_evidence),
        }
    }
}
