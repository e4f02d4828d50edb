//! Turns whatever the person has opened into a document for the reader to lay out.

mod changes;
mod evidence;
mod member_and_team;
mod recap;
mod requests;
mod work;

use ratatui::style::Style;
use ratatui::text::Span;

use super::Theme;
use super::cells::short_name;
use super::theme::badge;
use crate::app::{Row, State, Subject};
use crate::model::{
    Fact, Message, MessageKind, Plan, Problem, TaskNode, Team, Text, Time, WAVEDECK,
};

/// The most values that one label lists. The panes, which scroll cheaply, have the rest.
const MAX_VALUES: usize = 200;

/// Labels and their values. A label that repeats is shown once.
pub type Facts = Vec<(&'static str, Span<'static>)>;

/// A title, a table of facts, and then a text.
#[derive(Default)]
pub struct Document {
    pub title: String,
    pub facts: Facts,
    /// The facts that matter less than the body, and come after it or beside it.
    pub later_facts: Facts,
    /// Lists under headings, which follow the facts.
    pub sections: Vec<Section>,
    pub body: Text,
    pub format: BodyFormat,
}

/// A heading and its lines. Each line has a short text for the margin, such as a time.
pub struct Section {
    pub heading: Span<'static>,
    pub lines: Vec<(String, String)>,
}

/// How a document's body is to be rendered.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum BodyFormat {
    #[default]
    Plain,
    Markdown,
    /// A tool call's command or diff, in which every character counts.
    Call,
}

impl Document {
    fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    fn add(&mut self, label: &'static str, value: impl Into<Span<'static>>) {
        self.facts.push((label, value.into()));
    }

    fn add_if_known(&mut self, label: &'static str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(label, value.to_string());
        }
    }

    /// Adds a line for each value, up to `MAX_VALUES` of them.
    fn add_list(
        &mut self,
        label: &'static str,
        values: impl IntoIterator<Item = impl Into<Span<'static>>>,
    ) {
        for (index, value) in values.into_iter().enumerate() {
            if index == MAX_VALUES {
                self.add(label, "and more");
                break;
            }
            self.add(label, value);
        }
    }

    /// Adds the facts that a source has given.
    fn add_source_facts(&mut self, facts: &[Fact]) {
        for fact in facts {
            self.add_list(fact.label, fact.value.lines().map(str::to_owned));
        }
    }

    fn set_body(&mut self, body: &Text, format: BodyFormat) {
        self.body = body.clone();
        self.format = format;
    }
}

/// Makes the document for each kind of thing that can be opened.
pub struct Describer<'a> {
    pub state: &'a State,
    pub theme: &'a Theme,
}

impl Describer<'_> {
    pub fn describe(&self, subject: &Subject) -> Document {
        match subject {
            Subject::Request { team, request } => {
                let team = self.state.team_by_id(*team);
                self.request(team.map(|team| &**team), request)
            }
            // The newest copy of a message has its latest delivery stage.
            Subject::Message(opened) => {
                self.message(self.state.message(opened.key).unwrap_or(opened))
            }
            Subject::Row(row) => self.row(row).unwrap_or_else(gone),
        }
    }

    /// `None` if what the row stood for no longer exists.
    fn row(&self, row: &Row) -> Option<Document> {
        if let Some(problem) = super::panes::problem_in(self.state, row) {
            return Some(describe_problem(
                problem,
                self.state.team().map(AsRef::as_ref),
            ));
        }
        if let Some((team, alert)) = self.state.alert_in(row) {
            return Some(self.alert(team, alert));
        }
        let team = self.state.team_by_id(row.team()?)?;
        match row {
            Row::Wave(_, number) => Some(self.wave(team, team.graph.wave(*number)?)),
            Row::Checks(_) => Some(self.checks(team)),
            Row::About(_) => Some(self.team(team)),
            Row::Recap(_, left) => Some(self.recap(team, *left)),
            Row::Contract(_, name) => {
                let contract = team.contracts.iter().find(|other| other.name == *name)?;
                Some(work::describe_contract(contract))
            }
            Row::Task(_, id) => Some(self.task(team, team.graph.task(id)?)),
            Row::Member(_, name) => Some(self.member(team, team.agent(name)?)),
            _ => None,
        }
    }

    /// A time such as "2026-02-07 10:05:00, 4m ago".
    fn time_and_age(&self, time: Time) -> String {
        let local = time.utc().with_timezone(&self.state.zone);
        let age = time.age(self.state.now);
        format!("{}, {age} ago", local.format("%Y-%m-%d %H:%M:%S"))
    }

    /// A task on one line, such as "● #6 Discount codes (in progress, api)".
    fn task_summary(&self, node: &TaskNode) -> Span<'static> {
        let label = node.task.label();
        let status = node.status.label();
        let text = match &node.task.owner {
            Some(owner) => format!("{label} ({status}, {owner})"),
            None => format!("{label} ({status})"),
        };
        badge(self.theme.task(node.status), &text)
    }

    fn message(&self, message: &Message) -> Document {
        let mut document = Document::new(short_name(self.state.team(), &message.from));
        if let Some(to) = &message.to {
            document.title += &format!(" → {}", short_name(self.state.team(), to));
        }
        document.add_if_known("Time", message.time.map(|time| self.time_and_age(time)));
        document.add("Kind", message.kind.name());
        if let Some(mark) = &message.mark {
            document.add("Status", self.theme.mark(mark));
            document.add_if_known("Status", mark.cause());
        }
        if let Some(plan) = self.plan_decided_by(message) {
            document.add("Decision", message.text.to_string());
            document.set_body(&plan.body, BodyFormat::Markdown);
            return document;
        }
        let format = match message.kind {
            MessageKind::Plan => BodyFormat::Markdown,
            MessageKind::Message if message.to == Some(WAVEDECK.into()) => BodyFormat::Markdown,
            _ => BodyFormat::Plain,
        };
        document.set_body(&Text::new(&message.shown_text()), format);
        document
    }

    /// The plan that a message approves or rejects, if the message is a decision of the person's.
    fn plan_decided_by(&self, message: &Message) -> Option<&Plan> {
        if message.kind != MessageKind::Decision || message.from != WAVEDECK {
            return None;
        }
        let mut plans = self.state.team()?.plans.iter();
        plans.find(|plan| {
            Some(plan.time) == message.time && Some(&plan.author) == message.to.as_ref()
        })
    }
}

fn gone() -> Document {
    let mut document = Document::new("Gone");
    document.set_body(&"This is no longer there.".into(), BodyFormat::Plain);
    document
}

fn describe_problem(problem: &Problem, team: Option<&Team>) -> Document {
    let mut document = Document::new("Could not be read");
    document.add("Where", problem.place_in(team).to_string());
    document.add("Why", problem.text.to_string());
    if problem.stale {
        let text = "the last copy that could be read, which may be out of date";
        document.add("Shown", Span::styled(text, Style::new().bold()));
    }
    document
}
