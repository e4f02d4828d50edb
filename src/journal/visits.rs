//! When the person last looked at each run.

use rusqlite::params;

use super::Journal;
use crate::model::{RunId, Visit};

impl Journal {
    pub fn visit(&mut self, run: RunId) -> anyhow::Result<Option<Visit>> {
        let query = "SELECT * FROM visits WHERE run = ?";
        let mut rows = self.rows(query, [run.to_string()], |row| {
            Ok(Visit {
                last_key: row.time("last_key")?.unwrap_or_default(),
                messages_read: row.time("messages_read")?.unwrap_or_default(),
            })
        })?;
        Ok(rows.pop())
    }

    /// Of two dashboards, the one that was used later counts.
    pub fn save_visits(&mut self, visits: &[(RunId, Visit)]) -> anyhow::Result<()> {
        for (run, visit) in visits {
            self.connect()?.execute(
                "INSERT INTO visits VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET
                     last_key = max(last_key, ?2), messages_read = max(messages_read, ?3)",
                params![run.to_string(), visit.last_key.0, visit.messages_read.0],
            )?;
        }
        Ok(())
    }
}
