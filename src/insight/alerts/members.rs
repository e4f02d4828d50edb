//! Alerts about members.

use std::cell::LazyCell;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::{AlertContext, message_to, task_ids};
use crate::model::{
    AgentName, Alert, AlertKind, FilePath, Member, MemberState, MisaddressedMail, PlanOutcome,
    Remedy, RequestKind, Shutdown, ShutdownStage, TaskId, TaskNode, TaskStatus, Team, TeamState,
    Time, count, listed,
};

/// After this long a silence, a team with no process to check counts as abandoned.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

fn is_abandoned(context: &AlertContext, last_activity: Time) -> bool {
    context.team.state != TeamState::Live && context.now - last_activity >= ABANDONED_AFTER
}

/// An alert about one member. With another `since` it is a new alert, which has not been dismissed.
fn member_alert(
    member: &Member,
    kind: AlertKind,
    text: String,
    tasks: Vec<TaskId>,
    since: Option<Time>,
) -> Alert {
    let episode = since.unwrap_or_default().0.to_string();
    Alert::new(kind, text, tasks, vec![member.name.clone()], &episode)
}

/// A member has stopped on an error, and a message could wake it.
pub fn api_error(context: &AlertContext) -> Vec<Alert> {
    let mut alerts = Vec::new();
    for member in &context.team.members {
        let has_other_error = member.state == MemberState::Failed && member.rate_limit.is_none();
        if !has_other_error || !context.team.can_wake(member) {
            continue;
        }
        let text = format!("{} stopped on an error: {}", member.name, member.activity);
        let draft = "You stopped on an error. Please carry on from where you were.".to_owned();
        let alert = member_alert(
            member,
            AlertKind::ApiError,
            text,
            Vec::new(),
            member.last_seen,
        );
        alerts.push(alert.remedied_by(message_to("ask it to carry on", member, draft)));
    }
    alerts
}

/// A teammate has a task in progress, waits for nothing, and has long done nothing.
pub fn quiet(context: &AlertContext) -> Vec<Alert> {
    let AlertContext { team, now, .. } = *context;
    let askers: HashSet<&AgentName> = team
        .requests
        .iter()
        .filter(|request| request.kind != RequestKind::Reply)
        .filter_map(|request| Some(&team.author(request)?.name))
        .collect();
    let unblocked_tasks = unblocked_tasks_by_owner(team);
    let mut alerts = Vec::new();
    for member in team.teammates() {
        let could_work = matches!(
            member.state,
            MemberState::Working | MemberState::Idle | MemberState::Unknown
        );
        if !could_work || askers.contains(&member.name) || member.awaits_command {
            continue;
        }
        let Some(tasks) = unblocked_tasks.get(&member.name) else {
            continue;
        };
        let task_changed = tasks.iter().filter_map(|node| node.task.touched).max();
        let Some(since) = task_changed.max(member.last_seen).max(member.joined) else {
            continue;
        };
        if is_abandoned(context, since) {
            continue;
        }
        let tags = listed(tasks.iter().map(|node| node.task.tag()));
        let text = format!(
            "{} has been quiet for {} on {tags}",
            member.name,
            since.age(now)
        );
        let draft = format!("Where are you with {tags}? If you are stuck, say on what.");
        let quiet_on = task_ids(tasks.iter().copied());
        alerts.push(
            member_alert(member, AlertKind::Quiet, text, quiet_on, Some(since))
                .after(since, Duration::from_secs(context.limits.quiet_after))
                .remedied_by(message_to("nudge", member, draft)),
        );
    }
    alerts
}

/// The tasks that are in progress and wait on no other.
fn unblocked_tasks_by_owner(team: &Team) -> HashMap<&AgentName, Vec<&TaskNode>> {
    let mut by_owner = HashMap::<&AgentName, Vec<&TaskNode>>::default();
    for node in team.graph.in_progress() {
        if let Some(owner) = &node.task.owner
            && team.graph.waiting_on(node).next().is_none()
            && node.task.waits_for.is_none()
        {
            by_owner.entry(owner).or_default().push(node);
        }
    }
    by_owner
}

