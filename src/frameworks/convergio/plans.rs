//! Reads one project's plans, whichever of Convergio's schemas the database has.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::members::AgentRun;
use crate::files::{Fault, Object, Row, Tables, Value};
use crate::model::{AgentName, Fact, FilePath, TaskStatus, Text, Time};
use crate::sources::fields::Fields;

/// The task types of a plan's spec that `add-task` does not know, and so stores as the assignee.
const TYPES_STORED_AS_ASSIGNEE: [&str; 5] =
    ["fix", "refactor", "config", "documentation", "cleanup"];

/// What is needed to tell whether a path in the database means the watched project.
pub struct ProjectPaths {
    pub project: PathBuf,
    /// The folder that a leading `~` stands for.
    pub home: PathBuf,
}

impl ProjectPaths {
    fn is_project(&self, written: &str) -> bool {
        let written = Path::new(written.trim());
        let path = match written.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => written.to_owned(),
        };
        path == self.project
            || (path.is_absolute() && path.canonicalize().is_ok_and(|real| real == self.project))
    }

    /// The id that Convergio gives the project, whether or not it manages to register it.
    fn default_id(&self) -> Text {
        let folder = self.project.file_name().unwrap_or_default();
        let mut id = folder.to_string_lossy().to_lowercase().replace(' ', "-");
        id.retain(|c| c.is_ascii_alphanumeric() || c == '-');
        id.into()
    }

    /// Whether a row of `plans` or `waves` is unfinished and has the project as its worktree.
    fn is_open_in_project(&self, row: &Row) -> bool {
        status(row).is_open()
            && row
                .text("worktree_path")
                .is_some_and(|path| self.is_project(&path))
    }
}

/// A row of `plans`, with the rows that belong to it.
pub struct Plan {
    pub id: i64,
    pub name: Text,
    pub status: TaskStatus,
    pub summary: Option<Text>,
    pub source_file: Option<Text>,
    pub worktree: Option<Text>,
    pub created: Option<Time>,
    /// What the work must keep to, such as "No new paid services".
    pub constraints: Vec<Text>,
    pub waves: Vec<Wave>,
    pub agent_runs: Vec<AgentRun>,
    /// The oldest review comes first.
    pub reviews: Vec<Review>,
}

/// A row of `waves`, with its tasks.
pub struct Wave {
    pub id: i64,
    /// A label such as `W2`, which is unique only within its plan.
    pub label: Text,
    pub name: Option<Text>,
    /// `InReview` stands for Convergio's `merging`.
    pub status: TaskStatus,
    /// The labels of the waves that must finish first.
    pub depends_on: Vec<Text>,
    /// The status that its `precondition` requires of some of those waves.
    preconditions: Vec<(Text, TaskStatus)>,
    /// The next wave may start while this one is being merged.
    pub merges_in_background: bool,
    pub worktree: Option<Text>,
    pub branch: Option<Text>,
    pub pull_request: Option<Text>,
    pub tasks: Vec<PlanTask>,
}

/// A row of `tasks`. A task that is sent back keeps the values of its last submission and validation.
pub struct PlanTask {
    pub id: i64,
    /// A label such as `T2-01`, which is unique only within its plan.
    pub label: Text,
    pub title: Text,
    pub description: Text,
    /// `InReview` stands for Convergio's `submitted`.
    pub status: TaskStatus,
    pub owner: Option<AgentName>,
    pub model: Option<Text>,
    pub notes: Option<Text>,
    /// The JSON that its executor stored. It is only ever handed back to the script.
    pub output_data: Option<String>,
    pub files: Vec<FilePath>,
    pub criteria: Vec<Text>,
    pub facts: Vec<Fact>,
    pub started: Option<Time>,
    pub submitted: Option<Time>,
    pub validated: Option<Time>,
    pub validator: Option<AgentName>,
    pub validation_report: Option<Text>,
}

/// A row of `plan_reviews`: one reviewer's verdict on a plan.
pub struct Review {
    pub id: i64,
    pub reviewer: AgentName,
    pub approves: bool,
    pub remarks: Option<Text>,
    pub time: Option<Time>,
    /// The version of the plan that was reviewed. Only wavedeck's own reviews have one.
    pub plan_version: Option<String>,
}

/// What wavedeck stores in a review's `raw_report`, since Convergio has no column for a version.
#[derive(Serialize, Deserialize)]
pub struct ReviewReport {
    pub plan_version: String,
}

