//! Tells a key that a person meant from one that is part of some typing.

use std::time::Duration;

/// The time since the dashboard started, on a clock that never jumps.
pub type Uptime = Duration;

/// How long no other key may come, before and after a key that has to stand alone.
pub const QUIET: Duration = Duration::from_millis(350);
