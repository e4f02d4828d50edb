//! `wavedeck changes`: prints what a run has changed, as a list, as JSON or as a patch.

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::Context;
use serde_json::{Value, json};

use super::invocation::Invocation;
use super::table::print_table;
use crate::engine::{ChangesReader, Mode};
use crate::model::{
    Basis, Board, ChangeScope, ChangeSummary, ChangedFile, Changes, Remark, Team, Text, Worktree,
    count, listed,
};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long, conflicts_with = "patch")]
    json: bool,
    /// Print a patch for `git apply`
    #[arg(long)]
    patch: bool,
    /// Only the files that this member or subagent changed
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// Only the files that were edited for this task
    #[arg(long, value_name = "ID")]
    task: Option<String>,
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let engine = invocation.load_engine(Mode::Look)?;
    let (team, scopes) = pick_scopes(invocation, engine.board(), options)?;
    let mut reader = invocation.changes_reader();
    let changes = reader.read(team);
    let in_scope = |file: &&ChangedFile| scopes.iter().all(|scope| scope.includes(file));
    let files: Vec<&ChangedFile> = changes.files.iter().filter(in_scope).collect();

    let mut out = BufWriter::new(io::stdout().lock());
    if options.json {
        let json = to_json(&changes, &files, scopes.is_empty());
        writeln!(out, "{}", escape_hidden(&format!("{json:#}")))?;
    } else if options.patch {
        let files = files_of_patch(&changes, &files, scopes.is_empty())?;
        print_patch(&mut out, &reader, team, &files)?;
    } else {
        print_list(&mut out, &changes, &files, scopes.is_empty())?;
    }
    Ok(out.flush()?)
}

/// The team that is meant, if there is one, and what the options narrow its changes to.
fn pick_scopes<'a>(
    invocation: &Invocation,
    board: &'a Board,
    options: &Options,
) -> anyhow::Result<(Option<&'a Team>, Vec<ChangeScope>)> {
    let mut team = board.teams.first();
    let mut scopes = Vec::new();
    if let Some(name) = &options.member {
        let (own_team, agent) = invocation.pick_agent(board, name)?;
        team = Some(own_team);
        scopes.push(ChangeScope::Member(agent.name.clone()));
    }
    if let Some(typed) = &options.task {
        let id = typed.trim_start_matches('#').into();
        if options.member.is_none() {
            team = board
                .teams
                .iter()
                .find(|team| team.graph.task(&id).is_some());
        }
        let node = team.and_then(|team| team.graph.task(&id));
        let node = node
            .with_context(|| format!("there is no task {typed}; `wavedeck status` lists them"))?;
        scopes.push(ChangeScope::Task(node.task.id.clone()));
    }
    Ok((team.map(|team| &**team), scopes))
}

/// The checkout that the output is about. It is a worktree when a member's or a task's files are
/// all in that one, and otherwise the project's own.
fn main_worktree<'a>(files: &[&'a ChangedFile], is_whole_run: bool) -> Option<&'a Worktree> {
    let first = files.first()?.worktree.as_deref()?;
    let is_in_first = |file: &&ChangedFile| file.worktree.as_deref() == Some(first);
    (!is_whole_run && files.iter().all(is_in_first)).then_some(first)
}

fn print_list(
    out: &mut impl Write,
    changes: &Changes,
    files: &[&ChangedFile],
    is_whole_run: bool,
) -> io::Result<()> {
    let mut rows = Vec::new();
    for file in files {
        let mark = if file.is_reviewed() { "reviewed" } else { "" };
        let status = file.status.name().to_owned();
        rows.push([status, file.label(), file.counts(), file.by(), mark.into()]);
    }
    print_table(out, "", &rows)?;
    let since = match (main_worktree(files, is_whole_run), &changes.basis) {
        (Some(Worktree { base, .. }), _) | (None, Basis::Git(base)) => match base {
            Some(commit) => format!(" since {}", commit.short()),
            None => " since before the first commit".to_owned(),
        },
        (None, Basis::Transcripts(_)) => String::new(),
    };
    if files.is_empty() {
        writeln!(out, "No changes{since}.")?;
    } else {
        let summary = ChangeSummary::of(files.iter().copied());
        writeln!(out, "\nChanged{since}: {summary}.")?;
    }
    for note in changes.notes(files.iter().copied(), is_whole_run) {
        writeln!(out, "{note}")?;
    }
    Ok(())
}

