//! Cuts a log's bytes into JSON records.
//!
//! A record may span lines or share one, but a `{` in the first column always starts a new one.
//! That rule keeps a torn record from swallowing the next, and lets a long log be cut into
//! pieces that are framed in parallel.

use memchr::{memchr, memchr_iter, memmem};
use serde_json::de::{SliceRead, StrRead};

use super::{FAULT_LIMIT, Object};

const BOM: &[u8] = "\u{feff}".as_bytes();
pub const RECORD_START: &[u8] = b"\n{";

pub struct Framed<T> {
    /// Each record's offset in the piece, and what it was read as or why it could not be.
    pub records: Vec<(usize, Result<T, String>)>,
    /// Bytes dealt with. The rest is an unfinished record.
    pub consumed: usize,
    /// The last thing consumed was part of a broken record.
    pub in_broken: bool,
    faults: usize,
}

/// Frames one piece. `closed` says that a new record starts right after it.
pub fn frame<'a, T>(
    piece: &'a [u8],
    closed: bool,
    in_broken: bool,
    read: &impl Fn(&Object<'a>) -> Result<T, String>,
) -> Framed<T> {
    let mut framed = Framed {
        records: Vec::with_capacity((piece.len() / 128).min(1024)),
        consumed: 0,
        in_broken,
        faults: 0,
    };
    let text = str::from_utf8(piece).unwrap_or_default();
    for start in memmem::find_iter(piece, RECORD_START) {
        framed.take_segment(&piece[..=start], text, true, read);
    }
    framed.take_segment(piece, text, closed, read);
    framed
}

/// The first object in an input, and where it ends.
fn first<'a>(
    input: impl serde_json::de::Read<'a>,
) -> (Option<serde_json::Result<Object<'a>>>, usize) {
    let mut stream = serde_json::StreamDeserializer::new(input);
    (stream.next(), stream.byte_offset())
}

impl<T> Framed<T> {
    /// A piece of rubbish may be very long, and should not fill memory with complaints.
    fn complain(&mut self, start: usize, cause: &str) {
        if self.faults <= FAULT_LIMIT {
            self.faults += 1;
            self.records.push((start, Err(cause.to_owned())));
        }
    }

    /// Consumes up to the end of `bytes`, in which no line after the first starts with `{`.
    /// `text` is the whole piece if it is all UTF-8, which spares the parser a check of each value.
    fn take_segment<'a>(
        &mut self,
        bytes: &'a [u8],
        text: &'a str,
        closed: bool,
        read: &impl Fn(&Object<'a>) -> Result<T, String>,
    ) {
        loop {
            let rest = &bytes[self.consumed..];
            let record = skip_filler(rest);
            if record.is_empty() {
                // An indent stays unconsumed: it tells what the line it starts belongs to.
                self.consumed += memchr::memrchr(b'\n', rest).map_or(0, |newline| newline + 1);
                return;
            }
            let start = bytes.len() - record.len();
            let indented = start > self.consumed && matches!(bytes[start - 1], b' ' | b'\t');
            let is_remnant =
                self.in_broken && (indented || matches!(record[0], b'}' | b']' | b'"'));

            let (parsed, length) = match text.get(start..bytes.len()) {
                _ if record[0] != b'{' || is_remnant => (None, 0),
                Some(record) => first(StrRead::new(record)),
                None => first(SliceRead::new(record)),
            };
            if let Some(Ok(object)) = parsed {
                match read(&object) {
                    Ok(record) => self.records.push((start, Ok(record))),
                    Err(cause) => self.complain(start, &cause),
                }
                (self.consumed, self.in_broken) = (start + length, false);
                continue;
            }
            let cut_short = matches!(&parsed, Some(Err(error)) if error.is_eof());
            let Some(line_end) = memchr(b'\n', record).filter(|_| closed || !cut_short) else {
                return;
            };
            if !is_remnant {
                let cause = if cut_short {
                    "the record is cut short"
                } else {
                    "not a JSON record"
                };
                self.complain(start, cause);
                self.in_broken = matches!(record[0], b'{' | b'[') && ends_open(&record[..line_end]);
            }
            let glued = parsed
                .and_then(Result::err)
                .and_then(|error| glued_record(&record[..line_end], &error));
            self.consumed = start + glued.unwrap_or(line_end + 1);
        }
    }
}

/// Whether a line is the first of a record that is printed over several.
fn ends_open(line: &[u8]) -> bool {
    matches!(line.trim_ascii_end(), [.., b'{' | b'[' | b',' | b':'])
}

/// Where a whole record starts that was appended to a torn one. Parsing fails within its first bytes.
fn glued_record(line: &[u8], error: &serde_json::Error) -> Option<usize> {
    let near =
        (error.column().saturating_sub(4).max(1)..=error.column()).filter(|_| error.line() == 1);
    near.into_iter().find(|&at| {
        line.get(at..)
            .is_some_and(|rest| rest.starts_with(b"{\"") && Object::leading(rest).is_some())
    })
}

fn skip_filler(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.trim_ascii_start();
    bytes
        .strip_prefix(BOM)
        .map_or(bytes, <[u8]>::trim_ascii_start)
}

pub fn count_lines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}
