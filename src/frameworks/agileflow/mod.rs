//! AgileFlow: its bus, which any team may keep, and its stories, task registry, team and gates.

mod archives;
mod backlog;
mod bus;
mod checks;
mod decisions;
mod edit;
mod escalations;
mod gates;
mod index;
mod layout;
mod ledger;
mod names;
mod plans;
mod project;
mod record;
mod session;
mod stories;
mod team;
mod validator;
mod write;

use std::path::Path;

use self::project::Project;
use super::Framework;
use crate::model::{Digest, System, TeamHead, TeamId};
use crate::sources::Source;

const SYSTEM: System = System("agileflow");

pub(super) const FRAMEWORK: Framework = Framework {
    name: "AgileFlow",
    place: "docs/09-agents in the project",
    markers: &["docs/09-agents", layout::MANIFEST],
    owns: |_| false,
    open: |_, project| vec![Box::new(Project::new(project, None))],
};

pub fn open_log(file: &Path, project: &Path) -> Box<dyn Source> {
    Box::new(Project::new(project, Some(file)))
}

/// The parts that a project reports. Where two know of one task or member, the earlier has the say.
#[derive(Clone, Copy)]
enum Part {
    Team,
    Backlog,
    Bus,
    Archive,
}

impl Part {
    fn id(self, file: &Path) -> TeamId {
        TeamId(Digest::of([
            SYSTEM.0,
            &(self as u8).to_string(),
            &file.to_string_lossy(),
        ]))
    }

    fn head(self, project: &Path) -> TeamHead {
        let mut head = TeamHead {
            precedence: self as u8,
            ..TeamHead::guest(SYSTEM, project)
        };
        head.capabilities.mail = matches!(self, Self::Bus);
        head.capabilities.task_edits = matches!(self, Self::Backlog | Self::Bus);
        head
    }
}
