//! The lead's `delegation` records, which stand in for tasks when there is no checkpoint or convoy.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;

use super::{messages, names};
use crate::files::Object;
use crate::model::{AgentName, Alert, AlertKind, FilePath, PartId, Task, TaskId, TaskStatus, Text};
use crate::sources::fields::Fields;

/// One record that names its task.
pub struct Delegation {
    session: Option<Text>,
    id: TaskId,
    title: Text,
    agent: Option<AgentName>,
    status: TaskStatus,
    phase: Option<u32>,
    /// The files and folders that only this agent may change.
    partition: Vec<FilePath>,
}

impl Delegation {
    /// The task's id is the tracker issue, or else the one word before a colon in `task`.
    pub fn new(record: &Object) -> Option<Self> {
        let task = record.line(&["task"]);
        let prefixed = task.as_deref().and_then(|task| task.split_once(": "));
        let prefixed = prefixed.filter(|(id, _)| !id.contains(' '));
        let (id, title) = match (messages::tracker_issue(record), prefixed) {
            (Some(issue), _) => (names::task_id(&issue), task.clone()),
            (None, Some((id, title))) => (names::task_id(id), Some(title.into())),
            (None, None) => return None,
        };
        let outcome = record.line(&["outcome", "status"]).unwrap_or_default();
        Some(Self {
            session: record.line(&["session_id"]),
            title: title.unwrap_or_else(|| id.to_text()),
            id,
            agent: messages::agent(record),
            status: match &*outcome.to_lowercase() {
                "success" => TaskStatus::Completed,
                word => TaskStatus::from_word(word).unwrap_or(TaskStatus::InProgress),
            },
            phase: record.number("phase"),
            partition: partition(record),
        })
    }
}

/// Reads `file_partition`, which is an array, or paths with commas between them.
fn partition(record: &Object) -> Vec<FilePath> {
    let Some(value) = record.any(&["file_partition"]) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for item in value.list() {
        for path in item.text().unwrap_or_default().split(',') {
            let path = Text::line(path.trim().trim_start_matches("./"));
            if !path.is_empty() {
                paths.push(path.into());
            }
        }
    }
    paths
}

/// The last delegation of each task in the lead's latest session.
#[derive(Default)]
pub struct Delegations {
    session: Option<Text>,
    by_task: IndexMap<TaskId, Delegation>,
    latest_phase: Option<u32>,
}

impl Delegations {
    pub fn add(&mut self, delegation: Delegation) {
        if delegation.session.is_some() && delegation.session != self.session {
            self.session = delegation.session.clone();
            self.by_task.clear();
        }
        self.latest_phase = delegation.phase;
        self.by_task.insert(delegation.id.clone(), delegation);
    }

    pub fn tasks(&self, part: PartId) -> impl Iterator<Item = Task> {
        self.by_task.values().map(move |delegation| Task {
            owner: delegation.agent.clone(),
            wave: delegation.phase,
            files: delegation.partition.clone(),
            ..Task::new(
                delegation.id.clone(),
                part,
                delegation.title.clone(),
                delegation.status,
            )
        })
    }

    /// An alert for each path that two agents were given in the latest phase. A phase's agents work
    /// at the same time, and a record has its outcome from the start, so the outcome says nothing here.
    pub fn conflicts(&self) -> Vec<Alert> {
        let mut alerts = Vec::new();
        if self.latest_phase.is_none() {
            return alerts;
        }
        let mut claims = Vec::new();
        for delegation in self.by_task.values() {
            if delegation.phase == self.latest_phase {
                claims.extend(delegation.partition.iter().map(|path| (path, delegation)));
            }
        }
        // A folder then comes before what is in it.
        claims.sort_by_key(|&(path, _)| Path::new(path.as_str()));
        let mut first_claims = BTreeMap::<&Path, &Delegation>::new();
        for (path, second) in claims {
            let own_path = Path::new(path.as_str());
            let mut earlier = own_path
                .ancestors()
                .filter_map(|above| first_claims.get(above));
            if let Some(first) = earlier.find(|first| first.agent_key() != second.agent_key()) {
                alerts.extend(conflict(path, first, second));
            }
            first_claims.entry(own_path).or_insert(second);
        }
        alerts
    }
}

impl Delegation {
    fn agent_key(&self) -> Option<String> {
        self.agent.as_deref().map(names::agent_key)
    }
}

fn conflict(path: &FilePath, first: &Delegation, second: &Delegation) -> Option<Alert> {
    let are_in_progress = first.status == TaskStatus::InProgress && second.status == first.status;
    if are_in_progress && first.partition.contains(path) {
        // The alert for any two running tasks that list one file already covers this.
        return None;
    }
    let agents = vec![first.agent.clone()?, second.agent.clone()?];
    let text = format!(
        "{path} is in both {} ({}) and {} ({})",
        first.id, agents[0], second.id, agents[1]
    );
    let tasks = vec![first.id.clone(), second.id.clone()];
    Some(Alert::new(
        AlertKind::FileConflict,
        text,
        tasks,
        agents,
        path,
    ))
}
