//! Alerts about tasks.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Survey, ids, owners, seconds};
use crate::model::{
    Alert, AlertKind, Member, MemberState, Remedy, TaskEdit, TaskNode, TaskStatus, Text, is_person,
    listed,
};

pub fn cycle(survey: &Survey) -> Vec<Alert> {
    let graph = &survey.team.graph;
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
        let is_inside = |id: &&Text| {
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

pub fn missing_blocker(survey: &Survey) -> Vec<Alert> {
    let alert = |node: &TaskNode| {
        let task = &node.task;
        let missing = task
            .blocked_by
            .iter()
            .find(|id| survey.team.graph.task(id).is_none())?;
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
    survey
        .open_tasks()
        .filter(|node| node.blockers.len() < node.task.blocked_by.len())
        .filter_map(alert)
        .collect()
}

pub fn owner_gone(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let mut by_owner = BTreeMap::<&Text, Vec<&TaskNode>>::new();
    survey.open_tasks().for_each(|node| {
        node.task
            .owner
            .iter()
            .for_each(|owner| by_owner.entry(owner).or_default().push(node))
    });
    let alert = |(owner, tasks): (&Text, Vec<&TaskNode>)| {
        // A task may be given to a teammate who is yet to be started, but not be in its hands.
        let is_in_hand =
            |node: &&TaskNode| node.status == TaskStatus::InProgress && node.task.source == team.id;
        let fate = match team.member(owner) {
            Some(member) => (!member.is_present()).then_some("has left")?,
            None => (team.has_inboxes() && !is_person(owner) && tasks.iter().any(is_in_hand))
                .then_some("is not on the team")?,
        };
        let text = format!(
            "{owner} {fate}, and still owns {}",
            listed(tasks.iter().map(|node| node.task.tag()))
        );
        let remedy = Remedy::Reassign {
            task: tasks[0].task.id.clone(),
        };
        Some(
            Alert::new(
                AlertKind::OwnerGone,
                text,
                ids(tasks),
                vec![owner.clone()],
                "",
            )
            .remedied_by(remedy),
        )
    };
    by_owner.into_iter().filter_map(alert).collect()
}

pub fn unclaimed(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let is_ready = |node: &&TaskNode| {
        node.status == TaskStatus::Pending && node.task.owner.is_none() && !node.is_gate
    };
    let busy: HashSet<&Text> = team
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
        .after(since, seconds(survey.limits.unclaimed_after))
        .remedied_by(Remedy::Reassign {
            task: node.task.id.clone(),
        })
    };
    survey.open_tasks().filter(is_ready).map(alert).collect()
}

pub fn started_early(survey: &Survey) -> Vec<Alert> {
    let graph = &survey.team.graph;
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

/// A file that two members have in hand at once, by their tasks' word or by their own recent edits.
pub fn file_conflict(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let mut hands = BTreeMap::<&str, Vec<(&Text, Option<&TaskNode>)>>::new();
    let mut in_hand = HashMap::<&Text, &TaskNode>::default();
    for node in team.graph.in_progress() {
        let owner = node.task.owner.as_ref().unwrap_or(&node.task.id);
        in_hand.entry(owner).or_insert(node);
        node.task.files.iter().for_each(|file| {
            hands
                .entry(file.trim_start_matches("./"))
                .or_default()
                .push((owner, Some(node)))
        });
    }
    for member in team.members.iter().filter(|member| member.is_present()) {
        let task = in_hand.get(&member.name).copied();
        // What it did for a task that is finished has been handed over.
        let is_current = |time| {
            task.map_or(member.state == MemberState::Working, |node| {
                Some(time) >= node.task.started
            })
        };
        for (file, _) in member
            .edits()
            .filter(|&(_, time)| survey.is_recent(time) && is_current(time))
        {
            hands.entry(file).or_default().push((&member.name, task));
        }
    }
    let alert = |(file, hands): (&str, Vec<(&Text, Option<&TaskNode>)>)| {
        let (first, second) = (
            hands[0],
            *hands.iter().find(|(name, _)| *name != hands[0].0)?,
        );
        let Some((earlier, later)) = first.1.zip(second.1) else {
            let text = format!("{} and {} are both changing {file}", first.0, second.0);
            let alert = Alert::new(
                AlertKind::FileConflict,
                text,
                Vec::new(),
                vec![first.0.clone(), second.0.clone()],
                file,
            );
            return Some(survey.for_the_lead(
                alert,
                "tell the lead",
                "Please have one of them wait.",
            ));
        };
        let is_ordered = later.task.blocked_by.contains(&earlier.task.id)
            || earlier.task.blocked_by.contains(&later.task.id);
        let text = format!(
            "{file} is in both {} ({}) and {} ({})",
            earlier.task.tag(),
            first.0,
            later.task.tag(),
            second.0
        );
        let remedy = Remedy::Edit {
            label: "put them in order",
            task: later.task.id.clone(),
            edit: TaskEdit::BlockOn(earlier.task.id.clone()),
        };
        (!is_ordered).then(|| {
            Alert::new(
                AlertKind::FileConflict,
                text,
                ids([earlier, later]),
                owners([earlier, later]),
                file,
            )
            .remedied_by(remedy)
        })
    };
    hands.into_iter().filter_map(alert).collect()
}

pub fn duplicate_work(survey: &Survey) -> Vec<Alert> {
    let mut first_with = HashMap::<String, &TaskNode>::default();
    let alerts = survey.team.graph.in_progress().filter_map(|node| {
        let task = &node.task;
        let words = task
            .title
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let first = *first_with
            .entry(words.collect::<Vec<_>>().join(" ").to_lowercase())
            .or_insert(node);
        (first.task.owner != task.owner).then(|| {
            let text = format!(
                "{} and {} are both in progress as \"{}\"",
                first.task.tag(),
                task.tag(),
                task.title
            );
            let alert = Alert::new(
                AlertKind::DuplicateWork,
                text,
                ids([first, node]),
                owners([first, node]),
                "",
            );
            survey.for_the_lead(
                alert,
                "ask the lead",
                "If they are the same work, please stop one of them.",
            )
        })
    });
    alerts.collect()
}

pub fn contract(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let broken = team.contracts.iter().filter_map(|contract| {
        let wave = contract
            .established_in
            .and_then(|number| team.graph.wave(number));
        let is_due = wave.is_some_and(|wave| wave.total > 0 && wave.completed == wave.total)
            || contract.is_claimed;
        let fault = match contract.missing().next() {
            _ if contract.is_violated => "is violated".to_owned(),
            Some(_) if is_due => format!("lacks {}", listed(contract.missing())),
            _ => return None,
        };
        let text = format!("The contract {} {fault}", contract.name);
        let alert = Alert::new(
            AlertKind::Contract,
            text.clone(),
            Vec::new(),
            Vec::new(),
            &text,
        );
        Some(survey.for_the_lead(
            alert,
            "tell the lead",
            "Please have it put right before anything is built on it.",
        ))
    });
    broken.collect()
}
