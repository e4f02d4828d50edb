//! Where the paths in a call really lead.

use std::path::{Component, Path, PathBuf};

use super::event::Event;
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

    let mut paths = named_paths(event);
    if event.is_command() {
        // The system's own links, such as `/bin`, need no warning.
        let starts_in_project =
            |word: &String| Path::new(word).is_relative() || Path::new(word).starts_with(project);
        let command = event.input.text("command").unwrap_or_default();
        paths.extend(words(&command).into_iter().filter(starts_in_project));
    }
    let real_cwd = resolve(cwd);
    let mut detours = Vec::new();
    for path in paths {
        let spelt = real_cwd.join(&path);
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
    for (key, value) in event.input.entries() {
        let key = key.to_ascii_lowercase();
        if NAMES.iter().any(|name| key.contains(name)) {
            let texts = value.list().into_iter().filter_map(|item| item.text());
            paths.extend(texts.map(Into::into));
        }
    }
    paths
}

/// The words of a command that could be paths, with operators and option names cut away.
fn words(command: &str) -> Vec<String> {
    const LONGEST_PATH: usize = 4096;
    let split = shlex::split(command)
        .unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect());
    split
        .iter()
        .flat_map(|word| word.split(['<', '>', ';', '&', '|', '=', '(', ')']))
        .filter(|word| (1..LONGEST_PATH).contains(&word.len()))
        .map(str::to_owned)
        .collect()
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
