//! Whatever takes the keyboard away from the panes. Each carries its own target, so that
//! nothing that changes behind it can redirect it.

use std::sync::Arc;

use tui_textarea::{TextArea, WrapMode};

use super::{Context, Effect, Picker};
use crate::model::{
    Act, AgentName, Audience, Check, Choice, Comment, CommentId, Decision, Feedback, Request,
    RequestId, RequestKind, Route, Step, TeamId, Text, count, listed, parse_limit,
};

const AMOUNT_PLACEHOLDER: &str = "Type tokens (500k, 5M), dollars (20usd), or off";

pub enum Dialog {
    /// The focused pane's filter is being typed.
    Filter,
    Note(Box<Note>),
    Confirm(Box<Confirm>),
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
            Self::Filter => Context::Filter,
            Self::Note(_) => Context::Note,
            Self::Confirm(confirm) if confirm.name_to_type.is_some() => Context::ConfirmByName,
            Self::Confirm(_) => Context::Confirm,
            Self::Picker(picker) if picker.is_typing => Context::Search,
            Self::Picker(_) => Context::Picker,
            Self::Help {
                is_typing: true, ..
            } => Context::Filter,
            Self::Help { .. } => Context::Help,
        }
    }
}

/// An editor for the text that goes with a decision.
pub struct Note {
    pub title: String,
    pub editor: TextArea<'static>,
    pub(super) team: TeamId,
    pub purpose: Purpose,
}

/// What a note becomes when it is sent.
#[derive(Clone)]
pub enum Purpose {
    Answer(Arc<Request>, Choice, Feedback),
    /// It is kept, and sent later with the others.
    Comment(Box<Comment>),
    /// It goes before the comments, which go to their authors unless `to` is given.
    Review {
        to: Option<AgentName>,
        comments: Vec<Comment>,
    },
    Send {
        to: Audience,
        urgent: bool,
    },
    PauseAll,
    /// The note is the amount.
    Budget(Audience),
    /// It becomes no decision, but the command of a new check.
    CheckCommand,
}

/// What an unsent note is kept under, until a note with the same purpose is opened.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DraftKey {
    Answer(TeamId, RequestId, Choice),
    /// A note on a plan goes by the plan's author, so that a revision finds the draft.
    Plan(TeamId, AgentName, Choice),
    Comment(TeamId, CommentId),
    Review(TeamId),
    Send(TeamId, Audience),
    PauseAll(TeamId),
    Budget(TeamId, Audience),
    CheckCommand(TeamId),
}

impl DraftKey {
    pub(super) fn team(&self) -> TeamId {
        match self {
            Self::Answer(team, ..)
            | Self::Plan(team, ..)
            | Self::Comment(team, _)
            | Self::Review(team)
            | Self::Send(team, _)
            | Self::Budget(team, _)
            | Self::CheckCommand(team)
            | Self::PauseAll(team) => *team,
        }
    }
}

impl Purpose {
    /// `mention` gives what an agent is called inside a sentence.
    pub(super) fn title(&self, mention: impl Fn(&AgentName) -> String) -> String {
        match self {
            Self::Send { to, urgent } => {
                let kind = if *urgent { "Urgent message" } else { "Message" };
                let recipient = to.member().map_or_else(|| "everyone".to_owned(), mention);
                format!("{kind} to {recipient}")
            }
            Self::Budget(who) => {
                format!(
                    "Budget for {}",
                    who.member().map_or_else(|| "the team".to_owned(), mention)
                )
            }
            Self::CheckCommand => "Add a check: which command must pass?".to_owned(),
            Self::PauseAll => "Pause everyone: why?".to_owned(),
            Self::Answer(request, choice, feedback) => {
                answer_title(request, choice) + &feedback_title(feedback)
            }
            Self::Review { to, comments } => {
                let recipient = to.as_deref().unwrap_or("the authors");
                format!(
                    "A note for {recipient}, with {}",
                    count(comments.len(), "comment")
                )
            }
            Self::Comment(comment) => format!("Comment on {}", comment.place()),
        }
    }

    /// Whether the note cannot be sent empty.
    pub fn needs_text(&self) -> bool {
        match self {
            Self::Send { .. } | Self::Budget(_) | Self::CheckCommand => true,
            Self::PauseAll | Self::Comment(_) | Self::Review { .. } => false,
            Self::Answer(_, choice, feedback) => needs_note(choice, feedback),
        }
    }

    /// What the note shows while it is empty.
    fn placeholder(&self) -> &'static str {
        match self {
            Self::Send { urgent: true, .. } => {
                "The agent reads this before its next tool call runs"
            }
            Self::Send { urgent: false, .. } => "",
            Self::CheckCommand => "A shell command, such as npm test. It passes if it exits with 0",
            Self::PauseAll => "Everyone is paused at their next tool call",
            Self::Budget(_) => AMOUNT_PLACEHOLDER,
            Self::Answer(request, Choice::Answer, _) if request.kind == RequestKind::Budget => {
                AMOUNT_PLACEHOLDER
            }
            Self::Comment(comment) if comment.text.is_empty() => {
                "Saved now, and sent later with your other comments"
            }
            Self::Comment(_) => "Leave this empty to delete the comment",
            Self::Answer(_, choice, feedback) if needs_note(choice, feedback) => "Required",
            Self::Answer(..) | Self::Review { .. } => {
                "Optional: press enter to send without a note"
            }
        }
    }

    pub(super) fn draft_key(&self, team: TeamId) -> DraftKey {
        match self {
            Self::Send { to, .. } => DraftKey::Send(team, to.clone()),
            Self::Budget(who) => DraftKey::Budget(team, who.clone()),
            Self::CheckCommand => DraftKey::CheckCommand(team),
            Self::PauseAll => DraftKey::PauseAll(team),
            Self::Review { .. } => DraftKey::Review(team),
            Self::Comment(comment) => DraftKey::Comment(team, comment.id),
            Self::Answer(request, choice, _) => match &request.from {
                Some(author) if request.kind == RequestKind::Plan => {
                    DraftKey::Plan(team, author.clone(), choice.clone())
                }
                _ => DraftKey::Answer(team, request.id.clone(), choice.clone()),
            },
        }
    }
}

