//! The chain of steps, laid over a team's tasks.

use foldhash::HashMap;

use super::stage::{ARCHITECT_REVIEW, Stage, plays, words};
use super::stops;
use crate::model::{
    AlertKind, Criterion, Fact, FrameworkRules, Gate, GateStatus, LEAD, Message, Request, Task,
    TaskGraph, TaskNode, TaskStatus, Text,
};

#[derive(Debug)]
pub struct Pipeline {
    pub steps: Vec<Step>,
    /// Each role's key and its title.
    pub roles: Vec<(Text, Text)>,
    /// The role that the lead plays.
    pub lead: Option<Text>,
    pub facts: Vec<Fact>,
}

#[derive(Debug)]
pub struct Step {
    /// `None` for a step that the project has added.
    pub stage: Option<&'static Stage>,
    /// As it stands with no task.
    pub gate: Gate,
}

impl Pipeline {
    /// Tasks carry no mark of their step, so the owner tells, and failing that the subject.
    fn step_of<'a>(&'a self, task: &Task, added: &HashMap<String, &'a str>) -> Option<&'a str> {
        let (subject, owner) = (
            words(&task.title),
            task.owner.as_deref().unwrap_or_default(),
        );
        if let Some(id) = added.get(&subject) {
            return Some(id);
        }
        let is_lead = self.lead.as_ref().is_some_and(|lead| plays(owner, lead));
        let stage = match Stage::of_owner(owner) {
            // The architect also designs, and a finished design is no review.
            Some(stage) if stage.id == ARCHITECT_REVIEW && !subject.contains("review") => None,
            Some(stage) => Some(stage),
            None if !is_lead && self.title_of(owner).is_some() => None,
            None => Stage::of_subject(&task.title),
        };
        Some(stage?.id)
    }

    fn title_of(&self, name: &str) -> Option<&Text> {
        self.roles
            .iter()
            .find(|(role, _)| plays(name, role))
            .map(|(_, title)| title)
    }
}

impl Step {
    fn id(&self) -> &str {
        self.stage.map_or(&self.gate.id, |stage| stage.id)
    }

    /// Reviews and a project's own steps may happen outside the team, where nothing records their end.
    fn may_have_no_task(&self) -> bool {
        self.stage.is_none_or(|stage| stage.review.is_some())
    }

    /// The first unfinished task stands for the step, so that it passes only when all of them have.
    fn over(&self, tasks: &[&TaskNode], is_due: bool) -> Gate {
        let open = tasks
            .iter()
            .filter(|placed| placed.status.is_open())
            .min_by_key(|placed| placed.wave);
        let mut gate = self.gate.clone();
        let effect = match open.or(tasks.last()) {
            Some(placed) => {
                gate.task = Some(placed.task.id.clone());
                format!(
                    "A pass completes {}, and no other task.",
                    placed.task.label()
                )
            }
            None => {
                gate.status = if is_due {
                    GateStatus::Ready
                } else {
                    GateStatus::Pending
                };
                "No task stands for this step, so a verdict is a message to the lead.".to_owned()
            }
        };
        gate.about = format!("{}\n\n{effect}", gate.about).trim_start().into();
        let criterion = |placed: &&TaskNode| Criterion {
            text: placed.task.label().into(),
            met: (!placed.status.is_open()).then_some(true),
        };
        gate.criteria
            .splice(..0, tasks.iter().filter(|_| tasks.len() > 1).map(criterion));
        gate
    }
}

impl FrameworkRules for Pipeline {
    fn role(&self, name: &str) -> Option<Text> {
        self.title_of(if name == LEAD {
            self.lead.as_ref()?
        } else {
            name
        })
        .cloned()
    }

    fn gates(&self, graph: &TaskGraph) -> Vec<Gate> {
        let added = self.steps.iter().filter(|step| step.stage.is_none());
        let added = added.map(|step| (words(step.id()), step.id())).collect();
        // Only the client's own tasks take a verdict, and it numbers them.
        let is_native = |placed: &&TaskNode| placed.task.id.parse::<u64>().is_ok();
        let mut by_step = HashMap::<&str, Vec<&TaskNode>>::default();
        for placed in graph.tasks.iter().filter(is_native) {
            if let Some(step) = self.step_of(&placed.task, &added)
                && placed.status != TaskStatus::Cancelled
            {
                by_step.entry(step).or_default().push(placed);
            }
        }
        let mut is_due = false;
        let gate = |step: &Step| {
            let tasks = by_step.remove(step.id()).unwrap_or_default();
            let is_done = match tasks[..] {
                [] => is_due && step.may_have_no_task(),
                _ => tasks.iter().all(|placed| !placed.status.is_open()),
            };
            step.over(&tasks, std::mem::replace(&mut is_due, is_done))
        };
        self.steps.iter().map(gate).collect()
    }

    fn requests(&self, mail: &mut dyn Iterator<Item = &Message>) -> Vec<Request> {
        stops::requests(mail)
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::TeamSize
    }
}
