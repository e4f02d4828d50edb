//! The real binary, in a pty, against the real client. `README.md` here says how to run these.

mod comments;
mod conversation;
mod evidence;
mod frameworks;
mod gates;
mod heartbeat;
mod history;
mod lead_plans;
mod limits;
mod noisy_shell;
mod orders;
mod permissions;
mod plans;
mod prompts;
mod questions;
mod racing;
mod rig;
mod sessions;
mod shutdown;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod urgent;

/// Makes a test of each scenario on each of its clients.
#[macro_export]
macro_rules! on_clients {
    (planning: $planning:literal; $($scenario:ident: $($client:ident),+;)*) => {$(
        mod $scenario {$(
            #[test]
            #[ignore = "needs the real client"]
            #[allow(non_snake_case)]
            fn $client() {
                super::$scenario(&$crate::rig::Rig::up($crate::rig::$client, $planning));
            }
        )+}
    )*};
}
