//! `wavedeck take-over`: has all of a session's prompts wait in wavedeck, or hands it back.

use super::invocation::{Invocation, decide_and_print};
use crate::engine::Mode;
use crate::model::{Act, Team};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Go back to answering its prompts in its own terminal
    #[arg(long)]
    off: bool,
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let is_meant = |team: &Team| {
        if options.off {
            team.orders.taken_over().is_some()
        } else {
            team.is_lead_alone()
        }
    };
    let team = invocation.pick_team_where(engine.board(), is_meant)?.id;
    decide_and_print(&mut engine, team, Act::TakeOver { on: !options.off })
}
