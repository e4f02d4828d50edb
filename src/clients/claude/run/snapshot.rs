//! Makes a run's snapshot from what its readers have found.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{Phase, RunReader};
use crate::clients::claude::roster::MemberEvidence;
use crate::clients::claude::{SYSTEM, config, hook, layout};
use crate::model::{
    AgentName, CallId, Capabilities, Heading, HookAbsence, HookStatus, Member, Proof, Role,
    Snapshot, Stage, TeamInfo, TeamState, Time,
};

/// With no process to check, a team counts as live while something in it is this fresh.
const RECENT: Duration = Duration::from_secs(30 * 60);

impl RunReader {
    /// This costs about as much as the run has members. The tasks are shared, and not looked at.
    pub(super) fn snapshot(&mut self, now: Time) -> Snapshot {
        // A teammate that has left may be known only from its mail.
        for (name, summary) in &self.message_matcher.mail_summaries.by_member {
            if summary.is_teammate {
                self.names.insert(name.clone());
            }
        }
        let (hook_absence, missed_by_hook) = self.check_hook(now);
        let mut snapshot = Snapshot::new(self.info(hook_absence, now));
        self.add_members_and_requests(&mut snapshot);
        for member in &mut snapshot.members {
            member.controls.hook_is_silent = missed_by_hook.contains(&member.name);
            member.controls.is_woken_by_order = member.is_lead && self.wake_file().is_some();
            self.mod_records.add_figures(member);
        }
        self.note_departures(&snapshot.members, now);
        self.note_passed_plans();

        let is_known = |name: &AgentName| self.names.contains(name) || !self.is_roster_readable();
        Snapshot {
            tasks: self.task_lists.tasks(),
            unattributed_work: self.transcripts.unattributed.clone(),
            plans: self.passed_plans.values().cloned().collect(),
            misaddressed_mail: self.message_matcher.misaddressed_mail(is_known),
            problems: self.findings.problems.to_vec(),
            ..snapshot
        }
    }

    pub(super) fn is_roster_readable(&self) -> bool {
        !self.config.members.is_empty()
    }

    fn add_members_and_requests(&mut self, snapshot: &mut Snapshot) {
        let state = snapshot.info.state;
        let mut by_owner = self.transcripts.by_owner();
        let only_unstarted_call = self.transcripts.only_unstarted_call(&self.config);
        for name in &self.names {
            let transcripts = by_owner.remove(name).unwrap_or_default();
            let is_present = !self.has_ended() && self.processes.may_be_running(name);
            let listed = self.config.member(name);
            let enrolled = if is_present { listed } else { None };
            let mut in_inbox = Vec::new();
            if enrolled.is_some() {
                let call_ended =
                    |call: &CallId, since| transcripts.has_stopped_waiting(call, since);
                let summaries = &mut self.message_matcher.mail_summaries;
                in_inbox = summaries.requests(name, call_ended);
            }
            let evidence = MemberEvidence {
                name,
                part: self.id,
                config: &self.config,
                enrolled,
                is_forgotten: state == TeamState::Unknown,
                mail_summary: self.message_matcher.mail_summaries.by_member.get(name),
                transcripts,
                ended_commands: &self.transcripts.ended_commands,
                only_unstarted_call: only_unstarted_call.map(|call| &call.id),
                lead_session: &self.session,
                heartbeats: &self.hook_check.heartbeats,
                is_observed: self.processes.is_lead_alive.is_some(),
                is_unaccounted: is_present && !self.is_roster_readable(),
            };
            if let Some(request) = evidence.call_in_dialog()
                && in_inbox.iter().all(|other| other.id != request.id)
            {
                snapshot.requests.push(Arc::new(request));
            }
            snapshot.requests.extend(in_inbox);
            let said = evidence.said_to_person();
            snapshot.requests.extend(said.into_iter().map(Arc::new));

            let mut member = evidence.member();
            if state != TeamState::Ended {
                // A teammate whose process has died is on the team until the lead removes it.
                member.joined = listed.and_then(|listed| listed.joined);
            }
            snapshot.members.push(member);
        }
    }

