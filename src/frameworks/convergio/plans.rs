//! Reads one project's plans, whichever of Convergio's schemas the database has.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::files::{Fault, Object, Tables, Value};
use crate::model::{Fact, TaskStatus, Text, Time};
use crate::sources::fields::Fields;

pub struct Place {
    pub project: PathBuf,
    /// What `~` stands for.
    pub home: PathBuf,
}

impl Place {
    fn is_named_by(&self, row: &Object, column: &str) -> bool {
        let Some(written) = row.text(column) else {
            return false;
        };
        let path = Path::new(written.trim());
        let path = path
            .strip_prefix("~")
            .map_or_else(|_| path.to_owned(), |rest| self.home.join(rest));
        path == self.project
            || (path.is_absolute() && path.canonicalize().is_ok_and(|real| real == self.project))
    }
}

pub struct Plan {
    pub id: i64,
    pub name: Text,
    pub status: TaskStatus,
    pub summary: Option<Text>,
    pub source_file: Option<Text>,
    pub worktree: Option<Text>,
    pub created: Option<Time>,
    pub waves: Vec<Wave>,
    /// Oldest first.
    pub reviews: Vec<Review>,
}

pub struct Wave {
    pub id: i64,
    /// `W2`, which other plans use too.
    pub label: Text,
    pub name: Option<Text>,
    /// `InReview` stands for `merging`.
    pub status: TaskStatus,
    /// The labels of the waves that must finish first.
    pub after: Vec<Text>,
    pub worktree: Option<Text>,
    pub branch: Option<Text>,
    pub pull_request: Option<Text>,
    pub tasks: Vec<Work>,
}

pub struct Work {
    pub id: i64,
    /// `T2-01`, which other plans use too.
    pub label: Text,
    pub title: Text,
    pub description: Text,
    /// `InReview` stands for `submitted`.
    pub status: TaskStatus,
    pub owner: Option<Text>,
    pub model: Option<Text>,
    pub notes: Option<Text>,
    pub files: Vec<Text>,
    pub criteria: Vec<Text>,
    pub facts: Vec<Fact>,
    pub started: Option<Time>,
    /// It stays set when the task is sent back, and so do the three after it.
    pub submitted: Option<Time>,
    pub validated: Option<Time>,
    pub validator: Option<Text>,
    pub report: Option<Text>,
}

pub struct Review {
    pub id: i64,
    pub by: Text,
    pub approves: bool,
    pub remarks: Option<Text>,
    pub time: Option<Time>,
}

impl Plan {
    pub fn tasks(&self) -> impl Iterator<Item = &Work> {
        self.waves.iter().flat_map(|wave| &wave.tasks)
    }
}

/// The plans under way and then those not yet started, or else the last that ended.
pub fn read(tables: &Tables, place: &Place) -> Result<Vec<Plan>, Fault> {
    let id_here = |row: &Object| place.is_named_by(row, "path").then(|| row.label(&["id"]))?;
    let projects = tables.rows("projects", "", [], id_here)?;
    let mut working_here = HashSet::<i64>::default();
    if tables.has("waves", "worktree_path")? {
        let plan_here = |row: &Object| {
            (status(row).is_open() && place.is_named_by(row, "worktree_path"))
                .then(|| row.number::<i64>("plan_id"))?
        };
        working_here.extend(tables.rows("waves", "WHERE worktree_path <> ''", [], plan_here)?);
    }
    let mut plans = tables.rows("plans", "ORDER BY id", [], |row| {
        let is_here = row
            .label(&["project_id"])
            .is_some_and(|project| projects.contains(&project))
            || row
                .number("id")
                .is_some_and(|id| working_here.contains(&id))
            || (status(row).is_open() && place.is_named_by(row, "worktree_path"));
        is_here.then(|| plan(row))?
    })?;

    if plans.iter().any(|plan| plan.status.is_open()) {
        plans.retain(|plan| plan.status.is_open());
        plans.sort_by_key(|plan| plan.status);
    } else {
        plans = Vec::from_iter(plans.pop());
    }
    for plan in &mut plans {
        plan.waves = waves(tables, plan.id)?;
        plan.reviews = tables.rows(
            "plan_reviews",
            "WHERE plan_id = ?1 ORDER BY id",
            [plan.id],
            review,
        )?;
    }
    Ok(plans)
}

fn waves(tables: &Tables, plan: i64) -> Result<Vec<Wave>, Fault> {
    if !tables.has("waves", "plan_id")? {
        return Ok(Vec::new());
    }
    let order = if tables.has("waves", "position")? {
        "position, id"
    } else {
        "id"
    };
    let mut waves = tables.rows(
        "waves",
        &format!("WHERE plan_id = ?1 ORDER BY {order}"),
        [plan],
        wave,
    )?;
    let places: HashMap<i64, usize> = waves.iter().map(|wave| wave.id).zip(0..).collect();

    let link = if tables.has("tasks", "wave_id_fk")? {
        "wave_id_fk"
    } else {
        "wave_id"
    };
    let clause = format!("WHERE {link} IN (SELECT id FROM waves WHERE plan_id = ?1) ORDER BY id");
    let placed = |row: &Object| Some((*places.get(&row.number(link)?)?, work(row)?));
    for (place, work) in tables.rows("tasks", &clause, [plan], placed)? {
        waves[place].tasks.push(work);
    }
    Ok(waves)
}

