//! Alerts about tasks.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{AlertContext, ids, owners, seconds};
use crate::model::{
    AgentName, Alert, AlertKind, Member, MemberState, Remedy, TaskEdit, TaskId, TaskNode,
    TaskStatus, is_person, listed,
};

pub fn cycle(context: &AlertContext) -> Vec<Alert> {
    let graph = &context.team.graph;
    let alert = |cycle: &Vec<usize>| {
        let tasks: Vec<&TaskNode> = cycle.iter().map(|&index| &graph.tasks[index]).collect();
        let text = match tasks[..] {
            [only] => format!("{} waits on itself", only.task.tag()),
            [first, second] => format!(
                "{} and {} wait on each other",
                first.task.tag(),
                second.task.tag()
            ),
            _ => format!(
                "{} wait on one another",
                listed(tasks.iter().map(|node| node.task.tag()))
            ),
        };
        // The oldest task is the least likely to need the others.
        let task = &tasks.first()?.task;
        let is_inside = |id: &&TaskId| {
            graph
                .by_id
                .get(*id)
                .is_some_and(|index| cycle.binary_search(index).is_ok())
        };
        let edit = TaskEdit::Unblock(task.blocked_by.iter().find(is_inside)?.clone());
        let remedy = Remedy::Edit {
            label: "break the cycle",
            task: task.id.clone(),
            edit,
        };
        Some(Alert::new(AlertKind::Cycle, text, ids(tasks), Vec::new(), "").remedied_by(remedy))
    };
    graph.cycles.iter().filter_map(alert).collect()
}

pub fn missing_blocker(context: &AlertContext) -> Vec<Alert> {
    let alert = |node: &TaskNode| {
        let task = &node.task;
        let missing = task
            .blocked_by
            .iter()
            .find(|id| context.team.graph.task(id).is_none())?;
        let text = format!(
            "{} has a missing blocker: there is no task {missing}",
            task.tag()
        );
        let remedy = Remedy::Edit {
            label: "remove the blocker",
            task: task.id.clone(),
            edit: TaskEdit::Unblock(missing.clone()),
        };
        Some(
            Alert::new(
                AlertKind::MissingBlocker,
                text,
                ids([node]),
                Vec::new(),
                missing,
            )
            .remedied_by(remedy),
        )
    };
    context
        .open_tasks()
        .filter(|node| node.blockers.len() < node.task.blocked_by.len())
        .filter_map(alert)
        .collect()
}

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
            ids(tasks),
            vec![owner.clone()],
            "",
        );
        alerts.push(alert.remedied_by(remedy));
    }
    alerts
}

pub fn unclaimed(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let is_ready = |node: &&TaskNode| {
        node.status == TaskStatus::Pending && node.task.owner.is_none() && !node.is_gate
    };
    let busy: HashSet<&AgentName> = team
        .graph
        .in_progress()
        .filter_map(|node| node.task.owner.as_ref())
        .collect();
    let is_free = |member: &&Member| {
        member.state == MemberState::Idle
            && !busy.contains(&member.name)
            && member.shutdown.is_none()
    };
    let free = team
        .teammates()
        .filter(is_free)
        .filter_map(|member| Some((member.idle_since?, member)));
    let Some((idle_since, member)) = free.min_by_key(|(since, _)| *since) else {
        return Vec::new();
    };
    let alert = |node: &TaskNode| {
        let freed = node
            .blockers
            .iter()
            .map(|&blocker| team.graph.tasks[blocker].task.finished);
        let since = freed
            .chain([node.task.touched])
            .flatten()
            .fold(idle_since, Ord::max);
        let text = format!(
            "{} is ready and has no owner, while {} is idle",
            node.task.tag(),
            member.name
        );
        Alert::new(
            AlertKind::Unclaimed,
            text,
            ids([node]),
            vec![member.name.clone()],
            "",
        )
        .after(since, seconds(context.limits.unclaimed_after))
        .remedied_by(Remedy::Reassign {
            task: node.task.id.clone(),
        })
    };
    context.open_tasks().filter(is_ready).map(alert).collect()
}

pub fn started_early(context: &AlertContext) -> Vec<Alert> {
    let graph = &context.team.graph;
    let alert = |node: &TaskNode| {
        let blocker = graph.waiting_on(node).next()?;
        let text = format!(
            "{} was started although {} is not finished",
            node.task.tag(),
            blocker.task.label()
        );
        let draft =
            format!("{text}. Please stop until it is, or tell me why you need not wait.").into();
        let alert = Alert::new(
            AlertKind::StartedEarly,
            text,
            ids([node, blocker]),
            owners([node]),
            "",
        );
        Some(Alert {
            remedy: node.task.owner.clone().map(|to| Remedy::Write {
                label: "ask it to wait",
                to,
                draft,
            }),
            ..alert
        })
    };
    graph.in_progress().filter_map(alert).collect()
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
            if is_current && context.is_recent(time) {
                editors.entry(file).or_default().push(Editor {
                    member: Some(name),
                    task,
                });
            }
        }
    }
    editors
}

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
            alerts.push(context.for_the_lead(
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
        alerts.push(Alert::new(kind, text, ids(both), owners(both), file).remedied_by(remedy));
    }
    alerts
}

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
        let alert = Alert::new(AlertKind::DuplicateWork, text, ids(both), owners(both), "");
        let request = "If they are the same work, please stop one of them.";
        alerts.push(context.for_the_lead(alert, "ask the lead", request));
    }
    alerts
}

pub fn contract(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let broken = team.contracts.iter().filter_map(|contract| {
        let wave = contract
            .established_in
            .and_then(|number| team.graph.wave(number));
        let is_due = wave.is_some_and(|wave| wave.total > 0 && wave.completed == wave.total)
            || contract.is_claimed;
        let fault = if contract.is_violated {
            "is violated".to_owned()
        } else if is_due && contract.missing().next().is_some() {
            format!("lacks {}", listed(contract.missing()))
        } else {
            return None;
        };
        let text = format!("The contract {} {fault}", contract.name);
        let alert = Alert::new(
            AlertKind::Contract,
            text.clone(),
            Vec::new(),
            Vec::new(),
            &text,
        );
        Some(context.for_the_lead(
            alert,
            "tell the lead",
            "Please have it put right before anything is built on it.",
        ))
    });
    broken.collect()
}
