//! The gates as AgileFlow's own scripts would find them. A pass that those scripts ignore does not
//! pass the gate here either.

use super::backlog::Backlog;
use super::bus_state::BusState;
use super::checks::Outcome;
use super::idle_hook::{self, IDLE_GATES, UNNAMED_GATE};
use super::layout::METADATA;
use super::record::VALIDATOR;
use super::session::HookRun;
use super::team::{HAS_NO_GATES, TeamFiles};
use crate::clients::claude::LEAD;
use crate::model::{Choice, Gate, GateResult, GateStatus, PartId, Route, Task, Text, is_person};

const PASS_IS_IGNORED: &str =
    "AgileFlow runs this itself and ignores a pass, so the gate stays as it is.";
const SWITCHED_OFF: &str = "It is off for the whole team, until the next team starts.";

/// Works out the gates from everything that bears on them. The validator's gate is in `validator.rs`.
#[derive(Clone, Copy)]
pub struct GateEvaluator<'a> {
    /// The part that reports the gates.
    pub source: PartId,
    pub team: &'a TeamFiles,
    pub backlog: &'a Backlog,
    pub bus: &'a BusState,
}

impl<'a> GateEvaluator<'a> {
    /// Every gate that is switched on or has a result, with the validator's last.
    pub fn gates(self) -> Vec<Gate> {
        let mut gates = Vec::new();
        for name in self.check_names() {
            gates.push(self.check_gate(name));
        }
        for mut gate in self.validator_gates() {
            if gate.id == VALIDATOR {
                gate.calls = self.validator_calls();
            }
            gates.push(gate);
        }
        if self.team.is_version_4() {
            for gate in &mut gates {
                gate.route = Route::Nowhere(HAS_NO_GATES);
            }
        }
        gates
    }

    /// The gates other than the validator's: the idle hook's in its order, then the rest by name.
    fn check_names(self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.bus.checks.gate_names().collect();
        if let Some(switches) = self.team.idle_switches() {
            for (name, &is_on) in switches {
                if is_on {
                    names.push(name);
                }
            }
        }
        if let Some(run) = self.idle_run() {
            for name in IDLE_GATES.into_iter().chain([UNNAMED_GATE]) {
                if idle_hook::failure(run, name).is_some() {
                    names.push(name);
                }
            }
        }
        names.retain(|&name| name != VALIDATOR);
        names.sort_by_key(|&name| {
            let position = IDLE_GATES.iter().position(|&gate| gate == name);
            (position.unwrap_or(IDLE_GATES.len()), name)
        });
        names.dedup();
        names
    }

    fn check_gate(self, name: &str) -> Gate {
        let switch = self.team.idle_switch(name);
        let hook_result = self
            .idle_run()
            .and_then(|run| idle_hook::result(run, name, switch == Some(true)));
        let mut gate = self.gate_from(name, &self.outcomes(name), hook_result);
        gate.about = self.warning(name, &[]).unwrap_or_default();
        if switch == Some(false) && gate.status == GateStatus::Failed {
            gate.status = GateStatus::Waived;
        }
        gate
    }

    /// Each subject's latest outcome on the bus, leaving out the passes that AgileFlow ignores.
    fn outcomes(self, name: &str) -> Vec<(&'a str, &'a Outcome)> {
        let hook_runs_it = self.team.idle_switch(name) == Some(true);
        let pass_counts = |_: &str, pass: &Outcome| !hook_runs_it || !is_person(&pass.by);
        self.bus.checks.outcomes(name, pass_counts)
    }

    /// A gate whose status is that of its worst result.
    pub(super) fn gate_from(
        self,
        name: &str,
        outcomes: &[(&str, &Outcome)],
        hook_result: Option<GateResult>,
    ) -> Gate {
        let mut results = to_results(outcomes);
        // The hook's result names no agent or task, so any later result on the bus replaces it.
        if let Some(hook_result) = hook_result
            && results.iter().all(|result| result.time <= hook_result.time)
        {
            results.push(hook_result);
        }
        sort_failures_first(&mut results);
        let status = match results.first() {
            None => GateStatus::Pending,
            Some(worst) if worst.failures > 0 => GateStatus::Failed,
            Some(_) if outcomes.iter().any(|(_, outcome)| outcome.is_waiver) => GateStatus::Waived,
            Some(_) => GateStatus::Passed,
        };
        Gate {
            results,
            ..Gate::new(
                Text::line(name).into(),
                self.source,
                Text::line(name),
                status,
            )
        }
    }

