//! The client's structured messages, which are JSON inside a message's text.

use std::sync::Arc;

use super::call;
use crate::files::Object;
use crate::model::{
    AgentName, CallId, Digest, LEAD, MemberId, MessageKind, Request, RequestId, RequestKind, Route,
    Text, Time, WAVEDECK,
};
use crate::sources::fields::{Fields, names, sentence};

/// How a plan's approval reads in a current client's transcript.
const PLAN_APPROVED: &str = "[Plan Approved]";
const PLAN_APPROVED_USUAL: &str = "You can now proceed with implementation";
const NOTICE: &str = "\n(This is an automatic notice.)";
const SHUTDOWN_WANTED: &str =
    "The person supervising this team asks you to shut down these teammates: ";
const SHUTDOWN_HOW: &str =
    "\nSend each of them a shutdown_request with SendMessage now, and do not replace them.";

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
    format!("{SHUTDOWN_WANTED}{}{SHUTDOWN_HOW}", names(members))
}

/// Something that wavedeck says by itself, and no person wrote.
pub fn notice(text: &str) -> String {
    format!("{text}{NOTICE}")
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
            && let Some(names) = text
                .strip_prefix(SHUTDOWN_WANTED)
                .and_then(|rest| rest.strip_suffix(SHUTDOWN_HOW))
        {
            let event = ProtocolEvent::ShutdownWanted(
                names
                    .split(", ")
                    .map(|name| Text::line(name).into())
                    .collect(),
            );
            return plain(
                MessageKind::Shutdown,
                &format!("please shut down {names}"),
                Some(event),
            );
        }
        if from == WAVEDECK && !text.contains(r#""type":"shutdown_request""#) {
            return match text.strip_suffix(NOTICE) {
                Some(notice) => plain(MessageKind::Event, notice, None),
                None => plain(MessageKind::Message, text, None),
            };
        }
        let is_leads = from == LEAD;
        if is_leads && let Some(rest) = text.strip_prefix(PLAN_APPROVED) {
            let added = Some(rest.trim()).filter(|rest| !["", PLAN_APPROVED_USUAL].contains(rest));
            let text = sentence("approved the plan", added.map(Text::new));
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
        let mut time = fields.time(&["timestamp"]);
        let reason = || fields.prose(&["reason", "feedback", "error"]);
        let request_id = || {
            let id = fields
                .label(&["requestId", "request_id"])
                .unwrap_or_default();
            RequestId::from(Digest::of([&*id]).short_id('i'))
        };
        let (kind, text, event) = match &*fields.text("type")? {
            "task_assignment" => {
                let (id, subject) = (
                    fields.label(&["taskId"])?,
                    fields.label(&["subject"]).unwrap_or_default(),
                );
                (
                    MessageKind::Assignment,
                    format!("assigned #{id} {subject}").into(),
                    None,
                )
            }
            "idle_notification" => {
                let failed = fields.text("idleReason").as_deref() == Some("failed");
                let failure = failed.then(|| fields.label(&["failureReason"]).unwrap_or_default());
                let (kind, text) = match &failure {
                    Some(cause) => (
                        MessageKind::Event,
                        format!("stopped on an error: {cause}").into(),
                    ),
                    None => (
                        MessageKind::Idle,
                        sentence("went idle", fields.prose(&["result", "summary"])),
                    ),
                };
                (
                    kind,
                    text,
                    Some(ProtocolEvent::Idle {
                        failure,
                        is_report: fields.text("result").is_some(),
                    }),
                )
            }
            "plan_approval_request" => {
                let plan = fields.prose(&["planContent"]).unwrap_or_default();
                let route = Route::Nowhere(
                    "the plan is already in the lead's inbox, and the lead approves plans by itself",
                );
                let request = Arc::new(Request::plan(request_id(), plan, route));
                let text = format!("proposed a plan: {}\n\n{}", request.title, request.body);
                (
                    MessageKind::Plan,
                    text.into(),
                    Some(ProtocolEvent::Asked {
                        request,
                        exchange: request_id(),
                    }),
                )
            }
            "plan_approval_response" => {
                // A transcript's copy of an approval has no time, and the two copies must match.
                time = None;
                let approved = fields.flag("approved") == Some(true);
                let text = if approved {
                    "approved the plan".into()
                } else {
                    sentence("rejected the plan", reason())
                };
                (
                    MessageKind::Decision,
                    text,
                    Some(ProtocolEvent::PlanAnswered { approved }),
                )
            }
            "permission_request" => {
                let call = fields.label(&["tool_use_id"]);
                let call = CallId::from(call.unwrap_or_else(|| request_id().to_text()));
                let request = Arc::new(call::in_dialog(
                    &call,
                    &fields.text("tool_name")?,
                    &fields.object("input"),
                ));
                let text = format!("asks in the lead's terminal: {}", request.title).into();
                (
                    MessageKind::Permission,
                    text,
                    Some(ProtocolEvent::Asked {
                        request,
                        exchange: request_id(),
                    }),
                )
            }
            "permission_response" => {
                let allowed = fields.text("subtype").as_deref() == Some("success");
                let text = if allowed {
                    "allowed the call".into()
                } else {
                    sentence("denied the call", reason())
                };
                (
                    MessageKind::Decision,
                    text,
                    Some(ProtocolEvent::PermissionAnswered {
                        exchange: request_id(),
                    }),
                )
            }
            "sandbox_permission_request" => {
                let host = fields.object("hostPattern").label(&["host"])?;
                let request = Arc::new(Request::new(
                    request_id(),
                    RequestKind::Permission,
                    format!("Network: {host}").into(),
                    format!("A sandboxed command wants to connect to {host}.").into(),
                    Route::Nowhere("the client takes the answer only in the lead's terminal"),
                ));
                (
                    MessageKind::Permission,
                    format!("asks in the lead's terminal to connect to {host}").into(),
                    Some(ProtocolEvent::Asked {
                        request,
                        exchange: request_id(),
                    }),
                )
            }
            "sandbox_permission_response" => {
                let text = if fields.flag("allow") == Some(true) {
                    "allowed the connection"
                } else {
                    "denied the connection"
                };
                (
                    MessageKind::Decision,
                    text.into(),
                    Some(ProtocolEvent::PermissionAnswered {
                        exchange: request_id(),
                    }),
                )
            }
            "shutdown_request" => (
                MessageKind::Shutdown,
                sentence("please shut down", reason()),
                Some(ProtocolEvent::ShutdownRequested),
            ),
            "shutdown_approved" => (
                MessageKind::Shutdown,
                "agreed to shut down".into(),
                Some(ProtocolEvent::ShutdownApproved),
            ),
            "shutdown_rejected" => (
                MessageKind::Shutdown,
                sentence("refused to shut down", reason()),
                Some(ProtocolEvent::ShutdownRefused(reason())),
            ),
            "teammate_terminated" => (MessageKind::Shutdown, fields.prose(&["message"])?, None),
            _ => return None,
        };
        Some(Self {
            kind,
            text,
            time,
            event,
        })
    }
}
