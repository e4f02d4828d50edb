//! Asks the person before a change. In each function, `yes` is the `--yes` flag, which skips the question.

use std::io::{self, IsTerminal, Write};

use crate::model::Text;

const CANCELLED: &str = "cancelled; nothing was changed";

/// A question had to be asked, and standard input is not a terminal.
#[derive(Debug, thiserror::Error)]
#[error("there is no terminal to confirm on; pass --yes")]
pub struct NeedsYes;

/// Shows what would happen, then reads a line. Returns `None` if the question is skipped.
fn ask(consequences: &[String], question: &str, yes: bool) -> anyhow::Result<Option<String>> {
    for line in consequences {
        // A closed pipe would end the program with success, as if the change had been made.
        _ = writeln!(io::stdout(), "{}", Text::new(line));
    }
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

/// Asks about a change that the command can do without. Only `y` or `yes` agrees.
pub fn agree(consequences: &[String], question: &str, yes: bool) -> anyhow::Result<bool> {
    let answer = ask(consequences, &format!("{question} [y/N]"), yes)?;
    Ok(answer.is_none_or(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

/// Asks about a change, and fails unless the person agrees.
pub fn confirm(consequences: &[String], question: &str, yes: bool) -> anyhow::Result<()> {
    anyhow::ensure!(agree(consequences, question, yes)?, CANCELLED);
    Ok(())
}

/// Asks about a grave change, and fails unless the person types `name`.
pub fn confirm_by_name(consequences: &[String], name: &str, yes: bool) -> anyhow::Result<()> {
    let answer = ask(consequences, &format!("Type {name} to go ahead:"), yes)?;
    anyhow::ensure!(answer.is_none_or(|answer| answer == name), CANCELLED);
    Ok(())
}
