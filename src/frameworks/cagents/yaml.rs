//! YAML as JSON text, which keeps repeated keys and every value's line.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::brackets;
use crate::files::Fault;

const SIZE_LIMIT: usize = 8 << 20;
const DEPTH_LIMIT: usize = 64;
/// Higher, since a bracket that prose leaves open counts too.
const BRACKET_LIMIT: usize = 500;
/// Aliases may make a file this many times longer, and `GROWTH_ALLOWANCE` on top.
const GROWTH_LIMIT: usize = 8;
const GROWTH_ALLOWANCE: usize = 1 << 20;
/// Each costs another pass over the file.
const MENDED_LINES: usize = 8;

/// A JSON array of the file's documents. A line whose value lacks its quotes is read as text,
/// and added to `faults`.
pub fn to_json(yaml: &str, faults: &mut Vec<Fault>) -> Result<String, Fault> {
    if yaml.len() > SIZE_LIMIT {
        return Err(Fault::at(
            1,
            format!("larger than the limit of {} MiB for YAML", SIZE_LIMIT >> 20),
        ));
    }
    if yaml.is_empty() {
        // As a file is for a moment, whenever it is rewritten in place.
        return Err(Fault::at(1, "the file is empty"));
    }
    let mut yaml = tidied(yaml);
    if let Some(offset) = brackets::too_deep(&yaml, BRACKET_LIMIT) {
        let line = yaml[..offset].matches('\n').count() as u64 + 1;
        return Err(Fault::at(
            line,
            format!("nested deeper than the limit of {BRACKET_LIMIT} open brackets"),
        ));
    }
    let mut mended: Vec<Fault> = Vec::new();
    loop {
        let fault = match transcribe(&yaml) {
            Ok(json) => {
                faults.append(&mut mended);
                return Ok(json);
            }
            Err(Refusal::Limit(fault)) => return Err(fault),
            Err(Refusal::Syntax(fault)) => fault,
        };
        let is_progress =
            mended.len() < MENDED_LINES && mended.last().is_none_or(|last| last.line < fault.line);
        match fault
            .line
            .filter(|_| is_progress)
            .and_then(|line| with_line_quoted(&yaml, line))
        {
            Some(better) => yaml = better,
            None => return Err(mended.into_iter().next().unwrap_or(fault)),
        }
        mended.push(fault);
    }
}

/// Without what YAML forbids and a reader would not notice: a Markdown fence around it, and tabs or no-break
/// spaces where it wants plain ones. Every line stays where it is.
fn tidied(yaml: &str) -> String {
    const NO_BREAK: char = '\u{a0}';
    // Among lines that are indented with spaces, a tab's width would be a guess.
    let spaces: &[char] = if yaml.contains("\n ") {
        &[' ', NO_BREAK]
    } else {
        &[' ', NO_BREAK, '\t']
    };
    let mut tidy = String::with_capacity(yaml.len());
    for line in yaml.split_inclusive('\n') {
        let content = line.trim_start_matches(spaces);
        let indent = &line[..line.len() - content.len()];
        tidy.extend(line.starts_with("```").then_some('#'));
        tidy.extend(
            indent
                .chars()
                .map(|space| if space == '\t' { "  " } else { " " }),
        );
        match content
            .split_once(':')
            .and_then(|(key, rest)| Some((key, rest.strip_prefix(NO_BREAK)?)))
        {
            Some((key, value)) => tidy.extend([key, ": ", value]),
            None => tidy.push_str(content),
        }
    }
    tidy
}

/// Models leave `title: Fix: this` unquoted, and cAgents' hook does not escape what it quotes.
fn with_line_quoted(yaml: &str, line: u64) -> Option<String> {
    let skipped = usize::try_from(line).ok()?.checked_sub(1)?;
    let start: usize = yaml.split_inclusive('\n').take(skipped).map(str::len).sum();
    // A line without an end may be half written.
    let line = yaml[start..].split_once('\n')?.0;
    let (key, value) = line.split_once(": ")?;
    let value = value.trim();
    let text = value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(value);
    let quoted = serde_json::Value::from(text);
    Some(format!(
        "{}{key}: {quoted}{}",
        &yaml[..start],
        &yaml[start + line.len()..]
    ))
}

enum Refusal {
    Limit(Fault),
    Syntax(Fault),
}

