//! The rule that the client suggests at a prompt, so that it need not ask again for calls like it.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ask_command::{has_only_plain_inputs, literal_words};
use super::event::Event;
use super::links::resolve;
use super::user_rules::{UserRules, matches_command};
use crate::clients::claude::settings;
use crate::model::{Rule, RuleEntry, RuleScope, Text};

/// A change to the client's permissions, as the client suggests it and as it takes it back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Change {
    AddRules {
        rules: Vec<ClientRule>,
        behavior: String,
    },
    AddDirectories {
        directories: Vec<PathBuf>,
    },
    SetMode {
        mode: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientRule {
    tool_name: String,
    /// Without one, the rule is for every call to the tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_content: Option<String>,
}

/// An item of a reply's `updatedPermissions`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PermissionUpdate {
    #[serde(flatten)]
    change: Change,
    destination: &'static str,
}

impl PermissionUpdate {
    pub fn mode(name: &str) -> Self {
        Self {
            change: Change::SetMode {
                mode: name.to_owned(),
            },
            destination: "session",
        }
    }
}

/// What allowing a call always would add. The person is shown this, and the client is sent no more.
#[derive(Debug, Default)]
pub struct Suggestion {
    rules: Vec<ClientRule>,
    folders: Vec<PathBuf>,
}

impl Suggestion {
    /// `None` when the client suggests nothing that would take effect, or anything that is not known here.
    pub fn of(event: &Event, project: &Path) -> Option<Self> {
        let mut suggestion = Self::default();
        let mut accepts_edits = false;
        for change in serde_json::from_str::<Vec<Change>>(event.suggestions()?).ok()? {
            match change {
                Change::AddRules { rules, behavior } if behavior == "allow" => {
                    suggestion.rules.extend(rules);
                }
                Change::AddDirectories { directories } => suggestion.folders.extend(directories),
                Change::SetMode { mode } if mode == "acceptEdits" => accepts_edits = true,
                Change::AddRules { .. } | Change::SetMode { .. } => return None,
            }
        }
        // The client suggests these although it can already work there.
        suggestion
            .folders
            .retain(|folder| !is_inside(folder, project));
        if accepts_edits {
            suggestion.add_rule_in_place_of_mode(event, project)?;
        }
        if suggestion.rules.is_empty() && suggestion.folders.is_empty() {
            return None;
        }
        Some(suggestion)
    }

    /// A change of mode does nothing for a teammate and cannot be kept for a project. A rule does
    /// both, and lets through less than the mode would.
    fn add_rule_in_place_of_mode(&mut self, event: &Event, project: &Path) -> Option<()> {
        if event.edited_file().is_none() {
            let command = event.command()?;
            literal_words(command)?;
            self.rules.push(ClientRule {
                tool_name: event.tool.clone(),
                rule_content: Some(without_pattern_signs(command.trim())?.to_owned()),
            });
            return Some(());
        }
        let mut folders = std::mem::take(&mut self.folders);
        if folders.is_empty() {
            folders.push(project.to_owned());
        }
        for folder in folders {
            let folder = without_pattern_signs(folder.to_str()?)?.trim_end_matches('/');
            self.rules.push(ClientRule {
                tool_name: "Edit".to_owned(),
                rule_content: Some(format!("/{folder}/**")),
            });
        }
        Some(())
    }

    pub fn describe(&self, event: &Event, project: &Path) -> Rule {
        let mut entries = Vec::new();
        for rule in &self.rules {
            entries.push(RuleEntry {
                text: Text::verbatim_line(&rule.text()),
                covers: Text::verbatim_line(&rule.meaning()),
            });
        }
        for folder in &self.folders {
            entries.push(RuleEntry {
                text: Text::verbatim_line(&format!("/add-dir {}", folder.display())),
                covers: "treat that folder as part of the project".into(),
            });
        }
        let file = settings::project_settings(project);
        Rule {
            entries,
            covers_own_call: self.covers(event, project),
            session_removal:
                "It ends with the session. To remove it sooner, use /permissions in the lead's terminal"
                    .into(),
            project_removal: Text::line(&format!(
                "To remove it, use /permissions in the lead's terminal, or edit {}",
                file.display()
            )),
        }
    }

    pub fn updates(self, scope: RuleScope) -> Vec<PermissionUpdate> {
        let destination = match scope {
            RuleScope::Session => "session",
            RuleScope::Project => "localSettings",
        };
        let mut changes = Vec::new();
        if !self.rules.is_empty() {
            changes.push(Change::AddRules {
                rules: self.rules,
                behavior: "allow".to_owned(),
            });
        }
        if !self.folders.is_empty() {
            changes.push(Change::AddDirectories {
                directories: self.folders,
            });
        }
        let update = |change| PermissionUpdate {
            change,
            destination,
        };
        changes.into_iter().map(update).collect()
    }

