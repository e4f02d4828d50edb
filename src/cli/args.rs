//! The arguments that every command shares. Each subcommand's own are in its file.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::{
    ask, budget, changes, check, completions, decide, demo, history, log, orders, release, report,
    review, send, setup, shutdown, status, take_over, task, transcript,
};
use crate::clients::claude::environment::FOLDER_HELP;

/// Watch a team of Claude Code agents, answer its plans and questions, and review its work
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "With no command, wavedeck opens the dashboard for the current project.\nNew here? Try \
         `wavedeck demo`, then run `wavedeck setup`."
)]
pub struct Args {
    /// A project, a team's folder, a cAgents session or a message log [default: this project]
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
    /// Pick a team by its name, words from its title, or its id in `history`
    #[arg(long, value_name = "NAME", global = true)]
    pub team: Option<String>,
    /// Include the teams of every project
    #[arg(long, global = true)]
    pub all: bool,
    /// Only look: change nothing, and make no agent wait
    #[arg(long, global = true)]
    pub read_only: bool,
    #[arg(long, value_name = "DIR", global = true, help = FOLDER_HELP)]
    pub claude_dir: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Try the dashboard on a pretend team; needs no account
    Demo(demo::Options),
    /// Set Claude Code up so that plans wait for you; asks first
    Setup(setup::Options),
    /// Print what needs you, and the tasks, gates and members
    Status(status::Options),
    /// Print the team's messages, oldest first
    Log(log::Options),
    /// List the files that the team has changed, and who changed them
    Changes(changes::Options),
    /// Print an agent's conversation, with its tool calls and results
    Transcript(transcript::Options),
    /// Answer a plan, permission or question, or pass or fail a gate
    Decide(decide::Options),
    /// Send an agent your comments on lines of code
    Review(review::Options),
    /// Message an agent, or the whole team
    Send(send::Options),
    /// Change a task's owner or blockers, or reopen it
    Task(task::Options),
    /// Pause an agent, or everyone, at the next tool call
    Pause(orders::Pause),
    /// Let a paused or stopped agent, or everyone, carry on
    Resume(orders::Resume),
    /// Limit what the team or an agent may spend before it is paused
    Budget(budget::Options),
    /// Hold a gate (a review point), so that only you can pass it
    Hold(orders::Hold),
    /// Manage checks: commands, such as tests, that work must pass
    Check(check::Options),
    /// Ask the lead to replace a teammate that does not respond
    Replace(orders::Replace),
    /// Shut a teammate, or the whole team, down
    Shutdown(shutdown::Options),
    /// Answer the prompts of a session with no teammates in wavedeck
    TakeOver(take_over::Options),
    /// Let a team work without you: end plan review, pauses, holds and budgets
    Release(release::Options),
    /// For agents: ask the person to decide something
    Ask(ask::Options),
    /// List past teams, or delete their history
    History(history::Options),
    /// Print a Markdown summary of a team
    Report(report::Options),
    /// Check the installation, and say how to fix what is wrong
    Doctor,
    /// Print a completion script for a shell
    Completions(completions::Options),
    /// Print the man page
    Man,
    /// Internal: run by Claude Code's hooks
    Hook,
    /// Internal: run by wavedeck's mod for Claude Code
    Relay,
    /// What wavedeck starts in order to run one check
    #[command(name = crate::repo::checks::SUBCOMMAND, hide = true)]
    CheckRunner,
    /// What `status --short` starts in order to keep its place in long logs
    #[command(name = status::server::SUBCOMMAND, hide = true)]
    StatusServer,
}
