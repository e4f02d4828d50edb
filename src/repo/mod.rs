//! The project's repository: what has changed in it, the state of its working tree, and the
//! person's checks of it.

pub mod checks;
mod fingerprint;
mod git;
mod working_file;

pub use fingerprint::fingerprint;
pub use git::{GitError, Repository};
