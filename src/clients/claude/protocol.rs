//! The client's structured messages, which are JSON inside a message's text.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::lenient::{self, Field, Lenient};
use super::own_message::OwnMessage;
use super::tool_input::ToolInput;
use super::{LEAD, call};
use crate::model::{
    AgentName, CallId, Digest, MemberId, MessageKind, Request, RequestId, RequestKind, Route, Text,
    Time, WAVEDECK,
};
use crate::sources::fields::{join_names, with_detail};

/// How a plan's approval reads in a current client's transcript.
const PLAN_APPROVED: &str = "[Plan Approved]";
const PLAN_APPROVED_USUAL: &str = "You can now proceed with implementation";

/// A message's text, with a structured message turned into a sentence.
#[derive(Clone, Debug)]
pub struct Body {
    pub kind: MessageKind,
    pub text: Text,
    /// When it was written, if it says.
    pub time: Option<Time>,
    pub event: Option<ProtocolEvent>,
    /// The person wrote it, and its recipient was told how to answer.
    pub invites_answer: bool,
}

/// What a message tells of its sender or recipient.
#[derive(Clone, Debug)]
pub enum ProtocolEvent {
    Idle {
        failure: Option<Text>,
        /// It carries the teammate's last reply.
        is_report: bool,
    },

    /// `exchange` is the id by which the answer will refer to it.
    Asked {
        request: Arc<Request>,
        exchange: RequestId,
    },
    PlanAnswered {
        approved: bool,
    },
    PermissionAnswered {
        exchange: RequestId,
    },
    /// The person has asked the lead to shut these members down.
    ShutdownWanted(Vec<AgentName>),
    ShutdownRequested,
    ShutdownApproved,
    ShutdownRefused(Option<Text>),
}

/// The fields of the client's structured messages. `kind` says which of them a message has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Lenient<Time>,
    request_id: Lenient<Text>,
    /// A request for permission and its answer spell their keys in another way than the rest.
    #[serde(rename = "request_id")]
    permission_id: Lenient<Text>,
    reason: Field<'a>,
    feedback: Field<'a>,
    error: Field<'a>,

    task_id: Lenient<Text>,
    subject: Lenient<Text>,

    idle_reason: Field<'a>,
    failure_reason: Lenient<Text>,
    /// An idle teammate's last reply.
    result: Field<'a>,
    /// An idle teammate's last message to a peer.
    summary: Field<'a>,

    plan_content: Field<'a>,
    approved: Field<'a>,

    #[serde(rename = "tool_use_id")]
    call: Lenient<CallId>,
    #[serde(rename = "tool_name")]
    tool: Field<'a>,
    input: Field<'a>,
    subtype: Field<'a>,
    host_pattern: HostPattern,
    allow: Field<'a>,

    /// What the lead is told of a teammate that has ended.
    message: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HostPattern {
    host: Lenient<Text>,
}

/// The first of these fields that holds some text.
fn first_text<const N: usize>(fields: [Field; N]) -> Option<Text> {
    let text = fields.into_iter().find_map(Field::text)?;
    Some(Text::new(&text))
}

/// Any words that follow the client's own in its approval of a plan.
pub fn added_to_approval(text: &str) -> Option<Text> {
    match text.trim().strip_prefix(PLAN_APPROVED)?.trim() {
        "" | PLAN_APPROVED_USUAL => None,
        added => Some(Text::new(added)),
    }
}

impl Body {
    pub fn read(from: &str, text: &str) -> Self {
        let text = text.trim();
        let known = if from == WAVEDECK {
            Self::own(text)
        } else {
            Self::clients(from, text)
        };
        known.unwrap_or_else(|| Self::plain(MessageKind::Message, text))
    }

    /// A text that says nothing of its sender or recipient.
    pub fn plain(kind: MessageKind, text: impl Into<Text>) -> Self {
        Self {
            kind,
            text: text.into(),
            time: None,
            event: None,
            invites_answer: false,
        }
    }

    fn with_event(kind: MessageKind, text: impl Into<Text>, event: ProtocolEvent) -> Self {
        Self {
            event: Some(event),
            ..Self::plain(kind, text)
        }
    }

