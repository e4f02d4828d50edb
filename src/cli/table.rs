//! Columns of text, for the subcommands.

use std::io::{self, Write};

use chrono::Local;
use unicode_width::UnicodeWidthStr;

use crate::model::Time;

/// A longer cell overflows its column, so that it does not push the other rows aside.
const MAX_COLUMN_WIDTH: usize = 32;
const COLUMN_GAP: usize = 2;

/// Prints a heading and an indented table, or nothing when there are no rows.
pub fn print_section<const N: usize>(
    out: &mut impl Write,
    heading: &str,
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<[String; N]> = rows.collect();
    if !rows.is_empty() {
        writeln!(out, "\n{heading}")?;
    }
    print_table(out, "  ", &rows)
}

pub fn print_table<const N: usize>(
    out: &mut impl Write,
    indent: &str,
    rows: &[[String; N]],
) -> io::Result<()> {
    let mut widths = [0; N];
    for row in rows {
        for (cell, width) in row.iter().zip(&mut widths) {
            *width = cell.width().clamp(*width, MAX_COLUMN_WIDTH);
        }
    }
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line += cell;
            line += &" ".repeat(width.saturating_sub(cell.width()) + COLUMN_GAP);
        }
        writeln!(out, "{indent}{}", line.trim_end())?;
    }
    Ok(())
}

/// Starts a line with a local time, or with a dash in a column of the same width.
pub fn print_time_column(out: &mut impl Write, time: Option<Time>) -> io::Result<()> {
    match time {
        Some(time) => {
            let local = time.utc().with_timezone(&Local);
            write!(out, "{}  ", local.format("%Y-%m-%d %H:%M:%S"))
        }
        None => write!(out, "{:21}", "-"),
    }
}
