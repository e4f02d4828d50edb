//! Follows the hold folder of one running team, and gives snapshots of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::DashboardState;
use super::added_rules::AddedRules;
use super::coverage;
use super::folder::{ANSWERS, DASHBOARD_LOCKS, HoldFolder, HoldSettings, RunConfig, WAITING};
use super::request::{HOOK_DIED, HookProcess, RESULT_EXTENSION};
use crate::files::{self, ChangedPaths, WatchedFolder};
use crate::model::{
    Evidence, HoldSnapshot, Holding, Holds, HookResultId, HookStatus, Orders, PartId, Proof,
    Request, RequestId, Stage, TeamInfo, Text, Time,
};

pub(super) struct RunningTeam {
    pub folder: HoldFolder,
    /// `None` for a team that no hook serves. Its agents can still run `wavedeck ask`.
    pub hook_status: Option<HookStatus>,
    pub waiting: BTreeMap<RequestId, Arc<Request>>,
    root: PathBuf,
    settings: HoldSettings,
    project: Option<PathBuf>,
    /// This dashboard's lock on the run, or why it could not be taken.
    lock: Option<Result<File, Text>>,
    requests: WatchedFolder,
    results: WatchedFolder,
    added_rules: AddedRules,
    /// Requests that have an answer, and whose hooks have not been seen to end.
    closing: Vec<RequestId>,
    /// Something in the snapshot may have changed since the last one.
    is_outdated: bool,
}

impl RunningTeam {
    pub fn new(root: &Path, id: PartId, settings: HoldSettings) -> Self {
        let folder = HoldFolder::of(root, id.run());
        Self {
            requests: WatchedFolder::new(folder.path(WAITING), "json"),
            results: WatchedFolder::new(folder.path(ANSWERS), RESULT_EXTENSION),
            added_rules: AddedRules::new(&folder),
            folder,
            hook_status: None,
            waiting: BTreeMap::new(),
            root: root.to_owned(),
            settings,
            project: None,
            lock: None,
            closing: Vec::new(),
            is_outdated: true,
        }
    }

    /// Takes in what the team's source now says of it.
    pub fn update(&mut self, info: &TeamInfo) {
        let old_task_list = self.run_config().task_list;
        self.hook_status.clone_from(&info.hook_status);
        self.project.clone_from(&info.project);
        self.is_outdated = true;

        let config = self.run_config();
        if config.task_list == old_task_list {
            return;
        }
        self.folder = self
            .folder
            .clone()
            .with_task_list(config.task_list.as_deref());
        if self.lock.is_some() && self.folder.has_own_lock() {
            // If these fail, the run is still held as it was.
            _ = self.folder.create(&config);
            _ = self.folder.hold_all_gates(config.holds.gates);
        }
    }

    fn run_config(&self) -> RunConfig {
        let hook = self.hook_status.as_ref();
        RunConfig {
            team_file: hook.map(|hook| hook.team_file.clone()),
            task_list: hook.and_then(|hook| hook.task_list.clone()),
            keys: hook.map(|hook| hook.keys.clone()).unwrap_or_default(),
            timeouts: self.settings.timeouts,
            holds: self.settings.holds,
        }
    }

    /// Makes the hold folder ready for an order or a request. While a dashboard supervises, its
    /// settings stand, because an agent's `ask` may see other ones.
    pub fn ensure_folder(&self) -> io::Result<()> {
        if self.folder.dashboard_state() != DashboardState::Absent
            && self.folder.run_config().is_some()
        {
            return Ok(());
        }
        self.folder.create(&self.run_config())
    }

    pub fn has_tried_to_attach(&self) -> bool {
        self.lock.is_some()
    }

    /// Starts supervising the team, by locking a file in its hold folder.
    pub fn attach(&mut self) {
        if self.hook_status.is_none() {
            return;
        }
        let lock = self.folder.attach(&self.run_config()).map_err(|error| {
            let folder = self.folder.path(DASHBOARD_LOCKS);
            format!("cannot write in {}: {error}", folder.display()).into()
        });
        self.lock = Some(lock);
        self.is_outdated = true;
    }

    /// Lets go of the lock and leaves its file, as a crash would, or takes the lock again.
    pub fn set_lost(&self, is_lost: bool) {
        if let Some(Ok(lock)) = &self.lock {
            _ = if is_lost { lock.unlock() } else { lock.lock() };
        }
    }

    /// Stops supervising the team on purpose, which hooks can tell from a crash.
    pub fn detach(&mut self) {
        if let Some(Ok(_lock)) = self.lock.take() {
            self.folder.detach();
        }
    }

