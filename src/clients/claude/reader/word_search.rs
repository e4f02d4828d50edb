//! Finds a word in JSON without parsing it, so that a search decodes few of a file's records.

use regex_automata::MatchKind;
use regex_automata::meta::Regex;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;

/// More of a word than this would rule out no more records.
const LONGEST_WORD: usize = 24;
/// How many letters of a word are looked for with vector instructions.
const START_LETTERS: usize = 3;

/// The words of a search, which must be in lower case, that a record shows only if it has them.
/// JSON may escape whatever is between them.
pub fn searchable_words(search: &str) -> impl Iterator<Item = &str> {
    // The code of a hidden character, as in `<U+200B>`, is on screen and not in the file.
    let may_be_code =
        |word: &str| word.len() <= 5 && word.chars().all(|c| c.is_ascii_hexdigit() || c == 'u');
    search
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(move |word| !may_be_code(word))
}

/// Matches where JSON has one of the [`searchable_words`], however it is spelt, and in few other
/// places. It also matches each of `others`, which have no character that is special in a pattern.
pub fn word_pattern(word: &str, others: &[&str]) -> Option<Regex> {
    // One spelling of a leading `i` has only two bytes, and so short a start slows the whole search.
    let word = match word.strip_prefix('i') {
        Some(rest) if rest.len() >= START_LETTERS => rest,
        _ => word,
    };
    let mut pattern = String::new();
    for (place, letter) in word[..word.len().min(LONGEST_WORD)].char_indices().rev() {
        let spelt = format!("{}{pattern}", spellings(letter));
        pattern = if place == 0 {
            spelt
        } else {
            // The match ends early where a colour code interrupts the word.
            format!(r"(?:(?:\\u)?{spelt}|\\u001[bB])")
        };
    }
    // For many words, the library's own list of starts is too long to use, and it then takes
    // thirty times as long.
    let mut starts = ways_to_start(word);
    starts.extend(others.iter().map(ToString::to_string));
    let prefilter = Prefilter::new(MatchKind::LeftmostFirst, &starts);
    Regex::builder()
        .configure(Regex::config().prefilter(prefilter))
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .build(&[&[pattern.as_str()], others].concat().join("|"))
        .ok()
}

/// Texts of which one begins every spelling of the word.
fn ways_to_start(word: &str) -> Vec<String> {
    let mut starts = Vec::new();
    let mut unescaped = vec![String::new()];
    for letter in word.chars().take(START_LETTERS) {
        let mut longer = Vec::new();
        for before in &unescaped {
            if !before.is_empty() {
                starts.push(format!(r"{before}\u"));
            }
            for case in cases(letter) {
                if before.is_empty() {
                    starts.push(format!("{:04x}", u32::from(case)));
                    starts.push(format!("{:04X}", u32::from(case)));
                }
                if case.is_ascii() {
                    longer.push(format!("{before}{case}"));
                } else {
                    starts.push(format!("{before}{case}"));
                }
            }
        }
        unescaped = longer;
    }
    starts.append(&mut unescaped);
    starts.sort();
    starts.dedup();
    starts
}

/// A pattern for a letter in any case, as itself or as the digits of its escape. Coloured output is
/// full of escapes, so a pattern that began with `\u` would be slow there.
fn spellings(letter: char) -> String {
    let both_ways = |case: char| format!("(?u:{case})|(?i:{:04x})", u32::from(case));
    let choices = Vec::from_iter(cases(letter).into_iter().map(both_ways));
    format!("(?:{})", choices.join("|"))
}

/// The characters whose lower case is this ASCII one. Two of them are outside ASCII.
fn cases(letter: char) -> Vec<char> {
    let mut cases = vec![letter, letter.to_ascii_uppercase()];
    match letter {
        'i' => cases.push('\u{130}'),
        'k' => cases.push('\u{212a}'),
        _ => {}
    }
    cases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_with_any_one_letter_spelt_in_another_way() {
        for word in ["kitkit", "ik", "x_9timeout"] {
            let pattern = word_pattern(word, &["a mark"]).unwrap();
            assert!(pattern.is_match("with a mark"));
            for (place, letter) in word.char_indices() {
                let (before, after) = (&word[..place], &word[place + 1..]);
                assert!(!pattern.is_match(&format!("{before}-{after}")));
                for case in cases(letter) {
                    let code = u32::from(case);
                    for spelt in [
                        case.to_string(),
                        format!(r"\u{code:04x}"),
                        format!(r"\u{code:04X}"),
                        format!(r"\u001b[1m{case}"),
                    ] {
                        let text = format!("some text, {before}{spelt}{after}");
                        assert!(pattern.is_match(&text), "{text}");
                    }
                }
            }
        }
    }
}
