//! Reads another program's SQLite database without leaving a trace beside it.
//!
//! A read-only connection to a WAL database makes `-wal` and `-shm` files that it cannot remove, and
//! its lock keeps the owner from removing them. So SQLite's locks are the last resort here: a database
//! is read unlocked, and read again if its owner wrote meanwhile.

mod tables;

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use tables::{Row, Tables};

use super::folder::metadata;
use super::read::is_absent;
use super::{ChangedPaths, Fault, open, retry};

const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// A database larger than this is not copied on every change.
const COPY_LIMIT: u64 = 32 << 20;
/// Two writes this close together may leave the same modification time.
const MTIME_RESOLUTION: Duration = Duration::from_millis(20);
/// The suffixes of SQLite's two kinds of journal. While a journal exists, the database file alone
/// does not have the true contents.
const JOURNAL_SUFFIXES: [&str; 2] = ["-wal", "-journal"];

/// One database, which may not exist yet, and what was last read from it.
pub struct Database<T> {
    path: PathBuf,
    /// The stamps at the last read. `None` forces another read, because the last one failed or
    /// came so soon after a write that a second write might leave the same stamps.
    stamps: Option<Stamps>,
    has_refreshed: bool,
    /// `None` when there is no such file, or it has never been readable.
    pub value: Option<T>,
    /// Why the last read failed. Any value is then an earlier copy.
    pub fault: Option<Fault>,
    /// The faults in single rows of `value`, which was read in spite of them.
    row_faults: Vec<Fault>,
}

impl<T> Database<T> {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            stamps: Some([None; 3]),
            has_refreshed: false,
            value: None,
            fault: None,
            row_faults: Vec::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why the last read failed, or else the faults that it found in single rows.
    pub fn faults(&self) -> Vec<Fault> {
        match &self.fault {
            Some(fault) => vec![fault.clone()],
            None => self.row_faults.clone(),
        }
    }

    /// Whether the last read failed, so that `value` is an earlier copy.
    pub fn is_stale(&self) -> bool {
        self.fault.is_some() && self.value.is_some()
    }

    /// Reads the database if it may have changed, and returns whether it was read.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        read: impl Fn(&Tables) -> Result<T, Fault>,
    ) -> bool {
        if self.has_refreshed && !self.is_among(changed_paths) {
            return false;
        }
        self.has_refreshed = true;
        if self.stamps == Some(stamps(&self.path)) {
            return false;
        }
        // A failure is kept in `self.fault`.
        _ = self.reread(read);
        true
    }

    fn is_among(&self, changed_paths: &ChangedPaths) -> bool {
        changed_paths.covers(&self.path)
            || JOURNAL_SUFFIXES
                .iter()
                .any(|suffix| changed_paths.names(&with_suffix(&self.path, suffix)))
    }

    /// Reads the database now. Unlike `value`, the result is never an earlier copy.
    pub fn reread(&mut self, read: impl Fn(&Tables) -> Result<T, Fault>) -> Result<&T, Fault> {
        let before = stamps(&self.path);
        let was_just_written = before.iter().flatten().any(Stamp::is_recent);
        self.stamps = None;
        let read_with_faults = |tables: &Tables| Ok((read(tables)?, tables.row_faults.take()));
        match read_consistently(&self.path, read_with_faults) {
            Ok(found) => {
                let (value, row_faults) = found.unzip();
                self.value = value;
                self.row_faults = row_faults.unwrap_or_default();
                self.fault = None;
            }
            Err(fault) => {
                self.fault = Some(fault.clone());
                return Err(fault);
            }
        }
        if !was_just_written {
            self.stamps = Some(before);
        }
        self.value
            .as_ref()
            .ok_or_else(|| io::Error::other("the database is gone").into())
    }
}

/// The stamps of a database and of its two journals.
type Stamps = [Option<Stamp>; 3];

/// The metadata that changes when a file is written. The status time is left out, because SQLite
/// changes it when root merely opens a journal.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    modified: SystemTime,
}

