//! Reads the client's own JSON files into serde structs.
//!
//! The client's formats are not documented and change between versions, so a field with an
//! unexpected value reads as absent, and never spoils the rest of its file.

use std::path::PathBuf;

use serde::de::value::MapDeserializer;
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use serde_json::value::RawValue;

use crate::files::{Object, Value};
use crate::model::{AgentName, SubagentId, Text, Time};
use crate::sources::fields::local_time;

/// Reads a JSON object into a struct. As with [`Object`], a key matches in any letter case, a
/// repeated key has its last value, and a null counts as absent.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    T::deserialize(StructReader(Object::parse(text)?))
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
        let mut entries: Vec<(&str, &RawValue)> = Vec::new();
        for &field in fields {
            if let Some(value) = self.0.get(field) {
                entries.push((field, serde_json::from_str(value.raw())?));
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
