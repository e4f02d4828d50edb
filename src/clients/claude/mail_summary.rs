//! What a team's messages say about each member. They can be read in any order.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::protocol::{Body, ProtocolEvent};
use crate::model::{
    AgentName, CallId, MessageKind, Plan, PlanOutcome, Request, RequestId, RequestKind, Shutdown,
    ShutdownStage, Text, Time, WAVEDECK,
};

#[derive(Debug, Default)]
pub struct MailSummary {
    /// It has sent something that only a teammate's process sends.
    pub is_teammate: bool,
    /// When it last sent a message of any kind.
    pub spoke: Option<Time>,
    /// When it last went idle, and the error that made it.
    pub idled: Option<(Time, Option<Text>)>,
    pub shutdown: Option<Shutdown>,
    /// When it last told anyone anything in words.
    pub reported: Option<Time>,
    last_plan: Option<(Time, Text)>,
    /// When its last plan was answered, and whether it was approved.
    plan_answered: Option<(Time, bool)>,
    /// Requests that were seen in an inbox, by the id that their answer will give.
    asked: BTreeMap<RequestId, Arc<Request>>,
}

#[derive(Default)]
pub struct MailSummaries {
    pub by_member: HashMap<AgentName, MailSummary>,
    answered: HashSet<RequestId>,
}

impl MailSummaries {
    fn mail_summary(&mut self, name: &AgentName) -> &mut MailSummary {
        self.by_member.entry(name.clone()).or_default()
    }

    pub fn note(
        &mut self,
        from: &AgentName,
        to: &AgentName,
        body: &Body,
        time: Time,
        reached_model: bool,
    ) {
        let written = body.time.unwrap_or(time);
        let sender = self.mail_summary(from);
        // A transcript's row has the time of delivery, which can be long after the sender spoke.
        if !reached_model || body.time.is_some() {
            sender.spoke = sender.spoke.max(Some(written));
        }
        if body.kind == MessageKind::Message
            || matches!(
                body.event,
                Some(ProtocolEvent::Idle {
                    is_report: true,
                    ..
                })
            )
        {
            sender.reported = sender.reported.max(Some(written));
        }
        if let Some(ProtocolEvent::Asked { request, .. }) = &body.event
            && request.kind == RequestKind::Plan
        {
            sender.last_plan = sender
                .last_plan
                .take()
                .max(Some((written, request.body.clone())));
        }
        match &body.event {
            Some(ProtocolEvent::Idle { failure, .. }) => {
                sender.is_teammate = true;
                sender.idled = sender.idled.take().max(Some((written, failure.clone())));
            }
            // In the lead's transcript, a request has already been dealt with.
            Some(ProtocolEvent::Asked { request, exchange }) if !reached_model => {
                let request = Request {
                    from: Some(from.clone()),
                    since: Some(written),
                    ..Request::clone(request)
                };
                sender.asked.insert(exchange.clone(), Arc::new(request));
            }
            Some(
                ProtocolEvent::Asked { exchange, .. }
                | ProtocolEvent::PermissionAnswered { exchange },
            ) => {
                self.answered.insert(exchange.clone());
            }
            Some(ProtocolEvent::PlanAnswered { approved }) => {
                let author = self.mail_summary(to);
                author.plan_answered = author.plan_answered.max(Some((time, *approved)));
            }
            Some(ProtocolEvent::ShutdownWanted(members)) if *from == WAVEDECK => {
                for member in members {
                    self.mail_summary(member).ask_to_leave(time, reached_model);
                }
            }
            Some(ProtocolEvent::ShutdownRequested) if reached_model => self
                .mail_summary(to)
                .advance(ShutdownStage::PickedUp, time, None),
            Some(ProtocolEvent::ShutdownRequested) => {
                self.mail_summary(to)
                    .advance(ShutdownStage::Asked, time, None)
            }
            Some(ProtocolEvent::ShutdownApproved) => {
                sender.is_teammate = true;
                sender.advance(ShutdownStage::Approved, written, None);
            }
            Some(ProtocolEvent::ShutdownRefused(reason)) => {
                sender.advance(ShutdownStage::Refused, written, reason.clone())
            }
            Some(ProtocolEvent::ShutdownWanted(_)) | None => {}
        }
    }

    /// A member's open requests. `call_ended` says whether a tool call that began by then is over.
    pub fn requests(
        &mut self,
        member: &AgentName,
        call_ended: impl Fn(&CallId, Time) -> bool,
    ) -> Vec<Arc<Request>> {
        let Some(mail_summary) = self.by_member.get_mut(member) else {
            return Vec::new();
        };
        let is_plan = |request: &Request| request.kind == RequestKind::Plan;
        let newest_plan = mail_summary
            .asked
            .values()
            .filter(|request| is_plan(request))
            .filter_map(|plan| plan.since)
            .max();
        mail_summary.asked.retain(|exchange, request| {
            let overtaken = is_plan(request)
                && (request.since <= mail_summary.plan_answered.map(|(time, _)| time)
                    || request.since < newest_plan);
            !overtaken && !self.answered.contains(exchange)
        });
        let is_open = |request: &&Arc<Request>| match (&request.call, request.since) {
            (Some(call), Some(since)) => !call_ended(call, since),
            _ => true,
        };
        mail_summary
            .asked
            .values()
            .filter(is_open)
            .cloned()
            .collect()
    }
}

impl MailSummary {
    /// Its last plan, once the lead's process has let that through.
    pub fn passed_plan(&self, author: &AgentName) -> Option<Plan> {
        let (time, body) = self.last_plan.clone()?;
        let (answered, approved) = self.plan_answered?;
        if !approved || answered < time {
            return None;
        }
        Some(Plan {
            author: author.clone(),
            body,
            time,
            fate: PlanOutcome::Unreviewed,
        })
    }

    /// The lead's transcript shows the person's request late, so it only counts when nothing else does.
    fn ask_to_leave(&mut self, time: Time, reached_lead: bool) {
        let still_asking = self
            .shutdown
            .as_ref()
            .is_some_and(|last| last.stage == ShutdownStage::Asked);
        if !(reached_lead && still_asking) {
            self.advance(ShutdownStage::Asked, time, None);
        }
    }

    fn advance(&mut self, stage: ShutdownStage, since: Time, cause: Option<Text>) {
        if self
            .shutdown
            .as_ref()
            .is_none_or(|last| (last.since, last.stage) < (since, stage))
        {
            self.shutdown = Some(Shutdown {
                stage,
                since,
                cause,
            });
        }
    }
}
