//! What is special to the client's prompts: rules, modes, identical prompts, and moving on to the next.

use crate::app::{Effect, Pane, RequestVersion, Row, State};
use crate::model::{Act, Decision, Grant, Request, RequestKind, RuleScope, count};
use crate::rules::act::covered_by_rule;

impl State {
    /// The mode with this number, counting from 1, among those that the request in view offers.
    pub(super) fn mode_numbered(&self, number: usize) -> Option<Grant> {
        let (_, request) = self.request()?;
        let mode = request.details.modes.get(number.checked_sub(1)?)?;
        Some(Grant::Mode(mode.name.clone()))
    }

    /// Has an answer cover the identical prompts that were on screen with its request for long enough.
    pub(super) fn add_identical_prompts(&self, decision: &mut Decision) {
        let Act::Answer {
            request, identical, ..
        } = &mut decision.act
        else {
            return;
        };
        let row = Row::Request(decision.team, request.clone());
        let Some((team, request)) = self.request_in(&row) else {
            return;
        };
        for other in team.identical_to(request) {
            let version = RequestVersion::new(team.id, other);
            if self
                .guard
                .has_been_listed(version, self.keyboard.pressed_at)
            {
                identical.push(other.id.clone());
            }
        }
    }

    /// What a person must know before a rule is added, a paragraph each.
    pub(super) fn rule_consequences(&self, decision: &Decision) -> Vec<String> {
        let Act::Answer {
            request,
            grant: Some(Grant::Rule(scope)),
            ..
        } = &decision.act
        else {
            return Vec::new();
        };
        let row = Row::Request(decision.team, request.clone());
        let Some((team, request)) = self.request_in(&row) else {
            return Vec::new();
        };
        let Some(rule) = &request.details.rule else {
            return Vec::new();
        };
        let mut paragraphs = vec![match scope {
            RuleScope::Session => {
                "For the rest of this session, Claude Code will not ask you about:".to_owned()
            }
            RuleScope::Project => {
                "In this project, from now on, Claude Code will not ask you about:".to_owned()
            }
        }];
        paragraphs.extend(rule.entries.iter().map(ToString::to_string));
        let covered = covered_by_rule(team, request).len();
        if covered > 0 {
            paragraphs.push(format!(
                "This also allows {}.",
                count(covered, "other waiting prompt")
            ));
        }
        paragraphs.push(format!("{}.", rule.removal(*scope)));
        paragraphs
    }

    /// A rule for the project outlasts the session, so it is always confirmed.
    pub(super) fn confirm_or_send(&mut self, decision: Decision) -> Option<Effect> {
        let is_for_project = matches!(
            decision.act,
            Act::Answer {
                grant: Some(Grant::Rule(RuleScope::Project)),
                ..
            }
        );
        if !is_for_project {
            return Some(self.send_decision(decision));
        }
        let consequences = self.rule_consequences(&decision);
        self.confirm(
            "Always allow this in the project?",
            consequences,
            Effect::Decide(decision),
        );
        None
    }

    /// Notes where in the queue a permission is that has just been answered.
    pub(super) fn remember_answered_prompt(&mut self, decision: &Decision) {
        let Act::Answer { request, .. } = &decision.act else {
            return;
        };
        let row = Row::Request(decision.team, request.clone());
        if self.is_prompt_row(&row) {
            let rows = &self[Pane::Needs].rows;
            self.keyboard.answered_row = rows.iter().position(|other| *other == row);
        }
    }

    /// Once a permission has been answered, and until the next key, an empty selection goes to the
    /// next permission. It never goes to a plan, which the same key would approve.
    pub(in crate::app) fn select_next_prompt(&mut self) {
        let queue = &self[Pane::Needs];
        let Some(position) = self.keyboard.answered_row else {
            return;
        };
        if queue.selected.is_some() {
            return;
        }
        let (before, after) = queue.rows.split_at(position.min(queue.rows.len()));
        let next = after
            .iter()
            .chain(before)
            .find(|row| self.is_prompt_row(row));
        self[Pane::Needs].selected = next.cloned();
    }

    fn is_prompt_row(&self, row: &Row) -> bool {
        self.request_in(row)
            .is_some_and(|(_, request)| is_held_permission(request))
    }

    /// Whether the queue has the focus, and a permission that can be answered is selected in it.
    pub fn has_prompt_selected(&self) -> bool {
        let selected = self[Pane::Needs].selected.as_ref();
        self.focus == Pane::Needs && selected.is_some_and(|row| self.is_prompt_row(row))
    }
}

fn is_held_permission(request: &Request) -> bool {
    request.kind == RequestKind::Permission && request.is_held()
}
