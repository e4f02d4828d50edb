//! Where the hook and the dashboard meet: a folder of small files, with no daemon and no port.
//!
//! ```text
//! <root>/runs/<team id>/
//!     run.json            which team this is, and how long its hooks wait
//!     seats/<pid>.seat    one per dashboard, locked while it lives, removed when it quits
//!     waiting/<id>.json   one per request; a hook keeps its own locked while it waits,
//!                         and leaves it read-only unless it is killed
//!     answers/<id>.json   made once, by whoever is first
//!     answers/<id>.word   from the hook: empty when an order took effect, or why an answer is void
//!     answers/<id>.told   the lead has been told who is waiting
//!     orders/<key>.json   standing orders, which last until a person lifts them
//! ```
//!
//! A lock ends with its process, so a crash on either side is seen and never mistaken for consent.
//! Nothing here knows any client's format.

mod manager;
mod request;
mod run;

pub use manager::{HoldManager, HoldSettings};
pub use request::{Answer, PendingRequest};
pub use run::{DashboardState, HoldFolder, RunConfig, Timeouts};
