//! Plans that await a person's approval, and what their reviewers said.

use super::plans::{Plan, PlanTask, Review};
use super::script::{APPROVER, Target};
use super::snapshot::SnapshotBuilder;
use crate::model::{
    Alert, AlertKind, Digest, Gate, GateStatus, HUMAN, Message, MessageKey, MessageKind, Request,
    RequestKind, TaskStatus, Text, listed,
};
use crate::sources::fields::with_detail;

/// A plan with this many tasks needs a review by each of Convergio's three reviewers.
const TASKS_NEEDING_REVIEWS: usize = 3;

/// The reviewers without whom `plan-db.sh start` refuses the plan. It knows them by a part of their
/// names, and takes any verdict.
fn missing_reviewers(plan: &Plan) -> Vec<&'static str> {
    let mut missing = Vec::new();
    if plan.tasks().count() < TASKS_NEEDING_REVIEWS {
        return missing;
    }
    let names: Vec<String> = plan
        .reviews
        .iter()
        .map(|review| review.reviewer.to_lowercase())
        .collect();
    if !names
        .iter()
        .any(|name| name.contains("reviewer") && !name.contains("challenger"))
    {
        missing.push("plan-reviewer");
    }
    if !names
        .iter()
        .any(|name| name.contains("business") || name.contains("advisor"))
    {
        missing.push("plan-business-advisor");
    }
    if !names.iter().any(|name| name.contains("challenger")) {
        missing.push("plan-challenger");
    }
    missing
}

/// Convergio takes any review by `APPROVER` for an approval, whatever its verdict.
fn is_approved(plan: &Plan) -> bool {
    plan.reviews
        .iter()
        .any(|review| review.reviewer == APPROVER)
}

/// Whether a person asked for changes, and neither the plan nor its reviews have changed since.
fn is_sent_back(plan: &Plan) -> bool {
    plan.reviews.last().is_some_and(|last| {
        last.reviewer == HUMAN && !last.approves && last.plan_version == Some(version(plan))
    })
}

/// The plan's status in a few words.
pub fn status_label(plan: &Plan) -> &'static str {
    match plan.status {
        TaskStatus::Pending if is_approved(plan) && !missing_reviewers(plan).is_empty() => {
            "approved, but lacks required reviews"
        }
        TaskStatus::Pending if is_approved(plan) => "approved, not started",
        TaskStatus::Pending if is_sent_back(plan) => "sent back",
        TaskStatus::Pending => "awaits approval",
        status => status.label(),
    }
}

/// Adds the plan's reviews as messages. If the plan still needs approval, also adds the request or
/// gate through which a person gives it.
pub fn add_reviews_and_request(builder: &mut SnapshotBuilder, plan: &Plan) {
    for review in &plan.reviews {
        builder
            .snapshot
            .mail
            .push(review_message(plan, review).into());
    }
    if plan.status == TaskStatus::InProgress && is_sent_back(plan) {
        let text = format!(
            "Your verdict was undone: you sent the plan \"{}\" back, and it was started unchanged",
            plan.name
        );
        let alert = Alert::new(
            AlertKind::Overruled,
            text,
            Vec::new(),
            Vec::new(),
            &version(plan),
        );
        builder.snapshot.alerts.push(alert);
    }
    // Convergio creates a plan first and adds its tasks afterwards, so an empty plan is not ready.
    let has_tasks = plan.tasks().next().is_some();
    if plan.status != TaskStatus::Pending || is_approved(plan) || !has_tasks {
        return;
    }

    let target = Target::Plan {
        id: plan.id,
        version: version(plan),
        last_review_id: plan.reviews.last().map_or(0, |review| review.id),
        lacks_reviews: !missing_reviewers(plan).is_empty(),
    };
    let route = builder.route.clone();
    let text = format!("{}\n## Reviews\n\n{}", to_markdown(plan), review_list(plan));
    let body = Text::from(format!("{text}{}", builder.manual_verdicts(&target)));
    if is_sent_back(plan) {
        // As a failed gate the plan leaves the queue, and a person can still change their mind.
        let id = format!("plan-{}", plan.id).into();
        let name = format!("Approval of {}", plan.name).into();
        let gate = Gate {
            owner: Some(HUMAN.into()),
            about: body,
            route,
            ..Gate::new(id, builder.part, name, GateStatus::Failed)
        };
        builder.add_gate(gate, target);
    } else {
        let id = Digest::of([&*plan.id.to_string(), &text]).short_id('p');
        let request = Request {
            since: plan.created,
            ..Request::new(id.into(), RequestKind::Plan, plan.name.clone(), body, route)
        };
        builder.add_request(request, target);
    }
}

/// A short digest that changes whenever the plan's text does.
fn version(plan: &Plan) -> String {
    Digest::of([&*to_markdown(plan)]).short_id('v')
}

fn to_markdown(plan: &Plan) -> String {
    let mut lines = vec![format!("# {}\n", plan.name)];
    if let Some(summary) = &plan.summary {
        lines.push(format!("{summary}\n"));
    }
    if let Some(file) = &plan.source_file {
        lines.push(format!("Planned from `{file}`.\n"));
    }
    if !plan.constraints.is_empty() {
        lines.push("## Constraints\n".to_owned());
        for constraint in &plan.constraints {
            lines.push(format!("- {constraint}"));
        }
        lines.push(String::new());
    }
    for wave in &plan.waves {
        lines.push(format!(
            "## {}\n",
            with_detail(&wave.label, wave.name.clone())
        ));
        if !wave.depends_on.is_empty() {
            lines.push(format!("After {}.\n", listed(&wave.depends_on)));
        }
        for task in &wave.tasks {
            lines.push(task_list_item(task));
        }
        lines.push(String::new());
    }
    lines.join("\n")
}

fn task_list_item(task: &PlanTask) -> String {
    let mut item = format!("- **{}** {}", task.label, task.title);
    if let Some(owner) = &task.owner {
        item += &format!(" ({owner})");
    }
    if !task.description.is_empty() && task.description != task.title {
        item += &format!("\n  - {}", Text::line(&task.description));
    }
    for criterion in &task.criteria {
        item += &format!("\n  - Verify: {criterion}");
    }
    item
}

fn review_list(plan: &Plan) -> String {
    let mut text = String::new();
    if plan.reviews.is_empty() {
        text += "None yet.\n";
    }
    for review in &plan.reviews {
        text += &format!("- {} {}\n", review.reviewer, describe_review(review, "it"));
    }
    let missing = missing_reviewers(plan);
    if !missing.is_empty() {
        text += &format!(
            "\n**Required reviews are missing:** {}. Without them, Convergio after 11.0.0 refuses \
             to start the plan, even if you approve it.\n",
            missing.join(", ")
        );
    }
    text
}

/// Words such as "approved it: looks fine", where `plan_words` is "it".
fn describe_review(review: &Review, plan_words: &str) -> Text {
    let verb = if review.approves {
        "approved"
    } else {
        "asked for changes to"
    };
    with_detail(format_args!("{verb} {plan_words}"), review.remarks.clone())
}

fn review_message(plan: &Plan, review: &Review) -> Message {
    Message {
        key: MessageKey {
            time: review.time.or(plan.created).unwrap_or_default(),
            place: review.id.cast_unsigned(),
        },
        time: review.time,
        from: review.reviewer.clone(),
        to: None,
        kind: MessageKind::Plan,
        text: describe_review(review, &format!("the plan \"{}\"", plan.name)),
        mark: None,
    }
}
