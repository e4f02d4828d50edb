//! Reads a whole file, which may be half written, huge or not a regular file at all.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use super::folder::age;
use super::{FILE_LIMIT, retry};

/// Why a file, or one place in it, could not be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{text}")]
pub struct Fault {
    /// Counted from 1.
    pub line: Option<u64>,
    pub text: String,
}

impl Fault {
    pub fn at(line: u64, text: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            text: text.into(),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self {
            line: None,
            text: error.to_string(),
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // serde_json ends its message with the position, which a fault shows by itself.
        let text = error.to_string();
        let cause = text
            .rsplit_once(" at line ")
            .map_or(&*text, |(cause, _)| cause);
        let summary = if error.is_data() {
            "unexpected JSON"
        } else {
            "not JSON"
        };
        Self::at(error.line().max(1) as u64, format!("{summary}: {cause}"))
    }
}

/// Opens a regular file and gives its length. A FIFO in its place is an error, not a hang.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata.len()))
}

/// A file's bytes, or `None` when there is no such file.
pub fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    read_from(path, |_| 0)
}

/// Like `read_bytes`, but from the offset that `start` chooses after looking at the open file.
pub fn read_from(path: &Path, start: impl FnOnce(&File) -> u64) -> io::Result<Option<Vec<u8>>> {
    let (mut file, length) = match open(path) {
        Ok(opened) => opened,
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(error),
    };
    if length > FILE_LIMIT {
        return Err(io::Error::other(format!(
            "larger than the limit of {} MiB",
            FILE_LIMIT >> 20
        )));
    }
    let start = start(&file);
    if start > 0 {
        file.seek(SeekFrom::Start(start))?;
    }
    // The spare byte lets the read find the end of the file without growing the buffer.
    let mut bytes = Vec::with_capacity(length.saturating_sub(start) as usize + 1);
    file.take(FILE_LIMIT).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Whether an error means only that there is no such file.
pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Decodes UTF-8, or UTF-16 after its byte order mark. The mark is dropped and bad bytes are replaced.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A file's text, or `None` when there is no such file.
pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| decode(&bytes).into_owned()))
}

/// Reads and parses a file, and tries again if it is still being written. `None` when there is no
/// such file.
pub fn read_parsed<T>(
    path: &Path,
    mut parse: impl FnMut(&str) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    retry_while_written(path, || match read_bytes(path)? {
        Some(bytes) => parse(&decode(&bytes)).map(Some),
        None => Ok(None),
    })
}

/// Calls `read`, and calls it again if it fails on a file that has only just been written. Other
/// programs rewrite their files in place, so such a file may have been read half written.
pub fn retry_while_written<T>(
    path: &Path,
    mut read: impl FnMut() -> Result<T, Fault>,
) -> Result<T, Fault> {
    const JUST_WRITTEN: Duration = Duration::from_millis(30);
    const PAUSE: Duration = Duration::from_millis(3);
    let is_final = |result: &Result<T, Fault>| {
        result.is_ok() || age(path).is_none_or(|age| age >= JUST_WRITTEN)
    };
    // The first read does not count towards the timeout, so that a large file also gets a second.
    let first = read();
    if is_final(&first) {
        return first;
    }
    retry(JUST_WRITTEN, PAUSE, read, is_final)
}
