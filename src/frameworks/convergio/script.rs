//! Turns a decision into a call of `plan-db.sh`, and checks the rows to see whether it took effect.

use std::path::Path;

use anyhow::bail;
use serde_json::json;

use super::plans::{Plan, ProjectPaths, ReviewReport};
use crate::files::{self, Program};
use crate::model::{Choice, HUMAN, Route, TaskStatus, Text};

const SCRIPT_NAME: &str = "plan-db.sh";
/// The reviewer name that Convergio takes for a person's approval of a plan.
pub const APPROVER: &str = "user-approval";
/// The validator name that Convergio stores when anyone but Thor passes a task.
pub const FORCED_VALIDATOR: &str = "forced-admin";
pub const NOT_INSTALLED: &str =
    "plan-db.sh is not installed outside this project; its details give the command to run";
const OTHER_DATABASE: &str =
    "plan-db.sh changes only $HOME/.claude/data/dashboard.db, and this is another database";

pub fn is_installed(claude_dir: &Path) -> bool {
    claude_dir.join("scripts").join(SCRIPT_NAME).exists()
}

/// Finds the script, or returns the reason why it cannot be run.
///
/// The script locates the database from `HOME` alone, so it is given a `HOME` under which it
/// changes the very database that is shown.
pub fn find(claude_dir: &Path, paths: &ProjectPaths) -> Result<Program, &'static str> {
    let claude_dir = std::path::absolute(claude_dir).map_err(|_| OTHER_DATABASE)?;
    let database_in = |claude_dir: &Path| claude_dir.join("data/dashboard.db").canonicalize().ok();
    let shown = database_in(&claude_dir).ok_or(OTHER_DATABASE)?;
    let home = [Some(paths.home.as_path()), claude_dir.parent()]
        .into_iter()
        .flatten()
        .find(|home| database_in(&home.join(".claude")).as_ref() == Some(&shown))
        .ok_or(OTHER_DATABASE)?;
    let scripts_dir = claude_dir.join("scripts");
    let mut script =
        Program::find(SCRIPT_NAME, Some(scripts_dir), &paths.project).ok_or(NOT_INSTALLED)?;
    script.home = Some(home.to_owned());
    Ok(script)
}

/// The row that a decision is about. Ids are numbers and never text, because the script puts them
/// into its SQL unescaped.
#[derive(Clone)]
pub enum Target {
    Plan {
        id: i64,
        /// The digest of the plan as the person read it.
        version: String,
        /// A review with a greater id was added by the decision.
        last_review_id: i64,
    },
    Task {
        id: i64,
        plan_id: i64,
        is_validated: bool,
    },
    Wave {
        id: i64,
    },
}

/// One run of `plan-db.sh` that passes or fails a plan, a task or a wave.
pub struct ScriptCall {
    target: Target,
    passes: bool,
    /// What the person decided and wrote. It is safe as an argument and inside an SQL string.
    remark: String,
}

impl ScriptCall {
    pub fn new(target: Target, choice: &Choice, note: &str) -> anyhow::Result<Self> {
        let passes = choice.lets_through();
        if let Target::Task { is_validated, .. } = target
            && is_validated
            && passes
        {
            bail!(
                "Convergio keeps the validation that the task already has; it can only be failed"
            );
        }
        // The remark starts with wavedeck's own words, so that no note is taken for a flag.
        let mut remark = if *choice == Choice::Waive {
            "Waived by a human".to_owned()
        } else if passes {
            "Approved by a human".to_owned()
        } else if matches!(target, Target::Plan { .. }) {
            "Sent back by a human".to_owned()
        } else {
            "Rejected by a human".to_owned()
        };
        // A single quote would end an SQL string, and doubling it is wrong where the script doubles
        // it too. A typographic apostrophe is safe either way.
        let note = Text::line(note).replace('\'', "’");
        if !note.is_empty() {
            remark += &format!(": {note}");
        }
        Ok(Self {
            target,
            passes,
            remark,
        })
    }

