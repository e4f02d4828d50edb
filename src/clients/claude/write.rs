//! Carries out the person's decisions: in inboxes, as `wavedeck`, in task files, and on processes.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use super::config::Config;
use super::protocol::{self, Body};
use super::run::Run;
use super::{inbox, message_matcher, signal, task_edit};
use crate::model::{
    AGENT_SHELL, AgentName, Change, MemberId, Proof, Receipt, Stage, Step, TaskId, Time, WAVEDECK,
};
use crate::sources::WriteOp;
use crate::sources::fields::names;

impl Run {
    pub fn apply(
        &mut self,
        op: WriteOp,
        now: Time,
        out: &mut Vec<Change>,
    ) -> anyhow::Result<Receipt> {
        let exists = self.config_path.as_ref().is_some_and(|path| path.exists());
        ensure!(
            exists && !self.has_ended(),
            "team {} has ended",
            self.config.name
        );
        match op {
            WriteOp::Send { to, text, by_agent } => self.post_as(
                if by_agent { AGENT_SHELL } else { WAVEDECK },
                to,
                text,
                now,
                out,
            ),
            WriteOp::Shutdown {
                members,
                step: Step::Ask,
            } => self.ask_to_leave(members, now, out),
            WriteOp::Shutdown {
                members,
                step: Step::Stop,
            } => {
                let notice = format!(
                    "The person supervising this team has stopped these teammates, which can now only report: {}. \
                     Remove each of them with TaskStop, by name, and do not replace them.",
                    names(members)
                );
                let receipt = self.post(&self.config.lead_id(), &notice, now, out)?;
                Ok(Receipt {
                    proofs: [receipt.proofs.clone(), departures(members)].concat(),
                    ..receipt
                })
            }
            WriteOp::Shutdown {
                members,
                step: Step::End,
            } => self.end(members),
            WriteOp::EditTask { task, edit } => {
                task_edit::edit(self.task_folder(&task.id)?, &task.id, edit)
                    .map(|()| Receipt::new(None, Stage::Recorded))
            }
            WriteOp::Verdict { gate, choice, note } => {
                let task = gate.task.as_ref().context("the gate has no task")?;
                task_edit::judge(
                    self.task_folder(task)?,
                    task,
                    gate.status,
                    choice,
                    note,
                    now,
                )
                .map(|()| Receipt::new(None, Stage::Recorded))
            }
            WriteOp::Signal(_) => bail!("Claude Code takes no signal"),
            WriteOp::Answer { request, .. } => {
                bail!("request {} cannot be answered through an inbox", request.id)
            }
        }
    }

    fn task_folder(&self, id: &TaskId) -> anyhow::Result<&Path> {
        Ok(self
            .task_lists
            .iter()
            .find(|list| list.has(id))
            .context("the task has no file of its own name")?
            .path())
    }

    fn end(&mut self, members: &[MemberId]) -> anyhow::Result<Receipt> {
        self.dirty = true;
        let mut have_exited = true;
        for name in members {
            have_exited &= signal::end(
                &self.config,
                self.config
                    .member(&name.name())
                    .with_context(|| format!("{name} has left"))?,
            )?;
        }
        let stage = if have_exited {
            Stage::Done
        } else {
            Stage::Recorded
        };
        let caveat = (!have_exited).then_some("It was sent SIGTERM, and has not exited yet.");
        Ok(Receipt {
            proofs: departures(members),
            caveat,
            ..Receipt::new(None, stage)
        })
    }

    /// Control messages are the lead's. Only old clients take one from outside.
    fn ask_to_leave(
        &mut self,
        members: &[MemberId],
        now: Time,
        out: &mut Vec<Change>,
    ) -> anyhow::Result<Receipt> {
        let mut receipt = Receipt {
            is_message: true,
            ..Receipt::new(None, Stage::Queued)
        };
        if self.config.is_from_old_client() {
            for member in members {
                let request = serde_json::json!({
                    "type": "shutdown_request",
                    "requestId": format!("shutdown-{}@{member}", now.0),
                    "from": WAVEDECK,
                    "reason": "the person supervising the team asks for it",
                    "timestamp": now.rfc3339(),
                });
                self.post(member, &request.to_string(), now, out)?;
            }
        } else {
            receipt = self.post(
                &self.config.lead_id(),
                &protocol::shutdown_wanted(members),
                now,
                out,
            )?;
            receipt.caveat = receipt
                .caveat
                .or(Some("It is now up to the lead to send the request."));
        }
        receipt.proofs.extend(departures(members));
        Ok(receipt)
    }

    /// The client rewrites its config in place whenever a teammate in a pane starts or ends a turn.
    /// A config that was caught in that moment is given two seconds to become whole.
    fn is_enrolled(&self, name: &AgentName) -> bool {
        let Some(path) = self
            .config_path
            .as_ref()
            .filter(|_| self.config.members.is_empty())
        else {
            return self.config.member(name).is_some();
        };
        let started = Instant::now();
        loop {
            match Config::read(path) {
                Err(_) if started.elapsed().as_secs() < 2 => {
                    std::thread::sleep(Duration::from_millis(2))
                }
                read => {
                    return read.is_ok_and(|config| {
                        config.is_some_and(|config| config.member(name).is_some())
                    });
                }
            }
        }
    }

    fn post(
        &mut self,
        to: &MemberId,
        text: &str,
        now: Time,
        out: &mut Vec<Change>,
    ) -> anyhow::Result<Receipt> {
        self.post_as(WAVEDECK, to, text, now, out)
    }

    fn post_as(
        &mut self,
        from: &str,
        to: &MemberId,
        text: &str,
        now: Time,
        out: &mut Vec<Change>,
    ) -> anyhow::Result<Receipt> {
        let is_lead = *to == self.config.lead_id();
        ensure!(
            is_lead || self.is_enrolled(&to.name()),
            "{to} has no inbox in team {}",
            self.config.name
        );
        let config_path = self
            .config_path
            .as_deref()
            .context("the team has no folder")?;
        let posted = inbox::post(&inbox::folder_in_use(config_path, to), from, to, text, now)?;
        self.message_matcher.take_inbox(
            &to.name(),
            &posted,
            &mut inbox::Bookmarks::default(),
            now,
            out,
        )?;
        self.dirty = true;

        let is_alone =
            self.config.teammates().next().is_none() && !self.config.is_from_old_client();
        let caveat = match &self.session.dialog {
            _ if is_lead && is_alone && from != WAVEDECK => {
                Some("A lead with no teammates reads no inbox, so this waits until one joins.")
            }
            _ if is_lead && is_alone => Some(
                "A lead with no teammates reads no inbox, so this waits for its next tool call.",
            ),
            Some(_) if is_lead => {
                Some("The lead reads no mail until the dialog in its terminal is answered.")
            }
            _ => None,
        };
        let proofs = vec![message_matcher::proof(to, &Body::read(from, text))];
        Ok(Receipt {
            proofs,
            caveat,
            is_message: true,
            ..Receipt::new(Some(to.name()), Stage::Queued)
        })
    }
}

fn departures(members: &[MemberId]) -> Vec<Proof> {
    members.iter().cloned().map(Proof::Gone).collect()
}
