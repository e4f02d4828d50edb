//! Where the hook and the dashboard meet: a folder of small files, with no daemon and no port.
//!
//! ```text
//! <root>/runs/<run id>/
//!     run.json               which team this is, and how long its hooks wait
//!     task-list              the task list that the team's hooks have seen it use
//!     seats/<process>.seat   a lock file for each dashboard, removed when that dashboard quits
//!     supervised             a dashboard has had a lock file here, or a person has released the team
//!     waiting/<id>.json      one per request; a hook keeps its own locked while it waits,
//!                            and leaves it read-only unless it is killed
//!     answers/<id>.json      made once, by whoever is first
//!     answers/<id>.result    from the hook: empty when an order took effect, or why an answer is void
//!     answers/<id>.notified  the lead has been told who is waiting
//!     answers/<key>.rule     from the hook: a permission rule that it has given to the client
//!     orders/<key>.json      standing orders, which last until a person lifts them or the run ends
//! <root>/task-lists/<name>/
//!     <key>.json             orders about gates, which last as long as the task list
//! <root>/dashboards/
//!     <process>.json         which teams a dashboard shows, locked while it lives
//! ```
//!
//! A lock ends with its process, so a crash on either side is seen and never mistaken for consent.
//!
//! A hook in a container may see this folder under another path than the dashboard does. No file
//! here holds an absolute path: paths are relative to the folder that contains `<root>`.
//! Nothing here knows any client's format.

mod added_rules;
mod coverage;
mod dashboards;
mod folder;
mod manager;
mod orders;
mod request;
mod team;
mod wait_loop;

pub use coverage::{Coverage, covering_settings};
pub use folder::{HoldFolder, HoldSettings, RunConfig, Timeouts};
pub use manager::HoldManager;
pub use orders::{any_task_list_has_orders, task_list_has_orders};
pub use request::PendingRequest;
pub use wait_loop::{ClientTeam, Notice, Wait, WaitLoop};

pub use crate::rules::call::DashboardState;
pub use crate::rules::call::answer::Answer;

#[cfg(test)]
mod fixture {
    use std::path::PathBuf;

    use tempfile::TempDir;

    use super::*;
    use crate::model::{Digest, Holds, RunId};

    pub const SETTINGS: HoldSettings = HoldSettings {
        timeouts: Timeouts {
            tell_lead_after: 5,
            refuse_after: 10,
        },
        holds: Holds {
            plans: true,
            permissions: true,
            questions: true,
            gates: false,
            sessions: false,
        },
    };

    /// A client's folder with the file of one team and one task list in it.
    pub struct Client(pub TempDir);

    impl Client {
        pub fn new() -> Self {
            let client = Self(tempfile::tempdir().unwrap());
            std::fs::write(client.team_file(), "").unwrap();
            std::fs::create_dir(client.task_list()).unwrap();
            client
        }

        pub fn root(&self) -> PathBuf {
            self.0.path().join("wavedeck")
        }

        pub fn team_file(&self) -> PathBuf {
            self.0.path().join("team.json")
        }

        pub fn task_list(&self) -> PathBuf {
            self.0.path().join("backlog")
        }

        pub fn run(&self, id: u64) -> HoldFolder {
            let config = RunConfig {
                team_file: Some(self.team_file()),
                task_list: Some(self.task_list()),
                keys: Vec::new(),
                timeouts: SETTINGS.timeouts,
                holds: SETTINGS.holds,
            };
            let run = HoldFolder::of(&self.root(), RunId(Digest(id)))
                .with_task_list(config.task_list.as_deref());
            run.create(&config).unwrap();
            run
        }
    }
}
