//! Alerts about tasks.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::{AlertContext, owners, task_ids};
use crate::model::{
    AgentName, Alert, AlertKind, Member, MemberState, Remedy, TaskEdit, TaskId, TaskNode,
    TaskStatus, Team, Time, is_person, listed,
};

/// Open tasks wait on one another, so that none of them can start.
pub fn cycle(context: &AlertContext) -> Vec<Alert> {
    let graph = &context.team.graph;
    let mut alerts = Vec::new();
    for cycle in &graph.cycles {
        let tasks: Vec<&TaskNode> = cycle.iter().map(|&index| &graph.tasks[index]).collect();
        // The remedy frees the oldest task, which is the least likely to need the others.
        let Some(oldest) = tasks.first() else {
            continue;
        };
        let is_in_cycle = |id: &TaskId| {
            let index = graph.by_id.get(id);
            index.is_some_and(|index| cycle.binary_search(index).is_ok())
        };
        let Some(blocker) = oldest.task.blocked_by.iter().find(|id| is_in_cycle(id)) else {
            continue;
        };
        let remedy = Remedy::Edit {
            label: "break the cycle",
            task: oldest.task.id.clone(),
            edit: TaskEdit::Unblock(blocker.clone()),
        };
        let text = describe_cycle(&tasks);
        let alert = Alert::new(AlertKind::Cycle, text, task_ids(tasks), Vec::new(), "");
        alerts.push(alert.remedied_by(remedy));
    }
    alerts
}

fn describe_cycle(tasks: &[&TaskNode]) -> String {
    let tags: Vec<String> = tasks.iter().map(|node| node.task.tag()).collect();
    match &tags[..] {
        [only] => format!("{only} blocks itself"),
        [first, second] => format!("{first} and {second} block each other"),
        _ => format!("{} block one another", listed(tags)),
    }
}

/// An open task waits on a task that does not exist.
pub fn missing_blocker(context: &AlertContext) -> Vec<Alert> {
    let graph = &context.team.graph;
    let kind = AlertKind::MissingBlocker;
    let mut alerts = Vec::new();
    for node in context.open_tasks() {
        let task = &node.task;
        // Comparing the counts saves looking up the blockers of nearly every task.
        if node.blockers.len() == task.blocked_by.len() {
            continue;
        }
        let Some(missing) = task.blocked_by.iter().find(|id| graph.task(id).is_none()) else {
            continue;
        };
        let tag = task.tag();
        let text = format!("{tag} has a missing blocker: there is no task {missing}");
        let alert = Alert::new(kind, text, task_ids([node]), Vec::new(), missing);
        alerts.push(alert.remedied_by(Remedy::Edit {
            label: "remove the blocker",
            task: task.id.clone(),
            edit: TaskEdit::Unblock(missing.clone()),
        }));
    }
    alerts
}

/// Open tasks belong to someone who has left the team, or was never on it.
pub fn owner_gone(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let mut by_owner = BTreeMap::<&AgentName, Vec<&TaskNode>>::new();
    for node in context.open_tasks() {
        if let Some(owner) = &node.task.owner {
            by_owner.entry(owner).or_default().push(node);
        }
    }
    let mut alerts = Vec::new();
    for (owner, tasks) in by_owner {
        // A task can be assigned to a teammate who has yet to join, but cannot be in progress then.
        let has_started = tasks.iter().any(|node| {
            node.status == TaskStatus::InProgress && node.task.source == team.id.first_part()
        });
        let absence = match team.member(owner) {
            Some(member) if !member.is_present() => "has left",
            None if has_started && team.has_inboxes() && !is_person(owner) => "is not on the team",
            _ => continue,
        };
        let tags = listed(tasks.iter().map(|node| node.task.tag()));
        let text = format!("{owner} {absence}, and still owns {tags}");
        let remedy = Remedy::Reassign {
            task: tasks[0].task.id.clone(),
        };
        let alert = Alert::new(
            AlertKind::OwnerGone,
            text,
            task_ids(tasks),
            vec![owner.clone()],
            "",
        );
        alerts.push(alert.remedied_by(remedy));
    }
    alerts
}

