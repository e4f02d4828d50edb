//! Changes task files under the client's lock, keeping every field that it does not know.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;

use super::task_file::{TaskFile, VERDICT_KEY};
use crate::files::{self, DirLock, Patch, Value, quoted};
use crate::model::{Choice, GateStatus, HUMAN, TaskEdit, TaskId, TaskStatus, Time};

/// The two lists in which the client writes a dependency.
#[derive(Clone, Copy)]
enum Link {
    Blocks,
    BlockedBy,
}

pub fn edit(folder: &Path, id: &TaskId, edit: &TaskEdit) -> anyhow::Result<()> {
    let path = file(folder, id)?;
    match edit {
        TaskEdit::Owner(name) => update(&path, |_, task| {
            task.set(task.root, "owner", json!(name).to_string());
            Ok(())
        }),
        TaskEdit::Cancel => anyhow::bail!("Claude Code has no cancelled tasks"),
        TaskEdit::Reopen => update(&path, |old, task| {
            task.set_text(task.root, "status", "pending");
            if let Some(metadata) = metadata(old) {
                task.remove(metadata, VERDICT_KEY);
            }
            Ok(())
        }),
        TaskEdit::BlockOn(other) | TaskEdit::Unblock(other) => {
            // The client writes a dependency on both tasks, but obeys only `blockedBy`. That is written
            // last, so that an edit which fails has had no effect and can be made again.
            let linked = matches!(edit, TaskEdit::BlockOn(_));
            if let Ok(blocker) = file(folder, other)
                && blocker.exists()
            {
                link(&blocker, Link::Blocks, id, linked)?;
            }
            link(&path, Link::BlockedBy, other, linked)
        }
    }
}

/// Gives a verdict on a gate that was `seen` to have this status. The client drops unknown keys
/// at the top of a task, but keeps its metadata.
pub fn judge(
    folder: &Path,
    id: &TaskId,
    seen: GateStatus,
    choice: &Choice,
    note: &str,
    now: Time,
) -> anyhow::Result<()> {
    let verdict = match choice {
        Choice::Pass => GateStatus::Passed,
        Choice::Waive => GateStatus::Waived,
        _ => GateStatus::Failed,
    };
    let path = file(folder, id)?;
    let terms = |task: &TaskFile| {
        let metadata = task.metadata.map(|metadata| metadata.raw().to_owned());
        (task.subject.0.clone(), task.description.0.clone(), metadata)
    };
    // Whoever has the lock meanwhile may be changing what the verdict is about.
    let before = read(&path, |_, task| terms(task)).with_context(|| cannot_update(&path))?;
    update(&path, |old, task| {
        ensure!(
            !was_decided_since(old, seen),
            "the gate has already been decided; read it again"
        );
        ensure!(terms(old) == before, "the gate has changed; read it again");

        let status = if verdict == GateStatus::Failed {
            "pending"
        } else {
            "completed"
        };
        task.set_text(task.root, "status", status);
        let record = json!({"verdict": verdict, "by": HUMAN, "at": now.rfc3339(), "note": note});
        match metadata(old) {
            Some(metadata) => task.set(metadata, VERDICT_KEY, record.to_string()),
            None => task.set(
                task.root,
                "metadata",
                json!({VERDICT_KEY: record}).to_string(),
            ),
        }
        Ok(())
    })
}

/// Whether a gate's task shows a verdict that it did not have when the gate was `seen`.
fn was_decided_since(task: &TaskFile, seen: GateStatus) -> bool {
    if !seen.is_open() {
        return false;
    }
    let is_completed = task.status() == Some(TaskStatus::Completed);
    let verdict = task.verdict();
    if seen == GateStatus::Failed {
        // A framework's review can fail a gate whose task an agent has completed.
        is_completed && verdict.is_some_and(|verdict| !verdict.is_open())
    } else {
        is_completed || verdict == Some(GateStatus::Failed)
    }
}

/// Adds another task's id to a list, or takes the id out.
fn link(path: &Path, list: Link, other: &TaskId, linked: bool) -> anyhow::Result<()> {
    update(path, |old, task| {
        let (key, old_ids) = match list {
            Link::Blocks => ("blocks", old.blocks),
            Link::BlockedBy => ("blockedBy", old.blocked_by),
        };
        let mut ids = Vec::new();
        for id in old_ids.map(Value::list).unwrap_or_default() {
            if id.text().as_deref() != Some(other.as_str()) {
                ids.push(id.raw().to_owned());
            }
        }
        if linked {
            ids.push(quoted(other));
        }
        task.set(task.root, key, format!("[{}]", ids.join(", ")));
        Ok(())
    })
}

fn metadata<'a>(task: &TaskFile<'a>) -> Option<Value<'a>> {
    task.metadata.filter(|value| value.object().is_some())
}

fn file(folder: &Path, id: &TaskId) -> std::io::Result<PathBuf> {
    files::safe_join(folder, &format!("{id}.json"))
}

/// Tries again on a half-written file, because old clients rewrite a task in place with no lock.
fn read<T>(path: &Path, take: impl for<'a> Fn(Patch<'a>, &TaskFile<'a>) -> T) -> anyhow::Result<T> {
    files::read_parsed(path, |text| {
        let (patch, _) = Patch::of(text)?;
        Ok(take(patch, &TaskFile::parse(text)?))
    })?
    .context("Claude Code has removed the task's file")
}

fn update(
    path: &Path,
    change: impl for<'a> Fn(&TaskFile<'a>, &mut Patch<'a>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let write = || {
        let lock = DirLock::on(path)?;
        let task = read(path, |mut patch, old| {
            change(old, &mut patch).map(|()| patch.finish())
        })??;
        anyhow::Ok(lock.replace(task.as_bytes())?)
    };
    write().with_context(|| cannot_update(path))
}

fn cannot_update(path: &Path) -> String {
    format!("cannot update {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_refused_when_the_task_shows_a_newer_one() {
        // Columns: the task's status, its recorded verdict, the status that was seen, it is refused.
        let cases = [
            ("pending", None, GateStatus::Pending, false),
            ("completed", None, GateStatus::Pending, true),
            ("pending", Some("failed"), GateStatus::Pending, true),
            ("pending", Some("failed"), GateStatus::Failed, false),
            ("completed", None, GateStatus::Failed, false),
            ("completed", Some("waived"), GateStatus::Failed, true),
            ("completed", Some("passed"), GateStatus::Passed, false),
        ];
        for (status, verdict, seen, is_refused) in cases {
            let text = json!({"status": status, "metadata": {VERDICT_KEY: {"verdict": verdict}}})
                .to_string();
            let task = TaskFile::parse(&text).unwrap();
            assert_eq!(
                was_decided_since(&task, seen),
                is_refused,
                "{text} {seen:?}"
            );
        }
    }
}
