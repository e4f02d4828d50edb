//! Adds the hook to a settings file, or takes it away, and leaves the rest as it was.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Layout;
use super::settings::{
    EVENTS, HOOK_TIMEOUT_SECONDS, Settings, TEAMS_VARIABLE, VARIABLES, command, groups,
    install_marker, our_program, read,
};
use crate::files::{self, Durability};
use crate::model::Digest;

/// What setup added besides the hook, so that removing takes away nothing of the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Added {
    /// Setup made the settings file itself.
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
    /// The file in which `added` is kept.
    record: PathBuf,
    install_marker: PathBuf,
    adds_hook: bool,
    turns_on_teams: bool,
}

impl Edit {
    pub fn open(layout: &Layout, path: PathBuf) -> anyhow::Result<Self> {
        let before = read(&path)?;
        if files::read_bytes(&path)?.is_some_and(|bytes| str::from_utf8(&bytes).is_err()) {
            bail!("{} is not UTF-8, and was left alone", path.display());
        }
        let name = Digest::of([&*path.to_string_lossy()]).0;
        let record = layout.holds().join(format!("setup-{name:016x}.json"));
        let recorded =
            files::read_bytes(&record)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let added = if before.is_some() {
            recorded.unwrap_or_default()
        } else {
            Added {
                file: true,
                keys: Vec::new(),
            }
        };
        Ok(Self {
            install_marker: install_marker(layout, &path),
            adds_hook: false,
            turns_on_teams: false,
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
        let outer = self.after.entry(section).or_insert_with(|| {
            self.added.keys.push(format!("/{section}"));
            json!({})
        });
        let Some(outer) = outer.as_object_mut() else {
            bail!(
                "\"{section}\" in {} is not an object, so the file was left alone",
                self.path.display()
            );
        };
        Ok(outer.entry(key).or_insert_with(|| {
            self.added.keys.push(format!("/{section}/{key}"));
            new
        }))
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
                self.adds_hook = true;
                self.summary.push(format!("+ {event} hook: {command}"));
            }
        }
        Ok(())
    }

    /// Sets the variables that the file does not set. A value that is there is the user's choice.
    pub fn add_variables(&mut self) -> anyhow::Result<()> {
        for (name, purpose) in VARIABLES {
            if self
                .after
                .get("env")
                .and_then(|env| env.get(name))
                .is_none()
            {
                self.entry("env", name, json!("1"))?;
                self.turns_on_teams |= name == TEAMS_VARIABLE;
                self.summary
                    .push(format!("+ env {name}=1, which turns on {purpose}"));
            }
        }
        Ok(())
    }

    /// What else the added variables change, which a person would not expect.
    pub fn side_effect(&self) -> Option<&'static str> {
        self.turns_on_teams.then_some(
            "  With teams on, a subagent that Claude gives a name becomes a teammate,\n  \
             even when you have not asked for a team.",
        )
    }

    /// Records that this version has set up a hook that needed no change.
    pub fn mark_as_set_up(&self) -> anyhow::Result<()> {
        if !self.install_marker.exists() {
            write(&self.install_marker, String::new())?;
        }
        Ok(())
    }

    /// Removes the hook, and each key that setup added and the user has not changed since.
    pub fn remove(&mut self) {
        let mut settings = Value::Object(std::mem::take(&mut self.after));
        for event in EVENTS {
            if let Some(Value::Array(groups)) = settings.pointer_mut(&format!("/hooks/{event}"))
                && remove_ours(groups)
            {
                self.summary.push(format!("- {event} hook"));
            }
        }
        let as_setup_left_it = [json!({}), json!([]), json!("1")];
        for pointer in std::mem::take(&mut self.added.keys).iter().rev() {
            if settings
                .pointer(pointer)
                .is_some_and(|value| as_setup_left_it.contains(value))
                && let Some((parent, key)) = pointer.rsplit_once('/')
                && let Some(Value::Object(section)) = settings.pointer_mut(parent)
            {
                section.shift_remove(key);
                if parent == "/env" {
                    self.summary.push(format!("- env {key}"));
                }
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
        if self.adds_hook {
            write(&self.install_marker, String::new())?;
        } else if !groups(&self.after, "PreToolUse").any(has_our_hook) {
            _ = std::fs::remove_file(&self.install_marker);
        }
        if self.added.keys.is_empty() {
            _ = std::fs::remove_file(&self.record);
        } else {
            write(&self.record, serde_json::to_string(&self.added)?)?;
        }
        Ok(())
    }
}

fn write(path: &Path, content: String) -> std::io::Result<()> {
    files::private_dir(path.parent().unwrap_or(path))?;
    files::replace(path, content.as_bytes(), Durability::Synced)
}

fn has_our_hook(group: &Value) -> bool {
    let mut hooks = group["hooks"].as_array().into_iter().flatten();
    hooks.any(|hook| our_program(hook).is_some())
}

/// Takes wavedeck's hooks out of an event's groups, and says whether there were any.
fn remove_ours(groups: &mut Vec<Value>) -> bool {
    let mut found = false;
    groups.retain_mut(|group| {
        let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else {
            return true;
        };
        let count_before = hooks.len();
        hooks.retain(|hook| our_program(hook).is_none());
        let had_ours = hooks.len() < count_before;
        found |= had_ours;
        // A group that held only wavedeck's hook goes with the hook.
        !had_ours || !hooks.is_empty()
    });
    found
}
