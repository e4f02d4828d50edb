//! `wavedeck review`: sends a member comments on lines of the project's files.

use super::comments;
use super::invocation::{Invocation, decide_and_print};
use crate::engine::Mode;
use crate::model::{Act, AgentName};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The member to send the comments to
    name: String,
    /// A comment on a line of a file, or on a range such as src/cart.ts:12-14
    #[arg(long, num_args = 2, value_names = ["PATH:LINE", "TEXT"], allow_hyphen_values = true)]
    #[arg(required_unless_present = "note")]
    comment: Vec<String>,
    /// A note to put before the comments
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

pub fn run(invocation: &Invocation, options: Options) -> anyhow::Result<()> {
    let name = AgentName::from(options.name);
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let team = invocation.pick_team(engine.board(), Some(&name))?.clone();
    let act = Act::Review {
        to: Some(name),
        comments: comments::on_files(invocation, &team, &options.comment)?,
        note: options.note.unwrap_or_default(),
    };
    decide_and_print(&mut engine, team.id, act)
}
