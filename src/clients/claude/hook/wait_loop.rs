//! What every wait has in common: its rhythm, its deadline, and telling the lead.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::caller::Caller;
use crate::clients::claude::{inbox, protocol};
use crate::hold::DashboardState;
use crate::model::{HookResultId, MemberId, Time, WAVEDECK};

/// How often an answer is looked for.
const TICK: Duration = Duration::from_millis(8);
/// How often everything else is: the dashboard, the team, the deadline.
const ROUND: Duration = Duration::from_millis(100);

/// The client times the whole hook, so a wait that follows a pause has only what that left.
static FIRST_WAIT: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn now() -> Time {
    SystemTime::now().into()
}

pub struct WaitLoop<'a> {
    caller: &'a Caller,
    started: Instant,
    interrupted: Arc<AtomicBool>,
    lead_told: bool,
}

impl<'a> WaitLoop<'a> {
    pub fn begin(caller: &'a Caller) -> std::io::Result<Self> {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGTERM, SIGINT, SIGHUP] {
            signal_hook::flag::register(signal, interrupted.clone())?;
        }
        Ok(Self {
            caller,
            started: *FIRST_WAIT,
            interrupted,
            lead_told: false,
        })
    }

    /// Waits one round, or until `look` finds something.
    pub fn round<T>(
        &self,
        mut look: impl FnMut() -> std::io::Result<Option<T>>,
    ) -> std::io::Result<Option<T>> {
        let started = Instant::now();
        loop {
            match look()? {
                None if started.elapsed() < ROUND => std::thread::sleep(TICK),
                found => return Ok(found),
            }
        }
    }

    pub fn rest(&self) {
        std::thread::sleep(ROUND);
    }

    pub fn reason_to_give_up(&self) -> Option<&'static str> {
        if self.interrupted.load(Ordering::Relaxed) {
            Some("the hook was stopped before a person answered")
        } else if self.caller.team_has_ended() {
            Some("the team has ended")
        } else {
            (self.started.elapsed().as_secs() >= self.caller.timeouts.refuse_after)
                .then_some("no person answered")
        }
    }

    /// The lead's screen shows a held teammate as merely working, so it must be told.
    /// Hooks that wait for the same `cause` tell it once between them.
    pub fn tell_lead_once(&mut self, cause: &HookResultId, notice: impl FnOnce() -> String) {
        let Caller {
            run,
            config_path,
            config,
            timeouts,
            ..
        } = self.caller;
        if self.lead_told {
            return;
        }
        let Some(config) = config else { return };
        if self.started.elapsed().as_secs() >= timeouts.tell_lead_after
            || run.dashboard_state() == DashboardState::Lost
        {
            self.lead_told = true;
            if !config.lead_is_dead() && run.is_first_to_tell(cause) {
                let lead = MemberId::from_roster(&config.lead);
                _ = inbox::post(
                    &inbox::folder_in_use(config_path, &lead),
                    WAVEDECK,
                    &lead,
                    &protocol::notice(&notice()),
                    now(),
                );
            }
        }
    }
}
