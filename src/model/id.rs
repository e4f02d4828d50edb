//! A type for each kind of id and name, so that one cannot be passed for another.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{Digest, Text};

/// Declares a type that wraps a [`Text`], prints as it, and is stored as a plain string.
macro_rules! text_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Text);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self)
            }
        }
    };
}

/// Declares a [`text_type`] that can be made from any text that was read or typed.
macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        text_type!($(#[$doc])* #[derive(Default)] $name);

        impl From<Text> for $name {
            fn from(text: Text) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }
    };
}

text_id! {
    /// An agent's name as some file or person spelt it. It may be an alias, or nobody's.
    AgentName
}

text_id! {
    /// What a person has called one of a project's checks.
    CheckName
}

text_type! {
    /// The name under which the client knows a member. Orders and inboxes go by it, so it is never
    /// made from a name that was typed: [`Member::id`](super::Member::id) gives it, once the name
    /// has been resolved to a member.
    MemberId
}

impl MemberId {
    /// For a name that comes from a member's own record, or from the client saying who is calling.
    pub fn from_roster(name: &AgentName) -> Self {
        Self(name.to_text())
    }

    pub fn name(&self) -> AgentName {
        self.to_text().into()
    }
}

text_id! {
    /// The id that the client gives to a subagent, or to an agent of a workflow.
    SubagentId
}

text_id! {
    /// A task's id in its own source.
    TaskId
}

text_id! {
    /// A gate's id, which `hold` and `decide` take.
    GateId
}

impl GateId {
    /// A verdict on the gate is the answer to a request with this id.
    pub fn as_request(&self) -> RequestId {
        self.to_text().into()
    }
}

text_id! {
    /// The id by which a person answers something. It is the same in every process.
    RequestId
}

text_id! {
    /// An alert's id. It is the same in every process, for as long as the cause is the same.
    AlertId
}

impl AlertId {
    /// A dismissal is recorded as the answer to a request with this id.
    pub fn as_request(&self) -> RequestId {
        self.to_text().into()
    }
}

text_id! {
    /// The id that the client gives to one tool call.
    CallId
}

text_id! {
    /// The id under which the hook reports what became of an answer or an order.
    HookResultId
}

impl From<&RequestId> for HookResultId {
    fn from(request: &RequestId) -> Self {
        request.to_text().into()
    }
}

text_id! {
    /// The id that a source gives to an effect for which it watches.
    EffectId
}

text_id! {
    /// A file of the project as an agent named it: relative to the project when it is inside.
    /// It is for showing and comparing, and is never opened.
    FilePath
}

text_id! {
    /// A git commit's full id.
    CommitId
}

impl CommitId {
    pub fn short(&self) -> &str {
        self.get(..7).unwrap_or(self)
    }
}

/// Adds `to_text` to each of these types.
macro_rules! to_text {
    ($($name:ident),+) => {$(
        impl $name {
            /// For showing it, or for making it part of some other text.
            pub fn to_text(&self) -> Text {
                self.0.clone()
            }
        }
    )+};
}

to_text!(
    AgentName, CheckName, MemberId, SubagentId, TaskId, GateId, RequestId, AlertId, FilePath
);

/// Declares an id that is a [`Digest`], and prints as sixteen hexadecimal digits.
macro_rules! digest_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub Digest);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:016x}", self.0.0)
            }
        }
    };
}

digest_id! {
    /// What one source knows of one team.
    PartId
}

digest_id! {
    /// A team on the board, which is joined from one or more parts.
    TeamId
}

digest_id! {
    /// A comment on some lines. The same lines of the same text always give the same id.
    #[derive(Serialize, Deserialize)]
    CommentId
}

digest_id! {
    /// One run of a team, as the journal and the hold folder store it. A team that is made again
    /// under its old name is another run.
    #[derive(Serialize, Deserialize)]
    RunId
}

impl PartId {
    /// The team that has this as its first part.
    pub fn team(self) -> TeamId {
        TeamId(self.0)
    }

    /// The run that a client's part describes.
    pub fn run(self) -> RunId {
        RunId(self.0)
    }
}

impl TeamId {
    /// The part that gives the team its name: the client's, if the team has one.
    pub fn first_part(self) -> PartId {
        PartId(self.0)
    }

    pub fn run(self) -> RunId {
        self.first_part().run()
    }
}

impl CommentId {
    pub fn parse(text: &str) -> Option<Self> {
        Digest::from_hex(text).map(Self)
    }
}

impl RunId {
    pub fn parse(text: &str) -> Option<Self> {
        Digest::from_hex(text).map(Self)
    }

    /// The client's part for this run.
    pub fn part(self) -> PartId {
        PartId(self.0)
    }
}
