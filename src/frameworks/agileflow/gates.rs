//! Gates as AgileFlow's scripts would find them: a pass that they ignore passes nothing.

use std::collections::BTreeSet;

use super::backlog::Backlog;
use super::checks::Outcome;
use super::ledger::Ledger;
use super::record::VALIDATOR;
use super::session::HookRun;
use super::team::Team;
use crate::model::{Choice, Gate, GateResult, GateStatus, LEAD, TeamId, Text, is_person};

/// The gates that the idle hook knows, in the order in which it runs them.
const IDLE_GATES: [&str; 4] = ["tests", "lint", "types", "coverage"];
/// The gate that fails when the hook blocks and names none of them.
const UNNAMED: &str = "quality";
const IDLE_HOOK: &str = "the TeammateIdle hook";

const RERUN: &str =
    "AgileFlow runs this check itself and ignores a pass, so the gate stays as it is.";
const SWITCHED_OFF: &str = "It is off for the whole team, until the next team starts.";

/// All that bears on the gates.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub source: TeamId,
    pub team: &'a Team,
    pub backlog: &'a Backlog,
    pub ledger: &'a Ledger,
}

impl Judge<'_> {
    pub fn gates(self) -> Vec<Gate> {
        let switched_on = self
            .team
            .switches()
            .into_iter()
            .flatten()
            .filter(|(_, is_on)| **is_on);
        let failing = IDLE_GATES
            .into_iter()
            .chain([UNNAMED])
            .filter(|gate| self.idle_failure(gate).is_some());
        let names = self
            .ledger
            .checks
            .gates()
            .chain(switched_on.map(|(name, _)| name.as_str()))
            .chain(failing);
        let order = |name| {
            (
                IDLE_GATES
                    .iter()
                    .position(|&gate| gate == name)
                    .unwrap_or(usize::MAX),
                name,
            )
        };
        let names: BTreeSet<_> = names.filter(|&name| name != VALIDATOR).map(order).collect();
        names
            .into_iter()
            .map(|(_, name)| self.check(name))
            .chain(self.validator_gate())
            .collect()
    }

    /// The tasks or agents for which a verdict is written.
    pub fn subjects(self, gate: &Gate, choice: &Choice) -> Vec<Text> {
        let results = || gate.results.iter().filter(|result| result.by != IDLE_HOOK);
        let subjects = |results: &mut dyn Iterator<Item = &GateResult>| {
            results.map(|result| result.subject.clone()).collect()
        };
        let is_approval = gate.id == VALIDATOR && *choice != Choice::Fail;
        let candidates: [Vec<Text>; 4] = [
            subjects(&mut results().filter(|result| result.failures > 0)),
            if gate.id == VALIDATOR {
                self.awaiting()
            } else {
                Vec::new()
            },
            subjects(&mut results().filter(|result| is_approval && self.is_open(&result.subject))),
            subjects(&mut results().take(if *choice == Choice::Fail {
                usize::MAX
            } else {
                1
            })),
        ];
        candidates
            .into_iter()
            .find(|subjects| !subjects.is_empty())
            .unwrap_or_else(|| vec![LEAD.into()])
    }

    /// What a person must know after a verdict, when it does other than it says.
    pub fn caveat(self, gate: &str, subjects: &[Text], choice: &Choice) -> Option<&'static str> {
        match choice {
            _ if gate == VALIDATOR => self.validator_caveat(subjects, choice),
            Choice::Waive if self.team.can_switch_off(gate) => Some(SWITCHED_OFF),
            Choice::Pass | Choice::Waive if self.switch(gate) == Some(true) => Some(RERUN),
            _ => None,
        }
    }

    /// What a person must know before one.
    pub fn warning(self, gate: &str, subjects: &[Text]) -> Option<Text> {
        if gate == VALIDATOR {
            return self.validator_warning(subjects);
        }
        let waiver = match self.switch(gate)? {
            false => return Some("It is switched off, so AgileFlow does not run it.".into()),
            true if self.team.can_switch_off(gate) => {
                "A waiver switches it off **for the whole team**.".into()
            }
            true => format!(
                "So does a waiver: set `quality_gates.teammate_idle.{gate}` to false in the metadata."
            ),
        };
        Some(
            format!(
                "AgileFlow's idle hook runs this check itself, and **ignores a pass**. {waiver}"
            )
            .into(),
        )
    }

    fn switch(self, gate: &str) -> Option<bool> {
        self.team.switches()?.get(gate).copied()
    }

    fn check(self, name: &str) -> Gate {
        let switch = self.switch(name);
        let counts = |_: &str, outcome: &Outcome| switch != Some(true) || !is_person(&outcome.by);
        let outcomes = self.ledger.checks.outcomes(name, counts);
        let mut gate = self.gate(name, &outcomes, self.idle_result(name));
        gate.about = self.warning(name, &[]).unwrap_or_default();
        if switch == Some(false) && gate.status == GateStatus::Failed {
            gate.status = GateStatus::Waived;
        }
        gate
    }

    /// A hook's result names no agent or task, so any later one on the bus takes its place.
    pub(super) fn gate(
        self,
        name: &str,
        outcomes: &[(&str, &Outcome)],
        hook: Option<GateResult>,
    ) -> Gate {
        let mut results = Vec::from_iter(
            outcomes
                .iter()
                .map(|(subject, outcome)| outcome.result(subject)),
        );
        results.extend(hook.filter(|hook| results.iter().all(|result| result.time <= hook.time)));
        results.sort_by(|a, b| (a.failures == 0, &a.subject).cmp(&(b.failures == 0, &b.subject)));
        let status = match results.first() {
            None => GateStatus::Pending,
            Some(worst) if worst.failures > 0 => GateStatus::Failed,
            Some(_) if outcomes.iter().any(|(_, outcome)| outcome.is_waiver) => GateStatus::Waived,
            Some(_) => GateStatus::Passed,
        };
        Gate {
            results,
            ..Gate::new(Text::line(name), self.source, Text::line(name), status)
        }
    }

    fn idle_run(&self) -> Option<&HookRun> {
        self.team
            .session()?
            .idle
            .as_ref()
            .filter(|run| self.ledger.checks.is_current(run.time))
    }

    /// The hook notes its failures as `tests: why; lint: why`.
    fn idle_failure(self, gate: &str) -> Option<Text> {
        let note = self
            .idle_run()
            .filter(|run| run.is_blocked)?
            .note
            .as_deref()
            .unwrap_or_default();
        if gate == UNNAMED {
            return IDLE_GATES
                .iter()
                .all(|gate| self.idle_failure(gate).is_none())
                .then(|| Text::line(note));
        }
        let note = format!("; {note}");
        let (_, rest) = note.split_once(&format!("; {gate}: "))?;
        let end = IDLE_GATES
            .iter()
            .filter_map(|next| rest.find(&format!("; {next}: ")))
            .min();
        Some(Text::line(&rest[..end.unwrap_or(rest.len())]))
    }

    fn idle_result(self, gate: &str) -> Option<GateResult> {
        let (run, failure) = (self.idle_run()?, self.idle_failure(gate));
        // A success with a note ran nothing.
        let is_clear = if run.is_blocked {
            self.idle_failure(UNNAMED).is_none()
        } else {
            run.note.is_none()
        };
        let has_run = self.switch(gate) == Some(true) && is_clear;
        (failure.is_some() || has_run).then(|| GateResult {
            subject: "the last teammate to go idle".into(),
            by: IDLE_HOOK.into(),
            time: run.time,
            failures: failure.is_some().into(),
            evidence: failure
                .unwrap_or_else(|| "it did not fail, and may have had no command to run".into()),
        })
    }
}
