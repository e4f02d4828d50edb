//! What was said, and how a page of it is asked for.

use std::borrow::Cow;

use super::{
    AgentName, Digest, Filter, Stage, TeamId, Text, Time, is_person, without_quote_caution,
};

/// How a text begins that wavedeck words for the person, and sends to an agent.
pub const ON_BEHALF: &str = "The person supervising this team";

/// A text from the person, for a place that already says that it is theirs. What is there only to
/// introduce them to an agent is left out.
pub fn in_persons_words(text: &str) -> String {
    let text = without_quote_caution(text);
    let Some(rest) = text.strip_prefix(ON_BEHALF) else {
        return text;
    };
    match rest.strip_prefix(" asks you to ") {
        Some(request) => format!("please {request}"),
        None => rest
            .strip_prefix(" has ")
            .unwrap_or(rest)
            .trim_start()
            .to_owned(),
    }
}

/// What a message is about.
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
pub enum MessageKind {
    Message,
    Assignment,
    Plan,
    Permission,
    Decision,
    Gate,
    Shutdown,
    Idle,
    Event,
}

impl MessageKind {
    /// The word that stands for it in JSON and in the journal.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A message's identity and its place in time order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MessageKey {
    pub time: Time,
    /// In a log, the record's byte offset. Elsewhere, any number that tells messages apart.
    pub place: u64,
}

impl MessageKey {
    pub const FIRST: Self = Self {
        time: Time(i64::MIN),
        place: 0,
    };
    pub const LAST: Self = Self {
        time: Time(i64::MAX),
        place: u64::MAX,
    };
}

/// Something that an agent, a program or the person said.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub key: MessageKey,
    /// The time that the message itself states.
    pub time: Option<Time>,
    pub from: AgentName,
    pub to: Option<AgentName>,
    pub kind: MessageKind,
    /// Protocol messages are already turned into sentences.
    pub text: Text,
    /// Boxed, because a team keeps many thousands of messages and few have a mark.
    pub mark: Option<Box<Mark>>,
}

impl Message {
    /// Its text as the dashboard shows it.
    pub fn shown_text(&self) -> Cow<'_, str> {
        if is_person(&self.from) {
            in_persons_words(&self.text).into()
        } else {
            self.text.as_str().into()
        }
    }

    pub fn is_unread(&self) -> bool {
        self.mark.as_deref() == Some(&Mark::Unread)
    }
}

/// A note that is shown beside a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// How far something that the person sent has got.
    Stage(Stage),
    /// This plan went through, and no person is known to have approved its text.
    Unreviewed(Digest),
    /// Its recipient has not read it.
    Unread,
}

impl Mark {
    /// The reason, if the mark says that a delivery failed.
    pub fn failure(&self) -> Option<&Text> {
        if let Self::Stage(stage) = self {
            stage.failure()
        } else {
            None
        }
    }

    /// What went wrong, either with a delivery or with the call that it let through.
    pub fn cause(&self) -> Option<&Text> {
        match self {
            Self::Stage(stage) => stage.cause(),
            _ => None,
        }
    }

    pub fn label(&self) -> &'static str {
        match self {
            Self::Stage(stage) => stage.name(),
            Self::Unreviewed(_) => "no person approved",
            Self::Unread => "unread",
        }
    }
}

/// A request for one [`Page`] of messages.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// `None` follows the board's first team, so that the first frame needs no round trip.
    pub team: Option<TeamId>,
    pub filter: Filter,
    /// The page has the matches on both sides of this key.
    pub around: MessageKey,
}

/// The messages on both sides of a query's key, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub messages: Vec<Message>,
    /// How many matches come before the first one here.
    pub skipped: usize,
    /// How many matches there are in all.
    pub total: usize,
    /// The search is still running, so more matches may follow.
    pub searching: bool,
}
