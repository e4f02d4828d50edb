//! Follows one of the lead's logs. Its records are indexed as messages, and they also give the
//! team's agents, review gates and disputes.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::delegations::{Delegation, Delegations};
use super::disputes::DisputeRecord;
use super::entries::{CLOSED_WORDS, EntryKind};
use super::gates::{GateKind, GateResults, Verdict};
use super::messages::{self, RecordKind};
use super::roster::Roster;
use super::{SYSTEM, names};
use crate::files::{Fault, Follower, LogRecord, Object};
use crate::model::{
    AgentName, Digest, LogFile, MessageKey, PartId, Request, RequestId, RequestKind, Route,
    Snapshot, TeamInfo, Text, Time, Updates,
};
use crate::sources::FileProblems;
use crate::sources::fields::Fields;

/// One log, and what its records have said so far.
pub struct EventLog {
    pub id: PartId,
    /// The log's part, as it was when the log was last read to its end.
    snapshot: Snapshot,
    problems: FileProblems,
    follower: Follower,
    roster: Roster,
    pub gate_results: GateResults,
    pub delegations: Delegations,
    /// The last record of each dispute, by the dispute's id.
    pub disputes: IndexMap<RequestId, LoggedDispute>,
    /// The latest time in any record so far. Messages are indexed by it, so that they stay in file
    /// order whatever their records say.
    latest_time: Time,
    /// Whether the store has been told to start an index for this log.
    is_announced: bool,
    pub has_backlog: bool,
}

/// One `dispute` record.
pub struct LoggedDispute {
    id: RequestId,
    pub record: DisputeRecord,
    pub time: Option<Time>,
    /// `None` if the record closes the dispute. The caller sets the route when it shows the request.
    pub request: Option<Request>,
}

/// What is kept of one record. The record's text stays on disk until it is shown.
struct ParsedRecord {
    time: Option<Time>,
    /// Set if the record has a time that cannot be read.
    time_fault: Option<Fault>,
    agent: Option<AgentName>,
    model: Option<Text>,
    verdict: Option<Verdict>,
    dispute: Option<Box<LoggedDispute>>,
    delegation: Option<Box<Delegation>>,
}

impl ParsedRecord {
    fn new(record: &Object) -> Self {
        let mut faults = Vec::new();
        let time = record.checked_time(&["timestamp", "ts"], &mut faults);
        let mut verdict = None;
        let mut dispute = None;
        let mut delegation = None;
        match RecordKind::of(record) {
            RecordKind::Review => verdict = Verdict::from_log_record(GateKind::FastReview, record),
            RecordKind::Panel => verdict = Verdict::from_log_record(GateKind::Panel, record),
            RecordKind::Dispute => dispute = LoggedDispute::new(record, time).map(Box::new),
            RecordKind::Delegation => delegation = Delegation::new(record).map(Box::new),
            RecordKind::Other => {}
        }
        Self {
            time,
            time_fault: faults.pop(),
            agent: messages::agent(record),
            model: messages::model(record),
            verdict,
            dispute,
            delegation,
        }
    }
}

impl LoggedDispute {
    fn new(record: &Object, time: Option<Time>) -> Option<Self> {
        let written_id = record.line(&["dispute_id"])?;
        let id = match EntryKind::Dispute.split_id(&written_id) {
            Some((id, rest)) => format!("{id}{rest}").into(),
            None => RequestId::from(written_id),
        };
        let status = record.text("status").unwrap_or_default();
        let request = if CLOSED_WORDS.contains(&&*status.trim().to_lowercase()) {
            None
        } else {
            Some(dispute_request(&id, record, time))
        };
        let mut fields = DisputeRecord::new();
        for (key, value) in record.entries() {
            if let Ok(value) = serde_json::from_str(value.raw()) {
                fields.insert(key.to_owned(), value);
            }
        }
        Some(Self {
            id,
            record: fields,
            time,
            request,
        })
    }
}

