//! What sources hand to the store: new snapshots, and the few things that only ever accumulate.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Mark, Message, MessageKey, PartId, Proof, Snapshot, Stage, Task, Time};

/// All that sources have to report after one round of reading or writing.
#[derive(Debug, Default)]
pub struct Updates {
    /// The parts to drop, with their messages. A part that is also in `parts` starts afresh.
    pub removed: Vec<PartId>,
    pub parts: IndexMap<PartId, PartUpdate>,
    pub evidence: Vec<Evidence>,
}

impl Updates {
    /// Replaces all that the part's last snapshot said. Its messages stay.
    pub fn set_snapshot(&mut self, part: PartId, snapshot: Snapshot) {
        self.parts.entry(part).or_default().snapshot = Some(snapshot);
    }

    pub fn remove(&mut self, part: PartId) {
        self.parts.shift_remove(&part);
        self.removed.push(part);
    }

    pub fn add_mail(&mut self, part: PartId, mail: MailUpdate) {
        if !mail.is_empty() {
            self.parts.entry(part).or_default().mail.append(mail);
        }
    }

    /// Gives the part an empty index of this log, in place of any that it had.
    pub fn start_log(&mut self, part: PartId, file: LogFile) {
        self.parts.entry(part).or_default().log = Some(LogUpdate {
            new_file: Some(file),
            ..LogUpdate::default()
        });
    }

    /// Adds more of the log's messages, in order. `end` is the offset just past the last.
    pub fn extend_log(&mut self, part: PartId, keys: Vec<MessageKey>, end: u64) {
        let update = self.parts.entry(part).or_default();
        let log = update.log.get_or_insert_default();
        if log.keys.is_empty() {
            // The first keys are the whole history, which is too large to copy.
            log.keys = keys;
        } else {
            log.keys.extend(keys);
        }
        log.end = end;
    }
}

/// What is new in one part. The store ignores the messages of a part that has had no snapshot.
#[derive(Debug, Default)]
pub struct PartUpdate {
    pub snapshot: Option<Snapshot>,
    pub mail: MailUpdate,
    pub log: Option<LogUpdate>,
}

/// Messages to add to those in memory, and then changes to the [`Mark`] shown beside each message.
#[derive(Debug, Default)]
pub struct MailUpdate {
    pub messages: NewMessages,
    /// The new mark of each message that has been read, or never will be.
    pub marks: Vec<(MessageKey, Option<Mark>)>,
}

impl MailUpdate {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty() && self.marks.is_empty()
    }

    fn append(&mut self, later: Self) {
        let messages = &mut self.messages;
        messages.from_inboxes.extend(later.messages.from_inboxes);
        messages
            .from_transcripts
            .extend(later.messages.from_transcripts);
        self.marks.extend(later.marks);
    }
}

/// Messages that have been seen for the first time, by where they were seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewMessages {
    /// The client empties inboxes, so these cannot be read from its files again.
    pub from_inboxes: Vec<Arc<Message>>,
    pub from_transcripts: Vec<Arc<Message>>,
}

impl NewMessages {
    pub fn len(&self) -> usize {
        self.from_inboxes.len() + self.from_transcripts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// How far the index of a part's log has grown.
#[derive(Debug, Default)]
pub struct LogUpdate {
    /// Set when the index starts again from nothing.
    pub new_file: Option<LogFile>,
    pub keys: Vec<MessageKey>,
    /// The offset just past the last record that has been read.
    pub end: u64,
}

/// A log whose messages stay on disk until a page of them is wanted.
#[derive(Clone, Debug)]
pub struct LogFile {
    pub path: PathBuf,
    /// What is added to it has been in another log before.
    pub is_archive: bool,
    /// Turns the record at the start of these bytes into a message.
    pub decode: fn(MessageKey, &[u8]) -> Option<Message>,
}

/// Something that shows how far a decision has got.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub proof: Proof,
    pub stage: Stage,
    pub time: Time,
}

/// What the journal kept of a run, for its source to take back whatever the files no longer hold.
#[derive(Debug, Default)]
pub struct JournalRestore {
    pub messages: Vec<Message>,
    pub tasks: Vec<Task>,
}
