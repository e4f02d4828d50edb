//! Alerts about the commands that members run.

use foldhash::HashMap;

use super::{AlertContext, message_to};
use crate::model::{AgentName, Alert, AlertKind, CallOutcome, CommandRun, Member, TaskStatus};

/// How many times in a row a command must fail to count as repeated.
const REPEATS: u32 = 3;

/// A task was completed after its owner's last test, build or lint command failed, and none of the
/// owner's has succeeded since.
pub fn done_while_failing(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let mut runs_by_owner = HashMap::<&AgentName, Vec<&CommandRun>>::default();
    for member in &team.members {
        let runs = runs_since_last_success(member);
        if !runs.is_empty() {
            runs_by_owner.insert(&member.name, runs);
        }
    }
    let mut alerts = Vec::new();
    if runs_by_owner.is_empty() {
        return alerts;
    }
    for node in &team.graph.tasks {
        let task = &node.task;
        if node.status == TaskStatus::Completed
            && let Some(owner) = &task.owner
            && let Some(runs) = runs_by_owner.get(owner)
            && let Some(finished) = task.finished.or(task.touched)
            && let Some(run) = runs.iter().rfind(|run| run.time <= finished)
            && run.outcome.is_failure()
            && let Some(member) = team.member(owner)
        {
            let tag = task.tag();
            let failure = format!("`{}` failed{}", run.command, exit_note(run));
            let mut alert = Alert::new(
                AlertKind::DoneWhileFailing,
                format!("{owner}'s {tag} was completed after {failure}"),
                vec![task.id.clone()],
                vec![owner.clone()],
                &run.time.0.to_string(),
            );
            if team.can_wake(member) {
                let draft = format!(
                    "{tag} is marked completed, but your last {failure}. Make it pass, or say why it cannot."
                );
                alert = alert.remedied_by(message_to("ask for a fix", member, draft));
            }
            alerts.push(alert);
        }
    }
    alerts
}

/// Oldest first.
fn runs_since_last_success(member: &Member) -> Vec<&CommandRun> {
    let mut runs: Vec<&CommandRun> = member.verifications().collect();
    runs.sort_by_key(|run| run.time);
    let last_success = runs
        .iter()
        .rposition(|run| run.outcome == CallOutcome::Succeeded);
    runs.split_off(last_success.map_or(0, |index| index + 1))
}

/// One command has failed three times running, with nothing edited between.
pub fn repeating(context: &AlertContext) -> Vec<Alert> {
    let mut alerts = Vec::new();
    for member in &context.team.members {
        for agent in member.tree() {
            if agent.is_present()
                && let Some(commands) = agent.newest_commands()
                && let (Some(run), Some(streak)) = (&commands.last, commands.streak)
                && streak.count >= REPEATS
            {
                let who = match agent.subagent_info {
                    Some(_) => format!("A subagent of {}", member.name),
                    None => member.name.to_string(),
                };
                let failure = format!(
                    "`{}` {} times with no edit between, and it failed each time{}",
                    run.command,
                    streak.count,
                    exit_note(run)
                );
                let mut alert = Alert::new(
                    AlertKind::Repeating,
                    format!("{who} has run {failure}"),
                    Vec::new(),
                    vec![member.name.clone()],
                    &format!("{} {}", agent.name, streak.since.0),
                );
                if context.team.can_wake(member) {
                    let draft = format!(
                        "{}. Read the error and change something, or say what is in the way.",
                        alert.text
                    );
                    alert = alert.remedied_by(message_to("ask it to rethink", member, draft));
                }
                alerts.push(alert);
            }
        }
    }
    alerts
}

fn exit_note(run: &CommandRun) -> String {
    match run.outcome.exit() {
        Some(code) => format!(" (exit {code})"),
        None => String::new(),
    }
}
