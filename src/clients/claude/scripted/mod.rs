//! A stand-in for Claude Code, which `wavedeck demo` drives from a script.
//!
//! It writes the files that the client would write, and runs the real `wavedeck hook` before each
//! tool call, so the rest of wavedeck cannot tell it from the client.

mod agent;
mod child;
mod mail;
mod team;
mod tools;

use std::time::{Duration, SystemTime};

pub use agent::{OpenCall, PlanReply, ScriptedAgent};
pub use mail::Mail;
pub use team::{NewTask, ScriptedTeam};
pub use tools::Tool;

use crate::model::Time;

/// How often a waiting thread checks whether it can go on.
pub const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// The id of the lead's session. The teammates run inside that session.
const SESSION_ID: &str = "5e551011-0000-4000-8000-00000000de30";

fn now() -> Time {
    SystemTime::now().into()
}

/// The id that the client gives to a teammate in its own process.
fn agent_id(name: &str) -> String {
    format!("a{name}-00000000000de300")
}
