//! One project's AgileFlow files, reported as the parts of one team.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::backlog::{Backlog, WorkItem};
use super::bus::Bus;
use super::escalations::{Escalation, LISTED_SINGLY};
use super::gates::GateEvaluator;
use super::layout::{self, Layout, MANIFEST};
use super::rules::AgileFlowRules;
use super::team::TeamFiles;
use super::{Part, report};
use crate::files::ChangedPaths;
use crate::model::{
    Change, Changes, Digest, PartId, Receipt, Request, RequestKind, Route, Snapshot, Text, Time,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::{Source, WriteOp};

const ANSWER_UNBLOCKS: &str = "An answer sets the story from `blocked` to `ready`.";
const NO_REASON_GIVEN: &str = "It is marked blocked, and no open task holds it up.";

/// The source for one project. It reads the team's files, the backlog and the bus, and works out
/// the gates and requests, which depend on all three.
pub struct Project {
    /// The id of the team's part. The backlog and the bus have their own.
    id: PartId,
    /// Gives the docs folder's name, if the project has changed it.
    manifest: CachedFile<Option<PathBuf>>,
    layout: Layout,
    /// A bus file that the user named. It is shown without its archives or any stories.
    named_bus: Option<PathBuf>,
    pub(super) team: TeamFiles,
    pub(super) backlog: Backlog,
    pub(super) bus: Bus,
    /// The team's part and the backlog's are on the board.
    is_shown: bool,
    /// Something that the team's snapshot depends on has changed since it was published.
    is_snapshot_outdated: bool,
}

impl Project {
    pub fn new(project: &Path, named_bus: Option<&Path>) -> Self {
        Self::with_layout(Layout::new(project, None), named_bus.map(Path::to_owned))
    }

    fn with_layout(layout: Layout, named_bus: Option<PathBuf>) -> Self {
        let bus_path = named_bus.clone().unwrap_or_else(|| layout.bus());
        Self {
            id: Part::Team.id(&layout.project),
            manifest: CachedFile::new(layout.project.join(MANIFEST)),
            team: TeamFiles::new(&layout),
            backlog: Backlog::new(Part::Backlog.id(&layout.project), &layout),
            bus: Bus::new(&bus_path, &layout.project, named_bus.is_none()),
            is_shown: false,
            is_snapshot_outdated: false,
            layout,
            named_bus,
        }
    }

    pub(super) fn gate_evaluator(&self) -> GateEvaluator<'_> {
        GateEvaluator {
            source: self.id,
            team: &self.team,
            backlog: &self.backlog,
            bus: &self.bus.state,
        }
    }

    /// Reads the manifest, and starts afresh if it gives the docs folder another name.
    fn refresh_manifest(&mut self, changed_paths: &ChangedPaths, changes: &mut Changes) {
        let mut out = Vec::new();
        let has_changed = self
            .manifest
            .refresh(changed_paths, &mut out, |text, _| layout::docs_folder(text));
        if !has_changed {
            return;
        }
        let docs_folder = self.manifest.value.clone().flatten();
        let layout = Layout::new(&self.layout.project, docs_folder.as_deref());
        if layout != self.layout {
            self.bus.forget(changes);
            changes.push((self.id, Change::Forget));
            changes.push((self.backlog.id, Change::Forget));
            let fresh = Self::with_layout(layout, self.named_bus.clone());
            let old = std::mem::replace(self, fresh);
            self.manifest = old.manifest;
        }
        report(self.id, out, changes);
    }

    fn refresh_team(&mut self, changed_paths: &ChangedPaths, changes: &mut Changes) {
        // The project's team and gates say nothing about some other bus.
        if self.bus.path() != self.layout.bus() {
            return;
        }
        let mut out = Vec::new();
        self.is_snapshot_outdated |= self.team.refresh(changed_paths, &mut out);
        report(self.id, out, changes);
    }

    fn refresh_backlog(&mut self, changed_paths: &ChangedPaths, changes: &mut Changes) {
        if self.named_bus.is_some() {
            return;
        }
        let mut out = Vec::new();
        if self.backlog.refresh(changed_paths, &mut out) {
            out.push(self.backlog.snapshot(self.bus.id));
            self.is_snapshot_outdated = true;
        }
        report(self.backlog.id, out, changes);
    }

    /// Puts the project on the board when its first file appears, and takes it off with its last.
    fn update_is_shown(&mut self, changes: &mut Changes) {
        let has_files = self.bus.exists()
            || self.backlog.exists()
            || self.team.exists()
            || self.manifest.is_unreadable;
        if has_files == self.is_shown {
            return;
        }
        self.is_shown = has_files;
        self.is_snapshot_outdated = true;
        if has_files {
            let project = &self.layout.project;
            changes.push((self.id, Part::Team.head(project).into()));
            changes.push((self.backlog.id, Part::Backlog.head(project).into()));
            changes.push((self.id, self.rules()));
        } else {
            changes.push((self.id, Change::Forget));
            changes.push((self.backlog.id, Change::Forget));
        }
    }

    fn lead_delegates(&self) -> bool {
        self.team.active().is_some_and(|team| team.lead_delegates)
    }

    fn rules(&self) -> Change {
        Change::FrameworkRules(Arc::new(AgileFlowRules {
            lead_delegates: self.lead_delegates(),
        }))
    }

    /// Whether a record other than a check's result can change the team's snapshot.
    fn snapshot_depends_on_any_record(&self) -> bool {
        self.team.needs_validator() || self.backlog.stuck_stories().next().is_some()
    }

    fn team_snapshot(&self) -> Change {
        let gates = self.gate_evaluator().gates();
        let requests = self
            .blocked_stories()
            .take(LISTED_SINGLY)
            .map(|story| Arc::new(self.blocked_story_request(story)));
        Change::Snapshot(Box::new(Snapshot {
            members: self.team.members(self.bus.id),
            gates: gates.into_iter().map(Arc::new).collect(),
            requests: requests.collect(),
            facts: self.team.facts(),
            ..Snapshot::default()
        }))
    }

    fn publish_escalations(&mut self, now: Time, changes: &mut Changes) {
        // They are moved out for the call, because `answer_effect` reads the rest of the bus's state.
        let mut escalations = std::mem::take(&mut self.bus.state.escalations);
        let out = escalations.publish(
            self.bus.id,
            now,
            |escalation| self.answer_effect(escalation),
            |id| self.backlog.closed_task(id),
        );
        self.bus.state.escalations = escalations;
        report(self.bus.id, out, changes);
    }

    /// The stories that need the person. AgileFlow escalates by marking a story blocked, but a story
    /// that also has an escalation on the bus is shown only as that.
    pub(super) fn blocked_stories(&self) -> impl Iterator<Item = &WorkItem> {
        let escalations = &self.bus.state.escalations;
        self.backlog
            .stuck_stories()
            .filter(|story| !story.ids().any(|id| escalations.covers(id, story.updated)))
    }

    pub(super) fn blocked_story_request(&self, story: &WorkItem) -> Request {
        let task = &story.task;
        let reason = story.blocked_reason.as_deref().unwrap_or(NO_REASON_GIVEN);
        let millis = story.updated.unwrap_or_default().0.to_string();
        let request = Request::new(
            Digest::of([&task.id, reason, &millis]).short_id('b').into(),
            RequestKind::Escalation,
            format!("Blocked: {}", task.label()).into(),
            format!("{reason}\n\n{ANSWER_UNBLOCKS}").into(),
            Route::Files(self.id),
        );
        Request {
            from: task.owner.clone(),
            since: story.updated,
            stale: task.stale,
            task: Some(task.id.clone()),
            ..request
        }
    }

    /// The story that an answer to this escalation sets from `blocked` to `ready`.
    pub(super) fn story_unblocked_by_answering(
        &self,
        escalation: &Escalation,
    ) -> Option<&WorkItem> {
        if !escalation.is_block() {
            return None;
        }
        let item = self.backlog.item(escalation.task.as_deref()?)?;
        item.is_blocked_story().then_some(item)
    }

    /// What an answer to an escalation does, or fails to do, besides adding a line to the bus.
    fn answer_effect(&self, escalation: &Escalation) -> Option<Text> {
        if let Some(gate) = escalation.gate() {
            return self.gate_evaluator().warning(gate, &[escalation.subject()]);
        }
        if self.story_unblocked_by_answering(escalation).is_some() {
            return Some(ANSWER_UNBLOCKS.into());
        }
        None
    }
}

