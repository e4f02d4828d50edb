//! A tool call, as a person should see it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use similar::TextDiff;

use super::lenient::Lenient;
use super::tool_input::{Questions, ToolInput};
use crate::files;
use crate::model::{CallId, Digest, Request, RequestId, RequestKind, Route, Text, path_in_project};
use crate::sources::fields::with_detail;

/// A diff that takes longer than this is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

pub fn is_edit(tool: &str) -> bool {
    matches!(tool, "Write" | "Edit" | "MultiEdit" | "NotebookEdit")
}

pub fn is_command(tool: &str) -> bool {
    matches!(tool, "Bash" | "PowerShell")
}

/// The client's own tools for running a team ask no permission. Some of them run for long, and a
/// transcript does not show that they have started, so they must not be taken for waiting.
pub fn may_ask_permission(tool: &str) -> bool {
    let runs_the_team = tool.starts_with("Task")
        || tool.starts_with("Team")
        || matches!(
            tool,
            "Agent" | "SendMessage" | "ToolSearch" | "TodoWrite" | "ExitPlanMode"
        );
    !runs_the_team
}

/// Whether a transcript tells a call that is running from one that waits for permission.
pub fn is_seen_to_start(tool: &str) -> bool {
    is_edit(tool) || matches!(tool, "Bash" | "AskUserQuestion")
}

/// The input that says most about a call.
pub fn target(input: ToolInput) -> Option<Text> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Input {
        command: Lenient<String>,
        file_path: Lenient<String>,
        notebook_path: Lenient<String>,
        pattern: Lenient<String>,
        url: Lenient<String>,
        query: Lenient<String>,
        to: Lenient<String>,
        recipient: Lenient<String>,
        subject: Lenient<String>,
        description: Lenient<String>,
        #[serde(rename = "taskId")]
        task_id: Lenient<String>,
        status: Lenient<String>,
    }
    let input: Input = input.read();
    let task = input.task_id.0.map(|id| match input.status.0 {
        Some(status) => format!("#{id} {status}"),
        None => format!("#{id}"),
    });
    let by_importance = [
        input.command,
        input.file_path,
        input.notebook_path,
        input.pattern,
        input.url,
        input.query,
        input.to,
        input.recipient,
        input.subject,
        input.description,
        Lenient(task),
    ];
    let target = by_importance.into_iter().find_map(|field| field.0)?;
    let start = &target[..target.floor_char_boundary(300)];
    let ellipsis = if start.len() < target.len() {
        "…"
    } else {
        ""
    };
    Some(Text::line(&Text::verbatim(&format!("{start}{ellipsis}"))))
}

/// The route of a request that the client has put in a dialog of its own.
pub const ONLY_IN_LEADS_TERMINAL: Route =
    Route::Nowhere("Claude Code accepts the answer only in the lead's terminal");

/// A request for a call that the client has put in a dialog of its own.
pub fn in_dialog(call: &CallId, tool: &str, input: ToolInput, project: Option<&Path>) -> Request {
    let request = Request {
        id: Digest::of([call.as_str()]).short_id('i').into(),
        call: Some(call.clone()),
        ..permission(tool, input, ONLY_IN_LEADS_TERMINAL, project)
    };
    if tool == "AskUserQuestion" {
        let listed: Questions = input.read();
        let first = listed.questions.0.unwrap_or_default().into_iter().next();
        let question = first.and_then(|first| first.question.0);
        return Request {
            kind: RequestKind::Question,
            title: Text::line(&question.unwrap_or_default()),
            ..request
        };
    }
    request
}

/// Shows all of the input, with an edit as a diff and nothing hidden. The title and the details give
/// a file's path from the project, and the body gives it as the call does.
pub fn permission(tool: &str, input: ToolInput, route: Route, project: Option<&Path>) -> Request {
    let (main_text, main_keys) = main_text(tool, input, &route);
    let mut others = Vec::new();
    for (key, value) in input.fields() {
        let is_in_main_text = main_keys.contains(&key.as_str()) && value.raw().starts_with('"');
        if !is_in_main_text {
            others.push((key, value.text().unwrap_or(value.raw().into())));
        }
    }
    let listed: String = others
        .iter()
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect();
    let body = if matches!(tool, "Edit" | "Write") {
        format!("{listed}\n{main_text}")
    } else {
        format!("{main_text}\n{listed}")
    };
    let mut target = target(input);
    for (key, value) in &mut others {
        if matches!(
            (tool, key.as_str()),
            ("Read" | "Write" | "Edit" | "MultiEdit", "file_path")
                | ("NotebookEdit", "notebook_path")
        ) {
            let relative = path_in_project(project, Path::new(&**value)).into_owned();
            if target.as_deref() == Some(&**value) {
                target = Some(Text::verbatim_line(&relative));
            }
            *value = relative.into();
        }
    }
    let mut request = Request::new(
        RequestId::default(),
        RequestKind::Permission,
        with_detail(Text::line(tool), target),
        Text::verbatim(body.trim_matches('\n')),
        route,
    );
    let call_text = if main_keys.is_empty() {
        // A value's further lines are indented, so that none can pass for another input.
        let entry = |(key, value): &(String, Cow<str>)| {
            let key = Text::verbatim_line(key);
            format!("{key}: {}\n", value.replace('\n', "\n    "))
        };
        others.iter().map(entry).collect()
    } else {
        request.details.inputs = others
            .iter()
            .map(|(key, value)| Text::verbatim_line(&format!("{key}: {value}")))
            .collect();
        main_text
    };
    request.details.call_text = Some(Text::verbatim(call_text.trim_matches('\n')));
    request
}

/// A call's command or diff, and the inputs that it is made from.
fn main_text(tool: &str, input: ToolInput, route: &Route) -> (String, &'static [&'static str]) {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Input {
        command: Lenient<String>,
        file_path: Lenient<PathBuf>,
        old_string: Lenient<String>,
        new_string: Lenient<String>,
        content: Lenient<String>,
    }
    let input: Input = input.read();
    let text = |field: Lenient<String>| field.0.unwrap_or_default();
    match tool {
        "Edit" => (
            diff(&text(input.old_string), &text(input.new_string)),
            &["old_string", "new_string"],
        ),
        "Write" => {
            // Only a person who can answer is shown what would be overwritten.
            let old = if *route == Route::Prompt {
                files::read_text(&input.file_path.0.unwrap_or_default()).unwrap_or(None)
            } else {
                None
            };
            (
                diff(&old.unwrap_or_default(), &text(input.content)),
                &["content"],
            )
        }
        _ => match input.command.0 {
            Some(command) => (format!("{command}\n"), &["command"]),
            None => (String::new(), &[]),
        },
    }
}

fn diff(old: &str, new: &str) -> String {
    TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(old, new)
        .unified_diff()
        .missing_newline_hint(false)
        .to_string()
}
