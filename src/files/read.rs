//! Reading a whole file that may be torn, huge or not a file at all.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use super::FILE_LIMIT;
use super::folder::age;

/// Why a file, or one place in it, could not be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{text}")]
pub struct Fault {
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
        let text = error.to_string();
        let cause = text
            .rsplit_once(" at line ")
            .map_or(&*text, |(cause, _)| cause);
        let lead = if error.is_data() {
            "unexpected JSON"
        } else {
            "not JSON"
        };
        Self::at(error.line().max(1) as u64, format!("{lead}: {cause}"))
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

/// `None` when there is no such file.
pub fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    read_rest(path, |_| 0)
}

/// Reads from the offset that `start` gives, having looked at the file.
pub fn read_rest(path: &Path, start: impl FnOnce(&File) -> u64) -> io::Result<Option<Vec<u8>>> {
    let (mut file, length) = match open(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        opened => opened?,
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
    let mut bytes = Vec::with_capacity(length.saturating_sub(start) as usize + 1);
    file.take(FILE_LIMIT).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| decode(&bytes).into_owned()))
}

/// Reads and parses a file, `patiently`.
pub fn read_parsed<T>(
    path: &Path,
    mut parse: impl FnMut(&str) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    patiently(path, || {
        read_bytes(path)?
            .map(|bytes| parse(&decode(&bytes)))
            .transpose()
    })
}

/// A file that fails while it is still being written is tried again, because other programs
/// rewrite their files in place.
pub fn patiently<T>(path: &Path, mut read: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
    const BEING_WRITTEN: Duration = Duration::from_millis(30);
    let mut pauses = [1, 3, 10, 20].into_iter().map(Duration::from_millis);
    loop {
        let parsed = read();
        let fresh = || age(path).is_some_and(|age| age < BEING_WRITTEN);
        match pauses.next() {
            Some(pause) if parsed.is_err() && fresh() => std::thread::sleep(pause),
            _ => return parsed,
        }
    }
}
