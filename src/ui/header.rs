//! The top line: the team and its progress on the left, and whether plans are held on the right.
//!
//! Each item on the left is pushed with a number. On a narrow screen the highest is dropped first.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::cells::{clip, dollars};
use super::fitted_line::FittedLine;
use super::{Canvas, Theme};
use crate::app::State;
use crate::model::{
    Board, Holding, HookAbsence, Launch, MemberState, Order, Team, TeamState, count, rounded,
};

/// The project and the branch are left out before the purpose is cut to less than this.
const LEAST_PURPOSE_WIDTH: usize = 16;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let Canvas { state, theme, .. } = *canvas;
    let mut left = FittedLine::default();
    left.push(5, Span::styled("wavedeck", theme.accent.bold()));
    if let Some(board) = &state.board
        && state.shows_overview
    {
        add_overview_totals(&mut left, state, board, theme);
    } else if let Some(team) = state.team() {
        add_team_state(&mut left, state, team, theme, area.width.into());
        add_team_totals(&mut left, state, team, theme);
    }
    if let Some(text) = loading_text(state) {
        left.push(3, Span::styled(text, theme.faint));
    }
    if state.polling {
        left.push(
            2,
            Span::styled("cannot watch files: updates are delayed", theme.attention),
        );
    }
    let right = Line::from(vec![holding_status(state, theme), Span::raw(" ")]).right_aligned();
    let left_width = usize::from(area.width).saturating_sub(right.width() + 1);
    canvas.render(left.fit(3, left_width), area);
    canvas.render(right, area);
}

/// `None` once everything has been read.
fn loading_text(state: &State) -> Option<String> {
    let mut text = "reading…".to_owned();
    if let Some(board) = &state.board {
        if !board.loading {
            return None;
        }
        if let Some(percent) = board.progress {
            text += &format!(" {percent}%");
        }
    }
    Some(text)
}

fn add_overview_totals(line: &mut FittedLine, state: &State, board: &Board, theme: &Theme) {
    let mut counts = Vec::new();
    for (number, noun) in [
        (board.teams_only().count(), "team"),
        (board.sessions().count(), "session"),
    ] {
        if number > 0 {
            counts.push(count(number, noun));
        }
    }
    line.push(0, Span::styled(counts.join(", "), theme.strong));
    add_waiting(line, state, theme);
}

fn add_waiting(line: &mut FittedLine, state: &State, theme: &Theme) {
    let waiting = state.waiting();
    if waiting > 0 {
        let text = format!("{waiting} waiting on you");
        line.push(1, Span::styled(text, theme.attention.bold()));
    }
}

/// The team's project, branch and purpose, in a little over a third of a line of this width.
fn label(team: &Team, theme: &Theme, width: usize) -> Vec<Span<'static>> {
    let mut spans = Vec::new();
    let mut room = (width * 3 / 8).max(LEAST_PURPOSE_WIDTH);
    for part in team.place() {
        let part = clip(&part, width / 8) + " · ";
        if room >= part.width() + team.purpose().width().min(LEAST_PURPOSE_WIDTH) {
            room -= part.width();
            spans.push(Span::raw(part));
        }
    }
    spans.push(Span::styled(clip(team.purpose(), room), theme.strong));
    spans
}

/// Adds the team's label, whether it is running, and any order that covers all of it.
fn add_team_state(line: &mut FittedLine, state: &State, team: &Team, theme: &Theme, width: usize) {
    let status = match (team.state, team.started) {
        (TeamState::Live, Some(started)) => {
            Span::styled(format!("live {}", started.age(state.now)), theme.good)
        }
        (TeamState::Live, None) => Span::styled("live", theme.good),
        (TeamState::Ended, _) => Span::styled("ended", theme.attention),
        (TeamState::Unknown, _) => Span::styled("not known to be running", theme.faint),
    };
    let mut spans = label(team, theme, width);
    spans.extend([Span::styled(" · ", theme.faint), status]);
    line.push(0, spans);
    if let Some(Order::Pause { reason, .. }) = team.orders.pause_of_all() {
        let mut text = "everyone paused".to_owned();
        if !reason.is_empty() {
            text += &format!(": {}", clip(reason, 30));
        }
        line.push(1, Span::styled(text, theme.person.bold()));
    }
    if team.orders.taken_over().is_some() {
        line.push(2, Span::styled("you answer its prompts here", theme.person));
    }
    if let Some(signal) = team.signal {
        let text = format!("{} requested", signal.name());
        line.push(1, Span::styled(text, theme.person.bold()));
    }
}

