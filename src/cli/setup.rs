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

const ABOUT_THE_HOOK: &str =
    "  Claude Code runs these hooks before each tool call and each permission prompt.";

const DONE: &str = "\
Done. Start a new Claude Code session in your project, ask it for a team, and
run `wavedeck` there in another terminal. `wavedeck doctor` checks the setup.";

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Make every change without asking
    #[arg(long, short)]
    yes: bool,
    /// Remove everything that setup added
    #[arg(long)]
    remove: bool,
    #[arg(long, help = PROJECT_SETTINGS_HELP)]
    project: bool,
    /// Do not turn on Claude Code's agent teams and task list
    #[arg(long, conflicts_with = "remove")]
    no_env: bool,
    /// Do not add the text that teaches agents when to run `wavedeck ask`
    #[arg(long, conflicts_with = "remove")]
    no_instructions: bool,
    /// Do not add the mod, which lets you answer tmux teammates' permissions and message an idle lead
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
    confirm_edit(edit, Some(ABOUT_THE_HOOK), options.yes)?;
    if !options.no_env {
        offer_variables(edit, options.yes)?;
    }
    let instructions = Instructions::beside(&edit.path);
    let file = instructions.path.display();
    let mut adds_instructions = false;
    if !options.no_instructions {
        let purpose = "Instructions that tell agents when and how to ask you a question.";
        adds_instructions = offer(
            &instructions.path,
            instructions.state()?,
            purpose,
            options.yes,
        )?;
    }
    let mod_folder = ModFolder::beside(&edit.path);
    let folder = mod_folder.path.display();
    let mut adds_mod = false;
    if !options.no_mod {
        let purpose = "A mod (a plugin for Claude Code). It lets you answer the permissions of
  teammates in tmux, message an idle lead, and see Claude Code's own costs.";
        adds_mod = offer(
            &mod_folder.path,
            mod_folder.state(&program),
            purpose,
            options.yes,
        )?;
    }
    if edit.summary.is_empty() {
        edit.mark_as_set_up()?;
        if !adds_instructions && !adds_mod {
            return Ok(format!("Already set up in {}.", edit.path.display()));
        }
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
    Ok(DONE.to_owned())
}

/// Offers to add or update one of wavedeck's files or folders, and says whether to write it.
fn offer(path: &Path, state: Installed, purpose: &str, yes: bool) -> anyhow::Result<bool> {
    let path = path.display();
    let (line, question) = match state {
        Installed::Current => return Ok(false),
        Installed::Theirs => {
            // A closed pipe must not end the program before it has made its other changes.
            _ = writeln!(
                io::stdout(),
                "! Skipped {path}, because something of yours has that name.\n  \
                 Rename it and run setup again to get this:\n  {purpose}"
            );
            return Ok(false);
        }
        Installed::No => (format!("+ {path}"), "Add this too?"),
        Installed::Outdated => (
            format!("~ {path}, which is out of date"),
            "Update this too?",
        ),
    };
    prompt::agree(&[line, format!("  {purpose}")], question, yes)
}

/// Asks about each change before it makes any, and returns what to tell the person.
fn uninstall(edit: &mut Edit, layout: &Layout, yes: bool) -> anyhow::Result<String> {
    edit.remove();
    confirm_edit(edit, None, yes)?;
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
    let outcome = "Removed. A plan that is waiting now goes on waiting until you decide it, or run `wavedeck release`.";
    Ok(outcome.to_owned())
}

fn heading(edit: &Edit) -> String {
    format!("In {}:", edit.path.display())
}

/// Shows the edit, if it changes anything, and fails unless the person agrees to it.
fn confirm_edit(edit: &Edit, explanation: Option<&str>, yes: bool) -> anyhow::Result<()> {
    if edit.summary.is_empty() {
        return Ok(());
    }
    let mut lines = vec![heading(edit)];
    lines.extend_from_slice(&edit.summary);
    lines.extend(explanation.map(str::to_owned));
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
    lines.extend(with_variables.side_effect().map(str::to_owned));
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
    Ok("The hook is installed. A running team starts to use it within a few seconds.")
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