/// Reads the project's open plans, with those under way first. If none is open, reads the newest.
pub fn read(tables: &Tables, paths: &ProjectPaths) -> Result<Vec<Plan>, Fault> {
    let mut plans = read_project_plans(tables, paths)?;
    if plans.iter().any(|plan| plan.status.is_open()) {
        plans.retain(|plan| plan.status.is_open());
        plans.sort_by_key(|plan| plan.status);
    } else if let Some(newest) = plans.pop() {
        plans = vec![newest];
    }
    for plan in &mut plans {
        plan.waves = read_waves(tables, plan.id)?;
        let of_plan = "WHERE plan_id = ?1 ORDER BY id";
        plan.reviews = tables.rows("plan_reviews", of_plan, [plan.id], Review::from_row)?;
        if tables.has_column("agent_activity", "plan_id")? {
            plan.agent_runs =
                tables.rows("agent_activity", of_plan, [plan.id], AgentRun::from_row)?;
        }
    }
    Ok(plans)
}

/// Reads the plans that belong to the project or use it as a worktree, without waves or reviews.
fn read_project_plans(tables: &Tables, paths: &ProjectPaths) -> Result<Vec<Plan>, Fault> {
    let project_ids = project_ids(tables, paths)?;
    let plans_with_wave_here = plans_with_wave_in_project(tables, paths)?;
    tables.rows("plans", "ORDER BY id", [], |row| {
        let project_id = row.line(&["project_id"]);
        let is_here = project_id.is_some_and(|id| project_ids.contains(&id))
            || plans_with_wave_here.contains(&row.integer("id")?)
            || paths.is_open_in_project(row);
        if is_here { Plan::from_row(row) } else { None }
    })
}

/// The ids that stand for the project. Its default id does so unless another folder has registered it.
fn project_ids(tables: &Tables, paths: &ProjectPaths) -> Result<Vec<Text>, Fault> {
    let registered = tables.rows("projects", "", [], |row| {
        Some((row.line(&["id"])?, paths.is_project(&row.text("path")?)))
    })?;
    let mut ids = Vec::new();
    let default_id = paths.default_id();
    if registered.iter().all(|(id, _)| *id != default_id) {
        ids.push(default_id);
    }
    for (id, is_project) in registered {
        if is_project {
            ids.push(id);
        }
    }
    Ok(ids)
}

/// The ids of the plans that have an open wave whose worktree is the project.
fn plans_with_wave_in_project(
    tables: &Tables,
    paths: &ProjectPaths,
) -> Result<HashSet<i64>, Fault> {
    if !tables.has_column("waves", "worktree_path")? {
        return Ok(HashSet::default());
    }
    let ids = tables.rows("waves", "WHERE worktree_path <> ''", [], |row| {
        if !paths.is_open_in_project(row) {
            return None;
        }
        row.integer::<i64>("plan_id")
    })?;
    Ok(ids.into_iter().collect())
}

fn read_waves(tables: &Tables, plan_id: i64) -> Result<Vec<Wave>, Fault> {
    if !tables.has_column("waves", "plan_id")? {
        return Ok(Vec::new());
    }
    let of_plan = if tables.has_column("waves", "position")? {
        "WHERE plan_id = ?1 ORDER BY position, id"
    } else {
        "WHERE plan_id = ?1 ORDER BY id"
    };
    let mut waves = tables.rows("waves", of_plan, [plan_id], Wave::from_row)?;
    let index_by_id: HashMap<i64, usize> = waves.iter().map(|wave| wave.id).zip(0..).collect();

    // In the schema that has no `wave_id_fk`, `wave_id` holds the wave's row id and not its label.
    let wave_column = if tables.has_column("tasks", "wave_id_fk")? {
        "wave_id_fk"
    } else {
        "wave_id"
    };
    let of_waves =
        format!("WHERE {wave_column} IN (SELECT id FROM waves WHERE plan_id = ?1) ORDER BY id");
    let tasks = tables.rows("tasks", &of_waves, [plan_id], |row| {
        let wave_index = *index_by_id.get(&row.integer(wave_column)?)?;
        Some((wave_index, PlanTask::from_row(row)?))
    })?;
    for (wave_index, task) in tasks {
        waves[wave_index].tasks.push(task);
    }
    Ok(waves)
}

