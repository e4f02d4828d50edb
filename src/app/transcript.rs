//! The transcript view: which agent it shows, where its cursor is, and what its keys do.

use std::sync::Arc;

use foldhash::HashSet;

use super::command::Move;
use super::obstacles::{Obstacle, Usable};
use super::picker::{Item, Pick};
use super::{Dialog, Previewed, State};
use crate::model::{
    AgentName, Anchor, EntryKey, Member, SearchText, Seek, SeekTarget, Team, TeamId,
    TranscriptEntry, TranscriptFiles, TranscriptPage, TranscriptQuery,
};

/// One agent's conversation, open over everything but a dialog.
pub struct TranscriptView {
    pub team: TeamId,
    pub agent: AgentName,
    /// The last that were known, so the view outlasts its team.
    files: TranscriptFiles,
    pub cursor: Cursor,
    /// The entries that are shown in full.
    pub opened: HashSet<EntryKey>,
    pub search: String,
    /// The search or the jump whose answer has not come yet.
    pub seek: Option<Seek>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cursor {
    /// There is no cursor, and the view keeps to the newest entry.
    Following,
    /// On the oldest entry, whichever that turns out to be.
    Start,
    At(EntryRow),
    /// On the first row of this entry that has the search's text.
    AtMatch(EntryKey),
}

/// One of the rows that an entry takes on screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EntryRow {
    pub entry: EntryKey,
    pub row: usize,
}

/// The rows that the last frame laid out, which reach a few screens to each side of the cursor.
#[derive(Debug, Default)]
pub struct DrawnTranscript {
    pub rows: Vec<EntryRow>,
    /// The cursor's place in `rows`.
    pub cursor: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TranscriptAction {
    Show,
    Toggle,
    Search,
    /// Each of these goes forwards, or else backwards.
    Entry(bool),
    Failure(bool),
    Match(bool),
}

impl TranscriptView {
    fn anchor(&self) -> Anchor {
        match self.cursor {
            Cursor::Following => Anchor::End,
            Cursor::Start => Anchor::Start,
            Cursor::At(EntryRow { entry, .. }) | Cursor::AtMatch(entry) => Anchor::Entry(entry),
        }
    }

    fn move_to(&mut self, cursor: Cursor) {
        self.cursor = cursor;
        self.seek = None;
    }

    /// A key that is pressed again before the answer has come goes one match further.
    fn start_seek(&mut self, target: SeekTarget, is_forwards: bool) {
        let earlier = self
            .seek
            .take()
            .filter(|seek| seek.target == target && seek.is_forwards == is_forwards);
        self.seek = Some(Seek {
            target,
            is_forwards,
            steps: earlier.map_or(1, |seek| seek.steps + 1),
        });
    }
}

impl State {
    /// What the screen needs of a transcript, for the view or else for the preview.
    pub fn transcript_query(&self) -> Option<TranscriptQuery> {
        let query = match (&self.transcript, &self.preview.subject) {
            (Some(view), _) => TranscriptQuery {
                files: view.files.clone(),
                around: view.anchor(),
                seek: view.seek.clone(),
                is_glance: false,
            },
            (None, Some(Previewed::Member(team, name))) if self.drawn.preview.is_some() => {
                let team = self.team_by_id(*team)?;
                TranscriptQuery {
                    files: team.transcript_files(team.agent(name)?),
                    around: Anchor::End,
                    seek: None,
                    is_glance: true,
                }
            }
            (None, _) => return None,
        };
        if query.files.paths.is_empty() {
            return None;
        }
        Some(query)
    }

    /// The loaded page, if it is of the transcript that the screen shows.
    pub fn shown_transcript_page(&self) -> Option<&TranscriptPage> {
        let wanted = self.transcript_query()?.files.paths;
        let page = self.transcript_page.as_deref()?;
        // An agent that has just got another file keeps its page until the next one comes.
        let is_same_agent = page
            .query
            .files
            .paths
            .iter()
            .any(|path| wanted.contains(path));
        is_same_agent.then_some(page)
    }

    /// The agent whose transcript is open, while its team is on the board.
    pub fn agent_in_transcript(&self) -> Option<(&Arc<Team>, &Member)> {
        let view = self.transcript.as_ref()?;
        let team = self.team_by_id(view.team)?;
        Some((team, team.agent(&view.agent)?))
    }

    pub(super) fn update_transcript_files(&mut self) {
        if let Some((team, agent)) = self.agent_in_transcript()
            && !agent.transcripts.is_empty()
            && let files = team.transcript_files(agent)
            && let Some(view) = &mut self.transcript
        {
            view.files = files;
        }
    }

