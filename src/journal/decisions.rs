//! Decisions, which every wavedeck process shares through the journal.
//!
//! A decision that the database cannot take, because another program has it locked or it is damaged,
//! waits in the `unsaved` folder. Readers count it from there, and the next write moves it in.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Transaction, TransactionBehavior, params};
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::Journal;
use super::columns::Columns;
use crate::files::{self, Durability};
use crate::model::{
    AgentName, Choice, Delivery, Digest, Origin, Proof, Receipt, RequestId, Resolution, RunId,
    Stage, Text, Time,
};

const RELEASED: &str = "release";
const CUT_SHORT: &str = "shutdown";
const WROTE_BACK: &str = "wrote back";

impl Journal {
    /// Saves these decisions, and any that were left unsaved before. On an error they wait in the
    /// `unsaved` folder, or in memory if that cannot be written either.
    pub fn save(&mut self, decisions: &[Delivery]) -> anyhow::Result<()> {
        let mut new = std::mem::take(&mut self.unsaved_in_memory);
        new.extend(decisions.iter().map(DecisionRow::from));
        let (paths, mut rows): (Vec<PathBuf>, Vec<DecisionRow>) = self.unsaved().unzip();
        rows.extend_from_slice(&new);
        if rows.is_empty() {
            return Ok(());
        }
        if let Err(error) = self.insert(&rows) {
            if self.keep_unsaved(&new).is_err() {
                self.unsaved_in_memory = new;
            }
            return Err(error);
        }
        for path in paths {
            _ = fs::remove_file(path);
        }
        Ok(())
    }

    /// The decisions made about a team of this name since it started.
    pub fn decisions(
        &mut self,
        team: &str,
        started: Option<Time>,
    ) -> anyhow::Result<Vec<Delivery>> {
        let since = started.map_or(i64::MIN, |time| time.0);
        // A file leaves the folder only once it is in the database, so the folder is read first.
        let unsaved = self.unsaved_where(|row| row.team == team && row.time.0 >= since);
        let query = "SELECT * FROM decisions WHERE team = ? AND time >= ?";
        let saved = self.rows(query, params![team, since], DecisionRow::read)?;
        Ok(merge(saved, unsaved))
    }

    /// The decisions made at exactly this moment, about any team.
    pub fn decisions_at(&mut self, time: Time) -> anyhow::Result<Vec<Delivery>> {
        let unsaved = self.unsaved_where(|row| row.time == time);
        let query = "SELECT * FROM decisions WHERE time = ?";
        let saved = self.rows(query, [time.0], DecisionRow::read)?;
        Ok(merge(saved, unsaved))
    }

    /// The answers given in this project to any of these requests, in any run.
    pub fn answers_in(
        &mut self,
        project: &Path,
        requests: &[RequestId],
    ) -> anyhow::Result<Vec<Delivery>> {
        let project = project.to_string_lossy();
        let unsaved = self.unsaved_where(|row| row.project.as_deref() == Some(&*project));
        let query = "SELECT * FROM decisions WHERE project = ? AND request IN (SELECT value FROM json_each(?))";
        let ids = serde_json::to_string(requests)?;
        let saved = self.rows(query, params![project, ids], DecisionRow::read)?;
        let mut answers = merge(saved, unsaved);
        answers.retain(|answer| {
            answer
                .answered
                .as_ref()
                .is_some_and(|(id, _)| requests.contains(id))
        });
        Ok(answers)
    }

    pub fn decisions_of_run(&mut self, run: RunId) -> anyhow::Result<Vec<Delivery>> {
        let run = run.to_string();
        let unsaved = self.unsaved_where(|row| row.run == run.as_str());
        let query = "SELECT * FROM decisions WHERE run = ?";
        let saved = self.rows(query, [&run], DecisionRow::read)?;
        Ok(merge(saved, unsaved))
    }

    fn insert(&mut self, rows: &[DecisionRow]) -> anyhow::Result<()> {
        let journal = self.connect()?;
        // Unlike history, a decision must outlast a power cut.
        journal.pragma_update(None, "synchronous", "FULL")?;
        let transaction = journal.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for row in rows {
            row.write(&transaction)?;
        }
        transaction.commit()?;
        journal.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(())
    }

    fn unsaved_folder(&self) -> PathBuf {
        self.folder.join("unsaved")
    }

    fn unsaved(&self) -> impl Iterator<Item = (PathBuf, DecisionRow)> + use<> {
        files::list(&self.unsaved_folder())
            .filter(|path| path.extension().is_some_and(|found| found == "json"))
            .filter_map(|path| {
                let row = files::load_json(&path).ok()??;
                Some((path, row))
            })
    }

    fn unsaved_where(&self, is_wanted: impl Fn(&DecisionRow) -> bool) -> Vec<DecisionRow> {
        self.unsaved()
            .map(|(_, row)| row)
            .filter(is_wanted)
            .collect()
    }

    fn keep_unsaved(&self, rows: &[DecisionRow]) -> anyhow::Result<()> {
        for row in rows {
            files::private_dir(&self.unsaved_folder())?;
            let name = format!("{:016x}-{}.json", row.id.0, row.stage);
            let path = self.unsaved_folder().join(name);
            files::replace(&path, &serde_json::to_vec(row)?, Durability::Synced)?;
        }
        Ok(())
    }
}

