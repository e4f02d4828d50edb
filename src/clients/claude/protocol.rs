//! The client's structured messages, which are JSON inside a message's text.
//!
//! Models write such text too, so it is read with the forgiving reader.

use std::sync::Arc;

use super::LEAD;
use super::call;
use super::tool_input::ToolInput;
use crate::files::Object;
use crate::model::{
    AgentName, CallId, Digest, MemberId, MessageKind, Request, RequestId, RequestKind, Route, Text,
    Time, WAVEDECK,
};
use crate::sources::fields::{Fields, join_names, with_detail};

/// How a plan's approval reads in a current client's transcript.
const PLAN_APPROVED: &str = "[Plan Approved]";
const PLAN_APPROVED_USUAL: &str = "You can now proceed with implementation";
/// wavedeck knows its own messages again, in an inbox or a transcript, by a marker on their last
/// line. The sentences before the marker are for the model, and may be reworded at any time.
const NOTICE_MARKER: &str = "\n[wavedeck: automatic notice]";
/// The members' names follow it, as a JSON array.
const SHUTDOWN_MARKER: &str = "\n[wavedeck: shutdown] ";

/// A message's text, with a structured message turned into a sentence.
#[derive(Clone, Debug)]
pub struct Body {
    pub kind: MessageKind,
    pub text: Text,
    /// When it was written, if it says.
    pub time: Option<Time>,
    pub event: Option<ProtocolEvent>,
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

/// The plain request by which a current client's lead is asked to shut teammates down.
pub fn shutdown_wanted(members: &[MemberId]) -> String {
    format!(
        "The person supervising this team asks you to shut down these teammates: {}\n\
         Send each of them a shutdown_request with SendMessage now, and do not replace them.\
         {SHUTDOWN_MARKER}{}",
        join_names(members),
        serde_json::json!(members),
    )
}

/// The members that a message made by [`shutdown_wanted`] names.
fn members_to_shut_down(text: &str) -> Option<Vec<MemberId>> {
    let (_, members) = text.rsplit_once(SHUTDOWN_MARKER)?;
    serde_json::from_str(members).ok()
}

/// Something that wavedeck says by itself, and no person wrote.
pub fn notice(text: &str) -> String {
    format!("{text}{NOTICE_MARKER}")
}

/// The id that links a request with its answer.
fn request_id(fields: &Object) -> RequestId {
    let id = fields
        .line(&["requestId", "request_id"])
        .unwrap_or_default();
    Digest::of([id.as_str()]).short_id('i').into()
}

fn reason(fields: &Object) -> Option<Text> {
    fields.multiline(&["reason", "feedback", "error"])
}

impl Body {
    pub fn read(from: &str, text: &str) -> Self {
        let text = text.trim();
        let plain = |kind, text: &str, event| Self {
            kind,
            text: text.into(),
            time: None,
            event,
        };
        if from == WAVEDECK
            && let Some(members) = members_to_shut_down(text)
        {
            let text = format!("please shut down {}", join_names(&members));
            let event = ProtocolEvent::ShutdownWanted(members.iter().map(MemberId::name).collect());
            return plain(MessageKind::Shutdown, &text, Some(event));
        }
        if from == WAVEDECK && !text.contains(r#""type":"shutdown_request""#) {
            return match text.strip_suffix(NOTICE_MARKER) {
                Some(notice) => plain(MessageKind::Event, notice, None),
                None => plain(MessageKind::Message, text, None),
            };
        }
        let is_leads = from == LEAD;
        if is_leads && let Some(rest) = text.strip_prefix(PLAN_APPROVED) {
            let added = Some(rest.trim()).filter(|rest| !["", PLAN_APPROVED_USUAL].contains(rest));
            let text = with_detail("approved the plan", added.map(Text::new));
            return plain(
                MessageKind::Decision,
                &text,
                Some(ProtocolEvent::PlanAnswered { approved: true }),
            );
        }
        // In a transcript, instructions for the model may follow the JSON.
        if text.starts_with('{')
            && let Some(fields) = Object::leading(text.as_bytes())
            && let Some(body) = Self::structured(&fields)
        {
            // Only the lead answers a plan, so anyone else's answer is just text.
            let answers_plan = matches!(body.event, Some(ProtocolEvent::PlanAnswered { .. }));
            if is_leads || !answers_plan {
                return body;
            }
        }
        plain(MessageKind::Message, text, None)
    }

    fn structured(fields: &Object) -> Option<Self> {
        let kind = fields.text("type")?;
        let mut body = match &*kind {
            "task_assignment" => Self::task_assignment(fields)?,
            "idle_notification" => Self::idle_notification(fields),
            "plan_approval_request" => Self::plan_request(fields),
            "plan_approval_response" => Self::plan_response(fields),
            "permission_request" => Self::permission_request(fields)?,
            "permission_response" => Self::permission_response(fields),
            "sandbox_permission_request" => Self::network_request(fields)?,
            "sandbox_permission_response" => Self::network_response(fields),
            _ => Self::about_shutdown(&kind, fields)?,
        };
        // A transcript's copy of a plan's approval has no time, and the two copies must match.
        if kind != "plan_approval_response" {
            body.time = fields.time(&["timestamp"]);
        }
        Some(body)
    }

    fn with_event(kind: MessageKind, text: impl Into<Text>, event: ProtocolEvent) -> Self {
        Self {
            kind,
            text: text.into(),
            time: None,
            event: Some(event),
        }
    }

