//! What clients and frameworks have in common: the `Source` trait, the scope that is watched, and
//! the choice of sources for a scope.

pub mod cached_file;
pub mod fields;
mod scope;

use std::path::{Path, PathBuf};

pub use scope::{Focus, Scope};

use crate::clients::claude;
use crate::files::ChangedPaths;
use crate::frameworks::{FRAMEWORKS, Framework, agileflow};
use crate::model::{
    Changes, Choice, Gate, JournalRestore, MemberId, PartId, Receipt, Request, Signal, Step,
    System, Task, TaskEdit, Text, Time,
};

/// The system whose teams run, and so have a history.
pub const TEAM_SYSTEM: System = claude::SYSTEM;

/// The sources that are not tied to one project's folder.
pub fn for_scope(scope: &Scope) -> Vec<Box<dyn Source>> {
    match &scope.focus {
        Some(Focus::Log(file)) => vec![agileflow::open_log(file, &scope.project)],
        _ => vec![Box::new(claude::Teams::new(scope))],
    }
}

pub fn for_project(scope: &Scope, project: &Path) -> Vec<Box<dyn Source>> {
    let is_wanted = |framework: &&Framework| match &scope.focus {
        None => true,
        Some(Focus::Run(folder)) => project == scope.project && (framework.owns)(folder),
        Some(Focus::Log(_)) => false,
    };
    FRAMEWORKS
        .iter()
        .filter(is_wanted)
        .flat_map(|framework| (framework.open)(scope, project))
        .collect()
}

/// What is looked for, and where.
pub fn searched(scope: &Scope) -> Vec<(&'static str, Text)> {
    let teams = (
        "Claude Code",
        claude::Layout(scope.claude_dir.clone())
            .teams()
            .to_string_lossy()
            .into_owned(),
    );
    let frameworks = FRAMEWORKS
        .iter()
        .map(|framework| (framework.name, framework.place.to_owned()));
    [teams]
        .into_iter()
        .chain(frameworks)
        .map(|(name, place)| (name, Text::line(&place)))
        .collect()
}

/// Whether a file is the client's or a framework's own record, and no part of the work.
pub fn is_bookkeeping(file: &Path) -> bool {
    let is_plan = file
        .parent()
        .is_some_and(|folder| folder.ends_with("plans") && folder.is_absolute());
    let is_in_worktree = file.starts_with(".claude/worktrees");
    is_plan || (!is_in_worktree && markers().any(|marker| file.starts_with(marker)))
}

fn markers() -> impl Iterator<Item = &'static str> + Clone {
    FRAMEWORKS
        .iter()
        .flat_map(|framework| framework.markers)
        .copied()
        .chain([claude::PROJECT_MARKER])
}

/// Reading never writes, and never fails: what cannot be read becomes a problem on the board.
pub trait Source: Send {
    /// Adds the folders whose events matter. They need not exist.
    fn folders(&self, folders: &mut Vec<PathBuf>);

    /// Reads what the hint says may have changed, and a slice of any backlog.
    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes);

    /// Whether `refresh` has more to do without any new hint.
    fn has_backlog(&self) -> bool {
        false
    }

    /// Reads everything, to the end of any backlog.
    fn catch_up(&mut self, now: Time, changes: &mut Changes) {
        self.refresh(&ChangedPaths::everywhere(), now, changes);
        while self.has_backlog() {
            self.refresh(&ChangedPaths::default(), now, changes);
        }
    }

    /// Adds what it knows that belongs to no team.
    fn describe(&self, _overview: &mut Overview) {}

    /// The team is on the board. This is what the journal kept of it.
    fn recall(&mut self, _team: PartId, _kept: JournalRestore, _changes: &mut Changes) {}

    /// Whether writing this runs another program, and so may take many seconds.
    fn runs_command(&self, _op: WriteOp) -> bool {
        false
    }

    fn reported(&self, team: PartId) -> bool;

    /// Writes an errand in the system's own form, for a team that this source reported.
    fn apply(
        &mut self,
        team: PartId,
        op: WriteOp,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt>;
}

#[derive(Debug, Default)]
pub struct Overview {
    /// A team that started now could be made to wait for a person.
    pub is_hooked: bool,
    /// Of logs that take long to read: how much has been read, and how much there is.
    pub bytes: (u64, u64),
    /// Teams that are out of scope, by name and project.
    pub elsewhere: Vec<(Text, PathBuf)>,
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
