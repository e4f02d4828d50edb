//! The convoy engine's own disputes and dead letters, which are the tasks that it gave up on.
//!
//! `convoy.db` says which of them are open. The engine also appends a copy of each to the Markdown
//! files, and never reads or updates that copy.

use std::path::Path;

use anyhow::{Context, ensure};
use foldhash::HashMap;

use super::convoy::{self, ConvoyState};
use super::convoy_list::Resume;
use super::convoy_stops;
use super::entries::{CLOSED_WORDS, EntryKind};
use super::markdown::{self, Line};
use super::names;
use super::release::{COMMAND, READ_ONLY, Release};
use crate::files::{self, Database, Fault, Program};
use crate::model::{
    AgentName, Choice, PartId, Receipt, Request, RequestId, RequestKind, Route, Stage, Text, Time,
};

const CANNOT_RESUME: &str =
    "OpenCastle resumes only its newest convoy, so this task would wait for ever";

/// One dispute or dead letter, from the database or from its copy in the Markdown.
#[derive(Clone, Debug, PartialEq)]
pub struct ConvoyFailure {
    pub kind: EntryKind,
    pub id: RequestId,
    /// It is empty in a copy in the Markdown.
    pub convoy_id: Text,
    /// The task's id as the engine spells it.
    pub task: Text,
    pub agent: Option<AgentName>,
    /// A dead letter's failure type, such as `timeout`.
    pub cause: Option<Text>,
    pub attempts: Option<Text>,
    pub time: Option<Time>,
    /// A dead letter's error, or the reviewers' reasons for a dispute.
    pub detail: Text,
    pub is_open: bool,
    /// Whether its task belongs to the convoy that is shown.
    pub is_task_shown: bool,
}

/// Parses the engine's entries of this kind in a Markdown file.
pub fn parse(text: &str, kind: EntryKind, faults: &mut Vec<Fault>) -> Vec<ConvoyFailure> {
    let lines = markdown::lines(text);
    let mut failures = Vec::new();
    let mut line_number = 1;
    for chunk in lines.chunk_by(|_, next| markdown::engine_marker(next.text).is_none()) {
        if let Some((marked_kind, id)) = markdown::engine_marker(chunk[0].text)
            && marked_kind == kind
        {
            // The lead may have appended entries of its own after the engine's.
            let (entry, _) = split_before(chunk, |line| kind.parse_heading(line).is_some());
            failures.push(parse_entry(entry, line_number, kind, id, faults));
        }
        line_number += chunk.len() as u64;
    }
    failures
}

/// Only the entry's first table holds its fields, since the text below it may contain anything.
/// A fault is listed at `line_number`, where the entry starts.
fn parse_entry(
    lines: &[Line],
    line_number: u64,
    kind: EntryKind,
    id: &str,
    faults: &mut Vec<Fault>,
) -> ConvoyFailure {
    let (_, from_table) = split_before(lines, Line::is_table_row);
    let (table, below_table) = split_before(from_table, |line| !line.is_table_row());
    let field = |name: &str| {
        let mut fields = table.iter().filter_map(Line::field);
        let (_, value) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(Text::line(value))
    };
    let status = field("status").unwrap_or_default().to_lowercase();
    ConvoyFailure {
        kind,
        id: Text::line(id).into(),
        convoy_id: Text::default(),
        task: field("task").unwrap_or_else(|| Text::line(id)),
        agent: field("agent").map(AgentName::from),
        cause: field("type"),
        attempts: field("attempts").or_else(|| field("panel attempts")),
        time: field("date").and_then(|date| markdown::parse_time(&date, line_number, faults)),
        detail: parse_detail(below_table),
        is_open: !CLOSED_WORDS.contains(&&*status),
        is_task_shown: false,
    }
}

/// The text below an entry's table, without its label, such as `**Error:**`, or its fence.
fn parse_detail(lines: &[Line]) -> Text {
    let after_label: Vec<&str> = lines
        .iter()
        .skip_while(|line| line.text.trim().is_empty())
        .skip(1)
        .map(|line| line.text)
        .collect();
    let detail = after_label.join("\n");
    let unfenced = detail
        .trim()
        .strip_prefix("```\n")
        .and_then(|inner| inner.strip_suffix("```"));
    unfenced.unwrap_or(&detail).trim().into()
}

/// Splits the items before the first that matches. If none matches, the second half is empty.
fn split_before<T>(items: &[T], is_match: impl Fn(&T) -> bool) -> (&[T], &[T]) {
    items.split_at(items.iter().position(is_match).unwrap_or(items.len()))
}

