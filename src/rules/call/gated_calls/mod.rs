//! Refuses the calls that a framework's held gate stands in front of.
//!
//! The order says which calls those are, so no framework's files are read. A command is judged by
//! its words alone, as in `guard`.

#[cfg(test)]
mod tests;

use super::checks::DueChecks;
use super::{Action, NewStatus, Next, OrderWrite, Refusal, Situation, TaskUpdate, Who};
use crate::model::{
    AgentName, CommandPattern, GatedCall, HeldCalls, Order, SeenCall, Task, TaskId, Text,
    split_title,
};

pub(super) fn check(situation: &Situation, writes: &mut Vec<OrderWrite>) -> Option<Next> {
    for held in situation.orders.held_calls() {
        let mut gate = HeldGate {
            situation,
            held,
            writes,
        };
        match gate.check() {
            Ok(None) => {}
            Ok(Some(next)) => return Some(next),
            Err(cause) => return Some(Next::refuse(Refusal::NotChecked { cause })),
        }
    }
    None
}

/// `None` if the gate has no say in the call. It fails if a task that matters cannot be read.
type Outcome = Result<Option<Next>, String>;

struct HeldGate<'a> {
    situation: &'a Situation<'a>,
    held: &'a HeldCalls,
    writes: &'a mut Vec<OrderWrite>,
}

