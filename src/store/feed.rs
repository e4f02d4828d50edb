//! A team's messages in time order, filtered and read by the page.

use std::ops::Range;

use foldhash::HashMap;

use super::log::LogIndex;
use super::message_buffer::MessageBuffer;
use super::message_list::{ListId, MessageList, lists_of};
use super::repeats::Repeats;
use super::{Revision, Store};
use crate::model::{Filter, MessageKey, Page, Query, TeamId};

/// How many messages a page has on each side of its key.
const HALF_PAGE: usize = 160;
/// How many of a log's records one search job covers. Matches reach the screen after each job.
const RECORDS_PER_JOB: usize = 65_536;
/// Up to this many records are searched on the spot, which is quicker than a trip to the worker.
const FEW_RECORDS: usize = 512;

/// Remembers what matched, so that moving through a search does not search again.
#[derive(Default)]
pub struct Feed {
    filter: Filter,
    /// What was left out of the matches in memory.
    repeats: Repeats,
    matches: HashMap<ListId, Matches>,
}

/// The messages of one list that are known to pass the filter.
#[derive(Default)]
struct Matches {
    keys: Vec<MessageKey>,
    /// The list's generation that these were found in.
    generation: Option<Revision>,
    /// Which of a log's records have been searched, or of a buffer's changed keys. A log's newest
    /// records go first, since they are what is on screen.
    searched: Range<usize>,
}

impl Matches {
    fn add(&mut self, result: SearchResult) {
        let job = result.job;
        if self.generation == Some(job.older.generation) && self.searched == job.searched_before {
            self.keys.splice(..0, result.older_matches);
            self.keys.extend(result.newer_matches);
            self.searched = job.searched_after;
        }
    }

    fn search_buffer(&mut self, buffer: &MessageBuffer, filter: &Filter, repeats: &Repeats) {
        if self.generation != Some(buffer.generation) {
            let admitted = buffer
                .iter()
                .filter(|message| repeats.admits(filter, message));
            let mut keys = Vec::with_capacity(buffer.len());
            keys.extend(admitted.map(|message| message.key));
            *self = Self {
                keys,
                generation: Some(buffer.generation),
                searched: 0..0,
            };
        }
        for key in buffer.changed_keys.iter().skip(self.searched.end) {
            let message = buffer.get(*key);
            let is_admitted = message.is_some_and(|message| repeats.admits(filter, message));
            match self.keys.binary_search(key) {
                Err(index) if is_admitted => self.keys.insert(index, *key),
                Ok(index) if !is_admitted => {
                    self.keys.remove(index);
                }
                _ => {}
            }
        }
        self.searched = 0..buffer.changed_keys.len();
    }

    /// Searches the rest of a log if that is little, and otherwise leaves it to search jobs.
    fn search_log(&mut self, id: ListId, log: &LogIndex, filter: &Filter) {
        let record_count = log.keys().len();
        if self.generation != Some(log.generation) {
            *self = Self {
                // Room that is not used takes no memory, whereas growing would leave copies behind.
                keys: Vec::with_capacity(record_count),
                generation: Some(log.generation),
                searched: record_count..record_count,
            };
        }
        if record_count - self.searched.len() <= FEW_RECORDS {
            self.add(SearchJob::new(id, log, &self.searched, filter).run());
        }
    }

    fn has_searched_all(&self, log: &LogIndex) -> bool {
        self.searched == (0..log.keys().len())
    }
}