/// Turns the engine's failures into requests, each with a route or with the commands to run by hand.
pub struct ConvoyRequests<'a> {
    pub part: PartId,
    pub database: &'a Database<ConvoyState>,
    pub is_command_installed: bool,
    pub release: Release,
}

impl ConvoyRequests<'_> {
    /// A request for each open failure. Without a database, the Markdown copies are all there is.
    pub fn open<'a>(
        &self,
        markdown_copies: impl Iterator<Item = &'a ConvoyFailure>,
    ) -> Vec<Request> {
        let Some(state) = &self.database.value else {
            return markdown_copies
                .filter(|copy| copy.is_open)
                .map(|copy| self.request(copy))
                .collect();
        };
        // A dispute's copy wins over its row. Only the copy has the reviewers' reasons, and closing
        // the copy is the only way for a person to drop the dispute.
        let dispute_copies: HashMap<&RequestId, &ConvoyFailure> = markdown_copies
            .filter(|copy| copy.kind == EntryKind::Dispute)
            .map(|copy| (&copy.id, copy))
            .collect();
        let mut requests = Vec::new();
        for row in &state.failures {
            let failure = dispute_copies.get(&row.id).copied().unwrap_or(row);
            if row.is_open && failure.is_open {
                requests.push(self.request(&ConvoyFailure {
                    convoy_id: row.convoy_id.clone(),
                    is_task_shown: row.is_task_shown,
                    ..failure.clone()
                }));
            }
        }
        requests
    }

    /// The command that would run the failure's task again.
    fn resume(&self, failure: &ConvoyFailure) -> Option<Resume> {
        let state = self.database.value.as_ref()?;
        state.convoys.resume(&failure.convoy_id, self.release)
    }

    fn route(&self, failure: &ConvoyFailure) -> Route {
        let obstacle = if failure.kind == EntryKind::Dispute {
            "OpenCastle cannot be given an answer to a convoy's dispute; its page says what you can do"
        } else if self.database.value.is_none() {
            "OpenCastle keeps it in convoy.db, which cannot be read here"
        } else if self.release != Release::Run {
            READ_ONLY
        } else if !is_safe_argument(&failure.id) {
            "its id is not one that OpenCastle would give"
        } else if !self.is_command_installed {
            "opencastle is not installed outside this project; its page gives the command to run yourself"
        } else {
            return Route::Files(self.part);
        };
        Route::Nowhere(obstacle)
    }

    /// Markdown with the commands that a person can run by hand.
    fn manual_commands(&self, failure: &ConvoyFailure) -> String {
        let command_line = |arguments: &[&str]| files::command_line(COMMAND, arguments);
        let resume = self.resume(failure);
        let mut sentences = Vec::new();
        match (resume, failure.kind) {
            (None, _) => {}
            (Some(_), EntryKind::Dispute) => {
                if self.is_in_newest_convoy(failure) {
                    let rerun = command_line(&["run", "--retry-failed", &failure.task]);
                    sentences.push(format!("To rerun the task, run `{rerun}` in the project."));
                }
            }
            (Some(resume), EntryKind::Failure) => sentences.push(format!(
                "To retry it, run `{}` and then `{}` in the project.",
                command_line(&arguments(&failure.id, &Choice::Retry, "")),
                resume.command_line()
            )),
        }
        if failure.kind == EntryKind::Dispute {
            sentences.push("To drop the dispute, set its Status in DISPUTES.md to Closed.".into());
        } else if self.release == Release::Run && self.database.value.is_some() {
            let dismiss = command_line(&arguments(&failure.id, &Choice::Dismiss, "REASON"));
            sentences.push(format!("To dismiss it, run `{dismiss}`."));
        }
        sentences.join(" ")
    }

    fn is_in_newest_convoy(&self, failure: &ConvoyFailure) -> bool {
        let state = self.database.value.as_ref();
        let newest = state.and_then(|state| state.convoys.iter().next_back());
        newest.is_some_and(|convoy| convoy.id == failure.convoy_id)
    }

    fn request(&self, failure: &ConvoyFailure) -> Request {
        let task = &failure.task;
        let (kind, title) = match (failure.kind, &failure.cause) {
            (EntryKind::Dispute, _) => (
                RequestKind::Dispute,
                format!("The review panel blocks {task}"),
            ),
            (EntryKind::Failure, Some(cause)) => {
                (RequestKind::Failure, format!("{task} failed: {cause}"))
            }
            (EntryKind::Failure, None) => (RequestKind::Failure, format!("{task} failed")),
        };
        let route = self.route(failure);
        // The detail is indented and not fenced, because a fence inside it could close the block.
        let indented: Vec<String> = failure
            .detail
            .lines()
            .map(|line| format!("    {line}"))
            .collect();
        let mut body = indented.join("\n");
        if let Some(attempts) = &failure.attempts {
            body += &format!("\n\n**Attempts:** {attempts}");
        }
        if failure.is_task_shown
            && let Some(state) = &self.database.value
            && let Some(warning) = convoy_stops::skipped_warning(state, self.release)
        {
            body += &format!("\n\n**{warning}.**");
        }
        if matches!(route, Route::Nowhere(_)) {
            body += &format!("\n\n{}", self.manual_commands(failure));
        }
        let id = failure.id.clone();
        let mut request = Request::new(id, kind, Text::line(&title), body.into(), route);
        request.from = failure.agent.clone();
        request.since = failure.time;
        request.stale = self.database.is_stale();
        if self.resume(failure).is_none() {
            request.ruled_out = Some((Choice::Retry, CANNOT_RESUME));
        }
        if failure.is_task_shown {
            request.task = Some(names::task_id(task));
        }
        request
    }
}

