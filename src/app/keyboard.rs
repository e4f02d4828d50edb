//! Takes each key to its command or its field of text, unless `deliberate` takes it for stray typing.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::changes::ChangesAction;
use super::command::Action;
use super::deliberate::{KeyOutcome, Meaning, Press, RecentKeys};
use super::guard::RequestVersion;
use super::subject::is_halted;
use super::{COMMANDS, ChangesView, Command, Context, Dialog, Effect, Row, State, Uptime};
use crate::model::{AgentName, Digest, GateId, TeamId, Text};

const NOT_ALONE: &str =
    "Other keys came with it, so the key was ignored. Wait a moment, and press it alone.";
const TYPING: &str = "This looks like typing for another window, so the key was ignored.";

#[derive(Default)]
pub struct Keyboard {
    recent: RecentKeys,
    waiting: Option<WaitingKey>,
    /// When the latest key was read.
    pub(super) pressed_at: Uptime,
    pub(super) has_been_used: bool,
    /// The position in the queue of the permission that the latest key answered, if it answered one.
    pub(super) answered_row: Option<usize>,
}

/// A deliberate key, which runs if the keyboard stays quiet.
struct WaitingKey {
    command: &'static Command,
    digit: usize,
    target: KeyTarget,
}

/// Everything that decides what a key does. If it changes while a key waits, the key is dropped.
#[derive(PartialEq)]
struct KeyTarget {
    context: Context,
    team: Option<TeamId>,
    is_team_paused: bool,
    row: Option<Row>,
    request: Option<RequestVersion>,
    /// With whether the member is paused or stopped.
    member: Option<(TeamId, AgentName, bool)>,
    /// With whether the gate is held.
    gate: Option<(TeamId, GateId, bool)>,
    /// The version of the file under the cursor in the changes view, and whether it is reviewed.
    changed_file: Option<(Digest, bool)>,
}

impl State {
    pub(super) fn press(&mut self, key: KeyEvent, at: Uptime) -> Option<Effect> {
        self.toast = None;
        self.keyboard.pressed_at = at;
        self.keyboard.has_been_used = true;
        self.keyboard.answered_row = None;
        let context = self.context();
        let (command, digit) = self.command_for(key);
        let meaning = self.meaning(command, key);
        let is_prose = is_prose(key) && !context.takes_text();
        let dropped_a_key = self.keyboard.waiting.take().is_some();
        let outcome = self.keyboard.recent.press(Press {
            meaning,
            is_prose,
            at,
        });

        let is_stray = outcome == KeyOutcome::Ignore || meaning == Meaning::Unbound;
        if context == Context::Confirm && is_prose && is_stray && meaning != Meaning::Deliberate {
            self.dialog = None;
            self.show_toast("Cancelled, because you pressed another key.");
            return None;
        }
        if dropped_a_key || (outcome == KeyOutcome::Ignore && meaning == Meaning::Deliberate) {
            self.show_toast(NOT_ALONE);
        } else if outcome == KeyOutcome::Ignore {
            self.show_toast(TYPING);
        }

        match (outcome, command) {
            (KeyOutcome::Run, Some(command)) => return self.run_and_relist(command, digit),
            (KeyOutcome::Run, None) => self.type_key(key),
            (KeyOutcome::Wait, Some(command)) => {
                self.keyboard.waiting = Some(WaitingKey {
                    command,
                    digit,
                    target: self.key_target(),
                });
            }
            (KeyOutcome::Wait, None) | (KeyOutcome::Ignore, _) => {}
        }
        None
    }

    /// The command that a key runs, and the number that the key stands for. In a list of members,
    /// letters go on where the digits end.
    fn command_for(&self, key: KeyEvent) -> (Option<&'static Command>, usize) {
        if let Some(Dialog::Picker(picker)) = &self.dialog
            && let Some(number) = picker.number_for(key)
        {
            let picks = |command: &&Command| matches!(command.action, Action::PickNumber);
            return (COMMANDS.iter().find(picks), number);
        }
        let digit = key.code.as_char().and_then(|letter| letter.to_digit(10));
        let command = self.keymap.find(self.context(), key);
        (command, digit.unwrap_or_default() as usize)
    }

