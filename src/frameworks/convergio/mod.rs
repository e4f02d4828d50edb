//! Convergio, which keeps the plans of all projects in one database in the user's Claude folder.

mod approval;
mod audit;
mod board;
mod plans;
mod script;
mod thor;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use self::audit::Audit;
use self::board::{Board, View};
use self::plans::{Place, Plan};
use self::script::Call;
use super::Framework;
use crate::files::{self, ChangedPaths, Database, Program};
use crate::model::{
    Change, Changes, Digest, Receipt, Route, Stage, System, TeamHead, TeamId, Text, Time,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::fields::problems;
use crate::sources::{Scope, Source, WriteOp};

const SYSTEM: System = System("convergio");

pub(super) const FRAMEWORK: Framework = Framework {
    name: "Convergio",
    place: "data/dashboard.db in Claude Code's folder",
    markers: &[],
    owns: |_| false,
    open: |scope, project| vec![Box::new(Convergio::new(scope, project))],
};

struct Convergio {
    id: TeamId,
    place: Place,
    claude_dir: PathBuf,
    data: PathBuf,
    database: Database<Vec<Plan>>,
    audit: CachedFile<Audit>,
    /// The script, or why it cannot be run.
    script: Result<Program, &'static str>,
}

impl Convergio {
    fn new(scope: &Scope, project: &Path) -> Self {
        let data = scope.claude_dir.join("data");
        Self {
            id: TeamId(Digest::of([SYSTEM.0, &project.to_string_lossy()])),
            place: Place {
                project: project.to_owned(),
                home: scope.home.clone(),
            },
            claude_dir: scope.claude_dir.clone(),
            database: Database::new(data.join("dashboard.db")),
            audit: CachedFile::new(data.join("thor-audit.jsonl")),
            script: Err(script::MISSING),
            data,
        }
    }

    fn plans(&self) -> &[Plan] {
        self.database.value.as_deref().unwrap_or_default()
    }

    /// A broken database may hold this project's plans, unless it is another tool's.
    fn is_shown(&self) -> bool {
        !self.plans().is_empty()
            || (self.database.fault.is_some() && script::is_installed(&self.claude_dir))
    }

    fn board(&self) -> Board {
        let route = match (&self.database.fault, &self.script) {
            (Some(_), _) => Route::Nowhere("Convergio's database cannot be read"),
            (_, Err(reason)) => Route::Nowhere(reason),
            _ => Route::Files(self.id),
        };
        board::of(
            self.plans(),
            &View {
                team: self.id,
                route,
                audit: self.audit.value.as_ref(),
            },
        )
    }

    fn publish(&self) -> [Change; 3] {
        [
            Change::from(TeamHead::guest(SYSTEM, &self.place.project)),
            Change::Snapshot(Box::new(self.board().sheet)),
            problems(
                self.database.path(),
                self.database.fault.clone(),
                !self.plans().is_empty(),
            ),
        ]
    }

    /// The call that carries an errand, if what the person saw still stands.
    fn call(&self, op: WriteOp) -> anyhow::Result<Call> {
        let Board { sheet, subjects } = self.board();
        let (id, stands, choice, note) = match op {
            WriteOp::Answer {
                request,
                choice,
                note,
            } => (
                &request.id,
                sheet
                    .requests
                    .iter()
                    .any(|now| now.version() == request.version()),
                choice,
                note,
            ),
            WriteOp::Verdict { gate, choice, note } => (
                &gate.id,
                sheet.gates.iter().any(|now| **now == *gate),
                choice,
                note,
            ),
            _ => bail!("Convergio's database takes only verdicts on plans, tasks and waves"),
        };
        let subject = subjects.get(id).filter(|_| stands);
        let subject = subject
            .with_context(|| format!("{id} has been decided or has changed; read it again"))?;
        Call::new(subject.clone(), choice, note)
    }

    fn decide(&mut self, op: WriteOp) -> anyhow::Result<Receipt> {
        let path = self.database.path().to_owned();
        let unreadable = || format!("cannot read {}", path.display());
        let _turn = files::exclusive(&self.data).with_context(unreadable)?;
        self.database
            .reread(|tables| plans::read(tables, &self.place))
            .with_context(unreadable)?;
        let call = self.call(op)?;
        let (arguments, line) = (call.arguments(), call.line());
        let script = script::find(&self.claude_dir, &self.place).map_err(anyhow::Error::msg)?;
        let said = script
            .run(&arguments, &self.data)
            .with_context(|| format!("cannot run {line}"))?;

        let plans = self
            .database
            .reread(|tables| plans::read(tables, &self.place));
        let plans = plans.with_context(|| format!("{line} ran, but its effect cannot be read"))?;
        ensure!(
            call.took_effect(plans),
            "{line} did not take effect; it said {}",
            Text::line(&said)
        );
        Ok(Receipt {
            caveat: Some(call.caveat()),
            ..Receipt::new(None, Stage::Done)
        })
    }
}

impl Source for Convergio {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.push(self.data.clone());
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, _: Time, changes: &mut Changes) {
        let mut is_news = self
            .database
            .refresh(changed_paths, |tables| plans::read(tables, &self.place));
        let mut out = Vec::new();
        if self.is_shown() {
            is_news |= self.audit.refresh(changed_paths, &mut out, audit::parse);
            if is_news || changed_paths.is_everywhere() {
                let script = script::find(&self.claude_dir, &self.place);
                is_news |= std::mem::replace(&mut self.script, script) != self.script;
            }
            out.extend(is_news.then(|| self.publish()).into_iter().flatten());
        } else if is_news {
            self.audit = CachedFile::new(self.audit.path().to_owned());
            out.push(Change::Forget);
        }
        changes.extend(out.into_iter().map(|change| (self.id, change)));
    }

    fn reported(&self, team: TeamId) -> bool {
        team == self.id
    }

    fn apply(
        &mut self,
        _: TeamId,
        op: WriteOp,
        _: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        let receipt = self.decide(op);
        let news = if self.is_shown() {
            self.publish().into()
        } else {
            vec![Change::Forget]
        };
        changes.extend(news.into_iter().map(|change| (self.id, change)));
        receipt
    }
}
