//! Writes a person's decision. A file that makes it take effect is changed first, and the line that
//! reports it is appended to the bus afterwards.

use anyhow::{Context, bail, ensure};

use super::bus_line::BusLine;
use super::escalations::Escalation;
use super::idle_hook;
use super::project::Project;
use crate::clients::claude::LEAD;
use crate::model::{Choice, Gate, PartId, Receipt, Request, Stage, Text, Time};
use crate::sources::WriteOp;

const SAVED_IN_LOG: &str =
    "Saved in AgileFlow's message log. Agents see it when they next read the log.";
const SAVED_IN_FILE: &str =
    "Saved in AgileFlow's file. Agents see it when they next read the file.";
const STOPS_NO_AGENT: &str =
    "This is only a line in AgileFlow's message log, and it stops no agent.";
const STORY_UNBLOCKED: &str =
    "The story is ready again. Agents see your answer when they next read AgileFlow's message log.";

/// What a decision appends to the bus.
struct BusWrite {
    lines: Vec<BusLine>,
    /// What the person is told in place of `SAVED_IN_LOG`.
    caveat: Option<&'static str>,
}

impl From<BusLine> for BusWrite {
    fn from(line: BusLine) -> Self {
        Self {
            lines: vec![line],
            caveat: None,
        }
    }
}

impl Project {
    /// Carries out `op` for one of the project's parts. The caller has just read every file again.
    pub(super) fn write(&self, part: PartId, op: WriteOp, now: Time) -> anyhow::Result<Receipt> {
        let write: BusWrite = match op {
            WriteOp::EditTask { task, edit } if part == self.backlog.id => {
                self.backlog.edit(&task.id, edit, now)?;
                return Ok(Receipt {
                    caveat: Some(SAVED_IN_FILE),
                    ..Receipt::new(None, Stage::Recorded)
                });
            }
            WriteOp::EditTask { task, edit } => {
                BusLine::task_edit(&task.id, task.owner.as_deref(), edit)?.into()
            }
            WriteOp::Answer {
                request,
                choice,
                note,
            } => self.answer(request, choice, note, now)?,
            WriteOp::Verdict { gate, choice, note } if gate.parent.is_some() => {
                let evaluator = self.gate_evaluator();
                evaluator.stopped_task_verdict(gate, choice, note).into()
            }
            WriteOp::Verdict { gate, choice, note } => self.verdict(gate, choice, note)?,
            WriteOp::Send { to, text, by_agent } => {
                let mut line = BusLine::message(to, None, text);
                if by_agent {
                    line = line.sent_by_agent();
                }
                line.into()
            }
            WriteOp::Shutdown { members, .. } => BusWrite {
                lines: vec![BusLine::shutdown(members)],
                caveat: Some(STOPS_NO_AGENT),
            },
            WriteOp::Signal(_) => bail!("AgileFlow cannot be paused or stopped from outside"),
        };
        self.bus.append(&write.lines, now)?;
        let recipient = write.lines.first().map(|line| Text::line(&line.to).into());
        Ok(Receipt {
            caveat: Some(write.caveat.unwrap_or(SAVED_IN_LOG)),
            is_message: true,
            ..Receipt::new(recipient, Stage::Recorded)
        })
    }

    /// Looks the request up among the open plans, the idle hook's failing gates, the blocked
    /// stories and the bus's escalations.
    fn answer(
        &self,
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
    ) -> anyhow::Result<BusWrite> {
        if self.bus.state.plans.is_open(request) {
            return Ok(BusLine::plan_verdict(request, choice, note).into());
        }
        for gate in &self.gates {
            let is_asked = |asked: Request| asked.version() == request.version();
            if idle_hook::request(gate).is_some_and(is_asked) {
                return self.verdict(gate, choice, note);
            }
        }
        let blocked_story = self
            .blocked_stories()
            .find(|story| self.blocked_story_request(story).version() == request.version());
        if let Some(story) = blocked_story {
            let owner = story.task.owner.as_deref().unwrap_or(LEAD);
            let escalation = Escalation::blocked_story(owner, &story.task.id);
            return self.answer_escalations(&[&escalation], request, choice, note, now);
        }
        let Some(escalations) = self.bus.state.escalations.for_request(request) else {
            bail!(
                "request {} has already been answered or revised",
                request.id
            );
        };
        self.answer_escalations(&escalations, request, choice, note, now)
    }

    fn answer_escalations(
        &self,
        escalations: &[&Escalation],
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
    ) -> anyhow::Result<BusWrite> {
        let mut lines = Vec::new();
        let mut caveat = None;
        for escalation in escalations {
            if matches!(choice, Choice::Pass | Choice::Fail | Choice::Waive) {
                if let Some(gate) = escalation.gate() {
                    caveat = self.apply_verdict(gate, &[escalation.subject()], choice)?;
                }
            } else if *choice != Choice::Defer
                && let Some(story) = self.story_unblocked_by_answering(escalation)
            {
                self.backlog.mark_ready(story, now)?;
                caveat = Some(STORY_UNBLOCKED);
            }
            lines.push(BusLine::answer(escalation, request, choice, note));
        }
        Ok(BusWrite { lines, caveat })
    }

    /// `seen` is the gate as the person read it. The verdict is refused if it has changed since.
    fn verdict(&self, seen: &Gate, choice: &Choice, note: &str) -> anyhow::Result<BusWrite> {
        let evaluator = self.gate_evaluator();
        let gates = evaluator.gates();
        let gate = gates
            .iter()
            .find(|gate| gate.id == seen.id)
            .context("the gate is no longer there")?;
        // Only the start of each field is compared, because another source may have added to it.
        let is_unchanged = seen.results.starts_with(&gate.results)
            && seen.criteria.starts_with(&gate.criteria)
            && seen.about.starts_with(&*gate.about);
        ensure!(is_unchanged, "{} has changed; read it again", gate.name);

        let (name, subjects) = evaluator.verdict_target(&gate.id, choice);
        let mut lines = Vec::new();
        for subject in &subjects {
            let (agent, task) = match evaluator.task(subject) {
                Some(_) => (LEAD, Some(subject.as_str())),
                None => (subject.as_str(), None),
            };
            lines.push(BusLine::gate_verdict(name, agent, task, choice, note));
        }
        let caveat = self.apply_verdict(name, &subjects, choice)?;
        Ok(BusWrite { lines, caveat })
    }

    /// Switches a waived gate off where that is possible, and returns the verdict's caveat.
    fn apply_verdict(
        &self,
        gate: &str,
        subjects: &[Text],
        choice: &Choice,
    ) -> anyhow::Result<Option<&'static str>> {
        if *choice == Choice::Waive && self.team.can_switch_off(gate) {
            self.team.switch_off(gate)?;
        }
        Ok(self.gate_evaluator().caveat(gate, subjects, choice))
    }
}
