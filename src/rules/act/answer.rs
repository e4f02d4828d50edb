//! Answering a request.

use std::sync::Arc;

use super::{Refusal, comments};
use crate::model::{
    Budget, Choice, Digest, Feedback, Gate, Grant, Member, PartId, Request, RequestId, Route, Team,
};

#[derive(Debug)]
pub struct Answer<'a> {
    pub request: &'a Arc<Request>,
    pub choice: &'a Choice,
    /// The person's note, with any comments after it.
    pub note: String,
    pub destination: Destination<'a>,
    pub grant: Option<&'a Grant>,
    /// The identical prompts that still wait, and get the same answer.
    pub identical: Vec<&'a Arc<Request>>,
    /// The other prompts that the granted rule lets through.
    pub covered: Vec<&'a Arc<Request>>,
}

impl<'a> Answer<'a> {
    /// Adds what the answer grants, and the other prompts that it settles.
    pub(super) fn with_grant_and_identical(
        mut self,
        team: &'a Team,
        grant: Option<&'a Grant>,
        identical: &[RequestId],
    ) -> Result<Self, Refusal> {
        self.identical = team.identical_to(self.request).collect();
        self.identical.retain(|other| identical.contains(&other.id));
        let Some(grant) = grant else {
            return Ok(self);
        };
        if !self.choice.lets_through() {
            return Err(Refusal::GrantWithoutApproval);
        }
        can_grant(self.request, grant)?;
        self.grant = Some(grant);
        if matches!(grant, Grant::Rule(_)) {
            self.covered = covered_by_rule(team, self.request);
            self.covered.retain(|other| !self.identical.contains(other));
        }
        Ok(self)
    }
}

/// Whether the request offers this grant.
pub fn can_grant(request: &Request, grant: &Grant) -> Result<(), Refusal> {
    let details = &request.details;
    match grant {
        Grant::Rule(_) if details.rule.is_none() => {
            Err(Refusal::NoRule(details.why_no_rule.clone()))
        }
        Grant::Mode(name) if !details.modes.iter().any(|mode| mode.name == *name) => {
            let offered = details.modes.iter().map(|mode| mode.name.clone());
            Err(Refusal::NoSuchMode(offered.collect()))
        }
        Grant::Rule(_) | Grant::Mode(_) => Ok(()),
    }
}

/// The team's other prompts that the client would not have raised if it had had this request's rule.
pub fn covered_by_rule<'a>(team: &'a Team, request: &Request) -> Vec<&'a Arc<Request>> {
    let Some(rule) = &request.details.rule else {
        return Vec::new();
    };
    let is_covered = |other: &&Arc<Request>| {
        let suggested = other.details.rule.as_ref();
        other.id != request.id && suggested.is_some_and(|theirs| rule.covers_call_of(theirs))
    };
    team.requests.iter().filter(is_covered).collect()
}

/// Where an answer is written: a request's [`Route`], looked up in the team as it is now.
#[derive(Debug)]
pub enum Destination<'a> {
    /// A hook or `wavedeck ask` has left the request there.
    HoldFolder,
    /// The files of this part, which has the request.
    RequestFiles(PartId),
    /// The files that have this gate.
    GateFiles(&'a Arc<Gate>),
    /// No file takes the answer, so the lead is sent it as a message.
    Lead(&'a Member),
    /// The answer is turned into a change of this budget, or into a shutdown.
    Budget(&'a Budget),
    /// The member who spoke is sent any words as a message.
    Author(&'a Member),
}

/// Whether the request can take any answer at all.
pub fn can_answer<'a>(team: &'a Team, request: &Request) -> Result<Destination<'a>, Refusal> {
    if request.stale {
        return Err(Refusal::FileUnreadable(request.title.clone()));
    }
    let to_lead = || match team.listening_lead() {
        Some(lead) => Ok(Destination::Lead(lead)),
        None => Err(Refusal::NoLeadRunning),
    };
    match &request.route {
        Route::Hook | Route::Prompt | Route::Asker => Ok(Destination::HoldFolder),
        Route::Files(part) => Ok(Destination::RequestFiles(*part)),
        Route::Lead => to_lead(),
        Route::Message => match team.author(request) {
            Some(author) => Ok(Destination::Author(author)),
            None => Err(Refusal::RequestClosed(request.id.clone())),
        },
        Route::Gate(id) => {
            let gate = team.gate(id).ok_or(Refusal::GateGone)?;
            if gate.route == Route::Lead {
                to_lead()
            } else {
                Ok(Destination::GateFiles(gate))
            }
        }
        Route::Budget(member) => match team.budget(member.as_ref()) {
            Some(budget) => Ok(Destination::Budget(budget)),
            None => Err(Refusal::NoBudget(
                member.as_ref().map(|id| team.mention(&id.name())),
            )),
        },
        Route::Nowhere(reason) => Err(Refusal::NoRoute(reason)),
    }
}

/// Whether the request can take this choice, given a suitable note.
pub fn can_choose<'a>(
    team: &'a Team,
    request: &Request,
    choice: &Choice,
) -> Result<Destination<'a>, Refusal> {
    let destination = can_answer(team, request)?;
    if !request.accepts(choice) {
        return Err(Refusal::not_a_choice(&choice.to_string(), request));
    }
    if let Destination::Author(author) = destination
        && *choice == Choice::Answer
    {
        super::can_message(team, author)?;
    }
    if let Some((ruled_out, reason)) = &request.ruled_out
        && ruled_out == choice
    {
        return Err(Refusal::RuledOut(choice.clone(), reason));
    }
    // A gate that passed without review can still be passed by a person.
    if let Route::Gate(id) = &request.route
        && let Some(gate) = team.gate(id)
        && choice.lets_through()
        && !gate.status.is_open()
        && !gate.unreviewed
    {
        return Err(Refusal::GateDecided(gate.name.clone(), gate.status));
    }
    Ok(destination)
}

/// `seen` is the version of the request that the person read.
pub(super) fn check<'a>(
    team: &'a Team,
    id: &RequestId,
    seen: Digest,
    choice: &'a Choice,
    note: &str,
    feedback: &Feedback,
) -> Result<Answer<'a>, Refusal> {
    let Some(request) = team.request(id) else {
        return Err(Refusal::RequestClosed(id.clone()));
    };
    if request.version() != seen {
        return Err(Refusal::RequestRevised(request.title.clone()));
    }
    let destination = can_choose(team, request, choice)?;
    let note = comments::answer_text(team, choice, note, feedback)?;
    if choice.needs_note() && note.is_empty() {
        return Err(Refusal::NeedsNote(choice.clone()));
    }
    let capabilities = team.capabilities(team.id.first_part());
    let limit = match request.route {
        Route::Hook if choice.lets_through() => capabilities.hook_text_limit,
        Route::Hook | Route::Prompt if !choice.lets_through() => capabilities.refusal_text_limit,
        _ => None,
    };
    if let Some(limit) = limit
        && !limit.allows(&note)
    {
        return Err(Refusal::NoteTooLong(limit.characters()));
    }
    Ok(Answer {
        request,
        choice,
        note,
        destination,
        grant: None,
        identical: Vec::new(),
        covered: Vec::new(),
    })
}
