//! Writes an answer where its request was raised, and ends the convoy engine.

use anyhow::{Context, bail};

use super::{OpenCastleSource, convoy_failures, disputes, recorded};
use crate::files;
use crate::model::{Choice, Receipt, Request, RequestKind, Time, Updates};
use crate::sources::Source;

/// Who raised a request, and so where its answer is written.
#[derive(Clone, Copy)]
enum RequestOrigin {
    /// A dispute of the lead's, in `DISPUTES.md` or only in a log.
    LeadDispute,
    /// A dead letter of the lead's, in `AGENT-FAILURES.md`.
    LeadFailure,
    /// A dead letter of the convoy engine's, in `convoy.db`.
    ConvoyFailure,
}

impl OpenCastleSource {
    pub(super) fn answer(
        &mut self,
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        let origin = self.origin_of(request)?;
        // The first releases have logs and no `.opencastle` folder.
        let locked = if self.folder.exists() {
            &self.folder
        } else {
            &self.project
        };
        let _lock = files::lock_folder(locked)
            .with_context(|| format!("cannot lock {}", locked.display()))?;
        self.catch_up(now, updates);
        match origin {
            RequestOrigin::LeadDispute => self.answer_dispute(request, choice, note, now),
            RequestOrigin::LeadFailure => {
                self.failures.answer(request, choice, note, now, |_| ())?;
                Ok(recorded(
                    "Saved to AGENT-FAILURES.md. The OpenCastle framework tells the lead to read that file when its session starts or resumes.",
                ))
            }
            RequestOrigin::ConvoyFailure => {
                let database = &mut self.convoy;
                let receipt = convoy_failures::answer(
                    database,
                    &self.project,
                    &request.id,
                    choice,
                    note,
                    now,
                );
                self.report(updates);
                receipt
            }
        }
    }

    pub(super) fn end_engine(
        &mut self,
        now: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        let lock = self
            .convoy
            .value
            .as_ref()
            .and_then(|state| state.lock.as_ref());
        let receipt = lock.context("the engine has gone")?.end(self.convoy.path());
        self.catch_up(now, updates);
        receipt
    }

    /// Looks the request up in what was last read.
    fn origin_of(&self, request: &Request) -> anyhow::Result<RequestOrigin> {
        let state = self.convoy.value.as_ref();
        if request.kind == RequestKind::Dispute {
            // The engine takes no answer to its own disputes, so their route leads nowhere.
            Ok(RequestOrigin::LeadDispute)
        } else if self.failures.has_entry(&request.id) {
            Ok(RequestOrigin::LeadFailure)
        } else if state.is_some_and(|state| state.failure(&request.id).is_some()) {
            Ok(RequestOrigin::ConvoyFailure)
        } else {
            bail!(
                "{} is no longer in AGENT-FAILURES.md or convoy.db",
                request.id
            )
        }
    }

    /// Writes the answer into `DISPUTES.md` if the dispute is there, and appends it to the log.
    fn answer_dispute(
        &self,
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
    ) -> anyhow::Result<Receipt> {
        let logged = self.logs.disputes().get(&request.id).copied();
        let log_path = logged.map(|(_, path)| path);
        let last_record = logged.map(|(dispute, _)| dispute.record.clone());
        let append_to_log = |record| {
            let line = disputes::answered_log_line(record, choice, now);
            self.logs.append(log_path, &line)
        };

        if self.disputes.has_entry(&request.id) {
            let from_entry =
                self.disputes
                    .answer(request, choice, note, now, disputes::log_record)?;
            let caveat = match append_to_log(last_record.or(from_entry).unwrap_or_default()) {
                Ok(()) => {
                    "Saved to DISPUTES.md. The OpenCastle framework tells the lead to read that file when its session starts or resumes."
                }
                Err(_) => "Saved to DISPUTES.md, but OpenCastle's log could not be written.",
            };
            return Ok(recorded(caveat));
        }

        let is_unchanged = self
            .disputes_only_in_log()
            .iter()
            .any(|current| current.version() == request.version());
        let mut record = match last_record {
            Some(record) if is_unchanged => record,
            _ => bail!("{} has been settled or revised", request.id),
        };
        if !note.is_empty() {
            record.insert("resolution".into(), note.into());
        }
        append_to_log(record).context("cannot write to OpenCastle's log")?;
        Ok(recorded(
            "Saved only to OpenCastle's log, which its lead is not instructed to read for decisions.",
        ))
    }
}
