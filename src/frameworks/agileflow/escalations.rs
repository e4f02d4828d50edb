//! What on the bus needs a person: a plea that is addressed to them or that nobody has answered,
//! and a check that keeps failing. There is one for each task, and many fold into one.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::names::{is_same, letters};
use super::record::{HelpRequest, Kind, Record};
use crate::model::{
    Change, Digest, Request, RequestKind, Route, Task, TeamId, Text, Time, is_person,
};

/// How long the team has to answer a plea by itself.
const UNANSWERED: Duration = Duration::from_secs(10 * 60);
/// How many are listed singly. The rest are one request, and come out as these are answered.
pub const LISTED: usize = 3;

#[derive(Debug, Default)]
pub struct Escalation {
    /// `None` for a check that has failed twice or more.
    plea: Option<HelpRequest>,
    pub from: String,
    pub task: Option<String>,
    pub gate: String,
    is_for_person: bool,
    time: Option<Time>,
    /// Its place among the records.
    number: u64,
    raw_body: String,
    options: Vec<Text>,
}

#[derive(Default)]
pub struct Escalations {
    /// By task, or by `@agent` for one that names no task.
    open: HashMap<Box<str>, Escalation>,
    /// The number of the last message that named no task, by the `@agent` it was to.
    last_reply: HashMap<Box<str>, u64>,
    /// Where `@agent` is spelled, so that a record costs no allocation.
    scratch: String,
    /// When the person last set each task aside.
    deferred: HashMap<Box<str>, Option<Time>>,
    records: u64,
    pub changed: bool,
    /// When the next plea will have gone unanswered for too long.
    next_due: Option<Time>,
    /// Each request on the board, and the topics that it stands for.
    published: HashMap<Text, (Arc<Request>, Vec<Box<str>>)>,
}

impl Escalations {
    /// `twin` is the other id of the record's task.
    /// `failures` is how many times in a row this record's check has now failed.
    pub fn fold(&mut self, record: &Record, twin: Option<&str>, failures: u32) {
        self.records += 1;
        let by_person = is_person(&record.from);
        if by_person
            && record.kind == Kind::Other
            && let Some(task) = record.task.as_deref()
        {
            self.deferred.insert(task.into(), record.time);
        }
        match (record.kind, record.task.as_deref()) {
            (Kind::HelpRequest(plea), _) if !by_person => self.raise(record, Some(plea)),
            (Kind::Check { passed: false }, _) if failures >= 2 && !by_person => {
                self.raise(record, None)
            }
            (Kind::TeamStopped, _) => (self.open, self.changed) = (HashMap::default(), true),
            (_, task) if !self.open.is_empty() => {
                let asker = if matches!(record.kind, Kind::Check { .. }) {
                    Some(record.subject())
                } else {
                    record.to.as_deref()
                };
                let agent = asker
                    .filter(|_| task.is_none())
                    .map(|asker| topic_of(asker, &mut self.scratch));
                for topic in [task, twin, agent].into_iter().flatten() {
                    if self
                        .open
                        .get(topic)
                        .is_some_and(|escalation| escalation.is_ended_by(record))
                    {
                        self.open.remove(topic);
                        self.changed = true;
                    }
                }
                if let (Kind::Talk, Some(agent)) = (record.kind, agent) {
                    match self.last_reply.get_mut(agent) {
                        Some(number) => *number = self.records,
                        None => _ = self.last_reply.insert(agent.into(), self.records),
                    }
                    self.changed = true;
                }
            }
            _ => {}
        }
    }

