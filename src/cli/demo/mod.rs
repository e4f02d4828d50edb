//! `wavedeck demo`: the ordinary dashboard, on a scripted team in a temporary folder.
//!
//! The team writes the files that a real client does, and its plans wait on the real hook.

mod actor;
mod client;
mod script;
mod stage;

use anyhow::Context;

use self::actor::Actor;
use self::script::Script;
use self::stage::Stage;
use super::session::Session;
use super::{dashboard, setup};
use crate::config::Folders;
use crate::sources::Scope;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How many times faster the team works
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    speed: u32,
}

pub fn run(options: &Options, read_only: bool) -> anyhow::Result<()> {
    dashboard::ensure_terminal()?;
    let script = Script::embedded()?;
    let folder = tempfile::Builder::new()
        .prefix("wavedeck-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let home = folder.path().canonicalize()?;
    // The team's files name it, and they are JSON.
    anyhow::ensure!(
        home.to_str().is_some(),
        "the temporary folder {} is not named in UTF-8",
        home.display()
    );
    let stage = Stage::build(&home, &script, options.speed).context("cannot set the demo up")?;
    setup::install_hook(&stage.layout, &stage.project, &setup::program()?)?;

    let session = Session {
        scope: Scope::around(&stage.project, &home, stage.layout.0.clone()),
        folders: Folders {
            state: home.join("state"),
            config: home.join("config"),
            home,
        },
        read_only,
    };
    std::thread::scope(|threads| {
        // Also when the dashboard panics: the scope waits for the actors.
        let _curtain = stage.curtain();
        for (name, steps) in &script.agents {
            threads.spawn(|| Actor::new(&stage, name).play(steps));
        }
        dashboard::run(&session)
    })
}
