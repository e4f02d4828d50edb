//! `wavedeck task`.

use super::session::{self, Session};
use crate::engine::Mode;
use crate::model::{Act, TaskEdit, TaskId, Text};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct Options {
    /// The task's id
    id: String,
    /// Give it to this member
    #[arg(long, value_name = "NAME", group = "change")]
    owner: Option<String>,
    /// Make it wait for this task
    #[arg(long, value_name = "ID", group = "change")]
    block_on: Vec<String>,
    /// Make it stop waiting for this task
    #[arg(long, value_name = "ID", group = "change")]
    unblock: Vec<String>,
    /// Make it pending again
    #[arg(long, group = "change")]
    reopen: bool,
}

pub fn run(session: &Session, options: Options) -> anyhow::Result<()> {
    let id = |text: &String| TaskId::from(Text::line(text.trim_start_matches('#')));
    let edits = (options.reopen.then_some(TaskEdit::Reopen).into_iter())
        .chain(options.unblock.iter().map(id).map(TaskEdit::Unblock))
        .chain(options.block_on.iter().map(id).map(TaskEdit::BlockOn))
        .chain(options.owner.map(|name| TaskEdit::Owner(name.into())));
    let (task, mut engine) = (id(&options.id), session.load(Mode::Decide)?);
    let team = session
        .team_where(engine.board(), |team| team.graph.task(&task).is_some())?
        .id;
    session::apply(
        &mut engine,
        team,
        Act::EditTask {
            task,
            edits: edits.collect(),
        },
    )
}
