//! Who is calling. A tool event never names the team, and its `cwd` follows any `cd`.

use std::path::{Path, PathBuf};

use super::event::Event;
use super::find_run::{Client, FoundRun};
use super::{dialog, now};
use crate::clients::claude::LEAD;
use crate::clients::claude::agent_meta::AgentMeta;
use crate::clients::claude::config::Config;
use crate::clients::claude::layout::file_name;
use crate::clients::claude::old_client;
use crate::clients::claude::subagents::MOST_NESTED;
use crate::clients::claude::{inbox, own_message, task_list};
use crate::files::{self, process};
use crate::hold::{ClientTeam, HoldFolder, Timeouts};
use crate::model::{AgentName, Holds, MemberId, Orders, SubagentId, Text, WAVEDECK};
use crate::rules::call::{Caller, Who};

/// An agent of a team that is, or was, supervised.
pub struct SupervisedAgent {
    pub caller: Caller,
    /// The transcript that the call is written to.
    pub transcript: PathBuf,
    pub run: HoldFolder,
    pub timeouts: Timeouts,
    pub holds: Holds,
    /// Without one, nobody knows how long to wait, and what would have waited is refused.
    pub has_run_config: bool,
    config_path: PathBuf,
    /// `None` when the team's file cannot be read.
    pub config: Option<Config>,
    /// The folder of the task list that the caller uses in place of its team's own.
    pub other_list: Option<PathBuf>,
    client: Client,
}

impl SupervisedAgent {
    /// `None` when nothing can apply to the call: its session belongs to no supervised team, or
    /// the team has no orders and the call is not one that may wait for a person.
    pub(super) fn identify(event: &Event) -> Option<Self> {
        let (client, found) = Client::find_run(event)?;
        let FoundRun {
            run,
            settings,
            has_run_config,
            config_path,
            config,
        } = found;

        let agent_id = event.payload.agent_id.as_ref();
        let subagents = client.transcript.with_extension("").join("subagents");
        let transcript = agent_id.and_then(|id| agent_transcript(&subagents, id));

        let team = team_folder(&config_path, config.as_ref());
        let list_name = task_list::own_variable();
        // Only the lead's process says which list is the team's.
        if client.pane.is_none() && (list_name.is_some() || event.is_about_tasks()) {
            task_list::tell_dashboard(&run, list_name.as_deref());
        }
        let other_list = task_list::other_list(event.layout, &team, list_name.as_deref());
        let lasting_list = task_list::lasting_list(event.layout, &team, other_list.clone());
        Some(Self {
            caller: caller(event, &client, &subagents, config.as_ref()),
            transcript: transcript.unwrap_or_else(|| client.transcript.clone()),
            run: run.with_task_list(lasting_list.as_deref()),
            timeouts: settings.timeouts,
            holds: settings.holds,
            has_run_config,
            config_path,
            config,
            other_list,
            client,
        })
    }

    pub fn team_folder(&self) -> String {
        team_folder(&self.config_path, self.config.as_ref())
    }

    /// The standing orders, without those that have lapsed with a change of members.
    pub fn orders(&self) -> std::io::Result<Orders> {
        let mut orders = self.run.orders()?;
        if let Some(config) = &self.config {
            let teammates = Vec::from_iter(config.teammates().map(|member| member.joined));
            orders = orders
                .without_those_of_earlier_members(|id| config.member(&id.name())?.joined)
                .without_ended_pauses(&MemberId::from_roster(&config.lead), &teammates);
        }
        if self.caller.is_lead_alone {
            orders = orders.when_lead_is_alone();
        }
        Ok(orders)
    }

    pub fn project(&self) -> Option<&Path> {
        self.config.as_ref()?.project.as_deref()
    }

    /// Whether the call is made in a teammate's own process.
    pub fn is_in_pane(&self) -> bool {
        self.client.pane.is_some()
    }

    pub fn is_on_old_client(&self) -> bool {
        self.config.as_ref().is_some_and(Config::is_from_old_client)
    }
}