    fn own(text: &str) -> Option<Self> {
        match OwnMessage::read(text) {
            OwnMessage::FromPerson(words) => Some(Self {
                invites_answer: true,
                ..Self::plain(MessageKind::Message, words)
            }),
            OwnMessage::Automatic(notice) => Some(Self::plain(MessageKind::Event, notice)),
            OwnMessage::ShutdownWanted(members) => Some(Self::with_event(
                MessageKind::Shutdown,
                format!("please shut down {}", join_names(&members)),
                ProtocolEvent::ShutdownWanted(members.iter().map(MemberId::name).collect()),
            )),
            // An old client's teammate is sent the client's own request to shut down.
            OwnMessage::Unmarked => Payload::leading(text)
                .filter(|payload| payload.kind.is("shutdown_request"))?
                .body(),
        }
    }

    fn clients(from: &str, text: &str) -> Option<Self> {
        let is_leads = from == LEAD;
        if is_leads && text.starts_with(PLAN_APPROVED) {
            return Some(Self::with_event(
                MessageKind::Decision,
                with_detail("approved the plan", added_to_approval(text)),
                ProtocolEvent::PlanAnswered { approved: true },
            ));
        }
        let payload = Payload::leading(text)?;
        // Only the lead answers a plan, so anyone else's answer is just text.
        if !is_leads && payload.kind.is("plan_approval_response") {
            return None;
        }
        payload.body()
    }
}

