//! `wavedeck transcript`: prints an agent's conversation, oldest first.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

use anyhow::{bail, ensure};
use foldhash::HashSet;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::invocation::Invocation;
use super::table::print_time_column;
use crate::clients::claude::{EntryVersion, TranscriptReader};
use crate::engine::Mode;
use crate::model::{
    AgentName, Audience, EntryKind, Member, SearchText, Team, Text, Time, ToolCall, TranscriptEntry,
};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A member, a subagent's id or title, or `all` to search every agent with --grep
    name: String,
    /// Print one JSON object for each entry
    #[arg(long)]
    json: bool,
    /// Keep printing entries as they arrive
    #[arg(long, short)]
    follow: bool,
    /// Only entries whose text, input or output contains TEXT, ignoring case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
}

pub fn run(mut invocation: Invocation, options: &Options) -> anyhow::Result<()> {
    invocation.scope.wants_whole_transcripts = false;
    let engine = invocation.load_engine(Mode::Look)?;
    let mut printer = Printer {
        options,
        search: SearchText::new(options.grep.as_deref().unwrap_or_default()),
        seen: HashSet::default(),
        unanswered: Vec::new(),
        out: BufWriter::with_capacity(1 << 16, io::stdout().lock()),
    };
    if Audience::named(&options.name) == Audience::All {
        ensure!(
            !printer.search.is_empty() && !options.follow,
            "`transcript all` searches every agent's transcript once: give --grep TEXT, and no --follow"
        );
        return Ok(printer.print_matches(invocation.pick_team(engine.board(), None)?)?);
    }

    let (team, agent) = invocation.pick_agent(engine.board(), &options.name)?;
    let files = team.transcript_files(agent);
    let mut reader = if options.follow {
        TranscriptReader::new(files)
    } else {
        TranscriptReader::of_matches(files, &printer.search)
    };
    printer.print_new(&mut reader)?;

    let paths = &reader.files().paths;
    if let Some(problem) = reader.problem() {
        if !paths.iter().any(|path| path.exists()) {
            bail!("the transcript of {} has gone: {problem}", agent.name);
        }
        _ = writeln!(io::stderr(), "wavedeck: {problem}");
    } else if paths.is_empty() && !options.follow {
        _ = writeln!(io::stderr(), "wavedeck: {} has no transcript", agent.name);
    }
    if !options.follow {
        return Ok(());
    }

    let team_id = team.id;
    let name = agent.name.clone();
    engine.follow(|engine| {
        // An agent gets a new file when its session is cleared or branched.
        if let Some(team) = engine.board().team(team_id)
            && let Some(agent) = team.agent(&name)
            && !agent.transcripts.is_empty()
            && agent.transcripts != reader.files().paths
        {
            reader = TranscriptReader::new(team.transcript_files(agent));
        }
        printer.print_new(&mut reader)?;
        Ok(ControlFlow::Continue(()))
    })
}

struct Printer<'a, W> {
    options: &'a Options,
    search: SearchText,
    seen: HashSet<EntryVersion>,
    /// While following, the calls that are kept back until they have a result or the agent moves on.
    unanswered: Vec<TranscriptEntry>,
    out: W,
}

