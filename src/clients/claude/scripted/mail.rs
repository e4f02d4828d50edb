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
    /// Anything that needs no response.
    Other,
}

impl Mail {
    pub(super) fn classify(entry: &InboxEntry, reader: &str) -> Self {
        let InboxEntry { from, text } = entry;
        if reader == LEAD
            && let Some(names) = teammates_to_shut_down(text)
        {
            Self::ShutdownWanted(names)
        } else if from == LEAD && text.starts_with(r#"{"type":"shutdown_request""#) {
            Self::ShutdownRequest
        } else if from == WAVEDECK && matches!(OwnMessage::read(text), OwnMessage::FromPerson(_)) {
            Self::FromPerson
        } else {
            Self::Other
        }
    }
}

/// The names in wavedeck's request to shut teammates down, or in its notice that they are stopped.
fn teammates_to_shut_down(text: &str) -> Option<Vec<String>> {
    let first_line = text.lines().next()?;
    let (_, rest) = first_line
        .split_once("shut down these teammates: ")
        .or_else(|| first_line.split_once("can now only report: "))?;
    let names = rest.split(". ").next()?;
    Some(names.split(", ").map(str::to_owned).collect())
}
