//! The project's repository: what has changed in it, the state of its working tree, and the
//! person's checks of it.

mod base;
mod candidates;
pub mod checks;
mod comparison;
mod fingerprint;
mod git;
mod patch;
mod private_git;
mod repository;
mod sparse_index;
mod working_file;

pub use comparison::Comparison;
pub use fingerprint::fingerprint;
pub use git::GitError;
pub use repository::Repository;
