//! Turns the shared arguments and the environment into what a command works on.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};

use super::args::Global;
use super::logging;
use crate::config::{Folders, Settings};
use crate::engine::{Engine, EngineConfig, Mode};
use crate::hold::{HoldSettings, Timeouts};
use crate::model::{Act, AgentName, Audience, Board, Decision, Team, TeamId, TeamState, Text};
use crate::sources::Scope;
use crate::store::InsightSettings;

pub struct Session {
    pub scope: Scope,
    pub folders: Folders,
    pub read_only: bool,
}

/// The flag, then the variable, then the default.
pub fn claude_dir(global: &Global) -> anyhow::Result<PathBuf> {
    let variable = std::env::var_os("CLAUDE_CONFIG_DIR")
        .filter(|value| !value.is_empty())
        .map(PathBuf::from);
    match global.claude_dir.clone().or(variable) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(Folders::find()?.home.join(".claude")),
    }
}

/// The client's extension sets `CLAUDECODE` in an editor's terminal too, where a person types.
/// Only the client itself sets the other two variables, and old clients only the second.
pub fn is_agents_shell() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("CLAUDE_CODE_CHILD_SESSION") {
        return true;
    }
    let is_in_a_terminal = is_set("TERM_PROGRAM") || is_set("TERMINAL_EMULATOR");
    is_set("CLAUDECODE") && (is_set("CLAUDE_CODE_ENTRYPOINT") || !is_in_a_terminal)
}

impl Session {
    pub fn open(global: &Global, path: Option<&Path>) -> anyhow::Result<Self> {
        let cannot_open = |path: &Path| format!("cannot open {}", path.display());
        if let Some(folder) = &global.directory {
            std::env::set_current_dir(folder).with_context(|| cannot_open(folder))?;
        }
        if let Some(folder) = &global.claude_dir {
            folder.read_dir().with_context(|| cannot_open(folder))?;
        }
        let folders = Folders::find()?;
        let here = std::env::current_dir().context("cannot open the current folder")?;
        let around = Scope::around(&here, &folders.home, claude_dir(global)?);
        let scope = Scope {
            all: global.all,
            team: global.team.clone(),
            ..around
        };
        let scope = match path {
            Some(path) => scope.at(path)?,
            None => scope,
        };
        Ok(Self {
            scope,
            folders,
            read_only: global.read_only,
        })
    }

    pub fn for_writing(self) -> anyhow::Result<Self> {
        ensure!(
            !self.read_only,
            "this command writes, which --read-only forbids"
        );
        Ok(self)
    }

    /// Stops accidents. It is no boundary against a program that runs as the same user.
    pub fn for_a_person(self) -> anyhow::Result<Self> {
        ensure!(
            !is_agents_shell(),
            "this is a person's decision, and this is an agent's shell"
        );
        self.for_writing()
    }

    pub fn settings(&self) -> anyhow::Result<Settings> {
        Settings::load(&self.folders.settings_file())
    }

    pub fn setting(&self, settings: &Settings) -> EngineConfig {
        let Settings {
            tell_lead_after,
            refuse_after,
            hold: holds,
            ..
        } = *settings;
        let user = ["USER", "LOGNAME"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok());
        EngineConfig {
            state: self.folders.state.clone(),
            policy: HoldSettings {
                timeouts: Timeouts {
                    tell_lead_after,
                    refuse_after,
                },
                holds,
            },
            insight_settings: InsightSettings {
                thresholds: settings.alerts.clone(),
                prices: settings.prices.clone(),
            },
            user: Text::line(
                &user.unwrap_or_else(|| format!("user {}", rustix::process::getuid().as_raw())),
            ),
        }
    }

    /// Carries a decision about the one team that `who` can mean.
    pub fn apply(&self, who: &Audience, act: Act) -> anyhow::Result<()> {
        let mut engine = self.load(Mode::Decide)?;
        let team = self.team(engine.board(), who.member())?.id;
        apply(&mut engine, team, act)
    }

    /// An engine that has read everything.
    pub fn load(&self, mode: Mode) -> anyhow::Result<Engine> {
        if mode != Mode::Look {
            logging::start(&self.folders.state);
        }
        let engine = Engine::loaded(self.scope.clone(), self.setting(&self.settings()?), mode);
        match &self.scope.team {
            Some(name) if engine.board().teams.is_empty() => bail!("there is no team named {name}"),
            _ => Ok(engine),
        }
    }

    /// The one team that a command about `member`, or about a whole team, can mean.
    pub fn team<'a>(
        &self,
        board: &'a Board,
        member: Option<&AgentName>,
    ) -> anyhow::Result<&'a Arc<Team>> {
        let is_in = |team: &Team| {
            member.is_none_or(|name| team.member(name).is_some_and(|member| member.is_present()))
        };
        self.team_where(board, is_in)
    }

    /// The one running team that has what a command is about.
    pub fn team_where<'a>(
        &self,
        board: &'a Board,
        is_in: impl Fn(&Team) -> bool,
    ) -> anyhow::Result<&'a Arc<Team>> {
        let fit = |team: &Team| (team.state == TeamState::Ended, !is_in(team), team.state);
        let best = board.teams.iter().map(|team| fit(team)).min();
        let teams: Vec<_> = board
            .teams
            .iter()
            .filter(|team| Some(fit(team)) == best)
            .collect();
        match teams[..] {
            [] => bail!("there is no team in {}", self.scope.project.display()),
            [first, _, ..] if is_in(first) && first.state != TeamState::Ended => {
                let names: Vec<&str> = teams.iter().map(|team| team.name.as_str()).collect();
                bail!(
                    "that is ambiguous: pick one of {} with --team",
                    names.join(", ")
                )
            }
            // Where none fits, deciding says why.
            [team, ..] => Ok(team),
        }
    }
}

/// Carries a decision, and prints the stage that each part of it reached.
pub fn apply(engine: &mut Engine, team: TeamId, act: Act) -> anyhow::Result<()> {
    let deliveries = engine.decide(&Decision { team, act })?;
    let (failed, written): (Vec<_>, Vec<_>) = deliveries
        .iter()
        .partition(|made| made.receipt.stage.failure().is_some());
    let printed = written
        .iter()
        .try_for_each(|made| writeln!(io::stdout(), "{made}"));
    for problem in &engine.board().problems {
        _ = writeln!(
            io::stderr(),
            "wavedeck: {}: {}",
            problem.place(),
            problem.text
        );
    }
    ensure!(
        failed.is_empty(),
        failed
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join("\n")
    );
    Ok(printed?)
}
