//! What there is to say about each thing that can be opened.

mod people;
mod work;

use std::collections::BTreeSet;

use ratatui::style::Style;
use ratatui::text::Span;

use super::Theme;
use super::cells::short_name;

use super::theme::badge;
use crate::app::{Row, State, Subject};
use crate::model::{
    AgentName, Alert, Fact, Mark, Message, MessageKind, Problem, Request, RequestKind, Route,
    TaskNode, Team, Text, Time, listed,
};

/// How many values one label lists. The panes, which scroll cheaply, have the rest.
const LISTED: usize = 200;

#[derive(Default)]
pub struct Document {
    pub title: String,
    /// A label and its value. A label that repeats is shown once.
    pub facts: Vec<(&'static str, Span<'static>)>,
    pub body: Text,
    pub form: Form,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    Markdown,
    /// A command or a diff, in which every character counts.
    Call,
}

impl Document {
    fn new(title: String) -> Self {
        Self {
            title,
            ..Self::default()
        }
    }

    fn fact(
        mut self,
        label: &'static str,
        values: impl IntoIterator<Item = impl Into<Span<'static>>>,
    ) -> Self {
        let mut values = values.into_iter();
        self.facts.extend(
            values
                .by_ref()
                .take(LISTED)
                .map(|value| (label, value.into())),
        );
        self.facts
            .extend(values.next().map(|_| (label, Span::raw("and more"))));
        self
    }

    fn with_facts(self, facts: &[Fact]) -> Self {
        facts.iter().fold(self, |document, fact| {
            document.fact(fact.label, fact.value.lines().map(str::to_owned))
        })
    }

    fn with_body(self, body: &Text, form: Form) -> Self {
        Self {
            body: body.clone(),
            form,
            ..self
        }
    }
}

pub struct Writer<'a> {
    pub state: &'a State,
    pub theme: &'a Theme,
}

