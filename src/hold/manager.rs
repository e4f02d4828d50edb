//! The person's side of holding: takes seats, lists what waits, answers it, and gives orders.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};

use super::request::{Answer, PendingRequest, UNHEARD};
use super::run::{DashboardState, HoldFolder, RunConfig, Timeouts, load};
use crate::files::{self, ChangedPaths, Folder};
use crate::model::{
    Change, Changes, Holding, Holds, HookAbsence, HookStatus, Order, Orders, Proof, Request, Stage,
    TeamHead, TeamId, TeamState, Text, Time,
};

/// What the user's settings say about holding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HoldSettings {
    pub timeouts: Timeouts,
    pub holds: Holds,
}

pub struct HoldManager {
    root: PathBuf,
    policy: HoldSettings,
    /// Whether this process supervises the teams that it watches.
    takes_seats: bool,
    teams: BTreeMap<TeamId, SupervisedTeam>,
}

/// One running team.
struct SupervisedTeam {
    run: HoldFolder,
    /// `None` for a team that no hook serves. Its agents can still ask.
    hook_status: Option<HookStatus>,
    project: PathBuf,
    seat: Option<Result<File, Text>>,
    requests: Folder,
    words: Folder,
    waiting: BTreeMap<Text, Arc<Request>>,
    /// Requests that have an answer, and whose hooks have not been seen to end.
    closing: Vec<Text>,
    published: Option<(Holding, Orders)>,
}

impl HoldManager {
    pub fn new(root: PathBuf, policy: HoldSettings, takes_seats: bool) -> Self {
        Self {
            root,
            policy,
            takes_seats,
            teams: BTreeMap::new(),
        }
    }

    /// Starts or stops attending to a team, according to what its source says of it.
    pub fn notice(&mut self, team: TeamId, head: Option<&TeamHead>, changes: &mut Changes) {
        let Some(head) = head.filter(|head| head.state != TeamState::Ended) else {
            if let Some(supervised) = self.teams.remove(&team) {
                changes.extend(
                    supervised
                        .waiting
                        .into_keys()
                        .map(|id| (team, Change::RequestClosed(id))),
                );
                changes.push((
                    team,
                    Change::Holding(Holding::Impossible, Orders::default()),
                ));
                self.tidy();
            }
            return;
        };
        let run = HoldFolder::of(&self.root, team);
        let supervised = self.teams.entry(team).or_insert_with(|| SupervisedTeam {
            requests: Folder::new(run.path("waiting"), "json"),
            words: Folder::new(run.path("answers"), "word"),
            run,
            hook_status: None,
            project: head.project.clone().unwrap_or_default(),
            seat: None,
            waiting: BTreeMap::new(),
            closing: Vec::new(),
            published: None,
        });
        (supervised.hook_status, supervised.published) = (head.hook_status.clone(), None);
        if self.takes_seats && supervised.seat.is_none() {
            supervised.sit(self.policy);
        }
    }

    /// Removes the hold folders of runs whose team is gone.
    pub fn tidy(&self) {
        let is_over = |run: &HoldFolder| {
            run.run_config()
                .is_some_and(|run_config| !run_config.home.exists())
        };
        HoldFolder::all(&self.root)
            .filter(|run| self.takes_seats && is_over(run))
            .for_each(|run| run.remove());
    }

    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        let parts = |supervised: &SupervisedTeam| {
            ["waiting", "answers", "seats", "orders"].map(|part| supervised.run.path(part))
        };
        folders.extend(self.teams.values().flat_map(parts));
    }

    /// A hook that dies raises no file event, so while one waits, `refresh` must be called often.
    pub fn has_waiting(&self) -> bool {
        self.teams
            .values()
            .flat_map(|supervised| supervised.waiting.values())
            .any(|request| request.is_held())
    }

    pub fn refresh(&mut self, changed_paths: &ChangedPaths, changes: &mut Changes) {
        for (&team, supervised) in &mut self.teams {
            changes.extend(
                supervised
                    .refresh(changed_paths, &self.root)
                    .into_iter()
                    .map(|change| (team, change)),
            );
        }
    }

    fn supervised(&self, team: TeamId) -> anyhow::Result<&SupervisedTeam> {
        self.teams.get(&team).context("the team is not running")
    }

    pub fn answer(&self, request: &str, answer: &Answer) -> anyhow::Result<()> {
        let supervised = self
            .teams
            .values()
            .find(|supervised| supervised.waiting.contains_key(request));
        supervised
            .with_context(|| format!("request {request} is not waiting"))?
            .run
            .settle(request, answer)
    }

    /// Why a request that is no longer listed cannot be answered, if it was ever here.
    pub fn fate(&self, id: &str) -> Option<String> {
        self.teams
            .values()
            .find_map(|supervised| supervised.run.fate(id))
    }

    /// Puts an agent's request before the person.
    pub fn raise(&self, team: TeamId, request: &Request) -> anyhow::Result<PendingRequest> {
        let supervised = self.supervised(team)?;
        let opened = supervised
            .join(self.policy)
            .and_then(|()| PendingRequest::open(&supervised.run, request));
        opened.with_context(|| format!("cannot write in {}", self.root.display()))
    }

    /// An order that no hook would enforce is refused, so that the screen cannot claim it.
    pub fn give(&self, team: TeamId, order: &Order) -> anyhow::Result<()> {
        let supervised = self.supervised(team)?;
        let hook_status = supervised
            .hook_status
            .as_ref()
            .context("nothing can make this team's agents wait")?;
        if let Some(absence) = hook_status.absence {
            bail!(absence.advice());
        }
        supervised
            .join(self.policy)
            .and_then(|()| supervised.run.give(order))
            .context("cannot write the order")
    }

    pub fn lift(&self, team: TeamId, order: &Order) -> anyhow::Result<()> {
        self.supervised(team)?
            .run
            .lift(order)
            .map(drop)
            .context("cannot lift the order")
    }

    /// Stops holding anything new for a team, whichever dashboards are open.
    pub fn stand_down(&self, team: TeamId) -> anyhow::Result<()> {
        self.supervised(team)?
            .run
            .stand_down()
            .context("cannot lift the standing orders")
    }

    /// Takes again the seats that a release took away.
    pub fn resume(&mut self) {
        let vacant = self
            .teams
            .values_mut()
            .filter(|supervised| self.takes_seats && !supervised.run.own_seat().exists());
        vacant.for_each(|supervised| supervised.sit(self.policy));
    }

    /// The person is leaving on purpose. Merely dropping the desk leaves its seats lost,
    /// and new plans held.
    pub fn leave(&mut self) {
        for supervised in self
            .teams
            .values_mut()
            .filter(|supervised| matches!(supervised.seat, Some(Ok(_))))
        {
            _ = fs::remove_file(supervised.run.own_seat());
            supervised.run.clear_lost_seats();
        }
    }
}

