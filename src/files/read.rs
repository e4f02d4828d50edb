//! Reads a whole file, which may be half written, huge or not a regular file at all.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use super::{FILE_LIMIT, retry};

/// The client empties a file and fills it in a later turn of its event loop, which a busy machine
/// can delay for this long.
const LONGEST_EMPTY: Duration = Duration::from_secs(1);
/// A write that has begun is over within this time.
const LONGEST_HALF_WRITTEN: Duration = Duration::from_millis(30);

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

/// Whether reading would not block, which is also so at the end of the input.
pub fn is_readable(input: &impl AsFd, timeout: Duration) -> bool {
    let timeout = Timespec::try_from(timeout).unwrap_or_default();
    poll(&mut [PollFd::new(input, PollFlags::IN)], Some(&timeout)) == Ok(1)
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
/// programs rewrite their files in place, so such a file may have been read empty or half written.
pub fn retry_while_written<T>(
    path: &Path,
    mut read: impl FnMut() -> Result<T, Fault>,
) -> Result<T, Fault> {
    const PAUSE: Duration = Duration::from_millis(3);
    let mut attempt = || {
        let started = SystemTime::now();
        let result = read();
        let is_final = result.is_ok() || !may_be_unfinished(path, started);
        (result, is_final)
    };
    // The first read does not count towards the timeout, so that a large file also gets a second.
    let (first, is_final) = attempt();
    if is_final {
        return first;
    }
    retry(LONGEST_EMPTY, PAUSE, attempt, |(_, is_final)| *is_final).0
}

/// Whether a read that began at `read_at` may have come in the middle of a write. The file's age is
/// taken at that time and not now, because a busy machine can stop this process between the two.
fn may_be_unfinished(path: &Path, read_at: SystemTime) -> bool {
    let Ok(file) = path.metadata() else {
        return false;
    };
    let longest_write = if file.len() == 0 {
        LONGEST_EMPTY
    } else {
        LONGEST_HALF_WRITTEN
    };
    let recently = read_at - longest_write..=SystemTime::now();
    file.modified().is_ok_and(|time| recently.contains(&time))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Reads a file until it holds something. `meanwhile` runs after each read that finds it empty.
    fn read_filled(path: &Path, mut meanwhile: impl FnMut()) -> Result<Option<String>, Fault> {
        read_parsed(path, |text| {
            if text.is_empty() {
                meanwhile();
                return Err(Fault::at(1, "empty"));
            }
            Ok(text.to_owned())
        })
    }

    #[test]
    fn a_file_that_its_writer_has_emptied_is_read_once_it_is_filled() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut reads = 0;
        // So many pauses take longer than a write that has begun is waited for.
        let fill_late = || {
            reads += 1;
            if reads == 15 {
                fs::write(&file, "whole").unwrap();
            }
        };
        let text = read_filled(file.path(), fill_late);
        assert_eq!(text, Ok(Some("whole".to_owned())));
    }

    #[test]
    fn a_write_counts_as_unfinished_by_when_the_read_began() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "whole").unwrap();
        let written = SystemTime::now() - Duration::from_secs(60);
        file.as_file().set_modified(written).unwrap();
        assert!(may_be_unfinished(file.path(), written));
        assert!(!may_be_unfinished(file.path(), SystemTime::now()));
    }

    #[test]
    fn a_file_that_has_long_been_empty_is_read_once() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let mut reads = 0;
        assert!(read_filled(file.path(), || reads += 1).is_err());
        assert_eq!(reads, 1);
    }
}
