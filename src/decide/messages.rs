//! Sends the person's messages, and the notices that tell agents what the person did.

use super::Executor;
use crate::model::{
    AgentName, Member, MemberState, ON_BEHALF, Order, Origin, Proof, Receipt, Stage,
};
use crate::rules::act;
use crate::sources::WriteOp;

/// How a message from an agent's shell begins.
const FROM_AGENT: &str = "From an agent's shell, not from a person:";

/// Makes a sentence about the person from its second half, such as "has resumed you."
pub(super) fn on_behalf(what: &str) -> String {
    format!("{ON_BEHALF} {what}")
}

impl Executor<'_> {
    pub(super) fn send(
        &mut self,
        recipients: &[&Member],
        is_broadcast: bool,
        text: &str,
        urgent: bool,
    ) {
        for member in recipients {
            if self.team.capabilities(member.source).mail {
                let receipt = self.post_persons_words(member, text, urgent);
                self.record(format!("message to {}", member.mention()), text, receipt);
            }
            if !is_broadcast && !self.team.can_wake(member) {
                let name = &member.name;
                self.notify_lead(&format!(
                    "has a message for {name}, which it cannot wake. Please pass it on:\n\n{text}"
                ));
            }
        }
    }

    /// Sends a message from an agent's shell.
    pub(super) fn relay(&mut self, recipients: &[&Member], is_broadcast: bool, text: &str) {
        let team = self.team;
        for member in recipients {
            if team.capabilities(member.source).mail {
                self.post_for_agent(member, &format!("{FROM_AGENT} {text}"));
            }
            if !is_broadcast
                && !team.can_wake(member)
                && let Some(lead) = team.listening_lead()
            {
                let request = format!(
                    "{FROM_AGENT} please pass this on to {}.\n\n{text}",
                    member.name
                );
                self.post_for_agent(lead, &request);
            }
        }
    }

    /// An agent's message goes under another name than the person's, and never through the hook,
    /// which speaks for the person.
    fn post_for_agent(&mut self, member: &Member, text: &str) {
        let op = WriteOp::Send {
            to: &member.id(),
            text,
            by_agent: true,
        };
        let receipt = self.write(member.source, op, Some(member.name.clone()));
        let summary = format!("message to {}, from an agent's shell", member.mention());
        self.record(summary, text, receipt).origin = Origin::Agent;
    }

    /// Posts a message that wavedeck has worded, and records it.
    pub(super) fn message(&mut self, member: &Member, text: &str, origin: Origin) {
        let receipt = self.post(member, text, false);
        let summary = format!("message to {}", member.mention());
        self.record(summary, text, receipt).origin = origin;
    }

    /// Posts what the person wrote, with who wrote it and how to answer.
    pub(super) fn post_persons_words(
        &mut self,
        member: &Member,
        words: &str,
        urgent: bool,
    ) -> Receipt {
        let mut sources = self.sources.iter();
        let text = match sources.find(|source| source.owns_part(member.source)) {
            // A subagent cannot be asked to end its turn with an answer, which would end its errand.
            Some(source) if !member.is_subagent() => source.introduce(words),
            _ => words.to_owned(),
        };
        self.post(member, &text, urgent)
    }

    /// An urgent message goes in the inbox as well as to the hook, since its recipient may make no
    /// more tool calls.
    pub(super) fn post(&mut self, member: &Member, text: &str, urgent: bool) -> Receipt {
        if member.controls.lacks_inbox {
            return self.post_by_hook(member, text, urgent);
        }
        let op = WriteOp::Send {
            to: &member.id(),
            text,
            by_agent: false,
        };
        let mut receipt = self.write(member.source, op, Some(member.name.clone()));
        let needs_hook = urgent || member.controls.only_by_hook;
        if !needs_hook || receipt.stage.failure().is_some() {
            return receipt;
        }
        // A member that looks idle gets the order too, since its next turn may have just begun.
        let left_with_hook = self.leave_with_hook(member, text, urgent);
        let reads_inbox_now = member.state == MemberState::Idle && !member.controls.only_by_hook;
        if let Err(caveat) = left_with_hook
            && !reads_inbox_now
        {
            receipt.caveat = Some(caveat);
        } else if member.controls.only_by_hook {
            receipt.caveat = act::when_heard(self.team, member, urgent);
        }
        receipt
    }

    /// With no inbox to fall back on, a message that the hook cannot take has failed.
    fn post_by_hook(&self, member: &Member, text: &str, urgent: bool) -> Receipt {
        let to = Some(member.name.clone());
        if self.leave_with_hook(member, text, urgent).is_err() {
            let cause = "it has no inbox, and either wavedeck's hook is not running or the \
                 message is too long";
            return Receipt::failed(to, &cause);
        }
        let mut sources = self.sources.iter();
        let source = sources.find(|source| source.owns_part(member.source));
        let proof = source.and_then(|source| source.proof_of_reading(&member.id(), text));
        Receipt {
            proofs: Vec::from_iter(proof),
            caveat: act::when_heard(self.team, member, urgent),
            ..Receipt::new(to, Stage::Queued)
        }
    }

    /// Has the hook bring a message with the member's next call. The error is for the person.
    fn leave_with_hook(
        &self,
        member: &Member,
        text: &str,
        urgent: bool,
    ) -> Result<(), &'static str> {
        let limit = self.team.capabilities(member.source).hook_text_limit;
        if limit.is_some_and(|limit| !limit.allows(text)) {
            return Err(
                "It is too long to interrupt with, so the agent sees it when it next \
                 reads its inbox.",
            );
        }
        let order = Order::Urgent {
            member: member.id(),
            text: text.to_owned(),
            since: self.now,
            is_plain: !urgent,
            sent_with: None,
        };
        if !member.controls.by_hook
            || self
                .holds
                .give_order(self.part_for_orders(), &order)
                .is_err()
        {
            return Err(
                "The agent cannot be interrupted, so it sees this when it next reads its inbox.",
            );
        }
        Ok(())
    }

    /// Tells a member what the person did. If the member cannot be woken, the lead is told.
    pub(super) fn notify(&mut self, name: Option<&AgentName>, what: &str) {
        let team = self.team;
        match name.and_then(|name| team.member(name)) {
            Some(member) if team.can_wake(member) => self.send_notice(member, what),
            _ => self.notify_lead(what),
        }
    }

    /// Tells the lead what the person did, if it can be woken.
    pub(super) fn notify_lead(&mut self, what: &str) {
        if let Some(lead) = self.team.listening_lead() {
            self.send_notice(lead, what);
        }
    }

    /// An agent that has read the notice of a decision has seen the decision. The notices are the
    /// deliveries that come after the decision's own, which is at `index`.
    pub(super) fn follow_notices_of(&mut self, index: usize) {
        let [decision, later @ ..] = &mut self.deliveries[index..] else {
            return;
        };
        for delivery in later {
            if delivery.origin == Origin::Notice {
                let proofs = delivery.receipt.proofs.iter();
                let mail = proofs.filter(|proof| matches!(proof, Proof::Mail(_)));
                decision.receipt.proofs.extend(mail.cloned());
            }
        }
    }

    /// One decision never tells a member the same thing twice.
    pub(super) fn send_notice(&mut self, member: &Member, what: &str) {
        let text = on_behalf(what);
        let was_told = self.deliveries.iter().any(|delivery| {
            delivery.receipt.to.as_ref() == Some(&member.name) && *delivery.note == text
        });
        if !was_told {
            self.message(member, &text, Origin::Notice);
        }
    }
}
