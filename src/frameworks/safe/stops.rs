//! Stop-the-line announcements: messages that start with `STOP:`.

use std::time::Duration;

use foldhash::HashMap;

use crate::model::{Digest, Message, Request, RequestKind, Route, Text, Time, is_person};

/// A broadcast is a copy for each recipient. The same words after this long are a new announcement.
const ECHO: Duration = Duration::from_secs(5 * 60);

pub fn requests(mail: &mut dyn Iterator<Item = &Message>) -> Vec<Request> {
    // For each reason, when it was last heard and how many times it has been announced.
    let mut heard = HashMap::<&str, (Time, u32)>::default();
    let request = |message: &Message, reason: &str, count: u32| {
        let id = Digest::of([reason, &count.to_string()]).short_id('s');
        let title = format!("Stop the line: {}", Text::new(reason).headline());
        let body = format!(
            "{}\n\nAn answer goes to the lead, and pauses or resumes nobody.",
            message.text
        );
        Request {
            from: Some(message.from.clone()),
            since: Some(message.key.time),
            ..Request::new(
                id.into(),
                RequestKind::Escalation,
                title.into(),
                body.into(),
                Route::Lead,
            )
        }
    };
    let announced = mail.filter_map(|message| {
        let reason = reason(&message.text)?;
        let (last, count) = heard.entry(reason).or_default();
        let is_new =
            message.key.time - std::mem::replace(last, message.key.time) > ECHO || *count == 0;
        *count += u32::from(is_new);
        (is_new && !is_person(&message.from)).then(|| request(message, reason, *count))
    });
    announced.collect()
}

fn reason(text: &str) -> Option<&str> {
    let is_mark = |c: char| c.is_whitespace() || matches!(c, '*' | '"' | '#');
    let (word, rest) = text.trim_start_matches(is_mark).split_at_checked(4)?;
    let reason = rest.trim_start_matches('*').strip_prefix(':')?;
    word.eq_ignore_ascii_case("stop")
        .then(|| reason.trim_matches(is_mark))
}
