//! The gate on a task's completion, where only the builder's named validator counts.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::checks::Outcome;
use super::gates::Judge;
use super::layout::METADATA;
use super::names::identity;
use super::record::VALIDATOR;
use crate::files::quoted;
use crate::model::{
    Choice, Criterion, Gate, GateStatus, HUMAN, Route, Task, TaskStatus, Text, is_person, listed,
};

const BUILT_IN: [(&str, &str); 3] = [
    ("agileflow-api", "agileflow-api-validator"),
    ("agileflow-ui", "agileflow-ui-validator"),
    ("agileflow-database", "agileflow-schema-validator"),
];

/// How many of the bus's last records the gate searches for an approval.
const WINDOW: u64 = 100;

const NOT_YOU: &str = "AgileFlow ignores this: only the builder's named validator counts. To be that, set \
    \"validation_pairs\": {\"<builder>\": \"human\"} in docs/00-meta/agileflow-metadata.json.";
const UNREAD: &str =
    "AgileFlow ignores this: its gate reads only docs/, and the docs folder has been renamed.";
const WHILE_RECENT: &str =
    "AgileFlow's gate accepts it while it is among the last 100 lines of the bus.";
const NO_VETO: &str = "AgileFlow's gate reads no rejection, so an earlier approval still counts.";

enum Duty<'a> {
    /// AgileFlow asks for no approval.
    None,
    Paired {
        builder: Text,
        validator: &'a str,
    },
    /// It asks for one, and nothing says who built the task.
    Unknown,
}

impl<'a> Judge<'a> {
    pub fn needs_validator(self) -> bool {
        self.team
            .settings()
            .any(|settings| settings.needs_validator)
    }

