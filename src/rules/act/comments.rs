//! Who is sent each comment, and what an answer may carry.

use super::{Refusal, can_message, ensure_running, find_member, tasks};
use crate::model::{
    AgentName, Choice, Comment, Feedback, Member, Request, RequestKind, TaskEdit, TaskNode, Team,
    listed, message_with_comments,
};

const NO_AUTHOR: &str =
    "Some of these come to you because their author is not known, or cannot be reached.";

/// The one message that a member is sent, and the comments in it.
#[derive(Debug)]
pub struct ReviewMessage<'a> {
    pub to: &'a Member,
    pub text: String,
    pub comments: Vec<&'a Comment>,
}

/// The member that wrote a comment's lines, or whose subagent did, if it can be sent a message.
fn reachable_author<'a>(team: &'a Team, comment: &Comment) -> Option<&'a Member> {
    let lineage = team.lineage(comment.author.as_ref()?);
    let member = lineage.into_iter().find(|agent| !agent.is_subagent())?;
    can_message(team, member).ok()?;
    Some(member)
}

/// A message for each member that gets any of the comments. They all go to `to` if that is given.
/// Otherwise each goes to the author of its lines, or failing that to the lead.
pub fn review_messages<'a>(
    team: &'a Team,
    to: Option<&AgentName>,
    comments: &'a [Comment],
    note: &str,
) -> Result<Vec<ReviewMessage<'a>>, Refusal> {
    ensure_running(team)?;
    if comments.is_empty() && (note.is_empty() || to.is_none()) {
        return Err(Refusal::EmptyMessage);
    }
    if let Some(name) = to {
        let to = find_member(team, name)?;
        can_message(team, to)?;
        return Ok(vec![ReviewMessage {
            to,
            text: message_with_comments(note, comments),
            comments: comments.iter().collect(),
        }]);
    }

    let mut groups: Vec<(&Member, Vec<&Comment>)> = Vec::new();
    for comment in comments {
        let author = reachable_author(team, comment);
        let to = author.or(team.lead()).ok_or(Refusal::NoLeadRunning)?;
        can_message(team, to)?;
        match groups.iter_mut().find(|(other, _)| other.name == to.name) {
            Some((_, group)) => group.push(comment),
            None => groups.push((to, vec![comment])),
        }
    }
    let mut messages = Vec::new();
    for (to, comments) in groups {
        let mut text = message_with_comments(note, comments.iter().copied());
        let has_no_author = |comment: &&Comment| reachable_author(team, comment).is_none();
        if comments.iter().any(has_no_author) {
            text += &format!("\n\n{NO_AUTHOR}");
        }
        messages.push(ReviewMessage { to, text, comments });
    }
    Ok(messages)
}

/// Whether an answer carries the person's unsent comments: those on a plan with any answer to it,
/// and those on files with the failing of a gate.
pub fn carries_comments(request: &Request, choice: &Choice) -> bool {
    match request.kind {
        RequestKind::Plan => matches!(choice, Choice::Approve | Choice::Reject),
        RequestKind::Gate => *choice == Choice::Fail,
        _ => false,
    }
}

/// The finished tasks before a gate, which failing it can reopen.
pub fn reopenable_tasks<'a>(team: &'a Team, request: &Request) -> Vec<&'a TaskNode> {
    let Some(gate) = request.task.as_ref().and_then(|id| team.graph.task(id)) else {
        return Vec::new();
    };
    let blockers = gate.blockers.iter().map(|&index| &team.graph.tasks[index]);
    blockers
        .filter(|node| !node.is_gate && tasks::can_make_edit(team, node, &TaskEdit::Reopen).is_ok())
        .collect()
}

/// The whole text of an answer: its note, its comments, and the tasks that it reopens.
pub(super) fn answer_text(
    team: &Team,
    choice: &Choice,
    note: &str,
    feedback: &Feedback,
) -> Result<String, Refusal> {
    let text = message_with_comments(note, &feedback.comments);
    if feedback.reopen.is_empty() {
        return Ok(text);
    }
    if *choice != Choice::Fail {
        return Err(Refusal::ReopensWithoutFailing);
    }
    if text.is_empty() {
        return Err(Refusal::NeedsNote(Choice::Fail));
    }
    let mut labels = Vec::new();
    for id in &feedback.reopen {
        let node = tasks::find(team, id)?;
        tasks::can_make_edit(team, node, &TaskEdit::Reopen)?;
        labels.push(node.task.label());
    }
    Ok(format!(
        "{text}\n\nReopened for this, so its fixes need no new task: {}.",
        listed(labels)
    ))
}
