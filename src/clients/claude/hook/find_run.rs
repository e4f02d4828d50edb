//! Which run of which team a call belongs to. A tool event never names the team.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::checks;
use super::event::Event;
use crate::clients::claude::config::Config;
use crate::clients::claude::header::TranscriptHeader;
use crate::clients::claude::layout::{Layout, session_join_key, team_join_key, team_key};
use crate::clients::claude::task_list;
use crate::files::{self, process};
use crate::hold::{self, HoldFolder, HoldSettings, RunConfig, Timeouts};
use crate::model::{AgentName, Holds, Text};

/// The argument that names a teammate with a process of its own, as `<name>@<team>`.
pub const AGENT_FLAG: &str = "--agent-id";

/// The strings by which a run's hooks will recognise it.
pub fn run_keys(config: &Config) -> Vec<String> {
    if let Some((_, keys)) = &config.held_as {
        return keys.clone();
    }
    let mut keys = vec![team_join_key(&config.name)];
    if let Some(lead) = &config.lead_process {
        keys.push(pid_key(lead.pid, lead.namespace()));
    }
    if let Some(session) = &config.lead_session {
        keys.push(session_join_key(session));
    }
    keys
}

/// Containers that share the client's folder use the same pids.
fn pid_key(pid: u32, namespace: Option<&str>) -> String {
    format!("pid:{pid}@{}", namespace.unwrap_or_default())
}

/// A teammate with a process of its own.
pub struct PaneTeammate {
    team_key: String,
    pub name: AgentName,
}

impl PaneTeammate {
    fn of_process(pid: u32) -> Option<Self> {
        let id = process::argument(pid, AGENT_FLAG)?;
        let (name, team) = id.rsplit_once('@')?;
        Some(Self {
            team_key: team_key(team),
            name: Text::line(name).into(),
        })
    }

    fn of_transcript(transcript: &Path) -> Option<Self> {
        let (team_key, name) = TranscriptHeader::of(transcript)?.teammate?;
        Some(Self { team_key, name })
    }
}

/// The team of the client with this pid, and the teammate that it is, if it is one.
pub fn team_of_process(layout: &Layout, pid: u32) -> Option<(String, Option<AgentName>)> {
    if let Some(pane) = PaneTeammate::of_process(pid) {
        return Some((pane.team_key, Some(pane.name)));
    }
    let (_, config) = configs(layout).find(|(_, config)| {
        let lead = config.lead_process.as_ref();
        lead.is_some_and(|lead| lead.pid == pid && lead.is_in_our_namespace())
            && !config.lead_is_dead()
    })?;
    Some((config.name.to_string(), None))
}

/// The process that ran the hook: a lead with its in-process teammates, or one teammate in a pane.
pub struct Client {
    pub pid: Option<u32>,
    pub pane: Option<PaneTeammate>,
    /// The transcript of its session.
    pub transcript: PathBuf,
    /// A run that has one of these keys may be this client's.
    keys: Vec<String>,
}

pub struct FoundRun {
    pub run: HoldFolder,
    pub settings: HoldSettings,
    /// False when `run.json` is missing or unreadable, and `settings` are only a stand-in.
    pub has_run_config: bool,
    pub config_path: PathBuf,
    /// `None` when the team's file cannot be read, or is now a later run's.
    pub config: Option<Config>,
}

impl Client {
    /// Most calls need nothing from wavedeck, and for those this reads no team's file and looks at
    /// no process. It may start a run's hold folder, on behalf of a dashboard that has not seen the team.
    pub(super) fn find_run(event: &Event) -> Option<(Self, FoundRun)> {
        let layout = event.layout;
        let pane = || event.client_pid.and_then(PaneTeammate::of_process);
        let has_held_gates = hold::any_task_list_has_orders(&layout.holds())
            && has_held_gates(event, pane().as_ref());
        let may_be_checked = checks::may_apply(event);

        let mut runs: Vec<HoldFolder> = HoldFolder::all(&layout.holds()).collect();
        // The dashboard learns which task list a team uses from its calls to the task tools.
        if !(event.may_wait() || event.is_about_tasks() || has_held_gates || may_be_checked) {
            runs.retain(HoldFolder::may_have_orders);
            if runs.is_empty() {
                return None;
            }
        }
        let client = Self::new(event, pane());
        let found = client.find_among(layout, runs);

        let is_supervised = found
            .as_ref()
            .is_some_and(|found| found.run.was_ever_supervised());
        let could_be_held = event.is_plan() || event.is_task_update();
        if !is_supervised
            && could_be_held
            && let Some(covered) = client.hold_for_covering_dashboard(layout)
        {
            return Some((client, covered));
        }
        // A resumed session has no hold folder until a dashboard sees it, but its gates stay held.
        // The checks apply whether or not there has ever been a dashboard.
        if found.is_none() && (has_held_gates || may_be_checked) {
            let (path, config) = client
                .find_team(layout)
                .or_else(|| client.find_session(layout))?;
            return Some((client, FoundRun::without_run_config(layout, path, config)));
        }
        Some((client, found?))
    }

    fn new(event: &Event, pane: Option<PaneTeammate>) -> Self {
        let pid = event.client_pid;
        let transcript = event.payload.transcript_path.clone().unwrap_or_default();
        let pane = pane.or_else(|| PaneTeammate::of_transcript(&transcript));
        let mut keys = Vec::new();
        if let Some(pane) = &pane {
            keys.push(team_join_key(&pane.team_key));
        } else {
            if let Some(pid) = pid {
                keys.push(pid_key(pid, None));
                keys.push(pid_key(pid, process::namespace().as_deref()));
            }
            if let Some(session) = &event.payload.session_id {
                keys.push(session_join_key(session));
            }
        }
        Self {
            pid,
            pane,
            transcript,
            keys,
        }
    }

