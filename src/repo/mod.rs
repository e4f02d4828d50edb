//! The project's repository: what has changed in it, and the state of its working tree.

mod fingerprint;
mod git;
mod working_file;

pub use fingerprint::fingerprint;
pub use git::{GitError, Repository};
