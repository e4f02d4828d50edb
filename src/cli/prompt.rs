//! Asks before a change.

use std::io::{self, IsTerminal, Write};

use crate::model::Text;

const CANCELLED: &str = "cancelled; nothing was changed";

#[derive(Debug, thiserror::Error)]
#[error("there is no terminal to confirm on; pass --yes")]
pub struct NeedsYes;

/// Shows what would happen, then reads a line. `None` when `yes` spares the question.
fn ask(consequences: &[String], question: &str, yes: bool) -> anyhow::Result<Option<String>> {
    let mut out = io::stdout();
    // A reader that has gone away must not turn into a change that silently did not happen.
    _ = consequences
        .iter()
        .try_for_each(|line| writeln!(out, "{}", Text::new(line)));
    if yes {
        return Ok(None);
    }
    if !io::stdin().is_terminal() {
        return Err(NeedsYes.into());
    }
    write!(io::stderr(), "{question} ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Some(answer.trim().to_owned()))
}

/// Only `y` or `yes` agrees.
pub fn agree(consequences: &[String], question: &str, yes: bool) -> anyhow::Result<bool> {
    let answer = ask(consequences, &format!("{question} [y/N]"), yes)?;
    Ok(answer.is_none_or(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

pub fn confirm(consequences: &[String], question: &str, yes: bool) -> anyhow::Result<()> {
    anyhow::ensure!(agree(consequences, question, yes)?, CANCELLED);
    Ok(())
}

pub fn confirm_by_name(consequences: &[String], name: &str, yes: bool) -> anyhow::Result<()> {
    let answer = ask(consequences, &format!("Type {name} to go ahead:"), yes)?;
    anyhow::ensure!(answer.is_none_or(|answer| answer == name), CANCELLED);
    Ok(())
}
