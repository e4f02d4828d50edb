//! Other processes, on a system with no `/proc`.
//!
//! How a client spells a start time here is not known, so a process is known only by its pid.
//! That is enough to tell that it has gone, and not enough to signal it. Each public function is
//! documented in `linux.rs`.

use std::io;

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

fn load_processes(which: ProcessesToUpdate) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always),
    );
    Some(system)
}

/// Calls `read` on a process, unless it is not running.
fn inspect<T>(pid: u32, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let pid = Pid::from_u32(pid);
    load_processes(ProcessesToUpdate::Some(&[pid]))?
        .process(pid)
        .filter(|process| process.status() != ProcessStatus::Zombie)
        .and_then(read)
}

/// The argument that follows `flag` on a process's command line.
fn flag_value(process: &Process, flag: &str) -> Option<String> {
    Some(
        process
            .cmd()
            .iter()
            .skip_while(|&word| word != flag)
            .nth(1)?
            .to_string_lossy()
            .into_owned(),
    )
}

pub fn is_observable() -> bool {
    start_time(std::process::id()).is_some()
}

pub fn start_time(pid: u32) -> Option<String> {
    inspect(pid, |process| Some(process.start_time().to_string()))
}

pub fn is_still(pid: u32, _start: Option<&str>) -> bool {
    start_time(pid).is_some()
}

pub fn is_suspended(pid: u32) -> bool {
    inspect(pid, |process| Some(process.status())) == Some(ProcessStatus::Stop)
}

pub fn has_open(_pid: u32, _file: &std::path::Path) -> bool {
    false
}

pub fn namespace() -> Option<String> {
    None
}

pub fn argument(pid: u32, flag: &str) -> Option<String> {
    inspect(pid, |process| flag_value(process, flag))
}

pub fn variable(pid: u32, name: &str) -> Option<String> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        true,
        ProcessRefreshKind::nothing().with_environ(UpdateKind::Always),
    );
    let mut entries = system.process(pid)?.environ().iter();
    let value = entries.find_map(|entry| entry.to_str()?.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.to_owned())
}

pub fn started_here_since(_pid: u32, _since: &str) -> bool {
    false
}

pub fn find(flag: &str, value: &str) -> impl Iterator<Item = u32> {
    let system = load_processes(ProcessesToUpdate::All);
    let found = system
        .iter()
        .flat_map(System::processes)
        .filter(|(_, process)| flag_value(process, flag).as_deref() == Some(value));
    Vec::from_iter(found.map(|(pid, _)| pid.as_u32())).into_iter()
}

fn pids_where(refresh: ProcessRefreshKind, is_wanted: impl Fn(&Process) -> bool) -> Vec<u32> {
    let Ok(mut system) = System::new() else {
        return Vec::new();
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, refresh);
    let found = system
        .processes()
        .values()
        .filter(|process| is_wanted(process));
    found.map(|process| process.pid().as_u32()).collect()
}

pub fn with_variable(name: &str, value: &str) -> Vec<u32> {
    let entry = std::ffi::OsString::from(format!("{name}={value}"));
    let refresh = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    pids_where(refresh, |process| process.environ().contains(&entry))
}

/// This system gives every orphan to its first process.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn children() -> Vec<u32> {
    let own = Pid::from_u32(std::process::id());
    pids_where(ProcessRefreshKind::nothing(), |process| {
        process.parent() == Some(own)
    })
}

pub fn is_later_sibling(_pid: u32, _elder: u32) -> bool {
    false
}

/// No process can be signalled safely here, so there is never a handle.
pub enum Handle {}

impl Handle {
    pub fn open(_pid: u32) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn terminate(&self) -> io::Result<bool> {
        match *self {}
    }
}
