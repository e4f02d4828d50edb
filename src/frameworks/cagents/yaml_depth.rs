//! Finds an upper bound on how deeply a YAML text's brackets nest, without parsing it.
//!
//! The parser takes time in the square of that depth, and it reads a whole document before it hands
//! any of it over. A hostile file therefore has to be refused before the parser sees it.

/// The kinds of text inside which a closing bracket closes nothing.
#[derive(Clone, Copy)]
enum Literal {
    DoubleQuoted,
    SingleQuoted,
    Comment,
    Tag,
}

/// Whether a character ends a literal.
#[derive(PartialEq)]
enum Ending {
    No,
    /// The character may be escaped, so the literal may also go on.
    Maybe,
    Yes,
}

impl Literal {
    const ALL: [Self; 4] = [
        Self::DoubleQuoted,
        Self::SingleQuoted,
        Self::Comment,
        Self::Tag,
    ];

    fn opener(self) -> char {
        match self {
            Self::DoubleQuoted => '"',
            Self::SingleQuoted => '\'',
            Self::Comment => '#',
            Self::Tag => '!',
        }
    }

    /// `after` is the text that follows `current`.
    fn ending(self, previous: char, current: char, after: &str) -> Ending {
        match (self, current) {
            (Self::DoubleQuoted, '"') if previous == '\\' => Ending::Maybe,
            (Self::DoubleQuoted, '"') => Ending::Yes,
            (Self::SingleQuoted, '\'') if previous == '\'' || after.starts_with('\'') => {
                Ending::Maybe
            }
            (Self::SingleQuoted, '\'') => Ending::Yes,
            (Self::Comment, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}') => Ending::Yes,
            (Self::Tag, ',') => Ending::Maybe,
            (Self::Tag, _) if current.is_whitespace() => Ending::Yes,
            _ => Ending::No,
        }
    }
}

/// The first offset at which more than `limit` brackets may be open.
///
/// Only a parser knows whether a quote really starts a string. So brackets are counted everywhere,
/// and where a possible literal ends, the depth is raised back to what it was at the literal's start.
pub fn too_deep(yaml: &str, limit: usize) -> Option<usize> {
    let mut opening_brackets = memchr::memchr2_iter(b'[', b'{', yaml.as_bytes());
    // Most files have fewer opening brackets than the limit, and need no closer look.
    opening_brackets.nth(limit)?;

    let mut depth = 0_usize;
    // For each kind of literal, the greatest depth at which one that is still open may have started.
    let mut open_literals = Literal::ALL.map(|literal| (literal, None));
    let mut previous = '\n';
    for (offset, current) in yaml.char_indices() {
        match current {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let starts_token = previous.is_whitespace() || "[{,:?\u{feff}".contains(previous);
        let after = &yaml[offset + current.len_utf8()..];
        let depth_here = depth;
        for (literal, start_depth) in &mut open_literals {
            let ending = literal.ending(previous, current, after);
            if ending != Ending::No {
                depth = depth.max(start_depth.unwrap_or(0));
            }
            if ending == Ending::Yes {
                *start_depth = None;
            }
            if starts_token && current == literal.opener() {
                *start_depth = Some(depth_here).max(*start_depth);
            }
        }
        if depth > limit {
            return Some(offset);
        }
        previous = current;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_hidden_bracket_passes_for_a_closing_one() {
        for level in [
            "[",
            "{a: ",
            r#"["]","#,
            r#"["\"]","#,
            "['a'']',",
            "[ # ]\n",
            "[#]\r",
            "[!<]> ",
        ] {
            assert!(too_deep(&level.repeat(20), 10).is_some(), "{level}");
        }
    }

    #[test]
    fn brackets_that_close_do_not_add_up() {
        for line in [
            r#"a: ["x", 'y', "é", ""]"#,
            "- {id: 1, b: [2]} # it's [so]",
            "t: don't [see](it)!",
            r#"t: "[a] b""#,
        ] {
            assert_eq!(
                too_deep(&format!("{line}\n").repeat(100), 10),
                None,
                "{line}"
            );
        }
    }
}
