//! Paths as they are shown.

use std::borrow::Cow;
use std::path::Path;

/// A path as it is from the project, if it is inside the project.
pub fn path_in_project<'a>(project: Option<&Path>, path: &'a Path) -> Cow<'a, str> {
    match project.map(|project| path.strip_prefix(project)) {
        Some(Ok(inside)) if !inside.as_os_str().is_empty() => inside.to_string_lossy(),
        _ => path.to_string_lossy(),
    }
}
