//! Keeps the person's unsent comments, on the board and in the journal.

use super::{Engine, Mode, now};
use crate::model::{CommentId, CommentRecord, TeamId};

impl Engine {
    pub(super) fn save_comment(&mut self, record: CommentRecord) {
        if self.mode == Mode::Look {
            return;
        }
        self.comments.add(&record);
        self.journal_writer.save_comment(record);
        self.journal_writer.announce();
        self.journal_writer.start();
        self.publish();
    }

    pub(super) fn remove_sent_comments(&mut self, team: TeamId, sent: &[CommentId]) {
        for &id in sent {
            if self.comments.of(team).any(|comment| comment.id == id) {
                let record = self.comments.set(team, id, None, now());
                self.journal_writer.save_comment(record);
            }
        }
    }
}
