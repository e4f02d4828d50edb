//! The arguments that every command shares. Each subcommand's own are in its file.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::{
    ask, budget, changes, check, completions, decide, demo, history, log, orders, release, report,
    review, send, setup, shutdown, status, take_over, task, transcript,
};
use crate::clients::claude::environment::FOLDER_HELP;

/// The human's seat on a team of coding agents: watch the team, approve its plans, settle its
/// disputes and shut it down.
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "With no command, opens the dashboard. Try `wavedeck demo`."
)]
pub struct Args {
    /// A project, a team's folder, a cAgents session or a bus file [default: the project around the current folder]
    pub path: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: GlobalOptions,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct GlobalOptions {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Only this team, live or past: its name, or a run's id from `history`
    #[arg(long, value_name = "NAME", global = true)]
    pub team: Option<String>,
    /// The teams of every project
    #[arg(long, global = true)]
    pub all: bool,
    /// Write nothing and hold nothing
    #[arg(long, global = true)]
    pub read_only: bool,
    #[arg(long, value_name = "DIR", global = true, help = FOLDER_HELP)]
    pub claude_dir: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Open the dashboard on a scripted team in a temporary folder
    Demo(demo::Options),
    /// Show, then make, the change to Claude Code's settings that lets plans wait for you
    Setup(setup::Options),
    /// Print the board once
    Status(status::Options),
    /// Print the messages, oldest first
    Log(log::Options),
    /// Print what the run has changed, and who changed it
    Changes(changes::Options),
    /// Print an agent's conversation, with each call and its result
    Transcript(transcript::Options),
    /// Answer a request, or pass, fail or waive a gate
    Decide(decide::Options),
    /// Send a member comments on lines of the project's files
    Review(review::Options),
    /// Message a member, or everyone
    Send(send::Options),
    /// Change a task's owner or blockers, or reopen it
    Task(task::Options),
    /// Make a member, or everyone, wait at the next tool call
    Pause(orders::Pause),
    /// Lift a pause or a stop
    Resume(orders::Resume),
    /// Pause the team, or a member, once it has spent this much
    Budget(budget::Options),
    /// Hold a gate for a person
    Hold(orders::Hold),
    /// Add, remove, list or run the commands that verify the project's work
    Check(check::Options),
    /// Ask the lead to replace a teammate that does not respond
    Replace(orders::Replace),
    /// Shut a teammate, or the whole team, down
    Shutdown(shutdown::Options),
    /// Have all the prompts of a session with no teammates wait in wavedeck
    TakeOver(take_over::Options),
    /// End all holding for a team
    Release(release::Options),
    /// For agents: put a dispute or an escalation before the person
    Ask(ask::Options),
    /// List past teams, or prune them
    History(history::Options),
    /// Print a Markdown summary of a team
    Report(report::Options),
    /// Say what was found, what is missing and how to mend it
    Doctor,
    /// Print a shell's completions
    Completions(completions::Options),
    /// Print the man page
    Man,
    /// What Claude Code runs; reads the event on standard input
    Hook,
    /// What wavedeck's mod for Claude Code runs; reads the event on standard input
    Relay,
    /// What wavedeck starts in order to run one check
    #[command(name = crate::repo::checks::SUBCOMMAND, hide = true)]
    CheckRunner,
}
