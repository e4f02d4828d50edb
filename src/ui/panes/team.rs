//! The members and their subagents, and what each is doing.

use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::PaneView;
use crate::app::{Row, State};
use crate::model::{Member, MemberState, Order, Shutdown, ShutdownStage, Team, Time};
use crate::ui::cells::{RowBuilder, clip_between_words, column_width};
use crate::ui::theme::badge;

/// How long a member has to act on one step of a shutdown before the next is offered.
const NEXT_STEP_AFTER: Duration = Duration::from_secs(30);
const STATE_WIDTH: usize = "* working".len();
/// A note on the right is left out unless this much room remains for what an agent is doing.
const LEAST_ACTIVITY_WIDTH: usize = 18;

pub fn lines(view: &PaneView, team: &Team) -> Vec<Line<'static>> {
    let mut lineages = Vec::new();
    let mut names = Vec::new();
    for row in view.rows {
        let lineage = match row {
            Row::Member(_, name) | Row::Finished(_, name) | Row::SubagentsOf(_, name) => {
                team.lineage(name)
            }
            _ => Vec::new(),
        };
        if let (Row::Member(..), [ancestors @ .., agent]) = (row, &lineage[..]) {
            names.push(indent(ancestors.len()) + agent.label());
        }
        lineages.push(lineage);
    }
    // A member's name comes before what it is doing. A subagent's title may be a whole sentence.
    let beside_state = view
        .width
        .saturating_sub(STATE_WIDTH + RowBuilder::gap(view.width));
    let members = lineages.iter().filter_map(|lineage| lineage.first());
    let for_members = column_width(members.map(|member| member.label()), 4, beside_state);
    let name_width = column_width(names, for_members, view.width * 2 / 5);

    let mut lines = Vec::new();
    for (row, lineage) in view.rows.iter().zip(lineages) {
        let [ancestors @ .., agent] = &lineage[..] else {
            lines.push(Line::default());
            continue;
        };
        lines.push(match row {
            Row::Finished(..) => finished_line(view, team, agent, lineage.len()),
            Row::SubagentsOf(..) => RowBuilder::new(view.width)
                .fill(&format!("subagents of {}", agent.name), view.theme.faint),
            _ => agent_line(view, team, agent, ancestors.len(), name_width),
        });
    }
    lines
}

/// What comes before the name of an agent that is this many levels under a member.
fn indent(depth: usize) -> String {
    match depth {
        0 => String::new(),
        _ => format!("{}↳ ", "  ".repeat(depth - 1)),
    }
}

fn agent_line(
    view: &PaneView,
    team: &Team,
    agent: &Member,
    depth: usize,
    name_width: usize,
) -> Line<'static> {
    let theme = view.theme;
    let name_style = if agent.is_present() {
        Style::new()
    } else {
        theme.faint
    };
    let state = badge(theme.member(agent.state), agent.state_name());
    let detail = match shutdown_progress(view.state, team, agent) {
        Some(text) => Span::styled(text, theme.person),
        None => activity(view, team, agent),
    };
    let indent = indent(depth);
    let label = clip_between_words(agent.label(), name_width.saturating_sub(indent.width()));
    let mut row = RowBuilder::new(view.width)
        .column(&(indent + &label), name_width, name_style)
        .span_column(state, STATE_WIDTH)
        .right(context_fill(view, agent), LEAST_ACTIVITY_WIDTH);
    if let Some(run) = agent.last_command() {
        // Beside a command that is still running, a result would be taken for that command's.
        let is_running_another = !agent.running_commands.is_empty();
        let mut words = run.result().to_string();
        if is_running_another {
            words += " earlier";
        }
        let result = badge(theme.outcome(run.outcome), &words);
        // Only a failure is worth most of the room for what the agent is doing.
        if run.outcome.is_failure() {
            row = row.right_or_glyph(result, 0);
        } else if !is_running_another {
            row = row.right(result, LEAST_ACTIVITY_WIDTH);
        }
    }
    row.fill_with_words(&detail.content, detail.style)
}

/// How full its context is, and how often that has been compacted. It may be empty.
fn context_fill(view: &PaneView, agent: &Member) -> Span<'static> {
    let Some(context) = agent.context else {
        return Span::raw("");
    };
    let mut parts = Vec::new();
    if let Some(percent) = context.percent_full() {
        parts.push(format!("{percent}%"));
    }
    if context.compactions > 0 && agent.is_present() {
        parts.push(format!("↻{}", context.compactions));
    }
    Span::styled(parts.join(" "), view.theme.faint)
}

