//! The lines of a diff, as comments know them.

use std::ops::Range;
use std::sync::Arc;

use super::{ChangesView, DiffPart};
use crate::app::actions::LinesInView;
use crate::app::{LineCursor, State};
use crate::model::{
    AgentName, ChangedFile, Comment, Commented, Hunk, LineKind, NumberedLine, PlacedComment, Team,
    TeamId,
};

/// A file in a worktree goes by its whole path, which tells it from the project's own.
fn commented(file: &ChangedFile) -> Commented {
    match file.worktree {
        Some(_) => Commented::File(file.location.to_string_lossy().as_ref().into()),
        None => Commented::File(file.path.clone()),
    }
}

/// The lines of all the hunks, one after another.
fn lines_of(hunks: &[Arc<Hunk>]) -> Vec<NumberedLine> {
    let mut lines = Vec::new();
    for line in hunks.iter().flat_map(|hunk| &hunk.lines) {
        let is_removed = line.kind == LineKind::Removed;
        lines.push(NumberedLine {
            number: if is_removed { line.old } else { line.new },
            is_removed,
            text: line.text.clone(),
        });
    }
    lines
}

/// The member that edited the file last, or else the one in whose worktree it is.
fn author(team: &Team, file: &ChangedFile) -> Option<AgentName> {
    let last = team.last_editor(&file.path).map(|member| &member.name);
    let last = last.filter(|name| file.authors.contains(*name));
    let in_worktree = || file.worktree.as_ref()?.members.first();
    last.or(file.authors.first()).or_else(in_worktree).cloned()
}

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
            on: commented(file),
            author: self
                .team_by_id(view.team)
                .and_then(|team| author(team, file)),
            cursor: LineCursor {
                line: view.line_index(view.cursor)?,
                anchor: view.anchor.and(view.line_index(other_end)),
            },
            lines: lines_of(view.hunks(file)),
            comments: self.comments_in_diff(view, file),
        })
    }

    /// The comments to show among a file's lines.
    pub fn comments_in_diff(&self, view: &ChangesView, file: &ChangedFile) -> Vec<PlacedComment> {
        let shown = || lines_of(view.hunks(file));
        let mut placed = self.comments.placed(view.team, &commented(file), shown);
        // Lines that are only left out, because they have been reviewed, have not changed.
        if view.since_review {
            placed.retain(|PlacedComment { comment, .. }| {
                !comment.is_outdated || comment.find_in(&lines_of(&file.hunks)).is_none()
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
                    .find(|file| commented(file) == comment.on);
                let lines = file.map(|file| lines_of(&file.hunks)).unwrap_or_default();
                *comment = comment.placed_in(&lines).comment;
            }
        }
        comments
    }
}
