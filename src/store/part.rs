//! What one source has said about one team.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::log::LogIndex;
use super::message_buffer::MessageBuffer;
use crate::model::{
    AgentName, Change, Contract, Fact, FrameworkRules, Gate, GateId, Holding, Member,
    MisaddressedMail, Orders, Plan, Problem, Request, RequestId, Signal, Snapshot, Task, TaskId,
    TeamHead, Work,
};

#[derive(Default)]
pub struct Part {
    pub head: Option<TeamHead>,
    pub holding: Holding,
    pub orders: Orders,
    pub members: BTreeMap<AgentName, Member>,
    pub unattributed_work: Vec<Arc<Work>>,
    pub tasks: HashMap<TaskId, Arc<Task>>,
    pub gates: IndexMap<GateId, Arc<Gate>>,
    pub contracts: Vec<Contract>,
    pub facts: Vec<Fact>,
    pub signal: Option<Signal>,
    /// By author.
    pub plans: BTreeMap<AgentName, Plan>,
    pub misaddressed_mail: Vec<MisaddressedMail>,

    pub framework_rules: Option<Arc<dyn FrameworkRules>>,
    pub requests: HashMap<RequestId, Arc<Request>>,
    pub problems: BTreeMap<PathBuf, Vec<Problem>>,
    pub mail: MessageBuffer,
    pub log: Option<LogIndex>,
    /// The store's clock at the last change to anything, and to the tasks.
    pub changed: u64,
    pub tasks_changed: u64,
}

impl Part {
    /// It may take the place of a forgotten part, so all of it counts as changed.
    pub fn new(now: u64) -> Self {
        Self {
            changed: now,
            tasks_changed: now,
            mail: MessageBuffer::new([], now),
            ..Self::default()
        }
    }

    /// Says whether it made a difference.
    pub fn apply(&mut self, change: Change, now: u64) -> bool {
        match change {
            Change::Head(head) => self.head = Some(*head),
            Change::Holding(holding, orders) => (self.holding, self.orders) = (holding, orders),
            Change::Snapshot(sheet) => self.take(*sheet, now),
            Change::FrameworkRules(framework_rules) => {
                (self.framework_rules, self.tasks_changed) = (Some(framework_rules), now)
            }
            Change::Member(member) => _ = self.members.insert(member.name.clone(), *member),
            Change::UnattributedWork(work) => self.unattributed_work = work,
            Change::Task(task) => {
                self.tasks.insert(task.id.clone(), task);
                self.tasks_changed = now;
            }
            Change::TaskRemoved(id) => {
                self.tasks.remove(&id);
                self.tasks_changed = now;
            }

            Change::Request(request) => _ = self.requests.insert(request.id.clone(), request),
            Change::RequestClosed(id) => _ = self.requests.remove(&id),
            Change::Problems(path, problems) if problems.is_empty() => {
                if self.problems.remove(&path).is_none() {
                    return false;
                }
            }
            Change::Problems(path, problems) => _ = self.problems.insert(path, problems),
            Change::Mail { messages, .. } => messages
                .into_iter()
                .for_each(|message| self.mail.add(message, now)),
            Change::MailMark(key, mark) => self.mail.mark(key, mark, now),
            Change::Plan(plan) => _ = self.plans.insert(plan.author.clone(), plan),
            Change::MisaddressedMail(misaddressed_mail) => {
                self.misaddressed_mail = misaddressed_mail
            }
            Change::Log(file) => self.log = Some(LogIndex::new(file, now)),
            Change::Logged { keys, end } => {
                if let Some(log) = &mut self.log {
                    log.extend(keys, end);
                }
            }
            Change::Forget | Change::Observed(..) => return false,
        }
        self.changed = now;
        true
    }

    fn take(&mut self, sheet: Snapshot, now: u64) {
        let tasks = sheet
            .tasks
            .into_iter()
            .map(|task| (task.id.clone(), task))
            .collect();
        if self.tasks != tasks {
            (self.tasks, self.tasks_changed) = (tasks, now);
        }
        let mail = MessageBuffer::new(sheet.mail, now);
        if self.mail.messages != mail.messages {
            self.mail = mail;
        }
        self.members = sheet
            .members
            .into_iter()
            .map(|member| (member.name.clone(), member))
            .collect();
        self.gates = sheet
            .gates
            .into_iter()
            .map(|gate| (gate.id.clone(), gate))
            .collect();
        self.requests = sheet
            .requests
            .into_iter()
            .map(|request| (request.id.clone(), request))
            .collect();
        (self.contracts, self.facts, self.signal) = (sheet.contracts, sheet.facts, sheet.signal);
    }

    pub fn message_count(&self) -> usize {
        self.mail.messages.len() + self.log.as_ref().map_or(0, |log| log.keys().len())
    }
}
