//! The text that teaches agents `wavedeck ask`, as a rule file of its own beside the settings.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::{self, Durability};

const TEXT: &str = include_str!("../../../assets/ask.md");

#[derive(Clone, Copy, PartialEq)]
pub enum Installed {
    No,
    Current,
    Outdated,
    /// The user has a file of this name that is not ours. It is left alone.
    Theirs,
}

pub struct Instructions {
    pub path: PathBuf,
}

impl Instructions {
    pub fn beside(settings: &Path) -> Self {
        Self {
            path: settings.with_file_name("rules").join("wavedeck.md"),
        }
    }

    pub fn state(&self) -> io::Result<Installed> {
        Ok(match files::read_text(&self.path)? {
            None => Installed::No,
            Some(text) if text.lines().eq(TEXT.lines()) => Installed::Current,
            Some(text) if text.lines().next() == TEXT.lines().next() => Installed::Outdated,
            Some(_) => Installed::Theirs,
        })
    }

    pub fn install(&self) -> io::Result<()> {
        if let Some(folder) = self.path.parent() {
            files::private_dir(folder)?;
        }
        files::replace(&self.path, TEXT.as_bytes(), Durability::Synced)
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        if let Some(folder) = self.path.parent() {
            // Removing the folder fails, as it should, if the user has rules of their own in it.
            _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}
