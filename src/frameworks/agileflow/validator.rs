//! The gate on a task's completion. AgileFlow pairs each builder, the agent that does a task, with
//! a validator, and accepts an approval only from that validator.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::checks::Outcome;
use super::gates::GateEvaluator;
use super::layout::METADATA;
use super::names::identity;
use super::record::VALIDATOR;
use super::session::HookRun;
use crate::files::quoted;
use crate::model::{
    AgentName, Choice, Criterion, Gate, GateStatus, HUMAN, Route, Task, TaskStatus, Text,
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
    "AgileFlow accepts a pass for as long as it is among the last 100 lines of its message log.";
const REJECTION_IS_IGNORED: &str =
    "AgileFlow itself ignores a rejection, so any earlier approval still counts there.";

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

/// How far a task that has no approval has got, the furthest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    HandedIn,
    Rejected,
    Started,
    /// The bus gives it to an agent, and the backlog says that it has not begun.
    Assigned,
}

/// A task that needs an approval.
struct Awaiting {
    /// The id that the bus uses.
    id: Text,
    progress: Progress,
    is_for_person: bool,
}

impl<'a> GateEvaluator<'a> {
    /// The validator's gates. A verdict is always for one task: `validator` takes the most pressing
    /// one, and each other task that the person must judge has a gate of its own.
    pub(super) fn validator_gates(self) -> Vec<Gate> {
        let (first, others) = self.awaiting_by_gate();
        let mut gates = Vec::from_iter(self.validator_gate(first.as_ref(), &others));
        let outcomes = self.validator_outcomes();
        for task in others {
            let status = match task.progress {
                Progress::HandedIn => GateStatus::Ready,
                Progress::Rejected => GateStatus::Failed,
                Progress::Started | Progress::Assigned => GateStatus::Pending,
            };
            let id = own_gate_id(&task.id).into();
            let mut gate = Gate::new(id, self.source, self.gate_name(&task.id), status);
            gate.criteria.extend(self.criterion_for(&task.id));
            for (id, outcome) in &outcomes {
                if task.id == *id {
                    gate.results.push(outcome.to_result(id));
                }
            }
            gate.work
                .extend(self.task(&task.id).map(|task| task.id.clone()));
            gate.about = self.validator_warning(&[task.id]).unwrap_or_default();
            gates.push(gate);
        }
        gates
    }

    /// The gate `validator`, or `None` when the project has no sign of one.
    fn validator_gate(self, awaiting: Option<&Awaiting>, others: &[Awaiting]) -> Option<Gate> {
        // A task that has a gate of its own has its verdict there.
        let mut outcomes = self.validator_outcomes();
        outcomes.retain(|(id, _)| others.iter().all(|other| other.id != *id));
        let mut gate = self.gate_from(VALIDATOR, &outcomes, None);
        gate.is_reused_for_each_task = true;
        let hook_run = self.completion_run();
        // The hook does not record which task it refused, so it may be one with a gate of its own.
        let may_be_about_this_gate = awaiting.is_some() || others.is_empty();
        let hook_is_refusing = hook_run.is_some_and(|run| {
            run.is_blocked
                && may_be_about_this_gate
                && gate.results.iter().all(|result| result.time < run.time)
        });
        let is_on_bus = self.bus.checks.gate_names().any(|name| name == VALIDATOR);
        if !self.team.needs_validator() && !hook_is_refusing && !is_on_bus {
            return None;
        }

        if gate.status != GateStatus::Failed {
            if hook_is_refusing || awaiting.is_some_and(|task| task.progress == Progress::HandedIn)
            {
                gate.status = GateStatus::Ready;
            } else if awaiting.is_some_and(|task| self.keeps_gate_pending(&task.id)) {
                gate.status = GateStatus::Pending;
            }
        }
        if let Some(task) = awaiting
            && task.progress != Progress::Rejected
        {
            gate.criteria.extend(self.criterion_for(&task.id));
        }

        let mut paragraphs = Vec::new();
        let subject = awaiting.map(|task| task.id.clone());
        if let Some(subject) = subject.or_else(|| self.last_approved()) {
            gate.name = self.gate_name(&subject);
            gate.work
                .extend(self.task(&subject).map(|task| task.id.clone()));
            if let Some(warning) = self.validator_warning(&[subject]) {
                paragraphs.push(warning.to_string());
            }
        } else {
            gate.route = Route::Nowhere("no task is waiting for a validator");
        }
        if let Some(note) = hook_run.and_then(|run| run.note.as_ref()) {
            paragraphs.push(format!(
                "When an agent last tried to complete a task, AgileFlow said: {note}."
            ));
        }
        gate.about = paragraphs.join("\n\n").into();
        Some(gate)
    }

