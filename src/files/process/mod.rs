//! Processes, looked at and signalled in the same way on every system.

mod linux;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use rustix::process::Signal;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

pub use linux::{adopt_orphans, is_in_our_namespace, namespace};

use super::retry;

const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
const EXIT_POLL: Duration = Duration::from_millis(10);

/// Kept, so that every start time is counted from one reading of when the machine started. That
/// reading moves whenever the clock is set.
struct Table {
    system: Mutex<System>,
    /// In seconds since 1970.
    boot_time: u64,
}

static TABLE: LazyLock<Option<Table>> = LazyLock::new(|| {
    Some(Table {
        system: Mutex::new(System::new().ok()?),
        boot_time: System::boot_time().ok()?,
    })
});

/// A process's status, parent and start time, without its threads.
fn basic_details() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

fn arguments() -> ProcessRefreshKind {
    basic_details().with_cmd(UpdateKind::Always)
}

fn environment() -> ProcessRefreshKind {
    basic_details().with_environ(UpdateKind::Always)
}

/// Refreshes this one process and calls `read` on it, unless it is not running.
fn inspect<T>(
    pid: u32,
    details: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    // A pid too large for the system would wrap round to a negative one, which names a group.
    let pid = Pid::from_u32(i32::try_from(pid).ok()?.cast_unsigned());
    let table = TABLE.as_ref()?;
    let mut system = table.system.lock().unwrap_or_else(PoisonError::into_inner);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, details);
    let process = system.process(pid)?;
    if matches!(
        process.status(),
        ProcessStatus::Zombie | ProcessStatus::Dead
    ) {
        return None;
    }
    read(process)
}

/// Looks at every process. The table is not kept, since it may hold other programs' secrets.
fn search(details: ProcessRefreshKind, is_wanted: impl Fn(&sysinfo::Process) -> bool) -> Vec<u32> {
    let Ok(mut system) = System::new() else {
        return Vec::new();
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let found = system.processes().values().filter(|one| is_wanted(one));
    found.map(|process| process.pid().as_u32()).collect()
}

/// One running process. Its start time tells it from a later one with the same pid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    /// In seconds since 1970.
    pub started: u64,
}

impl Process {
    /// `None` if no such process is running.
    pub fn of(pid: u32) -> Option<Self> {
        let started = inspect(pid, basic_details(), |process| Some(process.start_time()))?;
        Some(Self { pid, started })
    }

    pub fn program(self) -> Option<PathBuf> {
        let details = basic_details().with_exe(UpdateKind::Always);
        inspect(self.pid, details, |one| Some(one.exe()?.to_owned()))
    }

    pub fn working_folder(self) -> Option<PathBuf> {
        let details = basic_details().with_cwd(UpdateKind::Always);
        inspect(self.pid, details, |one| Some(one.cwd()?.to_owned()))
    }

    /// Whether its command line passes a test. The line is not returned, because it may hold secrets.
    pub fn has_command_line(self, test: impl FnOnce(&[OsString]) -> bool) -> bool {
        inspect(self.pid, arguments(), |one| Some(test(one.cmd()))) == Some(true)
    }

    /// Sends SIGTERM, and says whether the process exited within two seconds.
    pub fn terminate(self) -> io::Result<bool> {
        let has_exited = || Self::of(self.pid) != Some(self);
        match rustix::process::Pid::from_raw(self.pid.cast_signed()) {
            Some(pid) if !has_exited() => rustix::process::kill_process(pid, Signal::TERM)?,
            _ => return Err(rustix::io::Errno::SRCH.into()),
        }
        Ok(retry(EXIT_TIMEOUT, EXIT_POLL, has_exited, |&gone| gone))
    }
}

pub fn is_running(pid: u32) -> bool {
    Process::of(pid).is_some()
}

/// Whether this system lets us tell a process that is gone from one that we cannot see.
pub fn is_observable() -> bool {
    is_running(std::process::id())
}

pub fn is_suspended(pid: u32) -> bool {
    inspect(pid, basic_details(), |process| Some(process.status())) == Some(ProcessStatus::Stop)
}

/// The [`Process::started`] of a process that started this many clock ticks after the machine.
pub fn start_after_ticks(ticks: u64) -> Option<u64> {
    let seconds = ticks.checked_div(rustix::param::clock_ticks_per_second())?;
    TABLE.as_ref()?.boot_time.checked_add(seconds)
}

fn flag_value(process: &sysinfo::Process, flag: &str) -> Option<String> {
    let mut from_flag = process.cmd().iter().skip_while(|&word| word != flag);
    Some(from_flag.nth(1)?.to_string_lossy().into_owned())
}

fn variable_value(process: &sysinfo::Process, name: &str) -> Option<String> {
    let value = process.environ().iter().find_map(|entry| {
        let bytes = entry.as_encoded_bytes();
        bytes.strip_prefix(name.as_bytes())?.strip_prefix(b"=")
    })?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// The value that follows `flag` among a process's arguments. Only this value is returned, because
/// the others may hold secrets.
pub fn argument(pid: u32, flag: &str) -> Option<String> {
    inspect(pid, arguments(), |process| flag_value(process, flag))
}

/// One variable of the environment that a process was started with. Only this value is returned,
/// because the others may hold secrets.
pub fn variable(pid: u32, name: &str) -> Option<String> {
    inspect(pid, environment(), |one| variable_value(one, name))
}

/// The processes that were started with `flag value`.
pub fn with_argument(flag: &str, value: &str) -> Vec<u32> {
    let has_value = |one: &sysinfo::Process| flag_value(one, flag).as_deref() == Some(value);
    search(arguments(), has_value)
}

/// The processes that were started with this value of a variable.
pub fn with_variable(name: &str, value: &str) -> Vec<u32> {
    search(environment(), |process| {
        variable_value(process, name).as_deref() == Some(value)
    })
}

/// This process's children.
pub fn children() -> Vec<u32> {
    let own = Pid::from_u32(std::process::id());
    search(basic_details(), |process| process.parent() == Some(own))
}

/// From here on, a signal that would end this process sets the returned flag instead.
pub fn catch_end_signals() -> io::Result<Arc<AtomicBool>> {
    let is_signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::flag::register(signal, is_signalled.clone())?;
    }
    Ok(is_signalled)
}
