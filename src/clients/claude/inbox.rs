//! An inbox: a JSON array that the client rewrites whole, under a lock.

use std::borrow::Cow;
use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Context;
use serde::Deserialize;

use super::layout;
use super::lenient::{self, Field};
use crate::files::{self, DirLock, Fault, Value};
use crate::model::{AgentName, Digest, MemberId, Text, Time};
use crate::sources::fields::{local_time, unreadable_time};

/// How many bytes of an inbox one digest covers, at the least.
const CHUNK_BYTES: usize = 16 << 10;

/// An entry as it is in the file.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct EntryFields<'a> {
    from: Field<'a>,
    text: Field<'a>,
    /// Other programs write inboxes too, and call the text `content` or `message`.
    content: Field<'a>,
    message: Field<'a>,
    timestamp: Field<'a>,
    read: Field<'a>,
}

pub struct Entry<'a> {
    /// Stays the same when the client marks the entry read.
    pub identity: Digest,
    pub from: Cow<'a, str>,
    pub is_read: bool,
    text: Field<'a>,
    timestamp: Field<'a>,
}

impl<'a> Entry<'a> {
    fn read(value: Value<'a>, to: &str) -> Option<Self> {
        let fields: EntryFields = lenient::parse(value.raw()).ok()?;
        let mut texts = [fields.text, fields.content, fields.message].into_iter();
        let text = texts.find(|text| !text.raw().is_empty())?;
        let from = fields.from.text().unwrap_or("unknown".into());
        Some(Self {
            identity: Digest::of([to, &from, text.raw(), fields.timestamp.raw()]),
            from,
            is_read: fields.read.is_true(),
            text,
            timestamp: fields.timestamp,
        })
    }

    /// Its text. An object or a list in the text's place is given as its JSON.
    pub fn text(&self) -> Cow<'a, str> {
        match self.text.text() {
            Some(text) => text,
            None if self.text.raw() == "\"\"" => "".into(),
            None => self.text.raw().into(),
        }
    }

    pub fn time(&self) -> Option<Time> {
        self.timestamp.get()
    }

    /// The fault to list when the entry has a timestamp that cannot be read.
    fn time_fault(&self) -> Option<Fault> {
        let written = self.timestamp.text()?;
        if local_time(&written).is_some() {
            return None;
        }
        Some(unreadable_time(&written))
    }
}

/// How far an inbox has been read without fault. The client rewrites the whole file to add one entry,
/// and only what follows the last chunk that is still the same needs parsing, or a place in memory.
#[derive(Default)]
pub struct Bookmarks(Vec<Chunk>);

struct Chunk {
    bytes: Range<usize>,
    digest: Digest,
    /// How many lines of the file have ended by its end.
    lines: u64,
}

impl Bookmarks {
    /// Forgets the chunks from the first that has changed, and gives the offset of what is left to read.
    pub fn rewind(&mut self, file: &File) -> u64 {
        let mut buffer = Vec::new();
        let is_same = |chunk: &&Chunk| {
            buffer.resize(chunk.bytes.len(), 0);
            file.read_exact_at(&mut buffer, chunk.bytes.start as u64)
                .is_ok()
                && Digest::of_bytes(&buffer) == chunk.digest
        };
        self.0.truncate(self.0.iter().take_while(is_same).count());
        self.end().0 as u64
    }

    /// Where the last chunk ends, in bytes and in lines.
    fn end(&self) -> (usize, u64) {
        self.0
            .last()
            .map_or((0, 0), |last| (last.bytes.end, last.lines))
    }

    fn add_chunk(&mut self, chunk: &[u8]) {
        let (start, lines) = self.end();
        self.0.push(Chunk {
            bytes: start..start + chunk.len(),
            digest: Digest::of_bytes(chunk),
            lines: lines + files::count_lines(chunk),
        });
    }