/// The task that each owner finished last, for the owners who have none in progress.
fn last_finished_tasks(team: &Team) -> HashMap<&AgentName, &TaskNode> {
    let mut last_finished = HashMap::<&AgentName, &TaskNode>::default();
    for node in &team.graph.tasks {
        if node.status == TaskStatus::Completed
            && let Some(owner) = &node.task.owner
        {
            let last = last_finished.entry(owner).or_insert(node);
            if node.task.finished >= last.task.finished {
                *last = node;
            }
        }
    }
    for node in team.graph.in_progress() {
        if let Some(owner) = &node.task.owner {
            last_finished.remove(owner);
        }
    }
    last_finished
}

/// A teammate finished its last task and went idle without telling the lead.
pub fn no_report(context: &AlertContext) -> Vec<Alert> {
    let last_finished = LazyCell::new(|| last_finished_tasks(context.team));
    let mut alerts = Vec::new();
    for member in context.team.teammates() {
        if member.state != MemberState::Idle || member.shutdown.is_some() {
            continue;
        }
        let (Some(&done), Some(idle_since)) = (last_finished.get(&member.name), member.idle_since)
        else {
            continue;
        };
        if member.reported.is_some() && member.reported >= done.task.started {
            continue;
        }
        let text = format!(
            "{} finished {} and went idle without a report",
            member.name,
            done.task.tag()
        );
        let draft = format!(
            "Please send your lead a report on {}: what you did, and what is left.",
            done.task.label()
        );
        alerts.push(
            member_alert(member, AlertKind::NoReport, text, task_ids([done]), None)
                .after(
                    idle_since,
                    Duration::from_secs(context.limits.no_report_after),
                )
                .remedied_by(message_to("ask for a report", member, draft)),
        );
    }
    alerts
}

/// A teammate has refused to shut down, or is still there long after it was asked.
pub fn shutdown_ignored(context: &AlertContext) -> Vec<Alert> {
    let mut alerts = Vec::new();
    for member in context.team.teammates() {
        let Some(Shutdown {
            stage,
            since,
            cause,
        }) = &member.shutdown
        else {
            continue;
        };
        if is_abandoned(context, *since) {
            continue;
        }
        let name = &member.name;
        let (mut text, delay) = if *stage == ShutdownStage::Refused {
            (format!("{name} refused to shut down"), 0)
        } else {
            let age = since.age(context.now);
            let text = format!(
                "{name} is still running {age} after its shutdown was {}",
                stage.name()
            );
            (text, context.limits.shutdown_ignored_after)
        };
        if let Some(cause) = cause {
            text = format!("{text}: {cause}");
        }
        alerts.push(
            member_alert(
                member,
                AlertKind::ShutdownIgnored,
                text,
                Vec::new(),
                Some(*since),
            )
            .after(*since, Duration::from_secs(delay))
            .remedied_by(Remedy::ShutDown {
                member: name.clone(),
            }),
        );
    }
    alerts
}

/// A plan went through that no person read. It matters only while its author has work to stop.
pub fn auto_approved(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let mut alerts = Vec::new();
    for member in team.teammates() {
        let Some(plan) = team.plans.iter().rfind(|plan| plan.author == member.name) else {
            continue;
        };
        if plan.outcome != PlanOutcome::Unreviewed {
            continue;
        }
        let mut open_tasks = team.open_tasks_of(std::slice::from_ref(&member.name));
        if member.state != MemberState::Working && open_tasks.next().is_none() {
            continue;
        }
        let title = plan.body.headline();
        let text = format!(
            "The plan \"{title}\" of {} went ahead without your review",
            member.name
        );
        let draft = format!("No person has read your plan \"{title}\". Please stop until I have.");
        alerts.push(
            member_alert(
                member,
                AlertKind::AutoApproved,
                text,
                Vec::new(),
                Some(plan.time),
            )
            .remedied_by(message_to("ask it to wait", member, draft)),
        );
    }
    alerts
}

