//! All that one source knows of one team at one moment.

use std::sync::Arc;

use super::{
    AddedRule, Alert, Criterion, FrameworkRules, Gate, Holding, Member, Message, MisaddressedMail,
    Orders, Plan, Problem, Request, TaskMap, TeamInfo, Text, Work,
};

/// One part of a team, whole. A source makes a new snapshot whenever something may have changed, and
/// the store finds out what has. The store compares pointers first, so whatever is behind an `Arc`
/// costs nothing while the source keeps handing over the same one.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub info: TeamInfo,
    pub members: Vec<Member>,
    /// The work whose author is not known.
    pub unattributed_work: Vec<Arc<Work>>,
    pub tasks: TaskMap,
    /// In the order in which work meets them.
    pub gates: Vec<Arc<Gate>>,
    pub requests: Vec<Arc<Request>>,
    /// What is wrong that only this source can tell. `insight` finds all other alerts.
    pub alerts: Vec<Alert>,
    /// Each author's latest plan that has had an answer.
    pub plans: Vec<Plan>,
    /// All the messages, for a source whose files are rewritten whole. A source whose messages only
    /// accumulate leaves this empty, and sends each [`MailUpdate`](super::MailUpdate) instead.
    pub mail: Vec<Arc<Message>>,
    pub misaddressed_mail: Vec<MisaddressedMail>,
    pub contracts: Vec<Contract>,
    pub facts: Vec<Fact>,
    /// A pause or a stop that has been asked for and not lifted, whether or not it was obeyed.
    pub signal: Option<Signal>,
    /// Compared by pointer only. With new rules, the store reads all the team's tasks again.
    pub rules: Option<Arc<dyn FrameworkRules>>,
    pub problems: Vec<Problem>,
}

impl Snapshot {
    /// A part that has nothing in it.
    pub fn new(info: TeamInfo) -> Self {
        Self {
            info,
            members: Vec::new(),
            unattributed_work: Vec::new(),
            tasks: TaskMap::default(),
            gates: Vec::new(),
            requests: Vec::new(),
            alerts: Vec::new(),
            plans: Vec::new(),
            mail: Vec::new(),
            misaddressed_mail: Vec::new(),
            contracts: Vec::new(),
            facts: Vec::new(),
            signal: None,
            rules: None,
            problems: Vec::new(),
        }
    }
}

/// What the hold folder says of one running team.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HoldSnapshot {
    pub holding: Holding,
    pub orders: Orders,
    pub added_rules: Vec<AddedRule>,
    /// The requests whose agents are waiting for an answer.
    pub requests: Vec<Arc<Request>>,
}

/// Something worth showing that nothing else depends on.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Fact {
    pub label: &'static str,
    pub value: Text,
}

impl Fact {
    pub fn new(label: &'static str, value: impl Into<Text>) -> Self {
        Self {
            label,
            value: value.into(),
        }
    }
}

/// An interface that one part of the work provides and another consumes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contract {
    pub name: Text,
    pub provider: Option<Text>,
    pub consumer: Option<Text>,
    /// The wave by whose end the artifacts should exist.
    pub established_in: Option<u32>,
    pub consumed_in: Option<u32>,
    /// The source's own word, such as "fulfilled".
    pub status: Option<Text>,
    /// Its source says that the artifacts have been made.
    pub is_claimed: bool,
    pub is_violated: bool,
    /// Each path, and whether it is on disk.
    pub artifacts: Vec<Criterion>,
}

impl Contract {
    pub fn missing(&self) -> impl Iterator<Item = &Text> {
        self.artifacts
            .iter()
            .filter(|artifact| artifact.met == Some(false))
            .map(|artifact| &artifact.text)
    }
}

/// A request to a whole run, left where its framework may look.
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
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    Pause,
    Resume,
    Stop,
}

impl Signal {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
