//! The person's side of holding: takes seats, lists what waits, answers it, and gives orders.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};

use super::run::{Attendance, Charter, Patience, Run, load};
use super::ticket::{Answer, Ticket, UNHEARD};
use crate::files::{self, Folder, Hint};
use crate::model::{
    Change, Changes, Holding, Holds, Hookup, Order, Orders, Proof, Request, Stage, TeamHead,
    TeamId, TeamState, Text, Time,
};

/// What the user's settings say about holding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub patience: Patience,
    pub holds: Holds,
}

pub struct Desk {
    root: PathBuf,
    policy: Policy,
    /// Whether this process supervises the teams that it watches.
    takes_seats: bool,
    posts: BTreeMap<TeamId, Post>,
}

/// One running team.
struct Post {
    run: Run,
    /// `None` for a team that no hook serves. Its agents can still ask.
    hookup: Option<Hookup>,
    project: PathBuf,
    seat: Option<Result<File, Text>>,
    requests: Folder,
    words: Folder,
    waiting: BTreeMap<Text, Arc<Request>>,
    /// Requests that have an answer, and whose hooks have not been seen to end.
    closing: Vec<Text>,
    published: Option<(Holding, Orders)>,
}

impl Desk {
    pub fn new(root: PathBuf, policy: Policy, takes_seats: bool) -> Self {
        Self {
            root,
            policy,
            takes_seats,
            posts: BTreeMap::new(),
        }
    }