fn to_json(changes: &Changes, files: &[&ChangedFile], is_whole_run: bool) -> Value {
    let main = main_worktree(files, is_whole_run);
    let (base, source, reason) = match (main, &changes.basis) {
        (Some(Worktree { base, .. }), _) | (None, Basis::Git(base)) => (base.as_ref(), "git", None),
        (None, Basis::Transcripts(reason)) => (None, "transcripts", Some(reason)),
    };
    let mut main_files = Vec::new();
    let mut worktrees = Vec::new();
    for group in files.chunk_by(|a, b| a.worktree == b.worktree) {
        let listed: Vec<Value> = group.iter().map(|file| file_json(file)).collect();
        match group[0].worktree.as_deref() {
            Some(worktree) if Some(worktree) != main => worktrees.push(json!({
                "path": worktree.root.to_string_lossy(),
                "base": worktree.base,
                "files": listed,
            })),
            _ => main_files = listed,
        }
    }
    json!({
        "schema": 1,
        "base": base,
        "source": source,
        "reason": reason,
        "worktree": main.map(|worktree| worktree.root.to_string_lossy()),
        "files": main_files,
        "worktrees": worktrees,
    })
}

fn file_json(file: &ChangedFile) -> Value {
    let remarks: Vec<&'static str> = file.remarks.iter().map(Into::into).collect();
    json!({
        "path": file.relative.to_string_lossy(),
        "status": file.status.name(),
        "added": file.added,
        "removed": file.removed,
        "by": file.authors,
        "tasks": file.tasks,
        "from": file.renamed_from.as_ref().map(|old| old.relative.to_string_lossy()),
        "remarks": remarks,
        "reviewed": file.is_reviewed(),
    })
}

/// Spells as JSON escapes the characters that could control a terminal. A script then gets each
/// path exactly, and a person sees only text.
fn escape_hidden(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if Text::shows_as_itself(c) {
            escaped.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped += &format!("\\u{unit:04x}");
            }
        }
    }
    escaped
}

/// The files that one patch can hold. What is left out is named on standard error.
fn files_of_patch<'a>(
    changes: &Changes,
    files: &[&'a ChangedFile],
    is_whole_run: bool,
) -> io::Result<Vec<&'a ChangedFile>> {
    let main = main_worktree(files, is_whole_run);
    let lacking = [
        Remark::Unreadable,
        Remark::NotFetched,
        Remark::Repository,
        Remark::NoPatch,
    ];
    let (kept, left_out): (Vec<_>, Vec<_>) = files.iter().copied().partition(|file| {
        file.worktree.as_deref() == main
            && file.relative.is_relative()
            && !file.remarks.iter().any(|remark| lacking.contains(remark))
    });
    if let Some(caveat) = changes.caveat() {
        writeln!(io::stderr(), "wavedeck: {caveat}")?;
    }
    if !left_out.is_empty() {
        let number = count(left_out.len(), "file");
        let names = listed(left_out.iter().map(|file| file.label()));
        writeln!(
            io::stderr(),
            "wavedeck: the patch leaves out {number}: {names}"
        )?;
    }
    Ok(kept)
}

/// A pipe or a file gets the patch's bytes as they are, and a terminal gets them as text.
fn print_patch(
    out: &mut impl Write,
    reader: &ChangesReader,
    team: Option<&Team>,
    files: &[&ChangedFile],
) -> anyhow::Result<()> {
    // Git has a time limit, so it must not wait for a pager to read.
    let mut patch = Vec::new();
    reader.write_patch(team, files, &mut patch)?;
    if io::stdout().is_terminal() {
        let text = String::from_utf8_lossy(&patch).replace("\r\n", "\n");
        write!(out, "{}", Text::verbatim(&text))?;
    } else {
        out.write_all(&patch)?;
    }
    Ok(())
}
