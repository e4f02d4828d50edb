//! Everything that the screen is drawn from.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use chrono::FixedOffset;
use foldhash::{HashMap, HashSet};

use super::attention::Attention;
use super::changes::{ChangesView, FollowedChanges};
use super::dialog::{Dialog, DraftKey};
use super::guard::Guard;
use super::keyboard::Keyboard;
use super::page_search::PageSearch;
use super::reviews::Reviews;
use super::shown_team::ShownTeam;
use super::transcript::TranscriptView;
use super::visits::Visits;
use super::{Context, Drawn, Keymap, LineCursor, Pane, PaneState, Picker, Preview, Row};
use crate::model::{
    AgentName, Board, Comments, EmptyPaneAdvice, Filter, Message, MessageKey, Page, Query, Request,
    System, Team, TeamId, Text, Time, TranscriptPage,
};

const TOAST_DURATION: Duration = Duration::from_secs(6);
/// An age is shown in seconds for a minute, and takes one more frame to change to minutes.
const AGE_TICKS_FOR: Duration = Duration::from_secs(61);

pub struct State {
    pub now: Time,
    pub zone: FixedOffset,
    pub read_only: bool,
    pub keymap: Keymap,
    /// Paths that the screen names.
    pub places: Places,
    pub empty_pane_advice: Vec<(System, EmptyPaneAdvice)>,
    /// Every team, as the engine last published it. `None` until the first snapshot.
    pub board: Option<Arc<Board>>,
    /// Some folder sends no file events, so its changes are found only by polling.
    pub polling: bool,
    pub(super) shown_team: Option<ShownTeam>,
    /// The messages around the selected one. The others are not loaded.
    pub page: Page,
    pub focus: Pane,
    /// The focused pane takes the room of all the panes.
    pub zoomed: bool,
    /// The overview has taken the place of the team's panes.
    pub shows_overview: bool,
    pub view: View,
    pub preview: Preview,
    /// Which requests have been announced.
    pub attention: Attention,
    /// When the person was last at each team.
    pub(super) visits: Visits,
    /// The hints about the plans that wait for an answer.
    pub reviews: Reviews,
    /// The person's unsent comments, with any that the engine has yet to hear of.
    pub comments: Comments,
    /// Indexed by [`Pane`], as in `state[Pane::Tasks]`.
    pub(super) panes: [PaneState; Pane::COUNT],
    /// The agents whose finished subagents are listed in the Team pane.
    pub(super) unfolded: HashSet<(TeamId, AgentName)>,
    /// What is open in the reader, which shows one thing in full over the view.
    pub reading: Option<Reading>,
    pub transcript: Option<TranscriptView>,
    /// The entries that were last read, for the transcript view or the preview.
    pub(super) transcript_page: Option<Box<TranscriptPage>>,
    /// The changes view, which covers every other view while it is open.
    pub changes: Option<ChangesView>,
    pub(super) followed_changes: FollowedChanges,
    pub dialog: Option<Dialog>,
    pub toast: Option<Toast>,
    /// What to try next. Only the demo has one.
    pub demo_tip: Option<String>,
    /// Text from the note dialog that was put aside, or that could not be delivered.
    pub(super) drafts: HashMap<DraftKey, String>,
    /// What is remembered of recent keys, to tell a command from stray typing.
    pub(super) keyboard: Keyboard,
    /// Keeps a key from deciding a request that the person has had no time to see.
    pub(super) guard: Guard,
    /// What the last frame showed.
    pub(super) drawn: Drawn,
}

