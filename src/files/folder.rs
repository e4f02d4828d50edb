//! Knowing which files changed, from hints and from their stamps.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashMapExt};

use super::read::is_absent;
use super::{ChangedPaths, Fault};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    changed: (i64, i64),
    modified: Option<SystemTime>,
}

impl From<fs::Metadata> for Stamp {
    fn from(file: fs::Metadata) -> Self {
        Self {
            inode: file.ino(),
            length: file.len(),
            changed: (file.ctime(), file.ctime_nsec()),
            modified: file.modified().ok(),
        }
    }
}

/// A link that cannot be followed stands for itself, so that it is read and reported, not taken for absent.
pub(super) fn metadata(path: &Path) -> Option<fs::Metadata> {
    fs::metadata(path)
        .or_else(|error| {
            if is_absent(&error) {
                Err(error)
            } else {
                path.symlink_metadata()
            }
        })
        .ok()
}

/// Whether there is something to read, or to report as unreadable.
pub fn is_present(path: &Path) -> bool {
    metadata(path).is_some()
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// How long ago it was written.
pub(super) fn age(path: &Path) -> Option<Duration> {
    modified(path)?.elapsed().ok()
}

/// A folder's entries, or none when it cannot be listed.
pub fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// One file, which may not exist yet.
#[derive(Debug)]
pub struct WatchedFile {
    path: PathBuf,
    stamp: Option<Stamp>,
    looked: bool,
}

impl WatchedFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            stamp: None,
            looked: false,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// As of the last look.
    pub fn length(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.length)
    }

    /// Whether it has been written, made or removed since the last call.
    pub fn changed(&mut self, changed_paths: &ChangedPaths) -> bool {
        if self.looked && !changed_paths.covers(&self.path) {
            return false;
        }
        self.looked = true;
        let before = std::mem::replace(&mut self.stamp, metadata(&self.path).map(Stamp::from));
        // Two writes within one clock tick share a stamp, so an event outranks it.
        before != self.stamp || changed_paths.names(&self.path)
    }
}

/// The files with one extension in a folder, which may not exist yet.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    extension: &'static str,
    /// By file name.
    stamps: HashMap<OsString, Stamp>,
    looked: bool,
    unlistable: Option<Fault>,
}

impl Folder {
    pub fn new(path: PathBuf, extension: &'static str) -> Self {
        Self {
            path,
            extension,
            stamps: HashMap::default(),
            looked: false,
            unlistable: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// When one of its files was written, as of the last look.
    pub fn modified(&self, file: &Path) -> Option<SystemTime> {
        self.stamps.get(file.file_name()?)?.modified
    }

    /// Why the folder could not be listed, though it is there. Its files then count as unchanged.
    pub fn unlistable(&self) -> Option<Fault> {
        self.unlistable.clone()
    }

    /// The files that have been written, made or removed since the last call.
    pub fn changed(&mut self, changed_paths: &ChangedPaths) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        if !std::mem::replace(&mut self.looked, true) || changed_paths.covers(&self.path) {
            changed = self.list_again();
        }
        // Two writes within one clock tick share a stamp, so an event outranks it.
        for path in changed_paths.children(&self.path) {
            let Some(name) = path.file_name().filter(|name| self.wants(name)) else {
                continue;
            };
            let (before, now) = (self.stamps.remove(name), metadata(path).map(Stamp::from));
            self.stamps.extend(now.map(|now| (name.to_owned(), now)));
            changed.extend(before.or(now).map(|_| name.to_owned()));
        }
        changed.sort_unstable();
        changed.dedup();
        changed.iter().map(|name| self.path.join(name)).collect()
    }

    fn wants(&self, name: &OsStr) -> bool {
        !name.as_encoded_bytes().starts_with(b".")
            && Path::new(name)
                .extension()
                .is_some_and(|found| found == self.extension)
    }

    /// Gives the names whose stamps differ.
    fn list_again(&mut self) -> Vec<OsString> {
        let entries = fs::read_dir(&self.path);
        let error = entries
            .as_ref()
            .err()
            .filter(|error| error.kind() != std::io::ErrorKind::NotFound);
        self.unlistable = error.map(|error| Fault {
            line: None,
            text: error.to_string(),
        });
        if self.unlistable.is_some() {
            return Vec::new();
        }
        let room = HashMap::with_capacity(self.stamps.len());
        let (mut before, mut changed) = (std::mem::replace(&mut self.stamps, room), Vec::new());
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name();
            // An entry's own metadata costs no walk along its path, but follows no link.
            let plain = || entry.metadata().ok().filter(|found| !found.is_symlink());
            if self.wants(&name)
                && let Some(now) = plain().or_else(|| metadata(&entry.path())).map(Stamp::from)
            {
                changed.extend((before.remove(&name) != Some(now)).then(|| name.clone()));
                self.stamps.insert(name, now);
            }
        }
        changed.extend(before.into_keys());
        changed
    }
}
