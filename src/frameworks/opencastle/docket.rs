//! `DISPUTES.md` or `AGENT-FAILURES.md`: one file with two writers.

use std::path::Path;

use anyhow::{Context, bail};

use super::entries::{self, Entry, Series};
use super::stalls::{self, Stall};
use super::{disputes, edit, failures, outline};
use crate::files::{self, ChangedPaths};
use crate::model::{Change, Choice, Request, TeamId, Text, Time};
use crate::sources::cached_file::CachedFile;

pub struct Docket {
    series: Series,
    team: TeamId,
    pub file: CachedFile<Contents>,
}

pub struct Contents {
    /// The lead's entries, each with its request while it is open.
    pub entries: Vec<(Text, Option<Request>)>,
    /// The engine's entries.
    pub stalls: Vec<Stall>,
}

impl Docket {
    pub fn new(folder: &Path, series: Series, team: TeamId) -> Self {
        Self {
            series,
            team,
            file: CachedFile::new(folder.join(series.file_name())),
        }
    }

    pub fn refresh(&mut self, changed_paths: &ChangedPaths, out: &mut Vec<Change>) -> bool {
        let Self {
            series,
            team,
            ref mut file,
        } = *self;
        file.refresh(changed_paths, out, |text, faults| {
            outline::check(text)?;
            let entries = entries::parse(text, series, faults);
            let entries = entries
                .iter()
                .map(|entry| (entry.id.clone(), request(series, entry, team)))
                .collect();
            Ok(Contents {
                entries,
                stalls: stalls::parse(text, series),
            })
        })
    }

    pub fn entries(&self) -> &[(Text, Option<Request>)] {
        self.file
            .value
            .as_ref()
            .map_or(&[], |contents| &contents.entries)
    }

    pub fn has(&self, id: &Text) -> bool {
        self.entries().iter().any(|(own, _)| own == id)
    }

    pub fn requests(&self) -> impl Iterator<Item = Request> {
        let open = self
            .entries()
            .iter()
            .filter_map(|(_, request)| request.clone());
        open.map(|request| Request {
            stale: self.file.is_unreadable,
            ..request
        })
    }

    pub fn stalls(&self) -> &[Stall] {
        self.file
            .value
            .as_ref()
            .map_or(&[], |contents| &contents.stalls)
    }

    /// Writes an answer if the entry is still as it was read, and gives what `take` makes of the entry.
    pub fn answer<T>(
        &self,
        seen: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
        take: impl Fn(&Entry) -> T,
    ) -> anyhow::Result<Option<T>> {
        let taken = std::cell::Cell::new(None);
        let settle = |bytes: &[u8]| {
            let text = files::decode(bytes);
            let entries = entries::parse(&text, self.series, &mut Vec::new());
            let entry = entries.iter().find(|entry| entry.id == seen.id);
            let entry = entry.with_context(|| format!("{} is no longer in the file", seen.id))?;
            let edit = match request(self.series, entry, self.team) {
                None => bail!("{} has already been settled", seen.id),
                Some(now) if now.version() != seen.version() => {
                    bail!("{} has been revised; read it again", seen.id)
                }
                Some(_) if self.series == Series::Disputes => disputes::settle(entry, choice)?,
                Some(_) => failures::settle(entry, choice),
            };
            taken.set(Some(take(entry)));
            edit::apply(bytes, entry, edit, note, now)
        };
        let path = self.file.path();
        files::rewrite(path, settle)
            .with_context(|| format!("cannot update {}", path.display()))?;
        Ok(taken.take())
    }
}

fn request(series: Series, entry: &Entry, team: TeamId) -> Option<Request> {
    match series {
        Series::Disputes => disputes::request(entry, team),
        Series::Failures => failures::request(entry, team),
    }
}
