//! Tasks on which the convoy engine gave up: its own disputes and dead letters.
//!
//! Their truth is `convoy.db`. The Markdown is a copy that the engine never reads or updates.

use std::path::Path;

use anyhow::{Context, ensure};
use foldhash::HashMap;

use super::entries::{CLOSED, Series};
use super::outline::{self, Line};
use super::{convoy, roster};
use crate::files::{self, Database, Program};
use crate::model::{Choice, Receipt, Request, RequestKind, Route, Stage, TeamId, Text, Time};

pub const COMMAND: &str = "opencastle";
/// The schema of the releases that have `convoy resume`, in which the dead-letter flags may be gone.
const LATER_SCHEMA: i64 = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Stall {
    pub series: Series,
    pub id: Text,
    pub task: Text,
    pub agent: Option<Text>,
    /// The type of a failure.
    pub cause: Option<Text>,
    pub attempts: Option<Text>,
    pub time: Option<Time>,
    /// The error, or the reviewers' reasons.
    pub detail: Text,
    pub is_open: bool,
    /// Its task is among those shown.
    pub is_current: bool,
}

/// Reads only the first table after each marker, since the text below it may hold anything.
pub fn parse(text: &str, series: Series) -> Vec<Stall> {
    let lines = outline::lines(text);
    let stall = |stretch: &[Line]| {
        let (_, id) = outline::marker(stretch[0].text).filter(|&(own, _)| own == series)?;
        let own = &stretch[..stretch
            .iter()
            .take_while(|line| series.heading(line).is_none())
            .count()];
        let rest = &own[own
            .iter()
            .take_while(|line| line.cells().is_empty())
            .count()..];
        let (table, below) = rest.split_at(
            rest.iter()
                .take_while(|line| !line.cells().is_empty())
                .count(),
        );
        let field = |name: &str| {
            let (_, value) = table
                .iter()
                .filter_map(Line::field)
                .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(Text::line(value))
        };
        let below = below
            .iter()
            .skip_while(|line| line.text.trim().is_empty())
            .skip(1);
        let detail = below.map(|line| line.text).collect::<Vec<_>>().join("\n");
        let unfenced = detail
            .trim()
            .strip_prefix("```\n")
            .and_then(|inner| inner.strip_suffix("```"));
        Some(Stall {
            series,
            id: Text::line(id),
            task: field("task").unwrap_or_else(|| Text::line(id)),
            agent: field("agent"),
            cause: field("type"),
            attempts: field("attempts").or_else(|| field("panel attempts")),
            time: field("date").and_then(|date| crate::sources::fields::local_time(&date)),
            detail: unfenced.unwrap_or(&detail).trim().into(),
            is_open: !field("status")
                .is_some_and(|status| CLOSED.contains(&&*status.to_lowercase())),
            is_current: false,
        })
    };
    lines
        .chunk_by(|_, next| outline::marker(next.text).is_none())
        .filter_map(stall)
        .collect()
}

/// What can be done about a stall from here.
pub struct Impact<'a> {
    pub team: TeamId,
    pub database: &'a Database<convoy::State>,
    pub command: Option<&'a Program>,
}

