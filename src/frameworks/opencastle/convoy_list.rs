//! Every convoy in `convoy.db`, the pipeline that chains them, and the command that resumes one.

use foldhash::HashSet;
use serde::Deserialize;

use super::release::Release;
use crate::files::{Fault, Row, Tables};
use crate::model::{Fact, Text, Time};
use crate::sources::fields::Fields;

/// The YAML parser takes time in the square of how deeply brackets nest.
const MOST_BRACKETS: usize = 2000;

/// A row of `convoy`.
pub struct Convoy {
    pub id: Text,
    pub name: Text,
    pub status: ConvoyStatus,
    pub finished: Option<Time>,
    pipeline_id: Option<Text>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ConvoyStatus {
    /// It is running, or would be if it had an engine.
    Unfinished,
    Done,
    /// A task failed. The checks on the whole convoy were still run, and passed.
    Failed,
    /// A check on the whole convoy failed.
    ChecksFailed,
    /// A hook ended it before its checks.
    HookFailed,
}

/// The newest row of `pipeline`.
struct Pipeline {
    id: Text,
    name: Text,
    is_done: bool,
    /// How many convoys it chains. The later ones have no row until they start.
    length: usize,
}

/// The command that makes an engine take up a convoy again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resume {
    Run,
    RetryFailed,
}

impl Resume {
    pub fn command_line(self) -> &'static str {
        match self {
            Self::Run => "opencastle run --resume",
            Self::RetryFailed => "opencastle run --retry-failed",
        }
    }
}

#[derive(Default)]
pub struct ConvoyList {
    /// The oldest comes first.
    convoys: Vec<Convoy>,
    pipeline: Option<Pipeline>,
}

impl ConvoyList {
    pub fn read(tables: &Tables) -> Result<Self, Fault> {
        let newest = "ORDER BY rowid DESC LIMIT 1";
        Ok(Self {
            convoys: tables.rows("convoy", "ORDER BY rowid", [], Convoy::from_row)?,
            pipeline: tables
                .rows("pipeline", newest, [], Pipeline::from_row)?
                .pop(),
        })
    }

    pub fn get(&self, id: &Text) -> Option<&Convoy> {
        self.convoys.iter().find(|convoy| convoy.id == *id)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Convoy> {
        self.convoys.iter()
    }

    /// `None` if no command takes this convoy up again.
    ///
    /// `run --resume` takes the newest pipeline if there has ever been one, and otherwise the newest
    /// convoy. `run --retry-failed` always takes the newest convoy.
    pub fn resume(&self, id: &Text, release: Release) -> Option<Resume> {
        let is_newest = self.convoys.last().is_some_and(|newest| newest.id == *id);
        match (release, &self.pipeline) {
            (Release::Run, Some(pipeline)) if self.is_next_in(pipeline, id) => Some(Resume::Run),
            _ if !is_newest => None,
            (Release::Run, Some(_)) => Some(Resume::RetryFailed),
            (Release::Run, None) => Some(Resume::Run),
            (Release::Later, _) => None,
        }
    }

    /// A pipeline resumes its first convoy that is not done, but only if that is running, which a
    /// retry makes of a failed one. It starts any other afresh, and fails on the repeated task ids.
    fn is_next_in(&self, pipeline: &Pipeline, id: &Text) -> bool {
        let next = self
            .convoys_of(pipeline)
            .find(|convoy| convoy.status != ConvoyStatus::Done);
        let Some(next) = next else {
            return false;
        };
        let is_resumable = matches!(next.status, ConvoyStatus::Unfinished | ConvoyStatus::Failed);
        !pipeline.is_done && next.id == *id && is_resumable
    }

    fn convoys_of<'a>(&'a self, pipeline: &'a Pipeline) -> impl Iterator<Item = &'a Convoy> {
        self.iter()
            .filter(|convoy| convoy.pipeline_id.as_ref() == Some(&pipeline.id))
    }

    /// The convoys of the newest pipeline that were done before this one of it began.
    pub fn done_before(&self, id: &Text) -> Vec<&Convoy> {
        let mut done = Vec::new();
        let Some(pipeline) = &self.pipeline else {
            return done;
        };
        for convoy in self.convoys_of(pipeline) {
            if convoy.id == *id {
                return done;
            }
            if convoy.status == ConvoyStatus::Done {
                done.push(convoy);
            }
        }
        Vec::new()
    }

    /// Words such as "1 of 3 convoys done", if this convoy belongs to the newest pipeline.
    pub fn pipeline_progress(&self, convoy: &Convoy) -> Option<Fact> {
        let pipeline = self.pipeline.as_ref()?;
        if convoy.pipeline_id.as_ref() != Some(&pipeline.id) {
            return None;
        }
        // A convoy that failed gets a new row when the pipeline is resumed.
        let mut started = HashSet::default();
        let mut done = HashSet::default();
        for convoy in self.convoys_of(pipeline) {
            started.insert(&convoy.name);
            if convoy.status == ConvoyStatus::Done {
                done.insert(&convoy.name);
            }
        }
        let total = pipeline.length.max(started.len());
        let text = format!(
            "{} of {total} convoys done in {}",
            done.len(),
            pipeline.name
        );
        Some(Fact::new("Pipeline", text))
    }
}

impl Convoy {
    /// Whether the engine got as far as the checks on the whole convoy. It sets `failed` early when a
    /// task stops the convoy, and the time of finishing only at the very end.
    pub fn was_checked(&self) -> bool {
        match self.status {
            ConvoyStatus::Done | ConvoyStatus::ChecksFailed => true,
            ConvoyStatus::Failed => self.finished.is_some(),
            ConvoyStatus::Unfinished | ConvoyStatus::HookFailed => false,
        }
    }

    fn from_row(row: &Row) -> Option<Self> {
        Some(Self {
            id: row.line(&["id"])?,
            name: row.line(&["name", "id"])?,
            status: match &*row.text("status").unwrap_or_default() {
                "done" => ConvoyStatus::Done,
                "failed" => ConvoyStatus::Failed,
                "gate-failed" => ConvoyStatus::ChecksFailed,
                "hook-failed" => ConvoyStatus::HookFailed,
                _ => ConvoyStatus::Unfinished,
            },
            finished: row.time(&["finished_at"]),
            pipeline_id: row.line(&["pipeline_id"]),
        })
    }
}

impl Pipeline {
    fn from_row(row: &Row) -> Option<Self> {
        let specs = row.text("convoy_specs").unwrap_or_default();
        let specs: Vec<String> = serde_json::from_str(&specs).unwrap_or_default();
        Some(Self {
            id: row.line(&["id"])?,
            name: row.line(&["name", "id"])?,
            is_done: row.text("status").as_deref() == Some("done"),
            length: specs.len(),
        })
    }
}

/// The commands that check a whole convoy. Only its spec, in a row of `convoy`, names them.
pub fn convoy_checks(row: &Row) -> Vec<Text> {
    #[derive(Default, Deserialize)]
    struct Spec {
        #[serde(default)]
        gates: Vec<String>,
    }
    let yaml = row.text("spec_yaml").unwrap_or_default();
    if yaml.matches(['[', '{']).count() > MOST_BRACKETS {
        return Vec::new();
    }
    let spec: Spec = serde_yaml::from_str(yaml.trim_start_matches('\u{feff}')).unwrap_or_default();
    spec.gates
        .iter()
        .map(|command| Text::line(command))
        .collect()
}
