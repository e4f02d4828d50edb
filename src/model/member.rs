//! An agent on a team.

use std::fmt;
use std::sync::Arc;

use super::{AgentName, FilePath, MemberId, PartId, Text, Time, Tokens, Work};

/// What a member is doing, as far as is known.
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
pub enum MemberState {
    Working,
    Idle,
    Waiting,
    /// It has a task in hand, and has long shown no sign of life.
    Quiet,
    Paused,
    Stopped,
    Failed,
    Gone,
    Unknown,
}

impl MemberState {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: AgentName,
    /// Other spellings of its name, which the store finds.
    pub aliases: Vec<AgentName>,
    pub role: Option<Text>,
    /// The part of the team through which it is reached.
    pub source: PartId,
    pub controls: MemberControls,
    pub is_lead: bool,
    pub state: MemberState,
    /// The current tool while working, the cause while waiting, the last words while idle.
    pub activity: Text,
    pub joined: Option<Time>,
    pub last_seen: Option<Time>,
    pub idle_since: Option<Time>,
    /// It is waiting for a command that it started in the background.
    pub awaits_command: bool,
    /// When it last told anyone anything in words.
    pub reported: Option<Time>,
    pub last_words: Text,
    /// One for each of its transcripts.
    pub work: Vec<Arc<Work>>,
    pub model: Option<Text>,
    pub tokens: Option<Tokens>,
    /// In US dollars.
    pub cost: Option<f64>,
    pub worktree: Option<Text>,
    pub shutdown: Option<Shutdown>,
}

/// What can be done to a member from outside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemberControls {
    /// The hook can tell its calls from others', so it can be paused, stopped and interrupted.
    pub by_hook: bool,
    /// Its process has run calls that the hook did not see, so no order binds it.
    pub hook_is_silent: bool,
    /// It reads no inbox, so that only the hook can bring it a message.
    pub only_by_hook: bool,
    /// It has a process of its own that can be identified, so it can be ended.
    pub by_signal: bool,
    /// Its tmux pane.
    pub pane: Option<Text>,
}

impl Member {
    pub fn new(name: AgentName, source: PartId, state: MemberState) -> Self {
        Self {
            name,
            source,
            controls: MemberControls::default(),
            is_lead: false,
            state,
            activity: Text::default(),
            joined: None,
            last_seen: None,
            idle_since: None,
            awaits_command: false,
            reported: None,
            last_words: Text::default(),
            work: Vec::new(),
            model: None,
            tokens: None,
            aliases: Vec::new(),
            role: None,
            cost: None,
            worktree: None,
            shutdown: None,
        }
    }

    pub fn id(&self) -> MemberId {
        MemberId::from_roster(&self.name)
    }

    pub fn is_called(&self, name: &AgentName) -> bool {
        self.name == *name || self.aliases.contains(name)
    }

    /// Each file that it or its subagents changed, and when last. One may come more than once.
    pub fn edits(&self) -> impl Iterator<Item = (&FilePath, Time)> {
        self.work
            .iter()
            .flat_map(|work| &work.edits)
            .map(|(file, &time)| (file, time))
    }

    pub fn is_present(&self) -> bool {
        self.state != MemberState::Gone
    }
}

/// How far a request to shut down has got. The last stage is the member being gone.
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
pub enum ShutdownStage {
    Asked,
    #[serde(rename = "picked up")]
    #[strum(serialize = "picked up")]
    PickedUp,
    Refused,
    Approved,
}

impl ShutdownStage {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shutdown {
    pub stage: ShutdownStage,
    pub since: Time,
    /// Why it was refused, or what is known to be holding it up.
    pub cause: Option<Text>,
}

impl fmt::Display for Shutdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.stage.name())?;
        if let Some(cause) = &self.cause {
            write!(f, ": {cause}")?;
        }
        Ok(())
    }
}
