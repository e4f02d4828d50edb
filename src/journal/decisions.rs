//! Decisions, which every wavedeck process shares through the journal.

use super::columns::Columns;
use std::path::PathBuf;

use rusqlite::{Transaction, TransactionBehavior, params};

use super::Journal;
use crate::model::{
    Choice, Delivery, Digest, Origin, Receipt, Resolution, Stage, Team, TeamId, Text,
};

const STAGES: [Stage; 4] = [Stage::Recorded, Stage::Queued, Stage::Seen, Stage::Done];
const RELEASED: &str = "release";
const CUT_SHORT: &str = "shutdown";

impl Journal {
    /// Success means that every decision so far has been kept.
    pub fn save(&mut self, decisions: &[Delivery]) -> anyhow::Result<()> {
        self.unsaved.extend_from_slice(decisions);
        let due = self.unsaved.clone();
        let journal = self.connect()?;
        // Unlike history, a decision must outlast a power cut.
        journal.pragma_update(None, "synchronous", "FULL")?;
        let transaction = journal.transaction_with_behavior(TransactionBehavior::Immediate)?;
        due.iter().try_for_each(|made| write(&transaction, made))?;
        transaction.commit()?;
        journal.pragma_update(None, "synchronous", "NORMAL")?;
        self.unsaved.clear();
        Ok(())
    }

    /// The decisions made about a team of this name since this one started.
    pub fn decisions(&mut self, team: &Team) -> anyhow::Result<Vec<Delivery>> {
        let since = team.started.map_or(i64::MIN, |time| time.0);
        self.rows(
            "SELECT * FROM decisions WHERE team = ? AND time >= ?",
            params![&*team.name, since],
            delivery,
        )
    }

    pub fn decisions_of_run(&mut self, run: TeamId) -> anyhow::Result<Vec<Delivery>> {
        self.rows(
            "SELECT * FROM decisions WHERE run = ?",
            [run.to_string()],
            delivery,
        )
    }
}

/// A process that knows less than another never takes a decision back to an earlier stage.
fn write(transaction: &Transaction, made: &Delivery) -> anyhow::Result<()> {
    let ascending = Vec::from_iter(
        STAGES
            .iter()
            .chain([&Stage::Failed(Text::default())])
            .map(Stage::name),
    );
    let (request, choice) = made
        .answered
        .as_ref()
        .map(|(request, how)| (request.as_str(), word(how)))
        .unzip();
    transaction
        .prepare_cached(
            "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET stage = excluded.stage, failure = excluded.failure
             WHERE instr(?19, excluded.stage) > instr(?19, stage)",
        )?
        .execute(params![
            made.id.0.cast_signed(),
            made.run.to_string(),
            &*made.team,
            made.project
                .as_ref()
                .map(|project| project.to_string_lossy()),
            made.time.0,
            &*made.by,
            made.origin.name(),
            request,
            choice,
            made.waited_since.map(|time| time.0),
            &*made.shown,
            &*made.summary,
            &*made.note,
            made.receipt.to.as_deref(),
            made.receipt.is_message,
            serde_json::to_string(&made.receipt.proofs)?,
            made.receipt.stage.name(),
            made.receipt.stage.failure().map(Text::as_str),
            ascending.join(" "),
        ])?;
    Ok(())
}

fn word(resolution: &Resolution) -> String {
    match resolution {
        Resolution::Chosen(choice) => choice.to_string(),
        Resolution::Released => RELEASED.to_owned(),
        Resolution::CutShort => CUT_SHORT.to_owned(),
    }
}

fn resolution(word: &str) -> Option<Resolution> {
    match word {
        RELEASED => Some(Resolution::Released),
        CUT_SHORT => Some(Resolution::CutShort),
        choice => Choice::parse(choice).map(Resolution::Chosen),
    }
}

fn delivery(row: &Columns) -> rusqlite::Result<Delivery> {
    let stage = row.text("stage")?;
    let reached = STAGES.into_iter().find(|known| stage == known.name());
    Ok(Delivery {
        id: Digest(row.0.get::<_, i64>("id")?.cast_unsigned()),
        run: TeamId::parse(&row.text("run")?).unwrap_or(TeamId(Digest(0))),
        team: row.text("team")?,
        project: row
            .0
            .get::<_, Option<String>>("project")?
            .map(PathBuf::from),
        time: row.time("time")?.unwrap_or_default(),
        by: row.text("decider")?,
        origin: Origin::from_name(&row.text("origin")?).unwrap_or(Origin::Person),
        answered: row
            .optional("request")?
            .zip(resolution(&row.text("choice")?)),
        waited_since: row.time("waited_since")?,
        shown: row.text("shown")?,
        summary: row.text("summary")?,
        note: row.text("note")?,
        receipt: Receipt {
            proofs: row.json("proofs")?,
            is_message: row.0.get("is_message")?,
            ..Receipt::new(
                row.optional("recipient")?,
                reached.unwrap_or(Stage::Failed(row.text("failure")?)),
            )
        },
    })
}