/// The row that stands for an agent's finished subagents.
fn finished_line(view: &PaneView, team: &Team, parent: &Member, depth: usize) -> Line<'static> {
    let mut finished = 0;
    let mut failed = 0;
    for subagent in parent.listed_subagents() {
        if !subagent.has_running_agent() {
            finished += 1;
            failed += usize::from(subagent.state == MemberState::Failed);
        }
    }
    let mut row = RowBuilder::new(view.width).text(
        format!("{}{finished} finished", indent(depth)),
        view.theme.faint,
    );
    if failed > 0 {
        row = row.text(format!(", {failed} of them failed"), view.theme.bad);
    }
    let verb = if view.state.is_unfolded(team, &parent.name) {
        "hides"
    } else {
        "lists"
    };
    let hint = format!("{} {verb} them", view.state.keymap.first("open"));
    row.right(Span::styled(hint, view.theme.faint), 0)
        .fill("", Style::new())
}

/// How far a member's shutdown has got, with the key for the next step once that is due.
fn shutdown_progress(state: &State, team: &Team, member: &Member) -> Option<String> {
    let now = state.now;
    let key = state.keymap.first("shut-down");
    if let Some(shutdown) = &member.shutdown
        && member.state != MemberState::Stopped
    {
        let mut text = format!(
            "shutdown {} {}",
            shutdown.stage.name(),
            shutdown.since.age(now)
        );
        if is_ignored(shutdown, now) && member.controls.by_hook {
            text += &format!(", {key} to stop");
        }
        if let Some(cause) = &shutdown.cause {
            text += &format!(": {cause}");
        }
        return Some(text);
    }
    if let Some(Order::Stop { since, .. }) = team.orders.stop(&member.id())
        && member.is_present()
    {
        let mut text = since.age(now).to_string();
        if member.controls.by_signal && now - *since > NEXT_STEP_AFTER {
            text += &format!(", {key} to end");
        }
        return Some(text);
    }
    None
}

fn is_ignored(shutdown: &Shutdown, now: Time) -> bool {
    match shutdown.stage {
        ShutdownStage::Refused => true,
        ShutdownStage::Approved => false,
        ShutdownStage::Asked | ShutdownStage::PickedUp => now - shutdown.since > NEXT_STEP_AFTER,
    }
}

/// What a member is doing or waiting for. When nothing is known of that, its role is shown.
fn activity(view: &PaneView, team: &Team, member: &Member) -> Span<'static> {
    let theme = view.theme;
    let now = view.state.now;
    let activity = &member.activity;
    if member.state == MemberState::Gone && member.is_subagent() {
        return Span::styled(member.last_words.to_string(), theme.faint);
    }
    if member.state == MemberState::Gone {
        return Span::raw("");
    }
    if member.state == MemberState::Waiting
        && let Some(since) = waiting_since(team, member)
    {
        return Span::styled(
            format!("for you: {activity}, {}", since.age(now)),
            theme.attention,
        );
    }
    if member.state == MemberState::Quiet
        && let Some(seen) = member.last_seen
    {
        return Span::styled(format!("{} {activity}", seen.age(now)), theme.attention);
    }
    if member.state != MemberState::Paused && team.orders.plan(&member.id()).is_some() {
        return Span::styled("must revise its plan", theme.attention);
    }
    let text = if member.state == MemberState::Unknown
        && let Some(seen) = member.last_seen
    {
        // Seconds are not shown, since the screen is not redrawn each second for them.
        if now - seen < Duration::from_secs(60) {
            "last seen <1m ago".to_owned()
        } else {
            format!("last seen {} ago", seen.age(now))
        }
    } else if activity.is_empty() {
        member.role.as_deref().unwrap_or_default().to_owned()
    } else {
        activity.to_string()
    };
    Span::styled(text, theme.faint)
}

/// When the member made the request whose answer it is waiting for.
fn waiting_since(team: &Team, member: &Member) -> Option<Time> {
    let request = team.requests.iter().find(|request| {
        let askers = [request.from.as_ref(), request.details.subagent_id.as_ref()];
        request.stalls_its_author() && askers.contains(&Some(&member.name))
    })?;
    request.since
}