impl Stamp {
    /// An empty file counts as absent, since every passing reader makes an empty journal.
    fn of(path: &Path) -> Option<Self> {
        let file = metadata(path)?;
        if file.is_file() && file.len() == 0 {
            return None;
        }
        Some(Self {
            inode: file.ino(),
            length: file.len(),
            modified: file.modified().ok()?,
        })
    }

    fn is_recent(&self) -> bool {
        self.modified
            .elapsed()
            .is_ok_and(|age| age < MTIME_RESOLUTION)
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn stamps(path: &Path) -> Stamps {
    // SQLite keeps the journals beside the target of a link.
    let Ok(real) = path.canonicalize() else {
        return [Stamp::of(path), None, None];
    };
    let [wal, rollback] = JOURNAL_SUFFIXES.map(|suffix| Stamp::of(&with_suffix(&real, suffix)));
    [Stamp::of(&real), wal, rollback]
}

/// The first bytes of each journal that exists. They change whenever the journal starts over, and
/// not when it grows.
type JournalHeaders = [Option<[u8; 32]>; 2];

fn journal_headers(database: &Path) -> JournalHeaders {
    JOURNAL_SUFFIXES.map(|suffix| {
        let (mut journal, _) = open(&with_suffix(database, suffix)).ok()?;
        let mut header = [0; 32];
        journal.read_exact(&mut header).ok()?;
        Some(header)
    })
}

/// The result of one attempt to read a database without locking it.
enum Attempt<T> {
    Read(T),
    /// There is no such file.
    Absent,
    /// The owner wrote during the attempt, so what was read may be torn.
    Interrupted,
}

/// Runs `read` on one consistent state of the database. Returns `None` when there is no such file.
fn read_consistently<T>(
    path: &Path,
    read: impl Fn(&Tables) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    let last_attempt = retry(
        BUSY_TIMEOUT,
        Duration::from_millis(2),
        || try_read(path, &read),
        |attempt| !matches!(attempt, Ok(Attempt::Interrupted)),
    );
    match last_attempt? {
        Attempt::Read(value) => Ok(Some(value)),
        Attempt::Absent => Ok(None),
        Attempt::Interrupted => {
            Err(io::Error::other("another program keeps changing the database").into())
        }
    }
}

fn try_read<T>(
    path: &Path,
    read: impl Fn(&Tables) -> Result<T, Fault>,
) -> Result<Attempt<T>, Fault> {
    let (path, length) = match real_path_and_length(path) {
        Err(error) if is_absent(&error) => return Ok(Attempt::Absent),
        found => found?,
    };
    let stamp = Stamp::of(&path);
    let headers = journal_headers(&path);
    if headers == [None; 2] {
        // `immutable` tells SQLite to take no lock and to make no journal.
        let value = Tables::open(&path, "mode=ro&immutable=1").and_then(|tables| read(&tables));
        if Stamp::of(&path) != stamp {
            return Ok(Attempt::Interrupted);
        }
        return value.map(Attempt::Read);
    }
    if length > COPY_LIMIT {
        return read(&Tables::open(&path, "mode=ro")?).map(Attempt::Read);
    }
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("copy");
    let copied = copy_with_journals(&path, &copy, &headers);
    // This check comes before the copy's own error, since the owner may have removed its journal.
    if Stamp::of(&path) != stamp || journal_headers(&path) != headers {
        return Ok(Attempt::Interrupted);
    }
    copied?;
    read(&Tables::open(&copy, "mode=rw")?).map(Attempt::Read)
}

fn real_path_and_length(path: &Path) -> io::Result<(PathBuf, u64)> {
    let (_, length) = open(path)?;
    Ok((path.canonicalize()?, length))
}

fn copy_with_journals(from: &Path, to: &Path, headers: &JournalHeaders) -> io::Result<()> {
    copy_file(from, to)?;
    for (suffix, header) in JOURNAL_SUFFIXES.iter().zip(headers) {
        if header.is_some() {
            copy_file(&with_suffix(from, suffix), &with_suffix(to, suffix))?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, _) = open(from)?;
    io::copy(&mut source, &mut fs::File::create(to)?)?;
    Ok(())
}
