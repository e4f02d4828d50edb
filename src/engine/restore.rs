//! Puts back on the board what only the journal has: other processes' decisions, and whatever the
//! client has deleted. The journal is read on a worker.

use std::path::PathBuf;

use super::{Engine, Finished, Phase};
use crate::journal::{self, Journal, PastRun};
use crate::model::{
    CommentRecord, Delivery, JournalRestore, PartId, RequestId, Role, RunId, Snapshot, Team,
    TeamId, TeamInfo, TeamState, Text, Time, Updates, Visit,
};
use crate::sources::Scope;
use crate::store::Store;
use crate::systems;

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
        match store.info(part) {
            Some(info) if !info.is_client_run() => Self::NotRecorded,
            Some(info) if info.started.is_none() && info.state == TeamState::Ended => {
                Self::Name(info.name.clone())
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
    /// The times of the verdicts that an earlier run has left in the task list.
    earlier_verdicts: Vec<Time>,
    project: Option<PathBuf>,
    /// The gates of its frameworks on which a person may have given a verdict in another run.
    gates_with_submissions: Vec<RequestId>,
    wants_tasks: bool,
}

/// What the journal has about a team that is on the board.
pub struct TeamRecords {
    team: TeamId,
    decisions: Vec<Delivery>,
    comments: Vec<CommentRecord>,
    for_source: JournalRestore,
    visit: Option<Visit>,
}

/// All that the journal has of a run that has ended.
pub struct EndedRun {
    part: PartId,
    /// No file is left of the run, so it is not on the board yet.
    is_reopened: bool,
    snapshot: Snapshot,
}

/// A team on the board that is no longer live.
struct EndedTeam {
    part: PartId,
    info: TeamInfo,
    run: RunKey,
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
                earlier_verdicts: earlier_verdicts(team),
                project: team.project.clone(),
                gates_with_submissions: gates_with_submissions(team),
                wants_tasks: self.teams_with_restored_tasks.insert(team.id),
            });
        }
        self.journal_reader.start(move |journal| {
            let records = queries.iter().map(|query| read_team(journal, query));
            Finished::TeamRecords(records.collect())
        });
    }

    pub(super) fn apply_team_records(&mut self, records: Vec<TeamRecords>) {
        for record in records {
            for decision in record.decisions {
                if self.tracker.follow(&decision) {
                    self.store.record(decision);
                }
            }
            self.visits.insert(record.team, record.visit);
            for comment in &record.comments {
                self.comments.add(comment);
            }
            let part = record.team.first_part();
            if let Some(source) = self
                .sources
                .iter_mut()
                .find(|source| source.owns_part(part))
            {
                source.restore(part, record.for_source);
            }
        }
    }

    /// Starts reading the teams that are no longer live. When the files show no team at all, the
    /// newest run that the journal has takes its place.
    pub(super) fn request_ended_runs(&mut self) {
        self.phase = Phase::ReadingJournal;
        if self.board.teams_only().next().is_none() {
            let scope = self.scope.clone();
            self.journal_reader
                .start(move |journal| Finished::EndedRuns(read_newest_run(journal, &scope)));
            return;
        }
        let mut teams = Vec::new();
        for team in &self.board.teams {
            let part = team.id.first_part();
            if team.state != TeamState::Live
                && let Some(info) = self.store.info(part)
            {
                teams.push(EndedTeam {
                    part,
                    info: info.clone(),
                    run: RunKey::of(&self.store, part),
                });
            }
        }
        self.journal_reader
            .start(move |journal| Finished::EndedRuns(read_ended_runs(journal, teams)));
    }

    /// Fills the gaps in the teams that are on the board, and gives a reopened run as a new part.
    pub(super) fn apply_ended_runs(&mut self, runs: Vec<EndedRun>) -> Updates {
        let mut updates = Updates::default();
        for run in runs {
            let mut snapshot = run.snapshot;
            if !run.is_reopened {
                snapshot.mail = journal::lost_messages(snapshot.mail, self.store.mail(run.part));
                self.store.restore(run.part, snapshot);
            } else if self.store.info(run.part).is_none() {
                self.reopened_run = Some(run.part);
                updates.set_snapshot(run.part, snapshot);
            }
        }
        updates
    }
}

fn earlier_verdicts(team: &Team) -> Vec<Time> {
    let tasks = team.graph.tasks.iter();
    tasks
        .filter_map(|node| node.task.verdict_time)
        .filter(|&time| Some(time) < team.started)
        .collect()
}

fn gates_with_submissions(team: &Team) -> Vec<RequestId> {
    let gates = team.gates.iter().filter(|gate| gate.submitted.is_some());
    gates.map(|gate| gate.id.as_request()).collect()
}

fn read_team(journal: &mut Journal, query: &TeamQuery) -> anyhow::Result<TeamRecords> {
    let mut for_source = JournalRestore::default();
    let mut visit = journal.visit(query.team.run())?;
    if let Some(run) = query.run.find(journal)? {
        // A team whose folder is gone has another id than it had while it ran.
        if visit.is_none() {
            visit = journal.visit(run)?;
        }
        for_source.messages = journal.recent_inbox_messages(run)?;
        if query.wants_tasks {
            for_source.tasks = journal.tasks(run)?;
        }
    }
    let mut decisions = journal.decisions(&query.name, query.started)?;
    for &time in &query.earlier_verdicts {
        decisions.append(&mut journal.decisions_at(time)?);
    }
    if let Some(project) = &query.project
        && !query.gates_with_submissions.is_empty()
    {
        decisions.append(&mut journal.answers_in(project, &query.gates_with_submissions)?);
    }
    Ok(TeamRecords {
        team: query.team,
        decisions,
        comments: journal.comments(query.team)?,
        for_source,
        visit,
    })
}

fn read_ended_runs(journal: &mut Journal, teams: Vec<EndedTeam>) -> anyhow::Result<Vec<EndedRun>> {
    let mut runs = Vec::new();
    for team in teams {
        if let Some(run) = team.run.find(journal)? {
            runs.push(EndedRun {
                part: team.part,
                is_reopened: false,
                snapshot: journal.snapshot(run, team.info)?,
            });
        }
    }
    Ok(runs)
}

/// The newest run in scope whose client this version knows.
fn read_newest_run(journal: &mut Journal, scope: &Scope) -> anyhow::Result<Vec<EndedRun>> {
    for run in runs_in_scope(journal, scope)? {
        let Some(client) = systems::client_named(&run.client) else {
            continue;
        };
        let info = TeamInfo {
            name: run.name,
            heading: run.heading,
            role: Role::Team,
            project: run.project,
            state: TeamState::Ended,
            started: run.started,
            ..TeamInfo::of_project(client, &scope.project)
        };
        return Ok(vec![EndedRun {
            part: run.id.part(),
            is_reopened: true,
            snapshot: journal.snapshot(run.id, info)?,
        }]);
    }
    Ok(Vec::new())
}

/// The newest first.
pub fn runs_in_scope(journal: &mut Journal, scope: &Scope) -> anyhow::Result<Vec<PastRun>> {
    let mut runs = journal.runs()?;
    runs.retain(|run| systems::admits_run(scope, run.id, &run.name, run.project.as_deref()));
    for run in &mut runs {
        run.heading.is_name_made_up = systems::is_made_up_name(&run.name);
    }
    Ok(runs)
}
