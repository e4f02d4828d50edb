//! Locks that are a file which names its holder, as AgileFlow takes them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::lock::{acquire, is_older, reclaim};
use super::{create_new, read_text};

#[derive(Debug)]
pub struct PidLock(PathBuf);

impl PidLock {
    /// `<file>.lock`, which is abandoned once its process is dead.
    pub fn on(file: &Path) -> io::Result<Self> {
        Self::take(
            file.with_added_extension("lock"),
            &format!("{}\n", std::process::id()),
            |lock| {
                let holder = read_text(lock)
                    .ok()
                    .flatten()
                    .and_then(|text| text.trim().parse::<u32>().ok());
                match holder.and_then(|pid| Pid::from_raw(pid.try_into().ok()?)) {
                    Some(pid) => test_kill_process(pid) == Err(Errno::SRCH),
                    // Others create the file first and write their pid after.
                    None => is_older(lock, Duration::from_secs(1)),
                }
            },
        )
    }

    /// A lock that is abandoned after `term`, whoever holds it.
    pub fn leased(lock: PathBuf, term: Duration) -> io::Result<Self> {
        Self::take(
            lock,
            &format!(r#"{{"pid":{}}}"#, std::process::id()),
            |lock| is_older(lock, term),
        )
    }

    /// The file appears with its content, since others take over one that is empty.
    fn take(lock: PathBuf, holder: &str, is_abandoned: impl Fn(&Path) -> bool) -> io::Result<Self> {
        acquire(&lock, || match create_new(&lock, holder.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                reclaim(&lock, &is_abandoned, |lock| fs::remove_file(lock));
                Ok(false)
            }
            made => made.map(|_| true),
        })?;
        Ok(Self(lock))
    }
}

impl Drop for PidLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}