/// Paths that the screen names. They are worked out at launch, because `app` does no IO.
#[derive(Default)]
pub struct Places {
    pub project: Text,
    /// Each system's name and where its files were looked for, to show when there is no team.
    pub searched: Vec<(&'static str, Text)>,
    /// The file that installing the hook would change.
    pub settings_file: Text,
}

/// The main view, over which a reader or a dialog may be open.
#[derive(Clone, Debug, PartialEq)]
pub enum View {
    /// The six panes.
    Board,
    /// The tasks' dependency graph, and the task that is selected in it.
    Graph(Row),
    /// The members' work over time, and the member that is selected in it.
    Timeline(Row),
}

/// A request, message or row that is open in the reader.
pub struct Reading {
    pub subject: Subject,
    pub scroll: usize,
    /// The indexes of the options ticked so far, in a question that takes several answers.
    pub picked: BTreeSet<usize>,
    /// Set while a plan is shown line by line, to be commented on.
    pub cursor: Option<LineCursor>,
    pub search: PageSearch,
}

impl Reading {
    pub(super) fn new(subject: Subject) -> Self {
        Self {
            subject,
            scroll: 0,
            picked: BTreeSet::new(),
            cursor: None,
            search: PageSearch::default(),
        }
    }
}

/// What the reader shows.
pub enum Subject {
    /// A copy, which stays readable after the request has gone.
    Request {
        team: TeamId,
        request: Arc<Request>,
    },
    Message(Message),
    /// Anything else, which is looked up anew for each frame.
    Row(Row),
}

pub struct Toast {
    pub text: Text,
    pub is_error: bool,
    /// When the toast goes. An error has no such time, and stays until a key is pressed.
    pub until: Option<Time>,
}

impl State {
    pub fn new(now: Time, zone: FixedOffset, read_only: bool) -> Self {
        Self {
            now,
            zone,
            read_only,
            keymap: Keymap::default(),
            places: Places::default(),
            empty_pane_advice: Vec::new(),
            view: View::Board,
            preview: Preview::default(),
            attention: Attention::since(now),
            visits: Visits::since(now),
            reviews: Reviews::default(),
            comments: Comments::default(),
            board: None,
            polling: false,
            shown_team: None,
            page: Page::default(),
            focus: Pane::Needs,
            zoomed: false,
            shows_overview: false,
            panes: Default::default(),
            unfolded: HashSet::default(),
            reading: None,
            transcript: None,
            transcript_page: None,
            changes: None,
            followed_changes: FollowedChanges::default(),
            dialog: None,
            toast: None,
            demo_tip: None,
            drafts: HashMap::default(),
            keyboard: Keyboard::default(),
            guard: Guard::default(),
            drawn: Drawn::default(),
        }
    }

    pub fn teams(&self) -> &[Arc<Team>] {
        self.board.as_ref().map_or(&[], |board| &board.teams)
    }

    pub fn team_by_id(&self, id: TeamId) -> Option<&Arc<Team>> {
        self.board.as_ref()?.team(id)
    }

    /// The team on screen. Only Needs you and the overview also show other teams.
    pub fn team(&self) -> Option<&Arc<Team>> {
        self.team_by_id(self.shown_team?.id)
    }

    /// What is on top and receives keys, which decides the commands that apply.
    pub fn context(&self) -> Context {
        match (&self.dialog, &self.reading) {
            (Some(dialog), _) => dialog.context(),
            _ if self.changes.is_some() => Context::Changes,
            _ if self.transcript.is_some() => Context::Transcript,
            (None, Some(reading)) if reading.cursor.is_some() => Context::PlanLines,
            (
                None,
                Some(Reading {
                    subject: Subject::Request { .. },
                    ..
                }),
            ) => Context::Request,
            (None, Some(_)) => Context::Reader,
            (None, None) => match self.view {
                View::Board => Context::Board,
                View::Graph(_) => Context::Graph,
                View::Timeline(_) => Context::Timeline,
            },
        }
    }

    /// The wave selected in the Waves pane. The Tasks and Gates panes show only that wave.
    pub fn selected_wave(&self) -> Option<u32> {
        match self[Pane::Waves].selected {
            Some(Row::Wave(_, number)) => Some(number),
            _ => None,
        }
    }

    /// The member selected in the Team pane. The Tasks and Messages panes show only that member's.
    pub fn selected_member(&self) -> Option<&AgentName> {
        match &self[Pane::Team].selected {
            Some(Row::Member(_, name)) => Some(&self.team()?.member(name)?.name),
            _ => None,
        }
    }

