//! The hook's entry in Claude Code's `settings.json`, and whether it is there.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Map, Value};

use super::policy::{self, Layers};
use super::{Layout, PROJECT_MARKER};
use crate::files::{self, ChangedPaths, WatchedFile};
use crate::model::Finding;

/// The client lets a call through when a hook times out, so the hook gives up well before this.
pub(super) const HOOK_TIMEOUT_SECONDS: u64 = 86_400;

pub(super) const EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// Each variable, and what is missing without it.
pub(super) const VARIABLES: [(&str, &str); 2] = [
    ("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "agent teams"),
    ("CLAUDE_CODE_ENABLE_TODO_TOOLS", "the task list"),
];

/// The subject of the finding about the hook.
const HOOK: &str = "Hook";

pub(super) type Settings = Map<String, Value>;

pub fn project_settings(project: &Path) -> PathBuf {
    project.join(PROJECT_MARKER).join("settings.local.json")
}

/// With `onFailure: block` a missing program would block every tool; hence the guard.
pub(super) fn command(program: &Path) -> anyhow::Result<String> {
    let program = shlex::try_quote(
        program
            .to_str()
            .context("the path of wavedeck is not UTF-8")?,
    )?;
    Ok(format!("[ -x {program} ] || exit 0; exec {program} hook"))
}

/// The program that a hook entry runs, if it is wavedeck.
pub(super) fn our_program(hook: &Value) -> Option<PathBuf> {
    let words = shlex::split(hook.get("command")?.as_str()?)?;
    let [.., program, subcommand] = &words[..] else {
        return None;
    };
    let program = PathBuf::from(program);
    let is_named = program
        .file_name()?
        .to_string_lossy()
        .starts_with("wavedeck");
    (subcommand == "hook" && (is_named || std::env::current_exe().is_ok_and(|own| own == program)))
        .then_some(program)
}

pub(super) fn groups<'a>(settings: &'a Settings, event: &str) -> impl Iterator<Item = &'a Value> {
    settings
        .get("hooks")
        .and_then(|hooks| hooks[event].as_array())
        .into_iter()
        .flatten()
}

/// An entry that skips some calls, is not waited for, times out early or fails open would let a plan through.
fn can_hold(settings: &Settings) -> bool {
    let sees_all = |group: &&Value| matches!(group["matcher"].as_str(), None | Some("" | "*"));
    let mut entries = groups(settings, EVENTS[0])
        .filter(sees_all)
        .filter_map(|group| group["hooks"].as_array())
        .flatten();
    let can_run = |program: PathBuf| {
        program.is_relative() || rustix::fs::access(&program, rustix::fs::Access::EXEC_OK).is_ok()
    };
    entries.any(|hook| {
        hook["timeout"].as_u64() >= Some(HOOK_TIMEOUT_SECONDS)
            && hook["onFailure"] == "block"
            && hook["type"] == "command"
            && hook["if"].is_null()
            && ["async", "asyncRewake"].iter().all(|key| hook[key] != true)
            && our_program(hook).is_some_and(can_run)
    })
}

pub(super) fn read(path: &Path) -> anyhow::Result<Option<Settings>> {
    let text = files::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    let parse = |text: String| {
        if text.trim().is_empty() {
            Ok(Settings::new())
        } else {
            serde_json::from_str(&text)
        }
    };
    text.map(parse).transpose().with_context(|| {
        format!(
            "{} is not valid settings, and was left alone",
            path.display()
        )
    })
}

/// Whether the hook would run for a team in one project.
pub struct Installation {
    /// In rising order of precedence.
    files: [WatchedFile; 3],
    installed: bool,
}

impl Installation {
    pub fn new(layout: &Layout, project: &Path) -> Self {
        let shared = project.join(PROJECT_MARKER).join("settings.json");
        Self {
            files: [layout.settings(), shared, project_settings(project)].map(WatchedFile::new),
            installed: false,
        }
    }

    pub fn is_installed(&self) -> bool {
        self.installed
    }

    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        // The rescan is soon enough for what an administrator does.
        folders.extend(
            self.files
                .iter()
                .filter_map(|file| file.path().parent())
                .map(Path::to_owned),
        );
    }

    pub fn refresh(&mut self, changed_paths: &ChangedPaths) {
        // The rescan also notices a program that has been moved.
        if self
            .files
            .iter_mut()
            .fold(changed_paths.is_everywhere(), |changed, file| {
                file.changed(changed_paths) || changed
            })
        {
            self.installed = self.layers(drop).in_force().any(can_hold);
        }
    }

    fn layers(&self, mut complain: impl FnMut(anyhow::Error)) -> Layers {
        let mut read = |path: &Path| read(path).map_err(&mut complain).ok()?;
        Layers {
            own: self
                .files
                .iter()
                .filter_map(|file| read(file.path()))
                .collect(),
            managed: policy::managed_files()
                .iter()
                .filter_map(|path| read(path))
                .collect(),
        }
    }

    /// Why the hook would not run for a team in this project, as `doctor` puts it.
    pub fn obstacle(layout: &Layout, project: &Path) -> Option<Finding> {
        let mut installation = Self::new(layout, project);
        installation.refresh(&ChangedPaths::everywhere());
        installation
            .findings()
            .into_iter()
            .find(|finding| finding.subject == HOOK && finding.is_grave)
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let layers = self.layers(|error| {
            let mend = "Correct the file: Claude Code cannot read it either.";
            findings.push(Finding::bad("Settings", format!("{error:#}"), mend));
        });
        let mut hooks = layers
            .all()
            .flat_map(|settings| groups(settings, EVENTS[0]))
            .filter_map(|group| group["hooks"].as_array())
            .flatten();
        findings.push(match hooks.find_map(our_program) {
            Some(program) if self.installed => Finding::good(HOOK, format!("it runs {}", program.display())),
            _ if let Some(ban) = layers.ban() => Finding::bad(
                HOOK,
                format!("{ban} is set, so nothing can be held"),
                "Take it out of Claude Code's settings.",
            ),
            Some(program) => Finding::bad(
                HOOK,
                format!(
                    "its entry for {} cannot hold a plan: the program has moved, or the entry was changed",
                    program.display()
                ),
                "Run `wavedeck setup`.",
            ),
            None => Finding::bad(
                HOOK,
                "it is not installed, so the lead approves every plan by itself".to_owned(),
                "Run `wavedeck setup`.",
            ),
        });
        findings.extend(VARIABLES.map(|(name, purpose)| {
            let set = layers
                .all()
                .rev()
                .find_map(|settings| Some(settings.get("env")?.get(name)?.to_string()))
                .or_else(|| std::env::var(name).ok());
            match set.is_some_and(|value| matches!(value.trim_matches('"'), "1" | "true")) {
                true => Finding::good("Variable", format!("{name} turns on {purpose}")),
                false => Finding::bad(
                    "Variable",
                    format!("{name} is not 1, which turns off {purpose}"),
                    "Run `wavedeck setup`, or set it to 1 under \"env\" in Claude Code's settings.",
                ),
            }
        }));
        findings
    }
}
