//! Keeps what wavedeck makes usable by the user whose folder it is in.
//!
//! wavedeck may run as another user than the team does, as under `sudo` or in a container. Root
//! hands what it makes to the owner of the place. Any other user cannot, and is refused.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown, lchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const ROOT: u32 = 0;

fn give_to_owner(
    made: &Metadata,
    model: &Path,
    wanted: &Metadata,
    chown: impl FnOnce(Option<u32>, Option<u32>) -> io::Result<()>,
) -> io::Result<()> {
    let is_theirs =
        made.uid() == wanted.uid() || chown(Some(wanted.uid()), Some(wanted.gid())).is_ok();
    // Root can use a file whoever owns it.
    if is_theirs || wanted.uid() == ROOT {
        return Ok(());
    }
    let cause = format!(
        "{} belongs to user {}, who could not use what this user wrote; run wavedeck as that user",
        model.display(),
        wanted.uid()
    );
    Err(io::Error::new(io::ErrorKind::PermissionDenied, cause))
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// Gives a new file the owner of the file at `target`, or of its folder if there is no such file.
pub(super) fn match_owner(file: &File, target: &Path) -> io::Result<()> {
    // The target may be another program's lock file, which can go at any moment.
    let (model, wanted) = match fs::metadata(target) {
        Ok(wanted) => (target, wanted),
        Err(_) => (folder_of(target), fs::metadata(folder_of(target))?),
    };
    give_to_owner(&file.metadata()?, model, &wanted, |user, group| {
        fchown(file, user, group)
    })
}

/// Gives something that has just been made the owner of its folder.
pub fn match_folder_owner(path: &Path) -> io::Result<()> {
    let folder = folder_of(path);
    give_to_owner(
        &path.symlink_metadata()?,
        folder,
        &fs::metadata(folder)?,
        |user, group| lchown(path, user, group),
    )
}

/// Makes an empty file, unless the file is there already.
pub fn ensure_file(path: &Path) -> io::Result<()> {
    match File::create_new(path) {
        Ok(_) => match_folder_owner(path).inspect_err(|_| _ = fs::remove_file(path)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

fn create_dir_with_mode(path: &Path, mode: u32) -> io::Result<()> {
    DirBuilder::new().mode(mode).create(path)?;
    match_folder_owner(path).inspect_err(|_| _ = fs::remove_dir(path))
}

fn create_dir_all_with_mode(path: &Path, mode: u32) -> io::Result<()> {
    let missing: Vec<&Path> = path
        .ancestors()
        .take_while(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
        .collect();
    for folder in missing.into_iter().rev() {
        match create_dir_with_mode(folder, mode) {
            // Another process has just made it.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && folder.is_dir() => {}
            made => made?,
        }
    }
    Ok(())
}

/// Makes one folder, or fails with `AlreadyExists`.
pub fn create_dir(path: &Path) -> io::Result<()> {
    create_dir_with_mode(path, 0o777)
}

/// Makes a folder and any that are missing above it.
pub fn create_dir_all(path: &Path) -> io::Result<()> {
    create_dir_all_with_mode(path, 0o777)
}

/// Makes a folder, and any that are missing above it, that only its owner can enter.
pub fn private_dir(path: &Path) -> io::Result<()> {
    create_dir_all_with_mode(path, 0o700)
}

/// Makes root run a command as the owner of the folder that the command works on.
pub fn run_as_owner(command: &mut Command, folder: &Path) -> io::Result<()> {
    let owner = fs::metadata(folder)?;
    if rustix::process::geteuid().is_root() && owner.uid() != ROOT {
        command.uid(owner.uid()).gid(owner.gid());
    }
    Ok(())
}
