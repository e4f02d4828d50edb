//! Why a command cannot be used just now.

use super::{Context, Dialog, State};
use crate::model::{Choice, Holding, HookAbsence, Remedy, Request, Route, TeamState};

type Obstacle = Option<&'static str>;

const FIXED_TASK: &str = "this task's framework takes no change from outside";

fn unless(is_so: bool, otherwise: &'static str) -> Obstacle {
    (!is_so).then_some(otherwise)
}

pub fn no_rows(state: &State) -> Obstacle {
    unless(
        state.context() != Context::Board || !state[state.focus].rows.is_empty(),
        "there is nothing here to open",
    )
}

fn request_must(state: &State, suit: impl Fn(&Request) -> bool) -> Obstacle {
    let Some((_, request)) = state.request() else {
        return Some(match state.context() {
            Context::Request => "this request is no longer waiting",
            _ if state.waiting() > 0 => "select a request first",
            _ => "no request is waiting",
        });
    };
    match request.route {
        Route::Nowhere(reason) => Some(reason),
        _ if suit(request) => None,
        _ if request.yes_and_no().is_some() => Some("this takes a yes or a no"),
        _ => Some("once open, this takes an option, your own answer, or deferring"),
    }
}

pub fn not_yes_or_no(state: &State) -> Obstacle {
    request_must(state, |request| request.yes_and_no().is_some())
}

/// On the board, the key also opens a request of any other kind.
pub fn no_yes(state: &State) -> Obstacle {
    not_yes_or_no(state)
        .filter(|_| state.context() == Context::Request || state.request().is_none())
}

pub fn no_options(state: &State) -> Obstacle {
    request_must(state, |request| !request.options.is_empty())
}

pub fn nothing_ticked(state: &State) -> Obstacle {
    let has_ticks = state
        .reading
        .as_ref()
        .is_some_and(|reading| !reading.picked.is_empty());
    request_must(state, |_| has_ticks)
}

pub fn no_other_way(state: &State) -> Obstacle {
    request_must(state, |_| state.own_answer_choice().is_some())
}

pub fn not_deferrable(state: &State) -> Obstacle {
    match state.context() {
        _ if state.alert_in_view().is_some() => None,
        Context::Request => request_must(state, |request| request.accepts(&Choice::Defer)),
        _ => Some("select an alert, or open a request, first"),
    }
}

pub fn no_doubts(state: &State) -> Obstacle {
    not_yes_or_no(state).or_else(|| {
        let (team, request) = state.request()?;
        unless(
            state
                .reviews
                .of(team.id, request)
                .is_some_and(|review| review.doubts().next().is_some()),
            "no check has failed",
        )
    })
}

pub fn no_remedy(state: &State) -> Obstacle {
    let Some((team, alert)) = state.alert_in_view() else {
        return Some("select an alert first");
    };
    match &alert.remedy {
        None => Some("nothing from here can fix this"),
        Some(Remedy::Edit { task, .. } | Remedy::Reassign { task }) => unless(
            team.capabilities(team.graph.task(task)?.task.source)
                .task_edits,
            FIXED_TASK,
        ),
        Some(Remedy::Write { to: member, .. } | Remedy::ShutDown { member }) => unless(
            team.member(member)
                .is_some_and(|member| team.can_reach(member)),
            "nothing can reach it",
        ),
    }
}

pub fn no_team(state: &State) -> Obstacle {
    unless(state.team().is_some(), "there is no team")
}

pub fn no_other_team(state: &State) -> Obstacle {
    unless(state.teams().len() > 1, "there is no other team")
}

pub fn no_tasks(state: &State) -> Obstacle {
    unless(
        state
            .team()
            .is_some_and(|team| !team.graph.tasks.is_empty()),
        "there are no tasks",
    )
}

pub fn nothing_to_copy(state: &State) -> Obstacle {
    unless(
        state.reading.is_some() || state.row_in_view().is_some(),
        "select something first",
    )
}