/// The status of a plan, a wave or a task.
fn status(row: &Row) -> TaskStatus {
    parse_status(&row.text("status").unwrap_or_default())
}

fn parse_status(word: &str) -> TaskStatus {
    match &*word.trim().to_lowercase() {
        "doing" => TaskStatus::InProgress,
        "submitted" | "merging" => TaskStatus::InReview,
        "skipped" | "archived" => TaskStatus::Cancelled,
        word => TaskStatus::from_word(word).unwrap_or(TaskStatus::Pending),
    }
}

impl Plan {
    fn from_row(row: &Row) -> Option<Self> {
        let id = row.integer("id")?;
        Some(Self {
            id,
            name: row
                .line(&["name", "plan_name"])
                .unwrap_or_else(|| format!("Plan {id}").into()),
            status: status(row),
            summary: row.multiline(&["human_summary", "description"]),
            source_file: row.line(&["source_file", "plan_file"]),
            worktree: row.line(&["worktree_path"]),
            created: row.time(&["created_at"]),
            constraints: parse_constraints(&row.text("constraints_json").unwrap_or_default()),
            waves: Vec::new(),
            agent_runs: Vec::new(),
            reviews: Vec::new(),
        })
    }

    pub fn tasks(&self) -> impl Iterator<Item = &PlanTask> {
        self.waves.iter().flat_map(|wave| &wave.tasks)
    }
}

impl Wave {
    fn from_row(row: &Row) -> Option<Self> {
        let id = row.integer("id")?;
        let mut depends_on = parse_list(&row.text("depends_on").unwrap_or_default());
        let preconditions = awaited_waves(&row.text("precondition").unwrap_or_default());
        depends_on.extend(preconditions.iter().map(|(label, _)| label.clone()));
        depends_on.sort();
        depends_on.dedup();
        Some(Self {
            id,
            label: row
                .line(&["wave_id"])
                .unwrap_or_else(|| format!("wave{id}").into()),
            name: row.line(&["name"]),
            status: status(row),
            depends_on,
            preconditions,
            merges_in_background: row.text("merge_mode").as_deref() == Some("async"),
            worktree: row.line(&["worktree_path"]),
            branch: row.line(&["branch_name"]),
            pull_request: row.line(&["pr_url", "pr_number"]),
            tasks: Vec::new(),
        })
    }

    /// The status that this wave's precondition requires of the wave with this label.
    pub fn required_status(&self, label: &Text) -> Option<TaskStatus> {
        let (_, status) = self
            .preconditions
            .iter()
            .find(|(other, _)| other == label)?;
        Some(*status)
    }

    pub fn has_open_tasks(&self) -> bool {
        self.tasks.iter().any(|task| task.status.is_open())
    }
}

impl PlanTask {
    fn from_row(row: &Row) -> Option<Self> {
        const TYPE: &str = "Type";
        const FACTS: [(&str, &str); 5] = [
            ("Priority", "priority"),
            (TYPE, "type"),
            ("Model", "model"),
            ("Notes", "notes"),
            ("Cancelled", "cancelled_reason"),
        ];
        let id = row.integer("id")?;
        let label = row
            .line(&["task_id"])
            .unwrap_or_else(|| format!("task{id}").into());
        let description = row.multiline(&["description"]).unwrap_or_default();
        let files = match row.text("files") {
            Some(files) => parse_list(&files),
            None => files_in_description(&description),
        };
        let mut facts: Vec<Fact> = row.facts(&FACTS).collect();
        let mut assignee = row.line(&["assignee"]);
        if let Some(kind) =
            assignee.take_if(|name| TYPES_STORED_AS_ASSIGNEE.contains(&name.as_str()))
        {
            facts.retain(|fact| fact.label != TYPE);
            facts.push(Fact::new(TYPE, kind));
        }
        Some(Self {
            id,
            title: row.line(&["title"]).unwrap_or_else(|| label.clone()),
            label,
            description,
            status: status(row),
            owner: assignee
                .or_else(|| row.line(&["executor_agent", "model"]))
                .map(AgentName::from),
            model: row.line(&["model"]),
            notes: row.multiline(&["notes"]),
            output_data: row.text("output_data").map(String::from),
            files: files.into_iter().map(FilePath::from).collect(),
            criteria: row
                .text("test_criteria")
                .map(|written| parse_criteria(&written))
                .unwrap_or_default(),
            facts,
            started: row.time(&["started_at"]),
            submitted: row.time(&["completed_at"]),
            validated: row.time(&["validated_at"]),
            validator: row.line(&["validated_by"]).map(AgentName::from),
            validation_report: row.line(&["validation_report"]),
        })
    }
}

