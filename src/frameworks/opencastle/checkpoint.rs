//! `SESSION-CHECKPOINT.md`: the lead's own account of a feature, kept until it is finished.

use std::sync::Arc;

use foldhash::HashSet;

use super::outline::{self, Line, Shape, folded, is_blank, plain};
use super::roster::{self, Roster};
use crate::files::Fault;
use crate::model::{
    Digest, Fact, LEAD, Request, RequestKind, Route, Snapshot, Task, TaskStatus, TeamId, Text,
};

#[derive(Default)]
pub struct Checkpoint {
    tasks: Vec<Arc<Task>>,
    approvals: Vec<Arc<Request>>,
    facts: Vec<Fact>,
    /// Each agent that was delegated to, with its model tier.
    tiers: Vec<(Text, Text)>,
}

#[derive(Clone, Copy)]
enum Section {
    Header,
    Phase,
    Work(TaskStatus),
    Approvals,
    Costs,
    Other,
}

impl Section {
    fn titled(title: &str) -> Self {
        const WORDS: [(&str, Section); 7] = [
            ("checkpoint", Section::Header),
            ("approval", Section::Approvals),
            ("completed", Section::Work(TaskStatus::Completed)),
            ("progress", Section::Work(TaskStatus::InProgress)),
            ("remaining", Section::Work(TaskStatus::Pending)),
            ("delegation", Section::Costs),
            ("phase", Section::Phase),
        ];
        let title = title.to_lowercase();
        WORDS
            .iter()
            .find(|(word, _)| title.contains(word))
            .map_or(Self::Other, |&(_, section)| section)
    }
}

/// A row of a table, under its header.
struct Row<'a> {
    header: &'a [String],
    cells: &'a [&'a str],
}

impl<'a> Row<'a> {
    /// The cell of the first column whose name starts with one of these, unless it says nothing.
    fn get(&self, names: &[&str]) -> Option<&'a str> {
        let column = names
            .iter()
            .find_map(|name| self.header.iter().position(|own| own.starts_with(name)))?;
        self.cells
            .get(column)
            .copied()
            .filter(|cell| !is_blank(cell))
    }

    fn list(&self, names: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(names)
            .unwrap_or_default()
            .split([',', ';'])
            .map(plain)
            .filter(|item| !is_blank(item))
    }
}

pub fn parse(text: &str, team: TeamId, faults: &mut Vec<Fault>) -> Result<Checkpoint, Fault> {
    outline::check(text)?;
    let mut checkpoint = Checkpoint::default();
    let (mut section, mut depth, mut header) = (Section::Header, usize::MAX, Vec::new());
    let mut taken = HashSet::default();
    for (number, line) in (1..).zip(outline::lines(text)) {
        let cells = line.cells();
        if cells.is_empty() {
            header.clear();
        }
        let row = Row {
            header: &header,
            cells: &cells,
        };
        match (line.shape, section) {
            // Work may be grouped under smaller headings.
            (Shape::Heading { level, .. }, Section::Work(_)) if level > depth => {}
            (Shape::Heading { level: 1, .. }, Section::Header) if depth == usize::MAX => depth = 1,
            (Shape::Heading { level, title }, _) => {
                (section, depth) = (Section::titled(title), level)
            }
            (Shape::Text, Section::Header) => checkpoint.facts.extend(header_fact(&line)),
            (Shape::Text, Section::Phase) if !is_blank(line.text) => {
                checkpoint
                    .facts
                    .push(Fact::new("Phase", Text::line(&line.text.replace("**", ""))));
                section = Section::Other;
            }
            _ if cells.iter().all(|cell| is_blank(cell)) => {}
            _ if header.is_empty() => header = cells.iter().map(|cell| folded(cell)).collect(),
            (_, Section::Work(status)) => match task(&row, status, team, &mut taken) {
                Some(task) => checkpoint.tasks.push(Arc::new(task)),
                None => faults.push(Fault::at(
                    number,
                    "the row has neither a Task nor a Tracker",
                )),
            },
            (_, Section::Approvals) => match approval(&row) {
                Some(request) => checkpoint.approvals.push(Arc::new(request)),
                None => faults.push(Fault::at(number, "the row has no Question")),
            },
            (_, Section::Costs) => {
                let tier = row
                    .get(&["model tier", "tier"])
                    .map(|tier| Text::line(&format!("{} tier", tier.to_lowercase())));
                checkpoint
                    .tiers
                    .extend(row.get(&["agent"]).map(Text::line).zip(tier));
            }
            _ => {}
        }
    }
    Ok(checkpoint)
}

