//! `wavedeck demo`: the ordinary dashboard, on a scripted team in a temporary repository.
//!
//! This folder runs the script. `clients::claude::scripted` stands in for the client, so the team
//! writes the files that a real one does, and its plans wait on the real hook. Its edits and
//! commands are real too.

mod guide;
mod runner;
mod script;
mod summary;
mod world;

use std::io;

use anyhow::{Context, ensure};

use self::guide::Guide;
use self::runner::AgentRunner;
use self::script::Script;
use self::world::DemoWorld;
use super::invocation::Invocation;
use super::{dashboard, setup};
use crate::app::State;
use crate::clients::claude::scripted::ScriptedTeam;
use crate::config::Folders;
use crate::model::Check;
use crate::repo::checks::CheckFolders;
use crate::systems;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How many times faster the team works
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100))]
    speed: u32,
}

/// Stops the team when it is dropped, so that the agents' threads end even if the dashboard panics.
struct StopOnDrop<'a>(&'a ScriptedTeam);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

pub fn run(options: &Options, read_only: bool) -> anyhow::Result<()> {
    dashboard::ensure_terminal()?;
    let script = Script::embedded()?;
    let folder = tempfile::Builder::new()
        .prefix("wavedeck-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let home = folder.path().canonicalize()?;
    // The team's JSON files hold this path, and JSON can hold only UTF-8.
    ensure!(
        home.to_str().is_some(),
        "the temporary folder {} is not named in UTF-8",
        home.display()
    );
    let world =
        DemoWorld::create(&home, &script, options.speed).context("cannot set the demo up")?;
    let missing = world.missing_programs(&script.programs)?;
    ensure!(
        missing.is_empty(),
        "the demo's agents run programs that are not on your PATH: {}. Add /usr/bin and /bin to it",
        missing.join(", ")
    );
    let team = &world.team;
    setup::install_hook(&team.layout, &team.project, &setup::own_path()?)?;

    // The hook finds these folders from its `HOME`.
    let folders = Folders {
        state: home.join(".local/state/wavedeck"),
        config: home.join(".config/wavedeck"),
        cache: home.join(".cache/wavedeck"),
        home,
    };
    let checks = CheckFolders::new(&folders.config, &folders.state).project_for(&team.project);
    for (name, command) in &script.checks {
        checks.add(Check::new(name, command))?;
    }
    let invocation = Invocation {
        scope: systems::scope_around(&team.project, &folders.home, team.layout.0.clone()),
        folders,
        read_only,
    };
    let mut guide = Guide::default();
    let mut last_seen = None;
    let tips = Box::new(|state: &State| {
        last_seen = state.team().cloned();
        guide.tip(state)
    });
    std::thread::scope(|threads| {
        let _stop = StopOnDrop(team);
        for (name, steps) in &script.agents {
            threads.spawn(|| AgentRunner::new(&world, name).run(steps));
        }
        dashboard::run_with_tips(&invocation, Some(tips))
    })?;
    folder
        .close()
        .context("cannot delete the demo's temporary folder")?;
    if let Some(team) = last_seen {
        // The demo may have ended because its terminal was closed.
        _ = summary::print(&mut io::stdout(), &team, world.has_git);
    }
    Ok(())
}