/// The member whose role an inbox is named after, or else the one with the nearest name.
/// The member who wrote the mail is chosen only if there is no other.
fn likely_recipient<'a>(team: &'a Team, misaddressed: &MisaddressedMail) -> Option<&'a Member> {
    let inbox = misaddressed.inbox.to_lowercase();
    // The smallest value is the likeliest, and `false` sorts before `true`.
    let distance = |member: &&Member| {
        let name = member.name.to_lowercase();
        let is_sender = misaddressed
            .mail
            .iter()
            .all(|(from, _)| member.is_called(from));
        let has_role = member
            .role
            .as_ref()
            .is_some_and(|role| role.to_lowercase() == inbox);
        let names_overlap = name.contains(&inbox) || inbox.contains(&name);
        let edits = strsim::damerau_levenshtein(&name, &inbox);
        (is_sender, !has_role, !names_overlap, edits)
    };
    team.members
        .iter()
        .filter(|member| team.can_wake(member))
        .min_by_key(distance)
}

/// Mail lies in an inbox that belongs to no member.
pub fn wrong_inbox(context: &AlertContext) -> Vec<Alert> {
    let team = context.team;
    let mut alerts = Vec::new();
    for misaddressed in &team.misaddressed_mail {
        let MisaddressedMail { inbox, mail } = misaddressed;
        let quoted: String = mail
            .iter()
            .map(|(from, text)| format!("\n\nFrom {from}:\n> {}", text.replace('\n', "\n> ")))
            .collect();
        let was_forwarded = team
            .decisions
            .iter()
            .any(|decision| decision.was_written() && decision.note.contains(quoted.trim()));
        if was_forwarded {
            continue;
        }
        let messages = count(mail.len(), "message");
        let text = format!("Nobody reads the inbox \"{inbox}\", which has {messages}");
        let draft = format!(
            "Forwarded from the inbox \"{inbox}\", which nobody reads. \
             These are not my words.{quoted}"
        );
        let kind = AlertKind::WrongInbox;
        alerts.push(match likely_recipient(team, misaddressed) {
            Some(member) => {
                let text = format!("{text}; it may be for {}", member.name);
                Alert::new(kind, text, Vec::new(), vec![member.name.clone()], &draft)
                    .remedied_by(message_to("forward it", member, draft))
            }
            None => Alert::new(kind, text, Vec::new(), Vec::new(), &draft),
        });
    }
    alerts
}

/// The lead is editing the project itself, and not delegating.
pub fn lead_implements(context: &AlertContext) -> Vec<Alert> {
    let Some(lead) = context.team.lead() else {
        return Vec::new();
    };
    let own_edits = lead.own_work.iter().flat_map(|work| &work.edits);
    // A file outside the project has an absolute path.
    let files: Vec<&FilePath> = own_edits
        .filter(|&(file, &time)| !file.starts_with('/') && context.is_recent_edit(time))
        .map(|(file, _)| file)
        .collect();
    if files.is_empty() {
        return Vec::new();
    }
    let text = format!("The lead is editing {} itself", listed(&files));
    let alert = Alert::new(
        AlertKind::LeadImplements,
        text.clone(),
        Vec::new(),
        vec![lead.name.clone()],
        &text,
    );
    vec![context.with_message_to_lead(
        alert,
        "ask it to delegate",
        "Please hand that work to a teammate.",
    )]
}

/// The team has too many teammates, or too many open tasks for each.
pub fn team_size(context: &AlertContext) -> Vec<Alert> {
    let AlertContext { team, limits, .. } = *context;
    if !team.has_inboxes() {
        return Vec::new();
    }
    let teammates = team
        .teammates()
        .filter(|member| member.source == team.id.first_part())
        .count();
    let open = context
        .open_tasks()
        .filter(|node| !node.is_gate && node.task.source == team.id.first_part())
        .count();
    let (text, episode) = if teammates > limits.most_teammates {
        (
            format!(
                "The team has {teammates} teammates, more than {}",
                limits.most_teammates
            ),
            "teammates",
        )
    } else if teammates > 0 && open > teammates.saturating_mul(limits.most_tasks_each) {
        (
            format!(
                "The team has {open} open tasks for {}, more than {} each",
                count(teammates, "teammate"),
                limits.most_tasks_each
            ),
            "tasks",
        )
    } else {
        return Vec::new();
    };
    let alert = Alert::new(AlertKind::TeamSize, text, Vec::new(), Vec::new(), episode);
    vec![context.with_message_to_lead(
        alert,
        "tell the lead",
        "Please split the work, or do it in turns.",
    )]
}