fn transcribe(yaml: &str) -> Result<String, Refusal> {
    let mut scribe = Scribe {
        yaml,
        passed: 0,
        json: vec![b'['],
        depth: 0,
        exceeded: None,
    };
    for document in serde_yaml::Deserializer::from_str(yaml) {
        if let Err(error) = scribe.deserialize(document) {
            let line = error.location().map_or(1, |place| place.line() as u64);
            let text = error.to_string();
            let limit = scribe.exceeded.or_else(|| {
                let is_bomb = text.starts_with("repetition limit");
                is_bomb
                    .then(|| "aliases repeat past the limit of 100 uses for each value".to_owned())
            });
            let cause = text
                .split_once(" at line ")
                .map_or(&*text, |(cause, _)| cause);
            return Err(match limit {
                Some(limit) => Refusal::Limit(Fault::at(line, limit)),
                None => Refusal::Syntax(Fault::at(line, format!("not YAML: {cause}"))),
            });
        }
        scribe.json.push(b',');
    }
    scribe.close(b']');
    Ok(String::from_utf8_lossy(&scribe.json).into_owned())
}

struct Scribe<'a> {
    yaml: &'a str,
    /// The line breaks before this offset of the YAML have been written.
    passed: usize,
    json: Vec<u8>,
    depth: usize,
    exceeded: Option<String>,
}

impl Scribe<'_> {
    fn refuse<E: Error>(&mut self, limit: String) -> Result<(), E> {
        Err(E::custom(self.exceeded.insert(limit)))
    }

    fn write<E: Error>(&mut self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(&mut self.json, &value).map_err(E::custom)?;
        self.check_growth()
    }

    fn check_growth<E: Error>(&mut self) -> Result<(), E> {
        if self.json.len() <= self.yaml.len() * GROWTH_LIMIT + GROWTH_ALLOWANCE {
            return Ok(());
        }
        let allowance = GROWTH_ALLOWANCE >> 20;
        self.refuse(format!(
            "aliases expand past the limit of {GROWTH_LIMIT} times the file and {allowance} MiB"
        ))
    }

    fn open<E: Error>(&mut self, bracket: u8) -> Result<(), E> {
        self.json.push(bracket);
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            return self.refuse(format!(
                "nested deeper than the limit of {DEPTH_LIMIT} levels"
            ));
        }
        self.check_growth()
    }

    fn close(&mut self, bracket: u8) {
        self.json.pop_if(|last| *last == b',');
        self.json.push(bracket);
        self.depth = self.depth.saturating_sub(1);
    }

    /// Moves down to the line of `slice`, if that is a part of the YAML that lies ahead.
    fn keep_up(&mut self, slice: &str) {
        let offset = slice
            .as_ptr()
            .addr()
            .wrapping_sub(self.yaml.as_ptr().addr());
        if let Some(between) = self.yaml.get(self.passed..offset) {
            self.json
                .extend(between.bytes().filter(|&byte| byte == b'\n'));
            self.passed = offset;
        }
    }
}

/// `dependsOn`, `Depends On` and `depends-on` as `depends_on`. A key with a digit is an id, and stays.
pub fn snake_case(key: &str) -> Cow<'_, str> {
    let is_snake = key
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    if is_snake || key.contains(|c: char| c.is_ascii_digit()) {
        return key.into();
    }
    let mut snake = String::new();
    let mut follows_lower = false;
    for letter in key.trim().chars() {
        snake.extend((follows_lower && letter.is_ascii_uppercase()).then_some('_'));
        snake.push(if matches!(letter, '-' | ' ') {
            '_'
        } else {
            letter.to_ascii_lowercase()
        });
        follows_lower = letter.is_ascii_lowercase();
    }
    snake.into()
}

/// Asks for a string, so that a number is a key as well.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> DeserializeSeed<'de> for &mut Scribe<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($kind:ty),)*) => {
        $(fn $method<E: Error>(self, value: $kind) -> Result<(), E> {
            self.write(value)
        })*
    };
}

impl<'de> Visitor<'de> for &mut Scribe<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars! {
        visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64),
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.keep_up(text);
        self.write(text)
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.write(())
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.write(())
    }

    /// A tag is dropped, and its value kept.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant::<IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.open(b'[')?;
        while items.next_element_seed(&mut *self)?.is_some() {
            self.json.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.open(b'{')?;
        while let Some(Key(key)) = entries.next_key()? {
            self.keep_up(&key);
            self.write(snake_case(&key))?;
            self.json.push(b':');
            entries.next_value_seed(&mut *self)?;
            self.json.push(b',');
        }
        self.close(b'}');
        Ok(())
    }
}
