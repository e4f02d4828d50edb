//! The command line: one file for each subcommand, the hook and the dashboard among them.

mod args;
mod ask;
mod completions;
mod dashboard;
mod decide;
mod demo;
mod doctor;
mod history;
mod hook;
mod json;
mod log;
mod logging;
mod orders;
mod prompt;
mod release;
mod report;
mod send;
mod session;
mod setup;
mod shutdown;
mod status;
mod table;
mod task;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Args, Command};
use self::session::Session;
use crate::model::Text;

pub fn main() -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        // Claude Code reads 2 from a hook as "block".
        Err(error) if error.use_stderr() && is_for_hook() => {
            _ = error.print();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    let Err(error) = run(args) else {
        return ExitCode::SUCCESS;
    };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    _ = writeln!(
        io::stderr(),
        "wavedeck: {}",
        Text::new(&format!("{error:#}"))
    );
    ExitCode::from(if error.is::<prompt::NeedsYes>() { 2 } else { 1 })
}

fn run(
    Args {
        path,
        global,
        command,
    }: Args,
) -> anyhow::Result<()> {
    let session = |own_path: Option<std::path::PathBuf>| {
        Session::open(&global, own_path.or(path.clone()).as_deref())
    };
    match command {
        None => dashboard::run(&session(None)?),
        Some(Command::Hook) => hook::run(&global),
        Some(Command::Demo(options)) => demo::run(&options, global.read_only),
        Some(Command::Status(options)) => status::run(&session(options.path.clone())?, &options),
        Some(Command::Log(options)) => log::run(&session(options.path.clone())?, &options),
        Some(Command::History(options)) => history::run(session(None)?, &options),
        Some(Command::Report) => report::run(&session(None)?),
        Some(Command::Doctor) => doctor::run(&session(None)?),
        Some(Command::Completions(options)) => completions::shell(&options),
        Some(Command::Man) => completions::manual(),
        Some(Command::Send(options)) => send::run(&session(None)?.for_writing()?, options),
        Some(Command::Decide(options)) => decide::run(&session(None)?.for_a_person()?, options),
        Some(Command::Shutdown(options)) => {
            shutdown::run(&session(None)?.for_a_person()?, &options)
        }
        Some(Command::Task(options)) => task::run(&session(None)?.for_a_person()?, options),
        Some(Command::Pause(options)) => orders::pause(&session(None)?.for_a_person()?, options),
        Some(Command::Resume(options)) => orders::resume(&session(None)?.for_a_person()?, &options),
        Some(Command::Hold(options)) => orders::hold(&session(None)?.for_a_person()?, &options),
        Some(Command::Replace(options)) => {
            orders::replace(&session(None)?.for_a_person()?, &options)
        }
        Some(Command::Ask(options)) => ask::run(session(None)?.for_writing()?, &options),
        Some(Command::Release(options)) => release::run(&session(None)?.for_a_person()?, &options),
        Some(Command::Setup(options)) => setup::run(&session(None)?.for_a_person()?, &options),
    }
}

/// Whether the first word that names a subcommand names the hook.
fn is_for_hook() -> bool {
    let command = Args::command();
    std::env::args_os()
        .find(|word| command.find_subcommand(word).is_some())
        .is_some_and(|word| word == "hook")
}
