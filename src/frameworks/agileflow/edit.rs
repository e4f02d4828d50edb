//! A person's changes to stories and to the registry, each under AgileFlow's lock on that file.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::backlog::{Backlog, Work};
use super::stories::{Form, REGISTRY_TASK, STORY, ids};
use crate::files::{self, Object, Patch, PidLock, Value, quoted};
use crate::model::{TaskEdit, TaskStatus, Text, Time};

const REGISTRY_LOCK: &str = "task-registry.lock";
const REGISTRY_LEASE: Duration = Duration::from_secs(60);

/// What is to change in one entry of one file.
#[derive(Clone, Copy, Default)]
struct Amendment<'a> {
    owner: Option<&'a Text>,
    add_blocker: Option<&'a Text>,
    /// Every id of one blocker.
    drop_blocker: &'a [Text],
    /// It becomes ready if, under the lock, it has one of these.
    ready_from: &'a [TaskStatus],
}

const BLOCKED: &[TaskStatus] = &[TaskStatus::Blocked];

impl Backlog {
    pub fn edit(&self, id: &str, edit: &TaskEdit, now: Time) -> anyhow::Result<()> {
        let work = self
            .work(id)
            .with_context(|| format!("{id} is no longer there"))?;
        ensure!(
            work.story.is_some() || work.registered.is_some(),
            "{id} has been archived"
        );
        let none = Amendment::default();
        match edit {
            TaskEdit::Owner(name) => {
                let owned = Some(Amendment {
                    owner: Some(name),
                    ..none
                });
                self.amend(work, owned, owned, now)
            }
            TaskEdit::BlockOn(other) => {
                let blocker = self.work(other);
                let story = blocker
                    .filter(|_| work.story.is_some())
                    .and_then(|blocker| blocker.story.as_ref());
                let task = work
                    .registered
                    .as_ref()
                    .and(blocker)
                    .and_then(|blocker| blocker.registered.as_ref());
                ensure!(
                    story.or(task).is_some(),
                    "{id} and {other} are not both stories, nor both in the task registry"
                );
                let waits = |blocker| Amendment {
                    add_blocker: Some(blocker),
                    ..none
                };
                self.amend(work, story.map(waits), task.map(waits), now)
            }
            TaskEdit::Unblock(other) => {
                let ids = self
                    .work(other)
                    .map_or(vec![other.clone()], |work| work.ids().cloned().collect());
                let is_free = self
                    .open_blockers(&work.task)
                    .all(|blocker| ids.contains(&blocker.task.id));
                let freed = Amendment {
                    drop_blocker: &ids,
                    ready_from: if is_free { BLOCKED } else { &[] },
                    ..none
                };
                self.amend(work, Some(freed), Some(freed), now)
            }
            TaskEdit::Reopen => {
                use TaskStatus::{Cancelled, Completed, Failed};
                let is_final = work.story.is_none() && work.task.status != Failed;
                ensure!(
                    !is_final,
                    "the task registry reopens only a task that failed"
                );
                let story = Amendment {
                    ready_from: &[Completed, Cancelled, Failed],
                    ..none
                };
                self.amend(
                    work,
                    Some(story),
                    Some(Amendment {
                        ready_from: &[Failed],
                        ..none
                    }),
                    now,
                )
            }
        }
    }

    /// The work that an answer to a plea about `id` sets free.
    pub fn blocked(&self, id: &str) -> Option<&Work> {
        self.work(id)
            .filter(|work| work.story.is_some() && work.task.status == TaskStatus::Blocked)
    }

    /// Lifts a story's `blocked`. The registry's is lifted only if nothing else explains it.
    pub fn release(&self, work: &Work, now: Time) -> anyhow::Result<()> {
        let freed = Amendment {
            ready_from: BLOCKED,
            ..Amendment::default()
        };
        self.amend(
            work,
            Some(freed),
            self.open_blockers(&work.task)
                .next()
                .is_none()
                .then_some(freed),
            now,
        )
    }

