//! Takes this machine's absolute paths out of text that is to be published.

use std::path::{Path, PathBuf};

pub struct PrivatePaths {
    /// The project's folder, under each name that it has, the longest first.
    project: Vec<String>,
    home: Vec<String>,
}

impl PrivatePaths {
    pub fn new(project: &Path, home: &Path) -> Self {
        Self {
            project: names_of(project),
            home: names_of(home),
        }
    }

    /// A path in the project becomes relative, and any other keeps only its last part. What merely
    /// looks like a path, such as the `/api/cart` of an endpoint, is left as it is.
    pub fn hide(&self, text: &str) -> String {
        let mut hidden = String::new();
        let mut rest = text;
        while let Some(slash) = rest.find('/') {
            hidden += &rest[..slash];
            rest = &rest[slash..];
            let after_project = strip_folder(rest, &self.project);
            let after_home = strip_folder(rest, &self.home);
            // A flag such as `-I` can come right before a path, so these two count anywhere, unless
            // they are as short as the end of a relative path.
            let starts_word = !hidden.ends_with(is_part_of_name);
            let counts =
                |after: &&str| starts_word || rest[1..rest.len() - after.len()].contains('/');
            if let Some(after) = after_project.filter(counts) {
                rest = after.strip_prefix('/').unwrap_or_else(|| {
                    hidden.push('.');
                    after
                });
            } else if let Some(after) = after_home.filter(counts) {
                rest = push_last_part(&mut hidden, after);
            } else if starts_word && is_on_this_machine(rest) {
                rest = push_last_part(&mut hidden, rest);
            } else {
                hidden.push('/');
                rest = &rest[1..];
            }
        }
        hidden + rest
    }
}

fn names_of(folder: &Path) -> Vec<String> {
    let names = [Some(folder.to_owned()), folder.canonicalize().ok()];
    let is_below_root = |name: &PathBuf| name.parent().is_some();
    let mut names: Vec<String> = names
        .into_iter()
        .flatten()
        .filter(is_below_root)
        .map(|name| name.to_string_lossy().trim_end_matches('/').to_owned())
        .collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names
}

fn is_part_of_name(c: char) -> bool {
    c.is_alphanumeric() || "._-~+@%".contains(c)
}

/// The text after a folder's name, if it starts with the whole of one of these.
fn strip_folder<'a>(text: &'a str, names: &[String]) -> Option<&'a str> {
    let mut rests = names.iter().filter_map(|name| text.strip_prefix(name));
    rests.find(|rest| !rest.trim_start_matches('.').starts_with(is_part_of_name))
}

/// Splits a text after the path that it starts with.
fn split_path(text: &str) -> (&str, &str) {
    let end = text.find(|c| c != '/' && !is_part_of_name(c));
    text.split_at(end.unwrap_or(text.len()))
}

/// Whether the text starts with a path into one of the folders at this machine's root.
fn is_on_this_machine(text: &str) -> bool {
    let (path, _) = split_path(text);
    path[1..].split_once('/').is_some_and(|(top, _)| {
        top.starts_with(char::is_alphanumeric) && Path::new("/").join(top).is_dir()
    })
}

/// Adds the last part of the path that `text` starts with, and returns what follows the path.
fn push_last_part<'a>(hidden: &mut String, text: &'a str) -> &'a str {
    let (path, rest) = split_path(text);
    hidden.push('…');
    *hidden += &path[path.rfind('/').unwrap_or(0)..];
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machines_paths_are_hidden() {
        let paths = PrivatePaths::new("/people/ada l/shop".as_ref(), "/people/ada l".as_ref());
        for (text, hidden) in [
            ("edit /people/ada l/shop/src/a.rs:3", "edit src/a.rs:3"),
            ("cd '/people/ada l/shop' && ls", "cd '.' && ls"),
            ("cc -I/people/ada l/shop/include", "cc -Iinclude"),
            ("see /people/ada l/shop2/notes.md.", "see …/notes.md."),
            ("in /people/ada l, or `/usr/ada/x`", "in …, or `…/x`"),
            ("file:///usr/ada/x", "file://…/x"),
            ("GET /api/cart and src/usr/x", "GET /api/cart and src/usr/x"),
            (
                "https://a.example/usr/x 1/2 /",
                "https://a.example/usr/x 1/2 /",
            ),
        ] {
            assert_eq!(paths.hide(text), hidden);
        }
    }
}
