//! Draws the lines between two columns of the dependency view.

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::insight::{Link, Relation};
use crate::ui::{Canvas, Theme};

/// The sides on which lines leave one cell.
#[derive(Clone, Copy, Default)]
struct Cell {
    left: bool,
    right: bool,
    up: bool,
    down: bool,
    /// Some line turns here. Otherwise a vertical and a horizontal line only cross.
    has_turn: bool,
    /// A line branches off here in this direction, and no line comes in from that side.
    branches_up: bool,
    branches_down: bool,
    is_arrowhead: bool,
    relation: Relation,
}

impl Cell {
    fn glyph(self) -> &'static str {
        match (self.branches_up, self.branches_down) {
            (true, true) => return "↕",
            (true, false) => return "↑",
            (false, true) => return "↓",
            (false, false) => {}
        }
        match (self.left, self.right, self.up, self.down) {
            _ if self.is_arrowhead => "▸",
            (_, _, false, false) => "─",
            _ if !self.has_turn => "│",
            (true, true, true, true) => "┼",
            (true, true, true, false) => "┴",
            (true, true, false, true) => "┬",
            (true, false, true, true) => "┤",
            (true, false, true, false) => "╯",
            (true, false, false, true) => "╮",
            (false, _, true, true) => "├",
            (false, _, true, false) => "╰",
            (false, _, false, true) => "╭",
        }
    }
}

pub fn style(theme: &Theme, relation: Relation) -> Style {
    match relation {
        Relation::Direct => theme.accent.bold(),
        Relation::Indirect => Style::new(),
        Relation::Unrelated => theme.faint,
    }
}

fn track_offset(track: usize) -> usize {
    1 + 2 * track
}

/// The cells that these links need between their columns.
pub fn width(links: &[Link]) -> usize {
    let last_track = links.iter().map(|link| link.track).max().unwrap_or(0);
    track_offset(last_track) + 3
}

pub fn draw(canvas: &mut Canvas, links: &[Link], area: Rect) {
    let width = width(links);
    let mut cells = BTreeMap::new();
    for link in links {
        add_link(&mut cells, link, width);
    }
    for ((x, y), cell) in cells {
        let place = Rect::new(area.x + x as u16, area.y + y as u16, 1, 1);
        let glyph = Span::styled(cell.glyph(), style(canvas.theme, cell.relation));
        canvas.render(glyph, place.intersection(area));
    }
}

fn add_link(cells: &mut BTreeMap<(usize, usize), Cell>, link: &Link, width: usize) {
    let from = link.from_row;
    let to = link.to_row;
    let track = track_offset(link.track);
    let mut edit = |x: usize, y: usize, change: &dyn Fn(&mut Cell)| {
        let cell = cells.entry((x, y)).or_default();
        cell.relation = cell.relation.max(link.relation);
        change(cell);
    };
    for x in 0..=track {
        edit(x, from, &|cell| {
            cell.left = true;
            cell.right |= x < track;
        });
    }
    for x in track..width {
        edit(x, to, &|cell| {
            cell.left |= x > track;
            cell.right = true;
            cell.is_arrowhead = link.ends_at_task && x + 1 == width;
        });
    }
    if from == to {
        return;
    }
    let top = from.min(to);
    let bottom = from.max(to);
    for y in top..=bottom {
        edit(track, y, &|cell| {
            cell.up |= y > top;
            cell.down |= y < bottom;
            cell.has_turn |= y == top || y == bottom;
        });
    }
    if link.is_one_way {
        edit(track, from, &|cell| {
            cell.branches_up |= to < from;
            cell.branches_down |= to > from;
        });
    }
}
