//! What `/proc` says about other processes. Where it is not mounted, nothing is known.

use std::os::fd::OwnedFd;
use std::{fs, io};

use crate::files::list;

/// Whether this system lets us tell a process that is gone from one that we cannot see.
pub fn is_observable() -> bool {
    start_time(std::process::id()).is_some()
}

/// The fields of `/proc/<pid>/stat` from the third on; the second is a name that may hold anything.
fn stat(pid: u32) -> Option<Vec<String>> {
    let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    Some(
        line.rsplit_once(')')?
            .1
            .split_whitespace()
            .map(str::to_owned)
            .collect(),
    )
}

/// When a running process started, in clock ticks. With the pid, it identifies the process.
pub fn start_time(pid: u32) -> Option<String> {
    let fields = stat(pid)?;
    let is_zombie = fields.first()? == "Z";
    fields.into_iter().nth(19).filter(|_| !is_zombie)
}

/// Whether a process is the one that a client recorded as having started at `start`.
pub fn is_still(pid: u32, start: Option<&str>) -> bool {
    start_time(pid).is_some_and(|actual| start.is_none_or(|start| start == actual))
}

pub fn is_suspended(pid: u32) -> bool {
    stat(pid).is_some_and(|fields| fields.first().is_some_and(|state| state == "T"))
}

/// This process's pid namespace, as in `pid:[4026531836]`.
pub fn namespace() -> Option<String> {
    Some(
        fs::read_link("/proc/self/ns/pid")
            .ok()?
            .to_string_lossy()
            .into_owned(),
    )
}

/// The value that follows `flag` among a process's arguments. The others may hold secrets.
pub fn argument(pid: u32, flag: &str) -> Option<String> {
    let arguments = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let value = arguments
        .split(|&byte| byte == 0)
        .skip_while(|&word| word != flag.as_bytes())
        .nth(1)?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// One variable of the environment that a process was started with. The others may hold secrets.
pub fn variable(pid: u32, name: &str) -> Option<String> {
    let environment = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let value = environment
        .split(|&byte| byte == 0)
        .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// Whether a process is in our pid namespace, and started no earlier than the start time `since`.
pub fn started_here_since(pid: u32, since: &str) -> bool {
    let is_here = fs::read_link(format!("/proc/{pid}/ns/pid"))
        .is_ok_and(|theirs| theirs.to_str() == namespace().as_deref());
    let started = start_time(pid).and_then(|ticks| ticks.parse::<u64>().ok());
    is_here && since.parse().is_ok_and(|since| started >= Some(since))
}

/// The processes that were started with `flag value`.
pub fn find(flag: &str, value: &str) -> impl Iterator<Item = u32> {
    let pids = list("/proc".as_ref()).filter_map(|entry| entry.file_name()?.to_str()?.parse().ok());
    pids.filter(move |&pid| argument(pid, flag).as_deref() == Some(value))
}

/// Whether a process runs the same program as `elder`, in the same pid namespace, and started no earlier.
pub fn is_later_sibling(pid: u32, elder: u32) -> bool {
    // A program that has been updated since it started reads as deleted.
    let link = |pid, name| {
        Some(
            fs::read_link(format!("/proc/{pid}/{name}"))
                .ok()?
                .to_string_lossy()
                .replace(" (deleted)", ""),
        )
    };
    let started = |pid| start_time(pid)?.parse::<u64>().ok();
    let shares = |name| link(pid, name).is_some_and(|own| Some(own) == link(elder, name));
    pid != elder
        && shares("exe")
        && shares("ns/pid")
        && started(pid)
            .zip(started(elder))
            .is_some_and(|(own, other)| own >= other)
}

/// One process, which stays the same one even if its pid is reused.
pub struct Handle(OwnedFd);

impl Handle {
    pub fn open(pid: u32) -> io::Result<Self> {
        use rustix::process::{Pid, PidfdFlags, pidfd_open};
        let pid = i32::try_from(pid)
            .ok()
            .and_then(Pid::from_raw)
            .ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self(pidfd_open(pid, PidfdFlags::empty())?))
    }

    /// Sends SIGTERM, and says whether the process exited within two seconds.
    pub fn terminate(&self) -> io::Result<bool> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        rustix::process::pidfd_send_signal(&self.0, rustix::process::Signal::TERM)?;
        Ok(poll(
            &mut [PollFd::new(&self.0, PollFlags::IN)],
            Some(&Timespec {
                tv_sec: 2,
                tv_nsec: 0,
            }),
        ) == Ok(1))
    }
}
