//! What each member is doing, from the evidence that the client leaves in several places.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::activity::Activity;
use super::call;
use super::config::{Config, ConfiguredMember};
use super::heartbeat::Heartbeats;
use super::layout;
use super::mail_summary::{IdleNotice, MailSummary};
use super::open_dialog;
use super::outcome::CommandId;
use super::session::Session;
use super::subagents::SubagentContext;
use super::tool_input::ToolInput;
use super::transcripts::MemberTranscripts;
use crate::model::{
    AgentName, CallId, Member, MemberControls, MemberState, PartId, Request, Shutdown,
    ShutdownStage, Text, Time,
};
use crate::rules::call::session::NOTIFY_AFTER;

/// Everything known of one member.
pub struct MemberEvidence<'a> {
    pub name: &'a AgentName,
    pub part: PartId,
    pub config: &'a Config,
    /// `None` once it has left, its process has died, or the team has ended.
    pub enrolled: Option<&'a ConfiguredMember>,
    /// There is no process to check, and the whole team has long been silent.
    pub is_forgotten: bool,
    /// The team goes on, but its config has never been readable.
    pub is_unaccounted: bool,
    pub mail_summary: Option<&'a MailSummary>,
    /// Only those that have been read to the end.
    pub transcripts: MemberTranscripts<'a>,
    /// The ids of the team's background commands that are over.
    pub ended_commands: &'a HashSet<CommandId>,
    /// The id of the team's only call that could be waiting for permission, if just one could.
    pub only_unstarted_call: Option<&'a CallId>,
    pub lead_session: &'a Session,
    pub heartbeats: &'a Heartbeats,
    /// The team's processes can be seen from here.
    pub is_observed: bool,
}

