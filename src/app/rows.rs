//! Which rows each pane lists. A selection is a row's identity, never its position, so that a
//! list that re-sorts cannot move something else under a key.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{Dialog, State};
use crate::model::{
    AgentName, AlertId, Gate, GateId, MessageKey, Problem, RequestId, SearchText, TaskId, TaskNode,
    TeamId, Text, Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Needs,
    Waves,
    Tasks,
    Gates,
    Team,
    Messages,
    /// Every team and session. It takes the place of all the panes but the first.
    Overview,
}

impl Pane {
    pub const COUNT: usize = Self::OF_TEAM.len() + 1;
    /// The panes that are on screen together when one team is shown.
    pub const OF_TEAM: [Self; 6] = [
        Self::Needs,
        Self::Waves,
        Self::Tasks,
        Self::Gates,
        Self::Team,
        Self::Messages,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Needs => "Needs you",
            Self::Waves => "Waves",
            Self::Tasks => "Tasks",
            Self::Gates => "Gates",
            Self::Team => "Team",
            Self::Messages => "Messages",
            Self::Overview => "Overview",
        }
    }
}

/// Names and ids repeat from team to team, so each row says whose it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    Request(TeamId, RequestId),
    Alert(TeamId, AlertId),
    Problem(PathBuf, Option<u64>),
    /// The team itself.
    About(TeamId),
    /// The checks of the team's project.
    Checks(TeamId),
    /// What has happened since the person left, or with `None` since the team started.
    Recap(TeamId, Option<Time>),
    Contract(TeamId, Text),
    Wave(TeamId, u32),
    Task(TeamId, TaskId),
    Gate(TeamId, GateId),
    /// A gate's id, and the subject of one of its failing results.
    Failure(TeamId, GateId, Text),
    /// A member, or a subagent by its id.
    Member(TeamId, AgentName),
    /// The finished subagents of this agent, which unfold.
    Finished(TeamId, AgentName),
    /// The heading over a member's subagents, when they are listed apart from it.
    SubagentsOf(TeamId, AgentName),
    Message(TeamId, MessageKey),
}

impl Row {
    pub fn team(&self) -> Option<TeamId> {
        match self {
            Self::Problem(..) => None,
            Self::Request(team, _)
            | Self::Alert(team, _)
            | Self::About(team)
            | Self::Checks(team)
            | Self::Recap(team, _)
            | Self::Contract(team, _)
            | Self::Wave(team, _)
            | Self::Task(team, _)
            | Self::Gate(team, _)
            | Self::Failure(team, ..)
            | Self::Member(team, _)
            | Self::Finished(team, _)
            | Self::SubagentsOf(team, _)
            | Self::Message(team, _) => Some(*team),
        }
    }
}

#[derive(Debug, Default)]
pub struct PaneState {
    pub rows: Vec<Row>,
    /// One of the rows, or `MessageKey::FIRST` while the oldest messages are being read. With none,
    /// Messages follows the newest.
    pub selected: Option<Row>,
    pub filter: String,
}

impl PaneState {
    pub fn position(&self) -> Option<usize> {
        self.rows
            .iter()
            .position(|row| Some(row) == self.selected.as_ref())
    }
}

/// How many of a gate's failures are listed under it.
const FAILURES_SHOWN: usize = 3;

