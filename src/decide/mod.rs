//! A decision's way: check it, write it, wake whoever must notice, and follow its delivery.

mod answer;
mod file_answer;
mod orders;
mod shutdown;
mod tasks;
mod tracker;

use anyhow::{Context, ensure};

pub use file_answer::FileAnswer;
pub use shutdown::leavers;
pub use tracker::Tracker;

use crate::hold::{Answer, HoldManager};
use crate::model::{
    Act, AgentName, AlertId, Audience, Choice, Delivery, Digest, Member, MemberState, Order,
    Origin, PartId, Proof, Receipt, Request, Resolution, Route, Signal, Stage, Team, TeamState,
    Text, Time, Updates,
};
use crate::sources::{Source, WriteOp};

/// How a message begins that wavedeck words for the person.
const ON_BEHALF: &str = "The person supervising this team";
/// How a message from an agent's shell begins.
const FROM_AGENT: &str = "From an agent's shell, not from a person:";

/// Carries one decision about one team, for the dashboard and the subcommands alike.
pub struct Executor<'a> {
    team: &'a Team,
    sources: &'a mut [Box<dyn Source>],
    holds: &'a HoldManager,
    now: Time,
    by: Text,
    /// What the sources that were written to have to report.
    pub updates: Updates,
    /// Every write that was tried. One that failed is at the stage `failed`.
    pub deliveries: Vec<Delivery>,
    /// An answer that is not written yet, because that takes a framework's command, which is slow.
    pub command_answer: Option<FileAnswer>,
    /// A source is away running such a command.
    pub is_command_running: bool,
}

impl<'a> Executor<'a> {
    pub fn new(
        team: &'a Team,
        sources: &'a mut [Box<dyn Source>],
        holds: &'a HoldManager,
        now: Time,
        by: Text,
    ) -> Self {
        Self {
            team,
            sources,
            holds,
            now,
            by,
            updates: Updates::default(),
            deliveries: Vec::new(),
            command_answer: None,
            is_command_running: false,
        }
    }

    /// An error means that the decision made no sense, and that nothing was tried.
    pub fn apply(&mut self, act: &Act) -> anyhow::Result<()> {
        // A framework's tasks outlive its team, and their source knows when they do not.
        if !matches!(act, Act::Answer { .. } | Act::EditTask { .. }) {
            ensure_running(self.team)?;
        }
        match act {
            Act::Answer {
                request,
                seen,
                choice,
                note,
            } => self.answer(request, *seen, choice, note.trim()),
            Act::Send { to, text, urgent } => self.send(to, text.trim(), *urgent),
            Act::Relay { to, text } => self.relay(to, text.trim()),
            Act::Shutdown {
                members,
                step,
                whole,
            } => self.shut_down(members, *step, *whole),
            Act::Replace { member } => self.replace(member),
            Act::Pause { who, reason } => self.pause(who, reason.trim()),
            Act::Resume { who } => self.resume(who),
            Act::HoldGate { gate, held } => self.hold_gate(gate, *held),
            Act::EditTask { task, edits } => self.edit_task(task, edits),
            Act::DismissAlert { alert } => self.dismiss(alert),
            Act::Release { requests } => self.release(requests),
        }
    }

    /// It stays dismissed for as long as it is the same trouble.
    fn dismiss(&mut self, id: &AlertId) -> anyhow::Result<()> {
        let line = self
            .team
            .alerts
            .iter()
            .find(|alert| alert.id == *id)
            .with_context(|| format!("alert {id} no longer stands"))?;
        for alert in line
            .folded
            .iter()
            .chain(line.folded.is_empty().then_some(line))
        {
            let receipt = Receipt {
                is_message: !self.deliveries.is_empty(),
                ..Receipt::new(None, Stage::Done)
            };
            self.record(
                format!("dismissed the alert \"{}\"", line.text),
                "",
                receipt,
            );
            if let Some(made) = self.deliveries.last_mut() {
                made.answered = Some((alert.id.as_request(), Resolution::Chosen(Choice::Dismiss)));
            }
        }
        Ok(())
    }

