//! Words wavedeck's own messages for a model, and knows them again in an inbox or a transcript.
//!
//! Each is known by a marker on its last line. The sentences before the marker are for the model, and
//! may be reworded at any time.

use crate::model::MemberId;
use crate::sources::fields::join_names;

const PERSON_MARKER: &str = "\n[wavedeck: message]";
const NOTICE_MARKER: &str = "\n[wavedeck: automatic notice]";
/// The members' names follow it, as a JSON array.
const SHUTDOWN_MARKER: &str = "\n[wavedeck: shutdown] ";

/// Current clients refuse `SendMessage` to a name that is not a member's, so an answer is read from
/// the transcript. This must stay one paragraph.
const INTRODUCTION: &str = "The person supervising this team wrote the message below, in wavedeck. \
    To answer, end your turn with the answer as plain text, which they are shown whole. \
    Do not use SendMessage for that.";

/// What a text from wavedeck is.
#[derive(Debug, PartialEq)]
pub enum OwnMessage<'a> {
    /// These are the person's own words, and the recipient was told how to answer them.
    FromPerson(&'a str),
    /// wavedeck said this by itself, and no person wrote or decided it.
    Automatic(&'a str),
    ShutdownWanted(Vec<MemberId>),
    /// It has no marker, as when an agent is told of a decision.
    Unmarked,
}

impl<'a> OwnMessage<'a> {
    pub fn read(text: &'a str) -> Self {
        if let Some(introduced) = text.strip_suffix(PERSON_MARKER)
            && let Some((_, words)) = introduced.split_once("\n\n")
        {
            Self::FromPerson(words.trim())
        } else if let Some(notice) = text.strip_suffix(NOTICE_MARKER) {
            Self::Automatic(notice)
        } else if let Some((_, members)) = text.rsplit_once(SHUTDOWN_MARKER)
            && let Ok(members) = serde_json::from_str(members)
        {
            Self::ShutdownWanted(members)
        } else {
            Self::Unmarked
        }
    }
}

/// The person's words, with who wrote them and how to answer.
pub fn from_person(words: &str) -> String {
    format!("{INTRODUCTION}\n\n{words}{PERSON_MARKER}")
}

/// Something that wavedeck says by itself, and no person wrote.
pub fn notice(text: &str) -> String {
    format!("{text}{NOTICE_MARKER}")
}

/// The plain request by which a current client's lead is asked to shut teammates down.
pub fn shutdown_wanted(members: &[MemberId]) -> String {
    format!(
        "The person supervising this team asks you to shut down these teammates: {}\n\
         Send each of them a shutdown_request with SendMessage now, and do not replace them.\
         {SHUTDOWN_MARKER}{}",
        join_names(members),
        serde_json::json!(members),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_shut_down_is_known_by_its_marker() {
        let members = ["api", "docs, tests"].map(|name| MemberId::from_roster(&name.into()));
        let request = shutdown_wanted(&members);
        let reworded = request.replace("asks you to shut down", "wants to be rid of");
        for text in [&request, &reworded] {
            let expected = OwnMessage::ShutdownWanted(members.to_vec());
            assert_eq!(OwnMessage::read(text), expected);
        }
        let (sentences, _) = request.split_once(SHUTDOWN_MARKER).unwrap();
        assert_eq!(OwnMessage::read(sentences), OwnMessage::Unmarked);
    }

    #[test]
    fn the_persons_words_come_back_whole_whatever_they_quote() {
        let member = MemberId::from_roster(&"api".into());
        for words in [
            "One.\n\nTwo.".to_owned(),
            notice("api is waiting"),
            shutdown_wanted(&[member]),
            from_person("again"),
        ] {
            let sent = from_person(&words);
            assert_eq!(OwnMessage::read(&sent), OwnMessage::FromPerson(&words));
        }
    }
}
