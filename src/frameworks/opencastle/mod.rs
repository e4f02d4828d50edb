//! OpenCastle, whose lead keeps Markdown and a log in `.opencastle/`, and whose convoy engine keeps a
//! database there.

mod checkpoint;
mod convoy;
mod disputes;
mod docket;
mod edit;
mod entries;
mod failures;
mod log;
mod logs;
mod outline;
mod record;
mod roster;
mod stalls;
mod verdicts;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use foldhash::HashSet;

use self::checkpoint::Checkpoint;
use self::docket::Docket;
use self::entries::Series;
use self::logs::Logs;
use self::roster::{Customs, Roster};
use super::Framework;
use crate::files::{self, ChangedPaths, Database, Program};
use crate::model::{
    Change, Changes, Choice, Digest, Receipt, Request, RequestKind, Route, Snapshot, Stage, System,
    TeamHead, TeamId, TeamState, Text, Time,
};
use crate::sources::cached_file::CachedFile;
use crate::sources::fields::problems;
use crate::sources::{Source, WriteOp};

const SYSTEM: System = System("opencastle");
const FOLDER: &str = ".opencastle";

pub(super) const FRAMEWORK: Framework = Framework {
    name: "OpenCastle",
    place: ".opencastle in the project",
    markers: &[FOLDER],
    owns: |_| false,
    open: |_, project| vec![Box::new(Castle::new(project))],
};

struct Castle {
    id: TeamId,
    project: PathBuf,
    folder: PathBuf,
    disputes: Docket,
    failures: Docket,
    checkpoint: CachedFile<Checkpoint>,
    convoy: Database<convoy::State>,
    logs: Logs,
    /// `opencastle`, looked for once there is a database for it to change.
    command: Option<Program>,
    is_live: bool,
    is_shown: bool,
}

impl Castle {
    fn new(project: &Path) -> Self {
        let folder = project.join(FOLDER);
        let id = TeamId(Digest::of([SYSTEM.0, &folder.to_string_lossy()]));
        Self {
            id,
            project: project.to_owned(),
            disputes: Docket::new(&folder, Series::Disputes, id),
            failures: Docket::new(&folder, Series::Failures, id),
            checkpoint: CachedFile::new(folder.join("SESSION-CHECKPOINT.md")),
            convoy: Database::new(folder.join("convoy.db")),
            logs: Logs::new(project),
            command: None,
            is_live: false,
            is_shown: false,
            folder,
        }
    }

    fn exists(&self) -> bool {
        self.disputes.file.exists()
            || self.failures.file.exists()
            || self.checkpoint.exists()
            || self.convoy.value.is_some()
            || self.convoy.fault.is_some()
            || self.logs.exist()
    }

    /// Notices what no file event tells: that the engine has died, or the command has been installed.
    fn look_around(&mut self, is_thorough: bool, now: Time) -> bool {
        let Some(state) = &self.convoy.value else {
            return std::mem::take(&mut self.is_live);
        };
        let mut is_news = std::mem::replace(&mut self.is_live, state.is_live(now)) != self.is_live;
        if is_thorough {
            let command = Program::find(stalls::COMMAND, None, &self.project);
            is_news |= std::mem::replace(&mut self.command, command) != self.command;
        }
        is_news
    }

    fn publish(&mut self, out: &mut Vec<Change>) {
        let exists = self.exists();
        let was_shown = std::mem::replace(&mut self.is_shown, exists);
        if !exists {
            return out.push(Change::Forget);
        } else if !was_shown {
            out.push(Change::FrameworkRules(Arc::new(Customs)));
        }
        let state = if self.is_live {
            TeamState::Live
        } else {
            TeamState::Unknown
        };
        out.extend([
            Change::from(TeamHead {
                state,
                ..TeamHead::guest(SYSTEM, &self.project)
            }),
            Change::Snapshot(Box::new(self.sheet())),
            problems(
                self.convoy.path(),
                self.convoy.fault.clone(),
                self.convoy.value.is_some(),
            ),
        ]);
    }

    fn sheet(&self) -> Snapshot {
        let (mut sheet, mut roster) = (Snapshot::default(), Roster::new(self.id));
        if let Some(checkpoint) = &self.checkpoint.value {
            checkpoint.add_to(&mut sheet, &mut roster, self.checkpoint.is_unreadable);
        }
        if let Some(state) = &self.convoy.value {
            state.add_to(&mut sheet, &mut roster, self.id, self.is_live);
        }
        let dockets = [&self.disputes, &self.failures];
        let reach = stalls::Impact {
            team: self.id,
            database: &self.convoy,
            command: self.command.as_ref(),
        };
        let stalls = reach.requests(dockets.into_iter().flat_map(Docket::stalls));
        let requests = dockets
            .into_iter()
            .flat_map(Docket::requests)
            .chain(stalls)
            .chain(self.only_logged());
        sheet.requests.extend(requests.map(Arc::new));
        Snapshot {
            members: roster.members(),
            ..sheet
        }
    }

