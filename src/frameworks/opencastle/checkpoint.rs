//! Parses `SESSION-CHECKPOINT.md`, in which the lead tracks a feature until it is finished.

use std::sync::Arc;

use foldhash::HashSet;

use super::markdown::{self, Line, LineKind, is_placeholder, normalize, strip_markup};
use super::names;
use super::roster::Roster;
use crate::clients::claude::LEAD;
use crate::files::Fault;
use crate::model::{
    AgentName, Digest, Fact, PartId, Request, RequestKind, Route, Snapshot, Task, TaskId,
    TaskStatus, Text,
};

/// What is shown of the file.
#[derive(Default)]
pub struct Checkpoint {
    tasks: Vec<Task>,
    /// The questions in the table of pending approvals.
    approvals: Vec<Request>,
    facts: Vec<Fact>,
    /// Each agent that was delegated to, with its model tier.
    tiers: Vec<(AgentName, Text)>,
}

/// The part of the file that a line is in.
#[derive(Clone, Copy)]
enum Section {
    /// The bold fields at the top, such as Feature and Branch.
    Header,
    Phase,
    /// A table of tasks, which have this status unless a cell says otherwise.
    Tasks(TaskStatus),
    Approvals,
    Delegations,
    Other,
}

impl Section {
    fn from_title(title: &str) -> Self {
        const KEYWORDS: [(&str, Section); 7] = [
            ("checkpoint", Section::Header),
            ("approval", Section::Approvals),
            ("completed", Section::Tasks(TaskStatus::Completed)),
            ("progress", Section::Tasks(TaskStatus::InProgress)),
            ("remaining", Section::Tasks(TaskStatus::Pending)),
            ("delegation", Section::Delegations),
            ("phase", Section::Phase),
        ];
        let title = title.to_lowercase();
        for (keyword, section) in KEYWORDS {
            if title.contains(keyword) {
                return section;
            }
        }
        Self::Other
    }
}

/// A row of a Markdown table, with the normalized names of its columns.
struct TableRow<'a> {
    columns: &'a [String],
    cells: &'a [&'a str],
}

impl<'a> TableRow<'a> {
    /// The cell in the first column whose name starts with one of `names`, unless it is a placeholder.
    fn get(&self, names: &[&str]) -> Option<&'a str> {
        let index_of = |name: &&str| {
            let mut columns = self.columns.iter();
            columns.position(|column| column.starts_with(name))
        };
        let cell = self.cells.get(names.iter().find_map(index_of)?);
        cell.copied().filter(|cell| !is_placeholder(cell))
    }

    /// The items of a cell that has commas or semicolons between them.
    fn list(&self, names: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(names)
            .unwrap_or_default()
            .split([',', ';'])
            .map(strip_markup)
            .filter(|item| !is_placeholder(item))
    }
}

pub fn parse(text: &str, part: PartId, faults: &mut Vec<Fault>) -> Result<Checkpoint, Fault> {
    markdown::check_line_endings(text)?;
    let mut parser = Parser {
        part,
        faults,
        checkpoint: Checkpoint::default(),
        section: Section::Header,
        section_level: None,
        columns: Vec::new(),
        used_ids: HashSet::default(),
    };
    for (number, line) in (1..).zip(markdown::lines(text)) {
        parser.read_line(number, &line);
    }
    Ok(parser.checkpoint)
}

/// The state of a pass over the file's lines.
struct Parser<'a> {
    part: PartId,
    faults: &'a mut Vec<Fault>,
    checkpoint: Checkpoint,
    section: Section,
    /// The level of the heading that opened the section, or `None` before the first heading.
    section_level: Option<usize>,
    /// The column names of the table being read. It is empty outside a table.
    columns: Vec<String>,
    used_ids: HashSet<TaskId>,
}

impl Parser<'_> {
    fn read_line(&mut self, number: u64, line: &Line) {
        let cells = line.cells();
        if cells.is_empty() {
            self.columns.clear();
        }
        match (line.kind, self.section) {
            (LineKind::Heading { level, title }, _) => self.read_heading(level, title),
            (LineKind::Text, Section::Header) => {
                if let Some(fact) = header_fact(line) {
                    self.checkpoint.facts.push(fact);
                }
            }
            (LineKind::Text, Section::Phase) if !is_placeholder(line.text) => {
                let phase = Text::line(&line.text.replace("**", ""));
                self.checkpoint.facts.push(Fact::new("Phase", phase));
                // Only the section's first line names the phase.
                self.section = Section::Other;
            }
            _ => self.read_table_row(number, &cells),
        }
    }

    fn read_heading(&mut self, level: usize, title: &str) {
        match (self.section, self.section_level) {
            // Tasks may be grouped under smaller headings.
            (Section::Tasks(_), Some(section_level)) if level > section_level => return,
            // The file's own title belongs to the header, whatever words it has.
            (Section::Header, None) if level == 1 => {}
            _ => self.section = Section::from_title(title),
        }
        self.section_level = Some(level);
    }

    fn read_table_row(&mut self, number: u64, cells: &[&str]) {
        // This skips lines outside a table, the rule under a header, and a template's empty row.
        if cells.iter().all(|cell| is_placeholder(cell)) {
            return;
        }
        if self.columns.is_empty() {
            self.columns = cells.iter().map(|cell| normalize(cell)).collect();
            return;
        }
        let row = TableRow {
            columns: &self.columns,
            cells,
        };
        match self.section {
            Section::Tasks(status) => match task(&row, status, self.part, &mut self.used_ids) {
                Some(task) => self.checkpoint.tasks.push(task),
                None => {
                    let text = "the row has neither a Task nor a Tracker";
                    self.faults.push(Fault::at(number, text));
                }
            },
            Section::Approvals => match approval(&row, number, self.faults) {
                Some(request) => self.checkpoint.approvals.push(request),
                None => self
                    .faults
                    .push(Fault::at(number, "the row has no Question")),
            },
            Section::Delegations => {
                if let Some(agent) = row.get(&["agent"])
                    && let Some(tier) = row.get(&["model tier", "tier"])
                {
                    let tier = Text::line(&format!("{} tier", tier.to_lowercase()));
                    self.checkpoint.tiers.push((Text::line(agent).into(), tier));
                }
            }
            Section::Header | Section::Phase | Section::Other => {}
        }
    }
}

