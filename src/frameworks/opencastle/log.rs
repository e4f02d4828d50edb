//! Follows one of the lead's logs: indexes its records, and folds them into agents, gates and disputes.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::SYSTEM;
use super::entries::{CLOSED, Series};
use super::record::{self, Kind};
use super::roster::{self, Roster};
use super::verdicts::{Stream, Verdict, Verdicts};
use crate::files::{Follower, Item, Object};
use crate::model::{
    Change, Digest, LogFile, MessageKey, Request, RequestKind, Route, Snapshot, TeamId, Text, Time,
};
use crate::sources::fields::{Fields, problems};

/// The one log of current releases, and then the five of the first ones.
pub const NAMES: [&str; 6] = [
    "events",
    "disputes",
    "reviews",
    "panels",
    "delegations",
    "sessions",
];

pub struct Log {
    pub id: TeamId,
    follower: Follower,
    roster: Roster,
    verdicts: Verdicts,
    /// The last record of each.
    pub disputes: IndexMap<Text, Dispute>,
    /// The time of the last index entry. Entries never go back in time, whatever their records say.
    clock: Time,
    is_begun: bool,
    /// There is something to read.
    pub is_behind: bool,
}

pub struct Dispute {
    pub record: Map<String, Value>,
    pub time: Option<Time>,
    /// While it is pending. Its route is set by whoever shows it.
    pub request: Option<Request>,
}

struct Record {
    time: Option<Time>,
    agent: Option<Text>,
    model: Option<Text>,
    verdict: Option<Verdict>,
    dispute: Option<Box<(Text, Dispute)>>,
}

impl Record {
    fn read(record: &Object) -> Self {
        let (kind, time) = (Kind::of(record), record.time(&["timestamp", "ts"]));
        let verdict = match kind {
            Kind::Review => Verdict::of_record(Stream::FastReview, record),
            Kind::Panel => Verdict::of_record(Stream::Panel, record),
            _ => None,
        };
        let dispute = (kind == Kind::Dispute)
            .then(|| dispute(record, time))
            .flatten()
            .map(Box::new);
        Self {
            time,
            agent: record::agent(record),
            model: record::model(record),
            verdict,
            dispute,
        }
    }
}

fn dispute(record: &Object, time: Option<Time>) -> Option<(Text, Dispute)> {
    let written = record.label(&["dispute_id"])?;
    let id = Series::Disputes
        .split_id(&written)
        .map_or(written.clone(), |(id, rest)| format!("{id}{rest}").into());
    let is_open = !record
        .text("status")
        .is_some_and(|status| CLOSED.contains(&&*status.trim().to_lowercase()));
    let request = is_open.then(|| {
        let fields = record.entries().map(|(key, value)| {
            format!(
                "- **{key}:** {}\n",
                Text::line(value.text().as_deref().unwrap_or(value.raw()))
            )
        });
        let body = format!(
            "The lead logged this dispute, but DISPUTES.md has no entry for it.\n\n{}",
            fields.collect::<String>()
        );
        let title = record
            .label(&["title", "description", "trigger"])
            .unwrap_or_else(|| id.clone());
        Request {
            from: record::agent(record),
            task: record
                .label(&["tracker_issue", "linear_issue"])
                .map(|issue| roster::task_id(&issue)),
            since: time,
            ..Request::new(
                id.clone(),
                RequestKind::Dispute,
                title,
                body.into(),
                Route::Lead,
            )
        }
    });
    let fields = record
        .entries()
        .filter_map(|(key, value)| Some((key.to_owned(), serde_json::from_str(value.raw()).ok()?)));
    Some((
        id,
        Dispute {
            record: fields.collect(),
            time,
            request,
        },
    ))
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        let id = TeamId(Digest::of([SYSTEM.0, &path.to_string_lossy()]));
        Self {
            id,
            follower: Follower::new(path),
            roster: Roster::new(id),
            verdicts: Verdicts::default(),
            disputes: IndexMap::new(),
            clock: Time::default(),
            is_begun: false,
            is_behind: true,
        }
    }

    pub fn path(&self) -> &Path {
        self.follower.path()
    }

    /// Reads one slice.
    pub fn advance(&mut self, out: &mut Vec<Change>) {
        if let Err(error) = self.read(out) {
            self.is_behind = false;
            out.push(problems(self.path(), [error.into()], self.is_begun));
        }
    }

    fn read(&mut self, out: &mut Vec<Change>) -> io::Result<()> {
        let mut keys = Vec::new();
        let progress = self.follower.advance(
            |record| Ok(Record::read(record)),
            |Item { offset, record }| {
                if let Some(agent) = &record.agent {
                    self.roster.see(agent, record.time, record.model);
                }
                self.verdicts.extend(record.verdict);
                self.disputes.extend(record.dispute.map(|dispute| *dispute));
                self.clock = self.clock.max(record.time.unwrap_or_default());
                keys.push(MessageKey {
                    time: self.clock,
                    place: offset,
                });
            },
        )?;
        if progress.restarted {
            (self.roster, self.verdicts) = (Roster::new(self.id), Verdicts::default());
            (self.disputes, self.clock, self.is_begun) = Default::default();
        }
        if !std::mem::replace(&mut self.is_begun, true) {
            out.push(Change::Log(LogFile {
                is_archive: false,
                added_words: None,
                path: self.path().to_owned(),
                decode: record::decode,
            }));
        }

        out.push(Change::Logged {
            keys,
            end: progress.end,
        });
        out.extend(
            progress
                .faults
                .map(|faults| problems(self.path(), faults, false)),
        );
        self.is_behind = progress.more;
        // A failure near the start of a long log has most likely been mended further on.
        if !self.is_behind {
            self.follower.rest();
            let gates = self.verdicts.gates(self.id, &Route::Lead).collect();
            out.push(Change::Snapshot(Box::new(Snapshot {
                members: self.roster.members(),
                gates,
                ..Snapshot::default()
            })));
        }
        Ok(())
    }
}
