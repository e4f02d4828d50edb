//! A YAML mapping that may have been written in several goes: again under its key, or in a further document.

use crate::files::{Object, Value};
use crate::model::{Text, Time};
use crate::sources::fields::Fields;

/// Its layers, in the order of writing. A single value comes from the last that has one, and a list from all.
#[derive(Default)]
pub struct Map<'a>(Vec<Object<'a>>);

impl<'a> Map<'a> {
    pub fn of(values: impl IntoIterator<Item = Value<'a>>) -> Self {
        let with_merged =
            |object: Object<'a>| Self::of(object.list("<<")).0.into_iter().chain([object]);
        Self(
            values
                .into_iter()
                .filter_map(Value::object)
                .flat_map(with_merged)
                .collect(),
        )
    }

    /// With what it holds under these keys brought up a level, since models often wrap a file in its name.
    pub fn unwrapped(mut self, keys: &[&str]) -> Self {
        self.0.extend(self.at(keys).0);
        self
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Value<'a>)> {
        self.0.iter().flat_map(Object::entries)
    }

    /// The first of these keys that is present.
    pub fn get(&self, keys: &[&str]) -> Option<Value<'a>> {
        self.find(keys, Object::any)
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some()
    }

    pub fn flag(&self, keys: &[&str]) -> Option<bool> {
        self.find(keys, |layer, key| layer.flag(key[0]))
    }

    /// Everything under any of these keys, however often it comes. A list gives its items.
    pub fn values(&self, keys: &[&str]) -> Vec<Value<'a>> {
        self.entries()
            .filter(|(key, _)| keys.contains(key))
            .flat_map(|(_, value)| value.list())
            .collect()
    }

    /// The mappings under these keys, as one.
    pub fn at(&self, keys: &[&str]) -> Self {
        Self::of(self.values(keys))
    }

    /// The mappings under these keys, one by one.
    pub fn each(&self, keys: &[&str]) -> impl Iterator<Item = Self> + use<'a> {
        Self::records(self.values(keys))
    }

    pub fn records(values: Vec<Value<'a>>) -> impl Iterator<Item = Self> + use<'a> {
        values
            .into_iter()
            .map(|value| Self::of([value]))
            .filter(|map| !map.0.is_empty())
    }

    /// A list's items as lines. One that is a mapping gives the field that `inner` names, or else all of itself.
    pub fn lines(&self, keys: &[&str], inner: &[&str]) -> Vec<Text> {
        let line = |value| {
            Self::of([value])
                .label(inner)
                .unwrap_or_else(|| Text::line(&in_words(value)))
        };
        self.values(keys)
            .into_iter()
            .map(line)
            .filter(|line| !line.is_empty())
            .collect()
    }

    fn find<T>(
        &self,
        keys: &[&str],
        read: impl Fn(&Object<'a>, &[&str]) -> Option<T>,
    ) -> Option<T> {
        keys.chunks(1)
            .find_map(|key| self.0.iter().rev().find_map(|layer| read(layer, key)))
    }
}

impl Fields for Map<'_> {
    fn prose(&self, keys: &[&str]) -> Option<Text> {
        self.find(keys, Object::prose)
    }

    fn label(&self, keys: &[&str]) -> Option<Text> {
        self.find(keys, Object::label)
    }

    fn time(&self, keys: &[&str]) -> Option<Time> {
        self.find(keys, Object::time)
    }
}

/// Any value as words, for a field whose shape is the writer's choice.
pub fn in_words(value: Value) -> String {
    let parts: Vec<String> = match value.object() {
        Some(object) => object
            .entries()
            .map(|(key, value)| format!("{key}: {}", in_words(value)))
            .collect(),
        None if value.is_list() => value.list().into_iter().map(in_words).collect(),
        None => return value.text().unwrap_or_default().into_owned(),
    };
    parts.join(", ")
}

/// A status or a verdict in one spelling: `✅ Conditional pass` as `conditional_pass`.
pub fn word(text: &str) -> String {
    text.trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase()
        .replace(['-', ' '], "_")
}
