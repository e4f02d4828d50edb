//! A team's messages in time order, filtered and read by the page.

use std::ops::Range;

use foldhash::HashMap;

use super::Store;
use super::join::Joined;
use super::log::LogIndex;
use super::message_buffer::MessageBuffer;
use crate::model::{Filter, Mark, Message, MessageKey, Page, PartId, Query, TeamId};

/// How many messages a page has on each side of its key.
const REACH: usize = 160;
/// How many of a log's records one search job covers. Matches reach the screen after each job.
const RECORDS_PER_JOB: usize = 65_536;
/// Up to this many records are searched on the spot, which is quicker than a trip to the worker.
const FEW_RECORDS: usize = 512;

/// One sorted run of a team's messages.
#[derive(Clone, Copy)]
pub(super) enum Lane<'a> {
    Memory(&'a MessageBuffer),
    Log(&'a LogIndex),
}

/// A lane's identity: its part, and which of that part's lanes it is.
pub(super) type LaneId = (PartId, LaneKind);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LaneKind {
    Decisions,
    Mail,
    Log,
}

impl Store {
    pub(super) fn lanes<'a>(&'a self, joined: &'a Joined) -> Vec<(LaneId, Lane<'a>)> {
        let mut lanes = vec![(
            (joined.team.id.first_part(), LaneKind::Decisions),
            Lane::Memory(&joined.decided.mail),
        )];
        for (id, part) in joined
            .team
            .parts
            .iter()
            .filter_map(|share| self.parts.get_key_value(&share.id))
        {
            lanes.push(((*id, LaneKind::Mail), Lane::Memory(&part.mail)));
            lanes.extend(
                part.log
                    .as_ref()
                    .map(|log| ((*id, LaneKind::Log), Lane::Log(log))),
            );
        }
        lanes
    }
}

impl Lane<'_> {
    /// The keys must be in order.
    pub(super) fn fetch(
        self,
        keys: &[MessageKey],
        filter: &Filter,
        joined: &Joined,
    ) -> Vec<Message> {
        let reviewed = |mut message: Message| {
            message.mark.take_if(
                |mark| matches!(mark, Mark::Unreviewed(plan) if joined.decided.approved.contains(plan)),
            );
            message
        };
        match self {
            Self::Memory(MessageBuffer { messages, .. }) => keys
                .iter()
                .filter_map(|key| messages.get(key))
                .filter(|message| filter.admits(message))
                .map(|message| reviewed(Message::clone(message)))
                .collect(),
            Self::Log(log) => log.read(keys, filter, Some),
        }
    }
}

/// Remembers what matched, so that moving through a search does not search again.
#[derive(Default)]
pub struct Feed {
    filter: Filter,
    matches: HashMap<LaneId, Matches>,
}

#[derive(Default)]
struct Matches {
    keys: Vec<MessageKey>,
    /// The lane's generation that these were found in.
    of: Option<u64>,
    /// Which of a log's records have been searched, or of a mailbag's changes. A log's newest go first,
    /// since they are what is on screen.
    searched: Range<usize>,
}

impl Matches {
    fn add(&mut self, result: SearchResult) {
        let job = result.job;
        if self.of == Some(job.older.generation) && self.searched == job.searched_before {
            self.keys.splice(..0, result.older_matches);
            self.keys.extend(result.newer_matches);
            self.searched = job.searched_after;
        }
    }
}

/// Widens the searched part of one log at both ends. It needs no store, so any thread can run it.
pub struct SearchJob {
    lane: LaneId,
    filter: Filter,
    searched_before: Range<usize>,
    searched_after: Range<usize>,
    older: LogIndex,
    newer: LogIndex,
}

pub struct SearchResult {
    job: SearchJob,
    older_matches: Vec<MessageKey>,
    newer_matches: Vec<MessageKey>,
}

impl SearchJob {
    fn new(lane: LaneId, log: &LogIndex, searched: &Range<usize>, filter: &Filter) -> Self {
        let start = searched.start.saturating_sub(RECORDS_PER_JOB);
        let end = log.keys().len().min(searched.end + RECORDS_PER_JOB);
        Self {
            lane,
            filter: filter.clone(),
            searched_before: searched.clone(),
            searched_after: start..end,
            older: log.slice(start..searched.start),
            newer: log.slice(searched.end..end),
        }
    }

    pub fn run(self) -> SearchResult {
        let find = |log: &LogIndex| log.read(log.keys(), &self.filter, |message| Some(message.key));
        SearchResult {
            older_matches: find(&self.older),
            newer_matches: find(&self.newer),
            job: self,
        }
    }
}

