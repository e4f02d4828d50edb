//! Changes values in a JSON file and leaves every other byte as it is.

use std::ops::Range;

use super::{Object, Value};

/// A list of edits to one JSON text. The text is never parsed into values and printed again, because
/// JavaScript writes strings and numbers that Rust cannot hold.
pub struct Patch<'a> {
    source: &'a str,
    /// The top-level object.
    pub root: Value<'a>,
    edits: Vec<Edit>,
}

/// New text for a range of the source. An empty range is an insertion.
struct Edit {
    range: Range<usize>,
    text: String,
}

impl<'a> Patch<'a> {
    /// An empty patch of `source`, which must hold an object, and that object's fields.
    pub fn of(source: &'a str) -> serde_json::Result<(Self, Object<'a>)> {
        let json = source.trim_start_matches('\u{feff}');
        let patch = Self {
            source,
            root: serde_json::from_str(json)?,
            edits: Vec::new(),
        };
        Ok((patch, Object::parse(json)?))
    }

    /// Where a value is in the source.
    fn range_of(&self, value: Value) -> Range<usize> {
        let start = self.source.len() - value.rest_of(self.source).len();
        start..start + value.raw().len()
    }

    /// How many edits have been made.
    pub fn count(&self) -> usize {
        self.edits.len()
    }

    pub fn replace(&mut self, value: Value, json: String) {
        let range = self.range_of(value);
        self.edits.push(Edit { range, text: json });
    }

    /// Sets a key of an object, and adds the key if it is missing. Set each key only once.
    ///
    /// wavedeck reads a key in any letter case, and the file's own program reads it in one. So every
    /// spelling that is there gets the value, and the exact spelling is always there afterwards.
    pub fn set(&mut self, object: Value<'a>, key: &str, json: String) {
        let mut has_exact_key = false;
        for (name, old) in object.object().unwrap_or_default().entries() {
            if name.eq_ignore_ascii_case(key) {
                self.replace(old, json.clone());
                has_exact_key |= name == key;
            }
        }
        if !has_exact_key {
            self.append_key(object, key, &json);
        }
    }

    /// Adds a key at the end of an object, indented like the object's first key.
    fn append_key(&mut self, object: Value<'a>, key: &str, json: &str) {
        let inside = object.raw().trim_start_matches('{');
        let indent = &inside[..inside.len() - inside.trim_start().len()];
        let fields = object.object().unwrap_or_default();
        let last_value = fields.entries().last().map(|(_, value)| value);
        let position = match last_value {
            Some(value) => self.range_of(value).end,
            None => self.range_of(object).start + 1,
        };
        let follows_added_key = self.edits.iter().any(|edit| edit.range.start == position);
        let comma = if last_value.is_some() || follows_added_key {
            ","
        } else {
            ""
        };
        self.edits.push(Edit {
            range: position..position,
            text: format!("{comma}{indent}\"{key}\": {json}"),
        });
    }

    /// Like `set`, for a value that is a string.
    pub fn set_text(&mut self, object: Value<'a>, key: &str, text: &str) {
        self.set(object, key, quoted(text));
    }

    /// Removes a key, however often it is there. Make no other edit to the same object.
    pub fn remove(&mut self, object: Value<'a>, key: &str) {
        let after_brace = self.range_of(object).start + 1;
        let mut entry_start = after_brace;
        let mut kept = String::new();
        for (name, value) in object.object().unwrap_or_default().entries() {
            // An entry's text runs from the end of the value before it, so it starts with its comma.
            let entry_end = self.range_of(value).end;
            let mut entry = &self.source[entry_start..entry_end];
            entry_start = entry_end;
            if name.eq_ignore_ascii_case(key) {
                continue;
            }
            if kept.is_empty() {
                entry = entry.trim_start().strip_prefix(',').unwrap_or(entry);
            }
            kept.push_str(entry);
        }
        self.edits.push(Edit {
            range: after_brace..entry_start,
            text: kept,
        });
    }

    /// The source with every edit made.
    pub fn finish(mut self) -> String {
        self.edits.sort_by_key(|edit| edit.range.start);
        let mut patched = String::with_capacity(self.source.len());
        let mut copied_to = 0;
        for edit in &self.edits {
            if copied_to < edit.range.start {
                patched.push_str(&self.source[copied_to..edit.range.start]);
            }
            patched.push_str(&edit.text);
            copied_to = edit.range.end;
        }
        patched.push_str(&self.source[copied_to..]);
        patched
    }
}

/// A text as a JSON string.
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