impl<'a> Payload<'a> {
    /// In a transcript, instructions for the model may follow the JSON.
    fn leading(text: &'a str) -> Option<Self> {
        if !text.starts_with('{') {
            return None;
        }
        let json = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).ok()?;
        lenient::parse(json.get()).ok()
    }

    fn body(&self) -> Option<Body> {
        let body = match &*self.kind.text()? {
            "task_assignment" => self.task_assignment()?,
            "idle_notification" => self.idle_notification(),
            "plan_approval_request" => self.plan_request(),
            // A transcript's copy of a plan's approval has no time, and the two copies must match.
            "plan_approval_response" => return Some(self.plan_response()),
            "permission_request" => self.permission_request()?,
            "permission_response" => self.permission_response(),
            "sandbox_permission_request" => self.network_request()?,
            "sandbox_permission_response" => self.network_response(),
            "shutdown_request" => Body::with_event(
                MessageKind::Shutdown,
                with_detail("please shut down", self.reason()),
                ProtocolEvent::ShutdownRequested,
            ),
            "shutdown_approved" => Body::with_event(
                MessageKind::Shutdown,
                "agreed to shut down",
                ProtocolEvent::ShutdownApproved,
            ),
            "shutdown_rejected" => Body::with_event(
                MessageKind::Shutdown,
                with_detail("refused to shut down", self.reason()),
                ProtocolEvent::ShutdownRefused(self.reason()),
            ),
            "teammate_terminated" => {
                Body::plain(MessageKind::Shutdown, first_text([self.message])?)
            }
            _ => return None,
        };
        Some(Body {
            time: self.timestamp.0,
            ..body
        })
    }

    /// The id that links a request with its answer.
    fn exchange(&self) -> RequestId {
        let id = self.request_id.0.as_deref();
        let id = id.or(self.permission_id.0.as_deref()).unwrap_or_default();
        Digest::of([id]).short_id('i').into()
    }

    fn reason(&self) -> Option<Text> {
        first_text([self.reason, self.feedback, self.error])
    }

    fn asking(&self, kind: MessageKind, text: String, request: Request) -> Body {
        let event = ProtocolEvent::Asked {
            request: Arc::new(request),
            exchange: self.exchange(),
        };
        Body::with_event(kind, text, event)
    }

    /// A person gave this answer in the lead's terminal, so it is not a decision of the lead's.
    fn permission_answer(&self, text: impl Into<Text>) -> Body {
        let exchange = self.exchange();
        let event = ProtocolEvent::PermissionAnswered { exchange };
        Body::with_event(MessageKind::Permission, text, event)
    }

    fn task_assignment(&self) -> Option<Body> {
        let id = self.task_id.0.as_ref()?;
        let subject = self.subject.0.as_deref().unwrap_or_default();
        let text = format!("assigned #{id} {subject}");
        Some(Body::plain(MessageKind::Assignment, text))
    }

    fn idle_notification(&self) -> Body {
        let is_report = self.result.text().is_some();
        if self.idle_reason.is("failed") {
            let cause = self.failure_reason.0.clone().unwrap_or_default();
            let text = format!("stopped on an error: {cause}");
            let event = ProtocolEvent::Idle {
                failure: Some(cause),
                is_report,
            };
            return Body::with_event(MessageKind::Event, text, event);
        }
        let text = with_detail("went idle", first_text([self.result, self.summary]));
        let event = ProtocolEvent::Idle {
            failure: None,
            is_report,
        };
        Body::with_event(MessageKind::Idle, text, event)
    }

    fn plan_request(&self) -> Body {
        let plan = first_text([self.plan_content]).unwrap_or_default();
        let route = Route::Nowhere(
            "the plan is already in the lead's inbox, and the lead approves plans by itself",
        );
        let request = Request::plan(self.exchange(), plan, route);
        let text = format!("proposed a plan: {}\n\n{}", request.title, request.body);
        self.asking(MessageKind::Plan, text, request)
    }

    fn plan_response(&self) -> Body {
        let approved = self.approved.is_true();
        let text = if approved {
            "approved the plan".into()
        } else {
            with_detail("rejected the plan", self.reason())
        };
        let event = ProtocolEvent::PlanAnswered { approved };
        Body::with_event(MessageKind::Decision, text, event)
    }

    fn permission_request(&self) -> Option<Body> {
        let call = self.call.0.clone();
        let call = call.unwrap_or_else(|| self.exchange().to_text().into());
        let input = ToolInput::new(self.input.raw());
        let request = call::in_dialog(&call, &self.tool.text()?, input, None);
        let text = format!("asks in the lead's terminal: {}", request.title);
        Some(self.asking(MessageKind::Permission, text, request))
    }

    fn permission_response(&self) -> Body {
        if self.subtype.is("success") {
            self.permission_answer("the call was allowed in the lead's terminal")
        } else {
            let denied = "the call was denied in the lead's terminal";
            self.permission_answer(with_detail(denied, self.reason()))
        }
    }

    fn network_request(&self) -> Option<Body> {
        let host = self.host_pattern.host.0.as_ref()?;
        let request = Request::new(
            self.exchange(),
            RequestKind::Permission,
            format!("Network: {host}").into(),
            format!("A sandboxed command wants to connect to {host}.").into(),
            call::ONLY_IN_LEADS_TERMINAL,
        );
        let text = format!("asks in the lead's terminal to connect to {host}");
        Some(self.asking(MessageKind::Permission, text, request))
    }

    fn network_response(&self) -> Body {
        self.permission_answer(if self.allow.is_true() {
            "the connection was allowed in the lead's terminal"
        } else {
            "the connection was denied in the lead's terminal"
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::own_message;
    use super::*;

    #[test]
    fn a_marker_counts_only_in_a_message_from_wavedeck() {
        let request = own_message::shutdown_wanted(&[MemberId::from_roster(&"api".into())]);
        assert!(Body::read(WAVEDECK, &request).event.is_some());
        assert!(Body::read("api", &request).event.is_none());
        let words = own_message::from_person("Why?");
        assert!(Body::read(WAVEDECK, &words).invites_answer);
        assert!(!Body::read("api", &words).invites_answer);
    }

    #[test]
    fn a_notice_is_shown_without_its_marker() {
        let body = Body::read(WAVEDECK, &own_message::notice("api is waiting"));
        assert_eq!(
            (body.kind, &*body.text),
            (MessageKind::Event, "api is waiting")
        );
    }

    #[test]
    fn an_odd_field_or_words_after_the_json_do_not_spoil_a_message() {
        let text = r#"{"type":"shutdown_rejected","reason":"busy","timestamp":[],"hostPattern":7} Answer it."#;
        assert_eq!(Body::read("api", text).text, "refused to shut down: busy");
    }
}