    pub(super) fn set_transcript_page(&mut self, page: Box<TranscriptPage>) {
        let is_current = self.transcript_query().as_ref() == Some(&page.query);
        // A seek that has been overtaken has a page from somewhere else in the transcript.
        if page.query.seek.is_some() && !is_current {
            return;
        }
        if is_current && let Some(view) = &mut self.transcript {
            let is_gone = |key| !page.entries.iter().any(|entry| entry.key == key);
            if matches!(view.anchor(), Anchor::Entry(key) if is_gone(key)) {
                view.cursor = Cursor::Following;
            }
            self.finish_seek(&page);
        }
        self.transcript_page = Some(page);
    }

    fn finish_seek(&mut self, page: &TranscriptPage) {
        let Some(view) = &mut self.transcript else {
            return;
        };
        let Some(seek) = view.seek.take() else {
            return;
        };
        let Some(found) = page.found else {
            let text = match seek.target {
                SeekTarget::Failure => "Nothing in this transcript has failed.".to_owned(),
                SeekTarget::Text(_) => format!("\"{}\" is not in this transcript.", view.search),
            };
            return self.show_toast(text);
        };
        let entry = found.entry;
        if seek.target == SeekTarget::Failure {
            view.cursor = Cursor::At(EntryRow { entry, row: 0 });
        } else {
            view.cursor = Cursor::AtMatch(entry);
            view.opened.insert(entry);
        }
        if found.has_wrapped && seek.is_forwards {
            self.show_toast("Reached the end, and went on from the start.");
        } else if found.has_wrapped {
            self.show_toast("Reached the start, and went on from the end.");
        }
    }

    pub(super) fn run_transcript_action(&mut self, action: TranscriptAction) -> Option<()> {
        match action {
            TranscriptAction::Show => self.show_transcript()?,
            TranscriptAction::Toggle => self.toggle_entry()?,
            TranscriptAction::Entry(is_forwards) => self.move_by_entry(is_forwards)?,
            TranscriptAction::Search => {
                self.transcript.as_mut()?.search.clear();
                self.dialog = Some(Dialog::Filter);
            }
            TranscriptAction::Failure(is_forwards) => {
                let view = self.transcript.as_mut()?;
                view.start_seek(SeekTarget::Failure, is_forwards);
            }
            TranscriptAction::Match(is_forwards) => {
                let view = self.transcript.as_mut()?;
                view.start_seek(SeekTarget::Text(SearchText::new(&view.search)), is_forwards);
            }
        }
        Some(())
    }

    /// Opens the transcript of the agent in view, or asks whose to open.
    fn show_transcript(&mut self) -> Option<()> {
        if let Some((team, agent)) = self.agent_in_view() {
            return self.open_transcript(team.id, agent.name.clone());
        }
        let team = self.team_in_view()?;
        let mut items = Vec::new();
        for agent in team.agents() {
            if !agent.transcripts.is_empty() {
                let pick = Pick::Transcript(team.id, agent.name.clone());
                items.push(Item::new(agent.label(), agent.state_name(), pick));
            }
        }
        self.offer_members("Whose transcript?", items);
        Some(())
    }

    pub(super) fn open_transcript(&mut self, team_id: TeamId, agent: AgentName) -> Option<()> {
        let team = self.team_by_id(team_id)?;
        self.transcript = Some(TranscriptView {
            team: team_id,
            files: team.transcript_files(team.agent(&agent)?),
            agent,
            cursor: Cursor::Following,
            opened: HashSet::default(),
            search: String::new(),
            seek: None,
        });
        // A page that was left from the middle of the transcript must not pass for its end.
        self.transcript_page.take_if(|page| !page.reaches_end);
        Some(())
    }

    /// Clears the search, or else closes the view.
    pub(super) fn back_in_transcript(&mut self) {
        match &mut self.transcript {
            Some(view) if !view.search.is_empty() => {
                view.search.clear();
                view.seek = None;
            }
            _ => self.close_transcript(),
        }
    }

    pub(super) fn close_transcript(&mut self) {
        self.transcript = None;
        self.transcript_page.take_if(|page| !page.reaches_end);
    }

    /// Goes to the match nearest to the cursor. From the end, that is the newest.
    pub(super) fn search_transcript(&mut self) {
        if let Some(view) = &mut self.transcript
            && !view.search.is_empty()
        {
            view.seek = Some(Seek {
                target: SeekTarget::Text(SearchText::new(&view.search)),
                is_forwards: view.cursor != Cursor::Following,
                steps: 0,
            });
        }
    }