impl Source for Project {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.manifest.folder());
        folders.extend(self.bus.path().parent().map(Path::to_owned));
        self.team.add_folders(folders);
        self.backlog.add_folders(folders);
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes) {
        self.refresh_manifest(changed_paths, changes);
        let lead_delegated = self.lead_delegates();
        self.refresh_team(changed_paths, changes);
        self.refresh_backlog(changed_paths, changes);
        self.bus.state.task_aliases = self.backlog.task_aliases.clone();
        let has_read_bus = self.bus.refresh(changed_paths, now, changes);

        self.update_is_shown(changes);
        if !self.is_shown {
            return;
        }
        if self.lead_delegates() != lead_delegated {
            changes.push((self.id, self.rules()));
        }
        let has_new_results = !self.bus.state.checks.is_published;
        if has_new_results || (has_read_bus && self.snapshot_depends_on_any_record()) {
            self.is_snapshot_outdated = true;
        }
        if self.bus.is_indexing() {
            return;
        }

        let was_outdated = self.is_snapshot_outdated;
        if was_outdated {
            changes.push((self.id, self.team_snapshot()));
            self.is_snapshot_outdated = false;
            self.bus.state.checks.is_published = true;
            self.bus.state.escalations.changed = true;
        }
        self.publish_escalations(now, changes);
        if was_outdated || (has_read_bus && self.backlog.exists()) {
            let is_closed = |id: &str| self.backlog.closed_task(id).is_some();
            let out = self.bus.state.plans.hide_for_closed_tasks(is_closed);
            report(self.bus.id, out, changes);
        }
    }

    fn has_backlog(&self) -> bool {
        self.bus.has_unread
    }

    fn reported(&self, team: PartId) -> bool {
        [self.id, self.backlog.id, self.bus.id].contains(&team)
    }

    fn apply(
        &mut self,
        part: PartId,
        op: WriteOp,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        // An edit to the backlog takes AgileFlow's own lock on each file, and adds no line to the bus.
        let _bus_lock = if part == self.backlog.id {
            None
        } else {
            Some(self.bus.lock()?)
        };
        self.catch_up(now, changes);
        let receipt = self.write(part, op, now);
        self.catch_up(now, changes);
        receipt
    }
}
