//! Stop-the-line announcements, which are messages that start with `STOP:`.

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
    let title = format!("Stop the line: {}", Text::new(reason).headline());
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

/// The text after a leading `STOP:`, which may be in any case and wrapped in Markdown.
fn stop_reason(text: &str) -> Option<&str> {
    const STOP: &str = "stop";
    let is_markup = |c: char| c.is_whitespace() || matches!(c, '*' | '"' | '#');
    let text = text.trim_start_matches(is_markup);
    let (word, rest) = text.split_at_checked(STOP.len())?;
    if !word.eq_ignore_ascii_case(STOP) {
        return None;
    }
    let reason = rest.trim_start_matches('*').strip_prefix(':')?;
    Some(reason.trim_matches(is_markup))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_stop_with_a_colon_is_an_announcement() {
        for text in ["STOP: no key", "## **Stop**: no key", "\"stop: no key\""] {
            assert_eq!(stop_reason(text), Some("no key"), "{text}");
        }
        for text in ["Stop the server", "Do not STOP: yet", "stoé: x", ""] {
            assert_eq!(stop_reason(text), None, "{text}");
        }
    }
}
