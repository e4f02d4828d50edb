//! Sends the person's comments, and does what follows from an answer that carried some.

use indexmap::IndexSet;

use super::Executor;
use crate::model::{Act, Choice, Delivery, TaskEdit, TaskId};
use crate::rules::act::{self, ReviewMessage};

impl Executor<'_> {
    pub(super) fn send_review(&mut self, message: &ReviewMessage) {
        let first = self.deliveries.len();
        self.send(&[message.to], false, &message.text, false);
        if self.deliveries[first..].iter().any(Delivery::was_written) {
            let ids = message.comments.iter().map(|comment| comment.id);
            self.sent_comments.extend(ids);
        }
    }

    /// To be called once an answer has been tried. A failed gate's comments also go to the authors
    /// of their lines, and its tasks are reopened.
    pub fn follow_up(&mut self, act: &Act) {
        let Act::Answer {
            choice,
            note,
            feedback,
            ..
        } = act
        else {
            return;
        };
        if !self.deliveries.first().is_some_and(Delivery::was_written) {
            return;
        }
        let ids = feedback.comments.iter().map(|comment| comment.id);
        self.sent_comments.extend(ids);
        if *choice != Choice::Fail {
            return;
        }
        let team = self.team;
        // With nobody to send them to, the comments are still in the verdict.
        let messages = act::review_messages(team, None, &feedback.comments, note.trim());
        for message in messages.unwrap_or_default() {
            let name = Some(&message.to.name);
            let has_verdict = |delivery: &Delivery| delivery.receipt.to.as_ref() == name;
            if !self.deliveries.iter().any(has_verdict) {
                self.send(&[message.to], false, &message.text, false);
            }
        }
        let mut reopened = IndexSet::<&TaskId>::from_iter(&feedback.reopen);
        if let Some(gate) = team.gate_judged_by(act) {
            reopened.extend(&gate.later_passes);
        }
        for node in reopened.into_iter().filter_map(|id| team.graph.task(id)) {
            self.edit_task(&node.task, &[TaskEdit::Reopen]);
        }
    }
}
