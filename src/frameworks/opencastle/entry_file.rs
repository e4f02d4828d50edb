//! `DISPUTES.md` and `AGENT-FAILURES.md`, to which both the lead and the convoy engine add entries.

use std::cell::Cell;
use std::path::Path;

use anyhow::{Context, bail};

use super::convoy_failures::{self, ConvoyFailure};
use super::entries::{self, Entry, EntryKind};
use super::{disputes, edit, failures, markdown};
use crate::files::{self, ChangedPaths, Fault};
use crate::model::{Choice, PartId, Request, RequestId, Time};
use crate::sources::FileProblems;
use crate::sources::cached_file::CachedFile;

/// One of the two files, and what was last read from it.
pub struct EntryFile {
    kind: EntryKind,
    part: PartId,
    pub file: CachedFile<Contents>,
}

/// The entries of a file, by who wrote them.
pub struct Contents {
    lead_entries: Vec<LeadEntry>,
    convoy_failures: Vec<ConvoyFailure>,
}

/// What is kept of a numbered entry between reads.
struct LeadEntry {
    id: RequestId,
    /// `None` once the entry is closed.
    request: Option<Request>,
}

impl EntryFile {
    pub fn new(folder: &Path, kind: EntryKind, part: PartId) -> Self {
        Self {
            kind,
            part,
            file: CachedFile::new(folder.join(kind.file_name())),
        }
    }

    /// Returns whether the file has changed.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths, problems: &mut FileProblems) -> bool {
        self.file.refresh(changed_paths, problems, |text, faults| {
            parse(text, self.kind, self.part, faults)
        })
    }

    fn lead_entries(&self) -> &[LeadEntry] {
        match &self.file.value {
            Some(contents) => &contents.lead_entries,
            None => &[],
        }
    }

    pub fn convoy_failures(&self) -> &[ConvoyFailure] {
        match &self.file.value {
            Some(contents) => &contents.convoy_failures,
            None => &[],
        }
    }

    /// The ids of the lead's entries, open or closed.
    pub fn ids(&self) -> impl Iterator<Item = &RequestId> {
        self.lead_entries().iter().map(|entry| &entry.id)
    }

    pub fn has_entry(&self, id: &RequestId) -> bool {
        self.ids().any(|known| known == id)
    }

    /// A request for each of the lead's open entries.
    pub fn requests(&self) -> Vec<Request> {
        let mut requests = Vec::new();
        for entry in self.lead_entries() {
            if let Some(request) = &entry.request {
                requests.push(Request {
                    stale: self.file.is_unreadable,
                    ..request.clone()
                });
            }
        }
        requests
    }

    /// Writes an answer into the entry, provided that the entry still reads as `seen`.
    ///
    /// Returns the result of calling `inspect` on the entry as it was just before the write.
    pub fn answer<T>(
        &self,
        seen: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
        inspect: impl Fn(&Entry) -> T,
    ) -> anyhow::Result<Option<T>> {
        let inspected = Cell::new(None);
        let with_answer = |bytes: &[u8]| {
            let text = files::decode(bytes);
            let entries = entries::parse(&text, self.kind, &mut Vec::new());
            let Some(entry) = entries.iter().find(|entry| entry.id == seen.id) else {
                bail!("{} is no longer in the file", seen.id);
            };
            let Some(current) = open_request(self.kind, entry, self.part) else {
                bail!("{} has already been settled", seen.id);
            };
            if current.version() != seen.version() {
                bail!("{} has been revised; read it again", seen.id);
            }
            let edit = match self.kind {
                EntryKind::Dispute => disputes::edit_for(entry, choice)?,
                EntryKind::Failure => failures::edit_for(entry, choice),
            };
            inspected.set(Some(inspect(entry)));
            edit::apply(bytes, entry, &edit, note, now)
        };
        let path = self.file.path();
        files::rewrite(path, with_answer)
            .with_context(|| format!("cannot update {}", path.display()))?;
        Ok(inspected.take())
    }
}

fn parse(
    text: &str,
    kind: EntryKind,
    part: PartId,
    faults: &mut Vec<Fault>,
) -> Result<Contents, Fault> {
    markdown::check_line_endings(text)?;
    let mut lead_entries = Vec::new();
    for entry in entries::parse(text, kind, faults) {
        lead_entries.push(LeadEntry {
            request: open_request(kind, &entry, part),
            id: entry.id,
        });
    }
    Ok(Contents {
        lead_entries,
        convoy_failures: convoy_failures::parse(text, kind, faults),
    })
}

/// The entry as a request, or `None` if it no longer needs a person.
fn open_request(kind: EntryKind, entry: &Entry, part: PartId) -> Option<Request> {
    match kind {
        EntryKind::Dispute => disputes::open_request(entry, part),
        EntryKind::Failure => failures::open_request(entry, part),
    }
}