pub fn no_pane(state: &State) -> Obstacle {
    unless(
        state.pane_in_view().is_some(),
        "no tmux pane is known for this",
    )
}

pub fn nothing_undelivered(state: &State) -> Obstacle {
    no_members(state).or(unless(
        state.undelivered().is_some(),
        "select a message of yours that failed",
    ))
}

pub fn no_gate(state: &State) -> Obstacle {
    match state.gate_in_view() {
        None => Some("select a gate first"),
        Some((team, gate)) if gate.task.is_none() || gate.source != team.id.first_part() => {
            Some("only a gate that is a Claude Code task can be held")
        }
        Some((team, gate)) => no_hook(state).or(unless(
            gate.status.is_open() || team.is_held(gate),
            "the gate has been passed",
        )),
    }
}

pub fn no_task(state: &State) -> Obstacle {
    match state.task_in_view() {
        None => Some("select a task first"),
        Some((team, node))
            if team.state == TeamState::Ended && node.task.source == team.id.first_part() =>
        {
            Some("the team has ended")
        }
        Some((team, node)) => unless(team.capabilities(node.task.source).task_edits, FIXED_TASK),
    }
}

pub fn no_signals(state: &State) -> bool {
    state
        .team()
        .is_none_or(|team| team.signalled().next().is_none())
}

pub fn no_blockers(state: &State) -> Obstacle {
    no_task(state).or_else(|| {
        unless(
            !state.task_in_view()?.1.task.blocked_by.is_empty(),
            "the task has no blockers",
        )
    })
}

pub fn not_closed(state: &State) -> Obstacle {
    no_task(state).or_else(|| {
        unless(
            state.task_in_view()?.1.status.can_be_reopened(),
            "the task is still open",
        )
    })
}

pub fn no_hook(state: &State) -> Obstacle {
    no_members(state).or_else(|| match state.team()?.holding {
        Holding::NoHook(absence) => Some(absence.advice()),
        Holding::Impossible => Some("nothing can make this team's agents wait"),
        _ => None,
    })
}

pub fn no_members(state: &State) -> Obstacle {
    match state.team() {
        None => Some("there is no team"),
        Some(team) if team.state == TeamState::Ended => Some("the team has ended"),
        Some(team) => unless(
            team.members.iter().any(|member| team.can_reach(member)),
            "nothing can reach this team's members",
        ),
    }
}

pub fn no_teammates(state: &State) -> Obstacle {
    no_members(state).or_else(|| {
        state
            .team()?
            .teammates()
            .next()
            .is_none()
            .then_some("no teammate is left")
    })
}

pub fn already_holding(state: &State) -> Obstacle {
    match state.team().map(|team| &team.holding) {
        Some(Holding::Plans) => Some("plans are already being held"),
        Some(Holding::Off) => Some("the setting hold.plans is off"),
        Some(Holding::NoHook(absence @ HookAbsence::Silent)) => Some(absence.advice()),
        Some(Holding::NoHook(_) | Holding::Unattended | Holding::Failed(_)) => None,
        Some(Holding::Impossible) | None => state
            .board
            .as_ref()?
            .hook_installed
            .then_some("the hook is already installed"),
    }
}

pub fn not_holding(state: &State) -> Obstacle {
    let holds = state.team().is_some_and(|team| {
        matches!(team.holding, Holding::Plans | Holding::Off)
            || !team.orders.0.is_empty()
            || team.held_plans().next().is_some()
    });
    unless(holds, "nothing of this team is being held")
}

pub fn no_ladder(state: &State) -> Obstacle {
    unless(
        matches!(&state.dialog, Some(Dialog::Confirm(confirm)) if confirm.ladder.is_some()),
        "there is nothing else to choose",
    )
}

pub fn nothing_to_confirm(state: &State) -> Obstacle {
    unless(
        matches!(&state.dialog, Some(Dialog::Confirm(confirm)) if confirm.effect.is_some()),
        "this step is not possible",
    )
}
