//! Tells which files have changed, from file events and from each file's metadata.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;

use super::read::is_absent;
use super::{ChangedPaths, Fault, map_all};

/// Below this many files, starting threads costs more than it saves.
pub const WORTH_THREADS: usize = 64;

/// The metadata that differs after a file is written or replaced. Two writes within one tick of the
/// file system's clock can share a stamp, so an event that names a file counts as a change as well.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    /// Seconds and nanoseconds.
    ctime: (i64, i64),
    modified: Option<SystemTime>,
}

impl From<fs::Metadata> for Stamp {
    fn from(metadata: fs::Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            length: metadata.len(),
            ctime: (metadata.ctime(), metadata.ctime_nsec()),
            modified: metadata.modified().ok(),
        }
    }
}

impl Stamp {
    /// `None` when there is no such file.
    fn of(path: &Path) -> Option<Self> {
        metadata(path).map(Self::from)
    }

    fn of_entry(entry: &DirEntry) -> Option<Self> {
        // An entry's own metadata is cheaper than a lookup by path, but it does not follow a link.
        match entry.metadata() {
            Ok(metadata) if !metadata.is_symlink() => Some(metadata.into()),
            _ => Self::of(&entry.path()),
        }
    }
}

/// A file's metadata, or `None` when there is no such file. A link that cannot be followed gives its
/// own metadata, so that it is read and reported, and not taken for absent.
pub(super) fn metadata(path: &Path) -> Option<fs::Metadata> {
    match fs::metadata(path) {
        Ok(metadata) => Some(metadata),
        Err(error) if is_absent(&error) => None,
        Err(_) => path.symlink_metadata().ok(),
    }
}

/// Whether there is something to read, or to report as unreadable.
pub fn is_present(path: &Path) -> bool {
    metadata(path).is_some()
}

/// When a file was last written.
pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// How long ago a file was last written.
pub(super) fn age(path: &Path) -> Option<Duration> {
    modified(path)?.elapsed().ok()
}

/// A folder's entries, or none when it cannot be listed.
pub fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.filter_map(Result::ok).map(|entry| entry.path())
}

/// Tells when one file has changed. The file need not exist.
#[derive(Debug)]
pub struct WatchedFile {
    path: PathBuf,
    stamp: Option<Stamp>,
    has_looked: bool,
}

impl WatchedFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            stamp: None,
            has_looked: false,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's length when `changed` last looked at it.
    pub fn length(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.length)
    }

    /// Whether the file has been written, made or removed since the last call.
    pub fn changed(&mut self, changed_paths: &ChangedPaths) -> bool {
        if self.has_looked && !changed_paths.covers(&self.path) {
            return false;
        }
        self.has_looked = true;
        let old_stamp = self.stamp;
        self.stamp = Stamp::of(&self.path);
        self.stamp != old_stamp || changed_paths.names(&self.path)
    }
}

/// Tells which of a folder's files with one extension have changed. The folder need not exist.
#[derive(Debug)]
pub struct WatchedFolder {
    path: PathBuf,
    extension: &'static str,
    /// By file name.
    stamps: HashMap<OsString, Listed>,
    /// How many times the folder has been listed.
    listings: u64,
    has_looked: bool,
    listing_fault: Option<Fault>,
}

#[derive(Debug)]
struct Listed {
    stamp: Stamp,
    /// The number of the last listing that had the file.
    listing: u64,
}

impl WatchedFolder {
    pub fn new(path: PathBuf, extension: &'static str) -> Self {
        Self {
            path,
            extension,
            stamps: HashMap::default(),
            listings: 0,
            has_looked: false,
            listing_fault: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// When one of its files was written, as `changed` last saw it.
    pub fn modified(&self, file: &Path) -> Option<SystemTime> {
        self.stamps.get(file.file_name()?)?.stamp.modified
    }

    /// Why the folder could not be listed, although it exists. Its files then count as unchanged.
    pub fn unlistable(&self) -> Option<Fault> {
        self.listing_fault.clone()
    }

    /// The files that have been written, made or removed since the last call, sorted by name.
    pub fn changed(&mut self, changed_paths: &ChangedPaths) -> Vec<PathBuf> {
        let mut names = Vec::new();
        if !self.has_looked || changed_paths.covers(&self.path) {
            self.has_looked = true;
            names = self.rescan();
        }
        for path in changed_paths.children(&self.path) {
            let Some(name) = path
                .file_name()
                .filter(|name| is_wanted(name, self.extension))
            else {
                continue;
            };
            let was_known = self.stamps.remove(name).is_some();
            if let Some(stamp) = Stamp::of(path) {
                let listing = self.listings;
                self.stamps
                    .insert(name.to_owned(), Listed { stamp, listing });
                names.push(name.to_owned());
            } else if was_known {
                names.push(name.to_owned());
            }
        }
        names.sort_unstable();
        names.dedup();
        names.iter().map(|name| self.path.join(name)).collect()
    }

    /// Lists the folder again, and returns the names whose stamps have changed.
    fn rescan(&mut self) -> Vec<OsString> {
        self.listing_fault = None;
        let entries = match fs::read_dir(&self.path) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return self.stamps.drain().map(|(name, _)| name).collect();
            }
            Err(error) => {
                self.listing_fault = Some(error.into());
                return Vec::new();
            }
        };
        let extension = self.extension;
        let look = |entry: io::Result<DirEntry>| {
            let entry = entry.ok()?;
            let name = entry.file_name();
            if !is_wanted(&name, extension) {
                return None;
            }
            Some((name, Stamp::of_entry(&entry)?))
        };
        self.listings += 1;
        // A person waits for the first listing. For the later ones, threads would only add to the
        // cost at rest.
        if self.listings > 1 {
            return self.take_listing(entries.filter_map(look));
        }
        let found = map_all(entries.collect(), WORTH_THREADS, look);
        self.stamps.reserve(found.len());
        self.take_listing(found.into_iter().flatten())
    }

    /// Returns the names that are new, have a new stamp, or are no longer there.
    fn take_listing(&mut self, files: impl Iterator<Item = (OsString, Stamp)>) -> Vec<OsString> {
        let listing = self.listings;
        let mut changed = Vec::new();
        for (name, stamp) in files {
            match self.stamps.get_mut(&name) {
                Some(known) if known.stamp == stamp => known.listing = listing,
                _ => {
                    changed.push(name.clone());
                    self.stamps.insert(name, Listed { stamp, listing });
                }
            }
        }
        let removed = self.stamps.extract_if(|_, known| known.listing != listing);
        changed.extend(removed.map(|(name, _)| name));
        changed
    }
}

fn is_wanted(name: &OsStr, extension: &str) -> bool {
    let is_hidden = name.as_encoded_bytes().starts_with(b".");
    !is_hidden && Path::new(name).extension() == Some(extension.as_ref())
}
