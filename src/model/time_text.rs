//! Reads a time in the spellings that programs, shells and models write.

use chrono::{
    DateTime, Days, FixedOffset, MappedLocalTime, Month, NaiveDate, NaiveDateTime, NaiveTime,
    Offset, TimeZone, Weekday,
};

use super::Time;

/// The zone names that `date` prints, with their offsets from UTC in minutes. A name that several
/// zones share has a row for each.
#[rustfmt::skip]
const ZONE_NAMES: &[(&str, i32)] = &[
    ("Z", 0), ("UT", 0), ("UTC", 0), ("GMT", 0),
    ("WET", 0), ("WEST", 60), ("BST", 60), ("IST", 60), ("CET", 60), ("CEST", 120),
    ("EET", 120), ("EEST", 180), ("MSK", 180),
    ("WAT", 60), ("CAT", 120), ("SAST", 120), ("EAT", 180),
    ("IST", 120), ("IDT", 180), ("PKT", 300), ("IST", 330), ("WIB", 420), ("WITA", 480),
    ("CST", 480), ("HKT", 480), ("PST", 480), ("WIT", 540), ("JST", 540), ("KST", 540),
    ("AWST", 480), ("ACST", 570), ("ACDT", 630), ("AEST", 600), ("AEDT", 660),
    ("NZST", 720), ("NZDT", 780),
    ("NST", -210), ("NDT", -150), ("AST", -240), ("ADT", -180), ("EST", -300), ("EDT", -240),
    ("CST", -360), ("CDT", -300), ("MST", -420), ("MDT", -360), ("PST", -480), ("PDT", -420),
    ("AKST", -540), ("AKDT", -480), ("HST", -600),
];

impl Time {
    /// Reads a time, or gives `None` when the text is no time or could mean two different days.
    /// A time that names no zone is in `zone`, and a date alone is the start of that day.
    pub fn parse(text: &str, zone: &impl TimeZone) -> Option<Self> {
        let text = text.trim();
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Some(Self(time.timestamp_millis()));
        }
        if let Some(parts) = Parts::read(text) {
            return parts.resolve(zone);
        }
        from_epoch(text.parse().ok()?)
    }
}

/// Reads seconds or milliseconds since 1970. A number under 10^11 is seconds, because as
/// milliseconds it would be before 1974.
fn from_epoch(number: f64) -> Option<Time> {
    let millis = if number < 1e11 {
        number * 1000.0
    } else {
        number
    };
    (0.0..1e14).contains(&millis).then_some(Time(millis as i64))
}

/// What the words of a written time say. They may come in any order, as they do between locales.
#[derive(Default)]
struct Parts<'a> {
    /// A date that is written as one word, such as `2026-02-07`.
    date: Option<NaiveDate>,
    year: Option<i32>,
    month: Option<Month>,
    day: Option<u32>,
    clock: Option<&'a str>,
    /// `AM` or `PM`.
    half_of_day: Option<&'a str>,
    offset: Option<FixedOffset>,
    zone_name: Option<&'a str>,
}

impl<'a> Parts<'a> {
    /// Gives `None` unless every word is understood and they make a date.
    fn read(text: &'a str) -> Option<Self> {
        // JavaScript ends a date with the zone's full name in brackets, after its offset.
        let text = match text.split_once(" (") {
            Some((before, _)) if before.contains("GMT") => before,
            _ => text,
        };
        let mut parts = Self::default();
        for word in text.split_whitespace() {
            parts.add_word(word.trim_end_matches(','))?;
        }
        if parts.date.is_none() {
            let month = parts.month?.number_from_month();
            parts.date = Some(NaiveDate::from_ymd_opt(parts.year?, month, parts.day?)?);
        }
        Some(parts)
    }

