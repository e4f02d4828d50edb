//! A forgiving view of JSON that programs and models wrote.
//!
//! Values stay as slices of the input until they are asked for, so a reader pays only for the
//! fields it uses, and an odd value in one field never spoils the others.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A JSON object. Keys match in any letter case, and a repeated key has its last value.
#[derive(Debug, Default)]
pub struct Object<'a> {
    entries: Vec<(StringBytes<'a>, Value<'a>)>,
    /// The `key_bit` of every key. Readers try many spellings of a key, and this rules out most of
    /// them without a search.
    key_bits: u64,
}

/// One of 64 bits, chosen by a key's length and first letter, whatever its letter case.
#[inline]
fn key_bit(key: &[u8]) -> u64 {
    let first_letter = key.first().map_or(0, u8::to_ascii_lowercase);
    1 << ((key.len() * 7 + usize::from(first_letter)) % 64)
}

/// A JSON string, unescaped but not checked as UTF-8. serde_json refuses a `str` that has a lone
/// surrogate, and JavaScript writes one whenever it cuts an emoji in half.
#[derive(Debug)]
struct StringBytes<'a>(Cow<'a, [u8]>);

/// Any JSON value, kept as the text that it was written in.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a>(&'a str);

/// A type that a JSON object is read as. serde reads it in one pass. If the object has a value of a
/// type that serde refuses, it is read again as an [`Object`], and `from_object` takes what it can.
pub trait FromJson<'a>: Deserialize<'a> {
    fn from_object(object: Object<'a>) -> serde_json::Result<Self>;

    /// Reads the object at the start of the text, whatever follows it.
    fn from_json(text: &'a str) -> serde_json::Result<Self> {
        let reader = || serde_json::Deserializer::from_str(text);
        Self::deserialize(&mut reader())
            .or_else(|_| Self::from_object(Object::deserialize(&mut reader())?))
    }
}

impl<'a> FromJson<'a> for Object<'a> {
    fn from_object(object: Self) -> serde_json::Result<Self> {
        Ok(object)
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The object at the start of `bytes`, whatever follows it.
    pub fn leading(bytes: &'a [u8]) -> Option<Self> {
        // Parsing text spares a check of each value, but what follows the object may be no text.
        match str::from_utf8(bytes) {
            Ok(text) => Self::deserialize(&mut serde_json::Deserializer::from_str(text)).ok(),
            Err(_) => Self::deserialize(&mut serde_json::Deserializer::from_slice(bytes)).ok(),
        }
    }

    /// The value of a key. A null counts as absent.
    #[inline]
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        if self.key_bits & key_bit(key.as_bytes()) == 0 {
            return None;
        }
        let (_, value) = self
            .entries
            .iter()
            .rfind(|(name, _)| name.0.eq_ignore_ascii_case(key.as_bytes()))?;
        if value.raw() == "null" {
            return None;
        }
        Some(*value)
    }

    /// The value of the first of these keys that is present.
    pub fn any(&self, keys: &[&str]) -> Option<Value<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.text()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.flag()
    }

    pub fn number<N: std::str::FromStr>(&self, key: &str) -> Option<N> {
        self.get(key)?.number()
    }

    /// The object under a key. It is empty when the key is absent or holds something else.
    pub fn object(&self, key: &str) -> Object<'a> {
        self.get(key).and_then(Value::object).unwrap_or_default()
    }

    /// The items under a key, as `Value::list` gives them. It is empty when the key is absent.
    pub fn list(&self, key: &str) -> Vec<Value<'a>> {
        self.get(key).map(Value::list).unwrap_or_default()
    }

    /// Every key and value in file order, including nulls and repeated keys.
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
        if text.is_empty() {
            return None;
        }
        Some(text)
    }

    /// A boolean, which may also be written as a string, as yes or no, or as 1 or 0.
    pub fn flag(self) -> Option<bool> {
        match self.text()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        }
    }

    /// A number, which may also be written as a string.
    pub fn number<N: std::str::FromStr>(self) -> Option<N> {
        let text = self.text()?;
        let text = text.trim();
        // Python and SQLite write a whole number as `3.0`.
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }

    /// The part of `source` from the start of this value. The value must have been parsed from `source`.
    pub fn rest_of(self, source: &str) -> &str {
        let value_address = self.raw().as_ptr().addr();
        let offset = value_address.wrapping_sub(source.as_ptr().addr());
        source.get(offset..).unwrap_or(source)
    }

    /// The line of `source` on which this value starts, from 1.
    pub fn line_in(self, source: &str) -> u64 {
        let before = &source.as_bytes()[..source.len() - self.rest_of(source).len()];
        super::frame::count_lines(before) + 1
    }

    pub fn object(self) -> Option<Object<'a>> {
        if !self.raw().starts_with('{') {
            return None;
        }
        Object::parse(self.raw()).ok()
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

/// The text of a string literal. Half of an emoji becomes replacement characters.
fn unescape(literal: &str) -> Option<String> {
    let bytes: StringBytes = serde_json::from_str(literal).ok()?;
    match String::from_utf8(bytes.0.into_owned()) {
        Ok(text) => Some(text),
        Err(error) => Some(String::from_utf8_lossy(error.as_bytes()).into_owned()),
    }
}

impl<'de> Deserialize<'de> for StringBytes<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct BytesVisitor;
        impl<'de> Visitor<'de> for BytesVisitor {
            type Value = StringBytes<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(StringBytes(bytes.into()))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(StringBytes(bytes.to_vec().into()))
            }
        }
        deserializer.deserialize_bytes(BytesVisitor)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Value<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        Ok(Self(raw.get()))
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ObjectVisitor;
        impl<'de> Visitor<'de> for ObjectVisitor {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut object = Object {
                    entries: Vec::with_capacity(8),
                    key_bits: 0,
                };
                while let Some((key, value)) = map.next_entry::<StringBytes, _>()? {
                    object.key_bits |= key_bit(&key.0);
                    object.entries.push((key, value));
                }
                Ok(object)
            }
        }
        deserializer.deserialize_map(ObjectVisitor)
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
