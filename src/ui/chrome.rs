//! The header, the footer and the toast.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::cells::clip;
use super::{Theme, prose};
use crate::app::{COMMANDS, Command, Dialog, State};
use crate::model::{Holding, HookAbsence, MemberState, Order, Team, TeamState, rounded};

/// Pieces of a line, each with the rank by which it is given up when there is no room.
type RankedPieces = Vec<(u8, Vec<Span<'static>>)>;

fn fit(mut pieces: RankedPieces, gap: usize, width: usize) -> Line<'static> {
    let used = |pieces: &RankedPieces| {
        pieces
            .iter()
            .map(|(_, spans)| spans.iter().map(Span::width).sum::<usize>() + gap)
            .sum::<usize>()
    };
    while used(&pieces) > width + gap - 1 && pieces.len() > 1 {
        let least = pieces
            .iter()
            .enumerate()
            .max_by_key(|(_, (rank, _))| *rank)
            .map_or(0, |(index, _)| index);
        pieces.remove(least);
    }
    let spaced = |(index, (_, spans)): (usize, (u8, Vec<Span<'static>>))| {
        [Span::raw(" ".repeat(if index == 0 { 1 } else { gap }))]
            .into_iter()
            .chain(spans)
    };
    pieces.into_iter().enumerate().flat_map(spaced).collect()
}

pub fn header(state: &State, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let holding = Line::from(vec![holding(state, theme), Span::raw(" ")]).right_aligned();
    let mut pieces: RankedPieces = vec![(5, vec![Span::styled("wavedeck", theme.accent.bold())])];
    if let Some(team) = state.team() {
        pieces.extend(summary(state, team, theme));
    }
    let is_loading = state.board.as_ref().is_none_or(|board| board.loading);
    let progress = state
        .board
        .as_ref()
        .and_then(|board| board.progress)
        .map(|percent| format!(" {percent}%"))
        .unwrap_or_default();
    if is_loading {
        pieces.push((
            3,
            vec![Span::styled(format!("reading…{progress}"), theme.faint)],
        ));
    }
    if state.polling {
        pieces.push((2, vec![Span::styled("polling", theme.attention)]));
    }
    fit(
        pieces,
        3,
        usize::from(area.width).saturating_sub(holding.width() + 1),
    )
    .render(area, buffer);
    holding.render(area, buffer);
}

fn summary(state: &State, team: &Team, theme: &Theme) -> RankedPieces {
    let plain = |rank, text: String| (rank, vec![Span::raw(text)]);
    let life = match (team.state, team.started) {
        (TeamState::Live, Some(started)) => {
            Span::styled(format!("live {}", started.age(state.now)), theme.good)
        }
        (TeamState::Live, None) => Span::styled("live", theme.good),
        (TeamState::Ended, _) => Span::styled("ended", theme.attention),
        (TeamState::Unknown, _) => Span::styled("not seen running", theme.faint),
    };
    let mut pieces = vec![(
        0,
        vec![
            Span::styled(clip(&team.name, 24), theme.strong),
            Span::styled(" · ", theme.faint),
            life,
        ],
    )];
    if let Some(Order::Pause { reason, .. }) = team.orders.pause_of_all() {
        let why = if reason.is_empty() {
            String::new()
        } else {
            format!(": {}", clip(reason, 30))
        };
        pieces.push((
            1,
            vec![Span::styled(
                format!("line stopped{why}"),
                theme.person.bold(),
            )],
        ));
    }
    pieces.extend(team.signal.map(|signal| {
        (
            1,
            vec![Span::styled(
                format!("{} requested", signal.name()),
                theme.person.bold(),
            )],
        )
    }));
    let (done, total) = team.graph.progress();
    if let Some((current, last)) = team.graph.current_wave().zip(team.graph.waves.last()) {
        pieces.push(plain(
            4,
            format!("wave {} of {}", current.number, last.number),
        ));
    }
    if total > 0 {
        pieces.push(plain(3, format!("{done}/{total} done")));
    }
    let working = team
        .members
        .iter()
        .filter(|member| member.state == MemberState::Working)
        .count();
    if working > 0 {
        pieces.push(plain(6, format!("{working} working")));
    }
    let waiting = state.waiting();
    if waiting > 0 {
        let text = format!("{waiting} waiting on you");
        pieces.push((1, vec![Span::styled(text, theme.attention.bold())]));
    }
    let tokens = team.tokens().total();
    if tokens > 0 {
        let text = format!("{} tokens", rounded(tokens));
        pieces.push((7, vec![Span::styled(text, theme.faint)]));
    }
    pieces.extend(
        team.cost()
            .map(|cost| (7, vec![Span::styled(format!("${cost:.2}"), theme.faint)])),
    );
    pieces
}

/// The header always says whether plans are being held.
fn holding(state: &State, theme: &Theme) -> Span<'static> {
    let Some(board) = &state.board else {
        return Span::raw("");
    };
    let (text, style) = match state.team().map(|team| &team.holding) {
        Some(Holding::Plans) if state.read_only => {
            ("read-only · plans held elsewhere", theme.faint)
        }
        _ if state.read_only => ("read-only · plans not held", theme.faint),
        Some(Holding::Plans) => ("holding plans", theme.good),
        Some(Holding::Unattended) => ("plans not held: released", theme.attention),
        Some(Holding::Failed(cause)) => {
            return Span::styled(clip(&format!("plans not held: {cause}"), 60), theme.bad);
        }
        Some(Holding::Off) => ("plans not held: turned off", theme.faint),
        Some(Holding::Impossible) => ("plans not held", theme.faint),
        None if board.hook_installed => ("ready to hold plans", theme.good),
        Some(Holding::NoHook(HookAbsence::Silent)) => {
            ("plans not held: the hook is not running", theme.attention)
        }
        Some(Holding::NoHook(HookAbsence::NotInstalled)) | None => {
            ("plans not held: no hook", theme.attention)
        }
    };
    Span::styled(text, style)
}

