//! Joins what several sources say into one team each, reusing whatever has not changed.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::decided::Decided;
use super::groups::{self, Piece};
use super::names::Names;
use super::{Store, tasks, team};
use crate::model::{Team, TeamId, Time};

pub struct Joined {
    pub team: Arc<Team>,
    pub decided: Decided,
    names: Names,
    /// When its alerts change, even if nothing else does.
    pub review_at: Option<Time>,
}

impl Joined {
    pub fn is_due(&self, now: Time) -> bool {
        self.review_at.is_some_and(|time| time <= now)
    }
}

pub fn all(store: &Store, earlier: Vec<Joined>, now: Time) -> Vec<Joined> {
    let mut earlier: HashMap<TeamId, Joined> = earlier
        .into_iter()
        .map(|joined| (joined.team.id, joined))
        .collect();
    let join = |pieces: Vec<Piece>| {
        let same_parts = |old: &Joined| {
            old.team
                .parts
                .iter()
                .map(|share| share.id)
                .eq(pieces.iter().map(|piece| piece.id))
        };
        one(
            store,
            &pieces,
            earlier.remove(&pieces[0].id.team()).filter(same_parts),
            now,
        )
    };
    let mut joined: Vec<Joined> = groups::all(store).into_iter().map(join).collect();
    joined.sort_by_key(|joined| (joined.team.state, Reverse(joined.team.started)));
    joined
}

fn one(store: &Store, pieces: &[Piece], mut old: Option<Joined>, now: Time) -> Joined {
    let is_new = |stamp: u64| stamp > store.joined_at;
    let decisions_stand = !is_new(store.deliveries_changed);
    if let Some(old) = old.take_if(|old| {
        !old.is_due(now)
            && decisions_stand
            && !pieces.iter().any(|piece| is_new(piece.part.changed))
    }) {
        return old;
    }
    let names = Names::of(pieces);
    let tasks_stand = |old: &&Joined| {
        old.names == names && !pieces.iter().any(|piece| is_new(piece.part.tasks_changed))
    };
    let graph = old
        .as_ref()
        .filter(tasks_stand)
        .map(|old| old.team.graph.clone());
    let graph = graph.unwrap_or_else(|| Arc::new(tasks::graph(pieces, &names)));
    let decided = old.filter(|_| decisions_stand).map(|old| old.decided);
    let decided = decided
        .unwrap_or_else(|| Decided::about(&pieces[0], store.deliveries.values(), store.clock));
    let mut team = team::assemble(pieces, graph, &names, &decided);
    let review_at = store
        .insight_settings
        .add_alerts_and_costs(&mut team, pieces, &decided, now);
    Joined {
        team: Arc::new(team),
        decided,
        names,
        review_at,
    }
}