/// A task is ready and has no owner, while a teammate has nothing to do.
pub fn unclaimed(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let mut alerts = Vec::new();
    let Some((idle_since, member)) = longest_idle_teammate(team) else {
        return alerts;
    };
    let delay = Duration::from_secs(context.limits.unclaimed_after);
    for node in context.open_tasks() {
        let task = &node.task;
        if node.status != TaskStatus::Pending || task.owner.is_some() || node.is_gate {
            continue;
        }
        // The wait began with the last of these: the teammate going idle, the task being written,
        // and its blockers finishing.
        let mut since = idle_since.max(task.touched.unwrap_or(idle_since));
        for &blocker in &node.blockers {
            if let Some(finished) = team.graph.tasks[blocker].task.finished {
                since = since.max(finished);
            }
        }
        let name = &member.name;
        let text = format!(
            "{} is ready and has no owner, while {name} is idle",
            task.tag()
        );
        let members = vec![name.clone()];
        let alert = Alert::new(AlertKind::Unclaimed, text, task_ids([node]), members, "");
        let remedy = Remedy::Reassign {
            task: task.id.clone(),
        };
        alerts.push(alert.after(since, delay).remedied_by(remedy));
    }
    alerts
}

/// Of the teammates that could take a task, the one that has been idle longest, and since when.
fn longest_idle_teammate(team: &Team) -> Option<(Time, &Member)> {
    let busy: HashSet<&AgentName> = team
        .graph
        .in_progress()
        .filter_map(|node| node.task.owner.as_ref())
        .collect();
    team.teammates()
        .filter(|member| member.state == MemberState::Idle && member.shutdown.is_none())
        .filter(|member| !busy.contains(&member.name))
        .filter_map(|member| Some((member.idle_since?, member)))
        .min_by_key(|&(since, _)| since)
}

/// A task is in progress although one of its blockers is not finished.
pub fn started_early(context: &AlertContext) -> Vec<Alert> {
    let graph = &context.team.graph;
    let mut alerts = Vec::new();
    for node in graph.in_progress() {
        let Some(blocker) = graph.waiting_on(node).next() else {
            continue;
        };
        let text = format!(
            "{} was started although {} is not finished",
            node.task.tag(),
            blocker.task.label()
        );
        let draft = format!("{text}. Please stop until it is, or tell me why you need not wait.");
        let tasks = task_ids([node, blocker]);
        let mut alert = Alert::new(AlertKind::StartedEarly, text, tasks, owners([node]), "");
        if let Some(owner) = &node.task.owner {
            alert.remedy = Some(Remedy::Write {
                label: "ask it to wait",
                to: owner.clone(),
                draft: draft.into(),
            });
        }
        alerts.push(alert);
    }
    alerts
}

/// A member who is changing a file, and the task for which it does so.
#[derive(Clone, Copy)]
struct Editor<'a> {
    /// `None` for a task that has no owner.
    member: Option<&'a AgentName>,
    task: Option<&'a TaskNode>,
}

impl<'a> Editor<'a> {
    /// A task that has no owner goes by its id.
    fn name(&self) -> &'a str {
        match (self.member, self.task) {
            (Some(member), _) => member,
            (None, Some(node)) => &node.task.id,
            (None, None) => "",
        }
    }
}

/// Who is changing each file, going by the files that running tasks declare and by recent edits.
fn editors_by_file<'a>(context: &AlertContext<'a>) -> BTreeMap<&'a str, Vec<Editor<'a>>> {
    let team = context.team;
    let mut editors = BTreeMap::<&str, Vec<Editor>>::new();
    let mut current_tasks = HashMap::<&AgentName, &TaskNode>::default();
    for node in team.graph.in_progress() {
        let owner = node.task.owner.as_ref();
        if let Some(owner) = owner {
            current_tasks.entry(owner).or_insert(node);
        }
        for file in &node.task.files {
            let editor = Editor {
                member: owner,
                task: Some(node),
            };
            editors
                .entry(file.trim_start_matches("./"))
                .or_default()
                .push(editor);
        }
    }
    for member in team.members.iter().filter(|member| member.is_present()) {
        let name = &member.name;
        let task = current_tasks.get(name).copied();
        for (file, time) in member.edits() {
            // An edit that was made for an earlier task conflicts with nothing.
            let is_current = match task {
                Some(node) => Some(time) >= node.task.started,
                None => member.state == MemberState::Working,
            };
            if is_current && context.is_recent_edit(time) {
                editors.entry(file).or_default().push(Editor {
                    member: Some(name),
                    task,
                });
            }
        }
    }
    editors
}

