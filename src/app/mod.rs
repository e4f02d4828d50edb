//! The dashboard's state, its one table of commands, and `update`.
//!
//! No disk, terminal or clock in here: time arrives with each event, and writes leave as effects.

mod actions;
mod agent_rows;
mod attention;
mod changes;
mod command;
mod commands;
mod composer;
mod deliberate;
mod dialog;
mod drawn;
mod guard;
mod keyboard;
mod keymap;
mod mouse;
mod obstacles;
mod outcome;
mod overview;
mod page_search;
mod picker;
mod preview;
mod reviews;
mod rows;
mod shown_team;
mod state;
mod subject;
#[cfg(test)]
mod tests;
mod transcript;
mod update;
mod visits;
mod warnings;

pub use actions::LineCursor;
pub use changes::{ChangesView, DiffPart, DiffRow};
pub use command::{Command, Context, Deliberate, Group};
pub use commands::COMMANDS;
pub use deliberate::{QUIET, Uptime};
pub use dialog::{Alternatives, Confirm, Dialog, Note, Purpose};
pub use drawn::Drawn;
pub use guard::{OpenRequest, RequestVersion};
pub use keymap::Keymap;
pub use mouse::Target;
pub use page_search::PageSearch;
pub use picker::Picker;
pub use preview::{Preview, Previewed, Scrolled};
pub use rows::{Pane, PaneState, Row};
pub use state::{Places, Reading, State, Subject, View};
pub use transcript::{Cursor, DrawnTranscript, EntryRow, TranscriptView};
pub use update::{Effect, Event, update};
pub use warnings::{release_warning, shutdown_warning};