/// A comment stands in for the note.
fn needs_note(choice: &Choice, feedback: &Feedback) -> bool {
    choice.needs_note() && feedback.comments.is_empty()
}

fn feedback_title(feedback: &Feedback) -> String {
    let mut title = String::new();
    if !feedback.comments.is_empty() {
        title += &format!(" · with {}", count(feedback.comments.len(), "comment"));
    }
    if !feedback.reopen.is_empty() {
        let ids = feedback.reopen.iter().map(|id| format!("#{id}"));
        title += &format!(" · reopens {}", listed(ids));
    }
    title
}

fn answer_title(request: &Request, choice: &Choice) -> String {
    let verb = if request.kind == RequestKind::Dispute {
        "Settle"
    } else {
        "Answer"
    };
    if request.route == Route::Message
        && let Some(author) = &request.from
    {
        return format!("Answer {author}");
    }
    match choice {
        Choice::Reject => "Reject: what should change?".to_owned(),
        Choice::Options(_) => {
            format!(
                "{verb} with option {choice}: {}",
                request.labels(choice).join(", ")
            )
        }
        Choice::Answer => format!("{verb} in your own words"),
        Choice::Deny | Choice::Fail | Choice::Waive | Choice::Dismiss => {
            format!("Why {choice} it?")
        }
        Choice::Approve
        | Choice::Allow
        | Choice::Pass
        | Choice::Retry
        | Choice::Defer
        | Choice::HandBack => {
            format!("A note to {choice} it with")
        }
    }
}

impl Note {
    pub(super) fn new(team: TeamId, purpose: Purpose, title: String) -> Self {
        let mut editor = TextArea::default();
        editor.set_wrap_mode(WrapMode::WordOrGlyph);
        editor.set_cursor_line_style(Default::default());
        editor.set_placeholder_text(purpose.placeholder());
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
        self.purpose.draft_key(self.team)
    }

    /// The error tells the person what is wrong with the text.
    pub(super) fn decision(&self) -> Result<Decision, String> {
        let text = self.text();
        if self.purpose.needs_text() && text.trim().is_empty() {
            return Err("Write something first, or leave with esc.".to_owned());
        }
        let act = match &self.purpose {
            Purpose::Send { to, urgent } => Act::Send {
                to: to.clone(),
                text,
                urgent: *urgent,
            },
            Purpose::Budget(who) => Act::SetBudget {
                who: who.clone(),
                limit: parse_limit(&text)?,
            },
            Purpose::CheckCommand => return Err("A check's command is not a decision.".into()),
            Purpose::PauseAll => Act::Pause {
                who: Audience::All,
                reason: text,
            },
            Purpose::Answer(request, choice, feedback) => {
                Act::answer(request, choice.clone(), text).with_feedback(feedback.clone())
            }
            Purpose::Review { to, comments } => Act::Review {
                to: to.clone(),
                comments: comments.clone(),
                note: text,
            },
            Purpose::Comment(_) => return Err("A comment is sent with the others.".to_owned()),
        };
        Ok(Decision {
            team: self.team,
            act,
        })
    }
}

/// A question that is asked before a grave effect.
pub struct Confirm {
    pub title: String,
    /// What will happen, a paragraph each.
    pub consequences: Vec<String>,
    /// `None` when the dialog only says why nothing can be done.
    pub effect: Option<Effect>,
    /// A name that must be typed out, where `y` would be too easy.
    pub name_to_type: Option<Text>,
    pub typed: String,
    pub alternatives: Option<Alternatives>,
    pub(super) is_on_screen: bool,
    /// Whether the keyboard has been quiet since the dialog opened.
    pub(super) has_keyboard_been_quiet: bool,
}

impl Confirm {
    pub(super) fn new(title: String, consequences: Vec<String>, effect: Option<Effect>) -> Self {
        Self {
            title,
            consequences,
            effect,
            name_to_type: None,
            typed: String::new(),
            alternatives: None,
            is_on_screen: false,
            has_keyboard_been_quiet: false,
        }
    }

    /// Why the key that confirms cannot count yet, as a sentence for the person.
    pub(super) fn why_not_accepted(&self) -> Option<&'static str> {
        if let Some(name) = &self.name_to_type
            && *name != self.typed.trim()
        {
            return Some("That is not the name. Type it exactly as it is shown.");
        }
        if matches!(self.effect, Some(Effect::Decide(_) | Effect::Checks(..))) && !self.is_on_screen
        {
            return Some(
                "There is no room to show what this does, so the key was ignored. \
                 Enlarge the window.",
            );
        }
        None
    }
}

/// What a confirmation offers just now, when one key switches it to something else.
#[derive(Clone)]
pub enum Alternatives {
    Shutdown {
        team: TeamId,
        who: Audience,
        step: Step,
    },
    /// A check to add, for gates or for every task.
    Check { team: TeamId, check: Check },
}
