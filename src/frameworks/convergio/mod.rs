//! Convergio, which keeps the plans of all projects in one database in the user's Claude folder.
//!
//! A plan has waves, and a wave has tasks. Thor is Convergio's validating agent, which reviews each
//! task that is submitted. wavedeck only reads the database, and makes every change through
//! Convergio's own script, `plan-db.sh`.

mod approval;
mod audit;
mod blocked;
mod gated_calls;
mod members;
mod plans;
mod script;
mod snapshot;
mod thor;
mod wave_order;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use self::audit::AuditLog;
use self::plans::{Plan, ProjectPaths};
use self::script::ScriptCall;
use self::snapshot::SnapshotBuilder;
use super::Framework;
use crate::files::{self, ChangedPaths, Database, Program};
use crate::model::{
    Choice, Digest, EmptyPaneAdvice, Fact, PartId, Receipt, Route, Stage, System, Task, TaskEdit,
    TeamInfo, Text, Time, Updates,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::{FileProblems, Scope, Source, WriteOp};

const SYSTEM: System = System("convergio");

pub(super) const FRAMEWORK: Framework = Framework {
    name: "Convergio",
    system: SYSTEM,
    advice: EmptyPaneAdvice {
        tasks: "The tasks of Convergio's open plans appear here.",
        gates: "Each wave of a Convergio plan gets one.",
        members: "Agents appear once Convergio records their work.",
    },
    place: "data/dashboard.db in Claude Code's folder",
    markers: &[],
    owns: |_| false,
    open: |scope, project| vec![Box::new(ConvergioSource::new(scope, project))],
};

/// Shows one project's plans as a team, and writes verdicts back to them.
struct ConvergioSource {
    id: PartId,
    paths: ProjectPaths,
    claude_dir: PathBuf,
    /// The folder that holds the database and the audit log.
    data_dir: PathBuf,
    database: Database<Vec<Plan>>,
    audit_log: CachedFile<AuditLog>,
    problems: FileProblems,
    /// `plan-db.sh`, or the reason why it cannot be run.
    script: Result<Program, &'static str>,
}

impl ConvergioSource {
    fn new(scope: &Scope, project: &Path) -> Self {
        let data_dir = scope.claude_dir.join("data");
        Self {
            id: PartId(Digest::of([SYSTEM.0, &project.to_string_lossy()])),
            paths: ProjectPaths {
                project: project.to_owned(),
                home: scope.home.clone(),
            },
            claude_dir: scope.claude_dir.clone(),
            database: Database::new(data_dir.join("dashboard.db")),
            audit_log: CachedFile::new(data_dir.join("thor-audit.jsonl")),
            problems: FileProblems::default(),
            script: Err(script::NOT_INSTALLED),
            data_dir,
        }
    }

    fn plans(&self) -> &[Plan] {
        self.database.value.as_deref().unwrap_or_default()
    }

    /// An unreadable database is shown as a problem only where Convergio is installed, because
    /// another tool may have a file of the same name.
    fn is_shown(&self) -> bool {
        !self.plans().is_empty()
            || (self.database.fault.is_some() && script::is_installed(&self.claude_dir))
    }

    /// The way that any decision on these plans would travel.
    fn route(&self) -> Route {
        if self.database.fault.is_some() {
            return Route::Nowhere("Convergio's database cannot be read");
        }
        match self.script {
            Ok(_) => Route::Files(self.id),
            Err(reason) => Route::Nowhere(reason),
        }
    }

    fn build_snapshot(&self) -> SnapshotBuilder<'_> {
        let audit_log = self.audit_log.value.as_ref();
        let route = self.route();
        let mut info = TeamInfo::of_project(SYSTEM, &self.paths.project);
        info.capabilities.status_edits = route == Route::Files(self.id);
        let mut builder = SnapshotBuilder::new(self.id, info, route, audit_log);
        if let Err(reason) = self.script {
            builder.snapshot.facts.push(Fact::new("Read-only", reason));
        }
        builder.add_plans(self.plans());
        builder
    }

    fn report(&mut self, updates: &mut Updates) {
        if !self.is_shown() {
            updates.remove(self.id);
            return;
        }
        let is_stale = self.database.is_stale() && !self.plans().is_empty();
        self.problems
            .set(self.database.path(), self.database.faults(), is_stale);
        let mut snapshot = self.build_snapshot().snapshot;
        snapshot.problems = self.problems.to_vec();
        updates.set_snapshot(self.id, snapshot);
    }

    /// Looks for the script again, and returns whether the result has changed.
    fn refresh_script(&mut self) -> bool {
        let script = script::find(&self.claude_dir, &self.paths);
        let has_changed = script != self.script;
        self.script = script;
        has_changed
    }

    /// The script call that carries out `op`. Fails if the request or gate that the person read
    /// has since been decided or has changed.
    fn call_for(&self, op: WriteOp) -> anyhow::Result<ScriptCall> {
        let current = self.build_snapshot();
        let (id, target, is_unchanged, choice, note) = match op {
            WriteOp::Answer {
                request,
                choice,
                note,
            } => {
                let mut requests = current.snapshot.requests.iter();
                let is_unchanged = requests.any(|other| other.version() == request.version());
                let target = current.request_targets.get(&request.id);
                (request.id.as_str(), target, is_unchanged, choice, note)
            }
            WriteOp::Verdict { gate, choice, note } => {
                let mut gates = current.snapshot.gates.iter();
                let is_unchanged = gates.any(|other| other.has_same_work_as(gate));
                let target = current.gate_targets.get(&gate.id);
                (gate.id.as_str(), target, is_unchanged, choice, note)
            }
            WriteOp::EditTask { task, edit } => return edit_call(&current, task, edit),
            _ => bail!("in Convergio you can decide only plans, tasks and waves"),
        };
        match target {
            Some(target) if is_unchanged => ScriptCall::new(target, choice, note),
            _ => bail!("{id} has been decided or has changed; read it again"),
        }
    }

    /// Runs the script, and then reads the database to see whether the decision took effect. The
    /// script can exit with success after changing nothing.
    fn run_script(&mut self, op: WriteOp) -> anyhow::Result<Receipt> {
        let unreadable = format!("cannot read {}", self.database.path().display());
        let _lock = files::lock_folder(&self.data_dir).context(unreadable.clone())?;
        self.database
            .reread(|tables| plans::read(tables, &self.paths))
            .context(unreadable)?;

        let call = self.call_for(op)?;
        let command_line = call.command_line();
        let script = script::find(&self.claude_dir, &self.paths).map_err(anyhow::Error::msg)?;
        let output = script
            .run(&call.arguments, &self.data_dir)
            .with_context(|| format!("cannot run `{command_line}`"))?;

        let plans = self
            .database
            .reread(|tables| plans::read(tables, &self.paths))
            .with_context(|| format!("`{command_line}` ran, but its effect cannot be read"))?;
        ensure!(
            call.took_effect(plans),
            "`{command_line}` did not take effect; it said {}",
            Text::line(&output)
        );
        Ok(Receipt {
            caveat: Some(call.caveat),
            ..Receipt::new(None, Stage::Done)
        })
    }
}

