//! Turns the private copy of a sparse index into a full one.
//!
//! A sparse index has one entry for each folder that is not checked out. Git expands those as soon
//! as it needs to, and then renews the time of each tree that it finds among the repository's
//! objects, which is a write to `.git`. So the index is expanded first, from copies of those trees.

use std::fs;

use super::git::{GitError, fields};
use super::private_git::PrivateGit;

const FOLDER_MODE: &str = "040000 ";

pub(super) fn expand(git: &PrivateGit) -> Result<(), GitError> {
    let trees = trees_of_absent_folders(git)?;
    // An older git takes a filter only when it prints the pack.
    let pack = ["pack-objects", "--quiet", "--revs", "--window=0"];
    let pack = git.command(&[&pack[..], &["--filter=blob:none", "--stdout"]].concat());
    let pack = pack.with_input(trees.into_bytes()).output()?;
    let keep = git.command(&["index-pack", "--stdin"]).with_input(pack);
    keep.without_borrowed_objects().output()?;

    let rewrite = git.command(&["update-index", "--force-write-index"]);
    rewrite.without_borrowed_objects().output()?;
    Ok(())
}

/// Their ids, one on each line.
fn trees_of_absent_folders(git: &PrivateGit) -> Result<String, GitError> {
    // Git leaves an index sparse only with these settings, and with some pattern to go by.
    let patterns = git.folder().join("info/sparse-checkout");
    fs::write(&patterns, "/*\n!/*/\n")?;
    let mut arguments = Vec::new();
    for setting in [
        "core.sparseCheckout=true",
        "core.sparseCheckoutCone=true",
        "index.sparse=true",
        "sparse.expectFilesOutsideOfPatterns=true",
    ] {
        arguments.extend(["-c", setting]);
    }
    arguments.extend(["ls-files", "--sparse", "--stage", "-z"]);
    let list = git.command(&arguments).at(&git.repository.root);
    let entries = list.without_borrowed_objects().output()?;
    fs::remove_file(patterns)?;

    let mut trees = String::new();
    for entry in fields(&entries) {
        if let Some(rest) = String::from_utf8_lossy(entry).strip_prefix(FOLDER_MODE)
            && let Some((id, _)) = rest.split_once(' ')
        {
            trees += &format!("{id}\n");
        }
    }
    Ok(trees)
}
