//! A decision as a call of `plan-db.sh`, and the rows that show whether it took effect.

use std::path::Path;

use anyhow::ensure;
use serde_json::json;

use super::plans::{Place, Plan};
use crate::files::{self, Program};
use crate::model::{Choice, HUMAN, Route, TaskStatus, Text};

const NAME: &str = "plan-db.sh";
pub const APPROVER: &str = "user-approval";
/// The validator that is stored for a pass by anyone but Thor.
pub const FORCED: &str = "forced-admin";
pub const MISSING: &str =
    "plan-db.sh is not installed outside this project; its details give the command to run";
const ELSEWHERE: &str =
    "plan-db.sh changes only $HOME/.claude/data/dashboard.db, and this is another database";

pub fn is_installed(claude_dir: &Path) -> bool {
    claude_dir.join("scripts").join(NAME).exists()
}

/// The script, with a `HOME` under which it changes the very database that is shown.
pub fn find(claude_dir: &Path, place: &Place) -> Result<Program, &'static str> {
    let claude_dir = std::path::absolute(claude_dir).map_err(|_| ELSEWHERE)?;
    let database = |claude_dir: &Path| claude_dir.join("data/dashboard.db").canonicalize().ok();
    let shown = database(&claude_dir).ok_or(ELSEWHERE)?;
    let mut homes = [&*place.home].into_iter().chain(claude_dir.parent());
    let home = homes
        .find(|home| database(&home.join(".claude")).as_ref() == Some(&shown))
        .ok_or(ELSEWHERE)?;
    let mut script =
        Program::find(NAME, Some(claude_dir.join("scripts")), &place.project).ok_or(MISSING)?;
    script.home = Some(home.to_owned());
    Ok(script)
}

/// Rows go by number, since the script puts ids into its SQL as they are.
#[derive(Clone)]
pub enum Subject {
    Plan {
        id: i64,
        version: String,
        last_review: i64,
    },
    Task {
        id: i64,
        plan: i64,
        is_validated: bool,
    },
    Wave {
        id: i64,
    },
}

pub struct Call {
    subject: Subject,
    passes: bool,
    /// What the person decided and wrote, safe as an argument and inside an SQL string.
    remark: String,
}

impl Call {
    pub fn new(subject: Subject, choice: &Choice, note: &str) -> anyhow::Result<Self> {
        let passes = choice.lets_through();
        ensure!(
            !(passes
                && matches!(
                    subject,
                    Subject::Task {
                        is_validated: true,
                        ..
                    }
                )),
            "Convergio keeps the validation that the task already has; it can only be failed"
        );
        // Our own words come first, so that no note is taken for a flag.
        let lead = match (&subject, choice) {
            (_, Choice::Waive) => "Waived by a human".to_owned(),
            _ if passes => "Approved by a human".to_owned(),
            (Subject::Plan { version, .. }, _) => {
                format!("Sent back by a human, at version {version}")
            }
            _ => "Rejected by a human".to_owned(),
        };
        // Doubling a quote is right only if the script does not. An apostrophe is right either way.
        let note = Text::line(note).replace('\'', "’");
        Ok(Self {
            subject,
            passes,
            remark: if note.is_empty() {
                lead
            } else {
                format!("{lead}: {note}")
            },
        })
    }

    pub fn arguments(&self) -> Vec<String> {
        let remark = &self.remark;
        let call = |verb: &str, id: i64, rest: &[&str]| {
            [verb, &id.to_string()]
                .iter()
                .chain(rest)
                .map(|&word| word.to_owned())
                .collect()
        };
        match (&self.subject, self.passes) {
            (&Subject::Plan { id, .. }, true) => call(
                "add-review",
                id,
                &[APPROVER, "APPROVED", "--suggestions", remark],
            ),
            (&Subject::Plan { id, .. }, false) => call(
                "add-review",
                id,
                &[HUMAN, "NEEDS_REVISION", "--gaps", remark],
            ),
            (&Subject::Task { id, plan, .. }, true) => {
                let report = json!({"note": remark}).to_string();
                call(
                    "validate-task",
                    id,
                    &[&plan.to_string(), HUMAN, "--force", "--report", &report],
                )
            }
            (&Subject::Task { id, .. }, false) => call("update-task", id, &["in_progress", remark]),
            (&Subject::Wave { id }, true) => call("validate-wave", id, &[]),
            (&Subject::Wave { id }, false) => call("update-wave", id, &["blocked"]),
        }
    }

    pub fn line(&self) -> String {
        format!("`{}`", files::command_line(NAME, &self.arguments()))
    }

    pub fn took_effect(&self, plans: &[Plan]) -> bool {
        match self.subject {
            Subject::Plan {
                id, last_review, ..
            } => {
                let by = if self.passes { APPROVER } else { HUMAN };
                let mut reviews = plans
                    .iter()
                    .filter(|plan| plan.id == id)
                    .flat_map(|plan| &plan.reviews);
                reviews.any(|review| review.id > last_review && review.by == by)
            }
            Subject::Task { id, .. } => plans
                .iter()
                .flat_map(Plan::tasks)
                .filter(|work| work.id == id)
                .any(|work| {
                    if self.passes {
                        work.status == TaskStatus::Completed
                            && work.validator.as_deref() == Some(FORCED)
                    } else {
                        work.status == TaskStatus::InProgress
                    }
                }),
            Subject::Wave { id } => {
                let status = if self.passes {
                    TaskStatus::Completed
                } else {
                    TaskStatus::Blocked
                };
                plans
                    .iter()
                    .flat_map(|plan| &plan.waves)
                    .any(|wave| wave.id == id && wave.status == status)
            }
        }
    }

    pub fn caveat(&self) -> &'static str {
        match (&self.subject, self.passes) {
            (Subject::Plan { .. }, true) => {
                "This does not start the plan. Convergio's agents see it at their next query."
            }
            (Subject::Plan { .. }, false) => {
                "The review is advice: Convergio's agents see it at their next query."
            }
            (Subject::Task { .. }, _) => "Convergio's agents see it at their next query.",
            (Subject::Wave { .. }, true) => {
                "Nothing was merged, and Convergio keeps no note on a wave."
            }
            (Subject::Wave { .. }, false) => {
                "No agent was stopped, and Convergio keeps no note on a wave."
            }
        }
    }
}

/// Markdown that gives the commands, when they cannot be run from here.
pub fn by_hand(subject: &Subject, route: &Route) -> String {
    if !matches!(route, Route::Nowhere(_)) {
        return String::new();
    }
    let ways = [
        ("let it through", Choice::Pass, ""),
        ("send it back", Choice::Fail, "REASON"),
    ];
    let lines = ways.iter().filter_map(|(aim, choice, note)| {
        Some(format!(
            "\n\nTo {aim}, run {}",
            Call::new(subject.clone(), choice, note).ok()?.line()
        ))
    });
    lines.collect()
}
