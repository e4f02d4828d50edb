//! A team's `config.json`, and the lead's `sessions/<pid>.json`.

use std::path::{Path, PathBuf};

use super::SYSTEM;
use super::layout::{self, Layout};
use crate::files::{self, Fault, Object, process};
use crate::hold;
use crate::model::{AgentName, Digest, LEAD, MemberId, PartId, Text, Time};
use crate::sources::fields::Fields;

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub name: Text,
    pub created: Option<Time>,
    pub lead: AgentName,
    pub lead_session: Option<String>,
    pub lead_process: Option<LeadProcess>,
    pub project: Option<PathBuf>,
    pub members: Vec<ConfiguredMember>,
    /// Entries of `members` that could not be read.
    pub faults: Vec<Fault>,
    /// The id and keys under which the team is being held, when its file cannot say.
    pub held_as: Option<(PartId, Vec<String>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LeadProcess {
    pub pid: u32,
    start: Option<String>,
    space: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfiguredMember {
    pub name: AgentName,
    pub agent_id: Option<Text>,
    pub role: Option<Text>,
    pub joined: Option<Time>,
    pub model: Option<Text>,
    pub cwd: Option<PathBuf>,
    /// It runs in a process of its own, in a tmux or iTerm2 pane.
    pub has_pane: bool,
    pub pane: Option<Text>,
    /// Mid-turn or idle. It says nothing about being alive.
    pub active: Option<bool>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Option<Self>, Fault> {
        let folder = layout::file_name(path.parent().unwrap_or(path));
        files::read_parsed(path, |text| Self::parse(text, &folder))
    }

    /// What can be said of a team whose own file is gone or unreadable.
    pub fn unknown(name: &str) -> Self {
        Self {
            name: Text::line(name),
            created: None,
            lead: LEAD.into(),
            lead_session: None,
            lead_process: None,
            project: None,
            members: Vec::new(),
            faults: Vec::new(),
            held_as: None,
        }
    }

    /// A team whose file is unreadable, but may have been held when it was not.
    pub fn unreadable(path: &Path, layout: &Layout) -> Self {
        let runs = hold::HoldFolder::all(&layout.holds()).filter_map(|run| {
            let run_config = run.run_config()?;
            (run_config.team_file? == path).then_some((run, run_config.keys))
        });
        let held_as = runs
            .max_by_key(|(run, _)| run.configured_at())
            .map(|(run, keys)| (run.id().part(), keys));
        Self {
            held_as,
            ..Self::unknown(&layout::file_name(path.parent().unwrap_or(path)))
        }
    }

    fn parse(text: &str, folder: &str) -> Result<Self, Fault> {
        let config = Object::parse(text)?;
        let (mut members, mut faults) = (Vec::new(), Vec::new());
        for entry in config.list("members") {
            match entry.object().as_ref().and_then(ConfiguredMember::read) {
                Some(member) => members.push(member),
                // Finding a line takes a pass over the file.
                None if faults.len() > files::FAULT_LIMIT => {}
                None => faults.push(Fault::at(entry.line_in(text), "this member has no name")),
            }
        }
        if members.is_empty() {
            return Err(Fault::at(1, "the team has no members"));
        }
        let lead_id = config.label(&["leadAgentId"]);
        let lead = members
            .iter()
            .find(|member| member.agent_id.is_some() && member.agent_id == lead_id);
        let lead = lead.or_else(|| members.iter().find(|member| member.name == LEAD));
        let process = config.object("leadProcess");
        Ok(Self {
            name: config
                .label(&["name"])
                .unwrap_or_else(|| Text::line(folder)),
            created: config.time(&["createdAt"]),
            lead: lead.map_or(LEAD.into(), |lead| lead.name.clone()),
            lead_session: config.text("leadSessionId").map(Into::into),
            lead_process: process.number("pid").map(|pid| LeadProcess {
                pid,
                start: process.text("procStart").map(Into::into),
                space: process.text("pidSpace").map(Into::into),
            }),
            project: lead
                .into_iter()
                .chain(&members)
                .find_map(|member| member.cwd.clone()),
            members,
            faults,
            held_as: None,
        })
    }

    /// A resumed session makes its team again under the same name, and that is another run.
    pub fn id(&self) -> PartId {
        if let Some((id, _)) = self.held_as {
            return id;
        }
        let created = self.created.unwrap_or_default().0.to_string();
        let pid = self
            .lead_process
            .as_ref()
            .map_or(0, |lead| lead.pid)
            .to_string();
        PartId(Digest::of([SYSTEM.0, &self.name, &created, &pid]))
    }

    pub fn lead_id(&self) -> MemberId {
        MemberId::from_roster(&self.lead)
    }

    pub fn member(&self, name: &AgentName) -> Option<&ConfiguredMember> {
        self.members.iter().find(|member| member.name == *name)
    }

    pub fn teammates(&self) -> impl Iterator<Item = &ConfiguredMember> {
        self.members
            .iter()
            .filter(|member| member.name != self.lead)
    }

    /// Whether the roster lists no teammate just now. [`Team::is_lead_alone`](crate::model::Team::is_lead_alone)
    /// says the same of a team on the board.
    pub fn is_lead_alone(&self) -> bool {
        self.teammates().next().is_none()
    }

    /// A current client checks the lead's inbox only while the lead has teammates.
    pub fn lead_reads_inbox(&self) -> bool {
        !self.is_lead_alone() || self.is_from_old_client()
    }

    /// Whether the lead's process is known to have ended.
    pub fn lead_is_dead(&self) -> bool {
        self.lead_process.as_ref().and_then(LeadProcess::is_alive) == Some(false)
    }

    /// Made by `TeamCreate`, on a client that keeps its inboxes and obeys an outside shutdown request.
    pub fn is_from_old_client(&self) -> bool {
        self.lead_process.is_none() && session_prefix(&self.name).is_none()
    }
}

/// The start of the session id that a current client names its team after.
pub fn session_prefix(team: &str) -> Option<&str> {
    team.strip_prefix("session-")
        .filter(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl ConfiguredMember {
    fn read(member: &Object) -> Option<Self> {
        let pane = member
            .text("tmuxPaneId")
            .is_some_and(|pane| !matches!(&*pane, "in-process" | "leader"));
        Some(Self {
            name: member.label(&["name"])?.into(),
            agent_id: member.label(&["agentId"]),
            role: member
                .label(&["agentType"])
                .filter(|role| !matches!(&**role, "general-purpose" | LEAD)),
            joined: member.time(&["joinedAt"]),
            model: member.label(&["model"]),
            cwd: member.text("cwd").map(|cwd| PathBuf::from(&*cwd)),
            has_pane: member
                .text("backendType")
                .map_or(pane, |backend| backend != "in-process"),
            pane: member
                .label(&["tmuxPaneId"])
                .filter(|pane| pane.starts_with('%')),
            active: member.flag("isActive").filter(|_| pane),
        })
    }
}

impl LeadProcess {
    /// `None` when the process is in a pid namespace, or on a system, that we cannot see into.
    pub fn is_alive(&self) -> Option<bool> {
        if process::is_still(self.pid, self.start.as_deref()) {
            return Some(true);
        }
        (process::is_observable() && self.is_in_our_namespace()).then_some(false)
    }

    /// As `/proc/self/ns/pid` names it, on systems that have them.
    pub fn namespace(&self) -> Option<&str> {
        self.space
            .as_ref()
            .and_then(|space| space.get(space.rfind("pid:[")?..))
    }

    pub fn is_in_our_namespace(&self) -> bool {
        self.space.as_ref().is_none_or(|space| {
            process::namespace().is_none_or(|namespace| space.ends_with(&namespace))
        })
    }

    /// Whether a process started no earlier than the lead did, and in the same pid namespace.
    pub fn started_before(&self, pid: u32) -> bool {
        self.is_in_our_namespace()
            && self
                .start
                .as_ref()
                .is_some_and(|start| process::started_here_since(pid, start))
    }

    /// Whether the process with this pid is certainly the lead.
    pub fn is_identified(&self) -> bool {
        self.start.is_some()
            && self.start == process::start_time(self.pid)
            && self.is_in_our_namespace()
    }
}

/// What the lead's process says of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    /// Changes at `/clear`, which the team's config does not follow.
    pub id: Option<String>,
    pub cwd: Option<PathBuf>,
    /// Something in its process is at work, which may be a teammate. A background command is not work.
    pub busy: Option<bool>,
    /// As a tmux target.
    pub pane: Option<Text>,
    /// What it has on its own screen, awaiting an answer there.
    pub dialog: Option<Text>,
}

impl Session {
    pub fn read(path: &Path, lead: &LeadProcess) -> Result<Self, Fault> {
        let parse = |text: &str| {
            let session = Object::parse(text)?;
            let start = session.text("procStart");
            if start.is_some() && lead.start.is_some() && start.as_deref() != lead.start.as_deref()
            {
                return Ok(Self::default());
            }
            let status = session.text("status");
            let waiting = status.as_deref() == Some("waiting");
            Ok(Self {
                id: session.text("sessionId").map(Into::into),
                cwd: session.text("cwd").map(|cwd| PathBuf::from(&*cwd)),
                busy: status.map(|status| !matches!(&*status, "idle" | "shell")),
                pane: session.label(&["tmux"]),
                dialog: waiting.then(|| {
                    session
                        .label(&["waitingFor"])
                        .unwrap_or_else(|| "dialog open".into())
                }),
            })
        };
        Ok(files::read_parsed(path, parse)?.unwrap_or_default())
    }
}
