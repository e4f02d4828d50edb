//! An agent of a run: the lead, a teammate, or a subagent of either.
//!
//! A run is a tree. The lead and its teammates are the team's members, and each subagent is
//! nested under the agent that started it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    AgentName, Context, FilePath, MemberId, PartId, Quota, RateLimit, SubagentId, Text, Time,
    Tokens, Work,
};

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
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MemberState {
    Working,
    Idle,
    Waiting,
    /// It has a task in progress, and has long shown no activity.
    Quiet,
    Paused,
    Stopped,
    Failed,
    /// It has left the team or, if it is a subagent, has finished.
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
    /// A subagent has no name, and goes by its id.
    pub name: AgentName,
    /// Other spellings of its name, which the store finds.
    pub aliases: Vec<AgentName>,
    pub role: Option<Text>,
    /// The part of the team through which it is reached.
    pub source: PartId,
    pub controls: MemberControls,
    pub is_lead: bool,
    /// The client's roster lists it. A teammate whose process has died is listed until the lead removes it.
    pub is_listed: bool,
    /// `None` for the lead and its teammates.
    pub subagent_info: Option<SubagentInfo>,
    pub state: MemberState,
    /// The current tool while working, the cause while waiting, the last words while idle.
    pub activity: Text,
    pub joined: Option<Time>,
    pub last_seen: Option<Time>,
    pub idle_since: Option<Time>,
    /// The shell commands of its calls that have no result yet, as it wrote them.
    pub running_commands: Vec<Text>,
    /// It is waiting for a command that it started in the background.
    pub awaits_command: bool,
    /// Its latest turn began with a prompt in the client's own terminal.
    pub was_prompted_in_terminal: bool,
    /// When it last told anyone anything in words.
    pub reported: Option<Time>,
    pub last_words: Text,
    /// The files that record its own conversation.
    pub transcripts: Vec<Arc<Path>>,
    /// One for each of its own transcripts. [`Member::all_work`] adds its subagents'.
    pub own_work: Vec<Arc<Work>>,
    /// The subagents that it started itself, the oldest first.
    pub subagents: Vec<Arc<Member>>,
    pub model: Option<Text>,
    /// The tokens that it and its subagents, at any depth, have used.
    pub tokens: Option<Tokens>,
    /// The price of `tokens` in US dollars. The store works it out.
    pub cost: Option<f64>,
    /// The client's own figure, in US dollars, for all the agents in this member's process.
    pub process_cost: Option<f64>,
    /// It has no process of its own, so its cost is a part of the lead's `process_cost`.
    pub is_in_leads_process: bool,
    pub context: Option<Context>,
    /// The limit on which its last turn ended.
    pub rate_limit: Option<RateLimit>,
    /// The account's usage limits, as its process last reported them.
    pub quotas: Vec<Quota>,
    pub worktree: Option<Text>,
    pub shutdown: Option<Shutdown>,
}

/// What only a subagent has. The journal stores this as JSON, so the names are part of its format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubagentInfo {
    pub id: SubagentId,
    pub kind: SubagentKind,
    /// What it was started for, in the words of the agent that started it.
    pub title: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubagentKind {
    /// An agent started it with a tool call.
    Delegated,
    /// A workflow's script started it.
    Workflow,
    /// The client started it for a job of its own, such as suggesting the next prompt.
    Internal,
}

