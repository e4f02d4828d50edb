//! Puts back on the board what only the journal has: other processes' decisions, and whatever the
//! client has deleted. The journal is read on a worker.

use std::sync::Arc;

use super::{Engine, Finished, Phase};
use crate::journal::{self, Journal, PastRun};
use crate::model::{
    Change, Changes, Delivery, JournalRestore, Member, PartId, Role, RunId, Snapshot, Team,
    TeamHead, TeamId, TeamState, Text, Time, Work,
};
use crate::sources::{Scope, TEAM_SYSTEM};
use crate::store::Store;

/// How to find a team's run in the journal.
#[derive(Clone)]
pub enum RunKey {
    /// A framework's files keep their own history, so the journal has only decisions about them.
    NotRecorded,
    Id(RunId),
    /// The team's folder is gone, and with it everything but its name.
    Name(Text),
}

impl RunKey {
    pub fn of(store: &Store, part: PartId) -> Self {
        match store.head(part) {
            Some(head) if !head.is_host() => Self::NotRecorded,
            Some(head) if head.started.is_none() && head.state == TeamState::Ended => {
                Self::Name(head.name.clone())
            }
            Some(_) => Self::Id(part.run()),
            None => Self::NotRecorded,
        }
    }

    pub fn find(&self, journal: &mut Journal) -> anyhow::Result<Option<RunId>> {
        match self {
            Self::NotRecorded => Ok(None),
            Self::Id(id) => Ok(Some(*id)),
            Self::Name(name) => {
                let newest = journal.runs()?.into_iter().find(|run| run.name == *name);
                Ok(newest.map(|run| run.id))
            }
        }
    }
}

struct TeamQuery {
    team: TeamId,
    name: Text,
    started: Option<Time>,
    run: RunKey,
    wants_tasks: bool,
}

/// What the journal has about a team that is on the board.
pub struct TeamRecords {
    team: TeamId,
    decisions: Vec<Delivery>,
    for_source: JournalRestore,
}

/// All that the journal has of a run that has ended.
pub struct EndedRun {
    team: TeamId,
    /// Present when no file is left of the run, so that it is not on the board yet.
    reopened: Option<PastRun>,
    snapshot: Snapshot,
    unattributed_work: Vec<Arc<Work>>,
}

impl Engine {
    /// Starts reading the journal's decisions and recent messages for every team on the board.
    pub(super) fn request_team_records(&mut self) {
        let mut queries = Vec::new();
        for team in &self.board.teams {
            queries.push(TeamQuery {
                team: team.id,
                name: team.name.clone(),
                started: team.started,
                run: RunKey::of(&self.store, team.id.first_part()),
                wants_tasks: self.teams_with_restored_tasks.insert(team.id),
            });
        }
        self.journal_reader.start(move |journal| {
            let records = queries.iter().map(|query| read_team(journal, query));
            Finished::TeamRecords(records.collect())
        });
    }

    pub(super) fn take_team_records(&mut self, records: Vec<TeamRecords>) -> Changes {
        let mut changes = Changes::new();
        for record in records {
            for decision in record.decisions {
                if self.tracker.follow(&decision) {
                    self.store.record(decision);
                }
            }
            let part = record.team.first_part();
            if let Some(source) = self.sources.iter_mut().find(|source| source.reported(part)) {
                source.recall(part, record.for_source, &mut changes);
            }
        }
        changes
    }

    /// Starts reading the teams that are no longer live. When the files show no team at all, the
    /// newest run that the journal has takes its place.
    pub(super) fn request_ended_runs(&mut self) {
        self.phase = Phase::ReadingJournal;
        if self.board.teams.is_empty() {
            let scope = self.scope.clone();
            self.journal_reader
                .start(move |journal| Finished::EndedRuns(read_newest_run(journal, &scope)));
            return;
        }
        let teams: Vec<(TeamId, RunKey)> = self
            .board
            .teams
            .iter()
            .filter(|team| team.state != TeamState::Live)
            .map(|team| (team.id, RunKey::of(&self.store, team.id.first_part())))
            .collect();
        self.journal_reader
            .start(move |journal| Finished::EndedRuns(read_ended_runs(journal, &teams)));
    }