/// The engine starts the id of every dead letter with `dlq-`. Any other text from the database is
/// kept off the command line, where it might be taken for a flag.
fn is_safe_argument(id: &str) -> bool {
    id.starts_with("dlq-")
}

/// The arguments of `opencastle` that retry or dismiss a dead letter.
fn arguments<'a>(id: &'a str, choice: &Choice, resolution: &'a str) -> Vec<&'a str> {
    if *choice == Choice::Retry {
        vec!["run", "--dlq-retry", id]
    } else {
        vec!["run", "--dlq-resolve", id, "--resolution", resolution]
    }
}

/// Retries or dismisses a dead letter through the engine's own command, and then reads the row to
/// see whether it changed. The command can exit with success after changing nothing.
pub fn answer(
    database: &mut Database<ConvoyState>,
    project: &Path,
    id: &RequestId,
    choice: &Choice,
    note: &str,
    now: Time,
) -> anyhow::Result<Receipt> {
    let (state, failure) = reread(database, id)?;
    ensure!(failure.is_open, "{id} has already been resolved");
    let receipt = if *choice == Choice::Retry {
        super::recorded(what_follows_a_retry(state, failure, now)?)
    } else {
        Receipt::new(None, Stage::Done)
    };
    // The resolution starts with wavedeck's own words, so that no note is taken for a flag.
    let mut resolution = String::from("Dismissed by a human");
    if !note.is_empty() {
        resolution += &format!(": {}", Text::line(note));
    }
    let arguments = arguments(id, choice, &resolution);
    let command_line = files::command_line(COMMAND, &arguments);
    let command = Program::find(COMMAND, None, project).with_context(|| {
        format!("{COMMAND} is not installed outside this project; run `{command_line}`")
    })?;
    let output = command
        .run(&arguments, project)
        .with_context(|| format!("cannot run `{command_line}`"))?;
    let state = database
        .reread(convoy::read)
        .context("cannot read convoy.db")?;
    // A running engine may already have failed the task again, and replaced the letter.
    ensure!(
        state.failure(id).is_none_or(|failure| !failure.is_open),
        "`{command_line}` did not take effect; it said {}",
        Text::line(&output)
    );
    Ok(receipt)
}

/// Fails if nothing would ever run the task.
fn what_follows_a_retry(
    state: &ConvoyState,
    failure: &ConvoyFailure,
    now: Time,
) -> anyhow::Result<&'static str> {
    if failure.is_task_shown && state.is_engine_running(now) && state.has_running_task() {
        return Ok(
            "The running convoy starts it once its current tasks end. A note is not passed on.",
        );
    }
    let resume = state.convoys.resume(&failure.convoy_id, Release::Run);
    Ok(if resume.context(CANNOT_RESUME)? == Resume::RetryFailed {
        "Nothing starts until you run `opencastle run --retry-failed`. A note is not passed on."
    } else {
        "Nothing starts until you run `opencastle run --resume`. A note is not passed on."
    })
}

/// Reads the database again, and finds the dead letter in it.
fn reread<'a>(
    database: &'a mut Database<ConvoyState>,
    id: &RequestId,
) -> anyhow::Result<(&'a ConvoyState, &'a ConvoyFailure)> {
    let state = database
        .reread(convoy::read)
        .context("cannot read convoy.db")?;
    let failure = state
        .failure(id)
        .with_context(|| format!("{id} is no longer in convoy.db"))?;
    Ok((state, failure))
}
