//! The members, and what each is doing.

use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::PaneView;
use crate::app::{Row, State};
use crate::model::{Member, MemberState, Order, Shutdown, ShutdownStage, Team, Time};
use crate::ui::cells::{RowBuilder, column_width};
use crate::ui::theme::badge;

/// How long a member has to act on one step of a shutdown before the next is offered.
const NEXT_STEP_AFTER: Duration = Duration::from_secs(30);
const STATE_WIDTH: usize = "* working".len();

pub fn lines(view: &PaneView, team: &Team) -> Vec<Line<'static>> {
    let theme = view.theme;
    let mut members = Vec::new();
    for row in view.rows {
        if let Row::Member(_, name) = row
            && let Some(member) = team.member(name)
        {
            members.push(member);
        }
    }
    let names = members.iter().map(|member| member.name.as_str());
    let name_width = column_width(names, 4, view.width * 2 / 5);

    let mut lines = Vec::new();
    for member in members {
        let name_style = if member.is_present() {
            Style::new()
        } else {
            theme.faint
        };
        let state = badge(theme.member(member.state), member.state.name());
        let detail = match shutdown_progress(view.state, team, member) {
            Some(text) => Span::styled(text, theme.person),
            None => activity(view, team, member),
        };
        let line = RowBuilder::new(view.width)
            .column(&member.name, name_width, name_style)
            .span_column(state, STATE_WIDTH)
            .fill(&detail.content, detail.style);
        lines.push(line);
    }
    lines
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
    if member.state == MemberState::Gone {
        return Span::raw("");
    }
    if member.state == MemberState::Waiting
        && let Some(since) = waiting_since(team, member)
    {
        return Span::styled(format!("{activity}, {}", since.age(now)), theme.attention);
    }
    if member.state == MemberState::Quiet
        && let Some(seen) = member.last_seen
    {
        return Span::styled(format!("{} {activity}", seen.age(now)), theme.attention);
    }
    if member.state != MemberState::Paused && team.orders.plan(&member.id()).is_some() {
        return Span::styled("owes a revised plan", theme.attention);
    }
    let text = if member.state == MemberState::Unknown
        && let Some(seen) = member.last_seen
    {
        // Seconds are not shown, since the screen is not redrawn each second for them.
        if now - seen < Duration::from_secs(60) {
            "heard <1m ago".to_owned()
        } else {
            format!("heard {} ago", seen.age(now))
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
        request.stalls_its_author() && request.from.as_ref() == Some(&member.name)
    })?;
    request.since
}
