//! Stop-the-line announcements, which are messages that start with `STOP:` or the like.

use std::time::Duration;

use foldhash::HashMap;

use crate::model::{Digest, Message, Request, RequestKind, Route, Text, Time, is_person};

/// A broadcast arrives as a copy for each recipient. The same reason within this long of its last
/// copy is the same announcement.
const COPIES_WITHIN: Duration = Duration::from_secs(5 * 60);

/// The announcements that gave one reason.
#[derive(Default)]
struct Announcements {
    count: u32,
    last_copy: Time,
}

/// One request for each announcement that an agent made. `mail` comes oldest first.
pub fn requests(mail: &mut dyn Iterator<Item = &Message>) -> Vec<Request> {
    let mut by_reason = HashMap::<&str, Announcements>::default();
    let mut requests = Vec::new();
    for message in mail {
        let Some(reason) = stop_reason(&message.text) else {
            continue;
        };
        let earlier = by_reason.entry(reason).or_default();
        let is_copy = earlier.count > 0 && message.key.time - earlier.last_copy <= COPIES_WITHIN;
        earlier.last_copy = message.key.time;
        if is_copy {
            continue;
        }
        earlier.count += 1;
        if !is_person(&message.from) {
            requests.push(request(message, reason, earlier.count));
        }
    }
    requests
}

/// `number` counts the announcements with this reason, and gives each its own id.
fn request(message: &Message, reason: &str, number: u32) -> Request {
    let id = Digest::of([reason, &number.to_string()]).short_id('s');
    let title = format!("Asks the team to stop: {}", Text::new(reason).headline());
    let body = format!(
        "{}\n\nAn answer goes to the lead, and pauses or resumes nobody.",
        message.text
    );
    let kind = RequestKind::Escalation;
    Request {
        from: Some(message.from.clone()),
        since: Some(message.key.time),
        ..Request::new(id.into(), kind, title.into(), body.into(), Route::Lead)
    }
}

/// The text after a leading `STOP` or `STOP THE LINE`, which may be wrapped in Markdown. In capitals
/// it ends at any punctuation. In another case it needs a colon or a dash, as "Stop." is common.
fn stop_reason(text: &str) -> Option<&str> {
    let is_markup = |c: char| c.is_whitespace() || matches!(c, '*' | '_' | '"' | '#');
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, rest) = ["stop the line", "stop-the-line", "stop"]
        .into_iter()
        .find_map(|phrase| {
            let (word, rest) = text.split_at_checked(phrase.len())?;
            word.eq_ignore_ascii_case(phrase).then_some((word, rest))
        })?;
    let rest = rest.trim_start_matches(['*', '_', ' ']);
    let is_in_capitals = !word.contains(char::is_lowercase);
    let is_set_off = rest.starts_with([':', '–', '—'])
        || rest.starts_with("- ")
        || rest.starts_with("--")
        || (is_in_capitals && rest.starts_with(['.', '!', ',', '\n']));
    if !is_set_off {
        return None;
    }
    let reason = rest.trim_start_matches([':', '-', '–', '—', '.', '!', ',']);
    Some(reason.trim_matches(is_markup))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_stop_that_is_set_off_is_an_announcement() {
        for text in [
            "STOP: no key",
            "## **Stop**: no key",
            "\"stop: no key\"",
            "STOP - no key",
            "**STOP** - no key",
            "Stop — no key",
            "🛑 STOP! no key",
            "**STOP**\nno key",
            "Stop-the-line: no key",
        ] {
            assert_eq!(stop_reason(text), Some("no key"), "{text}");
        }
        for text in [
            "Stop the server",
            "Stop-gap fix is in",
            "STOP_WORDS is empty",
            "Stop, that is enough",
            "Do not STOP: yet",
            "stoé: x",
            "",
        ] {
            assert_eq!(stop_reason(text), None, "{text}");
        }
    }
}
