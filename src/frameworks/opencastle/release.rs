//! Which commands the installed OpenCastle has. It is never run to find out.

use std::path::Path;

use crate::files::Program;

pub const COMMAND: &str = "opencastle";
/// The newest schema that the releases with the dead-letter flags are known to write.
const LAST_RUN_SCHEMA: i64 = 11;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Release {
    /// It has `opencastle run`, with flags for one dead letter, as 0.31 does.
    #[default]
    Run,
    /// It has `opencastle convoy resume`, and nothing for one dead letter.
    Convoy,
    /// The database is newer than 0.31 and the program has no `convoy`, so no command is known.
    Unknown,
}

impl Release {
    /// Goes by the package of the program on `PATH`, or else by the project's own copy, which `npx`
    /// would run. With neither, the database's schema tells which release wrote it.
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
        match commands {
            Some(folder) if folder.join("convoy-cmd.js").exists() => Self::Convoy,
            _ if schema_version <= LAST_RUN_SCHEMA => Self::Run,
            Some(_) => Self::Unknown,
            None => Self::Convoy,
        }
    }
}
