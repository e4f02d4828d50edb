//! Other processes. This is the only code that differs between systems.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos.rs")]
mod system;

pub use system::{
    Handle, adopt_orphans, argument, children, find, has_open, is_later_sibling, is_observable,
    is_still, is_suspended, namespace, start_time, started_here_since, variable, with_variable,
};
