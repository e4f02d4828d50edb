//! Whether a dashboard supervises a run. Each dashboard keeps a file locked in the run's folder.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::DashboardState;
use super::folder::{DASHBOARD_LOCKS, HoldFolder, RunConfig, remove};
use crate::files::{self, Durability, process};
use crate::model::Digest;

const LOCK_EXTENSION: &str = "seat";
const SUPERVISED: &str = "supervised";

/// Containers that share the hold folder use the same pids, so a process's name includes its
/// pid namespace.
fn namespace_suffix() -> String {
    let namespace = process::namespace().unwrap_or_default();
    format!("@{}", Digest::of([&*namespace]).short_id('n'))
}

/// The name under which this process keeps a lock file.
pub(super) fn own_process_name() -> String {
    format!("{}{}", std::process::id(), namespace_suffix())
}

/// The pid of the process that a lock file is named after, if it is in our pid namespace.
fn local_pid(lock: &Path) -> Option<u32> {
    let name = lock.file_stem()?.to_str()?;
    name.strip_suffix(&namespace_suffix())?.parse().ok()
}

fn state_of(lock: &Path) -> DashboardState {
    if files::is_locked(lock) && !local_pid(lock).is_some_and(process::is_suspended) {
        DashboardState::Present
    } else if lock.exists() {
        DashboardState::Lost
    } else {
        DashboardState::Absent
    }
}

impl HoldFolder {
    fn lock_path(&self, name: &str) -> PathBuf {
        self.path(DASHBOARD_LOCKS)
            .join(format!("{name}.{LOCK_EXTENSION}"))
    }

    fn lock_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        files::list(&self.path(DASHBOARD_LOCKS)).filter(|lock| {
            lock.extension()
                .is_some_and(|found| found == LOCK_EXTENSION)
        })
    }

    pub fn dashboard_state(&self) -> DashboardState {
        let states = self.lock_files().map(|lock| state_of(&lock));
        states.max().unwrap_or(DashboardState::Absent)
    }

    pub(super) fn has_other_dashboard(&self) -> bool {
        let own = self.lock_path(&own_process_name());
        self.lock_files()
            .any(|lock| lock != own && state_of(&lock) == DashboardState::Present)
    }

    /// Whether the run's own lock files say if it is supervised. Until they do, the run is
    /// supervised by any dashboard that covers it.
    pub fn was_ever_supervised(&self) -> bool {
        self.path(SUPERVISED).exists()
    }

    fn record_supervision(&self) -> io::Result<()> {
        files::replace(&self.path(SUPERVISED), b"", Durability::Cached)
    }

    pub(super) fn has_own_lock(&self) -> bool {
        self.lock_path(&own_process_name()).exists()
    }

    /// Makes this process a dashboard of the run, for as long as the result is kept.
    pub(super) fn attach(&self, config: &RunConfig) -> io::Result<File> {
        self.create(config)?;
        self.hold_all_gates(config.holds.gates)?;
        let path = self.lock_path(&own_process_name());
        let lock = match files::create_new(&path, b"") {
            // A lost dashboard had this pid.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let lock = File::open(path)?;
                lock.try_lock()?;
                lock
            }
            made => made?,
        };
        self.record_supervision()?;
        // Lost dashboards' files go only now, so that no plan can slip through in between.
        self.remove_lost_locks();
        Ok(lock)
    }

    /// Does for a suspended dashboard what it would have done on seeing the run. The lock
    /// file is left unlocked, so the dashboard counts as lost.
    pub fn attach_lost_dashboard(&self, config: &RunConfig) -> io::Result<()> {
        self.create(config)?;
        self.hold_all_gates(config.holds.gates)?;
        files::replace(&self.lock_path("lost"), b"", Durability::Cached)?;
        self.record_supervision()
    }

    /// Ends this process's supervision on purpose, and that of lost dashboards with it.
    pub(super) fn detach(&self) {
        _ = fs::remove_file(self.lock_path(&own_process_name()));
        self.remove_lost_locks();
    }

    /// Ends every dashboard's supervision.
    pub(super) fn detach_all(&self) -> io::Result<()> {
        self.record_supervision()?;
        for lock in self.lock_files() {
            remove(&lock)?;
        }
        Ok(())
    }

    fn remove_lost_locks(&self) {
        for lock in self.lock_files() {
            if !files::is_locked(&lock) {
                _ = fs::remove_file(lock);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::Client;
    use super::*;

    #[test]
    fn a_dashboard_that_ends_without_detaching_is_lost() {
        let client = Client::new();
        let run = client.run(1);
        assert_eq!(run.dashboard_state(), DashboardState::Absent);
        let lock = run.attach(&run.run_config().unwrap()).unwrap();
        assert_eq!(run.dashboard_state(), DashboardState::Present);
        lock.unlock().unwrap();
        assert_eq!(run.dashboard_state(), DashboardState::Lost);
        run.detach();
        assert_eq!(run.dashboard_state(), DashboardState::Absent);
        assert!(run.was_ever_supervised());
    }

    #[test]
    fn a_dashboard_takes_over_from_a_lost_one() {
        let client = Client::new();
        let run = client.run(1);
        let config = run.run_config().unwrap();
        run.attach_lost_dashboard(&config).unwrap();
        assert_eq!(run.dashboard_state(), DashboardState::Lost);
        let _lock = run.attach(&config).unwrap();
        assert_eq!(run.lock_files().count(), 1);
        assert_eq!(run.dashboard_state(), DashboardState::Present);
    }

    #[test]
    fn a_pid_from_another_namespace_is_not_looked_up() {
        let own = format!("{}.seat", own_process_name());
        assert_eq!(local_pid(own.as_ref()), Some(std::process::id()));
        assert_eq!(local_pid("7@nother0.seat".as_ref()), None);
    }
}
