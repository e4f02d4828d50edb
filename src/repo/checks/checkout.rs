//! Which checkout of a project an agent works in. This reads git's own pointers, and runs nothing.

use std::path::{Path, PathBuf};

use super::Project;
use crate::files;

impl Project {
    /// The project's counterpart in another worktree of its repository, if `folder` is in one.
    pub fn worktree_around(&self, folder: &Path) -> Option<PathBuf> {
        let own = checkouts_around(&self.folder).next()?;
        let folder = folder.canonicalize().ok()?;
        // A submodule is a checkout too, but of another repository.
        let other = checkouts_around(&folder).find(|other| other.repository == own.repository)?;
        if other.top == own.top {
            return None;
        }
        let below_top = self.folder.strip_prefix(&own.top).ok()?;
        Some(other.top.join(below_top).components().collect())
    }
}

struct Checkout {
    top: PathBuf,
    /// The `.git` folder that all worktrees of the repository share.
    repository: PathBuf,
}

/// The nearest first.
fn checkouts_around(folder: &Path) -> impl Iterator<Item = Checkout> {
    folder.ancestors().filter_map(|top| {
        Some(Checkout {
            top: top.to_owned(),
            repository: repository_of(top)?.canonicalize().ok()?,
        })
    })
}

fn repository_of(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    if entry.is_dir() {
        return Some(entry);
    }
    let pointer = files::read_text(&entry).ok()??;
    let own_folder = top.join(pointer.strip_prefix("gitdir:")?.trim());
    match files::read_text(&own_folder.join("commondir")).ok()? {
        Some(shared) => Some(own_folder.join(shared.trim())),
        None => Some(own_folder),
    }
}
