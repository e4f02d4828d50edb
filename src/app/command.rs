//! What a command is.

use super::changes::ChangesAction;
use super::dialog::{Dialog, Purpose};
use super::obstacles::{self, Obstacle, Usable};
use super::subject::is_halted;
use super::transcript::TranscriptAction;
use super::{Drawn, Pane, RequestVersion, State};
use crate::model::{Choice, Feedback, RuleScope, count};

/// The screen or dialog that receives keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Board,
    Graph,
    Timeline,
    Request,
    /// An open plan that is shown line by line.
    PlanLines,
    Reader,
    Transcript,
    Changes,
    Note,
    Filter,
    /// A picker whose filter is being typed.
    Search,
    Confirm,
    /// A confirmation that needs a name typed out.
    ConfirmByName,
    Picker,
    Help,
}

impl Context {
    pub(super) fn is_open_request(self) -> bool {
        matches!(self, Self::Request | Self::PlanLines)
    }

    /// Whether letters go into a field of text here.
    pub(super) fn takes_text(self) -> bool {
        matches!(
            self,
            Self::Note | Self::Filter | Self::Search | Self::ConfirmByName
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Focus,
    NextPane,
    PreviousPane,
    Move(Move),
    Open,
    Back,
    Zoom,
    Preview,
    ScrollPreview(Move),
    Filter,
    SearchPage,
    /// Goes this many matches forwards, or backwards if it is negative.
    MatchOnPage(isize),
    FindInView,
    GoToMember,
    PickNumber,
    Teams,
    Overview,
    Narrow,
    Graph,
    Timeline,
    About,
    Transcript(TranscriptAction),
    Changes(ChangesAction),
    Recap,
    Sideways(bool),
    Palette,
    Help,
    Copy,
    Suspend,
    Quit,
    Jump,
    RejectWithDoubts,
    Remedy,
    Editor,
    Yes,
    YesWithNote,
    AllowAlways(RuleScope),
    HandBack,
    No,
    OwnAnswer,
    Defer,
    PickOption,
    SendPicked,
    Message {
        urgent: bool,
    },
    Broadcast,
    SendAgain,
    Pause,
    PauseAll,
    Budget,
    Replace,
    ShutDown,
    ShutDownAll,
    NextAlternative,
    Owner,
    AddBlocker,
    RemoveBlocker,
    Reopen,
    CancelTask,
    HoldGate,
    RunChecks,
    AddCheck,
    RemoveCheck,
    ShowChecks,
    HoldPlans,
    TakeOver,
    Release,
    PlanLines,
    Comment,
    SelectRange,
    DeleteComment,
    ListComments,
    SendComments,
    ChooseReopening,
    Accept,
    BreakLine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Deciding,
    Comments,
    Team,
    Tasks,
    Moving,
    Transcript,
    Changes,
    Typing,
}

impl Group {
    pub const ALL: [Self; 8] = [
        Self::Deciding,
        Self::Comments,
        Self::Team,
        Self::Tasks,
        Self::Moving,
        Self::Transcript,
        Self::Changes,
        Self::Typing,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Deciding => "Deciding",
            Self::Comments => "Comments",
            Self::Team => "The team",
            Self::Tasks => "Tasks and gates",
            Self::Moving => "Getting around",
            Self::Transcript => "In a transcript",
            Self::Changes => "In the changes",
            Self::Typing => "In a note, a filter or a dialog",
        }
    }
}

/// When a command's key counts only if it stands alone.
#[derive(Clone, Copy)]
pub enum Deliberate {
    Never,
    Always,
    /// The key decides something in these states, and is harmless in the others.
    When(fn(&State) -> bool),
}

pub struct Command {
    /// The name by which the settings file changes its keys.
    pub name: &'static str,
    pub(super) action: Action,
    /// Its keys by default. `1-6` stands for each of those digits.
    pub keys: &'static [&'static str],
    pub contexts: &'static [Context],
    pub group: Group,
    pub help: &'static str,
    /// Its name in the footer, if it earns a place there.
    footer: Option<&'static str>,
    /// Removed by `--read-only`.
    pub writes: bool,
    pub deliberate: Deliberate,
    usable: fn(&State) -> Usable,
}

impl Command {
    pub(super) const fn new(name: &'static str, group: Group, action: Action) -> Self {
        Self {
            name,
            action,
            keys: &[],
            contexts: &[],
            group,
            help: "",
            footer: None,
            writes: matches!(
                group,
                Group::Deciding | Group::Comments | Group::Team | Group::Tasks
            ),
            deliberate: Deliberate::Never,
            usable: |_| Ok(()),
        }
    }

    pub(super) const fn keys(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }

    pub(super) const fn contexts(self, contexts: &'static [Context]) -> Self {
        Self { contexts, ..self }
    }

    pub(super) const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub(super) const fn footer(self, label: &'static str) -> Self {
        Self {
            footer: Some(label),
            ..self
        }
    }

    pub(super) const fn usable_if(self, usable: fn(&State) -> Usable) -> Self {
        Self { usable, ..self }
    }

    /// For a command that writes, in a group whose others do not.
    pub(super) const fn writes(self) -> Self {
        Self {
            writes: true,
            ..self
        }
    }

    pub(super) const fn deliberate(self) -> Self {
        Self {
            deliberate: Deliberate::Always,
            ..self
        }
    }

    pub(super) const fn deliberate_if(self, decides: fn(&State) -> bool) -> Self {
        Self {
            deliberate: Deliberate::When(decides),
            ..self
        }
    }

