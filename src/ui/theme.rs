//! Colour means state, and always comes with a glyph or a word.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::config::{ColourRole, Settings, ThemeName};
use crate::model::{CallOutcome, CheckStatus, GateStatus, Mark, MemberState, Stage, TaskStatus};

/// The style for each role that text can have.
#[derive(Clone, Debug)]
pub struct Theme {
    /// Keys, the focus and work in progress.
    pub accent: Style,
    pub good: Style,
    /// Whatever waits for the person.
    pub attention: Style,
    pub bad: Style,
    /// What the person said or ordered.
    pub person: Style,
    pub faint: Style,
    pub strong: Style,
    pub selected: Style,
    /// Whether glyphs are to be replaced with ASCII.
    pub is_ascii: bool,
}

impl Theme {
    /// `is_light` is what the terminal says of its background. Without `has_colour`, the theme is
    /// monochrome whatever the settings say.
    pub fn new(settings: &Settings, is_light: bool, has_colour: bool) -> Self {
        let mut theme = Self::monochrome();
        if has_colour {
            theme = match settings.theme {
                ThemeName::Monochrome => Self::monochrome(),
                ThemeName::Light => Self::light(),
                ThemeName::Auto if is_light => Self::light(),
                ThemeName::Auto | ThemeName::Dark => Self::dark(),
            };
            for (&role, colour) in &settings.colors {
                theme.set_colour(role, colour.0);
            }
        }
        theme.is_ascii = settings.ascii;
        theme
    }

    fn set_colour(&mut self, role: ColourRole, colour: Color) {
        let style = match role {
            ColourRole::Accent => &mut self.accent,
            ColourRole::Good => &mut self.good,
            ColourRole::Attention => &mut self.attention,
            ColourRole::Bad => &mut self.bad,
            ColourRole::Person => &mut self.person,
        };
        *style = style.fg(colour);
        if role == ColourRole::Accent {
            self.selected = self.selected.fg(colour);
        }
    }

    /// Uses fixed colours, because a terminal's own yellow and cyan are too pale to read on white.
    pub fn light() -> Self {
        let indexed = |index| Style::new().fg(Color::Indexed(index));
        Self {
            accent: indexed(25),
            good: indexed(28),
            attention: indexed(130),
            bad: indexed(160),
            person: indexed(90),
            selected: indexed(25).reversed(),
            ..Self::monochrome()
        }
    }

    /// Uses the terminal's own palette.
    pub fn dark() -> Self {
        let coloured = |colour| Style::new().fg(colour);
        Self {
            accent: coloured(Color::Cyan),
            good: coloured(Color::Green),
            attention: coloured(Color::Yellow),
            bad: coloured(Color::Red),
            person: coloured(Color::Magenta),
            selected: coloured(Color::Cyan).reversed(),
            ..Self::monochrome()
        }
    }

    /// Sets no colour at all. Under `NO_COLOR`, crossterm turns any colour into a reset, which would
    /// also erase reverse video.
    pub fn monochrome() -> Self {
        let plain = Style::new();
        Self {
            accent: plain,
            good: plain,
            attention: plain.bold(),
            bad: plain.bold(),
            person: plain,
            faint: plain.dim(),
            strong: plain.bold(),
            selected: plain.reversed(),
            is_ascii: false,
        }
    }

    pub(super) fn has_colour(&self) -> bool {
        self.good.fg.is_some()
    }

    /// The glyph and the style for a task's status.
    pub(super) fn task(&self, status: TaskStatus) -> (&'static str, Style) {
        match status {
            TaskStatus::Pending => ("○", Style::new()),
            TaskStatus::Blocked => ("◌", self.faint),
            TaskStatus::InProgress => ("●", self.accent),
            TaskStatus::InReview => ("◐", self.accent),
            TaskStatus::Completed => ("✓", self.good),
            TaskStatus::Failed => ("✗", self.bad),
            TaskStatus::Cancelled => ("–", self.faint),
        }
    }

    /// The glyph and the style for a gate's status.
    pub(super) fn gate(&self, status: GateStatus) -> (&'static str, Style) {
        match status {
            GateStatus::Pending => ("○", self.faint),
            GateStatus::Ready => ("◆", self.attention),
            GateStatus::Passed => ("✓", self.good),
            GateStatus::Failed => ("✗", self.bad),
            GateStatus::Waived => ("–", self.faint),
        }
    }

    /// The glyph and the style for a check's status.
    pub(super) fn check(&self, status: CheckStatus) -> (&'static str, Style) {
        match status {
            CheckStatus::Never => ("○", Style::new()),
            CheckStatus::Running => ("●", self.accent),
            CheckStatus::Passed => ("✓", self.good),
            CheckStatus::Failed => ("✗", self.bad),
            CheckStatus::Stale => ("!", self.attention),
        }
    }

    /// The glyph and the style for a member's state.
    pub(super) fn member(&self, state: MemberState) -> (&'static str, Style) {
        match state {
            MemberState::Working => ("●", self.accent),
            MemberState::Idle => ("○", Style::new()),
            MemberState::Waiting => ("◆", self.attention),
            MemberState::Quiet => ("!", self.attention),
            MemberState::Paused => ("‖", self.person),
            MemberState::Stopped => ("■", self.person),
            MemberState::Failed => ("✗", self.bad),
            MemberState::Gone => ("–", self.faint),
            MemberState::Unknown => ("·", self.faint),
        }
    }

    /// The glyph and the style for how a call ended.
    pub(super) fn outcome(&self, outcome: CallOutcome) -> (&'static str, Style) {
        match outcome {
            CallOutcome::Succeeded => ("✓", self.good),
            CallOutcome::Failed { .. } | CallOutcome::Refused => ("✗", self.bad),
            CallOutcome::Background | CallOutcome::Unknown => ("·", self.faint),
        }
    }

    /// The word for a message's mark, in its style.
    pub(super) fn mark(&self, mark: &Mark) -> Span<'static> {
        let style = match mark {
            Mark::Stage(Stage::Seen | Stage::Done) => self.good,
            Mark::Stage(Stage::CallFailed(_) | Stage::Failed(_)) => self.bad,
            Mark::Stage(Stage::Recorded | Stage::Queued) | Mark::Unreviewed(_) => self.attention,
            Mark::Unread => self.faint,
        };
        Span::styled(mark.label(), style)
    }
}

/// A glyph and a word in one style, such as "● working".
pub(super) fn badge((glyph, style): (&str, Style), word: &str) -> Span<'static> {
    Span::styled(format!("{glyph} {word}"), style)
}
