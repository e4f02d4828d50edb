//! Writes the person's decisions: in inboxes, as `wavedeck`, in task files, and on processes.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::RunReader;
use crate::clients::claude::config::Config;
use crate::clients::claude::old_client;
use crate::clients::claude::protocol::Body;
use crate::clients::claude::{inbox, message_matcher, own_message, signal, task_edit};
use crate::files;
use crate::model::{
    AGENT_SHELL, MemberId, Proof, Receipt, Stage, Step, TaskId, Time, Updates, WAVEDECK,
};
use crate::sources::WriteOp;
use crate::sources::fields::join_names;

/// How long a config that was caught half-written is given to become whole.
const CONFIG_REWRITE: Duration = Duration::from_secs(2);
const BETWEEN_READS: Duration = Duration::from_millis(2);

impl RunReader {
    /// A message that is written is added to `updates`, since the client may take it at once.
    pub fn apply(
        &mut self,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        let receipt = self.write(op, now);
        self.report_findings(updates);
        receipt
    }

    fn write(&mut self, op: WriteOp, now: Time) -> anyhow::Result<Receipt> {
        let exists = self.config_path.as_ref().is_some_and(|path| path.exists());
        ensure!(
            exists && !self.has_ended(),
            "team {} has ended",
            self.config.name
        );
        match op {
            WriteOp::Send { to, text, by_agent } => {
                let from = if by_agent { AGENT_SHELL } else { WAVEDECK };
                self.post(from, to, text, now)
            }
            WriteOp::Shutdown { members, step } => {
                let mut receipt = match step {
                    Step::Ask => self.ask_to_leave(members, now)?,
                    Step::Stop => self.tell_lead_of_stop(members, now)?,
                    Step::End => self.end_processes(members)?,
                };
                let departures = members.iter().cloned().map(Proof::Gone);
                receipt.proofs.extend(departures);
                Ok(receipt)
            }
            WriteOp::EditTask { task, edit } => {
                task_edit::edit(self.task_folder(&task.id)?, &task.id, edit)?;
                Ok(Receipt::new(None, Stage::Recorded))
            }
            WriteOp::Verdict { gate, choice, note } => {
                let task = gate.task.as_ref().context("the gate has no task")?;
                let folder = self.task_folder(task)?;
                task_edit::judge(folder, task, gate.status, choice, note, now)?;
                Ok(Receipt::new(None, Stage::Recorded))
            }
            WriteOp::Signal(_) => bail!("Claude Code has no file for a request to pause or stop"),
            WriteOp::Answer { request, .. } => {
                bail!("request {} cannot be answered through an inbox", request.id)
            }
        }
    }

    fn task_folder(&self, id: &TaskId) -> anyhow::Result<&Path> {
        let folder = self.task_lists.folder_of(id);
        folder.context("the task has no file of its own name")
    }

    /// Control messages are the lead's. Only old clients take one from outside.
    fn ask_to_leave(&mut self, members: &[MemberId], now: Time) -> anyhow::Result<Receipt> {
        if !self.config.is_from_old_client() {
            let text = own_message::shutdown_wanted(members);
            let mut receipt = self.post(WAVEDECK, &self.config.lead_id(), &text, now)?;
            if receipt.caveat.is_none() {
                receipt.caveat = Some("It is now up to the lead to send the request.");
            }
            return Ok(receipt);
        }
        for member in members {
            let request = old_client::shutdown_request(member, now);
            self.post(WAVEDECK, member, &request, now)?;
        }
        Ok(Receipt {
            is_message: true,
            ..Receipt::new(None, Stage::Queued)
        })
    }

    fn tell_lead_of_stop(&mut self, members: &[MemberId], now: Time) -> anyhow::Result<Receipt> {
        let notice = format!(
            "The person supervising this team has stopped these teammates, which can now only report: {}. \
             Remove each of them with TaskStop, by name, and do not replace them.",
            join_names(members)
        );
        self.post(WAVEDECK, &self.config.lead_id(), &notice, now)
    }

    fn end_processes(&mut self, members: &[MemberId]) -> anyhow::Result<Receipt> {
        self.is_outdated = true;
        let mut have_exited = true;
        for id in members {
            let member = self.config.member(&id.name());
            let member = member.with_context(|| format!("{id} has left"))?;
            have_exited &= signal::end(&self.config, member)?;
        }
        if have_exited {
            return Ok(Receipt::new(None, Stage::Done));
        }
        Ok(Receipt {
            caveat: Some("It was sent SIGTERM, and has not exited yet."),
            ..Receipt::new(None, Stage::Recorded)
        })
    }

    /// The client rewrites its config in place whenever a teammate in a pane starts or ends a turn,
    /// so a config that could not be read is read again.
    fn is_in_config(&self, id: &MemberId) -> bool {
        let name = id.name();
        if self.is_roster_readable() {
            return self.config.member(&name).is_some();
        }
        let Some(path) = &self.config_path else {
            return false;
        };
        let read = || Config::read(path);
        match files::retry(CONFIG_REWRITE, BETWEEN_READS, read, Result::is_ok) {
            Ok(Some(config)) => config.member(&name).is_some(),
            Ok(None) | Err(_) => false,
        }
    }

    fn post(
        &mut self,
        from: &str,
        to: &MemberId,
        text: &str,
        now: Time,
    ) -> anyhow::Result<Receipt> {
        let is_to_lead = *to == self.config.lead_id();
        ensure!(
            is_to_lead || self.is_in_config(to),
            "{to} has no inbox in team {}",
            self.config.name
        );
        ensure!(self.config.has_team_folder, "this session has no inbox");
        let config_path = self.config_path.as_deref();
        let config_path = config_path.context("the team has no folder")?;
        let posted = inbox::post(
            &old_client::inbox_folder(config_path, to),
            from,
            to,
            text,
            now,
        )?;
        self.message_matcher.take_inbox(
            &to.name(),
            &posted,
            &mut inbox::Bookmarks::default(),
            now,
            &mut self.findings,
        )?;
        self.is_outdated = true;

        let mut receipt = Receipt {
            proofs: vec![message_matcher::proof(to, &Body::read(from, text))],
            is_message: true,
            ..Receipt::new(Some(to.name()), Stage::Queued)
        };
        if is_to_lead {
            receipt.caveat = self.why_lead_reads_late(from);
        }
        Ok(receipt)
    }

    /// What keeps the lead from reading a message from this sender at once, if anything does.
    fn why_lead_reads_late(&self, from: &str) -> Option<&'static str> {
        // The hook brings the person's own messages to a lead that reads no inbox.
        if !self.config.lead_reads_inbox() && from != WAVEDECK {
            Some(
                "A session with no teammates does not read its inbox, so this waits until a \
                 teammate joins.",
            )
        } else if self.session.dialog.is_some() {
            Some("The lead reads no messages until the dialog in its terminal is answered.")
        } else {
            None
        }
    }
}
