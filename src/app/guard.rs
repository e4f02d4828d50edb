//! Remembers what a person has had the chance to read, so that nothing else can be decided.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::{Drawn, Uptime};
use crate::model::{Digest, Request, TeamId};

/// How long a request must be on screen before it can be decided.
const READING_TIME: Duration = Duration::from_millis(400);

/// One version of one team's request. A revised request starts afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestVersion(TeamId, Digest);

impl RequestVersion {
    pub fn new(team: TeamId, request: &Request) -> Self {
        Self(team, request.version())
    }
}

/// How much of a request the reader or the preview shows in a frame, with no dialog over it.
#[derive(Clone, Copy, Debug)]
pub struct OpenRequest {
    pub version: RequestVersion,
    pub shows_text: bool,
    pub shows_end: bool,
    /// The first row that is shown, and the row after the last.
    pub rows: (usize, usize),
    /// The width that its text was wrapped to.
    pub width: usize,
    /// A jump to the end counts as having seen it all. One line of a command can do the harm, so
    /// this is false for a permission.
    pub allows_skipping: bool,
    /// How many of its options are shown, from the first.
    pub options: usize,
}

#[derive(Debug, Default)]
struct Progress {
    /// When its text had been on screen for long enough.
    read_at: Option<Uptime>,
    /// How many rows from the top have been shown without a gap.
    rows_shown: usize,
    /// The width of those rows. At another width, the same row numbers hold other text.
    width: usize,
    has_shown_end: bool,
    options: usize,
}

#[derive(Debug, Default)]
pub struct Guard {
    /// Since when each request in the last frame has been on screen, as a row or open.
    on_screen: HashMap<RequestVersion, Uptime>,
    /// The request whose text is in the last frame, and since when.
    text_on_screen: Option<(RequestVersion, Uptime)>,
    progress: HashMap<RequestVersion, Progress>,
    opened: HashSet<RequestVersion>,
}

impl Guard {
    pub fn record_frame(&mut self, drawn: &Drawn, at: Uptime) {
        self.on_screen
            .retain(|version, _| drawn.requests.contains(version));
        for &version in &drawn.requests {
            self.on_screen.entry(version).or_insert(at);
        }

        let earlier = self.text_on_screen.take();
        if let Some((version, since)) = earlier
            && since + READING_TIME <= at
        {
            let progress = self.progress.entry(version).or_default();
            progress.read_at.get_or_insert(since + READING_TIME);
        }
        let Some(open) = drawn.open_request else {
            return;
        };
        let progress = self.progress.entry(open.version).or_default();
        if progress.width != open.width {
            progress.width = open.width;
            progress.rows_shown = 0;
        }
        let (first_row, end_row) = open.rows;
        if first_row <= progress.rows_shown || open.allows_skipping {
            progress.rows_shown = progress.rows_shown.max(end_row);
            progress.has_shown_end |= open.shows_end;
        }
        progress.options = progress.options.max(open.options);
        if open.shows_text {
            self.text_on_screen = match earlier {
                Some((version, _)) if version == open.version => earlier,
                _ => Some((open.version, at)),
            };
        }
    }

    /// The queue has moved, so every request's time on screen counts again from the next frame.
    pub fn restart(&mut self) {
        self.on_screen.clear();
    }

    pub fn open(&mut self, version: RequestVersion) {
        self.opened.insert(version);
    }

    pub fn was_opened(&self, version: RequestVersion) -> bool {
        self.opened.contains(&version)
    }

    /// Whether the request is on screen, if only as a row, and had been for long enough at `at`.
    pub fn has_been_listed(&self, version: RequestVersion, at: Uptime) -> bool {
        self.on_screen
            .get(&version)
            .is_some_and(|&since| since + READING_TIME <= at)
    }

    /// Whether the request's text had been on screen for long enough at `at`.
    pub fn was_read(&self, version: RequestVersion, at: Uptime) -> bool {
        let is_being_read = self
            .text_on_screen
            .is_some_and(|(shown, since)| shown == version && since + READING_TIME <= at);
        let read_at = self.progress.get(&version).and_then(|seen| seen.read_at);
        is_being_read || read_at.is_some_and(|read_at| read_at <= at)
    }

    pub fn is_showing_text(&self, version: RequestVersion) -> bool {
        self.text_on_screen
            .is_some_and(|(shown, _)| shown == version)
    }

    pub fn has_shown_end(&self, version: RequestVersion) -> bool {
        self.progress
            .get(&version)
            .is_some_and(|seen| seen.has_shown_end)
    }

    /// Options count from 1.
    pub fn has_shown_option(&self, version: RequestVersion, number: usize) -> bool {
        self.progress
            .get(&version)
            .is_some_and(|seen| number <= seen.options)
    }
}
