//! The hook's entry in Claude Code's `settings.json`, and whether it is there.
//!
//! The settings say only whether the hook should run. `heartbeat` has the evidence that it does.

use std::path::{Path, PathBuf};

use anyhow::Context;
use rustix::fs::{Access, access};
use serde_json::{Map, Value};

use super::{Layout, PROJECT_MARKER};
use crate::files::{self, ChangedPaths, WatchedFile};
use crate::model::{Digest, Finding, Time};

/// The client lets a call through when a hook times out, so the hook gives up well before this.
pub(super) const HOOK_TIMEOUT_SECONDS: u64 = 86_400;
pub(super) const EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];
pub(super) const TEAMS_VARIABLE: &str = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS";
const TASK_LIST_VARIABLE: &str = "CLAUDE_CODE_ENABLE_TODO_TOOLS";
/// Each variable, and what is missing without it.
pub(super) const VARIABLES: [(&str, &str); 2] = [
    (TEAMS_VARIABLE, "agent teams"),
    (TASK_LIST_VARIABLE, "the task list"),
];

/// The subject of the finding about the hook.
const HOOK: &str = "Hook";
pub(super) const RUN_SETUP: &str = "Run `wavedeck setup`.";

/// Kept as loose JSON, because `setup` must write back every key that it does not know.
pub(super) type Settings = Map<String, Value>;

pub fn project_settings(project: &Path) -> PathBuf {
    project.join(PROJECT_MARKER).join("settings.local.json")
}

/// The file whose time says when `setup` put the hook in a settings file. The settings' own time
/// cannot say that, since the client and the user change them for many other reasons.
pub(super) fn install_marker(layout: &Layout, settings: &Path) -> PathBuf {
    let name = Digest::of([&*settings.to_string_lossy()]).0;
    layout.holds().join(format!("installed-{name:016x}"))
}

/// The hook's command line. With `onFailure: block` a missing program would block every tool, so the
/// line first checks that the program is there.
pub(super) fn command(program: &Path) -> anyhow::Result<String> {
    let program = program
        .to_str()
        .context("the path of wavedeck is not UTF-8")?;
    let program = shlex::try_quote(program)?;
    Ok(format!("[ -x {program} ] || exit 0; exec {program} hook"))
}

/// The program that a hook entry runs, if it is wavedeck.
pub(super) fn our_program(hook: &Value) -> Option<PathBuf> {
    let words = shlex::split(hook.get("command")?.as_str()?)?;
    let [.., program, subcommand] = &words[..] else {
        return None;
    };
    if subcommand != "hook" {
        return None;
    }
    let program = PathBuf::from(program);
    let has_our_name = program
        .file_name()?
        .to_string_lossy()
        .starts_with("wavedeck");
    if has_our_name || files::is_this_program(&program) {
        Some(program)
    } else {
        None
    }
}

/// The matcher groups that a settings file has for one hook event.
pub(super) fn groups<'a>(settings: &'a Settings, event: &str) -> impl Iterator<Item = &'a Value> {
    settings
        .get("hooks")
        .and_then(|hooks| hooks[event].as_array())
        .into_iter()
        .flatten()
}

pub(super) fn read(path: &Path) -> anyhow::Result<Option<Settings>> {
    let text = files::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    let Some(text) = text else {
        return Ok(None);
    };
    if text.trim().is_empty() {
        return Ok(Some(Settings::new()));
    }
    let settings = serde_json::from_str(&text).with_context(|| {
        format!(
            "{} is not valid settings, and was left alone",
            path.display()
        )
    })?;
    Ok(Some(settings))
}

/// What a project's settings files say about the hook. Later variants are closer to working.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum HookEntry {
    #[default]
    Missing,
    /// `disableAllHooks` is set.
    Disabled,
    /// The entry skips some calls, is not waited for, times out early or fails open, so it could let
    /// a plan through.
    Altered { program: PathBuf },
    /// The entry is sound, but its program cannot be run from here. It may exist in a container.
    ProgramNotFound { program: PathBuf, since: Time },
    /// `since` is when `setup` wrote the entry, or the start of time if it was written some other way.
    Installed { program: PathBuf, since: Time },
}

impl HookEntry {
    fn read(group: &Value, hook: &Value, since: Time) -> Self {
        let Some(program) = our_program(hook) else {
            return Self::Missing;
        };
        let can_hold = matches!(group["matcher"].as_str(), None | Some("" | "*"))
            && hook["timeout"].as_u64() >= Some(HOOK_TIMEOUT_SECONDS)
            && hook["onFailure"] == "block"
            && hook["type"] == "command"
            && hook["if"].is_null()
            && hook["async"] != true
            && hook["asyncRewake"] != true;
        if !can_hold {
            return Self::Altered { program };
        }
        if program.is_absolute() && access(&program, Access::EXEC_OK).is_err() {
            return Self::ProgramNotFound { program, since };
        }
        Self::Installed { program, since }
    }
}

/// The settings files that apply to a team in one project.
pub struct Installation {
    layout: Layout,
    /// The user's and the project's, in rising order of precedence.
    files: [WatchedFile; 3],
    entry: HookEntry,
}

impl Installation {
    pub fn new(layout: &Layout, project: &Path) -> Self {
        let shared = project.join(PROJECT_MARKER).join("settings.json");
        Self {
            layout: layout.clone(),
            files: [layout.settings(), shared, project_settings(project)].map(WatchedFile::new),
            entry: HookEntry::Missing,
        }
    }