    /// Ends every dashboard's supervision of the team, and lifts all its orders.
    pub fn release(&self) -> io::Result<()> {
        self.ensure_folder()?;
        self.folder.detach_all()?;
        self.folder.lift_all()
    }

    fn holding(&self) -> Holding {
        let according_to = |holds: Holds| {
            if holds.plans {
                Holding::Plans
            } else {
                Holding::Off
            }
        };
        let Some(hook) = &self.hook_status else {
            return Holding::Impossible;
        };
        if let Some(absence) = hook.absence {
            return Holding::NoHook(absence);
        }
        if self.folder.dashboard_state() != DashboardState::Absent {
            return match self.folder.run_config() {
                Some(config) => according_to(config.holds),
                None => Holding::Failed("run.json cannot be read, so plans are refused".into()),
            };
        }
        if let Some(Err(cause)) = &self.lock {
            return Holding::Failed(cause.clone());
        }
        if self.folder.was_ever_supervised() {
            return Holding::Unattended;
        }
        match coverage::covering_settings(&self.root, &hook.keys, self.project.as_deref()) {
            Some(settings) => according_to(settings.holds),
            None => Holding::Unattended,
        }
    }

    /// Reads what has changed, and gives a snapshot if it may differ from the last.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        evidence: &mut Vec<Evidence>,
    ) -> Option<HoldSnapshot> {
        self.read_results(changed_paths, evidence);
        self.read_requests(changed_paths);
        self.added_rules.refresh(changed_paths);
        self.report_killed_hooks(evidence);
        let has_changed_files =
            changed_paths.covers(&self.root) || changed_paths.inside(&self.root).next().is_some();
        if !self.is_outdated && !has_changed_files {
            return None;
        }
        self.is_outdated = false;
        Some(self.snapshot())
    }

    fn read_results(&mut self, changed_paths: &ChangedPaths, evidence: &mut Vec<Evidence>) {
        for path in self.results.changed(changed_paths) {
            let stage = match files::read_text(&path) {
                Ok(Some(failure)) if failure.is_empty() => Stage::Done,
                Ok(Some(failure)) => Stage::Failed(failure.into()),
                Ok(None) | Err(_) => continue,
            };
            evidence.push(hook_evidence(id_of(&path).into(), stage));
        }
    }

    fn read_requests(&mut self, changed_paths: &ChangedPaths) {
        for path in self.requests.changed(changed_paths) {
            let id = RequestId::from(id_of(&path));
            if self.folder.is_answered(&id) {
                self.closing.push(id);
            } else if let Ok(Some(request)) = files::load_json::<Arc<Request>>(&path)
                && request.id == id
                && self.folder.is_waiting(&request)
            {
                self.waiting.insert(id, request);
                self.is_outdated = true;
            }
        }
        let closed = self
            .waiting
            .extract_if(.., |_, request| !self.folder.is_waiting(request));
        for (id, _) in closed {
            self.closing.push(id);
            self.is_outdated = true;
        }
    }

    /// The client refuses a killed hook's call. That must not be mistaken for the delivery of
    /// the person's own refusal.
    fn report_killed_hooks(&mut self, evidence: &mut Vec<Evidence>) {
        for id in std::mem::take(&mut self.closing) {
            match self.folder.hook_process(&id) {
                HookProcess::Running => self.closing.push(id),
                HookProcess::Killed => evidence.push(hook_evidence(
                    HookResultId::from(&id),
                    Stage::Failed(HOOK_DIED.into()),
                )),
                HookProcess::Finished => {}
            }
        }
    }

    fn snapshot(&self) -> HoldSnapshot {
        let mut snapshot = HoldSnapshot {
            holding: self.holding(),
            orders: Orders::default(),
            added_rules: self.added_rules.list.clone(),
            requests: self.waiting.values().cloned().collect(),
        };
        // Without a hook, orders bind nobody, and must not be shown as if they did.
        if matches!(snapshot.holding, Holding::NoHook(_)) {
            return snapshot;
        }
        match self.folder.orders() {
            Ok(orders) => snapshot.orders = orders,
            Err(error) => {
                let cause = format!("a saved pause, hold or budget cannot be read: {error}");
                snapshot.holding = Holding::Failed(cause.into());
            }
        }
        snapshot
    }
}

/// The id of the request or order that a file is named after.
fn id_of(path: &Path) -> Text {
    Text::line(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// A hook's result needs no time, because its id is used only once.
fn hook_evidence(id: HookResultId, stage: Stage) -> Evidence {
    Evidence {
        proof: Proof::Hook(id),
        stage,
        time: Time::default(),
    }
}
