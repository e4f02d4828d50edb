//! Every team's messages, oldest first and each only once, for printing.

use foldhash::{HashMap, HashSet};

use super::join::JoinedTeam;
use super::log::LogIndex;
use super::message_list::{ListId, MessageList, lists_of};
use super::{Revision, Store};
use crate::model::{Board, Filter, Message, MessageKey, Team};

/// The most messages taken from one list at a time.
const BATCH: usize = 8_192;

/// Remembers which messages its caller has been given.
#[derive(Default)]
pub struct UnseenMessages {
    /// Mail can turn up late and out of order, so what has been given is remembered by key.
    given_mail: HashSet<MessageKey>,
    logs: HashMap<ListId, LogPosition>,
    has_begun: bool,
}

/// The point in one log up to which the caller has been given its messages.
#[derive(Default)]
struct LogPosition {
    generation: Revision,
    next_index: usize,
    last_given: Option<Message>,
}

/// The messages of one list that are still to be given.
struct Pending<'a> {
    joined: &'a JoinedTeam,
    list: MessageList<'a>,
    keys: &'a [MessageKey],
}

impl UnseenMessages {
    /// Gives `each` every message of the board's teams that it has not been given, until it fails.
    pub fn drain<E>(
        &mut self,
        store: &Store,
        board: &Board,
        filter: &Filter,
        each: impl FnMut(&Team, &Message) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut lists = Vec::new();
        for joined in &store.joined {
            if board.team(joined.team.id).is_some() {
                for (id, list) in lists_of(store, joined) {
                    lists.push((joined, id, list, self.take_new_mail(list)));
                }
            }
        }
        let mut pending = Vec::new();
        for &(joined, id, list, ref new_mail) in &lists {
            let keys: &[MessageKey] = match list {
                // What reaches an archive later has already been given from the log that it left.
                MessageList::Log(log) if self.has_begun && log.is_archive() => &[],
                MessageList::Log(log) => self.logs.entry(id).or_default().take_new(log),
                MessageList::Memory(_) => new_mail,
            };
            pending.push(Pending { joined, list, keys });
        }
        self.has_begun = true;
        give_in_order(pending, filter, each)
    }

    fn take_new_mail(&mut self, list: MessageList) -> Vec<MessageKey> {
        let mut new = Vec::new();
        if let MessageList::Memory(mail) = list {
            for &Message { key, .. } in mail.iter() {
                if self.given_mail.insert(key) {
                    new.push(key);
                }
            }
        }
        new
    }
}

/// Merges the lists a batch at a time, so that a long log is never all in memory.
fn give_in_order<E>(
    mut pending: Vec<Pending>,
    filter: &Filter,
    mut each: impl FnMut(&Team, &Message) -> Result<(), E>,
) -> Result<(), E> {
    while pending.iter().any(|one| !one.keys.is_empty()) {
        let batch_ends = pending.iter().filter_map(|one| one.keys.get(BATCH));
        let until = batch_ends.min().copied().unwrap_or(MessageKey::LAST);
        let mut batch = Vec::new();
        for one in &mut pending {
            let due_count = one.keys.partition_point(|key| *key <= until);
            let (due, later) = one.keys.split_at(due_count);
            one.keys = later;
            let team = &one.joined.team;
            for message in one.list.fetch(due, &filter.within(team), one.joined) {
                batch.push((team, message));
            }
        }
        batch.sort_by_key(|(_, message)| message.key);
        for (team, message) in &batch {
            each(team, message)?;
        }
    }
    Ok(())
}

impl LogPosition {
    fn take_new<'a>(&mut self, log: &'a LogIndex) -> &'a [MessageKey] {
        let keys = log.keys();
        // A log that is rewritten in place is empty for a moment.
        if keys.is_empty() {
            return keys;
        }
        if self.generation != log.generation {
            self.generation = log.generation;
            // Rotation keeps the newest lines, so the new log may have some that were given.
            self.next_index = match self.find_last_given(log) {
                Some(last) => keys.partition_point(|key| *key <= last),
                None => 0,
            };
        }
        let new = &keys[self.next_index..];
        self.next_index = keys.len();
        if let Some(last) = new.last() {
            self.last_given = log.read(&[*last], &Filter::default(), Some).pop();
        }
        new
    }

    /// The key that the last message given has in a log that has replaced its own.
    fn find_last_given(&self, log: &LogIndex) -> Option<MessageKey> {
        let last = self.last_given.as_ref()?;
        let key_if_same = |mut message: Message| {
            let key = std::mem::replace(&mut message.key, last.key);
            (message == *last).then_some(key)
        };
        log.read(log.keys(), &Filter::default(), key_if_same).pop()
    }
}