/// Gives each decision once, at the latest stage that any copy of it has.
fn merge(saved: Vec<DecisionRow>, unsaved: Vec<DecisionRow>) -> Vec<Delivery> {
    let mut decisions: Vec<Delivery> = saved.into_iter().map(Delivery::from).collect();
    for copy in unsaved.into_iter().map(Delivery::from) {
        match decisions.iter_mut().find(|known| known.id == copy.id) {
            Some(known) if known.receipt.stage < copy.receipt.stage => *known = copy,
            Some(_) => {}
            None => decisions.push(copy),
        }
    }
    decisions
}

/// A row of the `decisions` table. A file in the `unsaved` folder holds one as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct DecisionRow {
    id: Digest,
    run: Text,
    team: Text,
    project: Option<String>,
    time: Time,
    decider: Text,
    origin: Text,
    request: Option<RequestId>,
    choice: Option<Text>,
    waited_since: Option<Time>,
    shown: Text,
    summary: Text,
    note: Text,
    recipient: Option<AgentName>,
    is_message: bool,
    proofs: Vec<Proof>,
    stage: Text,
    failure: Option<Text>,
}

impl DecisionRow {
    fn read(row: &Columns) -> rusqlite::Result<Self> {
        Ok(Self {
            id: Digest(row.0.get::<_, i64>("id")?.cast_unsigned()),
            run: row.text("run")?,
            team: row.text("team")?,
            project: row.0.get("project")?,
            time: row.time("time")?.unwrap_or_default(),
            decider: row.text("decider")?,
            origin: row.text("origin")?,
            request: row.optional("request")?,
            choice: row.optional("choice")?,
            waited_since: row.time("waited_since")?,
            shown: row.text("shown")?,
            summary: row.text("summary")?,
            note: row.text("note")?,
            recipient: row.optional("recipient")?,
            is_message: row.0.get("is_message")?,
            proofs: row.json("proofs")?,
            stage: row.text("stage")?,
            failure: row.optional("failure")?,
        })
    }

    /// A process that knows less than another never takes a decision back to an earlier stage.
    fn write(&self, transaction: &Transaction) -> anyhow::Result<()> {
        let mut statement = transaction.prepare_cached(
            "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET stage = excluded.stage, failure = excluded.failure
             WHERE instr(?19, excluded.stage) > instr(?19, stage)",
        )?;
        statement.execute(params![
            self.id.0.cast_signed(),
            &*self.run,
            &*self.team,
            self.project,
            self.time.0,
            &*self.decider,
            &*self.origin,
            self.request.as_deref(),
            self.choice.as_deref(),
            self.waited_since.map(|time| time.0),
            &*self.shown,
            &*self.summary,
            &*self.note,
            self.recipient.as_deref(),
            self.is_message,
            serde_json::to_string(&self.proofs)?,
            &*self.stage,
            self.failure.as_deref(),
            Stage::VARIANTS.join(" "),
        ])?;
        Ok(())
    }
}

impl From<&Delivery> for DecisionRow {
    fn from(delivery: &Delivery) -> Self {
        let Delivery {
            receipt, answered, ..
        } = delivery;
        let project = delivery.project.as_ref();
        Self {
            id: delivery.id,
            run: delivery.run.to_string().into(),
            team: delivery.team.clone(),
            project: project.map(|path| path.to_string_lossy().into_owned()),
            time: delivery.time,
            decider: delivery.by.clone(),
            origin: delivery.origin.name().into(),
            request: answered.as_ref().map(|(request, _)| request.clone()),
            choice: answered.as_ref().map(|(_, how)| resolution_name(how)),
            waited_since: delivery.waited_since,
            shown: delivery.shown.clone(),
            summary: delivery.summary.clone(),
            note: delivery.note.clone(),
            recipient: receipt.to.clone(),
            is_message: receipt.is_message,
            proofs: receipt.proofs.clone(),
            stage: receipt.stage.name().into(),
            failure: receipt.stage.cause().cloned(),
        }
    }
}

impl From<DecisionRow> for Delivery {
    fn from(row: DecisionRow) -> Self {
        let stage = match row.stage.parse() {
            Ok(Stage::Failed(_)) | Err(_) => Stage::Failed(row.failure.unwrap_or_default()),
            Ok(Stage::CallFailed(_)) => Stage::CallFailed(row.failure.unwrap_or_default()),
            Ok(stage) => stage,
        };
        Self {
            id: row.id,
            run: RunId::parse(&row.run).unwrap_or(RunId(Digest(0))),
            team: row.team,
            project: row.project.map(PathBuf::from),
            time: row.time,
            by: row.decider,
            origin: row.origin.parse().unwrap_or(Origin::Person),
            answered: row
                .request
                .zip(row.choice.as_deref().and_then(parse_resolution)),
            waited_since: row.waited_since,
            shown: row.shown,
            summary: row.summary,
            note: row.note,
            receipt: Receipt {
                proofs: row.proofs,
                is_message: row.is_message,
                ..Receipt::new(row.recipient, stage)
            },
        }
    }
}

fn resolution_name(resolution: &Resolution) -> Text {
    match resolution {
        Resolution::Chosen(choice) => choice.to_string().into(),
        Resolution::Released => RELEASED.into(),
        Resolution::CutShort => CUT_SHORT.into(),
        Resolution::WroteBack => WROTE_BACK.into(),
    }
}

fn parse_resolution(name: &str) -> Option<Resolution> {
    match name {
        RELEASED => Some(Resolution::Released),
        CUT_SHORT => Some(Resolution::CutShort),
        WROTE_BACK => Some(Resolution::WroteBack),
        choice => Choice::parse(choice).map(Resolution::Chosen),
    }
}
