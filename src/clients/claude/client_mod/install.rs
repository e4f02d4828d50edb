//! The mod's folder among the client's skills, from which every later session loads it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::Context;
use rustix::fs::{Access, access};

use super::ModRecords;
use crate::clients::claude::instructions::Installed;
use crate::clients::claude::settings::RUN_SETUP;
use crate::clients::claude::{Layout, settings};
use crate::files::{self, Durability};
use crate::model::{Finding, Time};

const PROGRAM_FILE: &str = "hooks/program.ts";
const PROGRAM_SOURCE: &str = include_str!("../../../../assets/mod/hooks/program.ts");
const PROGRAM_DECLARATION: &str = "export const PROGRAM = ";
/// The manifest is last, so that a running client never loads half of the mod.
const FILES: [(&str, &str); 4] = [
    // The folder names a path of this machine.
    (".gitignore", "*\n"),
    (
        "hooks/register.ts",
        include_str!("../../../../assets/mod/hooks/register.ts"),
    ),
    (
        "hooks/hooks.json",
        include_str!("../../../../assets/mod/hooks/hooks.json"),
    ),
    (
        ".claude-plugin/plugin.json",
        include_str!("../../../../assets/mod/.claude-plugin/plugin.json"),
    ),
];

fn file_names() -> impl DoubleEndedIterator<Item = &'static str> {
    std::iter::once(PROGRAM_FILE).chain(FILES.map(|(name, _)| name))
}

pub struct ModFolder {
    pub path: PathBuf,
}

impl ModFolder {
    pub fn beside(settings: &Path) -> Self {
        Self {
            path: settings.with_file_name("skills").join("wavedeck"),
        }
    }

    /// The program that the installed mod runs. `None` if this is not wavedeck's folder.
    fn program(&self) -> Option<PathBuf> {
        let source = files::read_text(&self.path.join(PROGRAM_FILE)).ok()??;
        let (_, path) = source.split_once(PROGRAM_DECLARATION)?;
        serde_json::from_str(path).ok()
    }

    /// `Current` only if it also runs this program.
    pub fn state(&self, program: &Path) -> Installed {
        let has_file = |(name, text): &(&str, &str)| {
            let found = files::read_text(&self.path.join(name)).unwrap_or_default();
            found.is_some_and(|found| found.lines().eq(text.lines()))
        };
        match self.program() {
            Some(found) if found == program && FILES.iter().all(has_file) => Installed::Current,
            Some(_) => Installed::Outdated,
            None if self.is_taken() => Installed::Theirs,
            None => Installed::No,
        }
    }

    /// Whether something else has this name. Stray files that were left in the folder do not count.
    fn is_taken(&self) -> bool {
        let Ok(found) = self.path.symlink_metadata() else {
            return false;
        };
        let mut names = file_names().chain(["SKILL.md"]);
        !found.is_dir() || names.any(|name| files::is_present(&self.path.join(name)))
    }

    pub fn install(&self, program: &Path) -> anyhow::Result<()> {
        let (comment, _) = PROGRAM_SOURCE
            .split_once(PROGRAM_DECLARATION)
            .context("the mod names no program")?;
        let source = format!(
            "{comment}{PROGRAM_DECLARATION}{}\n",
            serde_json::to_string(program)?
        );
        for (name, text) in [(PROGRAM_FILE, source.as_str())].into_iter().chain(FILES) {
            let path = self.path.join(name);
            files::private_dir(path.parent().unwrap_or(&self.path))?;
            files::replace(&path, text.as_bytes(), Durability::Synced)?;
        }
        Ok(())
    }

    /// Also removes what the mod has recorded, which would be taken for a sign that it still runs.
    pub fn remove(&self, layout: &Layout) -> io::Result<()> {
        // The manifest goes first, so that a running client never loads half of the mod.
        for name in file_names().rev() {
            let path = self.path.join(name);
            if files::is_present(&path) {
                fs::remove_file(path)?;
            }
        }
        // Removing a folder fails, as it should, if the user has put anything in it.
        for name in ["hooks", ".claude-plugin"] {
            _ = fs::remove_dir(self.path.join(name));
        }
        for folder in self.path.ancestors().take(2) {
            _ = fs::remove_dir(folder);
        }
        _ = fs::remove_dir_all(ModRecords::new(layout).folder());
        Ok(())
    }
}

/// Whether the mod is installed, and whether a session has really loaded it since.
pub fn checkup(layout: &Layout, project: &Path) -> Finding {
    const SUBJECT: &str = "Mod";
    let places = [layout.settings(), settings::project_settings(project)];
    let installed = places.iter().find_map(|settings| {
        let folder = ModFolder::beside(settings);
        Some((folder.program()?, folder))
    });
    let Some((program, folder)) = installed else {
        let folder = ModFolder::beside(&layout.settings());
        if folder.is_taken() {
            let text = format!(
                "it is not installed, because {} is yours",
                folder.path.display()
            );
            let advice = "Rename that skill, and run `wavedeck setup`.";
            return Finding::doubtful(SUBJECT, text, advice);
        }
        let text = "it is not installed, so you must answer tmux teammates' permissions in the lead's terminal";
        return Finding::doubtful(SUBJECT, text.to_owned(), RUN_SETUP);
    };
    if access(&program, Access::EXEC_OK).is_err() {
        let text = format!("its program, {}, is not there", program.display());
        return Finding::doubtful(SUBJECT, text, RUN_SETUP);
    }
    if !matches!(folder.state(&program), Installed::Current) {
        return Finding::doubtful(
            SUBJECT,
            "it is from another version of wavedeck".to_owned(),
            RUN_SETUP,
        );
    }
    let installed_at = files::modified(&folder.path.join(PROGRAM_FILE)).map(Time::from);
    match ModRecords::new(layout).last_report() {
        Some(time) if Some(time) >= installed_at => {
            let age = time.age(SystemTime::now().into());
            Finding::good(SUBJECT, format!("it is loaded: a session ran it {age} ago"))
        }
        _ => Finding::doubtful(
            SUBJECT,
            "it is installed, but no session has loaded it yet".to_owned(),
            "Start Claude Code 2.1.287 or later. An administrator can turn mods off.",
        ),
    }
}
