//! Remedying and dismissing alerts.

use super::decide;
use crate::app::dialog::Purpose;
use crate::app::{Effect, State};
use crate::model::{Act, Audience, Remedy, TaskEdit, TaskId};

impl State {
    pub(super) fn start_remedy(&mut self) -> Option<()> {
        let (team, alert) = self.alert_in_view()?;
        let team = team.clone();
        match alert.remedy.clone()? {
            Remedy::Write { to, draft, .. } => self.open_note_with(
                team.id,
                Purpose::Send {
                    to: Audience::One(to),
                    urgent: true,
                },
                &draft,
            ),
            Remedy::Reassign { task } => self.pick_owner_of(&team, team.graph.task(&task)?),
            Remedy::ShutDown { member } => {
                self.offer_shutdown(team.id, Audience::One(member), None)?
            }
            Remedy::Edit { label, task, edit } => {
                let name = |id: &TaskId| {
                    team.graph
                        .task(id)
                        .map_or(format!("task {id}"), |node| node.task.label())
                };
                let change = match &edit {
                    TaskEdit::BlockOn(other) => {
                        format!("{} will wait for {}", name(&task), name(other))
                    }
                    TaskEdit::Unblock(other) => {
                        format!("{} will no longer wait for {}", name(&task), name(other))
                    }
                    TaskEdit::Owner(_) | TaskEdit::Reopen | TaskEdit::Cancel => return None,
                };
                let title = format!("{}{}?", label[..1].to_uppercase(), &label[1..]);
                let consequences = vec![format!("{change}. Its owner, or else the lead, is told.")];
                self.confirm(
                    title,
                    consequences,
                    decide(
                        team.id,
                        Act::EditTask {
                            task,
                            edits: vec![edit],
                        },
                    ),
                );
            }
        }
        Some(())
    }

    pub(super) fn dismiss_alert(&mut self) -> Option<Effect> {
        let (team, alert) = self.alert_in_view()?;
        let effect = decide(
            team.id,
            Act::DismissAlert {
                alert: alert.id.clone(),
            },
        );
        self.reading = None;
        Some(effect)
    }
}
