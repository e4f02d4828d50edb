//! A digest of everything in a working tree that git does not ignore.

use std::path::Path;

use super::git::{GitError, fields, path_from};
use super::repository::Repository;
use super::working_file::WorkingFile;
use crate::files;
use crate::model::Digest;

/// The state of the working tree that `project` is in. It changes with any file's content, name or
/// mode, tracked or not. Staging, committing or touching a file leaves it as it was.
pub fn fingerprint(project: &Path) -> Result<Digest, GitError> {
    fingerprint_of(&Repository::open(project)?)
}

fn fingerprint_of(repository: &Repository) -> Result<Digest, GitError> {
    let git = repository.private()?;
    let modified = [
        "diff-files",
        "--name-only",
        "--relative",
        "-z",
        "--ignore-submodules",
    ];
    let modified = git.command(&modified).output()?;
    let untracked = ["ls-files", "--others", "--exclude-standard", "-z"];
    let untracked = git.command(&untracked).output()?;

    let mut parts = Vec::new();
    let mut to_hash = Vec::new();
    let mut to_remove = Vec::new();
    let mut inner_repositories = Vec::new();
    for name in fields(&modified).chain(fields(&untracked)) {
        let path = repository.limit.join(path_from(name));
        if name.ends_with(b"/") {
            // A worktree that is kept inside the project has a file there, and is not part of it.
            if path.join(".git").is_dir() {
                inner_repositories.push(path);
            }
            continue;
        }
        let list = match WorkingFile::at(&path) {
            WorkingFile::Readable if !is_behind_link(&repository.limit, name) => &mut to_hash,
            WorkingFile::Huge(stamp) | WorkingFile::Unreadable(stamp) => {
                parts.extend([Digest::of_bytes(name), stamp]);
                &mut to_remove
            }
            _ => &mut to_remove,
        };
        list.extend(name);
        list.push(0);
    }

    // The private index is brought up to date with the working tree, and then stands for it.
    let remove = ["update-index", "--force-remove", "-z", "--stdin"];
    if !to_remove.is_empty() {
        git.command(&remove).with_input(to_remove).output()?;
    }
    if !to_hash.is_empty() {
        let hash = ["update-index", "--add", "--remove", "--replace"];
        let hash = [&hash[..], &["--info-only", "-z", "--stdin"]].concat();
        git.command(&hash).with_input(to_hash).output()?;
    }
    let entries = git.command(&["ls-files", "-v", "--stage", "-z"]).output()?;
    for tagged in fields(&entries) {
        let [tag, b' ', entry @ ..] = tagged else {
            continue;
        };
        // Git does not look at a file that is marked `skip-worktree` or `assume-unchanged`.
        if (*tag == b'S' || tag.is_ascii_lowercase())
            && let Some(tab) = memchr::memchr(b'\t', entry)
        {
            let path = repository.limit.join(path_from(&entry[tab + 1..]));
            parts.extend(content_digest(&path));
        }
        match submodule_entry(entry) {
            Some((_, name)) => inner_repositories.push(repository.limit.join(name)),
            None => parts.push(Digest::of_bytes(entry)),
        }
    }

    inner_repositories.sort();
    for folder in inner_repositories {
        if let Some(inner) = repository.open_other(&folder)? {
            parts.push(fingerprint_of(&inner)?);
        }
    }
    let bytes: Vec<u8> = parts.iter().flat_map(|part| part.0.to_le_bytes()).collect();
    Ok(Digest::of_bytes(&bytes))
}

fn content_digest(path: &Path) -> Option<Digest> {
    match WorkingFile::at(path) {
        WorkingFile::Readable => Some(Digest::of_bytes(&files::read_bytes(path).ok()??)),
        WorkingFile::Huge(stamp) | WorkingFile::Unreadable(stamp) => Some(stamp),
        WorkingFile::Absent | WorkingFile::Folder => None,
    }
}

/// Whether a folder on the way to a file has been replaced by a link. Git counts the file as gone.
fn is_behind_link(top: &Path, name: &[u8]) -> bool {
    let mut folders = path_from(name).ancestors().skip(1);
    folders.any(|folder| top.join(folder).is_symlink())
}

/// The commit and the path in a line of `ls-files --stage`, if the line is a submodule's.
pub(super) fn submodule_entry(entry: &[u8]) -> Option<(&str, &Path)> {
    let rest = entry.strip_prefix(b"160000 ")?;
    let commit = str::from_utf8(&rest[..memchr::memchr(b' ', rest)?]).ok()?;
    let tab = memchr::memchr(b'\t', rest)?;
    Some((commit, path_from(&rest[tab + 1..])))
}
