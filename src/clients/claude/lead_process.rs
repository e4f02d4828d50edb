//! The lead's process as the client records it, and whether it is still running.

use serde::Deserialize;

use super::lenient::{self, FromValue, Lenient};
use crate::files::Value;
use crate::files::process::{self, Process};
use crate::model::Time;

/// Start times are known only to the second, so two readings of one can differ by this much.
const ROUNDING_SECONDS: u64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    pid: Lenient<u32>,
    proc_start: Lenient<String>,
    pid_space: Lenient<String>,
    claimed_at: Lenient<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LeadProcess {
    pub pid: u32,
    /// The process's start time, spelt in the operating system's own way.
    pub(super) start: Option<String>,
    /// Ends with the name of the process's pid namespace.
    pub(super) space: Option<String>,
    /// When the process wrote this record.
    pub(super) recorded_at: Option<Time>,
}

impl FromValue for LeadProcess {
    fn from_value(value: Value) -> Option<Self> {
        let entry: Entry = lenient::parse(value.raw()).ok()?;
        Some(Self {
            pid: entry.pid.0?,
            start: entry.proc_start.0,
            space: entry.pid_space.0,
            recorded_at: entry.claimed_at.0,
        })
    }
}

impl LeadProcess {
    /// `None` when the process is in a pid namespace, or on a system, that we cannot see into.
    pub fn is_alive(&self) -> Option<bool> {
        if Process::of(self.pid).is_some_and(|running| self.is(running) != Some(false)) {
            return Some(true);
        }
        if process::is_observable() && self.is_in_our_namespace() {
            return Some(false);
        }
        None
    }

    /// The running process, if it is certainly the lead.
    pub fn identify(&self) -> Option<Process> {
        let running = Process::of(self.pid)?;
        (self.is(running)? && self.is_in_our_namespace()).then_some(running)
    }

    /// Whether the process that now has the lead's pid is the lead. `None` if the record cannot say.
    fn is(&self, running: Process) -> Option<bool> {
        if let Some(started) = self.exact_start() {
            return Some(running.started.abs_diff(started) <= ROUNDING_SECONDS);
        }
        // The lead had the pid when it wrote the record, so any other process with it started later.
        Some(running.started <= self.recorded_second()? + ROUNDING_SECONDS)
    }

    /// In seconds since 1970. Only the spelling on Linux, the system with pid namespaces, is known:
    /// clock ticks since the machine started, which stay right when the clock is set.
    fn exact_start(&self) -> Option<u64> {
        process::namespace()?;
        process::start_after_ticks(self.start.as_ref()?.parse().ok()?)
    }

    fn recorded_second(&self) -> Option<u64> {
        u64::try_from(self.recorded_at?.0 / 1000).ok()
    }

    /// Whether another process started no earlier than the lead did, and in the same pid namespace.
    pub fn started_before(&self, other: Process) -> bool {
        let recorded = self.recorded_second();
        let earliest = recorded.map(|second| second.saturating_sub(ROUNDING_SECONDS));
        let started = self.exact_start().or(earliest);
        started.is_some_and(|started| started <= other.started)
            && self.is_in_our_namespace()
            && process::is_in_our_namespace(other.pid)
    }

    /// Whether this is the process that started at this time, as far as is known.
    pub fn may_have_started_at(&self, start: Option<&String>) -> bool {
        match (&self.start, start) {
            (Some(own), Some(start)) => own == start,
            _ => true,
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.pid == other.pid && self.may_have_started_at(other.start.as_ref())
    }

    /// The lead's pid namespace as `/proc/self/ns/pid` names it, on a system that has namespaces.
    pub fn namespace(&self) -> Option<&str> {
        self.space
            .as_ref()
            .and_then(|space| space.get(space.rfind("pid:[")?..))
    }

    pub fn is_in_our_namespace(&self) -> bool {
        self.space.as_ref().is_none_or(|space| {
            process::namespace().is_none_or(|namespace| space.ends_with(&namespace))
        })
    }
}
