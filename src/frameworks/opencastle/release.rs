//! Whether the installed OpenCastle has the commands that wavedeck knows. It is never run to find out.

use std::path::Path;

use crate::files::Program;

pub const COMMAND: &str = "opencastle";
pub const READ_ONLY: &str =
    "this OpenCastle is newer than 0.31, so its convoys are read-only; see `opencastle --help`";
/// The newest schema that the releases with the dead-letter flags are known to write.
const LAST_RUN_SCHEMA: i64 = 11;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Release {
    /// It has `opencastle run`, with flags for one dead letter, as 0.31 does.
    #[default]
    Run,
    /// It came after 0.31. Its commands differ from release to release, so none is run or advised.
    Later,
}

impl Release {
    /// Goes by the package of the program on `PATH`, or else by the project's own copy, which `npx`
    /// would run, and by the schema of the database.
    pub fn find(program: Option<&Program>, project: &Path, schema_version: i64) -> Self {
        let script = program.and_then(|program| program.path().canonicalize().ok());
        let installed = script
            .as_deref()
            .and_then(|script| script.ancestors().nth(2));
        let in_project = project.join("node_modules").join(COMMAND);
        let commands = installed
            .into_iter()
            .chain([in_project.as_path()])
            .map(|package| package.join("dist/cli"))
            .find(|folder| folder.is_dir());
        let has_new_commands = commands.is_some_and(|folder| folder.join("convoy-cmd.js").exists());
        if has_new_commands || schema_version > LAST_RUN_SCHEMA {
            Self::Later
        } else {
            Self::Run
        }
    }
}
