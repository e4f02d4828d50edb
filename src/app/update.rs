//! The one function that changes the dashboard's state. The event loop gives `update` each
//! [`Event`], and performs the [`Effect`]s that it returns.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{KeyEvent, MouseEvent};

use super::outcome::finish_decision;
use super::{Dialog, Drawn, LineCursor, Pane, Reading, Row, State, Subject, Uptime};
use crate::model::{
    Alert, Board, ChangesCommand, ChangesReply, CheckCommand, CheckReply, CommentRecord, Decision,
    Delivery, MessageKey, Page, Published, Query, Request, Team, TeamId, Text, Time,
    TranscriptPage, Visit,
};

/// Something that has happened in the terminal, in the engine or to an earlier effect.
#[derive(Debug)]
pub enum Event {
    /// A key, and the time at which it was read from the terminal.
    Key(KeyEvent, Uptime),
    /// No key has come for [`QUIET`](super::QUIET). Only the terminal's reader can know this: a
    /// timer would also fire while keys were waiting unread.
    Quiet,
    Paste(String),
    Mouse(MouseEvent),
    /// The user's editor, which [`Effect::Edit`] opened, has closed and left this text.
    Edited(String),
    /// Only the time or the terminal's size has changed.
    Tick,
    /// The engine has published what it now knows.
    Published(Published),
    /// What the journal has of the person's last visit to a team.
    Visit {
        team: TeamId,
        saved: Option<Visit>,
        is_open_elsewhere: bool,
    },
    /// An answer to [`State::transcript_query`], which the event loop keeps asking.
    TranscriptRead(Box<TranscriptPage>),
    /// The answer to [`Effect::Changes`], or changes that have been read again.
    Changes(ChangesReply),
    /// The outcome of [`Effect::Decide`]: each write that was tried, or why none was.
    Decided(Decision, Result<Vec<Delivery>, Text>),
    /// The engine's answer to [`Effect::Checks`].
    Checks(CheckReply),
    /// The outcome of an effect other than a decision, as a message for the person.
    EffectFinished(Result<Text, Text>),
    /// A frame, and the time by which it had been written to the terminal.
    Drawn(Drawn, Uptime),
}

/// IO that `update` asks the event loop to perform.
#[derive(Clone, Debug)]
pub enum Effect {
    /// Have the engine carry out the person's decision.
    Decide(Decision),
    /// Have the engine do something about a team's checks.
    Checks(TeamId, CheckCommand),
    /// Have the engine keep a comment, or forget it.
    SaveComment(CommentRecord),
    /// Ask the engine for another page of messages.
    Query(Query),
    /// Keep in the journal when the person was last at a team.
    SaveVisit(TeamId, Visit),
    /// Add wavedeck's hook to the client's settings file.
    InstallHook,
    /// Make agents' plans wait for the person again, after the person released them.
    ResumeHolding,
    /// Show this tmux pane.
    Jump(Text),
    /// Notify the person of requests that have begun to wait.
    Announce(Vec<(Arc<Team>, Arc<Request>)>),
    /// Notify the person of an alert that means that no work goes on.
    AnnounceAlert(Arc<Team>, Box<Alert>),
    /// Follow a team's changes, or mark one of its files.
    Changes(ChangesCommand),
    /// Open a file at a line in the user's editor.
    OpenFile(PathBuf, u32),
    /// Put this text on the clipboard.
    Copy(String),
    /// Open the text of the note dialog in the user's editor.
    Edit(String),
    /// Give the terminal back to the shell, as Ctrl-Z does.
    Suspend,
    Quit,
}