    fn raise(&mut self, record: &Record, plea: Option<HelpRequest>) {
        let from = if plea.is_some() {
            &record.from
        } else {
            record.agent()
        };
        let agent = topic_of(from, &mut self.scratch);
        let is_for_person = plea.is_none() || record.to.as_deref().is_some_and(is_the_person);
        let escalation = self
            .open
            .entry(record.task.as_deref().unwrap_or(agent).into())
            .or_default();
        // Saying it again to a teammate neither restarts the wait nor withdraws it from the person.
        let is_repeat = escalation.number > 0
            && is_same(&escalation.from, from)
            && self.last_reply.get(agent) < Some(&escalation.number);
        if escalation.is_for_person && !is_for_person {
            return;
        }
        *escalation = Escalation {
            plea,
            from: from.to_string(),
            task: record.task.as_deref().map(str::to_owned),
            gate: record.gate().to_owned(),
            is_for_person,
            time: if is_repeat {
                escalation.time
            } else {
                record.time
            },
            number: self.records,
            raw_body: record.raw_body().to_owned(),
            options: record.items(),
        };
        self.changed = true;
    }

    /// The troubles that an open request stands for.
    pub fn behind(&self, request: &Request) -> Option<Vec<&Escalation>> {
        let (open, topics) = self.published.get(&request.id)?;
        (open.version() == request.version()).then(|| {
            topics
                .iter()
                .filter_map(|topic| self.open.get(topic))
                .collect()
        })
    }

    /// Whether a task has a trouble open, or has been set aside since it last changed.
    pub fn covers(&self, task: &str, changed: Option<Time>) -> bool {
        self.open.contains_key(task)
            || self
                .deferred
                .get(task)
                .is_some_and(|&deferred| deferred >= changed)
    }

    /// `effect` says what an answer would do, where that is more or less than it seems.
    /// `closed` gives a task that the files say is closed.
    pub fn publish<'a>(
        &mut self,
        team: TeamId,
        now: Time,
        effect: impl Fn(&Escalation) -> Option<Text>,
        closed: impl Fn(&str) -> Option<&'a Task>,
    ) -> Vec<Change> {
        if !std::mem::take(&mut self.changed) && self.next_due.is_none_or(|due| now < due) {
            return Vec::new();
        }
        self.open.retain(|_, escalation| {
            escalation.is_for_person
                || self
                    .last_reply
                    .get(topic_of(&escalation.from, &mut self.scratch))
                    < Some(&escalation.number)
        });
        let due = |escalation: &Escalation| {
            if escalation.is_for_person {
                Some(Time::default())
            } else {
                escalation.time.map(|time| time + UNANSWERED)
            }
        };
        self.next_due = self
            .open
            .values()
            .filter_map(due)
            .filter(|&due| due > now)
            .min();
        let mut ripe: Vec<_> = self
            .open
            .iter()
            .filter(|(_, escalation)| due(escalation).is_some_and(|due| due <= now))
            .collect();
        ripe.retain(|(_, escalation)| {
            escalation
                .task
                .as_deref()
                .and_then(&closed)
                .is_none_or(|task| escalation.outlasts(task))
        });
        ripe.sort_by_key(|(_, escalation)| {
            (
                !escalation.is_for_person,
                escalation.plea.is_none(),
                escalation.number,
            )
        });

        let (single, rest) = ripe.split_at(if ripe.len() > LISTED + 1 {
            LISTED
        } else {
            ripe.len()
        });
        let mut requests: Vec<_> = single
            .iter()
            .map(|&(topic, escalation)| {
                (
                    escalation.request(team, effect(escalation)),
                    vec![topic.clone()],
                )
            })
            .collect();
        if !rest.is_empty() {
            requests.push((
                folded(rest.iter().map(|&(_, escalation)| escalation), team),
                rest.iter().map(|&(topic, _)| topic.clone()).collect(),
            ));
        }
        let requests = requests
            .into_iter()
            .map(|(request, topics)| (request.id.clone(), (Arc::new(request), topics)));
        let before = std::mem::replace(&mut self.published, requests.collect());
        let open = self
            .published
            .values()
            .map(|(request, _)| Change::Request(request.clone()));
        before
            .into_keys()
            .map(Change::RequestClosed)
            .chain(open)
            .collect()
    }
}

