//! The convoy engine's process: whether it is running, and ending it.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use crate::files::Row;
use crate::files::process::{self, Process};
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
            && (!process::is_observable() || process::is_running(self.pid))
    }

    /// Anyone can write a pid into the row, so the process must also be OpenCastle's command, at
    /// work in the project that has this database.
    fn identify(&self, database: &Path) -> Option<Process> {
        let process = Process::of(self.pid)?;
        let project = database.parent()?.parent()?.canonicalize().ok()?;
        let is_engine = process.working_folder()?.starts_with(project)
            && process.has_command_line(runs_opencastle)
            && process::is_in_our_namespace(self.pid);
        is_engine.then_some(process)
    }

    /// The running engine as a member of the team.
    pub fn member(&self, part: PartId, database: &Path) -> Member {
        let mut member = Member::new(NAME.into(), part, MemberState::Working);
        member.role = Some("engine".into());
        member.last_seen = Some(self.heartbeat);
        member.controls.by_signal = self.identify(database).is_some();
        member.controls.end_warning = Some(
            "The engine starts no more tasks. In OpenCastle 0.31 the agents that it has started \
             run on, and their work is thrown away when the convoy is resumed.",
        );
        member
    }

    pub fn end(&self, database: &Path) -> anyhow::Result<Receipt> {
        let engine = self
            .identify(database)
            .context("no process can be identified as the engine")?;
        let has_exited = engine.terminate().context("cannot signal the engine")?;
        let stage = if has_exited {
            Stage::Done
        } else {
            Stage::Recorded
        };
        Ok(Receipt::new(Some(NAME.into()), stage))
    }
}

/// Node runs the command, either through npm's link to it or as the file in its package.
fn runs_opencastle(command_line: &[OsString]) -> bool {
    let mut words = command_line.iter().skip(1);
    let script = words.find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    script.map(Path::new).is_some_and(|script| {
        script.ends_with("opencastle") || script.ends_with("opencastle/bin/cli.mjs")
    })
}