    /// Whether its key has to stand alone just now. A key that can do nothing says why at once.
    pub(super) fn is_deliberate(&self, state: &State) -> bool {
        let decides = match self.deliberate {
            Deliberate::Never => false,
            Deliberate::Always => true,
            Deliberate::When(decides) => decides(state),
        };
        decides && self.obstacle(state).is_none()
    }

    /// Its name in the footer of the frame that has `drawn` above it. A deciding
    /// key goes by the word for the request at hand.
    pub fn label(&self, state: &State, drawn: &Drawn) -> Option<String> {
        let is_relevant = match self.action {
            Action::Yes => {
                let (team, request) = state.request()?;
                let (yes, _) = request.yes_and_no()?;
                obstacles::can_say_yes(state).ok()?;
                let version = RequestVersion::new(team.id, request);
                let is_on_screen = drawn
                    .open_request
                    .is_some_and(|open| open.version == version);
                if state.reading.is_none() && !is_on_screen && !state.would_say_yes() {
                    return Some("review".to_owned());
                }
                return Some(with_comments(
                    yes.to_string(),
                    &state.feedback_for(team.id, request, &yes),
                ));
            }
            Action::No => {
                let (_, request) = state.request()?;
                let (_, no) = request.yes_and_no()?;
                return Some(no.to_string());
            }
            Action::OwnAnswer if state.own_answer_choice() == Some(Choice::Waive) => {
                return Some(Choice::Waive.to_string());
            }
            Action::Pause if state.focus == Pane::Team => {
                let (_, member) = state.member_in_view()?;
                let label = if is_halted(member) { "resume" } else { "pause" };
                return Some(label.to_owned());
            }
            Action::Accept
                if let Some(Dialog::Note(note)) = &state.dialog
                    && matches!(note.purpose, Purpose::Comment(_) | Purpose::CheckCommand) =>
            {
                return Some("save".to_owned());
            }
            Action::Remedy => {
                let (_, alert) = state.alert_in_view()?;
                return Some(alert.remedy.as_ref()?.label().to_owned());
            }
            Action::Defer if state.alert_in_view().is_some() => return Some("dismiss".to_owned()),
            Action::Defer if state.reply_in_view().is_some() => {
                return Some("mark as read".to_owned());
            }
            Action::Message { urgent: false } if state.remark_in_view().is_some() => {
                return Some("answer".to_owned());
            }
            Action::OwnAnswer => state.remark_in_view().is_none(),
            Action::Defer if state.request()?.1.deferral() == Choice::HandBack => {
                return Some("leave to Claude Code".to_owned());
            }
            Action::HandBack => state.request()?.1.deferral() != Choice::HandBack,
            Action::PickOption if !state.request()?.1.details.modes.is_empty() => {
                return Some("approve with a mode".to_owned());
            }
            Action::PauseAll => state.team()?.is_paused(),
            Action::Owner => state.focus == Pane::Tasks || state.context() == Context::Graph,
            Action::RunChecks => state.evidence_in_view().is_some(),
            Action::Changes(action) if let Some(label) = action.label(state) => {
                return Some(label.to_owned());
            }
            Action::Comment
                if state
                    .comment_at_cursor()
                    .is_some_and(|(_, comment)| !comment.is_outdated) =>
            {
                return Some("edit comment".to_owned());
            }
            Action::Overview => state.teams().len() > 1 && !state.shows_overview,
            Action::Transcript(TranscriptAction::Show) => {
                state.agent_in_view().is_some() && state.context() != Context::Request
            }
            Action::TakeOver if state.team_in_view()?.orders.taken_over().is_some() => {
                return Some("leave to Claude Code".to_owned());
            }
            Action::SendComments => {
                let unsent = state
                    .comments
                    .on_files(state.team_of_comments()?.id)
                    .count();
                return Some(format!("send {}", count(unsent, "comment")));
            }
            // Elsewhere, the border of a long page names the key.
            Action::SearchPage => state.context() == Context::PlanLines,
            Action::GoToMember => state.context() == Context::Board && state.focus != Pane::Team,
            Action::Narrow => state.focus == Pane::Messages,
            Action::Graph | Action::Timeline => {
                state.context() == Context::Board
                    && matches!(state.focus, Pane::Waves | Pane::Tasks | Pane::Team)
            }
            Action::Jump => {
                let is_asked_elsewhere = state
                    .request()
                    .is_some_and(|(_, request)| !request.is_answerable());
                state.focus == Pane::Team || is_asked_elsewhere
            }
            _ => true,
        };
        if is_relevant {
            self.footer.map(str::to_owned)
        } else {
            None
        }
    }

    /// Whether the palette lists the command. Some commands make no sense without their key.
    pub(super) fn is_listed(&self) -> bool {
        !matches!(
            self.action,
            Action::Focus | Action::PickOption | Action::Move(_) | Action::Palette
        )
    }

    /// Why it cannot be used just now.
    pub fn obstacle(&self, state: &State) -> Option<Obstacle> {
        if self.writes && state.read_only {
            Some(Obstacle::Screen("wavedeck was started with --read-only"))
        } else {
            (self.usable)(state).err()
        }
    }
}

/// An answer's name, as in "approve" or "approve with 2 comments".
fn with_comments(answer: String, feedback: &Feedback) -> String {
    match feedback.comments.len() {
        0 => answer,
        number => format!("{answer} with {}", count(number, "comment")),
    }
}