/// Applies one event to the state, and returns the effects to perform, in order.
pub fn update(state: &mut State, now: Time, event: Event) -> Vec<Effect> {
    state.now = now;
    state
        .toast
        .take_if(|toast| toast.until.is_some_and(|until| until <= now));
    let query_before = state.query();
    let evidence_before = state.evidence_in_view();
    let mut effects = Vec::new();
    if matches!(event, Event::Key(..) | Event::Mouse(_)) {
        state.note_presence();
    }
    let may_save_visit = matches!(
        event,
        Event::Key(..) | Event::Mouse(_) | Event::Quiet | Event::Visit { .. }
    );
    match event {
        Event::Key(key, at) => effects.extend(state.press(key, at)),
        Event::Quiet => effects.extend(state.keyboard_is_quiet()),
        Event::Paste(text) => state.paste(&text),
        Event::Tick => {
            if let Some(board) = &state.board {
                effects.extend(state.attention.announce(board, now));
            }
        }
        Event::Mouse(mouse) => {
            state.handle_mouse(mouse);
            state.rebuild_rows();
        }
        Event::Edited(text) => {
            if let Some(Dialog::Note(note)) = &mut state.dialog {
                note.replace(&text);
            }
        }
        Event::Published(published) => {
            // The filter or the selection may have changed since this page was asked for.
            if published.query == query_before {
                set_page(state, published.page);
            }
            effects.extend(state.attention.announce(&published.board, state.now));
            state.polling = published.polling;
            set_board(state, published.board);
        }
        Event::Visit {
            team,
            saved,
            is_open_elsewhere,
        } => state.visits.restore(team, saved, is_open_elsewhere),
        Event::TranscriptRead(page) => state.set_transcript_page(page),
        Event::Changes(reply) => state.handle_changes_reply(reply),
        Event::Decided(decision, outcome) => finish_decision(state, &decision, outcome),
        Event::Checks(reply) => state.handle_check_reply(reply),
        Event::EffectFinished(Ok(outcome)) => state.show_toast(outcome),
        Event::EffectFinished(Err(cause)) => state.show_error(cause),
        Event::Drawn(drawn, at) => {
            state.guard.record_frame(&drawn, at);
            if let Some(Dialog::Confirm(confirm)) = &mut state.dialog {
                confirm.is_on_screen = drawn.shows_confirmation;
            }
            let has_resized_team_pane = drawn.team_rows != state.drawn.team_rows;
            if let (Some(view), Some(top)) = (&mut state.changes, drawn.changes_top) {
                view.top = top;
            }
            state.drawn = drawn;
            if has_resized_team_pane {
                state.rebuild_rows();
            }
        }
    }
    state.update_preview();
    effects.extend(state.follow_changes());
    if let Some(evidence) = state.evidence_in_view()
        && Some(&evidence) != evidence_before.as_ref()
    {
        effects.push(Effect::Checks(evidence.team, CheckCommand::Compare));
    }
    let is_quitting = effects.iter().any(|effect| matches!(effect, Effect::Quit));
    if may_save_visit && let Some(save) = state.save_visit(is_quitting) {
        effects.insert(0, save);
    }
    let query_after = state.query();
    if query_after != query_before {
        effects.push(Effect::Query(query_after));
    }
    effects
}

/// Replaces the board, and updates everything that is derived from it.
fn set_board(state: &mut State, board: Arc<Board>) {
    let board_changed = state
        .board
        .as_ref()
        .is_none_or(|old| !Arc::ptr_eq(old, &board));
    state.comments.merge(&board.comments);
    state.board = Some(board);
    state.keep_team_on_screen();
    state.rebuild_rows();
    update_open_request(state);
    state.update_transcript_files();
    state.review_plans(board_changed);
}

fn set_page(state: &mut State, page: Page) {
    let selected = &mut state[Pane::Messages].selected;
    // A jump to the top selects `FIRST`, which stands for the oldest message until its page comes.
    if let Some(Row::Message(team, MessageKey::FIRST)) = *selected {
        *selected = page
            .messages
            .first()
            .map(|message| Row::Message(team, message.key));
    }
    state.page = page;
}

/// Replaces the request in the reader with its latest version, or with the request that revises it.
/// A changed request is shown from the top, and counts as unread.
fn update_open_request(state: &mut State) {
    let Some(Reading {
        subject: Subject::Request {
            team,
            request: open,
        },
        scroll,
        cursor,
        search,
        ..
    }) = &mut state.reading
    else {
        return;
    };
    let Some(team) = state.board.as_ref().and_then(|board| board.team(*team)) else {
        return;
    };
    // A gate that no agent waits for is among the verdicts, and not among the requests.
    let mut requests = team.requests.iter().chain(&team.verdicts);
    let is_version_of_open = |request: &&Arc<Request>| {
        request.id == open.id || request.replaces.as_ref() == Some(&open.id)
    };
    if let Some(latest) = requests.rfind(is_version_of_open) {
        if latest.version() != open.version() {
            *scroll = 0;
            search.current = None;
            *cursor = cursor.map(|_| LineCursor::default());
        }
        *open = latest.clone();
    }
}
