//! Where the paths in a call really lead.

use std::path::{Component, Path, PathBuf};

use super::event::Event;
use super::shell;
use crate::model::{Detour, Text};

/// The kernel gives up after this many links, and so does the call.
const MOST_LINKS: usize = 40;

/// With every link and `..` followed, also where the link's target does not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links_followed = 0;
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else {
            return resolved;
        };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        if links_followed < MOST_LINKS
            && let Ok(target) = resolved.read_link()
        {
            links_followed += 1;
            resolved.pop();
            after = target.join(after);
        }
        rest = after;
    }
}

/// The call's paths that lead out of the project, to another place than they spell.
pub fn detours(event: &Event, project: Option<&Path>) -> Vec<Detour> {
    let cwd = event.payload.cwd.as_deref();
    let Some(project) = project.or(cwd) else {
        return Vec::new();
    };
    let cwd = cwd.unwrap_or(project);
    let real_project = resolve(project);

    let real_cwd = resolve(cwd);
    let mut paths: Vec<(String, PathBuf)> = named_paths(event)
        .into_iter()
        .map(|path| (path.clone(), real_cwd.join(path)))
        .collect();
    if event.is_command() {
        let command = event.command().unwrap_or_default();
        paths.extend(paths_in_command(command, &real_cwd, project));
    }
    let mut detours = Vec::new();
    for (path, spelt) in paths {
        let real = resolve(&spelt);
        if real == spelt || real.starts_with(&real_project) {
            continue;
        }
        let detour = Detour {
            path: Text::verbatim_line(&path),
            lands: Text::verbatim_line(&real.to_string_lossy()),
        };
        if !detours.contains(&detour) {
            detours.push(detour);
        }
    }
    detours
}

/// Another program's tool names its inputs as it likes, so any that sounds like a path counts.
fn named_paths(event: &Event) -> Vec<String> {
    const NAMES: [&str; 8] = [
        "path", "file", "dir", "folder", "source", "dest", "target", "cwd",
    ];
    let mut paths = Vec::new();
    for (key, value) in event.input.fields() {
        let key = key.to_ascii_lowercase();
        if NAMES.iter().any(|name| key.contains(name)) {
            for item in value.list() {
                if let Some(path) = item.text() {
                    paths.push(path.into_owned());
                }
            }
        }
    }
    paths
}

/// Each word of a command that may name a path from the project, with that path made absolute.
/// The system's own links, such as `/bin`, need no warning.
fn paths_in_command(command: &str, cwd: &Path, project: &Path) -> Vec<(String, PathBuf)> {
    let home = std::env::home_dir().unwrap_or_default();
    let words = shell::possible_paths(command);
    let mut folder = cwd.to_owned();
    let mut paths = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let path = match word.strip_prefix("~/") {
            Some(rest) => home.join(rest),
            None => PathBuf::from(word),
        };
        if path.is_relative() || path.starts_with(project) {
            paths.push((word.clone(), folder.join(&path)));
            // A `cd` inside a subshell does not last, so a word that stays below counts from both.
            if !path.starts_with("..") {
                paths.push((word.clone(), cwd.join(&path)));
            }
        }
        if index > 0 && words[index - 1] == "cd" {
            folder = resolve(&folder.join(&path));
        }
    }
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_whether_or_not_their_targets_exist() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        symlink("a/b", root.join("near")).unwrap();
        symlink(root.join("missing/file"), root.join("dangling")).unwrap();
        symlink("../../dangling", root.join("a/b/chain")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        for (path, real) in [
            ("near/new", "a/b/new"),
            ("near/../new", "a/new"),
            ("dangling", "missing/file"),
            ("./near/chain", "missing/file"),
            ("none/../near", "a/b"),
            ("loop/x", "loop/x"),
        ] {
            assert_eq!(resolve(&root.join(path)), root.join(real), "{path}");
        }
    }
}
