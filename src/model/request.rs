//! Something that waits on a person.

use serde::{Deserialize, Serialize};

use super::{
    AgentName, CallId, Choice, Details, Digest, GateId, PartId, RequestId, TaskId, Text, Time,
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
    serde::Serialize,
    serde::Deserialize,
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
}

impl RequestKind {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Named so that serde does not take it for something to borrow from its input.
type Reason = &'static str;

/// The way that an answer travels.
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
    /// Nothing can carry an answer, for this reason.
    #[serde(skip)]
    Nowhere(Reason),
}

/// The hook writes these into the hold folder, so a newer dashboard may read an older one's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The same in every process.
    pub id: RequestId,
    pub kind: RequestKind,
    pub from: Option<AgentName>,
    pub title: Text,
    /// Markdown, except for a permission, where it is the call itself.
    pub body: Text,
    #[serde(default)]
    pub details: Box<Details>,
    pub options: Vec<Text>,
    /// More than one of the options may be picked.
    pub several: bool,
    pub task: Option<TaskId>,
    /// The id of the tool call that waits on it.
    pub call: Option<CallId>,
    pub since: Option<Time>,
    /// Counts from 1.
    pub revision: u32,
    /// The request that this one took the place of, because its text changed while it waited.
    pub replaces: Option<RequestId>,
    pub route: Route,
    /// Its file can no longer be read, and this is the last good copy.
    #[serde(skip)]
    pub stale: bool,
}

impl Request {
    pub fn new(id: RequestId, kind: RequestKind, title: Text, body: Text, route: Route) -> Self {
        Self {
            id,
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
            revision: 1,
            replaces: None,
            route,
            stale: false,
        }
    }

    pub fn plan(id: RequestId, body: Text, route: Route) -> Self {
        let title = Some(body.headline()).filter(|title| !title.is_empty());
        Self::new(
            id,
            RequestKind::Plan,
            title.unwrap_or_else(|| "(an empty plan)".into()),
            body,
            route,
        )
    }

    /// Changes whenever what a person would read changes.
    pub fn version(&self) -> Digest {
        let options = self.options.iter().map(Text::as_str);
        Digest::of(
            [&*self.id, &self.title, &self.body]
                .into_iter()
                .chain(options),
        )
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
        self.is_held() || matches!(self.kind, RequestKind::Plan | RequestKind::Permission)
    }

    /// The choices that let it through and that turn it down, for the kinds that have them.
    pub fn yes_and_no(&self) -> Option<(Choice, Choice)> {
        match self.kind {
            RequestKind::Plan => Some((Choice::Approve, Choice::Reject)),
            RequestKind::Permission => Some((Choice::Allow, Choice::Deny)),
            RequestKind::Gate => Some((Choice::Pass, Choice::Fail)),
            RequestKind::Failure => Some((Choice::Retry, Choice::Dismiss)),
            RequestKind::Question | RequestKind::Dispute | RequestKind::Escalation => None,
        }
    }

    /// Every choice but the combinations of options.
    pub fn choices(&self) -> Vec<Choice> {
        match self.yes_and_no() {
            Some((yes, no)) => [yes, no]
                .into_iter()
                .chain((self.kind == RequestKind::Gate).then_some(Choice::Waive))
                .collect(),
            None => (1..=self.options.len())
                .map(Choice::option)
                .chain([Choice::Answer, Choice::Defer])
                .collect(),
        }
    }

    pub fn accepts(&self, choice: &Choice) -> bool {
        match choice {
            Choice::Options(numbers) if self.several => {
                !numbers.is_empty()
                    && numbers
                        .iter()
                        .all(|number| (1..=self.options.len()).contains(number))
            }
            _ => self.choices().contains(choice),
        }
    }

    /// What a person has done by making a choice, as in "rejected the plan …".
    pub fn outcome(&self, choice: &Choice) -> String {
        let title = &self.title;
        // An entry in a file goes by its own id.
        let name = if self.is_numbered() {
            self.id.to_string()
        } else {
            format!("\"{title}\"")
        };
        let verb = if self.kind == RequestKind::Dispute {
            "settled"
        } else {
            "answered"
        };
        match choice {
            Choice::Approve => format!("approved the plan {name}"),
            Choice::Reject => format!("rejected the plan {name}"),
            Choice::Allow => format!("allowed {title}"),
            Choice::Deny => format!("denied {title}"),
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
        }
    }

    /// Whether people know it by its id, as they do `DSP-004`.
    pub fn is_numbered(&self) -> bool {
        self.id.starts_with(|c: char| c.is_ascii_uppercase())
    }

    /// The options that a choice picks, each without the explanation after its dash.
    pub fn labels(&self, choice: &Choice) -> Vec<&str> {
        let picked = choice
            .numbers()
            .iter()
            .filter_map(|number| self.options.get(number.wrapping_sub(1)));
        picked
            .map(|option| option.split(" — ").next().unwrap_or(option))
            .collect()
    }
}

/// A plan that is no longer waiting.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub author: AgentName,
    pub body: Text,
    pub time: Time,
    pub fate: PlanOutcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlanOutcome {
    Approved,
    /// The client let it through by itself.
    Unreviewed,
    /// With this feedback.
    Rejected(Text),
}
