//! How Claude Code's own tasks and teammates are to be read in a team that a cAgents session has joined.

use foldhash::HashMap;

use super::merged_items::{self, MergedItems};
use super::waves::Waves;
use super::{gated_calls, gates, ids};
use crate::model::{
    AgentName, AlertKind, FrameworkRules, Gate, GateStatus, PartId, Task, TaskGraph, TaskId,
    TaskStatus, Text, number_after, split_title,
};

/// What one session knows that bears on the team's other tasks.
#[derive(Clone, Debug, PartialEq)]
pub struct CagentsRules {
    session_id: PartId,
    waves: Waves,
    /// Each work item, under its `ids::item_key` and under the id of its Claude Code task.
    items: HashMap<String, KnownItem>,
    /// The waves after which the session declares a gate.
    gated_waves: Vec<u32>,
    /// The waves whose gate has had no verdict, in order.
    pending_gates: Vec<u32>,
    /// The waves whose gate failed its last review.
    failed_gates: Vec<u32>,
}

/// What the rules need to know of a work item.
#[derive(Clone, Debug, PartialEq)]
struct KnownItem {
    id: TaskId,
    has_failed: bool,
}

impl CagentsRules {
    /// `gates` must be in the order of their waves.
    pub fn new(session_id: PartId, waves: Waves, merged: &MergedItems, gates: &[Gate]) -> Self {
        let mut items = HashMap::default();
        for task in merged.tasks() {
            let item = KnownItem {
                id: task.id.clone(),
                has_failed: task.status == TaskStatus::Failed,
            };
            for claude_task_id in &task.aliases {
                items.insert(claude_task_id.to_string(), item.clone());
            }
            items.insert(ids::item_key(&task.id), item);
        }
        let waves_whose_gate_is = |status| {
            gates
                .iter()
                .filter(|gate| gate.status == status)
                .filter_map(|gate| gate.wave)
                .collect()
        };
        Self {
            session_id,
            waves,
            items,
            gated_waves: gates.iter().filter_map(|gate| gate.wave).collect(),
            pending_gates: waves_whose_gate_is(GateStatus::Pending),
            failed_gates: waves_whose_gate_is(GateStatus::Failed),
        }
    }

    /// The item whose id starts the task's title, as in `TASK-01: Add the model`.
    fn item_in_title(&self, task: &Task) -> Option<&KnownItem> {
        let (id, _) = split_title(&task.title)?;
        self.items.get(&ids::item_key(id))
    }

    /// Whether the session's files say that the task's item or gate failed. A person's pass or
    /// waiver overrules a failed review.
    fn has_failed(&self, task: &Task) -> bool {
        let item = self
            .item_in_title(task)
            .or_else(|| self.items.get(&*task.id));
        if item.is_some_and(|item| item.has_failed) {
            return true;
        }
        let is_overruled = matches!(task.verdict, Some(GateStatus::Passed | GateStatus::Waived));
        !is_overruled && gate_wave(task).is_some_and(|wave| self.failed_gates.contains(&wave))
    }
}

/// The K of a task titled `GATE-K`.
fn gate_wave(task: &Task) -> Option<u32> {
    if !task.is_gate() {
        return None;
    }
    number_after("gate", &task.title)
}

impl FrameworkRules for CagentsRules {
    fn role(&self, name: &AgentName) -> Option<Text> {
        ids::role_in_name(name)
    }

    fn reread(&self, task: &Task) -> Option<Task> {
        let mut revised = task.clone();
        if let Some(item) = self.item_in_title(task)
            && item.id != task.id
        {
            revised.aliases.push(item.id.clone());
        }
        revised.wave = task
            .wave
            .or_else(|| gate_wave(task))
            .or_else(|| number_after("wave", &task.description));
        if revised.wave_name.is_none()
            && let Some(number) = revised.wave
            && let Some(wave) = self.waves.get(&number)
        {
            revised.wave_name = wave.title();
        }
        // When it cleans up, the lead completes every task, whatever became of it.
        if task.status == TaskStatus::Completed
            && (self.has_failed(task) || merged_items::was_given_up(task))
        {
            revised.status = TaskStatus::Failed;
        }
        (revised != *task).then_some(revised)
    }

    /// Says what each gate stands in front of, and marks it as ready once its wave is done. Only the
    /// joined tasks can show that, because the session's files lag behind Claude Code's tasks.
    fn gates(&self, graph: &TaskGraph, _: Option<PartId>) -> Vec<Gate> {
        let mut gates = Vec::new();
        for wave in &graph.waves {
            let id = gates::id(wave.number);
            let has_task = graph.gates.iter().any(|gate| gate.id == id);
            if !has_task && !self.gated_waves.contains(&wave.number) {
                continue;
            }
            let is_done = wave.total > 0 && !wave.open;
            let status = if is_done && self.pending_gates.binary_search(&wave.number).is_ok() {
                GateStatus::Ready
            } else {
                GateStatus::Pending
            };
            gates.push(Gate {
                calls: gated_calls::after_wave(wave.number, graph),
                ..Gate::new(id, self.session_id, Text::default(), status)
            });
        }
        gates
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::LeadImplements
    }
}