impl<W: Write> Printer<'_, W> {
    /// Prints the matching entries of all of a team's agents, oldest first.
    fn print_matches<'t>(&mut self, team: &'t Team) -> io::Result<()> {
        let search = &self.search;
        let matches_of = |agent: &'t Member| {
            let mut reader = TranscriptReader::of_matches(team.transcript_files(agent), search);
            reader.catch_up();
            if let Some(problem) = reader.problem() {
                _ = writeln!(io::stderr(), "wavedeck: {problem}");
            }
            Vec::from_iter(reader.entries(search, |_| true).map(|entry| (agent, entry)))
        };
        let agents = Vec::from_iter(team.agents()).into_par_iter();
        let mut found: Vec<_> = agents.flat_map_iter(matches_of).collect();
        found.sort_by_key(|(_, entry)| entry.time);
        for (agent, entry) in found {
            self.format()(&mut self.out, &entry, Some(agent))?;
        }
        self.out.flush()
    }

    fn format(&self) -> fn(&mut W, &TranscriptEntry, Option<&Member>) -> io::Result<()> {
        if self.options.json {
            print_json
        } else {
            print_text
        }
    }

    fn print_new(&mut self, reader: &mut TranscriptReader) -> io::Result<()> {
        reader.catch_up();
        let print = self.format();
        for entry in reader.entries(&self.search, |version| self.seen.insert(version)) {
            match entry.call() {
                Some(call) if call.outcome.is_none() && self.options.follow => {
                    self.unanswered.push(entry);
                    continue;
                }
                Some(_) => self.unanswered.retain(|call| call.key != entry.key),
                None => {
                    for call in self.unanswered.drain(..) {
                        print(&mut self.out, &call, None)?;
                    }
                }
            }
            print(&mut self.out, &entry, None)?;
        }
        self.out.flush()
    }
}

/// One line of `transcript --json`, which scripts rely on.
#[derive(Serialize)]
struct EntryJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a AgentName>,
    time: Option<String>,
    kind: &'static str,
    text: &'a Text,
    from: Option<&'a AgentName>,
    failed: bool,
    #[serde(flatten)]
    call: Option<CallJson<'a>>,
}

#[derive(Serialize)]
struct CallJson<'a> {
    tool: &'a Text,
    input: Value,
    output: Option<&'a Text>,
    exit: Option<i32>,
}

fn print_json(
    out: &mut impl Write,
    entry: &TranscriptEntry,
    agent: Option<&Member>,
) -> io::Result<()> {
    let line = EntryJson {
        agent: agent.map(|agent| &agent.name),
        time: entry.time.map(Time::rfc3339),
        kind: entry.kind.name(),
        text: &entry.text,
        from: sender(entry),
        failed: entry.is_failure(),
        call: entry.call().map(call_json),
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}

fn call_json(call: &ToolCall) -> CallJson<'_> {
    let input = match serde_json::from_str(&call.input_json) {
        Ok(input) => cleaned(input),
        // It has half of an emoji in it, or is nested too deeply.
        Err(_) => call.input.as_str().into(),
    };
    CallJson {
        tool: &call.tool,
        input,
        output: call.outcome.map(|_| &call.output),
        exit: call.exit(),
    }
}

/// The value with the hidden characters in its strings made visible.
fn cleaned(value: Value) -> Value {
    let clean = |text: &str| Text::verbatim(text).to_string();
    match value {
        Value::String(text) => clean(&text).into(),
        Value::Array(items) => items.into_iter().map(cleaned).collect(),
        Value::Object(fields) => {
            let fields = fields.into_iter();
            fields
                .map(|(key, value)| (clean(&key), cleaned(value)))
                .collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value,
    }
}

fn sender(entry: &TranscriptEntry) -> Option<&AgentName> {
    match &entry.kind {
        EntryKind::Prompt { from } => from.as_ref(),
        _ => None,
    }
}

/// An entry's text is indented under its heading, so that no line can pass for an entry of its own.
fn print_text(
    out: &mut impl Write,
    entry: &TranscriptEntry,
    agent: Option<&Member>,
) -> io::Result<()> {
    print_time_column(out, entry.time)?;
    if let Some(agent) = agent {
        write!(out, "{}: ", agent.label())?;
    }
    write!(out, "{}", entry.kind.name())?;
    if let Some(call) = entry.call() {
        writeln!(out, " {} [{}]", call.tool, call.result())?;
        print_lines(out, "    ", &call.input)?;
        return print_lines(out, "  > ", &call.output);
    }
    if let Some(from) = sender(entry) {
        write!(out, " from {from}")?;
    }
    if entry.is_failure() {
        write!(out, " [failed]")?;
    }
    writeln!(out)?;
    print_lines(out, "    ", &entry.text)
}

fn print_lines(out: &mut impl Write, margin: &str, text: &str) -> io::Result<()> {
    for line in text.trim_end().lines() {
        writeln!(out, "{margin}{line}")?;
    }
    Ok(())
}
