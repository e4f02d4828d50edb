//! The files, endpoints and tables that a text names. Guesses from words, and no more.

use std::collections::BTreeSet;
use std::fmt;

use foldhash::HashSet;

const METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE"];
const SCHEMA_VERBS: &[&str] = &[
    "add", "alter", "chang", "creat", "drop", "migrat", "remov", "renam", "split",
];
const SCHEMA_NOUNS: &[&str] = &["table", "tables", "column", "columns"];
const FILLER: &[&str] = &[
    "a", "an", "and", "each", "for", "from", "if", "in", "its", "new", "of", "old", "on", "that",
    "the", "this", "to", "with",
];
/// Products whose names look like files.
const NOT_FILES: &[&str] = &["node.js", "next.js", "vue.js", "react.js", "e.g", "i.e"];

#[derive(Debug, Default)]
pub struct Mentions {
    pub files: BTreeSet<String>,
    pub endpoints: BTreeSet<Endpoint>,
    /// The tables and columns that it changes.
    pub schema: BTreeSet<String>,
    /// Every word, in lower case and without a final `s`.
    words: HashSet<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    pub method: String,
    /// With each parameter as `:id`.
    path: String,
}

impl Endpoint {
    /// The last part of the path that is no parameter.
    pub fn resource(&self) -> String {
        stem(
            self.path
                .rsplit('/')
                .find(|part| !part.is_empty() && !part.starts_with(':'))
                .unwrap_or_default(),
        )
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

fn stem(word: &str) -> String {
    word.to_lowercase().trim_end_matches('s').to_owned()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

impl Mentions {
    pub fn of(text: &str) -> Self {
        let mut found = Self {
            words: words(text).map(stem).collect(),
            ..Self::default()
        };
        for line in text.lines() {
            let tokens = line.split(|c: char| c.is_whitespace() || "`*\"'(),;|".contains(c));
            let tokens: Vec<&str> = tokens
                .map(|token| token.trim_end_matches(['.', ':', '!', '?']))
                .filter(|token| !token.is_empty())
                .collect();
            found
                .files
                .extend(tokens.iter().filter_map(|token| file(token)));
            found.endpoints.extend(
                tokens
                    .windows(2)
                    .filter_map(|pair| endpoint(pair[0], pair[1])),
            );
            found.schema.extend(changed_schema(&tokens));
        }
        found
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&stem(word))
    }

    /// Whether it has at least half of the telling words of a sentence.
    pub fn echoes(&self, sentence: &str) -> bool {
        let (has, lacks): (Vec<&str>, Vec<&str>) = words(sentence)
            .filter(|word| word.len() > 3 && !FILLER.contains(word))
            .partition(|word| self.has(word));
        has.len() >= lacks.len()
    }
}

/// Whether two paths can be one file, when either may lack its first folders.
pub fn is_same_file(one: &str, other: &str) -> bool {
    let ends = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let (one, other) = (one.trim_start_matches("./"), other.trim_start_matches("./"));
    ends(one, other) || ends(other, one)
}

fn file(token: &str) -> Option<String> {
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
    is_file.then(|| path.to_owned())
}

fn endpoint(method: &str, path: &str) -> Option<Endpoint> {
    let path = path
        .split('?')
        .next()
        .filter(|path| path.starts_with('/') && METHODS.contains(&method))?;
    let parts = path.trim_end_matches('/').split('/').map(|part| {
        if part.starts_with([':', '{', '[', '<', '$']) {
            ":id"
        } else {
            part
        }
    });
    Some(Endpoint {
        method: method.to_owned(),
        path: parts.collect::<Vec<_>>().join("/"),
    })
}

/// The names beside "table" and "column", in a line that speaks of changing something.
fn changed_schema(tokens: &[&str]) -> Vec<String> {
    let is_noun = |token: &str| {
        SCHEMA_NOUNS
            .iter()
            .any(|noun| noun.eq_ignore_ascii_case(token))
    };
    let is_verb = |token: &str| {
        SCHEMA_VERBS.iter().any(|verb| {
            token
                .get(..verb.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(verb))
                && token.len() <= verb.len() + 3
        })
    };
    if !tokens.iter().any(|token| is_verb(token)) {
        return Vec::new();
    }
    let name = |at: usize| {
        let word = tokens.get(at)?.rsplit('.').next()?.to_lowercase();
        let is_name = word.starts_with(char::is_alphabetic) && words(&word).eq([&*word]);
        (is_name && !is_verb(&word) && !FILLER.contains(&&*word)).then_some(word)
    };
    (0..tokens.len())
        .filter(|&at| is_noun(tokens[at]))
        .filter_map(|at| name(at.wrapping_sub(1)).or_else(|| name(at + 1)))
        .collect()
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
