//! What a person is told before a grave decision, in the dashboard and at a prompt alike.

use crate::model::{Order, Step, Team, Text, count, listed};

pub fn shutdown_warning(team: &Team, members: &[Text], step: Step, whole: bool) -> Vec<String> {
    let names = listed(members);
    let ends_lead = team.lead().is_some_and(|lead| members.contains(&lead.name));
    let mut lines = vec![match step {
        Step::Ask => format!("This asks {names} to shut down. A teammate may refuse, and the lead stays."),
        Step::Stop if team.has_lost_its_lead() => format!(
            "Every call by {names} is refused, except to report. Commands already running in the background go on."
        ),
        Step::End if team.has_lost_its_lead() => {
            format!("The process of {names} is sent SIGTERM, in the middle of whatever it is doing.")
        }
        Step::Stop => format!(
            "Every call by {names} is refused, except to report and leave, and the lead is asked to remove them. \
             Commands already running in the background go on."
        ),
        Step::End if ends_lead => "The lead's process is sent SIGTERM. That ends every teammate too, in the middle of whatever it is doing.".to_owned(),
        Step::End => format!("The process of {names} is sent SIGTERM, in the middle of whatever it is doing, and the lead is told."),
    }];
    if whole && step != Step::End && team.signalled().next().is_some() {
        lines.retain(|_| !members.is_empty());
        lines.push(
            "A stop signal is left for the run. It is a request: nothing enforces it.".to_owned(),
        );
    }
    let everyone: Vec<Text> = team
        .members
        .iter()
        .map(|member| member.name.clone())
        .collect();
    let open: Vec<String> = team
        .open_tasks_of(if ends_lead || members.is_empty() {
            &everyone
        } else {
            members
        })
        .map(|node| node.task.label())
        .collect();
    lines.push(match open.len() {
        0 => "No open task is left behind.".to_owned(),
        number => format!("{} still open: {}.", count(number, "task"), listed(open)),
    });
    let held = team.requests.iter().filter(|request| {
        step != Step::End
            && request.is_held()
            && request
                .from
                .as_ref()
                .is_some_and(|from| members.contains(from))
    });
    lines.extend(held.map(|request| {
        format!(
            "The waiting {} \"{}\" is refused, so that its author can hear.",
            request.kind.name(),
            request.title
        )
    }));
    lines
}

/// What ending all holding lets through.
pub fn release_warning(team: &Team) -> Vec<String> {
    let plans = team.held_plans().map(|plan| {
        format!(
            "\"{}\" from {}",
            plan.title,
            plan.from.as_deref().unwrap_or("a teammate")
        )
    });
    let (mut planners, mut halted, mut gates) = (Vec::new(), Vec::new(), Vec::new());
    for order in &team.orders.0 {
        match order {
            Order::Plan { member, .. } => planners.push(member.to_string()),
            Order::Pause { member, .. } => {
                halted.push(member.as_deref().unwrap_or("everyone").to_owned())
            }
            Order::Stop { member, .. } => halted.push(member.to_string()),
            Order::Gate { task: Some(id) } => {
                gates.extend(team.graph.task(id).map(|node| node.task.label()))
            }
            Order::Gate { task: None } => gates.push("every gate".to_owned()),
            Order::GateAttempt { .. } | Order::Urgent { .. } => {}
        }
    }
    let groups = [
        ("Waiting now, and let through unreviewed", plans.collect()),
        ("Free to edit again without an approved plan", planners),
        ("No longer paused or stopped", halted),
        ("Open for any agent to complete", gates),
    ];
    let lines = groups
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(lead, mut items)| {
            items.sort();
            format!("{lead}: {}.", items.join(", "))
        });
    std::iter::once(format!(
        "From now on, the lead of {} approves every plan by itself.",
        team.name
    ))
    .chain(lines)
    .collect()
}
