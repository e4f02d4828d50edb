//! `wavedeck log`: prints the messages, oldest first.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde::Serialize;

use super::invocation::{Invocation, warn_of_problems};
use super::table::print_time_column;
use crate::engine::{Engine, Mode};
use crate::model::{AgentName, Filter, Mark, Message, MessageKind, Team, Text, Time};
use crate::store::UnseenMessages;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A project, a team's folder or a message log [default: this project]
    pub path: Option<PathBuf>,
    /// Print one JSON object for each message
    #[arg(long)]
    json: bool,
    /// Keep printing messages as they arrive
    #[arg(long, short)]
    follow: bool,
    /// Only messages whose text or names contain TEXT, ignoring case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Only messages that match: `@name`, `task:ID`, `kind:KIND`, `is:unread`
    #[arg(long, value_name = "FILTER")]
    only: Option<String>,
}

/// One line of `log --json`, which scripts rely on.
#[derive(Serialize)]
struct MessageJson<'a> {
    time: Option<String>,
    team: &'a Text,
    from: &'a AgentName,
    to: &'a Option<AgentName>,
    kind: MessageKind,
    text: &'a Text,
    mark: Option<&'static str>,
    failure: Option<&'a Text>,
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let engine = invocation.load_engine(Mode::Look)?;
    let mut filter = Filter::parse(options.only.as_deref().unwrap_or_default());
    if let Some(text) = &options.grep {
        filter = filter.containing(text);
    }
    let mut unseen = UnseenMessages::default();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut print_new_messages = |engine: &Engine| {
        let teams = engine.board().teams.iter();
        let may_print = teams.filter(|team| !team.is_session || team.message_count > 0);
        let has_several_teams = may_print.count() > 1;
        unseen.drain(engine.store(), engine.board(), &filter, |team, message| {
            if options.json {
                print_json(&mut out, team, message)
            } else if has_several_teams {
                print_text(&mut out, Some(team), message)
            } else {
                print_text(&mut out, None, message)
            }
        })?;
        out.flush()
    };
    print_new_messages(&engine)?;
    for team in &engine.board().teams {
        warn_of_problems(&team.problems);
    }
    if options.follow {
        engine.follow(|engine| {
            print_new_messages(engine)?;
            Ok(ControlFlow::Continue(()))
        })?;
    }
    Ok(())
}

fn print_json(out: &mut impl Write, team: &Team, message: &Message) -> io::Result<()> {
    let line = MessageJson {
        time: message.time.map(Time::rfc3339),
        team: &team.name,
        from: &message.from,
        to: &message.to,
        kind: message.kind,
        text: &message.text,
        mark: message.mark.as_deref().map(Mark::label),
        failure: message.mark.as_deref().and_then(Mark::cause),
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}

/// Later lines of a message are indented, so that none can pass for a message of its own.
fn print_text(out: &mut impl Write, team: Option<&Team>, message: &Message) -> io::Result<()> {
    print_time_column(out, message.time)?;
    if let Some(team) = team {
        write!(out, "{}  ", team.purpose())?;
    }
    write!(out, "{}", message.from)?;
    if let Some(to) = &message.to {
        write!(out, " → {to}")?;
    }
    if let Some(mark) = &message.mark {
        match mark.cause() {
            Some(cause) => write!(out, " [{}: {}]", mark.label(), Text::line(cause))?,
            None => write!(out, " [{}]", mark.label())?,
        }
    }
    writeln!(out, "  {}", message.text.trim_end().replace('\n', "\n    "))
}