fn header_fact(line: &Line) -> Option<Fact> {
    let (key, value) = line.field()?;
    if is_placeholder(value) {
        return None;
    }
    let label = match &*normalize(key) {
        "feature" => "Feature",
        "branch" => "Branch",
        "last updated" => "Checkpoint saved",
        "phase" | "current phase" => "Phase",
        _ => return None,
    };
    Some(Fact::new(label, Text::line(value)))
}

fn task(
    row: &TableRow,
    section_status: TaskStatus,
    part: PartId,
    used_ids: &mut HashSet<TaskId>,
) -> Option<Task> {
    let tracker = row.get(&["tracker", "linear", "issue", "id"]);
    let title = Text::line(row.get(&["task", "title", "description"]).or(tracker)?);
    let id_from_title = Digest::of([&*title]).short_id('t');
    let mut id = match tracker {
        Some(issue) => names::task_id(issue),
        None => id_from_title.as_str().into(),
    };
    // Several tasks may serve one tracker issue.
    if !used_ids.insert(id.clone()) {
        id = format!("{id}.{id_from_title}").into();
    }
    let status = row.get(&["status"]).and_then(parse_status);
    Some(Task {
        description: row.get(&["notes"]).map(Text::new).unwrap_or_default(),
        owner: row
            .get(&["agent", "owner"])
            .map(Text::line)
            .map(AgentName::from),
        blocked_by: row.list(&["depend"]).map(names::task_id).collect(),
        files: row
            .list(&["files"])
            .map(|path| Text::line(path).into())
            .collect(),
        ..Task::new(id, part, title, status.unwrap_or(section_status))
    })
}

/// Reads a cell such as "🔄 In Progress" or "Blocked on the API", by all its words or by the first.
fn parse_status(cell: &str) -> Option<TaskStatus> {
    let words = cell.trim_start_matches(|c: char| !c.is_alphabetic());
    let first_word = words.split(|c: char| !c.is_alphabetic()).next()?;
    TaskStatus::from_word(&normalize(words)).or_else(|| TaskStatus::from_word(first_word))
}

fn approval(row: &TableRow, line_number: u64, faults: &mut Vec<Fault>) -> Option<Request> {
    let question = Text::line(row.get(&["question"])?);
    let asked_in: Vec<&str> = ["provider", "channel", "thread"]
        .iter()
        .filter_map(|name| row.get(&[name]))
        .collect();
    let mut body = question.to_string();
    if !asked_in.is_empty() {
        body += &format!("\n\nThe lead asked this in {}.", asked_in.join(", "));
    }
    let posted = row.get(&["posted"]);
    let id = Digest::of([&*body, posted.unwrap_or_default()]).short_id('q');
    let kind = RequestKind::Question;
    Some(Request {
        from: Some(LEAD.into()),
        since: posted.and_then(|time| markdown::parse_time(time, line_number, faults)),
        ..Request::new(id.into(), kind, question, body.into(), Route::Lead)
    })
}

impl Checkpoint {
    /// `stale` says that the file can no longer be read, and this is its last good copy.
    pub fn add_to(&self, snapshot: &mut Snapshot, roster: &mut Roster, stale: bool) {
        for task in &self.tasks {
            if let Some(owner) = &task.owner {
                roster.add(owner, None, None);
            }
            let mut task = task.clone();
            task.stale = stale;
            snapshot.tasks.insert(Arc::new(task));
        }
        for (agent, tier) in &self.tiers {
            roster.add(agent, None, Some(tier.clone()));
        }
        for request in &self.approvals {
            let mut request = request.clone();
            request.stale = stale;
            snapshot.requests.push(Arc::new(request));
        }
        snapshot.facts.extend(self.facts.iter().cloned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_has_its_sections_status_unless_a_cell_says_otherwise() {
        let text = "\
# Work in progress
**Feature:** Cart
## Remaining Work
### Backend
| Task | Tracker | Status |
|---|---|---|
| Tax | TAS-1 | |
| Prices | TAS-2 | ⛔ Blocked on the API |
| | | Done |
";
        let mut faults = Vec::new();
        let checkpoint = parse(text, PartId(Digest(0)), &mut faults).unwrap();
        let tasks: Vec<_> = checkpoint
            .tasks
            .iter()
            .map(|task| (task.id.as_str(), task.status))
            .collect();
        assert_eq!(
            tasks,
            [
                ("TAS-1", TaskStatus::Pending),
                ("TAS-2", TaskStatus::Blocked)
            ]
        );
        assert_eq!(checkpoint.facts, [Fact::new("Feature", "Cart")]);
        assert_eq!(faults.len(), 1);
        assert_eq!(faults[0].line, Some(9));
    }
}
