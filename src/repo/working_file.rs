//! What stands at a path in the working tree. Git stops at a file that it cannot read, so each
//! path is looked at before git is asked about it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::Access;

use crate::model::Digest;

/// A larger file is known by its size and time, and is not read.
pub const LARGEST_READ: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkingFile {
    Absent,
    /// A file or a symbolic link.
    Readable,
    Folder,
    /// The digest is of its size and time.
    Huge(Digest),
    Unreadable(Digest),
}

impl WorkingFile {
    pub fn at(path: &Path) -> Self {
        let Ok(metadata) = fs::symlink_metadata(path) else {
            return Self::Absent;
        };
        let stamp = || {
            let time = format!("{}.{}", metadata.mtime(), metadata.mtime_nsec());
            Digest::of([metadata.len().to_string().as_str(), &time])
        };
        if metadata.is_symlink() {
            Self::Readable
        } else if metadata.is_dir() {
            Self::Folder
        } else if !metadata.is_file() || rustix::fs::access(path, Access::READ_OK).is_err() {
            Self::Unreadable(stamp())
        } else if metadata.len() > LARGEST_READ {
            Self::Huge(stamp())
        } else {
            Self::Readable
        }
    }
}
