//! The user's own `ask` and `deny` rules, as far as their settings files show them.
//!
//! The client enforces these rules. They are read here only to name the one behind a prompt, and
//! to keep the hook from answering where the user has asked to decide.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::event::Event;
use super::shell;
use crate::clients::claude::{PROJECT_MARKER, call};
use crate::files;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    ask: Vec<String>,
    deny: Vec<String>,
}

/// `Tool` or `Tool(pattern)`.
pub struct Rule {
    pub text: String,
    pub file: PathBuf,
    /// The folder from which a pattern with one leading slash counts.
    root: PathBuf,
}

#[derive(Default)]
pub struct UserRules {
    ask: Vec<Rule>,
    deny: Vec<Rule>,
}

impl UserRules {
    pub fn read(event: &Event) -> Self {
        let mut rules = Self::default();
        rules.add(&event.layout.settings(), &event.layout.0);
        let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
        if let Some(project) = project.as_ref().or(event.payload.cwd.as_ref()) {
            for name in ["settings.json", "settings.local.json"] {
                rules.add(&project.join(PROJECT_MARKER).join(name), project);
            }
        }
        rules
    }

    /// The client skips a file that it cannot read, and so does this.
    fn add(&mut self, file: &Path, root: &Path) {
        let Ok(Some(text)) = files::read_text(file) else {
            return;
        };
        let Ok(Settings { permissions }) = serde_json::from_str(&text) else {
            return;
        };
        let rule = |text| Rule {
            text,
            file: file.to_owned(),
            root: root.to_owned(),
        };
        self.ask.extend(permissions.ask.into_iter().map(rule));
        self.deny.extend(permissions.deny.into_iter().map(rule));
    }

    pub fn restrict_command(&self, command: &str) -> bool {
        let mut rules = self.ask.iter().chain(&self.deny);
        rules.any(|rule| match rule.parts() {
            (tool, None) => matches_wildcards(tool, "Bash"),
            (tool, Some(pattern)) => tool == "Bash" && matches_command(pattern, command),
        })
    }

    pub fn ask_rule_for(&self, event: &Event) -> Option<&Rule> {
        self.ask.iter().find(|rule| rule.covers(event))
    }
}

impl Rule {
    fn parts(&self) -> (&str, Option<&str>) {
        match self.text.trim().split_once('(') {
            Some((tool, rest)) => (tool, Some(rest.strip_suffix(')').unwrap_or(rest))),
            None => (self.text.trim(), None),
        }
    }

    fn covers(&self, event: &Event) -> bool {
        let (tool, pattern) = self.parts();
        let is_for_tool = matches_wildcards(tool, &event.tool)
            || (tool == "Edit" && call::is_edit(&event.tool))
            || (tool.starts_with("mcp__") && event.tool.starts_with(&format!("{tool}__")));
        if !is_for_tool {
            return false;
        }
        let Some(pattern) = pattern.filter(|pattern| *pattern != "*") else {
            return true;
        };
        if let Some(command) = event.command() {
            return shell::simple_commands(command)
                .iter()
                .any(|part| matches_command(pattern, part));
        }
        if let Some(domain) = pattern.strip_prefix("domain:") {
            let url = event.operands.url.0.as_deref().unwrap_or_default();
            return host(url).is_some_and(|host| matches_wildcards(domain, host));
        }
        let path = event.edited_file().or_else(|| {
            let operands = &event.operands;
            operands.file_path.0.clone().or(operands.path.0.clone())
        });
        path.is_some_and(|path| self.covers_path(pattern, &path, event))
    }

    /// A path's pattern is read as a line of a `.gitignore` is.
    fn covers_path(&self, pattern: &str, path: &Path, event: &Event) -> bool {
        let cwd = event.payload.cwd.clone().unwrap_or_default();
        let whole = if let Some(rest) = pattern.strip_prefix("//") {
            Path::new("/").join(rest)
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            std::env::home_dir().unwrap_or_default().join(rest)
        } else if let Some(rest) = pattern.strip_prefix('/') {
            self.root.join(rest)
        } else if pattern.contains('/') {
            cwd.join(pattern)
        } else {
            cwd.join("**").join(pattern)
        };
        matches_path(&names(&whole), &names(&cwd.join(path)))
    }
}

fn names(path: &Path) -> Vec<String> {
    path.components()
        .map(|part| part.as_os_str().to_string_lossy().into_owned())
        .collect()
}

/// A pattern that names a folder covers everything in it.
fn matches_path(pattern: &[String], path: &[String]) -> bool {
    match (pattern, path) {
        ([], _) => true,
        ([first, rest @ ..], _) if first == "**" => {
            (0..path.len()).any(|skipped| matches_path(rest, &path[skipped..]))
        }
        ([first, rest @ ..], [name, below @ ..]) => {
            matches_wildcards(first, name) && matches_path(rest, below)
        }
        (_, []) => false,
    }
}

fn host(url: &str) -> Option<&str> {
    let (_scheme, rest) = url.split_once("://")?;
    let authority = rest.split(['/', '?', '#']).next()?;
    authority.rsplit('@').next()?.split(':').next()
}

/// `npm run:*` and `npm run *` both cover `npm run`, with or without more words.
pub fn matches_command(pattern: &str, command: &str) -> bool {
    let prefix = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
    match prefix {
        Some(prefix) => {
            matches_wildcards(prefix, command) || matches_wildcards(&format!("{prefix} *"), command)
        }
        None => matches_wildcards(pattern, command),
    }
}

/// `*` stands for any text.
fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut inside) = text
        .strip_prefix(start)
        .and_then(|text| text.strip_suffix(end))
    else {
        return false;
    };
    for piece in middle.split('*') {
        match inside.split_once(piece) {
            Some((_, after)) => inside = after,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_the_commands_that_the_client_would_ask_about() {
        for (pattern, command, is_covered) in [
            ("git push:*", "git push", true),
            ("git push:*", "git push origin", true),
            ("git push *", "git pushy", false),
            ("git push*", "git pushy", true),
            ("git * main", "git merge main", true),
            ("git * main", "git main", false),
            ("*a*b*", "xaxbx", true),
            ("*a*b*", "xbxax", false),
            ("make", "make all", false),
        ] {
            assert_eq!(
                matches_command(pattern, command),
                is_covered,
                "{pattern}: {command}"
            );
        }
    }

    #[test]
    fn a_pattern_covers_paths_by_whole_names() {
        for (pattern, path, is_covered) in [
            ("/p/./src/**", "/p/src/a/b.rs", true),
            ("/p/**/.env", "/p/.env", true),
            ("/p/*.rs", "/p/src/b.rs", false),
            ("/p/src", "/p/src2/b.rs", false),
        ] {
            let [pattern, path] = [pattern, path].map(|text| names(Path::new(text)));
            assert_eq!(matches_path(&pattern, &path), is_covered, "{pattern:?}");
        }
    }
}
