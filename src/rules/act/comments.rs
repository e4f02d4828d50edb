//! Who is sent each comment, and what an answer may carry.

use super::{Refusal, can_message, ensure_running, find_member, tasks};
use crate::model::{
    AgentName, Choice, Comment, Feedback, Member, Request, RequestKind, TaskEdit, TaskNode, Team,
    listed, message_with_comments,
};

const NO_AUTHOR: &str =
    "Some of these comments come to you because the author is not known, or cannot be reached.";

/// The length to leave for the words with which a source introduces a message.
const INTRODUCTION_ROOM: usize = 500;

/// A message that a member is sent, and the comments in it.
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
        return Ok(messages_to(team, to, comments.iter().collect(), note));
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
        let has_no_author = |comment: &&Comment| reachable_author(team, comment).is_none();
        let mut note = note.to_owned();
        if comments.iter().any(has_no_author) {
            note = format!("{note}\n\n{NO_AUTHOR}");
        }
        messages.extend(messages_to(team, to, comments, note.trim()));
    }
    Ok(messages)
}

/// This is one message, unless only the hook reaches the member and that would be too long for it.
fn messages_to<'a>(
    team: &Team,
    to: &'a Member,
    comments: Vec<&'a Comment>,
    note: &str,
) -> Vec<ReviewMessage<'a>> {
    let limit = team.capabilities(to.source).hook_text_limit;
    let needs_hook = to.controls.only_by_hook || to.controls.lacks_inbox;
    let fits = |text: &str| {
        !needs_hook || limit.is_none_or(|limit| limit.less(INTRODUCTION_ROOM).allows(text))
    };
    let message = |note: &str, comments: Vec<&'a Comment>| ReviewMessage {
        to,
        text: message_with_comments(note, comments.iter().copied()),
        comments,
    };
    let mut messages = Vec::new();
    let mut note = note;
    let mut batch = Vec::new();
    for comment in comments {
        let with_this = message_with_comments(note, batch.iter().copied().chain([comment]));
        if !batch.is_empty() && !fits(&with_this) {
            messages.push(message(note, std::mem::take(&mut batch)));
            note = "";
        }
        batch.push(comment);
    }
    messages.push(message(note, batch));
    messages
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
        "{text}\n\nReopened for these fixes: {}.",
        listed(labels)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Commented, NumberedLine};
    use crate::rules::act::sample;

    #[test]
    fn comments_that_are_too_long_for_the_hook_go_in_several_messages() {
        let lines = NumberedLine::all_of("a\nb\nc");
        let comments = [0, 1, 2].map(|index| Comment {
            text: "word ".repeat(800).into(),
            ..Comment::new(Commented::File("a.rs".into()), &lines, index..index + 1).unwrap()
        });
        let mut team = sample::team();
        for (only_by_hook, expected) in [(false, vec![3]), (true, vec![2, 1])] {
            team.members[0].controls.only_by_hook = only_by_hook;
            let messages = review_messages(&team, None, &comments, "").unwrap();
            let shares: Vec<usize> = messages.iter().map(|one| one.comments.len()).collect();
            assert_eq!(shares, expected);
        }
    }
}
