//! Lays a project's plans out as one team.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::audit::Audit;
use super::plans::{Plan, Wave, Work};
use super::script::Subject;
use super::{approval, thor};
use crate::model::{
    Fact, Gate, Member, MemberState, Route, Snapshot, Task, TaskStatus, TeamId, Text,
};

/// What is known besides the plans.
pub struct View<'a> {
    pub team: TeamId,
    /// The way that any decision would travel.
    pub route: Route,
    pub audit: Option<&'a Audit>,
}

#[derive(Default)]
pub struct Board {
    pub sheet: Snapshot,
    /// The rows behind each request and gate, by its id.
    pub subjects: HashMap<Text, Subject>,
}

impl Board {
    pub fn add_gate(&mut self, gate: Gate, subject: Subject) {
        self.subjects.insert(gate.id.clone(), subject);
        self.sheet.gates.push(Arc::new(gate));
    }
}

/// A wave as it is shown.
pub struct Stretch<'a> {
    pub plan: &'a Plan,
    pub wave: &'a Wave,
    /// Counted on from one plan to the next, since each has its own `W1`.
    pub number: u32,
    pub id: Text,
    /// Each task with its id on the board.
    pub tasks: Vec<(Text, &'a Work)>,
}

pub fn of(plans: &[Plan], view: &View) -> Board {
    let mut board = Board::default();
    let stretches = stretches(plans);
    let by_label: HashMap<(i64, &Text), &Stretch> = stretches
        .iter()
        .map(|stretch| ((stretch.plan.id, &stretch.wave.label), stretch))
        .collect();
    let aliased = aliased(plans);
    for plan in plans {
        board.sheet.facts.push(Fact::new(
            "Plan",
            format!("{} {}, {}", plan.id, plan.name, approval::standing(plan)),
        ));
        board.sheet.facts.extend(
            plan.worktree
                .iter()
                .map(|path| Fact::new("Worktree", format!("{}: {path}", plan.name))),
        );
        approval::add(&mut board, plan, view);
    }
    for stretch in &stretches {
        let Stretch { plan, wave, .. } = stretch;
        let name = wave.name.as_ref().unwrap_or(&wave.label);
        let wave_name: Text = if plans.len() > 1 {
            format!("{}: {name}", plan.name).into()
        } else {
            name.clone()
        };
        let earlier = wave
            .after
            .iter()
            .filter_map(|label| by_label.get(&(plan.id, label)));
        let blockers: Vec<Text> = earlier
            .flat_map(|earlier| &earlier.tasks)
            .map(|(id, _)| id.clone())
            .collect();
        board
            .sheet
            .tasks
            .extend(stretch.tasks.iter().map(|(id, work)| {
                Arc::new(Task {
                    aliases: Vec::from_iter(aliased.contains(&work.id).then(|| work.label.clone())),
                    blocked_by: if work.status.is_open() {
                        blockers.clone()
                    } else {
                        Vec::new()
                    },
                    wave: Some(stretch.number),
                    wave_name: Some(wave_name.clone()),
                    ..task(id, work, view.team)
                })
            }));
        let places = [
            ("Worktree", &wave.worktree),
            ("Branch", &wave.branch),
            ("Pull request", &wave.pull_request),
        ];
        board.sheet.facts.extend(
            places
                .into_iter()
                .filter(|_| wave.status.is_open())
                .filter_map(|(label, place)| {
                    Some(Fact::new(
                        label,
                        format!("{wave_name}: {}", place.as_ref()?),
                    ))
                }),
        );
        thor::add(&mut board, stretch, view);
    }
    board.sheet.members = members(&stretches, view.team);
    board
}

fn stretches(plans: &[Plan]) -> Vec<Stretch<'_>> {
    let mut taken = HashSet::default();
    let mut distinct = |plan: &Plan, label: &Text, row: i64| -> Text {
        let id = format!("P{}-{label}", plan.id);
        if taken.insert(id.to_lowercase()) {
            id
        } else {
            format!("{id}.{row}")
        }
        .into()
    };
    let waves = plans
        .iter()
        .flat_map(|plan| plan.waves.iter().map(move |wave| (plan, wave)));
    let mut stretches = Vec::new();
    for ((plan, wave), number) in waves.zip(1..) {
        let tasks = wave
            .tasks
            .iter()
            .map(|work| (distinct(plan, &work.label, work.id), work))
            .collect();
        stretches.push(Stretch {
            plan,
            wave,
            number,
            id: distinct(plan, &wave.label, wave.id),
            tasks,
        });
    }
    stretches
}

/// The tasks that a teammate's "T2-01: …" can only mean: it works on a plan that has started.
fn aliased(plans: &[Plan]) -> HashSet<i64> {
    let foremost = plans
        .iter()
        .take_while(|plan| plan.status == plans[0].status);
    let mut bearers = HashMap::<&Text, Option<i64>>::default();
    for work in foremost
        .flat_map(Plan::tasks)
        .filter(|work| work.label.starts_with(char::is_alphabetic))
    {
        bearers
            .entry(&work.label)
            .and_modify(|only| *only = None)
            .or_insert(Some(work.id));
    }
    bearers.into_values().flatten().collect()
}

fn task(id: &Text, work: &Work, team: TeamId) -> Task {
    Task {
        description: work.description.clone(),
        owner: work.owner.clone(),
        files: work.files.clone(),
        criteria: work.criteria.clone(),
        facts: work.facts.clone(),
        started: work.started,
        finished: work
            .submitted
            .filter(|_| work.status == TaskStatus::Completed),
        ..Task::new(id.clone(), team, work.title.clone(), work.status)
    }
}

/// No row says whether an agent is running, so their state is unknown.
fn members(stretches: &[Stretch], team: TeamId) -> Vec<Member> {
    let mut members = IndexMap::<&Text, Member>::new();
    for stretch in stretches {
        for (id, work) in &stretch.tasks {
            let Some(name) = &work.owner else { continue };
            let member = members
                .entry(name)
                .or_insert_with(|| Member::new(name.clone(), team, MemberState::Unknown));
            member.last_seen = member.last_seen.max(work.started).max(work.submitted);
            if work.status == TaskStatus::InProgress {
                member.activity = format!("{id} {}", work.title).into();
                member.worktree = stretch
                    .wave
                    .worktree
                    .clone()
                    .or_else(|| stretch.plan.worktree.clone());
            }
            if work.status == TaskStatus::InProgress || member.model.is_none() {
                member.model = work.model.clone();
            }
        }
    }
    members.into_values().collect()
}