impl Impact<'_> {
    /// `written` are the Markdown's entries, which stand alone only when there is no database.
    pub fn requests<'a>(&self, written: impl Iterator<Item = &'a Stall>) -> Vec<Request> {
        let Some(state) = &self.database.value else {
            return written
                .filter(|stall| stall.is_open)
                .map(|stall| self.request(stall))
                .collect();
        };
        // The database lacks a dispute's reasons, and has no way to drop a dispute.
        let disputes: HashMap<&Text, &Stall> = written
            .filter(|stall| stall.series == Series::Disputes)
            .map(|stall| (&stall.id, stall))
            .collect();
        let request = |stall: &Stall| match disputes.get(&stall.id) {
            Some(&written) => written.is_open.then(|| {
                self.request(&Stall {
                    is_current: stall.is_current,
                    ..written.clone()
                })
            }),
            None => stall.is_open.then(|| self.request(stall)),
        };
        state.stalls.iter().filter_map(request).collect()
    }

    fn is_later_release(&self) -> bool {
        self.database
            .value
            .as_ref()
            .is_some_and(|state| state.schema >= LATER_SCHEMA)
    }

    fn route(&self, stall: &Stall) -> Route {
        Route::Nowhere(match stall.series {
            Series::Disputes => {
                "the convoy engine takes no answer to a dispute; its details give the command that reruns the task"
            }
            _ if self.database.value.is_none() => {
                "the convoy engine keeps it in convoy.db, which cannot be read here"
            }
            _ if self.is_later_release() => {
                "this release of OpenCastle may have no command for one dead letter; its details say what to run"
            }
            // Anything else might be taken for a flag.
            _ if !stall.id.starts_with("dlq-") => "its id is not one that the convoy engine gives",
            _ if self.command.is_none() => {
                "opencastle is not installed outside this project; its details give the command to run"
            }
            _ => return Route::Files(self.team),
        })
    }

    fn advice(&self, stall: &Stall) -> String {
        let line = |arguments: &[&str]| format!("`{}`", files::command_line(COMMAND, arguments));
        let mut advice = match stall.series {
            Series::Disputes => format!(
                "To rerun the task, run {} in the project. To drop the dispute, set its Status in DISPUTES.md to Closed.",
                line(&["run", "--retry-failed", &stall.task])
            ),
            Series::Failures => format!(
                "To retry it, run {} and then `{COMMAND} run --resume` in the project. To dismiss it, run {}.",
                line(&arguments(&stall.id, &Choice::Retry, "")),
                line(&arguments(&stall.id, &Choice::Dismiss, "REASON"))
            ),
        };
        if self.is_later_release() {
            advice += &format!(
                " Where those flags are gone, `{COMMAND} convoy resume` reruns every unfinished task."
            );
        }
        advice
    }

    fn request(&self, stall: &Stall) -> Request {
        let Stall { task, detail, .. } = stall;
        let (kind, title) = match (stall.series, &stall.cause) {
            (Series::Disputes, _) => (
                RequestKind::Dispute,
                format!("The review panel blocks {task}"),
            ),
            (Series::Failures, Some(cause)) => {
                (RequestKind::Failure, format!("{task} failed: {cause}"))
            }
            (Series::Failures, None) => (RequestKind::Failure, format!("{task} failed")),
        };
        let route = self.route(stall);
        // Indented, the text cannot close its own block.
        let mut body = vec![
            detail
                .lines()
                .map(|line| format!("    {line}"))
                .collect::<Vec<_>>()
                .join("\n"),
        ];
        body.extend(
            stall
                .attempts
                .iter()
                .map(|attempts| format!("**Attempts:** {attempts}")),
        );
        body.extend(matches!(route, Route::Nowhere(_)).then(|| self.advice(stall)));
        Request {
            from: stall.agent.clone(),
            task: stall.is_current.then(|| roster::task_id(task)),
            since: stall.time,
            stale: self.database.fault.is_some() && self.database.value.is_some(),
            ..Request::new(
                stall.id.clone(),
                kind,
                Text::line(&title),
                body.join("\n\n").into(),
                route,
            )
        }
    }
}

fn arguments<'a>(id: &'a str, choice: &Choice, resolution: &'a str) -> Vec<&'a str> {
    match choice {
        Choice::Retry => vec!["run", "--dlq-retry", id],
        _ => vec!["run", "--dlq-resolve", id, "--resolution", resolution],
    }
}

/// Retries or dismisses a dead letter through the engine's own command.
pub fn answer(
    database: &mut Database<convoy::State>,
    project: &Path,
    id: &Text,
    choice: &Choice,
    note: &str,
) -> anyhow::Result<Receipt> {
    let mut is_open = || {
        let state = database
            .reread(convoy::read)
            .context("cannot read convoy.db")?;
        let letter = state.stalls.iter().find(|stall| stall.id == *id);
        anyhow::Ok(
            letter
                .with_context(|| format!("{id} is no longer in convoy.db"))?
                .is_open,
        )
    };
    ensure!(is_open()?, "{id} has already been resolved");
    // Our own words come first, so that no note is taken for a flag.
    let resolution = format!(
        "Dismissed by a human{}{}",
        if note.is_empty() { "" } else { ": " },
        Text::line(note)
    );
    let arguments = arguments(id, choice, &resolution);
    let line = files::command_line(COMMAND, &arguments);
    let command = Program::find(COMMAND, None, project);
    let command = command.with_context(|| {
        format!("{COMMAND} is not installed outside this project; run `{line}`")
    })?;
    let said = command
        .run(&arguments, project)
        .with_context(|| format!("cannot run `{line}`"))?;
    ensure!(
        !is_open()?,
        "`{line}` did not take effect; it said {}",
        Text::line(&said)
    );
    Ok(match choice {
        Choice::Retry => Receipt {
            caveat: Some(
                "Nothing starts until you run `opencastle run --resume`, and the engine takes no note.",
            ),
            ..Receipt::new(None, Stage::Recorded)
        },
        _ => Receipt::new(None, Stage::Done),
    })
}
