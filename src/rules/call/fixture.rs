//! Builds the rows of the tables in `tests`.

use std::path::Path;

use super::urgent::UrgentMessage;
use super::*;
use crate::model::{
    CallId, Check, Digest, Holds, MemberId, Order, Orders, PartId, Task, TaskId, TaskStatus, Time,
};

/// A situation that owns its parts, and supplies its own facts.
#[derive(Clone, Debug)]
pub struct Case {
    pub call: Call,
    pub caller: Caller,
    pub orders: Orders,
    pub holds: Holds,
    pub dashboard: DashboardState,
    pub touches: Option<GuardedFiles>,
    pub edits_own_plan: bool,
    pub commands: Vec<Vec<String>>,
    pub tasks: Vec<Task>,
    pub checks: Result<Vec<Check>, String>,
    pub has_passed_checks: bool,
    pub has_read_inbox: bool,
    pub same_reply: Option<CallId>,
}

/// The id of a task whose file cannot be read.
pub const TORN: &str = "torn";

/// A call of the teammate `api`, with a dashboard open and no orders.
pub fn teammate(action: Action) -> Case {
    Case {
        call: Call {
            action,
            is_ambiguous: false,
            is_in_plan_mode: false,
            touches_checks: false,
        },
        caller: Caller {
            id: member("api"),
            who: Who::Teammate,
            subagent: None,
            dialog: super::Dialog::AfterHook,
            is_lead_alone: false,
            takes_answers_before_prompt: true,
        },
        orders: Orders::default(),
        holds: Holds::default(),
        dashboard: DashboardState::Present,
        touches: None,
        edits_own_plan: false,
        commands: Vec::new(),
        tasks: Vec::new(),
        checks: Ok(Vec::new()),
        has_passed_checks: false,
        has_read_inbox: false,
        same_reply: None,
    }
}

pub fn lead(action: Action) -> Case {
    let mut case = teammate(action);
    case.caller.id = member("lead");
    case.caller.who = Who::Lead;
    case
}

pub fn unidentified(action: Action) -> Case {
    let mut case = teammate(action);
    case.caller.who = Who::Unidentified;
    case
}

impl Case {
    pub fn under(mut self, order: &Order) -> Self {
        self.orders.0.push(order.clone());
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation {
            call: &self.call,
            caller: &self.caller,
            orders: &self.orders,
            holds: self.holds,
            dashboard: self.dashboard,
            facts: self,
        }
    }
}

impl CallFacts for Case {
    fn touches(&self, files: GuardedFiles) -> bool {
        self.touches == Some(files)
    }

    fn edits_own_plan(&self, _file: Option<&Path>) -> bool {
        self.edits_own_plan
    }

    fn time(&self) -> Time {
        Time(1)
    }

    fn commands(&self) -> Vec<Vec<String>> {
        self.commands.clone()
    }

    fn task(&self, id: &TaskId) -> Result<Option<Task>, String> {
        if *id == TORN {
            return Err(TORN.to_owned());
        }
        Ok(self.tasks.iter().find(|task| task.id == *id).cloned())
    }

    fn checks(&self) -> Result<Vec<Check>, String> {
        self.checks.clone()
    }

    fn has_passed_checks(&self) -> bool {
        self.has_passed_checks
    }

    fn has_read_inbox_since(&self, _since: Time) -> bool {
        self.has_read_inbox
    }

    fn has_read_in_inbox(&self, _message: &UrgentMessage) -> bool {
        self.has_read_inbox
    }

    fn is_in_same_reply_as(&self, other: &CallId) -> bool {
        self.same_reply.as_ref() == Some(other)
    }
}

pub fn member(name: &str) -> MemberId {
    MemberId::from_roster(&name.into())
}

pub fn stop(name: &str) -> Order {
    Order::Stop {
        member: member(name),
        since: Time(1),
    }
}

/// `None` pauses everyone.
pub fn pause(name: Option<&str>, leaving: bool) -> Order {
    Order::Pause {
        member: name.map(member),
        reason: "".into(),
        leaving,
        for_budget: false,
        since: Time(1),
    }
}

pub fn unapproved_plan(name: &str) -> Order {
    Order::Plan {
        member: member(name),
        revision: 2,
        file: None,
        since: Time(1),
    }
}

/// `None` holds every gate.
pub fn held_gate(task: Option<&str>) -> Order {
    Order::Gate {
        task: task.map(TaskId::from),
    }
}

/// An urgent message for `api` that has not been sent with any call.
pub fn message(text: &str, since: i64) -> UrgentMessage {
    UrgentMessage {
        member: member("api"),
        text: text.to_owned(),
        since: Time(since),
        is_plain: false,
        sent_with: None,
    }
}

pub fn task(id: &str, title: &str, status: TaskStatus, blocked_by: &[&str]) -> Task {
    let mut task = Task::new(id.into(), PartId(Digest(1)), title.into(), status);
    task.blocked_by = blocked_by.iter().map(|&id| id.into()).collect();
    task
}
