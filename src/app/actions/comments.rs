//! Writing comments on lines, in a plan and in a diff alike.

use std::ops::Range;
use std::sync::Arc;

use crate::app::command::Move;
use crate::app::dialog::{DraftKey, Purpose};
use crate::app::picker::{Item, Pick};
use crate::app::{Dialog, Effect, Reading, State, Subject};
use crate::model::{
    AgentName, Choice, Comment, Commented, Feedback, NumberedLine, PlacedComment, Request,
    RequestKind, TaskId, Team, TeamId, Text, count, listed,
};
use crate::rules::act;

/// A cursor among lines, which can select a range of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LineCursor {
    pub line: usize,
    /// The other end of the range, while one is being selected.
    pub anchor: Option<usize>,
}

impl LineCursor {
    pub fn selected(self) -> Range<usize> {
        let anchor = self.anchor.unwrap_or(self.line);
        self.line.min(anchor)..self.line.max(anchor) + 1
    }
}

/// The text whose lines are on screen with a cursor among them.
pub(in crate::app) struct LinesInView {
    pub team: TeamId,
    pub on: Commented,
    pub author: Option<AgentName>,
    pub lines: Vec<NumberedLine>,
    pub comments: Vec<PlacedComment>,
    pub cursor: LineCursor,
}

impl LinesInView {
    /// The comments that are shown at the cursor's line, the lowest on screen last.
    fn comments_at_cursor(&self) -> impl DoubleEndedIterator<Item = &PlacedComment> {
        let is_here = |placed: &&PlacedComment| placed.range.contains(&self.cursor.line);
        self.comments.iter().filter(is_here)
    }
}

impl State {
    fn lines_in_view(&self) -> Option<LinesInView> {
        if let Some(view) = &self.changes {
            return self.diff_lines_in_view(view);
        }
        let Reading {
            subject: Subject::Request { team, request },
            cursor: Some(cursor),
            ..
        } = self.reading.as_ref()?
        else {
            return None;
        };
        Some(LinesInView {
            team: *team,
            on: Commented::plan(request),
            author: request.from.clone(),
            lines: NumberedLine::all_of(&request.body),
            comments: self.comments.on_plan(*team, request),
            cursor: *cursor,
        })
    }

    fn line_cursor(&mut self) -> Option<&mut LineCursor> {
        self.reading.as_mut()?.cursor.as_mut()
    }

    /// Shows the open plan line by line, with the cursor about where the reader had scrolled to.
    pub(in crate::app) fn show_plan_lines(&mut self) -> Option<()> {
        let line_count = self.request()?.1.body.lines().count();
        let row_count = self.drawn.scroll_limit + self.drawn.page_rows;
        let reading = self.reading.as_mut()?;
        let scroll = reading.scroll.min(self.drawn.scroll_limit);
        reading.cursor = Some(LineCursor {
            line: scroll * line_count / row_count.max(scroll + 1),
            anchor: None,
        });
        Some(())
    }

    pub(in crate::app) fn move_in_plan(&mut self, step: Move) -> Option<()> {
        let last = self.lines_in_view()?.lines.len().saturating_sub(1);
        let page_rows = self.drawn.page_rows;
        let cursor = self.line_cursor()?;
        cursor.line = step.position_after(cursor.line, last, page_rows);
        Some(())
    }

    /// Drops the range that is being selected, or else shows the plan rendered again.
    pub(in crate::app) fn leave_plan_lines(&mut self) -> Option<()> {
        if self.line_cursor()?.anchor.take().is_none() {
            self.reading.as_mut()?.cursor = None;
        }
        Some(())
    }

    /// The cursor's position, and the other end of its range, in the diff or the plan.
    fn cursor_and_anchor(&mut self) -> Option<(usize, &mut Option<usize>)> {
        if let Some(view) = &mut self.changes {
            return Some((view.cursor, &mut view.anchor));
        }
        let cursor = self.reading.as_mut()?.cursor.as_mut()?;
        Some((cursor.line, &mut cursor.anchor))
    }

    /// Moves the cursor off a heading in the changes, to the line that it stands for.
    fn move_to_line(&mut self) -> Option<()> {
        if let Some(view) = &mut self.changes {
            view.cursor = view.row_of_line_meant()?;
        }
        Some(())
    }

    pub(in crate::app) fn toggle_range(&mut self) -> Option<()> {
        self.move_to_line()?;
        let (position, anchor) = self.cursor_and_anchor()?;
        if anchor.take().is_none() {
            *anchor = Some(position);
        }
        Some(())
    }

    /// The comment that the key for deleting means, and its team.
    pub(in crate::app) fn comment_at_cursor(&self) -> Option<(TeamId, Comment)> {
        // The footer asks in every frame, and the lines of a long diff are slow to list.
        if self.comments.is_empty() {
            return None;
        }
        let view = self.lines_in_view()?;
        let placed = view.comments_at_cursor().next_back()?;
        Some((view.team, placed.comment.clone()))
    }

    /// Opens the comment that is on the selected lines, or a new one.
    pub(in crate::app) fn write_comment(&mut self) -> Option<()> {
        self.move_to_line()?;
        let view = self.lines_in_view()?;
        let selected = view.cursor.selected();
        let is_meant = |placed: &&PlacedComment| {
            !placed.comment.is_outdated
                && (view.cursor.anchor.is_none() || placed.range == selected)
        };
        let comment = match view.comments_at_cursor().rfind(is_meant) {
            Some(placed) => placed.comment.clone(),
            None => Comment {
                author: view.author.clone(),
                ..Comment::new(view.on.clone(), &view.lines, selected)?
            },
        };
        let (_, anchor) = self.cursor_and_anchor()?;
        *anchor = None;
        self.open_note(view.team, Purpose::Comment(Box::new(comment)));
        Some(())
    }