impl MemberEvidence<'_> {
    fn is_lead(&self) -> bool {
        *self.name == self.config.lead
    }

    fn controls(&self) -> MemberControls {
        let Some(enrolled) = self.enrolled else {
            return MemberControls::default();
        };
        MemberControls {
            by_hook: enrolled.has_pane || !self.config.hides_caller_names(),
            hook_is_silent: false,
            is_woken_by_order: false,
            only_by_hook: self.is_lead() && !self.config.lead_reads_inbox(),
            lacks_inbox: !self.config.has_team_folder,
            by_signal: self.is_observed && (self.is_lead() || enrolled.has_pane),
            end_warning: None,
            pane: if self.is_lead() {
                self.lead_session.pane.clone()
            } else {
                enrolled.pane.clone()
            },
        }
    }

    /// This member's call that is waiting in a permission dialog in the lead's terminal. The
    /// client's own message about it is gone from the inbox within a second.
    pub fn call_in_dialog(&self) -> Option<Request> {
        let enrolled = self.enrolled?;
        if !self.lead_session.asks_permission() {
            return None;
        }
        let is_alone = self.config.is_lead_alone();
        let mut request = self.own_call_in_dialog(enrolled).or_else(|| {
            let subagents = &self.transcripts.of_subagents;
            let project = self.config.project.as_deref();
            open_dialog::of_subagents(
                self.name,
                subagents,
                self.only_unstarted_call,
                is_alone,
                project,
            )
        })?;
        if is_alone {
            request.notify_after = request.since.map(|since| since + NOTIFY_AFTER);
        }
        Some(request)
    }

    fn own_call_in_dialog(&self, enrolled: &ConfiguredMember) -> Option<Request> {
        let waiting = self.latest()?.calls.first()?;
        // The client notes the start of only some tools, and never for a teammate in its process.
        let start_would_show =
            call::is_seen_to_start(&waiting.tool) && (self.is_lead() || enrolled.has_pane);
        let has_not_started = start_would_show && !waiting.has_started;
        if !has_not_started && self.only_unstarted_call != Some(&waiting.id) {
            return None;
        }
        let input = ToolInput::new(&waiting.input);
        Some(Request {
            from: Some(self.name.clone()),
            since: Some(waiting.since),
            ..call::in_dialog(
                &waiting.id,
                &waiting.tool,
                input,
                self.config.project.as_deref(),
            )
        })
    }

    /// Its replies to the person and, if it is the lead, the question on which it ended a turn.
    pub fn said_to_person(&self) -> Vec<Request> {
        let mut requests = Vec::new();
        for activity in self.own_activities() {
            requests.extend(activity.conversation.replies(self.name));
        }
        if self.is_lead()
            && self.enrolled.is_some()
            && let Some(latest) = self.latest()
        {
            requests.extend(latest.conversation.question(self.name));
        }
        // A session that is resumed keeps its transcript, but not the record of what was read.
        requests.retain(|request| request.since >= self.config.created);
        requests
    }

    /// Whether it has nothing to do but wait for a command that it started in the background.
    fn awaits_command(&self, state: MemberState) -> bool {
        let last_call = self.latest().and_then(|activity| activity.calls.last());
        let is_waiting =
            state == MemberState::Idle || last_call.is_some_and(|call| call.tool == "TaskOutput");
        is_waiting
            && self
                .own_activities()
                .flat_map(|activity| &activity.background_commands)
                .any(|command| !self.ended_commands.contains(command))
    }

    fn own_activities(&self) -> impl Iterator<Item = &Activity> {
        let own = self.transcripts.own.iter();
        own.map(|transcript| &transcript.activity)
    }

    /// The member's own transcript that has the newest row.
    fn latest(&self) -> Option<&Activity> {
        self.own_activities()
            .max_by_key(|activity| activity.last_row)
    }

    /// When it last sent a message of any kind.
    fn last_mail(&self) -> Option<Time> {
        self.mail_summary?.last_sent
    }

    /// When it last sent a message, or it or a subagent of its own wrote a row.
    fn last_seen(&self) -> Option<Time> {
        let rows = self
            .transcripts
            .activities()
            .map(|activity| activity.last_row);
        rows.fold(self.last_mail(), Ord::max)
    }

    fn idle_since(&self) -> Option<Time> {
        let notice = self
            .mail_summary
            .and_then(|summary| summary.idle_notice.as_ref());
        let last_row = self.latest().and_then(|activity| activity.last_row);
        notice.map(|notice| notice.time).max(last_row)
    }

    pub fn member(&self) -> Member {
        let (state, activity) = self.state();
        let subagent_context = SubagentContext {
            source: self.part,
            member_may_be_running: self.enrolled.is_some() && !self.is_forgotten,
            run_started: self.config.created,
            are_calls_named: !self.config.is_from_old_client(),
        };
        let mut member = Member {
            is_lead: self.is_lead(),
            is_listed: self.config.member(self.name).is_some(),
            controls: self.controls(),
            activity,
            last_seen: self.last_seen(),
            awaits_command: self.awaits_command(state),
            reported: self.mail_summary.and_then(|summary| summary.reported),
            worktree: self.worktree(),
            subagents: subagent_context.tree(&self.transcripts.of_subagents),
            shutdown: self.shutdown(),
            ..Member::new(self.name.clone(), self.part, state)
        };
        if state == MemberState::Idle {
            member.idle_since = self.idle_since();
        }
        if let Some(enrolled) = self.enrolled {
            member.joined = enrolled.joined;
            member.role = enrolled.role.clone();
            member.model = enrolled.model.clone();
        }
        if let Some(latest) = self.latest() {
            member.last_words = latest.last_words.clone();
            member.was_prompted_in_terminal = latest.conversation.was_last_turn_typed();
            if self.enrolled.is_some() {
                member.running_commands = latest.running_commands();
            }
            member.model = latest.model.clone().or(member.model);
            member.context = latest.usage.context();
            member.rate_limit = latest.usage.rate_limit;
        }
        self.add_window(&mut member);
        self.add_subagent_windows(&mut member);
        self.add_process_cost(&mut member);
        for transcript in &self.transcripts.own {
            member.transcripts.push(transcript.path.clone());
            member.own_work.push(transcript.activity.work.clone());
        }
        member.with_total_tokens()
    }

    fn add_window(&self, member: &mut Member) {
        let own = self.transcripts.own.iter();
        let newest = own.max_by_key(|transcript| transcript.activity.last_row);
        if let Some(transcript) = newest
            && let Some(context) = &mut member.context
            && self.enrolled.is_some()
        {
            context.window = self.heartbeats.window(&layout::file_stem(&transcript.path));
        }
    }

    /// A finished subagent is left as it is, so that snapshots go on sharing it.
    fn add_subagent_windows(&self, parent: &mut Member) {
        for subagent in &mut parent.subagents {
            if !subagent.has_running_agent() {
                continue;
            }
            let subagent = Arc::make_mut(subagent);
            if let Some(transcript) = subagent.transcripts.last()
                && let Some(context) = &mut subagent.context
            {
                context.window = self.heartbeats.window(&layout::file_stem(transcript));
            }
            self.add_subagent_windows(subagent);
        }
    }

    fn add_process_cost(&self, member: &mut Member) {
        let own = &self.transcripts.own;
        let is_side_file = |path: &Path| layout::file_stem(path).starts_with("agent-");
        member.is_in_leads_process = own.iter().any(|it| is_side_file(&it.path));
        // With several sessions, it is not known whether a later figure includes an earlier one.
        if let [only] = &own[..] {
            member.process_cost = only.activity.usage.process_cost;
        }
        // The lead's process may have had teammates in it.
        if !self.is_lead() {
            member.cost = member.process_cost;
        }
    }

    /// Its state, and the words that go with the state.
    fn state(&self) -> (MemberState, Text) {
        let Some(enrolled) = self.enrolled else {
            // Without a readable config, nobody is known to have left.
            if self.is_unaccounted {
                return (MemberState::Unknown, Text::default());
            }
            return (MemberState::Gone, Text::default());
        };
        if self.is_lead()
            && let Some(wait) = self.lead_session.wait()
        {
            return (MemberState::Waiting, wait);
        }
        if let Some(failure) = self.failure() {
            return (MemberState::Failed, failure.clone());
        }
        let latest = self.latest();
        match self
            .is_busy_by_clients_word(enrolled)
            .or_else(|| self.is_busy_by_last_activity())
        {
            Some(true) if !self.is_forgotten => {
                let call = latest.map(Activity::current_call);
                (MemberState::Working, call.unwrap_or_default())
            }
            Some(false) => {
                let last_words = latest.map(|activity| activity.last_words.clone());
                (MemberState::Idle, last_words.unwrap_or_default())
            }
            Some(true) | None => (MemberState::Unknown, Text::default()),
        }
    }

    /// Its notice that it has gone idle, unless it has done anything since.
    fn current_idle_notice(&self) -> Option<&IdleNotice> {
        let notice = self.mail_summary?.idle_notice.as_ref()?;
        let last_row = self.latest().and_then(|activity| activity.last_row);
        if Some(notice.time) < last_row.max(self.last_mail()) {
            return None;
        }
        Some(notice)
    }

    /// The error with which its last turn ended.
    fn failure(&self) -> Option<&Text> {
        let reported = self
            .current_idle_notice()
            .and_then(|notice| notice.failure.as_ref());
        reported.or_else(|| self.latest()?.error.as_ref())
    }

    /// What the team's config or the lead's session file says.
    fn is_busy_by_clients_word(&self, enrolled: &ConfiguredMember) -> Option<bool> {
        if !self.is_lead() {
            return enrolled.active;
        }
        // The session is also busy while only its teammates work.
        let is_session_busy = self.lead_session.busy?;
        Some(is_session_busy && self.latest().is_none_or(|activity| activity.mid_turn))
    }

    /// What the newest of its messages and transcript rows shows.
    fn is_busy_by_last_activity(&self) -> Option<bool> {
        if self.current_idle_notice().is_some() {
            Some(false)
        } else if let Some(activity) = self.latest() {
            Some(activity.mid_turn)
        } else if self.last_mail().is_some() {
            Some(true)
        } else {
            None
        }
    }

    /// Where it works, if that is a checkout of its own.
    fn worktree(&self) -> Option<Text> {
        let cwd = match self.latest().and_then(|activity| activity.cwd.clone()) {
            Some(cwd) => cwd,
            None => Text::line(&self.enrolled?.cwd.as_ref()?.to_string_lossy()),
        };
        let is_in_project = Path::new(cwd.as_str()).starts_with(self.config.project.as_ref()?);
        if is_in_project && !cwd.contains("worktrees/") {
            return None;
        }
        Some(cwd)
    }

    fn shutdown(&self) -> Option<Shutdown> {
        let enrolled = self.enrolled?;
        let mut shutdown = self.mail_summary?.shutdown.clone()?;
        // An earlier teammate may have had the same name.
        if Some(shutdown.since) < enrolled.joined {
            return None;
        }
        if shutdown.stage == ShutdownStage::Asked && self.lead_session.dialog.is_some() {
            shutdown.cause = Some(
                "the lead reads no messages until the dialog in its terminal is answered".into(),
            );
        }
        Some(shutdown)
    }
}
