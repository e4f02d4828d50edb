//! One message can have two rows in the journal: one process saw it in an inbox, and another in
//! its recipient's transcript. Nothing links the two but the sender, the recipient and the text.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::model::{Digest, Message, MessageKind, Time, is_person};

/// How long after the time that its sender gave it a message can reach an inbox.
const POSTING_DELAY: Duration = Duration::from_secs(5);

fn fingerprint(message: &Message) -> Digest {
    // A transcript's copy has backslashes added to text that looks like the client's own tags.
    let text = message.text.replace('\\', "");
    let to = message.to.as_deref().unwrap_or_default();
    Digest::of([&*message.from, to, message.kind.name(), &text])
}

/// Whether a transcript's copy has the time of sending. Otherwise it has the time of delivery.
fn has_time_of_sending(received: &Message) -> bool {
    use MessageKind::{Assignment, Idle, Plan};
    matches!(received.kind, Assignment | Idle | Plan)
        || received.to.as_deref().is_some_and(is_person)
}

/// Joins the messages seen in inboxes to those seen in transcripts, keeping the inbox's copy of
/// one that is in both. All three lists are oldest first.
pub fn merge(posted: Vec<Message>, received: Vec<Message>) -> Vec<Message> {
    let mut unpaired = HashMap::<Digest, VecDeque<Time>>::default();
    for message in &posted {
        let times = unpaired.entry(fingerprint(message)).or_default();
        times.push_back(message.key.time);
    }
    let mut messages = posted;
    for message in received {
        let time = message.key.time;
        let posted_times = unpaired.entry(fingerprint(&message)).or_default();
        if has_time_of_sending(&message) {
            posted_times.drain(..posted_times.partition_point(|&at| at + POSTING_DELAY < time));
        }
        let latest = if message.kind == MessageKind::Message && !has_time_of_sending(&message) {
            time
        } else {
            time + POSTING_DELAY
        };
        if posted_times.front().is_some_and(|&at| at <= latest) {
            posted_times.pop_front();
        } else {
            messages.push(message);
        }
    }
    messages.sort_by_key(|message| message.key);
    messages
}

/// The journal's messages that a run's files no longer hold. Where the files hold only some of
/// several equal messages, the oldest are taken to be lost, since old files are deleted first.
pub fn lost<'a>(
    kept: Vec<Arc<Message>>,
    in_files: impl Iterator<Item = &'a Message>,
) -> Vec<Arc<Message>> {
    let mut unpaired: HashMap<_, _> = in_files.map(|message| (message.key, message)).collect();
    let mut lost = kept;
    lost.retain(|message| unpaired.remove(&message.key).is_none());

    let mut copies = HashMap::<Digest, usize>::default();
    for message in unpaired.into_values() {
        *copies.entry(fingerprint(message)).or_default() += 1;
    }
    lost.reverse();
    lost.retain(|message| match copies.get_mut(&fingerprint(message)) {
        Some(left) if *left > 0 => {
            *left -= 1;
            false
        }
        _ => true,
    });
    lost.reverse();
    lost
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MessageKey;

    fn at(kind: MessageKind, times: &[i64]) -> Vec<Message> {
        let message = |&time: &i64| Message {
            key: MessageKey {
                time: Time(time),
                place: 0,
            },
            time: Some(Time(time)),
            from: "api".into(),
            to: Some("ui".into()),
            kind,
            text: "ready".into(),
            mark: None,
        };
        times.iter().map(message).collect()
    }

    #[test]
    fn a_message_is_paired_only_with_a_copy_that_it_can_have() {
        use MessageKind::{Idle, Message};
        let check = |kind, posted: &[i64], received: &[i64], expected: &[i64]| {
            assert_eq!(
                merge(at(kind, posted), at(kind, received)),
                at(kind, expected)
            );
        };
        check(Message, &[10], &[90_000], &[10]);
        check(Message, &[10, 20], &[30, 40], &[10, 20]);
        check(Message, &[10], &[30, 40], &[10, 40]);
        check(Message, &[20], &[10], &[10, 20]);
        check(Idle, &[12], &[10], &[12]);
        check(Idle, &[10], &[90_000], &[10, 90_000]);
    }

    #[test]
    fn only_what_the_files_lack_is_lost() {
        let at = |times| at(MessageKind::Message, times);
        let kept = |times| Vec::from_iter(at(times).into_iter().map(Arc::new));
        assert_eq!(lost(kept(&[10, 20, 30]), at(&[10, 35]).iter()), kept(&[20]));
        assert_eq!(lost(kept(&[10]), at(&[15, 25]).iter()), []);
    }
}
