//! Changing tasks and holding gates.

use super::decide;
use crate::app::picker::{Item, Pick};
use crate::app::{Effect, State};
use crate::model::{Act, Member, MemberState, TaskEdit, TaskNode, Team};
use crate::rules::act;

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
        let can_own = |member: &&Member| {
            act::can_make_edit(team, node, &TaskEdit::Owner(member.name.clone())).is_ok()
        };
        let mut others: Vec<&Member> = team.members.iter().filter(can_own).collect();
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
        let mut items = Vec::new();
        for other in act::possible_blockers(team, node) {
            let pick = pick(team, node, TaskEdit::BlockOn(other.task.id.clone()));
            items.push(Item::new(other.task.label(), other.status.label(), pick));
        }
        self.offer(format!("Add a blocker to {}", node.task.label()), items);
        Some(())
    }

    pub(super) fn pick_blocker_to_remove(&mut self) -> Option<()> {
        let (team, node) = self.task_in_view()?;
        let mut items = Vec::new();
        for id in &node.task.blocked_by {
            let pick = pick(team, node, TaskEdit::Unblock(id.clone()));
            items.push(match team.graph.task(id) {
                Some(blocker) => Item::new(blocker.task.label(), blocker.status.label(), pick),
                None => Item::new(id.to_text(), "missing", pick),
            });
        }
        self.offer(
            format!("Remove a blocker from {}", node.task.label()),
            items,
        );
        Some(())
    }

    pub(super) fn confirm_reopening(&mut self) -> Option<()> {
        let (team, node) = self.task_in_view()?;
        let owner = node.task.owner.as_ref().and_then(|name| team.member(name));
        let consequences = vec![match owner {
            Some(owner) if team.can_wake(owner) => {
                format!("It becomes pending again, and {} is told.", owner.name)
            }
            _ if team.listening_lead().is_some() => {
                "It becomes pending again, and the lead is told.".to_owned()
            }
            _ => "It becomes pending again. No agent is running, so none is told.".to_owned(),
        }];
        self.confirm(
            format!("Reopen {}?", node.task.label()),
            consequences,
            decide(team.id, edit(node, TaskEdit::Reopen)),
        );
        Some(())
    }

    pub(super) fn confirm_cancelling(&mut self) -> Option<()> {
        let (team, node) = self.task_in_view()?;
        let consequence = "It no longer blocks other tasks. No running agent is stopped.";
        self.confirm(
            format!("Cancel {}?", node.task.label()),
            vec![consequence.to_owned()],
            decide(team.id, edit(node, TaskEdit::Cancel)),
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
            vec!["Any agent can then complete it, or go past it.".to_owned()],
            effect,
        );
        None
    }
}
