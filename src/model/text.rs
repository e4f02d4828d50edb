//! Text that is safe to put on a terminal.

use std::borrow::{Borrow, Cow};
use std::fmt::{self, Write};
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// A cheaply cloned string with no escape, control or bidi character but newline and tab.
///
/// Hidden characters are made visible, not dropped: a person approves what they can read.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Text(SmolStr);

impl Text {
    /// Cleans prose. Colour codes, which are common in quoted test output, are dropped.
    pub fn new(raw: &str) -> Self {
        Self(clean(raw, TextKind::Prose).into())
    }

    /// Cleans a name or a title, and puts it on one line.
    pub fn line(raw: &str) -> Self {
        let cleaned = clean(raw.trim(), TextKind::Prose);
        if memchr::memchr2(b'\n', b'\t', cleaned.as_bytes()).is_some() {
            let words: Vec<&str> = cleaned.split_whitespace().collect();
            Self(words.join(" ").into())
        } else {
            Self(cleaned.into())
        }
    }

    /// Cleans a command, with nothing dropped and every invisible character shown.
    pub fn verbatim(raw: &str) -> Self {
        Self(clean(raw, TextKind::Verbatim).into())
    }

    /// As `verbatim`, with line breaks and tabs shown too, for a path or a field's value.
    pub fn verbatim_line(raw: &str) -> Self {
        Self::verbatim(&raw.replace('\n', "<U+000A>").replace('\t', "<U+0009>"))
    }

    /// Whether a character is safe to put on a terminal as it is.
    pub fn shows_as_itself(c: char) -> bool {
        !is_hidden(c)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first line that has words in it, without Markdown heading marks.
    pub fn headline(&self) -> Self {
        let mut lines = self
            .lines()
            .map(|line| line.trim().trim_start_matches('#').trim());
        let first = lines
            .find(|line| line.contains(char::is_alphanumeric))
            .unwrap_or_default();
        Self::line(&first[..first.floor_char_boundary(200)])
    }
}

/// Whether harmless codes and joiners may be dropped or kept unseen, as they may in prose.
#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    Prose,
    Verbatim,
}

fn clean(raw: &str, kind: TextKind) -> Cow<'_, str> {
    // Most text is plain ASCII. This check has no early exit, so that it compiles to vector code.
    let plain = |all, byte: u8| all & (matches!(byte, b' '..=b'~') | (byte == b'\n'));
    if raw.bytes().fold(true, plain) {
        return raw.into();
    }
    let is_prose = kind == TextKind::Prose;
    let mut cleaned = String::with_capacity(raw.len());
    let mut chars = raw.chars();
    while let Some(next) = chars.next() {
        match next {
            '\r' if is_prose && chars.as_str().starts_with('\n') => {}
            '\x1b' if is_prose && let Some(rest) = after_colour_code(chars.as_str()) => {
                chars = rest.chars();
            }
            // Joiners shape emoji and several scripts.
            '\u{200c}' | '\u{200d}' if is_prose => cleaned.push(next),
            _ if is_hidden(next) || (!is_prose && is_disguised(next)) => {
                _ = write!(cleaned, "<U+{:04X}>", u32::from(next))
            }
            _ => cleaned.push(next),
        }
    }
    cleaned.into()
}

/// The text after a colour code such as `[1;31m`, if it starts with one.
fn after_colour_code(rest: &str) -> Option<&str> {
    let parameters = |c: char| c.is_ascii_digit() || c == ';';
    rest.strip_prefix('[')?
        .trim_start_matches(parameters)
        .strip_prefix('m')
}

/// Whether a character controls the terminal, reorders text or takes no space.
fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c,
            '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}'
            | '\u{e0000}'..='\u{e007f}')
}

/// Whether a character looks like a plain space or like nothing. That is harmless in prose, but
/// misleads in a command.
fn is_disguised(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii())
        || matches!(c,
            '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{2800}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0080}'..='\u{e0fff}')
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(raw: &str) -> Self {
        Self::new(raw)
    }
}

impl From<String> for Text {
    fn from(raw: String) -> Self {
        Self::new(&raw)
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

/// What a filter looks for, in any letter case. An empty one matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchText(String);

impl SearchText {
    pub fn new(text: &str) -> Self {
        Self(text.to_lowercase())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether any of the fields contains it.
    pub fn is_in<'a>(&self, fields: impl IntoIterator<Item = &'a str>) -> bool {
        let has = |field: &str| field.contains(&self.0) || field.to_lowercase().contains(&self.0);
        self.is_empty() || fields.into_iter().any(has)
    }
}

/// A number and its noun, such as "1 task" or "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A part of a whole, such as "1/4". It is empty when there is no whole.
pub fn fraction(part: usize, whole: usize) -> String {
    match whole {
        0 => String::new(),
        _ => format!("{part}/{whole}"),
    }
}

/// A number in few characters, such as "950", "12k" or "1.2M".
pub fn rounded(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{}k", number / 1_000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// The first five items and a count of the rest, such as "a, b, c, d, e, and 3 more".
pub fn listed(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items
        .by_ref()
        .take(5)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{}, and {more} more", named.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_bidi_marks_become_visible() {
        assert_eq!(
            Text::new("a\x1b]52;c;eA==\x07b"),
            "a<U+001B>]52;c;eA==<U+0007>b"
        );
        assert_eq!(
            Text::new("a\u{202e}b\u{9b}\rc"),
            "a<U+202E>b<U+009B><U+000D>c"
        );
    }

    #[test]
    fn prose_loses_colour_and_carriage_returns_but_a_command_does_not() {
        let raw = "\x1b[1;31mFAIL\x1b[0m\r\n👩\u{200d}💻";
        assert_eq!(Text::new(raw), "FAIL\n👩\u{200d}💻");
        assert_eq!(
            Text::verbatim(raw),
            "<U+001B>[1;31mFAIL<U+001B>[0m<U+000D>\n👩<U+200D>💻"
        );
    }

    #[test]
    fn a_command_shows_what_passes_for_a_space_or_for_nothing() {
        let raw = "ls\u{a0}#\u{3164}\u{e0100}";
        assert_eq!(Text::new(raw), raw);
        assert_eq!(Text::verbatim(raw), "ls<U+00A0>#<U+3164><U+E0100>");
    }

    #[test]
    fn titles_stay_on_one_line() {
        assert_eq!(Text::line(" one\n\ttwo "), "one two");
        assert_eq!(Text::new("\n---\n## The plan\nmore").headline(), "The plan");
    }
}
