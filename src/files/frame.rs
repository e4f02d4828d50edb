//! Finds the JSON records in a log's bytes, which is called framing.
//!
//! A record may span lines or share one, but a `{` in the first column always starts a new one.
//! That rule keeps a half-written record from swallowing the next, and lets a long log be cut into
//! pieces that are framed in parallel.

use memchr::{memchr, memchr_iter, memmem, memrchr};
use serde_json::de::{SliceRead, StrRead};

use super::{FAULT_LIMIT, FromJson, Object};

const BOM: &[u8] = "\u{feff}".as_bytes();
pub const RECORD_START: &[u8] = b"\n{";

/// The records in one piece of a log.
pub struct Framed<T> {
    /// Each record's offset in the piece, and what it was read as or why it could not be read.
    pub records: Vec<(usize, Result<T, String>)>,
    /// How many bytes have been dealt with. The rest is a record that is still being written.
    pub consumed: usize,
    /// The last line consumed was part of a broken record that spans lines. The further lines of
    /// that record are skipped without a fault for each.
    pub in_broken_record: bool,
    fault_count: usize,
}

/// Frames one piece. `is_complete` says that a new record starts right after it, so its last record
/// can get no longer. `in_broken_record` comes from the piece before.
pub fn frame<'a, R: FromJson<'a>, T>(
    piece: &'a [u8],
    is_complete: bool,
    in_broken_record: bool,
    parse: &impl Fn(&R) -> Result<T, String>,
) -> Framed<T> {
    let mut framed = Framed {
        records: Vec::with_capacity((piece.len() / 128).min(1024)),
        consumed: 0,
        in_broken_record,
        fault_count: 0,
    };
    let text = str::from_utf8(piece).ok();
    for newline in memmem::find_iter(piece, RECORD_START) {
        let segment = Segment {
            bytes: &piece[..=newline],
            text,
            is_complete: true,
        };
        framed.consume(&segment, parse);
    }
    let last = Segment {
        bytes: piece,
        text,
        is_complete,
    };
    framed.consume(&last, parse);
    framed
}

/// A piece from its start up to a place that no record may cross.
struct Segment<'a> {
    bytes: &'a [u8],
    /// The whole piece, if it is all UTF-8. Parsing that spares a check of each value.
    text: Option<&'a str>,
    is_complete: bool,
}

impl<'a> Segment<'a> {
    /// The record that starts at `start`, and its length in bytes.
    fn parse_record<R: FromJson<'a>>(
        &self,
        start: usize,
    ) -> Option<serde_json::Result<(R, usize)>> {
        match self.parse_as(start)? {
            Err(error) if !error.is_eof() => {
                let forgiven = self.parse_as(start)?;
                Some(forgiven.and_then(|(object, length)| Ok((R::from_object(object)?, length))))
            }
            parsed => Some(parsed),
        }
    }

    fn parse_as<R: FromJson<'a>>(&self, start: usize) -> Option<serde_json::Result<(R, usize)>> {
        match self.text.and_then(|text| text.get(start..self.bytes.len())) {
            Some(text) => first_object(StrRead::new(text)),
            None => first_object(SliceRead::new(&self.bytes[start..])),
        }
    }
}

fn first_object<'a, R: FromJson<'a>>(
    input: impl serde_json::de::Read<'a>,
) -> Option<serde_json::Result<(R, usize)>> {
    let mut stream = serde_json::StreamDeserializer::new(input);
    let parsed = stream.next()?;
    Some(parsed.map(|object| (object, stream.byte_offset())))
}

impl<T> Framed<T> {
    /// Consumes records up to the end of a segment, or up to one that is still being written.
    fn consume<'a, R: FromJson<'a>>(
        &mut self,
        segment: &Segment<'a>,
        parse: &impl Fn(&R) -> Result<T, String>,
    ) {
        while let Some(start) = self.next_start(segment.bytes) {
            let mut error = None;
            if segment.bytes[start] == b'{' && !self.continues_broken_record(segment.bytes, start) {
                match segment.parse_record(start) {
                    Some(Ok((object, length))) => {
                        self.add_record(start, length, parse(&object));
                        continue;
                    }
                    failed => error = failed.and_then(Result::err),
                }
            }
            let is_cut_short = error.as_ref().is_some_and(serde_json::Error::is_eof);
            // The writer may yet finish this record, or at least this line.
            if is_cut_short && !segment.is_complete {
                return;
            }
            let Some(line_length) = memchr(b'\n', &segment.bytes[start..]) else {
                return;
            };
            self.skip_bad_line(&segment.bytes[..start + line_length], start, error);
        }
    }

