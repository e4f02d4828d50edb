//! File events, taken only as hints of where to look.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use foldhash::{HashMap, HashSet};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

/// An event that has not come this long after its change is not coming.
const OVERDUE: Duration = Duration::from_secs(1);

/// Where something may have changed.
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

    /// An event named exactly this path.
    pub fn names(&self, path: &Path) -> bool {
        !self.paths.is_empty() && self.paths.contains(path)
    }

    /// This path, or a folder above it, may have changed.
    pub fn covers(&self, path: &Path) -> bool {
        self.everywhere || path.ancestors().any(|above| self.names(above))
    }

    /// The named paths at any depth inside a folder.
    pub fn inside<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.paths
            .iter()
            .map(PathBuf::as_path)
            .filter(move |path| path.starts_with(folder))
    }

    /// The named paths directly inside a folder.
    pub fn children<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.inside(folder)
            .filter(move |path| path.parent() == Some(folder))
    }

    /// The folder's list of entries may have changed.
    pub fn touches(&self, folder: &Path) -> bool {
        self.covers(folder) || self.children(folder).next().is_some()
    }
}

/// Watches folders, not files, since files are replaced by renaming.
pub struct Watcher {
    backend: Option<RecommendedWatcher>,
    watched: HashMap<PathBuf, Watched>,
    failed: bool,
}

#[derive(Clone, Copy)]
struct Watched {
    /// A folder that was replaced needs a new watch.
    inode: u64,
    modified: Option<SystemTime>,
    /// When it was found to have changed with no event. Network and shared drives take a watch and say nothing.
    silent_since: Option<Instant>,
}

impl Watcher {
    pub fn new(on_hint: impl Fn(ChangedPaths) + Send + 'static) -> Self {
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => on_hint(ChangedPaths::at(event.paths)),
            _ => on_hint(ChangedPaths::everywhere()),
        };
        // Without the mask, our own reads would raise events.
        let backend = RecommendedWatcher::new(
            handler,
            Config::default().with_event_kinds(EventKindMask::CORE),
        );
        let backend = backend
            .inspect_err(|error| tracing::warn!("no file events: {error}"))
            .ok();
        Self {
            failed: backend.is_none(),
            backend,
            watched: HashMap::default(),
        }
    }

    /// Some folder has no watch or a silent one, so only looking will find its changes.
    pub fn is_polling(&self) -> bool {
        let mut silences = self
            .watched
            .values()
            .filter_map(|watched| watched.silent_since);
        self.failed || silences.any(|since| since.elapsed() > OVERDUE)
    }

    /// Watches these folders and no others; for one that is missing, the nearest above it.
    ///
    /// `events` are those that came since the last call. The result covers the newly watched
    /// folders, which may have changed before their watch began.
    pub fn watch(&mut self, folders: &[PathBuf], events: &ChangedPaths) -> ChangedPaths {
        let Some(backend) = &mut self.backend else {
            return ChangedPaths::default();
        };
        let existing = |folder: &Path| {
            let metadata = folder
                .metadata()
                .ok()
                .filter(|metadata| metadata.is_dir())?;
            Some((
                folder.to_owned(),
                Watched {
                    inode: metadata.ino(),
                    modified: metadata.modified().ok(),
                    silent_since: None,
                },
            ))
        };
        let wanted: HashMap<PathBuf, Watched> = folders
            .iter()
            .filter_map(|folder| folder.ancestors().find_map(existing))
            .collect();

        let mut begun = Vec::new();
        self.watched.retain(|folder, known| {
            // A folder that was removed and made again can have its old inode, but is named by an event.
            let Some(now) = wanted
                .get(folder)
                .filter(|now| now.inode == known.inode && !events.names(folder))
            else {
                _ = backend.unwatch(folder);
                return false;
            };
            if std::mem::replace(&mut known.modified, now.modified) != now.modified {
                known.silent_since.get_or_insert_with(Instant::now);
            }
            known.silent_since.take_if(|_| events.touches(folder));
            true
        });
        self.failed = false;
        for (folder, watched) in wanted {
            if self.watched.contains_key(&folder) {
                continue;
            }
            match backend.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watched.insert(folder.clone(), watched);
                    begun.push(folder);
                }
                Err(_) => self.failed |= folder.exists(),
            }
        }
        ChangedPaths::at(begun)
    }
}