fn header_fact(line: &Line) -> Option<Fact> {
    let (key, value) = line.field().filter(|(_, value)| !is_blank(value))?;
    let label = match &*folded(key) {
        "feature" => "Feature",
        "branch" => "Branch",
        "last updated" => "Checkpoint saved",
        "phase" | "current phase" => "Phase",
        _ => return None,
    };
    Some(Fact::new(label, Text::line(value)))
}

/// `status` is the section's, which a Status cell may refine.
fn task(row: &Row, status: TaskStatus, team: TeamId, taken: &mut HashSet<Text>) -> Option<Task> {
    let tracker = row.get(&["tracker", "linear", "issue", "id"]);
    let title = Text::line(row.get(&["task", "title", "description"]).or(tracker)?);
    let by_title = || Digest::of([&*title]).short_id('t');
    let mut id = tracker.map_or_else(|| by_title().into(), roster::task_id);
    // Several tasks may serve one issue.
    if !taken.insert(id.clone()) {
        id = format!("{id}.{}", by_title()).into();
    }
    let stated = row.get(&["status"]).and_then(|cell| {
        let words = cell.trim_start_matches(|c: char| !c.is_alphabetic());
        TaskStatus::from_word(&folded(words))
            .or_else(|| TaskStatus::from_word(words.split(|c: char| !c.is_alphabetic()).next()?))
    });
    Some(Task {
        description: row.get(&["notes"]).map(Text::new).unwrap_or_default(),
        owner: row.get(&["agent", "owner"]).map(Text::line),
        blocked_by: row.list(&["depend"]).map(roster::task_id).collect(),
        files: row.list(&["files"]).map(Text::line).collect(),
        ..Task::new(id, team, title, stated.unwrap_or(status))
    })
}

fn approval(row: &Row) -> Option<Request> {
    let question = Text::line(row.get(&["question"])?);
    let place: Vec<&str> = ["provider", "channel", "thread"]
        .iter()
        .filter_map(|name| row.get(&[name]))
        .collect();
    let asked = if place.is_empty() {
        String::new()
    } else {
        format!(
            "\n\nThe lead asked this in {}, and looks there for a reply.",
            place.join(", ")
        )
    };
    let (body, posted) = (format!("{question}{asked}"), row.get(&["posted"]));
    let id = Digest::of([&*body, posted.unwrap_or_default()]).short_id('q');
    let request = Request::new(
        id.into(),
        RequestKind::Question,
        question,
        body.into(),
        Route::Lead,
    );
    Some(Request {
        from: Some(LEAD.into()),
        since: posted.and_then(crate::sources::fields::local_time),
        ..request
    })
}

impl Checkpoint {
    pub fn add_to(&self, sheet: &mut Snapshot, roster: &mut Roster, stale: bool) {
        for owner in self.tasks.iter().filter_map(|task| task.owner.as_ref()) {
            roster.see(owner, None, None);
        }
        for (agent, tier) in &self.tiers {
            roster.see(agent, None, Some(tier.clone()));
        }
        sheet.tasks.extend(self.tasks.iter().map(|task| {
            Arc::new(Task {
                stale,
                ..Task::clone(task)
            })
        }));
        sheet.requests.extend(self.approvals.iter().map(|asked| {
            Arc::new(Request {
                stale,
                ..Request::clone(asked)
            })
        }));
        sheet.facts.extend(self.facts.iter().cloned());
    }
}
