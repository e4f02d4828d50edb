//! Turns the shared arguments and the environment into what a command works on.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};

use super::args::GlobalOptions;
use super::{logging, team_words};
use crate::clients::claude::{Layout, environment};
use crate::config::{Folders, Settings};
use crate::engine::{ChangesReader, Engine, EngineConfig, Mode};
use crate::hold::{HoldSettings, Timeouts};
use crate::model::{
    Act, AgentName, Audience, Board, Decision, Member, NameError, Problem, Team, TeamId, TeamState,
    Text,
};
use crate::repo::checks::{self, CheckFolders};
use crate::sources::Scope;
use crate::store::InsightSettings;
use crate::systems;

/// What one run of the program works on: which teams, which folders, and whether it may write.
pub struct Invocation {
    pub scope: Scope,
    pub folders: Folders,
    pub read_only: bool,
}

/// The client's folder: the one in the flag, or else in the environment, or else the default.
pub fn claude_dir(global: &GlobalOptions) -> anyhow::Result<PathBuf> {
    let from_flag = global.claude_dir.clone();
    match from_flag.or_else(environment::configured_folder) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(environment::default_folder(&Folders::find()?.home)),
    }
}

impl Invocation {
    /// Changes to the folder of `-C`, and works out the scope from there and from `path`.
    pub fn new(global: &GlobalOptions, path: Option<&Path>) -> anyhow::Result<Self> {
        let cannot_open = |path: &Path| format!("cannot open {}", path.display());
        if let Some(folder) = &global.directory {
            std::env::set_current_dir(folder).with_context(|| cannot_open(folder))?;
        }
        if let Some(folder) = &global.claude_dir {
            folder.read_dir().with_context(|| cannot_open(folder))?;
        }
        let folders = Folders::find()?;
        let here = std::env::current_dir().context("cannot open the current folder")?;
        let mut scope = systems::scope_around(&here, &folders.home, claude_dir(global)?);
        scope.all = global.all;
        scope.team = global.team.clone();
        if let Some(path) = path {
            scope = systems::narrow_to(scope, path)?;
        }
        let mut invocation = Self {
            scope,
            folders,
            read_only: global.read_only,
        };
        if global.team.is_some() && invocation.scope.team == global.team {
            let config = invocation.engine_config(&invocation.load_settings()?);
            team_words::resolve(&mut invocation.scope, &config)?;
        }
        Ok(invocation)
    }

    pub fn require_writable(self) -> anyhow::Result<Self> {
        ensure!(
            !self.read_only,
            "this command makes a change, so it cannot be used with --read-only"
        );
        Ok(self)
    }

    /// Fails in an agent's shell, and under `--read-only`. This stops accidents, and is no boundary
    /// against a program that runs as the same user.
    pub fn require_person(self) -> anyhow::Result<Self> {
        ensure!(
            !environment::is_agents_shell(),
            "only a person may do this, and this is an agent's shell; run it in your own terminal"
        );
        ensure!(
            !checks::is_inside_a_check(),
            "only a person may do this, and wavedeck was started by a check"
        );
        self.require_writable()
    }

    pub fn check_folders(&self) -> CheckFolders {
        CheckFolders::new(&self.folders.config, &self.folders.state)
    }

    pub fn client_layout(&self) -> Layout {
        Layout(self.scope.claude_dir.clone())
    }

    pub fn load_settings(&self) -> anyhow::Result<Settings> {
        Settings::load(&self.folders.settings_file())
    }

    pub fn engine_config(&self, settings: &Settings) -> EngineConfig {
        EngineConfig {
            journal_folder: self.folders.state.clone(),
            check_folders: self.check_folders(),
            hold_settings: HoldSettings {
                timeouts: Timeouts {
                    tell_lead_after: settings.tell_lead_after,
                    refuse_after: settings.refuse_after,
                },
                holds: settings.hold,
            },
            insight_settings: InsightSettings {
                thresholds: settings.alerts.clone(),
                prices: settings.prices.clone(),
                budgets: settings.budget,
            },
            user: user_name(),
        }
    }

    pub fn changes_reader(&self) -> ChangesReader {
        ChangesReader::new(&self.folders.state, &self.scope.project, self.read_only)
    }

    /// An engine that has read everything. Fails if `--team` names no team.
    pub fn load_engine(&self, mode: Mode) -> anyhow::Result<Engine> {
        if mode != Mode::Look {
            logging::start(&self.folders.state);
        }
        let config = self.engine_config(&self.load_settings()?);
        let engine = Engine::loaded(self.scope.clone(), config, mode);
        self.check_named_team(engine.board())?;
        Ok(engine)
    }