impl Writer<'_> {
    pub fn document(&self, subject: &Subject) -> Document {
        let row = |row: &Row| {
            if let Row::Problem(path, line) = row {
                return self
                    .state
                    .problems()
                    .find(|found| (&found.path, &found.line) == (path, line))
                    .map(problem);
            }
            if let Some((team, alert)) = self.state.alert_in(row) {
                return Some(self.alert(team, alert));
            }
            let team = self.state.team_with(row.team()?)?;
            match row {
                Row::Wave(_, number) => Some(self.wave(team, team.graph.wave(*number)?)),
                Row::About(_) => Some(self.team(team)),
                Row::Contract(_, name) => Some(
                    self.contract(
                        team.contracts
                            .iter()
                            .find(|contract| contract.name == *name)?,
                    ),
                ),
                Row::Task(_, id) => Some(self.task(team, team.graph.task(id)?)),
                Row::Member(_, name) => Some(self.member(team, team.member(name)?)),
                _ => None,
            }
        };
        match subject {
            Subject::Request { team, request } => {
                self.request(self.state.team_with(*team).map(|team| &**team), request)
            }
            Subject::Message(opened) => {
                self.message(self.state.message(opened.key).unwrap_or(opened))
            }
            Subject::Row(opened) => row(opened).unwrap_or_else(|| {
                Document::new("Gone".to_owned())
                    .with_body(&"This is no longer there.".into(), Form::Plain)
            }),
        }
    }

    fn moment(&self, time: Time) -> String {
        format!(
            "{}, {} ago",
            time.utc()
                .with_timezone(&self.state.zone)
                .format("%Y-%m-%d %H:%M:%S"),
            time.age(self.state.now)
        )
    }

    fn task_line(&self, node: &TaskNode) -> Span<'static> {
        let owner = node
            .task
            .owner
            .as_ref()
            .map(|owner| format!(", {owner}"))
            .unwrap_or_default();
        badge(
            self.theme.task(node.status),
            &format!("{} ({}{owner})", node.task.label(), node.status.label()),
        )
    }

    fn request(&self, team: Option<&Team>, request: &Request) -> Document {
        let kind = request.kind.name();
        let from = request
            .from
            .as_ref()
            .map(|from| format!(" from {from}"))
            .unwrap_or_default();
        let title = match request.kind {
            _ if request.is_numbered() => format!("{} · {}", request.id, request.title),
            RequestKind::Gate => format!("Gate · {}", request.title),
            _ => format!(
                "{}{}{from} · {}",
                kind[..1].to_uppercase(),
                &kind[1..],
                request.title
            ),
        };
        let age = request
            .since
            .map(|since| format!(" for {}", since.age(self.state.now)))
            .unwrap_or_default();
        let attention = |text: String| Span::styled(text, self.theme.attention);
        let status = match &request.route {
            Route::Hook | Route::Prompt => {
                attention(format!("held{age}: its author waits for your answer"))
            }
            Route::Asker => Span::raw(format!("open{age}: your answer goes to its author")),
            Route::Lead => Span::raw(format!("open{age}: your answer goes to the lead")),
            Route::Gate(id)
                if team.and_then(|team| Some(team.is_held(team.gate(id)?))) == Some(true) =>
            {
                attention("held: only you can pass it".to_owned())
            }
            Route::Gate(_) => Span::raw("not held: an agent can pass it too"),
            Route::Files(_) => Span::raw(format!(
                "open{age}: your answer goes in a file, which wakes nobody"
            )),
            Route::Nowhere(reason) => attention(format!("waiting{age}, and not held: {reason}")),
        };
        let tasks = team.into_iter().flat_map(|team| team.tasks_behind(request));
        let held_up = team
            .map(|team| team.held_up_by(request))
            .filter(|tasks| !tasks.is_empty())
            .map(|tasks| {
                let owners: BTreeSet<&AgentName> = tasks
                    .iter()
                    .filter_map(|node| node.task.owner.as_ref())
                    .collect();
                let who = if owners.is_empty() {
                    String::new()
                } else {
                    format!("; and so {}", listed(owners))
                };
                format!("{}{who}", listed(tasks.iter().map(|node| &node.task)))
            });
        let mut document = Document::new(title)
            .fact("Status", [status])
            .fact(
                "Team",
                team.filter(|_| self.state.teams().len() > 1)
                    .map(|team| team.name.to_string()),
            )
            .fact("Task", tasks.map(|node| node.task.label()))
            .fact("Holds up", held_up)
            .fact(
                "Revision",
                (request.revision > 1).then(|| request.revision.to_string()),
            );
        for detail in request.details.lines(request.from.as_ref()) {
            let value = if detail.is_warning {
                attention(detail.value)
            } else {
                Span::raw(detail.value)
            };
            document.facts.push((detail.label, value));
        }
        if request.kind == RequestKind::Permission {
            let call = request.details.call_text.as_ref();
            document.with_body(call.unwrap_or(&request.body), Form::Call)
        } else {
            document.with_body(&request.body, Form::Markdown)
        }
    }

    fn alert(&self, team: &Team, alert: &Alert) -> Document {
        let remedy = alert
            .remedy
            .as_ref()
            .filter(|_| !self.state.read_only)
            .map(|remedy| {
                format!(
                    "{} to {}",
                    self.state.keymap.first("remedy"),
                    remedy.label()
                )
            });
        let all = alert
            .folded
            .iter()
            .chain(alert.folded.is_empty().then_some(alert));
        Document::new(format!("Alert · {}", alert.kind.label()))
            .fact(
                "Wrong",
                all.map(|alert| Span::styled(alert.text.to_string(), self.theme.attention)),
            )
            .fact(
                "Tasks",
                alert
                    .tasks
                    .iter()
                    .filter_map(|id| team.graph.task(id))
                    .map(|node| self.task_line(node)),
            )
            .fact("Remedy", remedy)
    }

    fn message(&self, message: &Message) -> Document {
        let to = message
            .to
            .as_ref()
            .map(|to| format!(" → {}", short_name(to)))
            .unwrap_or_default();
        Document::new(format!("{}{to}", short_name(&message.from)))
            .fact("Time", message.time.map(|time| self.moment(time)))
            .fact("Kind", [message.kind.name()])
            .fact(
                "Status",
                message.mark.as_ref().map(|mark| self.theme.mark(mark)),
            )
            .fact(
                "Status",
                message
                    .mark
                    .iter()
                    .filter_map(Mark::failure)
                    .map(Text::to_string),
            )
            .with_body(
                &message.text,
                if message.kind == MessageKind::Plan {
                    Form::Markdown
                } else {
                    Form::Plain
                },
            )
    }
}

fn problem(problem: &Problem) -> Document {
    Document::new("Could not be read".to_owned())
        .fact("Where", [problem.place().to_string()])
        .fact("Why", [problem.text.to_string()])
        .fact(
            "Shown",
            problem
                .stale
                .then(|| Span::styled("the last good copy, which is stale", Style::new().bold())),
        )
}
