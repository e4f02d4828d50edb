//! Whatever takes the keyboard away from the panes. Each carries its own target, so that
//! nothing that changes behind it can redirect it.

use std::sync::Arc;

use tui_textarea::{TextArea, WrapMode};

use super::{Context, Effect, Picker};
use crate::model::{
    Act, AgentName, Audience, Choice, Decision, Request, RequestId, RequestKind, Step, TeamId, Text,
};

pub enum Dialog {
    /// The focused pane's filter is being typed.
    Filter,
    Note(Box<Note>),
    Confirm(Confirm),
    Picker(Picker),
    Help {
        scroll: usize,
        filter: String,
        is_typing: bool,
    },
}

impl Dialog {
    pub fn context(&self) -> Context {
        match self {
            Self::Filter
            | Self::Help {
                is_typing: true, ..
            } => Context::Filter,
            Self::Picker(Picker {
                is_typing: true, ..
            }) => Context::Search,
            Self::Note(_) => Context::Note,
            Self::Confirm(Confirm {
                password: Some(_), ..
            }) => Context::Password,
            Self::Confirm(_) => Context::Confirm,
            Self::Picker(_) => Context::Picker,
            Self::Help { .. } => Context::Help,
        }
    }
}

pub struct Note {
    pub title: String,
    pub editor: TextArea<'static>,
    pub(super) team: TeamId,
    pub(super) purpose: Purpose,
}

#[derive(Clone)]
pub enum Purpose {
    Answer(Arc<Request>, Choice),
    Send { to: Audience, urgent: bool },
    StopTheLine,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DraftKey {
    Answer(TeamId, RequestId, Choice),
    /// A note on a plan goes by the plan's author, so that a revision finds the draft.
    Plan(TeamId, AgentName, Choice),
    Send(TeamId, Audience),
    StopTheLine(TeamId),
}

impl DraftKey {
    pub(super) fn team(&self) -> TeamId {
        match self {
            Self::Answer(team, ..)
            | Self::Plan(team, ..)
            | Self::Send(team, _)
            | Self::StopTheLine(team) => *team,
        }
    }
}

impl Note {
    pub(super) fn new(team: TeamId, purpose: Purpose) -> Self {
        let (title, hint) = match &purpose {
            Purpose::Send { to, urgent } => {
                let (kind, hint) = if *urgent {
                    (
                        "Urgent message",
                        "It is read before the next tool call runs",
                    )
                } else {
                    ("Message", "")
                };
                (
                    format!(
                        "{kind} to {}",
                        to.member().map_or("everyone", AgentName::as_str)
                    ),
                    hint,
                )
            }
            Purpose::StopTheLine => (
                "Stop the line: why?".to_owned(),
                "Everyone is paused at their next tool call",
            ),
            Purpose::Answer(request, choice) => {
                let verb = if request.kind == RequestKind::Dispute {
                    "Settle"
                } else {
                    "Answer"
                };
                let title = match choice {
                    Choice::Reject => "Reject: what should change?".to_owned(),
                    Choice::Options(_) => format!("{verb} with option {choice}"),
                    Choice::Answer => format!("{verb} in your own words"),
                    Choice::Deny | Choice::Fail | Choice::Waive | Choice::Dismiss => {
                        format!("Why {choice} it?")
                    }
                    _ => format!("A note to {choice} it with"),
                };
                (
                    title,
                    if choice.needs_note() {
                        "Required"
                    } else {
                        "Optional: enter sends it as it is"
                    },
                )
            }
        };
        let mut editor = TextArea::default();
        editor.set_wrap_mode(WrapMode::WordOrGlyph);
        editor.set_cursor_line_style(Default::default());
        editor.set_placeholder_text(hint);
        editor.set_placeholder_style(editor.style().dim());
        Self {
            title,
            editor,
            team,
            purpose,
        }
    }

    pub(super) fn replace(&mut self, text: &str) {
        self.editor.select_all();
        self.editor.cut();
        self.editor.insert_str(Text::new(text).trim_end());
    }

    pub(super) fn text(&self) -> String {
        self.editor.lines().join("\n")
    }

    pub(super) fn draft_key(&self) -> DraftKey {
        match &self.purpose {
            Purpose::Send { to, .. } => DraftKey::Send(self.team, to.clone()),
            Purpose::StopTheLine => DraftKey::StopTheLine(self.team),
            Purpose::Answer(request, choice) => match &request.from {
                Some(author) if request.kind == RequestKind::Plan => {
                    DraftKey::Plan(self.team, author.clone(), choice.clone())
                }
                _ => DraftKey::Answer(self.team, request.id.clone(), choice.clone()),
            },
        }
    }

    /// `None` while it lacks text that it needs.
    pub(super) fn decision(&self) -> Option<Decision> {
        let text = self.text();
        let is_blank = text.trim().is_empty();
        let act = match &self.purpose {
            Purpose::Send { to, urgent } => (!is_blank).then(|| Act::Send {
                to: to.clone(),
                text,
                urgent: *urgent,
            })?,
            Purpose::StopTheLine => Act::Pause {
                who: Audience::All,
                reason: text,
            },
            Purpose::Answer(request, choice) => (!is_blank || !choice.needs_note())
                .then(|| Act::answer(request, choice.clone(), text))?,
        };
        Some(Decision {
            team: self.team,
            act,
        })
    }
}

pub struct Confirm {
    pub title: String,
    /// What will happen, a paragraph each.
    pub consequences: Vec<String>,
    /// `None` when the dialog only says why nothing can be done.
    pub effect: Option<Effect>,
    /// A name that must be typed out, where `y` would be too easy.
    pub password: Option<Text>,
    pub typed: String,
    pub ladder: Option<Ladder>,
    pub(super) is_on_screen: bool,
    /// Whether the keyboard has been quiet since the dialog opened.
    pub(super) has_seen_a_pause: bool,
}

impl Confirm {
    pub(super) fn new(title: String, consequences: Vec<String>, effect: Option<Effect>) -> Self {
        Self {
            title,
            consequences,
            effect,
            password: None,
            typed: String::new(),
            ladder: None,
            is_on_screen: false,
            has_seen_a_pause: false,
        }
    }
}

/// The step of a shutdown that is being offered.
pub struct Ladder {
    pub(super) team: TeamId,
    pub(super) who: Audience,
    pub step: Step,
}
