//! Turns a project's plans into the snapshot of one team.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::audit::AuditLog;
use super::plans::{Plan, PlanTask, Wave};
use super::script::Target;
use super::{approval, thor};
use crate::model::{
    AgentName, Fact, Gate, GateId, Member, MemberState, PartId, Request, RequestId, Route,
    Snapshot, Task, TaskId, TaskStatus, TeamInfo, Text,
};

/// Collects a snapshot, and remembers which row each of its requests and gates stands for.
pub struct SnapshotBuilder<'a> {
    pub team: PartId,
    /// The way that any decision would travel.
    pub route: Route,
    pub audit_log: Option<&'a AuditLog>,
    pub snapshot: Snapshot,
    /// The row that an answer to each request would change.
    pub request_targets: HashMap<RequestId, Target>,
    /// The row that a verdict on each gate would change.
    pub gate_targets: HashMap<GateId, Target>,
}

/// A wave with a number and ids that are unique among all the plans shown.
pub struct NumberedWave<'a> {
    pub plan: &'a Plan,
    pub wave: &'a Wave,
    /// Numbers run on from one plan to the next, since each plan has its own `W1`.
    pub number: u32,
    /// An id such as `P1-W2`.
    pub id: Text,
    /// Each task with its id, such as `P1-T2-01`.
    pub tasks: Vec<(TaskId, &'a PlanTask)>,
}

impl<'a> SnapshotBuilder<'a> {
    pub fn new(
        team: PartId,
        info: TeamInfo,
        route: Route,
        audit_log: Option<&'a AuditLog>,
    ) -> Self {
        Self {
            team,
            route,
            audit_log,
            snapshot: Snapshot::new(info),
            request_targets: HashMap::default(),
            gate_targets: HashMap::default(),
        }
    }

    pub fn add_gate(&mut self, gate: Gate, target: Target) {
        self.gate_targets.insert(gate.id.clone(), target);
        self.snapshot.gates.push(Arc::new(gate));
    }

    pub fn add_request(&mut self, request: Request, target: Target) {
        self.request_targets.insert(request.id.clone(), target);
        self.snapshot.requests.push(Arc::new(request));
    }

    pub fn add_plans(&mut self, plans: &[Plan]) {
        for plan in plans {
            self.add_plan_facts(plan);
            approval::add_reviews_and_request(self, plan);
        }

        let waves = number_waves(plans);
        let waves_by_label: HashMap<(i64, &Text), &NumberedWave> = waves
            .iter()
            .map(|numbered| ((numbered.plan.id, &numbered.wave.label), numbered))
            .collect();
        let uniquely_labelled = uniquely_labelled_tasks(plans);
        for numbered in &waves {
            let NumberedWave { plan, wave, .. } = numbered;
            let mut name = wave.name.as_ref().unwrap_or(&wave.label).clone();
            if plans.len() > 1 {
                name = format!("{}: {name}", plan.name).into();
            }
            // Only waves have dependencies, so a task waits for every task of the earlier waves.
            let mut blockers = Vec::new();
            for label in &wave.depends_on {
                if let Some(earlier) = waves_by_label.get(&(plan.id, label)) {
                    blockers.extend(earlier.tasks.iter().map(|(id, _)| id.clone()));
                }
            }
            self.add_tasks(numbered, &name, &blockers, &uniquely_labelled);
            if wave.status.is_open() {
                self.add_wave_facts(wave, &name);
            }
            thor::add_gates(self, numbered);
        }
        self.snapshot.members = members(&waves, self.team);
    }

    fn add_plan_facts(&mut self, plan: &Plan) {
        let facts = &mut self.snapshot.facts;
        let status = approval::status_label(plan);
        facts.push(Fact::new(
            "Plan",
            format!("{} {}, {status}", plan.id, plan.name),
        ));
        if let Some(path) = &plan.worktree {
            facts.push(Fact::new("Worktree", format!("{}: {path}", plan.name)));
        }
    }