    /// The message with this key, if it is on the loaded page.
    pub fn message(&self, key: MessageKey) -> Option<&Message> {
        let messages = &self.page.messages;
        messages.get(
            messages
                .binary_search_by_key(&key, |message| message.key)
                .ok()?,
        )
    }

    /// The query for the page of messages that the screen needs.
    pub fn query(&self) -> Query {
        let pane = &self[Pane::Messages];
        let mut filter = Filter::parse(&pane.filter);
        if let Some(name) = self.selected_member() {
            filter.members.push(vec![name.clone()]);
        }
        filter.only_conversation = true;
        if let Some(team) = self.team() {
            filter = filter.within(team);
        }
        let around = match pane.selected {
            Some(Row::Message(_, key)) => key,
            _ => MessageKey::LAST,
        };
        Query {
            team: self.shown_team.map(|shown| shown.id),
            filter,
            around,
        }
    }

    /// The one line of text that is being typed, if one is.
    pub(super) fn line_being_typed(&mut self) -> Option<&mut String> {
        match self.dialog.as_mut()? {
            Dialog::Filter if self.changes.is_some() => Some(&mut self.changes.as_mut()?.search),
            Dialog::Filter if self.transcript.is_some() => {
                Some(&mut self.transcript.as_mut()?.search)
            }
            Dialog::Filter if self.reading.is_some() => {
                Some(&mut self.reading.as_mut()?.search.text)
            }
            Dialog::Filter => Some(&mut self.panes[self.focus as usize].filter),
            Dialog::Picker(Picker {
                is_typing: true,
                filter,
                ..
            })
            | Dialog::Help {
                is_typing: true,
                filter,
                ..
            } => Some(filter),
            Dialog::Confirm(confirm) if confirm.name_to_type.is_some() => Some(&mut confirm.typed),
            _ => None,
        }
    }

    /// Shows a toast that goes away by itself.
    pub(super) fn show_toast(&mut self, text: impl Into<Text>) {
        self.toast = Some(Toast {
            text: text.into(),
            is_error: false,
            until: Some(self.now + TOAST_DURATION),
        });
    }

    /// Shows a toast that stays until a key is pressed.
    pub(super) fn show_error(&mut self, text: impl Into<Text>) {
        self.toast = Some(Toast {
            text: text.into(),
            is_error: true,
            until: None,
        });
    }

    /// How long the screen stays right if no event comes, and so when to draw it again.
    pub fn time_until_redraw(&self) -> Duration {
        let toast_will_expire = self
            .toast
            .as_ref()
            .is_some_and(|toast| toast.until.is_some());
        let shows_timeline = matches!(self.view, View::Timeline(_));
        if toast_will_expire || shows_timeline || self.shows_age_in_seconds() {
            Duration::from_secs(1)
        } else {
            Duration::from_secs(20)
        }
    }

    /// Whether a shutdown, a request, a check or the team itself is so new that its age changes each second.
    fn shows_age_in_seconds(&self) -> bool {
        let members = self.team().into_iter().flat_map(|team| &team.members);
        let requests = self
            .teams()
            .iter()
            .flat_map(|team| &team.requests)
            .filter_map(|request| request.since);
        let started = self.team().and_then(|team| team.started);
        let mut start_times = members
            .filter_map(|member| Some(member.shutdown.as_ref()?.since))
            .chain(requests)
            .chain(started)
            .chain(self.team().into_iter().flat_map(|team| team.checks.times()));
        start_times.any(|since| since <= self.now && self.now - since < AGE_TICKS_FOR)
    }
}

impl Index<Pane> for State {
    type Output = PaneState;

    fn index(&self, pane: Pane) -> &PaneState {
        &self.panes[pane as usize]
    }
}

impl IndexMut<Pane> for State {
    fn index_mut(&mut self, pane: Pane) -> &mut PaneState {
        &mut self.panes[pane as usize]
    }
}
