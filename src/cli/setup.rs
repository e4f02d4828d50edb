//! `wavedeck setup`: installs the hook in the client's settings, or removes it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::invocation::Invocation;
use super::prompt;
use crate::clients::claude::Layout;
use crate::clients::claude::client_mod::ModFolder;
use crate::clients::claude::environment::PROJECT_SETTINGS_HELP;
use crate::clients::claude::instructions::{Installed, Instructions};
use crate::clients::claude::settings::{self, Installation};
use crate::clients::claude::settings_edit::Edit;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Take away what setup added
    #[arg(long)]
    remove: bool,
    #[arg(long, help = PROJECT_SETTINGS_HELP)]
    project: bool,
    /// Do not add the variables that turn on teams and the task list
    #[arg(long, conflicts_with = "remove")]
    no_env: bool,
    /// Do not add the text that teaches agents when to run `wavedeck ask`
    #[arg(long, conflicts_with = "remove")]
    no_instructions: bool,
    /// Do not add the mod, which relays tmux teammates' permissions and wakes an idle lead
    #[arg(long, conflicts_with = "remove")]
    no_mod: bool,
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let layout = invocation.client_layout();
    let project = &invocation.scope.project;
    let path = if options.project {
        settings::project_settings(project)
    } else {
        layout.settings()
    };
    let mut edit = Edit::open(&layout, path)?;
    let outcome = if options.remove {
        uninstall(&mut edit, &layout, options.yes)?
    } else {
        let outcome = install(&mut edit, options)?;
        why_hook_will_not_run(&layout, project, &edit).unwrap_or(outcome)
    };
    Ok(writeln!(io::stdout(), "{outcome}")?)
}

/// Asks about each change before it makes any, and returns what to tell the person.
fn install(edit: &mut Edit, options: &Options) -> anyhow::Result<String> {
    let program = own_path()?;
    edit.add_hook(&program)?;
    confirm_edit(edit, options.yes)?;
    if !options.no_env {
        offer_variables(edit, options.yes)?;
    }
    let instructions = Instructions::beside(&edit.path);
    let file = instructions.path.display();
    let needs_instructions = matches!(instructions.state()?, Installed::No | Installed::Outdated);
    let mut adds_instructions = false;
    if needs_instructions && !options.no_instructions {
        let line = format!("+ {file}, which teaches agents when to ask you");
        adds_instructions = prompt::agree(&[line], "Add this too?", options.yes)?;
    }
    let mod_folder = ModFolder::beside(&edit.path);
    let folder = mod_folder.path.display();
    let needs_mod = matches!(
        mod_folder.state(&program),
        Installed::No | Installed::Outdated
    );
    let mut adds_mod = false;
    if needs_mod && !options.no_mod {
        let lines = [
            format!("+ {folder}, a mod that new sessions load. It lets you answer a tmux"),
            "  teammate's permissions, wake an idle lead, and see the client's own costs"
                .to_owned(),
        ];
        adds_mod = prompt::agree(&lines, "Add this too?", options.yes)?;
    }
    if edit.summary.is_empty() && !adds_instructions && !adds_mod {
        return Ok(format!("Already set up in {}.", edit.path.display()));
    }

    apply_if_changed(edit)?;
    if adds_instructions {
        instructions
            .install()
            .with_context(|| format!("cannot change {file}"))?;
    }
    if adds_mod {
        mod_folder
            .install(&program)
            .with_context(|| format!("cannot change {folder}"))?;
    }
    Ok("Done. Teammates' plans wait for you whenever the dashboard is open.".to_owned())
}

/// Asks about each change before it makes any, and returns what to tell the person.
fn uninstall(edit: &mut Edit, layout: &Layout, yes: bool) -> anyhow::Result<String> {
    edit.remove();
    confirm_edit(edit, yes)?;
    let instructions = Instructions::beside(&edit.path);
    let file = instructions.path.display();
    let mut removes_instructions = false;
    if let Installed::Current | Installed::Outdated = instructions.state()? {
        removes_instructions = prompt::agree(&[format!("- {file}")], "Remove this too?", yes)?;
    }
    let mod_folder = ModFolder::beside(&edit.path);
    let folder = mod_folder.path.display();
    let mut removes_mod = false;
    if let Installed::Current | Installed::Outdated = mod_folder.state(&own_path()?) {
        removes_mod = prompt::agree(&[format!("- {folder}")], "Remove this too?", yes)?;
    }
    if edit.summary.is_empty() && !removes_instructions && !removes_mod {
        return Ok(format!("Nothing to remove from {}.", edit.path.display()));
    }

    apply_if_changed(edit)?;
    if removes_instructions {
        instructions
            .remove()
            .with_context(|| format!("cannot change {file}"))?;
    }
    if removes_mod {
        mod_folder
            .remove(layout)
            .with_context(|| format!("cannot change {folder}"))?;
    }
    let outcome =
        "Removed. Plans that are waiting now stay held until they are decided or released.";
    Ok(outcome.to_owned())
}

fn heading(edit: &Edit) -> String {
    format!("In {}:", edit.path.display())
}

/// Shows the edit, if it changes anything, and fails unless the person agrees to it.
fn confirm_edit(edit: &Edit, yes: bool) -> anyhow::Result<()> {
    if edit.summary.is_empty() {
        return Ok(());
    }
    let mut lines = vec![heading(edit)];
    lines.extend_from_slice(&edit.summary);
    prompt::confirm(&lines, "Make this change?", yes)
}

/// Adds the variables that turn on teams to the edit, if any are missing and the person agrees.
fn offer_variables(edit: &mut Edit, yes: bool) -> anyhow::Result<()> {
    let mut with_variables = edit.clone();
    with_variables.add_variables()?;
    let mut lines = with_variables.summary[edit.summary.len()..].to_vec();
    if lines.is_empty() {
        return Ok(());
    }
    // If the hook needed no change, the heading has not been shown yet.
    if edit.summary.is_empty() {
        lines.insert(0, heading(edit));
    }
    if prompt::agree(&lines, "Set these too?", yes)? {
        *edit = with_variables;
    }
    Ok(())
}

fn apply_if_changed(edit: &Edit) -> anyhow::Result<()> {
    if !edit.summary.is_empty() {
        edit.apply()?;
    }
    Ok(())
}

/// Installs only the hook, in the user's own settings and with no question. The dashboard and the
/// demo use this. Returns what to tell the person.
pub fn install_hook(
    layout: &Layout,
    project: &Path,
    program: &Path,
) -> anyhow::Result<&'static str> {
    let mut edit = Edit::open(layout, layout.settings())?;
    edit.add_hook(program)?;
    apply_if_changed(&edit)?;
    if let Some(cause) = why_hook_will_not_run(layout, project, &edit) {
        anyhow::bail!(cause);
    }
    Ok("The hook is installed. A running team takes it up within a few seconds.")
}

/// Names whatever in the client's settings keeps an installed hook from running.
fn why_hook_will_not_run(layout: &Layout, project: &Path, edit: &Edit) -> Option<String> {
    let obstacle = Installation::obstacle(layout, project)?;
    Some(format!(
        "The hook is in {}, but {}. {}",
        edit.path.display(),
        obstacle.text,
        obstacle.advice.unwrap_or_default()
    ))
}

/// The path of this program, as the hook's line in the settings is to give it.
pub fn own_path() -> anyhow::Result<PathBuf> {
    crate::files::lasting_path().context("cannot find wavedeck's own path")
}
