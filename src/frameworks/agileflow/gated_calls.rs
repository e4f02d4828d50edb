//! The completions that wait for the person as validator. AgileFlow's own hook lets them through
//! under Claude Code, whose payload names neither the agent nor the story as it expects.

use std::collections::BTreeSet;

use super::bus_line::BusLine;
use super::gates::GateEvaluator;
use super::names::identity;
use super::record::VALIDATOR;
use crate::clients::claude::LEAD;
use crate::model::{AgentName, Choice, Gate, GatedCall, GatedCalls, HUMAN};

impl GateEvaluator<'_> {
    pub(super) fn validator_calls(self) -> GatedCalls {
        let roles = self.roles_validated_by_person();
        if roles.is_empty() || !self.team.needs_validator() {
            return GatedCalls::default();
        }
        let mut agents = Vec::new();
        for role in &roles {
            for prefix in ["", "agileflow-", "AG-"] {
                agents.push(AgentName::from(format!("{prefix}{role}")));
            }
        }
        let mut ids = BTreeSet::new();
        for task in self.backlog.tasks() {
            let role = task.owner.as_deref().map(identity);
            if task.status.is_open() && role.is_some_and(|role| roles.contains(&role)) {
                ids.insert(task.id.clone());
            }
        }
        let ids = ids.into_iter().collect();
        GatedCalls {
            list: vec![GatedCall::Completion { agents, ids }],
            is_required: true,
        }
    }

    fn roles_validated_by_person(self) -> BTreeSet<String> {
        let mut paired = BTreeSet::new();
        let mut roles = BTreeSet::new();
        // The earlier settings override the later.
        for settings in self.team.settings() {
            for (builder, validator) in &settings.validators {
                if paired.insert(builder) && validator.as_str() == HUMAN {
                    roles.insert(identity(builder));
                }
            }
        }
        roles
    }

    /// The line for a verdict on a task that the hook has stopped, under AgileFlow's id if it has one.
    pub(super) fn stopped_task_verdict(self, gate: &Gate, choice: &Choice, note: &str) -> BusLine {
        let known = gate.work.iter().find(|id| self.task(id).is_some());
        let id = known.or(gate.task.as_ref()).map(|id| id.as_str());
        BusLine::gate_verdict(VALIDATOR, LEAD, id, choice, note)
    }
}
