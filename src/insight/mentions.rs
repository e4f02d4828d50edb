//! The files, endpoints and tables that a text names. These are only guesses from its words.

use std::collections::BTreeSet;
use std::fmt;

use foldhash::HashSet;

const HTTP_METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE"];
/// The stems of verbs that speak of changing a database's schema.
const SCHEMA_VERBS: &[&str] = &[
    "add", "alter", "chang", "creat", "drop", "migrat", "remov", "renam", "split",
];
const SCHEMA_NOUNS: &[&str] = &["table", "tables", "column", "columns"];
/// Words that say nothing of a subject.
const FILLER: &[&str] = &[
    "a", "an", "and", "each", "for", "from", "if", "in", "its", "new", "of", "old", "on", "that",
    "the", "this", "to", "with",
];
/// Products and abbreviations that look like the names of files.
const NOT_FILES: &[&str] = &["node.js", "next.js", "vue.js", "react.js", "e.g", "i.e"];

/// What one text, such as a plan, names.
#[derive(Debug, Default)]
pub struct Mentions {
    pub files: BTreeSet<String>,
    pub endpoints: BTreeSet<Endpoint>,
    /// The tables and columns that it changes.
    pub schema: BTreeSet<String>,
    /// Every word, in lower case and without a final `s`.
    words: HashSet<String>,
}

/// An HTTP method and a path, such as `GET /cart/:id`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    pub method: String,
    /// The path, with each parameter written as `:id`.
    path: String,
}

impl Endpoint {
    /// The last part of the path that is no parameter.
    pub fn resource(&self) -> String {
        let mut parts = self.path.rsplit('/');
        let last = parts.find(|part| !part.is_empty() && !part.starts_with(':'));
        stem(last.unwrap_or_default())
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

/// The word in lower case and with no final `s`, so that a plural matches its singular.
fn stem(word: &str) -> String {
    word.to_lowercase().trim_end_matches('s').to_owned()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

impl Mentions {
    pub fn of(text: &str) -> Self {
        let mut mentions = Self {
            words: words(text).map(stem).collect(),
            ..Self::default()
        };
        for line in text.lines() {
            let tokens = tokens(line);
            for token in &tokens {
                if let Some(path) = parse_file(token) {
                    mentions.files.insert(path.to_owned());
                }
            }
            for pair in tokens.windows(2) {
                if let Some(endpoint) = parse_endpoint(pair[0], pair[1]) {
                    mentions.endpoints.insert(endpoint);
                }
            }
            mentions.schema.extend(changed_schema_names(&tokens));
        }
        mentions
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.contains(&stem(word))
    }

    /// Whether it has at least half of a sentence's words, leaving out short and common ones.
    pub fn has_most_words_of(&self, sentence: &str) -> bool {
        let (present, absent): (Vec<&str>, Vec<&str>) = words(sentence)
            .filter(|word| word.len() > 3 && !FILLER.contains(word))
            .partition(|word| self.has_word(word));
        present.len() >= absent.len()
    }
}

/// Splits a line at spaces and at Markdown's punctuation. Unlike `words`, this keeps paths whole.
fn tokens(line: &str) -> Vec<&str> {
    line.split(|c: char| c.is_whitespace() || "`*\"'(),;|".contains(c))
        .map(|token| token.trim_end_matches(['.', ':', '!', '?']))
        .filter(|token| !token.is_empty())
        .collect()
}

/// Whether two paths can be one file, when either may lack its first folders.
pub fn is_same_file(one: &str, other: &str) -> bool {
    let one = one.trim_start_matches("./");
    let other = other.trim_start_matches("./");
    ends_with_path(one, other) || ends_with_path(other, one)
}

fn ends_with_path(long: &str, short: &str) -> bool {
    long.strip_suffix(short)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// The path in a token such as `./src/cart.ts:40`, if it looks like a file's.
fn parse_file(token: &str) -> Option<&str> {
    let path = token.split(':').next()?.trim_start_matches("./");
    let (name, extension) = path.rsplit('/').next()?.rsplit_once('.')?;
    let is_extension = (1..=5).contains(&extension.len())
        && extension.starts_with(|c: char| c.is_ascii_lowercase())
        && extension
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let is_file = is_extension
        && name.contains(char::is_alphanumeric)
        && !NOT_FILES.contains(&&*path.to_lowercase());
    if is_file { Some(path) } else { None }
}

fn parse_endpoint(method: &str, url: &str) -> Option<Endpoint> {
    if !HTTP_METHODS.contains(&method) || !url.starts_with('/') {
        return None;
    }
    let path = url.split('?').next()?.trim_end_matches('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        let is_parameter = part.starts_with([':', '{', '[', '<', '$']);
        parts.push(if is_parameter { ":id" } else { part });
    }
    Some(Endpoint {
        method: method.to_owned(),
        path: parts.join("/"),
    })
}

/// The names beside "table" and "column", in a line that speaks of changing something.
fn changed_schema_names(tokens: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    if !tokens.iter().any(|token| is_schema_verb(token)) {
        return names;
    }
    for (index, token) in tokens.iter().enumerate() {
        if !SCHEMA_NOUNS
            .iter()
            .any(|noun| noun.eq_ignore_ascii_case(token))
        {
            continue;
        }
        // Prose has "the orders table", and SQL has "TABLE orders".
        let neighbours = [tokens[..index].last(), tokens.get(index + 1)];
        if let Some(name) = neighbours
            .into_iter()
            .flatten()
            .find_map(|token| schema_name(token))
        {
            names.push(name);
        }
    }
    names
}

/// Whether the token is one of the verbs' stems, with an ending of up to three letters.
fn is_schema_verb(token: &str) -> bool {
    SCHEMA_VERBS.iter().any(|verb| {
        token
            .split_at_checked(verb.len())
            .is_some_and(|(start, ending)| start.eq_ignore_ascii_case(verb) && ending.len() <= 3)
    })
}

/// The name in a token such as `orders` or `shop.orders`, if it could be a table's or a column's.
fn schema_name(token: &str) -> Option<String> {
    let name = token.rsplit('.').next()?.to_lowercase();
    let is_one_word = name.starts_with(char::is_alphabetic) && words(&name).eq([&*name]);
    if !is_one_word || is_schema_verb(&name) || FILLER.contains(&&*name) {
        return None;
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_names_its_files_endpoints_and_tables() {
        let found = Mentions::of(
            "1. Edit `./src/cart.ts:40`, README.md (e.g. v1.2 on Node.js).\n\
             2. Serve **POST** `/api/users/{user}/profile?x=1`.\n\
             3. Drop the `coupon` column; ALTER TABLE orders.\n\
             4. Read the prices table.",
        );
        assert_eq!(Vec::from_iter(&found.files), ["README.md", "src/cart.ts"]);
        assert_eq!(
            Vec::from_iter(found.endpoints.iter().map(ToString::to_string)),
            ["POST /api/users/:id/profile"]
        );
        assert_eq!(Vec::from_iter(&found.schema), ["coupon", "orders"]);
        assert!(
            is_same_file("/shop/src/cart.ts", "src/cart.ts")
                && !is_same_file("src/mycart.ts", "cart.ts")
        );
    }
}
