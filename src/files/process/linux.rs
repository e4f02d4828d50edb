//! What `/proc` says about other processes. Where it is not mounted, nothing is known.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::{fs, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use crate::files::list;

/// Whether this system lets us tell a process that is gone from one that we cannot see.
pub fn is_observable() -> bool {
    start_time(std::process::id()).is_some()
}

/// The fields of `/proc/<pid>/stat` that wavedeck uses.
struct Stat {
    /// One letter, such as `T` for a suspended process or `Z` for one that has exited.
    state: String,
    parent: u32,
    /// In clock ticks since the machine started.
    start_time: u64,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        // The second field is the program's name in brackets, which may hold spaces and brackets.
        let (_, from_third_field) = line.rsplit_once(')')?;
        let fields: Vec<&str> = from_third_field.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Self {
            state: field(3)?.to_owned(),
            parent: field(4)?.parse().ok()?,
            start_time: field(22)?.parse().ok()?,
        })
    }
}

/// When a process started, in clock ticks, or `None` if it is not running.
fn start_ticks(pid: u32) -> Option<u64> {
    let stat = Stat::of(pid)?;
    if stat.state == "Z" {
        return None;
    }
    Some(stat.start_time)
}

/// When a running process started, as the client records it. With the pid, it identifies the process.
pub fn start_time(pid: u32) -> Option<String> {
    Some(start_ticks(pid)?.to_string())
}

/// Whether a process is the one that a client recorded as having started at `start`.
pub fn is_still(pid: u32, start: Option<&str>) -> bool {
    start_time(pid).is_some_and(|actual| start.is_none_or(|start| start == actual))
}

pub fn is_suspended(pid: u32) -> bool {
    Stat::of(pid).is_some_and(|stat| stat.state == "T")
}

/// This process's pid namespace, as in `pid:[4026531836]`.
pub fn namespace() -> Option<String> {
    read_link("/proc/self/ns/pid")
}

fn read_link(path: &str) -> Option<String> {
    Some(fs::read_link(path).ok()?.to_string_lossy().into_owned())
}

/// The value that follows `flag` among a process's arguments. Only this value is returned, because
/// the others may hold secrets.
pub fn argument(pid: u32, flag: &str) -> Option<String> {
    let arguments = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let value = arguments
        .split(|&byte| byte == 0)
        .skip_while(|&word| word != flag.as_bytes())
        .nth(1)?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// One variable of the environment that a process was started with. Only this value is returned,
/// because the others may hold secrets.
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
    let started = start_ticks(pid);
    is_here && since.parse().is_ok_and(|since| started >= Some(since))
}

fn all_pids() -> impl Iterator<Item = u32> {
    list("/proc".as_ref()).filter_map(|entry| entry.file_name()?.to_str()?.parse().ok())
}

/// Whether a process has this file open.
pub fn has_open(pid: u32, file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else {
        return false;
    };
    let descriptors = format!("/proc/{pid}/fd");
    list(descriptors.as_ref()).any(|link| fs::read_link(link).is_ok_and(|target| target == file))
}

/// The processes that were started with `flag value`.
pub fn find(flag: &str, value: &str) -> impl Iterator<Item = u32> {
    all_pids().filter(move |&pid| argument(pid, flag).as_deref() == Some(value))
}

/// The processes that were started with this value of a variable.
pub fn with_variable(name: &str, value: &str) -> Vec<u32> {
    let has_value = |&pid: &u32| variable(pid, name).as_deref() == Some(value);
    all_pids().filter(has_value).collect()
}

/// Makes this process the parent of any descendant whose own parent ends.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(
        rustix::process::getpid(),
    ))?)
}

/// This process's children.
pub fn children() -> Vec<u32> {
    let is_child = |&pid: &u32| Stat::of(pid).is_some_and(|stat| stat.parent == std::process::id());
    all_pids().filter(is_child).collect()
}

/// Whether a process runs the same program as `elder`, in the same pid namespace, and started no earlier.
pub fn is_later_sibling(pid: u32, elder: u32) -> bool {
    let (Some(started), Some(elder_started)) = (start_ticks(pid), start_ticks(elder)) else {
        return false;
    };
    let target_of = |pid: u32, link: &str| {
        // The path of a program that has been updated since it started ends in " (deleted)".
        Some(read_link(&format!("/proc/{pid}/{link}"))?.replace(" (deleted)", ""))
    };
    let shares = |link| {
        let target = target_of(pid, link);
        target.is_some() && target == target_of(elder, link)
    };
    pid != elder && started >= elder_started && shares("exe") && shares("ns/pid")
}

/// One process, which stays the same one even if its pid is reused.
pub struct Handle(OwnedFd);

impl Handle {
    pub fn open(pid: u32) -> io::Result<Self> {
        let pid = i32::try_from(pid)
            .ok()
            .and_then(Pid::from_raw)
            .ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self(pidfd_open(pid, PidfdFlags::empty())?))
    }

    /// Sends SIGTERM, and says whether the process exited within two seconds.
    pub fn terminate(&self) -> io::Result<bool> {
        pidfd_send_signal(&self.0, Signal::TERM)?;
        let timeout = Timespec {
            tv_sec: 2,
            tv_nsec: 0,
        };
        // The handle becomes readable when its process exits.
        let ready_count = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&timeout));
        Ok(ready_count == Ok(1))
    }
}
