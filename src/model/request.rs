//! Something that waits on a person.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    AgentName, CallId, Choice, Details, Digest, GateId, MemberId, PartId, RequestId, TaskId, Text,
    Time,
};

/// What a request asks of the person.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestKind {
    Plan,
    Permission,
    Question,
    Dispute,
    Escalation,
    Gate,
    /// A dead-letter entry.
    Failure,
    /// A budget has been reached.
    Budget,
    /// A member's answer to the person's message. It waits only to be read.
    Reply,
}

impl RequestKind {
    /// Whether its author has put forward an exact plan or call, and does nothing until that is
    /// approved or turned down.
    pub fn is_approval_of_text(self) -> bool {
        match self {
            Self::Plan | Self::Permission => true,
            Self::Question
            | Self::Dispute
            | Self::Escalation
            | Self::Gate
            | Self::Failure
            | Self::Budget
            | Self::Reply => false,
        }
    }

    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Named so that serde does not take it for something to borrow from its input.
type Reason = &'static str;

/// Where the answer to a request has to go, and what waits for it meanwhile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// A hook waits, and so does the agent, whatever becomes of the dashboard.
    #[default]
    Hook,
    /// A hook waits while a dashboard is open, and then leaves it to the client's own dialog.
    Prompt,
    /// An agent ran `wavedeck ask`, and is sent the answer.
    Asker,
    /// It is a verdict on the gate with this id.
    #[serde(skip)]
    Gate(GateId),
    /// It is written into the files of the source that reported this part. Nothing waits for it.
    #[serde(skip)]
    Files(PartId),
    /// No file takes it, so the lead is told. The journal remembers that it was answered.
    #[serde(skip)]
    Lead,
    /// It changes this member's budget, or with `None` the team's, or else starts a shutdown.
    #[serde(skip)]
    Budget(Option<MemberId>),
    /// Its author said it at the end of a turn, and is sent any answer as a message. The journal
    /// remembers that it was read or answered.
    #[serde(skip)]
    Message,
    /// No answer can be given from here, for this reason.
    #[serde(skip)]
    Nowhere(Reason),
}

/// One of the answers that a request offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RequestOption {
    Plain(Text),
    Described { label: Text, description: Text },
}

impl RequestOption {
    pub fn new(label: Text, description: Option<Text>) -> Self {
        match description {
            Some(description) => Self::Described { label, description },
            None => Self::Plain(label),
        }
    }

    /// What an agent is told that the person picked.
    pub fn label(&self) -> &str {
        match self {
            Self::Plain(label) | Self::Described { label, .. } => label,
        }
    }
}

impl fmt::Display for RequestOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(label) => write!(f, "{label}"),
            Self::Described { label, description } => write!(f, "{label} — {description}"),
        }
    }
}

/// The hook writes these into the hold folder, so a newer dashboard may read an older one's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The same in every process.
    pub id: RequestId,
    /// Its framework numbered it, as in `DSP-004`, so people and agents call it by its id.
    #[serde(skip)]
    pub is_known_by_id: bool,
    pub kind: RequestKind,
    pub from: Option<AgentName>,
    pub title: Text,
    /// Markdown, except for a permission, where it is the call itself.
    pub body: Text,
    #[serde(default)]
    pub details: Box<Details>,
    pub options: Vec<RequestOption>,
    /// More than one of the options may be picked.
    pub several: bool,
    pub task: Option<TaskId>,
    /// The id of the tool call that waits on it.
    pub call: Option<CallId>,
    pub since: Option<Time>,
    /// The person is not notified of it before this moment, since they may be dealing with it in the
    /// client's own terminal.
    #[serde(default)]
    pub notify_after: Option<Time>,
    /// Counts from 1.
    pub revision: u32,
    /// The request that this one took the place of, because its text changed while it waited.
    pub replaces: Option<RequestId>,
    pub route: Route,
    /// A choice of its kind that would do harm here, and why.
    #[serde(skip)]
    pub ruled_out: Option<(Choice, Reason)>,
    /// Its file can no longer be read, and this is the last good copy.
    #[serde(skip)]
    pub stale: bool,
}

impl Request {
    pub fn new(id: RequestId, kind: RequestKind, title: Text, body: Text, route: Route) -> Self {
        Self {
            id,
            is_known_by_id: false,
            kind,
            from: None,
            title,
            body,
            details: Box::default(),
            options: Vec::new(),
            several: false,
            task: None,
            call: None,
            since: None,
            notify_after: None,
            revision: 1,
            replaces: None,
            route,
            ruled_out: None,
            stale: false,
        }
    }

    pub fn plan(id: RequestId, body: Text, route: Route) -> Self {
        let mut title = body.headline();
        if title.is_empty() {
            title = "(an empty plan)".into();
        }
        Self::new(id, RequestKind::Plan, title, body, route)
    }

    /// Changes whenever what a person would read changes.
    pub fn version(&self) -> Digest {
        let options: Vec<String> = self.options.iter().map(ToString::to_string).collect();
        let mut parts = vec![self.id.as_str(), &self.title, &self.body];
        parts.extend(options.iter().map(String::as_str));
        Digest::of(parts)
    }

