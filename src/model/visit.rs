//! What the person has seen of a team, which the journal keeps from one dashboard to the next.

use super::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visit {
    /// When the person last pressed a key with the team on screen.
    pub last_key: Time,
    /// The messages up to this moment are no longer new.
    pub messages_read: Time,
}
