//! Writes a decision into one of the lead's entries, leaving every other byte as it was.

use anyhow::{Context, ensure};
use memchr::memmem;

use super::entries::{Entry, FieldValue};
use crate::model::{Text, Time};

/// What a decision changes in an entry: one field, the entry's row in the index, and a new section.
pub struct EntryEdit<'a> {
    /// The field that says whether the entry is open.
    pub field_name: &'static str,
    /// `None` if the entry lacks that field. The field is then written in the new section.
    pub old_value: Option<FieldValue<'a>>,
    pub new_value: String,
    /// The status to put in the index table.
    pub index_status: &'static str,
    /// The heading under which the decision is added.
    pub section_title: &'static str,
    pub decision: String,
}

/// Returns the file's new bytes. `entry` must have been parsed from `original`.
pub fn apply(
    original: &[u8],
    entry: &Entry,
    edit: &EntryEdit,
    note: &str,
    now: Time,
) -> anyhow::Result<Vec<u8>> {
    // A zero byte means UTF-16, which can be read but not edited byte by byte.
    ensure!(
        !original.contains(&0),
        "it is not UTF-8; save it as UTF-8 and decide again"
    );
    let mut lines: Vec<Vec<u8>> = original
        .split_inclusive(|&byte| byte == b'\n')
        .map(<[u8]>::to_vec)
        .collect();
    let newline = match lines.get(entry.span.start) {
        Some(heading) if heading.ends_with(b"\r\n") => "\r\n",
        _ => "\n",
    };

    // The index only repeats the entry's status, so a row that cannot be updated is left alone.
    if let Some(index_status) = entry.index_status {
        replace_value(&mut lines, index_status, edit.index_status);
    }
    if let Some(old_value) = edit.old_value {
        let was_replaced = replace_value(&mut lines, old_value, &edit.new_value);
        ensure!(
            was_replaced,
            "cannot tell where the status of {} goes",
            entry.id
        );
    }

    let last_line = lines
        .get_mut(entry.span.end - 1)
        .context("the entry ends past the end of the file")?;
    if !last_line.ends_with(b"\n") {
        last_line.extend(newline.bytes());
    }
    let section = decision_section(entry, edit, note, now);
    last_line.extend(section.replace('\n', newline).bytes());
    Ok(lines.concat())
}

/// Replaces a value in its line, and returns whether the value was found there.
fn replace_value(lines: &mut [Vec<u8>], old: FieldValue, new: &str) -> bool {
    let Some(line) = lines.get_mut(old.line_index) else {
        return false;
    };
    if old.text.is_empty() {
        return false;
    }
    // The value is found by counting its earlier occurrences and not by its offset, because bytes
    // that are not UTF-8 have another length once they are decoded.
    let earlier_occurrences = old.before.matches(old.text).count();
    let Some(start) = memmem::find_iter(line, old.text.as_bytes()).nth(earlier_occurrences) else {
        return false;
    };
    line.splice(start..start + old.text.len(), new.bytes());
    true
}

fn decision_section(entry: &Entry, edit: &EntryEdit, note: &str, now: Time) -> String {
    let hashes = "#".repeat((entry.level + 1).min(6));
    let mut section = format!("\n{hashes} {}\n\n", edit.section_title);
    if edit.old_value.is_none() {
        section += &format!("- **{}:** {}\n", edit.field_name, edit.new_value);
    }
    section += &format!("- **Decision:** {}\n", edit.decision);
    section += &format!(
        "- **Decided by:** human, through wavedeck, at {}\n",
        now.rfc3339()
    );
    if !note.is_empty() {
        section += "\n";
        for line in Text::new(note).lines() {
            section += &format!("> {}\n", escape_markdown(line));
        }
    }
    section
}

/// Escapes what a model or a line-based reader could take for a heading, a table row, a fence or
/// one of the convoy engine's markers.
pub fn escape_markdown(line: &str) -> String {
    let line = line
        .replace('|', "\\|")
        .replace("<!--", "&lt;!--")
        .replace("-->", "--&gt;")
        .replace("```", "\\`\\`\\`");
    if line.trim_start().starts_with('#') || line.contains("##") {
        line.replace('#', "\\#")
    } else {
        line
    }
}
