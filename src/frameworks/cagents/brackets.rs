//! A bound on how deeply YAML's brackets nest, found without parsing it.
//!
//! The parser takes time in the square of that depth, and reads a whole document before it hands any over.

/// The offset at which more than `limit` brackets may be open.
///
/// Only a parser knows whether a quote starts a string, in which a closing bracket closes nothing. So both
/// readings are followed, and the deeper counts.
pub fn too_deep(yaml: &str, limit: usize) -> Option<usize> {
    memchr::memchr2_iter(b'[', b'{', yaml.as_bytes()).nth(limit)?;
    let mut depth = 0_usize;
    // For each kind of text that can hide a bracket, the greatest depth at which one may be under way.
    let mut hidden = [('"', None), ('\'', None), ('#', None), ('!', None)];
    let mut previous = '\n';
    for (offset, letter) in yaml.char_indices() {
        match letter {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let starts_token = previous.is_whitespace() || "[{,:?\u{feff}".contains(previous);
        let before = depth;
        for (opener, since) in &mut hidden {
            let (ends, may_go_on) = match opener {
                '#' => ("\n\r\u{85}\u{2028}\u{2029}".contains(letter), false),
                '!' => (letter.is_whitespace() || letter == ',', letter == ','),
                '"' => (letter == '"', previous == '\\'),
                _ => (
                    letter == '\'',
                    previous == '\'' || yaml[offset..].starts_with("''"),
                ),
            };
            if ends {
                depth = depth.max(since.unwrap_or(0));
                *since = since.filter(|_| may_go_on);
            }
            if starts_token && letter == *opener {
                *since = Some(before).max(*since);
            }
        }
        if depth > limit {
            return Some(offset);
        }
        previous = letter;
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
