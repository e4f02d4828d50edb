//! The user's editor, opened on a note or on a file of the project.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Child;

use anyhow::{Context, ensure};
use rustix::process::Pid;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use tempfile::TempDir;

use crate::files::{self, UserPath};

const NOTE_FILE: &str = "note.md";

/// What the editor is opened on.
#[derive(Clone, Copy)]
pub enum Edited<'a> {
    Note(&'a str),
    /// A file's absolute path, and a line in it.
    File(&'a Path, u32),
}

/// A running editor, in a temporary folder.
pub struct Editor {
    has_note: bool,
    child: Child,
    program: String,
    folder: TempDir,
    /// The terminal's modes before the editor started. One that crashes does not restore them.
    modes: Termios,
}

impl Editor {
    /// The caller must have given up the terminal.
    pub fn start(edited: Edited, user_path: &UserPath) -> anyhow::Result<Self> {
        let chosen = editor_command();
        let words = shlex::split(&chosen).unwrap_or_default();
        let (program, arguments) = words.split_first().with_context(|| {
            format!("cannot read {chosen} as a command; check $VISUAL and $EDITOR")
        })?;

        let folder = tempfile::Builder::new().prefix("wavedeck-").tempdir()?;
        let target = match edited {
            Edited::Note(text) => {
                let path = folder.path().join(NOTE_FILE);
                files::create_new(&path, b"")?.write_all(text.as_bytes())?;
                vec![path.into()]
            }
            Edited::File(file, line) => arguments_for_line(program, file, line),
        };
        let modes = tcgetattr(io::stdout())?;
        // The editor does not run in the project, where agents could have left settings for it.
        let child = user_path
            .command(program)
            .args(arguments)
            .args(target)
            .current_dir(&folder)
            .spawn()
            .with_context(|| format!("cannot run {program}"))?;
        Ok(Self {
            has_note: matches!(edited, Edited::Note(_)),
            child,
            program: program.clone(),
            folder,
            modes,
        })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Waits for the editor to end, and returns the note if it had one.
    pub fn finish(mut self) -> anyhow::Result<Option<String>> {
        let status = self.child.wait()?;
        tcsetattr(io::stdout(), OptionalActions::Now, &self.modes)?;
        let program = &self.program;
        if !self.has_note {
            ensure!(status.success(), "{program} failed");
            return Ok(None);
        }
        ensure!(
            status.success(),
            "{program} failed, so the note is unchanged"
        );
        let note = files::read_text(&self.folder.path().join(NOTE_FILE))?;
        Ok(Some(note.unwrap_or_default()))
    }
}

/// How an editor is told to open a file at a line. Most follow vi.
fn arguments_for_line(program: &str, file: &Path, line: u32) -> Vec<OsString> {
    let mut file_and_line = file.as_os_str().to_owned();
    file_and_line.push(format!(":{line}"));
    match program.rsplit('/').next().unwrap_or(program) {
        "code" | "code-insiders" | "codium" | "cursor" | "windsurf" => {
            vec!["--goto".into(), file_and_line]
        }
        "hx" | "helix" | "subl" | "zed" => vec![file_and_line],
        _ => vec![format!("+{line}").into(), file.into()],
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