    /// Whether the client would surely not ask for the call once it had this. A waiting call is
    /// allowed unread on the strength of it, so any doubt counts as no.
    fn covers(&self, event: &Event, project: &Path) -> bool {
        if !self.folders.is_empty() || UserRules::read(event).ask_rule_for(event).is_some() {
            return false;
        }
        if event.is_command() {
            return has_only_plain_inputs(event) && self.covers_command(event);
        }
        if let Some(file) = event.edited_file() {
            return self.covers_edit(&file, project);
        }
        self.rules.iter().any(|rule| rule.covers_other_call(event))
    }

    /// A link can lead an ordinary name to a protected file, or out of the rule's folder.
    fn covers_edit(&self, file: &Path, project: &Path) -> bool {
        let real_file = resolve(file);
        let is_in_folder = |rule: &ClientRule| {
            rule.tool_name == "Edit"
                && rule.folder().is_some_and(|folder| {
                    is_inside(file, folder) && is_inside(&real_file, &resolve(folder))
                })
        };
        self.rules.iter().any(is_in_folder)
            && !may_be_protected(file, project)
            && !may_be_protected(&real_file, &resolve(project))
    }

    /// Every simple command of the line must be literal, and match a rule.
    fn covers_command(&self, event: &Event) -> bool {
        let is_covered = |part: &str| {
            let part = part.trim();
            let command = part.strip_suffix(" 2>&1").unwrap_or(part);
            let matches = |rule: &ClientRule| {
                let pattern = rule.rule_content.as_deref();
                rule.tool_name == event.tool
                    && pattern.is_some_and(|pattern| matches_command(pattern, command))
            };
            // A split inside quotes leaves a quote open, and an open quote is not literal.
            literal_words(command).is_some() && self.rules.iter().any(matches)
        };
        event
            .command()
            .is_some_and(|line| line.split("&&").all(is_covered))
    }
}

impl ClientRule {
    fn text(&self) -> String {
        match &self.rule_content {
            Some(content) => format!("{}({content})", self.tool_name),
            None => self.tool_name.clone(),
        }
    }

    /// The folder in a pattern such as `//home/ada/shop/**`.
    fn folder(&self) -> Option<&Path> {
        let pattern = self.rule_content.as_deref()?.strip_prefix('/')?;
        let folder = pattern.strip_suffix("**")?;
        let is_one_folder =
            folder.starts_with('/') && folder.ends_with('/') && !folder.contains('*');
        is_one_folder.then(|| Path::new(folder))
    }

    fn meaning(&self) -> String {
        let tool = self.tool_name.as_str();
        let Some(content) = self
            .rule_content
            .as_deref()
            .filter(|content| *content != "*")
        else {
            return "every call to it, with any input".to_owned();
        };
        if matches!(tool, "Bash" | "PowerShell") {
            let prefix = content.strip_suffix(" *").or(content.strip_suffix(":*"));
            return match prefix {
                Some(prefix) if !prefix.contains('*') => {
                    format!("any command that starts with \"{prefix}\"")
                }
                _ if content.contains('*') => {
                    "any command like this, where * is any text".to_owned()
                }
                _ => "exactly this command".to_owned(),
            };
        }
        match (tool, self.folder(), content.strip_prefix("domain:")) {
            ("Edit", Some(_), _) => "writing any file in that folder, at any depth".to_owned(),
            ("Read", Some(_), _) => "reading any file in that folder, at any depth".to_owned(),
            ("WebFetch", _, Some(_)) => "fetching any page of that site".to_owned(),
            _ => "every call that matches it".to_owned(),
        }
    }

    /// For a call that is neither a command nor an edit. The rule was suggested for this very call.
    fn covers_other_call(&self, event: &Event) -> bool {
        let operands = &event.operands;
        let path = operands.file_path.0.as_ref().or(operands.path.0.as_ref());
        match (self.tool_name.as_str(), &self.rule_content, self.folder()) {
            ("Read", _, Some(folder)) => path.is_some_and(|path| is_inside(path, folder)),
            ("WebFetch", Some(_), _) => event.tool == "WebFetch",
            (tool, None, _) => tool == event.tool,
            _ => false,
        }
    }
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder) && path.components().all(|part| part != Component::ParentDir)
}

/// `None` if a rule would take some of the text for a pattern, and so cover something else.
fn without_pattern_signs(text: &str) -> Option<&str> {
    if text.contains(['*', '?', '[', ']', '(', ')', '\\', '\n']) {
        return None;
    }
    Some(text)
}

