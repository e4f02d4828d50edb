//! Tasks that an agent has marked blocked. Each keeps its wave from closing.

use super::plans::PlanTask;
use super::script::Target;
use super::snapshot::{NumberedWave, SnapshotBuilder};
use crate::model::{Choice, Request, RequestKind, RequestOption, TaskId, TaskStatus};

/// The numbers of the request's options.
pub const REOPEN: usize = 1;
pub const CANCEL: usize = 2;

/// Adds a request for each blocked task of an open wave.
pub fn add_requests(builder: &mut SnapshotBuilder, numbered: &NumberedWave) {
    if !numbered.plan.status.is_open() || !numbered.wave.status.is_open() {
        return;
    }
    for (id, task) in &numbered.tasks {
        if task.status == TaskStatus::Blocked {
            add_request(builder, id, task);
        }
    }
}

fn add_request(builder: &mut SnapshotBuilder, id: &TaskId, task: &PlanTask) {
    let target = Target::BlockedTask {
        id: task.id,
        output_data: task.output_data.clone(),
    };
    let mut body = format!(
        "{}\n\nIts wave cannot be closed while this task is blocked. \
         An answer in your own words reopens it, with those words.",
        task.notes.as_deref().unwrap_or("Its notes give no reason.")
    );
    body += &builder.manual_commands(
        &target,
        [
            ("reopen it", Choice::option(REOPEN)),
            ("cancel it", Choice::option(CANCEL)),
        ],
    );
    let request = Request {
        from: task.owner.clone(),
        task: Some(id.clone()),
        options: vec![
            RequestOption::Plain("Reopen it".into()),
            RequestOption::new(
                "Cancel it".into(),
                Some("execute-plan.sh runs it even so".into()),
            ),
        ],
        ..Request::new(
            format!("blocked-{id}").into(),
            RequestKind::Escalation,
            format!("{} {} is blocked", task.label, task.title).into(),
            body.into(),
            builder.route.clone(),
        )
    };
    builder.add_request(request, target);
}