    /// The pending disputes that the lead logged and did not write up.
    fn only_logged(&self) -> Vec<Request> {
        if self.logs.are_behind() || self.disputes.file.is_unreadable {
            return Vec::new();
        }
        let written: HashSet<&Text> = self.disputes.entries().iter().map(|(id, _)| id).collect();
        let logged = self
            .logs
            .disputes()
            .into_values()
            .filter_map(|(dispute, _)| dispute.request.as_ref());
        let unwritten = logged.filter(|request| !written.contains(&request.id));
        unwritten
            .map(|request| Request {
                route: Route::Files(self.id),
                ..request.clone()
            })
            .collect()
    }

    fn settle(
        &self,
        request: &Request,
        choice: &Choice,
        note: &str,
        now: Time,
    ) -> anyhow::Result<&'static str> {
        let logged = self
            .logs
            .disputes()
            .get(&request.id)
            .map(|&(dispute, log)| (dispute.record.clone(), log));
        let (record, log) = logged.unzip();
        let append = |record| {
            self.logs
                .append(log, &disputes::settled_record(record, choice, now))
        };
        if self.disputes.has(&request.id) {
            let described = self
                .disputes
                .answer(request, choice, note, now, disputes::record)?;
            return Ok(match append(record.or(described).unwrap_or_default()) {
                Ok(()) => "OpenCastle's lead reads DISPUTES.md when its session starts or resumes.",
                Err(_) => {
                    "DISPUTES.md has it for the lead's next session, but OpenCastle's log could not be written."
                }
            });
        }
        let stands = self
            .only_logged()
            .iter()
            .any(|now| now.version() == request.version());
        let mut record = record
            .filter(|_| stands)
            .with_context(|| format!("{} has been settled or revised", request.id))?;
        record.extend((!note.is_empty()).then(|| ("resolution".into(), note.into())));
        append(record).context("cannot write to OpenCastle's log")?;
        Ok("Only the log has it, and OpenCastle's lead does not look there for decisions.")
    }
}

impl Source for Castle {
    fn folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.logs.folders().chain([self.folder.clone()]));
    }

    fn refresh(&mut self, changed_paths: &ChangedPaths, now: Time, changes: &mut Changes) {
        let (id, mut out) = (self.id, Vec::new());
        let is_written = self.convoy.refresh(changed_paths, convoy::read);
        let is_news = is_written
            | self.look_around(is_written || changed_paths.is_everywhere(), now)
            | self.disputes.refresh(changed_paths, &mut out)
            | self.failures.refresh(changed_paths, &mut out)
            | self
                .checkpoint
                .refresh(changed_paths, &mut out, |text, faults| {
                    checkpoint::parse(text, id, faults)
                })
            | self.logs.refresh(
                changed_paths,
                &TeamHead::guest(SYSTEM, &self.project),
                changes,
            );
        if is_news {
            self.publish(&mut out);
        }
        changes.extend(out.into_iter().map(|change| (id, change)));
    }

    fn has_backlog(&self) -> bool {
        self.logs.are_behind()
    }

    fn reported(&self, team: TeamId) -> bool {
        team == self.id || self.logs.has(team)
    }

    fn apply(
        &mut self,
        _: TeamId,
        op: WriteOp,
        now: Time,
        changes: &mut Changes,
    ) -> anyhow::Result<Receipt> {
        let WriteOp::Answer {
            request,
            choice,
            note,
        } = op
        else {
            bail!(
                "OpenCastle has no way to reach its agents, and no Claude Code team is running in this project"
            );
        };
        let folder = if self.folder.exists() {
            &self.folder
        } else {
            &self.project
        };
        let _turn = files::exclusive(folder)
            .with_context(|| format!("cannot lock {}", folder.display()))?;
        self.catch_up(now, changes);
        let recorded = |caveat| Receipt {
            caveat: Some(caveat),
            ..Receipt::new(None, Stage::Recorded)
        };
        if request.kind == RequestKind::Dispute {
            self.settle(request, choice, note, now).map(recorded)
        } else if request.is_numbered() {
            self.failures.answer(request, choice, note, now, |_| ())?;
            Ok(recorded(
                "OpenCastle's lead reads AGENT-FAILURES.md when its session starts or resumes.",
            ))
        } else {
            let receipt =
                stalls::answer(&mut self.convoy, &self.project, &request.id, choice, note);
            let mut out = Vec::new();
            self.publish(&mut out);
            changes.extend(out.into_iter().map(|change| (self.id, change)));
            receipt
        }
    }
}
