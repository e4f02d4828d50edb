//! What a team's messages say about each member. The messages can be added in any order.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::protocol::{Body, ProtocolEvent};
use crate::model::{
    AgentName, CallId, MessageKind, Plan, PlanOutcome, Request, RequestId, RequestKind, Shutdown,
    ShutdownStage, Text, Time, WAVEDECK,
};

/// Ordered by time.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IdleNotice {
    pub time: Time,
    /// The error that ended its turn.
    pub failure: Option<Text>,
}

/// What the messages from and to one member say about it.
#[derive(Debug, Default)]
pub struct MailSummary {
    /// It has sent something that only a teammate's process sends.
    pub is_teammate: bool,
    /// When it last sent a message of any kind.
    pub last_sent: Option<Time>,
    /// Its latest notice that it has gone idle.
    pub idle_notice: Option<IdleNotice>,
    pub shutdown: Option<Shutdown>,
    /// When it last told anyone anything in words.
    pub reported: Option<Time>,
    /// When it last proposed a plan, and the plan's text.
    last_plan: Option<(Time, Text)>,
    /// When its last plan was answered, and whether it was approved.
    plan_answered: Option<(Time, bool)>,
    /// Requests that were seen in an inbox, by the id that their answer will give.
    asked: BTreeMap<RequestId, Arc<Request>>,
}

#[derive(Default)]
pub struct MailSummaries {
    pub by_member: HashMap<AgentName, MailSummary>,
    /// The requests that need no more answer, by the id that an answer gives.
    answered: HashSet<RequestId>,
}

impl MailSummaries {
    fn of(&mut self, name: &AgentName) -> &mut MailSummary {
        self.by_member.entry(name.clone()).or_default()
    }

    /// `reached_model` is true for a transcript's copy of the message, and false for an inbox's.
    pub fn note(
        &mut self,
        from: &AgentName,
        to: &AgentName,
        body: &Body,
        time: Time,
        reached_model: bool,
    ) {
        let written = body.time.unwrap_or(time);
        let sender = self.of(from);
        // A transcript's row has the time of delivery, which can be long after the sender spoke.
        if !reached_model || body.time.is_some() {
            sender.last_sent = sender.last_sent.max(Some(written));
        }
        let is_idle_report = matches!(
            body.event,
            Some(ProtocolEvent::Idle {
                is_report: true,
                ..
            })
        );
        if body.kind == MessageKind::Message || is_idle_report {
            sender.reported = sender.reported.max(Some(written));
        }
        if let Some(ProtocolEvent::Asked { request, .. }) = &body.event
            && request.kind == RequestKind::Plan
        {
            let plan = (written, request.body.clone());
            sender.last_plan = sender.last_plan.take().max(Some(plan));
        }
        match &body.event {
            Some(ProtocolEvent::Idle { failure, .. }) => {
                sender.is_teammate = true;
                let notice = IdleNotice {
                    time: written,
                    failure: failure.clone(),
                };
                sender.idle_notice = sender.idle_notice.take().max(Some(notice));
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
                let author = self.of(to);
                author.plan_answered = author.plan_answered.max(Some((time, *approved)));
            }
            Some(ProtocolEvent::ShutdownWanted(members)) if *from == WAVEDECK => {
                for member in members {
                    self.of(member).note_shutdown_wanted(time, reached_model);
                }
            }
            Some(ProtocolEvent::ShutdownRequested) => {
                let stage = if reached_model {
                    ShutdownStage::PickedUp
                } else {
                    ShutdownStage::Asked
                };
                self.of(to).advance_shutdown(stage, time, None);
            }
            Some(ProtocolEvent::ShutdownApproved) => {
                sender.is_teammate = true;
                sender.advance_shutdown(ShutdownStage::Approved, written, None);
            }
            Some(ProtocolEvent::ShutdownRefused(reason)) => {
                sender.advance_shutdown(ShutdownStage::Refused, written, reason.clone())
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
        mail_summary.drop_outdated_plans();
        mail_summary
            .asked
            .retain(|exchange, _| !self.answered.contains(exchange));
        let mut open = Vec::new();
        for request in mail_summary.asked.values() {
            let has_ended = match (&request.call, request.since) {
                (Some(call), Some(since)) => call_ended(call, since),
                _ => false,
            };
            if !has_ended {
                open.push(request.clone());
            }
        }
        open
    }
}

impl MailSummary {
    /// Drops the plans that have been answered, or followed by a newer one.
    fn drop_outdated_plans(&mut self) {
        let plans = self
            .asked
            .values()
            .filter(|request| request.kind == RequestKind::Plan);
        let newest = plans.filter_map(|plan| plan.since).max();
        let answered = self.plan_answered.map(|(time, _)| time);
        self.asked.retain(|_, request| {
            request.kind != RequestKind::Plan
                || (request.since > answered && request.since >= newest)
        });
    }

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
            outcome: PlanOutcome::Unreviewed,
        })
    }

    /// The lead's transcript shows the person's request late, so it only counts when nothing else does.
    fn note_shutdown_wanted(&mut self, time: Time, reached_lead: bool) {
        let still_asking = self
            .shutdown
            .as_ref()
            .is_some_and(|last| last.stage == ShutdownStage::Asked);
        if !(reached_lead && still_asking) {
            self.advance_shutdown(ShutdownStage::Asked, time, None);
        }
    }

    /// Records a stage of its shutdown, unless a later one is known.
    fn advance_shutdown(&mut self, stage: ShutdownStage, since: Time, cause: Option<Text>) {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds inbox messages between `api` and the lead, each given as its time, its sender and its text.
    fn summaries(messages: &[(i64, &str, &str)]) -> MailSummaries {
        let mut summaries = MailSummaries::default();
        for &(time, from, text) in messages {
            let to = if from == "api" { "team-lead" } else { "api" };
            summaries.note(
                &from.into(),
                &to.into(),
                &Body::read(from, text),
                Time(time),
                false,
            );
        }
        summaries
    }

    #[test]
    fn only_the_newest_unanswered_plan_is_open_in_whatever_order_the_mail_is_read() {
        let mut messages = vec![
            (
                1,
                "api",
                r#"{"type":"plan_approval_request","requestId":"a","planContent":"First"}"#,
            ),
            (
                2,
                "api",
                r#"{"type":"plan_approval_request","requestId":"b","planContent":"Second"}"#,
            ),
        ];
        let open = |messages: &[_]| -> Vec<String> {
            let requests = summaries(messages).requests(&"api".into(), |_, _| false);
            requests
                .iter()
                .map(|request| request.title.to_string())
                .collect()
        };
        assert_eq!(open(&messages), ["Second"]);
        messages.reverse();
        assert_eq!(open(&messages), ["Second"]);
        messages.insert(
            0,
            (
                3,
                "team-lead",
                r#"{"type":"plan_approval_response","approved":true}"#,
            ),
        );
        assert!(open(&messages).is_empty());
    }

    #[test]
    fn a_shutdown_is_at_its_latest_stage_in_whatever_order_the_mail_is_read() {
        let asked = (1, "team-lead", r#"{"type":"shutdown_request"}"#);
        let refused = (2, "api", r#"{"type":"shutdown_rejected","reason":"busy"}"#);
        for messages in [[asked, refused], [refused, asked]] {
            let shutdown = summaries(&messages).by_member["api"].shutdown.clone();
            assert_eq!(shutdown.unwrap().to_string(), "refused: busy");
        }
    }
}