    fn asking(kind: MessageKind, text: String, request: Request, fields: &Object) -> Self {
        let event = ProtocolEvent::Asked {
            request: Arc::new(request),
            exchange: request_id(fields),
        };
        Self::with_event(kind, text, event)
    }

    fn task_assignment(fields: &Object) -> Option<Self> {
        let id = fields.line(&["taskId"])?;
        let subject = fields.line(&["subject"]).unwrap_or_default();
        Some(Self {
            kind: MessageKind::Assignment,
            text: format!("assigned #{id} {subject}").into(),
            time: None,
            event: None,
        })
    }

    fn idle_notification(fields: &Object) -> Self {
        let is_report = fields.text("result").is_some();
        if fields.text("idleReason").as_deref() == Some("failed") {
            let cause = fields.line(&["failureReason"]).unwrap_or_default();
            let text = format!("stopped on an error: {cause}");
            let event = ProtocolEvent::Idle {
                failure: Some(cause),
                is_report,
            };
            return Self::with_event(MessageKind::Event, text, event);
        }
        let text = with_detail("went idle", fields.multiline(&["result", "summary"]));
        let event = ProtocolEvent::Idle {
            failure: None,
            is_report,
        };
        Self::with_event(MessageKind::Idle, text, event)
    }

    fn plan_request(fields: &Object) -> Self {
        let plan = fields.multiline(&["planContent"]).unwrap_or_default();
        let route = Route::Nowhere(
            "the plan is already in the lead's inbox, and the lead approves plans by itself",
        );
        let request = Request::plan(request_id(fields), plan, route);
        let text = format!("proposed a plan: {}\n\n{}", request.title, request.body);
        Self::asking(MessageKind::Plan, text, request, fields)
    }

    fn plan_response(fields: &Object) -> Self {
        let approved = fields.flag("approved") == Some(true);
        let text = if approved {
            "approved the plan".into()
        } else {
            with_detail("rejected the plan", reason(fields))
        };
        let event = ProtocolEvent::PlanAnswered { approved };
        Self::with_event(MessageKind::Decision, text, event)
    }

    fn permission_request(fields: &Object) -> Option<Self> {
        let call = fields.line(&["tool_use_id"]);
        let call = CallId::from(call.unwrap_or_else(|| request_id(fields).to_text()));
        let input = ToolInput::new(fields.get("input").map_or("{}", |input| input.raw()));
        let request = call::in_dialog(&call, &fields.text("tool_name")?, input);
        let text = format!("asks in the lead's terminal: {}", request.title);
        Some(Self::asking(MessageKind::Permission, text, request, fields))
    }

    fn permission_response(fields: &Object) -> Self {
        let text = if fields.text("subtype").as_deref() == Some("success") {
            "allowed the call".into()
        } else {
            with_detail("denied the call", reason(fields))
        };
        let exchange = request_id(fields);
        let event = ProtocolEvent::PermissionAnswered { exchange };
        Self::with_event(MessageKind::Decision, text, event)
    }

    fn network_request(fields: &Object) -> Option<Self> {
        let host = fields.object("hostPattern").line(&["host"])?;
        let request = Request::new(
            request_id(fields),
            RequestKind::Permission,
            format!("Network: {host}").into(),
            format!("A sandboxed command wants to connect to {host}.").into(),
            Route::Nowhere("the client takes the answer only in the lead's terminal"),
        );
        let text = format!("asks in the lead's terminal to connect to {host}");
        Some(Self::asking(MessageKind::Permission, text, request, fields))
    }

    fn network_response(fields: &Object) -> Self {
        let text = if fields.flag("allow") == Some(true) {
            "allowed the connection"
        } else {
            "denied the connection"
        };
        let exchange = request_id(fields);
        let event = ProtocolEvent::PermissionAnswered { exchange };
        Self::with_event(MessageKind::Decision, text, event)
    }

    fn about_shutdown(kind: &str, fields: &Object) -> Option<Self> {
        let (text, event) = match kind {
            "shutdown_request" => (
                with_detail("please shut down", reason(fields)),
                Some(ProtocolEvent::ShutdownRequested),
            ),
            "shutdown_approved" => (
                "agreed to shut down".into(),
                Some(ProtocolEvent::ShutdownApproved),
            ),
            "shutdown_rejected" => (
                with_detail("refused to shut down", reason(fields)),
                Some(ProtocolEvent::ShutdownRefused(reason(fields))),
            ),
            "teammate_terminated" => (fields.multiline(&["message"])?, None),
            _ => return None,
        };
        Some(Self {
            kind: MessageKind::Shutdown,
            text,
            time: None,
            event,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_shut_down_is_known_by_its_marker_and_its_sender() {
        let members = ["api", "docs, tests"].map(|name| MemberId::from_roster(&name.into()));
        let request = shutdown_wanted(&members);
        let reworded = request.replace("asks you to shut down", "wants to be rid of");
        for text in [&request, &reworded] {
            let Some(ProtocolEvent::ShutdownWanted(names)) = Body::read(WAVEDECK, text).event
            else {
                panic!("not known again: {text}");
            };
            assert_eq!(names, ["api", "docs, tests"]);
        }
        let (sentences, _) = request.split_once(SHUTDOWN_MARKER).unwrap();
        assert!(Body::read(WAVEDECK, sentences).event.is_none());
        assert!(Body::read("api", &request).event.is_none());
    }

    #[test]
    fn a_notice_is_shown_without_its_marker() {
        let body = Body::read(WAVEDECK, &notice("api is waiting"));
        assert_eq!(
            (body.kind, &*body.text),
            (MessageKind::Event, "api is waiting")
        );
    }
}
