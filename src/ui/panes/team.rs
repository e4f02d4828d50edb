//! The members, and what each is doing.

use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::View;
use crate::app::Row;
use crate::model::{Member, MemberState, Order, ShutdownStage, Team};
use crate::ui::cells::{Cells, widest};
use crate::ui::theme::badge;

/// How long a member has to act on one step of a shutdown before the next is offered.
const GRACE: Duration = Duration::from_secs(30);

pub fn lines(view: &View, team: &Team) -> Vec<Line<'static>> {
    let find = |row: &Row| {
        if let Row::Member(_, name) = row {
            team.member(name)
        } else {
            None
        }
    };
    let members: Vec<&Member> = view.rows.iter().filter_map(find).collect();
    let names = widest(
        members.iter().map(|member| member.name.as_str()),
        4,
        (view.width * 2 / 5).max(4),
    );
    let line = |member: &Member| {
        let name = if member.is_present() {
            Style::new()
        } else {
            view.theme.faint
        };
        let doing = doing(view, team, member);
        let state = badge(view.theme.member(member.state), member.state.name());
        Cells::new(view.width)
            .column(&member.name, names, name)
            .span(state, 9)
            .fill(&doing.content, doing.style)
    };
    members.into_iter().map(line).collect()
}

fn doing(view: &View, team: &Team, member: &Member) -> Span<'static> {
    let theme = view.theme;
    let now = view.state.now;
    let key = view.state.keymap.first("shut-down");
    if let Some(shutdown) = &member.shutdown
        && member.state != MemberState::Stopped
    {
        let is_ignored = shutdown.stage == ShutdownStage::Refused
            || (shutdown.stage != ShutdownStage::Approved && now - shutdown.since > GRACE);
        let offer = if is_ignored && member.controls.by_hook {
            format!(", {key} to stop")
        } else {
            String::new()
        };
        let cause = shutdown
            .cause
            .as_ref()
            .map(|cause| format!(": {cause}"))
            .unwrap_or_default();
        return Span::styled(
            format!(
                "shutdown {} {}{offer}{cause}",
                shutdown.stage.name(),
                shutdown.since.age(now)
            ),
            theme.person,
        );
    }
    if let Some(Order::Stop { since, .. }) = team.orders.stop(&member.id())
        && member.is_present()
    {
        let offer = if member.controls.by_signal && now - *since > GRACE {
            format!(", {key} to end")
        } else {
            String::new()
        };
        return Span::styled(format!("{}{offer}", since.age(now)), theme.person);
    }
    let asked = team
        .requests
        .iter()
        .find(|request| request.stalls_its_author() && request.from.as_ref() == Some(&member.name));
    match (member.state, asked.and_then(|request| request.since)) {
        (MemberState::Waiting, Some(since)) => Span::styled(
            format!("{}, {}", member.activity, since.age(now)),
            theme.attention,
        ),
        (MemberState::Quiet, _) if let Some(seen) = member.last_seen => Span::styled(
            format!("{} {}", seen.age(now), member.activity),
            theme.attention,
        ),
        (MemberState::Gone, _) => Span::raw(""),
        _ if member.state != MemberState::Paused && team.orders.plan(&member.id()).is_some() => {
            Span::styled("owes a revised plan", theme.attention)
        }
        (MemberState::Unknown, _) if let Some(seen) = member.last_seen => {
            let age = if now - seen < Duration::from_secs(60) {
                "<1m".to_owned()
            } else {
                seen.age(now).to_string()
            };
            Span::styled(format!("heard {age} ago"), theme.faint)
        }
        _ => Span::styled(
            Some(&member.activity)
                .filter(|activity| !activity.is_empty())
                .or(member.role.as_ref())
                .map(ToString::to_string)
                .unwrap_or_default(),
            theme.faint,
        ),
    }
}
