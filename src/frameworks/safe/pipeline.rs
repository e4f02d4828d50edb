//! The pipeline's steps, and how each becomes a gate over a team's tasks.

use foldhash::HashMap;

use super::stage::{ARCHITECT_REVIEW, IMPLEMENTATION, Stage, has_role, normalize};
use super::{gated_calls, stops};
use crate::clients::claude::LEAD;
use crate::model::{
    AgentName, AlertKind, Criterion, Fact, FrameworkRules, Gate, GateStatus, Message, PartId,
    Request, Task, TaskGraph, TaskNode, TaskStatus, Text, listed,
};

/// What `team-config.json` declares.
#[derive(Debug)]
pub struct Pipeline {
    /// In dependency order.
    pub steps: Vec<Step>,
    pub roles: Vec<Role>,
    /// The key of the role that the team's lead has.
    pub lead_role: Option<Text>,
    pub facts: Vec<Fact>,
}

/// An entry of `agents`, such as `qas` with the title "Quality Assurance Specialist".
#[derive(Debug)]
pub struct Role {
    pub key: Text,
    pub title: Text,
}

/// One step of this project's pipeline.
#[derive(Debug)]
pub struct Step {
    /// What SAFe itself says of the step, or `None` for a step that the project has added.
    pub stage: Option<&'static Stage>,
    /// The step's gate before any task is matched to it.
    pub gate: Gate,
}

impl Pipeline {
    /// The tasks of each step, by the step's id.
    fn tasks_by_step<'a>(
        &'a self,
        graph: &'a TaskGraph,
        client_part: Option<PartId>,
    ) -> HashMap<&'a str, Vec<&'a TaskNode>> {
        // A step that the project has added is matched by a task whose title is the step's id.
        let mut added_by_title = HashMap::default();
        for step in &self.steps {
            if step.stage.is_none() {
                added_by_title.insert(normalize(step.id()), step.id());
            }
        }
        let mut by_step = HashMap::<&str, Vec<&TaskNode>>::default();
        for node in &graph.tasks {
            // Only the client's own tasks take a verdict.
            let is_clients = Some(node.task.source) == client_part;
            if !is_clients || node.status == TaskStatus::Cancelled {
                continue;
            }
            if let Some(&step_id) = added_by_title.get(&normalize(&node.task.title)) {
                by_step.entry(step_id).or_default().push(node);
            } else if let Some(stage) = self.stage_of(&node.task) {
                by_step.entry(stage.id).or_default().push(node);
            }
        }
        by_step
    }

    /// Tasks carry no mark of their stage. The owner's role decides, and the title decides when the
    /// owner is the lead or has no role.
    fn stage_of(&self, task: &Task) -> Option<&'static Stage> {
        let owner = task.owner.as_deref().unwrap_or_default();
        if let Some(stage) = Stage::by_owner(owner) {
            // The architect also designs, and a finished design is no review.
            if stage.id == ARCHITECT_REVIEW && !normalize(&task.title).contains("review") {
                return None;
            }
            return Some(stage);
        }
        let lead_role = self.lead_role.as_ref();
        let is_lead = lead_role.is_some_and(|role| has_role(owner, role));
        if !is_lead && self.role_of(owner).is_some() {
            return None;
        }
        Stage::by_title(&task.title)
    }

    fn role_of(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| has_role(name, &role.key))
    }
}

impl Step {
    pub(super) fn id(&self) -> &str {
        self.stage.map_or(&self.gate.id, |stage| stage.id)
    }

    /// Whether the steps after this one are free to start.
    fn is_done(&self, tasks: &[&TaskNode], previous_is_done: bool) -> bool {
        if !tasks.is_empty() {
            return tasks.iter().all(|node| !node.status.is_open());
        }
        // A review or an added step may happen outside the team, where nothing records its end.
        let may_have_no_task = self.stage.is_none_or(|stage| stage.review_key.is_some());
        previous_is_done && may_have_no_task
    }

