//! Finds what needs the person on the bus, which is the log that AgileFlow's agents write to.
//!
//! An *escalation* is either an agent's [`HelpRequest`] that is addressed to the person or that
//! nobody has answered, or a *check* (one run of a gate, such as the tests) that keeps failing.
//! One record opens an escalation, and a later one closes it. Those that are open and due are
//! shown on the board as [`Request`]s.

mod requests;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use self::requests::group_request;
use super::names::{identity, is_same};
use super::record::{HelpRequest, Kind, Record};
use crate::model::{PartId, Request, RequestId, Task, Text, Time, is_person};

/// How long the team has to answer a request for help before the person is asked.
const TEAM_ANSWERS_WITHIN: Duration = Duration::from_secs(10 * 60);
/// With five or more escalations, the board shows this many and groups the rest in one request.
pub const LISTED_SINGLY: usize = 3;
/// A check that has failed this many times in a row is escalated.
const FAILURES_TO_ESCALATE: u32 = 2;
/// A due time that has always passed.
const AT_ONCE: Time = Time(0);

/// Why the person is needed.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Help(HelpRequest),
    FailingCheck { gate: String },
}

/// One agent's request for help, or one check that keeps failing.
#[derive(Debug)]
pub struct Escalation {
    pub cause: Cause,
    pub from: String,
    pub task: Option<String>,
    /// It is addressed to the person, so it does not wait for the team to answer first.
    is_for_person: bool,
    time: Option<Time>,
    has_unreadable_time: bool,
    /// The position on the bus of the record that raised it. No two escalations share one.
    record_number: u64,
    /// The body as JSON. It is decoded only when the escalation is shown.
    raw_body: String,
    /// The answers that the agent offered.
    options: Vec<Text>,
}

/// A request on the board, and the record numbers of the escalations that it stands for.
struct ShownRequest {
    request: Arc<Request>,
    record_numbers: Vec<u64>,
}

/// The open escalations. A task has at most one for each agent that asks and one for each gate.
#[derive(Default)]
pub struct Escalations {
    by_task: HashMap<Box<str>, Vec<Escalation>>,
    /// The escalations that name no task, by the agent's identity.
    by_agent: HashMap<Box<str>, Vec<Escalation>>,
    /// The record number of the last message that named no task, by its recipient's identity.
    last_reply: HashMap<Box<str>, u64>,
    /// When the person last deferred each task.
    deferred: HashMap<Box<str>, Option<Time>>,
    record_count: u64,
    /// The requests on the board may be out of date. Set it to make `update_requests` rebuild them.
    pub changed: bool,
    /// When the next request for help will have gone unanswered for too long.
    next_due: Option<Time>,
    /// The requests that are on the board.
    published: HashMap<RequestId, ShownRequest>,
}

impl Escalations {
    /// Takes in the next record. A task can have two ids, and `task_alias` is the one that the
    /// record does not use. `failures` is how many times in a row the record's check has now
    /// failed.
    pub fn apply(&mut self, record: &Record, task_alias: Option<&str>, failures: u32) {
        self.record_count += 1;
        let by_person = is_person(&record.from);
        // wavedeck writes a deferral with the type `deferred`, which is read as `Kind::Other`.
        if by_person
            && record.kind == Kind::Other
            && let Some(task) = record.task.as_deref()
        {
            self.deferred.insert(task.into(), record.time);
        }
        match record.kind {
            Kind::HelpRequest(help) if !by_person => self.raise(record, Cause::Help(help)),
            Kind::Check { passed: false } if failures >= FAILURES_TO_ESCALATE && !by_person => {
                let gate = record.gate().to_owned();
                self.raise(record, Cause::FailingCheck { gate });
            }
            Kind::TeamStopped => {
                self.by_task.clear();
                self.by_agent.clear();
                self.changed = true;
            }
            _ => self.close_answered(record, task_alias),
        }
    }

