//! Turns a decision into a call of `plan-db.sh`, and checks the rows to see whether it took effect.

use std::path::Path;

use anyhow::bail;
use serde_json::{Value, json};

use super::blocked;
use super::plans::{Plan, PlanTask, ProjectPaths, ReviewReport};
use crate::files::{self, Program};
use crate::model::{Choice, HUMAN, TaskStatus, Text};

const SCRIPT_NAME: &str = "plan-db.sh";
/// The reviewer name that Convergio takes for a person's approval of a plan.
pub const APPROVER: &str = "user-approval";
/// The validator name that Convergio stores when anyone but Thor passes a task.
pub const FORCED_VALIDATOR: &str = "forced-admin";
/// The key in a task's `output_data` under which its executor finds a person's note. No script
/// shows an executor the task's `notes`.
const FEEDBACK_KEY: &str = "human_feedback";
pub const NOT_INSTALLED: &str =
    "wavedeck changes Convergio only through plan-db.sh, which is not installed";
/// The one reason for which a person can still run the script by hand.
pub const NOT_TRUSTED: &str = "wavedeck does not run a plan-db.sh that is inside the project; its page gives the command to run yourself";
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
    let Some(mut script) = Program::find(SCRIPT_NAME, Some(scripts_dir), &paths.project) else {
        return Err(if is_installed(&claude_dir) {
            NOT_TRUSTED
        } else {
            NOT_INSTALLED
        });
    };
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
        lacks_reviews: bool,
    },
    /// A task at Thor's gate.
    Task {
        id: i64,
        plan_id: i64,
        is_validated: bool,
        output_data: Option<String>,
    },
    BlockedTask {
        id: i64,
        output_data: Option<String>,
    },
    Wave {
        id: i64,
    },
}

/// One run of `plan-db.sh`.
pub struct ScriptCall {
    pub arguments: Vec<String>,
    effect: Effect,
    /// What the person might expect of the decision that it does not do.
    pub caveat: &'static str,
}

/// What the rows show once a call has worked.
enum Effect {
    Review {
        plan_id: i64,
        reviewer: &'static str,
        after_id: i64,
    },
    TaskPassed(i64),
    TaskIs(i64, TaskStatus),
    WaveIs(i64, TaskStatus),
}

impl ScriptCall {
    pub fn new(target: &Target, choice: &Choice, note: &str) -> anyhow::Result<Self> {
        let passes = choice.lets_through();
        let approval = if *choice == Choice::Waive {
            remark("Waived", note)
        } else {
            remark("Approved", note)
        };
        Ok(match *target {
            Target::Plan {
                id,
                last_review_id,
                lacks_reviews,
                ..
            } if passes => {
                let rest = [APPROVER, "APPROVED", "--suggestions", &approval];
                Self {
                    arguments: subcommand("add-review", id, &rest),
                    effect: Effect::Review {
                        plan_id: id,
                        reviewer: APPROVER,
                        after_id: last_review_id,
                    },
                    caveat: if lacks_reviews {
                        "It still lacks required reviews, without which Convergio after 11.0.0 refuses to start it."
                    } else {
                        "This does not start the plan. Ask an agent to start it."
                    },
                }
            }
            Target::Plan {
                id,
                last_review_id,
                ref version,
                ..
            } => {
                let plan_version = version.clone();
                let report = json!(ReviewReport { plan_version }).to_string();
                let gaps = remark("Sent back", note);
                let rest = [
                    HUMAN,
                    "NEEDS_REVISION",
                    "--gaps",
                    &gaps,
                    "--raw-report",
                    &report,
                ];
                Self {
                    arguments: subcommand("add-review", id, &rest),
                    effect: Effect::Review {
                        plan_id: id,
                        reviewer: HUMAN,
                        after_id: last_review_id,
                    },
                    caveat: "Convergio does not show this to its planner. Only a running Claude Code lead gets your note.",
                }
            }
            Target::Task {
                is_validated: true, ..
            } if passes => {
                bail!(
                    "Convergio keeps the validation that the task already has; it can only be failed"
                )
            }
            Target::Task { id, plan_id, .. } if passes => {
                let report = json!({"note": approval}).to_string();
                let rest = [&plan_id.to_string(), HUMAN, "--force", "--report", &report];
                Self {
                    arguments: subcommand("validate-task", id, &rest),
                    effect: Effect::TaskPassed(id),
                    caveat: "Convergio itself tells no agent.",
                }
            }
            Target::Task {
                id,
                ref output_data,
                ..
            } => {
                let remark = remark("Rejected", note);
                Self::hand_back(id, TaskStatus::InProgress, &remark, output_data.as_deref())
            }
            Target::BlockedTask { id, .. } if choice.numbers() == [blocked::CANCEL] => {
                Self::cancel(id, note)
            }
            Target::BlockedTask {
                id,
                ref output_data,
            } => Self::reopen(id, note, output_data.as_deref()),
            Target::Wave { id } if passes => Self {
                arguments: subcommand("validate-wave", id, &[]),
                effect: Effect::WaveIs(id, TaskStatus::Completed),
                caveat: "Nothing was merged, and Convergio has no place for a note on a wave.",
            },
            Target::Wave { id } => Self {
                arguments: subcommand("update-wave", id, &["blocked"]),
                effect: Effect::WaveIs(id, TaskStatus::Blocked),
                caveat: "Convergio has no place for a note on a wave, and execute-plan.sh goes past a failed one. \
                         To have work done again, fail its task.",
            },
        })
    }

