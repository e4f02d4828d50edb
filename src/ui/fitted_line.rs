//! A line of separate items, which drops the least important ones when they do not all fit.

use ratatui::text::{Line, Span};

#[derive(Default)]
pub struct FittedLine {
    items: Vec<Item>,
}

struct Item {
    /// The item with the highest number is dropped first, and among equals the rightmost.
    drop_order: u8,
    spans: Vec<Span<'static>>,
}

impl FittedLine {
    /// Adds an item on the right. The higher its `drop_order`, the sooner it is dropped.
    pub fn push(&mut self, drop_order: u8, spans: impl Into<Line<'static>>) {
        let spans = spans.into().spans;
        self.items.push(Item { drop_order, spans });
    }

    /// The items that fit in `width`, after one space and with `gap` spaces between them. One item
    /// is always kept.
    pub fn fit(mut self, gap: usize, width: usize) -> Line<'static> {
        while self.items.len() > 1 && self.width(gap) > width {
            let indexes = 0..self.items.len();
            let least_important = indexes.max_by_key(|&index| self.items[index].drop_order);
            self.items.remove(least_important.unwrap_or(0));
        }
        let mut line = Line::default();
        for (index, item) in self.items.into_iter().enumerate() {
            line.push_span(" ".repeat(if index == 0 { 1 } else { gap }));
            line.spans.extend(item.spans);
        }
        line
    }

    fn width(&self, gap: usize) -> usize {
        let spans = self.items.iter().flat_map(|item| &item.spans);
        let text_width: usize = spans.map(Span::width).sum();
        1 + text_width + gap * self.items.len().saturating_sub(1)
    }
}
