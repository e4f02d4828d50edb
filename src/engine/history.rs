//! The engine's dealings with the journal: what it keeps, and what it takes back.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Engine, Mode};
use crate::journal::{self, Journal, PastRun};
use crate::model::{
    Change, Changes, Delivery, Member, Role, Team, TeamHead, TeamId, TeamState, Time,
};
use crate::sources::{Scope, TEAM_SYSTEM};

/// `--team` takes a run's id as well as a team's name.
pub fn resolve_run(scope: &mut Scope, journal: &mut Journal) {
    let Some(wanted) = scope.team.as_deref().and_then(TeamId::parse) else {
        return;
    };
    if let Some(run) = journal
        .runs()
        .unwrap_or_default()
        .into_iter()
        .find(|run| run.id == wanted)
    {
        (scope.team, scope.run) = (Some(run.name.to_string()), Some(run.id));
    }
}

/// A team whose folder is gone is known only by its name, and is not another run.
fn is_remains(head: &TeamHead) -> bool {
    head.is_host() && head.started.is_none() && head.state == TeamState::Ended
}

#[derive(Default)]
pub struct Memory {
    /// The teams that have been given their tasks back.
    recalled: HashSet<TeamId>,
    /// The run that is on the board from the journal alone.
    reopened: Option<TeamId>,
    pub has_looked_back: bool,
}

impl Engine {
    /// A framework's files keep themselves.
    pub(super) fn is_kept(&self, team: TeamId) -> bool {
        Some(team) != self.memory.reopened
            && self
                .store
                .head(team)
                .is_some_and(|head| head.is_host() && !is_remains(head))
    }

    pub(super) fn record_history(&mut self, now: Time) {
        self.recorder
            .iter()
            .for_each(|recorder| recorder.record(std::mem::take(&mut self.unrecorded), now));
    }

    /// The runs in scope that the journal has, the newest first.
    pub fn past_runs(&mut self) -> anyhow::Result<Vec<PastRun>> {
        let mut runs = self.journal.runs()?;
        runs.retain(|run| {
            self.scope
                .admits_run(run.id, &run.name, run.project.as_deref())
        });
        Ok(runs)
    }

    pub fn journal(&mut self) -> &mut Journal {
        &mut self.journal
    }

    /// Reads what other processes, and earlier ones, have put in the journal.
    pub(super) fn consult_journal(&mut self, changes: &mut Changes) -> anyhow::Result<()> {
        for team in &self.board.clone().teams {
            let decisions = self.journal.decisions(team)?;
            decisions
                .into_iter()
                .filter(|made| self.tracker.follow(made))
                .for_each(|made| self.store.record(made));
            let Some(run) = self.recorded_run(team.id)? else {
                continue;
            };
            if let Some(source) = self
                .sources
                .iter_mut()
                .find(|source| source.reported(team.id))
            {
                source.recall(
                    team.id,
                    self.journal
                        .recollection(run, self.memory.recalled.insert(team.id))?,
                    changes,
                );
            }
        }
        Ok(())
    }

    /// The id under which the journal has a team of running agents.
    fn recorded_run(&mut self, team: TeamId) -> anyhow::Result<Option<TeamId>> {
        let Some(head) = self.store.head(team).filter(|head| head.is_host()) else {
            return Ok(None);
        };
        if !is_remains(head) {
            return Ok(Some(team));
        }
        let runs = self.journal.runs()?;
        let named = runs.iter().find(|past| past.name == head.name);
        Ok(Some(named.map_or(team, |past| past.id)))
    }

    /// The team on the board that is this run of the journal's.
    pub fn team_of_run(&mut self, run: TeamId) -> anyhow::Result<Option<Arc<Team>>> {
        for team in &self.board.clone().teams {
            if self.recorded_run(team.id)? == Some(run) {
                return Ok(Some(team.clone()));
            }
        }
        Ok(None)
    }

    /// Once the files have been read, adds what only the journal still has.
    pub(super) fn look_back(&mut self, changes: &mut Changes) -> anyhow::Result<()> {
        if self.board.teams.is_empty() {
            return self.reopen_newest_run(changes);
        }
        for team in &self.board.clone().teams {
            if team.state != TeamState::Live {
                self.restore_deleted(team, changes)?;
            }
        }
        Ok(())
    }

    /// The client deletes old transcripts, and can leave a team's other files behind.
    fn restore_deleted(&mut self, team: &Team, changes: &mut Changes) -> anyhow::Result<()> {
        let Some(run) = self.recorded_run(team.id)? else {
            return Ok(());
        };
        let kept = self.journal.sheet(run)?;
        for member in kept.members {
            let restored = match team.member(&member.name) {
                None => Member {
                    source: team.id,
                    ..member
                },
                Some(shown) if shown.work.is_empty() && !member.work.is_empty() => Member {
                    model: member.model,
                    tokens: member.tokens,
                    work: member.work,
                    ..shown.clone()
                },
                Some(_) => continue,
            };
            changes.push((team.id, Change::Member(restored.into())));
        }
        if team.members.iter().all(|member| member.work.is_empty())
            && team.unattributed.work.is_empty()
        {
            let work = self.journal.unattributed_work(run)?;
            changes.push((team.id, Change::UnattributedWork(work)));
        }
        let lost = journal::lost_messages(kept.mail, self.store.mail(team.id));
        if !lost.is_empty() {
            let mail = Change::Mail {
                messages: lost.into_iter().map(Arc::new).collect(),
                fleeting: false,
            };
            changes.push((team.id, mail));
        }
        Ok(())
    }

    /// When the files show no team, the newest that the journal has takes its place.
    fn reopen_newest_run(&mut self, changes: &mut Changes) -> anyhow::Result<()> {
        let Some(run) = self.past_runs()?.into_iter().next() else {
            return Ok(());
        };
        let head = TeamHead {
            name: run.name,
            role: Role::Team,
            project: run.project,
            state: TeamState::Ended,
            started: run.started,
            ..TeamHead::guest(TEAM_SYSTEM, &self.scope.project)
        };
        if self.store.head(run.id).is_none() {
            changes.extend(
                [
                    Change::from(head),
                    Change::Snapshot(self.journal.sheet(run.id)?.into()),
                    Change::UnattributedWork(self.journal.unattributed_work(run.id)?),
                ]
                .map(|change| (run.id, change)),
            );
            self.memory.reopened = Some(run.id);
        }
        Ok(())
    }

    pub(super) fn remember(&mut self, decisions: &[Delivery]) {
        if self.mode != Mode::Look && !decisions.is_empty() {
            self.journal_failure = self
                .journal
                .save(decisions)
                .err()
                .map(|error| format!("a decision was not kept: {error:#}").into());
        }
        decisions
            .iter()
            .for_each(|made| self.store.record(made.clone()));
    }
}