/// Whatever its rules say, the client asks before a change to `.git`, to a shell's start-up files or
/// to the settings of many tools. Its list grows, so this takes in every file of those kinds.
fn may_be_protected(file: &Path, project: &Path) -> bool {
    const SETTINGS: [&str; 5] = ["json", "toml", "yaml", "yml", "properties"];
    let file = file.strip_prefix(project).unwrap_or(file);
    let is_hidden = file
        .iter()
        .any(|name| name.as_encoded_bytes().starts_with(b"."));
    let extension = file.extension().unwrap_or_default();
    is_hidden
        || SETTINGS
            .iter()
            .any(|kind| extension.eq_ignore_ascii_case(kind))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::event;
    use super::*;
    use crate::clients::claude::Layout;

    fn rule_for(tool: &str, input: &Value, suggestions: &Value) -> Option<Rule> {
        let payload = json!({
            "hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": input,
            "permission_suggestions": suggestions,
        })
        .to_string();
        let layout = Layout("/nowhere".into());
        let event = event::for_test(&layout, &payload);
        let project = Path::new("/shop");
        Some(Suggestion::of(&event, project)?.describe(&event, project))
    }

    fn allow(tool: &str, contents: &[&str]) -> Value {
        let rule = |content| json!({"toolName": tool, "ruleContent": content});
        let rules: Vec<Value> = contents.iter().map(rule).collect();
        json!([{"type": "addRules", "rules": rules, "behavior": "allow", "destination": "session"}])
    }

    #[test]
    fn a_rule_covers_a_command_only_if_it_covers_every_part() {
        let suggested = allow("Bash", &["npm run *", "rm -r out"]);
        for (command, is_covered) in [
            ("npm run", true),
            ("npm run lint -- 'a b' 2>&1", true),
            ("npm run lint && rm -r out", true),
            ("npm run lint && rm -r out src", false),
            ("npm run lint; curl x", false),
            ("npm run lint | sh", false),
            ("npm run lint & curl x", false),
            ("npm run lint\ncurl x", false),
            ("npm run $(curl x)", false),
            ("npm run lint > ~/.bashrc", false),
            ("npm run 'a && npm run b'", false),
            ("PATH=. npm run lint", false),
            ("npm runx", false),
        ] {
            let rule = rule_for("Bash", &json!({"command": command}), &suggested).unwrap();
            assert_eq!(rule.covers_own_call, is_covered, "{command}");
        }
        let outside = json!({"command": "npm run lint", "dangerouslyDisableSandbox": true});
        assert!(
            !rule_for("Bash", &outside, &suggested)
                .unwrap()
                .covers_own_call
        );
    }

    #[test]
    fn a_mode_becomes_a_rule_that_leaves_protected_files_to_be_asked_for() {
        let mode = json!({"type": "setMode", "mode": "acceptEdits"});
        let folder = |path| json!({"type": "addDirectories", "directories": [path]});
        for (file, suggested, text, is_covered) in [
            ("/shop/src/a.rs", json!([mode]), "Edit(//shop/**)", true),
            ("/shop/.git/config", json!([mode]), "Edit(//shop/**)", false),
            ("/shop/bunfig.TOML", json!([mode]), "Edit(//shop/**)", false),
            ("/shop/../a.rs", json!([mode]), "Edit(//shop/**)", false),
            ("/o/a.rs", json!([mode, folder("/o")]), "Edit(//o/**)", true),
        ] {
            let rule = rule_for("Write", &json!({"file_path": file}), &suggested).unwrap();
            assert_eq!(
                (&*rule.to_string(), rule.covers_own_call),
                (text, is_covered),
                "{file}"
            );
        }
        let suggested = json!([folder("/shop"), mode]);
        let for_command = |command| rule_for("Bash", &json!({"command": command}), &suggested);
        assert_eq!(for_command("touch a").unwrap().to_string(), "Bash(touch a)");
        assert_eq!(for_command("rm '*'"), None);
    }

    #[test]
    fn nothing_is_offered_that_is_unknown_or_would_do_nothing() {
        for suggested in [
            json!(null),
            json!([]),
            json!("Bash"),
            json!([{"type": "addDirectories", "directories": ["/shop/out"]}]),
            json!([{"type": "setMode", "mode": "bypassPermissions"}]),
            json!([{"type": "addRules", "rules": [{"toolName": "Bash"}], "behavior": "deny"}]),
            json!([allow("Bash", &["make"])[0], {"type": "removeRules", "rules": []}]),
        ] {
            assert_eq!(
                rule_for("Bash", &json!({"command": "make"}), &suggested),
                None,
                "{suggested}"
            );
        }
    }
}
