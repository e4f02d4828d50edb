//! The person's side of holding: supervises teams, answers what waits, and gives orders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::Answer;
use super::coverage::{Coverage, Registration};
use super::folder::{HoldFolder, HoldSettings};
use super::request::PendingRequest;
use super::team::RunningTeam;
use crate::files::ChangedPaths;
use crate::model::{
    Evidence, HoldSnapshot, Order, PartId, Request, RequestId, TeamInfo, TeamState,
};

pub struct HoldManager {
    root: PathBuf,
    settings: HoldSettings,
    /// Whether this process is a dashboard that holds plans, and does not merely look or decide.
    supervises: bool,
    is_terminal_lost: bool,
    registration: Option<Registration>,
    teams: BTreeMap<PartId, RunningTeam>,
    /// The teams that have ended since the last refresh, of which nothing is held any more.
    ended: Vec<PartId>,
}

impl HoldManager {
    pub fn new(root: PathBuf, settings: HoldSettings, supervises: bool) -> Self {
        Self {
            root,
            settings,
            supervises,
            is_terminal_lost: false,
            registration: None,
            teams: BTreeMap::new(),
            ended: Vec::new(),
        }
    }

    /// Says which teams this dashboard shows, so that one is held even if it starts while the
    /// dashboard is suspended.
    pub fn cover(&mut self, coverage: Coverage) {
        // The client's own folder is not made for someone who has never run the client.
        if self.supervises && self.root.parent().is_some_and(Path::exists) {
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

    pub fn remove_team(&mut self, id: PartId) {
        if self.teams.remove(&id).is_some() {
            self.ended.push(id);
            self.tidy();
        }
    }

    /// Makes this process a dashboard of the teams that it shows, and of no others.
    pub fn supervise(&mut self, is_shown: impl Fn(PartId) -> bool) {
        if !self.supervises {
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

    /// While its terminal reads nothing, this dashboard looks to hooks like one that has crashed:
    /// plans stay held, and prompts go back to the client.
    pub fn set_terminal_lost(&mut self, is_lost: bool) {
        self.is_terminal_lost = is_lost;
        for team in self.teams.values() {
            team.set_lost(is_lost);
        }
    }

    /// Removes the hold folders of runs whose team is known to be gone.
    pub fn tidy(&self) {
        if self.supervises {
            HoldFolder::remove_ended(&self.root);
        }
    }

    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        for team in self.teams.values() {
            folders.extend(team.run.watched_folders());
        }
    }

    /// A hook that dies raises no file event, so while one waits, `refresh` must be called often.
    pub fn has_waiting(&self) -> bool {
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
        for id in self.ended.drain(..) {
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
            .with_context(|| format!("request {request} is not waiting"))?;
        team.run.answer(request, answer)
    }

    /// Why a request that is no longer listed cannot be answered, if it was ever here.
    pub fn why_closed(&self, request: &RequestId) -> Option<String> {
        self.teams
            .values()
            .find_map(|team| team.run.why_closed(request))
    }

    /// Puts an agent's request before the person.
    pub fn raise(&self, id: PartId, request: &Request) -> anyhow::Result<PendingRequest> {
        let team = self.team(id)?;
        team.ensure_folder()
            .and_then(|()| PendingRequest::open(&team.run, request))
            .with_context(|| format!("cannot write in {}", self.root.display()))
    }

    /// An order that no hook would enforce is refused, so that the screen cannot claim it.
    pub fn give(&self, id: PartId, order: &Order) -> anyhow::Result<()> {
        let team = self.team(id)?;
        let hook_status = team
            .hook_status
            .as_ref()
            .context("nothing can make this team's agents wait")?;
        if let Some(absence) = hook_status.absence {
            bail!(absence.advice());
        }
        team.ensure_folder()
            .and_then(|()| team.run.give(order))
            .context("cannot write the order")
    }

    pub fn lift(&self, id: PartId, order: &Order) -> anyhow::Result<()> {
        let run = &self.team(id)?.run;
        run.lift(order).context("cannot lift the order")?;
        Ok(())
    }

    /// Stops holding anything new for a team, whichever dashboards are open.
    pub fn release(&self, id: PartId) -> anyhow::Result<()> {
        let team = self.team(id)?;
        team.release().context("cannot lift the standing orders")
    }

    /// Supervises again the teams that were released.
    pub fn resume(&mut self) {
        for team in self.teams.values_mut() {
            if team.has_tried_to_attach() && !team.run.has_own_lock() {
                team.attach();
            }
        }
    }

    /// The person is quitting on purpose. A manager that is merely dropped counts as a lost
    /// dashboard, and new plans stay held.
    pub fn leave(&mut self) {
        self.supervises = false;
        self.registration = None;
        for team in self.teams.values_mut() {
            team.detach();
        }
    }
}
