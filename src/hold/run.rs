//! The hold folder of one run of a team: its seats and standing orders.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{self, Durability, process};
use crate::model::{Holds, Order, Orders, TeamId};

/// How long a hook waits for a person, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeouts {
    pub tell_lead_after: u64,
    pub refuse_after: u64,
}

/// What a dashboard leaves for hooks to find.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunConfig {
    pub home: PathBuf,
    pub marks: Vec<String>,
    #[serde(rename = "patience")]
    pub timeouts: Timeouts,
    pub holds: Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DashboardState {
    /// No dashboard has supervised this run, or the last one quit.
    Absent,
    /// A dashboard died or is suspended. Its person never chose to stop supervising.
    Lost,
    Present,
}

#[derive(Clone, Debug)]
pub struct HoldFolder {
    team: TeamId,
    folder: PathBuf,
}

impl HoldFolder {
    pub fn of(root: &Path, team: TeamId) -> Self {
        Self {
            team,
            folder: root.join("runs").join(team.to_string()),
        }
    }

    pub fn all(root: &Path) -> impl Iterator<Item = Self> + use<> {
        files::list(&root.join("runs")).filter_map(|folder| {
            Some(Self {
                team: TeamId::parse(folder.file_name()?.to_str()?)?,
                folder,
            })
        })
    }

    pub fn team(&self) -> TeamId {
        self.team
    }

    pub fn exists(&self) -> bool {
        self.folder.exists()
    }

    pub(super) fn path(&self, part: &str) -> PathBuf {
        self.folder.join(part)
    }

    pub fn run_config(&self) -> Option<RunConfig> {
        load(&self.path("run.json")).ok()?
    }

    pub fn established(&self) -> Option<std::time::SystemTime> {
        files::modified(&self.path("run.json"))
    }

    pub(super) fn establish(&self, run_config: &RunConfig) -> io::Result<()> {
        ["seats", "waiting", "answers", "orders"]
            .iter()
            .try_for_each(|part| files::private_dir(&self.path(part)))?;
        save(&self.path("run.json"), run_config)
    }

    pub(super) fn remove(&self) {
        _ = fs::remove_dir_all(&self.folder);
    }

    fn seats(&self) -> impl Iterator<Item = PathBuf> + use<> {
        files::list(&self.path("seats"))
            .filter(|seat| seat.extension().is_some_and(|found| found == "seat"))
    }

    pub fn dashboard_state(&self) -> DashboardState {
        let state = |seat: PathBuf| {
            let pid = seat
                .file_stem()
                .and_then(|stem| stem.to_str()?.parse().ok());
            match files::is_locked(&seat) && !pid.is_some_and(process::is_suspended) {
                true => DashboardState::Present,
                false if seat.exists() => DashboardState::Lost,
                false => DashboardState::Absent,
            }
        };
        self.seats()
            .map(state)
            .max()
            .unwrap_or(DashboardState::Absent)
    }

    pub(super) fn own_seat(&self) -> PathBuf {
        self.path("seats")
            .join(format!("{}.seat", std::process::id()))
    }

    /// Takes over from lost dashboards too. Their seats go only once ours is there, so that no
    /// plan can slip through in between.
    pub(super) fn take_seat(&self) -> io::Result<File> {
        let seat = match files::create_new(&self.own_seat(), b"") {
            // A lost dashboard had this pid.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let seat = File::open(self.own_seat())?;
                seat.try_lock()?;
                seat
            }
            made => made?,
        };
        self.clear_lost_seats();
        Ok(seat)
    }

    pub(super) fn clear_lost_seats(&self) {
        self.seats()
            .filter(|seat| !files::is_locked(seat))
            .for_each(|seat| _ = fs::remove_file(seat));
    }

    /// Removes every seat and standing order, so that nothing new is held.
    pub(super) fn stand_down(&self) -> io::Result<()> {
        self.seats()
            .chain(self.order_files()?)
            .try_for_each(|path| remove(&path).map(drop))
    }

    fn order_path(&self, order: &Order) -> PathBuf {
        self.path("orders")
            .join(format!("{:016x}.json", order.key().0))
    }

    fn order_files(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths: Vec<PathBuf> = match fs::read_dir(self.path("orders")) {
            // A run that could never be established has no orders.
            Err(error) if error.kind() == io::ErrorKind::NotFound || !self.exists() => Vec::new(),
            listed => listed?
                .map(|entry| Ok(entry?.path()))
                .collect::<io::Result<_>>()?,
        };
        paths.retain(|path| path.extension().is_some_and(|found| found == "json"));
        Ok(paths)
    }

    pub fn may_have_orders(&self) -> bool {
        !self.order_files().is_ok_and(|paths| paths.is_empty())
    }

    /// Fails if any order cannot be read, since it may be the one that matters.
    pub fn orders(&self) -> io::Result<Orders> {
        let mut orders: Vec<Order> = self
            .order_files()?
            .iter()
            .filter_map(|path| load(path).transpose())
            .collect::<io::Result<_>>()?;
        orders.sort_by_key(Order::key);
        Ok(Orders(orders))
    }

    pub fn give(&self, order: &Order) -> io::Result<()> {
        save(&self.order_path(order), order)
    }

    /// Says whether it was this call that lifted it.
    pub fn lift(&self, order: &Order) -> io::Result<bool> {
        remove(&self.order_path(order))
    }

    /// Leaves word that an order has taken effect on a call.
    pub fn confirm(&self, order: &Order) {
        _ = files::create_new(&self.word_path(&order.id()), b"");
    }

    pub(super) fn word_path(&self, id: &str) -> PathBuf {
        self.path("answers").join(format!("{id}.word"))
    }

    /// True for only the first caller with this id, among all hooks.
    pub fn is_first_to_tell(&self, id: &str) -> bool {
        files::create_new(&self.path("answers").join(format!("{id}.told")), b"").is_ok()
    }
}

pub(super) fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    Ok(files::read_bytes(path)?
        .map(|bytes| serde_json::from_slice(&bytes))
        .transpose()?)
}

fn save(path: &Path, value: &impl Serialize) -> io::Result<()> {
    files::replace(path, &serde_json::to_vec(value)?, Durability::Cached)
}

/// Says whether the file was there.
fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true),
    }
}
