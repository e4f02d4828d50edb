//! Tells one state of a checkout's files from another.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::path_digest;
use crate::model::Digest;
use crate::repo::{self, GitError};

/// A folder with no repository and more entries than this is not compared.
const MOST_ENTRIES: usize = 50_000;
/// Tools fill these while a check runs. With no repository, nothing else says to ignore them.
const CACHE_FOLDERS: [&str; 3] = [".git", "node_modules", "__pycache__"];
/// The conventional mark of a cache folder, which cargo, pytest and others leave.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// `None` when it cannot be told. It may run git, and so is slow.
pub fn fingerprint(folder: &Path) -> Option<Digest> {
    match repo::fingerprint(folder) {
        Ok(digest) => Some(digest),
        Err(GitError::NoRepository | GitError::NotInstalled) => of_plain_folder(folder),
        Err(_) => None,
    }
}

/// Goes by each file's path, size and times.
fn of_plain_folder(top: &Path) -> Option<Digest> {
    // A sum does not depend on the order in which a folder is listed.
    let mut sum = 0_u64;
    let mut entries_seen = 0;
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).ok()? {
            entries_seen += 1;
            if entries_seen > MOST_ENTRIES {
                return None;
            }
            let entry = entry.ok()?;
            let path = entry.path();
            let metadata = entry.metadata().ok()?;
            if !metadata.is_dir() {
                let name = path_digest(&path).0;
                let changed = (metadata.ctime(), metadata.ctime_nsec());
                let stamp = format!("{name} {} {changed:?}", metadata.len());
                sum = sum.wrapping_add(Digest::of([&*stamp]).0);
            } else if !is_cache(&path) {
                folders.push(path);
            }
        }
    }
    Some(Digest(sum))
}

fn is_cache(folder: &Path) -> bool {
    CACHE_FOLDERS.iter().any(|name| folder.ends_with(name)) || folder.join(CACHE_TAG).exists()
}