    /// Adds to a later step's gate what follows from this step's tasks.
    fn add_as_earlier_step(&self, tasks: &[&TaskNode], later: &mut Gate) {
        if self.id() == IMPLEMENTATION {
            later.work = tasks.iter().map(|node| node.task.id.clone()).collect();
        }
        let open = tasks.iter().filter(|node| node.status.is_open());
        let labels: Vec<String> = open.map(|node| node.task.label()).collect();
        if !labels.is_empty() {
            let name = &self.gate.name;
            let doubt = format!("{name} comes first, and is unfinished: {}.", listed(labels));
            later.doubts.push(doubt);
        }
    }

    /// The step's gate. It follows the first unfinished task, so it passes only when all have.
    fn gate_over(&self, tasks: &[&TaskNode], previous_is_done: bool) -> Gate {
        let mut gate = self.gate.clone();
        let first_open = tasks
            .iter()
            .filter(|node| node.status.is_open())
            .min_by_key(|node| node.wave);
        let effect = if let Some(node) = first_open.or(tasks.last()) {
            gate.task = Some(node.task.id.clone());
            format!("A pass completes {}, and no other task.", node.task.label())
        } else {
            if previous_is_done {
                gate.status = GateStatus::Ready;
            }
            "This step has no task, so your verdict goes to the lead as a message.".to_owned()
        };
        gate.about = format!("{}\n\n{effect}", gate.about).trim_start().into();

        if tasks.len() > 1 {
            let mut criteria: Vec<_> = tasks.iter().map(|node| task_criterion(node)).collect();
            criteria.append(&mut gate.criteria);
            gate.criteria = criteria;
        }
        gate
    }
}

/// A later step was passed on work that a failure of this one sends back, so it is done again.
fn add_later_passes<'a>(later_tasks: impl Iterator<Item = &'a &'a TaskNode>, gate: &mut Gate) {
    let mut labels = Vec::new();
    for node in later_tasks.filter(|node| node.status == TaskStatus::Completed) {
        gate.later_passes.push(node.task.id.clone());
        labels.push(node.task.label());
    }
    if !labels.is_empty() {
        let effect = format!("A failure reopens the later steps: {}.", listed(labels));
        gate.about = format!("{}\n\n{effect}", gate.about).into();
    }
}

fn task_criterion(node: &TaskNode) -> Criterion {
    Criterion {
        text: node.task.label().into(),
        met: if node.status.is_open() {
            None
        } else {
            Some(true)
        },
    }
}

impl FrameworkRules for Pipeline {
    fn role(&self, name: &AgentName) -> Option<Text> {
        let name = match name.as_str() {
            LEAD => self.lead_role.as_deref()?,
            other => other,
        };
        Some(self.role_of(name)?.title.clone())
    }

    fn gates(&self, graph: &TaskGraph, client_part: Option<PartId>) -> Vec<Gate> {
        let mut tasks_by_step = self.tasks_by_step(graph, client_part);
        let steps: Vec<(&Step, Vec<&TaskNode>)> = self
            .steps
            .iter()
            .map(|step| (step, tasks_by_step.remove(step.id()).unwrap_or_default()))
            .collect();
        let mut gates = Vec::new();
        let mut previous_is_done = false;
        for (index, (step, tasks)) in steps.iter().enumerate() {
            let mut gate = step.gate_over(tasks, previous_is_done);
            for (earlier, tasks) in &steps[..index] {
                earlier.add_as_earlier_step(tasks, &mut gate);
            }
            add_later_passes(
                steps[index + 1..].iter().flat_map(|(_, tasks)| tasks),
                &mut gate,
            );
            gate.calls = gated_calls::after(step, &steps[index + 1..]);
            gates.push(gate);
            previous_is_done = step.is_done(tasks, previous_is_done);
        }
        gates
    }

    fn requests(&self, mail: &mut dyn Iterator<Item = &Message>) -> Vec<Request> {
        stops::requests(mail)
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::TeamSize
    }
}
