//! What follows from the facts: waves, gates, alerts, a plan's checks, the timeline and the next step
//! of a shutdown. Pure functions of the model.

mod alerts;
mod gates;
mod graph;
mod ladder;
mod mentions;
mod order;
mod review;
mod timeline;
mod waves;

pub use alerts::{AlertContext, alerts};
pub use gates::{
    attribute as attribute_gate, awaits_verdict, joined as joined_gates, verdict_request,
};
pub use graph::{id_order, task_graph};
pub use ladder::{next_step, obstacle, targets};
pub use review::{Check, CheckOutcome, RejectedVersion, Review, Reviewer};
pub use timeline::{Lane, Timeline};
