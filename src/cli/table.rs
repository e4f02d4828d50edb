//! Columns of text, for the subcommands.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// One long cell should not push a whole column aside.
const WIDEST: usize = 32;

/// A heading and a table, or nothing when there are no rows.
pub fn section<const N: usize>(
    out: &mut impl Write,
    heading: &str,
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<[String; N]> = rows.collect();
    if !rows.is_empty() {
        writeln!(out, "\n{heading}")?;
    }
    table(out, "  ", &rows)
}

pub fn table<const N: usize>(
    out: &mut impl Write,
    indent: &str,
    rows: &[[String; N]],
) -> io::Result<()> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0)
            .min(WIDEST)
    });
    rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            format!(
                "{cell}{}",
                " ".repeat(width.saturating_sub(cell.width()) + 2)
            )
        });
        writeln!(out, "{indent}{}", cells.collect::<String>().trim_end())
    })
}
