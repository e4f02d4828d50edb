//! The SAFe agentic workflow. It keeps no state of its own. `.claude/team-config.json` declares a
//! pipeline, whose steps are matched to a running team's tasks and shown as gates.

mod config;
mod gated_calls;
mod pipeline;
mod stage;
mod stops;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;

use self::pipeline::Pipeline;
use super::Framework;
use crate::files::ChangedPaths;
use crate::model::{
    Digest, EmptyPaneAdvice, PartId, Receipt, Snapshot, System, TeamInfo, Time, Updates,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::{FileProblems, Source, WriteOp};

const SYSTEM: System = System("safe");
const CONFIG: &str = ".claude/team-config.json";

pub(super) const FRAMEWORK: Framework = Framework {
    name: "SAFe",
    system: SYSTEM,
    advice: EmptyPaneAdvice {
        tasks: "They appear once a Claude Code team starts in this project.",
        gates: "SAFe lists them in .claude/team-config.json.",
        members: "They appear once a Claude Code team starts in this project.",
    },
    place: ".claude/team-config.json in the project",
    markers: &[],
    owns: |_| false,
    open: |_, project| vec![Box::new(Safe::new(project))],
};

/// The source for one project's `team-config.json`.
struct Safe {
    id: PartId,
    info: TeamInfo,
    /// Holds `None` when the file belongs to another tool that uses the same name.
    config: CachedFile<Option<Arc<Pipeline>>>,
}

impl Safe {
    fn new(project: &Path) -> Self {
        Self {
            id: PartId(Digest::of([SYSTEM.0, &project.to_string_lossy()])),
            info: TeamInfo::of_project(SYSTEM, project),
            config: CachedFile::new(project.join(CONFIG)),
        }
    }

    fn pipeline(&self) -> Option<&Arc<Pipeline>> {
        self.config.value.as_ref()?.as_ref()
    }
}

impl Source for Safe {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.config.folder());
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, _: Time, updates: &mut Updates) {
        let id = self.id;
        let mut is_safe_config = self.pipeline().is_some();
        let mut problems = FileProblems::default();
        let parse = |text: &str, faults: &mut Vec<_>| {
            // For a file that does not parse, this key is the only sign that it is SAFe's.
            is_safe_config |= text.contains(config::STEPS_KEY);
            Ok(config::parse(text, id, faults)?.map(Arc::new))
        };
        if !self.config.refresh(changed_paths, &mut problems, parse) {
            return;
        }
        let mut snapshot = Snapshot::new(self.info.clone());
        snapshot.problems = problems.to_vec();
        if let Some(pipeline) = self.pipeline() {
            snapshot.rules = Some(pipeline.clone());
            snapshot.facts = pipeline.facts.clone();
            updates.set_snapshot(id, snapshot);
        } else if is_safe_config && self.config.is_unreadable {
            updates.set_snapshot(id, snapshot);
        } else {
            updates.remove(id);
        }
    }

    fn owns_part(&self, part: PartId) -> bool {
        part == self.id
    }

    fn apply(
        &mut self,
        _: PartId,
        _: WriteOp,
        _: Time,
        _: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        bail!("SAFe has no file in which to save a decision")
    }
}