    /// Gives `each` the entries in the `text` that follows the last bookmark, and returns the faults
    /// of those that are not messages or have an unreadable time.
    pub fn read(
        &mut self,
        text: &str,
        to: &str,
        mut each: impl FnMut(Entry),
    ) -> Result<Vec<Fault>, Fault> {
        let (_, lines_before) = self.end();
        // A chunk ends where an entry starts, so one bracket makes the rest a list again.
        let rest = if self.0.is_empty() {
            Cow::from(text)
        } else {
            format!("[{text}").into()
        };
        let values: Vec<Value> = serde_json::from_str(&rest).map_err(|error| {
            let fault = Fault::from(error);
            Fault {
                line: fault.line.map(|line| line + lines_before),
                ..fault
            }
        })?;

        let mut faults = Vec::new();
        let mut chunk_start = 0;
        // The text from the last fault on, and the line on which that text starts.
        let mut uncounted = &*rest;
        let mut line = 1;
        for value in values {
            let start = text.len() - value.rest_of(&rest).len();
            if faults.is_empty() && start - chunk_start >= CHUNK_BYTES {
                self.add_chunk(&text.as_bytes()[chunk_start..start]);
                chunk_start = start;
            }
            let cause = match Entry::read(value, to) {
                Some(entry) => {
                    let time_fault = entry.time_fault();
                    each(entry);
                    time_fault.map(|fault| fault.text)
                }
                None => Some("this entry has no text".to_owned()),
            };
            if let Some(cause) = cause {
                // Counting on from the last fault keeps a file full of them linear.
                line += value.line_in(uncounted) - 1;
                uncounted = value.rest_of(uncounted);
                faults.push(Fault::at(line + lines_before, cause));
            }
        }
        Ok(faults)
    }
}

pub fn file_name(member: &MemberId) -> String {
    format!("{}.json", layout::as_file_name(member))
}

/// Whose inbox a file is. A file that is no member's stands for a member of its own name.
pub fn owner<'a>(path: &Path, members: impl IntoIterator<Item = &'a AgentName>) -> AgentName {
    let stem = layout::file_stem(path);
    let mut members = members.into_iter();
    match members.find(|name| layout::as_file_name(name) == stem) {
        Some(name) => name.clone(),
        None => Text::line(&stem).into(),
    }
}

/// Appends a message under the client's lock, keeping the entries that are there as they are.
/// The team's folder must exist: a team that has ended is not made again.
///
/// Returns an inbox holding just the new entry, since the client may take it before we can look.
pub fn post(
    inboxes: &Path,
    from: &str,
    to: &MemberId,
    text: &str,
    now: Time,
) -> anyhow::Result<String> {
    // A name that is a path comes from a config that was tampered with, and nobody reads its mail.
    files::safe_join(inboxes, to)?;
    let path = inboxes.join(file_name(to));
    let entry =
        serde_json::json!({"from": from, "text": text, "timestamp": now.rfc3339(), "read": false});
    append(inboxes, &path, &entry)
        .with_context(|| format!("cannot write to {}", path.display()))?;
    Ok(format!("[{entry}]"))
}

fn append(inboxes: &Path, path: &Path, entry: &serde_json::Value) -> anyhow::Result<()> {
    if let Err(error) = files::create_dir(inboxes)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(error.into());
    }
    let lock = DirLock::on(path)?;
    let bytes = files::read_bytes(path)?.unwrap_or_default();
    let mut old = files::decode(&bytes);
    if old.trim().is_empty() {
        old = "[]".into();
    }
    let entries = serde_json::from_str::<Vec<Value>>(&old).map_err(Fault::from)?;
    let unclosed = old
        .trim_end()
        .strip_suffix(']')
        .context("it is not a list")?;
    let comma = if entries.is_empty() { "" } else { "," };
    let new = format!("{}{comma}\n  {entry}\n]", unclosed.trim_end());
    Ok(lock.extend(&bytes, new.as_bytes())?)
}