    /// Opens an escalation, in place of any earlier one that it repeats.
    fn raise(&mut self, record: &Record, cause: Cause) {
        let (from, is_for_person) = match cause {
            Cause::Help(_) => (&record.from, record.to.as_deref().is_some_and(means_person)),
            Cause::FailingCheck { .. } => (record.agent(), true),
        };
        let mut new = Escalation {
            cause,
            from: from.to_string(),
            task: record.task.as_deref().map(str::to_owned),
            is_for_person,
            time: record.time,
            has_unreadable_time: record.unreadable_time.is_some(),
            record_number: self.record_count,
            raw_body: record.raw_body().to_owned(),
            options: record.items(),
        };
        let open = match record.task.as_deref() {
            Some(task) => self.by_task.entry(task.into()).or_default(),
            None => self.by_agent.entry(identity(from).into()).or_default(),
        };
        if let Some(old) = open.iter_mut().find(|old| old.is_repeated_by(&new)) {
            // Asking a teammate as well does not withdraw what the person was asked.
            if old.is_for_person && !new.is_for_person {
                return;
            }
            // Asking again before any reply does not restart the wait.
            if is_same(&old.from, from) && !old.has_reply(&self.last_reply) {
                new.time = old.time;
                new.has_unreadable_time = old.has_unreadable_time;
            }
            *old = new;
        } else {
            open.push(new);
        }
        self.changed = true;
    }

    /// Closes the escalations that a record answers or overtakes.
    fn close_answered(&mut self, record: &Record, task_alias: Option<&str>) {
        if self.by_task.is_empty() && self.by_agent.is_empty() {
            return;
        }
        if let Some(task) = record.task.as_deref() {
            self.changed |= close_ended_by(&mut self.by_task, task, record);
            if let Some(alias) = task_alias {
                self.changed |= close_ended_by(&mut self.by_task, alias, record);
            }
            return;
        }
        let agent = match (record.kind, record.to.as_deref()) {
            (Kind::Check { .. }, _) => identity(record.agent()),
            (_, Some(recipient)) => identity(recipient),
            (_, None) => return,
        };
        self.changed |= close_ended_by(&mut self.by_agent, &agent, record);
        if record.kind == Kind::Talk {
            self.last_reply.insert(agent.into(), self.record_count);
            self.changed = true;
        }
    }

    fn all_open(&self) -> impl Iterator<Item = &Escalation> {
        self.by_task
            .values()
            .chain(self.by_agent.values())
            .flatten()
    }

    /// The escalations that a request stands for, or `None` if it has been answered or revised.
    pub fn for_request(&self, request: &Request) -> Option<Vec<&Escalation>> {
        let published = self.published.get(&request.id)?;
        if published.request.version() != request.version() {
            return None;
        }
        let by_number: HashMap<u64, &Escalation> = self
            .all_open()
            .map(|escalation| (escalation.record_number, escalation))
            .collect();
        let numbers = published.record_numbers.iter();
        Some(
            numbers
                .filter_map(|number| by_number.get(number).copied())
                .collect(),
        )
    }

    /// Whether a task has an open escalation, or the person has deferred it since `task_updated`.
    pub fn is_open_or_deferred(&self, task: &str, task_updated: Option<Time>) -> bool {
        // `None` is less than any time, so any deferral counts for a task with no time of update.
        let deferred = self.deferred.get(task);
        self.by_task.contains_key(task) || deferred.is_some_and(|&time| time >= task_updated)
    }