impl Review {
    fn from_row(row: &Row) -> Option<Self> {
        let verdict = row.text("verdict").unwrap_or_default();
        let report = row.text("raw_report").unwrap_or_default();
        let report: Option<ReviewReport> = serde_json::from_str(&report).ok();
        Some(Self {
            id: row.integer("id")?,
            reviewer: row.line(&["reviewer_agent"])?.into(),
            approves: verdict.trim().eq_ignore_ascii_case("approved"),
            remarks: row.line(&["gaps", "suggestions"]),
            time: row.time(&["reviewed_at"]),
            plan_version: report.map(|report| report.plan_version),
        })
    }
}

/// Parses a JSON array of objects such as `{"id": "C-01", "text": "No new paid services"}`.
fn parse_constraints(json: &str) -> Vec<Text> {
    let constraints: Vec<Object> = serde_json::from_str(json).unwrap_or_default();
    constraints
        .iter()
        .filter_map(|constraint| constraint.line(&["text"]))
        .collect()
}

/// Each wave that a `precondition`, a JSON array of conditions, waits for, and the status it must have.
fn awaited_waves(precondition: &str) -> Vec<(Text, TaskStatus)> {
    let conditions: Vec<Object> = serde_json::from_str(precondition).unwrap_or_default();
    conditions
        .iter()
        .filter(|condition| condition.text("type").as_deref() == Some("wave_status"))
        .filter_map(|condition| {
            let status = condition.text("status");
            let status = status.map_or(TaskStatus::Completed, |word| parse_status(&word));
            Some((condition.line(&["wave_id"])?, status))
        })
        .collect()
}

/// Most schemas have no column for files. Convergio's `import` writes them into the description,
/// as in `Add tax | Files: a.ts, b.ts | Ref: F-02`.
fn files_in_description(description: &str) -> Vec<Text> {
    let files = description
        .split(" | ")
        .find_map(|part| part.strip_prefix("Files:"));
    parse_list(files.unwrap_or_default())
}

/// Parses a JSON array of strings, or items with commas between them.
fn parse_list(written: &str) -> Vec<Text> {
    let items: Vec<String> = serde_json::from_str(written)
        .unwrap_or_else(|_| written.split(',').map(str::to_owned).collect());
    items
        .iter()
        .map(|item| Text::line(item))
        .filter(|item| !item.is_empty())
        .collect()
}

/// Parses a task's `test_criteria`, which is `{"verify": […]}`, a bare array, or prose.
fn parse_criteria(written: &str) -> Vec<Text> {
    let Ok(json) = serde_json::from_str::<Value>(written) else {
        return vec![Text::line(written)];
    };
    let items = match json.object() {
        Some(groups) => groups
            .entries()
            .flat_map(|(_, group)| group.list())
            .collect(),
        None => json.list(),
    };
    items
        .into_iter()
        .map(|item| Text::line(item.text().as_deref().unwrap_or(item.raw())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_json_or_has_commas() {
        for written in [r#"["W1", "W2"]"#, "W1,W2", " W1 , W2, "] {
            assert_eq!(parse_list(written), ["W1", "W2"], "{written}");
        }
        assert!(parse_list("").is_empty());
    }

    #[test]
    fn files_are_found_in_an_imported_description() {
        let files = files_in_description("Add tax | Files: a.ts, b.ts | Ref: F-02");
        assert_eq!(files, ["a.ts", "b.ts"]);
        assert!(files_in_description("Add tax").is_empty());
    }

    #[test]
    fn criteria_are_read_in_each_of_their_forms() {
        for written in [
            r#"{"verify": ["it builds"]}"#,
            r#"["it builds"]"#,
            "it builds",
        ] {
            assert_eq!(parse_criteria(written), ["it builds"], "{written}");
        }
    }

    #[test]
    fn only_a_condition_on_a_waves_status_is_a_dependency() {
        let precondition =
            r#"[{"type":"wave_status","wave_id":"W1"},{"type":"skip_if","wave_id":"W2"}]"#;
        assert_eq!(
            awaited_waves(precondition),
            [("W1".into(), TaskStatus::Completed)]
        );
        assert!(awaited_waves("not JSON").is_empty());
    }
}
