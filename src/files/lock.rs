//! Locks shared with other programs, and among wavedeck's own processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::folder::age;
use super::write::{LastPage, replacement};
use super::{Durability, open};

const PATIENCE: Duration = Duration::from_secs(3);

/// Tries until `attempt` succeeds, fails, or patience runs out.
pub(super) fn acquire(
    lock: &Path,
    mut attempt: impl FnMut() -> io::Result<bool>,
) -> io::Result<()> {
    let started = Instant::now();
    while !attempt()? {
        if started.elapsed() > PATIENCE {
            let cause = format!("another program is holding the lock {}", lock.display());
            return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

/// Tells one holder's lock from the next one's in the same place.
pub(super) fn stamp(lock: &Path) -> Option<(u64, i64, i64)> {
    lock.metadata()
        .ok()
        .map(|lock| (lock.ino(), lock.ctime(), lock.ctime_nsec()))
}

pub(super) fn is_older(path: &Path, limit: Duration) -> bool {
    age(path).is_some_and(|age| age > limit)
}

/// Removes a lock that has been abandoned. Those who wait for it take turns at this, or the
/// second would remove the lock that the first had just taken.
pub(super) fn reclaim(
    lock: &Path,
    is_abandoned: impl Fn(&Path) -> bool,
    remove: impl Fn(&Path) -> io::Result<()>,
) {
    // A holder may also finish, and another take its place, while it is being judged.
    let judged = stamp(lock);
    if judged.is_some() && is_abandoned(lock) {
        let _turn = lock.parent().map(exclusive);
        if stamp(lock) == judged {
            _ = remove(lock);
        }
    }
}

/// The lock that Node programs take on a file: a folder named `<file>.lock`.
#[derive(Debug)]
pub struct DirLock {
    file: PathBuf,
    lock: PathBuf,
    taken: Option<(u64, i64, i64)>,
}

impl DirLock {
    /// The age at which every user of this lock takes it for abandoned.
    const STALE: Duration = Duration::from_secs(10);

    pub fn on(file: &Path) -> io::Result<Self> {
        let lock = file.with_added_extension("lock");
        acquire(&lock, || match super::create_dir(&lock) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                reclaim(
                    &lock,
                    |lock| is_older(lock, Self::STALE),
                    |lock| fs::remove_dir(lock),
                );
                Ok(false)
            }
            made => made.map(|()| true),
        })?;
        Ok(Self {
            file: file.to_owned(),
            taken: stamp(&lock),
            lock,
        })
    }

    /// A process that is suspended for long enough loses its lock, and what it read is then out of date.
    fn is_ours(&self) -> bool {
        stamp(&self.lock) == self.taken
    }

    fn confirm(&self) -> io::Result<()> {
        if self.is_ours() {
            Ok(())
        } else {
            Err(io::Error::other("another program took the lock over"))
        }
    }

    /// Replaces the file that is locked.
    pub fn replace(self, content: &[u8]) -> io::Result<()> {
        let (file, target) = replacement(&self.file, content, Durability::Cached)?;
        self.confirm()?;
        Ok(_ = file.persist(target)?)
    }

    /// Lengthens the JSON file that is locked, in place if that is safe. Claude Code resolves an
    /// inbox's path before it asks for the lock, and takes one that is replaced just then for missing:
    /// its own message then fails, or those that it has delivered are delivered again.
    pub fn extend(self, old: &[u8], new: &[u8]) -> io::Result<()> {
        let Some(page) = LastPage::between(old, new) else {
            return self.replace(new);
        };
        self.confirm()?;
        page.write(&self.file)
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        if self.is_ours() {
            _ = fs::remove_dir(&self.lock);
        }
    }
}

/// Keeps other wavedeck processes out of a folder until dropped. It leaves nothing on disk.
pub fn exclusive(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    acquire(folder, || match handle.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    })?;
    Ok(handle)
}

/// Whether the process that made this file with `create_new` still has it.
pub fn is_locked(path: &Path) -> bool {
    open(path)
        .is_ok_and(|(file, _)| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_holder_that_lost_its_lock_writes_nothing_and_leaves_the_new_one() {
        let folder = tempfile::tempdir().unwrap();
        let (file, lock) = (
            folder.path().join("a.json"),
            folder.path().join("a.json.lock"),
        );
        let (ours, theirs) = (DirLock::on(&file).unwrap(), folder.path().join("theirs"));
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
        [&lock, &next]
            .into_iter()
            .try_for_each(fs::create_dir)
            .unwrap();
        reclaim(
            &lock,
            |lock| fs::rename(&next, lock).is_ok(),
            |lock| fs::remove_dir(lock),
        );
        assert!(lock.exists());
    }
}
