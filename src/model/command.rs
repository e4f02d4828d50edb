//! How an agent's tool calls ended, and the shell commands that it has run.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Member, Text, Time};

/// How many failing or unclear verifications are kept for one transcript.
const KEPT_VERIFICATIONS: usize = 8;

/// How a tool call ended. The journal stores this as JSON, so the names are part of its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Succeeded,
    /// It ran and failed. Only a command has an exit code, and one that was cut short has none.
    Failed {
        exit: Option<i32>,
    },
    /// It was not let through, and never ran.
    Refused,
    /// It was started in the background, and has not been seen to end.
    Background,
    /// It ran, and nothing shows whether it succeeded.
    Unknown,
}

impl CallOutcome {
    /// Whether the call failed or was refused.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed { .. } | Self::Refused)
    }

    /// The exit code of a shell command that ended this way.
    pub fn exit(self) -> Option<i32> {
        match self {
            Self::Succeeded => Some(0),
            Self::Failed { exit } => exit,
            Self::Refused | Self::Background | Self::Unknown => None,
        }
    }

    /// In a few words, for a shell command.
    pub fn of_command(self) -> String {
        match self.exit() {
            Some(code) => format!("exit {code}"),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for CallOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Succeeded => "done",
            Self::Failed { .. } => "failed",
            Self::Refused => "refused",
            Self::Background => "in the background",
            Self::Unknown => "result not known",
        })
    }
}

/// One run of a shell command by an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandRun {
    /// On one line, and cut short if it is very long.
    pub command: Text,
    pub outcome: CallOutcome,
    /// When its result came.
    pub time: Time,
}

impl CommandRun {
    /// How it ended, such as "exit 1".
    pub fn result(&self) -> String {
        self.outcome.of_command()
    }
}

/// What one transcript says of its agent's shell commands. The journal stores this as JSON, so the
/// names are part of its format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commands {
    pub last: Option<CommandRun>,
    /// A verification is a test, build or lint command. These are the newest, oldest first, back to
    /// the last one that succeeded.
    pub verifications: Vec<CommandRun>,
    /// Present while the last command is a failure and nothing has been edited since.
    pub streak: Option<FailureStreak>,
}

/// The times that the last command has failed in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureStreak {
    pub since: Time,
    pub count: u32,
}

impl Commands {
    pub fn add_verification(&mut self, run: CommandRun) {
        if run.outcome == CallOutcome::Succeeded {
            self.verifications.clear();
        } else if self.verifications.len() == KEPT_VERIFICATIONS {
            self.verifications.remove(0);
        }
        self.verifications.push(run);
    }
}

impl Member {
    /// The newest shell command of its own that has a result.
    pub fn last_command(&self) -> Option<&CommandRun> {
        self.newest_commands()?.last.as_ref()
    }

    /// The commands of whichever of its own transcripts has the newest one.
    pub fn newest_commands(&self) -> Option<&Commands> {
        let all = self.own_work.iter().map(|work| &work.commands);
        all.max_by_key(|commands| commands.last.as_ref().map(|run| run.time))
    }

    /// The recent test, build and lint commands of this agent and its subagents, in no order.
    pub fn verifications(&self) -> impl Iterator<Item = &CommandRun> {
        self.all_work()
            .flat_map(|work| &work.commands.verifications)
    }

    /// The newest test, build or lint command of this agent or its subagents.
    pub fn last_verification(&self) -> Option<&CommandRun> {
        self.verifications().max_by_key(|run| run.time)
    }
}
