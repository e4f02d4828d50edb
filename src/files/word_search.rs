//! Finds a word in JSON without parsing it, so that a search decodes few of a file's records.

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// More of a word than this would rule out no more records.
const LONGEST_WORD: usize = 24;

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
/// places. It also matches each of `others`, which are patterns.
pub fn word_pattern(word: &str, others: &[&str]) -> Option<Regex> {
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
    Regex::builder()
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .build(&[&[pattern.as_str()], others].concat().join("|"))
        .ok()
}

/// A pattern for a lowercase ASCII letter in either case, as itself or as the digits of its escape.
/// Coloured output is full of escapes, so a pattern that began with `\u` would be slow there.
fn spellings(letter: char) -> String {
    let mut letters = vec![letter, letter.to_ascii_uppercase()];
    // Two letters outside ASCII have a lower case inside it.
    match letter {
        'i' => letters.push('\u{130}'),
        'k' => letters.push('\u{212a}'),
        _ => {}
    }
    let both_ways = |one: char| format!("(?u:{one})|(?i:{:04x})", u32::from(one));
    format!(
        "(?:{})",
        Vec::from_iter(letters.into_iter().map(both_ways)).join("|")
    )
}
