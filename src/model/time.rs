//! Moments and ages.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Time(pub i64);

impl Time {
    /// `14:05` on the day of `now`, and `Mar 02` on another.
    pub fn clock(self, now: Self, zone: FixedOffset) -> String {
        let [time, now] = [self, now].map(|moment| moment.utc().with_timezone(&zone));
        time.format(if time.date_naive() == now.date_naive() {
            "%H:%M"
        } else {
            "%b %d"
        })
        .to_string()
    }

    /// Reads the spellings that programs and models write. A time without a zone is UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let zoned = || {
            let strict = DateTime::parse_from_rfc3339(text);
            let zoned = strict
                .or_else(|_| text.parse())
                .or_else(|_| DateTime::parse_from_rfc2822(text));
            zoned.ok().map(|time| time.naive_utc())
        };
        let bare = || {
            // Only a leading year settles which number is the day.
            text.get(..4)?.parse::<u16>().ok()?;
            let text = text
                .trim_end_matches('Z')
                .replace('/', "-")
                .replacen(' ', "T", 1);
            let on = |format| NaiveDateTime::parse_from_str(&text, format).ok();
            let day = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
            on("%Y-%m-%dT%H:%M:%S%.f")
                .or_else(|| on("%Y-%m-%dT%H:%M"))
                .or_else(day)
        };
        let written = zoned()
            .or_else(bare)
            .map(|time| Self(time.and_utc().timestamp_millis()));
        written.or_else(|| Self::from_epoch(text.parse().ok()?))
    }

    /// Seconds or milliseconds: as milliseconds, a number under 10^11 would be before 1974.
    fn from_epoch(number: f64) -> Option<Self> {
        let millis = if number < 1e11 {
            number * 1000.0
        } else {
            number
        };
        (0.0..1e14).contains(&millis).then_some(Self(millis as i64))
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    pub fn rfc3339(self) -> String {
        self.utc().to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    pub fn age(self, now: Self) -> Age {
        Age(now - self)
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(0)
            + time
                .duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default()
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, later: Duration) -> Self {
        Self(
            self.0
                .saturating_add(later.as_millis().try_into().unwrap_or(i64::MAX)),
        )
    }
}

/// Zero when `earlier` is in fact later: other programs' clocks can be ahead of ours.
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

/// A duration in two units, such as `4m 10s`, where an age's one would not add up.
pub struct Lapse(pub Duration);

impl fmt::Display for Lapse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0.as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds @ ..3_600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
            seconds => format!("{}h {:02}m", seconds / 3_600, seconds / 60 % 60),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_moment_agrees() {
        for spelling in [
            "2026-02-07T10:05:00Z",
            "2026-02-07t10:05:00.000z",
            "2026-02-07 11:05:00 +0100",
            "2026-02-07 10:05:00 UTC",
            "2026-02-07T10:05:00",
            "2026/02/07 10:05",
            "Sat, 07 Feb 2026 10:05:00 GMT",
            "1770458700",
            "1770458700000",
        ] {
            assert_eq!(
                Time::parse(spelling),
                Some(Time(1_770_458_700_000)),
                "{spelling}"
            );
        }
    }

    #[test]
    fn a_date_that_could_mean_two_days_is_not_guessed() {
        for spelling in ["01/02/2026", "01/02/26", "01/02/26 10:05", "NaN", "soon"] {
            assert_eq!(Time::parse(spelling), None, "{spelling}");
        }
    }
}
