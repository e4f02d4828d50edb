//! What the dashboard asks the engine to do about a team's checks, and what it is told.

use super::{Act, Check, CheckName, Decision, TeamId, Text};

#[derive(Clone, Debug, PartialEq)]
pub enum CheckCommand {
    Run,
    /// Find out whether the results are stale.
    Compare,
    /// Apply this pass of a gate, unless a last look at the files finds a check stale.
    PassIfUnchanged(Act),
    Suggest,
    Add(Check),
    Remove(CheckName),
}

#[derive(Debug)]
pub enum CheckReply {
    Suggested(TeamId, Vec<Check>),
    Added(CheckName),
    Removed(CheckName),
    /// This pass of a gate was not applied, because a check no longer holds.
    InDoubt(Decision),
    Failed(Text),
}
