//! Standing orders, which the hook enforces with or without a dashboard until a person lifts them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    Amount, CallId, Digest, HeldCalls, HookResultId, MemberId, SeenCall, TaskId, Text, Time,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// A teammate has put forward a plan that no person has approved, and may edit only `file`.
    ///
    /// It is given when the plan is first held and not when it is refused, so that it also stands
    /// after a hook that was killed, and for calls in the same reply as the plan.
    Plan {
        member: MemberId,
        revision: u32,
        /// Relative to the client's folder.
        file: Option<PathBuf>,
        since: Time,
    },
    /// The member's calls wait.
    Pause {
        /// `None` pauses everyone.
        member: Option<MemberId>,
        reason: Text,
        /// The member's turn is ended instead, so that it can read a request to shut down. The lead
        /// only passes that request on, so it waits again once it has read the request.
        leaving: bool,
        /// A dashboard gave it because a budget was reached, and only a change of budget lifts it.
        #[serde(default)]
        for_budget: bool,
        since: Time,
    },
    /// A limit on spending. A dashboard enforces it with a pause, and the hook ignores it.
    Budget {
        /// `None` for the whole team's.
        member: Option<MemberId>,
        /// `None` turns off a budget that the settings would give.
        limit: Option<Amount>,
        since: Time,
    },
    /// A person supervises this session from wavedeck, and not from its own terminal. All its
    /// prompts wait here, and it can be paused.
    TakeOver { since: Time },
    /// The member may only report and shut down.
    Stop { member: MemberId, since: Time },
    /// Only a person may pass this gate task, or with `None`, any gate task.
    Gate { task: Option<TaskId> },
    /// An agent has tried to complete a held gate, so a person should look at it.
    #[serde(rename = "knock")]
    GateAttempt { task: TaskId },
    /// The calls that a framework's gate stands in front of are refused.
    HeldCalls(HeldCalls),
    /// One of those calls has been made. If it was refused, a person should look at the gate.
    SeenCall(SeenCall),
    /// A message for a member's next tool call.
    Urgent {
        member: MemberId,
        text: String,
        since: Time,
        /// It is not urgent, and goes by the hook only because its member reads no inbox.
        #[serde(default)]
        is_plain: bool,
        /// The call with which the message was sent. The model reads it once that call's whole reply is done.
        #[serde(default)]
        sent_with: Option<CallId>,
    },
}

impl Order {
    /// An order takes the place of any other with the same key.
    pub fn key(&self) -> Digest {
        match self {
            Self::Plan { member, .. } => Digest::of(["plan", member]),
            Self::Pause {
                member,
                for_budget: true,
                ..
            } => Digest::of(["budget pause", member.as_deref().unwrap_or_default()]),
            Self::Budget { member, .. } => {
                Digest::of(["budget", member.as_deref().unwrap_or_default()])
            }
            Self::Pause { member: None, .. } => Digest::of(["pause"]),
            Self::Pause {
                member: Some(member),
                ..
            } => Digest::of(["pause", member]),
            Self::Stop { member, .. } => Digest::of(["stop", member]),
            Self::TakeOver { .. } => Digest::of(["take over"]),
            Self::Gate { task: None } => Digest::of(["gate"]),
            Self::Gate { task: Some(task) } => Digest::of(["gate", task]),
            Self::GateAttempt { task } => Digest::of(["knock", task]),
            Self::HeldCalls(held) => Digest::of(["held calls", &held.gate]),
            Self::SeenCall(seen) => Digest::of(["seen call", &seen.gate, &seen.item, &seen.by]),
            Self::Urgent {
                member,
                text,
                since,
                ..
            } => Digest::of(["urgent", member, text, &since.0.to_string()]),
        }
    }

    /// The id under which the hook confirms the order. It differs each time that a pause or a stop
    /// is given.
    pub fn id(&self) -> HookResultId {
        let since = match self {
            Self::Pause { since, .. } | Self::Stop { since, .. } | Self::TakeOver { since } => {
                since.0
            }
            Self::Plan { .. }
            | Self::Budget { .. }
            | Self::Gate { .. }
            | Self::GateAttempt { .. }
            | Self::HeldCalls(_)
            | Self::SeenCall(_)
            | Self::Urgent { .. } => 0,
        };
        Digest::of([&*self.key().0.to_string(), &since.to_string()])
            .short_id('o')
            .into()
    }
}

/// The orders that stand for one team.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Orders(pub Vec<Order>);

impl Orders {
    /// Drops the orders that were given to an earlier member of the same name. `joined` says when
    /// the member that now has a name joined the team.
    pub fn without_those_of_earlier_members(
        mut self,
        joined: impl Fn(&MemberId) -> Option<Time>,
    ) -> Self {
        self.0.retain(|order| match order {
            Order::Plan { member, since, .. }
            | Order::Pause {
                member: Some(member),
                since,
                ..
            }
            | Order::Budget {
                member: Some(member),
                since,
                ..
            }
            | Order::Stop { member, since }
            | Order::Urgent { member, since, .. } => joined(member) <= Some(*since),
            Order::Pause { member: None, .. }
            | Order::Budget { member: None, .. }
            | Order::Gate { .. }
            | Order::TakeOver { .. }
            | Order::GateAttempt { .. }
            | Order::HeldCalls(_)
            | Order::SeenCall(_) => true,
        });
        self
    }

