//! The changes as transcripts record them, which stand in when git cannot be used.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::real_path;
use crate::insight;
use crate::model::{ChangedFile, Digest, FileStatus, Hunk, LineKind, RecordedEdit, Remark, Team};
use crate::systems;

/// Each edited file, with the hunks of one edit after another.
pub fn files(team: &Team, project: &Path) -> Vec<ChangedFile> {
    let mut files = Vec::new();
    for (location, edits) in edits_by_file(team, project) {
        let status = match edits.first() {
            Some(first) if first.creates_file => FileStatus::Added,
            _ => FileStatus::Modified,
        };
        let patches = edits.iter().flat_map(|edit| &edit.hunks);
        let version = Digest::of(
            patches
                .clone()
                .flat_map(|hunk| &hunk.lines)
                .map(String::as_str),
        );
        let relative = location
            .strip_prefix(project)
            .unwrap_or(&location)
            .to_owned();
        let mut file = ChangedFile::new(relative, location, status, version);
        for patch in patches {
            let hunk = Hunk::from_patch(patch.old_start, patch.new_start, &patch.lines);
            file.added += hunk.count(LineKind::Added);
            file.removed += hunk.count(LineKind::Removed);
            file.hunks.push(Arc::new(hunk));
        }
        if edits.is_empty() {
            file.remarks.push(Remark::NoPatch);
        }
        files.push(file);
    }
    files
}

/// Writes each edit as a patch of its own. `git apply` takes them one after another.
pub fn write_patch(
    team: &Team,
    project: &Path,
    wanted: &HashSet<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (location, edits) in edits_by_file(team, project) {
        let Ok(path) = location.strip_prefix(project) else {
            continue;
        };
        if !wanted.contains(location.as_path()) {
            continue;
        }
        let old_name = quoted_name("a", path);
        let new_name = quoted_name("b", path);
        for edit in edits.iter().filter(|edit| !edit.hunks.is_empty()) {
            let old_name = if edit.creates_file {
                "/dev/null"
            } else {
                &old_name
            };
            writeln!(out, "--- {old_name}\n+++ {new_name}")?;
            for hunk in &edit.hunks {
                let range = |start: u32, other_sign: char| {
                    let is_own = |line: &&String| !line.starts_with([other_sign, '\\']);
                    format!("{start},{}", hunk.lines.iter().filter(is_own).count())
                };
                let old = range(hunk.old_start, '+');
                let new = range(hunk.new_start, '-');
                writeln!(out, "@@ -{old} +{new} @@\n{}", hunk.lines.join("\n"))?;
            }
        }
    }
    Ok(())
}

/// A name as a patch has it: in quotes, with octal escapes, if it has anything but plain letters.
fn quoted_name(prefix: &str, path: &Path) -> String {
    let name = format!("{prefix}/{}", path.display());
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
    if name.bytes().all(is_plain) {
        return name;
    }
    let mut quoted = String::new();
    for byte in name.bytes() {
        if is_plain(byte) || byte == b' ' {
            quoted.push(byte.into());
        } else {
            quoted += &format!("\\{byte:03o}");
        }
    }
    format!("\"{quoted}\"")
}

/// Every file that the team is known to have edited, with the patches that are still on disk, the
/// oldest first.
fn edits_by_file(team: &Team, project: &Path) -> BTreeMap<PathBuf, Vec<RecordedEdit>> {
    let mut by_file = BTreeMap::<PathBuf, Vec<RecordedEdit>>::new();
    for file in insight::authorship(team).keys() {
        by_file.insert(real_path(&project.join(file.as_str())), Vec::new());
    }
    let mut edits = Vec::new();
    for agent in team.members.iter().flat_map(|member| member.tree()) {
        for transcript in &agent.transcripts {
            edits.extend(systems::recorded_edits(transcript));
        }
    }
    edits.sort_by_key(|edit| edit.time);
    // A resumed or forked conversation repeats rows of the one before it.
    let mut seen = HashSet::default();
    for edit in edits {
        if let Some(of_file) = by_file.get_mut(&real_path(&project.join(&edit.file)))
            && seen.insert(edit.call.clone())
        {
            of_file.push(edit);
        }
    }
    by_file
}
