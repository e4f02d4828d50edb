//! What a scripted agent makes of a message. A model would read it; a script matches its wording.

use super::team::InboxEntry;
use crate::clients::claude::LEAD;
use crate::clients::claude::own_message::OwnMessage;
use crate::model::WAVEDECK;

/// A message, sorted by what its reader should do about it.
#[derive(Debug, PartialEq)]
pub enum Mail {
    /// The person wants the lead to shut these teammates down.
    ShutdownWanted(Vec<String>),
    /// The lead asks the reader to shut down.
    ShutdownRequest,
    /// Something that the person typed, which deserves a reply.
    FromPerson,
    /// Word of something that the person has decided.
    Decision,
    /// Anything that needs no response.
    Other,
}

impl Mail {
    pub(super) fn classify(entry: &InboxEntry) -> Self {
        let InboxEntry { from, text } = entry;
        if from == LEAD && text.starts_with(r#"{"type":"shutdown_request""#) {
            return Self::ShutdownRequest;
        }
        if from != WAVEDECK {
            return Self::Other;
        }
        match OwnMessage::read(text) {
            OwnMessage::ShutdownWanted(members) => {
                Self::ShutdownWanted(members.iter().map(ToString::to_string).collect())
            }
            OwnMessage::FromPerson(_) => Self::FromPerson,
            OwnMessage::Automatic(_) => Self::Other,
            OwnMessage::Unmarked => match stopped_teammates(text) {
                Some(names) => Self::ShutdownWanted(names),
                None => Self::Decision,
            },
        }
    }
}

/// The names in wavedeck's notice that teammates have been stopped.
fn stopped_teammates(text: &str) -> Option<Vec<String>> {
    let (_, rest) = text.lines().next()?.split_once("can now only report: ")?;
    let names = rest.split(". ").next()?;
    Some(names.split(", ").map(str::to_owned).collect())
}
