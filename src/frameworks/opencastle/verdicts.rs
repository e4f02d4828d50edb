//! Reviews, panels and checks, each a gate made of the latest result for every task.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::roster;
use crate::files::Object;
use crate::model::{Gate, GateResult, GateStatus, Route, TeamId, Text};
use crate::sources::fields::Fields;

/// In the order in which work meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stream {
    ConvoyChecks,
    ConvoyReview,
    FastReview,
    Panel,
}

impl Stream {
    fn id_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::ConvoyChecks => ("convoy-checks", "Convoy checks"),
            Self::ConvoyReview => ("convoy-review", "Convoy review"),
            Self::FastReview => ("fast-review", "Fast review"),
            Self::Panel => ("review-panel", "Review panel"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Passed,
    Failed,
    Unreviewed,
    /// The task is done, so any failure of it is past.
    Cleared,
}

impl Outcome {
    fn of(record: &Object) -> Option<Self> {
        match record
            .text("verdict")?
            .to_lowercase()
            .trim_matches(|c: char| !c.is_alphabetic())
        {
            "pass" | "passed" | "approved"
                if record.text("level").as_deref() == Some("auto-pass") =>
            {
                Some(Self::Unreviewed)
            }
            "pass" | "passed" | "approved" => Some(Self::Passed),
            "fail" | "failed" | "block" | "blocked" => Some(Self::Failed),
            "skipped" => Some(Self::Unreviewed),
            _ => None,
        }
    }
}

pub struct Verdict {
    stream: Stream,
    outcome: Outcome,
    result: GateResult,
    /// Which attempt it is, for a panel that only its `panel_key` identifies.
    attempt: Option<u32>,
}

impl Verdict {
    fn new(stream: Stream, outcome: Outcome, subject: &Text, by: &str, evidence: Text) -> Self {
        let evidence = if outcome == Outcome::Unreviewed {
            "nobody reviewed it".into()
        } else {
            evidence
        };
        let result = GateResult {
            subject: roster::task_id(subject),
            by: by.into(),
            time: None,
            failures: 0,
            evidence,
        };
        Self {
            stream,
            outcome,
            result,
            attempt: None,
        }
    }

    /// From a `review` or `panel` record of the lead's log.
    pub fn of_record(stream: Stream, record: &Object) -> Option<Self> {
        let issue = record.label(&["tracker_issue", "linear_issue"]);
        let attempt = (stream == Stream::Panel && issue.is_none())
            .then(|| record.number("attempt").unwrap_or(1));
        let subject = issue.or_else(|| record.label(&["panel_key", "agent"]))?;
        let by = record
            .label(&["reviewer_model"])
            .unwrap_or_else(|| "a reviewer".into());
        let mut verdict = Self::new(
            stream,
            Outcome::of(record)?,
            &subject,
            &by,
            findings(record).into(),
        );
        verdict.result.time = record.time(&["timestamp", "ts"]);
        Some(Self { attempt, ..verdict })
    }

    /// From a row of the engine's events.
    pub fn of_event(row: &Object, data: &Object) -> Option<Self> {
        let check = data.label(&["gate", "command"]);
        let (stream, outcome, evidence) = match &*row.text("type")? {
            "review_verdict" => (
                Stream::ConvoyReview,
                Outcome::of(data)?,
                findings(data).into(),
            ),
            "review_skipped" => (Stream::ConvoyReview, Outcome::Unreviewed, Text::default()),
            "task_failed" => (Stream::ConvoyChecks, Outcome::Failed, check?),
            "built_in_gate_result" | "gate_result" => (
                Stream::ConvoyChecks,
                if data.flag("passed")? {
                    Outcome::Passed
                } else {
                    Outcome::Failed
                },
                check.clone()?,
            ),
            _ => return None,
        };
        // The convoy's own checks belong to no task, and one that passes does not mend another.
        let subject = row.label(&["task_id"]).unwrap_or_else(|| evidence.clone());
        let by = data
            .label(&["level"])
            .map_or("the engine".into(), |level| format!("the {level} review"));
        let mut verdict = Self::new(stream, outcome, &subject, &by, evidence);
        verdict.result.time = row.time(&["created_at"]);
        Some(verdict)
    }

