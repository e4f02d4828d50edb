//! Writing to members, pausing them and shutting them down.

use super::decide;
use crate::app::dialog::{Alternatives, Purpose};
use crate::app::obstacles::{self, MemberRule};
use crate::app::picker::{Item, Pick};
use crate::app::subject::is_halted;
use crate::app::{Confirm, Dialog, Effect, Row, State, shutdown_warning};
use crate::model::{Act, AgentName, Audience, Member, Step, Team, TeamId};
use crate::rules::act;

impl State {
    /// Acts on the member in view if the rule allows that, and otherwise asks which member is meant.
    fn with_member(
        &mut self,
        title: &str,
        rule: MemberRule,
        pick: impl Fn(TeamId, &Member) -> Pick,
    ) -> Option<Effect> {
        if let Some((team, member)) = self.member_in_view()
            && rule(team, member).is_ok()
        {
            return self.apply_pick(pick(team.id, member));
        }
        let team = self.team_in_view()?;
        let mut items = Vec::new();
        for member in &team.members {
            if member.is_present() && rule(team, member).is_ok() {
                let pick = pick(team.id, member);
                items.push(Item::new(member.label(), member.state_name(), pick));
            }
        }
        self.offer_members(title, items);
        None
    }

    /// Those who have left come last, so that they take none of the low numbers.
    pub(super) fn offer_member_pages(&mut self) -> Option<()> {
        let team = self.team_in_view()?;
        let mut members: Vec<&Member> = team.members.iter().collect();
        members.sort_by_key(|member| !member.is_present());
        let mut items = Vec::new();
        for member in members {
            let pick = Pick::Open(Row::Member(team.id, member.name.clone()));
            items.push(Item::new(member.label(), member.state_name(), pick));
        }
        self.offer_members("Open which member?", items);
        Some(())
    }

    pub(super) fn message_member(&mut self, urgent: bool) -> Option<Effect> {
        if !urgent && self.answer_remark().is_some() {
            return None;
        }
        let write = |team, member: &Member| {
            Pick::Write(
                team,
                Purpose::Send {
                    to: Audience::One(member.name.clone()),
                    urgent,
                },
            )
        };
        self.with_member("Message whom?", act::can_message, write)
    }

    /// To the same member, or if it has left, to the lead.
    pub(super) fn send_again(&mut self) -> Option<()> {
        let team = self.team()?;
        let failed = self.undelivered()?;
        let member = match failed.to.as_ref().and_then(|name| team.member(name)) {
            Some(member) if member.is_present() => member,
            _ => team.lead()?,
        };
        let to = Audience::One(member.name.clone());
        let text = failed.text.clone();
        self.open_note_with(team.id, Purpose::Send { to, urgent: false }, &text);
        Some(())
    }

    pub(super) fn pause_member(&mut self) -> Option<Effect> {
        self.with_member(
            "Pause or resume whom?",
            obstacles::pause_rule,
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
            self.open_note(team.id, Purpose::PauseAll);
            return None;
        }
        let consequences = vec![
            "Everyone who is paused or stopped carries on. This approves no plan or permission."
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
        self.with_member("Replace whom?", obstacles::replace_rule, |team, member| {
            Pick::Replace(team, member.name.clone())
        })
    }

    /// What an agent is called inside a sentence.
    pub(super) fn mention(&self, team: TeamId, name: &AgentName) -> String {
        self.team_by_id(team)
            .map_or_else(|| name.to_string(), |team| team.mention(name))
    }

    pub(super) fn confirm_replacing(&mut self, team: TeamId, member: AgentName) {
        let name = self.mention(team, &member);
        let consequences = vec![format!(
            "The lead is asked to remove {name}, and to start another in its place with the same \
             tasks. Whether it does is up to the lead."
        )];
        self.confirm(
            format!("Replace {name}?"),
            consequences,
            decide(team, Act::Replace { member }),
        );
    }

    pub(super) fn shut_member_down(&mut self) -> Option<Effect> {
        self.with_member(
            "Shut down whom?",
            obstacles::shutdown_rule,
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
        let team = self.team_by_id(id)?;
        let step = step.unwrap_or_else(|| act::next_step(team, &who));
        let members = act::shutdown_targets(team, &who, step);
        let names: Vec<AgentName> = members.iter().map(|member| member.name.clone()).collect();
        let whole_team = who == Audience::All;
        let title = shutdown_title(team, &who, step, names.len());
        let mut confirm = match act::can_take_step(team, &members, step, whole_team) {
            Ok(()) => {
                let consequences = shutdown_warning(team, &names, step, whole_team);
                let act = Act::Shutdown {
                    members: names,
                    step,
                    whole_team,
                };
                Confirm::new(title, consequences, Some(decide(id, act)))
            }
            Err(cause) => {
                Confirm::new(title, vec![format!("This is not possible: {cause}.")], None)
            }
        };
        if step == Step::End && confirm.effect.is_some() {
            confirm.name_to_type = Some(match &who {
                Audience::One(name) => name.to_text(),
                Audience::All => team.name_to_type(),
            });
        }
        confirm.alternatives = Some(Alternatives::Shutdown {
            team: id,
            who,
            step,
        });
        self.dialog = Some(Dialog::Confirm(Box::new(confirm)));
        Some(())
    }
}

/// `targets` is how many members the step touches.
fn shutdown_title(team: &Team, who: &Audience, step: Step, targets: usize) -> String {
    let verb = match step {
        Step::Ask => "Shut down",
        Step::Stop | Step::End => step.name(),
    };
    if let Audience::One(name) = who {
        format!("{verb} {}?", team.mention(name))
    } else if step == Step::End && !team.has_lost_its_lead() {
        format!(
            "End the lead, and with it the whole team {}?",
            team.purpose()
        )
    } else if targets == 0 {
        format!("{verb} {}?", team.purpose())
    } else if targets == 2 {
        format!("{verb} both teammates of {}?", team.purpose())
    } else {
        format!("{verb} all {targets} teammates of {}?", team.purpose())
    }
}
