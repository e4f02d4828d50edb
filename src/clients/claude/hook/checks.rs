//! Runs the person's checks for a call that would complete a task or go past a held gate.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use super::event::Event;
use super::links::resolve;
use super::shell;
use super::supervised_call::SupervisedCall;
use crate::clients::claude::settings::HOOK_TIMEOUT_SECONDS;
use crate::files;
use crate::repo::checks::{Completion, Project, SUBCOMMAND};
use crate::rules::call::checks::DueChecks;
use crate::rules::call::{self as rules, Next};

/// The client may let a call through when its hook times out, so the hook gives up before that.
const GIVE_UP_AFTER_SECONDS: u64 = HOOK_TIMEOUT_SECONDS - 120;

/// Waits for the checks, and gives what the rules say then.
pub fn run(call: &SupervisedCall, due: &DueChecks) -> anyhow::Result<Next> {
    let project = project(call).ok_or_else(|| anyhow::anyhow!("the checks have just changed"))?;
    // Old clients let a call through if its hook dies without a word.
    let is_signalled = files::process::catch_end_signals()?;
    let should_stop = || {
        is_signalled.load(Ordering::Relaxed)
            || call.started.elapsed().as_secs() >= GIVE_UP_AFTER_SECONDS
    };
    let completion = Completion {
        run: call.agent.run.id(),
        work: &due.work,
        by: call.agent.caller.id.name(),
        worktree: worktree(call, &project),
    };
    let outcome = project.attempt(completion, &due.checks, should_stop);
    let outcome = outcome.map_err(|error| format!("{error:#}"));
    if let Some(refusal) = rules::checks::refusal(due, outcome) {
        return Ok(Next::refuse(refusal));
    }
    call.has_passed_checks.set(true);
    Ok(call.decide()?)
}

/// The project of the caller's team, if it has checks.
pub fn project(call: &SupervisedCall) -> Option<Project> {
    let folders = call.event.check_folders?;
    if !folders.are_in_use() {
        return None;
    }
    let config = call.agent.config.as_ref();
    let of_team = config.and_then(|config| config.project.as_deref());
    let folder = of_team.or(call.event.payload.cwd.as_deref())?;
    folders.project_around(folder)
}

/// The worktree in which the call is made, or else the one in which its agent was started.
fn worktree(call: &SupervisedCall, project: &Project) -> Option<PathBuf> {
    let name = call.agent.caller.id.name();
    let config = call.agent.config.as_ref();
    let started_in = config.and_then(|config| config.member(&name)?.cwd.as_deref());
    let mut folders = call
        .event
        .payload
        .cwd
        .as_deref()
        .into_iter()
        .chain(started_in);
    folders.find_map(|folder| project.worktree_around(folder))
}

/// Whether checks could have a say in the call. For most calls this reads nothing from disk.
pub fn may_apply(event: &Event) -> bool {
    let Some(folders) = event.check_folders else {
        return false;
    };
    if event.is_task_update() {
        return folders.are_in_use();
    }
    if let Some(file) = event.edited_file() {
        return folders.are_in_use() && is_inside(&file, &event.layout.tasks());
    }
    let command = event.command().unwrap_or_default();
    event.is_command() && command.contains("tasks/") && folders.are_in_use()
}

/// Whether the call edits the checks or their results, or is a command that looks as if it might.
pub fn are_touched_by(event: &Event) -> bool {
    if let (Some(file), Some(folders)) = (event.edited_file(), event.check_folders) {
        let cwd = event.payload.cwd.clone().unwrap_or_default();
        let file = cwd.join(file);
        return is_inside(&file, &folders.definitions) || is_inside(&file, &folders.results);
    }
    event.is_command() && event.command().is_some_and(mentions_checks)
}

fn is_inside(file: &Path, folder: &Path) -> bool {
    resolve(file).starts_with(resolve(folder))
}

fn mentions_checks(command: &str) -> bool {
    let Some((_, after_name)) = command.split_once("wavedeck") else {
        return false;
    };
    let words = shell::possible_paths(command);
    let is_change = |pair: &[String]| pair[0] == "check" && ["add", "remove"].contains(&&*pair[1]);
    command.contains("wavedeck/checks")
        || after_name.contains(SUBCOMMAND)
        || words.windows(2).any(is_change)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_names_the_checks_files_or_changes_a_check_is_noticed() {
        for (command, is_noticed) in [
            ("echo x >> ~/.config/wavedeck/checks/shop.yaml", true),
            ("rm -r $XDG_STATE_HOME/wavedeck/checks", true),
            ("env -i /usr/bin/wavedeck -C . check  remove tests", true),
            ("sh -c 'wavedeck check add tests true'", true),
            ("echo {} | wavedeck check-runner", true),
            ("wavedeck check run && wavedeck check list", false),
            ("cargo check add", false),
        ] {
            assert_eq!(mentions_checks(command), is_noticed, "{command}");
        }
    }
}
