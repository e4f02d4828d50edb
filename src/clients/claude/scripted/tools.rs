//! The tools that a scripted agent has. They really read, write and run, in the team's project.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use similar::TextDiff;

use super::ScriptedTeam;

/// A tool call that a script can make. Each `file` is relative to the project.
#[derive(Clone, Copy, Debug)]
pub enum Tool<'a> {
    Read {
        file: &'a Path,
    },
    Write {
        file: &'a Path,
        content: &'a str,
    },
    /// Replaces the first `old` in the file.
    Edit {
        file: &'a Path,
        old: &'a str,
        new: &'a str,
    },
    Run {
        command: &'a str,
    },
}

/// What goes in the transcript when a call is over.
#[derive(Default)]
pub(super) struct ToolResult {
    /// What the model is given.
    pub text: String,
    pub is_error: bool,
    /// The same as data, for the row's `toolUseResult`.
    pub data: Value,
}

impl ToolResult {
    pub fn success(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self {
            is_error: true,
            ..Self::success(text)
        }
    }
}

impl Tool<'_> {
    pub(super) fn name_and_input(self, project: &Path) -> (&'static str, Value) {
        match self {
            Self::Read { file } => ("Read", json!({"file_path": project.join(file)})),
            Self::Write { file, content } => (
                "Write",
                json!({"file_path": project.join(file), "content": content}),
            ),
            Self::Edit { file, old, new } => (
                "Edit",
                json!({"file_path": project.join(file), "old_string": old, "new_string": new}),
            ),
            Self::Run { command } => ("Bash", json!({"command": command})),
        }
    }

    /// The person can edit the project too, so a call may fail, as a real one does.
    pub(super) fn perform(self, team: &ScriptedTeam) -> ToolResult {
        let project = &team.project;
        let result = match self {
            Self::Read { file } => read(&project.join(file)),
            Self::Write { file, content } => write(&project.join(file), content),
            Self::Edit { file, old, new } => edit(&project.join(file), old, new),
            Self::Run { command } => run(team, command),
        };
        result.unwrap_or_else(|error| ToolResult::error(format!("{error:#}")))
    }
}

fn read(path: &Path) -> Result<ToolResult> {
    Ok(ToolResult::success(fs::read_to_string(path)?))
}

fn write(path: &Path, content: &str) -> Result<ToolResult> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, content)?;
    Ok(ToolResult {
        data: json!({"type": "create", "filePath": path, "content": content}),
        ..ToolResult::success("The file has been written.")
    })
}

fn edit(path: &Path, old: &str, new: &str) -> Result<ToolResult> {
    let before = fs::read_to_string(path)?;
    ensure!(before.contains(old), "The text to replace is not there.");
    let after = before.replacen(old, new, 1);
    fs::write(path, &after)?;

    let diff = TextDiff::from_lines(&before, &after);
    let mut patch = Vec::new();
    for group in diff.grouped_ops(3) {
        let Some(first) = group.first() else { continue };
        let changes = group.iter().flat_map(|op| diff.iter_changes(op));
        let lines: Vec<String> = changes
            .map(|line| format!("{}{}", line.tag(), line.value().trim_end_matches('\n')))
            .collect();
        patch.push(json!({
            "oldStart": first.old_range().start + 1,
            "newStart": first.new_range().start + 1,
            "lines": lines,
        }));
    }
    Ok(ToolResult {
        data: json!({"filePath": path, "structuredPatch": patch}),
        ..ToolResult::success("The file has been updated.")
    })
}

fn run(team: &ScriptedTeam, command: &str) -> Result<ToolResult> {
    let output = team.command("/bin/sh").args(["-c", command]).output()?;
    let printed = [output.stdout, output.stderr].concat();
    let printed = String::from_utf8_lossy(&printed);
    let printed = printed.trim_end();
    if output.status.success() {
        return Ok(ToolResult::success(printed));
    }
    let code = output.status.code().unwrap_or(1);
    Ok(ToolResult::error(format!("Exit code {code}\n{printed}")))
}
