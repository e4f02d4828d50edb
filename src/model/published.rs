//! What the engine hands to the dashboard.

use std::sync::Arc;

use super::{Board, Page, Query};

/// A board and the page of messages that goes with it.
#[derive(Debug)]
pub struct Published {
    pub board: Arc<Board>,
    /// The query that `page` answers.
    pub query: Query,
    pub page: Page,
    /// Some folder sends no file events, so its changes are found only by polling.
    pub polling: bool,
}
