//! One project's AgileFlow files, reported as the parts of one team.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Part;
use super::backlog::{Backlog, Work};
use super::bus::Bus;
use super::escalations::{Escalation, LISTED_SINGLY};
use super::gates::Judge;
use super::layout::{self, Layout, MANIFEST};
use super::names::Customs;
use super::team::Team;
use crate::files::ChangedPaths;
use crate::model::{
    Change, Changes, Digest, Receipt, Request, RequestKind, Route, Snapshot, TeamId, Text, Time,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::{Source, WriteOp};

const FREES: &str = "An answer sets the story from `blocked` to `ready`.";

pub struct Project {
    id: TeamId,
    manifest: CachedFile<Option<PathBuf>>,
    layout: Layout,
    /// A bus file that the user named. It is shown without its archives or any stories.
    named: Option<PathBuf>,
    pub(super) team: Team,
    pub(super) backlog: Backlog,
    pub(super) bus: Bus,
    is_shown: bool,
    /// The team's sheet is out of date.
    is_outdated: bool,
}

impl Project {
    pub fn new(project: &Path, named: Option<&Path>) -> Self {
        Self::laid_out(Layout::new(project, None), named.map(Path::to_owned))
    }

    fn laid_out(layout: Layout, named: Option<PathBuf>) -> Self {
        let log = named.clone().unwrap_or_else(|| layout.bus());
        Self {
            id: Part::Team.id(&layout.project),
            manifest: CachedFile::new(layout.project.join(MANIFEST)),
            team: Team::new(&layout),
            backlog: Backlog::new(Part::Backlog.id(&layout.project), &layout),
            bus: Bus::new(&log, &layout.project, named.is_none()),
            is_shown: false,
            is_outdated: false,
            layout,
            named,
        }
    }

    /// The project's gates say nothing of some other bus.
    fn has_team(&self) -> bool {
        self.named
            .as_ref()
            .is_none_or(|log| *log == self.layout.bus())
    }

    pub(super) fn judge(&self) -> Judge<'_> {
        Judge {
            source: self.id,
            team: &self.team,
            backlog: &self.backlog,
            ledger: &self.bus.ledger,
        }
    }

    /// Starts afresh when the docs folder gets another name.
    fn follow_manifest(&mut self, changed_paths: &ChangedPaths, changes: &mut Changes) {
        let mut out = Vec::new();
        if !self
            .manifest
            .refresh(changed_paths, &mut out, |text, _| layout::docs_folder(text))
        {
            return;
        }
        let layout = Layout::new(
            &self.layout.project,
            self.manifest.value.as_ref().and_then(Option::as_deref),
        );
        if layout != self.layout {
            let mut old = std::mem::replace(self, Self::laid_out(layout, self.named.clone()));
            old.bus.forget(changes);
            changes.extend([(old.id, Change::Forget), (old.backlog.id, Change::Forget)]);
            self.manifest = old.manifest;
        }
        changes.extend(out.into_iter().map(|change| (self.id, change)));
    }

    /// Says whether there is anything to show.
    fn show(&mut self, changes: &mut Changes) -> bool {
        let exists = self.bus.exists()
            || self.backlog.exists()
            || self.team.exists()
            || self.manifest.is_unreadable;
        if std::mem::replace(&mut self.is_shown, exists) != exists {
            let change = |part: Part| {
                if exists {
                    Change::from(part.head(&self.layout.project))
                } else {
                    Change::Forget
                }
            };
            changes.extend([
                (self.id, change(Part::Team)),
                (self.backlog.id, change(Part::Backlog)),
            ]);
            changes.extend(exists.then(|| self.customs()));
            self.is_outdated = true;
        }
        exists
    }

    fn lead_delegates(&self) -> bool {
        self.team.active().is_some_and(|team| team.lead_delegates)
    }

    fn customs(&self) -> (TeamId, Change) {
        (
            self.id,
            Change::FrameworkRules(Arc::new(Customs {
                lead_delegates: self.lead_delegates(),
            })),
        )
    }

    fn sheet(&self) -> Change {
        Change::Snapshot(Box::new(Snapshot {
            members: self.team.members(self.bus.id),
            gates: self.judge().gates().into_iter().map(Arc::new).collect(),
            requests: self
                .blocked_story_requests()
                .take(LISTED_SINGLY)
                .map(|(_, request)| Arc::new(request))
                .collect(),
            facts: self.team.facts(),
            ..Snapshot::default()
        }))
    }

    /// AgileFlow escalates by marking a story blocked. One that the bus has a plea for is left to that.
    pub(super) fn blocked_story_requests(&self) -> impl Iterator<Item = (&Work, Request)> {
        let escalations = &self.bus.ledger.escalations;
        let is_unheard = |work: &&Work| !work.ids().any(|id| escalations.covers(id, work.updated));
        self.backlog.stuck().filter(is_unheard).map(|work| {
            let task = &work.task;
            let why = work
                .why_blocked
                .as_deref()
                .unwrap_or("It is marked blocked, and no open task holds it up.");
            let id = Digest::of([
                &task.id,
                why,
                &work.updated.unwrap_or_default().0.to_string(),
            ])
            .short_id('b');
            let (title, body) = (
                format!("Blocked: {}", task.label()),
                format!("{why}\n\n{FREES}"),
            );
            let request = Request::new(
                id.into(),
                RequestKind::Escalation,
                title.into(),
                body.into(),
                Route::Files(self.id),
            );
            let (from, since, stale) = (task.owner.clone(), work.updated, task.stale);
            (
                work,
                Request {
                    from,
                    since,
                    stale,
                    task: Some(task.id.clone()),
                    ..request
                },
            )
        })
    }

    /// What an answer to a trouble on the bus does, or fails to do, besides adding a line.
    fn effect(&self, escalation: &Escalation) -> Option<Text> {
        if let Some(gate) = escalation.gate() {
            return self.judge().warning(gate, &[escalation.subject()]);
        }
        let story = escalation.task.as_deref()?;
        if escalation.is_block() && self.backlog.blocked(story).is_some() {
            return Some(FREES.into());
        }
        None
    }
}

