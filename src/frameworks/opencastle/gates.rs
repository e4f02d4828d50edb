//! OpenCastle's reviews, panels and checks. Each kind is one gate, made of every task's latest result.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::convoy::{ConvoyEvent, ConvoyTask};
use super::convoy_list::{Convoy, ConvoyStatus};
use super::{messages, names};
use crate::files::Object;
use crate::model::{AgentName, Gate, GateResult, GateStatus, PartId, Route, TaskId, Text, Time};
use crate::sources::fields::Fields;

/// The gates, in the order in which work meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GateKind {
    ConvoyChecks,
    ConvoyReview,
    /// The lead's review by one agent.
    FastReview,
    /// The lead's review by several agents, who vote.
    Panel,
}

impl GateKind {
    fn id_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::ConvoyChecks => ("convoy-checks", "Convoy checks"),
            Self::ConvoyReview => ("convoy-review", "Convoy review"),
            Self::FastReview => ("fast-review", "Fast review"),
            Self::Panel => ("review-panel", "Review panel"),
        }
    }
}

/// What a verdict says of its task.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Passed,
    Failed,
    /// The task went through with no review.
    Unreviewed,
    /// The task is done. Any earlier failure is dropped, and no pass is claimed.
    Cleared,
}

impl Outcome {
    /// Reads a record's `verdict`, or returns `None` for a word that is not known.
    fn of(record: &Object) -> Option<Self> {
        let verdict = record.text("verdict")?.to_lowercase();
        // With no reviewer attached, or no budget left, the engine passes a task and spends nothing.
        let is_automatic = record.text("level").as_deref() == Some("auto-pass")
            || record.number::<u64>("tokens") == Some(0);
        match verdict.trim_matches(|c: char| !c.is_alphabetic()) {
            "pass" | "passed" | "approved" if is_automatic => Some(Self::Unreviewed),
            "pass" | "passed" | "approved" => Some(Self::Passed),
            "fail" | "failed" | "block" | "blocked" => Some(Self::Failed),
            "skipped" => Some(Self::Unreviewed),
            _ => None,
        }
    }
}

/// The result of one review or check.
#[derive(Clone)]
pub struct Verdict {
    gate: GateKind,
    outcome: Outcome,
    /// The task that was judged, or else the panel's key, the agent or the check.
    subject: Text,
    by: AgentName,
    time: Option<Time>,
    evidence: Text,
    /// The attempt's number. It is set only for a panel that has no tracker issue.
    panel_attempt: Option<u32>,
}

impl Verdict {
    /// Reads a `review` or `panel` record of the lead's log.
    pub fn from_log_record(gate: GateKind, record: &Object) -> Option<Self> {
        let issue = messages::tracker_issue(record);
        let panel_attempt = if gate == GateKind::Panel && issue.is_none() {
            Some(record.number("attempt").unwrap_or(1))
        } else {
            None
        };
        let subject = issue.or_else(|| record.line(&["panel_key", "agent"]))?;
        Some(Self {
            gate,
            outcome: Outcome::of(record)?,
            subject: names::task_id(&subject).to_text(),
            by: record
                .line(&["reviewer_model"])
                .map(AgentName::from)
                .unwrap_or_else(|| "a reviewer".into()),
            time: record.time(&["timestamp", "ts"]),
            evidence: describe_findings(record),
            panel_attempt,
        })
    }

    /// `data` is the event's parsed data. Returns `None` for an event that is not a verdict.
    pub fn from_convoy_event(event: &ConvoyEvent, data: &Object) -> Option<Self> {
        let check = data.line(&["gate", "command"]);
        let (gate, outcome, evidence) = match &*event.name {
            "review_verdict" => (
                GateKind::ConvoyReview,
                Outcome::of(data)?,
                describe_findings(data),
            ),
            "review_skipped" => (GateKind::ConvoyReview, Outcome::Unreviewed, Text::default()),
            "task_failed" => (GateKind::ConvoyChecks, Outcome::Failed, check?),
            "built_in_gate_result" | "gate_result" => {
                let outcome = if data.flag("passed")? {
                    Outcome::Passed
                } else {
                    Outcome::Failed
                };
                (GateKind::ConvoyChecks, outcome, check?)
            }
            _ => return None,
        };
        // A check on the whole convoy has no task. It is its own subject, so that one check that
        // passes does not replace another that failed.
        let subject = event.task_id.as_ref().unwrap_or(&evidence);
        let by = match data.line(&["level"]) {
            Some(level) => format!("the {level} review").into(),
            None => "the engine".into(),
        };
        Some(Self {
            gate,
            outcome,
            subject: names::task_id(subject).to_text(),
            by,
            time: event.time,
            evidence,
            panel_attempt: None,
        })
    }

