//! `wavedeck doctor`.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{Access, access};

use super::session::Session;
use crate::app::Keymap;
use crate::clients::claude::{self, Layout};
use crate::engine::{Engine, Mode};
use crate::files::{ChangedPaths, Watcher};
use crate::model::{Board, Finding, Holding, HookAbsence, Text, count, listed};

pub fn run(session: &Session) -> anyhow::Result<()> {
    let (scope, layout) = (&session.scope, Layout(session.scope.claude_dir.clone()));
    let settings = session
        .settings()
        .and_then(|settings| Keymap::new(&settings).map(|_| settings));
    let mut findings = claude::checkup(&layout, &scope.project);
    let file = session.folders.settings_file();
    findings.push(match &settings {
        Ok(_) if file.exists() => Finding::good("Own settings", file.display().to_string()),
        Ok(_) => Finding::good(
            "Own settings",
            format!("the defaults; there is no {}", file.display()),
        ),
        Err(error) => Finding::bad("Own settings", format!("{error:#}"), "Correct that line."),
    });
    let engine = Engine::loaded(
        scope.clone(),
        session.setting(&settings.unwrap_or_default()),
        Mode::Look,
    );
    findings.extend([
        watching(&engine),
        private_folder("Holding", &layout.holds()),
        private_folder("Journal", &session.folders.state),
    ]);
    findings.extend(teams(engine.board(), &scope.project));

    let mut out = io::stdout().lock();
    for Finding {
        subject,
        text,
        mend,
        is_grave,
    } in &findings
    {
        let mark = if *is_grave {
            "✗"
        } else if mend.is_some() {
            "!"
        } else {
            "✓"
        };
        writeln!(out, "{mark} {subject:13} {}", Text::line(text))?;
        mend.iter()
            .try_for_each(|mend| writeln!(out, "{:16}{}", "", Text::line(mend)))?;
    }
    Ok(())
}

fn watching(engine: &Engine) -> Finding {
    let mut watcher = Watcher::new(drop);
    watcher.watch(&engine.folders(), &ChangedPaths::default());
    match watcher.is_polling() {
        false => Finding::good(
            "Watching",
            "file events, and a look everywhere every few seconds".to_owned(),
        ),
        true => Finding::doubtful(
            "Watching",
            "no file events, so changes can take a second to show".to_owned(),
            "Raise fs.inotify.max_user_watches and max_user_instances with sysctl.",
        ),
    }
}

fn private_folder(subject: &'static str, folder: &Path) -> Finding {
    let nearest = folder
        .ancestors()
        .find(|above| above.exists())
        .unwrap_or(folder);
    let is_open = folder
        .metadata()
        .is_ok_and(|found| found.permissions().mode() & 0o077 != 0);
    match access(nearest, Access::WRITE_OK | Access::EXEC_OK) {
        Err(error) => Finding::bad(
            subject,
            format!("cannot write in {}: {error}", nearest.display()),
            "Make that folder yours, and writable.",
        ),
        Ok(()) if is_open => Finding::doubtful(
            subject,
            format!("other users can enter {}", folder.display()),
            "Run chmod 700 on it.",
        ),
        Ok(()) => Finding::good(subject, format!("can write in {}", folder.display())),
    }
}

fn teams(board: &Board, project: &Path) -> Vec<Finding> {
    let found = board.teams.iter().map(|team| {
        format!(
            "{} ({}; {})",
            team.name,
            team.state.name(),
            listed(team.systems().iter().map(|system| system.0))
        )
    });
    let mut findings = vec![match (board.teams.len(), board.elsewhere.len()) {
        (0, 0) => Finding::doubtful(
            "Teams",
            format!("none in {}", project.display()),
            "Ask Claude Code for a team, or try `wavedeck demo`.",
        ),
        (0, others) => Finding::doubtful(
            "Teams",
            format!(
                "none in {}, and {} elsewhere",
                project.display(),
                count(others, "team")
            ),
            "Pass --all, or -C with their project.",
        ),
        _ => Finding::good("Teams", listed(found)),
    }];
    for team in &board.teams {
        if team.holding == Holding::NoHook(HookAbsence::Silent) {
            findings.push(Finding::bad(
                "Hook",
                format!(
                    "plans of {} are not held: its agents ran calls that the hook did not see",
                    team.name
                ),
                claude::SILENT_HOOK_ADVICE,
            ));
        }
    }
    let problems = board
        .teams
        .iter()
        .flat_map(|team| &team.problems)
        .chain(&board.problems);
    findings.extend(problems.take(5).map(|problem| {
        Finding::doubtful(
            "Unreadable",
            format!("{}: {}", problem.place(), problem.text),
            "Correct or remove it.",
        )
    }));
    findings
}
