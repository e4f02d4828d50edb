//! Writes a decision into one of the lead's entries, leaving every other byte as it was.

use anyhow::{Context, ensure};
use memchr::memmem;

use super::entries::{Entry, Spot};
use crate::model::{Text, Time};

pub struct Edit<'a> {
    /// Where the field that says whether the entry is open has its value, if the entry has one.
    pub spot: Option<Spot<'a>>,
    pub field: &'static str,
    pub value: String,
    pub in_index: &'static str,
    /// The heading under which the decision is added.
    pub section: &'static str,
    pub decision: String,
}

pub fn apply(
    original: &[u8],
    entry: &Entry,
    edit: Edit,
    note: &str,
    now: Time,
) -> anyhow::Result<Vec<u8>> {
    ensure!(
        !original.contains(&0),
        "it is not UTF-8; save it as UTF-8 and decide again"
    );
    let mut lines: Vec<Vec<u8>> = original
        .split_inclusive(|&byte| byte == b'\n')
        .map(<[u8]>::to_vec)
        .collect();
    let newline = if lines
        .get(entry.span.start)
        .is_some_and(|line| line.ends_with(b"\r\n"))
    {
        "\r\n"
    } else {
        "\n"
    };

    let mut set = |Spot {
                       line,
                       before,
                       value,
                   },
                   new: &str| {
        // Counted, not measured: bytes that are not UTF-8 have another length once decoded.
        let line = lines.get_mut(line).filter(|_| !value.is_empty())?;
        let at = memmem::find_iter(line, value.as_bytes()).nth(before.matches(value).count())?;
        line.splice(at..at + value.len(), new.bytes());
        Some(())
    };
    let Edit {
        spot,
        field,
        value,
        in_index,
        section,
        decision,
    } = edit;
    entry.index_row.and_then(|row| set(row, in_index));
    ensure!(
        spot.is_none_or(|spot| set(spot, &value).is_some()),
        "cannot tell where the status of {} goes",
        entry.id
    );

    let mut section = format!("\n{} {section}\n\n", "#".repeat((entry.level + 1).min(6)));
    if spot.is_none() {
        section += &format!("- **{field}:** {value}\n");
    }
    section += &format!(
        "- **Decision:** {decision}\n- **Decided by:** human, through wavedeck, at {}\n",
        now.rfc3339()
    );
    if !note.is_empty() {
        section += "\n";
        Text::new(note)
            .lines()
            .for_each(|line| section += &format!("> {}\n", inert(line)));
    }

    let last = lines
        .get_mut(entry.span.end - 1)
        .context("the entry ends past the end of the file")?;
    if !last.ends_with(b"\n") {
        last.extend(newline.bytes());
    }
    last.extend(section.replace('\n', newline).bytes());
    Ok(lines.concat())
}

/// Escapes what a model or a line-based reader could take for a heading, a row or a marker.
pub fn inert(line: &str) -> String {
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
