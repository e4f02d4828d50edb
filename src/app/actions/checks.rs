//! Running, adding and removing the person's checks, and passing a gate over them.

use std::sync::Arc;

use crate::app::dialog::{Alternatives, Purpose};
use crate::app::picker::{Item, Pick};
use crate::app::{Confirm, Dialog, Effect, Previewed, Reading, Row, State, Subject};
use crate::insight;
use crate::model::{
    Check, CheckCommand, CheckName, CheckReply, Decision, Gate, GateId, Route, Team, TeamId, Text,
};

/// Something on screen that shows whether a team's checks are stale.
#[derive(PartialEq)]
pub(in crate::app) struct EvidenceInView {
    pub team: TeamId,
    gate: Option<GateId>,
    is_open: bool,
}

impl State {
    /// What is open or selected may be another team's than the one on screen.
    pub(in crate::app) fn team_for_checks(&self) -> Option<&Arc<Team>> {
        match (self.row_in_view(), self.gate_in_view()) {
            (Some(Row::Checks(team)), _) => self.team_by_id(*team),
            (_, Some((team, _))) => Some(team),
            _ => self.team(),
        }
    }

    pub(in crate::app) fn evidence_in_view(&self) -> Option<EvidenceInView> {
        let (team, gate) = match self.row_in_view() {
            Some(Row::Checks(team)) => (self.team_by_id(*team)?, None),
            _ => {
                let (team, gate) = self.gate_in_view().or_else(|| self.previewed_gate())?;
                (team, Some(gate.id.clone()))
            }
        };
        if team.checks.states.is_empty() {
            return None;
        }
        Some(EvidenceInView {
            team: team.id,
            gate,
            is_open: self.reading.is_some(),
        })
    }

    fn previewed_gate(&self) -> Option<(&Arc<Team>, &Arc<Gate>)> {
        if self.reading.is_none()
            && let Some(Previewed::Request(team, request)) = &self.preview.subject
            && let Route::Gate(id) = &request.route
        {
            let team = self.team_by_id(*team)?;
            return Some((team, team.gate(id)?));
        }
        None
    }

    pub(super) fn show_checks(&mut self) -> Option<()> {
        let page = Subject::Row(Row::Checks(self.team_for_checks()?.id));
        self.reading = Some(Reading::new(page));
        Some(())
    }

    /// With no checks to run, this offers to add one.
    pub(super) fn run_checks(&mut self) -> Option<Effect> {
        let team = self.team_for_checks()?.clone();
        if team.checks.problem.is_some() {
            self.show_checks()?;
            return None;
        }
        if team.checks.states.is_empty() {
            return self.suggest_checks();
        }
        if self.reading.is_none() {
            self.show_checks()?;
        } else if self.evidence_in_view().is_none() {
            self.show_toast("The checks are starting.");
        }
        Some(Effect::Checks(team.id, CheckCommand::Run))
    }

    pub(super) fn suggest_checks(&self) -> Option<Effect> {
        Some(Effect::Checks(
            self.team_for_checks()?.id,
            CheckCommand::Suggest,
        ))
    }

    pub(super) fn pick_check_to_remove(&mut self) -> Option<()> {
        let team = self.team_for_checks()?;
        let mut items = Vec::new();
        for state in team.checks.in_project() {
            let check = &state.check;
            let pick = Pick::RemoveCheck(team.id, check.name.clone());
            items.push(Item::new(
                check.name.to_text(),
                &*check.command_text(),
                pick,
            ));
        }
        self.offer("Remove a check", items);
        Some(())
    }

    pub(in crate::app) fn handle_check_reply(&mut self, reply: CheckReply) {
        match reply {
            CheckReply::Suggested(team, suggestions) => {
                // The person may have begun something else meanwhile.
                if self.dialog.is_none() {
                    self.offer_checks(team, suggestions);
                }
            }
            CheckReply::Added(name) => {
                let key = self.keymap.first("run-checks");
                self.show_toast(format!("Added the check {name}. {key} runs it now."));
            }
            CheckReply::Removed(name) => self.show_toast(format!("Removed the check {name}.")),
            CheckReply::InDoubt(pass) => {
                if self.dialog.is_some() || !self.ask_before_passing(&pass) {
                    self.show_error(
                        "The gate was not passed: files have changed since its checks \
                         ran. Run them again.",
                    );
                }
            }
            CheckReply::Failed(cause) => self.show_error(format!("Checks: {cause}.")),
        }
    }

