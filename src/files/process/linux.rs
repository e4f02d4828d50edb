//! What only Linux has: pid namespaces, and processes that adopt orphans. Each function gives the
//! answer for a system that has neither when it is run on one.

use std::{fs, io};

/// This process's pid namespace, as in `pid:[4026531836]`.
pub fn namespace() -> Option<String> {
    namespace_of("self")
}

fn namespace_of(process: &str) -> Option<String> {
    let link = fs::read_link(format!("/proc/{process}/ns/pid")).ok()?;
    Some(link.to_string_lossy().into_owned())
}

pub fn is_in_our_namespace(pid: u32) -> bool {
    namespace_of(&pid.to_string()) == namespace()
}

/// Makes this process the parent of any descendant whose own parent ends.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    Ok(())
}