    fn send(&mut self, to: &Audience, text: &str, urgent: bool) -> anyhow::Result<()> {
        let team = self.team;
        let recipients = recipients(team, to, text)?;
        for &member in &recipients {
            if team.capabilities(member.source).mail {
                self.message(member, text, urgent);
            }
        }
        if let Some(member) = recipients
            .first()
            .filter(|member| *to != Audience::All && !team.can_wake(member))
        {
            self.notify(
                None,
                &format!(
                    "has a message for {}, which it cannot wake. Please pass it on:\n\n{text}",
                    member.name
                ),
            );
        }
        Ok(())
    }

    /// It goes under another name than the person's, and never through the hook, which speaks for them.
    fn relay(&mut self, to: &Audience, text: &str) -> anyhow::Result<()> {
        let team = self.team;
        for member in recipients(team, to, text)? {
            let direct = team
                .capabilities(member.source)
                .mail
                .then(|| (member, format!("{FROM_AGENT} {text}")));
            let lead = team
                .listening_lead()
                .filter(|_| *to != Audience::All && !team.can_wake(member));
            let passed = lead.map(|lead| {
                (
                    lead,
                    format!(
                        "{FROM_AGENT} please pass this on to {}.\n\n{text}",
                        member.name
                    ),
                )
            });
            for (recipient, text) in direct.into_iter().chain(passed) {
                let name = &recipient.name;
                let receipt = self.run(
                    recipient.source,
                    WriteOp::Send {
                        to: &recipient.id(),
                        text: &text,
                        by_agent: true,
                    },
                    Some(name),
                );
                self.record(
                    format!("message to {name}, from an agent's shell"),
                    &text,
                    receipt,
                );
            }
        }
        self.deliveries
            .iter_mut()
            .for_each(|made| made.origin = Origin::Agent);
        Ok(())
    }

    fn message(&mut self, member: &Member, text: &str, urgent: bool) {
        let receipt = self.post(member, text, urgent);
        self.record(format!("message to {}", member.name), text, receipt);
    }

    /// An urgent message goes in the inbox as well, since its recipient may make no more tool calls.
    fn post(&mut self, member: &Member, text: &str, urgent: bool) -> Receipt {
        let mut receipt = self.run(
            member.source,
            WriteOp::Send {
                to: &member.id(),
                text,
                by_agent: false,
            },
            Some(&member.name),
        );
        let needs_hook = urgent || member.controls.only_by_hook;
        if !needs_hook || receipt.stage.failure().is_some() {
            return receipt;
        }
        let order = Order::Urgent {
            member: member.id(),
            text: text.to_owned(),
            since: self.now,
            is_plain: !urgent,
            sent_with: None,
        };
        // A member that looks idle gets the order too, since its next turn may have just begun.
        let caveat = if Order::length_of(text) > Order::LONGEST_TEXT {
            Some("It is too long for the hook, so it waits until it reads its inbox.")
        } else if !member.controls.by_hook
            || self.holds.give(self.team.id.first_part(), &order).is_err()
        {
            Some("The hook cannot reach it, so this waits until it reads its inbox.")
        } else {
            None
        };
        let reads_inbox_now = member.state == MemberState::Idle && !member.controls.only_by_hook;
        if caveat.is_some() && !reads_inbox_now {
            receipt.caveat = caveat;
        }
        receipt
    }

    /// Tells a member, or else the lead, of something that the person did, if either can be woken.
    fn notify(&mut self, name: Option<&AgentName>, what: &str) {
        let team = self.team;
        let member = name
            .and_then(|name| team.member(name))
            .filter(|member| team.can_wake(member))
            .or(team.listening_lead());
        let text = format!("{ON_BEHALF} {what}");
        let is_told = |member: &&Member| {
            self.deliveries
                .iter()
                .any(|made| made.receipt.to.as_ref() == Some(&member.name) && *made.note == text)
        };
        if let Some(member) = member.filter(|member| !is_told(member)) {
            self.send_notice(member, &text);
        }
    }

    fn send_notice(&mut self, member: &Member, text: &str) {
        self.message(member, text, false);
        self.deliveries
            .last_mut()
            .into_iter()
            .for_each(|made| made.origin = Origin::Notice);
    }

    /// Carries what only the lead can act on. The message is the decision, and is followed as it.
    fn tell_lead(&mut self, what: &str) -> anyhow::Result<Receipt> {
        let lead = self
            .team
            .listening_lead()
            .context("no lead is running to take this")?;
        Ok(self.post(lead, &format!("{ON_BEHALF} {what}"), false))
    }

