//! A member, and the team itself, opened whole.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ratatui::text::Span;

use super::{Document, Writer};
use crate::model::{FilePath, Member, Team, Text, count, listed};
use crate::ui::theme::badge;

/// How many of a member's last calls and remarks are shown.
const RECENT: usize = 20;

impl Writer<'_> {
    pub(super) fn member(&self, team: &Team, member: &Member) -> Document {
        let now = self.state.now;
        let text = |text: &Option<Text>| text.as_ref().map(Text::to_string);
        let restriction = Span::styled(
            "may not edit until you approve a plan",
            self.theme.attention,
        );
        let tasks = team
            .graph
            .by_urgency
            .iter()
            .map(|&index| &team.graph.tasks[index]);
        let mut recent = Vec::new();
        for agent in member.tree() {
            let is_delegated = agent.subagent_info.is_some();
            for work in &agent.own_work {
                recent.extend(work.recent.iter().rev().map(|deed| (deed, is_delegated)));
            }
        }
        recent.sort_by_key(|((time, _), _)| Reverse(*time));
        let recent = recent
            .into_iter()
            .take(RECENT)
            .map(|((time, deed), is_delegated)| {
                format!(
                    "{} {}{deed}",
                    time.clock(now, self.state.zone),
                    if is_delegated { "(subagent) " } else { "" }
                )
            });
        Document::new(format!(
            "{}{}",
            member.name,
            if member.is_lead { " · the lead" } else { "" }
        ))
        .fact(
            "State",
            [badge(
                self.theme.member(member.state),
                format!("{}  {}", member.state.name(), member.activity).trim_end(),
            )],
        )
        .fact("Order", team.orders.plan(&member.id()).map(|_| restriction))
        .fact(
            "Shutdown",
            member
                .shutdown
                .as_ref()
                .map(|shutdown| format!("{shutdown} ({} ago)", shutdown.since.age(now))),
        )
        .fact("Role", text(&member.role))
        .fact(
            "Also",
            (!member.aliases.is_empty()).then(|| listed(&member.aliases)),
        )
        .fact("Last seen", member.last_seen.map(|time| self.moment(time)))
        .fact(
            "Last said",
            (!member.last_words.is_empty()).then(|| member.last_words.to_string()),
        )
        .fact("Worktree", text(&member.worktree))
        .fact("Model", text(&member.model))
        .fact("Tokens", member.tokens.map(|tokens| tokens.to_string()))
        .fact("Cost", member.cost.map(|cost| format!("${cost:.2}")))
        .fact("Recently", recent)
        .fact(
            "Edited",
            member
                .edits()
                .map(|(file, _)| file)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(FilePath::to_string),
        )
        .fact(
            "Tasks",
            tasks
                .filter(|node| node.task.owner.as_ref() == Some(&member.name))
                .map(|node| self.task_line(node)),
        )
    }

    pub(super) fn team(&self, team: &Team) -> Document {
        let (done, total) = team.graph.progress();
        let tokens = team.tokens();
        Document::new(format!("Team · {}", team.name))
            .fact("State", [team.state.name()])
            .fact(
                "Signal",
                team.signal
                    .map(|signal| format!("a {} has been requested", signal.name())),
            )
            .fact(
                "Project",
                team.project
                    .as_ref()
                    .map(|project| Text::line(&project.to_string_lossy()).to_string()),
            )
            .fact(
                "Sources",
                [listed(team.systems().iter().map(|system| system.0))],
            )
            .fact("Started", team.started.map(|time| self.moment(time)))
            .fact("Done", [format!("{done} of {}", count(total, "task"))])
            .fact("Tokens", (tokens.total() > 0).then(|| tokens.to_string()))
            .fact("Cost", team.cost().map(|cost| format!("${cost:.2}")))
            .with_facts(&team.facts)
    }
}
