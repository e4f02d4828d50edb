//! What follows from the facts: waves, gates, alerts, a plan's hints and the timeline. Pure
//! functions of the model.

mod alerts;
mod authorship;
mod budget;
mod diagram;
mod evidence;
pub mod gated_calls;
mod gates;
mod graph;
mod mentions;
mod order;
mod recap;
mod review;
mod since_review;
mod timeline;
mod waves;

pub use alerts::{AlertContext, alerts};
pub use authorship::{Authorship, authorship, gate_scope, wave_scope};
pub use budget::budget_requests;
pub use diagram::{Column, Diagram, Link, Neighbourhood, Relation, Room, TaskColumns};
pub use evidence::{
    add_refused_attempt, doubts_about_checks, doubts_about_passing, gates_for_refused_tasks,
    is_ready_for_checks, question_about_passing, refused_attempt,
};
pub use gates::{
    attribute as attribute_gate, awaits_verdict, joined as joined_gates, verdict_request,
};
pub use graph::{next_task_graph, task_graph};
pub use recap::{Recap, Topic};
pub use review::{HintKind, Review, Reviewer};
pub use since_review::review_state;
pub use timeline::{Lane, Timeline};
