//! Finds the comments, keywords, literals and names in a hunk. The theme gives them their colours.

use std::path::Path;

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::model::{Hunk, LineKind, Token, TokenKind};

/// Only so many of a hunk's lines are highlighted, because the next hunk has to wait for them.
const MOST_LINES: usize = 5_000;
/// A longer line is generated, and some grammars would take seconds over it.
const LONGEST_LINE: usize = 1_000;

/// The scopes of a grammar that are coloured. The first that fits counts.
const SCOPES: &[(&str, Option<TokenKind>)] = &[
    ("comment", Some(TokenKind::Comment)),
    ("keyword.operator", None),
    ("keyword", Some(TokenKind::Keyword)),
    ("storage", Some(TokenKind::Keyword)),
    ("markup.heading", Some(TokenKind::Keyword)),
    ("string", Some(TokenKind::Literal)),
    ("constant", Some(TokenKind::Literal)),
    ("markup.raw.inline", Some(TokenKind::Literal)),
    ("entity.name", Some(TokenKind::Name)),
    ("support.function", Some(TokenKind::Name)),
    ("variable.function", Some(TokenKind::Name)),
];

pub struct Highlighter {
    grammars: SyntaxSet,
    scopes: Vec<(Scope, Option<TokenKind>)>,
}

/// How far a hunk has been read.
struct Reader {
    parser: ParseState,
    scopes: ScopeStack,
}

impl Highlighter {
    pub fn load() -> Self {
        let scopes = SCOPES
            .iter()
            .filter_map(|&(name, kind)| Some((Scope::new(name).ok()?, kind)));
        Self {
            grammars: two_face::syntax::extra_no_newlines(),
            scopes: scopes.collect(),
        }
    }

    /// The tokens of each line, or of none if the file's language is not known.
    pub fn tokens(&self, file: &str, hunk: &Hunk) -> Vec<Vec<Token>> {
        let file = Path::new(file);
        let grammar = [file.file_name(), file.extension()]
            .into_iter()
            .find_map(|name| self.grammars.find_syntax_by_extension(name?.to_str()?));
        let Some(grammar) = grammar else {
            return Vec::new();
        };
        let mut reader = Reader {
            parser: ParseState::new(grammar),
            scopes: ScopeStack::new(),
        };
        let mut lines = Vec::new();
        for line in hunk.lines.iter().take(MOST_LINES) {
            // Removed lines are drawn in one colour, and are no part of the text around them.
            if line.kind == LineKind::Removed || line.text.len() > LONGEST_LINE {
                lines.push(Vec::new());
            } else {
                lines.push(self.read_line(&mut reader, &line.text).unwrap_or_default());
            }
        }
        lines
    }

    fn read_line(&self, reader: &mut Reader, text: &str) -> Option<Vec<Token>> {
        let steps = reader.parser.parse_line(text, &self.grammars).ok()?;
        let mut tokens = Vec::new();
        let mut start = 0;
        let mut end_token = |end: usize, scopes: &ScopeStack| {
            if end > start
                && let Some(kind) = self.kind(scopes)
            {
                let bytes = start..end;
                tokens.push(Token { bytes, kind });
            }
            start = end;
        };
        for (offset, step) in steps {
            end_token(offset, &reader.scopes);
            reader.scopes.apply(&step).ok()?;
        }
        end_token(text.len(), &reader.scopes);
        Some(tokens)
    }

    /// The innermost scope that is known decides.
    fn kind(&self, stack: &ScopeStack) -> Option<TokenKind> {
        for &scope in stack.as_slice().iter().rev() {
            let known = self
                .scopes
                .iter()
                .find(|(known, _)| known.is_prefix_of(scope));
            if let Some(&(_, kind)) = known {
                return kind;
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_highlighted_by_its_name_and_an_unknown_one_not_at_all() {
        let hunk = Hunk::from_patch(1, 1, &["-\"", "+return 7 # seven"]);
        let highlighter = Highlighter::load();
        let tokens = highlighter.tokens("src/a.py", &hunk);
        let mut kinds: Vec<TokenKind> = tokens[1].iter().map(|token| token.kind).collect();
        kinds.dedup();
        let expected = [TokenKind::Keyword, TokenKind::Literal, TokenKind::Comment];
        assert_eq!(kinds, expected);
        assert!(highlighter.tokens("notes.unheard-of", &hunk).is_empty());
    }
}
