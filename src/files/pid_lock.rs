//! Lock files that hold their owner's process id, as AgileFlow makes them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::lock::{acquire, is_older, remove_if_abandoned};
use super::{create_new, read_text};

/// A lock file that this process has made. Dropping it removes the file.
#[derive(Debug)]
pub struct PidLock(PathBuf);

impl PidLock {
    /// Waits for `<file>.lock`. A lock whose process has died is taken over.
    pub fn on(file: &Path) -> io::Result<Self> {
        let content = format!("{}\n", std::process::id());
        Self::take(file.with_added_extension("lock"), &content, has_dead_holder)
    }

    /// Waits for a lock that is taken over once it is older than `expiry`, whoever holds it.
    pub fn leased(lock: PathBuf, expiry: Duration) -> io::Result<Self> {
        let content = format!(r#"{{"pid":{}}}"#, std::process::id());
        Self::take(lock, &content, |lock| is_older(lock, expiry))
    }

    fn take(
        lock: PathBuf,
        content: &str,
        is_abandoned: impl Fn(&Path) -> bool,
    ) -> io::Result<Self> {
        // The file must appear with its content, because AgileFlow takes over a lock that is empty.
        acquire(&lock, || match create_new(&lock, content.as_bytes()) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                remove_if_abandoned(&lock, &is_abandoned, |lock| fs::remove_file(lock));
                Ok(false)
            }
            Err(error) => Err(error),
        })?;
        Ok(Self(lock))
    }
}

fn has_dead_holder(lock: &Path) -> bool {
    match holder(lock) {
        Some(pid) => test_kill_process(pid) == Err(Errno::SRCH),
        // AgileFlow makes the file before it writes its pid, so a new lock may still be empty.
        None => is_older(lock, Duration::from_secs(1)),
    }
}

fn holder(lock: &Path) -> Option<Pid> {
    let text = read_text(lock).ok().flatten()?;
    let pid: u32 = text.trim().parse().ok()?;
    Pid::from_raw(pid.try_into().ok()?)
}

impl Drop for PidLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}
