//! Writes Markdown in which text from agents stays plain text.

use std::fmt::Display;
use std::io::{self, Write};

use crate::model::Text;

/// The text on one line, with nothing left that Markdown or HTML would act on.
pub fn escape(text: impl Display) -> String {
    let line = Text::line(&text.to_string());
    let mut escaped = String::new();
    for (index, character) in line.char_indices() {
        let is_special = match character {
            // An underscore inside a word is no emphasis, and names are full of them.
            '_' => {
                !line[..index].ends_with(char::is_alphanumeric)
                    || !line[index + 1..].starts_with(char::is_alphanumeric)
            }
            _ => "\\`*[]<>|~&$".contains(character),
        };
        if is_special {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Prints a table under a heading, or nothing when there are no rows. The cells must be escaped.
pub fn print_table<const N: usize>(
    out: &mut impl Write,
    heading: &str,
    columns: [&str; N],
    rows: &[[String; N]],
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n## {heading}\n")?;
    writeln!(out, "| {} |", columns.join(" | "))?;
    writeln!(out, "|{}", "---|".repeat(N))?;
    for row in rows {
        writeln!(out, "| {} |", row.join(" | "))?;
    }
    Ok(())
}
