//! The messages that only repeat a decision of the person's, or record a routine one.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashSet;

use super::decisions::{TeamDecisions, key_of};
use super::part::Part;
use crate::model::{
    Choice, Delivery, Digest, Filter, Mark, Message, MessageKey, MessageKind, Origin, PlanOutcome,
    Resolution, Team, Text, is_person,
};

/// A plan that the person approves reaches the lead's process, and is approved there, within this.
const LEAD_APPROVES_WITHIN: Duration = Duration::from_secs(60);

#[derive(Clone, Default, PartialEq)]
pub struct Repeats {
    /// The lead's automatic approvals of plans that the person had approved. They are never shown.
    pub repeated_approvals: BTreeSet<MessageKey>,
    /// The lines for calls that the person allowed without a note.
    allowed_calls: BTreeSet<MessageKey>,
    /// The texts of the notices that tell agents of a decision which has a line of its own.
    notices: HashSet<Text>,
    /// The plans that the person approved. Each reaches the lead only after that approval.
    approved_plans: HashSet<Digest>,
}

impl Repeats {
    pub fn of(run: &Part, team: &Team, decisions: &TeamDecisions) -> Self {
        let mut repeats = Self {
            repeated_approvals: repeated_approvals(run, team, decisions),
            approved_plans: decisions.approved.clone(),
            ..Self::default()
        };
        // The deliveries of one act have the same time.
        for act in decisions.all.chunk_by(|a, b| a.time == b.time) {
            let has_own_line = act.iter().any(|one| one.origin == Origin::Person);
            for delivery in act.iter().filter(|one| one.was_written()) {
                if delivery.origin == Origin::Notice && has_own_line {
                    repeats.notices.insert(delivery.note.clone());
                } else if is_plain_allow(delivery) {
                    repeats.allowed_calls.insert(key_of(delivery));
                }
            }
        }
        repeats
    }

    /// Whether a message that is kept in memory passes a filter, and is not left out as a repeat.
    pub fn admits(&self, filter: &Filter, message: &Message) -> bool {
        let is_folded = filter.folds_routine() && self.is_routine(message);
        !self.repeated_approvals.contains(&message.key) && !is_folded && filter.admits(message)
    }

    fn is_routine(&self, message: &Message) -> bool {
        if message.mark.as_deref().and_then(Mark::cause).is_some() {
            return false;
        }
        let is_notice = is_person(&message.from) && self.notices.contains(&message.text);
        let is_approved_plan = match message.mark.as_deref() {
            Some(Mark::Unreviewed(plan)) => self.approved_plans.contains(plan),
            _ => false,
        };
        is_notice
            || is_approved_plan
            || message.kind == MessageKind::Permission
            || self.allowed_calls.contains(&message.key)
    }
}

fn is_plain_allow(delivery: &Delivery) -> bool {
    let is_allow = matches!(
        delivery.answered,
        Some((_, Resolution::Chosen(Choice::Allow)))
    );
    is_allow && delivery.note.is_empty()
}

/// For each plan that the person approved, the lead's first decision for its author after that.
fn repeated_approvals(run: &Part, team: &Team, decisions: &TeamDecisions) -> BTreeSet<MessageKey> {
    let mut repeated_approvals = BTreeSet::new();
    if !run.info().is_client_run() {
        return repeated_approvals;
    }
    for plan in &decisions.plans {
        if plan.outcome != PlanOutcome::Approved {
            continue;
        }
        let first = MessageKey {
            time: plan.time,
            place: 0,
        };
        let last_time = plan.time + LEAD_APPROVES_WITHIN;
        // An old client does not tell the hook which teammate submits a plan.
        let author = team.member(&plan.author);
        let later = run.mail.iter_from(first);
        for message in later.take_while(|message| message.key.time <= last_time) {
            let is_for_author = message
                .to
                .as_ref()
                .is_some_and(|to| author.is_none_or(|author| author.is_called(to)));
            if message.kind == MessageKind::Decision
                && is_for_author
                && repeated_approvals.insert(message.key)
            {
                break;
            }
        }
    }
    repeated_approvals
}
