//! What a person is told before a grave decision, in the dashboard and at a prompt alike.

use crate::model::{AgentName, Order, Step, TaskNode, TaskStatus, Team, count, listed};

/// `whole` says that the shutdown is of the whole team.
pub fn shutdown_warning(
    team: &Team,
    members: &[AgentName],
    step: Step,
    whole: bool,
) -> Vec<String> {
    let ends_lead = team.lead().is_some_and(|lead| members.contains(&lead.name));
    let leaves_a_signal = whole && step != Step::End && team.takes_signals();
    let mut lines = Vec::new();
    if !members.is_empty() || !leaves_a_signal {
        lines.push(what_the_step_does(team, members, step, ends_lead));
    }
    for member in members.iter().filter_map(|name| team.member(name)) {
        if let Some(warning) = member.controls.end_warning {
            lines.push(warning.to_owned());
        }
    }
    if leaves_a_signal {
        lines.push(
            "A request to stop is saved in the framework's files. Nothing makes the \
             agents obey it."
                .to_owned(),
        );
    }

    let ends_framework = members
        .iter()
        .filter_map(|name| team.member(name))
        .any(|member| member.controls.end_warning.is_some());
    let tasks: Vec<&TaskNode> = if whole || ends_lead || ends_framework {
        team.graph.tasks.iter().collect()
    } else {
        team.open_tasks_of(members).collect()
    };
    lines.extend(unfinished_work(&tasks));

    if step != Step::End {
        for request in &team.requests {
            let is_theirs = request
                .from
                .as_ref()
                .is_some_and(|from| members.contains(from));
            if is_theirs && request.is_held() {
                lines.push(format!(
                    "The waiting {} \"{}\" is refused, so that its author can read this.",
                    request.kind.name(),
                    request.title
                ));
            }
        }
    }
    lines
}

fn what_the_step_does(team: &Team, members: &[AgentName], step: Step, ends_lead: bool) -> String {
    if let [name] = members
        && let Some(agent) = team.agent(name)
        && agent.is_subagent()
    {
        return what_the_step_does_to_a_subagent(agent.label(), step);
    }
    let names = listed(members);
    match step {
        Step::Ask => {
            format!("This asks {names} to shut down. A teammate may refuse, and the lead stays.")
        }
        Step::Stop if team.has_lost_its_lead() => format!(
            "Every tool call by {names} is refused, except those needed to report. Commands \
             already running in the background go on."
        ),
        Step::Stop => format!(
            "Every tool call by {names} is refused, except those needed to report and leave, and \
             the lead is asked to remove them. Commands already running in the background go on."
        ),
        Step::End if team.listening_lead().is_none() && !ends_lead => format!(
            "The process of {names} is sent SIGTERM, in the middle of whatever it is doing."
        ),
        Step::End if ends_lead => String::from(
            "The lead's process is sent SIGTERM. That ends every teammate too, in the middle of \
             whatever it is doing.",
        ),
        Step::End => format!(
            "The process of {names} is sent SIGTERM, in the middle of whatever it is doing, and \
             the lead is told."
        ),
    }
}

/// A subagent has no process to end, and the lead is told nothing.
fn what_the_step_does_to_a_subagent(title: &str, step: Step) -> String {
    if step == Step::Ask {
        format!("This asks \"{title}\" to stop, and to answer with what it has so far.")
    } else {
        format!(
            "Every tool call by \"{title}\" is refused, except those needed to report. Commands \
             already running in the background go on."
        )
    }
}

/// The header's count of tasks leaves gates out and takes cancelled tasks in. Both are therefore
/// named apart here, so that the numbers add up to the header's.
fn unfinished_work(nodes: &[&TaskNode]) -> Vec<String> {
    let mut tasks = Vec::new();
    let mut gates = Vec::new();
    let mut cancelled = 0;
    for node in nodes {
        if node.status.is_open() && node.is_gate {
            gates.push(node.task.label());
        } else if node.status.is_open() {
            tasks.push(node.task.label());
        } else if node.status == TaskStatus::Cancelled && !node.is_gate {
            cancelled += 1;
        }
    }

    let mut lines = Vec::new();
    for (labels, noun) in [(tasks, "task"), (gates, "gate")] {
        if !labels.is_empty() {
            lines.push(format!(
                "{} still open: {}.",
                count(labels.len(), noun),
                listed(labels)
            ));
        }
    }
    if lines.is_empty() {
        lines.push("No open task is left behind.".to_owned());
    }
    if cancelled > 0 {
        lines.push(format!("Cancelled earlier: {}.", count(cancelled, "task")));
    }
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
    let mut planners = Vec::new();
    let mut halted = Vec::new();
    let mut gates = Vec::new();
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
            Order::HeldCalls(held) => {
                if held.task.is_none() {
                    gates.push(held.name.to_string());
                }
            }
            Order::Gate { task: None } => gates.push("every gate".to_owned()),
            Order::Budget { .. }
            | Order::TakeOver { .. }
            | Order::GateAttempt { .. }
            | Order::SeenCall(_)
            | Order::Urgent { .. } => {}
        }
    }
    let budget_owners = team.budgets.iter().map(|budget| budget.owner().to_owned());
    let groups = [
        ("These waiting plans go ahead unreviewed", plans.collect()),
        ("Free to edit again without an approved plan", planners),
        ("No longer paused or stopped", halted),
        ("Gates that any agent can then pass", gates),
        ("No longer limited by a budget", budget_owners.collect()),
    ];
    let mut lines = vec![format!(
        "From now on, the lead of {} approves every plan by itself.",
        team.purpose()
    )];
    for (heading, mut items) in groups {
        if !items.is_empty() {
            items.sort();
            items.dedup();
            lines.push(format!("{heading}: {}.", items.join(", ")));
        }
    }
    lines
}
