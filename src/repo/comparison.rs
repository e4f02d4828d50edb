//! Compares a working tree with a commit: committed, staged, unstaged and new files alike.
//!
//! Git finds a renamed file only if both names are in an index, and takes long to write the index
//! of a large repository. So the few paths that may differ get a commit and an index of their own,
//! and git compares those.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use super::candidates::{self, Candidate, Candidates, Entry};
use super::fingerprint::submodule_entry;
use super::git::{GitCommand, GitError, fields, path_from, quoted};
use super::patch::{self, FilePatch};
use super::private_git::PrivateGit;
use super::repository::Repository;
use super::working_file::{LARGEST_READ, WorkingFile};
use crate::model::{ChangedFile, CommitId, Digest, FileStatus, OldName, Remark};

/// The branch and the index, in the private git folder, that have only the paths which may differ.
const OLD_FILES: &str = "refs/heads/old-files";
const NEW_FILES: &str = "new-files";

/// A working tree, and the commit that it is compared with.
pub struct Comparison {
    pub repository: Repository,
    /// `None` stands for no files at all.
    pub base: Option<CommitId>,
}

impl Comparison {
    /// Every file that differs, by path. Their relative paths start from the folder `from`.
    pub fn files(&self, from: &Path) -> Result<Vec<ChangedFile>, GitError> {
        let git = self.repository.private()?;
        let mut candidates = self.candidates(&git)?;
        let submodules = self.submodules(&git, &candidates)?;
        let mut patches = set_aside(&git, &mut candidates, HugeFiles::SetAside)?;
        if !candidates.is_empty() {
            let threshold = format!("core.bigFileThreshold={LARGEST_READ}");
            let diff = diff_command(&git, &candidates, &["-c", &threshold], &["--find-renames"])?;
            patches.extend(diff.read(patch::parse)?);
        }
        let mut files = Vec::new();
        for patch in patches {
            files.push(self.changed_file(patch, from));
        }
        for submodule in submodules {
            match submodule.files(from) {
                Ok(inside) => files.extend(inside),
                Err(GitError::Failed(_)) => {
                    let location = submodule.repository.root;
                    let relative = relative_path(from, &location);
                    let mut file =
                        ChangedFile::new(relative, location, FileStatus::Modified, Digest(0));
                    file.remarks.push(Remark::NotFetched);
                    files.retain(|listed| listed.location != file.location);
                    files.push(file);
                }
                Err(error) => return Err(error),
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Writes a patch of the files at these locations, for `git apply`.
    pub fn write_patch(
        &self,
        wanted: &HashSet<&Path>,
        out: &mut dyn Write,
    ) -> Result<(), GitError> {
        self.write_patch_under(&self.repository.root, wanted, out)
    }

    /// `top` is the folder from which the patch's paths start. It is above a submodule's own top.
    fn write_patch_under(
        &self,
        top: &Path,
        wanted: &HashSet<&Path>,
        out: &mut dyn Write,
    ) -> Result<(), GitError> {
        let root = &self.repository.root;
        let git = self.repository.private()?;
        let mut candidates = self.candidates(&git)?;
        let submodules = self.submodules(&git, &candidates)?;
        candidates.retain(|path, _| wanted.contains(root.join(path).as_path()));
        set_aside(&git, &mut candidates, HugeFiles::Compare)?;
        if !candidates.is_empty() {
            let inside = relative_path(top, root).join("");
            let source = format!("--src-prefix=a/{}", inside.display());
            let target = format!("--dst-prefix=b/{}", inside.display());
            // The lines that name a rename take no prefix.
            let renames = if top == root {
                "--find-renames"
            } else {
                "--no-renames"
            };
            let options = ["--binary", renames, &source, &target];
            diff_command(&git, &candidates, &[], &options)?.read(|patch| io::copy(patch, out))?;
        }
        for submodule in submodules {
            let folder = &submodule.repository.root;
            let is_inside = |location: &&Path| location.starts_with(folder) && location != folder;
            if wanted.iter().any(is_inside) {
                submodule.write_patch_under(top, wanted, out)?;
            }
        }
        Ok(())
    }

    fn candidates(&self, git: &PrivateGit) -> Result<Candidates, GitError> {
        let empty = self.repository.empty_tree();
        candidates::list(git, self.base.as_deref().unwrap_or(empty))
    }

    /// Each submodule that is checked out, with the commit that the base has for it.
    fn submodules(&self, git: &PrivateGit, candidates: &Candidates) -> Result<Vec<Self>, GitError> {
        let root = &self.repository.root;
        if !root.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let entries = ["ls-files", "--stage", "--full-name", "-z"];
        let entries = git.command(&entries).output()?;
        let mut submodules = Vec::new();
        for (in_index, path) in fields(&entries).filter_map(submodule_entry) {
            let old = candidates.get(path).and_then(|found| found.old.as_ref());
            let old = old.filter(|old| old.is_submodule());
            let base = old.and_then(|old| old.id.as_deref()).unwrap_or(in_index);
            if let Some(repository) = self.repository.open_other(&root.join(path))? {
                let base = Some(base.into());
                submodules.push(Self { repository, base });
            }
        }
        Ok(submodules)
    }

    fn changed_file(&self, patch: FilePatch, from: &Path) -> ChangedFile {
        let location = self.repository.root.join(&patch.path);
        let mut remarks = patch.remarks;
        // Git calls a tracked file binary when it is over the size limit.
        if remarks == [Remark::Binary] && matches!(WorkingFile::at(&location), WorkingFile::Huge(_))
        {
            remarks = vec![Remark::TooLarge];
        }
        let renamed_from = patch.renamed_from.map(|path| {
            let location = self.repository.root.join(path);
            let relative = relative_path(from, &location);
            OldName { relative, location }
        });
        let relative = relative_path(from, &location);
        ChangedFile {
            renamed_from,
            added: patch.added,
            removed: patch.removed,
            hunks: patch.hunks,
            remarks,
            old_version: patch.old_version,
            ..ChangedFile::new(relative, location, patch.status, patch.version)
        }
    }

    /// The folders in which a file that git does not ignore could change.
    pub fn folders(&self) -> Result<Vec<PathBuf>, GitError> {
        let git = self.repository.private()?;
        let arguments = ["--cached", "--others", "--directory", "--exclude-standard"];
        let names = git.command(&[&["ls-files", "-z"], &arguments[..]].concat());
        let names = names.output()?;
        let mut folders = HashSet::default();
        for name in fields(&names) {
            let folder = &name[..memchr::memrchr(b'/', name).unwrap_or(0)];
            for above in path_from(folder).ancestors() {
                if !folders.insert(above) {
                    break;
                }
            }
        }
        let limit = &self.repository.limit;
        let inside = folders.iter().filter(|folder| folder.file_name().is_some());
        let inside = inside.map(|folder| limit.join(folder));
        Ok(inside.chain([limit.clone()]).collect())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum HugeFiles {
    Compare,
    SetAside,
}

/// Takes out the paths at which git's diff would stop or take too long, and says why for each.
fn set_aside(
    git: &PrivateGit,
    candidates: &mut Candidates,
    huge_files: HugeFiles,
) -> Result<Vec<FilePatch>, GitError> {
    let missing = missing_objects(git, candidates)?;
    let is_missing = |entry: &Option<Entry>| {
        let id = entry.as_ref().and_then(|entry| entry.id.as_ref());
        id.is_some_and(|id| missing.contains(id))
    };
    let mut patches = Vec::new();
    candidates.retain(|path, Candidate { old, new }| {
        let on_disk = match new {
            Some(_) => WorkingFile::at(&git.repository.root.join(path)),
            None => WorkingFile::Absent,
        };
        if on_disk == WorkingFile::Readable
            && let Some(new) = new
        {
            new.id = None;
        }
        let (remark, version) = match on_disk {
            WorkingFile::Unreadable(stamp) => (Remark::Unreadable, stamp),
            WorkingFile::Huge(stamp) if old.is_none() && huge_files == HugeFiles::SetAside => {
                (Remark::TooLarge, stamp)
            }
            WorkingFile::Folder if !new.as_ref().is_some_and(Entry::is_submodule) => {
                (Remark::Repository, Digest(0))
            }
            _ if is_missing(old) || is_missing(new) => (Remark::NotFetched, Digest(0)),
            _ => return true,
        };
        let status = match (old, new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        patches.push(FilePatch {
            remarks: vec![remark],
            ..FilePatch::new(path.clone(), status, version)
        });
        false
    });
    Ok(patches)
}

/// The contents that a partial clone has left on its server.
fn missing_objects(git: &PrivateGit, candidates: &Candidates) -> Result<HashSet<String>, GitError> {
    let mut ids = String::new();
    for Candidate { old, new } in candidates.values() {
        for entry in old.iter().chain(new) {
            if let Some(id) = &entry.id
                && !entry.is_submodule()
            {
                ids += &format!("{id}\n");
            }
        }
    }
    if ids.is_empty() {
        return Ok(HashSet::default());
    }
    let check = git.command(&["cat-file", "--buffer", "--batch-check=%(objectname)"]);
    let answers = check.with_input(ids.into_bytes()).output()?;
    let answers = String::from_utf8_lossy(&answers);
    let missing = answers
        .lines()
        .filter_map(|line| line.strip_suffix(" missing"));
    Ok(missing.map(str::to_owned).collect())
}

/// Builds the small commit and index, and returns the command that prints the patch between them.
fn diff_command(
    git: &PrivateGit,
    candidates: &Candidates,
    settings: &[&str],
    options: &[&str],
) -> Result<GitCommand, GitError> {
    // This writes all the commit's trees to one file. `write-tree` would make a file for each folder.
    let mut old_commit = format!("commit {OLD_FILES}\ncommitter <> 0 +0000\ndata 0\n").into_bytes();
    let mut on_disk = Vec::new();
    let mut only_in_index = Vec::new();
    // An entry's id is only a placeholder, since git reads a file whose time it has no record of.
    // It does look at that content for the line endings to expect, so the old content is best.
    let placeholder = "1".repeat(git.repository.empty_tree().len());
    for (path, Candidate { old, new }) in candidates {
        let old_id = old.as_ref().and_then(|old| old.id.as_ref());
        if let (Some(old), Some(id)) = (old, old_id) {
            old_commit.extend(format!("M {} {id} ", old.mode).bytes());
            old_commit.extend(quoted(path).as_bytes());
            old_commit.push(b'\n');
        }
        match new {
            Some(new) if let Some(id) = &new.id => push_entry(&mut only_in_index, new, id, path),
            Some(new) if new.is_submodule() => push_entry(&mut on_disk, new, &placeholder, path),
            Some(new) => push_entry(&mut on_disk, new, old_id.unwrap_or(&placeholder), path),
            None => {}
        }
    }

    let import = git.command(&["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"]);
    import.with_input(old_commit).output()?;
    // Git takes the second list at its word, as it must for a file outside a sparse checkout.
    for (entries, setting) in [
        (on_disk, "core.ignoreStat=false"),
        (only_in_index, "core.ignoreStat=true"),
    ] {
        if !entries.is_empty() {
            let add = git.command(&["-c", setting, "update-index", "-z", "--index-info"]);
            add.with_index(NEW_FILES).with_input(entries).output()?;
        }
    }

    let diff = [
        "diff-index",
        "--patch",
        "--full-index",
        "--no-ext-diff",
        "--no-textconv",
        "--no-rename-empty",
        "--ignore-submodules=dirty",
    ];
    let arguments = [settings, &diff, options, &[OLD_FILES, "--"]].concat();
    Ok(git.command(&arguments).with_index(NEW_FILES))
}

fn push_entry(list: &mut Vec<u8>, entry: &Entry, id: &str, path: &Path) {
    list.extend(format!("{} {id}\t", entry.mode).bytes());
    list.extend(path.as_os_str().as_bytes());
    list.push(0);
}

/// An absolute path as seen from an absolute folder, such as `../web/cart.ts`.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let mut way_up = PathBuf::new();
    for above in from.ancestors() {
        if let Ok(rest) = to.strip_prefix(above) {
            return way_up.join(rest);
        }
        way_up.push(Component::ParentDir);
    }
    to.to_owned()
}
