//! Whether a command can be used just now.
//!
//! Each function checks that the command suits what is on screen, and then asks `rules` whether
//! its act is allowed.

use std::fmt;
use std::sync::Arc;

use super::subject::is_halted;
use super::{Context, Dialog, State};
use crate::model::{
    Audience, Choice, Grant, Holding, HookAbsence, Member, Remedy, Request, RequestKind, Route,
    RuleScope, TaskEdit, TaskNode, Team,
};
use crate::rules::act::{self, Refusal};

/// Why a command cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// The rules refuse what the command would do.
    Refused(Refusal),
    /// The command does not suit what is on screen, or what is selected.
    Screen(&'static str),
}

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Screen(reason) => f.write_str(reason),
        }
    }
}

pub type Usable = Result<(), Obstacle>;

/// Says whether something can be done to one member.
pub(super) type MemberRule = fn(&Team, &Member) -> Result<(), Refusal>;

pub(super) fn require(condition: bool, otherwise: &'static str) -> Usable {
    if condition {
        Ok(())
    } else {
        Err(Obstacle::Screen(otherwise))
    }
}

fn team(state: &State) -> Result<&Arc<Team>, Obstacle> {
    state.team().ok_or(Obstacle::Screen("there is no team"))
}

pub(super) fn can_set_budget(state: &State) -> Usable {
    let team = team(state)?;
    let mut agents = team.agents();
    if agents.any(|agent| act::can_have_budget(team, Some(agent)).is_ok()) {
        return Ok(());
    }
    Ok(act::can_have_budget(team, None)?)
}

pub fn has_project(state: &State) -> Usable {
    let project = state
        .team_for_checks()
        .and_then(|team| team.checks.project.as_ref());
    require(
        project.is_some(),
        "no team here says which project it works in",
    )
}

pub fn has_checks(state: &State) -> Usable {
    let team = state.team_for_checks();
    require(
        team.is_some_and(|team| !team.checks.states.is_empty()),
        "the project has no checks",
    )
}

// Requests.

/// The request that a deciding key means, if it can take any answer.
fn request(state: &State) -> Result<(&Arc<Team>, &Arc<Request>), Obstacle> {
    let Some((team, request)) = state.request() else {
        return Err(Obstacle::Screen(if state.context().is_open_request() {
            "this request is no longer waiting"
        } else if state.waiting() > 0 {
            "select a request first"
        } else {
            "no request is waiting"
        }));
    };
    act::can_answer(team, request)?;
    Ok((team, request))
}

/// Says which keys the request takes.
fn wrong_key(request: &Request) -> Obstacle {
    Obstacle::Screen(if request.yes_and_no().is_some() {
        "this request has no options; the bottom line shows the keys that answer it"
    } else if request.route == Route::Message {
        "answer this with a message"
    } else {
        "open this, then pick an option, write your own answer, or defer it"
    })
}

/// `pick` gives the choice that the key stands for, if it has one for this request.
fn can_choose(state: &State, pick: impl Fn(&Request) -> Option<Choice>) -> Usable {
    let (team, request) = request(state)?;
    match pick(request) {
        Some(choice) if request.accepts(&choice) => {
            act::can_choose(team, request, &choice)?;
            Ok(())
        }
        _ => Err(wrong_key(request)),
    }
}

pub fn can_say_yes(state: &State) -> Usable {
    can_choose(state, |request| Some(request.yes_and_no()?.0))
}

/// On the board, the key for yes opens a request that it cannot approve.
pub fn can_say_yes_or_open(state: &State) -> Usable {
    if !state.context().is_open_request() && state.request().is_some() {
        return Ok(());
    }
    can_say_yes(state)
}

pub fn can_allow_always(state: &State) -> Usable {
    let (_, request) = request(state)?;
    require(
        request.kind == RequestKind::Permission,
        "this is not a permission",
    )?;
    Ok(act::can_grant(request, &Grant::Rule(RuleScope::Session))?)
}

