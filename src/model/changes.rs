//! What a run has changed: the net difference between its working trees and where they began.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{
    AgentName, CallId, CommitId, Digest, FilePath, Hunk, TaskId, Team, TeamId, Text, Time, count,
    listed,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    pub basis: Basis,
    /// The project's files by path, and then each worktree's.
    pub files: Vec<ChangedFile>,
    /// Files that an agent edited and git does not list. They are ignored, outside the repository,
    /// or back as they were.
    pub unlisted_edits: BTreeSet<FilePath>,
    /// Files whose change the person reviewed, and that git no longer lists, as after a revert.
    pub undone_reviews: BTreeSet<FilePath>,
}

/// What the changes were worked out from.
#[derive(Clone, Debug, PartialEq)]
pub enum Basis {
    /// Git compared the project with this commit. `None` when there was no commit yet.
    Git(Option<CommitId>),
    /// Git could not be used, for this reason, so only the edits in transcripts are known.
    Transcripts(Text),
}

/// A checkout other than the project's own, in which some of the run's agents work.
#[derive(Clone, Debug, PartialEq)]
pub struct Worktree {
    pub root: PathBuf,
    pub base: Option<CommitId>,
    /// The members who work in it, themselves or through a subagent.
    pub members: BTreeSet<AgentName>,
}

impl Worktree {
    /// The name of its folder.
    pub fn name(&self) -> Text {
        Text::verbatim_line(&self.root.file_name().unwrap_or_default().to_string_lossy())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedFile {
    /// `relative`, as it is shown.
    pub path: FilePath,
    /// Its path from the project, or from the top of its worktree.
    pub relative: PathBuf,
    /// Its absolute path, which no other file of the run has.
    pub location: PathBuf,
    pub worktree: Option<Arc<Worktree>>,
    pub status: FileStatus,
    /// When it was last written. `None` if it has been deleted.
    pub modified: Option<Time>,
    pub renamed_from: Option<OldName>,
    pub added: usize,
    pub removed: usize,
    pub hunks: Vec<Arc<Hunk>>,
    /// What the hunks do not show.
    pub remarks: Vec<Remark>,
    /// Differs whenever the diff does.
    pub version: Digest,
    /// Stands for the content that the hunks apply to, when that is known.
    pub old_version: Option<Digest>,
    /// The members whose transcripts show an edit of it, their own or a subagent's.
    pub authors: BTreeSet<AgentName>,
    /// The subagents among those that edited it.
    pub subagents: BTreeSet<AgentName>,
    /// An agent that cannot be tied to a member edited it.
    pub has_unknown_author: bool,
    /// The tasks that its authors were working on when they edited it.
    pub tasks: BTreeSet<TaskId>,
    pub review: ReviewState,
}

/// The name that a renamed file had.
#[derive(Clone, Debug, PartialEq)]
pub struct OldName {
    pub relative: PathBuf,
    pub location: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

impl FileStatus {
    /// The word that stands for it in JSON and on screen.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Something to know about a changed file that its lines do not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Remark {
    Binary,
    TooLarge,
    Unreadable,
    NotFetched,
    Link,
    Submodule,
    Repository,
    Executable,
    NotExecutable,
    NoPatch,
}

impl Remark {
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Binary => "A binary file.",
            Self::TooLarge => "Too large to show.",
            Self::Unreadable => "It cannot be read.",
            Self::NotFetched => "Git has not fetched its content, and wavedeck fetches nothing.",
            Self::Link => "A symbolic link. The line shown is its target.",
            Self::Submodule => "A submodule. Files changed inside it are listed by themselves.",
            Self::Repository => "A repository of its own, which is not compared.",
            Self::Executable => "It is now executable.",
            Self::NotExecutable => "It is no longer executable.",
            Self::NoPatch => "No transcript shows which lines were changed.",
        }
    }

    /// A word or two to stand in place of the counts, when the file's lines are not known.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Binary => Some("binary"),
            Self::TooLarge => Some("large"),
            Self::Unreadable => Some("unreadable"),
            Self::NotFetched => Some("not fetched"),
            Self::Repository => Some("repository"),
            Self::NoPatch => Some("no patch"),
            Self::Link | Self::Submodule | Self::Executable | Self::NotExecutable => None,
        }
    }
}