    /// The latest run of the idle hook, unless it was an earlier team's.
    fn idle_run(self) -> Option<&'a HookRun> {
        if self.team.is_version_4() {
            return None;
        }
        let run = self.team.session()?.idle_run.as_ref()?;
        self.bus.checks.is_current(run.time).then_some(run)
    }

    /// The results that a gate has on the bus, with the failures first.
    fn bus_results(self, gate_id: &str) -> Vec<GateResult> {
        // A gate's id is its name after cleaning, so the name on the bus may differ from it.
        let mut names = self.bus.checks.gate_names();
        let Some(name) = names.find(|name| Text::line(name) == gate_id) else {
            return Vec::new();
        };
        let mut results = to_results(&self.outcomes(name));
        sort_failures_first(&mut results);
        results
    }

    /// The name under which a verdict on a gate is written, and the tasks or agents that it is
    /// written for. There is always at least one.
    pub fn verdict_target<'id>(self, gate_id: &'id str, choice: &Choice) -> (&'id str, Vec<Text>) {
        match self.validator_subject(gate_id) {
            Some(task) => (VALIDATOR, vec![task]),
            None => (gate_id, self.check_subjects(gate_id, choice)),
        }
    }

    fn check_subjects(self, gate_id: &str, choice: &Choice) -> Vec<Text> {
        let mut failing = Vec::new();
        let mut passing = Vec::new();
        for result in self.bus_results(gate_id) {
            if result.failures > 0 {
                failing.push(result.subject);
            } else {
                passing.push(result.subject);
            }
        }
        if !failing.is_empty() {
            return failing;
        }
        if passing.is_empty() {
            return vec![LEAD.into()];
        }
        // A failure overturns every pass, and one line is enough to pass a gate that has passed.
        if *choice != Choice::Fail {
            passing.truncate(1);
        }
        passing
    }

    /// What the person must know before giving a verdict.
    pub fn warning(self, gate: &str, subjects: &[Text]) -> Option<Text> {
        if gate == VALIDATOR {
            return self.validator_warning(subjects);
        }
        let is_on = self.team.idle_switch(gate)?;
        if !is_on {
            return Some("It is switched off, so AgileFlow does not run it.".into());
        }
        let about_waivers = if self.team.can_switch_off(gate) {
            "A waiver switches it off **for the whole team**.".to_owned()
        } else {
            let setting = format!("quality_gates.teammate_idle.{gate}");
            format!(
                "It ignores a waiver too. To switch it off, set `{setting}` to false in `{METADATA}`."
            )
        };
        let about_passes =
            "AgileFlow runs this itself when a teammate goes idle, and **ignores a pass**.";
        Some(format!("{about_passes} {about_waivers}").into())
    }

    /// What the person must know after a verdict that does more or less than its name says.
    pub fn caveat(self, gate: &str, subjects: &[Text], choice: &Choice) -> Option<&'static str> {
        if gate == VALIDATOR {
            return self.validator_caveat(subjects, choice);
        }
        let hook_runs_it = self.team.idle_switch(gate) == Some(true);
        match choice {
            Choice::Waive if self.team.can_switch_off(gate) => Some(SWITCHED_OFF),
            Choice::Pass | Choice::Waive if hook_runs_it => Some(PASS_IS_IGNORED),
            _ => None,
        }
    }

    /// A task as the backlog has it, or else as the bus has it.
    pub fn task(self, id: &str) -> Option<&'a Task> {
        match self.backlog.item(id) {
            Some(item) => Some(&item.task),
            None => self.bus.task(id),
        }
    }

    pub(super) fn is_open_task(self, id: &str) -> bool {
        self.task(id).is_some_and(|task| task.status.is_open())
    }
}

fn to_results(outcomes: &[(&str, &Outcome)]) -> Vec<GateResult> {
    outcomes
        .iter()
        .map(|(subject, outcome)| outcome.to_result(subject))
        .collect()
}

fn sort_failures_first(results: &mut [GateResult]) {
    results.sort_by(|a, b| (a.failures == 0, &a.subject).cmp(&(b.failures == 0, &b.subject)));
}
