//! The totals by which a run is listed.

use super::{Delivery, Origin, TaskGraph};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The lead and those who have left are included.
    pub members: usize,
    /// Gates are not tasks.
    pub tasks: usize,
    pub completed: usize,
    pub decisions: usize,
}

impl Counts {
    pub fn new(members: usize, graph: &TaskGraph, deliveries: &[Delivery]) -> Self {
        let (completed, tasks) = graph.progress();
        Self {
            members,
            tasks,
            completed,
            decisions: decisions(deliveries).count(),
        }
    }
}

/// What a person decided or wrote, without the notices that wavedeck sent about it.
pub fn decisions(deliveries: &[Delivery]) -> impl Iterator<Item = &Delivery> {
    deliveries
        .iter()
        .filter(|made| made.origin == Origin::Person)
}