/// The script call that reopens or cancels a task, provided that its status is still the one shown.
fn edit_call(
    current: &SnapshotBuilder,
    task: &Task,
    edit: &TaskEdit,
) -> anyhow::Result<ScriptCall> {
    let id = &task.id;
    let (wave, row) = match current.task_rows.get(id) {
        Some(&(wave, row)) if row.status == task.status => (wave, row),
        _ => bail!("{id} has changed; read it again"),
    };
    match edit {
        TaskEdit::Reopen => {
            ensure!(
                wave.status.is_open(),
                "the wave of {id} is closed, so Convergio would not run the task again"
            );
            Ok(ScriptCall::reopen(row.id, "", row.output_data.as_deref()))
        }
        TaskEdit::Cancel => Ok(ScriptCall::cancel(row.id, "")),
        TaskEdit::Owner(_) | TaskEdit::BlockOn(_) | TaskEdit::Unblock(_) => {
            bail!("plan-db.sh cannot change a task's owner or blockers")
        }
    }
}

impl Source for ConvergioSource {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.push(self.data_dir.clone());
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, _: Time, updates: &mut Updates) {
        let mut has_changed = self
            .database
            .refresh(changed_paths, |tables| plans::read(tables, &self.paths));
        if self.is_shown() {
            has_changed |= self
                .audit_log
                .refresh(changed_paths, &mut self.problems, audit::parse);
            if has_changed || changed_paths.is_everywhere() {
                has_changed |= self.refresh_script();
            }
        }
        if has_changed {
            self.report(updates);
        }
    }

    fn runs_command(&self, _op: WriteOp) -> bool {
        true
    }

    fn owns_part(&self, part: PartId) -> bool {
        part == self.id
    }

    fn apply(
        &mut self,
        _: PartId,
        op: WriteOp,
        _: Time,
        updates: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        if let WriteOp::Answer {
            choice: Choice::Defer,
            ..
        } = op
        {
            return Ok(Receipt {
                caveat: Some("The task stays blocked, and stays in Needs you."),
                ..Receipt::new(None, Stage::Recorded)
            });
        }
        let receipt = self.run_script(op);
        self.report(updates);
        receipt
    }
}
