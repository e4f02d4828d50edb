//! The documents for a member and for the team itself.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ratatui::text::Span;

use super::{Describer, Document};
use crate::model::{CommandRun, FilePath, Member, Team, Text, count, listed};
use crate::ui::cells::dollars;
use crate::ui::theme::badge;

/// How many of a member's last calls and remarks are shown.
const MAX_RECENT: usize = 20;

impl Describer<'_> {
    pub(super) fn member(&self, team: &Team, member: &Member) -> Document {
        let mut document = Document::new(member.label());
        if member.is_lead {
            document.title += " · the lead";
        }
        if let [.., parent, _] = team.lineage(&member.name)[..] {
            document.title += &format!(" · a subagent of {}", parent.label());
            document.add("Id", member.name.to_string());
        }
        let state = format!("{}  {}", member.state_name(), member.activity);
        document.add(
            "State",
            badge(self.theme.member(member.state), state.trim_end()),
        );
        if team.orders.plan(&member.id()).is_some() {
            let text = "may not edit until you approve a plan";
            document.add("Plan", Span::styled(text, self.theme.attention));
        }
        if let Some(shutdown) = &member.shutdown {
            let age = shutdown.since.age(self.state.now);
            document.add("Shutdown", format!("{shutdown} ({age} ago)"));
        }
        document.add_if_known("Role", member.role.as_ref());
        if !member.aliases.is_empty() {
            document.add("Aliases", listed(&member.aliases));
        }
        if let Some(time) = member.last_seen {
            document.add("Last seen", self.time_and_age(time));
        }
        if !member.last_words.is_empty() {
            document.add("Last said", member.last_words.to_string());
        }
        if let Some(run) = member.last_command() {
            document.add("Last ran", self.command_run(run));
        }
        if let Some(run) = member.last_verification()
            && Some(run) != member.last_command()
        {
            document.add("Last test", self.command_run(run));
        }
        let worktree = member.worktree.as_deref();
        document.add_if_known(
            "Worktree",
            worktree.map(|path| team.relative_path(path.as_ref())),
        );
        document.add_if_known("Model", member.model.as_ref());
        document.add_if_known("Context", member.context);
        for quota in &member.quotas {
            let used = format!("{}% of the {} limit", quota.percent_used, quota.name);
            match quota.resets {
                Some(resets) if resets > self.state.now => {
                    let wait = self.state.now.age(resets);
                    document.add("Usage", format!("{used}, which resets in {wait}"));
                }
                // The figure is of a period that has ended.
                Some(_) => {}
                None => document.add("Usage", used),
            }
        }
        document.add_if_known("Tokens", member.tokens);
        document.add_if_known("Cost", member.cost.map(dollars));
        document.add_if_known("Budget", team.budget(Some(&member.id())));
        document.add_list("Recently", self.recent_actions(member));

        let files: BTreeSet<&FilePath> = member.edits().map(|(file, _)| file).collect();
        document.add_list("Edited", files.into_iter().map(FilePath::to_string));
        let graph = &team.graph;
        let tasks = graph.by_urgency.iter().map(|&index| &graph.tasks[index]);
        let own_tasks = tasks.filter(|node| node.task.owner.as_ref() == Some(&member.name));
        document.add_list("Tasks", own_tasks.map(|node| self.task_summary(node)));
        document
    }

    /// A command's result, the command and its age.
    pub(super) fn command_run(&self, run: &CommandRun) -> Span<'static> {
        let age = run.time.age(self.state.now);
        let text = format!("{}  {}  ({age} ago)", run.result(), run.command);
        badge(self.theme.outcome(run.outcome), &text)
    }

    /// What the member and its subagents last did or said, newest first.
    fn recent_actions(&self, member: &Member) -> Vec<String> {
        let mut actions = Vec::new();
        for agent in member.tree() {
            let is_own = agent.name == member.name;
            let prefix = if is_own { "" } else { "(subagent) " };
            for work in &agent.own_work {
                for (time, action) in work.recent.iter().rev() {
                    actions.push((*time, prefix, action));
                }
            }
        }
        actions.sort_by_key(|&(time, ..)| Reverse(time));
        let mut lines = Vec::new();
        for (time, prefix, action) in actions.into_iter().take(MAX_RECENT) {
            let clock = time.clock(self.state.now, self.state.zone);
            lines.push(format!("{clock} {prefix}{action}"));
        }
        lines
    }

    pub(super) fn team(&self, team: &Team) -> Document {
        let mut document = Document::new(format!(
            "{} · {}",
            if team.is_session { "Session" } else { "Team" },
            team.purpose()
        ));
        // The page's own title may be cut short.
        document.add_if_known("Title", team.heading.title.as_ref());
        document.add("State", team.state.name());
        if let Some(signal) = team.signal {
            document.add("Requested", format!("that the team {}", signal.name()));
        }
        if let Some(project) = &team.project {
            document.add(
                "Project",
                Text::line(&project.to_string_lossy()).to_string(),
            );
        }
        document.add_if_known("Branch", team.heading.branch.as_ref());
        let systems = listed(team.systems().iter().map(|system| system.0));
        document.add("Read from", systems);
        if let Some(time) = team.started {
            document.add("Started", self.time_and_age(time));
        }
        let (done, total) = team.graph.progress();
        if total > 0 {
            document.add("Done", format!("{done} of {}", count(total, "task")));
        }
        let tokens = team.tokens();
        if tokens.total() > 0 {
            document.add("Tokens", tokens.to_string());
        }
        document.add_if_known("Cost", team.cost().map(dollars));
        for added in &team.added_rules {
            document.add_list(
                "Allowed",
                added.rule.entries.iter().map(ToString::to_string),
            );
            let removal = added.rule.removal(added.scope);
            let text = format!("Added for the {}. {removal}.", added.scope);
            document.add("Allowed", Span::styled(text, self.theme.faint));
        }
        document.add_if_known("Budget", team.budget(None));
        document.add_source_facts(&team.facts);
        document
    }
}
