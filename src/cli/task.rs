//! `wavedeck task`: changes a task's owner or blockers, or reopens or cancels it.

use super::invocation::{Invocation, decide_and_print};
use crate::engine::Mode;
use crate::model::{Act, TaskEdit, TaskId, Team, Text};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct Options {
    /// The task's id
    id: String,
    /// Give it to this member
    #[arg(long, value_name = "NAME", group = "change")]
    owner: Option<String>,
    /// Add this task as a blocker
    #[arg(long, value_name = "ID", group = "change")]
    block_on: Vec<String>,
    /// Remove this task from its blockers
    #[arg(long, value_name = "ID", group = "change")]
    unblock: Vec<String>,
    /// Make it pending again
    #[arg(long, group = "change")]
    reopen: bool,
    /// Cancel it (Convergio tasks only)
    #[arg(long, group = "change", conflicts_with = "reopen")]
    cancel: bool,
}

pub fn run(invocation: &Invocation, options: Options) -> anyhow::Result<()> {
    let mut edits = Vec::new();
    if options.reopen {
        edits.push(TaskEdit::Reopen);
    }
    if options.cancel {
        edits.push(TaskEdit::Cancel);
    }
    for blocker in &options.unblock {
        edits.push(TaskEdit::Unblock(parse_id(blocker)));
    }
    for blocker in &options.block_on {
        edits.push(TaskEdit::BlockOn(parse_id(blocker)));
    }
    if let Some(name) = options.owner {
        edits.push(TaskEdit::Owner(name.into()));
    }

    let task = parse_id(&options.id);
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let has_task = |team: &Team| team.graph.task(&task).is_some();
    let team = invocation.pick_team_where(engine.board(), has_task)?.id;
    decide_and_print(&mut engine, team, Act::EditTask { task, edits })
}

/// Takes `#6`, which is how the dashboard shows a task, as well as `6`.
fn parse_id(typed: &str) -> TaskId {
    Text::line(typed.trim_start_matches('#')).into()
}