    pub fn entry(&self) -> &HookEntry {
        &self.entry
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.entry, HookEntry::Installed { .. })
    }

    /// Adds the folders to watch. The periodic rescan is soon enough for an administrator's files.
    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        for file in &self.files {
            if let Some(folder) = file.path().parent() {
                folders.push(folder.to_owned());
            }
        }
    }

    pub fn refresh(&mut self, changed_paths: &ChangedPaths) {
        // A full rescan also notices a program that has been moved.
        let mut has_changed = changed_paths.is_everywhere();
        for file in &mut self.files {
            has_changed |= file.changed(changed_paths);
        }
        if has_changed {
            self.entry = self.read_entry();
        }
    }

    /// In rising order of precedence, an administrator's last.
    fn paths(&self) -> Vec<PathBuf> {
        let own = self.files.iter().map(|file| file.path().to_owned());
        own.chain(managed_files()).collect()
    }

    fn read_entry(&self) -> HookEntry {
        let mut best = HookEntry::Missing;
        let mut is_disabled = false;
        for path in self.paths() {
            let Ok(Some(settings)) = read(&path) else {
                continue;
            };
            if let Some(value) = settings.get("disableAllHooks") {
                is_disabled = value == true;
            }
            let marker = install_marker(&self.layout, &path);
            let since = files::modified(&marker).map(Time::from).unwrap_or_default();
            for group in groups(&settings, "PreToolUse") {
                for hook in group["hooks"].as_array().into_iter().flatten() {
                    best = best.max(HookEntry::read(group, hook, since));
                }
            }
        }
        if is_disabled {
            HookEntry::Disabled
        } else {
            best
        }
    }

    /// Why the hook would not run for a team in this project, in the words of `doctor`.
    pub fn obstacle(layout: &Layout, project: &Path) -> Option<Finding> {
        let entry = Self::new(layout, project).read_entry();
        Some(hook_finding(&entry)).filter(|finding| finding.is_error)
    }

    /// Whether the settings, or else this process's environment, turn the client's task list on.
    pub fn has_task_list(&self) -> bool {
        let mut layers = Vec::new();
        for path in self.paths() {
            layers.extend(read(&path).unwrap_or_default());
        }
        is_turned_on(&layers, TASK_LIST_VARIABLE)
    }

    /// The lines of `doctor` about the settings, the hook and the variables.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut layers = Vec::new();
        for path in self.paths() {
            match read(&path) {
                Ok(settings) => layers.extend(settings),
                Err(error) => findings.push(Finding::bad(
                    "Settings",
                    format!("{error:#}"),
                    "Correct the file: Claude Code cannot read it either.",
                )),
            }
        }
        findings.push(hook_finding(&self.entry));
        findings.extend(self.upgrade_finding());
        for (name, purpose) in VARIABLES {
            findings.push(variable_finding(&layers, name, purpose));
        }
        findings
    }

    /// Says that `setup` is due, if a working hook was set up by some other wavedeck.
    fn upgrade_finding(&self) -> Option<Finding> {
        let HookEntry::Installed { program, .. } = &self.entry else {
            return None;
        };
        // Version 0.1 left no marker.
        let has_marker = |file: &WatchedFile| install_marker(&self.layout, file.path()).exists();
        let text = if program.is_absolute() && !files::is_this_program(program) {
            "the hook runs another copy of wavedeck, which may be older than this one"
        } else if !self.files.iter().any(has_marker) {
            "the hook was set up by wavedeck 0.1, or by hand"
        } else {
            return None;
        };
        let advice = "Run `wavedeck setup` again, with --project if you used that before.";
        Some(Finding::doubtful("Upgrade", text.to_owned(), advice))
    }
}

/// An administrator's settings files, in rising order of precedence.
pub(super) fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else {
        "/etc/claude-code"
    });
    let mut paths: Vec<PathBuf> = files::list(&folder.join("managed-settings.d"))
        .filter(|path| path.extension().is_some_and(|found| found == "json"))
        .collect();
    paths.sort();
    paths.insert(0, folder.join("managed-settings.json"));
    paths
}

fn hook_finding(entry: &HookEntry) -> Finding {
    match entry {
        HookEntry::Installed { program, .. } => Finding::good(
            HOOK,
            format!("Claude Code is set to run {}", program.display()),
        ),
        HookEntry::Disabled => Finding::bad(
            HOOK,
            "disableAllHooks is set, so plan review is off".to_owned(),
            "Remove it from Claude Code's settings.",
        ),
        HookEntry::Altered { program } => Finding::bad(
            HOOK,
            format!(
                "its entry for {} was changed, and cannot make a plan wait for you",
                program.display()
            ),
            RUN_SETUP,
        ),
        HookEntry::ProgramNotFound { program, .. } => Finding::bad(
            HOOK,
            format!("its program, {}, is not there", program.display()),
            "Run `wavedeck setup` where Claude Code runs.",
        ),
        HookEntry::Missing => Finding::bad(
            HOOK,
            "it is not installed, so the lead approves every plan by itself".to_owned(),
            RUN_SETUP,
        ),
    }
}

fn is_turned_on(layers: &[Settings], name: &str) -> bool {
    let value = layers
        .iter()
        .rev()
        .find_map(|settings| Some(settings.get("env")?.get(name)?.to_string()))
        .or_else(|| std::env::var(name).ok());
    value.is_some_and(|value| matches!(value.trim_matches('"'), "1" | "true"))
}

fn variable_finding(layers: &[Settings], name: &str, purpose: &str) -> Finding {
    if is_turned_on(layers, name) {
        Finding::good("Variable", format!("{name} turns on {purpose}"))
    } else {
        Finding::bad(
            "Variable",
            format!("{name} is not set to 1, so Claude Code runs without {purpose}"),
            "Run `wavedeck setup`, or set it to 1 under \"env\" in Claude Code's settings.",
        )
    }
}
