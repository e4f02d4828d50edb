//! Writes a person's changes to stories and registry tasks, under AgileFlow's lock on each file.

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::backlog::{Backlog, WorkItem};
use super::names;
use super::stories::{REGISTRY_TASK, STORY, Schema, id_list};
use crate::files::{self, Object, Patch, PidLock, Value, quoted};
use crate::model::{TaskEdit, TaskId, TaskStatus, Time};

const REGISTRY_LOCK: &str = "task-registry.lock";
/// The age at which AgileFlow takes the registry's lock for abandoned.
const REGISTRY_LOCK_EXPIRY: Duration = Duration::from_secs(60);

/// A change to one entry of one file.
#[derive(Clone, Copy)]
enum EntryEdit<'a> {
    SetOwner(&'a str),
    AddBlocker {
        /// `None` when the blocker is only in the other file.
        id: Option<&'a TaskId>,
        /// The blocker is unfinished, so an entry that is ready becomes blocked.
        is_open: bool,
    },
    RemoveBlocker {
        /// Every id that the blocker has.
        ids: &'a [TaskId],
        /// No other open task holds the entry up, so a blocked entry becomes ready.
        is_last: bool,
    },
    /// The entry becomes ready if it has one of these statuses once the file is locked.
    MakeReady(&'a [TaskStatus]),
}

impl Backlog {
    /// Makes an edit in the story, in the registry task, or in both.
    pub fn edit(&self, id: &str, edit: &TaskEdit, now: Time) -> anyhow::Result<()> {
        let item = self
            .item(id)
            .with_context(|| format!("{id} is no longer there"))?;
        ensure!(
            item.story_id.is_some() || item.registry_id.is_some(),
            "{id} has been archived"
        );
        match edit {
            TaskEdit::Owner(name) => {
                let story_edit = EntryEdit::SetOwner(&names::in_stories(name));
                let registry_edit = EntryEdit::SetOwner(&names::in_registry(name));
                self.write_edits(item, Some(story_edit), Some(registry_edit), now)
            }
            TaskEdit::BlockOn(blocker_id) => self.add_blocker(item, blocker_id, now),
            TaskEdit::Unblock(blocker_id) => self.remove_blocker(item, blocker_id, now),
            TaskEdit::Reopen => self.reopen(item, now),
            TaskEdit::Cancel => anyhow::bail!("{id} can be cancelled only in AgileFlow"),
        }
    }

    /// Adds the blocker in each file that has both the item and the blocker. AgileFlow's loop starts
    /// any story that is ready, whatever it depends on, so the status changes as well.
    fn add_blocker(&self, item: &WorkItem, blocker_id: &TaskId, now: Time) -> anyhow::Result<()> {
        let shares_a_file = |blocker: &&WorkItem| {
            (item.story_id.is_some() && blocker.story_id.is_some())
                || (item.registry_id.is_some() && blocker.registry_id.is_some())
        };
        let Some(blocker) = self.item(blocker_id).filter(shares_a_file) else {
            anyhow::bail!(
                "{} and {blocker_id} are not both stories, nor both in the task registry",
                item.task.id
            );
        };
        let is_open = blocker.task.status.is_open();
        let story_edit = EntryEdit::AddBlocker {
            id: blocker.story_id.as_ref(),
            is_open,
        };
        // The registry frees a blocked task only when one of its own tasks completes.
        let in_registry = blocker.registry_id.as_ref();
        let registry_edit = in_registry.map(|id| EntryEdit::AddBlocker {
            id: Some(id),
            is_open,
        });
        self.write_edits(item, Some(story_edit), registry_edit, now)
    }

    fn remove_blocker(
        &self,
        item: &WorkItem,
        blocker_id: &TaskId,
        now: Time,
    ) -> anyhow::Result<()> {
        let ids: Vec<TaskId> = match self.item(blocker_id) {
            Some(blocker) => blocker.ids().cloned().collect(),
            None => vec![blocker_id.clone()],
        };
        let is_last = self
            .open_blockers(&item.task)
            .all(|blocker| ids.contains(&blocker.task.id));
        let edit = Some(EntryEdit::RemoveBlocker { ids: &ids, is_last });
        self.write_edits(item, edit, edit, now)
    }

    fn reopen(&self, item: &WorkItem, now: Time) -> anyhow::Result<()> {
        use TaskStatus::{Cancelled, Completed, Failed};
        ensure!(
            item.story_id.is_some() || item.task.status == Failed,
            "the task registry reopens only a task that failed"
        );
        let story_edit = EntryEdit::MakeReady(&[Completed, Cancelled, Failed]);
        let registry_edit = EntryEdit::MakeReady(&[Failed]);
        self.write_edits(item, Some(story_edit), Some(registry_edit), now)
    }

    /// Sets a blocked story to ready. Its registry task stays blocked while an open task holds it up.
    pub fn mark_ready(&self, item: &WorkItem, now: Time) -> anyhow::Result<()> {
        let edit = Some(EntryEdit::MakeReady(&[TaskStatus::Blocked]));
        if self.has_open_blocker(&item.task) {
            return self.write_edits(item, edit, None, now);
        }
        self.write_edits(item, edit, edit, now)
    }

    /// Edits the story and then the registry task, skipping a file that the item is not in.
    fn write_edits(
        &self,
        item: &WorkItem,
        story_edit: Option<EntryEdit>,
        registry_edit: Option<EntryEdit>,
        now: Time,
    ) -> anyhow::Result<()> {
        let mut has_changed_story = false;
        if let (Some(id), Some(edit)) = (&item.story_id, story_edit) {
            patch_file(self.stories_file.path(), PidLock::on, |root, patch| {
                edit.apply(&STORY, id, root, patch, now)
            })?;
            has_changed_story = true;
        }
        let (Some(id), Some(edit)) = (&item.registry_id, registry_edit) else {
            return Ok(());
        };
        let result = patch_file(self.registry_file.path(), lock_registry, |root, patch| {
            edit.apply(&REGISTRY_TASK, id, root, patch, now)
        });
        if has_changed_story {
            return result.context("only the story was changed");
        }
        result
    }
}

fn lock_registry(registry: &Path) -> io::Result<PidLock> {
    PidLock::leased(registry.with_file_name(REGISTRY_LOCK), REGISTRY_LOCK_EXPIRY)
}

impl EntryEdit<'_> {
    /// Adds this edit of the entry `id` to `patch`. `root` is the file's top-level object.
    fn apply<'a>(
        self,
        schema: &Schema,
        id: &TaskId,
        root: &Object<'a>,
        patch: &mut Patch<'a>,
        now: Time,
    ) -> anyhow::Result<()> {
        let entries = schema.entries(root);
        let &entry = entries
            .get(id)
            .filter(|entry| entry.object().is_some())
            .with_context(|| format!("{id} is no longer in the file"))?;

        let changes_before = patch.count();
        self.apply_to_entry(schema, entry, patch);
        if patch.count() > changes_before {
            patch.set_text(entry, "updated_at", &now.rfc3339());
        }

        // The registry records a dependency at both ends, so the blocker's entry changes as well.
        let Some(key) = schema.dependants_key else {
            return Ok(());
        };
        match self {
            Self::AddBlocker { id: blocker_id, .. } => {
                if let Some(&blocker) = blocker_id.and_then(|id| entries.get(id)) {
                    add_to_list(patch, blocker, key, id);
                }
            }
            Self::RemoveBlocker { ids, .. } => {
                for &blocker in ids.iter().filter_map(|blocker_id| entries.get(blocker_id)) {
                    remove_from_list(patch, blocker, key, std::slice::from_ref(id));
                }
            }
            Self::SetOwner(_) | Self::MakeReady(_) => {}
        }
        Ok(())
    }

    fn apply_to_entry<'a>(self, schema: &Schema, entry: Value<'a>, patch: &mut Patch<'a>) {
        match self {
            Self::SetOwner(owner) => patch.set_text(entry, schema.owner_key, owner),
            Self::AddBlocker { id, is_open } => {
                let status = schema.status_of(&entry.object().unwrap_or_default());
                if is_open && status == Some(TaskStatus::Pending) {
                    patch.set_text(entry, schema.status_key, TaskStatus::Blocked.name());
                }
                if let Some(id) = id {
                    add_to_list(patch, entry, schema.blocker_keys[0], id);
                }
            }
            Self::RemoveBlocker { ids, is_last } => {
                if is_last {
                    Self::MakeReady(&[TaskStatus::Blocked]).apply_to_entry(schema, entry, patch);
                }
                for key in schema.blocker_keys {
                    remove_from_list(patch, entry, key, ids);
                }
            }
            Self::MakeReady(from_statuses) => {
                let status = schema.status_of(&entry.object().unwrap_or_default());
                if status.is_some_and(|status| from_statuses.contains(&status)) {
                    patch.set_text(entry, schema.status_key, schema.ready_status);
                }
            }
        }
    }
}