    /// The verdict of the checks on a whole convoy. They leave no event, so only its status tells.
    pub fn from_convoy(convoy: &Convoy, checks: &[Text]) -> Option<Self> {
        let outcome = match convoy.status {
            ConvoyStatus::ChecksFailed => Outcome::Failed,
            _ if convoy.was_checked() && !checks.is_empty() => Outcome::Passed,
            _ => return None,
        };
        let commands: Vec<&str> = checks.iter().map(Text::as_str).collect();
        Some(Self {
            gate: GateKind::ConvoyChecks,
            outcome,
            subject: format!("convoy {}", convoy.name).into(),
            by: "the engine".into(),
            time: convoy.finished,
            evidence: commands.join(", ").into(),
            panel_attempt: None,
        })
    }

    /// The verdicts that a done task implies. They are needed because a check that passes leaves
    /// no event.
    pub fn from_done_task(task: &ConvoyTask) -> [Self; 2] {
        let verdict = |gate, outcome| Self {
            gate,
            outcome,
            subject: task.id.to_text(),
            by: "the engine".into(),
            time: None,
            evidence: task.checks_json.clone().unwrap_or_default(),
            panel_attempt: None,
        };
        let checks = if task.checks_json.is_some() {
            Outcome::Passed
        } else {
            Outcome::Cleared
        };
        let review = if task.is_auto_passed {
            Outcome::Unreviewed
        } else {
            Outcome::Cleared
        };
        [
            verdict(GateKind::ConvoyChecks, checks),
            verdict(GateKind::ConvoyReview, review),
        ]
    }
}

/// Words such as "1 for, 2 against, 2 must fix", from whichever counts the record has.
pub fn describe_findings(record: &Object) -> Text {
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
    let mut parts = Vec::new();
    for (key, words) in COUNTS {
        if let Some(count) = record.number::<f64>(key)
            && count > 0.0
        {
            parts.push(format!("{count} {words}"));
        }
    }
    if let Some(attempt) = record.number::<f64>("attempt")
        && attempt > 1.0
    {
        parts.push(format!("attempt {attempt}"));
    }
    if record.flag("escalated") == Some(true) {
        parts.push("escalated".to_owned());
    }
    if let Some(path) = record.line(&["report_path"]) {
        parts.push(format!("see {path}"));
    }
    parts.join(", ").into()
}

/// The last verdict on one subject at one gate.
struct LatestVerdict {
    verdict: Verdict,
    /// How many verdicts in a row have failed it.
    failures: u32,
}

impl LatestVerdict {
    fn to_result(&self) -> GateResult {
        let verdict = &self.verdict;
        let evidence = if verdict.outcome == Outcome::Unreviewed {
            "nobody reviewed it".into()
        } else {
            verdict.evidence.clone()
        };
        GateResult {
            subject: verdict.subject.clone(),
            by: verdict.by.clone(),
            time: verdict.time,
            failures: self.failures,
            evidence,
        }
    }
}

/// Folds verdicts, in the order in which they were given, into gates.
#[derive(Default)]
pub struct GateResults {
    /// For each gate, the last verdict by subject.
    by_gate: BTreeMap<GateKind, IndexMap<Text, LatestVerdict>>,
    /// The last attempt of each blocked panel that has no tracker issue, with the oldest panel first.
    blocked_panels: IndexMap<Text, u32>,
}

