//! The tags in which the client wraps each message that it puts before a model.

/// The sender and the text of each message in a prompt.
pub fn received_messages(mut text: &str) -> Vec<(&str, &str)> {
    let mut messages = Vec::new();
    let mut opening = Delimiter {
        usual: Some(">\n"),
        bare: ">",
    };
    // Old clients do not escape a closing tag in the text, but put their own on a new line.
    let mut closing = Delimiter {
        usual: Some("\n</teammate-message>"),
        bare: "</teammate-message>",
    };
    while let Some((_, rest)) = text.split_once("<teammate-message teammate_id=\"")
        && let Some((from, rest)) = rest.split_once('"')
        && let Some((_, rest)) = opening.split(rest)
        && let Some((body, rest)) = closing.split(rest)
    {
        messages.push((from, body));
        text = rest;
    }
    messages
}

/// A mark in a row's text, with and without its usual newline. Once a search for the usual form has
/// failed it is not made again, so that a row with many tags takes linear time.
struct Delimiter {
    usual: Option<&'static str>,
    bare: &'static str,
}

impl Delimiter {
    fn split<'a>(&mut self, text: &'a str) -> Option<(&'a str, &'a str)> {
        if let Some(usual) = self.usual
            && let Some(parts) = text.split_once(usual)
        {
            return Some(parts);
        }
        self.usual = None;
        text.split_once(self.bare)
    }
}
