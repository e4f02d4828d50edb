//! Tells the structure of OpenCastle's Markdown from its examples and comments.
//!
//! A Markdown parser cannot do this: the template wraps the whole file, real entries included,
//! in a code fence.

use super::entries::Series;
use crate::files::Fault;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'a> {
    Heading {
        level: usize,
        title: &'a str,
    },
    Text,
    /// Inside a code block or a comment.
    Quoted,
    /// The end of the outer fence, or the marker that starts an entry of the convoy engine.
    Boundary,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub shape: Shape<'a>,
}

impl<'a> Line<'a> {
    /// The cells of a table row, or nothing.
    pub fn cells(&self) -> Vec<&'a str> {
        let row = self
            .text
            .trim()
            .strip_prefix('|')
            .filter(|_| self.shape == Shape::Text);
        let mut previous = ' ';
        let is_bar = move |c: char| std::mem::replace(&mut previous, c) != '\\' && c == '|';
        row.map(|row| {
            row.strip_suffix('|')
                .unwrap_or(row)
                .split(is_bar)
                .map(plain)
                .collect()
        })
        .unwrap_or_default()
    }

    /// The bold words that open a line, which a model may use in place of a heading.
    pub fn label(&self) -> Option<&'a str> {
        Some(
            self.text
                .strip_prefix("**")
                .filter(|_| self.shape == Shape::Text)?
                .split_once("**")?
                .0,
        )
    }

    /// `| **Key** | value |` or `**Key:** value`.
    pub fn field(&self) -> Option<(&'a str, &'a str)> {
        match self.cells()[..] {
            [key, value] => Some((key, value)),
            [] if self.shape == Shape::Text => {
                let (key, value) = self
                    .text
                    .trim_start_matches([' ', '-', '*'])
                    .split_once(':')?;
                Some((plain(key), plain(value)))
            }
            _ => None,
        }
    }
}

/// Without the emphasis and code marks around it.
pub fn plain(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '`' | '_' | ':'))
}

/// A name in lower case, with one plain space between its words.
pub fn folded(name: &str) -> String {
    name.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// What a template or a model writes for "nothing".
pub fn is_blank(value: &str) -> bool {
    !value.contains(char::is_alphanumeric)
        || value.ends_with("-XX")
        || ["none", "n/a", "tbd"].iter().any(|word| {
            value
                .trim_matches(['(', ')', '.'])
                .eq_ignore_ascii_case(word)
        })
}

/// Fails on line endings that would make the whole file read as one line, with nothing in it.
pub fn check(text: &str) -> Result<(), Fault> {
    match text
        .lines()
        .next()
        .is_some_and(|first| first.trim_end().contains('\r'))
    {
        true => Err(Fault::at(
            1,
            "its lines end in a bare carriage return; save it with LF or CRLF",
        )),
        false => Ok(()),
    }
}

/// One for each line of the text.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = text
        .lines()
        .map(|text| Line {
            text,
            shape: shape(text),
        })
        .collect();
    // The engine copies text into its entries unescaped, so no fence reaches past its next marker.
    for stretch in lines.chunk_by_mut(|_, next| marker(next.text).is_none()) {
        let start = match marker(stretch[0].text) {
            Some((Series::Failures, _)) => quote_error(stretch),
            Some((Series::Disputes, _)) => {
                // Its heading names a task, whose name may look like one of the lead's ids.
                stretch
                    .iter_mut()
                    .take(2)
                    .for_each(|line| line.shape = Shape::Boundary);
                1
            }
            None => open_outer_fence(stretch),
        };
        quote(&mut stretch[start..]);
    }
    lines
}

/// The id in the comment that starts an entry of the convoy engine.
pub fn marker(text: &str) -> Option<(Series, &str)> {
    let (series, id) = text
        .trim_end()
        .strip_prefix("<!--")?
        .strip_suffix("-->")?
        .split_once(':')?;
    match series.trim() {
        "dispute" => Some((Series::Disputes, id.trim())),
        "dlq" => Some((Series::Failures, id.trim())),
        _ => None,
    }
}

/// Gives the index of the first line inside the fence, if there is one.
fn open_outer_fence(lines: &mut [Line]) -> usize {
    let first = lines
        .iter()
        .position(|line| !line.text.trim().is_empty())
        .unwrap_or_default();
    let Some(outer) = fence(lines[first].text) else {
        return 0;
    };
    if let Some(end) = lines[first + 1..]
        .iter_mut()
        .rfind(|line| line.text.trim() == outer)
    {
        end.shape = Shape::Boundary;
    }
    first + 1
}

/// Quotes a dead letter's error, which may hold fences of its own, and gives the index after it.
fn quote_error(lines: &mut [Line]) -> usize {
    let Some(start) = lines.iter().position(|line| fence(line.text).is_some()) else {
        return 1;
    };
    let mut depth = 1;
    let length = lines[start + 1..].iter().position(|line| {
        depth += fence(line.text).map_or(0, |run| if line.text.trim() == run { -1 } else { 1 });
        depth == 0
    });
    let Some(end) = length.map(|length| start + length + 2) else {
        return 1;
    };
    lines[start..end]
        .iter_mut()
        .for_each(|line| line.shape = Shape::Quoted);
    end
}

/// What never closes is taken as text, so that a slip cannot hide the entries after it.
fn quote(lines: &mut [Line]) {
    let mut unclosed = Vec::new();
    let fences = lines
        .iter()
        .filter(|line| line.shape == Shape::Text && fence(line.text).is_some());
    let is_unbalanced = fences.count() % 2 == 1;
    let starts_entry = |line: &Line| {
        Series::ALL
            .iter()
            .any(|series| series.heading(line).is_some())
    };
    let mut next = 0;
    while let Some(line) = lines.get(next) {
        let opener = fence(line.text)
            .or_else(|| line.text.trim_start().starts_with("<!--").then_some("<!--"));
        let start = next;
        next += 1;
        let Some(opener) =
            opener.filter(|opener| line.shape == Shape::Text && !unclosed.contains(opener))
        else {
            continue;
        };
        let closes = |index: usize| match opener {
            "<!--" => lines[index].text.contains("-->"),
            fence => index > start && lines[index].text.trim() == fence,
        };
        let slips = |index: usize| is_unbalanced && opener != "<!--" && starts_entry(&lines[index]);
        match (start..lines.len()).find(|&index| closes(index) || slips(index)) {
            Some(end) if closes(end) => {
                lines[start..=end]
                    .iter_mut()
                    .for_each(|line| line.shape = Shape::Quoted);
                next = end + 1;
            }
            Some(entry) => next = entry,
            None => unclosed.push(opener),
        }
    }
}

fn shape(text: &str) -> Shape<'_> {
    let text = text.trim();
    let title = text.trim_start_matches('#');
    match text.len() - title.len() {
        level @ 1..=6 if title.starts_with(char::is_whitespace) => Shape::Heading {
            level,
            title: title.trim(),
        },
        _ if marker(text).is_some() => Shape::Boundary,
        _ => Shape::Text,
    }
}

/// The run of backticks or tildes that makes this line a code fence.
fn fence(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let mark = text
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, rest) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (run.len() >= 3 && !rest.contains('`')).then_some(run)
}
