//! The SAFe agentic workflow. It keeps no run state: `.claude/team-config.json` declares a pipeline,
//! and the rest is a way of reading a running team's tasks and mail.

mod config;
mod pipeline;
mod stage;
mod stops;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;

use self::pipeline::Pipeline;
use super::Framework;
use crate::files::ChangedPaths;
use crate::model::{Change, Changes, Digest, Receipt, Snapshot, System, TeamHead, TeamId, Time};
use crate::sources::cached_file::CachedFile;
use crate::sources::{Source, WriteOp};

const SYSTEM: System = System("safe");
const CONFIG: &str = ".claude/team-config.json";

pub(super) const FRAMEWORK: Framework = Framework {
    name: "SAFe",
    place: ".claude/team-config.json in the project",
    markers: &[],
    owns: |_| false,
    open: |_, project| vec![Box::new(Safe::new(project))],
};

struct Safe {
    id: TeamId,
    head: TeamHead,
    /// Holds `None` for another tool's file of the same name.
    config: CachedFile<Option<Arc<Pipeline>>>,
}

impl Safe {
    fn new(project: &Path) -> Self {
        Self {
            id: TeamId(Digest::of([SYSTEM.0, &project.to_string_lossy()])),
            head: TeamHead::guest(SYSTEM, project),
            config: CachedFile::new(project.join(CONFIG)),
        }
    }

    fn pipeline(&self) -> Option<&Arc<Pipeline>> {
        self.config.value.as_ref()?.as_ref()
    }
}

impl Source for Safe {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.config.path().parent().map(Path::to_owned));
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, _: Time, changes: &mut Changes) {
        let (id, mut is_ours) = (self.id, self.pipeline().is_some());
        let mut out = vec![Change::Forget];
        let changed = self
            .config
            .refresh(changed_paths, &mut out, |text, faults| {
                // A file that does not parse can be told only by its words.
                is_ours |= text.contains(config::CHAIN);
                Ok(config::parse(text, id, faults)?.map(Arc::new))
            });
        if !changed {
            return;
        }
        if let Some(pipeline) = self.pipeline() {
            let sheet = Snapshot {
                facts: pipeline.facts.clone(),
                ..Snapshot::default()
            };
            out.extend([
                Change::FrameworkRules(pipeline.clone()),
                Change::Snapshot(Box::new(sheet)),
            ]);
        }
        if self.pipeline().is_some() || (is_ours && self.config.is_unreadable) {
            out.push(Change::from(self.head.clone()));
        }
        changes.extend(out.into_iter().map(|change| (id, change)));
    }

    fn reported(&self, team: TeamId) -> bool {
        team == self.id
    }

    fn apply(
        &mut self,
        _: TeamId,
        _: WriteOp,
        _: Time,
        _: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        bail!("no SAFe file takes a decision")
    }
}
