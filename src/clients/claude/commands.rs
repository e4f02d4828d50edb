//! Keeps the record of the shell commands in one transcript.

use super::verification;
use crate::model::{CallId, CallOutcome, CommandRun, Commands, Digest, FailureStreak, Text, Time};

/// A command that an agent has asked for.
#[derive(Clone, Debug)]
pub struct Command {
    pub call: CallId,
    pub line: String,
    /// The line as it is shown.
    pub shown: Text,
}

#[derive(Clone, Debug, Default)]
pub struct CommandLog {
    /// The digest of the whole line of the last command.
    last_line: Option<Digest>,
    in_background: Vec<Command>,
}

impl CommandLog {
    pub fn add(
        &mut self,
        record: &mut Commands,
        command: Command,
        outcome: CallOutcome,
        time: Time,
    ) {
        if outcome == CallOutcome::Refused {
            return;
        }
        let line = Digest::of([command.line.trim()]);
        // Any other command may have changed a file, so it ends the streak.
        if self.last_line != Some(line) || !outcome.is_failure() {
            record.streak = None;
        }
        self.last_line = Some(line);
        if outcome.is_failure() {
            let first = FailureStreak {
                since: time,
                count: 0,
            };
            record.streak.get_or_insert(first).count += 1;
        }
        let run = CommandRun {
            command: command.shown.clone(),
            outcome,
            time,
        };
        if let Some(outcome) = verification::outcome(&command.line, outcome) {
            record.add_verification(CommandRun {
                outcome,
                ..run.clone()
            });
        }
        record.last = Some(run);
        if outcome == CallOutcome::Background {
            self.in_background.push(command);
        }
    }

    /// Gives up the command that this call left running in the background, if it left one.
    pub fn take_from_background(&mut self, call: &CallId) -> Option<Command> {
        let index = self
            .in_background
            .iter()
            .position(|one| one.call == *call)?;
        Some(self.in_background.remove(index))
    }
}
