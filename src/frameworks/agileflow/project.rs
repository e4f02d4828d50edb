//! One project's AgileFlow files, reported as the parts of one team.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Part;
use super::backlog::{Backlog, WorkItem};
use super::bus::Bus;
use super::escalations::{Escalation, LISTED_SINGLY};
use super::gates::GateEvaluator;
use super::idle_hook;
use super::layout::{self, Layout, MANIFEST};
use super::rules::AgileFlowRules;
use super::team::TeamFiles;
use crate::files::ChangedPaths;
use crate::model::{
    Digest, Gate, PartId, Receipt, Request, RequestKind, Route, Snapshot, Text, Time, Updates,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::{FileProblems, Overview, Source, WriteOp};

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
    /// The problems of the manifest and of the team's files.
    problems: FileProblems,
    /// Replaced only when they change, because new rules make the store read all the tasks again.
    rules: Arc<AgileFlowRules>,
    /// The gates and the blocked stories' requests, as they were last worked out.
    pub(super) gates: Vec<Arc<Gate>>,
    story_requests: Vec<Arc<Request>>,
    /// Something that `gates` or `story_requests` depends on has changed.
    are_gates_outdated: bool,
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
            problems: FileProblems::default(),
            rules: Arc::new(AgileFlowRules {
                lead_delegates: false,
            }),
            gates: Vec::new(),
            story_requests: Vec::new(),
            are_gates_outdated: false,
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

    /// Reads the manifest, and starts afresh if it gives the docs folder another name. Returns
    /// whether the manifest has changed.
    fn refresh_manifest(&mut self, changed_paths: &ChangedPaths, updates: &mut Updates) -> bool {
        let parse = |text: &str, _: &mut Vec<_>| layout::docs_folder(text);
        if !self
            .manifest
            .refresh(changed_paths, &mut self.problems, parse)
        {
            return false;
        }
        let docs_folder = self.manifest.value.clone().flatten();
        let layout = Layout::new(&self.layout.project, docs_folder.as_deref());
        if layout != self.layout {
            self.bus.remove_parts(updates);
            updates.remove(self.id);
            updates.remove(self.backlog.id);
            let fresh = Self::with_layout(layout, self.named_bus.clone());
            let old = std::mem::replace(self, fresh);
            self.manifest = old.manifest;
        }
        true
    }

    /// Returns whether any of the team's files has changed.
    fn refresh_team(&mut self, changed_paths: &ChangedPaths) -> bool {
        // The project's team and gates say nothing about some other bus.
        if self.bus.path() != self.layout.bus() {
            return false;
        }
        let has_changed = self.team.refresh(changed_paths, &mut self.problems);
        let lead_delegates = self.team.active().is_some_and(|team| team.lead_delegates);
        if lead_delegates != self.rules.lead_delegates {
            self.rules = Arc::new(AgileFlowRules { lead_delegates });
        }
        has_changed
    }

    fn has_any_file(&self) -> bool {
        self.bus.exists()
            || self.backlog.exists()
            || self.team.exists()
            || self.manifest.is_unreadable
    }

    /// Whether a record other than a check's result can change the gates or the stories' requests.
    fn gates_depend_on_any_record(&self) -> bool {
        self.team.needs_validator() || self.backlog.stuck_stories().next().is_some()
    }

    fn update_gates(&mut self) {
        let gates = self.gate_evaluator().gates();
        self.gates = gates.into_iter().map(Arc::new).collect();
        self.story_requests = self
            .blocked_stories()
            .take(LISTED_SINGLY)
            .map(|story| Arc::new(self.blocked_story_request(story)))
            .collect();
        self.are_gates_outdated = false;
        self.bus.state.checks.is_published = true;
        // What an answer to an escalation does depends on the gates and the stories.
        self.bus.state.escalations.changed = true;
    }

    /// Brings the bus's escalations into line with the other files.
    fn update_bus_requests(&mut self, now: Time) {
        // They are moved out for the call, because `answer_effect` reads the rest of the bus's state.
        let mut escalations = std::mem::take(&mut self.bus.state.escalations);
        let has_changed = escalations.update_requests(
            self.bus.id,
            now,
            |escalation| self.answer_effect(escalation),
            |id| self.backlog.closed_task(id),
        );
        self.bus.state.escalations = escalations;
        self.bus.is_outdated |= has_changed;
    }

    fn team_snapshot(&self) -> Snapshot {
        let mut requests = self.story_requests.clone();
        if !self.bus.state.is_stopped {
            let failing = self
                .gates
                .iter()
                .filter_map(|gate| idle_hook::request(gate));
            requests.extend(failing.map(Arc::new));
        }
        Snapshot {
            members: self.team.members(self.bus.id),
            gates: self.gates.clone(),
            requests,
            facts: self.team.facts(),
            rules: Some(self.rules.clone()),
            problems: self.problems.to_vec(),
            ..Snapshot::new(Part::Team.info(&self.layout.project))
        }
    }

    /// The stories that need the person. AgileFlow escalates by marking a story blocked, but a story
    /// that also has an escalation on the bus is shown only as that.
    pub(super) fn blocked_stories(&self) -> impl Iterator<Item = &WorkItem> {
        let escalations = &self.bus.state.escalations;
        self.backlog.stuck_stories().filter(|story| {
            !story
                .ids()
                .any(|id| escalations.is_open_or_deferred(id, story.updated))
        })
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

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, updates: &mut Updates) {
        let mut team_changed = self.refresh_manifest(changed_paths, updates);
        team_changed |= self.refresh_team(changed_paths);
        let mut backlog_changed = self.named_bus.is_none() && self.backlog.refresh(changed_paths);
        self.bus.state.task_aliases = self.backlog.task_aliases.clone();
        let was_stopped = self.bus.state.is_stopped;
        let has_read_bus = self.bus.refresh(changed_paths, now, updates);
        team_changed |= self.bus.state.is_stopped != was_stopped;

        let was_shown = self.is_shown;
        self.is_shown = self.has_any_file();
        if !self.is_shown {
            if was_shown {
                updates.remove(self.id);
                updates.remove(self.backlog.id);
            }
            return;
        }
        team_changed |= !was_shown;
        backlog_changed |= !was_shown;

        let has_new_results = !self.bus.state.checks.is_published;
        self.are_gates_outdated |= team_changed
            || backlog_changed
            || has_new_results
            || (has_read_bus && self.gates_depend_on_any_record());
        // What a half-read bus says has most likely been overtaken further on.
        if !self.bus.is_indexing() {
            if self.are_gates_outdated || (has_read_bus && self.backlog.exists()) {
                let is_closed = |id: &str| self.backlog.closed_task(id).is_some();
                self.bus.state.plans.hide_for_closed_tasks(is_closed);
                self.bus.is_outdated = true;
            }
            if self.are_gates_outdated {
                self.update_gates();
                team_changed = true;
            }
            self.update_bus_requests(now);
        }

        if team_changed {
            updates.set_snapshot(self.id, self.team_snapshot());
        }
        if backlog_changed {
            let info = Part::Backlog.info(&self.layout.project);
            updates.set_snapshot(self.backlog.id, self.backlog.snapshot(info, self.bus.id));
        }
        self.bus.report(updates);
    }

    fn has_backlog(&self) -> bool {
        self.bus.has_unread
    }

    fn add_to_overview(&self, overview: &mut Overview) {
        overview.log_bytes += self.bus.bytes();
    }

    fn owns_part(&self, part: PartId) -> bool {
        [self.id, self.backlog.id, self.bus.id].contains(&part)
    }

    fn apply(
        &mut self,
        part: PartId,
        op: WriteOp,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        // An edit to the backlog takes AgileFlow's own lock on each file, and adds no line to the bus.
        let _bus_lock = if part == self.backlog.id {
            None
        } else {
            Some(self.bus.lock()?)
        };
        self.catch_up(now, updates);
        let receipt = self.write(part, op, now);
        self.catch_up(now, updates);
        receipt
    }
}
