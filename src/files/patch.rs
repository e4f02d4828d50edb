//! Changes values in a JSON file and leaves every other byte as it is.

use std::ops::Range;

use super::{Object, Value};

/// Values are never rebuilt, since JavaScript writes strings and numbers that Rust cannot hold.
pub struct Patch<'a> {
    source: &'a str,
    pub root: Value<'a>,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Patch<'a> {
    /// Also gives the fields of the object that `source` must hold.
    pub fn of(source: &'a str) -> serde_json::Result<(Self, Object<'a>)> {
        let json = source.trim_start_matches('\u{feff}');
        Ok((
            Self {
                source,
                root: serde_json::from_str(json)?,
                splices: Vec::new(),
            },
            Object::parse(json)?,
        ))
    }

    fn span(&self, value: Value) -> Range<usize> {
        let start = self.source.len() - value.rest_of(self.source).len();
        start..start + value.raw().len()
    }

    /// How many changes have been made.
    pub fn count(&self) -> usize {
        self.splices.len()
    }

    pub fn replace(&mut self, value: Value, json: String) {
        self.splices.push((self.span(value), json));
    }

    /// A key that the object lacks is added last, indented like its first. Set each key only once.
    /// We read it in any letter case and its program in one, so every spelling gets the value.
    pub fn set(&mut self, object: Value<'a>, key: &str, json: String) {
        let fields = object.object().unwrap_or_default();
        for (_, old) in fields
            .entries()
            .filter(|(name, _)| name.eq_ignore_ascii_case(key))
        {
            self.replace(old, json.clone());
        }
        if fields.entries().any(|(name, _)| name == key) {
            return;
        }
        let inside = object.raw().trim_start_matches('{');
        let indent = &inside[..inside.len() - inside.trim_start().len()];
        let last = fields
            .entries()
            .last()
            .map(|(_, value)| self.span(value).end);
        let end = last.unwrap_or(self.span(object).start + 1);
        let follows = last.is_some() || self.splices.iter().any(|(span, _)| span.start == end);
        self.splices.push((
            end..end,
            format!(
                "{}{indent}\"{key}\": {json}",
                if follows { "," } else { "" }
            ),
        ));
    }

    pub fn set_text(&mut self, object: Value<'a>, key: &str, text: &str) {
        self.set(object, key, quoted(text));
    }

    /// Takes out a key, however often it is there. Nothing else in that object may be changed.
    pub fn remove(&mut self, object: Value<'a>, key: &str) {
        let (mut start, mut is_first) = (self.span(object).start + 1, true);
        let mut kept = String::new();
        for (name, value) in object.object().unwrap_or_default().entries() {
            let end = self.span(value).end;
            let entry = &self.source[std::mem::replace(&mut start, end)..end];
            if !name.eq_ignore_ascii_case(key) {
                let bare = entry.trim_start().strip_prefix(',').filter(|_| is_first);
                kept.push_str(bare.unwrap_or(entry));
                is_first = false;
            }
        }
        self.splices
            .push((self.span(object).start + 1..start, kept));
    }

    pub fn finish(mut self) -> String {
        self.splices.sort_by_key(|(span, _)| span.start);
        let (mut patched, mut copied) = (String::with_capacity(self.source.len()), 0);
        for (span, json) in &self.splices {
            patched.extend([&self.source[copied.min(span.start)..span.start], json]);
            copied = span.end;
        }
        patched + &self.source[copied..]
    }
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_set_in_its_own_spelling_and_in_any_other() {
        for (before, after) in [
            (r#"{"x": 1, "X": 1}"#, r#"{"x": 2, "X": 2}"#),
            (r#"{ "X": 1}"#, r#"{ "X": 2, "x": 2}"#),
        ] {
            let (mut patch, _) = Patch::of(before).unwrap();
            patch.set(patch.root, "x", "2".to_owned());
            assert_eq!(patch.finish(), after);
        }
    }

    #[test]
    fn a_key_is_removed_from_any_place() {
        for (before, after) in [
            (r#"{"x": 1}"#, "{}"),
            ("{\n  \"x\": 1,\n  \"a\": 2\n}", "{\n  \"a\": 2\n}"),
            (
                r#"{"a": 1 , "x": {"x": 1}, "b": 2, "X": 3}"#,
                r#"{"a": 1, "b": 2}"#,
            ),
            (r#"{ "a": 1e999 }"#, r#"{ "a": 1e999 }"#),
            ("{ }", "{ }"),
        ] {
            let (mut patch, _) = Patch::of(before).unwrap();
            patch.remove(patch.root, "x");
            assert_eq!(patch.finish(), after);
        }
    }
}
