//! `wavedeck transcript`: prints an agent's conversation, oldest first.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

use anyhow::bail;
use chrono::Local;
use foldhash::HashSet;
use serde::Serialize;
use serde_json::Value;

use super::invocation::Invocation;
use crate::clients::claude::{EntryVersion, TranscriptReader};
use crate::engine::Mode;
use crate::model::{AgentName, EntryKind, SearchText, Text, Time, ToolCall, TranscriptEntry};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A member, or a subagent's id or title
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

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let engine = invocation.load_engine(Mode::Look)?;
    let (team, agent) = invocation.pick_agent(engine.board(), &options.name)?;
    let mut reader = TranscriptReader::new(team.transcript_files(agent));
    let mut printer = Printer {
        options,
        search: SearchText::new(options.grep.as_deref().unwrap_or_default()),
        seen: HashSet::default(),
        unanswered: Vec::new(),
        out: BufWriter::with_capacity(1 << 16, io::stdout().lock()),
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
    fn print_new(&mut self, reader: &mut TranscriptReader) -> io::Result<()> {
        reader.catch_up();
        let print = if self.options.json {
            print_json
        } else {
            print_text
        };
        for entry in reader.entries(&self.search, |version| self.seen.insert(version)) {
            match entry.call() {
                Some(call) if call.outcome.is_none() && self.options.follow => {
                    self.unanswered.push(entry);
                    continue;
                }
                Some(_) => self.unanswered.retain(|call| call.key != entry.key),
                None => {
                    for call in self.unanswered.drain(..) {
                        print(&mut self.out, &call)?;
                    }
                }
            }
            print(&mut self.out, &entry)?;
        }
        self.out.flush()
    }
}

/// One line of `transcript --json`, which scripts rely on.
#[derive(Serialize)]
struct EntryJson<'a> {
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

fn print_json(out: &mut impl Write, entry: &TranscriptEntry) -> io::Result<()> {
    let line = EntryJson {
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
fn print_text(out: &mut impl Write, entry: &TranscriptEntry) -> io::Result<()> {
    match entry.time {
        Some(time) => {
            let local = time.utc().with_timezone(&Local);
            write!(out, "{}  ", local.format("%Y-%m-%d %H:%M:%S"))?;
        }
        None => write!(out, "{:21}", "-")?,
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
