//! Reads the verdicts on a session's gates from its reviews, its final validation and its summaries.

use super::ids;
use super::mapping::{Mapping, keyword};
use super::notes::Note;
use super::parsed_file::FileParser;
use crate::files::Value;
use crate::model::{AgentName, Criterion, GateStatus, MessageKind, Text, Time};
use crate::sources::fields::{Fields, with_detail};

/// The keys under which a file may nest its reviews.
const REVIEW_KEYS: &[&str] = &["gate_validation", "gate_validations"];
const VERDICT_KEYS: &[&str] = &[
    "overall",
    "overall_status",
    "verdict",
    "classification",
    "result",
    "status",
];

/// Where in a run a gate stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GatePosition {
    AfterWave(u32),
    Final,
}

impl GatePosition {
    pub fn label(self) -> Text {
        match self {
            Self::AfterWave(wave) => format!("GATE-{wave}").into(),
            Self::Final => "Final validation".into(),
        }
    }
}

/// One verdict on one gate.
pub struct Verdict {
    pub gate: GatePosition,
    /// The verdict as it is written, such as `CONDITIONAL_PASS`.
    pub word: Text,
    pub by: AgentName,
    pub time: Option<Time>,
    remark: Option<Text>,
    pub checks: Vec<Criterion>,
    /// Whether it comes from a summary of the run, which only repeats a review's outcome.
    pub is_summary: bool,
}

impl Verdict {
    pub fn status(&self) -> GateStatus {
        parse_status(&self.word).unwrap_or(GateStatus::Pending)
    }

    /// cAgents' Stop hook writes a PASS of its own for a run that ends without a report.
    pub fn is_unreviewed(&self) -> bool {
        keyword(&self.by).contains("safety_net")
    }

    /// Words such as "FAIL: two tests are red".
    pub fn describe(&self) -> Text {
        let mut verdict = self.word.to_uppercase();
        if self.is_unreviewed() {
            verdict += ", which nobody reviewed";
        }
        with_detail(verdict, self.remark.clone())
    }
}

/// Returns `None` for a word that cAgents does not use.
fn parse_status(word: &str) -> Option<GateStatus> {
    match &*keyword(word) {
        "pass" | "passed" | "conditional_pass" | "pass_with_notes" => Some(GateStatus::Passed),
        "fail" | "failed" | "revise" | "fixable" | "blocked" => Some(GateStatus::Failed),
        "hold" | "pending" | "in_progress" | "partial_pass" => Some(GateStatus::Pending),
        _ => None,
    }
}

/// Reads the reviews of waves. A review that names no wave is of the wave in its file's name.
pub fn read_reviews(values: Vec<Value>, parser: &mut FileParser) {
    for value in values {
        let record = Mapping::new(value);
        if record.has(REVIEW_KEYS) {
            read_reviews(record.values(REVIEW_KEYS), parser);
        } else if record.has(VERDICT_KEYS) {
            let wave = record
                .first_number(&["wave", "gate_id", "gate"])
                .or_else(|| ids::first_number(parser.file_stem));
            match wave {
                Some(wave) => read_verdict(GatePosition::AfterWave(wave), &record, parser),
                None => parser.add_fault(value, "a gate's verdict names no wave"),
            }
        }
    }
}

pub fn read_final_validation(report: &Mapping, parser: &mut FileParser) {
    read_verdict(GatePosition::Final, report, parser);
}

/// Reads the `gate_result` of each wave in the list under `key`.
pub fn read_summaries(file: &Mapping, key: &str, parser: &mut FileParser) {
    for wave in file.children(&[key]) {
        if let Some(number) = wave.first_number(&["wave"])
            && let Some(word) = wave.line(&["gate_result"])
        {
            parser.parsed.verdicts.push(Verdict {
                gate: GatePosition::AfterWave(number),
                word,
                by: "the lead".into(),
                time: None,
                remark: None,
                checks: Vec::new(),
                is_summary: true,
            });
        }
    }
}

/// Adds the record's verdict, and a message that announces it.
fn read_verdict(gate: GatePosition, record: &Mapping, parser: &mut FileParser) {
    let Some(word) = record.line(VERDICT_KEYS) else {
        return;
    };
    if parse_status(&word).is_none()
        && let Some(value) = record.get(VERDICT_KEYS)
    {
        let text = format!(
            "the verdict {} is neither a pass nor a failure",
            value.raw()
        );
        parser.add_fault(value, text);
    }
    let usual_reviewer = match gate {
        GatePosition::AfterWave(_) => "wave-reviewer",
        GatePosition::Final => "validator",
    };
    let verdict = Verdict {
        gate,
        word,
        by: record
            .line(&["generated_by", "reviewed_by", "reviewer"])
            .map(AgentName::from)
            .unwrap_or_else(|| usual_reviewer.into()),
        time: parser.time(
            record,
            &["reviewed_at", "timestamp", "validated_at", "generated_at"],
        ),
        remark: record.line(&["one_line_verdict", "summary", "note"]),
        checks: record
            .children(&["checks"])
            .iter()
            .flat_map(read_checks)
            .collect(),
        is_summary: false,
    };
    let text = format!("{}: {}", gate.label(), verdict.describe()).into();
    let note = Note::new(
        verdict.by.clone(),
        MessageKind::Gate,
        text,
        verdict.time,
        parser,
    );
    parser.parsed.notes.push(note);
    parser.parsed.verdicts.push(verdict);
}

/// Reads one check that has a `name`, or a mapping from the names of checks to their results.
fn read_checks(checks: &Mapping) -> Vec<Criterion> {
    let criterion = |name: &str, met| Criterion {
        text: Text::line(&name.replace('_', " ")),
        met,
    };
    if let Some(name) = checks.line(&["name", "check"]) {
        return vec![criterion(&name, checks.flag("passed"))];
    }
    let mut criteria = Vec::new();
    for (name, result) in checks.entries() {
        let met = match result.object() {
            Some(details) => details.flag("passed"),
            None => result.raw().parse().ok(),
        };
        criteria.push(criterion(name, met));
    }
    criteria
}