impl GateResults {
    pub fn add(&mut self, verdict: Verdict) {
        if verdict.gate == GateKind::Panel && verdict.outcome == Outcome::Passed {
            self.overrule_fast_review(&verdict);
        }
        let earlier_key = self.track_panel_attempt(&verdict);
        let latest = self.by_gate.entry(verdict.gate).or_default();
        let under_earlier_key = earlier_key.and_then(|key| latest.shift_remove(&key));
        let earlier = under_earlier_key.as_ref().or(latest.get(&verdict.subject));
        let earlier_failures = earlier.map_or(0, |earlier| earlier.failures);
        let failures = match verdict.outcome {
            Outcome::Passed | Outcome::Unreviewed => 0,
            Outcome::Failed => earlier_failures.saturating_add(1),
            Outcome::Cleared => {
                if earlier_failures > 0 {
                    latest.swap_remove(&verdict.subject);
                }
                return;
            }
        };
        latest.insert(verdict.subject.clone(), LatestVerdict { verdict, failures });
    }

    /// A fast review that keeps failing goes to the panel, so the panel's pass also passes that review.
    fn overrule_fast_review(&mut self, panel_pass: &Verdict) {
        if let Some(reviews) = self.by_gate.get_mut(&GateKind::FastReview)
            && let Some(review) = reviews.get_mut(&panel_pass.subject)
            && review.verdict.outcome == Outcome::Failed
        {
            review.failures = 0;
            review.verdict = Verdict {
                evidence: "the panel passed it".into(),
                ..panel_pass.clone()
            };
        }
    }

    /// Keeps `blocked_panels` up to date. If this verdict is the next attempt of a blocked panel
    /// under a new key, returns that panel's earlier key.
    fn track_panel_attempt(&mut self, verdict: &Verdict) -> Option<Text> {
        let attempt = verdict.panel_attempt?;
        let key = &verdict.subject;
        let earlier_key = self.key_of_previous_attempt(key, attempt);
        self.blocked_panels
            .shift_remove(earlier_key.as_ref().unwrap_or(key));
        if verdict.outcome == Outcome::Failed {
            self.blocked_panels.insert(key.clone(), attempt);
        }
        earlier_key
    }

    /// The lead may give each attempt of a panel a new key. Of the panels blocked at the attempt
    /// before whose keys start with the same word, this picks the one most like `key`.
    fn key_of_previous_attempt(&self, key: &Text, attempt: u32) -> Option<Text> {
        let panels = self.by_gate.get(&GateKind::Panel);
        if attempt <= 1 || panels.is_some_and(|panels| panels.contains_key(key)) {
            return None;
        }
        self.blocked_panels
            .iter()
            .filter(|&(old, &last)| last == attempt - 1 && first_word(old) == first_word(key))
            .map(|(old, _)| old)
            .max_by_key(|old| common_prefix_length(old, key))
            .cloned()
    }

    /// Whether the last verdict on this task at any gate failed it.
    pub fn has_failed(&self, task: &TaskId) -> bool {
        let subject = task.to_text();
        let mut verdicts = self
            .by_gate
            .values()
            .filter_map(|latest| latest.get(&subject));
        verdicts.any(|last| last.failures > 0)
    }

    /// A gate for each kind that has a result. One failing subject fails the gate. The `unfinished`
    /// kind has more results to come, so it has not passed.
    pub fn gates(
        &self,
        part: PartId,
        route: &Route,
        unfinished: Option<GateKind>,
    ) -> Vec<Arc<Gate>> {
        let mut gates = Vec::new();
        for (kind, latest) in &self.by_gate {
            if latest.is_empty() {
                continue;
            }
            let has_outcome = |outcome| latest.values().any(|last| last.verdict.outcome == outcome);
            let status = if has_outcome(Outcome::Failed) {
                GateStatus::Failed
            } else if unfinished == Some(*kind) {
                GateStatus::Pending
            } else {
                GateStatus::Passed
            };
            let mut results: Vec<GateResult> = latest
                .values()
                .rev()
                .map(LatestVerdict::to_result)
                .collect();
            // A gate lists its failures first.
            results.sort_by_key(|result| result.failures == 0);
            let failures = results.iter().filter(|result| result.failures > 0);
            let work = failures
                .map(|result| result.subject.clone().into())
                .collect();
            let (id, name) = kind.id_and_name();
            gates.push(Arc::new(Gate {
                results,
                work,
                unreviewed: has_outcome(Outcome::Unreviewed),
                route: route.clone(),
                ..Gate::new(id.into(), part, name.into(), status)
            }));
        }
        gates
    }
}

fn first_word(key: &str) -> Option<&str> {
    key.split(|c: char| !c.is_alphanumeric()).next()
}

fn common_prefix_length(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}