    fn task(self, id: &str) -> Option<&'a Task> {
        self.backlog
            .work(id)
            .map(|work| &*work.task)
            .or_else(|| self.ledger.task(id))
    }

    pub fn is_task(self, id: &str) -> bool {
        self.task(id).is_some()
    }

    pub(super) fn is_open(self, id: &str) -> bool {
        self.task(id).is_some_and(|task| task.status.is_open())
    }

    fn duty(self, task: &str) -> Duty<'a> {
        if !self.needs_validator() {
            return Duty::None;
        }
        let owner = self.task(task).and_then(|task| task.owner.as_ref());
        let Some(owner) = owner.or_else(|| self.ledger.task(task)?.owner.as_ref()) else {
            return Duty::Unknown;
        };
        let paired = |builder: Text| {
            let set = self
                .team
                .settings()
                .find_map(|settings| settings.pairs.get(&builder))
                .map(Text::as_str);
            let built_in = || {
                BUILT_IN
                    .iter()
                    .find(|(known, _)| builder == *known)
                    .map(|&(_, validator)| validator)
            };
            Some(Duty::Paired {
                validator: set.or_else(built_in)?,
                builder,
            })
        };
        let spellings = [
            format!("agileflow-{}", identity(owner)).into(),
            owner.clone(),
        ];
        spellings.into_iter().find_map(paired).unwrap_or(Duty::None)
    }

    /// Whether the gate would let a task through on this name's approval.
    fn obeys(self, name: &str, task: &str) -> bool {
        match self.duty(task) {
            Duty::None => true,
            Duty::Paired { validator, .. } => self.team.gate_reads_bus && validator == name,
            Duty::Unknown => !is_person(name),
        }
    }

    /// An agent's approval of a finished task stands, whoever has become the validator since.
    /// An open task's lapses once the gate would no longer find it.
    fn approvals(self) -> Vec<(&'a str, &'a Outcome)> {
        let is_finished = |id: &str| self.task(id).is_some_and(|task| !task.status.is_open());
        let counts = |id: &str, pass: &Outcome| {
            self.obeys(&pass.by, id) || (!is_person(&pass.by) && is_finished(id))
        };
        let mut outcomes = self.ledger.checks.outcomes(VALIDATOR, counts);
        outcomes.retain(|&(id, outcome)| {
            let is_gated = || self.is_open(id) && !matches!(self.duty(id), Duty::None);
            !(self.ledger.checks.has_lapsed(outcome, WINDOW) && is_gated())
        });
        outcomes
    }

    /// The tasks in hand that no validator has judged, by the ids that the bus uses. Those that wait
    /// for the person come before the rest, and those in review before those still being built.
    pub(super) fn awaiting(self) -> Vec<Text> {
        if !self.needs_validator() {
            return Vec::new();
        }
        let judged = self
            .approvals()
            .into_iter()
            .filter_map(|(id, _)| Some(&self.task(id)?.id));
        let judged: HashSet<&Text> = judged.collect();
        let mut ranks = BTreeMap::<(bool, bool), BTreeSet<&Text>>::new();
        for account in self
            .backlog
            .tasks()
            .map(|task| &**task)
            .chain(self.ledger.tasks())
        {
            let task = self.task(&account.id).unwrap_or(account);
            let id = task.aliases.first().unwrap_or(&task.id);
            let is_in_hand = matches!(
                account.status,
                TaskStatus::InProgress | TaskStatus::InReview
            ) || self.ledger.checks.has(VALIDATOR, &account.id);
            if is_in_hand
                && task.status.is_open()
                && !judged.contains(&task.id)
                && let Duty::Paired { validator, .. } = self.duty(id)
            {
                ranks
                    .entry((validator == HUMAN, task.status == TaskStatus::InReview))
                    .or_default()
                    .insert(id);
            }
        }
        ranks
            .pop_last()
            .into_iter()
            .flat_map(|(_, ids)| ids)
            .cloned()
            .collect()
    }

    pub(super) fn validator_gate(self) -> Option<Gate> {
        let mut gate = self.gate(VALIDATOR, &self.approvals(), None);
        let run = self
            .team
            .session()
            .and_then(|session| session.completion.as_ref());
        let run = run.filter(|run| self.ledger.checks.is_current(run.time));
        let is_refusing = run.is_some_and(|run| {
            run.is_blocked && gate.results.iter().all(|result| result.time < run.time)
        });
        if !(self.needs_validator()
            || is_refusing
            || self.ledger.checks.gates().any(|name| name == VALIDATOR))
        {
            return None;
        }
        let (awaiting, subjects) = (self.awaiting(), self.subjects(&gate, &Choice::Pass));
        let is_in_review = |id: &Text| {
            self.task(id)
                .is_some_and(|task| task.status == TaskStatus::InReview)
        };
        let is_begun = |id: &Text| {
            let mut ids = [id].into_iter().chain(self.task(id).map(|task| &task.id));
            self.obeys(HUMAN, id) || ids.any(|id| self.ledger.checks.has(VALIDATOR, id))
        };
        gate.status = match gate.status {
            GateStatus::Failed => GateStatus::Failed,
            _ if is_refusing || awaiting.iter().any(is_in_review) => GateStatus::Ready,
            _ if awaiting.iter().any(is_begun) => GateStatus::Pending,
            status => status,
        };
        let criterion = |id: &Text| {
            Some(Criterion {
                text: format!("{} is approved", self.task(id)?.label()).into(),
                met: None,
            })
        };
        gate.criteria = awaiting.iter().filter_map(criterion).collect();
        let last_run = run
            .and_then(|run| run.note.as_ref())
            .map(|note| format!("The TaskCompleted hook last said: {note}."));
        let effect = if gate.results.is_empty() && awaiting.is_empty() {
            gate.route = Route::Nowhere("no task is waiting for a validator");
            None
        } else {
            self.validator_warning(&subjects)
                .map(|warning| warning.to_string())
        };
        gate.about = Vec::from_iter(effect.into_iter().chain(last_run))
            .join("\n\n")
            .into();
        Some(gate)
    }

    pub(super) fn validator_warning(self, tasks: &[Text]) -> Option<Text> {
        let (mut others, mut is_obeyed) = (BTreeMap::new(), false);
        for task in tasks {
            match self.duty(task) {
                Duty::None => {}
                _ if !self.team.gate_reads_bus => return Some(UNREAD.into()),
                Duty::Paired {
                    validator: HUMAN, ..
                } => is_obeyed = true,
                Duty::Paired { builder, validator } => _ = others.insert(builder, validator),
                Duty::Unknown => _ = others.insert("<builder>".into(), "the builder's validator"),
            }
        }
        let scope = format!("A verdict is for {}.", listed(tasks));
        if others.is_empty() {
            return is_obeyed
                .then(|| format!("{scope} You are the named validator. {WHILE_RECENT}").into());
        }
        let validators = Vec::from_iter(others.values().copied()).join(" or ");
        let pairs = Vec::from_iter(
            others
                .keys()
                .map(|builder| format!("{}: \"{HUMAN}\"", quoted(builder))),
        );
        let warning = format!(
            "{scope} **AgileFlow ignores yours**: only {validators} counts. To be the validator, set \
             `\"validation_pairs\": {{{}}}` in `{METADATA}`.",
            pairs.join(", ")
        );
        Some(warning.into())
    }

    pub(super) fn validator_caveat(self, tasks: &[Text], choice: &Choice) -> Option<&'static str> {
        let is_gated = tasks
            .iter()
            .any(|task| !matches!(self.duty(task), Duty::None));
        is_gated.then_some(match choice {
            _ if !self.team.gate_reads_bus => UNREAD,
            _ if !tasks.iter().all(|task| self.obeys(HUMAN, task)) => NOT_YOU,
            Choice::Fail => NO_VETO,
            _ => WHILE_RECENT,
        })
    }
}
