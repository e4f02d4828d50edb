//! The prompts of a lead with no teammates, and of its subagents. A person may well be working in
//! that session's own terminal, which must go on as it would without wavedeck.

use std::time::Duration;

use super::{Caller, Dialog};
use crate::model::{Holds, Orders};

/// How long a person has to answer in the session's own terminal before wavedeck rings.
pub const NOTIFY_AFTER: Duration = Duration::from_secs(10);

/// Where a prompt can be answered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Only in the client.
    Client,
    /// In the client's dialog or in wavedeck, which rings only after [`NOTIFY_AFTER`].
    Both,
    /// In wavedeck, which rings at once. The client may have a dialog open as well.
    Dashboard,
}

pub fn place_of_prompt(caller: &Caller, holds: Holds, orders: &Orders) -> Place {
    if caller.dialog == Dialog::None {
        return Place::Client;
    }
    if !caller.is_lead_alone || orders.taken_over().is_some() {
        return Place::Dashboard;
    }
    match caller.dialog {
        Dialog::BesideHook => Place::Both,
        Dialog::AfterHook if holds.sessions => Place::Dashboard,
        Dialog::AfterHook | Dialog::None => Place::Client,
    }
}

#[cfg(test)]
mod tests {
    use super::super::Action;
    use super::super::fixture::lead;
    use super::*;
    use crate::model::{Order, Time};

    #[test]
    #[rustfmt::skip]
    fn a_sessions_own_dialog_is_hidden_only_once_a_person_has_taken_it_over() {
        use Dialog::{AfterHook, BesideHook};
        // Columns: its dialog, the lead is alone, the setting, it was taken over by hand.
        for (dialog, is_lead_alone, sessions, is_taken_over, expected) in [
            (BesideHook, true, false, false, Place::Both),
            (BesideHook, true, true, false, Place::Both),
            (BesideHook, true, false, true, Place::Dashboard),
            (BesideHook, false, false, false, Place::Dashboard),
            (AfterHook, true, false, false, Place::Client),
            (AfterHook, true, true, false, Place::Dashboard),
            (AfterHook, true, false, true, Place::Dashboard),
            (AfterHook, false, false, false, Place::Dashboard),
            (Dialog::None, true, false, false, Place::Client),
            (Dialog::None, true, true, true, Place::Client),
            (Dialog::None, false, false, false, Place::Client),
        ] {
            let caller = Caller { dialog, is_lead_alone, ..lead(Action::Other).caller };
            let holds = Holds { sessions, ..Holds::default() };
            let mut orders = Orders::default();
            if is_taken_over {
                orders.0.push(Order::TakeOver { since: Time(1) });
            }
            assert_eq!(place_of_prompt(&caller, holds, &orders), expected, "{caller:?} {holds:?} {orders:?}");
        }
    }
}
