//! File events. An event only says where to look: readers always check the disk themselves.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use foldhash::{HashMap, HashSet};
use notify::{Config, EventKindMask, PathOp, RecommendedWatcher, Watcher as _};
use rustix::process::{Resource, getrlimit, setrlimit};

/// If no event has come this long after a change, the folder is taken to send none.
const EVENT_TIMEOUT: Duration = Duration::from_secs(1);

/// macOS lets a process watch one folder for every twelve files that it may open, and starts it with
/// a limit of 256 files. Every version of macOS lets that be raised to this.
const OPEN_FILES_WANTED: u64 = 10_240;

/// How many folders all of this process's watchers together can count on. A watcher that is refused
/// one falls back on polling.
pub const MOST_WATCHED_FOLDERS: usize = OPEN_FILES_WANTED as usize / 12;

/// Up to this many changed paths are quicker to compare one by one than to look up.
const FEW_PATHS: usize = 4;

/// The places where something may have changed.
#[derive(Clone, Debug, Default)]
pub struct ChangedPaths {
    everywhere: bool,
    paths: HashSet<PathBuf>,
}

impl ChangedPaths {
    pub fn everywhere() -> Self {
        Self {
            everywhere: true,
            paths: HashSet::default(),
        }
    }

    pub fn at(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            everywhere: false,
            paths: paths.into_iter().collect(),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.everywhere |= other.everywhere;
        self.paths.extend(other.paths);
    }

    pub fn is_everywhere(&self) -> bool {
        self.everywhere
    }

    pub fn is_empty(&self) -> bool {
        !self.everywhere && self.paths.is_empty()
    }

    /// Whether an event named exactly this path.
    pub fn names(&self, path: &Path) -> bool {
        !self.paths.is_empty() && self.paths.contains(path)
    }

    /// Whether this path, or a folder above it, may have changed.
    pub fn covers(&self, path: &Path) -> bool {
        if self.everywhere {
            return true;
        }
        // After one event this is asked of thousands of paths, and hashing their ancestors is slow.
        if self.paths.len() <= FEW_PATHS {
            return self.paths.iter().any(|named| path.starts_with(named));
        }
        path.ancestors().any(|above| self.names(above))
    }

    pub fn named(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// The named paths at any depth inside a folder.
    pub fn inside<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.named().filter(move |path| path.starts_with(folder))
    }

    /// The named paths directly inside a folder.
    pub fn children<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.inside(folder)
            .filter(move |path| path.parent() == Some(folder))
    }

    /// Whether the folder's list of entries may have changed.
    pub fn touches(&self, folder: &Path) -> bool {
        self.covers(folder) || self.children(folder).next().is_some()
    }
}

/// Watches folders for events. It never watches a file, because files are replaced by renaming.
pub struct Watcher {
    /// `None` when the system gives no file events.
    backend: Option<RecommendedWatcher>,
    watched: HashMap<PathBuf, FolderWatch>,
    /// Some folder could not be watched.
    has_failed: bool,
}

#[derive(Clone, Copy)]
struct FolderWatch {
    /// A folder that has been replaced has another inode, and needs a new watch.
    inode: u64,
    modified: Option<SystemTime>,
    /// When the folder was found to have changed without an event. Network and shared drives accept a
    /// watch and then send nothing.
    silent_since: Option<Instant>,
}

impl FolderWatch {
    /// The folder at `path`, or the nearest one above it that exists.
    fn nearest(path: &Path) -> Option<(PathBuf, Self)> {
        for folder in path.ancestors() {
            if let Ok(metadata) = folder.metadata()
                && metadata.is_dir()
            {
                let state = Self {
                    inode: metadata.ino(),
                    modified: metadata.modified().ok(),
                    silent_since: None,
                };
                return Some((folder.to_owned(), state));
            }
        }
        None
    }

    /// Notes whether the folder has changed without an event.
    fn update(&mut self, modified: Option<SystemTime>, had_event: bool) {
        if had_event {
            self.silent_since = None;
        } else if modified != self.modified && self.silent_since.is_none() {
            self.silent_since = Some(Instant::now());
        }
        self.modified = modified;
    }
}

impl Watcher {
    /// `on_event` is called on another thread.
    pub fn new(on_event: impl Fn(ChangedPaths) + Send + 'static) -> Self {
        raise_open_file_limit();
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => on_event(ChangedPaths::at(event.paths)),
            _ => on_event(ChangedPaths::everywhere()),
        };
        // Without the mask, wavedeck's own reads would raise events.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let backend = RecommendedWatcher::new(handler, config);
        if let Err(error) = &backend {
            tracing::warn!("cannot watch files for changes: {error}");
        }
        Self {
            has_failed: backend.is_err(),
            backend: backend.ok(),
            watched: HashMap::default(),
        }
    }

    /// Whether some folder has no watch or sends no events, so that only polling finds its changes.
    pub fn is_polling(&self) -> bool {
        let is_silent = |folder: &FolderWatch| {
            let since = folder.silent_since;
            since.is_some_and(|since| since.elapsed() > EVENT_TIMEOUT)
        };
        self.has_failed || self.watched.values().any(is_silent)
    }

    /// Watches these folders and no others. For a missing folder, the nearest one above it is watched.
    ///
    /// `events` are those that have come since the last call. The result names the newly watched
    /// folders, which may have changed before their watch began.
    pub fn watch(&mut self, folders: &[PathBuf], events: &ChangedPaths) -> ChangedPaths {
        let Some(backend) = &mut self.backend else {
            return ChangedPaths::default();
        };
        let wanted: HashMap<PathBuf, FolderWatch> = folders
            .iter()
            .filter_map(|folder| FolderWatch::nearest(folder))
            .collect();

        let mut changes = Vec::new();
        self.watched.retain(|folder, known| {
            // A folder that was removed and made again can get its old inode, but an event names it.
            if let Some(current) = wanted.get(folder)
                && current.inode == known.inode
                && !events.names(folder)
            {
                known.update(current.modified, events.touches(folder));
                return true;
            }
            changes.push(PathOp::unwatch(folder));
            false
        });

        let mut new = wanted;
        new.retain(|folder, _| !self.watched.contains_key(folder));
        changes.extend(new.keys().map(PathOp::watch_non_recursive));

        // The changes go in one batch, because macOS restarts its stream of events for each batch.
        self.has_failed = false;
        while !changes.is_empty()
            && let Err(error) = backend.update_paths(changes)
        {
            match error.origin {
                Some(PathOp::Watch(folder, _)) => {
                    self.has_failed |= folder.exists();
                    new.remove(&folder);
                }
                // A folder that has been removed has no watch left to take away.
                Some(_) => {}
                None => self.has_failed = true,
            }
            changes = error.remaining;
        }
        let newly_watched = ChangedPaths::at(new.keys().cloned());
        self.watched.extend(new);
        newly_watched
    }
}

/// If the limit cannot be raised, fewer folders are watched and the rest are polled.
fn raise_open_file_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = OPEN_FILES_WANTED.min(limit.maximum.unwrap_or(u64::MAX));
    if limit.current.is_some_and(|current| current < wanted) {
        limit.current = Some(wanted);
        _ = setrlimit(Resource::Nofile, limit);
    }
}
