//! Parses one YAML file of a session, with the readers that suit its kind.

use std::path::Path;

use super::agents::{self, AgentMention};
use super::contracts::{self, ContractMention};
use super::escalations::{self, Escalation, RecordedAnswer};
use super::items::{self, ItemMention};
use super::layout::FileKind;
use super::mapping::Mapping;
use super::notes::{self, Note};
use super::run::{self, RunStatus};
use super::verdicts::{self, Verdict};
use super::waves::{self, WaveSpec};
use super::yaml;
use crate::files::{self, Fault, Value};
use crate::model::{Fact, PartId, Text, Time};
use crate::sources::fields::Fields;

/// No more faults are listed for one file, because finding each one's line costs a pass over the file.
const MAX_FAULTS: usize = 20;

/// All that one file says about its session. Most kinds of file fill only a few of the fields.
#[derive(Default)]
pub struct ParsedFile {
    pub modified: Time,
    /// Whether it has keys that another tool's file of the same name would not have.
    pub has_cagents_keys: bool,
    /// When the file says that the session began.
    pub session_created: Option<Time>,
    /// Whether another session started this one.
    pub has_parent: bool,
    pub status: Option<RunStatus>,
    /// The name of the Claude Code team that ran the session.
    pub team_name: Option<Text>,
    pub facts: Vec<Fact>,
    pub items: Vec<ItemMention>,
    pub waves: Vec<WaveSpec>,
    pub verdicts: Vec<Verdict>,
    pub contracts: Vec<ContractMention>,
    pub agents: Vec<AgentMention>,
    pub notes: Vec<Note>,
    pub escalations: Vec<Escalation>,
    pub answers: Vec<RecordedAnswer>,
}

/// What the readers of one file share: the result so far, and the list of faults.
pub struct FileParser<'a> {
    pub session_id: PartId,
    /// The file's name without its extension.
    pub file_stem: &'a str,
    pub parsed: ParsedFile,
    /// The file as JSON, in which every scalar is on the same line as in the YAML.
    json: &'a str,
    faults: &'a mut Vec<Fault>,
}

/// Fails only if nothing can be read. The faults of single entries are added to `faults`.
pub fn parse(
    kind: FileKind,
    session_id: PartId,
    path: &Path,
    text: &str,
    faults: &mut Vec<Fault>,
) -> Result<ParsedFile, Fault> {
    let json = yaml::to_json(text, faults)?;
    // A file may be a list of records, or a series of documents, or one mapping.
    let documents = serde_json::from_str::<Value>(&json)?.list();
    let top_level: Vec<Value> = documents.into_iter().flat_map(Value::list).collect();
    // A list of failed items may be nothing but ids. Any other file needs keys.
    if kind != FileKind::FailedItems
        && Mapping::merge(top_level.clone()).is_empty()
        && let Some(prose) = top_level.iter().find(|value| value.text().is_some())
    {
        let text = "expected keys and values, and found plain text";
        return Err(Fault::at(prose.line_in(&json), text));
    }

    let file_stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut parser = FileParser {
        session_id,
        file_stem: &file_stem,
        parsed: ParsedFile {
            modified: files::modified(path).map(Time::from).unwrap_or_default(),
            ..ParsedFile::default()
        },
        json: &json,
        faults,
    };
    parser.read(kind, top_level);
    Ok(parser.parsed)
}

impl FileParser<'_> {
    /// Lists a fault at the line of `value`.
    pub fn add_fault(&mut self, value: Value, text: impl Into<String>) {
        if self.faults.len() >= MAX_FAULTS {
            return;
        }
        // Only a scalar is sure to have kept its line, so a mapping goes by its first value.
        let mut located = value;
        if let Some(object) = value.object()
            && let Some((_, first)) = object.entries().next()
        {
            located = first;
        }
        self.faults
            .push(Fault::at(located.line_in(self.json), text));
    }

    /// Adds a fact about the session, if there is a value for it.
    pub fn add_fact(&mut self, label: &'static str, value: Option<Text>) {
        if let Some(value) = value {
            self.parsed.facts.push(Fact::new(label, value));
        }
    }

    /// Reads the time under the first of these keys that has one. A time with no zone is local, and
    /// one that cannot be read is listed as a fault.
    pub fn time(&mut self, mapping: &Mapping, keys: &[&str]) -> Option<Time> {
        let mut faults = Vec::new();
        let time = mapping.checked_time(keys, &mut faults);
        if let Some(fault) = faults.pop()
            && let Some(value) = mapping.get(keys)
        {
            self.add_fault(value, fault.text);
        }
        time
    }

    fn read(&mut self, kind: FileKind, top_level: Vec<Value>) {
        let file = Mapping::merge(top_level.clone());
        match kind {
            FileKind::Instruction => run::read_instruction(&file.hoist(&["instruction"]), self),
            FileKind::Status => run::read_status(&file, self),
            FileKind::Plan => run::read_plan(&file.hoist(&["plan"]), self),
            FileKind::Manifest | FileKind::Waves => {
                run::read_template(&file, self);
                let file = file.hoist(&["team_manifest", "work_meta", "wave_structure"]);
                agents::read_team(&file, self);
                self.read_wave_structure(&file.hoist(&["template"]));
            }
            FileKind::Items => {
                items::read_planned(top_level, self);
                self.read_wave_structure(&file.hoist(&["decomposition"]));
            }
            FileKind::Controllers => agents::read_controllers(&file, self),
            FileKind::AgentTree => agents::read_tree(&file, self),
            FileKind::TaskList => items::read_task_list(top_level, &file, self),
            FileKind::Note => {
                for note in Mapping::each(top_level) {
                    notes::read(&note, self);
                }
            }
            FileKind::Metrics => {
                run::read_metrics(&file, self);
                items::read_timing(&file, self);
                verdicts::read_summaries(&file, "wave_stats", self);
            }
            FileKind::GateReviews => verdicts::read_reviews(top_level, self),
            FileKind::FailedItems => items::read_failed(top_level, self),
            FileKind::CoordinationLog => {
                self.read_coordination_log(&file.hoist(&["coordination_log"]));
            }
            FileKind::FinalValidation => {
                let report = file.hoist(&["validation_report", "validation"]);
                verdicts::read_final_validation(&report, self);
            }
            FileKind::Brief => escalations::read_brief(&file.hoist(&["strategic_brief"]), self),
            FileKind::HitlRequest => escalations::read_requests(top_level, self),
            FileKind::HitlGates => escalations::read_approval_gates(top_level, self),
            FileKind::HitlDecision => {
                escalations::read_decision(&file.hoist(&["hitl_decision", "decision"]), self);
            }
        }
    }

    fn read_wave_structure(&mut self, file: &Mapping) {
        waves::read(file, "waves", self);
        items::read_cross_wave_dependencies(file, self);
        contracts::read(file, self);
    }

    fn read_coordination_log(&mut self, log: &Mapping) {
        let solution = log.child(&["synthesized_solution"]);
        run::read_status(log, self);
        self.parsed.has_cagents_keys |= log.has(&["controller"]);
        self.add_fact("approach", solution.line(&["approach"]));
        self.add_fact("log written by", log.line(&["generated_by"]));
        run::read_metrics(&log.child(&["execution_metrics"]), self);
        items::read_coordination_log(log, self);
        agents::read_team(log, self);
        contracts::read(log, self);
        waves::read(&solution, "wave_summary", self);
        verdicts::read_summaries(&solution, "wave_summary", self);
    }
}
