//! The mod: a small module that Claude Code loads into each session, and that runs `wavedeck relay`.
//! Its source is in `assets/mod`, and `hook/relay.rs` answers it.
//!
//! ```text
//! <holds>/mod/
//!     <transcript>.json              the client's latest figures for the agent that has this transcript
//!     <session>.<pid>.wavedeck-wake  the client watches this, and a change says that a message waits
//!     reasons/<digest>               why the client is about to prompt for a call, until the hook takes it
//! ```

mod figures;
mod install;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use install::{ModFolder, checkup};

use super::Layout;
use crate::files::{self, Durability};
use crate::model::{Digest, Text};

/// How the client begins a prompt that the mod submits.
pub const PROMPT_OPENING: &str = "The wavedeck plugin sent a message:";

const SESSIONS_KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The hook runs for a prompt just after the mod does.
const REASONS_KEPT_FOR: Duration = Duration::from_secs(60);

/// What the mod has told wavedeck.
#[derive(Clone, Debug)]
pub struct ModRecords {
    folder: PathBuf,
}

impl ModRecords {
    pub fn new(layout: &Layout) -> Self {
        Self {
            folder: layout.holds().join("mod"),
        }
    }

    /// Makes the file that a session is to watch for messages.
    pub fn listen(&self, session: &str, pid: u32) -> io::Result<PathBuf> {
        files::private_dir(&self.folder)?;
        files::remove_older_than(&self.folder, SESSIONS_KEPT_FOR);
        let path = self.wake_path(session, pid)?;
        files::ensure_file(&path)?;
        Ok(path)
    }

    /// The file that wakes a session, if its process has asked for one.
    pub fn wake_file(&self, session: &str, pid: u32) -> Option<PathBuf> {
        self.wake_path(session, pid)
            .ok()
            .filter(|path| path.exists())
    }

    fn wake_path(&self, session: &str, pid: u32) -> io::Result<PathBuf> {
        files::safe_join(&self.folder, &format!("{session}.{pid}.wavedeck-wake"))
    }

    /// Leaves the client's reason for a prompt, which the client does not give to the hook.
    pub fn leave_reason(&self, call: Digest, reason: &str) -> io::Result<()> {
        let folder = self.folder.join("reasons");
        files::private_dir(&folder)?;
        files::remove_older_than(&folder, REASONS_KEPT_FOR);
        files::replace(
            &self.reason_path(call),
            reason.as_bytes(),
            Durability::Cached,
        )
    }

    pub fn take_reason(&self, call: Digest) -> Option<Text> {
        let path = self.reason_path(call);
        let age = files::modified(&path)?.elapsed().unwrap_or_default();
        let reason = files::read_text(&path).ok()??;
        _ = std::fs::remove_file(path);
        (age < REASONS_KEPT_FOR).then(|| Text::line(&reason))
    }

    fn reason_path(&self, call: Digest) -> PathBuf {
        self.folder.join(format!("reasons/{:016x}", call.0))
    }

    fn folder(&self) -> &Path {
        &self.folder
    }
}
