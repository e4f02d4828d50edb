//! The preview, which shows what is selected beside the panes.

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::Canvas;
use super::layout;
use super::reader::{self, Caches, Page};
use super::views::changes::task_preview;
use crate::app::{PageSearch, Previewed, Row, Scrolled, Subject, Target};
use crate::model::{ChangeScope, ChangedFile, TaskId, TeamId};

pub fn draw(canvas: &mut Canvas, previewed: &Previewed, caches: &mut Caches, area: Rect) {
    let state = canvas.state;
    let scrolled = match previewed {
        Previewed::Request(team, request) => {
            let subject = Subject::Request {
                team: *team,
                request: request.clone(),
            };
            draw_page(canvas, &subject, caches, area)
        }
        Previewed::Member(team, name)
            if let Some(agent) = state.team_by_id(*team).and_then(|team| team.agent(name))
                && !agent.transcripts.is_empty() =>
        {
            super::transcript::draw_preview(canvas, agent, &mut caches.transcript, area)
        }
        Previewed::Member(team, name) => {
            let subject = Subject::Row(Row::Member(*team, name.clone()));
            draw_page(canvas, &subject, caches, area)
        }
        Previewed::Task(team, id) => draw_task(canvas, *team, id, caches, area),
        Previewed::Message(key) => {
            let subject = match state.message(*key) {
                Some(message) => Subject::Message(message.clone()),
                // Its page of messages is on its way.
                None => return,
            };
            draw_page(canvas, &subject, caches, area)
        }
        Previewed::Row(row) => draw_page(canvas, &Subject::Row(row.clone()), caches, area),
    };
    canvas.drawn.preview = Some(scrolled);
    canvas.drawn.targets.push((area, Target::Preview));
}

/// Draws a task's page, and below it the task's changes, which are then what scrolls.
fn draw_task(
    canvas: &mut Canvas,
    team: TeamId,
    id: &TaskId,
    caches: &mut Caches,
    area: Rect,
) -> Scrolled {
    let subject = Subject::Row(Row::Task(team, id.clone()));
    let scope = ChangeScope::Task(id.clone());
    let changes = canvas.state.changes_of(team).into_iter();
    let files: Vec<&ChangedFile> = changes.flat_map(|all| all.files_in(&scope)).collect();
    if files.is_empty() {
        return draw_page(canvas, &subject, caches, area);
    }
    let page_height = reader::height_for(canvas, &subject, caches, area.width) + 1;
    let page_height = page_height.min(usize::from(area.height / 3)) as u16;
    let [page_area, changes_area] = layout::split_bottom(area, area.height - page_height);
    let page = Page {
        subject: &subject,
        scroll: 0,
        picked: &BTreeSet::new(),
        search: &PageSearch::default(),
        is_preview: true,
    };
    reader::draw_page(canvas, &page, caches, page_area);
    task_preview::draw(canvas, team, &files, changes_area)
}

/// Draws what the reader would show of a subject.
fn draw_page(canvas: &mut Canvas, subject: &Subject, caches: &mut Caches, area: Rect) -> Scrolled {
    let page = Page {
        subject,
        scroll: canvas.state.preview.scroll.unwrap_or(0),
        picked: &BTreeSet::new(),
        search: &PageSearch::default(),
        is_preview: true,
    };
    reader::draw_page(canvas, &page, caches, area)
}
