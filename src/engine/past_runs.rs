//! What the subcommands ask of the journal. They have nothing else to do meanwhile, so they wait for it.

use std::sync::Arc;

use super::Engine;
use super::restore::{RunKey, runs_in_scope};
use crate::journal::{Journal, PastRun};
use crate::model::{RunId, Team};
use crate::sources::Scope;

/// `--team` takes a run's id as well as a team's name. An id narrows the scope to that run.
pub fn resolve_run_id(scope: &mut Scope, journal: &mut Journal) {
    let Some(wanted) = scope.team.as_deref().and_then(RunId::parse) else {
        return;
    };
    let runs = journal.runs().unwrap_or_default();
    if let Some(run) = runs.into_iter().find(|run| run.id == wanted) {
        scope.team = Some(run.name.to_string());
        scope.run = Some(run.id);
    }
}

impl Engine {
    pub fn journal(&mut self) -> &mut Journal {
        &mut self.journal
    }

    /// The runs in scope that the journal has, the newest first.
    pub fn past_runs(&mut self) -> anyhow::Result<Vec<PastRun>> {
        runs_in_scope(&mut self.journal, &self.scope)
    }

    /// The team on the board that stands for a run in the journal.
    pub fn team_of_run(&mut self, run: RunId) -> anyhow::Result<Option<Arc<Team>>> {
        for team in &self.board.teams {
            if RunKey::of(&self.store, team.id.first_part()).find(&mut self.journal)? == Some(run) {
                return Ok(Some(team.clone()));
            }
        }
        Ok(None)
    }
}
