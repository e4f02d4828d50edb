//! A forgiving view of JSON that programs and models wrote.
//!
//! Values stay as slices of the input until they are asked for, so a reader pays only for the
//! fields it uses, and an odd value in one field never spoils the others.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

/// A JSON object. Keys match in any letter case, and a repeated key has its last value.
#[derive(Debug, Default)]
pub struct Object<'a> {
    entries: Vec<(Bytes<'a>, Value<'a>)>,
    /// The `bit` of every key. Readers try many spellings, and most are ruled out by this.
    keys: u64,
}

#[inline]
fn bit(key: &[u8]) -> u64 {
    1 << ((key.len() * 7 + usize::from(key.first().map_or(0, u8::to_ascii_lowercase))) % 64)
}

/// Bytes, because serde_json refuses a lone surrogate in a string, and JavaScript writes one
/// whenever it cuts an emoji in half.
#[derive(Debug)]
struct Bytes<'a>(Cow<'a, [u8]>);

#[derive(Clone, Copy, Debug)]
pub struct Value<'a>(&'a str);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The object at the start of `bytes`, whatever follows it.
    pub fn leading(bytes: &'a [u8]) -> Option<Self> {
        Self::deserialize(&mut serde_json::Deserializer::from_slice(bytes)).ok()
    }

    /// A null counts as absent.
    #[inline]
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        if self.keys & bit(key.as_bytes()) == 0 {
            return None;
        }
        let found = self
            .entries
            .iter()
            .rev()
            .find(|(name, _)| name.0.eq_ignore_ascii_case(key.as_bytes()));
        found
            .map(|&(_, value)| value)
            .filter(|value| value.raw() != "null")
    }

    /// The first of these keys that is present.
    pub fn any(&self, keys: &[&str]) -> Option<Value<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.text()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn number<N: std::str::FromStr>(&self, key: &str) -> Option<N> {
        let text = self.text(key)?;
        // Python and SQLite write a whole number as `3.0`.
        text.trim()
            .parse()
            .ok()
            .or_else(|| text.trim().strip_suffix(".0")?.parse().ok())
    }

    /// Empty when the key is absent or holds something else.
    pub fn object(&self, key: &str) -> Object<'a> {
        self.get(key).and_then(Value::object).unwrap_or_default()
    }

    pub fn list(&self, key: &str) -> Vec<Value<'a>> {
        self.get(key).map(Value::list).unwrap_or_default()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Value<'a>)> {
        self.entries
            .iter()
            .map(|(key, value)| (str::from_utf8(&key.0).unwrap_or("\u{fffd}"), *value))
    }
}

impl<'a> Value<'a> {
    /// The value as it is written in the file.
    pub fn raw(self) -> &'a str {
        self.0
    }

    /// A string, number or boolean as text. An empty string counts as absent.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let raw = self.raw();
        let text = match raw.as_bytes().first()? {
            b'{' | b'[' | b'n' => return None,
            b'"' if memchr::memchr(b'\\', raw.as_bytes()).is_some() => unescape(raw)?.into(),
            b'"' => Cow::from(&raw[1..raw.len() - 1]),
            _ => raw.into(),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// `source` from this value on. The value must have been parsed from `source`.
    pub fn rest_of(self, source: &str) -> &str {
        let offset = self
            .raw()
            .as_ptr()
            .addr()
            .wrapping_sub(source.as_ptr().addr());
        source.get(offset..).unwrap_or(source)
    }

    /// The line of `source` on which this value starts, from 1.
    pub fn line_in(self, source: &str) -> u64 {
        let before = &source.as_bytes()[..source.len() - self.rest_of(source).len()];
        super::frame::count_lines(before) + 1
    }

    pub fn object(self) -> Option<Object<'a>> {
        self.raw()
            .starts_with('{')
            .then(|| Object::parse(self.raw()).ok())?
    }

    pub fn is_list(self) -> bool {
        self.raw().starts_with('[')
    }

    /// An array's items. Anything else is a list of one.
    pub fn list(self) -> Vec<Value<'a>> {
        if self.is_list() {
            serde_json::from_str(self.raw()).unwrap_or_default()
        } else {
            vec![self]
        }
    }
}

fn unescape(literal: &str) -> Option<String> {
    let bytes = Bytes::deserialize(&mut serde_json::Deserializer::from_str(literal))
        .ok()?
        .0
        .into_owned();
    Some(
        String::from_utf8(bytes)
            .unwrap_or_else(|torn| String::from_utf8_lossy(torn.as_bytes()).into_owned()),
    )
}

impl<'de> Deserialize<'de> for Bytes<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Unchecked;
        impl<'de> Visitor<'de> for Unchecked {
            type Value = Bytes<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Bytes(bytes.into()))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Bytes(bytes.to_vec().into()))
            }
        }
        deserializer.deserialize_bytes(Unchecked)
    }
}

/// Asks for a value's text by the name that `RawValue` uses. That type scans the text a second
/// time, which makes parsing two thirds slower. The name is serde_json's own, so its version is pinned.
impl<'de> Deserialize<'de> for Value<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Written;
        impl<'de> Visitor<'de> for Written {
            type Value = Value<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a JSON value")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let (IgnoredAny, text) = map
                    .next_entry()?
                    .ok_or_else(|| A::Error::custom("no value"))?;
                Ok(Value(text))
            }
        }
        deserializer.deserialize_newtype_struct("$serde_json::private::RawValue", Written)
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut object = Object {
                    entries: Vec::with_capacity(8),
                    keys: 0,
                };
                while let Some((key, value)) = map.next_entry::<Bytes, _>()? {
                    object.keys |= bit(&key.0);
                    object.entries.push((key, value));
                }
                Ok(object)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_values_read_like_clean_ones() {
        let text = r#"{"from":"a","From":"b","id":7,"owner":null,"one":"x","cut":"hi \ud83d","on":"TRUE","n":3.0}"#;
        let object = Object::parse(text).unwrap();
        assert_eq!(object.text("from").unwrap(), "b");
        assert_eq!(object.text("id").unwrap(), "7");
        assert!(object.get("owner").is_none());
        assert_eq!(object.list("one").len(), 1);
        assert!(object.text("cut").unwrap().starts_with("hi \u{fffd}"));
        assert_eq!(object.number("n"), Some(3_u32));
        assert_eq!(object.flag("on"), Some(true));
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let text = format!(
            r#"{{"deep":{}{},"id":1}}"#,
            "[".repeat(100_000),
            "]".repeat(100_000)
        );
        assert_eq!(Object::parse(&text).unwrap().number("id"), Some(1));
    }
}
