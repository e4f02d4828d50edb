//! All that a source has to say about a team, for sources whose files are small and rewritten whole.

use std::sync::Arc;

use super::{Criterion, Gate, Member, Message, Request, Task, Text};

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub members: Vec<Member>,
    pub tasks: Vec<Arc<Task>>,
    /// In the order in which work meets them.
    pub gates: Vec<Arc<Gate>>,
    pub requests: Vec<Arc<Request>>,
    pub mail: Vec<Message>,
    pub contracts: Vec<Contract>,
    pub facts: Vec<Fact>,
    /// A pause or a stop that has been asked for and not lifted, whether or not it was obeyed.
    pub signal: Option<Signal>,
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
