//! Plans that await a person, and what their reviewers said.

use std::sync::Arc;

use super::board::{Board, View};
use super::plans::{Plan, Review};
use super::script::{self, APPROVER, Subject};
use crate::model::{
    Digest, Gate, GateStatus, HUMAN, Message, MessageKey, MessageKind, Request, RequestKind,
    TaskStatus, Text, listed,
};
use crate::sources::fields::sentence;

/// Convergio takes any row by this name for approval, whatever its verdict.
fn is_approved(plan: &Plan) -> bool {
    plan.reviews.iter().any(|review| review.by == APPROVER)
}

/// A person asked for changes, and neither the plan nor its reviews have changed since.
fn is_sent_back(plan: &Plan) -> bool {
    let last = plan
        .reviews
        .last()
        .filter(|review| review.by == HUMAN && !review.approves);
    last.and_then(|review| review.remarks.as_ref())
        .is_some_and(|remarks| remarks.contains(&version(plan)))
}

pub fn standing(plan: &Plan) -> &'static str {
    match plan.status {
        TaskStatus::Pending if is_approved(plan) => "approved, not started",
        TaskStatus::Pending if is_sent_back(plan) => "sent back",
        TaskStatus::Pending => "awaits approval",
        status => status.label(),
    }
}

pub fn add(board: &mut Board, plan: &Plan, view: &View) {
    board
        .sheet
        .mail
        .extend(plan.reviews.iter().map(|review| message(plan, review)));
    // A plan is created first, and given its tasks afterwards.
    if plan.status != TaskStatus::Pending || is_approved(plan) || plan.tasks().next().is_none() {
        return;
    }
    let last_review = plan.reviews.last().map_or(0, |review| review.id);
    let subject = Subject::Plan {
        id: plan.id,
        version: version(plan),
        last_review,
    };
    let reviews: String = plan
        .reviews
        .iter()
        .map(|review| format!("- {} {}\n", review.by, verdict(review, "it")))
        .collect();
    let reviews = if reviews.is_empty() {
        "None yet.\n"
    } else {
        &reviews
    };
    let text = format!("{}\n## Reviews\n\n{reviews}", outline(plan));
    let body: Text = format!("{text}{}", script::by_hand(&subject, &view.route)).into();
    if is_sent_back(plan) {
        // Out of the queue, but a person can still change their mind.
        let name = format!("Approval of {}", plan.name).into();
        let gate = Gate::new(
            format!("plan-{}", plan.id).into(),
            view.team,
            name,
            GateStatus::Failed,
        );
        return board.add_gate(
            Gate {
                owner: Some(HUMAN.into()),
                about: body,
                route: view.route.clone(),
                ..gate
            },
            subject,
        );
    }
    let id: Text = Digest::of([&*plan.id.to_string(), &text])
        .short_id('p')
        .into();
    let request = Request::new(
        id.clone(),
        RequestKind::Plan,
        plan.name.clone(),
        body,
        view.route.clone(),
    );
    board.sheet.requests.push(Arc::new(Request {
        since: plan.created,
        ..request
    }));
    board.subjects.insert(id, subject);
}

fn version(plan: &Plan) -> String {
    Digest::of([&*outline(plan)]).short_id('v')
}

fn outline(plan: &Plan) -> String {
    let mut lines = vec![format!("# {}\n", plan.name)];
    lines.extend(plan.summary.iter().map(|summary| format!("{summary}\n")));
    lines.extend(
        plan.source_file
            .iter()
            .map(|file| format!("Planned from `{file}`.\n")),
    );
    for wave in &plan.waves {
        lines.push(format!("## {}\n", sentence(&wave.label, wave.name.clone())));
        lines.extend((!wave.after.is_empty()).then(|| format!("After {}.\n", listed(&wave.after))));
        for work in &wave.tasks {
            let owner = work
                .owner
                .as_ref()
                .map(|owner| format!(" ({owner})"))
                .unwrap_or_default();
            lines.push(format!("- **{}** {}{owner}", work.label, work.title));
            let says_more = !work.description.is_empty() && work.description != work.title;
            lines.extend(says_more.then(|| format!("  - {}", Text::line(&work.description))));
            lines.extend(
                work.criteria
                    .iter()
                    .map(|criterion| format!("  - Verify: {criterion}")),
            );
        }
        lines.push(String::new());
    }
    lines.join("\n")
}

fn verdict(review: &Review, plan: &str) -> Text {
    let verb = if review.approves {
        "approved"
    } else {
        "asked for changes to"
    };
    sentence(format_args!("{verb} {plan}"), review.remarks.clone())
}

fn message(plan: &Plan, review: &Review) -> Message {
    Message {
        key: MessageKey {
            time: review.time.or(plan.created).unwrap_or_default(),
            place: review.id.cast_unsigned(),
        },
        time: review.time,
        from: review.by.clone(),
        to: None,
        kind: MessageKind::Plan,
        text: verdict(review, &format!("the plan \"{}\"", plan.name)),
        mark: None,
    }
}