    /// The keyboard has been quiet, so the key that was waiting stood alone.
    pub(super) fn keyboard_is_quiet(&mut self) -> Option<Effect> {
        self.keyboard.recent.quiet();
        if let Some(Dialog::Confirm(confirm)) = &mut self.dialog {
            confirm.has_keyboard_been_quiet = true;
        }
        let waiting = self.keyboard.waiting.take()?;
        if waiting.target != self.key_target() {
            self.show_toast(
                "The screen changed just then, so the key was ignored. Look, and press it again.",
            );
            return None;
        }
        self.run_and_relist(waiting.command, waiting.digit)
    }

    /// Pasted text is never taken as keys. It counts as typing, so a deciding key next to it is ignored.
    pub(super) fn paste(&mut self, text: &str) {
        self.keyboard.recent.press(Press {
            meaning: Meaning::Ordinary,
            is_prose: false,
            at: self.keyboard.pressed_at,
        });
        if self.keyboard.waiting.take().is_some() {
            self.show_toast(NOT_ALONE);
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if let Some(Dialog::Note(note)) = &mut self.dialog {
            note.editor.insert_str(&*Text::new(&text));
        } else if let Some(line) = self.line_being_typed() {
            line.push_str(&Text::line(&text));
            self.refilter();
        }
    }

    fn meaning(&self, command: Option<&Command>, key: KeyEvent) -> Meaning {
        match command {
            None if self.context().takes_text() => Meaning::Ordinary,
            None => Meaning::Unbound,
            Some(command) => match command.action {
                Action::Move(_) | Action::ScrollPreview(_) => Meaning::Scroll,
                Action::Changes(ChangesAction::File(_) | ChangesAction::Hunk(_)) => Meaning::Scroll,
                // People press ctrl-c several times in a row, and it must still get them out.
                Action::Quit if key.modifiers.contains(KeyModifiers::CONTROL) => Meaning::Ordinary,
                _ if command.is_deliberate(self) => Meaning::Deliberate,
                _ => Meaning::Ordinary,
            },
        }
    }

    fn key_target(&self) -> KeyTarget {
        KeyTarget {
            context: self.context(),
            changed_file: self
                .changes
                .as_ref()
                .and_then(ChangesView::file_at_cursor)
                .map(|file| (file.version, file.is_reviewed())),
            team: self.team().map(|team| team.id),
            is_team_paused: self.team().is_some_and(|team| team.is_paused()),
            row: self.row_in_view().cloned(),
            request: self
                .request()
                .map(|(team, request)| RequestVersion::new(team.id, request)),
            member: self
                .member_in_view()
                .map(|(team, member)| (team.id, member.name.clone(), is_halted(member))),
            gate: self
                .gate_in_view()
                .map(|(team, gate)| (team.id, gate.id.clone(), team.is_held(gate))),
        }
    }

    fn run_and_relist(&mut self, command: &Command, digit: usize) -> Option<Effect> {
        let effect = self.run_command(command, digit);
        self.keep_team_on_screen();
        self.rebuild_rows();
        self.review_plans(false);
        effect
    }

    fn type_key(&mut self, key: KeyEvent) {
        if let Some(Dialog::Note(note)) = &mut self.dialog {
            note.editor.input(key);
        } else if let Some(line) = self.line_being_typed() {
            let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
            match key.code {
                KeyCode::Backspace => _ = line.pop(),
                KeyCode::Char('h') if has_control => _ = line.pop(),
                KeyCode::Char('u') if has_control => line.clear(),
                KeyCode::Char(letter) if !is_chord(key) => {
                    line.push_str(&Text::new(&letter.to_string()));
                }
                _ => {}
            }
            self.refilter();
        }
    }
}

fn is_chord(key: KeyEvent) -> bool {
    key.modifiers
        .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT)
}

/// Whether the key could be part of a sentence.
fn is_prose(key: KeyEvent) -> bool {
    !is_chord(key)
        && matches!(
            key.code,
            KeyCode::Char(_) | KeyCode::Enter | KeyCode::Backspace
        )
}
