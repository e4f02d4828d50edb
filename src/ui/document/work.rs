//! The documents for tasks, waves and contracts.

use ratatui::text::Span;

use super::{BodyFormat, Describer, Document};
use crate::model::{Age, Contract, FilePath, TaskGraph, TaskId, TaskNode, Team, Wave, count};
use crate::ui::theme::badge;

impl Describer<'_> {
    pub(super) fn task(&self, team: &Team, node: &TaskNode) -> Document {
        let theme = self.theme;
        let task = &node.task;
        let mut document = Document::new(task.label());
        document.add(
            "Status",
            badge(theme.task(node.status), node.status.label()),
        );
        if task.stale {
            let text = "out of date: its file can no longer be read";
            document.add("Status", Span::styled(text, theme.bad));
        }
        document.add(
            "Owner",
            task.owner.as_deref().unwrap_or("nobody").to_owned(),
        );
        document.add("Wave", node.wave.to_string());
        document.add_list("Aliases", task.aliases.iter().map(TaskId::to_string));
        if let Some(started) = task.started {
            document.add("Started", self.time_and_age(started));
            document.add_if_known("Took", task.finished.map(|end| Age(end - started)));
        }
        document.add_if_known("Waits for", task.waits_for.as_ref());
        self.add_dependencies(&mut document, &team.graph, node);
        document.add_list("Files", task.files.iter().map(FilePath::to_string));
        let criteria = task.criteria.iter().map(|text| format!("- {text}"));
        document.add_list("Criteria", criteria);
        document.add_source_facts(&task.facts);
        document.set_body(&task.description, BodyFormat::Markdown);
        document
    }

    fn add_dependencies(&self, document: &mut Document, graph: &TaskGraph, node: &TaskNode) {
        let summary = |&index: &usize| self.task_summary(&graph.tasks[index]);
        let warning = |id: &TaskId| {
            Span::styled(
                format!("! {id}, which does not exist"),
                self.theme.attention,
            )
        };
        let declared = node.task.blocked_by.iter();
        let missing = declared.filter(|id| graph.task(id).is_none());
        document.add_list("Blockers", node.blockers.iter().map(summary));
        document.add_list("Blockers", missing.map(warning));
        document.add_list("Blocks", node.dependants.iter().map(summary));
    }

    pub(super) fn wave(&self, team: &Team, wave: &Wave) -> Document {
        let mut document = Document::new(format!("Wave {}", wave.number));
        if let Some(name) = &wave.name {
            document.title += &format!(" · {name}");
        }
        let total = count(wave.total, "task");
        if wave.total > 0 {
            document.add("Done", format!("{} of {total}", wave.completed));
        }
        let mut gates = Vec::new();
        for gate in &team.gates {
            if gate.wave == Some(wave.number) {
                let text = format!("{} ({})", gate.name, gate.label());
                gates.push(badge(self.theme.gate(gate.status), &text));
            }
        }
        document.add_list("Gates", gates);
        let tasks = wave.tasks.iter().map(|&index| &team.graph.tasks[index]);
        document.add_list("Tasks", tasks.map(|node| self.task_summary(node)));
        document
    }
}

pub fn describe_contract(contract: &Contract) -> Document {
    let mut document = Document::new(format!("Contract · {}", contract.name));
    let provider = party(contract.provider.as_deref(), contract.established_in);
    let consumer = party(contract.consumer.as_deref(), contract.consumed_in);
    document.add_if_known("Status", contract.status.as_ref());
    document.add_if_known("Provider", provider);
    document.add_if_known("Consumer", consumer);
    document.add_list(
        "On disk",
        contract.artifacts.iter().map(ToString::to_string),
    );
    document
}

/// One side of a contract, such as "api, in wave 2", with as much of that as is known.
fn party(name: Option<&str>, wave: Option<u32>) -> Option<String> {
    match (name, wave) {
        (Some(name), Some(wave)) => Some(format!("{name}, in wave {wave}")),
        (Some(name), None) => Some(name.to_owned()),
        (None, Some(wave)) => Some(format!("wave {wave}")),
        (None, None) => None,
    }
}
