//! Keeps the orders about the frameworks' gates up to date, since the hook reads only those.

use super::{Engine, Mode};
use crate::insight::gated_calls::order_changes;
use crate::model::Holding;

impl Engine {
    pub(super) fn renew_gated_calls(&self) {
        if self.mode != Mode::Supervise || self.board.loading {
            return;
        }
        for team in &self.board.teams {
            // A team that has been released is given no new orders.
            if !matches!(team.holding, Holding::Plans | Holding::Off) {
                continue;
            }
            let run = team.id.first_part();
            let changes = order_changes(team);
            // The board shows only the orders that are on disk, so a failure claims no hold.
            for order in &changes.give {
                _ = self.holds.give_order(run, order);
            }
            for order in &changes.lift {
                _ = self.holds.lift_order(run, order);
            }
        }
    }
}
