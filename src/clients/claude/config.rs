//! A team's `config.json`, and what stands in for one when a session has no team.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::LEAD;
use super::SYSTEM;
use super::layout::{self, Layout};
use super::lead_process::LeadProcess;
use super::lenient::{self, Lenient};
use super::session::SessionFile;
use crate::files::{self, Fault, Value};
use crate::hold;
use crate::model::{AgentName, Digest, MemberId, PartId, Text, Time};

/// `teams/<team>/config.json` as the client writes it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ConfigFile<'a> {
    name: Lenient<Text>,
    created_at: Lenient<Time>,
    lead_agent_id: Lenient<Text>,
    lead_session_id: Lenient<String>,
    lead_process: Lenient<LeadProcess>,
    /// Each is parsed by itself, so that a bad one can be listed with its line.
    #[serde(borrow)]
    members: Option<Value<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MemberEntry {
    name: Lenient<AgentName>,
    agent_id: Lenient<Text>,
    agent_type: Lenient<Text>,
    joined_at: Lenient<Time>,
    model: Lenient<Text>,
    cwd: Lenient<PathBuf>,
    backend_type: Lenient<String>,
    tmux_pane_id: Lenient<Text>,
    is_active: Lenient<bool>,
}

/// A team's name, its lead and its roster.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub name: Text,
    pub created: Option<Time>,
    pub lead: AgentName,
    pub lead_session: Option<String>,
    pub lead_process: Option<LeadProcess>,
    pub project: Option<PathBuf>,
    pub members: Vec<ConfiguredMember>,
    /// False for a session that the client runs with no team, and so with no inboxes. Its session
    /// file stands in for the config.
    pub has_team_folder: bool,
    /// Entries of `members` that could not be read.
    pub faults: Vec<Fault>,
    /// The id and keys under which the team is being held, when its file cannot say.
    pub held_as: Option<(PartId, Vec<String>)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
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
    /// Whether it is in mid-turn. The flag stays as it was when the process dies.
    pub active: Option<bool>,
}