    fn add_word(&mut self, word: &'a str) -> Option<()> {
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            return self.add_number(word);
        }
        if word.parse::<Weekday>().is_ok() || word == "at" {
            return Some(());
        }
        if let Ok(month) = word.parse() {
            return set_once(&mut self.month, month);
        }
        if word.eq_ignore_ascii_case("AM") || word.eq_ignore_ascii_case("PM") {
            return set_once(&mut self.half_of_day, word);
        }
        let offset = word.trim_start_matches("GMT").trim_start_matches("UTC");
        if offset.starts_with(['+', '-']) {
            return set_once(&mut self.offset, parse_offset(offset)?);
        }
        if zone_offsets(word).is_empty() {
            return None;
        }
        set_once(&mut self.zone_name, word)
    }

    /// Adds a word that starts with a digit.
    fn add_number(&mut self, word: &'a str) -> Option<()> {
        if let Some((date, clock)) = word.split_once(['T', 't'])
            && let Some(date) = parse_date(date)
        {
            set_once(&mut self.date, date)?;
            return self.add_clock(clock);
        }
        if word.contains(':') {
            return self.add_clock(word);
        }
        match word.len() {
            1 | 2 => set_once(&mut self.day, word.parse().ok()?),
            4 => set_once(&mut self.year, word.parse().ok()?),
            _ => set_once(&mut self.date, parse_date(word)?),
        }
    }

    /// Adds a time of day, and the zone or the `PM` that may be joined to its end.
    fn add_clock(&mut self, word: &'a str) -> Option<()> {
        let is_clock = |c: char| c.is_ascii_digit() || matches!(c, ':' | '.' | ',');
        let suffix = word.trim_start_matches(is_clock);
        set_once(&mut self.clock, word.strip_suffix(suffix)?)?;
        if suffix.is_empty() {
            return Some(());
        }
        self.add_word(suffix)
    }

    fn time_of_day(&self) -> Option<NaiveTime> {
        let Some(clock) = self.clock else {
            return Some(NaiveTime::MIN);
        };
        let mut text = clock.replace(',', ".");
        let mut formats = ["%H:%M:%S%.f", "%H:%M", "%H%M%S%.f"].as_slice();
        if let Some(half_of_day) = self.half_of_day {
            text.push_str(half_of_day);
            formats = &["%I:%M:%S%.f%p", "%I:%M%p"];
        }
        formats
            .iter()
            .find_map(|format| NaiveTime::parse_from_str(&text, format).ok())
    }

    fn resolve(&self, zone: &impl TimeZone) -> Option<Time> {
        let wall_time = self.date?.and_time(self.time_of_day()?);
        let offset = match (self.offset, self.zone_name) {
            (Some(offset), _) => offset,
            (None, Some(name)) => offset_of_name(name, offset_in(zone, wall_time)?)?,
            (None, None) => offset_in(zone, wall_time)?,
        };
        let utc = wall_time.checked_sub_offset(offset)?;
        Some(Time(utc.and_utc().timestamp_millis()))
    }
}

/// Fills an empty slot. A text that gives one part twice, such as a range, is no single time.
fn set_once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
    if slot.is_some() {
        return None;
    }
    *slot = Some(value);
    Some(())
}

/// Reads a date in digits. With the year last, it is read only where the day is certain.
fn parse_date(word: &str) -> Option<NaiveDate> {
    let numbers: Vec<&str> = word.split(['-', '/', '.']).collect();
    let date = |year: &str, month: &str, day: &str| {
        NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
    };
    match numbers[..] {
        [digits] if digits.len() == 8 => {
            date(digits.get(..4)?, digits.get(4..6)?, digits.get(6..)?)
        }
        [year, month, day] if year.len() == 4 => date(year, month, day),
        // Wherever dates are written with dots, the day comes first.
        [day, month, year] if year.len() == 4 && word.contains('.') => date(year, month, day),
        [first, second, year] if year.len() == 4 => {
            match (date(year, second, first), date(year, first, second)) {
                (Some(day_first), Some(month_first)) if day_first != month_first => None,
                (day_first, month_first) => day_first.or(month_first),
            }
        }
        _ => None,
    }
}

/// Reads `+09:00`, `+0900`, `+09` or `+9`.
fn parse_offset(text: &str) -> Option<FixedOffset> {
    if text.len() <= "+09".len() {
        return FixedOffset::east_opt(text.parse::<i32>().ok()? * 3600);
    }
    text.parse().ok()
}

fn zone_offsets(name: &str) -> Vec<FixedOffset> {
    ZONE_NAMES
        .iter()
        .filter(|(known, _)| known.eq_ignore_ascii_case(name))
        .filter_map(|(_, minutes)| FixedOffset::east_opt(minutes * 60))
        .collect()
}

