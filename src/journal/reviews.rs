//! The commit that each of a run's checkouts began at, and the files that the person has reviewed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use rusqlite::params;

use super::Journal;
use crate::model::{CommitId, DiffLine, Digest, Hunk, ReviewMark, RunId};

impl Journal {
    /// The outer `None` means that no base is kept, and the inner that there was no commit.
    pub fn base(&mut self, run: RunId, root: &Path) -> anyhow::Result<Option<Option<CommitId>>> {
        let mut rows = self.rows(
            "SELECT commit_id FROM bases WHERE run = ? AND root = ?",
            params![run.to_string(), bytes(root)],
            |row| row.optional("commit_id"),
        )?;
        Ok(rows.pop())
    }

    pub fn keep_base(
        &mut self,
        run: RunId,
        root: &Path,
        base: Option<&CommitId>,
    ) -> anyhow::Result<()> {
        self.connect()?.execute(
            "INSERT OR REPLACE INTO bases (run, root, commit_id) VALUES (?, ?, ?)",
            params![run.to_string(), bytes(root), base.map(CommitId::as_str)],
        )?;
        Ok(())
    }

    pub fn review_marks(&mut self, run: RunId) -> anyhow::Result<Vec<ReviewMark>> {
        let query = "SELECT * FROM reviewed_files WHERE run = ?";
        self.rows(query, [run.to_string()], |row| {
            let location: Vec<u8> = row.0.get("location")?;
            let digest = |number: i64| Digest(number.cast_unsigned());
            let mut hunks = Vec::new();
            for (heading, lines) in row.json::<Vec<(String, Vec<DiffLine>)>>("hunks")? {
                hunks.push(Arc::new(Hunk {
                    heading: heading.into(),
                    lines,
                    ..Hunk::default()
                }));
            }
            Ok(ReviewMark {
                location: OsStr::from_bytes(&location).into(),
                version: digest(row.0.get("version")?),
                old_version: row.0.get::<_, Option<i64>>("old_version")?.map(digest),
                hunks,
            })
        })
    }

    pub fn mark_reviewed(&mut self, run: RunId, mark: &ReviewMark) -> anyhow::Result<()> {
        let hunks = mark.hunks.iter().map(|hunk| (&hunk.heading, &hunk.lines));
        self.connect()?.execute(
            "INSERT OR REPLACE INTO reviewed_files (run, location, version, old_version, hunks)
             VALUES (?, ?, ?, ?, ?)",
            params![
                run.to_string(),
                bytes(&mark.location),
                mark.version.0.cast_signed(),
                mark.old_version.map(|version| version.0.cast_signed()),
                serde_json::to_string(&hunks.collect::<Vec<_>>())?,
            ],
        )?;
        Ok(())
    }

    pub fn unmark_reviewed(&mut self, run: RunId, location: &Path) -> anyhow::Result<()> {
        self.connect()?.execute(
            "DELETE FROM reviewed_files WHERE run = ? AND location = ?",
            params![run.to_string(), bytes(location)],
        )?;
        Ok(())
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}