impl Feed {
    /// The next part of a log to search, while a page says that it is searching.
    pub fn next_search(&self, store: &Store) -> Option<SearchJob> {
        self.matches.iter().find_map(|(&lane, matches)| {
            let log = store.parts.get(&lane.0)?.log.as_ref()?;
            let is_due = lane.1 == LaneKind::Log
                && matches.of == Some(log.generation)
                && matches.searched != (0..log.keys().len());
            is_due.then(|| SearchJob::new(lane, log, &matches.searched, &self.filter))
        })
    }

    /// Takes in what a job found, unless the filter or the log has changed meanwhile.
    pub fn add(&mut self, result: SearchResult) {
        if result.job.filter == self.filter
            && let Some(matches) = self.matches.get_mut(&result.job.lane)
        {
            matches.add(result);
        }
    }

    /// The page of matches that are known so far.
    pub fn page(&mut self, store: &Store, team: TeamId, query: &Query) -> Page {
        let Some(joined) = store.joined.iter().find(|joined| joined.team.id == team) else {
            return Page::default();
        };
        if self.filter != query.filter {
            *self = Self {
                filter: query.filter.clone(),
                matches: HashMap::default(),
            };
        }
        let lanes = store.lanes(joined);
        self.matches
            .retain(|id, _| lanes.iter().any(|(lane, _)| lane == id));
        let mut page = Page::default();
        for &(id, lane) in &lanes {
            page.searching |= self.search(id, lane);
        }

        let keys_of = |(id, lane): &(LaneId, Lane<'_>)| -> Vec<MessageKey> {
            let keys = self.keys(id, *lane);
            let middle = keys.partition_point(|key| *key < query.around);
            keys[middle.saturating_sub(REACH)..keys.len().min(middle + REACH)].to_vec()
        };
        let mut near: Vec<MessageKey> = lanes.iter().flat_map(keys_of).collect();
        near.sort_unstable();
        let middle = near.partition_point(|key| *key < query.around);
        let near = &near[middle.saturating_sub(REACH)..near.len().min(middle + REACH)];
        let (Some(first), Some(last)) = (near.first(), near.last()) else {
            return page;
        };

        for (id, lane) in &lanes {
            let keys = self.keys(id, *lane);
            let (start, end) = (
                keys.partition_point(|key| key < first),
                keys.partition_point(|key| key <= last),
            );
            page.messages
                .extend(lane.fetch(&keys[start..end], &Filter::default(), joined));
            page.skipped += start;
            page.total += keys.len();
        }
        page.messages.sort_by_key(|message| message.key);
        page
    }

    /// Logs hold no idle pings, so without a search a log's own index is the answer.
    fn keys<'a>(&'a self, id: &LaneId, lane: Lane<'a>) -> &'a [MessageKey] {
        match lane {
            Lane::Log(log) if !self.filter.is_search() => log.keys(),
            _ => self.matches.get(id).map_or(&[], |matches| &matches.keys),
        }
    }

    /// Says whether there is more to search.
    fn search(&mut self, id: LaneId, lane: Lane) -> bool {
        let (filter, matches) = (&self.filter, self.matches.entry(id).or_default());
        match lane {
            Lane::Memory(MessageBuffer {
                messages,
                generation,
                touched,
                ..
            }) => {
                if matches.of.replace(*generation) != Some(*generation) {
                    let admitted = messages.values().filter(|message| filter.admits(message));
                    matches.keys = admitted.map(|message| message.key).collect();
                    matches.searched = 0..0;
                }
                for key in touched.iter().skip(matches.searched.end) {
                    let is_admitted = messages
                        .get(key)
                        .is_some_and(|message| filter.admits(message));
                    match matches.keys.binary_search(key) {
                        Err(place) if is_admitted => matches.keys.insert(place, *key),
                        Ok(place) if !is_admitted => _ = matches.keys.remove(place),
                        _ => {}
                    }
                }
                matches.searched = 0..touched.len();
                false
            }
            Lane::Log(_) if !filter.is_search() => false,
            Lane::Log(log) => {
                let all = log.keys();
                if matches.of != Some(log.generation) {
                    *matches = Matches {
                        keys: Vec::new(),
                        of: Some(log.generation),
                        searched: all.len()..all.len(),
                    };
                }
                if all.len() - matches.searched.len() <= FEW_RECORDS {
                    matches.add(SearchJob::new(id, log, &matches.searched, filter).run());
                }
                matches.searched != (0..all.len())
            }
        }
    }
}