    pub fn arguments(&self) -> Vec<String> {
        let remark = &self.remark;
        match self.target {
            Target::Plan { id, .. } if self.passes => {
                let rest = [APPROVER, "APPROVED", "--suggestions", remark];
                subcommand("add-review", id, &rest)
            }
            Target::Plan {
                id, ref version, ..
            } => {
                let plan_version = version.clone();
                let report = json!(ReviewReport { plan_version }).to_string();
                let rest = [
                    HUMAN,
                    "NEEDS_REVISION",
                    "--gaps",
                    remark,
                    "--raw-report",
                    &report,
                ];
                subcommand("add-review", id, &rest)
            }
            Target::Task { id, plan_id, .. } if self.passes => {
                let report = json!({"note": remark}).to_string();
                let rest = [&plan_id.to_string(), HUMAN, "--force", "--report", &report];
                subcommand("validate-task", id, &rest)
            }
            Target::Task { id, .. } => subcommand("update-task", id, &["in_progress", remark]),
            Target::Wave { id } if self.passes => subcommand("validate-wave", id, &[]),
            Target::Wave { id } => subcommand("update-wave", id, &["blocked"]),
        }
    }

    /// The call as a person would type it into a shell.
    pub fn command_line(&self) -> String {
        files::command_line(SCRIPT_NAME, &self.arguments())
    }

    /// Whether `plans`, read after the script ran, show the change that this call asked for.
    pub fn took_effect(&self, plans: &[Plan]) -> bool {
        match self.target {
            Target::Plan {
                id, last_review_id, ..
            } => {
                let reviewer = if self.passes { APPROVER } else { HUMAN };
                plans
                    .iter()
                    .filter(|plan| plan.id == id)
                    .flat_map(|plan| &plan.reviews)
                    .any(|review| review.id > last_review_id && review.reviewer == reviewer)
            }
            Target::Task { id, .. } => {
                let mut tasks = plans.iter().flat_map(Plan::tasks);
                let Some(task) = tasks.find(|task| task.id == id) else {
                    return false;
                };
                if self.passes {
                    task.status == TaskStatus::Completed
                        && task.validator.as_deref() == Some(FORCED_VALIDATOR)
                } else {
                    task.status == TaskStatus::InProgress
                }
            }
            Target::Wave { id } => {
                let expected = if self.passes {
                    TaskStatus::Completed
                } else {
                    TaskStatus::Blocked
                };
                plans
                    .iter()
                    .flat_map(|plan| &plan.waves)
                    .any(|wave| wave.id == id && wave.status == expected)
            }
        }
    }

    /// What the person might expect of the decision that it does not do.
    pub fn caveat(&self) -> &'static str {
        match self.target {
            Target::Plan { .. } if self.passes => {
                "This does not start the plan, and Convergio wakes no agent for it."
            }
            Target::Plan { .. } => "The review is advice, and Convergio wakes no agent for it.",
            Target::Task { .. } => {
                "Convergio wakes no agent for it, and its scripts show agents no note."
            }
            Target::Wave { .. } if self.passes => {
                "Nothing was merged, and Convergio keeps no note on a wave."
            }
            Target::Wave { .. } => "No agent was stopped, and Convergio keeps no note on a wave.",
        }
    }
}

fn subcommand(name: &str, row_id: i64, rest: &[&str]) -> Vec<String> {
    let mut arguments = vec![name.to_owned(), row_id.to_string()];
    arguments.extend(rest.iter().map(|&word| word.to_owned()));
    arguments
}

/// Markdown with the commands that a person can run by hand. It is empty when wavedeck can run them.
pub fn manual_commands(target: &Target, route: &Route) -> String {
    let mut text = String::new();
    if !matches!(route, Route::Nowhere(_)) {
        return text;
    }
    for (aim, choice, note) in [
        ("let it through", Choice::Pass, ""),
        ("send it back", Choice::Fail, "REASON"),
    ] {
        if let Ok(call) = ScriptCall::new(target.clone(), &choice, note) {
            text += &format!("\n\nTo {aim}, run `{}`", call.command_line());
        }
    }
    text
}
