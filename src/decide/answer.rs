//! Answers a request, by whichever route it has.

use anyhow::{Context, bail, ensure};

use super::file_answer::{FileAnswer, Target};
use super::{Executor, ON_BEHALF};
use crate::hold::Answer;
use crate::model::{
    Choice, Digest, Gate, Order, Receipt, Request, RequestId, RequestKind, Resolution, Route,
};

impl Executor<'_> {
    pub(super) fn answer(
        &mut self,
        id: &RequestId,
        seen: Digest,
        choice: &Choice,
        note: &str,
    ) -> anyhow::Result<()> {
        let team = self.team;
        let Some(request) = team.request(id) else {
            bail!(
                self.holds.why_closed(id).unwrap_or_else(|| format!(
                    "request {id} has already been answered or withdrawn"
                ))
            );
        };
        ensure!(
            request.version() == seen,
            "request {id} has been revised; read it again"
        );
        ensure!(
            !request.stale,
            "request {id} comes from a file that can no longer be read"
        );
        ensure!(
            request.accepts(choice),
            "request {id} has no choice {choice}"
        );
        ensure!(
            !(choice.needs_note() && note.is_empty()),
            "{choice} needs a note"
        );

        ensure!(
            request.route != Route::Hook
                || !choice.lets_through()
                || Order::length_of(note) <= Order::LONGEST_TEXT,
            "the client cuts an approval's note short: keep it to {} characters, and send the rest as a message",
            Order::LONGEST_TEXT
        );

        let in_files = |target| FileAnswer {
            request: request.clone(),
            target,
            choice: choice.clone(),
            note: note.to_owned(),
        };
        match &request.route {
            Route::Nowhere(reason) => bail!("request {id} cannot be answered from here: {reason}"),
            Route::Lead => self.answer_through_lead(request, choice, note, None)?,
            Route::Files(part) => self.answer_in_files(in_files(Target::Request(*part))),
            Route::Gate(gate) => {
                let gate = team.gate(gate).context("the gate is no longer there")?;
                ensure!(
                    !choice.lets_through() || gate.status.is_open() || gate.unreviewed,
                    "{} has already been {}",
                    gate.name,
                    gate.status.name()
                );
                if gate.route == Route::Lead {
                    let caveat =
                        "No file takes this verdict, so it is up to the lead to act on it.";
                    self.answer_through_lead(request, choice, note, Some(caveat))?;
                } else {
                    self.answer_in_files(in_files(Target::Gate(gate.clone())));
                }
            }
            Route::Hook | Route::Prompt | Route::Asker => {
                // A question that is deferred is still given an answer, which says so.
                let runs = choice.lets_through() || request.kind == RequestKind::Question;
                let answer = Answer::Chosen {
                    choice: choice.clone(),
                    note: note.to_owned(),
                };
                let receipt = self.settle(request, &answer, runs);
                self.record_and_wake(request, choice, note, receipt);
            }
        }
        Ok(())
    }

    fn answer_through_lead(
        &mut self,
        request: &Request,
        choice: &Choice,
        note: &str,
        caveat: Option<&'static str>,
    ) -> anyhow::Result<()> {
        let mut receipt = self.tell_lead(&notice(request, choice, note))?;
        receipt.caveat = caveat.or(receipt.caveat);
        let resolution = Resolution::Chosen(choice.clone());
        self.record_answer(request, resolution, request.outcome(choice), note, receipt);
        Ok(())
    }

    pub(super) fn record_and_wake(
        &mut self,
        request: &Request,
        choice: &Choice,
        note: &str,
        receipt: Receipt,
    ) {
        let resolution = Resolution::Chosen(choice.clone());
        if self.record_answer(request, resolution, request.outcome(choice), note, receipt) {
            self.wake(request, choice, note, &notice(request, choice, note));
        }
    }

    /// Only a hook wakes its agent by itself.
    fn wake(&mut self, request: &Request, choice: &Choice, note: &str, notice: &str) {
        let team = self.team;
        match &request.route {
            Route::Gate(gate) => {
                if let Some(gate) = team.gate(gate) {
                    self.announce_verdict(gate, choice, notice);
                }
            }
            // It is for the lead to act on a dispute or a failure, not for its parties.
            Route::Files(_)
                if matches!(request.kind, RequestKind::Dispute | RequestKind::Failure) =>
            {
                self.notify(None, notice);
            }
            Route::Files(_) => self.notify(request.from.as_ref(), notice),
            Route::Asker => {
                let asker = request.from.as_ref().and_then(|name| team.member(name));
                let asker = asker.filter(|asker| asker.is_present());
                if let Some(asker) = asker {
                    self.send_notice(asker, &format!("{ON_BEHALF} {notice}"));
                }
                // The other side of a dispute is not known, and the lead can tell it.
                if asker.is_none() || request.kind == RequestKind::Dispute {
                    self.notify(None, notice);
                }
            }
            // The client has no way to pass on a note with a permission.
            Route::Prompt
                if request.yes_and_no().is_some()
                    && choice.lets_through()
                    && !note.is_empty()
                    && !request.details.carries_note =>
            {
                self.notify(request.from.as_ref(), notice);
            }
            Route::Hook | Route::Prompt | Route::Lead | Route::Nowhere(_) => {}
        }
    }

    fn announce_verdict(&mut self, gate: &Gate, choice: &Choice, notice: &str) {
        let graph = &self.team.graph;
        let Some(node) = gate.task.as_ref().and_then(|id| graph.task(id)) else {
            return self.notify(None, notice);
        };
        _ = self.holds.lift(
            self.team.id.first_part(),
            &Order::GateAttempt {
                task: node.task.id.clone(),
            },
        );
        if !choice.lets_through() {
            let notice = format!(
                "{notice}\n\nMake each fix a task that blocks {}. The person is asked again once those are completed.",
                node.task.tag()
            );
            self.notify(node.task.owner.as_ref(), &notice);
            return self.notify(None, &notice);
        }
        let dependants = node.dependants.iter().map(|&index| &graph.tasks[index]);
        let mut freed: Vec<_> = dependants
            .filter(|other| other.status.is_open() && graph.waiting_on(other).count() == 1)
            .collect();
        freed.sort_by_key(|other| &other.task.owner);
        for tasks in freed.chunk_by(|a, b| a.task.owner == b.task.owner) {
            let labels: Vec<String> = tasks.iter().map(|other| other.task.label()).collect();
            self.notify(
                tasks[0].task.owner.as_ref(),
                &format!("{notice}\n\nNow free to start: {}.", labels.join(", ")),
            );
        }
        if freed.is_empty() {
            self.notify(None, notice);
        }
    }
}

/// What an agent is told that the person did.
fn notice(request: &Request, choice: &Choice, note: &str) -> String {
    let summary = request.outcome(choice);
    if note.is_empty() {
        format!("{summary}.")
    } else {
        format!("{summary}:\n\n{note}")
    }
}
