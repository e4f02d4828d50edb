//! What may happen, as pure functions: whether a person's act can be taken, and what the hook does
//! with an agent's call.

pub mod act;
pub mod call;
