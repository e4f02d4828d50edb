//! What a source knows about a team as a whole.

use std::path::{Path, PathBuf};

use super::{Heading, Team, Text, TextLimit, Time};

/// A system's name, as `status --json` lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct System(pub &'static str);

/// What a pane with nothing in it says about how one system would fill it. Each is one short sentence.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmptyPaneAdvice {
    pub tasks: &'static str,
    pub gates: &'static str,
    pub members: &'static str,
}

/// Whether a team is running.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TeamState {
    Live,
    Unknown,
    Ended,
}

impl TeamState {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a part stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Running agents, with inboxes.
    Team,
    /// A lead that has had no teammates. It is shown while it runs, and counts as a team only if a
    /// framework's files name it.
    Session,
    /// A project's framework files. They join the team that they name, or else the project's newest
    /// live team, or else form their own.
    ProjectFiles,
    /// A framework's record of some other run. It joins the team that it names, or else stands alone.
    FrameworkRun,
}

/// What one part says of its team as a whole, and what decides which team it joins.
#[derive(Clone, Debug, PartialEq)]
pub struct TeamInfo {
    pub name: Text,
    pub heading: Heading,
    pub system: System,
    pub role: Role,
    pub project: Option<PathBuf>,
    pub state: TeamState,
    pub started: Option<Time>,
    /// Present when the system can make an agent wait.
    pub hook_status: Option<HookStatus>,
    /// Strings by which a running team is known. A framework's part gives those of the team that it names.
    pub join_keys: Vec<String>,
    /// Where two parts of one system disagree, the one with the lower number is believed.
    pub precedence: u8,
    pub capabilities: Capabilities,
    /// What its members have said and done is still being read for the first time.
    pub is_reading: bool,
}

/// What a part's source can write, besides answers and verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Capabilities {
    /// Messages to its members, and requests that they shut down.
    pub mail: bool,
    /// A member is told that a message comes from a peer, and is not its user's consent.
    pub mail_is_not_consent: bool,
    /// Changing a task's owner and blockers, and reopening one that is finished.
    pub task_edits: bool,
    /// Cancelling a task, and reopening one that is finished or blocked.
    pub status_edits: bool,
    /// Its tasks can still be edited after the team has ended.
    pub tasks_outlive_run: bool,
    pub signals: bool,
    /// The longest message or note that its hook can put before a model.
    pub hook_text_limit: Option<TextLimit>,
    /// The longest note that reaches a model whole when the hook refuses its call.
    pub refusal_text_limit: Option<TextLimit>,
}

impl TeamInfo {
    /// Whether it stands for running agents, and not for a framework's files.
    pub fn is_client_run(&self) -> bool {
        matches!(self.role, Role::Team | Role::Session)
    }

    /// A framework's files in a project, named after the project's folder.
    pub fn of_project(system: System, project: &Path) -> Self {
        let folder = project.file_name().unwrap_or(project.as_os_str());
        Self {
            name: Text::line(&folder.to_string_lossy()),
            heading: Heading::default(),
            system,
            role: Role::ProjectFiles,
            project: Some(project.to_owned()),
            state: TeamState::Unknown,
            started: None,
            hook_status: None,
            join_keys: Vec::new(),
            precedence: 0,
            is_reading: false,
            capabilities: Capabilities::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct HookStatus {
    pub absence: Option<HookAbsence>,
    /// The file whose removal ends this run.
    pub team_file: PathBuf,
    /// The folder of the run's tasks, if a later run can take them over.
    pub task_list: Option<PathBuf>,
    /// Strings by which a hook recognises this run. Only their source knows what they mean.
    pub keys: Vec<String>,
    /// Writing to this file has an idle lead look for messages among the orders.
    pub wake_file: Option<PathBuf>,
}

/// Why a run's agents do not call the hook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookAbsence {
    NotInstalled,
    /// The hook is in the settings, but transcripts show calls that it did not see.
    Silent,
}

impl HookAbsence {
    pub fn advice(self) -> &'static str {
        match self {
            Self::NotInstalled => "the hook is not installed; run `wavedeck setup`",
            Self::Silent => "Claude Code is not running the hook; run `wavedeck doctor` to see why",
        }
    }
}

/// Whether a teammate's next plan would wait for a person.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Holding {
    Plans,
    /// The user's settings say not to.
    Off,
    /// No dashboard supervises the team.
    Unattended,
    NoHook(HookAbsence),
    /// The team has ended, or its system has no way to make an agent wait.
    #[default]
    Impossible,
    Failed(Text),
}

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub path: PathBuf,
    pub line: Option<u64>,
    pub text: Text,
    /// An earlier copy of the file is being shown in its place.
    pub stale: bool,
}

impl Problem {
    /// `path:line`, safe to print.
    pub fn place(&self) -> Text {
        self.place_in(None)
    }

    /// The same, with the path as it is from a team's project.
    pub fn place_in(&self, team: Option<&Team>) -> Text {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        match team {
            Some(team) => format!("{}{line}", team.relative_path(&self.path)).into(),
            None => Text::line(&format!("{}{line}", self.path.display())),
        }
    }
}