pub fn can_hand_back(state: &State) -> Usable {
    let (_, request) = request(state)?;
    require(
        request.accepts(&Choice::HandBack),
        "Claude Code has no dialog of its own for this",
    )
}

pub fn can_say_no(state: &State) -> Usable {
    can_choose(state, |request| Some(request.yes_and_no()?.1))
}

pub fn can_reject_with_doubts(state: &State) -> Usable {
    can_say_no(state)?;
    let (team, request) = request(state)?;
    let review = state.reviews.of(team.id, request);
    require(
        review.is_some_and(|review| review.doubts().next().is_some()),
        "no hint warns about this plan",
    )
}

pub fn can_pick_option(state: &State) -> Usable {
    if !request(state)?.1.details.modes.is_empty() {
        return can_say_yes(state);
    }
    can_choose(state, |_| Some(Choice::option(1)))
}

pub fn can_send_ticked(state: &State) -> Usable {
    can_choose(state, |_| state.ticked_options())
}

pub fn can_give_own_answer(state: &State) -> Usable {
    can_choose(state, |_| state.own_answer_choice())
}

pub fn can_defer_or_dismiss(state: &State) -> Usable {
    if state.alert_in_view().is_some() || state.reply_in_view().is_some() {
        return Ok(());
    }
    require(
        state.context() == Context::Request || state.has_prompt_selected(),
        "select an alert, or open a request, first",
    )?;
    can_choose(state, |request| Some(request.deferral()))
}

pub fn can_remedy(state: &State) -> Usable {
    let (team, alert) = state
        .alert_in_view()
        .ok_or(Obstacle::Screen("select an alert first"))?;
    let no_remedy = || Obstacle::Screen("wavedeck has no fix for this alert");
    let task = |id| team.graph.task(id).ok_or_else(no_remedy);
    match alert.remedy.as_ref().ok_or_else(no_remedy)? {
        Remedy::Edit { task: id, edit, .. } => {
            act::can_make_edit(team, task(id)?, edit)?;
        }
        Remedy::Reassign { task: id } => act::can_edit(team, task(id)?)?,
        Remedy::Write { to, .. } => act::can_message(team, team.member(to).ok_or_else(no_remedy)?)?,
        Remedy::ShutDown { member } => act::can_shut_down(team, &Audience::One(member.clone()))?,
    }
    Ok(())
}

// Comments.

pub fn can_show_plan_lines(state: &State) -> Usable {
    let (_, request) = request(state)?;
    require(
        request.kind == RequestKind::Plan,
        "only a plan has lines to comment on here",
    )
}

/// A binary file's diff, for one, has no line that could take a comment.
pub fn has_line(state: &State) -> Usable {
    let view = state.changes.as_ref();
    require(
        view.is_none_or(|view| view.row_of_line_meant().is_some()),
        "there is no line here",
    )
}

pub fn can_send_comments(state: &State) -> Usable {
    let team = state
        .team_of_comments()
        .ok_or(Obstacle::Screen("there is no team"))?;
    require(
        state.comments.on_files(team.id).next().is_some(),
        "there are no comments to send",
    )?;
    Ok(act::ensure_running(team)?)
}

pub fn can_delete_comment(state: &State) -> Usable {
    require(
        state.comment_at_cursor().is_some(),
        "this line has no comment",
    )
}

pub fn has_comments(state: &State) -> Usable {
    let team = state.team_of_comments();
    require(
        team.is_some_and(|team| state.comments.of(team.id).next().is_some()),
        "there are no unsent comments",
    )
}

pub fn can_choose_reopening(state: &State) -> Usable {
    require(
        !state.tasks_to_offer_reopening().is_empty(),
        "tasks are reopened here only when you fail a gate that has completed tasks",
    )
}

// Tasks and gates.