    /// The offset of the next byte that is not blank, or `None` after consuming a blank remainder.
    fn next_start(&mut self, bytes: &[u8]) -> Option<usize> {
        let rest = &bytes[self.consumed..];
        let content = skip_blanks(rest);
        if !content.is_empty() {
            return Some(bytes.len() - content.len());
        }
        // A trailing indent stays unconsumed, because it shows that its line continues a record.
        if let Some(newline) = memrchr(b'\n', rest) {
            self.consumed += newline + 1;
        }
        None
    }

    /// Whether the text at `start` looks like a further line of the broken record before it.
    fn continues_broken_record(&self, bytes: &[u8], start: usize) -> bool {
        let is_indented = start > self.consumed && matches!(bytes[start - 1], b' ' | b'\t');
        self.in_broken_record && (is_indented || matches!(bytes[start], b'}' | b']' | b'"'))
    }

    fn add_record(&mut self, start: usize, length: usize, record: Result<T, String>) {
        match record {
            Ok(record) => self.records.push((start, Ok(record))),
            Err(cause) => self.add_fault(start, &cause),
        }
        self.consumed = start + length;
        self.in_broken_record = false;
    }

    /// Skips a line that is no record. It runs from `start` to the end of `bytes`, and `error` is why
    /// parsing failed, if the line was parsed at all.
    fn skip_bad_line(&mut self, bytes: &[u8], start: usize, error: Option<serde_json::Error>) {
        let line = &bytes[start..];
        if !self.continues_broken_record(bytes, start) {
            let cause = match &error {
                Some(error) if error.is_eof() => "the record is cut short",
                _ => "not a JSON record",
            };
            self.add_fault(start, cause);
            self.in_broken_record = starts_multiline_record(line);
        }
        self.consumed = match error.and_then(|error| find_appended_record(line, &error)) {
            Some(column) => start + column,
            None => bytes.len() + 1,
        };
    }

    /// The number of faults is limited, so that a long run of rubbish does not fill memory.
    fn add_fault(&mut self, start: usize, cause: &str) {
        if self.fault_count <= FAULT_LIMIT {
            self.fault_count += 1;
            self.records.push((start, Err(cause.to_owned())));
        }
    }
}

/// Whether a line is the first of a record that is printed over several.
fn starts_multiline_record(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'{' | b'['))
        && matches!(
            line.trim_ascii_end().last(),
            Some(b'{' | b'[' | b',' | b':')
        )
}

/// Finds a whole record that was appended to a half-written one on the same line. The parser fails
/// within the first bytes of such a record, so only the bytes just before the error are tried.
fn find_appended_record(line: &[u8], error: &serde_json::Error) -> Option<usize> {
    if error.line() != 1 {
        return None;
    }
    let first_column = error.column().saturating_sub(4).max(1);
    (first_column..=error.column()).find(|&column| {
        let rest = line.get(column..).unwrap_or_default();
        rest.starts_with(b"{\"") && Object::leading(rest).is_some()
    })
}

/// Skips white space and a byte order mark.
fn skip_blanks(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.trim_ascii_start();
    bytes.strip_prefix(BOM).unwrap_or(bytes).trim_ascii_start()
}

/// The number of line ends in `bytes`.
pub fn count_lines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record's `n` or its fault, and the text that was left unconsumed.
    fn framed(log: &str) -> (Vec<String>, &str) {
        let parse = |object: &Object| Ok(object.text("n").ok_or("no n")?.into_owned());
        let framed = frame(log.as_bytes(), false, false, &parse);
        let records = framed.records.into_iter();
        let texts = records.map(|(_, record)| record.unwrap_or_else(|cause| cause));
        (texts.collect(), &log[framed.consumed..])
    }

    #[test]
    fn records_may_share_a_line_or_span_several() {
        let (records, rest) = framed("\u{feff}{\"n\":1}{\"n\":2}\r\n\n{\n  \"n\": 3\n}\n{}\n");
        assert_eq!(records, ["1", "2", "3", "no n"]);
        assert_eq!(rest, "");
    }

    #[test]
    fn a_record_that_is_still_being_written_is_left_for_the_next_read() {
        let (records, rest) = framed("{\"n\":1}\n{\n  \"n\": 2,\n");
        assert_eq!(records, ["1"]);
        assert_eq!(rest, "{\n  \"n\": 2,\n");
    }

    #[test]
    fn a_broken_record_is_one_fault_and_spares_the_next() {
        for (log, cause) in [
            ("{\"n\":\n{\"n\":2}\n", "the record is cut short"),
            (
                "{\n  \"n\": oops,\n  \"m\": {}\n}\n{\"n\":2}\n",
                "not a JSON record",
            ),
            ("{\"n\":\"half{\"n\":2}\n", "not a JSON record"),
            ("hello\n{\"n\":2}\n", "not a JSON record"),
        ] {
            assert_eq!(framed(log).0, [cause, "2"], "{log}");
        }
    }
}
