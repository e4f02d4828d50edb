//! A note, written in the user's editor.

use std::io::{self, Write};
use std::process::Child;

use anyhow::{Context, ensure};
use rustix::process::Pid;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use tempfile::TempDir;

use crate::files::{self, UserPath};

const NOTE: &str = "note.md";

pub struct Editor {
    child: Child,
    program: String,
    folder: TempDir,
    /// An editor that dies leaves the terminal in its own modes.
    modes: Termios,
}

impl Editor {
    pub fn start(text: &str, search: &UserPath) -> anyhow::Result<Self> {
        let chosen = ["VISUAL", "EDITOR"]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok())
            .find(|editor| !editor.trim().is_empty());
        let chosen = chosen.unwrap_or_else(|| "vi".to_owned());
        let words = shlex::split(&chosen).unwrap_or_default();
        let (program, arguments) = words
            .split_first()
            .with_context(|| format!("cannot make sense of the editor {chosen}"))?;

        let folder = tempfile::Builder::new().prefix("wavedeck-").tempdir()?;
        let path = folder.path().join(NOTE);
        files::create_new(&path, b"")?.write_all(text.as_bytes())?;
        let modes = tcgetattr(io::stdout())?;
        // Not in the project, whose files could configure the editor.
        let child = search
            .command(program)
            .args(arguments)
            .arg(&path)
            .current_dir(&folder)
            .spawn()
            .with_context(|| format!("cannot run {program}"))?;
        Ok(Self {
            child,
            program: program.clone(),
            folder,
            modes,
        })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Waits for it, and gives the note.
    pub fn finish(mut self) -> anyhow::Result<String> {
        let status = self.child.wait()?;
        tcsetattr(io::stdout(), OptionalActions::Now, &self.modes)?;
        ensure!(
            status.success(),
            "{} failed, so the note is as it was",
            self.program
        );
        Ok(files::read_text(&self.folder.path().join(NOTE))?.unwrap_or_default())
    }
}
