//! Locks that are shared with other programs, and locks among wavedeck's own processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::age;
use super::write::{LastPageWrite, Replacement};
use super::{Durability, open, retry};

/// How long to wait for another holder to release a lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3);
const LOCK_RETRY_PAUSE: Duration = Duration::from_millis(2);

/// Waits for a lock. `try_lock` returns whether it took the lock, and an error from it ends the wait.
pub(super) fn acquire(lock: &Path, try_lock: impl FnMut() -> io::Result<bool>) -> io::Result<()> {
    let is_done = |result: &io::Result<bool>| !matches!(result, Ok(false));
    let is_taken = retry(LOCK_TIMEOUT, LOCK_RETRY_PAUSE, try_lock, is_done)?;
    if !is_taken {
        let cause = format!("another program has the lock {}; try again", lock.display());
        return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
    }
    Ok(())
}

/// Tells one holder's lock from the next holder's at the same path.
#[derive(Debug, PartialEq)]
struct LockId {
    inode: u64,
    /// Seconds and nanoseconds.
    ctime: (i64, i64),
}

impl LockId {
    /// `None` when nobody holds the lock.
    fn of(lock: &Path) -> Option<Self> {
        let metadata = lock.metadata().ok()?;
        Some(Self {
            inode: metadata.ino(),
            ctime: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

/// Whether a file was last written more than `limit` ago.
pub(super) fn is_older(path: &Path, limit: Duration) -> bool {
    age(path).is_some_and(|age| age > limit)
}

/// Removes a lock if its holder has abandoned it.
pub(super) fn remove_if_abandoned(
    lock: &Path,
    is_abandoned: impl Fn(&Path) -> bool,
    remove: impl Fn(&Path) -> io::Result<()>,
) {
    let examined = LockId::of(lock);
    if examined.is_none() || !is_abandoned(lock) {
        return;
    }
    // Waiters take turns here, or the second would remove the lock that the first had just taken.
    let _folder_lock = lock.parent().map(lock_folder);
    // The lock may have passed to a new holder while it was being examined.
    if LockId::of(lock) == examined {
        _ = remove(lock);
    }
}

/// The lock that Node programs take on a file: a folder named `<file>.lock`. Dropping releases it.
#[derive(Debug)]
pub struct DirLock {
    file: PathBuf,
    lock: PathBuf,
    id: Option<LockId>,
}

impl DirLock {
    /// The age at which every user of this lock takes it for abandoned.
    const ABANDONED_AFTER: Duration = Duration::from_secs(10);

    /// Waits for the lock on `file`.
    pub fn on(file: &Path) -> io::Result<Self> {
        let lock = file.with_added_extension("lock");
        let is_abandoned = |lock: &Path| is_older(lock, Self::ABANDONED_AFTER);
        acquire(&lock, || match super::create_dir(&lock) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                remove_if_abandoned(&lock, is_abandoned, |lock| fs::remove_dir(lock));
                Ok(false)
            }
            Err(error) => Err(error),
        })?;
        Ok(Self {
            file: file.to_owned(),
            id: LockId::of(&lock),
            lock,
        })
    }

    fn is_still_held(&self) -> bool {
        LockId::of(&self.lock) == self.id
    }

    /// A process that is suspended for long enough loses its lock. What it read under the lock is
    /// then out of date, so it must not write.
    fn ensure_still_held(&self) -> io::Result<()> {
        if !self.is_still_held() {
            return Err(io::Error::other("another program took the lock over"));
        }
        Ok(())
    }

    /// Replaces the locked file, and releases the lock.
    pub fn replace(self, content: &[u8]) -> io::Result<()> {
        let replacement = Replacement::prepare(&self.file, content, Durability::Cached)?;
        self.ensure_still_held()?;
        replacement.commit()
    }

    /// Changes the locked JSON file from `old` to the longer `new`, in place where that is safe.
    ///
    /// Writing in place matters for inboxes. Claude Code resolves an inbox's path before it takes the
    /// lock, and takes a file that is replaced at that moment for missing. Its own message then fails,
    /// or messages that it has delivered are delivered again.
    ///
    /// The file is still replaced when the change crosses a 4 KiB page boundary, because a kill could
    /// cut that write in two. A reader that takes no lock can catch a write in place half done, and
    /// Claude Code then finds the message at its next look.
    pub fn extend(self, old: &[u8], new: &[u8]) -> io::Result<()> {
        let Some(write) = LastPageWrite::between(old, new) else {
            return self.replace(new);
        };
        self.ensure_still_held()?;
        write.apply(&self.file)
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        if self.is_still_held() {
            _ = fs::remove_dir(&self.lock);
        }
    }
}

/// Keeps other wavedeck processes out of a folder until the result is dropped. It writes nothing.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    acquire(folder, || match handle.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    })?;
    Ok(handle)
}

/// Whether the process that made this file with `create_new` still holds its lock.
pub fn is_locked(path: &Path) -> bool {
    let Ok((file, _)) = open(path) else {
        return false;
    };
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_holder_that_lost_its_lock_writes_nothing_and_leaves_the_new_one() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.json");
        let lock = folder.path().join("a.json.lock");
        let ours = DirLock::on(&file).unwrap();
        let theirs = folder.path().join("theirs");
        fs::create_dir(&theirs).unwrap();
        fs::rename(&theirs, &lock).unwrap();

        assert!(ours.replace(b"late").is_err());
        assert_eq!(Vec::from_iter(crate::files::list(folder.path())), [lock]);
    }

    #[test]
    fn a_file_is_extended_in_place_only_within_its_last_page() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.json");
        let list = |length: usize| format!("[{}]", "1".repeat(length - 2));
        let cases = [
            (list(2), list(4096), true),
            (list(2), list(4097), false),
            (list(4096), list(4097), false),
            (list(4097), list(8192), true),
            (list(4097).replacen('1', "2", 1), list(5000), false),
            (list(9), list(8), false),
            (String::new(), list(9), false),
        ];
        for (old, new, is_in_place) in cases {
            fs::write(&file, &old).unwrap();
            let held = File::open(&file).unwrap();
            DirLock::on(&file)
                .unwrap()
                .extend(old.as_bytes(), new.as_bytes())
                .unwrap();
            assert_eq!(fs::read_to_string(&file).unwrap(), new);
            assert_eq!(
                held.metadata().unwrap().nlink() == 1,
                is_in_place,
                "{} to {}",
                old.len(),
                new.len()
            );
        }
    }

    #[test]
    fn a_file_that_was_changed_without_the_lock_is_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.json");
        fs::write(&file, "[]").unwrap();
        assert!(
            DirLock::on(&file)
                .unwrap()
                .extend(b"[1]", b"[1,2]")
                .is_err()
        );
        assert_eq!(fs::read(&file).unwrap(), b"[]");
    }

    #[test]
    fn a_lock_that_changes_hands_while_it_is_judged_is_not_reclaimed() {
        let folder = tempfile::tempdir().unwrap();
        let [lock, next] = ["lock", "next"].map(|name| folder.path().join(name));
        fs::create_dir(&lock).unwrap();
        fs::create_dir(&next).unwrap();
        remove_if_abandoned(
            &lock,
            |lock| fs::rename(&next, lock).is_ok(),
            |lock| fs::remove_dir(lock),
        );
        assert!(lock.exists());
    }
}