impl Config {
    /// Reads a team's config or a session file. `None` when there is no such file, or it is in a
    /// folder that has been set aside.
    pub fn read(path: &Path) -> Result<Option<Self>, Fault> {
        if !path.ends_with("config.json") {
            return Ok(SessionFile::read(path)?.and_then(Self::of_session));
        }
        let folder = layout::file_name(path.parent().unwrap_or(path));
        let config = files::read_parsed(path, |text| Self::parse(text, &folder))?;
        Ok(config.filter(|config| !layout::is_set_aside(&folder, &config.name)))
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
            has_team_folder: true,
            faults: Vec::new(),
            held_as: None,
        }
    }

    /// A team of one, named as the client would have named it.
    fn of_session(file: SessionFile) -> Option<Self> {
        let session = file.session_id.0?;
        let lead = ConfiguredMember {
            name: LEAD.into(),
            joined: file.started_at.0,
            cwd: file.cwd.0.clone(),
            ..ConfiguredMember::default()
        };
        let name = team_of_session(&session);
        Some(Self {
            created: file.started_at.0,
            lead_session: Some(session),
            lead_process: Some(LeadProcess {
                pid: file.pid.0?,
                start: file.proc_start.0,
                space: file.pid_domain.0,
                recorded_at: file.started_at.0,
            }),
            project: Some(layout::outside_worktree(&file.cwd.0?).to_owned()),
            members: vec![lead],
            has_team_folder: false,
            ..Self::unknown(&name)
        })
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
        let file: ConfigFile = lenient::parse(text)?;
        let mut members = Vec::new();
        let mut faults = Vec::new();
        for entry in file.members.map(Value::list).unwrap_or_default() {
            if let Some(member) = ConfiguredMember::read(entry) {
                members.push(member);
            } else if faults.len() <= files::FAULT_LIMIT {
                // The limit matters because finding a line takes a pass over the file.
                faults.push(Fault::at(entry.line_in(text), "this member has no name"));
            }
        }
        if members.is_empty() {
            return Err(Fault::at(1, "the team has no members"));
        }
        let lead_id = file.lead_agent_id.0;
        let lead = members
            .iter()
            .find(|member| lead_id.is_some() && member.agent_id == lead_id)
            .or_else(|| members.iter().find(|member| member.name == LEAD));
        let project = lead
            .into_iter()
            .chain(&members)
            .find_map(|member| member.cwd.clone());
        Ok(Self {
            name: file.name.0.unwrap_or_else(|| Text::line(folder)),
            created: file.created_at.0,
            lead: lead.map_or(LEAD.into(), |lead| lead.name.clone()),
            lead_session: file.lead_session_id.0,
            lead_process: file.lead_process.0,
            project,
            members,
            has_team_folder: true,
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
        // With no team, the name follows the session's id, which `/clear` changes.
        let name = if self.has_team_folder {
            &*self.name
        } else {
            ""
        };
        PartId(Digest::of([SYSTEM.0, name, &created, &pid]))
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
}

/// The name that a current client gives to the team of the session with this id.
pub fn team_of_session(session: &str) -> String {
    format!("session-{}", session.get(..8).unwrap_or(session))
}

/// The start of the session id that a current client names its team after.
pub fn session_prefix(team: &str) -> Option<&str> {
    team.strip_prefix("session-")
        .filter(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl ConfiguredMember {
    /// `None` when the entry has no name.
    fn read(entry: Value) -> Option<Self> {
        let entry: MemberEntry = lenient::parse(entry.raw()).ok()?;
        let pane_id = entry.tmux_pane_id.0;
        let names_a_pane = !matches!(pane_id.as_deref(), None | Some("in-process" | "leader"));
        let has_pane = match entry.backend_type.0 {
            Some(backend) => backend != "in-process",
            None => names_a_pane,
        };
        let is_telling = |role: &Text| !matches!(role.as_str(), "general-purpose" | LEAD);
        Some(Self {
            name: entry.name.0?,
            agent_id: entry.agent_id.0,
            role: entry.agent_type.0.filter(is_telling),
            joined: entry.joined_at.0,
            model: entry.model.0,
            cwd: entry.cwd.0,
            has_pane,
            pane: pane_id.filter(|pane| pane.starts_with('%')),
            // Only a teammate in a pane keeps this flag up to date.
            active: if names_a_pane {
                entry.is_active.0
            } else {
                None
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_with_no_name_is_listed_with_its_line_and_the_rest_is_read() {
        let text = r#"{"createdAt": [], "leadAgentId": "boss@shop", "leadProcess": {"pid": "41"}, "members": [
            {"name": "api", "cwd": "/elsewhere", "tmuxPaneId": "%3", "isActive": true, "model": {}},
            {"agentId": "x"},
            7,
            {"name": "boss", "agentId": "boss@shop", "cwd": "/shop", "tmuxPaneId": "leader", "isActive": true}]}"#;
        let config = Config::parse(text, "shop").unwrap();
        let lines: Vec<_> = config.faults.iter().map(|fault| fault.line).collect();
        assert_eq!(lines, [Some(3), Some(4)]);
        assert_eq!((&*config.name, &*config.lead), ("shop", "boss"));
        assert_eq!(config.project, Some("/shop".into()));
        assert_eq!(config.lead_process.unwrap().pid, 41);
        let panes = config
            .members
            .iter()
            .map(|member| (member.has_pane, member.active));
        assert_eq!(Vec::from_iter(panes), [(true, Some(true)), (false, None)]);
    }

    #[test]
    fn only_a_current_clients_lead_stops_reading_its_inbox_when_alone() {
        let cases = [
            ("session-0123abcd", r#"{"name": "team-lead"}"#, true, false),
            (
                "session-0123abcd",
                r#"{"name": "team-lead"}, {"name": "api"}"#,
                false,
                true,
            ),
            ("shop", r#"{"name": "team-lead"}"#, true, true),
        ];
        for (team, members, is_alone, reads_inbox) in cases {
            let config = Config::parse(&format!(r#"{{"members": [{members}]}}"#), team).unwrap();
            assert_eq!(config.is_lead_alone(), is_alone);
            assert_eq!(config.lead_reads_inbox(), reads_inbox);
        }
    }
}
