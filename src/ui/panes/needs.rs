//! Needs you: every team's open requests, then their alerts, then whatever could not be read.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::PaneView;
use crate::app::{Drawn, Row, State};
use crate::model::{Alert, Problem, Request, RequestKind, Route, Team, Text, count};
use crate::ui::Theme;
use crate::ui::cells::{RowBuilder, clip_between_words, column_width};

const LEAST_DOUBT_WIDTH: usize = 14;

/// The widths of the columns that line up from row to row.
#[derive(Clone, Copy)]
struct Widths {
    kind: usize,
    sender: usize,
}

pub fn lines(view: &PaneView, drawn: &mut Drawn) -> Vec<Line<'static>> {
    let state = view.state;
    let requests: Vec<_> = view
        .rows
        .iter()
        .filter_map(|row| request_in(state, row))
        .collect();
    let kinds = requests.iter().map(|(_, request)| request.kind.name());
    let senders = requests
        .iter()
        .map(|(team, request)| sender(state, team, request));
    let widths = Widths {
        kind: column_width(kinds, "PROBLEM".len(), usize::MAX),
        sender: column_width(senders, 4, view.width / 4),
    };

    let mut lines = Vec::new();
    for row in view.rows {
        if let Some((team, request)) = request_in(state, row) {
            drawn.add_request(team, request);
            lines.push(request_line(view, team, request, widths));
        } else if let Some((team, alert)) = state.alert_in(row) {
            lines.push(alert_line(view, team, alert, widths));
        } else if let Some(problem) = problem_in(state, row) {
            lines.push(problem_line(view, problem, widths));
        } else {
            lines.push(Line::default());
        }
    }
    lines
}

fn request_in<'a>(state: &'a State, row: &Row) -> Option<(&'a Team, &'a Request)> {
    let Row::Request(team, id) = row else {
        return None;
    };
    let team = state.team_by_id(*team)?;
    Some((team, team.request(id)?))
}

/// The problem that a row stands for, if it is such a row and the problem is still there.
pub fn problem_in<'a>(state: &'a State, row: &Row) -> Option<&'a Problem> {
    let Row::Problem(path, line) = row else {
        return None;
    };
    state
        .problems()
        .find(|problem| problem.path == *path && problem.line == *line)
}

/// Who asks, with the team's name if that is not the team on the screen. A request that people know
/// by its id, such as `DSP-001`, shows that id instead.
fn sender(state: &State, team: &Team, request: &Request) -> String {
    let mut text = match &request.from {
        _ if request.is_known_by_id => request.id.to_string(),
        Some(_) => team.askers(request),
        None => String::new(),
    };
    if request.details.subagent.is_some() {
        text = format!("subagent of {text}");
    }
    if let Some(team) = team_label(state, team) {
        text += &format!(" ({team})");
    }
    text
}

/// The fewest words that say whose a row is. `None` for the team whose panes are on screen.
fn team_label(state: &State, team: &Team) -> Option<Text> {
    if !state.shows_overview && state.team().is_some_and(|shown| shown.id == team.id) {
        return None;
    }
    let mut others = state.teams().iter().filter(|other| other.id != team.id);
    let project = team.project_name();
    if team.heading.is_name_made_up
        && project.is_some()
        && others.all(|other| other.project_name() != project)
    {
        return project;
    }
    Some(team.purpose().into())
}

