//! What a key is about: the thing that is open, or else the one that is selected.

use std::sync::Arc;

use super::{Context, Pane, RequestVersion, Row, State, Subject, View};
use crate::model::{
    Alert, Gate, Mark, Member, MemberState, Message, Request, Route, TaskNode, Team, TeamId, Text,
};

impl State {
    /// The row that stands for what is in view. `None` while a request or a message is open.
    pub(super) fn row_in_view(&self) -> Option<&Row> {
        match self.reading.as_ref().map(|reading| &reading.subject) {
            Some(Subject::Row(row)) => Some(row),
            Some(_) => None,
            None => match &self.view {
                View::Board => self[self.focus].selected.as_ref(),
                View::Graph(row) | View::Timeline(row) => Some(row),
            },
        }
    }

    /// The request that a row stands for. A gate stands for a verdict on it.
    pub fn request_in(&self, row: &Row) -> Option<(&Arc<Team>, &Arc<Request>)> {
        let id = match row {
            Row::Request(_, id) => id.clone(),
            Row::Gate(_, gate) | Row::Failure(_, gate, _) => gate.as_request(),
            _ => return None,
        };
        let team = self.team_by_id(row.team()?)?;
        Some((team, team.request(&id)?))
    }

    /// The request that a deciding key means: the open one, the selected one, or else the first.
    /// `None` when that one no longer waits.
    pub fn request(&self) -> Option<(&Arc<Team>, &Arc<Request>)> {
        match self.reading.as_ref().map(|reading| &reading.subject) {
            Some(Subject::Request { team, request }) => {
                self.request_in(&Row::Request(*team, request.id.clone()))
            }
            Some(_) => None,
            None => self.request_on_board(),
        }
    }

    /// The selected request, or else the first: a gate in the Gates pane, and otherwise a row of
    /// the queue.
    pub(super) fn request_on_board(&self) -> Option<(&Arc<Team>, &Arc<Request>)> {
        let pane = if self.focus == Pane::Gates {
            &self[Pane::Gates]
        } else {
            &self[Pane::Needs]
        };
        self.request_in(pane.selected.as_ref().or(pane.rows.first())?)
    }

    /// The request that is open or selected. Unlike [`Self::request`], it never falls back to the first.
    pub(super) fn request_in_view(&self) -> Option<(&Arc<Team>, &Arc<Request>)> {
        if self.reading.is_some() {
            self.request()
        } else {
            self.request_in(self.row_in_view()?)
        }
    }

    pub fn alert_in(&self, row: &Row) -> Option<(&Arc<Team>, &Alert)> {
        let Row::Alert(team, id) = row else {
            return None;
        };
        let team = self.team_by_id(*team)?;
        Some((team, team.alerts.iter().find(|alert| alert.id == *id)?))
    }

    pub(super) fn alert_in_view(&self) -> Option<(&Arc<Team>, &Alert)> {
        self.alert_in(self.row_in_view()?)
    }

    /// What copying would put on the clipboard. A request is copied whole, although its page shows
    /// some parts of it apart.
    pub(super) fn text_in_view(&self) -> Option<String> {
        if self.changes.is_some() {
            return self.place_in_changes();
        }
        if self.transcript.is_some() {
            return self.text_in_transcript();
        }
        if let Some((_, request)) = self.request_in_view() {
            return Some(request.body.to_string());
        }
        if let Some(message) = self.message_in_view() {
            return Some(message.text.to_string());
        }
        if let Some((_, alert)) = self.alert_in_view() {
            return Some(alert.text.to_string());
        }
        match self.row_in_view()? {
            Row::Member(_, name) => Some(name.to_string()),
            Row::Contract(_, name) => Some(name.to_string()),
            Row::Problem(path, _) => Some(Text::line(&path.to_string_lossy()).to_string()),
            Row::About(team) => Some(self.team_by_id(*team)?.name.to_string()),
            _ => {
                let (_, node) = self.task_in_view()?;
                let text = format!("{}\n\n{}", node.task.label(), node.task.description);
                Some(text.trim_end().to_owned())
            }
        }
    }

    /// Whether the open request changed under the reader, who has not yet acknowledged that.
    pub fn is_revised(&self) -> bool {
        self.context().is_open_request()
            && self
                .request()
                .is_some_and(|(team, request)| !self.has_opened(team.id, request))
    }

    /// Whether the person has opened or previewed this version of a request. A version that took
    /// another's place on screen counts only once it has been opened anew.
    pub fn has_opened(&self, team: TeamId, request: &Request) -> bool {
        self.guard.was_opened(RequestVersion::new(team, request))
    }

