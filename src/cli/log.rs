//! `wavedeck log`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use chrono::Local;
use serde::Serialize;

use super::session::Session;
use crate::engine::{Engine, Mode};
use crate::model::{AgentName, Filter, Mark, Message, MessageKind, Team, Text, Time};
use crate::store::Tail;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A project, a team's folder or a bus file
    pub path: Option<PathBuf>,
    /// One JSON object for each message
    #[arg(long)]
    json: bool,
    /// Keep printing messages as they arrive
    #[arg(long, short)]
    follow: bool,
    /// Only messages with this in their text or names, in any letter case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Narrow as in the dashboard: `@name`, `task:ID`, `kind:KIND`, `is:unread`
    #[arg(long, value_name = "FILTER")]
    only: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    time: Option<String>,
    team: &'a Text,
    from: &'a AgentName,
    to: &'a Option<AgentName>,
    kind: MessageKind,
    text: &'a Text,
    mark: Option<&'static str>,
    failure: Option<&'a Text>,
}

pub fn run(session: &Session, options: &Options) -> anyhow::Result<()> {
    let engine = session.load(Mode::Look)?;
    let filter = Filter::parse(options.only.as_deref().unwrap_or_default());
    let filter = options
        .grep
        .iter()
        .fold(filter, |filter, text| filter.containing(text));
    let (mut tail, mut out) = (
        Tail::default(),
        BufWriter::with_capacity(1 << 16, io::stdout().lock()),
    );
    let mut print_new = |engine: &Engine| {
        let has_several = engine.board().teams.len() > 1;
        tail.drain(
            engine.store(),
            engine.board(),
            &filter,
            |team, message| match options.json {
                true => print_json(&mut out, team, message),
                false => print_text(&mut out, has_several.then_some(team), message),
            },
        )?;
        out.flush()
    };
    print_new(&engine)?;
    for problem in engine.board().teams.iter().flat_map(|team| &team.problems) {
        _ = writeln!(
            io::stderr(),
            "wavedeck: {}: {}",
            problem.place(),
            problem.text
        );
    }
    if options.follow {
        engine.follow(|engine| Ok(ControlFlow::Continue(print_new(engine)?)))?;
    }
    Ok(())
}

fn print_json(out: &mut impl Write, team: &Team, message: &Message) -> io::Result<()> {
    let Message {
        time,
        from,
        to,
        kind,
        text,
        mark,
        ..
    } = message;
    let line = Line {
        time: time.map(Time::rfc3339),
        team: &team.name,
        from,
        to,
        kind: *kind,
        text,
        mark: mark.as_ref().map(Mark::label),
        failure: mark.as_ref().and_then(Mark::failure),
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}

/// Later lines of a message are indented, so that none can pass for a message of its own.
fn print_text(out: &mut impl Write, team: Option<&Team>, message: &Message) -> io::Result<()> {
    match message.time {
        Some(time) => write!(
            out,
            "{}  ",
            time.utc().with_timezone(&Local).format("%Y-%m-%d %H:%M:%S")
        )?,
        None => write!(out, "{:21}", "-")?,
    }
    team.iter()
        .try_for_each(|team| write!(out, "{}  ", team.name))?;
    write!(out, "{}", message.from)?;
    message
        .to
        .iter()
        .try_for_each(|to| write!(out, " → {to}"))?;
    message
        .mark
        .iter()
        .try_for_each(|mark| match mark.failure() {
            Some(cause) => write!(out, " [{}: {}]", mark.label(), Text::line(cause)),
            None => write!(out, " [{}]", mark.label()),
        })?;
    writeln!(out, "  {}", message.text.trim_end().replace('\n', "\n    "))
}