    /// Leaves a signal with each framework that takes one, and tells the lead, since it may not look.
    fn signal(&mut self, signal: Signal) {
        let team = self.team;
        for part in team.signalled() {
            let receipt = self.run(part, WriteOp::Signal(signal), None);
            if self.record(format!("asked the run to {}", signal.name()), "", receipt) {
                self.notify(None, &format!("asks you to {} the run.", signal.name()));
            }
        }
    }

    /// Hands an errand to the source that reported `part`.
    fn run(&mut self, part: PartId, op: WriteOp, to: Option<&AgentName>) -> Receipt {
        let source = self
            .sources
            .iter_mut()
            .find(|source| source.reported(part))
            .context("the team has ended");
        let carried = source.and_then(|source| source.apply(part, op, self.now, &mut self.updates));
        carried.unwrap_or_else(|cause| Receipt::failed(to.cloned(), &cause))
    }

    /// Answers a request in the hold folder. `runs` says whether its tool call should then be seen to run.
    fn settle(&self, request: &Request, answer: &Answer, runs: bool) -> Receipt {
        let call = request
            .call
            .clone()
            .map(if runs { Proof::Allowed } else { Proof::Refused });
        match self.holds.answer(&request.id, answer) {
            Ok(()) => {
                let proofs = call
                    .into_iter()
                    .chain([Proof::Hook((&request.id).into())])
                    .collect();
                Receipt {
                    proofs,
                    ..Receipt::new(request.from.clone(), Stage::Recorded)
                }
            }
            Err(cause) => Receipt::failed(request.from.clone(), &cause),
        }
    }

    /// Adds a delivery, and says whether it was written.
    fn record(&mut self, summary: String, note: &str, receipt: Receipt) -> bool {
        let unique = [
            self.now.0,
            std::process::id().into(),
            self.deliveries.len() as i64,
        ]
        .map(|number| number.to_string());
        let was_written = receipt.stage.failure().is_none();
        self.deliveries.push(Delivery {
            id: Digest::of(unique.iter().map(String::as_str).chain([&*summary])),
            run: self.team.id.run(),
            by: self.by.clone(),
            origin: Origin::Person,
            waited_since: None,
            team: self.team.name.clone(),
            project: self.team.project.clone(),
            time: self.now,
            answered: None,
            shown: Text::default(),
            summary: summary.into(),
            note: note.into(),
            receipt,
        });
        was_written
    }

    fn record_answer(
        &mut self,
        request: &Request,
        resolution: Resolution,
        summary: String,
        note: &str,
        receipt: Receipt,
    ) -> bool {
        let was_written = self.record(summary, note, receipt);
        if let Some(made) = self.deliveries.last_mut() {
            (made.answered, made.shown) =
                (Some((request.id.clone(), resolution)), request.body.clone());
            made.waited_since = request
                .since
                .filter(|_| request.stalls_its_author() || request.route == Route::Asker);
        }
        was_written
    }
}

fn ensure_running(team: &Team) -> anyhow::Result<()> {
    ensure!(
        team.state != TeamState::Ended,
        "team {} has ended",
        team.name
    );
    Ok(())
}

fn recipients<'a>(team: &'a Team, to: &Audience, text: &str) -> anyhow::Result<Vec<&'a Member>> {
    ensure!(!text.is_empty(), "the message is empty");
    let members: Vec<&Member> = match to {
        Audience::One(name) => vec![present(team, name)?],
        Audience::All => team
            .members
            .iter()
            .filter(|member| member.is_present() && team.capabilities(member.source).mail)
            .collect(),
    };
    ensure!(
        !members.is_empty(),
        "team {} has no members to write to",
        team.name
    );
    for member in &members {
        ensure!(
            team.can_reach(member),
            "nothing carries a message to {}, and no lead is running to pass one on",
            member.name
        );
    }
    Ok(members)
}

fn present<'a>(team: &'a Team, name: &AgentName) -> anyhow::Result<&'a Member> {
    let member = team
        .member(name)
        .with_context(|| format!("team {} has no member named {name}", team.name))?;
    ensure!(member.is_present(), "{name} has left the team");
    Ok(member)
}
