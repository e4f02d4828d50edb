//! Every team's messages, oldest first and each only once, for printing.

use foldhash::{HashMap, HashSet};

use super::Store;
use super::feed::{Lane, LaneId};
use super::join::Joined;
use super::log::LogIndex;
use crate::model::{Board, Filter, Message, MessageKey, Team};

/// The most messages taken from one lane at a time.
const BATCH: usize = 8_192;

#[derive(Default)]
pub struct Tail {
    /// Mail can turn up late and out of order, so what has been given is remembered by key.
    given: HashSet<MessageKey>,
    logs: HashMap<LaneId, Cursor>,
    has_begun: bool,
}

#[derive(Default)]
struct Cursor {
    generation: u64,
    next: usize,
    last: Option<Message>,
}

impl Tail {
    /// Gives `each` every message of the board's teams that it has not been given, until it fails.
    pub fn drain<E>(
        &mut self,
        store: &Store,
        board: &Board,
        filter: &Filter,
        mut each: impl FnMut(&Team, &Message) -> Result<(), E>,
    ) -> Result<(), E> {
        let lanes: Vec<(&Joined, LaneId, Lane)> = store
            .joined
            .iter()
            .filter(|joined| board.team(joined.team.id).is_some())
            .flat_map(|joined| {
                store
                    .lanes(joined)
                    .into_iter()
                    .map(move |(id, lane)| (joined, id, lane))
            })
            .collect();
        let new_mail: Vec<Vec<MessageKey>> = lanes
            .iter()
            .map(|(.., lane)| self.new_mail(*lane))
            .collect();
        let mut pending: Vec<&[MessageKey]> = Vec::new();
        for (&(_, id, lane), mail) in lanes.iter().zip(&new_mail) {
            pending.push(match lane {
                Lane::Log(log) if self.has_begun && log.is_archive() => &[],
                Lane::Log(log) => self.logs.entry(id).or_default().take_new(log),
                Lane::Memory(_) => mail,
            });
        }
        self.has_begun = true;
        while pending.iter().any(|keys| !keys.is_empty()) {
            let until = pending
                .iter()
                .filter_map(|keys| keys.get(BATCH))
                .min()
                .copied()
                .unwrap_or(MessageKey::LAST);
            let mut batch = Vec::new();
            for (&(joined, _, lane), keys) in lanes.iter().zip(&mut pending) {
                let due;
                (due, *keys) = keys.split_at(keys.partition_point(|key| *key <= until));
                batch.extend(
                    lane.fetch(due, &filter.within(&joined.team), joined)
                        .into_iter()
                        .map(|message| (&joined.team, message)),
                );
            }
            batch.sort_by_key(|(_, message)| message.key);
            batch
                .iter()
                .try_for_each(|(team, message)| each(team, message))?;
        }
        Ok(())
    }

    fn new_mail(&mut self, lane: Lane) -> Vec<MessageKey> {
        match lane {
            Lane::Memory(mail) => mail
                .messages
                .keys()
                .copied()
                .filter(|&key| self.given.insert(key))
                .collect(),
            Lane::Log(_) => Vec::new(),
        }
    }
}

impl Cursor {
    fn take_new<'a>(&mut self, log: &'a LogIndex) -> &'a [MessageKey] {
        let keys = log.keys();
        // A log that is rewritten in place is empty for a moment.
        if keys.is_empty() {
            return keys;
        }
        if std::mem::replace(&mut self.generation, log.generation) != log.generation {
            // Rotation keeps the newest lines, so carry on after the last one given, if it is there.
            let is_last = |message: Message| {
                let last = self.last.as_ref()?;
                (Message {
                    key: last.key,
                    ..message.clone()
                } == *last)
                    .then_some(message.key)
            };
            let kept = self
                .last
                .as_ref()
                .and_then(|_| log.read(keys, &Filter::default(), is_last).pop());
            self.next = kept.map_or(0, |kept| keys.partition_point(|key| *key <= kept));
        }
        let new = &keys[std::mem::replace(&mut self.next, keys.len())..];
        if let Some(last) = new.last() {
            self.last = log.read(&[*last], &Filter::default(), Some).pop();
        }
        new
    }
}