fn request_line(view: &PaneView, team: &Team, request: &Request, widths: Widths) -> Line<'static> {
    let PaneView { state, theme, .. } = *view;
    let kind = request.kind.name().to_uppercase();
    let (status, status_style) = waiting_status(team, request, theme);
    let age = match request.since {
        Some(since) => since.age(state.now).to_string(),
        None => String::new(),
    };
    let title = match team.identical_to(request).count() {
        0 => request.title.to_string(),
        others => format!("{}× {}", others + 1, request.title),
    };
    let mut row = RowBuilder::new(view.width)
        .column(&kind, widths.kind, theme.attention.bold())
        .column(&sender(state, team, request), widths.sender, theme.strong)
        .right(Span::styled(format!("{status:>7}"), status_style), 12)
        .right(Span::raw(format!("{age:>4}")), 16)
        .right(remark(team, request, theme), 24);

    // The rest is shown only if the title still fits beside it.
    let title_width = title.width().min(48);
    let review = state.reviews.of(team.id, request);
    let doubt = review.and_then(|review| review.doubts().next());
    let blocked = team.tasks_blocked_by(request).len();
    if blocked > 0 {
        let text = format!("blocks {} ", count(blocked, "task"));
        let for_doubt = if doubt.is_some() {
            LEAST_DOUBT_WIDTH
        } else {
            0
        };
        row = row.right(Span::styled(text, theme.faint), title_width + for_doubt);
    }
    // A warning is cut short and not left out, since a row without one says that there is none.
    if let Some(doubt) = doubt {
        let room = row.room().saturating_sub(title_width + 3);
        let text = clip_between_words(&format!("! {}", doubt.text), room.max(LEAST_DOUBT_WIDTH));
        row = row.right_or_glyph(Span::styled(text + " ", theme.attention), 0);
    }
    row.fill(&title, Style::new())
}

/// Whether anything waits for the answer to a request, in a word or two.
fn waiting_status(team: &Team, request: &Request, theme: &Theme) -> (&'static str, Style) {
    if request.stale {
        return ("out of date", theme.bad);
    }
    match request.route {
        Route::Gate(_) if !team.holds_gate_of(request) => ("open", theme.faint),
        Route::Prompt if request.notify_after.is_some() => {
            ("answer here or in its terminal", theme.attention)
        }
        Route::Gate(_) => ("held", theme.attention),
        Route::Hook | Route::Prompt => ("waiting", theme.attention),
        Route::Message if request.kind == RequestKind::Reply => ("new", theme.faint),
        Route::Files(_) | Route::Asker | Route::Lead | Route::Budget(_) | Route::Message => {
            ("open", theme.faint)
        }
        Route::Nowhere(_) if request.call.is_some() && team.is_session => {
            ("answer in its terminal", theme.attention)
        }
        Route::Nowhere(_) if request.call.is_some() => {
            ("answer in the lead's terminal", theme.attention)
        }
        Route::Nowhere(_) => ("answer elsewhere", theme.faint),
    }
}

/// The one thing that is most worth knowing before a request is opened. It may be empty.
fn remark(team: &Team, request: &Request, theme: &Theme) -> Span<'static> {
    // A gate that has refused an agent says this in its title.
    let is_plain_gate = request.kind == RequestKind::Gate && request.details.refused_gate.is_none();
    if is_plain_gate && team.checks.any_fails() {
        return Span::styled("checks fail", theme.bad);
    }
    let text = if request.replaces.is_some() {
        "changed while it waited".to_owned()
    } else if !request.options.is_empty() {
        count(request.options.len(), "option")
    } else if request.revision != 1 {
        format!("revision {}", request.revision)
    } else {
        String::new()
    };
    Span::styled(text, theme.faint)
}

fn alert_line(view: &PaneView, team: &Team, alert: &Alert, widths: Widths) -> Line<'static> {
    let PaneView { state, theme, .. } = *view;
    let mut row = RowBuilder::new(view.width).column("! ALERT", widths.kind, theme.attention);
    if let Some(remedy) = &alert.remedy
        && !state.read_only
    {
        let text = format!("{} {}", state.keymap.first("remedy"), remedy.label());
        row = row.right(Span::styled(text, theme.faint), alert.text.width().min(60));
    }
    if let Some(team) = team_label(state, team) {
        row.fill(&format!("({team}) {}", alert.text), Style::new())
    } else {
        row.fill(&alert.text, Style::new())
    }
}

/// Names the file by the last two parts of its path. Opening the row gives the whole path.
fn problem_line(view: &PaneView, problem: &Problem, widths: Widths) -> Line<'static> {
    let theme = view.theme;
    let place = problem.place();
    let short_place = match place.rmatch_indices('/').nth(1) {
        Some((slash, _)) => &place[slash + 1..],
        None => &place,
    };
    let mut row = RowBuilder::new(view.width).column("PROBLEM", widths.kind, theme.bad.bold());
    if problem.stale {
        row = row.right(Span::styled("out of date", theme.bad), 12);
    }
    row.fill(&format!("{short_place}  {}", problem.text), Style::new())
}