impl ClientTeam for SupervisedAgent {
    fn has_ended(&self) -> bool {
        if !self.config_path.exists() {
            return true;
        }
        if !self.config.as_ref().is_some_and(Config::lead_is_dead) {
            return false;
        }
        // A teammate with a process of its own goes on working when its lead is killed, so for
        // that teammate the team lasts as long as its own process.
        let outlives_lead =
            self.client.pane.is_some() && self.client.pid.is_none_or(process::is_running);
        !outlives_lead
    }

    fn has_running_lead(&self) -> bool {
        self.config
            .as_ref()
            .is_some_and(|config| !config.lead_is_dead())
    }

    fn tell_lead(&self, text: &str) {
        // A session with no team has no inbox.
        if !self.config_path.ends_with("config.json") {
            return;
        }
        let lead = lead_id(self.config.as_ref());
        let inboxes = old_client::inbox_folder(&self.config_path, &lead);
        // The call stays held whether or not the lead learns why.
        _ = inbox::post(&inboxes, WAVEDECK, &lead, &own_message::notice(text), now());
    }
}

/// A session with no team goes by the name that its team would have had.
fn team_folder(config_path: &Path, config: Option<&Config>) -> String {
    match config {
        Some(config) if !config.has_team_folder => config.name.to_string(),
        _ => file_name(config_path.parent().unwrap_or(config_path)),
    }
}

/// A workflow's agent has its transcript in the folder of its workflow.
fn agent_transcript(subagents: &Path, id: &Text) -> Option<PathBuf> {
    let name = format!("agent-{id}.jsonl");
    let usual = files::safe_join(subagents, &name).ok()?;
    if usual.exists() {
        return Some(usual);
    }
    let mut in_workflows = files::list(&subagents.join("workflows")).map(|run| run.join(&name));
    Some(in_workflows.find(|path| path.exists()).unwrap_or(usual))
}

fn lead_id(config: Option<&Config>) -> MemberId {
    match config {
        Some(config) => MemberId::from_roster(&config.lead),
        None => MemberId::from_roster(&LEAD.into()),
    }
}

fn caller(event: &Event, client: &Client, subagents: &Path, config: Option<&Config>) -> Caller {
    let agent_id = event.payload.agent_id.as_ref();
    let subagent = agent_id.filter(|id| teammate_name(id).is_none());
    let is_lead_alone = config.is_some_and(Config::is_lead_alone);
    let teammate = match &client.pane {
        Some(pane) => Some(pane.name.clone()),
        None if is_lead_alone => None,
        None => agent_id.and_then(|id| teammate_behind(id, subagents)),
    };
    let (who, id) = match teammate {
        Some(name) => (Who::Teammate, MemberId::from_roster(&name)),
        None if config.is_some_and(Config::hides_caller_names) => (
            Who::Unidentified,
            MemberId::from_roster(&"unidentified".into()),
        ),
        None => (Who::Lead, lead_id(config)),
    };
    Caller {
        id,
        who,
        subagent: subagent.map(|id| MemberId::from_roster(&id.clone().into())),
        dialog: dialog::of(event, config),
        is_lead_alone: who == Who::Lead && is_lead_alone,
        // Old clients open their prompt whatever answers they were given before it.
        takes_answers_before_prompt: !config.is_some_and(Config::is_from_old_client),
    }
}

/// The in-process teammate that has this id, or that started this subagent, however indirectly.
fn teammate_behind(agent_id: &Text, subagents: &Path) -> Option<AgentName> {
    let mut id = SubagentId::from(agent_id.clone());
    for _ in 0..MOST_NESTED {
        if let Some(name) = teammate_name(&id) {
            return Some(name);
        }
        id = AgentMeta::of(subagents, &id)?.parent_agent_id.0?;
    }
    None
}

/// The name in `a<name>-<16 hex digits>` or `<name>@<team>`. A subagent's id is `a<16 hex digits>`.
pub fn teammate_name(agent_id: &str) -> Option<AgentName> {
    if let Some((name, _team)) = agent_id.rsplit_once('@') {
        return Some(Text::line(name).into());
    }
    let (name, digits) = agent_id.strip_prefix('a')?.rsplit_once('-')?;
    if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    Some(Text::line(name).into())
}