    /// A pause of everyone, or of the lead, ends when the teammates of that moment have all left,
    /// unless the session had been taken over by then.
    /// `teammates` says when each current teammate joined, where that is known.
    pub fn without_ended_pauses(mut self, lead: &MemberId, teammates: &[Option<Time>]) -> Self {
        let taken_over = self.taken_over();
        self.0.retain(|order| match order {
            Order::Pause { member, since, .. }
                if member.as_ref().is_none_or(|name| name == lead) =>
            {
                teammates.iter().any(|joined| *joined <= Some(*since))
                    || taken_over.is_some_and(|time| time <= *since)
            }
            _ => true,
        });
        self
    }

    /// The setting that holds every gate does not reach a session with no teammates.
    pub fn when_lead_is_alone(mut self) -> Self {
        self.0.retain(|order| *order != Order::Gate { task: None });
        self
    }

    fn find(&self, is_it: impl Fn(&Order) -> bool) -> Option<&Order> {
        self.0.iter().find(|order| is_it(order))
    }

    /// When a person took the session over, if one has.
    pub fn taken_over(&self) -> Option<Time> {
        self.0.iter().find_map(|order| match order {
            Order::TakeOver { since } => Some(*since),
            _ => None,
        })
    }

    /// The pause that was given to this very agent, by a person or for its budget.
    pub fn own_pause(&self, name: &MemberId) -> Option<&Order> {
        self.pause_of(Some(name), false)
            .or_else(|| self.budget_pause(Some(name)))
    }

    pub fn plan(&self, name: &MemberId) -> Option<&Order> {
        self.find(|order| matches!(order, Order::Plan { member, .. } if member == name))
    }

    /// The pause that a person gave to everyone.
    pub fn pause_of_all(&self) -> Option<&Order> {
        self.pause_of(None, false)
    }

    /// The pause that a member's budget has brought about, or with `None`, the team's.
    pub fn budget_pause(&self, member: Option<&MemberId>) -> Option<&Order> {
        self.pause_of(member, true)
    }

    /// The pause that binds a member. Its own comes first, since only that can be for a shutdown.
    pub fn pause(&self, name: &MemberId) -> Option<&Order> {
        self.pause_of(Some(name), false)
            .or_else(|| self.pause_of_all())
            .or_else(|| self.budget_pause(Some(name)))
            .or_else(|| self.budget_pause(None))
    }

    fn pause_of(&self, name: Option<&MemberId>, is_for_budget: bool) -> Option<&Order> {
        self.find(|order| match order {
            Order::Pause {
                member, for_budget, ..
            } => member.as_ref() == name && *for_budget == is_for_budget,
            _ => false,
        })
    }

    pub fn stop(&self, name: &MemberId) -> Option<&Order> {
        self.find(|order| matches!(order, Order::Stop { member, .. } if member == name))
    }

    pub fn holds_all_gates(&self) -> bool {
        self.0.contains(&Order::Gate { task: None })
    }

    /// `is_gate` says whether the task is marked or titled as one just now.
    pub fn holds_gate(&self, id: &TaskId, is_gate: bool) -> bool {
        (is_gate && self.holds_all_gates())
            || self.0.contains(&Order::Gate {
                task: Some(id.clone()),
            })
    }

    pub fn has_gate_attempt(&self, id: &TaskId) -> bool {
        self.0.contains(&Order::GateAttempt { task: id.clone() })
    }
}

/// How long a text may be, in the units that its reader counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextLimit {
    Utf16Units(usize),
}

impl TextLimit {
    pub fn allows(self, text: &str) -> bool {
        match self {
            Self::Utf16Units(most) => text.encode_utf16().count() <= most,
        }
    }

    /// What is left once this many characters of plain English have been used.
    #[must_use]
    pub fn less(self, characters: usize) -> Self {
        match self {
            Self::Utf16Units(most) => Self::Utf16Units(most.saturating_sub(characters)),
        }
    }

    /// The limit as a person is told it.
    pub fn characters(self) -> usize {
        match self {
            Self::Utf16Units(most) => most,
        }
    }
}

/// What waits for a person while a dashboard supervises a team.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Holds {
    pub plans: bool,
    pub permissions: bool,
    pub questions: bool,
    pub gates: bool,
    /// In a session with no teammates, even the prompts whose dialog is hidden while they wait here.
    pub sessions: bool,
}

impl Default for Holds {
    fn default() -> Self {
        Self {
            plans: true,
            permissions: true,
            questions: true,
            gates: false,
            sessions: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_of_everyone_or_of_the_lead_ends_with_the_teammates_that_it_met() {
        let (earlier, later) = (Some(Time(5)), Some(Time(15)));
        for (member, teammates, stands) in [
            (None, &[earlier, later][..], true),
            (None, &[None], true),
            (None, &[later], false),
            (None, &[], false),
            (Some("lead"), &[earlier], true),
            (Some("lead"), &[later], false),
            (Some("api"), &[later], true),
        ] {
            let pause = Order::Pause {
                member: member.map(|name: &str| MemberId::from_roster(&name.into())),
                reason: Text::default(),
                leaving: false,
                for_budget: false,
                since: Time(10),
            };
            let left = Orders(vec![pause])
                .without_ended_pauses(&MemberId::from_roster(&"lead".into()), teammates);
            assert_eq!(!left.0.is_empty(), stands, "{member:?} with {teammates:?}");
        }
    }
}
