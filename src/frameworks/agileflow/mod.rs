//! AgileFlow: its message bus, its stories and task registry, its active team and its gates. Any
//! team may keep a bus without the rest.
//!
//! `project` is the source. It reads through `team`, `backlog` and `bus`, works out the gates with
//! `gates`, and writes a person's decisions through `decisions`.

mod archives;
mod backlog;
mod bus;
mod bus_line;
mod bus_state;
mod checks;
mod decisions;
mod edit;
mod escalations;
mod gated_calls;
mod gates;
mod idle_hook;
mod layout;
mod message_index;
mod names;
mod plans;
mod project;
mod record;
mod rules;
mod session;
mod stories;
mod team;
mod validator;

use std::path::Path;

use self::project::Project;
use super::Framework;
use crate::model::{Digest, EmptyPaneAdvice, PartId, System, TeamInfo};
use crate::sources::Source;

const SYSTEM: System = System("agileflow");

pub(super) const FRAMEWORK: Framework = Framework {
    name: "AgileFlow",
    system: SYSTEM,
    advice: EmptyPaneAdvice {
        tasks: "AgileFlow's stories and tasks appear here.",
        gates: "AgileFlow's test and lint results appear here.",
        members: "Agents appear once they write to AgileFlow's message log.",
    },
    place: "docs/09-agents in the project",
    markers: &["docs/09-agents", layout::MANIFEST],
    owns: |_| false,
    open: |_, project| vec![Box::new(Project::new(project, None))],
};

/// The source for a bus file that the user named.
pub fn open_log(file: &Path, project: &Path) -> Box<dyn Source> {
    Box::new(Project::new(project, Some(file)))
}

/// The parts that a project reports, which the store joins into one team. Where two parts have the
/// same task or member, the part that is listed first here wins.
#[derive(Clone, Copy)]
enum Part {
    Team,
    Backlog,
    Bus,
    Archive,
}

impl Part {
    /// `path` is the part's own file, or the project's folder for a part that has several files.
    fn id(self, path: &Path) -> PartId {
        let number = (self as u8).to_string();
        PartId(Digest::of([SYSTEM.0, &number, &path.to_string_lossy()]))
    }

    fn info(self, project: &Path) -> TeamInfo {
        let mut info = TeamInfo {
            precedence: self as u8,
            ..TeamInfo::of_project(SYSTEM, project)
        };
        info.capabilities.mail = matches!(self, Self::Bus);
        info.capabilities.task_edits = matches!(self, Self::Backlog | Self::Bus);
        info.capabilities.tasks_outlive_run = true;
        info
    }
}
