//! The person's side of the hold folders: supervises teams, answers requests, and gives orders.
//!
//! To hold a plan or a prompt is to keep the agent's hook waiting until a person answers. A dashboard
//! supervises a team by attaching to it, which means keeping a file locked in the team's hold folder.
//! An [`Order`], such as a pause, is a file there that hooks obey with or without a dashboard.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::Answer;
use super::coverage::{Coverage, Registration};
use super::folder::{HoldFolder, HoldSettings};
use super::request::PendingRequest;
use super::team::RunningTeam;
use crate::files::{self, ChangedPaths};
use crate::model::{
    Evidence, HoldSnapshot, Order, PartId, Request, RequestId, TeamInfo, TeamState,
};

pub struct HoldManager {
    /// The folder that has every run's hold folder. It is inside the client's own folder.
    root: PathBuf,
    settings: HoldSettings,
    /// Whether this process is a dashboard that holds plans, and does not merely look or decide.
    is_dashboard: bool,
    is_terminal_lost: bool,
    /// The locked file that tells hooks which new teams this dashboard will supervise.
    registration: Option<Registration>,
    teams: BTreeMap<PartId, RunningTeam>,
    /// The teams that have ended since the last refresh, each of which needs an empty snapshot.
    ended_teams: Vec<PartId>,
}

impl HoldManager {
    pub fn new(root: PathBuf, settings: HoldSettings, is_dashboard: bool) -> Self {
        Self {
            root,
            settings,
            is_dashboard,
            is_terminal_lost: false,
            registration: None,
            teams: BTreeMap::new(),
            ended_teams: Vec::new(),
        }
    }

    /// Tells hooks which teams this dashboard shows, so that a team's plans are held even if the team
    /// starts while the dashboard is suspended.
    pub fn register_coverage(&mut self, coverage: Coverage) {
        // Registering would create the client's own folder for someone who has never run the client.
        if self.is_dashboard && self.root.parent().is_some_and(Path::exists) {
            // If the hold folder cannot be written, each team's header says so.
            self.registration = Registration::new(&self.root, coverage, self.settings).ok();
        }
    }

    /// Starts or stops following a team, according to what its source now says of it.
    pub fn update_team(&mut self, id: PartId, info: &TeamInfo) {
        if info.state == TeamState::Ended {
            self.remove_team(id);
            return;
        }
        let team = self
            .teams
            .entry(id)
            .or_insert_with(|| RunningTeam::new(&self.root, id, self.settings));
        team.update(info);
    }

    pub fn has_other_dashboard(&self, id: PartId) -> bool {
        let team = self.teams.get(&id);
        team.is_some_and(|team| team.folder.has_other_dashboard())
    }

    pub fn remove_team(&mut self, id: PartId) {
        if self.teams.remove(&id).is_some() {
            self.ended_teams.push(id);
            self.remove_ended_folders();
        }
    }

    /// Attaches this dashboard to the teams that it shows, and detaches it from all others.
    pub fn supervise_only(&mut self, is_shown: impl Fn(PartId) -> bool) {
        if !self.is_dashboard {
            return;
        }
        for (&id, team) in &mut self.teams {
            if !is_shown(id) {
                team.detach();
            } else if !team.has_tried_to_attach() {
                team.attach();
                team.set_lost(self.is_terminal_lost);
            }
        }
    }

    /// A terminal that has stopped taking output shows the person nothing. Meanwhile this dashboard
    /// looks to hooks like one that has crashed: plans stay held, and prompts go back to the client.
    pub fn set_terminal_lost(&mut self, is_lost: bool) {
        self.is_terminal_lost = is_lost;
        for team in self.teams.values() {
            team.set_lost(is_lost);
        }
    }

    /// Removes the hold folders of runs whose team is known to be gone.
    pub fn remove_ended_folders(&self) {
        if self.is_dashboard {
            HoldFolder::remove_ended(&self.root);
        }
    }