    fn amend(
        &self,
        work: &Work,
        story: Option<Amendment>,
        task: Option<Amendment>,
        now: Time,
    ) -> anyhow::Result<()> {
        let story = work.story.as_ref().zip(story);
        if let Some((id, amendment)) = story {
            patch_file(self.status.path(), PidLock::on, |root, patch| {
                amendment.make(&STORY, id, root, patch, now)
            })?;
        }
        let Some((id, amendment)) = work.registered.as_ref().zip(task) else {
            return Ok(());
        };
        let lock =
            |file: &Path| PidLock::leased(file.with_file_name(REGISTRY_LOCK), REGISTRY_LEASE);
        patch_file(self.registry.path(), lock, |root, patch| {
            amendment.make(&REGISTRY_TASK, id, root, patch, now)
        })
        .map_err(|error| {
            if story.is_some() {
                error.context("only the story was changed")
            } else {
                error
            }
        })
    }
}

impl Amendment<'_> {
    fn make<'a>(
        self,
        form: &Form,
        id: &Text,
        root: &Object<'a>,
        patch: &mut Patch<'a>,
        now: Time,
    ) -> anyhow::Result<()> {
        let entries = form.entries(root);
        let entry = entries
            .get(id)
            .and_then(|&entry| Some((entry, entry.object()?)));
        let (entry, fields) = entry.with_context(|| format!("{id} is no longer in the file"))?;
        let before = patch.count();
        self.owner
            .into_iter()
            .for_each(|owner| patch.set_text(entry, form.owner, owner));
        if form
            .status_of(&fields)
            .is_some_and(|status| self.ready_from.contains(&status))
        {
            patch.set_text(entry, form.status, form.ready);
        }
        for (key, place) in form.blockers.iter().zip(0..) {
            relist(
                patch,
                entry,
                key,
                self.add_blocker.filter(|_| place == 0),
                self.drop_blocker,
            );
        }
        if patch.count() > before {
            patch.set_text(entry, "updated_at", &now.rfc3339());
        }
        let Some(key) = form.dependants else {
            return Ok(());
        };
        let blockers = self.add_blocker.into_iter().chain(self.drop_blocker);
        for &blocker in blockers.filter_map(|blocker| entries.get(blocker)) {
            let gone = if self.add_blocker.is_none() {
                std::slice::from_ref(id)
            } else {
                &[]
            };
            relist(patch, blocker, key, self.add_blocker.and(Some(id)), gone);
        }
        Ok(())
    }
}

/// The lock keeps out AgileFlow's libraries. Its hooks and its models take none, so `change` may
/// be called again on what they wrote meanwhile.
pub fn patch_file(
    path: &Path,
    lock: impl FnOnce(&Path) -> std::io::Result<PidLock>,
    change: impl for<'a> Fn(&Object<'a>, &mut Patch<'a>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let patched = |bytes: &[u8]| {
        let (mut patch, root) = Patch::of(str::from_utf8(bytes).context("it is not UTF-8")?)?;
        change(&root, &mut patch)?;
        anyhow::Ok(patch.finish().into_bytes())
    };
    let locked = || {
        let _lock = lock(path)?;
        files::rewrite(path, patched)
    };
    locked().with_context(|| format!("cannot update {}", path.display()))
}

/// Adds an id to a list of them, or takes some out. A list that stays the same is not touched.
fn relist<'a>(
    patch: &mut Patch<'a>,
    entry: Value<'a>,
    key: &str,
    new: Option<&Text>,
    gone: &[Text],
) {
    let Some(fields) = entry.object() else { return };
    let old = ids(fields.get(key));
    let kept = old.iter().filter(|id| !gone.contains(id));
    let list: Vec<&Text> = kept.chain(new.filter(|new| !old.contains(new))).collect();
    if !list.iter().copied().eq(&old) {
        patch.set(
            entry,
            key,
            format!(
                "[{}]",
                Vec::from_iter(list.iter().map(|id| quoted(id))).join(", ")
            ),
        );
    }
}
