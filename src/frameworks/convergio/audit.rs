//! Parses `thor-audit.jsonl`, which keeps what the database overwrites or leaves out.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::files::{Fault, Object};
use crate::model::{Text, Time};
use crate::sources::fields::Fields;

/// The script that submits a task signs its line with this name and a suffix that varies.
const SUBMITTING_SCRIPT: &str = "plan-db-safe";

/// The two kinds of line in the audit log: forced validations and submissions.
#[derive(Default)]
pub struct AuditLog {
    /// Who forced a task past Thor, by the task's row id.
    pub forced_by: HashMap<i64, Text>,
    /// When tasks were submitted, by the plan's row id and the wave's label.
    pub submissions: HashMap<(i64, Text), BTreeSet<Time>>,
    /// How often each task was submitted, by the plan's row id and the task's label.
    pub submission_counts: HashMap<(i64, Text), usize>,
}

/// A line that is not JSON or has an unreadable time is added to `faults`, and the other lines are still read.
pub fn parse(text: &str, faults: &mut Vec<Fault>) -> Result<AuditLog, Fault> {
    let mut log = AuditLog::default();
    for (number, line) in (1..).zip(text.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let mut line_faults = Vec::new();
        match Object::parse(line) {
            Ok(record) => log.add(&record, &mut line_faults),
            Err(error) => line_faults.push(error.into()),
        }
        for fault in line_faults {
            faults.push(Fault::at(number, fault.text));
        }
    }
    Ok(log)
}

impl AuditLog {
    fn add(&mut self, record: &Object, faults: &mut Vec<Fault>) {
        let Some(validator) = record.line(&["validated_by"]) else {
            return;
        };
        if record.text("event").as_deref() == Some("forced_validation") {
            if let Some(task_id) = record.number("task_db_id") {
                self.forced_by.insert(task_id, validator);
            }
        } else if validator.starts_with(SUBMITTING_SCRIPT)
            && let Some(plan_id) = record.number("plan_id")
            && let Some(wave) = record.line(&["wave_id"])
            && let Some(time) = record.checked_time(&["timestamp"], faults)
        {
            let times = self.submissions.entry((plan_id, wave)).or_default();
            times.insert(time);
            if let Some(task) = record.line(&["task_id"]) {
                *self.submission_counts.entry((plan_id, task)).or_default() += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_line_are_read_around_a_broken_one() {
        let text = r#"{"event":"forced_validation","task_db_id":7,"validated_by":"ada"}

{"broken
{"plan_id":1,"wave_id":"W1","validated_by":"plan-db-safe-pow","timestamp":"1970-01-01T00:00:01Z"}
{"plan_id":1,"wave_id":"W1","validated_by":"thor","timestamp":"1970-01-01T00:00:02Z"}"#;
        let mut faults = Vec::new();
        let log = parse(text, &mut faults).unwrap();
        assert_eq!(log.forced_by[&7], "ada");
        assert_eq!(log.submissions[&(1, "W1".into())], [Time(1000)].into());
        assert_eq!(faults.len(), 1);
        assert_eq!(faults[0].line, Some(3));
    }
}