    pub fn is_answerable(&self) -> bool {
        !matches!(self.route, Route::Nowhere(_))
    }

    /// Whether a hook is keeping the agent waiting for it.
    pub fn is_held(&self) -> bool {
        matches!(self.route, Route::Hook | Route::Prompt)
    }

    /// Whether its author can do nothing until it is answered.
    pub fn stalls_its_author(&self) -> bool {
        self.is_held() || self.kind.is_approval_of_text()
    }

    /// The choices that let it through and that turn it down, for the kinds that have them.
    pub fn yes_and_no(&self) -> Option<(Choice, Choice)> {
        match self.kind {
            RequestKind::Plan => Some((Choice::Approve, Choice::Reject)),
            RequestKind::Permission => Some((Choice::Allow, Choice::Deny)),
            RequestKind::Gate => Some((Choice::Pass, Choice::Fail)),
            RequestKind::Failure => Some((Choice::Retry, Choice::Dismiss)),
            RequestKind::Question
            | RequestKind::Dispute
            | RequestKind::Escalation
            | RequestKind::Budget
            | RequestKind::Reply => None,
        }
    }

    /// Every choice but the combinations of options.
    pub fn choices(&self) -> Vec<Choice> {
        let mut choices = self.choices_of_its_kind();
        if self.route == Route::Prompt {
            choices.push(Choice::HandBack);
        }
        choices
    }

    /// What deferring it means. The client's dialog is the only other place for a call or a plan.
    pub fn deferral(&self) -> Choice {
        if self.route == Route::Prompt && self.kind.is_approval_of_text() {
            Choice::HandBack
        } else {
            Choice::Defer
        }
    }

    /// Whether another prompt asks for exactly what this one does.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        let digest = self.details.call_digest;
        self.id != other.id && digest.is_some() && digest == other.details.call_digest
    }

    fn choices_of_its_kind(&self) -> Vec<Choice> {
        if self.kind == RequestKind::Reply {
            return vec![Choice::Answer, Choice::Dismiss];
        }
        let Some((yes, no)) = self.yes_and_no() else {
            let options = (1..=self.options.len()).map(Choice::option);
            if self.kind == RequestKind::Budget {
                return options.chain([Choice::Answer]).collect();
            }
            return options.chain([Choice::Answer, Choice::Defer]).collect();
        };
        let mut choices = vec![yes, no];
        if self.kind == RequestKind::Gate {
            choices.push(Choice::Waive);
        }
        choices
    }

    pub fn accepts(&self, choice: &Choice) -> bool {
        let choices = self.choices();
        if self.several
            && let Choice::Options(numbers) = choice
        {
            let is_offered = |&number: &usize| choices.contains(&Choice::option(number));
            return !numbers.is_empty() && numbers.iter().all(is_offered);
        }
        choices.contains(choice)
    }

    /// What a person has done by making a choice, as in "rejected the plan …".
    pub fn outcome(&self, choice: &Choice) -> String {
        let title = self.details.refused_gate.as_ref().unwrap_or(&self.title);
        let name = if self.is_known_by_id {
            self.id.to_string()
        } else {
            format!("\"{title}\"")
        };
        let for_subagent = match self.details.subagent {
            Some(_) => " for a subagent",
            None => "",
        };
        let verb = if self.kind == RequestKind::Dispute {
            "settled"
        } else {
            "answered"
        };
        match choice {
            Choice::Approve => format!("approved the plan {name}"),
            Choice::Reject => format!("rejected the plan {name}"),
            Choice::Allow => format!("allowed {title}{for_subagent}"),
            Choice::Deny => format!("denied {title}{for_subagent}"),
            Choice::Pass => format!("passed {name}"),
            Choice::Fail => format!("failed {name}"),
            Choice::Waive => format!("waived {name}"),
            Choice::Retry => format!("asked for a retry of {name}"),
            Choice::Dismiss => format!("dismissed {name}"),
            Choice::Options(_) => {
                format!(
                    "{verb} {name} with option {choice} ({})",
                    self.labels(choice).join(", ")
                )
            }
            Choice::Answer => format!("{verb} {name}"),
            Choice::Defer => format!("deferred {name}"),
            Choice::HandBack => format!("handed {name} back to Claude Code's own dialog"),
        }
    }

    /// The labels of the options that a choice picks.
    pub fn labels(&self, choice: &Choice) -> Vec<&str> {
        choice
            .numbers()
            .iter()
            .filter_map(|number| self.options.get(number.checked_sub(1)?))
            .map(RequestOption::label)
            .collect()
    }
}

/// A plan that is no longer waiting.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub author: AgentName,
    pub body: Text,
    pub time: Time,
    pub outcome: PlanOutcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlanOutcome {
    Approved,
    /// The client let it through by itself.
    Unreviewed,
    /// With this feedback.
    Rejected(Text),
}
