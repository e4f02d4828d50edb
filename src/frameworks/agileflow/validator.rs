//! The gate on a task's completion. AgileFlow pairs each builder, the agent that does a task, with
//! a validator, and accepts an approval only from that validator.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::checks::Outcome;
use super::gates::GateEvaluator;
use super::layout::METADATA;
use super::names::identity;
use super::record::VALIDATOR;
use super::session::HookRun;
use crate::files::quoted;
use crate::model::{
    AgentName, Choice, Criterion, Gate, GateStatus, HUMAN, Route, TaskId, TaskStatus, Text,
    is_person, listed,
};

/// The builders that AgileFlow pairs with a validator unless the settings say otherwise.
const BUILT_IN_PAIRS: [(&str, &str); 3] = [
    ("agileflow-api", "agileflow-api-validator"),
    ("agileflow-ui", "agileflow-ui-validator"),
    ("agileflow-database", "agileflow-schema-validator"),
];

/// How many of the bus's last records AgileFlow's gate searches for an approval.
const SEARCHED_RECORDS: u64 = 100;

const NOT_THE_VALIDATOR: &str = "AgileFlow ignores this: only the builder's named validator counts. \
    To be that, set \"validation_pairs\": {\"<builder>\": \"human\"} in \
    docs/00-meta/agileflow-metadata.json.";
const DOCS_RENAMED: &str =
    "AgileFlow ignores this: its gate reads only docs/, and the docs folder has been renamed.";
const APPROVAL_EXPIRES: &str =
    "AgileFlow's gate accepts it while it is among the last 100 lines of the bus.";
const REJECTION_IS_IGNORED: &str =
    "AgileFlow's gate reads no rejection, so an earlier approval still counts.";

/// Whose approval AgileFlow wants before a task may complete.
enum Approval<'a> {
    NotNeeded,
    From {
        validator: &'a str,
        builder: AgentName,
    },
    /// An approval is needed, but nothing says who built the task.
    FromUnknown,
}

impl<'a> GateEvaluator<'a> {
    /// The validator's gate, or `None` when the project has no sign of one.
    pub(super) fn validator_gate(self) -> Option<Gate> {
        let mut gate = self.gate_from(VALIDATOR, &self.validator_outcomes(), None);
        let hook_run = self.completion_run();
        let hook_is_refusing = hook_run.is_some_and(|run| {
            run.is_blocked && gate.results.iter().all(|result| result.time < run.time)
        });
        let is_on_bus = self.bus.checks.gate_names().any(|name| name == VALIDATOR);
        if !self.team.needs_validator() && !hook_is_refusing && !is_on_bus {
            return None;
        }

        let awaiting = self.tasks_awaiting_approval();
        if gate.status != GateStatus::Failed {
            if hook_is_refusing || awaiting.iter().any(|id| self.is_in_review(id)) {
                gate.status = GateStatus::Ready;
            } else if awaiting.iter().any(|id| self.keeps_gate_pending(id)) {
                gate.status = GateStatus::Pending;
            }
        }
        for task in awaiting.iter().filter_map(|id| self.task(id)) {
            gate.criteria.push(Criterion {
                text: format!("{} is approved", task.label()).into(),
                met: None,
            });
        }

        let mut paragraphs = Vec::new();
        if gate.results.is_empty() && awaiting.is_empty() {
            gate.route = Route::Nowhere("no task is waiting for a validator");
        } else {
            let subjects = self.verdict_subjects(VALIDATOR, &Choice::Pass);
            if let Some(warning) = self.validator_warning(&subjects) {
                paragraphs.push(warning.to_string());
            }
        }
        if let Some(note) = hook_run.and_then(|run| run.note.as_ref()) {
            paragraphs.push(format!("The TaskCompleted hook last said: {note}."));
        }
        gate.about = paragraphs.join("\n\n").into();
        Some(gate)
    }

