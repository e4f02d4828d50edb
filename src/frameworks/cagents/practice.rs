//! How cAgents uses Claude Code's own tasks and teammates.

use foldhash::HashMap;

use super::waves::Waves;
use super::work::{self, Work};
use super::{gates, ids};
use crate::model::{
    AlertKind, FrameworkRules, Gate, GateStatus, Task, TaskGraph, TaskStatus, TeamId, Text,
    number_after, split_title,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Conventions {
    part: TeamId,
    waves: Waves,
    /// Each item's id, and whether it failed, by `ids::key` and by its native task's number.
    items: HashMap<String, (Text, bool)>,
    /// The waves whose gate has had no verdict.
    undecided: Vec<u32>,
    /// Those whose gate failed its last review.
    failed: Vec<u32>,
}

impl Conventions {
    pub fn new(part: TeamId, waves: Waves, work: &Work, gates: &[Gate]) -> Self {
        let names = |task: &Task| {
            let item = (task.id.clone(), task.status == TaskStatus::Failed);
            let keys = task
                .aliases
                .iter()
                .map(Text::to_string)
                .chain([ids::key(&task.id)]);
            keys.map(|key| (key, item.clone())).collect::<Vec<_>>()
        };
        let waves_with = |status| {
            gates
                .iter()
                .filter(|gate| gate.status == status)
                .filter_map(|gate| gate.wave)
                .collect()
        };
        Self {
            part,
            waves,
            items: work.tasks().flat_map(names).collect(),
            undecided: waves_with(GateStatus::Pending),
            failed: waves_with(GateStatus::Failed),
        }
    }
}

impl FrameworkRules for Conventions {
    fn role(&self, name: &str) -> Option<Text> {
        ids::role_in_name(name)
    }

    fn reread(&self, task: &Task) -> Option<Task> {
        let titled = split_title(&task.title).and_then(|(id, _)| self.items.get(&ids::key(id)));
        let item = titled.or_else(|| self.items.get(&*task.id));
        let mut read = task.clone();
        read.aliases
            .extend(titled.map(|(id, _)| id.clone()).filter(|id| *id != task.id));

        let closes = number_after("gate", &task.title).filter(|_| task.is_gate());
        read.wave = task
            .wave
            .or(closes)
            .or_else(|| number_after("wave", &task.description));
        read.wave_name = read
            .wave_name
            .or_else(|| self.waves.get(&read.wave?)?.title());

        // At clean-up the lead completes every task, whatever became of it.
        let is_overruled = matches!(task.verdict, Some(GateStatus::Passed | GateStatus::Waived));
        let has_failed = item.is_some_and(|&(_, failed)| failed)
            || (!is_overruled && closes.is_some_and(|wave| self.failed.contains(&wave)));
        let is_swept = task.status == TaskStatus::Completed && has_failed;
        if is_swept || work::was_given_up(task) {
            read.status = TaskStatus::Failed;
        }
        (read != *task).then_some(read)
    }

    /// Only the joined tasks can say that a wave is done, since the files lag behind the native ones.
    fn gates(&self, graph: &TaskGraph) -> Vec<Gate> {
        let done = graph
            .waves
            .iter()
            .filter(|wave| wave.total > 0 && !wave.open);
        let ready = done.filter(|wave| self.undecided.binary_search(&wave.number).is_ok());
        ready
            .map(|wave| {
                Gate::new(
                    gates::id(wave.number),
                    self.part,
                    Text::default(),
                    GateStatus::Ready,
                )
            })
            .collect()
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::LeadImplements
    }
}