/// Whether the person has marked a file as reviewed.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ReviewState {
    #[default]
    Unreviewed,
    Reviewed,
    /// It has changed again. These hunks lead from the version that was reviewed to this one.
    Outdated(Vec<Arc<Hunk>>),
}

/// A file's diff as it was when the person marked it as reviewed.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewMark {
    pub location: PathBuf,
    pub version: Digest,
    pub old_version: Option<Digest>,
    pub hunks: Vec<Arc<Hunk>>,
}

/// One edit, as the transcript of the agent that made it has it. Its text has not been cleaned.
#[derive(Clone, Debug)]
pub struct RecordedEdit {
    pub call: CallId,
    pub time: Time,
    pub file: PathBuf,
    pub creates_file: bool,
    pub hunks: Vec<RecordedHunk>,
}

#[derive(Clone, Debug)]
pub struct RecordedHunk {
    pub old_start: u32,
    pub new_start: u32,
    /// Each with its sign.
    pub lines: Vec<String>,
}

/// What the dashboard asks of the thread that reads changes.
#[derive(Clone, Debug)]
pub enum ChangesCommand {
    /// Read this team's changes, and again whenever a file changes.
    Follow(Arc<Team>),
    StopFollowing,
    MarkReviewed(TeamId, ReviewMark),
    /// Take away the mark of the file at this location.
    Unmark(TeamId, PathBuf),
}

#[derive(Debug)]
pub enum ChangesReply {
    Read(TeamId, Arc<Changes>),
    Failed(Text),
}

/// Whose changes are meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeScope {
    Run,
    /// A member with its subagents, or one subagent.
    Member(AgentName),
    Task(TaskId),
    /// A wave's number and its tasks. A change that belongs to no task counts too, so that a gate
    /// hides nothing.
    Wave(u32, Vec<TaskId>),
}

impl ChangeScope {
    pub fn includes(&self, file: &ChangedFile) -> bool {
        match self {
            Self::Run => true,
            Self::Member(name) => {
                let works_there = |worktree: &Arc<Worktree>| worktree.members.contains(name);
                file.authors.contains(name)
                    || file.subagents.contains(name)
                    || (!file.is_explained() && file.worktree.as_ref().is_some_and(works_there))
            }
            Self::Task(id) => file.tasks.contains(id),
            Self::Wave(_, tasks) => {
                file.tasks.is_empty() || tasks.iter().any(|id| file.tasks.contains(id))
            }
        }
    }
}

impl ChangedFile {
    /// A file with no lines, authors or review yet.
    pub fn new(relative: PathBuf, location: PathBuf, status: FileStatus, version: Digest) -> Self {
        Self {
            path: Text::verbatim_line(&relative.to_string_lossy()).into(),
            relative,
            location,
            worktree: None,
            status,
            modified: None,
            renamed_from: None,
            added: 0,
            removed: 0,
            hunks: Vec::new(),
            remarks: Vec::new(),
            version,
            old_version: None,
            authors: BTreeSet::new(),
            subagents: BTreeSet::new(),
            has_unknown_author: false,
            tasks: BTreeSet::new(),
            review: ReviewState::Unreviewed,
        }
    }

    /// Whether a transcript shows an edit of it.
    pub fn is_explained(&self) -> bool {
        !self.authors.is_empty() || self.has_unknown_author
    }

    pub fn is_reviewed(&self) -> bool {
        self.review == ReviewState::Reviewed
    }

