//! Writes that leave a file whole, whenever they are interrupted.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::folder::age;
use super::owner::match_owner;
use super::{read_bytes, retry};

/// Whether a write waits for the disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// The write survives a power cut. It is for the user's own documents.
    Synced,
    /// The write does not wait. It is for a running team's files, whose locks must be held briefly.
    Cached,
}

/// `folder/name`. It fails for a name such as `..` or `a/b`, which would lead anywhere else.
pub fn safe_join(folder: &Path, name: &str) -> io::Result<PathBuf> {
    if Path::new(name).file_name() != Some(name.as_ref()) {
        let cause = format!("{name:?} cannot be a file name");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    }
    Ok(folder.join(name))
}

/// Makes a write past the limit on file size fail with an error. By default the signal for it ends
/// the process, which would leave its lock behind.
fn catch_size_limit_signal() {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    });
}

/// Honours a read-only mode even where the system would not: for root, and for a rename over the file.
fn ensure_writable(metadata: &Metadata) -> io::Result<()> {
    if metadata.permissions().readonly() {
        let kind = io::ErrorKind::PermissionDenied;
        return Err(io::Error::new(kind, "the file is read-only"));
    }
    Ok(())
}

/// Writes `content` to a temporary file in the folder of `target`. The file is hidden and has no
/// known extension, so that other readers of the folder pass over it.
fn write_temporary(target: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    catch_size_limit_signal();
    let folder = target.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new()
        .prefix(".wavedeck.tmp.")
        .tempfile_in(folder)?;
    match_owner(file.as_file(), target)?;
    file.as_file_mut().write_all(content)?;
    Ok(file)
}

/// Replaces a file in one step, keeping its mode and any symlink to it. It makes no folder.
pub fn replace(path: &Path, content: &[u8], durability: Durability) -> io::Result<()> {
    Replacement::prepare(path, content, durability)?.commit()
}

/// A file's new content, written beside it. Dropping this without `commit` changes nothing.
pub(super) struct Replacement {
    temporary: NamedTempFile,
    /// The file to replace, with any symlink resolved.
    target: PathBuf,
}

impl Replacement {
    pub fn prepare(path: &Path, content: &[u8], durability: Durability) -> io::Result<Self> {
        let target = if path.is_symlink() {
            fs::canonicalize(path)?
        } else {
            path.to_owned()
        };
        let temporary = write_temporary(&target, content)?;
        if let Ok(old) = fs::metadata(&target) {
            ensure_writable(&old)?;
            temporary.as_file().set_permissions(old.permissions())?;
        }
        if durability == Durability::Synced {
            temporary.as_file().sync_all()?;
        }
        Ok(Self { temporary, target })
    }

    pub fn commit(self) -> io::Result<()> {
        self.temporary.persist(self.target)?;
        Ok(())
    }
}

/// A change that touches only the last page of a JSON file. It is safe to make in place, because a
/// signal cuts a write short only between pages.
pub(super) struct LastPageWrite<'a> {
    /// The offset at which the last page starts.
    start: u64,
    old_length: u64,
    /// The new content of the last page.
    page: &'a [u8],
}

impl<'a> LastPageWrite<'a> {
    /// The smallest page size that any system has.
    const PAGE_BYTES: usize = 4096;

    /// The write that turns `old` into `new`, or `None` if that cannot be done within one page.
    pub fn between(old: &[u8], new: &'a [u8]) -> Option<Self> {
        // An empty file has just been made by a program that is about to write at its start.
        if old.is_empty() || new.len() < old.len() {
            return None;
        }
        let start = (new.len() - 1) / Self::PAGE_BYTES * Self::PAGE_BYTES;
        let (earlier_pages, page) = new.split_at(start);
        if !old.starts_with(earlier_pages) {
            return None;
        }
        Some(Self {
            start: start as u64,
            old_length: old.len() as u64,
            page,
        })
    }

    pub fn apply(self, path: &Path) -> io::Result<()> {
        catch_size_limit_signal();
        ensure_writable(&fs::metadata(path)?)?;
        let file = OpenOptions::new().write(true).open(path)?;
        if file.metadata()?.len() != self.old_length {
            let cause = "another program has just changed it; try again";
            return Err(io::Error::other(cause));
        }
        // The file first grows by blanks, which JSON ignores, so a full disk cannot leave half a change.
        let new_length = self.start + self.page.len() as u64;
        let blanks = vec![b' '; (new_length - self.old_length) as usize];
        if let Err(error) = file.write_all_at(&blanks, self.old_length) {
            _ = file.set_len(self.old_length);
            return Err(error);
        }
        file.write_all_at(self.page, self.start)
    }
}

/// Changes a document whose other writers take no lock. If one of them writes while the new version
/// is being prepared, `change` is applied again, at once, to what they wrote.
pub fn rewrite<E: From<io::Error>>(
    path: &Path,
    change: impl Fn(&[u8]) -> Result<Vec<u8>, E>,
) -> Result<(), E> {
    const ATTEMPTS: usize = 50;
    let read = || {
        read_bytes(path)?.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the file is gone"))
    };
    for _ in 0..ATTEMPTS {
        let before = read()?;
        let replacement = Replacement::prepare(path, &change(&before)?, Durability::Synced)?;
        if read()? == before {
            return Ok(replacement.commit()?);
        }
    }
    Err(io::Error::other("another program keeps changing the file").into())
}

/// Makes a file appear whole and already locked, or fails with `AlreadyExists`.
/// The lock lasts until the result is dropped or the process dies.
pub fn create_new(path: &Path, content: &[u8]) -> io::Result<File> {
    let file = write_temporary(path, content)?;
    file.as_file().lock()?;
    Ok(file.persist_noclobber(path)?)
}

/// Appends a line to an existing log in one write, on a line of its own.
pub fn append_line(path: &Path, line: &str) -> io::Result<()> {
    /// An unfinished line that has not grown for this long is not going to be finished.
    const WRITER_GONE_AFTER: Duration = Duration::from_millis(400);
    const PAUSE: Duration = Duration::from_millis(5);

    let mut file = OpenOptions::new().read(true).append(true).open(path)?;
    // Another program may be writing a line just now, and appending at once would split that line.
    let can_append = |is_mid_line: &io::Result<bool>| {
        let is_being_written = age(path).is_some_and(|age| age < WRITER_GONE_AFTER);
        !(matches!(is_mid_line, Ok(true)) && is_being_written)
    };
    let check_end = || ends_mid_line(&file);
    let is_mid_line = retry(WRITER_GONE_AFTER * 2, PAUSE, check_end, can_append)?;
    let separator = if is_mid_line { "\n" } else { "" };
    file.write_all(format!("{separator}{line}\n").as_bytes())
}

fn ends_mid_line(file: &File) -> io::Result<bool> {
    let Some(last_offset) = file.metadata()?.len().checked_sub(1) else {
        return Ok(false);
    };
    let mut last_byte = [0];
    file.read_exact_at(&mut last_byte, last_offset)?;
    Ok(last_byte != *b"\n")
}

/// Removes the files in a folder that have not been written for this long, as far as it can.
pub fn remove_older_than(folder: &Path, age: Duration) {
    for path in super::list(folder) {
        if super::modified(&path).and_then(|time| time.elapsed().ok()) > Some(age) {
            _ = fs::remove_file(path);
        }
    }
}
