//! The convoy engine's process: whether it is running, and ending it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::files::Row;
use crate::files::process::{self, Handle};
use crate::model::{Member, MemberState, PartId, Receipt, Stage, Time};
use crate::sources::fields::Fields;

/// The member that stands for the engine, and the sender of its events.
pub const NAME: &str = "convoy";
/// The engine writes a heartbeat every ten seconds. OpenCastle counts it as dead after this long.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(60);
/// No new engine starts until the last heartbeat is this old.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// The row of `engine_lock`, which exists while an engine runs and after one is killed.
pub struct EngineLock {
    pub pid: u32,
    pub heartbeat: Time,
}

impl EngineLock {
    pub fn from_row(row: &Row) -> Option<Self> {
        Some(Self {
            pid: row.integer("pid")?,
            heartbeat: row.time(&["last_heartbeat"])?,
        })
    }

    /// A status of `running` proves nothing, because an engine that is killed leaves it behind. So
    /// this needs a recent heartbeat and, where processes can be seen, the engine's process.
    pub fn is_running(&self, now: Time) -> bool {
        now - self.heartbeat < HEARTBEAT_TIMEOUT
            && (!process::is_observable() || process::start_time(self.pid).is_some())
    }

    /// Anyone can write a pid into the row, so the process must also have the database open.
    fn is_identified(&self, database: &Path) -> bool {
        self.pid != std::process::id() && process::has_open(self.pid, database)
    }

    /// The running engine as a member of the team.
    pub fn member(&self, team: PartId, database: &Path) -> Member {
        let mut member = Member::new(NAME.into(), team, MemberState::Working);
        member.role = Some("engine".into());
        member.last_seen = Some(self.heartbeat);
        member.controls.by_signal = self.is_identified(database);
        member.controls.end_warning = Some(
            "The engine starts no more tasks. In OpenCastle 0.31 the agents that it has started \
             run on, and their work is thrown away when the convoy is resumed.",
        );
        member
    }

    pub fn end(&self, database: &Path) -> anyhow::Result<Receipt> {
        // The process is identified once its handle is open, in case its pid has been reused.
        let handle = Handle::open(self.pid).context("the engine has gone")?;
        ensure!(
            self.is_identified(database),
            "no process can be identified as the engine"
        );
        let has_exited = handle.terminate().context("cannot signal the engine")?;
        let stage = if has_exited {
            Stage::Done
        } else {
            Stage::Recorded
        };
        Ok(Receipt::new(Some(NAME.into()), stage))
    }
}