    /// Starts or stops attending to a team, according to what its source says of it.
    pub fn notice(&mut self, team: TeamId, head: Option<&TeamHead>, changes: &mut Changes) {
        let Some(head) = head.filter(|head| head.state != TeamState::Ended) else {
            if let Some(post) = self.posts.remove(&team) {
                changes.extend(
                    post.waiting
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
        let run = Run::of(&self.root, team);
        let post = self.posts.entry(team).or_insert_with(|| Post {
            requests: Folder::new(run.path("waiting"), "json"),
            words: Folder::new(run.path("answers"), "word"),
            run,
            hookup: None,
            project: head.project.clone().unwrap_or_default(),
            seat: None,
            waiting: BTreeMap::new(),
            closing: Vec::new(),
            published: None,
        });
        (post.hookup, post.published) = (head.hookup.clone(), None);
        if self.takes_seats && post.seat.is_none() {
            post.sit(self.policy);
        }
    }

    /// Removes the hold folders of runs whose team is gone.
    pub fn tidy(&self) {
        let is_over = |run: &Run| run.charter().is_some_and(|charter| !charter.home.exists());
        Run::all(&self.root)
            .filter(|run| self.takes_seats && is_over(run))
            .for_each(|run| run.remove());
    }

    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        let parts =
            |post: &Post| ["waiting", "answers", "seats", "orders"].map(|part| post.run.path(part));
        folders.extend(self.posts.values().flat_map(parts));
    }

    /// A hook that dies raises no file event, so while one waits, `refresh` must be called often.
    pub fn has_waiting(&self) -> bool {
        self.posts
            .values()
            .flat_map(|post| post.waiting.values())
            .any(|request| request.is_held())
    }

    pub fn refresh(&mut self, hint: &Hint, changes: &mut Changes) {
        for (&team, post) in &mut self.posts {
            changes.extend(
                post.refresh(hint, &self.root)
                    .into_iter()
                    .map(|change| (team, change)),
            );
        }
    }

    fn post(&self, team: TeamId) -> anyhow::Result<&Post> {
        self.posts.get(&team).context("the team is not running")
    }

    pub fn answer(&self, request: &str, answer: &Answer) -> anyhow::Result<()> {
        let post = self
            .posts
            .values()
            .find(|post| post.waiting.contains_key(request));
        post.with_context(|| format!("request {request} is not waiting"))?
            .run
            .settle(request, answer)
    }

    /// Why a request that is no longer listed cannot be answered, if it was ever here.
    pub fn fate(&self, id: &str) -> Option<String> {
        self.posts.values().find_map(|post| post.run.fate(id))
    }

    /// Puts an agent's request before the person.
    pub fn raise(&self, team: TeamId, request: &Request) -> anyhow::Result<Ticket> {
        let post = self.post(team)?;
        let opened = post
            .join(self.policy)
            .and_then(|()| Ticket::open(&post.run, request));
        opened.with_context(|| format!("cannot write in {}", self.root.display()))
    }

    /// An order that no hook would enforce is refused, so that the screen cannot claim it.
    pub fn give(&self, team: TeamId, order: &Order) -> anyhow::Result<()> {
        let post = self.post(team)?;
        let hookup = post
            .hookup
            .as_ref()
            .context("nothing can make this team's agents wait")?;
        if let Some(absence) = hookup.absence {
            bail!(absence.advice());
        }
        post.join(self.policy)
            .and_then(|()| post.run.give(order))
            .context("cannot write the order")
    }

    pub fn lift(&self, team: TeamId, order: &Order) -> anyhow::Result<()> {
        self.post(team)?
            .run
            .lift(order)
            .map(drop)
            .context("cannot lift the order")
    }

    /// Stops holding anything new for a team, whichever dashboards are open.
    pub fn stand_down(&self, team: TeamId) -> anyhow::Result<()> {
        self.post(team)?
            .run
            .stand_down()
            .context("cannot lift the standing orders")
    }

    /// Takes again the seats that a release took away.
    pub fn resume(&mut self) {
        let vacant = self
            .posts
            .values_mut()
            .filter(|post| self.takes_seats && !post.run.own_seat().exists());
        vacant.for_each(|post| post.sit(self.policy));
    }

    /// The person is leaving on purpose. Merely dropping the desk leaves its seats lost,
    /// and new plans held.
    pub fn leave(&mut self) {
        for post in self
            .posts
            .values_mut()
            .filter(|post| matches!(post.seat, Some(Ok(_))))
        {
            _ = fs::remove_file(post.run.own_seat());
            post.run.clear_lost_seats();
        }
    }
}

impl Post {
    fn establish(&self, Policy { patience, holds }: Policy) -> io::Result<()> {
        self.run.establish(&match &self.hookup {
            Some(hookup) => Charter {
                home: hookup.home.clone(),
                marks: hookup.marks.clone(),
                patience,
                holds,
            },
            None => Charter {
                home: self.project.clone(),
                marks: Vec::new(),
                patience,
                holds,
            },
        })
    }

    /// While a dashboard supervises, its settings stand. An agent's `ask` may see other ones.
    fn join(&self, policy: Policy) -> io::Result<()> {
        let is_settled =
            self.run.attendance() != Attendance::Absent && self.run.charter().is_some();
        if is_settled {
            Ok(())
        } else {
            self.establish(policy)
        }
    }

    fn sit(&mut self, policy: Policy) {
        if self.hookup.is_none() {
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
        match (&self.hookup, &self.seat) {
            (None, _) => Holding::Impossible,
            (
                Some(Hookup {
                    absence: Some(absence),
                    ..
                }),
                _,
            ) => Holding::NoHook(*absence),
            _ if self.run.attendance() != Attendance::Absent => match self.run.charter() {
                Some(charter) if charter.holds.plans => Holding::Plans,
                Some(_) => Holding::Off,
                None => Holding::Failed("run.json cannot be read, so they are refused".into()),
            },
            (_, Some(Err(cause))) => Holding::Failed(cause.clone()),
            _ => Holding::Unattended,
        }
    }

    fn refresh(&mut self, hint: &Hint, root: &Path) -> Vec<Change> {
        let mut changes = Vec::new();
        let id_of =
            |path: &Path| Text::line(&path.file_stem().unwrap_or_default().to_string_lossy());
        for path in self.words.changed(hint) {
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
        for path in self.requests.changed(hint) {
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

        if self.published.is_none() || hint.covers(root) || hint.inside(root).next().is_some() {
            let now = match (self.holding(), self.run.orders()) {
                // Without a hook they bind nobody, and must not be shown as if they did.
                (holding @ Holding::NoHook(_), _) => (holding, Orders::default()),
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
