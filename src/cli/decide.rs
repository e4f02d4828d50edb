//! `wavedeck decide`.

use anyhow::{Context, bail, ensure};

use super::session::{self, Session};
use crate::engine::Mode;
use crate::model::{Act, Choice, Request, Route, Team, TeamState};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The id of a request, a gate or an alert, as `wavedeck status` lists it
    id: String,
    /// approve or reject; allow or deny; pass, fail or waive; retry or dismiss; an option's number (or several, as 1,3), answer or defer
    choice: String,
    /// Feedback or instructions; reject, fail and answer need it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

pub fn run(session: &Session, Options { id, choice, note }: Options) -> anyhow::Result<()> {
    let mut engine = session.load(Mode::Decide)?;
    let board = engine.board().clone();
    if let Some(team) = board
        .teams
        .iter()
        .find(|team| team.alerts.iter().any(|alert| alert.id == &*id))
    {
        ensure!(
            Choice::parse(&choice) == Some(Choice::Dismiss),
            "{id} is an alert, and the only choice is dismiss"
        );
        return session::apply(&mut engine, team.id, Act::DismissAlert { alert: id.into() });
    }
    // No prefixes: DSP-1 must not come to mean DSP-10 once it has been settled.
    let matches: Vec<_> = board
        .teams
        .iter()
        .filter_map(|team| Some((team, find(team, &id)?)))
        .collect();
    let running: Vec<_> = matches
        .iter()
        .copied()
        .filter(|(team, _)| team.state != TeamState::Ended)
        .collect();
    let matches = if running.is_empty() { matches } else { running };
    let (team, request) = match matches[..] {
        [found] => found,
        [] => bail!(
            engine
                .why_closed(&id.as_str().into())
                .unwrap_or_else(|| format!(
                    "no open request has the id {id}; `wavedeck status` lists them"
                ))
        ),
        _ => bail!(
            "the id {id} is ambiguous: {} teams have it; pick one with --team",
            matches.len()
        ),
    };
    if let Route::Nowhere(reason) = request.route {
        bail!("request {id} cannot be answered from here: {reason}");
    }
    let chosen = Choice::parse(&choice)
        .filter(|chosen| request.accepts(chosen))
        .with_context(|| {
            let known: Vec<String> = request.choices().iter().map(ToString::to_string).collect();
            format!(
                "{choice} is not a choice for this {}; the choices are {}",
                request.kind.name(),
                known.join(", ")
            )
        })?;
    let note = note.unwrap_or_default();
    if chosen.needs_note() && note.trim().is_empty() {
        bail!("{chosen} needs a note: pass --note TEXT");
    }
    session::apply(&mut engine, team.id, Act::answer(request, chosen, note))
}

fn find<'a>(team: &'a Team, id: &str) -> Option<&'a Request> {
    let named = team
        .requests
        .iter()
        .find(|request| request.id.eq_ignore_ascii_case(id));
    named
        .or_else(|| team.request(&team.gate_named(id)?.id.as_request()))
        .map(|request| &**request)
}
