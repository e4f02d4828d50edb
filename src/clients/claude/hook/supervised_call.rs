//! One call of a supervised agent, as it is put to the rules.

use std::cell::Cell;
use std::io;
use std::time::Instant;

use super::agent::SupervisedAgent;
use super::event::Event;
use crate::hold::WaitLoop;
use crate::model::{CallId, Orders, RequestKind, Time};
use crate::rules::call::{self as rules, Call, Next, OrderWrite, Situation};

#[derive(Clone)]
pub struct SupervisedCall<'a> {
    pub agent: &'a SupervisedAgent,
    pub event: &'a Event<'a>,
    pub neutral: &'a Call,
    /// A prompt's event does not give it, so it is unknown until it is found in the transcript.
    pub id: Option<CallId>,
    /// The agent is known to have read its inbox since this time. A paused call asks every round.
    pub inbox_read_since: Cell<Option<Time>>,
    pub has_passed_checks: Cell<bool>,
    pub started: Instant,
}

impl<'a> SupervisedCall<'a> {
    pub fn new(agent: &'a SupervisedAgent, event: &'a Event<'a>, neutral: &'a Call) -> Self {
        Self {
            agent,
            event,
            neutral,
            id: event.payload.tool_use_id.clone(),
            inbox_read_since: Cell::new(None),
            has_passed_checks: Cell::new(false),
            started: Instant::now(),
        }
    }

    pub fn situation<'s>(&'s self, orders: &'s Orders) -> Situation<'s> {
        Situation {
            call: self.neutral,
            caller: &self.agent.caller,
            orders,
            holds: self.agent.holds,
            dashboard: self.agent.run.dashboard_state(),
            facts: self,
        }
    }

    /// Asks the rules what to do under the orders that stand now.
    pub fn decide(&self) -> io::Result<Next> {
        let orders = self.agent.orders()?;
        let ruling = rules::before_call(&self.situation(&orders));
        self.write(&ruling.writes)?;
        Ok(ruling.next)
    }

    /// What wavedeck asks of a person when the client is about to prompt for the call, if anything.
    pub fn request_kind(&self) -> io::Result<Option<RequestKind>> {
        let agent = self.agent;
        Ok(rules::prompt::request_kind(
            self.neutral,
            &agent.caller,
            agent.holds,
            &agent.orders()?,
            agent.run.dashboard_state(),
        ))
    }

    pub fn write(&self, writes: &[OrderWrite]) -> io::Result<()> {
        let run = &self.agent.run;
        for record in writes {
            match record {
                OrderWrite::Confirm(order) => run.confirm(order),
                OrderWrite::Give(order) => run.give(order)?,
                // An order that is left behind is lifted at the agent's next call.
                OrderWrite::Lift(order) => _ = run.lift(order),
            }
        }
        Ok(())
    }

    pub fn wait_loop(&self) -> io::Result<WaitLoop<'a>> {
        WaitLoop::new(&self.agent.run, self.agent, self.agent.timeouts)
    }
}
