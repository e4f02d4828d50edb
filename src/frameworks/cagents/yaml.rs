//! Converts YAML to JSON text, which the rest of this framework reads.
//!
//! The usual YAML value type loses two things that are needed here: repeated keys, and the line of
//! each value. The JSON keeps every key, and has its strings on the same lines as the YAML does.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::yaml_depth;
use crate::files::Fault;

const SIZE_LIMIT: usize = 8 << 20;
const DEPTH_LIMIT: usize = 64;
/// This is higher than `DEPTH_LIMIT`, because a bracket that prose leaves open counts too.
const BRACKET_LIMIT: usize = 500;
/// Aliases may make a file this many times longer, and `GROWTH_ALLOWANCE` on top.
const GROWTH_LIMIT: usize = 8;
const GROWTH_ALLOWANCE: usize = 1 << 20;
/// No more lines are repaired in one file, because each costs another pass over it.
const MAX_REPAIRED_LINES: usize = 8;

/// Returns a JSON array of the file's documents. A line whose value is wrongly quoted is read as
/// text, and is added to `faults`.
pub fn to_json(yaml: &str, faults: &mut Vec<Fault>) -> Result<String, Fault> {
    if yaml.len() > SIZE_LIMIT {
        let text = format!("larger than the limit of {} MiB for YAML", SIZE_LIMIT >> 20);
        return Err(Fault::at(1, text));
    }
    // A file that is rewritten in place is empty for a moment. Failing keeps its last good copy.
    if yaml.is_empty() {
        return Err(Fault::at(1, "the file is empty"));
    }
    let yaml = tidy(yaml);
    if let Some(offset) = yaml_depth::too_deep(&yaml, BRACKET_LIMIT) {
        let line = yaml[..offset].matches('\n').count() as u64 + 1;
        let text = format!("nested deeper than the limit of {BRACKET_LIMIT} open brackets");
        return Err(Fault::at(line, text));
    }
    convert_with_repairs(yaml, faults)
}

/// Quotes the value on each line that the parser refuses, and tries again. If that does not help,
/// fails with the first error, since the later ones may come from the repairs.
fn convert_with_repairs(mut yaml: String, faults: &mut Vec<Fault>) -> Result<String, Fault> {
    let mut repaired: Vec<Fault> = Vec::new();
    loop {
        let fault = match convert(&yaml) {
            Ok(json) => {
                faults.append(&mut repaired);
                return Ok(json);
            }
            Err(ConvertError::Limit(fault)) => return Err(fault),
            Err(ConvertError::Syntax(fault)) => fault,
        };
        let has_got_further = repaired.last().is_none_or(|last| last.line < fault.line);
        if has_got_further
            && repaired.len() < MAX_REPAIRED_LINES
            && let Some(line) = fault.line
            && let Some(quoted) = quote_value_on_line(&yaml, line)
        {
            yaml = quoted;
            repaired.push(fault);
        } else {
            return Err(repaired.into_iter().next().unwrap_or(fault));
        }
    }
}

/// Removes what YAML forbids and a reader would not notice: a Markdown fence around the text, and
/// tabs or no-break spaces where YAML wants plain spaces. Every line keeps its number.
fn tidy(yaml: &str) -> String {
    const NO_BREAK: char = '\u{a0}';
    // Where other lines are indented with spaces a tab's width would be a guess, so tabs are left.
    let indent_chars: &[char] = if yaml.contains("\n ") {
        &[' ', NO_BREAK]
    } else {
        &[' ', NO_BREAK, '\t']
    };
    let mut tidied = String::with_capacity(yaml.len());
    for line in yaml.split_inclusive('\n') {
        if line.starts_with("```") {
            tidied.push('#');
        }
        let content = line.trim_start_matches(indent_chars);
        let indent = &line[..line.len() - content.len()];
        for space in indent.chars() {
            tidied += if space == '\t' { "  " } else { " " };
        }
        if let Some((key, rest)) = content.split_once(':')
            && let Some(value) = rest.strip_prefix(NO_BREAK)
        {
            tidied.extend([key, ": ", value]);
        } else {
            tidied += content;
        }
    }
    tidied
}

/// Returns the text with the value on one line, counted from 1, properly quoted. Models leave
/// `title: Fix: this` unquoted, and cAgents' hook does not escape what it quotes.
fn quote_value_on_line(yaml: &str, line_number: u64) -> Option<String> {
    let lines_before = usize::try_from(line_number).ok()?.checked_sub(1)?;
    let start: usize = yaml
        .split_inclusive('\n')
        .take(lines_before)
        .map(str::len)
        .sum();
    // A last line with no line break may be half written, so it is not repaired.
    let (line, after) = yaml[start..].split_once('\n')?;
    let (key, value) = line.split_once(": ")?;
    let value = value.trim();
    let unquoted = value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(value);
    // A JSON string is also a YAML string.
    let quoted = serde_json::Value::from(unquoted);
    Some(format!("{}{key}: {quoted}\n{after}", &yaml[..start]))
}

/// Why a conversion failed. Only a syntax error is worth a repair.
enum ConvertError {
    Limit(Fault),
    Syntax(Fault),
}

