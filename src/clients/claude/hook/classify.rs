//! Says what one of the client's tool calls would do, in the terms of `rules`.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::event::Event;
use super::{ask_command, checks};
use crate::clients::claude::call::is_edit;
use crate::clients::claude::lenient::{self, Lenient};
use crate::clients::claude::task_file;
use crate::clients::claude::tool_input::ToolInput;
use crate::files::Value;
use crate::model::{TaskId, Text};
use crate::rules::call::{Action, Call, NewStatus, TaskUpdate};

pub fn call(event: &Event) -> Call {
    Call {
        action: action(event),
        is_ambiguous: event.input.is_ambiguous(),
        is_in_plan_mode: event.payload.permission_mode.as_deref() == Some("plan"),
        touches_checks: checks::are_touched_by(event),
    }
}

fn action(event: &Event) -> Action {
    let input = event.input;
    match event.tool.as_str() {
        _ if event.is_plan() => Action::SubmitPlan,
        _ if event.is_question() => Action::AskQuestions,
        _ if event.is_task_update() => Action::UpdateTask(task_update(input)),
        _ if event.is_command() => Action::RunCommand {
            is_wavedeck_ask: ask_command::is_allowed(event),
        },
        "TaskList" | "TaskGet" => Action::ReadTasks,
        "Agent" | "Task" => start_agent(input),
        "TaskStop" => Action::StopAgent,
        "SendMessage" => Action::SendMessage {
            is_about_shutdown: is_about_shutdown(input),
        },
        "ToolSearch" => {
            let query = event.operands.query.0.as_deref().unwrap_or_default();
            Action::LoadTools {
                are_for_shutdown: query.contains("SendMessage") || query.contains("TaskStop"),
            }
        }
        tool if is_edit(tool) => Action::EditFile,
        tool if tool.starts_with("mcp__") => Action::OtherProgram,
        _ => Action::Other,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SendMessage {
    message: Lenient<TypedMessage>,
    /// Old clients put a message's type beside the message, and not in it.
    r#type: Lenient<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TypedMessage {
    r#type: Lenient<String>,
}

lenient::from_object!(TypedMessage);

fn is_about_shutdown(input: ToolInput) -> bool {
    let input: SendMessage = input.read();
    let message = input.message.0.unwrap_or_default();
    matches!(
        message.r#type.0.or(input.r#type.0).as_deref(),
        Some("shutdown_request" | "shutdown_response")
    )
}

fn start_agent(input: ToolInput) -> Action {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Input {
        description: Lenient<Text>,
        subagent_type: Lenient<Text>,
    }
    let input: Input = input.read();
    Action::StartAgent {
        title: input.description.0.unwrap_or_default(),
        agent_type: input.subagent_type.0.unwrap_or_default(),
    }
}

fn task_update(input: ToolInput) -> TaskUpdate {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
    struct Input<'a> {
        task_id: Lenient<Text>,
        status: Lenient<String>,
        owner: Option<IgnoredAny>,
        subject: Option<Value<'a>>,
        metadata: Option<Value<'a>>,
    }
    let input: Input = input.read();
    let status = input.status.0.map(|status| match &*status {
        "pending" => NewStatus::Pending,
        "completed" => NewStatus::Completed,
        "deleted" => NewStatus::Deleted,
        _ => NewStatus::Started,
    });
    TaskUpdate {
        task: input.task_id.0.map(TaskId::from),
        status,
        changes_owner: input.owner.is_some(),
        changes_label: input.subject.is_some() || input.metadata.is_some(),
        title: input
            .subject
            .and_then(Value::text)
            .map(|title| Text::line(&title)),
        gate_mark: input
            .metadata
            .and_then(Value::object)
            .as_ref()
            .and_then(task_file::gate_mark),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::event;
    use super::*;
    use crate::clients::claude::Layout;

    #[test]
    fn each_tool_has_its_action() {
        let message = |is_about_shutdown| Action::SendMessage { is_about_shutdown };
        let load = |are_for_shutdown| Action::LoadTools { are_for_shutdown };
        let update = Action::UpdateTask(TaskUpdate {
            task: Some("3".into()),
            status: Some(NewStatus::Started),
            changes_owner: true,
            changes_label: true,
            ..TaskUpdate::default()
        });
        for (tool, input, expected) in [
            ("ExitPlanMode", json!({}), Action::SubmitPlan),
            ("AskUserQuestion", json!({}), Action::AskQuestions),
            (
                "Monitor",
                json!({"command": "make"}),
                Action::RunCommand {
                    is_wavedeck_ask: false,
                },
            ),
            ("NotebookEdit", json!({}), Action::EditFile),
            ("TaskGet", json!({}), Action::ReadTasks),
            (
                "TaskUpdate",
                json!({"taskId": 3, "status": "new", "owner": "", "metadata": {}}),
                update,
            ),
            (
                "TaskUpdate",
                json!({"owner": null}),
                Action::UpdateTask(TaskUpdate::default()),
            ),
            ("TaskStop", json!({}), Action::StopAgent),
            (
                "SendMessage",
                json!({"message": "shutdown_request"}),
                message(false),
            ),
            (
                "SendMessage",
                json!({"message": {"type": "shutdown_request"}}),
                message(true),
            ),
            (
                "SendMessage",
                json!({"type": "shutdown_response"}),
                message(true),
            ),
            (
                "ToolSearch",
                json!({"query": "select:SendMessage"}),
                load(true),
            ),
            ("ToolSearch", json!({"query": "notebook"}), load(false)),
            ("mcp__db__query", json!({}), Action::OtherProgram),
            ("TaskCreate", json!({}), Action::Other),
        ] {
            let payload =
                json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
                    .to_string();
            let layout = Layout("/nowhere".into());
            assert_eq!(
                action(&event::for_test(&layout, &payload)),
                expected,
                "{payload}"
            );
        }
    }
}
