//! What a wave waits for. Convergio runs a plan's waves in order, and a wave may also name others.

use super::plans::Wave;
use super::snapshot::NumberedWave;
use crate::model::{TaskId, TaskStatus, Text};

/// Only waves have dependencies, so these hold for every task of the wave.
#[derive(Default)]
pub struct Waits {
    /// Every task of the waves that come first.
    pub blockers: Vec<TaskId>,
    /// The wave that keeps this one from starting, in words. Its tasks may all be finished.
    pub cause: Option<Text>,
}

/// What the wave at `index` waits for. `waves` are all the waves of one plan, in order.
pub fn waits(waves: &[NumberedWave], index: usize) -> Waits {
    let wave = waves[index].wave;
    let earlier = || {
        let nearest_first = waves[..index].iter().rev();
        nearest_first.filter(|other| !other.tasks.is_empty())
    };
    let previous = earlier().next();
    let unfinished = earlier().find(|other| holds_up_later_waves(other.wave));

    let mut waits = Waits::default();
    for other in waves {
        let is_other = |numbered: &NumberedWave| numbered.wave.id == other.wave.id;
        let is_unfinished = unfinished.is_some_and(is_other);
        let required = wave.required_status(&other.wave.label);
        let is_named = wave.depends_on.contains(&other.wave.label);
        if is_named || is_unfinished || previous.is_some_and(is_other) {
            let ids = other.tasks.iter().map(|(id, _)| id.clone());
            waits.blockers.extend(ids);
        }
        let is_unmet = match required {
            Some(status) => other.wave.status != status,
            None => is_named && holds_up_later_waves(other.wave),
        };
        if is_unmet || is_unfinished {
            waits.cause.get_or_insert_with(|| describe(other.wave));
        }
    }
    waits
}

fn holds_up_later_waves(wave: &Wave) -> bool {
    let merges_in_background = wave.status == TaskStatus::InReview && wave.merges_in_background;
    wave.status.is_open() && !merges_in_background
}

fn describe(wave: &Wave) -> Text {
    let state = match wave.status {
        TaskStatus::InReview => "being merged",
        TaskStatus::Pending | TaskStatus::InProgress if wave.has_open_tasks() => "unfinished",
        TaskStatus::Pending | TaskStatus::InProgress => "not validated",
        status => status.label(),
    };
    format!("{}, which is {state}", wave.label).into()
}
