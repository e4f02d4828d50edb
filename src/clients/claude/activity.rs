//! What an agent is doing and has done, folded from the rows of its transcript.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::call;
use super::row::{Call, Mail, Row};
use crate::files::Object;
use crate::model::{Change, Proof, Stage, TaskStatus, Text, Time, Tokens, Work, WorkInterval};
use crate::sources::fields::Fields;
use crate::sources::is_bookkeeping;

/// How many calls and remarks are kept to show.
const RECENT: usize = 30;

/// An agent's state as of the last row read.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// Files inside it are named from there.
    pub project: Option<PathBuf>,
    pub last_row: Option<Time>,
    pub mid_turn: bool,
    /// Calls with no result yet.
    pub calls: Vec<Call>,
    pub last_result: Option<Time>,
    /// When the newest call that ran without an error was made.
    pub last_successful_call: Option<Time>,
    pub last_words: Text,
    /// The error from the model's provider with which its last turn ended.
    pub error: Option<Text>,
    pub model: Option<Text>,
    pub cwd: Option<Text>,
    pub work: Arc<Work>,
    /// A reply spans several rows that repeat its usage, so only the last of them counts.
    last_reply: (Option<Text>, Tokens),
}

impl Activity {
    /// The tool and its target.
    pub fn describe(&self, call: &Call) -> Text {
        Text::line(&format!(
            "{} {}",
            call.tool,
            self.shorten(call.target.as_deref().unwrap_or_default())
        ))
    }

    fn shorten<'a>(&self, path: &'a str) -> &'a str {
        self.project
            .as_ref()
            .and_then(|project| Path::new(path).strip_prefix(project).ok()?.to_str())
            .unwrap_or(path)
    }

    pub fn fold(&mut self, mut row: Row, mail: &mut Vec<Mail>, out: &mut Vec<Change>) {
        mail.append(&mut row.mail);
        if row.is_aside {
            let started = self
                .calls
                .iter_mut()
                .filter(|call| Some(&call.id) == row.started.as_ref());
            return started.for_each(|call| call.has_started = true);
        }
        self.record(&row);
        for (id, error) in std::mem::take(&mut row.results) {
            self.conclude(id, error, &row, mail, out);
        }
        self.calls.append(&mut row.calls);
        self.mid_turn = !row.ends_turn || !self.calls.is_empty();
        (self.last_row, self.error) = (Some(row.time), row.words.clone().filter(|_| row.is_error));
        self.cwd = row.cwd.or(self.cwd.take());
        self.last_words = row.words.unwrap_or_else(|| self.last_words.clone());
    }

    fn record(&mut self, row: &Row) {
        let deeds: Vec<Text> = row
            .words
            .iter()
            .cloned()
            .chain(row.calls.iter().map(|call| self.describe(call)))
            .collect();
        let work = Arc::make_mut(&mut self.work);
        work.recent
            .extend(deeds.into_iter().map(|deed| (row.time, deed)));
        work.recent
            .drain(..work.recent.len().saturating_sub(RECENT));
        // Old clients record no stop reason, so a reply that goes on is known only by its next row.
        match work
            .intervals
            .last_mut()
            .filter(|_| self.mid_turn || row.reply.is_some())
        {
            Some(interval) => interval.to = interval.to.max(row.time),
            None => work
                .intervals
                .extend((row.time > Time::default()).then_some(WorkInterval {
                    from: row.time,
                    to: row.time,
                })),
        }
        let Some((id, tokens, model)) = row.reply.clone() else {
            return;
        };
        self.model = model.filter(|_| !row.is_error).or(self.model.take());
        let used = work
            .tokens
            .entry(self.model.clone().unwrap_or_default())
            .or_default();
        if id.is_some() && id == self.last_reply.0 {
            *used = used.combine(self.last_reply.1, u64::saturating_sub);
        } else {
            // A call that was interrupted never gets a result.
            self.calls.clear();
        }
        *used = used.combine(tokens, u64::saturating_add);
        self.last_reply = (id, tokens);
    }

    fn conclude(
        &mut self,
        id: Text,
        error: Option<Text>,
        row: &Row,
        mail: &mut Vec<Mail>,
        out: &mut Vec<Change>,
    ) {
        self.last_result = Some(row.time);
        let call = self
            .calls
            .iter()
            .position(|call| call.id == id)
            .map(|index| self.calls.remove(index));
        if let Some(call) = call.as_ref().filter(|_| error.is_none()) {
            self.last_successful_call = self.last_successful_call.max(Some(call.since));
            self.note_effect(call, row.time, mail);
        }
        // A command that was let run can still fail. One that nobody was asked about proves no decision.
        let (ran, is_routine) = row.ruling.unwrap_or((error.is_none(), false));
        if !is_routine || call.is_some_and(|call| call.tool == "ExitPlanMode") {
            let refusal = || {
                Stage::Failed(
                    format!(
                        "the client refused the call: {}",
                        error.unwrap_or_default().headline()
                    )
                    .into(),
                )
            };
            out.push(Change::Observed(
                Proof::Allowed(id),
                if ran { Stage::Done } else { refusal() },
                row.time,
            ));
        }
    }

    fn note_effect(&mut self, call: &Call, time: Time, mail: &mut Vec<Mail>) {
        if call.tool == "TaskUpdate" {
            let input = Object::parse(&call.input).unwrap_or_default();
            let status = input
                .text("status")
                .and_then(|word| TaskStatus::from_word(&word));
            mail.extend(
                input
                    .label(&["taskId"])
                    .zip(status)
                    .map(|(task, status)| Mail::TaskMoved { task, status, time }),
            );
        } else if let Some(target) = call.target.as_ref().filter(|_| call::is_edit(&call.tool)) {
            let file = Text::from(self.shorten(target));
            if !is_bookkeeping(Path::new(&*file)) {
                Arc::make_mut(&mut self.work).edits.insert(file, time);
            }
        }
    }
}
