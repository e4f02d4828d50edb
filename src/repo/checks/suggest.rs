//! The checks that a project seems to have. A suggestion is only ever shown.
//!
//! Agents write these files, so every command is made of words from this file alone.

use std::path::Path;

use crate::files::{self, Object};
use crate::model::Check;

/// The scripts and targets that usually verify work, the most telling first.
const TARGETS: [&str; 5] = ["test", "check", "lint", "typecheck", "build"];

/// Leaves out the commands that the project has as checks already, and repeats no name.
pub fn suggest(folder: &Path, existing: &[Check]) -> Vec<Check> {
    let mut suggestions: Vec<Check> = Vec::new();
    for (name, command) in candidates(folder) {
        if existing.iter().any(|check| check.command == command) {
            continue;
        }
        let mut known = existing.iter().chain(&suggestions);
        let check = if known.any(|check| check.name == name) {
            Check::new(&command.replace(' ', "-"), &command)
        } else {
            Check::new(name, &command)
        };
        suggestions.push(check);
    }
    suggestions
}

/// Each is a name and a command.
fn candidates(folder: &Path) -> Vec<(&'static str, String)> {
    let has = |name: &str| folder.join(name).exists();
    let text = |name: &str| files::read_text(&folder.join(name)).ok().flatten();
    let mut found = Vec::new();
    let mut add = |name, command: &str| found.push((name, command.to_owned()));

    if let Some(package) = text("package.json") {
        let managers = [
            ("pnpm-lock.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("bun.lock", "bun"),
            ("bun.lockb", "bun"),
        ];
        let manager = managers.iter().find(|(lock_file, _)| has(lock_file));
        let manager = manager.map_or("npm", |(_, manager)| manager);
        for script in package_scripts(&package) {
            if manager == "npm" && script == "test" {
                add(script, "npm test");
            } else {
                add(script, &format!("{manager} run {script}"));
            }
        }
    }
    if has("Cargo.toml") {
        add("test", "cargo test");
        add("lint", "cargo clippy");
    }
    if has("go.mod") {
        add("test", "go test ./...");
        add("lint", "go vet ./...");
    }
    let python_project = text("pyproject.toml");
    if python_project.is_some() || has("pytest.ini") {
        let prefix = if has("uv.lock") {
            "uv run "
        } else if has("poetry.lock") {
            "poetry run "
        } else {
            ""
        };
        add("test", &format!("{prefix}pytest"));
        if python_project.is_some_and(|text| text.contains("[tool.ruff")) {
            add("lint", &format!("{prefix}ruff check"));
        }
    }
    for (file, command) in [
        ("gradlew", "./gradlew test"),
        ("pom.xml", "mvn test"),
        ("mix.exs", "mix test"),
    ] {
        if has(file) {
            add("test", command);
        }
    }
    for (file, program) in [("Makefile", "make"), ("justfile", "just")] {
        let recipes = text(file).unwrap_or_default();
        for target in TARGETS {
            if recipes.lines().any(|line| defines_target(line, target)) {
                add(target, &format!("{program} {target}"));
            }
        }
    }
    found
}

fn package_scripts(package: &str) -> Vec<&'static str> {
    let scripts = Object::parse(package).unwrap_or_default().object("scripts");
    // `npm init` writes a test script that only fails with these words.
    let is_real = |script: &&str| {
        let command = scripts.text(script);
        command.is_some_and(|command| !command.contains("no test specified"))
    };
    TARGETS.into_iter().filter(is_real).collect()
}

fn defines_target(line: &str, target: &str) -> bool {
    let rest = line.strip_prefix(target).unwrap_or_default().trim_start();
    rest.starts_with(':') && !rest.starts_with(":=")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a name and a content.
    type Files<'a> = &'a [(&'a str, &'a str)];

    fn suggested(files: Files, existing: &[Check]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in files {
            std::fs::write(folder.path().join(name), content).unwrap();
        }
        let line = |check: Check| format!("{}={}", check.name, check.command);
        let checks = suggest(folder.path(), existing);
        checks.into_iter().map(line).collect()
    }

    #[test]
    #[rustfmt::skip]
    fn each_kind_of_project_has_its_suggestions() {
        let package = ("package.json", "\u{feff}{\"scripts\": {\"lint\": \"x\", \"test\": \"y\", \"deploy\": \"z\"}}");
        let cases: &[(Files, &[&str])] = &[
            (&[], &[]),
            (&[package], &["test=npm test", "lint=npm run lint"]),
            (&[package, ("yarn.lock", "")], &["test=yarn run test", "lint=yarn run lint"]),
            (&[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)], &[]),
            (&[("package.json", "{")], &[]),
            (&[("go.mod", "")], &["test=go test ./...", "lint=go vet ./..."]),
            (&[("pyproject.toml", "[tool.ruff]"), ("uv.lock", "")], &["test=uv run pytest", "lint=uv run ruff check"]),
            (&[("Makefile", "lint := x\r\ntests: a\r\ncheck : b\r\n")], &["check=make check"]),
            (&[("mix.exs", ""), ("Makefile", "test:")], &["test=mix test", "make-test=make test"]),
        ];
        for (files, expected) in cases {
            assert_eq!(suggested(files, &[]), *expected, "{files:?}");
        }
    }

    #[test]
    fn a_command_that_is_a_check_already_is_not_suggested() {
        let existing = [Check::new("lint", "cargo test")];
        assert_eq!(
            suggested(&[("Cargo.toml", "")], &existing),
            ["cargo-clippy=cargo clippy"]
        );
    }
}
