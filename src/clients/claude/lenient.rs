//! Reads the client's own JSON files into serde structs.
//!
//! The client's formats are not documented and change between versions, so a field with an
//! unexpected value reads as absent, and never spoils the rest of its file.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, Error, IntoDeserializer, Visitor};

use crate::files::{Object, Value};
use crate::model::{AgentName, CallId, SubagentId, Text, Time};
use crate::sources::fields::local_time;

/// Reads a JSON object into a struct. As with [`Object`], a key matches in any letter case, a
/// repeated key has its last value, and a null counts as absent.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    read_object(Object::parse(text)?)
}

/// As [`parse`]. A nested struct or list that holds something else is read as an empty one.
pub fn read_object<'a, T: Deserialize<'a>>(object: Object<'a>) -> serde_json::Result<T> {
    T::deserialize(StructReader(object))
}

/// A struct's field that is kept as it was written, and decoded only when it is asked for.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Field<'a>(#[serde(borrow)] Option<Value<'a>>);

impl<'a> Field<'a> {
    /// The JSON as it is in the file. It is empty when the field is absent.
    pub fn raw(self) -> &'a str {
        self.0.map_or("", Value::raw)
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        self.0?.text()
    }

    pub fn is(self, word: &str) -> bool {
        self.text().is_some_and(|text| text == word)
    }

    pub fn is_true(self) -> bool {
        self.get() == Some(true)
    }

    pub fn number<N: std::str::FromStr>(self) -> Option<N> {
        self.0?.number()
    }

    pub fn get<T: FromValue>(self) -> Option<T> {
        T::from_value(self.0?)
    }

    /// The field as a struct or a list, which is empty when the field holds something else.
    pub fn read<T: Deserialize<'a> + Default>(self) -> T {
        let Some(value) = self.0 else {
            return T::default();
        };
        T::deserialize(ValueReader(value)).unwrap_or_default()
    }
}

/// A struct's field, which is `None` when it is absent or cannot be read as a `T`.
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: FromValue> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(T::from_value(Value::deserialize(deserializer)?)))
    }
}

/// A type that a [`Lenient`] field can have.
pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

impl FromValue for String {
    fn from_value(value: Value) -> Option<Self> {
        Some(value.text()?.into_owned())
    }
}

impl FromValue for PathBuf {
    fn from_value(value: Value) -> Option<Self> {
        String::from_value(value).map(Self::from)
    }
}

/// Cleaned, on one line, and not empty.
impl FromValue for Text {
    fn from_value(value: Value) -> Option<Self> {
        Some(Self::line(&value.text()?)).filter(|line| !line.is_empty())
    }
}

impl FromValue for AgentName {
    fn from_value(value: Value) -> Option<Self> {
        Text::from_value(value).map(Self::from)
    }
}

impl FromValue for CallId {
    fn from_value(value: Value) -> Option<Self> {
        Text::from_value(value).map(Self::from)
    }
}

impl FromValue for SubagentId {
    fn from_value(value: Value) -> Option<Self> {
        Text::from_value(value).map(Self::from)
    }
}

impl FromValue for Time {
    fn from_value(value: Value) -> Option<Self> {
        local_time(&value.text()?)
    }
}

impl FromValue for bool {
    fn from_value(value: Value) -> Option<Self> {
        value.flag()
    }
}

impl FromValue for u32 {
    fn from_value(value: Value) -> Option<Self> {
        value.number()
    }
}

/// An item that cannot be read has its default, so that the others keep their places.
impl<T: FromValue + Default> FromValue for Vec<T> {
    fn from_value(value: Value) -> Option<Self> {
        let items = value.list().into_iter();
        Some(
            items
                .map(|item| T::from_value(item).unwrap_or_default())
                .collect(),
        )
    }
}

/// Lets each of these structs be the type of a [`Lenient`] field.
macro_rules! from_object {
    ($($name:ty),+) => {$(
        impl $crate::clients::claude::lenient::FromValue for $name {
            fn from_value(value: $crate::files::Value) -> Option<Self> {
                $crate::clients::claude::lenient::parse(value.raw()).ok()
            }
        }
    )+};
}
pub(crate) use from_object;

/// Gives a struct the value that an object has for each of the struct's fields.
struct StructReader<'a>(Object<'a>);

impl<'de> Deserializer<'de> for StructReader<'de> {
    type Error = serde_json::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        let mut entries: Vec<(&str, ValueReader)> = Vec::new();
        for &field in fields {
            if let Some(value) = self.0.get(field) {
                entries.push((field, ValueReader(value)));
            }
        }
        visitor.visit_map(MapDeserializer::new(entries.into_iter()))
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> serde_json::Result<V::Value> {
        Err(Error::custom("an object can only be read into a struct"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// Gives a field the shape that it asks for, whatever the value holds.
struct ValueReader<'a>(Value<'a>);

impl<'de> IntoDeserializer<'de, serde_json::Error> for ValueReader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for ValueReader<'de> {
    type Error = serde_json::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        StructReader(self.0.object().unwrap_or_default()).deserialize_struct(name, fields, visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        let items = self.0.list().into_iter().map(ValueReader);
        visitor.visit_seq(SeqDeserializer::new(items))
    }

    /// As in serde_json, bytes are either a string or a list.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        match self.0.text() {
            Some(text) => visitor.visit_bytes(text.as_bytes()),
            None => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_some(self)
    }

    /// This is how a [`Value`] is read.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        serde_json::Deserializer::from_str(self.0.raw()).deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        serde_json::Deserializer::from_str(self.0.raw()).deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct tuple
        tuple_struct map enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default, serde::Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Sample {
        team_name: Lenient<Text>,
        pid: Lenient<u32>,
        is_active: Lenient<bool>,
    }

    #[test]
    fn an_odd_field_never_spoils_the_others() {
        let cases = [
            (
                r#"{"teamName":"shop","pid":7,"isActive":true}"#,
                Some("shop"),
                Some(7),
                Some(true),
            ),
            (
                r#"{"teamName":12,"pid":"7","isActive":"no"}"#,
                Some("12"),
                Some(7),
                Some(false),
            ),
            (
                r#"{"teamName":[],"pid":1e999,"isActive":true}"#,
                None,
                None,
                Some(true),
            ),
            (
                r#"{"teamName":" ","pid":7,"isActive":null}"#,
                None,
                Some(7),
                None,
            ),
            (
                r#"{"pid":1,"PID":2,"\ud83d":{"new":1}}"#,
                None,
                Some(2),
                None,
            ),
        ];
        for (text, team_name, pid, is_active) in cases {
            let sample: Sample = parse(text).unwrap();
            let read = (
                sample.team_name.0.as_deref(),
                sample.pid.0,
                sample.is_active.0,
            );
            assert_eq!(read, (team_name, pid, is_active), "{text}");
        }
        assert!(parse::<Sample>("[]").is_err());
        assert!(parse::<Sample>(r#"{"pid":"#).is_err());
    }
}