    pub(super) fn take_ended_runs(&mut self, runs: Vec<EndedRun>) -> Changes {
        let mut changes = Changes::new();
        for mut run in runs {
            let id = run.team.first_part();
            let restored = match (run.reopened.take(), self.board.team(id.team())) {
                (None, Some(team)) => deleted_parts(team, run, &self.store),
                (Some(past), _) if self.store.head(id).is_none() => {
                    self.reopened_run = Some(id);
                    reopen(past, run, &self.scope)
                }
                _ => Vec::new(),
            };
            changes.extend(restored.into_iter().map(|change| (id, change)));
        }
        changes
    }
}

fn read_team(journal: &mut Journal, query: &TeamQuery) -> anyhow::Result<TeamRecords> {
    let for_source = match query.run.find(journal)? {
        Some(run) => journal.recollection(run, query.wants_tasks)?,
        None => JournalRestore::default(),
    };
    Ok(TeamRecords {
        team: query.team,
        decisions: journal.decisions(&query.name, query.started)?,
        for_source,
    })
}

fn read_run(journal: &mut Journal, run: RunId) -> anyhow::Result<EndedRun> {
    Ok(EndedRun {
        team: run.part().team(),
        reopened: None,
        snapshot: journal.sheet(run)?,
        unattributed_work: journal.unattributed_work(run)?,
    })
}

fn read_ended_runs(
    journal: &mut Journal,
    teams: &[(TeamId, RunKey)],
) -> anyhow::Result<Vec<EndedRun>> {
    let mut runs = Vec::new();
    for (team, key) in teams {
        if let Some(run) = key.find(journal)? {
            runs.push(EndedRun {
                team: *team,
                ..read_run(journal, run)?
            });
        }
    }
    Ok(runs)
}

fn read_newest_run(journal: &mut Journal, scope: &Scope) -> anyhow::Result<Vec<EndedRun>> {
    let Some(newest) = runs_in_scope(journal, scope)?.into_iter().next() else {
        return Ok(Vec::new());
    };
    let run = read_run(journal, newest.id)?;
    Ok(vec![EndedRun {
        reopened: Some(newest),
        ..run
    }])
}

/// The newest first.
pub fn runs_in_scope(journal: &mut Journal, scope: &Scope) -> anyhow::Result<Vec<PastRun>> {
    let mut runs = journal.runs()?;
    runs.retain(|run| scope.admits_run(run.id, &run.name, run.project.as_deref()));
    Ok(runs)
}

/// The changes that put a run on the board from the journal alone.
fn reopen(past: PastRun, run: EndedRun, scope: &Scope) -> Vec<Change> {
    let head = TeamHead {
        name: past.name,
        role: Role::Team,
        project: past.project,
        state: TeamState::Ended,
        started: past.started,
        ..TeamHead::guest(TEAM_SYSTEM, &scope.project)
    };
    vec![
        Change::from(head),
        Change::Snapshot(run.snapshot.into()),
        Change::UnattributedWork(run.unattributed_work),
    ]
}

/// The members, work and messages that a team has lost, since the client deletes old transcripts and
/// can leave the team's other files behind.
fn deleted_parts(team: &Team, run: EndedRun, store: &Store) -> Vec<Change> {
    let mut changes = Vec::new();
    for member in run.snapshot.members {
        let restored = match team.member(&member.name) {
            None => Member {
                source: team.id.first_part(),
                ..member
            },
            Some(shown) if !shown.has_work() && member.has_work() => Member {
                model: member.model,
                tokens: member.tokens,
                own_work: member.own_work,
                subagents: member.subagents,
                ..shown.clone()
            },
            Some(_) => continue,
        };
        changes.push(Change::Member(restored.into()));
    }
    let has_no_work = !team.members.iter().any(Member::has_work);
    if has_no_work && team.unattributed.work.is_empty() {
        changes.push(Change::UnattributedWork(run.unattributed_work));
    }
    let lost = journal::lost_messages(run.snapshot.mail, store.mail(team.id.first_part()));
    if !lost.is_empty() {
        changes.push(Change::Mail {
            messages: lost.into_iter().map(Arc::new).collect(),
            fleeting: false,
        });
    }
    changes
}
