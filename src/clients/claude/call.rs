//! A tool call, as a person should see it.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use crate::files::{self, Object};
use crate::model::{CallId, Digest, Request, RequestId, RequestKind, Route, Text};
use crate::sources::fields::with_detail;

/// A diff that takes longer than this is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

pub fn is_edit(tool: &str) -> bool {
    matches!(tool, "Write" | "Edit" | "MultiEdit" | "NotebookEdit")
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
pub fn target(input: &Object) -> Option<Text> {
    let keys = [
        "command",
        "file_path",
        "notebook_path",
        "pattern",
        "url",
        "query",
        "to",
        "recipient",
        "subject",
        "description",
    ];
    let target = keys.iter().find_map(|key| input.text(key))?;
    let start = &target[..target.floor_char_boundary(300)];
    let ellipsis = if start.len() < target.len() {
        "…"
    } else {
        ""
    };
    Some(Text::line(&Text::verbatim(&format!("{start}{ellipsis}"))))
}

/// A request for a call that the client has put in a dialog of its own.
pub fn in_dialog(call: &CallId, tool: &str, input: &Object) -> Request {
    let route = Route::Nowhere("the client takes the answer only in the lead's terminal");
    let request = Request {
        id: Digest::of([call.as_str()]).short_id('i').into(),
        call: Some(call.clone()),
        ..permission(tool, input, route)
    };
    if tool == "AskUserQuestion" {
        let question = input
            .list("questions")
            .first()
            .and_then(|first| first.object()?.text("question"));
        return Request {
            kind: RequestKind::Question,
            title: Text::line(&question.unwrap_or_default()),
            ..request
        };
    }
    request
}

/// Shows all of the input, with an edit as a diff and nothing hidden.
pub fn permission(tool: &str, input: &Object, route: Route) -> Request {
    let (main_text, main_keys) = main_text(tool, input, &route);
    let mut others = Vec::new();
    for (key, value) in input.entries() {
        let is_in_main_text = main_keys.contains(&key) && value.raw().starts_with('"');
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
    let mut request = Request::new(
        RequestId::default(),
        RequestKind::Permission,
        with_detail(Text::line(tool), target(input)),
        Text::verbatim(body.trim_matches('\n')),
        route,
    );
    let call_text = if main_keys.is_empty() {
        // A value's further lines are indented, so that none can pass for another input.
        let entry = |(key, value): &(&str, Cow<str>)| {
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
fn main_text(tool: &str, input: &Object, route: &Route) -> (String, &'static [&'static str]) {
    let text = |key| input.text(key).unwrap_or_default();
    match tool {
        "Edit" => (
            diff(&text("old_string"), &text("new_string")),
            &["old_string", "new_string"],
        ),
        "Write" => {
            // Only a person who can answer is shown what would be overwritten.
            let old = if *route == Route::Prompt {
                files::read_text(Path::new(&*text("file_path"))).unwrap_or(None)
            } else {
                None
            };
            (
                diff(&old.unwrap_or_default(), &text("content")),
                &["content"],
            )
        }
        _ => match input.text("command") {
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