impl HeldGate<'_> {
    fn check(&mut self) -> Outcome {
        for gated in &self.held.calls.list {
            let next = match (gated, &self.situation.call.action) {
                (GatedCall::Completion { agents, ids }, Action::UpdateTask(update)) => {
                    self.completion(update, agents, ids)?
                }
                (GatedCall::LaterTasks(later), Action::UpdateTask(update)) => {
                    self.later_task(update, later)?
                }
                (
                    GatedCall::NextAgents {
                        later_work,
                        reviewer,
                    },
                    Action::StartAgent { title, agent_type },
                ) if !agent_type.ends_with(reviewer.as_str()) => {
                    self.next_agent(title, later_work)?
                }
                (GatedCall::Command(pattern), Action::RunCommand { .. }) => {
                    self.command(pattern)?
                }
                (
                    GatedCall::LastCommand {
                        command,
                        items,
                        unfinished,
                        cancellations,
                    },
                    Action::RunCommand { .. },
                ) => self.last_command(command, items, unfinished, cancellations)?,
                _ => None,
            };
            if next.is_some() {
                return Ok(next);
            }
        }
        Ok(None)
    }

    /// The task becomes a held gate itself, which only the person's verdict then closes.
    fn completion(&mut self, update: &TaskUpdate, agents: &[AgentName], ids: &[TaskId]) -> Outcome {
        let facts = self.situation.facts;
        let (Some(id), Some(NewStatus::Completed | NewStatus::Deleted)) =
            (&update.task, update.status)
        else {
            return Ok(None);
        };
        let Some(task) = facts.task(id)?.filter(|task| task.status.is_open()) else {
            return Ok(None);
        };
        let is_listed = |name: &str| agents.iter().any(|agent| agent.eq_ignore_ascii_case(name));
        let is_gated = task.owner.as_deref().is_some_and(is_listed)
            || is_listed(&self.situation.caller.id)
            || split_title(&task.title).is_some_and(|(id, _)| has_id(ids, id));
        if !is_gated {
            return Ok(None);
        }

        self.record(id.to_text(), true);
        self.writes.push(OrderWrite::Give(Order::Gate {
            task: Some(id.clone()),
        }));
        self.writes
            .push(OrderWrite::Give(Order::GateAttempt { task: id.clone() }));
        let due = DueChecks::for_task(&task, facts.checks()?);
        self.check_then_refuse(due, Refusal::AwaitsVerdict { task: task.label() })
    }

    fn later_task(&mut self, update: &TaskUpdate, later: &[TaskId]) -> Outcome {
        let advances = !matches!(update.status, None | Some(NewStatus::Pending));
        let Some(id) = update.task.as_ref().filter(|id| later.contains(id)) else {
            return Ok(None);
        };
        if !advances || self.has_ended()? {
            return Ok(None);
        }
        let Some(task) = self.situation.facts.task(id)? else {
            return Ok(None);
        };
        let refusal = Refusal::BehindHeldGate {
            task: task.label(),
            gate: self.held.name.to_string(),
        };
        // A gate that has a task comes before the person when an agent tries to complete that task.
        if self.held.task.is_some() {
            return Ok(Some(Next::refuse(refusal)));
        }
        self.stop_at_gate(Text::default(), refusal)
    }

    fn next_agent(&mut self, title: &str, later_work: &[TaskId]) -> Outcome {
        let caller = self.situation.caller;
        if caller.who == Who::Teammate || caller.subagent.is_some() || self.has_ended()? {
            return Ok(None);
        }
        let mut words = title.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        let refusal = Refusal::StartsWorkBehindGate {
            gate: self.held.name.to_string(),
        };
        let names_later_work = words.any(|word| has_id(later_work, word));
        if self.is_work_done()? || (names_later_work && self.held.task.is_none()) {
            return self.stop_at_gate(Text::default(), refusal);
        }
        if !names_later_work {
            return Ok(None);
        }
        // The checks would say nothing about a wave that is still being built.
        self.record(Text::default(), true);
        Ok(Some(Next::refuse(refusal)))
    }

    fn command(&mut self, pattern: &CommandPattern) -> Outcome {
        let commands = self.situation.facts.commands();
        let fits: Vec<Fit> = commands.iter().map(|words| fit(pattern, words)).collect();
        if fits.iter().all(|fit| *fit == Fit::No) || self.has_ended()? {
            return Ok(None);
        }
        if fits.contains(&Fit::Yes(None)) {
            return self.stop_command(Text::default());
        }
        Ok(Some(self.refuse_unclear(pattern)))
    }

    fn last_command(
        &mut self,
        command: &CommandPattern,
        items: &[Text],
        unfinished: &[Text],
        cancellations: &[CommandPattern],
    ) -> Outcome {
        let listed = |item: &str| items.iter().find(|listed| listed.as_str() == item);
        let mut submitted = Vec::new();
        let mut cancelled = Vec::new();
        for words in &self.situation.facts.commands() {
            match fit(command, words) {
                Fit::Yes(Some(item)) => submitted.extend(listed(item)),
                Fit::Unclear => return Ok(Some(self.refuse_unclear(command))),
                Fit::Yes(None) | Fit::No => {}
            }
            for pattern in cancellations {
                if let Fit::Yes(Some(item)) = fit(pattern, words) {
                    cancelled.extend(listed(item));
                }
            }
        }

        let orders = self.situation.orders;
        let gate = &self.held.gate;
        let was_seen = |item: &Text| orders.calls_seen_at(gate).any(|seen| seen.item == *item);
        // Each hook records its call before it looks, so two at once cannot both miss the other.
        let mut new = [&submitted[..], &cancelled].concat();
        new.retain(|item| !was_seen(item));
        if !new.is_empty() {
            for item in new {
                self.record(item.clone(), false);
            }
            return Ok(Some(Next::DecideAgain));
        }
        match submitted.last() {
            Some(&item) if unfinished.iter().all(was_seen) => self.stop_command(item.clone()),
            _ => Ok(None),
        }
    }

    fn gate_task(&self) -> Result<Option<Task>, String> {
        match &self.held.task {
            Some(id) => self.situation.facts.task(id),
            None => Ok(None),
        }
    }

    fn has_ended(&self) -> Result<bool, String> {
        Ok(self.gate_task()?.is_some_and(|task| !task.status.is_open()))
    }

    fn is_work_done(&self) -> Result<bool, String> {
        let Some(gate) = self.gate_task()? else {
            return Ok(false);
        };
        for id in &gate.blocked_by {
            let blocker = self.situation.facts.task(id)?;
            if blocker.is_some_and(|blocker| blocker.status.is_open()) {
                return Ok(false);
            }
        }
        Ok(!gate.blocked_by.is_empty())
    }

    fn stop_command(&mut self, item: Text) -> Outcome {
        let gate = self.held.name.to_string();
        self.stop_at_gate(item, Refusal::CommandBehindGate { gate })
    }

    /// Puts the gate before the person, and refuses the call that would go past it.
    fn stop_at_gate(&mut self, item: Text, refusal: Refusal) -> Outcome {
        self.record(item, true);
        let due = DueChecks::for_gate(self.held, self.situation.facts.checks()?);
        self.check_then_refuse(due, refusal)
    }

    /// The agent learns of a failing check first. Once the checks pass, the call comes here again.
    fn check_then_refuse(&self, due: DueChecks, refusal: Refusal) -> Outcome {
        let run_checks = due.run_unless_passed(self.situation);
        Ok(Some(run_checks.unwrap_or(Next::refuse(refusal))))
    }

    fn refuse_unclear(&self, pattern: &CommandPattern) -> Next {
        Next::refuse(Refusal::UnclearCommand {
            gate: self.held.name.to_string(),
            pattern: pattern.0.clone(),
        })
    }

    fn record(&mut self, item: Text, was_refused: bool) {
        self.writes.push(OrderWrite::Give(Order::SeenCall(SeenCall {
            gate: self.held.gate.clone(),
            item,
            by: self.situation.caller.id.name(),
            time: self.situation.facts.time(),
            was_refused,
        })));
    }
}

#[derive(Debug, PartialEq)]
enum Fit<'a> {
    No,
    /// With the word that stands where the pattern has an item.
    Yes(Option<&'a str>),
    /// It depends on a word that the shell has yet to work out.
    Unclear,
}

fn fit<'a>(pattern: &CommandPattern, words: &'a [String]) -> Fit<'a> {
    let mut expected = pattern.0.split(' ');
    let mut words = words.iter();
    let program = words.next().and_then(|path| path.rsplit('/').next());
    if program != expected.next() {
        return Fit::No;
    }
    let mut item = None;
    let mut is_unclear = false;
    for expected in expected {
        match words.next() {
            Some(word) if word.contains('$') => is_unclear = true,
            Some(word) if expected == CommandPattern::ITEM => item = Some(word.as_str()),
            Some(word) if word == expected => {}
            None if is_unclear => break,
            Some(_) | None => return Fit::No,
        }
    }
    if is_unclear {
        Fit::Unclear
    } else {
        Fit::Yes(item)
    }
}

fn has_id(ids: &[TaskId], word: &str) -> bool {
    ids.iter().any(|id| id.eq_ignore_ascii_case(word))
}
