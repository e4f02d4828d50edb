//! The command line: one file for each subcommand, the hook and the dashboard among them.

mod args;
mod ask;
mod budget;
mod changes;
mod check;
mod comments;
mod completions;
mod dashboard;
mod decide;
mod demo;
mod doctor;
mod history;
mod hook;
mod invocation;
mod json;
mod log;
mod logging;
mod markdown;
mod orders;
mod private_paths;
mod prompt;
mod pull_request;
mod recap;
mod relay;
mod release;
mod report;
mod review;
mod send;
mod setup;
mod shutdown;
mod status;
mod table;
mod take_over;
mod task;
mod team_words;
mod transcript;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Args, Command};
use self::invocation::Invocation;
use crate::model::Text;

/// Runs the command line. The exit code is 2 for bad usage or a missing `--yes`, and 1 for a failure.
pub fn main() -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        // The client takes a hook's exit code 2, which is clap's for bad usage, as "block this call".
        Err(error) if error.use_stderr() && is_hook_command() => {
            _ = error.print();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    match run(args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let message = Text::new(&format!("{error:#}"));
            _ = writeln!(io::stderr(), "wavedeck: {message}");
            ExitCode::from(if error.is::<prompt::NeedsYes>() { 2 } else { 1 })
        }
    }
}

fn run(args: Args) -> anyhow::Result<()> {
    let global = &args.global;
    let path = match &args.command {
        Some(Command::Status(options)) => options.path.clone().or(args.path),
        Some(Command::Log(options)) => options.path.clone().or(args.path),
        _ => args.path,
    };
    // Each command says what it needs: only to read, to write, or to decide as the person.
    let reading = || Invocation::new(global, path.as_deref());
    let writing = || reading()?.require_writable();
    let deciding = || reading()?.require_person();
    let Some(command) = args.command else {
        return dashboard::run(&reading()?);
    };
    match command {
        Command::Hook => hook::run(global),
        Command::Relay => relay::run(global),
        Command::CheckRunner => crate::repo::checks::serve(),
        Command::StatusServer => status::server::serve(),
        Command::Demo(options) => demo::run(&options, global.read_only),
        Command::Completions(options) => completions::print_script(&options),
        Command::Man => completions::print_man_page(),

        Command::Status(options) => status::run(reading()?, &options),
        Command::Log(options) => log::run(&reading()?, &options),
        Command::Transcript(options) => transcript::run(reading()?, &options),
        Command::History(options) => history::run(reading()?, &options),
        Command::Budget(options) => budget::run(reading()?, &options),
        Command::Report(options) => report::run(&reading()?, &options),
        Command::Changes(options) => changes::run(&reading()?, &options),
        Command::Doctor => doctor::run(&reading()?),

        Command::Check(options) => check::run(reading()?, options),

        Command::Send(options) => send::run(&writing()?, options),
        Command::Ask(options) => ask::run(writing()?, &options),

        Command::Decide(options) => decide::run(&deciding()?, options),
        Command::Review(options) => review::run(&deciding()?, options),
        Command::Shutdown(options) => shutdown::run(&deciding()?, &options),
        Command::Task(options) => task::run(&deciding()?, options),
        Command::Pause(options) => orders::pause(&deciding()?, options),
        Command::Resume(options) => orders::resume(&deciding()?, &options),
        Command::Hold(options) => orders::hold(&deciding()?, &options),
        Command::Replace(options) => orders::replace(&deciding()?, &options),
        Command::TakeOver(options) => take_over::run(&deciding()?, &options),
        Command::Release(options) => release::run(&deciding()?, &options),
        Command::Setup(options) => setup::run(&deciding()?, &options),
    }
}

/// Whether the reader of our output has gone away, as `head` does.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Whether the first argument that names a subcommand is `hook`. It works on arguments that clap refused.
fn is_hook_command() -> bool {
    let command = Args::command();
    std::env::args_os()
        .find(|word| command.find_subcommand(word).is_some())
        .is_some_and(|word| word == "hook")
}
