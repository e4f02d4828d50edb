//! The file that lists one project's checks.

use std::fs;

use anyhow::{Context, ensure};

use super::Project;
use crate::files::{self, Durability};
use crate::model::{Check, CheckName, Text};

const LONGEST_NAME: usize = 40;

impl Project {
    /// A file that cannot be used is an error, since taking it for an empty one would let every
    /// completion through.
    pub fn checks(&self) -> anyhow::Result<Vec<Check>> {
        let read = || {
            let text = files::read_text(&self.file)?.unwrap_or_default();
            // A file that holds only comments is YAML's null.
            let checks: Option<Vec<Check>> = serde_yaml::from_str(&text)?;
            let checks = checks.unwrap_or_default();
            validate(&checks)?;
            anyhow::Ok(checks)
        };
        read().with_context(|| format!("cannot use {}", self.file.display()))
    }

    /// Says whether the check took the place of one with its name.
    pub fn add(&self, check: Check) -> anyhow::Result<bool> {
        self.change(|checks| {
            if let Some(old) = checks.iter_mut().find(|old| old.name == check.name) {
                *old = check;
                return Ok(true);
            }
            checks.push(check);
            Ok(false)
        })
    }

    pub fn remove(&self, name: &CheckName) -> anyhow::Result<()> {
        self.change(|checks| {
            let index = checks.iter().position(|check| check.name == *name);
            checks.remove(index.with_context(|| format!("there is no check named {name}"))?);
            Ok(())
        })
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Vec<Check>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let cannot_write = || format!("cannot write {}", self.file.display());
        let folder = self.file.parent().with_context(cannot_write)?;
        files::private_dir(folder).with_context(cannot_write)?;
        let _lock = files::lock_folder(folder).with_context(cannot_write)?;

        let mut checks = self.checks()?;
        let outcome = change(&mut checks)?;
        validate(&checks)?;
        if checks.is_empty() {
            fs::remove_file(&self.file).with_context(cannot_write)?;
            _ = fs::remove_dir_all(&self.results);
        } else {
            let project = Text::verbatim_line(&self.folder.to_string_lossy());
            let list = serde_yaml::to_string(&checks)?;
            let text = format!("# The checks of {project}\n{list}");
            files::replace(&self.file, text.as_bytes(), Durability::Synced)
                .with_context(cannot_write)?;
        }
        Ok(outcome)
    }
}

fn validate(checks: &[Check]) -> anyhow::Result<()> {
    for (index, check) in checks.iter().enumerate() {
        let name = &check.name;
        ensure!(
            (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains('\n'),
            "a check's name is one line of 1 to {LONGEST_NAME} characters"
        );
        ensure!(
            checks[..index].iter().all(|other| other.name != *name),
            "two checks are named {name}"
        );
        ensure!(
            !check.command.trim().is_empty(),
            "the check {name} has no command"
        );
        ensure!(
            (1..=Check::LONGEST_TIME_LIMIT).contains(&check.time_limit),
            "the time limit of {name} must be from 1 to {} seconds",
            Check::LONGEST_TIME_LIMIT
        );
    }
    Ok(())
}
