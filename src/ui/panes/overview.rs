//! The overview: where each team and session works, what for, how far it is and what waits.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::PaneView;
use crate::model::{Launch, MemberState, Team, TeamState, count, rounded};
use crate::ui::Theme;
use crate::ui::cells::{RowBuilder, column_width};
use crate::ui::theme::badge;

/// The least room for what a team is for. Columns are dropped from the end of [`Column::BY_IMPORTANCE`]
/// until there is that much.
const LEAST_PURPOSE_WIDTH: usize = 13;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Project,
    Branch,
    Purpose,
    Agents,
    State,
    Done,
    Spent,
    Waiting,
}

impl Column {
    const IN_ORDER: [Self; 8] = [
        Self::Project,
        Self::Branch,
        Self::Purpose,
        Self::Agents,
        Self::State,
        Self::Done,
        Self::Spent,
        Self::Waiting,
    ];
    /// All but the purpose, which takes the room that they leave.
    const BY_IMPORTANCE: [Self; 7] = [
        Self::Project,
        Self::Waiting,
        Self::State,
        Self::Done,
        Self::Branch,
        Self::Spent,
        Self::Agents,
    ];

    fn heading(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::Branch => "branch",
            Self::Purpose => "purpose",
            Self::Agents => "agents",
            Self::State => "state",
            Self::Done => "done",
            Self::Spent => "spent",
            Self::Waiting => "needs you",
        }
    }

    fn cell(self, team: &Team, theme: &Theme) -> Span<'static> {
        match self {
            Self::Project => {
                let name = team.project_name().unwrap_or_default();
                Span::styled(name.to_string(), theme.strong)
            }
            Self::Branch => {
                let branch = team.heading.branch.as_deref().unwrap_or_default();
                Span::styled(branch.to_owned(), theme.faint)
            }
            Self::Purpose => Span::raw(team.purpose().to_owned()),
            Self::Agents => Span::styled(agents(team), theme.faint),
            Self::State => state(team, theme),
            Self::Done => match team.graph.progress() {
                (_, 0) => Span::raw(""),
                (done, total) => Span::raw(format!("{done}/{total}")),
            },
            Self::Spent => Span::styled(spent(team), theme.faint),
            Self::Waiting => waiting(team, theme),
        }
    }
}

pub fn lines(view: &PaneView, has_heading: bool) -> Vec<Line<'static>> {
    let teams = view.rows.iter().filter_map(|row| row.team());
    let teams: Vec<&Team> = teams
        .filter_map(|id| Some(&**view.state.team_by_id(id)?))
        .collect();
    let widths = widths(view, &teams);
    let line = |cell: &dyn Fn(Column) -> Span<'static>| {
        let mut row = RowBuilder::new(view.width);
        for column in Column::IN_ORDER {
            row = row.span_column(cell(column), widths[column as usize]);
        }
        row.fill("", Style::new())
    };

    let mut lines = Vec::new();
    if has_heading {
        lines.push(line(&|column| {
            Span::styled(column.heading(), view.theme.faint)
        }));
    }
    for team in teams {
        lines.push(line(&|column| column.cell(team, view.theme)));
    }
    lines
}

/// By column. One that is empty in every row, or has no room, has no width.
fn widths(view: &PaneView, teams: &[&Team]) -> [usize; 8] {
    let gap = RowBuilder::gap(view.width);
    let width_of = |column: Column, most: usize| {
        let cells = teams
            .iter()
            .map(|team| column.cell(team, view.theme).content);
        match column_width(cells, 0, most) {
            0 => 0,
            width => width.max(column.heading().len()),
        }
    };
    let mut widths = [0; 8];
    // The last column needs no gap after it.
    let mut room = view.width + gap;
    for column in Column::BY_IMPORTANCE {
        let most = match column {
            Column::Project | Column::Branch => view.width / 9,
            _ => view.width / 6,
        };
        let width = width_of(column, most.max(9));
        if width > 0 && room >= width + gap + LEAST_PURPOSE_WIDTH + gap {
            widths[column as usize] = width;
            room -= width + gap;
        }
    }
    widths[Column::Purpose as usize] = width_of(Column::Purpose, room.saturating_sub(gap)).max(4);
    widths
}

/// What kind of run it is, and how many agents are in it just now.
fn agents(team: &Team) -> String {
    let kind = if team.is_session {
        match team.heading.launch {
            Some(Launch::Background) => "background".to_owned(),
            Some(Launch::Script) => "script".to_owned(),
            Some(Launch::Terminal | Launch::Application) | None => "session".to_owned(),
        }
    } else {
        match team.members.iter().filter(|one| one.is_present()).count() {
            0 => "team".to_owned(),
            present => format!("team of {present}"),
        }
    };
    let running = team
        .agents()
        .filter(|agent| agent.is_subagent() && agent.is_running() && !agent.is_internal());
    match running.count() {
        0 => kind,
        subagents => format!("{kind} +{subagents}"),
    }
}

/// The state of whichever agent most deserves a look.
fn state(team: &Team, theme: &Theme) -> Span<'static> {
    const BY_URGENCY: [MemberState; 7] = [
        MemberState::Waiting,
        MemberState::Failed,
        MemberState::Quiet,
        MemberState::Working,
        MemberState::Paused,
        MemberState::Stopped,
        MemberState::Idle,
    ];
    if team.state == TeamState::Ended {
        return badge(theme.member(MemberState::Gone), "ended");
    }
    let running: Vec<MemberState> = team
        .agents()
        .filter(|agent| agent.is_running() && !agent.is_internal())
        .map(|agent| agent.state)
        .collect();
    match BY_URGENCY.into_iter().find(|state| running.contains(state)) {
        Some(state) => badge(theme.member(state), state.name()),
        None => badge(theme.member(MemberState::Unknown), team.state.name()),
    }
}

fn spent(team: &Team) -> String {
    match (team.cost(), team.tokens().total()) {
        (Some(cost), _) => format!("${cost:.2}"),
        (None, 0) => String::new(),
        (None, tokens) => format!("{} tok", rounded(tokens)),
    }
}

fn waiting(team: &Team, theme: &Theme) -> Span<'static> {
    let Some(first) = team.requests.first() else {
        return match team.alerts.len() {
            0 => Span::raw(""),
            alerts => Span::styled(count(alerts, "alert"), theme.attention),
        };
    };
    let is_one_kind = team.requests.iter().all(|other| other.kind == first.kind);
    let text = match team.requests.len() {
        1 => first.kind.name().to_owned(),
        several if is_one_kind => format!("{several} × {}", first.kind.name()),
        several => count(several, "request"),
    };
    Span::styled(text, theme.attention.bold())
}
