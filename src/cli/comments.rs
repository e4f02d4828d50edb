//! Reads the `--comment PLACE TEXT` options of `decide` and `review`.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::invocation::Invocation;
use crate::files;
use crate::model::{
    Board, ChangedFile, Choice, Comment, CommentId, Commented, Digest, FileStatus, NumberedLine,
    Request, RequestKind, Team, Text, count,
};
use crate::rules::act;

/// The comments that an answer carries: those that wait in the dashboard, and those in `values`,
/// which has a place and a text for each.
pub fn for_answer(
    invocation: &Invocation,
    board: &Board,
    team: &Team,
    request: &Request,
    choice: &Choice,
    values: &[String],
) -> anyhow::Result<Vec<Comment>> {
    if !act::carries_comments(request, choice) {
        ensure!(
            values.is_empty(),
            "--comment goes with approving or rejecting a plan, or with failing a gate"
        );
        return Ok(Vec::new());
    }
    let mut comments = Vec::new();
    if request.kind == RequestKind::Plan {
        for placed in board.comments.on_plan(team.id, request) {
            comments.push(placed.comment);
        }
        let lines = NumberedLine::all_of(&request.body);
        for [numbers, text] in values.as_chunks().0 {
            let on = Commented::plan(request);
            comments.push(comment(on, "the plan", &lines, numbers, text)?);
        }
    } else {
        comments.extend(board.comments.on_files(team.id).cloned());
        comments.extend(on_files(invocation, team, values)?);
    }
    Ok(comments)
}

/// `values` has a `PATH:LINE` and a text for each comment.
pub fn on_files(
    invocation: &Invocation,
    team: &Team,
    values: &[String],
) -> anyhow::Result<Vec<Comment>> {
    let changes = LazyCell::new(|| invocation.changes_reader().read(Some(team)));
    let mut comments = Vec::new();
    for [place, text] in values.as_chunks().0 {
        let Some((typed_path, numbers)) = place.rsplit_once(':') else {
            bail!("{place} names no line: write PATH:LINE, as in src/cart.ts:12");
        };
        let file = match find_file(team, Path::new(typed_path)) {
            Ok(file) => file,
            Err(error) => {
                let deleted = find_deleted(&changes.files, Path::new(typed_path)).ok_or(error)?;
                comments.push(on_deleted_file(team, deleted, numbers, text)?);
                continue;
            }
        };
        let cannot_read = || format!("cannot read {typed_path}");
        let content = files::read_text(&file)
            .with_context(cannot_read)?
            .with_context(cannot_read)?;
        ensure!(!content.contains('\0'), "{typed_path} is not text");
        let path = name_in_project(team, &file);
        let lines = NumberedLine::all_of(&content);
        let on = Commented::File(path.as_str().into());
        comments.push(Comment {
            author: team.last_editor(&path).map(|member| member.name.clone()),
            ..comment(on, typed_path, &lines, numbers, text)?
        });
    }
    Ok(comments)
}

/// A path is taken from the current folder, or else from the project's, as `changes` prints it.
fn find_file(team: &Team, typed: &Path) -> anyhow::Result<PathBuf> {
    let path = match &team.project {
        Some(project) if !typed.exists() => project.join(typed),
        _ => typed.to_owned(),
    };
    let cannot_read = || format!("cannot read {}", typed.display());
    let file = path.canonicalize().with_context(cannot_read)?;
    // An agent chooses where a link leads, and the comment would quote that file to the agent.
    let project = team.project.as_ref();
    let project = project.and_then(|project| project.canonicalize().ok());
    let is_inside = |real: &Path| project.as_ref().is_some_and(|top| real.starts_with(top));
    let is_link_in_project = |part: &Path| {
        let folder = part.parent().and_then(|folder| folder.canonicalize().ok());
        part.is_symlink() && folder.is_some_and(|folder| is_inside(&folder))
    };
    let path = std::path::absolute(&path).with_context(cannot_read)?;
    let has_link = path.is_symlink() || path.ancestors().any(is_link_in_project);
    ensure!(
        is_inside(&file) || !has_link,
        "{} is reached by a link that leads out of the project, so it is not quoted",
        typed.display()
    );
    Ok(file)
}

/// The deleted file that a path means, read as [`find_file`] reads it. The project's own files come
/// before a worktree's.
fn find_deleted<'a>(files: &'a [ChangedFile], typed: &Path) -> Option<&'a ChangedFile> {
    let deleted = || {
        files
            .iter()
            .filter(|file| file.status == FileStatus::Deleted)
    };
    let location = real_path_of_missing(typed);
    let relative = typed.strip_prefix(".").unwrap_or(typed);
    deleted()
        .find(|file| location.is_some() && real_path_of_missing(&file.location) == location)
        .or_else(|| deleted().find(|file| file.relative == relative))
}

/// The absolute path, with the links resolved in as much of it as still exists.
fn real_path_of_missing(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let existing = path.ancestors().find(|part| part.exists())?;
    let missing = path.strip_prefix(existing).ok()?;
    Some(existing.canonicalize().ok()?.join(missing))
}

/// The lines are numbered as they were before the file was deleted.
fn on_deleted_file(
    team: &Team,
    file: &ChangedFile,
    numbers: &str,
    text: &str,
) -> anyhow::Result<Comment> {
    let lines = NumberedLine::of_hunks(&file.hunks);
    ensure!(
        !lines.is_empty(),
        "{} was deleted, and has no lines to show",
        file.path
    );
    Ok(Comment {
        author: team.author_of_change(file),
        ..comment(Commented::file(file), &file.path, &lines, numbers, text)?
    })
}

fn name_in_project(team: &Team, file: &Path) -> String {
    let project = team.project.as_ref();
    let project = project.and_then(|project| project.canonicalize().ok());
    let inside = project.and_then(|project| file.strip_prefix(project).ok());
    inside.unwrap_or(file).to_string_lossy().into_owned()
}

/// `name` is what an error calls the text, and `numbers` is a line such as `3` or a range such as `3-5`.
fn comment(
    on: Commented,
    name: &str,
    lines: &[NumberedLine],
    numbers: &str,
    text: &str,
) -> anyhow::Result<Comment> {
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let (Ok(first), Ok(last)) = (first.parse::<usize>(), last.parse::<usize>()) else {
        bail!("{numbers:?} is not a line's number, or a range such as 3-5");
    };
    ensure!(first <= last, "the range {numbers} ends before it begins");
    ensure!(
        !text.trim().is_empty(),
        "the comment on line {numbers} is empty"
    );
    let start = first.checked_sub(1);
    let Some(comment) = start.and_then(|start| Comment::new(on, lines, start..last)) else {
        let missing = if first == 0 { first } else { last };
        bail!(
            "there is no line {missing}: {name} has {}, counted from 1",
            count(lines.len(), "line")
        );
    };
    Ok(Comment {
        // Sending it must not remove a comment on the same lines that waits in the dashboard.
        id: CommentId(Digest::of([&*comment.id.to_string(), text])),
        text: Text::new(text),
        ..comment
    })
}
