//! The limits that an agent's model puts on it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Text, Time, count, rounded};

/// How full an agent's context is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Context {
    /// In tokens. It may be unknown just after a compaction.
    pub used: Option<u64>,
    /// The most tokens that fit, where the client has said.
    pub window: Option<u64>,
    /// How often the conversation has been replaced by a summary to make room.
    pub compactions: u32,
}

impl Context {
    pub fn percent_full(self) -> Option<u64> {
        self.used?.saturating_mul(100).checked_div(self.window?)
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.used, self.window, self.percent_full()) {
            (Some(used), Some(window), Some(percent)) => {
                let used = rounded(used);
                let window = rounded(window);
                write!(f, "{percent}% full, {used} of {window} tokens")?;
            }
            (Some(used), ..) => write!(f, "{} tokens", rounded(used))?,
            (None, ..) => f.write_str("size not known")?,
        }
        if self.compactions > 0 {
            write!(
                f,
                ", after {}",
                count(self.compactions as usize, "compaction")
            )?;
        }
        Ok(())
    }
}

/// The model's provider has refused an agent's request for coming too soon after the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateLimit {
    pub lifts: Option<Time>,
}

/// How much an account has used of what it may use in one period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// The period, as in "five hour".
    pub name: Text,
    pub percent_used: f64,
    pub resets: Option<Time>,
}
