//! The path by which other programs should run this one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, io};

/// This program's file, with every link followed. It is looked up once, since an upgrade that
/// replaces the file leaves the running process with no path at all.
static REAL_PATH: LazyLock<io::Result<PathBuf>> =
    LazyLock::new(|| env::current_exe()?.canonicalize());

/// Whether a path leads to the program that is running.
pub fn is_this_program(path: &Path) -> bool {
    match (&*REAL_PATH, path.canonicalize()) {
        (Ok(own), Ok(other)) => *own == other,
        _ => false,
    }
}

/// A path to this program that should still work after an upgrade.
///
/// Package managers keep each version in a folder of its own, and link to the current one from
/// `PATH`. A link is therefore better than the file that it leads to.
pub fn lasting_path() -> io::Result<PathBuf> {
    let real = REAL_PATH.as_ref().map_err(io::Error::kind)?;
    let started_as = PathBuf::from(env::args_os().next().unwrap_or_default());
    let search = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(started_as.file_name().unwrap_or_default()));
    let link = std::path::absolute(&started_as)
        .into_iter()
        .chain(on_path)
        .find(|path| path != real && is_this_program(path));
    Ok(link.unwrap_or_else(|| real.clone()))
}