    fn offer_checks(&mut self, team: TeamId, suggestions: Vec<Check>) {
        if suggestions.is_empty() {
            self.open_note(team, Purpose::CheckCommand);
            return;
        }
        let mut items = Vec::new();
        for check in suggestions {
            let command = check.command_text();
            let pick = Pick::AddCheck(team, check);
            items.push(Item::new(command, "suggested", pick));
        }
        let own = Pick::Write(team, Purpose::CheckCommand);
        items.push(Item::new("Another command…", "", own));
        self.offer("Add a check: a command that must pass", items);
    }

    pub(super) fn add_typed_check(&mut self, team: TeamId, command: &str) -> Option<Effect> {
        let checks = &self.team_by_id(team)?.checks;
        let is_taken = |name: &str| checks.in_project().any(|state| state.check.name == name);
        let check = Check::new(&name_for(command, is_taken), command.trim());
        self.confirm_adding_check(team, check)?;
        None
    }

    pub(super) fn confirm_adding_check(&mut self, team: TeamId, check: Check) -> Option<()> {
        let project = self.team_by_id(team)?.checks.project.as_ref()?;
        let project = Text::line(&project.to_string_lossy());
        let consequences = vec![
            format!("$ {}", check.command_text()),
            format!("It runs in {project} {}.", check.on.occasions()),
            Check::WARNING.to_owned(),
        ];
        let title = format!("Add the check {}?", check.name);
        let effect = Effect::Checks(team, CheckCommand::Add(check.clone()));
        let mut confirm = Confirm::new(title, consequences, Some(effect));
        confirm.alternatives = Some(Alternatives::Check { team, check });
        self.dialog = Some(Dialog::Confirm(Box::new(confirm)));
        Some(())
    }

    pub(super) fn confirm_removing_check(&mut self, team: TeamId, name: CheckName) {
        self.confirm(
            format!("Remove the check {name}?"),
            vec!["Agents can then complete their work without passing it.".to_owned()],
            Effect::Checks(team, CheckCommand::Remove(name)),
        );
    }

    /// The engine takes a last look at the files, since they can change with nobody's knowledge.
    pub(super) fn pass_gate(&mut self, pass: Decision) -> Option<Effect> {
        if self.ask_before_passing(&pass) {
            return None;
        }
        let has_checks = !self.team_by_id(pass.team)?.checks.states.is_empty();
        match self.send_decision(pass) {
            Effect::Decide(Decision { team, act }) if has_checks => {
                Some(Effect::Checks(team, CheckCommand::PassIfUnchanged(act)))
            }
            effect => Some(effect),
        }
    }

    /// Says whether there was any doubt to ask about.
    pub(super) fn ask_before_passing(&mut self, pass: &Decision) -> bool {
        let team = self.team_by_id(pass.team);
        let doubts = team
            .map(|team| insight::doubts_about_passing(team, &pass.act))
            .unwrap_or_default();
        if doubts.is_empty() {
            return false;
        }
        self.confirm(
            insight::question_about_passing(&pass.act),
            doubts,
            Effect::Decide(pass.clone()),
        );
        true
    }
}

/// A name made of a command's first words, such as `npm-run-lint`.
fn name_for(command: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let words = command.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(3).collect();
    let mut stem: String = words.join("-").chars().take(30).collect();
    if stem.is_empty() {
        stem = "check".to_owned();
    }
    let mut name = stem.clone();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_command_gets_a_name_that_no_check_has() {
        let is_taken = |name: &str| name == "make-test";
        assert_eq!(name_for("npm run lint -- --fix", is_taken), "npm-run-lint");
        assert_eq!(name_for(" make test", is_taken), "make-test-2");
        assert_eq!(name_for(":", is_taken), "check");
    }
}
