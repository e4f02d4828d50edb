//! Keeps a paused agent's call waiting.

use super::supervised_call::SupervisedCall;
use super::wording;
use crate::hold::{Answer, Notice, PendingRequest, Wait};
use crate::model::Order;
use crate::rules::call::{Next, Refusal};

/// Waits for as long as the rules pause the call, and gives what they say then.
pub fn wait(call: &SupervisedCall, pause: Order) -> anyhow::Result<Next> {
    call.agent.run.confirm(&pause);
    call.wait_loop()?.run(&mut PausedCall { call, pause })
}

struct PausedCall<'a> {
    call: &'a SupervisedCall<'a>,
    pause: Order,
}

impl Wait for PausedCall<'_> {
    type Outcome = Next;

    fn requests(&self) -> &[PendingRequest] {
        &[]
    }

    fn check(&mut self, _answers: Option<Vec<Answer>>) -> anyhow::Result<Option<Next>> {
        let next = self.call.decide()?;
        if let Next::Pause(pause) = next {
            if pause != self.pause {
                self.call.agent.run.confirm(&pause);
                self.pause = pause;
            }
            return Ok(None);
        }
        Ok(Some(next))
    }

    fn give_up(&mut self, cause: &str) -> anyhow::Result<Next> {
        let cause = cause.to_owned();
        Ok(Next::refuse(Refusal::StillPaused { cause }))
    }

    fn notice(&self) -> Option<Notice> {
        let Order::Pause {
            reason, for_budget, ..
        } = &self.pause
        else {
            return None;
        };
        let member = &self.call.agent.caller.id;
        let text = if *for_budget {
            wording::budget_notice(member)
        } else {
            wording::pause_notice(member, reason)
        };
        Some(Notice {
            about: self.pause.id(),
            text,
        })
    }
}