    /// Its path, with its old one and its worktree where it has them.
    pub fn label(&self) -> String {
        let mut label = self.path.to_string();
        if let Some(old) = &self.renamed_from {
            let old = Text::verbatim_line(&old.relative.to_string_lossy());
            label = format!("{old} → {label}");
        }
        if let Some(worktree) = &self.worktree {
            label += &format!(" (in worktree {})", worktree.name());
        }
        label
    }

    /// What stands in place of its counts, when its lines are not known.
    pub fn lack_of_lines(&self) -> Option<&'static str> {
        if self.added + self.removed > 0 {
            return None;
        }
        self.remarks.iter().find_map(|remark| remark.label())
    }

    /// Such as `+12 -3`, or `binary`.
    pub fn counts(&self) -> String {
        match self.lack_of_lines() {
            Some(label) => label.to_owned(),
            None => format!("+{} -{}", self.added, self.removed),
        }
    }

    /// Who edited it, in words.
    pub fn by(&self) -> String {
        let mut names: Vec<&str> = self.authors.iter().map(AgentName::as_str).collect();
        if self.has_unknown_author {
            names.push("an unknown agent");
        }
        if names.is_empty() {
            names.push("author unknown");
        }
        names.join(", ")
    }

    pub fn review_mark(&self) -> ReviewMark {
        ReviewMark {
            location: self.location.clone(),
            version: self.version,
            old_version: self.old_version,
            hunks: self.hunks.clone(),
        }
    }
}

impl Changes {
    pub fn files_in<'a>(&'a self, scope: &'a ChangeScope) -> impl Iterator<Item = &'a ChangedFile> {
        self.files.iter().filter(|file| scope.includes(file))
    }

    pub fn summary(&self, scope: &ChangeScope) -> ChangeSummary {
        ChangeSummary::of(self.files_in(scope))
    }

    /// Sentences that say what a list of these files leaves out.
    pub fn notes<'a>(
        &self,
        listed_files: impl IntoIterator<Item = &'a ChangedFile>,
        is_whole_run: bool,
    ) -> Vec<String> {
        let mut notes = Vec::from_iter(self.caveat());
        if !self.undone_reviews.is_empty() {
            let files = listed(&self.undone_reviews);
            notes.push(format!(
                "Reviewed, but no longer among the changes: {files}."
            ));
        }
        let unexplained = ChangeSummary::of(&self.files).unexplained
            - ChangeSummary::of(listed_files).unexplained;
        if unexplained > 0 {
            let files = count(unexplained, "more file");
            notes.push(format!("The team has {files} whose author is not known."));
        }
        if is_whole_run && !self.unlisted_edits.is_empty() {
            let files = listed(&self.unlisted_edits);
            notes.push(format!("Edited, with no change in git: {files}."));
        }
        notes
    }

    /// A sentence to show when the list may lack something, because git was not used.
    pub fn caveat(&self) -> Option<String> {
        match &self.basis {
            Basis::Git(_) => None,
            Basis::Transcripts(reason) => Some(format!(
                "Only the edits in transcripts are shown, so changes made by commands are \
                 missing: {reason}."
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeSummary {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
    /// The files that the person has marked as reviewed, and that have not changed since.
    pub reviewed: usize,
    /// The files of which no transcript shows an edit.
    pub unexplained: usize,
}

impl ChangeSummary {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a ChangedFile>) -> Self {
        let mut summary = Self::default();
        for file in files {
            summary.files += 1;
            summary.added += file.added;
            summary.removed += file.removed;
            summary.reviewed += usize::from(file.is_reviewed());
            summary.unexplained += usize::from(!file.is_explained());
        }
        summary
    }
}

/// Such as `7 files, +120 -14, 2 reviewed`.
impl fmt::Display for ChangeSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = count(self.files, "file");
        let Self {
            added,
            removed,
            reviewed,
            ..
        } = self;
        write!(f, "{files}, +{added} -{removed}, {reviewed} reviewed")
    }
}