    /// Gives evidence of each member that has newly left, and of the mail that it will never read.
    fn note_departures(&mut self, members: &[Member], now: Time) {
        let is_caught_up = !self.has_backlog();
        for member in members {
            if member.is_present() {
                self.departed.remove(&member.name);
                continue;
            }
            if is_caught_up {
                self.message_matcher
                    .give_up_on(&member.name, now, &mut self.findings);
            }
            if self.departed.insert(member.name.clone()) {
                self.findings
                    .add_evidence(Proof::Gone(member.id()), Stage::Done, now);
            }
        }
    }

    fn note_passed_plans(&mut self) {
        for name in &self.names {
            if let Some(summary) = self.message_matcher.mail_summaries.by_member.get(name)
                && let Some(plan) = summary.passed_plan(name)
            {
                self.passed_plans.insert(name.clone(), plan);
            }
        }
    }

    /// Why the hook does not serve this team, if it does not, and the members whose calls it missed.
    fn check_hook(&self, now: Time) -> (Option<HookAbsence>, Vec<AgentName>) {
        let check = &self.hook_check;
        let Some(installed) = check.installed_since(&self.transcripts) else {
            return (Some(HookAbsence::NotInstalled), Vec::new());
        };
        if self.has_ended() {
            return (None, Vec::new());
        }
        let missed = check.missed_members(installed, &self.config, &self.transcripts, now);
        if missed.is_empty() {
            return (None, missed);
        }
        (Some(HookAbsence::Silent), missed)
    }

    fn state(&self, now: Time) -> TeamState {
        if self.has_ended() {
            return TeamState::Ended;
        }
        // If the lead is dead, some teammate has outlived it.
        if self.processes.is_lead_alive.is_some() {
            return TeamState::Live;
        }
        let mut last_sign = self.config.created;
        for activity in self.transcripts.activities() {
            last_sign = last_sign.max(activity.last_row);
        }
        for summary in self.message_matcher.mail_summaries.by_member.values() {
            last_sign = last_sign.max(summary.last_sent);
        }
        match last_sign {
            Some(time) if now - time < RECENT => TeamState::Live,
            _ => TeamState::Unknown,
        }
    }

    fn info(&self, hook_absence: Option<HookAbsence>, now: Time) -> TeamInfo {
        let is_shown =
            self.has_had_teammates() || self.shows_without_teammates || !self.is_roster_readable();
        let sessions = self.transcripts.lead_sessions.iter();
        let mut join_keys: Vec<String> = sessions.map(|id| layout::session_join_key(id)).collect();
        join_keys.push(layout::team_join_key(&self.config.name));
        TeamInfo {
            name: self.config.name.clone(),
            heading: self.heading(),
            system: SYSTEM,
            role: if is_shown { Role::Team } else { Role::Session },
            project: self.config.project.clone(),
            state: self.state(now),
            started: self.config.created,
            join_keys,
            precedence: 0,
            is_reading: self.phase == Phase::FirstReading,
            capabilities: Capabilities {
                mail: true,
                mail_is_not_consent: !self.config.is_from_old_client(),
                task_edits: true,
                status_edits: false,
                tasks_outlive_run: false,
                signals: false,
                hook_text_limit: Some(hook::TEXT_LIMIT),
                refusal_text_limit: Some(hook::REFUSAL_LIMIT),
            },
            hook_status: self.hook_status(hook_absence),
        }
    }

    fn heading(&self) -> Heading {
        let topic = self.transcripts.topic();
        let title = self.session.name.as_ref().or(topic.title());
        Heading {
            title: title.cloned(),
            branch: topic.branch().cloned(),
            is_name_made_up: config::session_prefix(&self.config.name).is_some()
                || !self.config.has_team_folder,
            launch: self.session.launch,
        }
    }

    /// `None` when no hook could recognise this run.
    fn hook_status(&self, absence: Option<HookAbsence>) -> Option<HookStatus> {
        if !self.is_roster_readable() && self.config.held_as.is_none() {
            return None;
        }
        Some(HookStatus {
            absence,
            team_file: self.config_path.clone()?,
            task_list: self.task_lists.lasting_list.clone(),
            keys: hook::run_keys(&self.config),
            wake_file: self.wake_file(),
        })
    }

    fn wake_file(&self) -> Option<PathBuf> {
        let session = self
            .session
            .id
            .as_ref()
            .or(self.config.lead_session.as_ref())?;
        self.mod_records
            .wake_file(session, self.config.lead_process.as_ref()?.pid)
    }
}