/// Changes a JSON file while holding `lock`, which keeps AgileFlow's libraries out. Its hooks and
/// its agents take no lock, so `change` is called again if one of them writes the file meanwhile.
pub fn patch_file(
    path: &Path,
    lock: impl FnOnce(&Path) -> io::Result<PidLock>,
    change: impl for<'a> Fn(&Object<'a>, &mut Patch<'a>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let describe_error = || format!("cannot update {}", path.display());
    let _lock = lock(path).with_context(describe_error)?;
    let patch_bytes = |bytes: &[u8]| {
        let text = str::from_utf8(bytes).context("it is not UTF-8")?;
        let (mut patch, root) = Patch::of(text)?;
        change(&root, &mut patch)?;
        anyhow::Ok(patch.finish().into_bytes())
    };
    files::rewrite(path, patch_bytes).with_context(describe_error)
}

/// Adds an id to one of an entry's lists. A list that already has the id is not touched.
fn add_to_list<'a>(patch: &mut Patch<'a>, entry: Value<'a>, key: &str, id: &TaskId) {
    let Some(fields) = entry.object() else {
        return;
    };
    let mut ids = id_list(fields.get(key));
    if !ids.contains(id) {
        ids.push(id.clone());
        patch.set(entry, key, json_list(&ids));
    }
}

/// Removes ids from one of an entry's lists. A list that has none of them is not touched.
fn remove_from_list<'a>(patch: &mut Patch<'a>, entry: Value<'a>, key: &str, removed: &[TaskId]) {
    let Some(fields) = entry.object() else {
        return;
    };
    let mut ids = id_list(fields.get(key));
    if ids.iter().any(|id| removed.contains(id)) {
        ids.retain(|id| !removed.contains(id));
        patch.set(entry, key, json_list(&ids));
    }
}

fn json_list(ids: &[TaskId]) -> String {
    let items: Vec<String> = ids.iter().map(|id| quoted(id)).collect();
    format!("[{}]", items.join(", "))
}
