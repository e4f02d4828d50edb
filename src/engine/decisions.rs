//! Passes a person's decisions to the executor, and keeps their record.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::{Engine, Finished, Mode, now};
use crate::decide::{self, CommandWrite, Executor};
use crate::files::ChangedPaths;
use crate::hold::PendingRequest;
use crate::model::{
    Decision, Delivery, Difference, Receipt, Request, RequestId, Team, TeamId, Updates,
};
use crate::sources::Source;
use crate::systems;

/// An error means that the decision made no sense, and that nothing was tried.
pub type Outcome = anyhow::Result<Vec<Delivery>>;

/// A decision whose framework's command has run on the worker.
pub struct CommandResult {
    decision: Decision,
    /// The team as it was when the decision was checked.
    team: Arc<Team>,
    write: CommandWrite,
    /// The worker had the source while the command ran.
    source: Box<dyn Source>,
    updates: Updates,
    receipt: Receipt,
}

impl Engine {
    /// Applies a decision, and waits until it is finished and the journal has it.
    pub fn decide(&mut self, decision: &Decision) -> Outcome {
        self.start_decision(decision.clone());
        self.finish_commands();
        self.finish_journal_writes();
        self.publish();
        let (_, outcome) = self
            .finished_decisions
            .pop()
            .context("the decision was not finished")?;
        outcome
    }

    /// Starts applying a decision. The outcome is put in `finished_decisions`: at once, or when the
    /// framework's command has ended.
    pub(super) fn start_decision(&mut self, decision: Decision) {
        let team = match self.team_to_decide_for(&decision) {
            Ok(team) => team,
            Err(error) => {
                self.finished_decisions.push((decision, Err(error)));
                return;
            }
        };
        let mut executor = self.executor(&team);
        let checked = executor.apply(&decision.act);
        let Executor {
            updates,
            deliveries,
            sent_comments,
            command_write,
            ..
        } = executor;
        self.remove_sent_comments(team.id, &sent_comments);
        match command_write {
            Some(write) => self.start_command(decision, team, write),
            None => {
                self.record_decision(updates, &deliveries);
                self.finished_decisions
                    .push((decision, checked.map(|()| deliveries)));
            }
        }
    }

    fn team_to_decide_for(&self, decision: &Decision) -> anyhow::Result<Arc<Team>> {
        ensure!(
            self.mode != Mode::Look,
            "wavedeck was started with --read-only"
        );
        let team = self.board.team(decision.team);
        Ok(team.context("the team is no longer there")?.clone())
    }

    fn executor<'a>(&'a mut self, team: &'a Team) -> Executor<'a> {
        let user = self.user.clone();
        let mut executor = Executor::new(team, &mut self.sources, &self.holds, now(), user);
        executor.is_command_running = self.command_runner.is_busy();
        executor
    }

    /// Lends the source to the worker. Its part of the board stands still until it is back.
    fn start_command(&mut self, decision: Decision, team: Arc<Team>, write: CommandWrite) {
        let part = write.part();
        let Some(index) = self
            .sources
            .iter()
            .position(|source| source.owns_part(part))
        else {
            let error = anyhow::anyhow!("the team has ended");
            self.finished_decisions.push((decision, Err(error)));
            return;
        };
        let mut source = self.sources.remove(index);
        self.command_runner.start(move |()| {
            let mut updates = Updates::default();
            let receipt = write.write(&mut *source, now(), &mut updates);
            Finished::CommandRan(CommandResult {
                decision,
                team,
                write,
                source,
                updates,
                receipt,
            })
        });
    }

    pub(super) fn apply_command_result(&mut self, mut result: CommandResult) {
        self.command_runner.finish_job();
        // The source has missed every file event since it was lent.
        let everywhere = ChangedPaths::everywhere();
        result
            .source
            .refresh(&everywhere, now(), &mut result.updates);
        self.sources.push(result.source);

        let mut executor = self.executor(&result.team);
        executor.updates = result.updates;
        executor.finish_command_write(&result.write, result.receipt);
        executor.follow_up(&result.decision.act);
        let Executor {
            updates,
            deliveries,
            sent_comments,
            ..
        } = executor;
        self.remove_sent_comments(result.team.id, &sent_comments);
        self.record_decision(updates, &deliveries);
        self.finished_decisions
            .push((result.decision, Ok(deliveries)));
    }

    /// Waits until no framework's command is running.
    pub(super) fn finish_commands(&mut self) {
        while self.command_runner.is_busy() {
            self.receive(Duration::MAX);
        }
    }

    /// Puts what a decision wrote on the board and in the journal.
    fn record_decision(&mut self, updates: Updates, deliveries: &[Delivery]) {
        for delivery in deliveries {
            let stage = delivery.receipt.stage.name();
            tracing::info!(team = %delivery.team, stage, "{}", delivery.summary);
            self.tracker.follow(delivery);
        }
        self.record_deliveries(deliveries);
        // A dashboard records every change. A subcommand records only the mail that it has sent.
        if self.mode == Mode::Decide {
            for (part, update) in &updates.parts {
                let sent = Difference {
                    messages: update.mail.messages.clone(),
                    ..Difference::default()
                };
                self.journal_writer.record_history(part.run(), sent);
            }
        }
        self.apply_updates(
            updates,
            &ChangedPaths::at([systems::hold_folder(&self.scope)]),
        );
        self.journal_writer.announce();
        self.journal_writer.start();
    }

    /// Shows decisions that are new or have got further, and queues them for the journal.
    pub(super) fn record_deliveries(&mut self, deliveries: &[Delivery]) {
        if self.mode != Mode::Look && !deliveries.is_empty() {
            self.journal_writer.save_decisions(deliveries);
        }
        for delivery in deliveries {
            self.store.record(delivery.clone());
        }
    }

    /// Only a dashboard enforces budgets, since only it keeps counting.
    pub(super) fn enforce_budgets(&mut self) {
        if self.mode != Mode::Supervise {
            return;
        }
        let mut has_changed = false;
        for team in &self.board.teams {
            has_changed |= decide::enforce_budgets(team, &self.holds, now());
        }
        if has_changed {
            self.update_holds_and_publish(
                Vec::new(),
                &ChangedPaths::at([systems::hold_folder(&self.scope)]),
            );
        }
    }

    /// Puts an agent's request before the person.
    pub fn raise(&self, team: TeamId, request: &Request) -> anyhow::Result<PendingRequest> {
        self.holds.open_request(team.first_part(), request)
    }

    /// Why a request that is not on the board cannot be answered, if it was ever there.
    pub fn why_closed(&self, request: &RequestId) -> Option<String> {
        if let Some(reason) = self.holds.why_closed(request) {
            return Some(reason);
        }
        let summary = &self.tracker.answer_to(request)?.summary;
        Some(format!(
            "the request has already been answered: you {summary}"
        ))
    }
}
