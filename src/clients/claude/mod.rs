//! Claude Code agent teams: team folders, inboxes, task lists, transcripts and the hook.

mod activity;
mod agent_meta;
mod call;
mod catalog;
mod checkup;
pub mod client_mod;
mod commands;
mod config;
mod conversation;
pub mod environment;
mod findings;
mod header;
pub mod heartbeat;
pub mod hook;
mod inbox;
pub mod instructions;
mod layout;
mod lead_process;
mod lenient;
mod lone_sessions;
mod long_results;
mod mail_summary;
mod message_matcher;
mod message_tags;
mod old_client;
mod open_dialog;
mod orphans;
mod outcome;
mod own_message;
mod protocol;
mod reader;
mod record;
mod recorded_edits;
mod replies;
mod roster;
mod row;
mod run;
pub mod scripted;
mod session;
mod session_files;
pub mod settings;
pub mod settings_edit;
mod signal;
mod subagents;
mod task_edit;
mod task_file;
mod task_folders;
mod task_list;
mod tasks;
mod team_on_disk;
mod teams;
mod tool_input;
mod topic;
mod transcript;
mod transcripts;
mod usage;
mod verification;
mod workflow;

pub use checkup::{SILENT_HOOK_ADVICE, checkup};
pub(crate) use config::session_prefix;
pub use inbox::post;
pub use layout::Layout;
pub(crate) use layout::{session_join_key, team_at, team_join_key};
pub use reader::{EntryVersion, TranscriptReader};
pub(crate) use recorded_edits::recorded_edits;
pub(crate) use teams::{Teams, admits_team_name};

use crate::model::{EmptyPaneAdvice, System};

pub(crate) const SYSTEM: System = System("claude-code");

pub(crate) const EMPTY_PANE_ADVICE: EmptyPaneAdvice = EmptyPaneAdvice {
    tasks: "Ask the lead to put its work in a task list.",
    gates: "Ask the lead for a task whose title starts with GATE.",
    members: "Teammates appear as the lead starts them.",
};

/// What the client calls a team's lead. The frameworks that are built on it use the same name.
pub(crate) const LEAD: &str = "team-lead";

/// The folder of a project's own Claude Code settings.
pub(crate) const PROJECT_MARKER: &str = ".claude";
