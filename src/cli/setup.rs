//! `wavedeck setup`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::prompt;
use super::session::Session;
use crate::clients::claude::Layout;
use crate::clients::claude::instructions::{Installed, Instructions};
use crate::clients::claude::settings::{self, Installation};
use crate::clients::claude::settings_edit::Edit;
use crate::model::Finding;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Take away what setup added
    #[arg(long)]
    remove: bool,
    /// Change this project's .claude/settings.local.json, not your own settings
    #[arg(long)]
    project: bool,
    /// Do not add the variables that turn on teams and the task list
    #[arg(long, conflicts_with = "remove")]
    no_env: bool,
    /// Do not add the text that teaches agents when to run `wavedeck ask`
    #[arg(long, conflicts_with = "remove")]
    no_instructions: bool,
}

pub fn run(session: &Session, options: &Options) -> anyhow::Result<()> {
    let layout = Layout(session.scope.claude_dir.clone());
    let path = if options.project {
        settings::project_settings(&session.scope.project)
    } else {
        layout.settings()
    };
    let mut edit = Edit::open(&layout, path)?;
    let place = edit.path.display().to_string();
    let heading = [format!("In {place}:")];

    if options.remove {
        edit.remove();
    } else {
        edit.add_hook(&program()?)?;
    }
    if !edit.summary.is_empty() {
        prompt::confirm(
            &[&heading, &edit.summary[..]].concat(),
            "Make this change?",
            options.yes,
        )?;
    }
    if !options.remove && !options.no_env {
        let mut offer = edit.clone();
        offer.add_variables()?;
        let lines = [
            &heading[..usize::from(edit.summary.is_empty())],
            &offer.summary[edit.summary.len()..],
        ]
        .concat();
        if offer.summary != edit.summary && prompt::agree(&lines, "Set these too?", options.yes)? {
            edit = offer;
        }
    }

    let instructions = Instructions::beside(&edit.path);
    let file = instructions.path.display();
    let changes_instructions = match (options.remove, instructions.state()?) {
        (true, Installed::Current | Installed::Outdated) => {
            prompt::agree(&[format!("- {file}")], "Remove this too?", options.yes)?
        }
        (false, Installed::No | Installed::Outdated) if !options.no_instructions => prompt::agree(
            &[format!("+ {file}, which teaches agents when to ask you")],
            "Add this too?",
            options.yes,
        )?,
        _ => false,
    };

    let outcome = match (
        edit.summary.is_empty() && !changes_instructions,
        options.remove,
    ) {
        (true, true) => format!("Nothing to remove from {place}."),
        (true, false) => format!("Already set up in {place}."),
        (false, true) => {
            "Removed. Plans that are waiting now stay held until they are decided or released."
                .to_owned()
        }
        (false, false) => {
            "Done. Teammates' plans wait for you whenever the dashboard is open.".to_owned()
        }
    };
    if !edit.summary.is_empty() {
        edit.apply()?;
    }
    if changes_instructions {
        if options.remove {
            instructions.remove()
        } else {
            instructions.install()
        }
        .with_context(|| format!("cannot change {file}"))?;
    }
    let outcome = in_vain(&layout, &session.scope.project, &edit)
        .filter(|_| !options.remove)
        .unwrap_or(outcome);
    Ok(writeln!(io::stdout(), "{outcome}")?)
}

/// What the dashboard's key does.
pub fn install_hook(
    layout: &Layout,
    project: &Path,
    program: &Path,
) -> anyhow::Result<&'static str> {
    let mut edit = Edit::open(layout, layout.settings())?;
    edit.add_hook(program)?;
    if !edit.summary.is_empty() {
        edit.apply()?;
    }
    match in_vain(layout, project, &edit) {
        Some(cause) => anyhow::bail!(cause),
        None => Ok("The hook is installed. A running team takes it up within a few seconds."),
    }
}

/// Why the hook will not run, though it has been installed.
fn in_vain(layout: &Layout, project: &Path, edit: &Edit) -> Option<String> {
    let Finding { text, mend, .. } = Installation::obstacle(layout, project)?;
    Some(format!(
        "The hook is in {}, but {text}. {}",
        edit.path.display(),
        mend.unwrap_or_default()
    ))
}

/// The path that the hook's line names.
pub fn program() -> anyhow::Result<PathBuf> {
    crate::files::lasting_path().context("cannot find wavedeck's own path")
}