pub fn footer(state: &State, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let context = state.context();
    let applies = |command: &&Command| {
        command.contexts.contains(&context) && command.obstacle(state).is_none()
    };
    let hint = |command: &Command| {
        // The ways out, to help and to decide go last; the rest go from the right.
        let rank = match command.name {
            "help" | "quit" | "back" | "keep-draft" => 0,
            "approve" | "reject" => 1,
            "palette" => 2,
            _ => 3,
        };
        Some((
            rank,
            vec![
                Span::styled(
                    state.keymap.of(command.name).first()?.clone(),
                    theme.accent.bold(),
                ),
                Span::raw(format!(" {}", command.label(state)?)),
            ],
        ))
    };
    let mut pieces: RankedPieces = COMMANDS.iter().filter(applies).filter_map(hint).collect();
    if let Some(Dialog::Filter) = state.dialog {
        let typed = Span::styled(format!("/{}", state[state.focus].filter), theme.strong);
        pieces.insert(
            0,
            (0, vec![typed, Span::styled(" ", Style::new().reversed())]),
        );
    }
    fit(
        pieces,
        if area.width < 100 { 2 } else { 3 },
        area.width.into(),
    )
    .render(area, buffer);
}

fn toast_lines(state: &State, area: Rect) -> Vec<Line<'static>> {
    let text = state
        .toast
        .iter()
        .flat_map(|toast| prose::plain(&toast.text, usize::from(area.width).saturating_sub(2)));
    text.take(usize::from(area.height / 4).max(1)).collect()
}

pub fn make_room_for_toast(state: &State, body: Rect) -> (Rect, Rect) {
    let height = toast_lines(state, body).len() as u16;
    Layout::vertical([Constraint::Fill(1), Constraint::Length(height)])
        .areas(body)
        .into()
}

pub fn toast(state: &State, theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let Some(toast) = &state.toast else { return };
    let style = if toast.is_error {
        theme.bad.bold()
    } else {
        theme.person
    };
    let lines = prose::plain(&toast.text, usize::from(area.width).saturating_sub(2));
    for (line, row) in lines
        .into_iter()
        .zip(area.inner(ratatui::layout::Margin::new(1, 0)).rows())
    {
        line.style(style).render(row, buffer);
    }
}