/// Adds each count that is not zero.
fn add_team_totals(line: &mut FittedLine, state: &State, team: &Team, theme: &Theme) {
    if let (Some(current), Some(last)) = (team.graph.current_wave, team.graph.waves.last()) {
        line.push(4, format!("wave {current} of {}", last.number));
    }
    let (done, total) = team.graph.progress();
    if total > 0 {
        line.push(3, format!("{done}/{total} done"));
    }
    let working = team
        .members
        .iter()
        .filter(|member| member.state == MemberState::Working)
        .count();
    if working > 0 {
        line.push(6, format!("{working} working"));
    }
    add_waiting(line, state, theme);
    let tokens = team.tokens().total();
    if tokens > 0 {
        let text = format!("{} tokens", rounded(tokens));
        line.push(7, Span::styled(text, theme.faint));
    }
    if let Some(budget) = team.budget(None) {
        let style = if budget.is_reached() || budget.is_partial {
            theme.attention
        } else {
            theme.faint
        };
        let percent =
            u128::from(budget.spent.size()) * 100 / u128::from(budget.limit.size().max(1));
        let at_least = if budget.is_partial { "at least " } else { "" };
        line.push(
            4,
            Span::styled(format!("{at_least}{percent}% of budget"), style),
        );
    }
    if let Some(cost) = team.cost() {
        line.push(7, Span::styled(dollars(cost), theme.faint));
    }
}

/// What to say of all the teams at once, when plans wait for some of them and not for others.
fn mixed_plan_review(board: &Board) -> Option<String> {
    let live = || {
        board
            .teams_only()
            .filter(|team| team.state == TeamState::Live)
    };
    let total = live().count();
    let reviewed = live().filter(|team| team.holding == Holding::Plans).count();
    if reviewed == 0 || reviewed == total {
        return None;
    }
    Some(format!("plan review on for {reviewed} of {total} teams"))
}

/// Whether plans are being held, and if not, why. This is never dropped for lack of room.
fn holding_status(state: &State, theme: &Theme) -> Span<'static> {
    let Some(board) = &state.board else {
        return Span::raw("");
    };
    let is_script =
        |team: &Arc<Team>| team.is_session && team.heading.launch == Some(Launch::Script);
    if !state.shows_overview && state.team().is_some_and(is_script) {
        return Span::styled("no plan review in a scripted session", theme.faint);
    }
    if state.shows_overview
        && let Some(text) = mixed_plan_review(board)
    {
        return Span::styled(text, theme.attention);
    }
    let (text, style) = match state.team().map(|team| &team.holding) {
        Some(Holding::Plans) if state.read_only => ("read-only · plan review on", theme.faint),
        _ if state.read_only => ("read-only · plan review off", theme.faint),
        Some(Holding::Plans) => ("plan review on", theme.good),
        Some(Holding::Unattended) => ("plan review off: released", theme.attention),
        Some(Holding::Failed(cause)) => {
            return Span::styled(clip(&format!("plan review failed: {cause}"), 60), theme.bad);
        }
        Some(Holding::Off) => ("plan review off: in settings", theme.faint),
        Some(Holding::Impossible) => ("plan review off", theme.faint),
        None if board.hook_installed => ("plan review ready", theme.good),
        Some(Holding::NoHook(HookAbsence::Silent)) => {
            ("plan review off: hook not running", theme.attention)
        }
        Some(Holding::NoHook(HookAbsence::NotInstalled)) | None => {
            ("plan review off: not set up", theme.attention)
        }
    };
    Span::styled(text, style)
}