    /// Rebuilds the requests if they may be out of date, and returns whether it did.
    /// `answer_effect` says, for the person to read, what an answer would do besides adding a
    /// record to the bus. `closed_task` looks up a task that the files say is closed.
    pub fn update_requests<'a>(
        &mut self,
        part: PartId,
        now: Time,
        answer_effect: impl Fn(&Escalation) -> Option<Text>,
        closed_task: impl Fn(&str) -> Option<&'a Task>,
    ) -> bool {
        let one_became_due = self.next_due.is_some_and(|due| due <= now);
        if !self.changed && !one_became_due {
            return false;
        }
        self.changed = false;
        self.close_replied();
        let due_times = self.all_open().filter_map(Escalation::due_time);
        self.next_due = due_times.filter(|&due| due > now).min();

        let due = self.due(now, closed_task);
        // A group of one would take the same row as the escalation itself.
        let single_count = if due.len() > LISTED_SINGLY + 1 {
            LISTED_SINGLY
        } else {
            due.len()
        };
        let (single, grouped) = due.split_at(single_count);
        let mut requests = Vec::new();
        for escalation in single {
            requests.push(ShownRequest {
                request: Arc::new(escalation.request(part, answer_effect(escalation))),
                record_numbers: vec![escalation.record_number],
            });
        }
        if !grouped.is_empty() {
            requests.push(ShownRequest {
                request: Arc::new(group_request(grouped, part)),
                record_numbers: grouped.iter().map(|one| one.record_number).collect(),
            });
        }
        self.published = requests
            .into_iter()
            .map(|published| (published.request.id.clone(), published))
            .collect();
        true
    }

    /// The requests for the board, as of the last call to `update_requests`.
    pub fn requests(&self) -> impl Iterator<Item = &Arc<Request>> {
        self.published.values().map(|published| &published.request)
    }

    /// Closes each request for help that was put to a teammate, if its author has since been sent a
    /// message.
    fn close_replied(&mut self) {
        for map in [&mut self.by_task, &mut self.by_agent] {
            map.retain(|_, open| {
                open.retain(|one| one.is_for_person || !one.has_reply(&self.last_reply));
                !open.is_empty()
            });
        }
    }

    /// The escalations that need the person now. Those addressed to the person come first, then
    /// requests for help before failing checks, and then the oldest.
    fn due<'a>(
        &self,
        now: Time,
        closed_task: impl Fn(&str) -> Option<&'a Task>,
    ) -> Vec<&Escalation> {
        let mut due = Vec::new();
        for escalation in self.all_open() {
            let is_due = escalation.due_time().is_some_and(|time| time <= now);
            let closed = escalation.task.as_deref().and_then(&closed_task);
            if is_due && closed.is_none_or(|task| escalation.survives_closing_of(task)) {
                due.push(escalation);
            }
        }
        due.sort_by_key(|one| (!one.is_for_person, one.gate().is_some(), one.record_number));
        due
    }
}

/// Closes the escalations under one key that `record` ends. Returns whether there were any.
fn close_ended_by(
    map: &mut HashMap<Box<str>, Vec<Escalation>>,
    key: &str,
    record: &Record,
) -> bool {
    let Some(open) = map.get_mut(key) else {
        return false;
    };
    let count_before = open.len();
    if is_person(&record.from) {
        let answers_help = open
            .iter()
            .any(|one| one.gate().is_none() && one.is_from_recipient_of(record));
        open.retain(|one| !one.is_ended_by_person(record, answers_help));
    } else {
        open.retain(|one| !one.is_ended_by_agent(record));
    }
    let closed_any = open.len() < count_before;
    if open.is_empty() {
        map.remove(key);
    }
    closed_any
}

/// Whether agents mean the person when they write to this name. `is_person` is stricter: it accepts
/// only the names that wavedeck itself writes under.
fn means_person(name: &str) -> bool {
    ["human", "user", "wavedeck"]
        .iter()
        .any(|person| person.eq_ignore_ascii_case(name))
}

/// Whether a record closes or reassigns its task, which ends every escalation about that task.
fn closes_or_reassigns(record: &Record) -> bool {
    match record.kind {
        Kind::Status(status) => !status.is_open(),
        Kind::Assignment => true,
        _ => false,
    }
}

