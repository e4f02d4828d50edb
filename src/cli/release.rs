//! `wavedeck release`: ends all holding for a team.

use std::io::{self, Write};

use super::invocation::{Invocation, decide_and_print};
use super::prompt;
use crate::app::release_warning;
use crate::engine::Mode;
use crate::model::{Act, Holding};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let board = engine.board().clone();
    let mut teams = board.teams.iter();
    if teams.all(|team| team.holding == Holding::Impossible) {
        writeln!(
            io::stdout(),
            "No team is running, so there is nothing to release."
        )?;
        return Ok(());
    }
    let team = invocation.pick_team(&board, None)?;
    prompt::confirm(
        &release_warning(team),
        "Let the team work without you?",
        options.yes,
    )?;
    // The team may have changed while the person read the warning.
    engine.catch_up();
    decide_and_print(&mut engine, team.id, Act::release(team))
}