fn selected_task(state: &State) -> Result<(&Arc<Team>, &TaskNode), Obstacle> {
    state
        .task_in_view()
        .ok_or(Obstacle::Screen("select a task first"))
}

fn editable_task(state: &State) -> Result<(&Arc<Team>, &TaskNode), Obstacle> {
    let (team, node) = selected_task(state)?;
    act::can_edit(team, node)?;
    Ok((team, node))
}

pub fn can_edit_task(state: &State) -> Usable {
    editable_task(state)?;
    Ok(())
}

pub fn can_unblock(state: &State) -> Usable {
    let (_, node) = editable_task(state)?;
    require(!node.task.blocked_by.is_empty(), "the task has no blockers")
}

pub fn can_reopen(state: &State) -> Usable {
    can_make_edit(state, &TaskEdit::Reopen)
}

pub fn can_cancel_task(state: &State) -> Usable {
    can_make_edit(state, &TaskEdit::Cancel)
}

fn can_make_edit(state: &State, edit: &TaskEdit) -> Usable {
    let (team, node) = selected_task(state)?;
    act::can_make_edit(team, node, edit)?;
    Ok(())
}

pub fn can_toggle_gate(state: &State) -> Usable {
    let (team, gate) = state
        .gate_in_view()
        .ok_or(Obstacle::Screen("select a gate first"))?;
    if team.is_held(gate) {
        Ok(act::can_stop_holding_gate(team, gate)?)
    } else {
        Ok(act::can_hold_gate(team, gate)?)
    }
}

// Members.

/// Whether the rule allows any member that is still there. If it allows none, the obstacle is the
/// last member's, since the lead comes first and is the least likely to be meant.
fn any_member(state: &State, rule: MemberRule) -> Usable {
    let team = state
        .team_in_view()
        .ok_or(Obstacle::Screen("there is no team"))?;
    act::ensure_running(team)?;
    let mut obstacle = Obstacle::Screen("every member has left");
    for member in team.members.iter().filter(|member| member.is_present()) {
        match rule(team, member) {
            Ok(()) => return Ok(()),
            Err(refusal) => obstacle = refusal.into(),
        }
    }
    Err(obstacle)
}

pub fn can_message_member(state: &State) -> Usable {
    any_member(state, act::can_message)
}

pub fn can_broadcast(state: &State) -> Usable {
    act::can_message_all(team(state)?)?;
    Ok(())
}

pub fn can_send_again(state: &State) -> Usable {
    can_message_member(state)?;
    require(
        state.undelivered().is_some(),
        "select a message of yours that failed",
    )
}

pub(super) fn pause_rule(team: &Team, member: &Member) -> Result<(), Refusal> {
    if is_halted(member) {
        act::can_resume(team, Some(member))?;
    } else {
        act::can_pause(team, Some(member))?;
    }
    Ok(())
}

pub fn can_pause_or_resume_member(state: &State) -> Usable {
    match state.member_in_view() {
        Some((team, member)) => Ok(pause_rule(team, member)?),
        None => any_member(state, pause_rule),
    }
}

pub fn can_pause_or_resume_all(state: &State) -> Usable {
    let team = team(state)?;
    if team.is_paused() {
        act::can_resume(team, None)?;
    } else {
        act::can_pause(team, None)?;
    }
    Ok(())
}

pub(super) fn replace_rule(team: &Team, member: &Member) -> Result<(), Refusal> {
    act::can_replace(team, member)?;
    Ok(())
}

pub fn can_replace_member(state: &State) -> Usable {
    any_member(state, replace_rule)
}

/// The key for one member leaves the lead alone, because ending the lead ends the whole team.
pub(super) fn shutdown_rule(team: &Team, member: &Member) -> Result<(), Refusal> {
    if member.is_lead {
        return Err(Refusal::NobodyToShutDown(team.purpose().into()));
    }
    act::can_shut_down(team, &Audience::One(member.name.clone()))
}

