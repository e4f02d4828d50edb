//! `thor-audit.jsonl`, which keeps what the database overwrites or leaves out.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::files::{Fault, Object};
use crate::model::{Text, Time};
use crate::sources::fields::Fields;

/// The script that submits a task signs its line with this, and a suffix that varies.
const SUBMITTER: &str = "plan-db-safe";

#[derive(Default)]
pub struct Audit {
    /// Who forced a task past Thor, by the task's row id.
    pub forcers: HashMap<i64, Text>,
    /// When tasks were submitted, by the plan's row id and the wave's label.
    pub submissions: HashMap<(i64, Text), BTreeSet<Time>>,
}

pub fn parse(text: &str, faults: &mut Vec<Fault>) -> Result<Audit, Fault> {
    let mut audit = Audit::default();
    for (number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        match Object::parse(line) {
            Ok(record) if record.text("event").as_deref() == Some("forced_validation") => {
                audit.forcers.extend(
                    record
                        .number("task_db_id")
                        .zip(record.label(&["validated_by"])),
                )
            }
            Ok(record)
                if record
                    .text("validated_by")
                    .is_some_and(|by| by.starts_with(SUBMITTER)) =>
            {
                if let Some(wave) = record.number("plan_id").zip(record.label(&["wave_id"])) {
                    audit
                        .submissions
                        .entry(wave)
                        .or_default()
                        .extend(record.time(&["timestamp"]));
                }
            }
            Ok(_) => {}
            Err(error) => faults.push(Fault {
                line: Some(number),
                ..error.into()
            }),
        }
    }
    Ok(audit)
}
