//! The person's unsent comments.

use rusqlite::{TransactionBehavior, params};

use super::Journal;
use crate::model::{CommentId, CommentRecord, TeamId};

impl Journal {
    /// Keeps each record, unless the journal has a later one of the same comment.
    pub fn save_comments(&mut self, records: &[CommentRecord]) -> anyhow::Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let journal = self.connect()?;
        let transaction = journal.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for record in records {
            transaction.execute(
                "INSERT INTO comments (run, id, edited, comment) VALUES (?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET edited = excluded.edited, comment = excluded.comment
                 WHERE excluded.edited > edited",
                params![
                    record.team.run().to_string(),
                    record.id.to_string(),
                    record.edited.0,
                    serde_json::to_string(&record.comment)?,
                ],
            )?;
        }
        Ok(transaction.commit()?)
    }

    pub fn comments(&mut self, team: TeamId) -> anyhow::Result<Vec<CommentRecord>> {
        let query = "SELECT * FROM comments WHERE run = ?";
        let records = self.rows(query, [team.run().to_string()], |row| {
            let Some(id) = CommentId::parse(&row.text("id")?) else {
                return Ok(None);
            };
            Ok(Some(CommentRecord {
                team,
                id,
                edited: row.time("edited")?.unwrap_or_default(),
                comment: row.json("comment")?,
            }))
        })?;
        Ok(records.into_iter().flatten().collect())
    }
}
