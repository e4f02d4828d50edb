//! Answers a request, by whichever route it has.

use anyhow::{Context, bail, ensure};

use super::{Executor, ON_BEHALF};
use crate::hold::Answer;
use crate::model::{Choice, Digest, Gate, Order, Receipt, Request, RequestKind, Resolution, Route};
use crate::sources::WriteOp;

impl Executor<'_> {
    pub(super) fn answer(
        &mut self,
        id: &str,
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

        let summary = request.outcome(choice);
        let notice = if note.is_empty() {
            format!("{summary}.")
        } else {
            format!("{summary}:\n\n{note}")
        };
        let mut is_told = false;
        let receipt = match &request.route {
            Route::Nowhere(reason) => bail!("request {id} cannot be answered from here: {reason}"),
            Route::Lead => {
                is_told = true;
                self.tell_lead(&notice)?
            }
            Route::Files(part) => self.run(
                *part,
                WriteOp::Answer {
                    request,
                    choice,
                    note,
                },
                request.from.as_ref(),
            ),
            Route::Gate(gate) => {
                let gate = team.gate(gate).context("the gate is no longer there")?;
                ensure!(
                    !choice.lets_through() || gate.status.is_open() || gate.unreviewed,
                    "{} has already been {}",
                    gate.name,
                    gate.status.name()
                );
                is_told = gate.route == Route::Lead;
                if is_told {
                    Receipt {
                        caveat: Some(
                            "No file takes this verdict, so it is up to the lead to act on it.",
                        ),
                        ..self.tell_lead(&notice)?
                    }
                } else {
                    self.run(gate.source, WriteOp::Verdict { gate, choice, note }, None)
                }
            }
            Route::Hook | Route::Prompt | Route::Asker => {
                // A question that is deferred is still given an answer, which says so.
                let runs = choice.lets_through() || request.kind == RequestKind::Question;
                self.settle(
                    request,
                    &Answer::Chosen {
                        choice: choice.clone(),
                        note: note.to_owned(),
                    },
                    runs,
                )
            }
        };

        if self.record_answer(
            request,
            Resolution::Chosen(choice.clone()),
            summary,
            note,
            receipt,
        ) && !is_told
        {
            self.wake(request, choice, note, &notice);
        }
        Ok(())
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
            self.team.id,
            &Order::GateAttempt {
                task: node.task.id.clone(),
            },
        );
        if !choice.lets_through() {
            self.notify(node.task.owner.as_ref(), notice);
            return self.notify(None, notice);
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