/// What can be done to a member from outside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemberControls {
    /// The hook can tell its calls from others', so it can be paused, stopped and interrupted.
    pub by_hook: bool,
    /// Its process has run calls that the hook did not see, so no order binds it.
    pub hook_is_silent: bool,
    /// It reads no inbox, so only the hook can bring it a message.
    pub only_by_hook: bool,
    /// It has no inbox at all, so a message that the hook cannot bring is lost.
    pub lacks_inbox: bool,
    /// A message that is left with the hook also wakes it when it is idle.
    pub is_woken_by_order: bool,
    /// It has a process of its own that can be identified, so it can be ended.
    pub by_signal: bool,
    /// What a person should know before ending that process.
    pub end_warning: Option<&'static str>,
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
            is_listed: false,
            subagent_info: None,
            state,
            activity: Text::default(),
            joined: None,
            last_seen: None,
            idle_since: None,
            running_commands: Vec::new(),
            awaits_command: false,
            was_prompted_in_terminal: false,
            reported: None,
            last_words: Text::default(),
            transcripts: Vec::new(),
            own_work: Vec::new(),
            subagents: Vec::new(),
            model: None,
            tokens: None,
            aliases: Vec::new(),
            role: None,
            cost: None,
            process_cost: None,
            is_in_leads_process: false,
            context: None,
            rate_limit: None,
            quotas: Vec::new(),
            worktree: None,
            shutdown: None,
        }
    }

    pub fn subagent(info: SubagentInfo, source: PartId, state: MemberState) -> Self {
        let name = info.id.to_text().into();
        Self {
            subagent_info: Some(info),
            ..Self::new(name, source, state)
        }
    }

    /// Sets `tokens` from its work and its subagents' tokens.
    pub fn with_total_tokens(mut self) -> Self {
        if self.has_work() {
            let of_subagents = self.subagents.iter().filter_map(|subagent| subagent.tokens);
            self.tokens = Some(
                of_subagents
                    .chain([Work::total_tokens(&self.own_work)])
                    .sum(),
            );
        }
        self
    }

    pub fn id(&self) -> MemberId {
        MemberId::from_roster(&self.name)
    }

    pub fn is_called(&self, name: &AgentName) -> bool {
        self.name == *name || self.aliases.contains(name)
    }

    /// This agent and its subagents at any depth, each before those that it started.
    pub fn tree(&self) -> impl Iterator<Item = &Member> {
        let mut to_visit = vec![self];
        std::iter::from_fn(move || {
            let agent = to_visit.pop()?;
            to_visit.extend(agent.subagents.iter().rev().map(Arc::as_ref));
            Some(agent)
        })
    }

    /// Whether a transcript of its own, or of a subagent's, has been read.
    pub fn has_work(&self) -> bool {
        !self.own_work.is_empty() || !self.subagents.is_empty()
    }

    /// Its own work and that of its subagents at any depth.
    pub fn all_work(&self) -> impl Iterator<Item = &Arc<Work>> {
        self.tree().flat_map(|agent| &agent.own_work)
    }

    /// Each file that it or its subagents changed, and when last. One may come more than once.
    pub fn edits(&self) -> impl Iterator<Item = (&FilePath, Time)> {
        self.all_work()
            .flat_map(|work| &work.edits)
            .map(|(file, &time)| (file, time))
    }

    /// Whether a member has left, or has ended its turn with nothing of its own running that would wake it.
    pub fn has_nothing_running(&self) -> bool {
        let mut subagents = self.tree().skip(1);
        let has_work_running =
            self.awaits_command || subagents.any(|subagent| subagent.state == MemberState::Working);
        let is_idle = matches!(self.state, MemberState::Idle | MemberState::Failed);
        !self.is_present() || (is_idle && !has_work_running && self.shutdown.is_none())
    }

    pub fn is_present(&self) -> bool {
        self.state != MemberState::Gone
    }

    pub fn is_subagent(&self) -> bool {
        self.subagent_info.is_some()
    }

    /// Whether the client started it for a job of its own, which no person would call an agent.
    pub fn is_internal(&self) -> bool {
        let info = self.subagent_info.as_ref();
        info.is_some_and(|info| info.kind == SubagentKind::Internal)
    }

    /// The subagents that it started itself and that are shown, the oldest first.
    pub fn listed_subagents(&self) -> impl Iterator<Item = &Member> {
        let all = self.subagents.iter().map(Arc::as_ref);
        all.filter(|subagent| !subagent.is_internal())
    }

    /// A member outlasts a failed turn, but a subagent ends with one.
    pub fn is_running(&self) -> bool {
        self.is_present() && !(self.is_subagent() && self.state == MemberState::Failed)
    }

    /// Whether it is running, or a subagent of its own at any depth is.
    pub fn has_running_agent(&self) -> bool {
        self.is_running() || self.subagents.iter().any(|one| one.has_running_agent())
    }

    /// What it is called on screen: a subagent's title, and otherwise its name.
    pub fn label(&self) -> &str {
        let info = self.subagent_info.as_ref();
        let title = info.and_then(|info| info.title.as_deref());
        title.unwrap_or(&self.name)
    }

    /// What it is called inside a sentence. A subagent's title is a phrase, so it is quoted.
    pub fn mention(&self) -> String {
        if self.is_subagent() {
            format!("the subagent \"{}\"", self.label())
        } else {
            self.name.to_string()
        }
    }

    /// The word for its state on screen.
    pub fn state_name(&self) -> &'static str {
        if self.is_subagent() && self.state == MemberState::Gone {
            "done"
        } else {
            self.state.name()
        }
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
    Serialize,
    Deserialize,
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

impl Shutdown {
    pub fn is_refused(&self) -> bool {
        self.stage == ShutdownStage::Refused
    }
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