impl ConvertError {
    /// `exceeded_limit` is set if the writer stopped the parser.
    fn new(error: &serde_yaml::Error, exceeded_limit: Option<String>) -> Self {
        let line = error
            .location()
            .map_or(1, |location| location.line() as u64);
        if let Some(limit) = exceeded_limit {
            return Self::Limit(Fault::at(line, limit));
        }
        // The parser's errors have no public kinds, so its own limit is known only by its message.
        let message = error.to_string();
        if message.starts_with("repetition limit") {
            let text = "aliases repeat past the limit of 100 uses for each value";
            return Self::Limit(Fault::at(line, text));
        }
        let cause = message
            .split_once(" at line ")
            .map_or(&*message, |(cause, _)| cause);
        Self::Syntax(Fault::at(line, format!("not YAML: {cause}")))
    }
}

fn convert(yaml: &str) -> Result<String, ConvertError> {
    let mut writer = JsonWriter {
        yaml,
        copied_up_to: 0,
        json: vec![b'['],
        depth: 0,
        exceeded_limit: None,
    };
    for document in serde_yaml::Deserializer::from_str(yaml) {
        if let Err(error) = writer.deserialize(document) {
            return Err(ConvertError::new(&error, writer.exceeded_limit));
        }
        writer.json.push(b',');
    }
    writer.close(b']');
    Ok(String::from_utf8_lossy(&writer.json).into_owned())
}

/// A serde visitor that writes out as JSON each value that the YAML parser hands it.
struct JsonWriter<'a> {
    yaml: &'a str,
    /// The line breaks before this offset of the YAML have been copied to the JSON.
    copied_up_to: usize,
    json: Vec<u8>,
    depth: usize,
    /// The description of the limit that stopped the conversion.
    exceeded_limit: Option<String>,
}

impl JsonWriter<'_> {
    fn fail_at_limit<E: Error>(&mut self, limit: String) -> Result<(), E> {
        Err(E::custom(self.exceeded_limit.insert(limit)))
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
        self.fail_at_limit(format!(
            "aliases expand past the limit of {GROWTH_LIMIT} times the file and {allowance} MiB"
        ))
    }

    fn open<E: Error>(&mut self, bracket: u8) -> Result<(), E> {
        self.json.push(bracket);
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            return self.fail_at_limit(format!(
                "nested deeper than the limit of {DEPTH_LIMIT} levels"
            ));
        }
        self.check_growth()
    }

    /// Ends an array or an object, dropping the comma after its last element.
    fn close(&mut self, bracket: u8) {
        self.json.pop_if(|last| *last == b',');
        self.json.push(bracket);
        self.depth = self.depth.saturating_sub(1);
    }

    /// Copies line breaks until the JSON is on the same line as `slice` is in the YAML. Does nothing
    /// for a string that the parser had to unescape, or that an alias repeats from an earlier line.
    fn advance_to_line_of(&mut self, slice: &str) {
        let offset = slice
            .as_ptr()
            .addr()
            .wrapping_sub(self.yaml.as_ptr().addr());
        if let Some(between) = self.yaml.get(self.copied_up_to..offset) {
            self.json
                .extend(between.bytes().filter(|&byte| byte == b'\n'));
            self.copied_up_to = offset;
        }
    }
}

/// Turns `dependsOn`, `Depends On` and `depends-on` into `depends_on`. A key with a digit is an id,
/// and is left as it is.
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
        if follows_lower && letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(if matches!(letter, '-' | ' ') {
            '_'
        } else {
            letter.to_ascii_lowercase()
        });
        follows_lower = letter.is_ascii_lowercase();
    }
    snake.into()
}

/// A mapping's key. Asking the parser for a string makes it give a number as one too.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct StringKey<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> DeserializeSeed<'de> for &mut JsonWriter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// Defines visitor methods that write their value as it is.
macro_rules! write_scalars {
    ($($method:ident($kind:ty),)*) => {
        $(fn $method<E: Error>(self, value: $kind) -> Result<(), E> {
            self.write(value)
        })*
    };
}

impl<'de> Visitor<'de> for &mut JsonWriter<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    write_scalars! {
        visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64),
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.advance_to_line_of(text);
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
        while let Some(StringKey(key)) = entries.next_key()? {
            self.advance_to_line_of(&key);
            self.write(snake_case(&key))?;
            self.json.push(b':');
            entries.next_value_seed(&mut *self)?;
            self.json.push(b',');
        }
        self.close(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_keys_and_line_numbers_are_kept() {
        let json = to_json("Depends On: a\n\ndependsOn: b\n", &mut Vec::new()).unwrap();
        assert_eq!(json, "[{\"depends_on\":\"a\",\n\n\"depends_on\":\"b\"}]");
    }

    #[test]
    fn a_value_that_lacks_its_quotes_is_read_and_listed() {
        let mut faults = Vec::new();
        let json = to_json("id: 1\ntitle: Fix: this\n", &mut faults).unwrap();
        assert_eq!(json, "[{\"id\":1,\n\"title\":\"Fix: this\"}]");
        assert_eq!(faults.len(), 1);
        assert_eq!(faults[0].line, Some(2));
    }

    #[test]
    fn a_last_line_that_may_be_half_written_is_not_repaired() {
        assert!(to_json("id: 1\ntitle: \"Fix th", &mut Vec::new()).is_err());
    }
}
