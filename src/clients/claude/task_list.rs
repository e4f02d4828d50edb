//! Which task list a team uses. Its config never says.
//!
//! The list is normally `tasks/<team>/`. `CLAUDE_CODE_TASK_LIST_ID` names another, and so does a
//! `.session-list` file in the team's own folder, which `/clear` leaves for a later resume.

use std::path::{Path, PathBuf};

use super::config::{Config, session_prefix};
use super::layout::{Layout, as_file_name};
use super::{PROJECT_MARKER, settings};
use crate::files::{self, ChangedPaths, Durability, WatchedFile, process};
use crate::hold::HoldFolder;

pub const VARIABLE: &str = "CLAUDE_CODE_TASK_LIST_ID";

/// The variable as this process has it. A hook inherits it from its client.
pub fn own_variable() -> Option<String> {
    std::env::var(VARIABLE).ok()
}

fn pointer_file(layout: &Layout, team: &str) -> PathBuf {
    layout.task_list(team).join(".session-list")
}

/// The folder of the list that a team uses in place of its own, given its client's variable.
pub fn other_list(layout: &Layout, team: &str, variable: Option<&str>) -> Option<PathBuf> {
    if let Some(name) = variable.filter(|name| !name.is_empty()) {
        return Some(layout.task_list(name));
    }
    let pointer = files::read_text(&pointer_file(layout, team)).ok()??;
    let name = pointer.lines().next()?.trim();
    (!name.is_empty()).then(|| layout.task_list(name))
}

/// The folder of a team's list, if a later run can take it over. An old client deletes a team's
/// own list with the team, and the next team of that name numbers its tasks from 1 again.
pub fn lasting_list(layout: &Layout, team: &str, other_list: Option<PathBuf>) -> Option<PathBuf> {
    other_list.or_else(|| session_prefix(team).map(|_| layout.task_list(team)))
}

/// Notes the hook's variable in the hold folder. A dashboard outside the client's container has
/// no other way to learn it.
pub fn tell_dashboard(run: &HoldFolder, variable: Option<&str>) {
    let name = as_file_name(variable.unwrap_or_default());
    let note = run.task_list_note();
    if files::read_text(&note).ok().flatten().as_ref() != Some(&name) {
        _ = files::replace(&note, name.as_bytes(), Durability::Cached);
    }
}

/// Learns a running team's list from outside its client.
pub struct ListFinder {
    hook_note: WatchedFile,
    pointer: WatchedFile,
    /// The variable that the settings or the lead's process had when the team was first seen.
    variable: Option<String>,
    has_looked: bool,
}

impl ListFinder {
    pub fn new(layout: &Layout, config: &Config) -> Self {
        let run = HoldFolder::of(&layout.holds(), config.id().run());
        Self {
            hook_note: WatchedFile::new(run.task_list_note()),
            pointer: WatchedFile::new(pointer_file(layout, &config.name)),
            // The client applies the settings on top of its environment.
            variable: in_settings(layout, config).or_else(|| in_leads_process(config)),
            has_looked: false,
        }
    }

    /// Says whether `other_list` may have a new answer.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths) -> bool {
        let is_first_look = !std::mem::replace(&mut self.has_looked, true);
        let note_changed = self.hook_note.changed(changed_paths);
        let pointer_changed = self.pointer.changed(changed_paths);
        is_first_look || note_changed || pointer_changed
    }

    /// What the hook has seen outranks what could be worked out from outside.
    pub fn other_list(&self, layout: &Layout, team: &str) -> Option<PathBuf> {
        let from_hook = files::read_text(self.hook_note.path()).ok().flatten();
        let variable = from_hook.as_deref().or(self.variable.as_deref());
        other_list(layout, team, variable)
    }
}

fn in_leads_process(config: &Config) -> Option<String> {
    let lead = config.lead_process.as_ref()?;
    if lead.is_alive() != Some(true) || !lead.is_in_our_namespace() {
        return None;
    }
    process::variable(lead.pid, VARIABLE)
}

fn in_settings(layout: &Layout, config: &Config) -> Option<String> {
    // In rising order of precedence.
    let mut paths = vec![layout.settings()];
    if let Some(project) = &config.project {
        paths.push(project.join(PROJECT_MARKER).join("settings.json"));
        paths.push(settings::project_settings(project));
    }
    paths.extend(settings::managed_files());
    paths.iter().rev().find_map(|path| in_settings_file(path))
}

fn in_settings_file(path: &Path) -> Option<String> {
    let settings = settings::read(path).ok()??;
    let name = settings.get("env")?.get(VARIABLE)?.as_str()?;
    Some(name.to_owned()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_spelt_as_the_client_spells_it_and_stays_in_its_folder() {
        let layout = Layout("/nowhere".into());
        for (variable, expected) in [
            ("Shop_backlog-2", Some("Shop_backlog-2")),
            ("my list/v1.0", Some("my-list-v1-0")),
            ("..", Some("--")),
            ("", None),
        ] {
            assert_eq!(
                other_list(&layout, "crew", Some(variable)),
                expected.map(|name| layout.tasks().join(name))
            );
        }
    }
}