    /// Fails if `--team` names no team.
    pub fn check_named_team(&self, board: &Board) -> anyhow::Result<()> {
        if let Some(name) = &self.scope.team
            && board.teams.is_empty()
        {
            bail!(
                "there is no team named {name}; `wavedeck history --all` lists the recorded ones"
            );
        }
        Ok(())
    }

    /// Applies `act` to the one team that `who` can mean, and prints what came of it.
    pub fn decide_about(&self, who: &Audience, act: Act) -> anyhow::Result<()> {
        let mut engine = self.load_engine(Mode::Decide)?;
        let team = self.pick_team(engine.board(), who.member())?.id;
        decide_and_print(&mut engine, team, act)
    }

    /// The one team that a command about `member`, or about a whole team, can mean.
    pub fn pick_team<'a>(
        &self,
        board: &'a Board,
        member: Option<&AgentName>,
    ) -> anyhow::Result<&'a Arc<Team>> {
        self.pick_team_where(board, |team| match member {
            Some(name) => team.find_agent(name).is_ok_and(Member::is_present),
            None => true,
        })
    }

    /// The one agent that a person means by `typed`, and its team. It may have left or finished.
    pub fn pick_agent<'a>(
        &self,
        board: &'a Board,
        typed: &str,
    ) -> anyhow::Result<(&'a Arc<Team>, &'a Member)> {
        let has_agent = |team: &Team| !matches!(team.find_agent(typed), Err(NameError::Unknown(_)));
        let mut team = self.pick_team_where(board, has_agent)?;
        if !has_agent(team) {
            // Only a team that has ended can have it.
            team = board
                .teams
                .iter()
                .find(|team| has_agent(team))
                .unwrap_or(team);
        }
        Ok((team, team.find_agent(typed)?))
    }

    /// The one running team for which `has_subject` holds. If there is none, this gives the nearest
    /// team, so that the decision itself can say what is wrong.
    pub fn pick_team_where<'a>(
        &self,
        board: &'a Board,
        has_subject: impl Fn(&Team) -> bool,
    ) -> anyhow::Result<&'a Arc<Team>> {
        // The lowest rank is the best: not ended, then having the subject, then being a team and
        // not a session, then known to be live.
        let rank = |team: &Team| {
            (
                team.state == TeamState::Ended,
                !has_subject(team),
                team.is_session,
                team.state,
            )
        };
        let Some(best) = board.teams.iter().min_by_key(|team| rank(team)) else {
            bail!(
                "there is no team in {}; run this in the team's project, or add --all",
                self.scope.project.display()
            );
        };
        let teams = board.teams.iter().map(AsRef::as_ref);
        let equally_good: Vec<&Team> = teams.filter(|team| rank(team) == rank(best)).collect();
        if equally_good.len() > 1 && has_subject(best) && best.state != TeamState::Ended {
            let choices = team_words::choices(&equally_good);
            bail!(
                "that is ambiguous, as several teams fit; pick one with --team, by its name or a \
                 few of its words:{choices}"
            );
        }
        Ok(best)
    }
}

/// The name under which this person's decisions are recorded.
fn user_name() -> Text {
    match std::env::var("USER").or_else(|_| std::env::var("LOGNAME")) {
        Ok(name) => Text::line(&name),
        Err(_) => format!("user {}", rustix::process::getuid().as_raw()).into(),
    }
}

/// Applies a decision, and prints the stage that each of its deliveries reached. Fails if any failed.
pub fn decide_and_print(engine: &mut Engine, team: TeamId, act: Act) -> anyhow::Result<()> {
    let mut successes = String::new();
    let mut failures = Vec::new();
    for delivery in engine.decide(&Decision { team, act })? {
        if delivery.receipt.stage.failure().is_some() {
            failures.push(delivery.to_string());
        } else {
            successes += &format!("{delivery}\n");
        }
    }
    // A closed pipe ends the program quietly, so that error must not hide a failed delivery.
    let print_result = io::stdout().write_all(successes.as_bytes());
    warn_of_problems(&engine.board().problems);
    ensure!(failures.is_empty(), failures.join("\n"));
    Ok(print_result?)
}

/// Lists on standard error the files that could not be read or written.
pub fn warn_of_problems(problems: &[Problem]) {
    for problem in problems {
        let place = problem.place();
        _ = writeln!(io::stderr(), "wavedeck: {place}: {}", problem.text);
    }
}
