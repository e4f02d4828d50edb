//! What the last frame showed, which only the code that drew it can know.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::{DrawnTranscript, OpenRequest, RequestVersion, Scrolled, Target};
use crate::model::{FilePath, Hunk, Request, Team};

#[derive(Debug, Default)]
pub struct Drawn {
    /// Each request on screen, as a row or open.
    pub requests: Vec<RequestVersion>,
    pub open_request: Option<OpenRequest>,
    /// Whether a confirmation had room enough to be read.
    pub shows_confirmation: bool,
    /// The height of the pane, reader or dialog that receives keys.
    pub page_rows: usize,
    /// How many rows the Team pane has room for, if it is on screen.
    pub team_rows: Option<usize>,
    /// The first row of the reader that is on screen.
    pub scroll: usize,
    /// How far the reader or the help can scroll.
    pub scroll_limit: usize,
    /// `None` when the preview is not on screen.
    pub preview: Option<Scrolled>,
    /// Whether the screen is large enough for the preview.
    pub has_room_for_preview: bool,
    pub transcript: DrawnTranscript,
    /// The areas that can be clicked. One that is drawn over another comes after it.
    pub targets: Vec<(Rect, Target)>,
    /// The first row of the changes view that is on screen.
    pub changes_top: Option<usize>,
    /// The hunks on screen whose syntax has not been worked out, each with its file.
    pub plain_hunks: Vec<(FilePath, Arc<Hunk>)>,
}

impl Drawn {
    /// Notes that a request is on screen, and so are the identical prompts that it stands for.
    pub fn add_request(&mut self, team: &Team, request: &Request) {
        self.requests.push(RequestVersion::new(team.id, request));
        for other in team.identical_to(request) {
            self.requests.push(RequestVersion::new(team.id, other));
        }
    }

    /// Notes that a hunk is on screen, so that its syntax is coloured in a later frame.
    pub fn add_hunk(&mut self, file: &FilePath, hunk: &Arc<Hunk>) {
        let is_noted = |(_, noted): &(FilePath, Arc<Hunk>)| Arc::ptr_eq(noted, hunk);
        if hunk.syntax.get().is_none() && !self.plain_hunks.iter().any(is_noted) {
            self.plain_hunks.push((file.clone(), hunk.clone()));
        }
    }
}
