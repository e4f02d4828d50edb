//! `wavedeck release`.

use std::io::{self, Write};

use super::prompt;
use super::session::{self, Session};
use crate::app::release_warning;
use crate::engine::Mode;
use crate::model::{Act, Holding};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(session: &Session, options: &Options) -> anyhow::Result<()> {
    let mut engine = session.load(Mode::Decide)?;
    let board = engine.board().clone();
    if board
        .teams
        .iter()
        .all(|team| team.holding == Holding::Impossible)
    {
        return Ok(writeln!(
            io::stdout(),
            "No team is running, so nothing is held."
        )?);
    }
    let team = session.team(&board, None)?;
    prompt::confirm(&release_warning(team), "Release?", options.yes)?;
    engine.catch_up();
    session::apply(&mut engine, team.id, Act::release(team))
}