/// Two members are changing one file, and nothing puts their tasks in order.
pub fn file_conflict(context: &AlertContext) -> Vec<Alert> {
    let kind = AlertKind::FileConflict;
    let mut alerts = Vec::new();
    for (file, editors) in editors_by_file(context) {
        let first = editors[0];
        let Some(second) = editors.iter().find(|other| other.name() != first.name()) else {
            continue;
        };
        let (Some(earlier), Some(later)) = (first.task, second.task) else {
            let text = format!(
                "{} and {} are both changing {file}",
                first.name(),
                second.name()
            );
            let members = [first.member, second.member]
                .into_iter()
                .flatten()
                .cloned()
                .collect();
            let alert = Alert::new(kind, text, Vec::new(), members, file);
            alerts.push(context.with_message_to_lead(
                alert,
                "tell the lead",
                "Please have one of them wait.",
            ));
            continue;
        };
        let are_ordered = later.task.blocked_by.contains(&earlier.task.id)
            || earlier.task.blocked_by.contains(&later.task.id);
        if are_ordered {
            continue;
        }
        let text = format!(
            "{file} is in both {} ({}) and {} ({})",
            earlier.task.tag(),
            first.name(),
            later.task.tag(),
            second.name()
        );
        let remedy = Remedy::Edit {
            label: "put them in order",
            task: later.task.id.clone(),
            edit: TaskEdit::BlockOn(earlier.task.id.clone()),
        };
        let both = [earlier, later];
        alerts.push(Alert::new(kind, text, task_ids(both), owners(both), file).remedied_by(remedy));
    }
    alerts
}

/// Two tasks with the same title are in progress under different owners.
pub fn duplicate_work(context: &AlertContext) -> Vec<Alert> {
    let mut first_with_title = HashMap::<String, &TaskNode>::default();
    let mut alerts = Vec::new();
    for node in context.team.graph.in_progress() {
        let task = &node.task;
        let words: Vec<&str> = task
            .title
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let title = words.join(" ").to_lowercase();
        let first = *first_with_title.entry(title).or_insert(node);
        if first.task.owner == task.owner {
            continue;
        }
        let text = format!(
            "{} and {} are both in progress as \"{}\"",
            first.task.tag(),
            task.tag(),
            task.title
        );
        let both = [first, node];
        let alert = Alert::new(
            AlertKind::DuplicateWork,
            text,
            task_ids(both),
            owners(both),
            "",
        );
        let request = "If they are the same work, please stop one of them.";
        alerts.push(context.with_message_to_lead(alert, "ask the lead", request));
    }
    alerts
}

/// A contract is violated, or lacks files that should exist by now.
pub fn contract(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let mut alerts = Vec::new();
    for contract in &team.contracts {
        let wave = contract
            .established_in
            .and_then(|number| team.graph.wave(number));
        let is_wave_done = wave.is_some_and(|wave| wave.total > 0 && wave.completed == wave.total);
        let should_exist = is_wave_done || contract.is_claimed;
        let fault = if contract.is_violated {
            "is violated".to_owned()
        } else if should_exist && contract.missing().next().is_some() {
            format!("lacks {}", listed(contract.missing()))
        } else {
            continue;
        };
        let text = format!("The contract {} {fault}", contract.name);
        let kind = AlertKind::Contract;
        let alert = Alert::new(kind, text.clone(), Vec::new(), Vec::new(), &text);
        let request = "Please have it put right before anything is built on it.";
        alerts.push(context.with_message_to_lead(alert, "tell the lead", request));
    }
    alerts
}