/// `@agent`, the same for each of an agent's names.
fn topic_of<'a>(agent: &str, scratch: &'a mut String) -> &'a str {
    scratch.clear();
    scratch.push('@');
    scratch.extend(letters(agent));
    scratch
}

fn is_the_person(name: &str) -> bool {
    ["human", "user", "wavedeck"]
        .iter()
        .any(|person| person.eq_ignore_ascii_case(name))
}

impl Escalation {
    pub fn block(from: &str, task: &str) -> Self {
        Self {
            plea: Some(HelpRequest::Blocked),
            from: from.to_owned(),
            task: Some(task.to_owned()),
            ..Self::default()
        }
    }

    pub fn subject(&self) -> Text {
        Text::line(self.task.as_ref().unwrap_or(&self.from))
    }

    pub fn is_check(&self) -> bool {
        self.plea.is_none()
    }

    pub fn is_block(&self) -> bool {
        self.plea == Some(HelpRequest::Blocked)
    }

    fn is_ended_by(&self, record: &Record) -> bool {
        match record.kind {
            _ if is_person(&record.from) => true,
            Kind::Status(status) if !status.is_open() => true,
            Kind::Check { passed } => passed && (self.plea.is_some() || self.gate == record.gate()),
            Kind::Assignment => true,
            _ if self.plea.is_none() => false,
            Kind::Status(_) | Kind::Unblock | Kind::Proposal => true,
            _ => {
                !self.is_for_person
                    && record
                        .to
                        .as_deref()
                        .is_some_and(|to| is_same(to, &self.from))
            }
        }
    }

    /// The person may be asked about finished work, so their question goes only if it is known to be older.
    fn outlasts(&self, closed: &Task) -> bool {
        let is_older = self
            .time
            .zip(closed.finished)
            .is_some_and(|(asked, finished)| asked <= finished);
        self.is_for_person && !self.is_check() && !self.is_block() && !is_older
    }

    fn words(&self) -> (Text, Text) {
        let body = super::record::prose(&self.raw_body);
        let on = self
            .task
            .as_ref()
            .map(|task| format!(" on {task}"))
            .unwrap_or_default();
        let title = match self.plea {
            None => format!("{} keeps failing{on}", self.gate),
            Some(HelpRequest::Blocked) => format!("Blocked{on}: {}", body.headline()),
            Some(_) => body.headline().to_string(),
        };
        (Text::line(title.trim_end_matches([':', ' '])), body)
    }

    fn request(&self, team: TeamId, effect: Option<Text>) -> Request {
        let kind = match self.plea {
            None => RequestKind::Gate,
            Some(HelpRequest::Question) => RequestKind::Question,
            Some(_) => RequestKind::Escalation,
        };
        let (title, body) = self.words();
        let id = Digest::of([
            &*self.from,
            &title,
            &body,
            &self.time.unwrap_or_default().0.to_string(),
        ])
        .short_id('b');
        let body = effect.map_or(body.clone(), |effect| {
            format!("{body}\n\n{effect}").trim_start().into()
        });
        Request {
            from: Some(Text::line(&self.from)),
            task: self.task.as_deref().map(Text::line),
            since: self.time,
            options: self.options.clone(),
            ..Request::new(id.into(), kind, title, body, Route::Files(team))
        }
    }
}

fn folded<'a>(escalations: impl ExactSizeIterator<Item = &'a Escalation>, team: TeamId) -> Request {
    let title = format!(
        "{} more are blocked, failing or unanswered on the bus",
        escalations.len()
    );
    let lines: String = escalations
        .map(|escalation| {
            format!(
                "\n- {}: {}",
                Text::line(&escalation.from),
                escalation.words().0
            )
        })
        .collect();
    let body = format!(
        "An answer goes to all of these, and sets those that are blocked stories to `ready`. \
         They come out singly as the others are answered.\n{lines}"
    );
    Request::new(
        Digest::of([&*body]).short_id('b').into(),
        RequestKind::Escalation,
        title.into(),
        body.into(),
        Route::Files(team),
    )
}
