//! Changing tasks and holding gates.

use super::decide;
use crate::app::picker::{Item, Pick};
use crate::app::{Effect, State};
use crate::model::{Act, MemberState, TaskEdit, TaskNode, Team};

fn edit(node: &TaskNode, edit: TaskEdit) -> Act {
    Act::EditTask {
        task: node.task.id.clone(),
        edits: vec![edit],
    }
}

fn pick(team: &Team, node: &TaskNode, change: TaskEdit) -> Pick {
    Pick::Decide(team.id, edit(node, change))
}

impl State {
    pub(super) fn pick_owner(&mut self) -> Option<()> {
        let (team, task) = self
            .task_in_view()
            .map(|(team, node)| (team.clone(), node.task.id.clone()))?;
        self.pick_owner_of(&team, team.graph.task(&task)?);
        Some(())
    }

    /// Those with nothing to do come first.
    pub(super) fn pick_owner_of(&mut self, team: &Team, node: &TaskNode) {
        let mut others: Vec<_> = team
            .members
            .iter()
            .filter(|member| member.is_present() && Some(&member.name) != node.task.owner.as_ref())
            .collect();
        others.sort_by_key(|member| (member.is_lead, member.state != MemberState::Idle));
        let items = others.iter().map(|member| {
            Item::new(
                member.name.to_text(),
                member.state.name(),
                pick(team, node, TaskEdit::Owner(member.name.clone())),
            )
        });
        self.offer(format!("Give {} to", node.task.label()), items.collect());
    }

    pub(super) fn pick_blocker(&mut self) -> Option<()> {
        let (team, node) = self.task_in_view()?;
        let is_candidate = |other: &&TaskNode| {
            other.status.is_open()
                && other.task.id != node.task.id
                && !node.task.blocked_by.contains(&other.task.id)
        };
        let item = |other: &TaskNode| {
            Item::new(
                other.task.label(),
                other.status.label(),
                pick(team, node, TaskEdit::BlockOn(other.task.id.clone())),
            )
        };
        self.offer(
            format!("Make {} wait for", node.task.label()),
            team.graph
                .tasks
                .iter()
                .filter(is_candidate)
                .map(item)
                .collect(),
        );
        Some(())
    }

    pub(super) fn pick_blocker_to_remove(&mut self) -> Option<()> {
        let (team, node) = self.task_in_view()?;
        let items = node.task.blocked_by.iter().map(|id| {
            let (name, status) = team
                .graph
                .task(id)
                .map_or((id.to_text(), "missing"), |other| {
                    (other.task.label().into(), other.status.label())
                });
            Item::new(
                name,
                status,
                pick(team, node, TaskEdit::Unblock(id.clone())),
            )
        });
        self.offer(
            format!("Make {} stop waiting for", node.task.label()),
            items.collect(),
        );
        Some(())
    }

    pub(super) fn confirm_reopening(&mut self) -> Option<()> {
        let (team, node) = self.task_in_view()?;
        let consequences = vec![format!(
            "It becomes pending again, and {} is told.",
            node.task.owner.as_deref().unwrap_or("the lead")
        )];
        self.confirm(
            format!("Reopen {}?", node.task.label()),
            consequences,
            decide(team.id, edit(node, TaskEdit::Reopen)),
        );
        Some(())
    }

    pub(super) fn toggle_gate(&mut self) -> Option<Effect> {
        let (team, gate) = self.gate_in_view()?;
        let effect = decide(
            team.id,
            Act::HoldGate {
                gate: gate.id.clone(),
                held: !team.is_held(gate),
            },
        );
        if !team.is_held(gate) {
            return Some(effect);
        }
        self.confirm(
            format!("Stop holding {}?", gate.name),
            vec!["Any agent can then complete it.".to_owned()],
            effect,
        );
        None
    }
}
