//! Rewrites a Markdown table as a list when its columns would be too narrow for its words.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use tui_markdown::Options;

struct Table<'a> {
    place: Range<usize>,
    /// The Markdown of each cell. The first row has the headings.
    rows: Vec<Vec<&'a str>>,
}

/// `None` if every table in the text fits this width with its words whole.
pub fn as_lists(text: &str, width: usize) -> Option<String> {
    let mut rewritten = String::new();
    let mut copied_to = 0;
    for table in tables_in(text) {
        let before = &text[..table.place.start];
        let markers = before.rsplit('\n').next().unwrap_or_default();
        // A table in a list item or a quotation stays inside it.
        let margin = markers.replace(|c| c != '>', " ");
        if table.rows.len() > 1 && !table.fits(width.saturating_sub(margin.len())) {
            rewritten += &before[copied_to..];
            rewritten += &table.list_items().join(&format!("\n{margin}"));
            rewritten.push('\n');
            copied_to = table.place.end;
        }
    }
    if copied_to == 0 {
        return None;
    }
    Some(rewritten + &text[copied_to..])
}

fn tables_in(text: &str) -> Vec<Table<'_>> {
    let mut tables: Vec<Table> = Vec::new();
    let parser = Parser::new_ext(text, pulldown_cmark::Options::ENABLE_TABLES);
    for (event, place) in parser.into_offset_iter() {
        match (event, tables.last_mut()) {
            (Event::Start(Tag::Table(_)), _) => tables.push(Table {
                place,
                rows: Vec::new(),
            }),
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(table)) => {
                table.rows.push(Vec::new())
            }
            (Event::Start(Tag::TableCell), Some(table)) => {
                if let Some(row) = table.rows.last_mut() {
                    row.push(text[place].trim());
                }
            }
            _ => {}
        }
    }
    tables
}

impl Table<'_> {
    /// A word that is broken counts as two, so the table fits if narrowing it adds no words.
    fn fits(&self, width: usize) -> bool {
        let mut lines = Vec::new();
        for row in &self.rows {
            lines.push(format!("| {} |", row.join(" | ")));
        }
        lines.insert(1, "|-".repeat(self.rows[0].len()) + "|");
        let source = lines.join("\n");
        let options = Options::default().table_width(u16::try_from(width).unwrap_or(u16::MAX));
        let narrowed = tui_markdown::from_str_with_options(&source, &options);
        let natural = tui_markdown::from_str(&source);
        narrowed.width() <= width && word_count(&narrowed) == word_count(&natural)
    }

    /// An item for each row's first cell, with the row's other cells under it.
    fn list_items(&self) -> Vec<String> {
        let mut items = Vec::new();
        for row in &self.rows[1..] {
            let mut marker = "-";
            for (heading, cell) in self.rows[0].iter().zip(row) {
                let item = match heading.trim_matches('*') {
                    "" => format!("{marker} {cell}"),
                    heading => format!("{marker} **{heading}:** {cell}"),
                };
                items.push(item.replace("\\|", "|"));
                marker = "  -";
            }
        }
        items
    }
}

fn word_count(table: &ratatui::text::Text) -> usize {
    let text = table.to_string();
    text.split_whitespace().filter(|word| *word != "│").count()
}