impl State {
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let general = self.board.iter().flat_map(|board| &board.problems);
        self.teams()
            .iter()
            .flat_map(|team| &team.problems)
            .chain(general)
    }

    /// Applies the filter that is being typed to its picker, the help or the panes.
    pub(super) fn refilter(&mut self) {
        match &mut self.dialog {
            Some(Dialog::Picker(picker)) => picker.refilter(),
            Some(Dialog::Help { scroll, .. }) => *scroll = 0,
            _ => self.rebuild_rows(),
        }
    }

    /// Lists every pane's rows again. Waves and Team come first, since they narrow the others.
    pub(super) fn rebuild_rows(&mut self) {
        for pane in [
            Pane::Waves,
            Pane::Team,
            Pane::Needs,
            Pane::Tasks,
            Pane::Gates,
            Pane::Messages,
            Pane::Overview,
        ] {
            let rows = self.rows_of(pane, &SearchText::new(&self[pane].filter));
            let was_empty = self[pane].rows.is_empty();
            let had_request = matches!(self[pane].rows.first(), Some(Row::Request(..)));
            let was_on_top = self[pane].selected.as_ref() == self[pane].rows.first();
            let state = &mut self[pane];
            state.rows = rows;
            // `FIRST` matches no row. It stands for the oldest message until its page comes.
            if matches!(state.selected, Some(Row::Message(_, MessageKey::FIRST))) {
                continue;
            }
            let lost_selection = state.selected.is_some() && state.position().is_none();
            if lost_selection {
                state.selected = None;
            }
            // The first request takes the selection from an alert that merely came before it.
            let has_first_request =
                !had_request && matches!(state.rows.first(), Some(Row::Request(..)));
            if pane == Pane::Needs && (was_empty || (has_first_request && was_on_top)) {
                state.selected = state.rows.first().cloned();
            } else if pane == Pane::Needs && lost_selection {
                self.guard.restart();
            }
        }
        self.select_next_prompt();
        self.update_overview();
    }

    fn rows_of(&self, pane: Pane, search: &SearchText) -> Vec<Row> {
        match (pane, self.team()) {
            (Pane::Needs, _) => self.needs_you_rows(search),
            (Pane::Overview, _) => self.overview_rows(search),
            (_, None) => Vec::new(),
            (Pane::Waves, Some(team)) => {
                let waves = team.graph.waves.iter();
                let found = waves.filter(|wave| {
                    search.is_in([
                        &*wave.number.to_string(),
                        wave.name.as_deref().unwrap_or_default(),
                    ])
                });
                found.map(|wave| Row::Wave(team.id, wave.number)).collect()
            }
            (Pane::Tasks, Some(team)) => {
                let tasks = team
                    .graph
                    .by_urgency
                    .iter()
                    .map(|&index| &team.graph.tasks[index]);
                tasks
                    .filter(|node| self.lists_task(node, search))
                    .map(|node| Row::Task(team.id, node.task.id.clone()))
                    .collect()
            }
            (Pane::Gates, Some(team)) => {
                let found = team.gates.iter().filter(|gate| {
                    self.in_wave(gate) && search.is_in([&*gate.name, gate.status.name()])
                });
                let contracts = team
                    .contracts
                    .iter()
                    .filter(|contract| search.is_in([&*contract.name]));
                found
                    .flat_map(|gate| gate_rows(team.id, gate))
                    .chain(contracts.map(|contract| Row::Contract(team.id, contract.name.clone())))
                    .collect()
            }
            (Pane::Team, Some(team)) => self.agent_rows(team, search),
            (Pane::Messages, Some(team)) => self
                .page
                .messages
                .iter()
                .map(|message| Row::Message(team.id, message.key))
                .collect(),
        }
    }

    fn needs_you_rows(&self, search: &SearchText) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut listed_calls = HashSet::default();
        for (team, request) in self.board.iter().flat_map(|board| board.requests()) {
            let is_found = search.is_in([
                request.kind.name(),
                &request.id,
                request.from.as_deref().unwrap_or_default(),
                &request.title,
                &request.body,
            ]);
            if !is_found {
                continue;
            }
            // Identical prompts are listed as the first of them.
            if let Some(digest) = request.details.call_digest
                && !listed_calls.insert((team.id, digest))
            {
                continue;
            }
            rows.push(Row::Request(team.id, request.id.clone()));
        }
        for team in self.teams() {
            for alert in &team.alerts {
                if search.is_in(["alert", alert.kind.name(), &alert.text]) {
                    rows.push(Row::Alert(team.id, alert.id.clone()));
                }
            }
        }
        for problem in self.problems() {
            if search.is_in([&*problem.text, &problem.path.to_string_lossy()]) {
                rows.push(Row::Problem(problem.path.clone(), problem.line));
            }
        }
        // A row names a problem by its place, and a selection cannot tell two equal rows apart.
        rows.dedup();
        rows
    }

    fn lists_task(&self, node: &TaskNode, search: &SearchText) -> bool {
        let task = &node.task;
        let owner = task.owner.as_deref().unwrap_or_default();
        self.selected_wave().is_none_or(|wave| node.wave == wave)
            && self.selected_member().is_none_or(|member| *member == owner)
            && (search.is_empty()
                || search.is_in([
                    &*task.tag(),
                    &task.title,
                    owner,
                    node.status.name(),
                    node.status.label(),
                ]))
    }

    /// Whether a gate is in the selected wave. A gate that has no wave is in all of them.
    fn in_wave(&self, gate: &Gate) -> bool {
        match (self.selected_wave(), gate.wave) {
            (Some(selected), Some(wave)) => wave == selected,
            _ => true,
        }
    }
}

fn gate_rows(team: TeamId, gate: &Gate) -> impl Iterator<Item = Row> {
    let failures = gate
        .results
        .iter()
        .take_while(|result| result.failures > 0)
        .take(FAILURES_SHOWN);
    std::iter::once(Row::Gate(team, gate.id.clone())).chain(
        failures.map(move |result| Row::Failure(team, gate.id.clone(), result.subject.clone())),
    )
}