    pub(super) fn message_in_view(&self) -> Option<&Message> {
        match (
            self.reading.as_ref().map(|reading| &reading.subject),
            self.row_in_view(),
        ) {
            (Some(Subject::Message(opened)), _) => self.message(opened.key).or(Some(opened)),
            (_, Some(Row::Message(_, key))) => self.message(*key),
            _ => None,
        }
    }

    /// The message in view, if it is the person's and did not arrive.
    pub(super) fn undelivered(&self) -> Option<&Message> {
        self.message_in_view()
            .filter(|message| message.mark.as_deref().and_then(Mark::failure).is_some())
    }

    pub(super) fn task_in_view(&self) -> Option<(&Arc<Team>, &TaskNode)> {
        if let Some((team, request)) = self.request_in_view() {
            return Some((team, team.tasks_behind(request).next()?));
        }
        if let Some((team, alert)) = self.alert_in_view() {
            return Some((team, team.graph.task(alert.tasks.first()?)?));
        }
        let Row::Task(team, id) = self.row_in_view()? else {
            return None;
        };
        let team = self.team_by_id(*team)?;
        Some((team, team.graph.task(id)?))
    }

    pub(super) fn gate_in_view(&self) -> Option<(&Arc<Team>, &Arc<Gate>)> {
        let mut request = self.request_in_view();
        if request.is_none() && self.context() == Context::Board && self.focus == Pane::Gates {
            request = self.request();
        }
        match request {
            Some((team, request)) if let Route::Gate(id) = &request.route => {
                Some((team, team.gate(id)?))
            }
            _ => {
                let (team, node) = self.task_in_view()?;
                Some((
                    team,
                    team.gates
                        .iter()
                        .find(|gate| gate.task.as_ref() == Some(&node.task.id))?,
                ))
            }
        }
    }

    /// The team whose members a key is about. What is open or selected may be another team's than
    /// the one on screen, and the two can have members of the same names.
    pub(super) fn team_in_view(&self) -> Option<&Arc<Team>> {
        if let Some((team, _)) = self.member_in_view() {
            return Some(team);
        }
        match self.request() {
            Some((team, _)) if self.reading.is_some() => Some(team),
            _ => self.team(),
        }
    }

    /// The member, still present, that the thing in view is about.
    pub(super) fn member_in_view(&self) -> Option<(&Arc<Team>, &Member)> {
        let (team, names) = if let Some(view) = &self.transcript {
            (self.team_by_id(view.team)?, [Some(&view.agent), None])
        } else if let Some((team, request)) = self.request_in_view() {
            (team, [request.from.as_ref(), None])
        } else if let Some(message) = self.message_in_view() {
            (self.team()?, [Some(&message.from), message.to.as_ref()])
        } else if let Some((team, alert)) = self.alert_in_view() {
            (team, [alert.members.first(), alert.members.get(1)])
        } else if let Some(Row::Member(team, name)) = self.row_in_view() {
            (self.team_by_id(*team)?, [Some(name), None])
        } else {
            let (team, node) = self.task_in_view()?;
            (team, [node.task.owner.as_ref(), None])
        };
        let member = names
            .into_iter()
            .flatten()
            .filter_map(|name| team.agent(name))
            .find(|member| member.is_present())?;
        Some((team, member))
    }

    /// The member or subagent that is selected or open, even if it has left or finished. Otherwise
    /// it is the member that the request, message, alert or task in view is about.
    pub fn agent_in_view(&self) -> Option<(&Arc<Team>, &Member)> {
        match self.row_in_view() {
            Some(Row::Member(id, name) | Row::Finished(id, name) | Row::SubagentsOf(id, name)) => {
                let team = self.team_by_id(*id)?;
                Some((team, team.agent(name)?))
            }
            _ => self.subagent_asking().or_else(|| self.member_in_view()),
        }
    }

    fn subagent_asking(&self) -> Option<(&Arc<Team>, &Member)> {
        let (team, request) = self.request_in_view()?;
        Some((team, team.agent(request.details.subagent_id.as_ref()?)?))
    }

    /// The tmux pane in which to deal with what is in view. The client shows prompts in the lead's
    /// pane. Old clients do not record that one, and the teammate's pane is in the same window.
    pub(super) fn pane_in_view(&self) -> Option<Text> {
        let (team, member) = self.member_in_view()?;
        let leads = team.lead().and_then(|lead| lead.controls.pane.as_ref());
        let is_asked_there = self.request_in_view().is_some();
        let own = member.controls.pane.as_ref();
        let pane = if is_asked_there {
            leads.or(own)
        } else {
            own.or(leads)
        };
        pane.cloned()
    }
}

/// Whether the member is paused or stopped, so that the pause key would resume it.
pub(super) fn is_halted(member: &Member) -> bool {
    matches!(member.state, MemberState::Paused | MemberState::Stopped)
}
