//! Which teams are in scope. What is shown and what is held are both decided here, so that no team
//! waits for a person who cannot see it.

use crate::hold::Coverage;
use crate::model::PartId;
use crate::sources::Scope;
use crate::store::Store;
use crate::systems;

pub fn includes(scope: &Scope, store: &Store, part: PartId) -> bool {
    let Some(info) = store.info(part) else {
        return false;
    };
    // When the user names a framework's run or log, no other framework's files are read.
    systems::is_named(scope, part, &info.name)
        && (scope.focus.is_none() || store.has_framework_part(part))
}

/// Which of the teams that start later will be in scope. `None` when the user named one run.
pub fn future_teams(scope: &Scope) -> Option<Coverage> {
    if scope.focus.is_some() || scope.run.is_some() {
        return None;
    }
    Some(match systems::team_join_key(scope) {
        Some(join_key) => Coverage::Team(join_key),
        None if scope.all => Coverage::All,
        None => Coverage::project(&scope.project),
    })
}