    /// The one task that a verdict on this gate is for. `None` if it is no gate of the validator's.
    pub(super) fn validator_subject(self, gate_id: &str) -> Option<Text> {
        let (first, others) = self.awaiting_by_gate();
        if gate_id == VALIDATOR {
            return first.map(|task| task.id).or_else(|| self.last_approved());
        }
        let mut ids = others.into_iter().map(|task| task.id);
        ids.find(|id| own_gate_id(id) == gate_id)
    }

    /// The task of the gate `validator`, and those that have gates of their own.
    fn awaiting_by_gate(self) -> (Option<Awaiting>, Vec<Awaiting>) {
        let mut others = self.tasks_awaiting_approval();
        let first = others
            .iter()
            .position(|task| task.progress != Progress::Assigned)
            .map(|index| others.remove(index));
        others.retain(|task| task.is_for_person || task.progress == Progress::Rejected);
        (first, others)
    }

    /// The task that was approved last, an open one if there is any.
    fn last_approved(self) -> Option<Text> {
        let outcomes = self.validator_outcomes().into_iter();
        let (id, _) =
            outcomes.max_by_key(|(id, outcome)| (self.is_open_task(id), outcome.record_number))?;
        Some(Text::line(id))
    }

    /// The name has the task, so that the receipt of a verdict and the notice to its builder do too.
    fn gate_name(self, id: &str) -> Text {
        let label = self.task(id).map_or_else(|| id.to_owned(), Task::label);
        format!("{VALIDATOR} for {label}").into()
    }

    fn criterion_for(self, id: &str) -> Option<Criterion> {
        Some(Criterion {
            text: format!("{} is approved", self.task(id)?.label()).into(),
            met: None,
        })
    }

    /// The latest run of the `TaskCompleted` hook, unless it was an earlier team's.
    fn completion_run(self) -> Option<&'a HookRun> {
        let run = self.team.session()?.completion_run.as_ref()?;
        self.bus.checks.is_current(run.time).then_some(run)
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
    fn validator_outcomes(self) -> Vec<(&'a str, &'a Outcome)> {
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

    /// The tasks that were rejected, or that an agent has and nobody has judged. Those that the
    /// person validates come first, and then those that have got furthest.
    fn tasks_awaiting_approval(self) -> Vec<Awaiting> {
        let mut awaiting = Vec::new();
        let mut add = |id: &str, progress| {
            let approval = self.approval_for(id);
            awaiting.push(Awaiting {
                id: Text::line(id),
                progress,
                is_for_person: matches!(
                    approval,
                    Approval::From {
                        validator: HUMAN,
                        ..
                    }
                ),
            });
        };
        let mut seen = HashSet::default();
        for (id, outcome) in self.validator_outcomes() {
            seen.extend(self.task(id).map(|task| &task.id));
            if outcome.failures > 0 {
                add(id, Progress::Rejected);
            }
        }
        if self.team.needs_validator() {
            let in_backlog = self.backlog.tasks().map(|task| &**task);
            for reported in in_backlog.chain(self.bus.tasks()) {
                let task = self.task(&reported.id).unwrap_or(reported);
                if !task.status.is_open() || !seen.insert(&task.id) {
                    continue;
                }
                let id_on_bus = task.aliases.first().unwrap_or(&task.id);
                if let Some(progress) = self.progress_of(task)
                    && matches!(self.approval_for(id_on_bus), Approval::From { .. })
                {
                    add(id_on_bus, progress);
                }
            }
        }
        awaiting.sort_by_key(|task| (Reverse(task.is_for_person), task.progress, task.id.clone()));
        awaiting
    }

    /// How far an open task has got, by the backlog and the bus. `None` if no agent has it.
    fn progress_of(self, task: &Task) -> Option<Progress> {
        let ids = || std::iter::once(&task.id).chain(&task.aliases);
        let bus_says =
            |status| ids().any(|id| self.bus.task(id).is_some_and(|task| task.status == status));
        if task.status == TaskStatus::InReview
            || bus_says(TaskStatus::InReview)
            || bus_says(TaskStatus::Completed)
        {
            Some(Progress::HandedIn)
        } else if task.status == TaskStatus::InProgress
            || ids().any(|id| self.bus.checks.has_result(VALIDATOR, id))
        {
            Some(Progress::Started)
        } else if bus_says(TaskStatus::InProgress) {
            Some(Progress::Assigned)
        } else {
            None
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

fn own_gate_id(task_id: &str) -> String {
    format!("{VALIDATOR}-{task_id}")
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
