//! `wavedeck report --since`: prints what has happened lately, in Markdown.

use std::io::{self, Write};
use std::time::Duration;

use super::markdown::escape;
use crate::insight::Recap;
use crate::model::{Changes, Team, Time};

pub fn print(
    out: &mut impl Write,
    team: &Team,
    changes: &Changes,
    period: Duration,
    now: Time,
) -> io::Result<()> {
    let millis = i64::try_from(period.as_millis()).unwrap_or(i64::MAX);
    let since = Time(now.0.saturating_sub(millis));
    let period = humantime::format_duration(period);
    writeln!(
        out,
        "# Team {}, in the last {period}",
        escape(team.purpose())
    )?;
    let mut recap = Recap::of(team, Some(since), now);
    recap.add_unexplained(changes);
    if recap.topics.is_empty() {
        writeln!(out, "\n{}", Recap::NOTHING)?;
    }
    for (topic, happenings) in &recap.topics {
        writeln!(out, "\n## {}\n", topic.heading())?;
        for happening in happenings {
            write!(out, "- ")?;
            if let Some(time) = happening.time {
                write!(out, "{}: ", super::report::format_time(time))?;
            }
            writeln!(out, "{}", escape(&happening.text))?;
        }
    }
    Ok(())
}