/// Widens the searched part of one log at both ends. It needs no store, so any thread can run it.
pub struct SearchJob {
    list: ListId,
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
    fn new(list: ListId, log: &LogIndex, searched: &Range<usize>, filter: &Filter) -> Self {
        let start = searched.start.saturating_sub(RECORDS_PER_JOB);
        let end = log.keys().len().min(searched.end + RECORDS_PER_JOB);
        Self {
            list,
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
        for (&id, matches) in &self.matches {
            if let ListId::Log(part) = id
                && let Some(part) = store.parts.get(&part)
                && let Some(log) = &part.log
                && matches.generation == Some(log.generation)
                && !matches.has_searched_all(log)
            {
                return Some(SearchJob::new(id, log, &matches.searched, &self.filter));
            }
        }
        None
    }

    /// Takes in what a job found, unless the filter or the log has changed meanwhile.
    pub fn add(&mut self, result: SearchResult) {
        if result.job.filter == self.filter
            && let Some(matches) = self.matches.get_mut(&result.job.list)
        {
            matches.add(result);
        }
    }

    /// The page of matches that are known so far.
    pub fn page(&mut self, store: &Store, team: TeamId, query: &Query) -> Page {
        let Some(joined) = store.joined.iter().find(|joined| joined.team.id == team) else {
            return Page::default();
        };
        if self.repeats != joined.repeats {
            self.repeats = joined.repeats.clone();
            self.matches.retain(|id, _| matches!(id, ListId::Log(_)));
        }
        let lists = lists_of(store, joined);
        let mut page = Page {
            searching: self.search(&lists, &query.filter),
            ..Page::default()
        };

        let mut nearby = Vec::new();
        for &(id, list) in &lists {
            nearby.extend_from_slice(keys_around(self.matching_keys(id, list), query.around));
        }
        nearby.sort_unstable();
        let on_page = keys_around(&nearby, query.around);
        let (Some(first), Some(last)) = (on_page.first(), on_page.last()) else {
            return page;
        };

        for &(id, list) in &lists {
            let keys = self.matching_keys(id, list);
            let start = keys.partition_point(|key| key < first);
            let end = keys.partition_point(|key| key <= last);
            let messages = list.fetch(&keys[start..end], &Filter::default(), joined);
            page.messages.extend(messages);
            page.skipped += start;
            page.total += keys.len();
        }
        page.messages.sort_by_key(|message| message.key);
        page
    }

    /// Brings the matches up to date as far as is cheap, and says whether there is more to search.
    fn search(&mut self, lists: &[(ListId, MessageList)], filter: &Filter) -> bool {
        if self.filter != *filter {
            self.filter = filter.clone();
            self.matches.clear();
        }
        self.matches
            .retain(|id, _| lists.iter().any(|(other, _)| other == id));
        let mut has_more = false;
        for &(id, list) in lists {
            let matches = self.matches.entry(id).or_default();
            match list {
                MessageList::Memory(buffer) => matches.search_buffer(buffer, filter, &self.repeats),
                MessageList::Log(log) if filter.is_search() => {
                    matches.search_log(id, log, filter);
                    has_more |= !matches.has_searched_all(log);
                }
                MessageList::Log(_) => {}
            }
        }
        has_more
    }

    /// Logs hold no idle pings, so without a search a log's own index is the answer.
    fn matching_keys<'a>(&'a self, id: ListId, list: MessageList<'a>) -> &'a [MessageKey] {
        match list {
            MessageList::Log(log) if !self.filter.is_search() => log.keys(),
            _ => self.matches.get(&id).map_or(&[], |matches| &matches.keys),
        }
    }
}

/// Half a page of sorted keys on each side of `middle`.
fn keys_around(keys: &[MessageKey], middle: MessageKey) -> &[MessageKey] {
    let index = keys.partition_point(|key| *key < middle);
    &keys[index.saturating_sub(HALF_PAGE)..keys.len().min(index + HALF_PAGE)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::*;

    /// A team with a message at each time below 1,000: the even in one part, the odd in the other.
    fn store() -> Store {
        let mut run = client_run();
        let mut files = project_files();
        for time in (0..1_000).step_by(2) {
            run.mail.push(message(time, "even"));
            files.mail.push(message(time + 1, "odd"));
        }
        let mut store = Store::default();
        put(&mut store, RUN, run);
        put(&mut store, FILES, files);
        store.join_teams(NOW);
        store
    }

    fn page(feed: &mut Feed, store: &Store, filter: &str, around: MessageKey) -> Page {
        let query = Query {
            team: None,
            filter: Filter::parse(filter),
            around,
        };
        feed.page(store, RUN.team(), &query)
    }

    #[test]
    fn a_page_is_an_unbroken_stretch_of_all_the_parts_messages() {
        for (around, expected) in [
            (MessageKey::FIRST, 0..160),
            (key(500), 340..660),
            (MessageKey::LAST, 840..1_000),
        ] {
            let page = page(&mut Feed::default(), &store(), "", around);
            let times: Vec<i64> = page.messages.iter().map(|one| one.key.time.0).collect();
            assert_eq!(times, Vec::from_iter(expected.clone()));
            assert_eq!(page.skipped as i64, expected.start);
            assert_eq!(page.total, 1_000);
        }
    }

    #[test]
    fn a_search_follows_a_snapshot_that_rewrites_the_messages() {
        let mut store = store();
        let mut feed = Feed::default();
        assert_eq!(page(&mut feed, &store, "odd", key(0)).total, 500);

        let mut files = project_files();
        files.mail = vec![message(1, "odd"), message(3, "reworded")];
        put(&mut store, FILES, files);
        store.join_teams(NOW);
        assert_eq!(page(&mut feed, &store, "odd", key(0)).total, 1);
    }
}
