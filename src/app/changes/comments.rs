//! The lines of a diff, as comments know them.

use std::ops::Range;

use super::{ChangesView, DiffPart};
use crate::app::actions::LinesInView;
use crate::app::{LineCursor, State};
use crate::model::{ChangedFile, Comment, Commented, NumberedLine, PlacedComment, TeamId};

impl ChangesView {
    /// The place of a row's line among all the lines that are shown of its file.
    pub fn line_index(&self, row: usize) -> Option<usize> {
        let row = *self.rows.get(row)?;
        let DiffPart::Line { hunk, line } = row.part else {
            return None;
        };
        let earlier = self.hunks(self.file(row)?).iter().take(hunk);
        Some(earlier.map(|hunk| hunk.lines.len()).sum::<usize>() + line)
    }

    /// The rows from the cursor to the anchor. A range ends where the cursor's hunk does.
    pub fn selected_rows(&self) -> Range<usize> {
        let is_line = |&row: &usize| {
            self.rows
                .get(row)
                .is_some_and(|&row| self.line(row).is_some())
        };
        let anchor = self.anchor.unwrap_or(self.cursor);
        let first = (anchor..=self.cursor).rev().take_while(is_line).last();
        let last = (self.cursor..=anchor).take_while(is_line).last();
        first.unwrap_or(self.cursor)..last.unwrap_or(self.cursor) + 1
    }
}

impl State {
    /// `None` unless the cursor is on a line of a diff.
    pub(in crate::app) fn diff_lines_in_view(&self, view: &ChangesView) -> Option<LinesInView> {
        let file = view.file_at_cursor()?;
        let rows = view.selected_rows();
        let other_end = if rows.start < view.cursor {
            rows.start
        } else {
            rows.end - 1
        };
        Some(LinesInView {
            team: view.team,
            on: Commented::file(file),
            author: self
                .team_by_id(view.team)
                .and_then(|team| team.author_of_change(file)),
            cursor: LineCursor {
                line: view.line_index(view.cursor)?,
                anchor: view.anchor.and(view.line_index(other_end)),
            },
            lines: NumberedLine::of_hunks(view.hunks(file)),
            comments: self.comments_in_diff(view, file),
        })
    }

    /// The comments to show among a file's lines.
    pub fn comments_in_diff(&self, view: &ChangesView, file: &ChangedFile) -> Vec<PlacedComment> {
        let shown = || NumberedLine::of_hunks(view.hunks(file));
        let mut placed = self
            .comments
            .placed(view.team, &Commented::file(file), shown);
        // Lines that are only left out, because they have been reviewed, have not changed.
        if view.since_review {
            placed.retain(|PlacedComment { comment, .. }| {
                !comment.is_outdated
                    || comment
                        .find_in(&NumberedLine::of_hunks(&file.hunks))
                        .is_none()
            });
        }
        placed
    }

    /// A team's comments on files, each as it stands in the changes that were read last.
    pub(in crate::app) fn comments_on_files(&self, team: TeamId) -> Vec<Comment> {
        let mut comments: Vec<Comment> = self.comments.on_files(team).cloned().collect();
        if let Some(changes) = self.changes_of(team) {
            for comment in &mut comments {
                let file = changes
                    .files
                    .iter()
                    .find(|file| Commented::file(file) == comment.on);
                let lines = file
                    .map(|file| NumberedLine::of_hunks(&file.hunks))
                    .unwrap_or_default();
                *comment = comment.placed_in(&lines).comment;
            }
        }
        comments
    }
}