impl SupervisedTeam {
    fn establish(&self, HoldSettings { timeouts, holds }: HoldSettings) -> io::Result<()> {
        self.run.establish(&match &self.hook_status {
            Some(hook_status) => RunConfig {
                home: hook_status.home.clone(),
                marks: hook_status.marks.clone(),
                timeouts,
                holds,
            },
            None => RunConfig {
                home: self.project.clone(),
                marks: Vec::new(),
                timeouts,
                holds,
            },
        })
    }

    /// While a dashboard supervises, its settings stand. An agent's `ask` may see other ones.
    fn join(&self, policy: HoldSettings) -> io::Result<()> {
        let is_settled =
            self.run.dashboard_state() != DashboardState::Absent && self.run.run_config().is_some();
        if is_settled {
            Ok(())
        } else {
            self.establish(policy)
        }
    }

    fn sit(&mut self, policy: HoldSettings) {
        if self.hook_status.is_none() {
            return;
        }
        let all_gates = Order::Gate { task: None };
        let seat = self.establish(policy).and_then(|()| {
            if policy.holds.gates {
                self.run.give(&all_gates)
            } else {
                self.run.lift(&all_gates).map(drop)
            }?;
            self.run.take_seat()
        });
        let folder = self.run.path("seats");
        self.seat = Some(
            seat.map_err(|error| format!("cannot write in {}: {error}", folder.display()).into()),
        );
    }

    fn holding(&self) -> Holding {
        match (&self.hook_status, &self.seat) {
            (None, _) => Holding::Impossible,
            (
                Some(HookStatus {
                    absence: Some(absence),
                    ..
                }),
                _,
            ) => Holding::NoHook(*absence),
            _ if self.run.dashboard_state() != DashboardState::Absent => {
                match self.run.run_config() {
                    Some(run_config) if run_config.holds.plans => Holding::Plans,
                    Some(_) => Holding::Off,
                    None => Holding::Failed("run.json cannot be read, so they are refused".into()),
                }
            }
            (_, Some(Err(cause))) => Holding::Failed(cause.clone()),
            _ => Holding::Unattended,
        }
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, root: &Path) -> Vec<Change> {
        let mut changes = Vec::new();
        let id_of =
            |path: &Path| Text::line(&path.file_stem().unwrap_or_default().to_string_lossy());
        for path in self.words.changed(changed_paths) {
            let Ok(Some(word)) = files::read_text(&path) else {
                continue;
            };
            let stage = if word.is_empty() {
                Stage::Done
            } else {
                Stage::Failed(word.into())
            };
            changes.push(Change::Observed(
                Proof::Hook(id_of(&path)),
                stage,
                Time::default(),
            ));
        }
        for path in self.requests.changed(changed_paths) {
            if self.run.is_answered(&id_of(&path)) {
                self.closing.push(id_of(&path));
            } else if let Ok(Some(request)) = load::<Arc<Request>>(&path)
                && request.id == id_of(&path)
                && self.run.is_waiting(&request)
            {
                self.waiting.insert(request.id.clone(), request.clone());
                changes.push(Change::Request(request));
            }
        }
        for (id, _) in self
            .waiting
            .extract_if(.., |_, request| !self.run.is_waiting(request))
        {
            self.closing.push(id.clone());
            changes.push(Change::RequestClosed(id));
        }
        // A killed hook's call is refused too, and that must not pass for the person's refusal being seen.
        self.closing.retain(|id| {
            let was_killed = self.run.was_killed(id);
            let unheard = || {
                Change::Observed(
                    Proof::Hook(id.clone()),
                    Stage::Failed(UNHEARD.into()),
                    Time::default(),
                )
            };
            changes.extend((was_killed == Some(true)).then(unheard));
            was_killed.is_none()
        });

        if self.published.is_none()
            || changed_paths.covers(root)
            || changed_paths.inside(root).next().is_some()
        {
            let now = match (self.holding(), self.run.orders()) {
                // Without a hook they bind nobody, and must not be shown as if they did.
                (holding @ Holding::NoHook(HookAbsence::NotInstalled), _) => {
                    (holding, Orders::default())
                }
                (holding, Ok(orders)) => (holding, orders),
                (_, Err(error)) => (
                    Holding::Failed(format!("an order cannot be read: {error}").into()),
                    Orders::default(),
                ),
            };
            if self.published.as_ref() != Some(&now) {
                changes.push(Change::Holding(now.0.clone(), now.1.clone()));
                self.published = Some(now);
            }
        }
        changes
    }
}
