//! Tells the person what came of a decision.

use super::State;
use crate::model::{Decision, Delivery, Text, count, listed};

/// The decision's note stays as a draft unless every write succeeded.
pub(super) fn finish_decision(
    state: &mut State,
    decision: &Decision,
    outcome: Result<Vec<Delivery>, Text>,
) {
    let deliveries = match outcome {
        Ok(deliveries) => deliveries,
        Err(cause) => return state.show_error(format!("Nothing was done: {cause}.")),
    };
    if let Some(failure) = describe_failure(decision, &deliveries) {
        return state.show_error(failure);
    }
    state.drafts.retain(|key, draft| {
        let was_sent = key.team() == decision.team && decision.act.text() == Some(draft.as_str());
        !was_sent
    });
    if let Some(summary) = summarize_deliveries(decision, &deliveries) {
        state.show_toast(summary);
    }
}

/// The first write that failed. For a broadcast it adds who has the message all the same, so that
/// the person does not send it to them again.
fn describe_failure(decision: &Decision, deliveries: &[Delivery]) -> Option<String> {
    let failed = deliveries.iter().find(|delivery| !delivery.was_written())?;
    let mut text = failed.to_string();
    if decision.act.is_broadcast() {
        let written = deliveries.iter().filter(|delivery| delivery.was_written());
        let reached: Vec<_> = written.filter_map(|one| one.receipt.to.as_ref()).collect();
        if !reached.is_empty() {
            text = format!("sent only to {} · {text}", listed(reached));
        }
    }
    Some(text)
}

/// One line about a decision's writes: the first write, and who is sent a message by the others.
/// A broadcast is given as a count.
fn summarize_deliveries(decision: &Decision, deliveries: &[Delivery]) -> Option<String> {
    let (first, others) = deliveries.split_first()?;
    if decision.act.is_broadcast() {
        let stage = first.receipt.stage.name();
        let members = count(deliveries.len(), "member");
        return Some(format!("{stage}: message to {members}"));
    }
    let mut recipients = Vec::new();
    for Delivery { receipt, .. } in others {
        if receipt.is_message
            && let Some(recipient) = &receipt.to
            && !recipients.contains(&recipient)
        {
            recipients.push(recipient);
        }
    }
    let mut summary = first.to_string();
    let prompts = others
        .iter()
        .filter(|other| other.waited_since.is_some())
        .count();
    if prompts > 0 {
        summary += &format!(" · and {}", count(prompts, "other prompt"));
    }
    if !recipients.is_empty() {
        summary += &format!(" · also messaged {}", listed(recipients));
    }
    Some(summary)
}