    pub fn add_watched_folders(&self, folders: &mut Vec<PathBuf>) {
        for team in self.teams.values() {
            folders.extend(team.folder.watched_folders());
        }
    }

    /// A hook that dies raises no file event, so while one waits, `refresh` must be called often.
    pub fn has_waiting_hook(&self) -> bool {
        self.teams
            .values()
            .flat_map(|team| team.waiting.values())
            .any(|request| request.is_held())
    }

    /// Reads the hold folders, and gives a snapshot of each that may have changed. What the hooks
    /// report of answers and orders is added to `evidence`.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        evidence: &mut Vec<Evidence>,
    ) -> Vec<(PartId, HoldSnapshot)> {
        let mut snapshots = Vec::new();
        for id in self.ended_teams.drain(..) {
            snapshots.push((id, HoldSnapshot::default()));
        }
        for (&id, team) in &mut self.teams {
            if let Some(snapshot) = team.refresh(changed_paths, evidence) {
                snapshots.push((id, snapshot));
            }
        }
        snapshots
    }

    fn team(&self, id: PartId) -> anyhow::Result<&RunningTeam> {
        self.teams.get(&id).context("the team is not running")
    }

    pub fn answer(&self, request: &RequestId, answer: &Answer) -> anyhow::Result<()> {
        let team = self
            .teams
            .values()
            .find(|team| team.waiting.contains_key(request))
            .context("the request is not waiting")?;
        team.folder.answer(request, answer)
    }

    /// Why a request that is no longer listed cannot be answered, if it was ever here.
    pub fn why_closed(&self, request: &RequestId) -> Option<String> {
        self.teams
            .values()
            .find_map(|team| team.folder.why_closed(request))
    }

    /// Puts an agent's request before the person.
    pub fn open_request(&self, id: PartId, request: &Request) -> anyhow::Result<PendingRequest> {
        let team = self.team(id)?;
        team.ensure_folder()
            .and_then(|()| PendingRequest::open(&team.folder, request))
            .with_context(|| format!("cannot write in {}", self.root.display()))
    }

    /// Writes an order. One that no hook would enforce is refused, so that the screen never shows an
    /// order that has no effect.
    pub fn give_order(&self, id: PartId, order: &Order) -> anyhow::Result<()> {
        let team = self.team(id)?;
        let hook_status = team
            .hook_status
            .as_ref()
            .context("only the agents of a running Claude Code team can be made to wait")?;
        if let Some(why_no_hook) = hook_status.absence {
            bail!(why_no_hook.advice());
        }
        team.ensure_folder()
            .and_then(|()| team.folder.give(order))
            .context("cannot save the instruction for the hook")?;
        if let (Order::Urgent { .. }, Some(file)) = (order, &hook_status.wake_file) {
            // If this fails, the message still goes with the next tool call.
            _ = files::append_line(file, "");
        }
        Ok(())
    }

    /// Removes an order.
    pub fn lift_order(&self, id: PartId, order: &Order) -> anyhow::Result<()> {
        let folder = &self.team(id)?.folder;
        folder
            .lift(order)
            .context("cannot remove the instruction for the hook")?;
        Ok(())
    }

    /// Ends every dashboard's supervision of a team and lifts its orders, so that nothing new is held.
    pub fn release(&self, id: PartId) -> anyhow::Result<()> {
        let team = self.team(id)?;
        team.release()
            .context("cannot remove the team's pauses and holds")
    }

    /// Attaches again to each team from which a release has removed this dashboard's lock file.
    pub fn supervise_released_teams(&mut self) {
        for team in self.teams.values_mut() {
            if team.has_tried_to_attach() && !team.folder.has_own_lock() {
                team.attach();
            }
        }
    }

    /// The person is quitting on purpose. A manager that is merely dropped counts as a lost
    /// dashboard, and new plans stay held.
    pub fn stop_supervising(&mut self) {
        self.is_dashboard = false;
        self.registration = None;
        for team in self.teams.values_mut() {
            team.detach();
        }
    }
}
