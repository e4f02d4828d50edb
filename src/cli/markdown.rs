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

/// As [`escape`], for a line that a site such as GitHub will show. There a word can also notify a
/// person, close an issue or become a link, so such a word is set as code.
pub fn escape_for_code_host(text: &str) -> String {
    let mut words = Vec::new();
    for word in Text::line(text).split(' ') {
        let is_active = |mark: &&str| word.to_ascii_lowercase().contains(mark);
        if ["@", "#", "gh-", "://", "www."].iter().any(is_active) {
            let fence = fence_for(word, 1);
            let padding = if word.contains('`') { " " } else { "" };
            words.push(format!("{fence}{padding}{word}{padding}{fence}"));
        } else {
            words.push(escape(word));
        }
    }
    let line = words.join(" ");
    // At the start of a line these would begin a list or a rule.
    let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let (number, rest) = line.split_at(digits);
    if rest.starts_with(['-', '+', '.', ')', '=']) {
        return format!("{number}\\{rest}");
    }
    line
}

/// A block that shows the text as it is, and that nothing in the text can end.
pub fn code_block(text: &str) -> String {
    let fence = fence_for(text, 3);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

/// At least `least` backticks, and more than the text has in a row.
fn fence_for(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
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
