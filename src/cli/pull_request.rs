//! `wavedeck report --pr`: prints a description of a run's work, to paste into a pull request.

use std::io::{self, Write};

use super::markdown::{code_block, escape_for_code_host};
use super::private_paths::PrivatePaths;
use super::report::{open_tasks, unanswered};
use crate::model::{
    self, AlertKind, ChangeSummary, Changes, CheckStatus, Choice, Delivery, Digest, GateStatus,
    Plan, PlanOutcome, RequestKind, Resolution, TaskStatus, Team, Text, count,
};

/// A decision's note is cut after this many characters.
const LONGEST_NOTE: usize = 400;

struct Description<'a> {
    team: &'a Team,
    changes: &'a Changes,
    paths: &'a PrivatePaths,
}

pub fn print(
    out: &mut impl Write,
    team: &Team,
    changes: &Changes,
    paths: &PrivatePaths,
) -> io::Result<()> {
    let description = Description {
        team,
        changes,
        paths,
    };
    let sections = [
        ("Goal", description.goal()),
        ("Approved plans", description.plans()),
        ("Decisions", description.decisions()),
        ("Changes", description.diffstat()),
        ("Checks", description.checks()),
        ("Not reviewed by a person", description.unreviewed()),
        ("Unfinished", description.unfinished()),
    ];
    let sections = sections.map(|(heading, body)| format!("## {heading}\n\n{body}\n"));
    out.write_all(sections.join("\n").as_bytes())
}

