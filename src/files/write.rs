//! Writes that leave a file whole, whenever they are interrupted.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::folder::age;
use super::owner::match_owner;
use super::read_bytes;

const UNFINISHED_LINE: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// Survives a power cut. For the user's own documents.
    Synced,
    /// For files that end with a running team, and are written under a lock that must be brief.
    Cached,
}

/// `folder/name`, unless the name would lead anywhere else.
pub fn child(folder: &Path, name: &str) -> io::Result<PathBuf> {
    if Path::new(name).file_name().is_some_and(|part| part == name) {
        Ok(folder.join(name))
    } else {
        Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("{name:?} cannot be a file name"),
        ))
    }
}

/// Otherwise a write past the limit on file size ends the process, with its lock held.
fn survive_size_limit() {
    static SURVIVE: Once = Once::new();
    SURVIVE.call_once(|| {
        _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())
    });
}

/// The mode is honoured even by a user or a rename that the system would let through.
fn refuse_read_only(file: &Metadata) -> io::Result<()> {
    if file.permissions().readonly() {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "the file is read-only",
        ));
    }
    Ok(())
}

/// The name is hidden and has no extension that a reader of the folder would pick up.
fn staged(target: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    survive_size_limit();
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
    let (file, target) = replacement(path, content, durability)?;
    Ok(_ = file.persist(target)?)
}

pub(super) fn replacement(
    path: &Path,
    content: &[u8],
    durability: Durability,
) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = if path.is_symlink() {
        fs::canonicalize(path)?
    } else {
        path.to_owned()
    };
    let file = staged(&target, content)?;
    if let Ok(old) = fs::metadata(&target) {
        refuse_read_only(&old)?;
        file.as_file().set_permissions(old.permissions())?;
    }
    if durability == Durability::Synced {
        file.as_file().sync_all()?;
    }
    Ok((file, target))
}

/// A change that a JSON file can take in place and stay whole: a signal cuts a write short
/// only between pages, and this one lies within the file's last.
pub(super) struct LastPage<'a> {
    start: u64,
    old_length: u64,
    content: &'a [u8],
}

impl<'a> LastPage<'a> {
    /// The smallest that any system has.
    const SIZE: usize = 4096;

    pub fn between(old: &[u8], new: &'a [u8]) -> Option<Self> {
        let (kept, content) = new.split_at(new.len().checked_sub(1)? / Self::SIZE * Self::SIZE);
        // Whoever has just made an empty file is about to write at its start.
        let fits = (1..=new.len()).contains(&old.len()) && old.starts_with(kept);
        fits.then_some(Self {
            start: kept.len() as u64,
            old_length: old.len() as u64,
            content,
        })
    }

    pub fn write(self, path: &Path) -> io::Result<()> {
        survive_size_limit();
        refuse_read_only(&fs::metadata(path)?)?;
        let file = OpenOptions::new().write(true).open(path)?;
        if file.metadata()?.len() != self.old_length {
            return Err(io::Error::other(
                "a program that takes no lock has just changed it",
            ));
        }
        // The room is taken with blanks first, so that a full disk leaves no half of the change.
        let room = vec![b' '; (self.start + self.content.len() as u64 - self.old_length) as usize];
        file.write_all_at(&room, self.old_length)
            .inspect_err(|_| _ = file.set_len(self.old_length))?;
        file.write_all_at(self.content, self.start)
    }
}

/// Changes a document whose other writers take no lock. If one of them gets in while the new
/// version is being prepared, the change is made again on top of theirs.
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
        let (file, target) = replacement(path, &change(&before)?, Durability::Synced)?;
        if read()? == before {
            return Ok(_ = file.persist(target).map_err(io::Error::from)?);
        }
    }
    Err(io::Error::other("another program keeps changing the file").into())
}

/// Makes a file appear whole and already locked, or fails with `AlreadyExists`.
/// The lock lasts until the result is dropped or the process dies.
pub fn create_new(path: &Path, content: &[u8]) -> io::Result<File> {
    let file = staged(path, content)?;
    file.as_file().lock()?;
    Ok(file.persist_noclobber(path)?)
}

/// Appends a line to an existing log in one write, on a line of its own.
pub fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().read(true).append(true).open(path)?;
    let is_mid_line = |file: &File| {
        let mut last = [b'\n'];
        file.metadata()?
            .len()
            .checked_sub(1)
            .map_or(Ok(()), |offset| file.read_exact_at(&mut last, offset))?;
        io::Result::Ok(last != [b'\n'])
    };
    // A line that someone is writing just now is given a moment to end, since ours would split it.
    let started = Instant::now();
    let is_fresh = || age(path).is_some_and(|age| age < UNFINISHED_LINE);
    while is_mid_line(&file)? && is_fresh() && started.elapsed() < UNFINISHED_LINE * 2 {
        std::thread::sleep(Duration::from_millis(5));
    }
    let lead = if is_mid_line(&file)? { "\n" } else { "" };
    file.write_all(format!("{lead}{line}\n").as_bytes())
}