    fn add_wave_facts(&mut self, wave: &Wave, wave_name: &Text) {
        for (label, value) in [
            ("Worktree", &wave.worktree),
            ("Branch", &wave.branch),
            ("Pull request", &wave.pull_request),
        ] {
            if let Some(value) = value {
                let fact = Fact::new(label, format!("{wave_name}: {value}"));
                self.snapshot.facts.push(fact);
            }
        }
    }

    fn add_tasks(
        &mut self,
        wave: &NumberedWave,
        wave_name: &Text,
        blockers: &[TaskId],
        uniquely_labelled: &HashSet<i64>,
    ) {
        for (id, row) in &wave.tasks {
            let mut task = Task {
                description: row.description.clone(),
                owner: row.owner.clone(),
                wave: Some(wave.number),
                wave_name: Some(wave_name.clone()),
                files: row.files.clone(),
                criteria: row.criteria.clone(),
                facts: row.facts.clone(),
                started: row.started,
                ..Task::new(id.clone(), self.team, row.title.clone(), row.status)
            };
            if uniquely_labelled.contains(&row.id) {
                task.aliases.push(row.label.clone().into());
            }
            if row.status.is_open() {
                task.blocked_by = blockers.to_vec();
            }
            if row.status == TaskStatus::Completed {
                task.finished = row.submitted;
            }
            self.snapshot.tasks.insert(Arc::new(task));
        }
    }
}

fn number_waves(plans: &[Plan]) -> Vec<NumberedWave<'_>> {
    let mut used_ids = HashSet::default();
    // Nothing stops a plan from using a label twice, so a repeat gets its row id as a suffix.
    let mut unique_id = |plan: &Plan, label: &Text, row_id: i64| {
        let mut id = format!("P{}-{label}", plan.id);
        if !used_ids.insert(id.to_lowercase()) {
            id = format!("{id}.{row_id}");
        }
        Text::from(id)
    };
    let mut waves = Vec::new();
    let mut number = 0;
    for plan in plans {
        for wave in &plan.waves {
            number += 1;
            let mut tasks = Vec::new();
            for task in &wave.tasks {
                tasks.push((unique_id(plan, &task.label, task.id).into(), task));
            }
            waves.push(NumberedWave {
                plan,
                wave,
                number,
                id: unique_id(plan, &wave.label, wave.id),
                tasks,
            });
        }
    }
    waves
}

/// The row ids of the tasks that a label alone identifies, so that a teammate's task titled
/// `T2-01: …` can be joined to them.
///
/// Plans under way come first in `plans`. While there are any, a label cannot mean a task of a plan
/// that has not started.
fn uniquely_labelled_tasks(plans: &[Plan]) -> HashSet<i64> {
    let leading_plans = plans
        .iter()
        .take_while(|plan| plan.status == plans[0].status);
    let mut ids_by_label = HashMap::<&Text, Vec<i64>>::default();
    for task in leading_plans.flat_map(Plan::tasks) {
        // A label that is a number would be taken for the id of a Claude Code task.
        if task.label.starts_with(char::is_alphabetic) {
            ids_by_label.entry(&task.label).or_default().push(task.id);
        }
    }
    ids_by_label
        .into_values()
        .filter(|ids| ids.len() == 1)
        .flatten()
        .collect()
}

/// One member for each owner of a task. No row says whether an agent is running, so every member's
/// state is unknown.
fn members(waves: &[NumberedWave], team: PartId) -> Vec<Member> {
    let mut members = IndexMap::<&AgentName, Member>::new();
    for numbered in waves {
        let NumberedWave { plan, wave, .. } = numbered;
        for (id, task) in &numbered.tasks {
            let Some(name) = &task.owner else { continue };
            let member = members
                .entry(name)
                .or_insert_with(|| Member::new(name.clone(), team, MemberState::Unknown));
            member.last_seen = member.last_seen.max(task.started).max(task.submitted);
            if task.status == TaskStatus::InProgress {
                member.activity = format!("{id} {}", task.title).into();
                member.worktree = wave.worktree.clone().or_else(|| plan.worktree.clone());
            }
            if task.status == TaskStatus::InProgress || member.model.is_none() {
                member.model = task.model.clone();
            }
        }
    }
    members.into_values().collect()
}