    pub fn reopen(id: i64, note: &str, output_data: Option<&str>) -> Self {
        Self::hand_back(
            id,
            TaskStatus::Pending,
            &remark("Reopened", note),
            output_data,
        )
    }

    pub fn cancel(id: i64, note: &str) -> Self {
        Self {
            arguments: subcommand("cancel-task", id, &[&remark("Cancelled", note)]),
            effect: Effect::TaskIs(id, TaskStatus::Cancelled),
            caveat: "No agent was stopped, and execute-plan.sh runs even a cancelled task.",
        }
    }

    /// Gives a task back to its executor, with the remark where the executor looks.
    fn hand_back(id: i64, status: TaskStatus, remark: &str, output_data: Option<&str>) -> Self {
        let output_data = with_feedback(output_data, remark);
        let rest = [status.name(), remark, "--output-data", &output_data];
        Self {
            arguments: subcommand("update-task", id, &rest),
            effect: Effect::TaskIs(id, status),
            caveat: "Convergio itself tells no agent. Your decision and any note are saved with the task, as human_feedback.",
        }
    }

    /// The call as a person would type it into a shell.
    pub fn command_line(&self) -> String {
        files::command_line(SCRIPT_NAME, &self.arguments)
    }

    /// Whether `plans`, read after the script ran, show the change that this call asked for.
    pub fn took_effect(&self, plans: &[Plan]) -> bool {
        let mut tasks = plans.iter().flat_map(Plan::tasks);
        match self.effect {
            Effect::Review {
                plan_id,
                reviewer,
                after_id,
            } => plans
                .iter()
                .filter(|plan| plan.id == plan_id)
                .flat_map(|plan| &plan.reviews)
                .any(|review| review.id > after_id && review.reviewer == reviewer),
            Effect::TaskPassed(id) => tasks.any(|task| task.id == id && was_forced(task)),
            Effect::TaskIs(id, status) => tasks.any(|task| task.id == id && task.status == status),
            Effect::WaveIs(id, status) => plans
                .iter()
                .flat_map(|plan| &plan.waves)
                .any(|wave| wave.id == id && wave.status == status),
        }
    }
}

fn was_forced(task: &PlanTask) -> bool {
    task.status == TaskStatus::Completed && task.validator.as_deref() == Some(FORCED_VALIDATOR)
}

/// What the person did and wrote. It starts with wavedeck's own words, so that no note is taken for
/// a flag.
fn remark(verb: &str, note: &str) -> String {
    // A single quote would end an SQL string, and doubling it is wrong where the script doubles it
    // too. A typographic apostrophe is safe either way.
    let note = Text::line(note).replace('\'', "’");
    if note.is_empty() {
        format!("{verb} by a human")
    } else {
        format!("{verb} by a human: {note}")
    }
}

/// A task's `output_data` with the remark added. What the executor stored is kept, since a later
/// wave's precondition may read it.
fn with_feedback(output_data: Option<&str>, remark: &str) -> String {
    let mut data = match output_data.map(serde_json::from_str) {
        None => json!({}),
        Some(Ok(object @ Value::Object(_))) => object,
        Some(Ok(other)) => json!({"output": other}),
        Some(Err(_)) => json!({"output": output_data}),
    };
    data[FEEDBACK_KEY] = remark.into();
    data.to_string().replace('\'', r"\u0027")
}

fn subcommand(name: &str, row_id: i64, rest: &[&str]) -> Vec<String> {
    let mut arguments = vec![name.to_owned(), row_id.to_string()];
    arguments.extend(rest.iter().map(|&word| word.to_owned()));
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feedback_keeps_what_the_executor_stored() {
        for (stored, expected) in [
            (None, json!({"human_feedback": "No"})),
            (
                Some(r#"{"a":"it's"}"#),
                json!({"a": "it's", "human_feedback": "No"}),
            ),
            (Some("[1]"), json!({"output": [1], "human_feedback": "No"})),
            (
                Some("prose"),
                json!({"output": "prose", "human_feedback": "No"}),
            ),
        ] {
            let written = with_feedback(stored, "No");
            assert!(!written.contains('\''), "{written}");
            assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), expected);
        }
    }
}