fn status(row: &Object) -> TaskStatus {
    match &*row.text("status").unwrap_or_default().trim().to_lowercase() {
        "doing" => TaskStatus::InProgress,
        "submitted" | "merging" => TaskStatus::InReview,
        "skipped" | "archived" => TaskStatus::Cancelled,
        word => TaskStatus::from_word(word).unwrap_or(TaskStatus::Pending),
    }
}

fn plan(row: &Object) -> Option<Plan> {
    let id = row.number("id")?;
    Some(Plan {
        id,
        name: row
            .label(&["name", "plan_name"])
            .unwrap_or_else(|| format!("Plan {id}").into()),
        status: status(row),
        summary: row.prose(&["human_summary", "description"]),
        source_file: row.label(&["source_file", "plan_file"]),
        worktree: row.label(&["worktree_path"]),
        created: row.time(&["created_at"]),
        waves: Vec::new(),
        reviews: Vec::new(),
    })
}

fn wave(row: &Object) -> Option<Wave> {
    let id = row.number("id")?;
    let written = row.text("precondition").unwrap_or_default();
    let conditions: Vec<Object> = serde_json::from_str(&written).unwrap_or_default();
    let awaited = conditions
        .iter()
        .filter(|condition| condition.text("type").as_deref() == Some("wave_status"))
        .filter_map(|condition| condition.label(&["wave_id"]));
    let mut after = list(&row.text("depends_on").unwrap_or_default());
    after.extend(awaited);
    after.sort();
    after.dedup();
    Some(Wave {
        id,
        label: row
            .label(&["wave_id"])
            .unwrap_or_else(|| format!("wave{id}").into()),
        name: row.label(&["name"]),
        status: status(row),
        after,
        worktree: row.label(&["worktree_path"]),
        branch: row.label(&["branch_name"]),
        pull_request: row.label(&["pr_url", "pr_number"]),
        tasks: Vec::new(),
    })
}

fn work(row: &Object) -> Option<Work> {
    let id = row.number("id")?;
    let label = row
        .label(&["task_id"])
        .unwrap_or_else(|| format!("task{id}").into());
    let description = row.prose(&["description"]).unwrap_or_default();
    let described = description
        .split(" | ")
        .find_map(|part| part.strip_prefix("Files:"));
    let facts = [
        ("Priority", "priority"),
        ("Type", "type"),
        ("Model", "model"),
        ("Notes", "notes"),
        ("Cancelled", "cancelled_reason"),
    ];
    Some(Work {
        id,
        title: row.label(&["title"]).unwrap_or_else(|| label.clone()),
        label,
        status: status(row),
        owner: row.label(&["assignee", "executor_agent", "model"]),
        model: row.label(&["model"]),
        notes: row.prose(&["notes"]),
        files: list(
            row.text("files")
                .as_deref()
                .or(described)
                .unwrap_or_default(),
        ),
        description,
        criteria: row
            .text("test_criteria")
            .map(|written| criteria(&written))
            .unwrap_or_default(),
        facts: row.facts(&facts).collect(),
        started: row.time(&["started_at"]),
        submitted: row.time(&["completed_at"]),
        validated: row.time(&["validated_at"]),
        validator: row.label(&["validated_by"]),
        report: row.label(&["validation_report"]),
    })
}

fn review(row: &Object) -> Option<Review> {
    Some(Review {
        id: row.number("id")?,
        by: row.label(&["reviewer_agent"])?,
        approves: row
            .text("verdict")
            .is_some_and(|verdict| verdict.trim().eq_ignore_ascii_case("approved")),
        remarks: row.label(&["gaps", "suggestions"]),
        time: row.time(&["reviewed_at"]),
    })
}

/// A JSON array, or items with commas between them.
fn list(written: &str) -> Vec<Text> {
    let items: Vec<String> = serde_json::from_str(written)
        .unwrap_or_else(|_| written.split(',').map(str::to_owned).collect());
    items
        .iter()
        .map(|item| Text::line(item))
        .filter(|item| !item.is_empty())
        .collect()
}

/// `{"verify": […]}`, a bare array, or prose.
fn criteria(written: &str) -> Vec<Text> {
    let Ok(whole) = serde_json::from_str::<Value>(written) else {
        return vec![Text::line(written)];
    };
    let items = match whole.object() {
        Some(groups) => groups
            .entries()
            .flat_map(|(_, group)| group.list())
            .collect(),
        None => whole.list(),
    };
    items
        .into_iter()
        .map(|item| Text::line(item.text().as_deref().unwrap_or(item.raw())))
        .collect()
}
