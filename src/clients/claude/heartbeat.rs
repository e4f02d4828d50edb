//! Shows that the hook is running: one empty file for each session, touched at every call.
//!
//! Many things stop the client from running a hook that is in its settings, and most of them leave
//! no trace on disk. A call that ran after the last heartbeat is evidence of any of them.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::Layout;
use crate::files::{self, Durability};
use crate::model::Time;

/// Older heartbeats are deleted, so older calls prove nothing.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// A file's time is coarser than a transcript's, and the client may write a call's row just after
/// it has started the hook.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Heartbeats {
    folder: PathBuf,
}

impl Heartbeats {
    pub fn new(layout: &Layout) -> Self {
        Self {
            folder: layout.holds().join("heartbeats"),
        }
    }

    /// Records that the hook has just run for a session.
    pub fn record(&self, session: &str) -> io::Result<()> {
        let path = files::safe_join(&self.folder, session)?;
        if !path.exists() {
            files::private_dir(&self.folder)?;
            files::ensure_file(&path)?;
            files::remove_older_than(&self.folder, KEPT_FOR);
        }
        File::create(path)?.set_modified(SystemTime::now())
    }

    /// Records the permission mode under which a session's own agent has just made a call.
    pub fn record_mode(&self, session: &str, mode: &str) -> io::Result<()> {
        if self.mode(session).as_deref() == Some(mode) {
            return Ok(());
        }
        files::replace(
            &self.mode_file(session)?,
            mode.as_bytes(),
            Durability::Cached,
        )
    }

    /// The permission mode of the last call by a session's own agent.
    pub fn mode(&self, session: &str) -> Option<String> {
        files::read_text(&self.mode_file(session).ok()?).ok()?
    }

    fn mode_file(&self, session: &str) -> io::Result<PathBuf> {
        files::safe_join(&self.folder, &format!("{session}.mode"))
    }

    /// Records the size of an agent's context window, which only a hook is told. `transcript` is
    /// the name of the agent's transcript, without its extension.
    pub fn record_window(&self, transcript: &str, size: u64) -> io::Result<()> {
        if self.window(transcript) == Some(size) {
            return Ok(());
        }
        let path = self.window_file(transcript)?;
        files::replace(&path, size.to_string().as_bytes(), Durability::Cached)
    }

    pub fn window(&self, transcript: &str) -> Option<u64> {
        let text = files::read_text(&self.window_file(transcript).ok()?).ok()??;
        text.parse().ok()
    }

    fn window_file(&self, transcript: &str) -> io::Result<PathBuf> {
        files::safe_join(&self.folder, &format!("{transcript}.window"))
    }

    /// When the hook last ran for any of these sessions.
    pub fn latest<'a>(&self, sessions: impl IntoIterator<Item = &'a String>) -> Option<Time> {
        sessions
            .into_iter()
            .filter_map(|session| files::modified(&files::safe_join(&self.folder, session).ok()?))
            .map(Time::from)
            .max()
    }
}

/// What is known of the hook in one client process.
#[derive(Clone, Copy, Debug, Default)]
pub struct HookEvidence {
    pub team_started: Option<Time>,
    /// When `setup` last put the hook in the settings.
    pub installed: Option<Time>,
    pub last_heartbeat: Option<Time>,
    /// When the newest call that is known to have run was made.
    pub last_call_that_ran: Option<Time>,
}

impl HookEvidence {
    /// Whether the process ran a call that the hook should have seen, and did not.
    pub fn shows_missed_call(&self, now: Time) -> bool {
        let Some(call) = self.last_call_that_ran else {
            return false;
        };
        let expected_since = self.team_started.max(self.installed);
        let was_seen = self
            .last_heartbeat
            .is_some_and(|heartbeat| heartbeat + CLOCK_SLACK >= call);
        !was_seen && Some(call) >= expected_since && now - call < KEPT_FOR
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_that_the_hook_should_have_seen_counts_as_missed() {
        let at = |seconds: i64| Time(seconds * 1000);
        // The team starts at second 100. Columns: installed, heartbeat, call, now, missed.
        let cases = [
            (50, None, None, 200, false),
            (50, None, Some(101), 200, true),
            (50, None, Some(99), 200, false),
            (50, Some(150), Some(149), 200, false),
            (50, Some(150), Some(151), 200, false),
            (50, Some(150), Some(160), 200, true),
            (150, None, Some(140), 200, false),
            (150, None, Some(151), 200, true),
            (50, None, Some(101), 1_000_000, false),
        ];
        for (installed, heartbeat, call, now, is_missed) in cases {
            let evidence = HookEvidence {
                team_started: Some(at(100)),
                installed: Some(at(installed)),
                last_heartbeat: heartbeat.map(at),
                last_call_that_ran: call.map(at),
            };
            assert_eq!(
                evidence.shows_missed_call(at(now)),
                is_missed,
                "{evidence:?}"
            );
        }
    }

    #[test]
    fn a_new_session_clears_away_old_heartbeats_and_keeps_recent_ones() {
        let folder = tempfile::tempdir().unwrap();
        let heartbeats = Heartbeats::new(&Layout(folder.path().to_owned()));
        heartbeats.record("old").unwrap();
        heartbeats.record("recent").unwrap();
        let old = File::create(heartbeats.folder.join("old")).unwrap();
        old.set_modified(SystemTime::now() - KEPT_FOR * 2).unwrap();

        heartbeats.record("new").unwrap();
        assert_eq!(heartbeats.latest([&"old".to_owned()]), None);
        assert!(heartbeats.latest([&"recent".to_owned()]).is_some());
        assert!(heartbeats.record("../outside").is_err());
    }
}
