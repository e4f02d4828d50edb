//! Turns a project's plans into the snapshot of one team.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::audit::AuditLog;
use super::plans::{Plan, PlanTask, Wave};
use super::script::{self, ScriptCall, Target};
use super::wave_order::{self, Waits};
use super::{approval, blocked, members, thor};
use crate::model::{
    Choice, Fact, Gate, GateId, PartId, Request, RequestId, Route, Snapshot, Task, TaskId,
    TaskStatus, TeamInfo, Text,
};

/// Collects a snapshot, and remembers which row each of its requests and gates stands for.
pub struct SnapshotBuilder<'a> {
    pub part: PartId,
    /// The way that any decision would travel.
    pub route: Route,
    pub audit_log: Option<&'a AuditLog>,
    pub snapshot: Snapshot,
    /// The row that an answer to each request would change.
    pub request_targets: HashMap<RequestId, Target>,
    /// The row that a verdict on each gate would change.
    pub gate_targets: HashMap<GateId, Target>,
    /// The row that each task stands for, with its wave.
    pub task_rows: HashMap<TaskId, (&'a Wave, &'a PlanTask)>,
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
        part: PartId,
        info: TeamInfo,
        route: Route,
        audit_log: Option<&'a AuditLog>,
    ) -> Self {
        Self {
            part,
            route,
            audit_log,
            snapshot: Snapshot::new(info),
            request_targets: HashMap::default(),
            gate_targets: HashMap::default(),
            task_rows: HashMap::default(),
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

    /// Markdown with the command for each aim, if a person can run the script and wavedeck cannot.
    pub fn manual_commands(&self, target: &Target, aims: [(&str, Choice); 2]) -> String {
        let mut text = String::new();
        if self.route != Route::Nowhere(script::NOT_TRUSTED) {
            return text;
        }
        for (aim, choice) in aims {
            let note = if choice.needs_note() { "REASON" } else { "" };
            if let Ok(call) = ScriptCall::new(target, &choice, note) {
                text += &format!("\n\nTo {aim}, run `{}`", call.command_line());
            }
        }
        text
    }

    pub fn manual_verdicts(&self, target: &Target) -> String {
        let aims = [
            ("let it through", Choice::Pass),
            ("send it back", Choice::Fail),
        ];
        self.manual_commands(target, aims)
    }

    pub fn add_plans(&mut self, plans: &'a [Plan]) {
        for plan in plans {
            self.add_plan_facts(plan);
            approval::add_reviews_and_request(self, plan);
        }

        let waves = number_waves(plans);
        let uniquely_labelled = uniquely_labelled_tasks(plans);
        for of_plan in waves.chunk_by(|a, b| a.plan.id == b.plan.id) {
            for (index, numbered) in of_plan.iter().enumerate() {
                let NumberedWave { plan, wave, .. } = numbered;
                let mut name = wave.name.as_ref().unwrap_or(&wave.label).clone();
                if plans.len() > 1 {
                    name = format!("{}: {name}", plan.name).into();
                }
                let waits = if wave.has_open_tasks() {
                    wave_order::waits(of_plan, index)
                } else {
                    Waits::default()
                };
                self.add_tasks(numbered, &name, &waits, &uniquely_labelled);
                if wave.status.is_open() {
                    self.add_wave_facts(wave, &name);
                }
                thor::add_gates(self, numbered);
                blocked::add_requests(self, numbered);
            }
        }
        self.snapshot.members = members::members(plans, &waves, self.part);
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
        wave: &NumberedWave<'a>,
        wave_name: &Text,
        waits: &Waits,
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
                is_authoritative: true,
                ..Task::new(id.clone(), self.part, row.title.clone(), row.status)
            };
            if uniquely_labelled.contains(&row.id) {
                task.aliases.push(row.label.clone().into());
            }
            if row.status.is_open() {
                task.blocked_by = waits.blockers.clone();
            }
            if row.status == TaskStatus::Pending {
                task.waits_for = waits.cause.clone();
            } else if row.status == TaskStatus::Blocked && wave.wave.status.is_open() {
                task.waits_for = Some("your answer".into());
            }
            if row.status == TaskStatus::Completed {
                task.finished = row.submitted;
            }
            self.task_rows.insert(id.clone(), (wave.wave, row));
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