/// A name that several zones share, such as `CST`, is read only when it fits the reader's own zone.
fn offset_of_name(name: &str, own_offset: FixedOffset) -> Option<FixedOffset> {
    let offsets = zone_offsets(name);
    if let [only] = offsets[..] {
        return Some(only);
    }
    if offsets.contains(&own_offset) {
        return Some(own_offset);
    }
    // In the hour that repeats when summer time ends, `own_offset` is still the summer one.
    let in_winter = FixedOffset::east_opt(own_offset.local_minus_utc() - 3600)?;
    offsets.contains(&in_winter).then_some(in_winter)
}

/// The zone's offset when its clocks show `wall_time`. A time that clocks skip or show twice is
/// read with the offset from before they changed, as JavaScript and Python read it.
fn offset_in(zone: &impl TimeZone, wall_time: NaiveDateTime) -> Option<FixedOffset> {
    if let MappedLocalTime::Single(offset) = zone.offset_from_local_datetime(&wall_time) {
        return Some(offset.fix());
    }
    let day_before = wall_time.checked_sub_days(Days::new(1))?;
    Some(zone.offset_from_utc_datetime(&day_before).fix())
}

#[cfg(test)]
mod tests {
    use chrono::Utc;

    use super::*;

    /// 10:05 UTC on 7 February 2026.
    const MOMENT: Option<Time> = Some(Time(1_770_458_700_000));

    fn hours_east(hours: i32) -> FixedOffset {
        FixedOffset::east_opt(hours * 3600).unwrap()
    }

    #[test]
    fn a_time_that_names_its_zone_is_the_same_everywhere() {
        for spelling in [
            "2026-02-07T10:05:00Z",
            "2026-02-07t10:05:00.000z",
            "2026-02-07T10:05Z",
            "20260207T100500Z",
            "2026-02-07T11:05:00,000000000+01:00",
            "2026-02-07 11:05:00 +0100",
            "2026-02-07 10:05:00 UTC",
            "Sat, 07 Feb 2026 10:05:00 GMT",
            "Sat Feb  7 10:05:00 UTC 2026",
            "Sat Feb  7 07:05:00 PM JST 2026",
            "Sat  7 Feb 11:05:00 CET 2026",
            "Sat 07 Feb 2026 05:05:00 AM EST",
            "Sat Feb  7 07:05:00 -03 2026",
            "Sat Feb 07 2026 15:35:00 GMT+0530 (India Standard Time)",
            "1770458700",
            "1770458700000",
        ] {
            assert_eq!(Time::parse(spelling, &Utc), MOMENT, "{spelling}");
            assert_eq!(Time::parse(spelling, &hours_east(9)), MOMENT, "{spelling}");
        }
    }

    #[test]
    fn a_time_with_no_zone_is_in_the_zone_given() {
        for spelling in [
            "2026-02-07T19:05:00",
            "2026-02-07 19:05:00.000",
            "2026/02/07 19:05",
            "07.02.2026 19:05",
            "Sat Feb  7 19:05:00 2026",
            "February 7, 2026 at 7:05pm",
        ] {
            assert_eq!(Time::parse(spelling, &hours_east(9)), MOMENT, "{spelling}");
        }
    }

    #[test]
    fn a_date_is_read_when_its_day_is_certain() {
        let midnight = Time::parse("2026-02-25T00:00:00+09:00", &Utc);
        for spelling in ["2026-02-25", "20260225", "25/02/2026", "2/25/2026"] {
            assert_eq!(
                Time::parse(spelling, &hours_east(9)),
                midnight,
                "{spelling}"
            );
        }
    }

    #[test]
    fn a_shared_zone_name_is_read_only_in_a_zone_that_has_it() {
        let in_china = "Sat Feb  7 18:05:00 CST 2026";
        let in_chicago = "Sat Feb  7 04:05:00 CST 2026";
        assert_eq!(Time::parse(in_china, &hours_east(8)), MOMENT);
        assert_eq!(Time::parse(in_chicago, &hours_east(-6)), MOMENT);
        assert_eq!(Time::parse(in_chicago, &Utc), None);
    }

    #[test]
    fn what_is_no_time_or_could_mean_two_is_not_guessed() {
        for spelling in [
            "01/02/2026",
            "01/02/26 10:05",
            "2026-02-30",
            "2026-02-07 25:00",
            "2026-02-07 10:05 XYZ",
            "2026-02-07 2026-02-08",
            "10:05",
            "202é207",
            "$(date)",
            "NaN",
            "soon",
            "",
        ] {
            assert_eq!(Time::parse(spelling, &Utc), None, "{spelling}");
        }
    }
}
