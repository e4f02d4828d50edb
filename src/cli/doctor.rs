//! `wavedeck doctor`: says what was found, what is missing and how to fix it.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{Access, access};

use super::invocation::Invocation;
use crate::app::Keymap;
use crate::clients::claude;
use crate::config::Settings;
use crate::engine::{Engine, Mode};
use crate::files::{ChangedPaths, Watcher};
use crate::model::{Board, Finding, Holding, HookAbsence, Team, Text, count, listed};

/// `wavedeck status` lists the rest.
const MAX_PROBLEMS: usize = 5;

pub fn run(invocation: &Invocation) -> anyhow::Result<()> {
    let scope = &invocation.scope;
    let layout = invocation.client_layout();
    let mut findings = claude::checkup(&layout, &scope.project);

    let settings = load_valid_settings(invocation);
    findings.push(check_settings(
        &settings,
        &invocation.folders.settings_file(),
    ));
    // Bad settings must not stop the other checks.
    let config = invocation.engine_config(&settings.unwrap_or_default());
    let engine = Engine::loaded(scope.clone(), config, Mode::Look);
    findings.push(check_watching(&engine));
    findings.push(check_private_folder("Decisions", &layout.holds()));
    findings.push(check_private_folder("History", &invocation.folders.state));
    findings.push(check_teams(engine.board(), &scope.project));
    findings.extend(check_hooks(engine.board()));
    findings.extend(check_files(engine.board()));

    let mut out = io::stdout().lock();
    for finding in &findings {
        print_finding(&mut out, finding)?;
    }
    Ok(())
}

fn print_finding(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let mark = if finding.is_error {
        "✗"
    } else if finding.advice.is_some() {
        "!"
    } else {
        "✓"
    };
    let text = Text::line(&finding.text);
    writeln!(out, "{mark} {:13} {text}", finding.subject)?;
    if let Some(advice) = &finding.advice {
        writeln!(out, "{:16}{}", "", Text::line(advice))?;
    }
    Ok(())
}

/// Also checks the keys, which only the dashboard would otherwise read.
fn load_valid_settings(invocation: &Invocation) -> anyhow::Result<Settings> {
    let settings = invocation.load_settings()?;
    Keymap::new(&settings)?;
    Ok(settings)
}

fn check_settings(settings: &anyhow::Result<Settings>, file: &Path) -> Finding {
    let subject = "Your config";
    let place = file.display();
    match settings {
        Ok(_) if file.exists() => Finding::good(subject, place.to_string()),
        Ok(_) => Finding::good(
            subject,
            format!("the defaults are in use, since there is no {place}"),
        ),
        Err(error) => Finding::bad(subject, format!("{error:#}"), "Correct that line."),
    }
}

fn check_watching(engine: &Engine) -> Finding {
    let mut watcher = Watcher::new(drop);
    watcher.watch(&engine.folders(), &ChangedPaths::default());
    if watcher.is_polling() {
        let text = "some folders cannot be watched, so changes can take a second to show";
        let advice = if cfg!(target_os = "linux") {
            "Raise fs.inotify.max_user_watches and max_user_instances with sysctl."
        } else {
            "Raise the limit on open files with `ulimit -n`."
        };
        Finding::doubtful("Live updates", text.to_owned(), advice)
    } else {
        let text = "changes to files show at once";
        Finding::good("Live updates", text.to_owned())
    }
}

/// Checks that the folder can be written or made, and that no other user can enter it.
fn check_private_folder(subject: &'static str, folder: &Path) -> Finding {
    let nearest_existing = folder
        .ancestors()
        .find(|above| above.exists())
        .unwrap_or(folder);
    if let Err(error) = access(nearest_existing, Access::WRITE_OK | Access::EXEC_OK) {
        let text = format!("cannot write in {}: {error}", nearest_existing.display());
        return Finding::bad(subject, text, "Make that folder yours, and writable.");
    }
    if let Ok(metadata) = folder.metadata()
        && metadata.permissions().mode() & 0o077 != 0
    {
        let text = format!("other users can open {}", folder.display());
        return Finding::doubtful(subject, text, "Run chmod 700 on it.");
    }
    Finding::good(subject, format!("saved in {}", folder.display()))
}

fn check_teams(board: &Board, project: &Path) -> Finding {
    if board.teams_only().next().is_some() {
        let teams = board.teams_only().map(|team| describe_team(team));
        return Finding::good("Teams", listed(teams));
    }
    let mut text = format!("none in {}", project.display());
    let sessions = board.sessions().count();
    if sessions > 0 {
        text += &format!(", but {} without teammates", count(sessions, "session"));
        return Finding::good("Teams", text);
    }
    let advice = if board.elsewhere.is_empty() {
        "Ask Claude Code for a team, or try `wavedeck demo`."
    } else {
        text += &format!(", and {} elsewhere", count(board.elsewhere.len(), "team"));
        "Run `wavedeck --all`, or run wavedeck in their project."
    };
    Finding::doubtful("Teams", text, advice)
}

fn describe_team(team: &Team) -> String {
    let systems = listed(team.systems().iter().map(|system| system.0));
    format!("{} ({}; {systems})", team.purpose(), team.state.name())
}

/// A finding for each team whose hook is installed and does not run.
fn check_hooks(board: &Board) -> Vec<Finding> {
    let mut findings = Vec::new();
    for team in &board.teams {
        if team.holding == Holding::NoHook(HookAbsence::Silent) {
            let text = format!(
                "plan review is off for \"{}\": its agents made tool calls without running the hook",
                team.purpose()
            );
            findings.push(Finding::bad("Hook", text, claude::SILENT_HOOK_ADVICE));
        }
    }
    findings
}

/// A finding for each of the first few files that could not be read.
fn check_files(board: &Board) -> Vec<Finding> {
    let in_teams = board.teams.iter().flat_map(|team| &team.problems);
    let mut findings = Vec::new();
    for problem in in_teams.chain(&board.problems).take(MAX_PROBLEMS) {
        let text = format!("{}: {}", problem.place(), problem.text);
        let advice = "Correct or remove it.";
        findings.push(Finding::doubtful("Unreadable", text, advice));
    }
    findings
}
