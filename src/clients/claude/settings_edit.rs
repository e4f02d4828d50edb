//! Adds the hook to a settings file, or takes it away, and leaves the rest as it was.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Layout;
use super::settings::{
    EVENTS, HOOK_TIMEOUT_SECONDS, Settings, VARIABLES, command, groups, our_program, read,
};
use crate::files::{self, Durability};
use crate::model::Digest;

/// What setup added besides the hook, so that removing takes away nothing of the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Added {
    file: bool,
    /// JSON pointers, outermost first.
    keys: Vec<String>,
}

/// A change to one settings file, which can be shown before it is made.
#[derive(Clone, Debug)]
pub struct Edit {
    pub path: PathBuf,
    /// One line for each thing that changes. Empty when nothing does.
    pub summary: Vec<String>,
    before: Option<Settings>,
    after: Settings,
    added: Added,
    record: PathBuf,
}

impl Edit {
    pub fn open(layout: &Layout, path: PathBuf) -> anyhow::Result<Self> {
        let before = read(&path)?;
        if files::read_bytes(&path)?.is_some_and(|bytes| str::from_utf8(&bytes).is_err()) {
            bail!("{} is not UTF-8, and was left alone", path.display());
        }
        let name = Digest::of([&*path.to_string_lossy()]).0;
        let record = layout.holds().join(format!("setup-{name:016x}.json"));
        let added =
            files::read_bytes(&record)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let added = added.filter(|_| before.is_some()).unwrap_or(Added {
            file: before.is_none(),
            keys: Vec::new(),
        });
        Ok(Self {
            path,
            summary: Vec::new(),
            after: before.clone().unwrap_or_default(),
            before,
            added,
            record,
        })
    }

    /// The value at `/section/key`, made if it is missing.
    fn entry(&mut self, section: &str, key: &str, new: Value) -> anyhow::Result<&mut Value> {
        let mut note = |pointer: String, value| {
            self.added.keys.push(pointer);
            value
        };
        let outer = self
            .after
            .entry(section)
            .or_insert_with(|| note(format!("/{section}"), json!({})));
        let Some(outer) = outer.as_object_mut() else {
            bail!(
                "\"{section}\" in {} is not an object, so the file was left alone",
                self.path.display()
            );
        };
        Ok(outer
            .entry(key)
            .or_insert_with(|| note(format!("/{section}/{key}"), new)))
    }

    pub fn add_hook(&mut self, program: &Path) -> anyhow::Result<()> {
        let command = command(program)?;
        let hook = json!({"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS, "onFailure": "block"});
        let group = json!({"hooks": [hook]});
        for event in EVENTS {
            let ours = groups(&self.after, event)
                .filter_map(|group| group["hooks"].as_array())
                .flatten()
                .filter_map(our_program)
                .count();
            let path = self.path.clone();
            let groups = self.entry("hooks", event, json!([]))?.as_array_mut();
            let groups = groups.with_context(|| {
                format!(
                    "\"{event}\" in {} is not a list, so the file was left alone",
                    path.display()
                )
            })?;
            if ours != 1 || !groups.contains(&group) {
                remove_ours(groups);
                groups.push(group.clone());
                self.summary.push(format!("+ {event} hook: {command}"));
            }
        }
        Ok(())
    }

    /// The variables that the file does not set. One that it sets to anything is the user's choice.
    fn missing_variables(&self) -> Vec<(&'static str, &'static str)> {
        VARIABLES
            .into_iter()
            .filter(|(name, _)| {
                self.after
                    .get("env")
                    .and_then(|env| env.get(name))
                    .is_none()
            })
            .collect()
    }

    pub fn add_variables(&mut self) -> anyhow::Result<()> {
        for (name, purpose) in self.missing_variables() {
            self.entry("env", name, json!("1"))?;
            self.summary
                .push(format!("+ env {name}=1, which turns on {purpose}"));
        }
        Ok(())
    }

    pub fn remove(&mut self) {
        let mut settings = Value::Object(std::mem::take(&mut self.after));
        for event in EVENTS {
            if settings
                .pointer_mut(&format!("/hooks/{event}"))
                .and_then(Value::as_array_mut)
                .is_some_and(remove_ours)
            {
                self.summary.push(format!("- {event} hook"));
            }
        }
        for pointer in std::mem::take(&mut self.added.keys).iter().rev() {
            let untouched = settings
                .pointer(pointer)
                .is_some_and(|value| [json!({}), json!([]), json!("1")].contains(value));
            if let Some((parent, key)) = pointer.rsplit_once('/').filter(|_| untouched) {
                settings
                    .pointer_mut(parent)
                    .and_then(|parent| parent.as_object_mut()?.shift_remove(key));
                self.summary
                    .extend((parent == "/env").then(|| format!("- env {key}")));
            }
        }
        self.after = settings.as_object().cloned().unwrap_or_default();
    }

    pub fn apply(&self) -> anyhow::Result<()> {
        if read(&self.path)? != self.before {
            bail!(
                "{} has changed in the meantime; run setup again",
                self.path.display()
            );
        }
        let write = |path: &Path, content: String| {
            files::private_dir(path.parent().unwrap_or(path))?;
            files::replace(path, content.as_bytes(), Durability::Synced)
        };
        let context = || format!("cannot write {}", self.path.display());
        if self.added.file && self.after.is_empty() && !self.path.is_symlink() {
            std::fs::remove_file(&self.path).with_context(context)?;
        } else {
            write(
                &self.path,
                serde_json::to_string_pretty(&self.after)? + "\n",
            )
            .with_context(context)?;
        }
        match self.added.keys.is_empty() {
            true => _ = std::fs::remove_file(&self.record),
            false => write(&self.record, serde_json::to_string(&self.added)?)?,
        }
        Ok(())
    }
}

/// Takes wavedeck's hooks out of an event's groups, and says whether there were any.
fn remove_ours(groups: &mut Vec<Value>) -> bool {
    let mut found = false;
    groups.retain_mut(|group| {
        let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else {
            return true;
        };
        let removed = hooks
            .extract_if(.., |hook| our_program(hook).is_some())
            .count()
            > 0;
        found |= removed;
        !(removed && hooks.is_empty())
    });
    found
}
