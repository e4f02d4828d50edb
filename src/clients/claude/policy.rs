//! What can keep the client from running a hook that is installed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::Settings;
use crate::files::{self, process};

/// An administrator's settings files, in rising order of precedence.
pub fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else {
        "/etc/claude-code"
    });
    let is_json = |path: &PathBuf| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    };
    let mut paths = Vec::from_iter(files::list(&folder.join("managed-settings.d")).filter(is_json));
    paths.sort();
    paths.insert(0, folder.join("managed-settings.json"));
    paths
}

/// The settings of a user and a project, and an administrator's, each in rising order of precedence.
pub struct Layers {
    pub own: Vec<Settings>,
    pub managed: Vec<Settings>,
}

impl Layers {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Settings> {
        self.own.iter().chain(&self.managed)
    }

    /// The setting that turns the user's and the project's hooks off.
    pub fn ban(&self) -> Option<&'static str> {
        let managed_only = ["allowManagedHooksOnly", "strictPluginOnlyCustomization"];
        let for_everyone = Some("disableAllHooks").filter(|key| is_set(self.all(), key));
        for_everyone.or_else(|| {
            managed_only
                .into_iter()
                .find(|key| is_set(self.managed.iter(), key))
        })
    }

    /// Those whose hooks run. Only an administrator can turn an administrator's off.
    pub fn in_force(&self) -> impl Iterator<Item = &Settings> {
        let own = self.own.iter().filter(|_| self.ban().is_none());
        own.chain(
            self.managed
                .iter()
                .filter(|_| !is_set(self.managed.iter(), "disableAllHooks")),
        )
    }
}

fn is_set<'a>(layers: impl DoubleEndedIterator<Item = &'a Settings>, key: &str) -> bool {
    match layers.rev().find_map(|settings| settings.get(key)) {
        Some(Value::Array(surfaces)) => surfaces.iter().any(|surface| surface == "hooks"),
        value => value.is_some_and(|value| value == true),
    }
}

/// Whether a client was started with an option that leaves the hook out.
pub fn was_started_without_hooks(pid: u32) -> bool {
    let argument = |flag| process::argument(pid, flag);
    let inline =
        argument("--settings").and_then(|json| serde_json::from_str::<Settings>(&json).ok());
    ["--bare", "--safe-mode"]
        .into_iter()
        .any(|flag| argument(flag).is_some())
        || argument("--setting-sources")
            .is_some_and(|named| !named.contains("user") && !named.contains("local"))
        || is_set(inline.iter(), "disableAllHooks")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ban_counts_only_from_where_the_client_takes_it() {
        let cases = [
            (
                r#"{"disableAllHooks": true}"#,
                "{}",
                Some("disableAllHooks"),
                1,
            ),
            (
                r#"{"disableAllHooks": true}"#,
                r#"{"disableAllHooks": false}"#,
                None,
                2,
            ),
            (
                "{}",
                r#"{"disableAllHooks": true}"#,
                Some("disableAllHooks"),
                0,
            ),
            (r#"{"allowManagedHooksOnly": true}"#, "{}", None, 2),
            (
                "{}",
                r#"{"allowManagedHooksOnly": true}"#,
                Some("allowManagedHooksOnly"),
                1,
            ),
            (
                "{}",
                r#"{"strictPluginOnlyCustomization": ["skills"]}"#,
                None,
                2,
            ),
            (
                "{}",
                r#"{"strictPluginOnlyCustomization": ["hooks"]}"#,
                Some("strictPluginOnlyCustomization"),
                1,
            ),
        ];
        for (own, managed, ban, in_force) in cases {
            let [own, managed] =
                [own, managed].map(|json| vec![serde_json::from_str(json).unwrap()]);
            let layers = Layers { own, managed };
            assert_eq!((layers.ban(), layers.in_force().count()), (ban, in_force));
        }
    }
}
