//! Colour means state, and always comes with a glyph or a word.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::config::{ColourRole, Settings, ThemeName};
use crate::model::{GateStatus, Mark, MemberState, Stage, TaskStatus};

/// Roles, each with its style.
#[derive(Clone, Debug)]
pub struct Theme {
    pub accent: Style,
    pub good: Style,
    pub attention: Style,
    pub bad: Style,
    pub person: Style,
    pub faint: Style,
    pub strong: Style,
    pub selected: Style,
    pub is_ascii: bool,
}

impl Theme {
    /// `is_light` is what the terminal says of its background.
    pub fn new(settings: &Settings, is_light: bool, has_colour: bool) -> Self {
        let mut theme = match settings.theme {
            _ if !has_colour => {
                return Self {
                    is_ascii: settings.ascii,
                    ..Self::monochrome()
                };
            }
            ThemeName::Monochrome => Self::monochrome(),
            ThemeName::Light => Self::light(),
            ThemeName::Auto if is_light => Self::light(),
            ThemeName::Auto | ThemeName::Dark => Self::dark(),
        };
        for (role, colour) in &settings.colors {
            let style = match role {
                ColourRole::Accent => {
                    theme.selected = theme.selected.fg(colour.0);
                    &mut theme.accent
                }
                ColourRole::Good => &mut theme.good,
                ColourRole::Attention => &mut theme.attention,
                ColourRole::Bad => &mut theme.bad,
                ColourRole::Person => &mut theme.person,
            };
            *style = style.fg(colour.0);
        }
        Self {
            is_ascii: settings.ascii,
            ..theme
        }
    }

    /// A palette's own yellow and cyan are too pale to read on white.
    pub fn light() -> Self {
        let [accent, good, attention, bad, person] =
            [25, 28, 130, 160, 90].map(|index| Style::new().fg(Color::Indexed(index)));
        Self {
            accent,
            good,
            attention,
            bad,
            person,
            selected: accent.reversed(),
            ..Self::monochrome()
        }
    }

    /// In the terminal's own palette.
    pub fn dark() -> Self {
        let tinted = |colour| Style::new().fg(colour);
        Self {
            accent: tinted(Color::Cyan),
            good: tinted(Color::Green),
            attention: tinted(Color::Yellow),
            bad: tinted(Color::Red),
            person: tinted(Color::Magenta),
            selected: tinted(Color::Cyan).reversed(),
            ..Self::monochrome()
        }
    }

    /// For `NO_COLOR`, under which setting any colour at all would erase reverse video.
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

    pub(super) fn gate(&self, status: GateStatus) -> (&'static str, Style) {
        match status {
            GateStatus::Pending => ("○", self.faint),
            GateStatus::Ready => ("◆", self.attention),
            GateStatus::Passed => ("✓", self.good),
            GateStatus::Failed => ("✗", self.bad),
            GateStatus::Waived => ("–", self.faint),
        }
    }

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

    pub(super) fn mark(&self, mark: &Mark) -> Span<'static> {
        let style = match mark {
            Mark::Stage(Stage::Seen | Stage::Done) => self.good,
            Mark::Stage(Stage::Failed(_)) => self.bad,
            Mark::Stage(Stage::Recorded | Stage::Queued) | Mark::Unreviewed(_) => self.attention,
            Mark::Unread => self.faint,
        };
        Span::styled(mark.label(), style)
    }
}

/// "● working".
pub(super) fn badge((glyph, style): (&str, Style), word: &str) -> Span<'static> {
    Span::styled(format!("{glyph} {word}"), style)
}
