//! Who is calling. A tool event never names the team, and its `cwd` follows any `cd`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Event;
use crate::clients::claude::catalog::Owner;
use crate::clients::claude::config::Config;
use crate::clients::claude::layout::{Layout, file_name, session_mark, team_key, team_mark};
use crate::files::{self, Object, process};
use crate::hold::{HoldFolder, RunConfig, Timeouts};
use crate::model::{Holds, LEAD, Orders, Text};
use crate::sources::fields::Fields;

/// The argument that names a teammate with a process of its own, as `<name>@<team>`.
pub const AGENT_FLAG: &str = "--agent-id";

/// What a run's hooks will recognise it by.
pub fn marks(config: &Config) -> Vec<String> {
    if let Some((_, marks)) = &config.held_as {
        return marks.clone();
    }
    let pid = config
        .lead_process
        .as_ref()
        .map(|lead| pid_mark(lead.pid, lead.namespace()));
    let session = config.lead_session.as_deref().map(session_mark);
    [Some(team_mark(&config.name)), pid, session]
        .into_iter()
        .flatten()
        .collect()
}

/// Containers that share the client's folder use the same pids.
fn pid_mark(pid: u32, namespace: Option<&str>) -> String {
    format!("pid:{pid}@{}", namespace.unwrap_or_default())
}

#[derive(Clone, Debug, PartialEq)]
pub enum Who {
    Lead,
    Teammate(Text),
    /// The lead or an in-process teammate: old clients do not say which.
    Unidentified,
}

/// An agent of a team that is, or was, supervised.
pub struct Caller {
    pub who: Who,
    /// The call comes from a subagent, which answers to `who`.
    pub is_subagent: bool,
    /// The transcript that the call is written to.
    pub transcript: PathBuf,
    pub run: HoldFolder,
    pub timeouts: Timeouts,
    pub holds: Holds,
    /// Without one, nobody knows how long to wait, and what would have waited is refused.
    pub has_run_config: bool,
    pub config_path: PathBuf,
    /// `None` when the team's file cannot be read.
    pub config: Option<Config>,
}

/// The key of the team, and the name, of a teammate with a process of its own.
fn in_pane(pid: u32) -> Option<(String, Text)> {
    process::argument(pid, AGENT_FLAG)?
        .rsplit_once('@')
        .map(|(name, team)| (team_key(team), Text::line(name)))
}

/// The team of the client with this pid, and the teammate that it is, if it is one.
pub fn whereabouts(layout: &Layout, pid: u32) -> Option<(String, Option<Text>)> {
    in_pane(pid)
        .map(|(team, name)| (team, Some(name)))
        .or_else(|| {
            let led = configs(layout).map(|(_, config)| config).find(|config| {
                config
                    .lead_process
                    .as_ref()
                    .is_some_and(|lead| lead.pid == pid && lead.is_in_our_namespace())
                    && !is_dead(config)
            });
            led.map(|config| (config.name.to_string(), None))
        })
}

impl Caller {
    /// `None` for a session of no supervised team, or of one that has ended.
    pub(super) fn identify(
        event: &Event,
        client_pid: Option<u32>,
        mut runs: Vec<HoldFolder>,
    ) -> Option<Self> {
        let session_transcript =
            PathBuf::from(&*event.fields.text("transcript_path").unwrap_or_default());
        let in_pane = client_pid
            .and_then(in_pane)
            .or_else(|| Owner::of(&session_transcript)?.teammate);
        let own_marks = match &in_pane {
            Some((team, _)) => vec![team_mark(team)],
            None => {
                let session = event
                    .fields
                    .text("session_id")
                    .map(|session| session_mark(&session));
                let pids = client_pid.map(|pid| {
                    [
                        pid_mark(pid, None),
                        pid_mark(pid, process::namespace().as_deref()),
                    ]
                });
                pids.into_iter().flatten().chain(session).collect()
            }
        };
        let agent = event.fields.label(&["agent_id"]);
        let subagents = session_transcript.with_extension("").join("subagents");
        let transcript = agent
            .as_ref()
            .and_then(|agent| files::child(&subagents, &format!("agent-{agent}.jsonl")).ok());
        // A team's file that cannot be read does not say which of its runs this is.
        runs.sort_by_cached_key(|run| Reverse(run.established()));
        runs.into_iter().find_map(|run| {
            let run_config = run.run_config();
            let has_run_config = run_config.is_some();
            let run_config = run_config
                .or_else(|| makeshift(event.layout, &run))
                .filter(|run_config| {
                    run_config.marks.iter().any(|mark| own_marks.contains(mark))
                })?;
            let config = match read_patiently(&run_config.home) {
                Ok(config) => {
                    Some(config.filter(|config| config.id() == run.team() && !is_dead(config))?)
                }
                Err(_) => None,
            };
            let who = match &in_pane {
                Some((_, name)) => Who::Teammate(name.clone()),
                None => in_process(agent.clone(), &subagents, config.as_ref()),
            };
            Some(Self {
                who,
                is_subagent: agent
                    .as_ref()
                    .is_some_and(|agent| teammate_name(agent).is_none()),
                transcript: transcript
                    .clone()
                    .unwrap_or_else(|| session_transcript.clone()),
                run,
                timeouts: run_config.timeouts,
                holds: run_config.holds,
                has_run_config,
                config_path: run_config.home,
                config,
            })
        })
    }

