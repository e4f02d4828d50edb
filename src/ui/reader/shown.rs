//! Reports how much of a request a frame has shown.

use std::ops::Range;

use crate::app::{Dialog, OpenRequest, RequestVersion, Subject};
use crate::model::RequestKind;
use crate::ui::Canvas;

/// Which lines of the main column are on the screen, and where a request's parts are among them.
pub struct VisibleText {
    pub screen: Range<usize>,
    pub width: usize,
    pub body: Range<usize>,
    /// How many of the options have been reached, from the first.
    pub options: usize,
}

/// Tells the app how much of a request is on the screen. It lets a person approve only what was shown.
pub fn record_what_is_shown(canvas: &mut Canvas, subject: &Subject, visible: &VisibleText) {
    let Subject::Request { team, request } = subject else {
        return;
    };
    let version = RequestVersion::new(*team, request);
    match canvas.state.team_by_id(*team) {
        Some(team) => canvas.drawn.add_request(team, request),
        None => canvas.drawn.requests.push(version),
    }
    let is_covered = !matches!(canvas.state.dialog, None | Some(Dialog::Note(_)));
    if is_covered {
        return;
    }
    let VisibleText { screen, body, .. } = visible;
    // A gate is judged by its facts, which come before any text.
    let needs_body = !body.is_empty() && request.kind != RequestKind::Gate;
    let shows_some_body = body.start < screen.end && screen.start < body.end;
    canvas.drawn.open_request = Some(OpenRequest {
        version,
        shows_text: !needs_body || shows_some_body,
        shows_end: screen.end >= body.end,
        rows: (screen.start, screen.end),
        width: visible.width,
        allows_skipping: request.kind != RequestKind::Permission,
        options: visible.options,
    });
}