    /// The cursor's place among the rows of the last frame. Keys may have moved it since that frame.
    fn cursor_index(&self) -> usize {
        let DrawnTranscript { rows, cursor } = &self.drawn.transcript;
        match self.transcript.as_ref().map(|view| view.cursor) {
            Some(Cursor::At(at)) => rows.iter().position(|row| *row == at).unwrap_or(*cursor),
            Some(Cursor::Following) => rows.len().saturating_sub(1),
            _ => *cursor,
        }
    }

    fn entry_at_cursor(&self) -> Option<&TranscriptEntry> {
        let key = match self.transcript.as_ref()?.anchor() {
            Anchor::Entry(key) => key,
            Anchor::Start | Anchor::End => {
                self.drawn.transcript.rows.get(self.cursor_index())?.entry
            }
        };
        let entries = &self.shown_transcript_page()?.entries;
        Some(entries.iter().find(|entry| entry.key == key)?)
    }

    /// What copying puts on the clipboard: an entry's text, or a call's input and output.
    pub(super) fn text_in_transcript(&self) -> Option<String> {
        let entry = self.entry_at_cursor()?;
        Some(match entry.call() {
            Some(call) => format!("{}\n\n{}", call.input, call.output),
            None => entry.text.to_string(),
        })
    }

    pub(super) fn move_in_transcript(&mut self, step: Move) -> Option<()> {
        let cursor = match step {
            Move::First => Cursor::Start,
            Move::Last => Cursor::Following,
            _ => self.cursor_after(step)?,
        };
        self.transcript.as_mut()?.move_to(cursor);
        Some(())
    }

    fn cursor_after(&self, step: Move) -> Option<Cursor> {
        let rows = &self.drawn.transcript.rows;
        let last = rows.len().checked_sub(1)?;
        let from = self.cursor_index();
        let newest = self
            .shown_transcript_page()
            .filter(|page| page.reaches_end)
            .and_then(|page| page.entries.last());
        let is_at_end = from == last && newest.is_some_and(|entry| entry.key == rows[last].entry);
        let is_following = self.transcript.as_ref()?.cursor == Cursor::Following;
        Some(match step {
            Move::Down | Move::PageDown if is_at_end => Cursor::Following,
            Move::Up if is_following => Cursor::At(rows[last]),
            _ => Cursor::At(rows[step.position_after(from, last, self.drawn.page_rows)]),
        })
    }

    fn move_by_entry(&mut self, is_forwards: bool) -> Option<()> {
        let current = self.entry_at_cursor()?.key;
        let entries = &self.shown_transcript_page()?.entries;
        let from = entries.iter().position(|entry| entry.key == current)?;
        let to = match self.transcript.as_ref()?.cursor {
            Cursor::Following => from,
            _ if is_forwards => from + 1,
            _ => from.checked_sub(1)?,
        };
        let entry = entries.get(to)?.key;
        let cursor = Cursor::At(EntryRow { entry, row: 0 });
        self.transcript.as_mut()?.move_to(cursor);
        Some(())
    }

    fn toggle_entry(&mut self) -> Option<()> {
        let entry = self.entry_at_cursor()?.key;
        let view = self.transcript.as_mut()?;
        if !view.opened.remove(&entry) {
            view.opened.insert(entry);
        }
        view.move_to(Cursor::At(EntryRow { entry, row: 0 }));
        Some(())
    }

    /// A click selects a row, and a second click opens or closes its entry.
    pub(super) fn click_in_transcript(&mut self, row: EntryRow) {
        match &mut self.transcript {
            Some(view) if view.cursor != Cursor::At(row) => view.move_to(Cursor::At(row)),
            _ => _ = self.toggle_entry(),
        }
    }
}

pub(super) fn can_show(state: &State) -> Usable {
    let has_transcript = |agent: &Member| !agent.transcripts.is_empty();
    let is_reading = state.board.as_ref().is_some_and(|board| board.loading);
    match (state.agent_in_view(), state.team_in_view()) {
        (Some((_, agent)), _) if is_reading || has_transcript(agent) => Ok(()),
        (Some(_), _) => Err(Obstacle::Screen("no transcript was found for this member")),
        (None, Some(team)) if team.agents().any(has_transcript) => Ok(()),
        (None, _) => Err(Obstacle::Screen("no transcript was found for this team")),
    }
}

pub(super) fn has_search(state: &State) -> Usable {
    match &state.transcript {
        Some(view) if !view.search.is_empty() => Ok(()),
        _ => Err(Obstacle::Screen("search for something first")),
    }
}
