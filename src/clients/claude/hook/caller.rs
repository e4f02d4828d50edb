//! Who is calling. A tool event never names the team, and its `cwd` follows any `cd`.

use std::path::{Path, PathBuf};

use super::Event;
use super::find_run::{Client, FoundRun};
use crate::clients::claude::config::Config;
use crate::clients::claude::layout::file_name;
use crate::clients::claude::task_list;
use crate::files::{self, Object, process};
use crate::hold::{HoldFolder, Timeouts};
use crate::model::{AgentName, Holds, LEAD, MemberId, Orders, Text};
use crate::sources::fields::Fields;

#[derive(Clone, Debug, PartialEq)]
pub enum Who {
    Lead,
    Teammate(MemberId),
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
    /// The folder of the task list that the caller uses in place of its team's own.
    pub other_list: Option<PathBuf>,
    client: Client,
}

impl Caller {
    /// `None` when nothing can apply to the call: its session belongs to no supervised team, or
    /// the team has no orders and the call is not one that `may_wait` for a person.
    pub(super) fn identify(event: &Event, client_pid: Option<u32>, may_wait: bool) -> Option<Self> {
        let (client, found) = Client::find_run(event, client_pid, may_wait)?;
        let FoundRun {
            run,
            settings,
            has_run_config,
            config_path,
            config,
        } = found;

        let agent = event.fields.label(&["agent_id"]);
        let subagents = client.transcript.with_extension("").join("subagents");
        let transcript = agent
            .as_ref()
            .and_then(|agent| files::child(&subagents, &format!("agent-{agent}.jsonl")).ok());
        let who = match &client.pane {
            Some(pane) => Who::Teammate(MemberId::from_roster(&pane.name)),
            None => in_process(agent.clone(), &subagents, config.as_ref()),
        };

        let team = team_folder(&config_path);
        let list_name = task_list::own_variable();
        // Only the lead's process says which list is the team's.
        if client.pane.is_none() && (list_name.is_some() || event.is_about_tasks()) {
            task_list::tell_dashboard(&run, list_name.as_deref());
        }
        let other_list = task_list::other_list(event.layout, &team, list_name.as_deref());
        let lasting_list = task_list::lasting_list(event.layout, &team, other_list.clone());
        Some(Self {
            who,
            is_subagent: agent.is_some_and(|agent| teammate_name(&agent).is_none()),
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

    pub fn id(&self) -> MemberId {
        match (&self.who, &self.config) {
            (Who::Lead, Some(config)) => MemberId::from_roster(&config.lead),
            (Who::Lead, None) => MemberId::from_roster(&LEAD.into()),
            (Who::Teammate(id), _) => id.clone(),
            (Who::Unidentified, _) => MemberId::from_roster(&"unidentified".into()),
        }
    }

    pub fn team_folder(&self) -> String {
        team_folder(&self.config_path)
    }

    pub fn orders(&self) -> std::io::Result<Orders> {
        let mut orders = self.run.orders()?;
        if let Some(config) = &self.config {
            let teammates = Vec::from_iter(config.teammates().map(|member| member.joined));
            orders = orders
                .binding(|id| config.member(&id.name())?.joined)
                .without_ended_pauses(&MemberId::from_roster(&config.lead), &teammates);
        }
        if self.is_alone() {
            orders = orders.for_a_lone_lead();
        }
        Ok(orders)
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

    /// A teammate with a process of its own goes on working when its lead is killed, so for that
    /// teammate the team lasts as long as its own process.
    pub fn team_has_ended(&self) -> bool {
        if !self.run.exists() || !self.config_path.exists() {
            return true;
        }
        let outlives_lead = || {
            self.client.pane.is_some()
                && self
                    .client
                    .pid
                    .is_none_or(|pid| process::is_still(pid, None))
        };
        self.config.as_ref().is_some_and(Config::lead_is_dead) && !outlives_lead()
    }
}

fn team_folder(config_path: &Path) -> String {
    file_name(config_path.parent().unwrap_or(config_path))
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
        Some(name) => Who::Teammate(MemberId::from_roster(&name)),
        None if config.is_some_and(hides_names) => Who::Unidentified,
        None => Who::Lead,
    }
}

/// The name in `a<name>-<16 hex digits>` or `<name>@<team>`. A subagent's id is `a<16 hex digits>`.
pub fn teammate_name(agent_id: &str) -> Option<AgentName> {
    let dashed = || {
        agent_id
            .strip_prefix('a')?
            .rsplit_once('-')
            .filter(|(_, hex)| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    agent_id
        .rsplit_once('@')
        .or_else(dashed)
        .map(|(name, _)| Text::line(name).into())
}
