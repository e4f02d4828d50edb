//! A forgiving view of a YAML mapping.
//!
//! A model that adds to a file often repeats a key, or appends a further document. A `Mapping`
//! treats all those pieces as one.

use super::ids;
use crate::files::{Object, Value};
use crate::model::{Text, Time};
use crate::sources::fields::Fields;

/// One mapping, made of pieces in the order in which they were written.
///
/// A single value comes from the last piece that has one, and a list from all the pieces. Methods
/// take the alternative spellings of a key, with the preferred one first.
#[derive(Default)]
pub struct Mapping<'a> {
    pieces: Vec<Object<'a>>,
}

impl<'a> Mapping<'a> {
    /// The mapping is empty if the value is a scalar or a list.
    pub fn new(value: Value<'a>) -> Self {
        Self::merge([value])
    }

    /// One mapping from all those values that are mappings.
    pub fn merge(values: impl IntoIterator<Item = Value<'a>>) -> Self {
        let mut pieces = Vec::new();
        for object in values.into_iter().filter_map(Value::object) {
            // YAML's merge key, `<<`, gives defaults that the mapping's own keys override.
            pieces.extend(Self::merge(object.list("<<")).pieces);
            pieces.push(object);
        }
        Self { pieces }
    }

    /// A separate mapping for each of the values that is one.
    pub fn each(values: Vec<Value<'a>>) -> Vec<Self> {
        values
            .into_iter()
            .map(Self::new)
            .filter(|mapping| !mapping.pieces.is_empty())
            .collect()
    }

    /// Brings what is under these keys up to the top level, since models often wrap a file's
    /// contents in a key that repeats its name.
    pub fn hoist(mut self, keys: &[&str]) -> Self {
        self.pieces.extend(self.child(keys).pieces);
        self
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Value<'a>)> {
        self.pieces.iter().flat_map(Object::entries)
    }

    pub fn is_empty(&self) -> bool {
        self.entries().next().is_none()
    }

    pub fn get(&self, keys: &[&str]) -> Option<Value<'a>> {
        self.find(keys, |piece, key| piece.get(key))
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.find(&[key], |piece, key| piece.flag(key))
    }

    /// The value in the form that [`keyword`] gives, or an empty string if there is none.
    pub fn keyword(&self, keys: &[&str]) -> String {
        keyword(&self.line(keys).unwrap_or_default())
    }

    /// The first number in the value, such as the 2 of `wave_2`.
    pub fn first_number(&self, keys: &[&str]) -> Option<u32> {
        ids::first_number(&self.line(keys)?)
    }

    /// Every value under any of these keys. A list gives its items.
    pub fn values(&self, keys: &[&str]) -> Vec<Value<'a>> {
        self.entries()
            .filter(|(key, _)| keys.contains(key))
            .flat_map(|(_, value)| value.list())
            .collect()
    }

    /// The mappings under these keys, merged into one.
    pub fn child(&self, keys: &[&str]) -> Self {
        Self::merge(self.values(keys))
    }

    /// The mappings under these keys, each by itself.
    pub fn children(&self, keys: &[&str]) -> Vec<Self> {
        Self::each(self.values(keys))
    }

    /// A line of text for each value under these keys. A value that is a mapping gives its field
    /// under `inner_keys`, or else all of its fields.
    pub fn lines(&self, keys: &[&str], inner_keys: &[&str]) -> Vec<Text> {
        let mut lines = Vec::new();
        for value in self.values(keys) {
            let line = Self::new(value)
                .line(inner_keys)
                .unwrap_or_else(|| Text::line(&to_plain_text(value)));
            if !line.is_empty() {
                lines.push(line);
            }
        }
        lines
    }

    /// Tries each key in turn, and for each key the latest piece first.
    fn find<T>(&self, keys: &[&str], read: impl Fn(&Object<'a>, &str) -> Option<T>) -> Option<T> {
        for key in keys {
            for piece in self.pieces.iter().rev() {
                if let Some(value) = read(piece, key) {
                    return Some(value);
                }
            }
        }
        None
    }
}

impl Fields for Mapping<'_> {
    fn multiline(&self, keys: &[&str]) -> Option<Text> {
        self.find(keys, |piece, key| piece.multiline(&[key]))
    }

    fn line(&self, keys: &[&str]) -> Option<Text> {
        self.find(keys, |piece, key| piece.line(&[key]))
    }

    fn time(&self, keys: &[&str]) -> Option<Time> {
        self.find(keys, |piece, key| piece.time(&[key]))
    }
}

/// Any value as text, for a field that may be a scalar, a list or a mapping as its writer likes.
pub fn to_plain_text(value: Value) -> String {
    let parts: Vec<String> = if let Some(object) = value.object() {
        object
            .entries()
            .map(|(key, value)| format!("{key}: {}", to_plain_text(value)))
            .collect()
    } else if value.is_list() {
        value.list().into_iter().map(to_plain_text).collect()
    } else {
        return value.text().unwrap_or_default().into_owned();
    };
    parts.join(", ")
}

/// Gives a status or a verdict one spelling, so that `✅ Conditional pass` is `conditional_pass`.
pub fn keyword(text: &str) -> String {
    text.trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase()
        .replace(['-', ' '], "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mapping(json: &str) -> Mapping<'_> {
        Mapping::merge(serde_json::from_str::<Value>(json).unwrap().list())
    }

    #[test]
    fn the_last_scalar_stands_and_lists_add_up() {
        let file =
            mapping(r#"[{"state":"a","files":["x"]},{"state":"✅ In progress","files":"y"}]"#);
        assert_eq!(file.keyword(&["state"]), "in_progress");
        assert_eq!(file.lines(&["files"], &[]), ["x", "y"]);
    }

    #[test]
    fn a_merge_key_gives_only_defaults() {
        let item = mapping(r#"{"wave":"wave_2","<<":{"wave":1,"owner":"ada"}}"#);
        assert_eq!(item.first_number(&["wave"]), Some(2));
        assert_eq!(item.line(&["owner"]).as_deref(), Some("ada"));
    }

    #[test]
    fn a_mapping_in_a_list_gives_its_named_field_or_all_its_fields() {
        let file = mapping(r#"{"files":[{"path":"x","size":1},{"glob":["a","b"]}]}"#);
        assert_eq!(file.lines(&["files"], &["path"]), ["x", "glob: a, b"]);
    }
}