    /// From the row of a task that is done, since a command that passes leaves no event.
    pub fn of_done(row: &Object) -> Vec<Self> {
        let Some(id) = row.label(&["id"]) else {
            return Vec::new();
        };
        let commands = row.label(&["gates"]).filter(|commands| *commands != "[]");
        let checks = if commands.is_some() {
            Outcome::Passed
        } else {
            Outcome::Cleared
        };
        let is_unreviewed = row.text("review_level").as_deref() == Some("auto-pass");
        let review = if is_unreviewed {
            Outcome::Unreviewed
        } else {
            Outcome::Cleared
        };
        let verdict = |stream, outcome| {
            Self::new(
                stream,
                outcome,
                &id,
                "the engine",
                commands.clone().unwrap_or_default(),
            )
        };
        vec![
            verdict(Stream::ConvoyChecks, checks),
            verdict(Stream::ConvoyReview, review),
        ]
    }
}

/// "1 pass, 2 block, 2 must fix", from whichever counts the record has.
pub fn findings(record: &Object) -> String {
    const COUNTS: [(&str, &str); 9] = [
        ("pass_count", "for"),
        ("passes", "for"),
        ("block_count", "against"),
        ("blocks", "against"),
        ("must_fix", "must fix"),
        ("should_fix", "should fix"),
        ("issues_critical", "critical"),
        ("issues_major", "major"),
        ("issues_minor", "minor"),
    ];
    let counts = COUNTS.iter().filter_map(|(key, noun)| {
        Some(format!(
            "{} {noun}",
            record.number::<f64>(key).filter(|&count| count > 0.0)?
        ))
    });
    let attempt = record
        .number::<f64>("attempt")
        .filter(|&attempt| attempt > 1.0)
        .map(|attempt| format!("attempt {attempt}"));
    let escalated = (record.flag("escalated") == Some(true)).then(|| "escalated".to_owned());
    counts
        .chain(attempt)
        .chain(escalated)
        .chain(
            record
                .label(&["report_path"])
                .map(|path| format!("see {path}")),
        )
        .collect::<Vec<_>>()
        .join(", ")
}

#[derive(Default)]
pub struct Verdicts {
    streams: BTreeMap<Stream, IndexMap<Text, (Outcome, GateResult)>>,
    /// The last attempt of each blocked panel that has no tracker issue, the oldest first.
    blocked: IndexMap<Text, u32>,
}

impl Extend<Verdict> for Verdicts {
    fn extend<I: IntoIterator<Item = Verdict>>(&mut self, verdicts: I) {
        for Verdict {
            stream,
            outcome,
            mut result,
            attempt,
        } in verdicts
        {
            // A fast review that keeps failing goes to the panel, which then has the last word.
            if (stream, outcome) == (Stream::Panel, Outcome::Passed)
                && let Some(reviews) = self.streams.get_mut(&Stream::FastReview)
                && let Some(review @ (Outcome::Failed, _)) = reviews.get_mut(&result.subject)
            {
                *review = (
                    outcome,
                    GateResult {
                        evidence: "the panel passed it".into(),
                        ..result.clone()
                    },
                );
            }
            let old_key =
                attempt.and_then(|attempt| self.follow_panel(&result.subject, attempt, outcome));
            let latest = self.streams.entry(stream).or_default();
            let renamed = old_key.and_then(|key| latest.shift_remove(&key));
            let failures = renamed
                .as_ref()
                .or(latest.get(&result.subject))
                .map_or(0, |(_, earlier)| earlier.failures);
            result.failures = if outcome == Outcome::Failed {
                failures.saturating_add(1)
            } else {
                0
            };
            match outcome {
                Outcome::Cleared if failures > 0 => _ = latest.swap_remove(&result.subject),
                Outcome::Cleared => {}
                _ => _ = latest.insert(result.subject.clone(), (outcome, result)),
            }
        }
    }
}

impl Verdicts {
    /// Gives the key of the attempt before, when this one has another: of the panels blocked at
    /// that attempt, the latest whose key starts with the same word and is most like it.
    fn follow_panel(&mut self, key: &Text, attempt: u32, outcome: Outcome) -> Option<Text> {
        let is_known = self
            .streams
            .get(&Stream::Panel)
            .is_some_and(|panels| panels.contains_key(key));
        let likeness = |old: &&Text| {
            old.bytes()
                .zip(key.bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let before = self
            .blocked
            .iter()
            .filter(|&(_, &last)| Some(last) == attempt.checked_sub(1));
        let old_key = (attempt > 1 && !is_known)
            .then(|| {
                before
                    .map(|(old, _)| old)
                    .filter(|old| first_word(old) == first_word(key))
                    .max_by_key(likeness)
                    .cloned()
            })
            .flatten();
        self.blocked.shift_remove(old_key.as_ref().unwrap_or(key));
        self.blocked
            .extend((outcome == Outcome::Failed).then(|| (key.clone(), attempt)));
        old_key
    }

    pub fn gates(&self, team: TeamId, route: &Route) -> impl Iterator<Item = Arc<Gate>> {
        self.streams
            .iter()
            .filter(|(_, latest)| !latest.is_empty())
            .map(move |(stream, latest)| {
                let any = |wanted| latest.values().any(|(outcome, _)| *outcome == wanted);
                let mut results: Vec<GateResult> = latest
                    .values()
                    .rev()
                    .map(|(_, result)| result.clone())
                    .collect();
                results.sort_by_key(|result| result.failures == 0);
                let (id, name) = stream.id_and_name();
                let status = if any(Outcome::Failed) {
                    GateStatus::Failed
                } else {
                    GateStatus::Passed
                };
                let gate = Gate::new(id.into(), team, name.into(), status);
                Arc::new(Gate {
                    results,
                    unreviewed: any(Outcome::Unreviewed),
                    route: route.clone(),
                    ..gate
                })
            })
    }
}

fn first_word(key: &str) -> Option<&str> {
    key.split(|c: char| !c.is_alphanumeric()).next()
}
