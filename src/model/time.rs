//! Points in time, and durations as they are shown.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Time(pub i64);

impl Time {
    /// `14:05` on the day of `now`, and `Mar 02` on another.
    pub fn clock(self, now: Self, zone: FixedOffset) -> String {
        let time = self.utc().with_timezone(&zone);
        let today = now.utc().with_timezone(&zone).date_naive();
        let format = if time.date_naive() == today {
            "%H:%M"
        } else {
            "%b %d"
        };
        time.format(format).to_string()
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    /// In UTC, such as `2026-02-07T10:05:00.000Z`.
    pub fn rfc3339(self) -> String {
        self.utc().to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    /// How long before `now` it was.
    pub fn age(self, now: Self) -> Age {
        Age(now - self)
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
        Self(0) + since_1970.unwrap_or_default()
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, later: Duration) -> Self {
        let millis = i64::try_from(later.as_millis()).unwrap_or(i64::MAX);
        Self(self.0.saturating_add(millis))
    }
}

/// The result is zero when `earlier` is in fact later, since another program's clock can be ahead.
impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

/// A duration shown in its largest unit: `40s`, `4m`, `3h`, `2d`.
#[derive(Clone, Copy, Debug)]
pub struct Age(pub Duration);

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs() {
            seconds @ ..60 => write!(f, "{seconds}s"),
            seconds @ ..7_200 => write!(f, "{}m", seconds / 60),
            seconds @ ..172_800 => write!(f, "{}h", seconds / 3_600),
            seconds => write!(f, "{}d", seconds / 86_400),
        }
    }
}

/// A duration shown in two units, such as `4m 10s`. It is for figures that a reader may add up.
pub struct PreciseDuration(pub Duration);

impl PreciseDuration {
    /// For a column of figures, in which less than a second is left blank.
    pub fn or_blank(self) -> String {
        match self.0.as_secs() {
            0 => String::new(),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for PreciseDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self.0.as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds @ ..3_600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
            seconds => format!("{}h {:02}m", seconds / 3_600, seconds / 60 % 60),
        };
        f.pad(&text)
    }
}
