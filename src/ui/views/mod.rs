//! The views that take the place of the six panes.

pub mod changes;
pub mod graph;
pub mod timeline;
pub mod welcome;