    /// Keeps a comment until it is sent. One with no text is deleted.
    pub(in crate::app) fn save_comment(
        &mut self,
        team: TeamId,
        comment: Comment,
        text: &str,
    ) -> Option<Effect> {
        let id = comment.id;
        self.drafts.remove(&DraftKey::Comment(team, id));
        let mut kept = None;
        if !text.trim().is_empty() {
            kept = Some(Comment {
                text: Text::new(text.trim()),
                is_outdated: false,
                ..comment
            });
        }
        if kept.is_none() && self.comments.of(team).all(|other| other.id != id) {
            return None;
        }
        Some(Effect::SaveComment(
            self.comments.set(team, id, kept, self.now),
        ))
    }

    /// The words stay as a draft, so that commenting on the same lines brings them back.
    pub(in crate::app) fn delete_comment(&mut self) -> Option<Effect> {
        let (team, comment) = self.comment_at_cursor()?;
        let draft_key = DraftKey::Comment(team, comment.id);
        let text = comment.text.to_string();
        self.show_toast(format!("Deleted the comment on {}.", comment.place()));
        let effect = self.save_comment(team, comment, "");
        self.drafts.insert(draft_key, text);
        effect
    }

    pub(in crate::app) fn team_of_comments(&self) -> Option<&Arc<Team>> {
        match &self.changes {
            Some(view) => self.team_by_id(view.team),
            None => self.team_in_view(),
        }
    }

    /// Asks who is to get the comments on files: each one's author, or else one member.
    pub(in crate::app) fn offer_recipients(&mut self) -> Option<()> {
        let team = self.team_of_comments()?;
        let comments = self.comments_on_files(team.id);
        let pick = |to: Option<AgentName>| {
            let comments = comments.clone();
            Pick::Write(team.id, Purpose::Review { to, comments })
        };
        let mut items = Vec::new();
        if let Ok(messages) = act::review_messages(team, None, &comments, "") {
            let shares = messages
                .iter()
                .map(|message| format!("{} to {}", message.comments.len(), message.to.name));
            items.push(Item::new(
                "The authors, or else the lead",
                listed(shares),
                pick(None),
            ));
        }
        for member in &team.members {
            if act::can_message(team, member).is_ok() {
                let to = Some(member.name.clone());
                items.push(Item::new(
                    member.name.to_text(),
                    member.state.name(),
                    pick(to),
                ));
            }
        }
        self.offer(
            format!("Send {} to", count(comments.len(), "comment")),
            items,
        );
        Some(())
    }

    /// Lists the team's unsent comments, so that any can be edited, even if its lines are gone.
    pub(in crate::app) fn offer_comments(&mut self) -> Option<()> {
        let team = self.team_of_comments()?.id;
        let mut items = Vec::new();
        for comment in self.comments.of(team) {
            let place = match &comment.on {
                Commented::Plan(author) => format!("{author}'s plan, {}", comment.place()),
                Commented::File(_) => comment.place(),
            };
            let pick = Pick::Write(team, Purpose::Comment(Box::new(comment.clone())));
            items.push(Item::new(place, comment.text.to_string(), pick));
        }
        items.sort_by(|a, b| a.name.cmp(&b.name));
        self.offer("Unsent comments", items);
        Some(())
    }

    /// The unsent comments that this answer would carry.
    pub(in crate::app) fn feedback_for(
        &self,
        team: TeamId,
        request: &Request,
        choice: &Choice,
    ) -> Feedback {
        let mut feedback = Feedback::default();
        if !act::carries_comments(request, choice) {
            return feedback;
        }
        if request.kind == RequestKind::Plan {
            let placed = self.comments.on_plan(team, request).into_iter();
            feedback.comments = placed.map(|placed| placed.comment).collect();
        } else {
            feedback.comments = self.comments_on_files(team);
        }
        feedback
    }

    /// In the note that fails a gate, goes on to the next choice of tasks to reopen: each in turn,
    /// then all of them, then none.
    pub(in crate::app) fn choose_tasks_to_reopen(&mut self) -> Option<()> {
        let tasks = self.tasks_to_offer_reopening();
        let mut choices: Vec<Vec<_>> = tasks.iter().map(|id| vec![id.clone()]).collect();
        if tasks.len() > 1 {
            choices.push(tasks);
        }
        choices.push(Vec::new());
        let Some(Dialog::Note(note)) = &mut self.dialog else {
            return None;
        };
        let Purpose::Answer(_, _, feedback) = &mut note.purpose else {
            return None;
        };
        let current = choices.iter().position(|choice| *choice == feedback.reopen);
        feedback.reopen = choices.swap_remove(current.map_or(0, |index| index + 1) % choices.len());
        note.title = note.purpose.title(AgentName::to_string);
        Some(())
    }

    /// Empty unless the open note fails a gate.
    pub(in crate::app) fn tasks_to_offer_reopening(&self) -> Vec<TaskId> {
        if let Some(Dialog::Note(note)) = &self.dialog
            && let Purpose::Answer(request, Choice::Fail, _) = &note.purpose
            && let Some(team) = self.team_by_id(note.team)
        {
            let tasks = act::reopenable_tasks(team, request).into_iter();
            return tasks.map(|node| node.task.id.clone()).collect();
        }
        Vec::new()
    }
}
