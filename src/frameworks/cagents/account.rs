//! What one file says about its session.

use std::path::Path;

use super::contracts::{self, Promise};
use super::escalations::{self, Escalation, Ruling};
use super::gates::{self, Verdict};
use super::items::{self, Item};
use super::layout::Kind;
use super::map::Map;
use super::people::{self, Agent, Note};
use super::run::{self, Status};
use super::waves::{self, Wave};
use super::yaml;
use crate::files::{self, Fault, Value};
use crate::model::{Fact, TeamId, Text, Time};
use crate::sources::fields::Fields;

/// Finding a fault's line costs a pass over the file.
const FAULTS_LISTED: usize = 20;

#[derive(Default)]
pub struct Account {
    pub written: Time,
    /// It has something that a file of the same name from another tool would not.
    pub is_signed: bool,
    pub created: Option<Time>,
    /// Another session started this one.
    pub has_parent: bool,
    pub status: Option<Status>,
    pub team_name: Option<Text>,
    pub facts: Vec<Fact>,
    pub items: Vec<Item>,
    pub waves: Vec<Wave>,
    pub verdicts: Vec<Verdict>,
    pub promises: Vec<Promise>,
    pub agents: Vec<Agent>,
    pub notes: Vec<Note>,
    pub escalations: Vec<Escalation>,
    pub rulings: Vec<Ruling>,
}

/// One file on its way into an account.
pub struct Reading<'a> {
    pub part: TeamId,
    /// The file's name without its extension.
    pub stem: &'a str,
    pub account: Account,
    json: &'a str,
    faults: &'a mut Vec<Fault>,
}

impl Reading<'_> {
    pub fn complain(&mut self, about: Value, text: impl Into<String>) {
        if self.faults.len() < FAULTS_LISTED {
            // Only a scalar is sure to be on its own line of the YAML.
            let first = about.object().and_then(|map| Some(map.entries().next()?.1));
            self.faults
                .push(Fault::at(first.unwrap_or(about).line_in(self.json), text));
        }
    }

    pub fn fact(&mut self, label: &'static str, value: Option<Text>) {
        self.account
            .facts
            .extend(value.map(|value| Fact::new(label, value)));
    }
}

impl Account {
    pub fn read(
        kind: Kind,
        part: TeamId,
        path: &Path,
        text: &str,
        faults: &mut Vec<Fault>,
    ) -> Result<Self, Fault> {
        let json = yaml::to_json(text, faults)?;
        // A file may be a list of records, or a series of documents, or one mapping.
        let documents = serde_json::from_str::<Value>(&json)?.list();
        let top: Vec<Value> = documents.into_iter().flat_map(Value::list).collect();
        let file = Map::of(top.clone());
        let prose = top.iter().find(|value| value.text().is_some());
        if let Some(prose) =
            prose.filter(|_| kind != Kind::FailedItems && file.entries().next().is_none())
        {
            return Err(Fault::at(
                prose.line_in(&json),
                "expected keys and values, and found plain text",
            ));
        }

        let account = Self {
            written: files::modified(path).map(Time::from).unwrap_or_default(),
            ..Self::default()
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut reading = Reading {
            part,
            stem: &stem,
            account,
            json: &json,
            faults,
        };
        let out = &mut reading;
        match kind {
            Kind::Instruction => run::read_instruction(&file.unwrapped(&["instruction"]), out),
            Kind::Status => run::read_status(&file, out),
            Kind::Plan => run::read_plan(&file.unwrapped(&["plan"]), out),
            Kind::Manifest | Kind::Waves => {
                run::read_template(&file, out);
                let file = file.unwrapped(&["team_manifest", "work_meta", "wave_structure"]);
                people::read_team(&file, out);
                read_structure(&file.unwrapped(&["template"]), out);
            }
            Kind::Items => {
                items::read_planned(top, out);
                read_structure(&file.unwrapped(&["decomposition"]), out);
            }
            Kind::Controllers => people::read_controllers(&file, out),
            Kind::Agents => people::read_tree(&file, out),
            Kind::TaskList => items::read_task_list(top, &file, out),
            Kind::Note => Map::records(top).for_each(|note| people::read_note(&note, out)),
            Kind::Metrics => {
                run::read_metrics(&file, out);
                items::read_timing(&file, out);
                file.each(&["wave_stats"])
                    .for_each(|wave| gates::read_summary(&wave, out));
            }
            Kind::Reviews => gates::read_reviews(top, out),
            Kind::FailedItems => items::read_failed(top, out),
            Kind::Log => read_log(&file.unwrapped(&["coordination_log"]), out),
            Kind::Validation => {
                gates::read_validation(&file.unwrapped(&["validation_report", "validation"]), out)
            }
            Kind::Brief => escalations::read_brief(&file.unwrapped(&["strategic_brief"]), out),
            Kind::HitlRequest => escalations::read_requests(top, out),
            Kind::HitlGates => escalations::read_gates(top, out),
            Kind::HitlDecision => {
                escalations::read_decision(&file.unwrapped(&["hitl_decision", "decision"]), out)
            }
        }
        Ok(reading.account)
    }
}

fn read_structure(file: &Map, out: &mut Reading) {
    waves::read(file, &["waves"], out);
    items::read_links(file, out);
    contracts::read(file, out);
}

fn read_log(log: &Map, out: &mut Reading) {
    let solution = log.at(&["synthesized_solution"]);
    run::read_status(log, out);
    out.account.is_signed |= log.has(&["controller"]);
    out.fact("approach", solution.label(&["approach"]));
    out.fact("log written by", log.label(&["generated_by"]));
    run::read_metrics(&log.at(&["execution_metrics"]), out);
    items::read_log(log, out);
    people::read_team(log, out);
    contracts::read(log, out);
    waves::read(&solution, &["wave_summary"], out);
    solution
        .each(&["wave_summary"])
        .for_each(|wave| gates::read_summary(&wave, out));
}