    fn has_any(&self, keys: &[String]) -> bool {
        keys.iter().any(|key| self.keys.contains(key))
    }

    /// A team whose lead is dead goes on only for its teammates in panes.
    fn may_belong_to(&self, config: &Config) -> bool {
        self.pane.is_some() || !config.lead_is_dead()
    }

    fn find_among(&self, layout: &Layout, mut runs: Vec<HoldFolder>) -> Option<FoundRun> {
        // A team's file that cannot be read does not say which of its runs this is, so the newest
        // run is tried first.
        runs.sort_by_cached_key(|run| Reverse(run.configured_at()));
        let mut candidates = runs.into_iter().filter_map(|run| self.try_run(layout, run));
        let newest = candidates.next()?;
        if newest
            .config
            .as_ref()
            .is_some_and(|config| self.is_missing_from(config))
        {
            return candidates.next().or(Some(newest));
        }
        Some(newest)
    }

    /// A teammate that outlived its lead is not listed in the team that a resume makes.
    fn is_missing_from(&self, config: &Config) -> bool {
        self.pane
            .as_ref()
            .is_some_and(|pane| config.member(&pane.name).is_none())
    }

    fn try_run(&self, layout: &Layout, run: HoldFolder) -> Option<FoundRun> {
        let Some(run_config) = run.run_config() else {
            let (path, config) = self.find_team(layout)?;
            let is_this_run = config.id().run() == run.id();
            return is_this_run.then(|| FoundRun::without_run_config(layout, path, config));
        };
        if !self.has_any(&run_config.keys) {
            return None;
        }
        let config_path = run_config.team_file?;
        let config = match Config::read(&config_path) {
            Ok(Some(config)) if config.id().run() == run.id() && self.may_belong_to(&config) => {
                Some(config)
            }
            // The orders of its own run still bind a teammate that a resume has left behind.
            Ok(Some(config)) if self.is_missing_from(&config) => None,
            Ok(_) => return None,
            Err(_) => None,
        };
        Some(FoundRun {
            run,
            settings: HoldSettings {
                timeouts: run_config.timeouts,
                holds: run_config.holds,
            },
            has_run_config: true,
            config_path,
            config,
        })
    }

    /// Searches the client's own files, for a team that no hold folder describes.
    fn find_team(&self, layout: &Layout) -> Option<(PathBuf, Config)> {
        configs(layout).find(|(_, config)| self.is_in(config))
    }

    /// Treats a session that has no team folder as a team with one member.
    fn find_session(&self, layout: &Layout) -> Option<(PathBuf, Config)> {
        let path = layout.session_file(self.pid?);
        let config = Config::read(&path).ok()??;
        self.is_in(&config).then_some((path, config))
    }

    fn is_in(&self, config: &Config) -> bool {
        self.has_any(&run_keys(config)) && self.may_belong_to(config)
    }

    /// Starts holding for a team that is in a dashboard's scope, when that dashboard has not seen it
    /// yet, perhaps because it is suspended.
    fn hold_for_covering_dashboard(&self, layout: &Layout) -> Option<FoundRun> {
        let (config_path, config) = self.find_team(layout)?;
        // A session's prompts wait only for a dashboard that is running, and that has noticed it.
        if config.is_lead_alone() {
            return None;
        }
        let keys = run_keys(&config);
        let settings = hold::covering_settings(&layout.holds(), &keys, config.project.as_deref())?;

        let variable = task_list::own_variable();
        let other_list = task_list::other_list(layout, &config.name, variable.as_deref());
        let task_list = task_list::lasting_list(layout, &config.name, other_list);
        let run =
            HoldFolder::of(&layout.holds(), config.id().run()).with_task_list(task_list.as_deref());
        let run_config = RunConfig {
            team_file: Some(config_path.clone()),
            task_list,
            keys,
            timeouts: settings.timeouts,
            holds: settings.holds,
        };
        // The dashboard may have noticed the team since the hold folders were listed.
        if !run.was_ever_supervised() {
            run.attach_lost_dashboard(&run_config).ok()?;
        }
        Some(FoundRun {
            run,
            settings,
            has_run_config: true,
            config_path,
            config: Some(config),
        })
    }
}

impl FoundRun {
    /// Nothing says how long to wait, so whatever would have waited is refused at once.
    fn without_run_config(layout: &Layout, config_path: PathBuf, config: Config) -> Self {
        let timeouts = Timeouts {
            tell_lead_after: u64::MAX,
            refuse_after: 0,
        };
        Self {
            run: HoldFolder::of(&layout.holds(), config.id().run()),
            settings: HoldSettings {
                timeouts,
                holds: Holds::default(),
            },
            has_run_config: false,
            config_path,
            config: Some(config),
        }
    }
}

/// Whether the caller's task list has a held gate. A current client names a team, and so its
/// list, after the start of the lead's session id.
fn has_held_gates(event: &Event, pane: Option<&PaneTeammate>) -> bool {
    let layout = event.layout;
    let session = event.payload.session_id.as_deref().unwrap_or_default();
    let team = match pane {
        Some(pane) => pane.team_key.clone(),
        None => format!("session-{}", session.get(..8).unwrap_or_default()),
    };
    let other_list = task_list::other_list(layout, &team, task_list::own_variable().as_deref());
    task_list::lasting_list(layout, &team, other_list)
        .is_some_and(|list| hold::task_list_has_orders(&layout.holds(), &list))
}

fn configs(layout: &Layout) -> impl Iterator<Item = (PathBuf, Config)> {
    files::list(&layout.teams()).filter_map(|team| {
        let path = team.join("config.json");
        let config = Config::read(&path).ok()??;
        Some((path, config))
    })
}
