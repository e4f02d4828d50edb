//! What is kept of each check's runs in each checkout.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::path_digest;
use crate::files;
use crate::model::{Check, CheckResult, Digest, Time};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    /// It is left set by a runner that was killed, so it counts only while the lock is held.
    pub running_since: Option<Time>,
    pub last: Option<Arc<CheckResult>>,
}

/// The files of one check in one checkout. A check whose command changes starts afresh.
pub struct ResultFiles {
    pub record: PathBuf,
    lock: PathBuf,
}

impl ResultFiles {
    pub fn of(results: &Path, check: &Check, checkout: &Path) -> Self {
        let checkout = path_digest(checkout).0.to_string();
        let key = Digest::of([&*check.name, &check.command, &checkout]).0;
        Self {
            record: results.join(format!("{key:016x}.json")),
            lock: results.join(format!("{key:016x}.lock")),
        }
    }

    pub fn read(&self) -> Record {
        load(&self.record).unwrap_or_default()
    }

    pub fn write(&self, record: &Record) -> io::Result<()> {
        files::save_json(&self.record, record)
    }

    /// `None` while another process has the lock, which lasts until the result is dropped.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        files::ensure_file(&self.lock)?;
        let (file, _) = files::open(&self.lock)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_locked(&self) -> bool {
        files::is_locked(&self.lock)
    }
}

/// A file that cannot be read counts as absent, which never passes anything.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    files::load_json(path).ok()?
}
