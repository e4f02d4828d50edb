//! Tasks, waves and contracts, opened whole.

use ratatui::text::Span;

use super::{Document, Form, Writer};
use crate::model::{Age, Contract, FilePath, TaskId, TaskNode, Team, Text, Wave, count};
use crate::ui::theme::badge;

impl Writer<'_> {
    pub(super) fn task(&self, team: &Team, node: &TaskNode) -> Document {
        let task = &node.task;
        let graph = &team.graph;
        let missing = task.blocked_by.iter().filter(|id| graph.task(id).is_none());
        let lines = |indexes: &'_ [usize]| {
            indexes
                .iter()
                .map(|&index| self.task_line(&graph.tasks[index]))
                .take(super::LISTED + 1)
                .collect::<Vec<_>>()
        };
        Document::new(task.label())
            .fact(
                "Status",
                [badge(self.theme.task(node.status), node.status.label())],
            )
            .fact(
                "Status",
                task.stale
                    .then(|| Span::styled("stale: its file can no longer be read", self.theme.bad)),
            )
            .fact(
                "Owner",
                [task.owner.as_deref().unwrap_or("nobody").to_owned()],
            )
            .fact("Wave", [node.wave.to_string()])
            .fact("Also", task.aliases.iter().map(TaskId::to_string))
            .fact("Started", task.started.map(|time| self.moment(time)))
            .fact(
                "Took",
                task.started
                    .zip(task.finished)
                    .map(|(from, to)| Age(to - from).to_string()),
            )
            .fact("After", lines(&node.blockers))
            .fact(
                "After",
                missing.map(|id| {
                    Span::styled(
                        format!("! {id}, which does not exist"),
                        self.theme.attention,
                    )
                }),
            )
            .fact("Leads to", lines(&node.dependants))
            .fact("Files", task.files.iter().map(FilePath::to_string))
            .fact(
                "Criteria",
                task.criteria
                    .iter()
                    .map(|criterion| format!("- {criterion}")),
            )
            .with_facts(&task.facts)
            .with_body(&task.description, Form::Markdown)
    }

    pub(super) fn wave(&self, team: &Team, wave: &Wave) -> Document {
        let name = wave
            .name
            .as_ref()
            .map(|name| format!(" · {name}"))
            .unwrap_or_default();
        let gates = team
            .gates
            .iter()
            .filter(|gate| gate.wave == Some(wave.number));
        Document::new(format!("Wave {}{name}", wave.number))
            .fact(
                "Done",
                [format!(
                    "{} of {}",
                    wave.completed,
                    count(wave.total, "task")
                )],
            )
            .fact(
                "Gates",
                gates.map(|gate| {
                    badge(
                        self.theme.gate(gate.status),
                        &format!("{} ({})", gate.name, gate.label()),
                    )
                }),
            )
            .fact(
                "Tasks",
                wave.tasks
                    .iter()
                    .map(|&index| self.task_line(&team.graph.tasks[index])),
            )
    }

    pub(super) fn contract(&self, contract: &Contract) -> Document {
        let party = |name: &Option<Text>, wave: Option<u32>| {
            let parts = name
                .iter()
                .map(Text::to_string)
                .chain(wave.map(|wave| format!("wave {wave}")));
            parts.reduce(|name, wave| format!("{name}, in {wave}"))
        };
        Document::new(format!("Contract · {}", contract.name))
            .fact("Status", contract.status.as_ref().map(Text::to_string))
            .fact(
                "Provider",
                party(&contract.provider, contract.established_in),
            )
            .fact("Consumer", party(&contract.consumer, contract.consumed_in))
            .fact(
                "On disk",
                contract.artifacts.iter().map(ToString::to_string),
            )
    }
}
