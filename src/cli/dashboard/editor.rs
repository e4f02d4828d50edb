//! A note, written in the user's editor.

use std::io::{self, Write};
use std::process::Child;

use anyhow::{Context, ensure};
use rustix::process::Pid;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use tempfile::TempDir;

use crate::files::{self, UserPath};

const NOTE_FILE: &str = "note.md";

/// A running editor, on a file in a temporary folder.
pub struct Editor {
    child: Child,
    program: String,
    folder: TempDir,
    /// The terminal's modes before the editor started. One that crashes does not restore them.
    modes: Termios,
}

impl Editor {
    /// Opens `text` in the editor. The caller must have given up the terminal.
    pub fn start(text: &str, user_path: &UserPath) -> anyhow::Result<Self> {
        let chosen = editor_command();
        let words = shlex::split(&chosen).unwrap_or_default();
        let (program, arguments) = words
            .split_first()
            .with_context(|| format!("cannot make sense of the editor {chosen}"))?;

        let folder = tempfile::Builder::new().prefix("wavedeck-").tempdir()?;
        let path = folder.path().join(NOTE_FILE);
        files::create_new(&path, b"")?.write_all(text.as_bytes())?;
        let modes = tcgetattr(io::stdout())?;
        // The editor does not run in the project, where agents could have left settings for it.
        let child = user_path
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

    /// Waits for the editor to end, and returns the note.
    pub fn finish(mut self) -> anyhow::Result<String> {
        let status = self.child.wait()?;
        tcsetattr(io::stdout(), OptionalActions::Now, &self.modes)?;
        ensure!(
            status.success(),
            "{} failed, so the note is as it was",
            self.program
        );
        Ok(files::read_text(&self.folder.path().join(NOTE_FILE))?.unwrap_or_default())
    }
}

fn editor_command() -> String {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(command) = std::env::var(variable)
            && !command.trim().is_empty()
        {
            return command;
        }
    }
    "vi".to_owned()
}
