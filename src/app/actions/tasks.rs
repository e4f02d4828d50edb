//! Changing tasks and holding gates.

use super::decide;
use crate::app::picker::{Item, Pick};
use crate::app::{Effect, State};
use crate::model::{Act, MemberState, Placed, TaskEdit, Team};

fn edit(placed: &Placed, edit: TaskEdit) -> Act {
    Act::EditTask {
        task: placed.task.id.clone(),
        edits: vec![edit],
    }
}

fn pick(team: &Team, placed: &Placed, change: TaskEdit) -> Pick {
    Pick::Decide(team.id, edit(placed, change))
}

impl State {
    pub(super) fn pick_owner(&mut self) -> Option<()> {
        let (team, task) = self
            .task_in_view()
            .map(|(team, placed)| (team.clone(), placed.task.id.clone()))?;
        self.pick_owner_of(&team, team.graph.task(&task)?);
        Some(())
    }

    /// Those with nothing to do come first.
    pub(super) fn pick_owner_of(&mut self, team: &Team, placed: &Placed) {
        let mut others: Vec<_> = team
            .members
            .iter()
            .filter(|member| {
                member.is_present() && Some(&member.name) != placed.task.owner.as_ref()
            })
            .collect();
        others.sort_by_key(|member| (member.is_lead, member.state != MemberState::Idle));
        let items = others.iter().map(|member| {
            Item::new(
                member.name.clone(),
                member.state.name(),
                pick(team, placed, TaskEdit::Owner(member.name.clone())),
            )
        });
        self.offer(format!("Give {} to", placed.task.label()), items.collect());
    }

    pub(super) fn pick_blocker(&mut self) -> Option<()> {
        let (team, placed) = self.task_in_view()?;
        let is_candidate = |other: &&Placed| {
            other.status.is_open()
                && other.task.id != placed.task.id
                && !placed.task.blocked_by.contains(&other.task.id)
        };
        let item = |other: &Placed| {
            Item::new(
                other.task.label(),
                other.status.label(),
                pick(team, placed, TaskEdit::BlockOn(other.task.id.clone())),
            )
        };
        self.offer(
            format!("Make {} wait for", placed.task.label()),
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
        let (team, placed) = self.task_in_view()?;
        let items = placed.task.blocked_by.iter().map(|id| {
            let (name, status) = team
                .graph
                .task(id)
                .map_or((id.clone(), "missing"), |other| {
                    (other.task.label().into(), other.status.label())
                });
            Item::new(
                name,
                status,
                pick(team, placed, TaskEdit::Unblock(id.clone())),
            )
        });
        self.offer(
            format!("Make {} stop waiting for", placed.task.label()),
            items.collect(),
        );
        Some(())
    }

    pub(super) fn confirm_reopening(&mut self) -> Option<()> {
        let (team, placed) = self.task_in_view()?;
        let consequences = vec![format!(
            "It becomes pending again, and {} is told.",
            placed.task.owner.as_deref().unwrap_or("the lead")
        )];
        self.confirm(
            format!("Reopen {}?", placed.task.label()),
            consequences,
            decide(team.id, edit(placed, TaskEdit::Reopen)),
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
