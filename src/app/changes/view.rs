//! The rows of the changes view, and its cursor.

use std::sync::Arc;

use crate::model::{
    ChangeScope, ChangedFile, Changes, DiffLine, Hunk, ReviewState, SearchText, TeamId, Time,
};

/// The diffs of all the listed files, one after another.
pub struct ChangesView {
    pub team: TeamId,
    /// What the view was opened on.
    pub(super) own_scope: ChangeScope,
    /// The person has widened the view to the whole run.
    pub(super) shows_whole_run: bool,
    /// Only what is new since the person marked each file as reviewed is shown.
    pub since_review: bool,
    pub hides_list: bool,
    pub search: String,
    /// `None` until they have been read.
    pub changes: Option<Arc<Changes>>,
    /// For each listed file, the index of its first row.
    pub headings: Vec<usize>,
    pub rows: Vec<DiffRow>,
    pub cursor: usize,
    /// The row at the other end of a range, while one is being selected.
    pub anchor: Option<usize>,
    /// The first row on screen. Drawing moves it as far as is needed to show the cursor.
    pub top: usize,
    /// When the file under the cursor last changed while the cursor was in it.
    pub(super) changed_at: Option<Time>,
}

/// One thing that the cursor can rest on. It may take several rows of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiffRow {
    /// An index into [`Changes::files`].
    pub file: usize,
    pub part: DiffPart,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffPart {
    /// The file's name, counts and remarks.
    Heading,
    /// The start of the hunk with this index.
    Hunk(usize),
    Line {
        hunk: usize,
        line: usize,
    },
}

impl DiffRow {
    /// The rows of one file's diff.
    pub fn of_file(file: usize, hunks: &[Arc<Hunk>]) -> impl Iterator<Item = Self> {
        let of_hunks = hunks.iter().enumerate().flat_map(|(hunk, content)| {
            let lines = (0..content.lines.len()).map(move |line| DiffPart::Line { hunk, line });
            [DiffPart::Hunk(hunk)].into_iter().chain(lines)
        });
        let parts = [DiffPart::Heading].into_iter().chain(of_hunks);
        parts.map(move |part| Self { file, part })
    }
}

impl ChangesView {
    pub(super) fn new(team: TeamId, scope: ChangeScope, changes: Option<Arc<Changes>>) -> Self {
        let mut view = Self {
            team,
            own_scope: scope,
            shows_whole_run: false,
            since_review: false,
            hides_list: false,
            search: String::new(),
            changes,
            headings: Vec::new(),
            rows: Vec::new(),
            cursor: 0,
            anchor: None,
            top: 0,
            changed_at: None,
        };
        view.list_rows();
        view
    }

    pub fn scope(&self) -> &ChangeScope {
        if self.shows_whole_run {
            &ChangeScope::Run
        } else {
            &self.own_scope
        }
    }

    pub fn file(&self, row: DiffRow) -> Option<&ChangedFile> {
        self.changes.as_ref()?.files.get(row.file)
    }

