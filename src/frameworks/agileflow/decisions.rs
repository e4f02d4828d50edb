//! Carries a decision. What takes effect is written first, and the line that tells of it after.

use anyhow::{Context, bail, ensure};

use super::escalations::Escalation;
use super::project::Project;
use super::write::{self, Line};
use crate::model::{Choice, Gate, LEAD, Receipt, Request, Stage, TeamId, Text, Time};
use crate::sources::WriteOp;

const WAKES_NOBODY: &str = "The bus wakes nobody: agents see this when they next read it.";
const READY: &str = "The story is no longer marked blocked. The bus wakes nobody: agents see this when they next read it.";

/// Lines for the bus, and what the person must know in place of the usual caveat.
type Post = (Vec<Line>, Option<&'static str>);

impl Project {
    pub(super) fn write(&self, part: TeamId, op: WriteOp, now: Time) -> anyhow::Result<Receipt> {
        let one = |line| (vec![line], None);
        let (lines, caveat) = match op {
            WriteOp::EditTask { task, edit } if part == self.backlog.id => {
                self.backlog.edit(&task.id, edit, now)?;
                let caveat = Some("The file wakes nobody: agents see this when they next read it.");
                return Ok(Receipt {
                    caveat,
                    ..Receipt::new(None, Stage::Recorded)
                });
            }
            WriteOp::EditTask { task, edit } => {
                one(write::task_edit(&task.id, task.owner.as_deref(), edit)?)
            }
            WriteOp::Answer {
                request,
                choice,
                note,
            } if self.bus.ledger.plans.is_open(request) => {
                one(write::plan_verdict(request, choice, note))
            }
            WriteOp::Answer {
                request,
                choice,
                note,
            } => self.answer(request, choice, note, now)?,
            WriteOp::Verdict { gate, choice, note } => self.verdict(gate, choice, note)?,
            WriteOp::Send { to, text, by_agent } => {
                one(write::message(to, text).by_agent(by_agent))
            }
            WriteOp::Shutdown { members, .. } => (
                vec![write::shutdown(members)],
                Some("A line on the bus stops no agent."),
            ),
            WriteOp::Signal(_) => bail!("the bus takes no signal"),
        };
        self.bus.append(&lines, now)?;
        let receipt = Receipt::new(
            lines.first().map(|line| Text::line(&line.to)),
            Stage::Recorded,
        );
        Ok(Receipt {
            caveat: caveat.or(Some(WAKES_NOBODY)),
            is_message: true,
            ..receipt
        })
    }

    fn answer(
        &self,
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
    ) -> anyhow::Result<Post> {
        let story = self
            .blocked_story_requests()
            .find(|(_, open)| open.version() == request.version());
        let story = story.map(|(work, _)| {
            Escalation::blocked_story(work.task.owner.as_deref().unwrap_or(LEAD), &work.task.id)
        });
        let escalations = story
            .as_ref()
            .map(|story| vec![story])
            .or_else(|| self.bus.ledger.escalations.behind(request));
        let escalations = escalations.with_context(|| {
            format!(
                "request {} has already been answered or revised",
                request.id
            )
        })?;
        let mut caveat = None;
        for escalation in &escalations {
            let blocked = escalation
                .task
                .as_deref()
                .filter(|_| escalation.is_block())
                .and_then(|id| self.backlog.blocked(id));
            match (choice, blocked) {
                (Choice::Pass | Choice::Fail | Choice::Waive, _) => {
                    if let Some(gate) = escalation.gate() {
                        caveat = self.enact(gate, &[escalation.subject()], choice)?;
                    }
                }
                (Choice::Defer, _) | (_, None) => {}
                (_, Some(work)) => {
                    self.backlog.release(work, now)?;
                    caveat = Some(READY);
                }
            }
        }
        Ok((
            escalations
                .iter()
                .map(|escalation| write::answer(escalation, request, choice, note))
                .collect(),
            caveat,
        ))
    }

    fn verdict(&self, seen: &Gate, choice: &Choice, note: &str) -> anyhow::Result<Post> {
        let judge = self.judge();
        let gate = judge
            .gates()
            .into_iter()
            .find(|gate| gate.id == seen.id)
            .context("the gate is no longer there")?;
        // Another source may have added to what was seen.
        let is_same =
            seen.results.starts_with(&gate.results) && seen.criteria.starts_with(&gate.criteria);
        ensure!(
            is_same && seen.about.starts_with(&*gate.about),
            "{} has changed; read it again",
            gate.name
        );
        let subjects = judge.subjects(&gate, choice);
        let line = |subject: &Text| match judge.is_task(subject) {
            true => write::check(&gate.id, LEAD, Some(subject), choice, note),
            false => write::check(&gate.id, subject, None, choice, note),
        };
        Ok((
            subjects.iter().map(line).collect(),
            self.enact(&gate.id, &subjects, choice)?,
        ))
    }

    /// Does what a verdict needs besides its line, and gives its caveat.
    fn enact(
        &self,
        gate: &str,
        subjects: &[Text],
        choice: &Choice,
    ) -> anyhow::Result<Option<&'static str>> {
        if *choice == Choice::Waive && self.team.can_switch_off(gate) {
            self.team.switch_off(gate)?;
        }
        Ok(self.judge().caveat(gate, subjects, choice))
    }
}