    pub fn name(&self) -> Text {
        match &self.who {
            Who::Lead => self
                .config
                .as_ref()
                .map_or(LEAD.into(), |config| config.lead.clone()),
            Who::Teammate(name) => name.clone(),
            Who::Unidentified => "unidentified".into(),
        }
    }

    pub fn team_folder(&self) -> String {
        file_name(self.config_path.parent().unwrap_or(&self.config_path))
    }

    pub fn orders(&self) -> std::io::Result<Orders> {
        let orders = self
            .run
            .orders()?
            .binding(|name| self.config.as_ref()?.member(name)?.joined);
        Ok(if self.is_alone() {
            orders.for_a_lone_lead()
        } else {
            orders
        })
    }

    pub fn is_on_old_client(&self) -> bool {
        self.config.as_ref().is_some_and(Config::is_from_old_client)
    }

    /// A session with no teammates is never held.
    pub fn is_alone(&self) -> bool {
        self.who == Who::Lead
            && self
                .config
                .as_ref()
                .is_some_and(|config| config.teammates().next().is_none())
    }

    /// Holds belong to one run of a team, and end with it.
    pub fn team_has_ended(&self) -> bool {
        !self.run.exists()
            || !self.config_path.exists()
            || self.config.as_ref().is_some_and(is_dead)
    }
}

fn configs(layout: &Layout) -> impl Iterator<Item = (PathBuf, Config)> {
    let paths = files::list(&layout.teams()).map(|team| team.join("config.json"));
    paths.filter_map(|path| Config::read(&path).ok()?.map(|config| (path, config)))
}

/// Stands in for a charter that cannot be read, so that its team is still known to be held.
fn makeshift(layout: &Layout, run: &HoldFolder) -> Option<RunConfig> {
    let (home, config) = configs(layout).find(|(_, config)| config.id() == run.team())?;
    let timeouts = Timeouts {
        tell_lead_after: u64::MAX,
        refuse_after: 0,
    };
    Some(RunConfig {
        home,
        marks: marks(&config),
        timeouts,
        holds: Holds::default(),
    })
}

fn is_dead(config: &Config) -> bool {
    config
        .lead_process
        .as_ref()
        .and_then(|lead| lead.is_alive())
        == Some(false)
}

/// The client rewrites its config in place, and a plan must not slip through in that moment.
fn read_patiently(path: &Path) -> Result<Option<Config>, files::Fault> {
    Config::read(path).or_else(|_| {
        std::thread::sleep(Duration::from_millis(50));
        Config::read(path)
    })
}

/// Who is behind a call from the lead's process.
fn in_process(agent: Option<Text>, subagents: &Path, config: Option<&Config>) -> Who {
    if config.is_some_and(|config| config.teammates().next().is_none()) {
        return Who::Lead;
    }
    let parent = |agent: &Text| {
        let meta =
            files::read_text(&files::child(subagents, &format!("agent-{agent}.meta.json")).ok()?)
                .ok()??;
        Object::parse(&meta).ok()?.label(&["parentAgentId"])
    };
    let hides_names = |config: &Config| {
        config.is_from_old_client() && config.teammates().any(|member| !member.has_pane)
    };
    // A subagent answers to the teammate that started it, however deep it is.
    match std::iter::successors(agent, parent)
        .take(16)
        .find_map(|agent| teammate_name(&agent))
    {
        Some(name) => Who::Teammate(name),
        None if config.is_some_and(hides_names) => Who::Unidentified,
        None => Who::Lead,
    }
}

/// The name in `a<name>-<16 hex digits>` or `<name>@<team>`. A subagent's id is `a<16 hex digits>`.
pub fn teammate_name(agent_id: &str) -> Option<Text> {
    let dashed = || {
        agent_id
            .strip_prefix('a')?
            .rsplit_once('-')
            .filter(|(_, hex)| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    agent_id
        .rsplit_once('@')
        .or_else(dashed)
        .map(|(name, _)| Text::line(name))
}