    /// The latest run of the `TaskCompleted` hook, unless it was an earlier team's.
    fn completion_run(self) -> Option<&'a HookRun> {
        let run = self.team.session()?.completion_run.as_ref()?;
        self.bus.checks.is_current(run.time).then_some(run)
    }

    fn is_in_review(self, id: &str) -> bool {
        self.task(id)
            .is_some_and(|task| task.status == TaskStatus::InReview)
    }

    /// Whether a task that awaits approval stops the gate from showing as passed. It does when the
    /// person is its validator, or when it has had a verdict that no longer counts.
    fn keeps_gate_pending(self, id: &str) -> bool {
        let has_verdict = |id: &str| self.bus.checks.has_result(VALIDATOR, id);
        self.accepts_approval(HUMAN, id)
            || has_verdict(id)
            || self.task(id).is_some_and(|task| has_verdict(&task.id))
    }

    fn approval_for(self, task_id: &str) -> Approval<'a> {
        if !self.team.needs_validator() {
            return Approval::NotNeeded;
        }
        let Some(owner) = self.owner_of(task_id) else {
            return Approval::FromUnknown;
        };
        let full_name = AgentName::from(format!("agileflow-{}", identity(owner)));
        for builder in [full_name, owner.clone()] {
            if let Some(validator) = self.validator_of(&builder) {
                return Approval::From { validator, builder };
            }
        }
        Approval::NotNeeded
    }

    /// The owner in the backlog, or else the agent that the bus shows working on the task.
    fn owner_of(self, task_id: &str) -> Option<&'a AgentName> {
        if let Some(owner) = &self.task(task_id)?.owner {
            return Some(owner);
        }
        self.bus.task(task_id)?.owner.as_ref()
    }

    fn validator_of(self, builder: &str) -> Option<&'a str> {
        for settings in self.team.settings() {
            if let Some(validator) = settings.validators.get(builder) {
                return Some(validator);
            }
        }
        let (_, validator) = BUILT_IN_PAIRS.iter().find(|(known, _)| *known == builder)?;
        Some(validator)
    }

    fn needs_approval(self, task_id: &str) -> bool {
        !matches!(self.approval_for(task_id), Approval::NotNeeded)
    }

    /// Whether AgileFlow's gate would let a task complete on an approval by `name`.
    fn accepts_approval(self, name: &str, task_id: &str) -> bool {
        match self.approval_for(task_id) {
            Approval::NotNeeded => true,
            Approval::From { validator, .. } => self.team.gate_reads_bus && validator == name,
            Approval::FromUnknown => !is_person(name),
        }
    }

    /// Each task's latest verdict that still counts.
    pub(super) fn validator_outcomes(self) -> Vec<(&'a str, &'a Outcome)> {
        let pass_counts = |id: &str, pass: &Outcome| {
            // An agent's approval of a finished task stands, whoever has become the validator since.
            let is_finished = self.task(id).is_some_and(|task| !task.status.is_open());
            self.accepts_approval(&pass.by, id) || (is_finished && !is_person(&pass.by))
        };
        let mut outcomes = self.bus.checks.outcomes(VALIDATOR, pass_counts);
        // An open task loses its approval once AgileFlow's gate would no longer find the record.
        outcomes.retain(|&(id, outcome)| {
            let is_expired = self.bus.checks.is_expired_pass(outcome, SEARCHED_RECORDS);
            !(is_expired && self.is_open_task(id) && self.needs_approval(id))
        });
        outcomes
    }

    /// The most pressing of the started tasks that have no verdict, by the ids that the bus uses.
    /// Tasks that the person validates come before the rest, and then tasks that are in review.
    pub(super) fn tasks_awaiting_approval(self) -> Vec<TaskId> {
        if !self.team.needs_validator() {
            return Vec::new();
        }
        let with_verdict: HashSet<&TaskId> = self
            .validator_outcomes()
            .into_iter()
            .filter_map(|(id, _)| self.task(id))
            .map(|task| &task.id)
            .collect();

        let mut by_priority = BTreeMap::<(bool, bool), BTreeSet<&TaskId>>::new();
        let in_backlog = self.backlog.tasks().map(|task| &**task);
        // A task that both the backlog and the bus have counts as started if either says so.
        for reported in in_backlog.chain(self.bus.tasks()) {
            let is_started = matches!(
                reported.status,
                TaskStatus::InProgress | TaskStatus::InReview
            ) || self.bus.checks.has_result(VALIDATOR, &reported.id);
            let task = self.task(&reported.id).unwrap_or(reported);
            if !is_started || !task.status.is_open() || with_verdict.contains(&task.id) {
                continue;
            }
            let id_on_bus = task.aliases.first().unwrap_or(&task.id);
            if let Approval::From { validator, .. } = self.approval_for(id_on_bus) {
                let priority = (validator == HUMAN, task.status == TaskStatus::InReview);
                by_priority.entry(priority).or_default().insert(id_on_bus);
            }
        }
        match by_priority.pop_last() {
            Some((_, ids)) => ids.into_iter().cloned().collect(),
            None => Vec::new(),
        }
    }

    /// Says, before a verdict on these tasks, whether AgileFlow will accept it.
    pub(super) fn validator_warning(self, tasks: &[Text]) -> Option<Text> {
        if !tasks.iter().any(|task| self.needs_approval(task)) {
            return None;
        }
        if !self.team.gate_reads_bus {
            return Some(DOCS_RENAMED.into());
        }
        // Each builder whose validator is not the person, with that validator.
        let mut other_pairs = BTreeMap::new();
        for task in tasks {
            match self.approval_for(task) {
                Approval::From { validator, builder } if validator != HUMAN => {
                    other_pairs.insert(builder, validator);
                }
                Approval::FromUnknown => {
                    other_pairs.insert("<builder>".into(), "the builder's validator");
                }
                Approval::From { .. } | Approval::NotNeeded => {}
            }
        }
        let effect = if other_pairs.is_empty() {
            format!("You are the named validator. {APPROVAL_EXPIRES}")
        } else {
            how_to_become_validator(&other_pairs)
        };
        Some(format!("A verdict is for {}. {effect}", listed(tasks)).into())
    }

    /// Says, after a verdict on these tasks, what AgileFlow does with it.
    pub(super) fn validator_caveat(self, tasks: &[Text], choice: &Choice) -> Option<&'static str> {
        if !tasks.iter().any(|task| self.needs_approval(task)) {
            None
        } else if !self.team.gate_reads_bus {
            Some(DOCS_RENAMED)
        } else if !tasks.iter().all(|task| self.accepts_approval(HUMAN, task)) {
            Some(NOT_THE_VALIDATOR)
        } else if *choice == Choice::Fail {
            Some(REJECTION_IS_IGNORED)
        } else {
            Some(APPROVAL_EXPIRES)
        }
    }
}

/// `pairs` has each builder and its present validator.
fn how_to_become_validator(pairs: &BTreeMap<AgentName, &str>) -> String {
    let mut validators = Vec::new();
    let mut settings = Vec::new();
    for (builder, &validator) in pairs {
        validators.push(validator);
        settings.push(format!("{}: \"{HUMAN}\"", quoted(builder)));
    }
    format!(
        "**AgileFlow ignores yours**: only {} counts. To be the validator, set \
         `\"validation_pairs\": {{{}}}` in `{METADATA}`.",
        validators.join(" or "),
        settings.join(", ")
    )
}
