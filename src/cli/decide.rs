//! `wavedeck decide`: answers a request, gives a verdict on a gate, or dismisses an alert.

use anyhow::{bail, ensure};

use super::comments;
use super::invocation::{Invocation, decide_and_print};
use super::prompt;
use crate::engine::{Engine, Mode};
use crate::insight;
use crate::model::{
    Act, Board, Choice, Feedback, Grant, Request, RuleScope, Team, TeamId, TeamState,
};
use crate::rules::act::{self, Refusal};

const CHOICES: &str = "\
Choices:
  A plan        approve, reject
  A permission  allow, deny
  A gate        pass, fail, waive (let the work go on without passing it)
  A question    an option's number (1, or 1,3 for several), answer (with --note), defer
  A dispute     the same as a question; so too an escalation
  A failure     retry, dismiss
  A budget      1 (raise it), 2 (shut down), answer (with an amount in --note)
  A reply       answer (with --note), dismiss
  An alert      dismiss

hand-back leaves a prompt to Claude Code's own dialog.";

#[derive(Debug, clap::Args)]
#[command(after_help = CHOICES)]
pub struct Options {
    /// The id of a request, a gate or an alert, as `wavedeck status` lists it
    id: String,
    /// Your answer, from the list below
    choice: String,
    /// Your feedback. reject, fail and answer need a note or a comment
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Comment on a plan's line (3) or lines (3-5); with fail, on PATH:LINE
    #[arg(long, num_args = 2, value_names = ["LINE", "TEXT"], allow_hyphen_values = true)]
    comment: Vec<String>,
    /// With fail: reopen this completed task
    #[arg(long, value_name = "TASK")]
    reopen: Vec<String>,
    /// With allow: do not ask again about tool calls like this one
    #[arg(long, value_name = "session|project", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "session", value_parser = parse_scope)]
    always: Option<RuleScope>,
    /// With approve, on the lead's own plan: the permission mode to work in
    #[arg(long, value_name = "acceptEdits|default", conflicts_with = "always")]
    mode: Option<String>,
    /// With pass or waive: do not ask, even if a check or an earlier step has not passed
    #[arg(long, short)]
    yes: bool,
}

fn parse_scope(text: &str) -> Result<RuleScope, &'static str> {
    text.parse().map_err(|_| "write session or project")
}

pub fn run(invocation: &Invocation, options: Options) -> anyhow::Result<()> {
    let id = options.id.as_str();
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let board = engine.board().clone();

    let has_alert = |team: &Team| team.alerts.iter().any(|alert| alert.id == id);
    if let Some(team) = board.teams.iter().find(|team| has_alert(team)) {
        ensure!(
            Choice::parse(&options.choice) == Some(Choice::Dismiss),
            "{id} is an alert, and the only choice is dismiss"
        );
        return decide_and_print(&mut engine, team.id, Act::DismissAlert { alert: id.into() });
    }

    let Some((team, request)) = find_request(&board, id)? else {
        if let Some(reason) = engine.why_closed(&id.into()) {
            bail!(reason);
        }
        bail!("no open request has the id {id}; `wavedeck status` lists them");
    };
    act::can_answer(team, request)?;
    let mut choice = Choice::parse(&options.choice)
        .ok_or_else(|| Refusal::not_a_choice(&options.choice, request))?;
    if choice == Choice::Defer {
        choice = request.deferral();
    }
    let mode = options.mode.map(|name| Grant::Mode(name.into()));
    let grant = options.always.map(Grant::Rule).or(mode);
    let feedback = Feedback {
        comments: comments::for_answer(
            invocation,
            &board,
            team,
            request,
            &choice,
            &options.comment,
        )?,
        reopen: options
            .reopen
            .iter()
            .map(|id| id.trim_start_matches('#').into())
            .collect(),
    };
    let act = Act::answer(request, choice, options.note.unwrap_or_default())
        .granting(grant)
        .with_feedback(feedback);
    if let Err(refusal @ Refusal::NeedsNote(_)) = act::check(team, &act) {
        bail!("{refusal}: pass --note TEXT");
    }
    if (act.passes_gate() || act.waives_gate()) && act::check(team, &act).is_ok() {
        confirm_passing(&mut engine, team.id, &act, options.yes)?;
    }
    decide_and_print(&mut engine, team.id, act)
}

/// Asks once more if the gate is in doubt, or a check has not passed on the files as they are now.
fn confirm_passing(engine: &mut Engine, team: TeamId, act: &Act, yes: bool) -> anyhow::Result<()> {
    engine.compare_checks();
    let team = engine.board().team(team);
    let doubts = team
        .map(|team| insight::doubts_about_passing(team, act))
        .unwrap_or_default();
    if !doubts.is_empty() {
        prompt::confirm(&doubts, insight::question_about_passing(act), yes)?;
        // The gate may have changed while the person read the question.
        engine.catch_up();
    }
    Ok(())
}

/// The open request with this id, and its team. An ended team counts only if no other has the id.
fn find_request<'a>(board: &'a Board, id: &str) -> anyhow::Result<Option<(&'a Team, &'a Request)>> {
    let mut matches: Vec<(&Team, &Request)> = Vec::new();
    for team in &board.teams {
        if let Some(request) = find_in_team(team, id) {
            matches.push((team, request));
        }
    }
    let is_running = |(team, _): &(&Team, &Request)| team.state != TeamState::Ended;
    if matches.iter().any(is_running) {
        matches.retain(is_running);
    }
    ensure!(
        matches.len() <= 1,
        "the id {id} is ambiguous: {} teams have it; pick one with --team",
        matches.len()
    );
    Ok(matches.pop())
}

/// Takes a request's whole id or a gate's name. A prefix is not enough, or DSP-1 would come to mean
/// DSP-10 once it had been answered.
fn find_in_team<'a>(team: &'a Team, id: &str) -> Option<&'a Request> {
    for request in &team.requests {
        if request.id.eq_ignore_ascii_case(id) {
            return Some(request);
        }
    }
    let gate = team.gate_named(id)?;
    Some(team.request(&gate.id.as_request())?)
}