impl Description<'_> {
    /// Any text, as one line of Markdown that says just that.
    fn line(&self, text: &str) -> String {
        escape_for_code_host(&self.paths.hide(text))
    }

    /// A list, or a sentence when there is nothing to list.
    fn list(&self, items: Vec<String>, if_empty: &str) -> String {
        if items.is_empty() {
            return if_empty.to_owned();
        }
        let lines: Vec<String> = items
            .iter()
            .map(|item| format!("- {}", self.line(item)))
            .collect();
        lines.join("\n")
    }

    /// The run's title, and the tasks that were done for it.
    fn goal(&self) -> String {
        let team = self.team;
        let mut done = Vec::new();
        for node in &team.graph.tasks {
            if node.status == TaskStatus::Completed && !node.is_gate {
                done.push(node.task.title.to_string());
            }
        }
        let mut goal = self.line(team.heading.title.as_deref().unwrap_or(team.purpose()));
        if !done.is_empty() {
            goal += &format!("\n\nTasks marked as done:\n\n{}", self.list(done, ""));
        }
        goal
    }

    fn approved_plans(&self) -> Vec<Plan> {
        let decided = self.team.decisions.iter().filter_map(Delivery::plan);
        decided
            .filter(|plan| plan.outcome == PlanOutcome::Approved)
            .collect()
    }

    fn plans(&self) -> String {
        let mut plans = Vec::new();
        for plan in self.approved_plans() {
            let heading = self.line(&plan_name(&plan));
            let body = code_block(&self.paths.hide(&plan.body));
            plans.push(format!("### {heading}\n\n{body}"));
        }
        if plans.is_empty() {
            return "None.".to_owned();
        }
        plans.join("\n\n")
    }

    /// What the person decided, apart from plain approvals, which are listed elsewhere. Permissions
    /// are only counted, since a command can have a secret in it.
    fn decisions(&self) -> String {
        let mut decisions = Vec::new();
        let mut allowed = 0;
        let mut denied = 0;
        for decision in model::decisions(&self.team.decisions) {
            let Some((_, Resolution::Chosen(choice))) = &decision.answered else {
                continue;
            };
            if !decision.was_written() {
                continue;
            }
            match choice {
                Choice::Allow => allowed += 1,
                Choice::Deny => denied += 1,
                Choice::Approve if decision.note.is_empty() => {}
                Choice::Dismiss | Choice::Defer | Choice::HandBack => {}
                _ => decisions.push(self.sentence(decision)),
            }
        }
        for (verb, number) in [("allowed", allowed), ("denied", denied)] {
            if number > 0 {
                decisions.push(format!("A person {verb} {}.", count(number, "permission")));
            }
        }
        self.list(decisions, "None.")
    }

    fn sentence(&self, decision: &Delivery) -> String {
        // On one line, the code that a comment quotes would run into the comment.
        let note = model::without_quotes(&decision.note).replace("\n\n", " · ");
        // Paths are hidden first, since one that has been cut may no longer be recognised.
        let note = Text::line(&self.paths.hide(&note));
        let summary = &decision.summary;
        match note.char_indices().nth(LONGEST_NOTE) {
            Some((end, _)) => format!("A person {summary}: {}…", &note[..end]),
            None if note.is_empty() => format!("A person {summary}."),
            None => format!("A person {summary}: {note}"),
        }
    }

    fn diffstat(&self) -> String {
        let files = &self.changes.files;
        let mut paragraphs = Vec::new();
        if files.is_empty() {
            paragraphs.push("No file has changed.".to_owned());
        } else {
            let summary = ChangeSummary::of(files);
            paragraphs.push(format!("{summary}."));
            let mut rows = String::new();
            for file in files {
                let name = self.paths.hide(&file.label());
                rows += &format!("{:8}  {:>11}  {name}\n", file.status.name(), file.counts());
            }
            paragraphs.push(code_block(&rows));
        }
        if let Some(caveat) = self.changes.caveat() {
            paragraphs.push(self.line(&caveat));
        }
        paragraphs.join("\n\n")
    }

    fn checks(&self) -> String {
        let checks = &self.team.checks;
        let mut results = Vec::new();
        if checks.problem.is_some() {
            results.push("The project's checks could not be read.".to_owned());
        }
        for state in &checks.states {
            let mark = if state.status() == CheckStatus::Passed {
                '✓'
            } else {
                '✗'
            };
            let command = state.check.command_text();
            results.push(format!("{mark} {} ({command})", state.summary()));
        }
        self.list(results, "The project has no checks, so none was run.")
    }

    fn unreviewed(&self) -> String {
        let mut items = Vec::new();
        let approved: Vec<Digest> = self
            .approved_plans()
            .iter()
            .map(|plan| Digest::of_plan(&plan.body))
            .collect();
        for plan in &self.team.plans {
            let went_ahead = !matches!(plan.outcome, PlanOutcome::Rejected(_));
            if went_ahead && !approved.contains(&Digest::of_plan(&plan.body)) {
                items.push(plan_name(plan));
            }
        }
        for gate in &self.team.gates {
            if gate.status == GateStatus::Waived {
                items.push(format!("Gate {}, which was waived", gate.name));
            } else if !gate.was_passed_by_a_person()
                && let Some(passer) = gate.passer()
            {
                items.push(format!("Gate {}, passed by {passer}", gate.name));
            }
        }
        let files = &self.changes.files;
        let unmarked: Vec<_> = files.iter().filter(|file| !file.is_reviewed()).collect();
        if unmarked.len() == files.len() && !files.is_empty() {
            items.push("Every changed file: none is marked as reviewed".to_owned());
        } else {
            items.extend(unmarked.iter().map(|file| format!("File {}", file.label())));
        }
        self.list(items, "Nothing.")
    }

    /// Neither a permission nor a repeated command is quoted, since it can have a secret in it.
    fn unfinished(&self) -> String {
        let mut items = open_tasks(self.team);
        let mut permissions = 0;
        for request in &self.team.requests {
            if request.kind == RequestKind::Permission {
                permissions += 1;
            } else if request.kind != RequestKind::Reply {
                items.push(unanswered(request));
            }
        }
        if permissions > 0 {
            items.push(count(permissions, "unanswered permission"));
        }
        for alert in &self.team.alerts {
            if alert.kind == AlertKind::Repeating {
                items.push("Alert: an agent keeps running a command that fails".to_owned());
            } else {
                items.push(format!("Alert: {}", alert.text));
            }
        }
        self.list(items, "Nothing.")
    }
}

fn plan_name(plan: &Plan) -> String {
    format!("Plan from {}: {}", plan.author, plan.body.headline())
}
