//! What clients and frameworks have in common: the `Source` trait, the scope that is watched, and
//! the choice of sources for a scope.

pub mod cached_file;
pub mod fields;
mod problems;
mod scope;

use std::path::{Path, PathBuf};

pub use problems::FileProblems;
pub use scope::{Focus, Scope};

use crate::clients::claude;
pub use crate::files::ChangedPaths;
use crate::frameworks::{FRAMEWORKS, agileflow};
use crate::model::{
    Choice, Gate, JournalRestore, MemberId, PartId, Receipt, Request, Signal, Step, System, Task,
    TaskEdit, Text, Time, Updates,
};

/// The client that has this name in the journal, if this version knows it.
pub fn client_named(name: &str) -> Option<System> {
    [claude::SYSTEM].into_iter().find(|client| client.0 == name)
}

/// The sources that are not tied to one project's folder.
pub fn for_scope(scope: &Scope) -> Vec<Box<dyn Source>> {
    match &scope.focus {
        Some(Focus::Log(file)) => vec![agileflow::open_log(file, &scope.project)],
        _ => vec![Box::new(claude::Teams::new(scope))],
    }
}

/// The sources for the frameworks' files in one project.
pub fn for_project(scope: &Scope, project: &Path) -> Vec<Box<dyn Source>> {
    let mut sources = Vec::new();
    for framework in FRAMEWORKS {
        let is_wanted = match &scope.focus {
            None => true,
            Some(Focus::Run(folder)) => project == scope.project && (framework.owns)(folder),
            Some(Focus::Log(_)) => false,
        };
        if is_wanted {
            sources.extend((framework.open)(scope, project));
        }
    }
    sources
}

/// The name of each system that is looked for, and where its files would be.
pub fn searched(scope: &Scope) -> Vec<(&'static str, Text)> {
    let teams_folder = claude::Layout(scope.claude_dir.clone()).teams();
    let mut places = vec![("Claude Code", Text::line(&teams_folder.to_string_lossy()))];
    for framework in FRAMEWORKS {
        places.push((framework.name, Text::line(framework.place)));
    }
    places
}

/// Whether a file is the client's or a framework's own record, and no part of the work.
pub fn is_bookkeeping(file: &Path) -> bool {
    let is_plan = file
        .parent()
        .is_some_and(|folder| folder.ends_with("plans") && folder.is_absolute());
    let is_in_worktree = file.starts_with(".claude/worktrees");
    is_plan || (!is_in_worktree && markers().any(|marker| file.starts_with(marker)))
}

/// The paths whose presence marks the root of a project.
fn markers() -> impl Iterator<Item = &'static str> + Clone {
    FRAMEWORKS
        .iter()
        .flat_map(|framework| framework.markers)
        .copied()
        .chain([claude::PROJECT_MARKER])
}

/// Reads one system's files, and reports each team in them as one or more parts.
///
/// Reading never writes, and never fails: what cannot be read becomes a problem on the board.
pub trait Source: Send {
    /// Adds the folders whose events matter. They need not exist.
    fn folders(&self, folders: &mut Vec<PathBuf>);

    /// Reads the paths that may have changed and a slice of any backlog, and adds to `updates` a
    /// snapshot of each part that this may have changed.
    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, updates: &mut Updates);

    /// Whether `refresh` has more to do even if no file changes.
    fn has_backlog(&self) -> bool {
        false
    }

    /// Reads everything, to the end of any backlog.
    fn catch_up(&mut self, now: Time, updates: &mut Updates) {
        self.refresh(&ChangedPaths::everywhere(), now, updates);
        while self.has_backlog() {
            self.refresh(&ChangedPaths::default(), now, updates);
        }
    }

    /// Adds what it knows that belongs to no team.
    fn add_to_overview(&self, _overview: &mut Overview) {}

    /// Takes what the journal kept of a run that is on the board. The next refresh reports it.
    fn restore(&mut self, _part: PartId, _kept: JournalRestore) {}

    /// Whether writing this runs another program, and so may take many seconds.
    fn runs_command(&self, _op: WriteOp) -> bool {
        false
    }

    /// How to tell a lead of this source to do something, as the start of a sentence.
    fn wording(&self, action: LeadAction) -> &'static str {
        action.plain_wording()
    }

    /// Whether this part is one of this source's.
    fn owns_part(&self, part: PartId) -> bool;

    /// Makes a write in the system's own form, for a part that this source reported.
    fn apply(
        &mut self,
        part: PartId,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt>;
}

/// What sources know that belongs to no team.
#[derive(Debug, Default)]
pub struct Overview {
    /// A team that started now could be made to wait for a person.
    pub is_hook_installed: bool,
    /// How much has been read of the logs that take long to read.
    pub bytes_read: u64,
    pub bytes_total: u64,
    /// Teams that are out of scope, by name and project.
    pub elsewhere: Vec<(Text, PathBuf)>,
}

/// Something that wavedeck asks of a lead, for which a client may have a tool to name.
#[derive(Clone, Copy, Debug)]
pub enum LeadAction {
    RemoveTeammate,
    /// Takes a teammate whose process has been ended off the roster.
    ClearEndedTeammate,
}

impl LeadAction {
    pub fn plain_wording(self) -> &'static str {
        match self {
            Self::RemoveTeammate => "Remove it",
            Self::ClearEndedTeammate => "Clear it",
        }
    }
}

/// One write on the person's behalf.
#[derive(Clone, Copy, Debug)]
pub enum WriteOp<'a> {
    /// The source must check, under its lock, that the request is still open and unchanged.
    Answer {
        request: &'a Request,
        choice: &'a Choice,
        note: &'a str,
    },
    Verdict {
        gate: &'a Gate,
        choice: &'a Choice,
        note: &'a str,
    },
    EditTask {
        task: &'a Task,
        edit: &'a TaskEdit,
    },
    Send {
        to: &'a MemberId,
        text: &'a str,
        /// It is to go as from `AGENT_SHELL`, and not from the person.
        by_agent: bool,
    },
    Shutdown {
        members: &'a [MemberId],
        step: Step,
    },
    Signal(Signal),
}