/// The request to show for a pending dispute if `DISPUTES.md` has no entry for it.
fn dispute_request(id: &RequestId, record: &Object, time: Option<Time>) -> Request {
    let mut body =
        String::from("The lead logged this dispute, but DISPUTES.md has no entry for it.\n\n");
    for (key, value) in record.entries() {
        let value = Text::line(value.text().as_deref().unwrap_or(value.raw()));
        body += &format!("- **{key}:** {value}\n");
    }
    let title = record
        .line(&["title", "description", "trigger"])
        .unwrap_or_else(|| id.to_text());
    let kind = RequestKind::Dispute;
    Request {
        from: messages::agent(record),
        task: messages::tracker_issue(record).map(|issue| names::task_id(&issue)),
        since: time,
        is_known_by_id: true,
        ..Request::new(id.clone(), kind, title, body.into(), Route::Lead)
    }
}

impl EventLog {
    pub fn new(path: PathBuf, info: TeamInfo) -> Self {
        let id = PartId(Digest::of([SYSTEM.0, &path.to_string_lossy()]));
        Self {
            id,
            snapshot: Snapshot::new(info),
            problems: FileProblems::default(),
            follower: Follower::new(path),
            roster: Roster::new(id),
            gate_results: GateResults::default(),
            delegations: Delegations::default(),
            disputes: IndexMap::new(),
            latest_time: Time::default(),
            is_announced: false,
            has_backlog: true,
        }
    }

    pub fn bytes_read(&self) -> u64 {
        self.follower.offset()
    }

    pub fn path(&self) -> &Path {
        self.follower.path()
    }

    /// Reads one slice of the log. A failure to read becomes the log's problem.
    pub fn advance(&mut self, updates: &mut Updates) {
        if let Err(error) = self.read_slice(updates) {
            self.has_backlog = false;
            self.problems
                .set(self.follower.path(), [error.into()], self.is_announced);
        }
        self.snapshot.problems = self.problems.to_vec();
        updates.set_snapshot(self.id, self.snapshot.clone());
    }

    fn read_slice(&mut self, updates: &mut Updates) -> io::Result<()> {
        let mut keys = Vec::new();
        let progress = self.follower.advance_checked(
            |record| Ok(ParsedRecord::new(record)),
            |LogRecord { offset, record }| {
                if let Some(agent) = &record.agent {
                    self.roster.add(agent, record.time, record.model);
                }
                if let Some(verdict) = record.verdict {
                    self.gate_results.add(verdict);
                }
                if let Some(dispute) = record.dispute {
                    self.disputes.insert(dispute.id.clone(), *dispute);
                }
                if let Some(delegation) = record.delegation {
                    self.delegations.add(*delegation);
                }
                self.latest_time = self.latest_time.max(record.time.unwrap_or_default());
                keys.push(MessageKey {
                    time: self.latest_time,
                    place: offset,
                });
                record.time_fault
            },
        )?;
        if progress.restarted {
            self.forget_records();
        }
        if !self.is_announced {
            self.is_announced = true;
            updates.start_log(
                self.id,
                LogFile {
                    is_archive: false,
                    path: self.path().to_owned(),
                    decode: messages::from_log_line,
                },
            );
        }
        updates.extend_log(self.id, keys, progress.end);
        if let Some(faults) = progress.faults {
            self.problems.set(self.follower.path(), faults, false);
        }
        self.has_backlog = progress.more;
        // Gates wait for the end of the log, because a review that failed near the start has most
        // likely passed further on.
        if !self.has_backlog {
            self.follower.free_buffer();
            self.snapshot.members = self.roster.members();
            self.snapshot.gates = self.gate_results.gates(self.id, &Route::Lead, None);
        }
        Ok(())
    }

    /// Drops all that was read, because the file has been replaced.
    fn forget_records(&mut self) {
        self.roster = Roster::new(self.id);
        self.gate_results = GateResults::default();
        self.delegations = Delegations::default();
        self.disputes = IndexMap::new();
        self.latest_time = Time::default();
        self.is_announced = false;
    }
}