pub fn can_shut_member_down(state: &State) -> Usable {
    any_member(state, shutdown_rule)
}

pub fn can_shut_team_down(state: &State) -> Usable {
    Ok(act::can_shut_down(team(state)?, &Audience::All)?)
}

// Holding.

pub fn can_hold_plans(state: &State) -> Usable {
    let reason = match state.team().map(|team| &team.holding) {
        Some(
            Holding::NoHook(HookAbsence::NotInstalled) | Holding::Unattended | Holding::Failed(_),
        ) => return Ok(()),
        Some(Holding::Plans) => "plan review is already on",
        Some(Holding::Off) => "hold.plans is off in your wavedeck settings; turn it on there",
        Some(Holding::NoHook(absence @ HookAbsence::Silent)) => absence.advice(),
        Some(Holding::Impossible) | None => {
            let is_installed = state
                .board
                .as_ref()
                .is_some_and(|board| board.hook_installed);
            return require(!is_installed, "the hook is already installed");
        }
    };
    Err(Obstacle::Screen(reason))
}

pub fn can_take_over(state: &State) -> Usable {
    let team = state
        .team_in_view()
        .ok_or(Obstacle::Screen("there is no session"))?;
    Ok(act::can_take_over(
        team,
        team.orders.taken_over().is_none(),
    )?)
}

pub fn can_release(state: &State) -> Usable {
    let team = team(state)?;
    act::can_release(team)?;
    let shows_holding = matches!(team.holding, Holding::Plans | Holding::Off)
        || !team.orders.0.is_empty()
        || team.held_plans().next().is_some();
    require(shows_holding, "this team is already working without you")
}

// Getting around.

pub fn can_open_row(state: &State) -> Usable {
    require(
        state.context() != Context::Board || !state[state.focus].rows.is_empty(),
        "there is nothing here to open",
    )
}

pub fn has_room_for_preview(state: &State) -> Usable {
    require(
        state.drawn.has_room_for_preview,
        "the preview needs a window of at least 140 columns and 20 rows",
    )
}

pub fn shows_preview(state: &State) -> Usable {
    if state.drawn.preview.is_some() {
        return Ok(());
    }
    has_room_for_preview(state)?;
    Err(Obstacle::Screen("the preview is hidden"))
}

pub fn has_team(state: &State) -> Usable {
    team(state)?;
    Ok(())
}

pub fn has_members(state: &State) -> Usable {
    let team = state.team_in_view();
    require(
        team.is_some_and(|team| !team.members.is_empty()),
        "there are no members",
    )
}

pub fn has_numbered_list(state: &State) -> Usable {
    require(
        matches!(&state.dialog, Some(Dialog::Picker(picker)) if !picker.item_keys.is_empty()),
        "this list has no numbers",
    )
}

pub fn has_other_team(state: &State) -> Usable {
    require(state.teams().len() > 1, "there is no other team")
}

pub fn has_tasks(state: &State) -> Usable {
    require(
        state
            .team()
            .is_some_and(|team| !team.graph.tasks.is_empty()),
        "there are no tasks",
    )
}

/// A dialog's list and the problems can be filtered even when there is no team.
pub fn can_filter(state: &State) -> Usable {
    if state.dialog.is_some() || state.problems().next().is_some() {
        return Ok(());
    }
    has_team(state)
}

pub fn can_jump(state: &State) -> Usable {
    require(
        state.pane_in_view().is_some(),
        "no tmux pane is known for this",
    )
}

pub fn has_alternatives(state: &State) -> Usable {
    require(
        matches!(&state.dialog, Some(Dialog::Confirm(confirm)) if confirm.alternatives.is_some()),
        "there is nothing else to choose",
    )
}

pub fn can_confirm(state: &State) -> Usable {
    require(
        matches!(&state.dialog, Some(Dialog::Confirm(confirm)) if confirm.effect.is_some()),
        "this step is not possible",
    )
}
