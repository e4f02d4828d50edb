//! Everything that the screen is drawn from.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use chrono::FixedOffset;
use foldhash::HashMap;

use super::attention::Attention;
use super::dialog::{Dialog, DraftKey};
use super::guard::Guard;
use super::keyboard::Keyboard;
use super::reviews::Reviews;
use super::shown_team::ShownTeam;
use super::{Context, Drawn, Keymap, Pane, PaneState, Picker, Row};
use crate::model::{
    AgentName, Board, Filter, Message, MessageKey, Page, Query, Request, Team, TeamId, Text, Time,
};

pub struct State {
    pub now: Time,
    pub zone: FixedOffset,
    pub read_only: bool,
    pub keymap: Keymap,
    pub places: Places,
    /// `None` until the first snapshot.
    pub board: Option<Arc<Board>>,
    pub polling: bool,
    pub(super) shown_team: Option<ShownTeam>,
    pub page: Page,
    pub focus: Pane,
    pub zoomed: bool,
    pub view: View,
    pub attention: Attention,
    pub reviews: Reviews,
    pub(super) panes: [PaneState; 6],
    pub reading: Option<Reading>,
    pub dialog: Option<Dialog>,
    pub toast: Option<Toast>,
    /// Notes that were put aside, or that could not be delivered.
    pub(super) drafts: HashMap<DraftKey, String>,
    pub(super) keyboard: Keyboard,
    pub(super) guard: Guard,
    pub(super) drawn: Drawn,
}

#[derive(Default)]
pub struct Places {
    pub project: Text,
    /// What was looked for and where, for a screen that has no team.
    pub searched: Vec<(&'static str, Text)>,
    /// The file that installing the hook would change.
    pub settings_file: Text,
}

/// The main view, over which a reader or a dialog may be open.
#[derive(Clone, Debug, PartialEq)]
pub enum View {
    Board,
    /// With the selected task.
    Graph(Row),
    /// With the selected member.
    Timeline(Row),
}

/// A request, message or row that is open in the reader.
pub struct Reading {
    pub subject: Subject,
    pub scroll: usize,
    /// The options ticked so far, where several may be.
    pub picked: BTreeSet<usize>,
}

impl Reading {
    pub(super) fn new(subject: Subject) -> Self {
        Self {
            subject,
            scroll: 0,
            picked: BTreeSet::new(),
        }
    }
}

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
            view: View::Board,
            attention: Attention::since(now),
            reviews: Reviews::default(),
            board: None,
            polling: false,
            shown_team: None,
            page: Page::default(),
            focus: Pane::Needs,
            zoomed: false,
            panes: Default::default(),
            reading: None,
            dialog: None,
            toast: None,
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

    /// The team that every pane but Needs you shows.
    pub fn team(&self) -> Option<&Arc<Team>> {
        self.team_by_id(self.shown_team?.id)
    }

    pub fn context(&self) -> Context {
        match (&self.dialog, &self.reading) {
            (Some(dialog), _) => dialog.context(),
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

    /// The wave that Tasks and Gates are narrowed to.
    pub fn selected_wave(&self) -> Option<u32> {
        match self[Pane::Waves].selected {
            Some(Row::Wave(_, number)) => Some(number),
            _ => None,
        }
    }

    /// The member that Tasks and Messages are narrowed to.
    pub fn selected_member(&self) -> Option<&AgentName> {
        match &self[Pane::Team].selected {
            Some(Row::Member(_, name)) => Some(name),
            _ => None,
        }
    }

    pub fn message(&self, key: MessageKey) -> Option<&Message> {
        let messages = &self.page.messages;
        messages.get(
            messages
                .binary_search_by_key(&key, |message| message.key)
                .ok()?,
        )
    }

    /// The page of messages that the screen needs.
    pub fn query(&self) -> Query {
        let pane = &self[Pane::Messages];
        let mut filter = Filter::parse(&pane.filter);
        if let Some(name) = self.selected_member() {
            filter.members.push(vec![name.clone()]);
        }
        filter.hide_idle = true;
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

    pub(super) fn say(&mut self, text: impl Into<Text>) {
        self.toast = Some(Toast {
            text: text.into(),
            is_error: false,
            until: Some(self.now + Duration::from_secs(6)),
        });
    }

    pub(super) fn show_error(&mut self, text: impl Into<Text>) {
        self.toast = Some(Toast {
            text: text.into(),
            is_error: true,
            until: None,
        });
    }

    /// How long the screen stays right if nothing happens. Only young ages count in seconds.
    pub fn time_until_redraw(&self) -> Duration {
        let members = self.team().into_iter().flat_map(|team| &team.members);
        let requests = self
            .teams()
            .iter()
            .flat_map(|team| &team.requests)
            .filter_map(|request| request.since);
        let started = self.team().and_then(|team| team.started);
        let mut moments = members
            .filter_map(|member| Some(member.shutdown.as_ref()?.since))
            .chain(requests)
            .chain(started);
        let is_ticking =
            moments.any(|since| since <= self.now && self.now - since < Duration::from_secs(61));
        let has_toast = self
            .toast
            .as_ref()
            .is_some_and(|toast| toast.until.is_some());
        let is_ticking = is_ticking || matches!(self.view, View::Timeline(_));
        Duration::from_secs(if is_ticking || has_toast { 1 } else { 20 })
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