impl Escalation {
    /// Stands for a story that is marked blocked in its file and has no record on the bus.
    pub fn blocked_story(owner: &str, story: &str) -> Self {
        Self {
            cause: Cause::Help(HelpRequest::Blocked),
            from: owner.to_owned(),
            task: Some(story.to_owned()),
            is_for_person: true,
            time: None,
            has_unreadable_time: false,
            record_number: 0,
            raw_body: String::new(),
            options: Vec::new(),
        }
    }

    /// The task that it is about, or else the agent.
    pub fn subject(&self) -> Text {
        Text::line(self.task.as_ref().unwrap_or(&self.from))
    }

    /// The gate that keeps failing, or `None` for a request for help.
    pub fn gate(&self) -> Option<&str> {
        match &self.cause {
            Cause::FailingCheck { gate } => Some(gate),
            Cause::Help(_) => None,
        }
    }

    pub fn is_block(&self) -> bool {
        self.cause == Cause::Help(HelpRequest::Blocked)
    }

    /// Whether a newer escalation about the same task takes this one's place.
    fn is_repeated_by(&self, newer: &Self) -> bool {
        match (self.gate(), newer.gate()) {
            (None, None) => is_same(&self.from, &newer.from),
            (gate, newer_gate) => gate == newer_gate,
        }
    }

    /// Whether its author has since been sent a message that names no task.
    fn has_reply(&self, last_reply: &HashMap<Box<str>, u64>) -> bool {
        let reply = last_reply.get(identity(&self.from).as_str());
        reply.is_some_and(|&number| number >= self.record_number)
    }

    fn is_from_recipient_of(&self, record: &Record) -> bool {
        let recipient = record.to.as_deref();
        recipient.is_some_and(|to| is_same(to, &self.from))
    }

    /// When the person is to be asked. A request to a teammate that has no time is never due.
    fn due_time(&self) -> Option<Time> {
        // With an unreadable time, the request may already have waited for any length of time.
        if self.is_for_person || self.has_unreadable_time {
            return Some(AT_ONCE);
        }
        Some(self.time? + TEAM_ANSWERS_WITHIN)
    }

    /// Whether a record from the person ends this escalation, which it does only if it answers it.
    /// `answers_help` says that the record's recipient has an open request for help, in which case
    /// the record is not about that agent's failing checks.
    fn is_ended_by_person(&self, record: &Record, answers_help: bool) -> bool {
        if closes_or_reassigns(record) {
            return true;
        }
        if let Some(gate) = record.named_gate() {
            return self.gate() == Some(gate);
        }
        if record.to.is_none() {
            return true;
        }
        self.is_from_recipient_of(record) && (self.gate().is_none() || !answers_help)
    }

    /// Whether a record from an agent shows that this escalation no longer needs the person.
    fn is_ended_by_agent(&self, record: &Record) -> bool {
        if closes_or_reassigns(record) {
            return true;
        }
        let is_pass = record.kind == Kind::Check { passed: true };
        if let Some(gate) = self.gate() {
            return is_pass && gate == record.gate();
        }
        let work_goes_on = is_pass
            || matches!(
                record.kind,
                Kind::Status(_) | Kind::Unblock | Kind::Proposal
            );
        // Anyone's progress shows that a task is not blocked, but it answers no other agent's question.
        if work_goes_on && (self.is_block() || is_same(record.agent(), &self.from)) {
            return true;
        }
        let is_reply =
            !matches!(record.kind, Kind::Check { .. }) && self.is_from_recipient_of(record);
        is_reply && !self.is_for_person
    }

    /// Whether this escalation stays on the board although its task is closed. An agent may ask the
    /// person about finished work, so such a question stays unless it is known to have been asked
    /// before the task finished.
    fn survives_closing_of(&self, closed: &Task) -> bool {
        let asked_before_finish = match (self.time, closed.finished) {
            (Some(asked), Some(finished)) => asked <= finished,
            _ => false,
        };
        self.is_for_person && self.gate().is_none() && !self.is_block() && !asked_before_finish
    }
}