impl Source for Project {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        let own = [self.manifest.path(), self.bus.path()]
            .into_iter()
            .filter_map(Path::parent);
        folders.extend(
            own.chain(self.team.folders())
                .chain(self.backlog.folders())
                .map(Path::to_owned),
        );
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes) {
        self.follow_manifest(changed_paths, changes);
        let (mut of_team, mut of_backlog) = (Vec::new(), Vec::new());
        let delegated = self.lead_delegates();
        let mut has_news = self.has_team() && self.team.refresh(changed_paths, &mut of_team);
        if self.named.is_none() && self.backlog.refresh(changed_paths, &mut of_backlog) {
            of_backlog.push(self.backlog.sheet(self.bus.id));
            has_news = true;
        }
        changes.extend(of_team.into_iter().map(|change| (self.id, change)));
        changes.extend(
            of_backlog
                .into_iter()
                .map(|change| (self.backlog.id, change)),
        );
        self.bus.ledger.twins.clone_from(&self.backlog.twins);
        let has_read = self.bus.refresh(changed_paths, now, changes);
        if !self.show(changes) {
            return;
        }
        changes.extend((delegated != self.lead_delegates()).then(|| self.customs()));

        let heeds_tasks = self.judge().needs_validator() || self.backlog.stuck().next().is_some();
        self.is_outdated |=
            has_news || (has_read && heeds_tasks) || !self.bus.ledger.checks.is_published;
        if self.bus.is_indexing() {
            return;
        }
        let is_outdated = std::mem::take(&mut self.is_outdated);
        if is_outdated {
            self.bus.ledger.checks.is_published = true;
            changes.push((self.id, self.sheet()));
        }
        // An effect is worked out from the rest of the ledger.
        let mut escalations = std::mem::take(&mut self.bus.ledger.escalations);
        escalations.changed |= is_outdated;
        let closed = |id: &str| self.backlog.closed(id);
        let mut out = escalations.publish(
            self.bus.id,
            now,
            |escalation| self.effect(escalation),
            closed,
        );
        self.bus.ledger.escalations = escalations;
        if is_outdated || (has_read && self.backlog.exists()) {
            out.extend(self.bus.ledger.plans.shelve(|id| closed(id).is_some()));
        }
        changes.extend(out.into_iter().map(|change| (self.bus.id, change)));
    }

    fn has_backlog(&self) -> bool {
        self.bus.is_behind
    }

    fn reported(&self, team: TeamId) -> bool {
        [self.id, self.backlog.id, self.bus.id].contains(&team)
    }

    fn apply(
        &mut self,
        part: TeamId,
        op: WriteOp,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        let _turn = (part != self.backlog.id)
            .then(|| self.bus.take_turn())
            .transpose()?;
        self.catch_up(now, changes);
        let receipt = self.write(part, op, now);
        self.catch_up(now, changes);
        receipt
    }
}
