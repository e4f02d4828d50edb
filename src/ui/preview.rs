//! The preview, which shows what is selected beside the panes.

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::Canvas;
use super::reader::{self, Caches, Page};
use crate::app::{Previewed, Row, Scrolled, Subject, Target};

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
        Previewed::Task(team, id) => {
            let subject = Subject::Row(Row::Task(*team, id.clone()));
            draw_page(canvas, &subject, caches, area)
        }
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

/// Draws what the reader would show of a subject.
fn draw_page(canvas: &mut Canvas, subject: &Subject, caches: &mut Caches, area: Rect) -> Scrolled {
    let page = Page {
        subject,
        scroll: canvas.state.preview.scroll.unwrap_or(0),
        picked: &BTreeSet::new(),
        is_preview: true,
    };
    reader::draw_page(canvas, &page, caches, area)
}
