//! The calls that a framework's gate stands in front of, in terms that the hook can judge without
//! the framework's files.

use serde::{Deserialize, Serialize};

use super::{AgentName, GateId, Order, Orders, TaskId, Text, Time};

/// What the hook refuses while a gate is held.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GatedCalls {
    pub list: Vec<GatedCall>,
    /// The framework's own settings give the verdict to the person, so a dashboard holds the gate
    /// without being asked.
    pub is_required: bool,
}

impl GatedCalls {
    pub fn new(list: Vec<GatedCall>) -> Self {
        Self {
            list,
            is_required: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The items that the framework still wants a command for.
    pub fn unfinished(&self) -> impl Iterator<Item = &Text> {
        self.list.iter().flat_map(|call| match call {
            GatedCall::LastCommand { unfinished, .. } => unfinished.as_slice(),
            _ => &[],
        })
    }

    /// Whether each task that the gate stops gets a verdict of its own.
    pub fn are_judged_by_task(&self) -> bool {
        let is_completion = |call: &GatedCall| matches!(call, GatedCall::Completion { .. });
        self.list.iter().any(is_completion)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GatedCall {
    /// Completing or deleting a task that one of these agents owns or closes, or whose title starts
    /// with one of these ids.
    Completion {
        agents: Vec<AgentName>,
        ids: Vec<TaskId>,
    },
    /// Starting, completing or deleting one of these tasks.
    LaterTasks(Vec<TaskId>),
    /// The lead starting an agent whose title names one of `later_work`, or any agent once the tasks
    /// that block the gate are done. An agent whose type ends in `reviewer` may always start.
    NextAgents {
        later_work: Vec<TaskId>,
        reviewer: Text,
    },
    Command(CommandPattern),
    /// The run of `command` that leaves none of the `unfinished` items without one. Only the
    /// framework knows whether a run worked, so every run counts until a dashboard has seen it end.
    LastCommand {
        command: CommandPattern,
        items: Vec<Text>,
        unfinished: Vec<Text>,
        /// Other commands after which an item needs no run.
        cancellations: Vec<CommandPattern>,
    },
}

/// A program's file name and its first arguments, such as `gh pr merge`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandPattern(pub String);

impl CommandPattern {
    /// The word that stands for any one item.
    pub const ITEM: &str = "<id>";
}

/// A person's hold on the calls that a gate stands in front of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldCalls {
    pub gate: GateId,
    pub name: Text,
    /// The task that stands for the gate. The hold ends when that task does.
    pub task: Option<TaskId>,
    pub calls: GatedCalls,
}

/// A call that the hook has seen at a held gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenCall {
    pub gate: GateId,
    /// The task or the item that it was about, or nothing.
    pub item: Text,
    pub by: AgentName,
    pub time: Time,
    pub was_refused: bool,
}

impl Orders {
    pub fn held_calls(&self) -> impl Iterator<Item = &HeldCalls> {
        self.0.iter().filter_map(|order| match order {
            Order::HeldCalls(held) => Some(held),
            _ => None,
        })
    }

    pub fn calls_held_by(&self, gate: &GateId) -> Option<&HeldCalls> {
        self.held_calls().find(|held| held.gate == *gate)
    }

    pub fn calls_seen_at<'a>(&'a self, gate: &'a GateId) -> impl Iterator<Item = &'a SeenCall> {
        self.0.iter().filter_map(move |order| match order {
            Order::SeenCall(seen) if seen.gate == *gate => Some(seen),
            _ => None,
        })
    }

    pub fn calls_refused_at<'a>(&'a self, gate: &'a GateId) -> impl Iterator<Item = &'a SeenCall> {
        self.calls_seen_at(gate).filter(|seen| seen.was_refused)
    }

    /// Every order that makes up the hold on a gate's calls.
    pub fn of_held_calls(&self, gate: &GateId) -> Vec<Order> {
        let Some(held) = self.calls_held_by(gate) else {
            return Vec::new();
        };
        let mut orders = vec![Order::HeldCalls(held.clone())];
        for seen in self.calls_seen_at(gate) {
            orders.push(Order::SeenCall(seen.clone()));
            if held.calls.are_judged_by_task() {
                let task = TaskId::from(seen.item.clone());
                orders.push(Order::GateAttempt { task: task.clone() });
                orders.push(Order::Gate { task: Some(task) });
            }
        }
        orders
    }
}
