//! `--team` with words from a team's project, branch or purpose, in place of its name.

use anyhow::bail;

use crate::engine::{Engine, EngineConfig, Mode};
use crate::model::{Team, TeamState};
use crate::sources::Scope;
use crate::systems;

/// Narrows the scope to the one team or session that the words describe. A team's name and a run's
/// id come first, and words that describe nothing stay as the name of a team that may yet start.
pub fn resolve(scope: &mut Scope, config: &EngineConfig) -> anyhow::Result<()> {
    let Some(words) = scope.team.clone() else {
        return Ok(());
    };
    let engine_for = |scope| Engine::loaded(scope, config.clone(), Mode::Look);
    // Whether a team has this name does not depend on what its agents have done.
    let by_name = Scope {
        wants_whole_transcripts: false,
        ..scope.clone()
    };
    if systems::is_made_up_name(&words) || !engine_for(by_name).board().teams.is_empty() {
        return Ok(());
    }
    // This project's teams are meant before any other's.
    for all in [false, true] {
        if scope.all && !all {
            continue;
        }
        let mut engine = engine_for(Scope {
            team: None,
            all,
            ..scope.clone()
        });
        let teams = engine.board().teams.iter().map(AsRef::as_ref);
        if let Some(team) = only_match(teams, &words)? {
            scope.team = Some(team.name.to_string());
            scope.shows_without_teammates = false;
            break;
        }
        // Of the teams that only the journal knows, the newest is meant.
        let mut past_runs = engine.past_runs().unwrap_or_default().into_iter();
        if let Some(run) = past_runs.find(|run| {
            run.heading
                .is_described_by(&run.name, run.project.as_deref(), &words)
        }) {
            scope.team = Some(run.id.to_string());
            break;
        }
    }
    Ok(())
}

/// A running team is meant before a session, and a session before a team that has ended. Among
/// equals, one whose whole purpose or label was typed comes first.
fn only_match<'a>(
    teams: impl Iterator<Item = &'a Team>,
    words: &str,
) -> anyhow::Result<Option<&'a Team>> {
    let rank = |team: &Team| {
        let is_whole = team.purpose().eq_ignore_ascii_case(words) || team.label() == words;
        (team.state == TeamState::Ended, team.is_session, !is_whole)
    };
    let mut found: Vec<&Team> = teams.filter(|team| team.is_described_by(words)).collect();
    let best = found.iter().map(|team| rank(team)).min();
    found.retain(|team| Some(rank(team)) == best);
    if found.len() > 1 {
        bail!("--team {words} could mean any of these:{}", choices(&found));
    }
    Ok(found.pop())
}

/// A line for each team, with its label. Where two labels are the same, their names tell them apart.
pub fn choices(teams: &[&Team]) -> String {
    let mut text = String::new();
    for team in teams {
        text += &format!("\n  {}", team.label());
        let namesakes = teams.iter().filter(|other| other.label() == team.label());
        if namesakes.count() > 1 && team.name != team.purpose() {
            text += &format!(" ({})", team.name);
        }
    }
    text
}
