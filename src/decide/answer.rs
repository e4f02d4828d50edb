//! Writes the answer to a request, and wakes whoever must notice it.

use std::sync::Arc;

use super::Executor;
use super::file_answer::{FileAnswer, Target};
use super::messages::on_behalf;
use crate::hold;
use crate::insight;
use crate::model::{
    AgentName, Choice, Gate, Grant, Member, Order, Origin, Proof, Receipt, Request, RequestKind,
    Resolution, Route, Stage, TaskNode, Team,
};
use crate::rules::act::{Answer, Destination};

impl Executor<'_> {
    pub(super) fn answer(&mut self, answer: Answer) {
        let Answer {
            request,
            choice,
            ref note,
            ref destination,
            ..
        } = answer;
        let for_files = |target| FileAnswer {
            request: Arc::clone(request),
            target,
            choice: choice.clone(),
            note: note.to_owned(),
        };
        match destination {
            Destination::HoldFolder => self.answer_waiting(&answer),
            Destination::RequestFiles(part) => {
                self.answer_in_files(for_files(Target::Request(*part)))
            }
            Destination::GateFiles(gate) => {
                self.answer_in_files(for_files(Target::Gate(Arc::clone(gate))))
            }
            // `rules::act::check` has turned any such answer into another act.
            Destination::Budget(_) => {}
            Destination::Lead(lead) => self.answer_through_lead(lead, request, choice, note),
            Destination::Author(author) => self.answer_author(author, request, choice, note),
        }
    }

    /// Answers a request in the hold folder, and the other prompts that the answer settles.
    fn answer_waiting(&mut self, answer: &Answer) {
        let Answer {
            request,
            choice,
            ref note,
            grant,
            ..
        } = *answer;
        let granted = match (grant, &request.details.rule) {
            (Some(Grant::Rule(scope)), Some(rule)) => {
                format!(", and from now on {rule} in this {scope}")
            }
            (Some(Grant::Mode(mode)), _) => format!(", with the permission mode {mode}"),
            _ => String::new(),
        };
        let was_written = self.answer_one(request, choice, note, grant, &granted);
        for other in &answer.identical {
            self.answer_one(other, choice, note, None, "");
        }
        // The rule is added only by the first answer, and nothing is covered without it.
        if was_written {
            for other in &answer.covered {
                self.answer_one(other, choice, "", None, ", which the new rule covers");
            }
        }
    }

    /// Says whether the answer was written. `remark` ends the summary of what the person did.
    fn answer_one(
        &mut self,
        request: &Request,
        choice: &Choice,
        note: &str,
        grant: Option<&Grant>,
        remark: &str,
    ) -> bool {
        // A question that is deferred is still given an answer, which says so.
        let call_runs = choice.lets_through() || request.kind == RequestKind::Question;
        let answer = hold::Answer::Chosen {
            choice: choice.clone(),
            note: note.to_owned(),
            grant: grant.cloned(),
        };
        let mut receipt = self.answer_in_hold_folder(request, &answer, call_runs);
        if answer.hands_back() {
            // What becomes of the call is decided in the dialog, and proves nothing about this.
            receipt
                .proofs
                .retain(|proof| matches!(proof, Proof::Hook(_)));
            receipt.caveat = Some("Answer it in the lead's terminal.");
        }
        let resolution = Resolution::Chosen(choice.clone());
        let summary = request.outcome(choice) + remark;
        let index = self.deliveries.len();
        let delivery = self.record_answer(request, resolution, summary, note, receipt);
        let was_written = delivery.was_written();
        if was_written {
            self.wake(request, choice, note);
            // No hook waits for this answer, so the notice is what brings it to the agent.
            if request.route == Route::Asker {
                self.follow_notices_of(index);
            }
        }
        was_written
    }

    /// An answer in words is an ordinary message. Any other choice only takes the request off the queue.
    fn answer_author(&mut self, author: &Member, request: &Request, choice: &Choice, note: &str) {
        let resolution = Resolution::Chosen(choice.clone());
        if *choice == Choice::Answer {
            let receipt = self.post_persons_words(author, note, false);
            if request.kind == RequestKind::Reply {
                let summary = format!("message to {}", author.name);
                self.record_answer(request, Resolution::WroteBack, summary, note, receipt);
            } else {
                self.record_answer(request, resolution, request.outcome(choice), note, receipt);
            }
            return;
        }
        let mut receipt = Receipt::new(None, Stage::Done);
        if request.kind != RequestKind::Reply {
            self.record_answer(request, resolution, request.outcome(choice), "", receipt);
            return;
        }
        // The reply is in Messages already, and having read it needs no line there.
        receipt.is_message = true;
        let summary = format!("read the reply from {}", author.name);
        let delivery = self.record_answer(request, resolution, summary, "", receipt);
        delivery.origin = Origin::Reading;
    }

    /// `call_runs` says whether the tool call that waits on the request should then be seen to run.
    pub(super) fn answer_in_hold_folder(
        &self,
        request: &Request,
        answer: &hold::Answer,
        call_runs: bool,
    ) -> Receipt {
        if let Err(cause) = self.holds.answer(&request.id, answer) {
            return Receipt::failed(request.from.clone(), &cause);
        }
        let mut receipt = Receipt::new(request.from.clone(), Stage::Recorded);
        if let Some(call) = request.call.clone() {
            receipt.proofs.push(if call_runs {
                Proof::Allowed(call)
            } else {
                Proof::Refused(call)
            });
        }
        receipt.proofs.push(Proof::Hook((&request.id).into()));
        receipt
    }

    /// The message to the lead is the decision itself, and is followed as such.
    fn answer_through_lead(
        &mut self,
        lead: &Member,
        request: &Request,
        choice: &Choice,
        note: &str,
    ) {
        let team = self.team;
        let notice = notice(request, choice, note);
        let gate = match &request.route {
            Route::Gate(id) => team.gate(id),
            _ => None,
        };
        let settled = gate.map_or(Ok(()), |gate| {
            self.apply_verdict_to_held_calls(gate, choice)
        });
        let mut receipt = match &settled {
            Ok(()) => self.post(lead, &on_behalf(&notice), false),
            Err(cause) => Receipt::failed(None, cause),
        };
        if gate.is_some_and(|gate| !team.is_held(gate)) {
            receipt.caveat = Some(
                "The framework has no file for this verdict, so it is up to the lead to act on it.",
            );
        }
        let resolution = Resolution::Chosen(choice.clone());
        let delivery =
            self.record_answer(request, resolution, request.outcome(choice), note, receipt);
        if delivery.was_written()
            && let Some(gate) = gate
        {
            self.tell_stopped_agents(gate, choice, &notice);
            self.tell_owners_of_failed_work(gate, choice, &notice);
        }
    }

    pub(super) fn record_and_wake(
        &mut self,
        request: &Request,
        choice: &Choice,
        note: &str,
        receipt: Receipt,
    ) {
        let resolution = Resolution::Chosen(choice.clone());
        let index = self.deliveries.len();
        let delivery =
            self.record_answer(request, resolution, request.outcome(choice), note, receipt);
        if delivery.was_written() {
            self.wake(request, choice, note);
            self.follow_notices_of(index);
        }
    }

    /// Only a hook wakes its agent by itself. Anyone else needs a message.
    fn wake(&mut self, request: &Request, choice: &Choice, note: &str) {
        let team = self.team;
        let notice = &notice(request, choice, note);
        match &request.route {
            Route::Gate(id) => {
                if let Some(gate) = team.gate(id) {
                    self.write_to_parent_gate(gate, choice, note);
                    self.follow_written_verdict(gate, choice, notice);
                    self.announce_verdict(gate, choice, notice);
                }
            }
            Route::Files(_) => match request.kind {
                // It is for the lead to act on a dispute or a failure, not for its parties.
                RequestKind::Dispute | RequestKind::Failure => self.notify_lead(notice),
                RequestKind::Plan
                | RequestKind::Permission
                | RequestKind::Question
                | RequestKind::Escalation
                | RequestKind::Budget
                | RequestKind::Reply
                | RequestKind::Gate => self.notify(responsible_for(team, request), notice),
            },
            Route::Asker => {
                let asker = team.author(request).filter(|asker| asker.is_present());
                if let Some(asker) = asker {
                    self.send_notice(asker, notice);
                }
                // The other side of a dispute is not known, and the lead can tell it.
                if asker.is_none() || request.kind == RequestKind::Dispute {
                    self.notify_lead(notice);
                }
            }
            Route::Prompt => {
                // The client cannot always pass on a note with an approval.
                let is_approval = request.yes_and_no().is_some() && choice.lets_through();
                if is_approval && !note.is_empty() && !request.details.hook_delivers_note {
                    self.notify(request.from.as_ref(), notice);
                }
            }
            Route::Hook | Route::Budget(_) | Route::Lead | Route::Message | Route::Nowhere(_) => {}
        }
    }

    fn announce_verdict(&mut self, gate: &Gate, choice: &Choice, notice: &str) {
        let graph = &self.team.graph;
        let Some(node) = gate.task.as_ref().and_then(|id| graph.task(id)) else {
            self.tell_owners_of_failed_work(gate, choice, notice);
            return self.notify_lead(notice);
        };
        let attempt = Order::GateAttempt {
            task: node.task.id.clone(),
        };
        _ = self.holds.lift_order(self.part_for_orders(), &attempt);
        // An agent that the checks have refused was told to wait for this verdict.
        if let Some(attempt) = insight::refused_attempt(self.team, gate) {
            self.notify(Some(&attempt.by), notice);
        }
        if choice.lets_through() {
            self.tell_builder(gate, node, notice);
            return self.announce_freed_tasks(node, notice);
        }
        if gate.parent.is_some() {
            let notice = format!("{notice}\n\nFix it, and then complete the task again.");
            return self.tell_builder(gate, node, &notice);
        }
        if !node.is_gate && insight::refused_attempt(self.team, gate).is_some() {
            return;
        }
        self.tell_owners_of_failed_work(gate, choice, notice);
        let notice = format!(
            "{notice}\n\nMake each fix a task that blocks {}, unless one was reopened for it. \
             The person is asked again once those are completed.",
            node.task.tag()
        );
        self.notify(node.task.owner.as_ref(), &notice);
        self.notify_lead(&notice);
    }

    /// The lead is left out, since it is told of every failure.
    fn tell_owners_of_failed_work(&mut self, gate: &Gate, choice: &Choice, notice: &str) {
        if choice.lets_through() {
            return;
        }
        let team = self.team;
        for node in gate.work.iter().filter_map(|id| team.graph.task(id)) {
            if let Some(owner) = node.task.owner.as_ref().and_then(|name| team.member(name))
                && team.can_wake(owner)
                && !owner.is_lead
            {
                self.send_notice(owner, notice);
            }
        }
    }

    /// Tells each owner which of its tasks waited only for this gate.
    fn announce_freed_tasks(&mut self, gate: &TaskNode, notice: &str) {
        let graph = &self.team.graph;
        let mut freed: Vec<&TaskNode> = gate
            .dependants
            .iter()
            .map(|&index| &graph.tasks[index])
            .filter(|node| node.status.is_open() && graph.waiting_on(node).count() == 1)
            .collect();
        if freed.is_empty() {
            return self.notify_lead(notice);
        }
        freed.sort_by_key(|node| &node.task.owner);
        for tasks in freed.chunk_by(|a, b| a.task.owner == b.task.owner) {
            let labels: Vec<String> = tasks.iter().map(|node| node.task.label()).collect();
            let notice = format!("{notice}\n\nNow free to start: {}.", labels.join(", "));
            self.notify(tasks[0].task.owner.as_ref(), &notice);
        }
    }
}

/// The request's author, or else the owner of its task. A framework may know an agent by a name
/// that no message reaches.
fn responsible_for<'a>(team: &'a Team, request: &'a Request) -> Option<&'a AgentName> {
    if team
        .author(request)
        .is_some_and(|author| team.can_wake(author))
    {
        return request.from.as_ref();
    }
    team.graph.task(request.task.as_ref()?)?.task.owner.as_ref()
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
