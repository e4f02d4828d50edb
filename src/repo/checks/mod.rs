//! The person's checks: the commands that verify a project's work.
//!
//! ```text
//! <config>/checks/<project>.yaml        the project's checks, which only a person changes
//! <state>/checks/<project>/
//!     <check>.lock                      locked by the process that is running the check
//!     <check>.json                      the check's last result in one checkout
//!     attempt-<run>-<work>.json         an agent's latest try at completing a task or going past a gate
//! ```
//!
//! Nothing is kept in the project, where agents write, or in the client's folder, which a
//! container may share. Nothing here knows a client or a framework.

mod attempts;
mod checkout;
mod definitions;
mod execute;
mod fingerprint;
mod follow;
mod output;
mod results;
mod runner;
mod suggest;

use std::path::{Path, PathBuf};

pub use attempts::Completion;
pub use execute::is_inside_a_check;
pub use fingerprint::fingerprint;
pub use follow::{CheckFollower, CheckoutFingerprint};
pub use runner::{Job, SUBCOMMAND, serve};
pub use suggest::suggest;

use crate::model::Digest;

/// The person's own folders for the checks of every project.
#[derive(Clone, Debug)]
pub struct CheckFolders {
    pub definitions: PathBuf,
    pub results: PathBuf,
}

impl CheckFolders {
    /// Takes wavedeck's folders for settings and for state.
    pub fn new(config: &Path, state: &Path) -> Self {
        Self {
            definitions: config.join("checks"),
            results: state.join("checks"),
        }
    }

    /// Whether any project may have checks.
    pub fn are_in_use(&self) -> bool {
        crate::files::list(&self.definitions).next().is_some()
    }

    /// The nearest project that has checks, at or above `folder` in the same repository.
    pub fn project_around(&self, folder: &Path) -> Option<Project> {
        let folder = folder.canonicalize().ok()?;
        for above in folder.ancestors() {
            let project = self.project_at(above);
            if crate::files::is_present(&project.file) {
                return Some(project);
            }
            if above.join(".git").is_dir() {
                break;
            }
        }
        None
    }

    /// The project around `folder` that has checks, or else the one that `folder` would become.
    pub fn project_for(&self, folder: &Path) -> Project {
        self.project_around(folder).unwrap_or_else(|| {
            self.project_at(&folder.canonicalize().unwrap_or_else(|_| folder.to_owned()))
        })
    }

    fn project_at(&self, folder: &Path) -> Project {
        // The folder's name is there only so that a person can find the file.
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
        let name: String = name.chars().filter(is_plain).take(40).collect();
        let key = format!("{name}-{:016x}", path_digest(folder).0);
        Project {
            folder: folder.to_owned(),
            file: self.definitions.join(format!("{key}.yaml")),
            results: self.results.join(key),
        }
    }
}

/// Where one project's checks and their results are.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub folder: PathBuf,
    /// The file of its checks.
    pub file: PathBuf,
    /// The folder of their results.
    pub results: PathBuf,
}

fn path_digest(path: &Path) -> Digest {
    Digest::of_bytes(path.as_os_str().as_encoded_bytes())
}