    /// The hunks of a file that the view shows.
    pub fn hunks<'a>(&self, file: &'a ChangedFile) -> &'a [Arc<Hunk>] {
        match &file.review {
            ReviewState::Outdated(newer) if self.since_review => newer,
            _ => &file.hunks,
        }
    }

    pub fn line(&self, row: DiffRow) -> Option<&DiffLine> {
        let DiffPart::Line { hunk, line } = row.part else {
            return None;
        };
        self.hunks(self.file(row)?).get(hunk)?.lines.get(line)
    }

    pub fn row_at_cursor(&self) -> Option<DiffRow> {
        self.rows.get(self.cursor).copied()
    }

    pub fn file_at_cursor(&self) -> Option<&ChangedFile> {
        self.file(self.row_at_cursor()?)
    }

    /// The place, among the listed files, of the one that a row belongs to.
    pub fn position_of(&self, row: usize) -> usize {
        let headings_so_far = self.headings.partition_point(|&heading| heading <= row);
        headings_so_far.saturating_sub(1)
    }

    /// The row of the line that the cursor means. From a heading, that is the first changed line
    /// below it in the same file.
    pub(in crate::app) fn row_of_line_meant(&self) -> Option<usize> {
        let at = self.row_at_cursor()?;
        if self.line(at).is_some() {
            return Some(self.cursor);
        }
        let below = self.cursor..self.rows.len();
        below
            .take_while(|&row| self.rows[row].file == at.file)
            .find(|&row| self.line(self.rows[row]).is_some_and(DiffLine::is_change))
    }

    /// The line of the file on disk that is nearest to the cursor.
    pub(super) fn line_number(&self) -> u32 {
        let line = self
            .row_of_line_meant()
            .and_then(|row| self.line(self.rows[row]));
        line.map_or(1, |line| line.new)
    }

    /// Puts a row at the top of the screen, with the cursor on it.
    pub(in crate::app) fn jump_to(&mut self, row: usize) {
        self.cursor = row;
        self.top = row;
    }

    /// The nearest row after or before the cursor that has the search's text, going round the ends.
    pub(super) fn find_match(&self, forwards: bool) -> Option<usize> {
        let search = SearchText::new(&self.search);
        let matches = |&index: &usize| {
            let row = self.rows[index];
            let text = match row.part {
                DiffPart::Heading => self.file(row).map(|file| file.path.as_str()),
                _ => self.line(row).map(|line| line.text.as_str()),
            };
            text.is_some_and(|text| search.is_in([text]))
        };
        let count = self.rows.len();
        let after = |steps: usize| (self.cursor + steps) % count;
        if forwards {
            (1..=count).map(after).find(matches)
        } else {
            (0..count).rev().map(after).find(matches)
        }
    }

    pub(super) fn set_changes(&mut self, changes: Arc<Changes>, now: Time) {
        if let Some(old) = self.file_at_cursor() {
            let mut files = changes.files.iter();
            if !files.any(|file| file.location == old.location && file.version == old.version) {
                self.changed_at = Some(now);
            }
        }
        self.rearrange(|view| view.changes = Some(changes));
    }

    /// Changes what is listed, and keeps the cursor on the same line at the same height.
    pub(super) fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let location = self.file_at_cursor().map(|file| file.location.clone());
        let line = self.row_at_cursor().and_then(|row| self.line(row)).cloned();
        let position = self.position_of(self.cursor);
        let offset = self.cursor - self.headings.get(position).unwrap_or(&0);
        let height = self.cursor.saturating_sub(self.top);
        let span = self
            .anchor
            .take()
            .and_then(|anchor| anchor.checked_signed_diff(self.cursor));
        change(self);
        self.list_rows();

        let is_same_file = |&heading: &usize| {
            self.file(self.rows[heading]).map(|file| &file.location) == location.as_ref()
        };
        let Some(heading) = self.headings.iter().copied().find(is_same_file) else {
            let next = self.headings.get(position).or(self.headings.last());
            return self.jump_to(next.copied().unwrap_or(0));
        };
        let end = self.headings.get(self.position_of(heading) + 1);
        let end = end.copied().unwrap_or(self.rows.len());
        let distance = |index: usize| {
            let old = line.as_ref()?;
            let new = self.line(self.rows[index])?;
            (old.text == new.text).then(|| (old.new.abs_diff(new.new), index))
        };
        let nearest = (heading..end).filter_map(distance).min();
        self.cursor = nearest.map_or((heading + offset).min(end - 1), |(_, index)| index);
        self.top = self.cursor.saturating_sub(height);
        self.anchor = span.and_then(|span| self.cursor.checked_add_signed(span));
    }

    fn list_rows(&mut self) {
        let mut rows = Vec::new();
        let mut headings = Vec::new();
        let files = self.changes.iter().flat_map(|changes| &changes.files);
        for (index, file) in files.enumerate() {
            if self.scope().includes(file) && !(self.since_review && file.is_reviewed()) {
                headings.push(rows.len());
                rows.extend(DiffRow::of_file(index, self.hunks(file)));
            }
        }
        self.rows = rows;
        self.headings = headings;
    }
}
