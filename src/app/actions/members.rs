//! Writing to members, pausing them and shutting them down.

use strum::VariantArray;

use super::decide;
use crate::app::dialog::{Ladder, Purpose};
use crate::app::picker::{Item, Pick};
use crate::app::subject::is_halted;
use crate::app::{Confirm, Dialog, Effect, State, shutdown_warning};
use crate::insight;
use crate::model::{Act, AgentName, Audience, Member, Step, TeamId};

impl State {
    /// Acts on the member in view, or asks which.
    fn with_member(
        &mut self,
        title: &str,
        suits: fn(&Member) -> bool,
        pick: impl Fn(TeamId, &Member) -> Pick,
    ) -> Option<Effect> {
        let team = match self.member_in_view() {
            Some((team, member)) if team.can_reach(member) && suits(member) => {
                return self.take(pick(team.id, member));
            }
            // An open request may be another team's, whose members can have the same names.
            _ if let (Some(_), Some((team, _))) = (&self.reading, self.request()) => team,
            _ => self.team()?,
        };
        let mut items = Vec::new();
        for member in &team.members {
            if team.can_reach(member) && suits(member) {
                let pick = pick(team.id, member);
                items.push(Item::new(member.name.to_text(), member.state.name(), pick));
            }
        }
        self.offer(title, items);
        None
    }

    pub(super) fn message_member(&mut self, urgent: bool) -> Option<Effect> {
        let write = |team, member: &Member| {
            Pick::Write(
                team,
                Purpose::Send {
                    to: Audience::One(member.name.clone()),
                    urgent,
                },
            )
        };
        self.with_member("Message whom?", |_| true, write)
    }

    /// To the same member, or if it has left, to the lead.
    pub(super) fn send_again(&mut self) -> Option<()> {
        let (team, failed) = (self.team()?, self.undelivered()?);
        let member = failed
            .to
            .as_ref()
            .and_then(|name| team.member(name))
            .filter(|member| member.is_present())
            .or(team.lead())?;
        let (team, text, to) = (
            team.id,
            failed.text.to_string(),
            Audience::One(member.name.clone()),
        );
        self.write_from(team, Purpose::Send { to, urgent: false }, &text);
        Some(())
    }

    pub(super) fn pause_member(&mut self) -> Option<Effect> {
        self.with_member(
            "Pause or resume whom?",
            |_| true,
            |team, member| {
                let who = Audience::One(member.name.clone());
                let act = if is_halted(member) {
                    Act::Resume { who }
                } else {
                    Act::Pause {
                        who,
                        reason: String::new(),
                    }
                };
                Pick::Decide(team, act)
            },
        )
    }

    pub(super) fn pause_all(&mut self) -> Option<Effect> {
        let team = self.team()?;
        if !team.is_paused() {
            self.write(team.id, Purpose::StopTheLine);
            return None;
        }
        let consequences = vec![
            "Everyone who is paused or stopped carries on. No permission is granted by this."
                .to_owned(),
        ];
        self.confirm(
            "Resume everyone?",
            consequences,
            decide(team.id, Act::Resume { who: Audience::All }),
        );
        None
    }

    pub(super) fn replace_member(&mut self) -> Option<Effect> {
        self.with_member(
            "Replace whom?",
            |member| !member.is_lead,
            |team, member| Pick::Replace(team, member.name.clone()),
        )
    }

    pub(super) fn confirm_replacing(&mut self, team: TeamId, member: AgentName) {
        let consequences = vec![format!(
            "The lead is asked to remove {member}, and to give its tasks to a new teammate. Whether it does is up to the lead."
        )];
        self.confirm(
            format!("Replace {member}?"),
            consequences,
            decide(team, Act::Replace { member }),
        );
    }

    pub(super) fn shut_member_down(&mut self) -> Option<Effect> {
        self.with_member(
            "Shut down whom?",
            |member| !member.is_lead,
            |team, member| Pick::ShutDown(team, member.name.clone()),
        )
    }

    /// With no `step`, offers the one after whatever has already been tried.
    pub(super) fn offer_shutdown(
        &mut self,
        id: TeamId,
        who: Audience,
        step: Option<Step>,
    ) -> Option<()> {
        let team = self.team_with(id)?;
        let step = step.unwrap_or_else(|| insight::next_step(team, &who));
        let members = insight::targets(team, &who, step);
        let names: Vec<AgentName> = members.iter().map(|member| member.name.clone()).collect();
        let whole = who == Audience::All;
        let verb = if step == Step::Ask {
            "Shut down"
        } else {
            step.name()
        };
        let title = match (&who, step) {
            (Audience::One(name), _) => format!("{verb} {name}?"),
            (Audience::All, Step::End) if !team.has_lost_its_lead() => {
                format!("End the lead, and with it all of {}?", team.name)
            }
            (Audience::All, _) if names.is_empty() => format!("{verb} {}?", team.name),
            (Audience::All, _) => format!("{verb} all {} teammates of {}?", names.len(), team.name),
        };
        let confirm = match insight::obstacle(team, &members, step, whole) {
            Some(obstacle) => Confirm::new(
                title,
                vec![format!("This is not possible: {obstacle}.")],
                None,
            ),
            None => Confirm {
                password: (step == Step::End)
                    .then(|| who.member().map_or(team.name.clone(), AgentName::to_text)),
                ..Confirm::new(
                    title,
                    shutdown_warning(team, &names, step, whole),
                    Some(decide(
                        id,
                        Act::Shutdown {
                            members: names,
                            step,
                            whole,
                        },
                    )),
                )
            },
        };
        self.dialog = Some(Dialog::Confirm(Confirm {
            ladder: Some(Ladder {
                team: id,
                who,
                step,
            }),
            ..confirm
        }));
        Some(())
    }

    pub(super) fn offer_next_step(&mut self) -> Option<()> {
        let Some(Dialog::Confirm(Confirm {
            ladder: Some(Ladder { team, who, step }),
            ..
        })) = &self.dialog
        else {
            return None;
        };
        self.offer_shutdown(
            *team,
            who.clone(),
            Some(Step::VARIANTS[(*step as usize + 1) % Step::VARIANTS.len()]),
        )
    }
}
