//! Alerts about members.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::{Survey, ids, seconds};
use crate::model::{
    Alert, AlertKind, Member, MemberState, MisaddressedMail, PlanOutcome, Remedy, ShutdownStage,
    TaskNode, TaskStatus, Team, TeamState, Text, Time, count, listed,
};

/// A team with no process to check has been abandoned by then, and is not merely quiet.
const ABANDONED: Duration = Duration::from_secs(24 * 3600);

fn is_abandoned(survey: &Survey, last_sign: Time) -> bool {
    survey.team.state != TeamState::Live && survey.now - last_sign >= ABANDONED
}

fn about(
    member: &Member,
    kind: AlertKind,
    text: String,
    tasks: Vec<Text>,
    episode: Option<Time>,
) -> Alert {
    Alert::new(
        kind,
        text,
        tasks,
        vec![member.name.clone()],
        &episode.unwrap_or_default().0.to_string(),
    )
}

fn write(label: &'static str, member: &Member, draft: String) -> Remedy {
    Remedy::Write {
        label,
        to: member.name.clone(),
        draft: draft.into(),
    }
}

pub fn api_error(survey: &Survey) -> Vec<Alert> {
    let alert = |member: &Member| {
        let text = format!("{} stopped on an error: {}", member.name, member.activity);
        about(
            member,
            AlertKind::ApiError,
            text,
            Vec::new(),
            member.last_seen,
        )
        .remedied_by(write(
            "wake it",
            member,
            "You stopped on an error. Please carry on from where you were.".to_owned(),
        ))
    };
    let team = survey.team;
    team.members
        .iter()
        .filter(|member| member.state == MemberState::Failed && team.can_wake(member))
        .map(alert)
        .collect()
}

pub fn quiet(survey: &Survey) -> Vec<Alert> {
    let Survey { team, now, .. } = *survey;
    let askers: HashSet<&Text> = team
        .requests
        .iter()
        .filter_map(|request| Some(&team.author(request)?.name))
        .collect();
    let mut in_hand = HashMap::<&Text, Vec<&TaskNode>>::default();
    for node in team
        .graph
        .in_progress()
        .filter(|node| team.graph.waiting_on(node).next().is_none())
    {
        node.task
            .owner
            .iter()
            .for_each(|owner| in_hand.entry(owner).or_default().push(node));
    }
    let alert = |member: &Member| {
        let tasks = in_hand.get(&member.name)?;
        let since = tasks
            .iter()
            .map(|node| node.task.touched)
            .fold(member.last_seen.max(member.joined), Ord::max)?;
        let tags = listed(tasks.iter().map(|node| node.task.tag()));
        let text = format!(
            "{} has been quiet for {} on {tags}",
            member.name,
            since.age(now)
        );
        let remedy = write(
            "nudge",
            member,
            format!("Where are you with {tags}? If you are stuck, say on what."),
        );
        let alert = about(
            member,
            AlertKind::Quiet,
            text,
            ids(tasks.iter().copied()),
            Some(since),
        );
        if is_abandoned(survey, since) {
            return None;
        }
        Some(
            alert
                .after(since, seconds(survey.limits.quiet_after))
                .remedied_by(remedy),
        )
    };
    let is_unexplained = |member: &&Member| {
        matches!(
            member.state,
            MemberState::Working | MemberState::Idle | MemberState::Unknown
        ) && !askers.contains(&member.name)
            && !member.awaits_command
    };
    team.teammates()
        .filter(is_unexplained)
        .filter_map(alert)
        .collect()
}

pub fn no_report(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let mut last_done = HashMap::<&Text, &TaskNode>::default();
    for node in team
        .graph
        .tasks
        .iter()
        .filter(|node| node.status == TaskStatus::Completed)
    {
        let Some(owner) = &node.task.owner else {
            continue;
        };
        let last = last_done.entry(owner).or_insert(node);
        *last = std::cmp::max_by_key(*last, node, |node| node.task.finished);
    }
    team.graph
        .in_progress()
        .filter_map(|node| node.task.owner.as_ref())
        .for_each(|busy| _ = last_done.remove(busy));
    let alert = |member: &Member| {
        let (done, idle_since) = (*last_done.get(&member.name)?, member.idle_since?);
        let text = format!(
            "{} finished {} and went idle without a report",
            member.name,
            done.task.tag()
        );
        let remedy = write(
            "ask for it",
            member,
            format!(
                "Please send your lead a report on {}: what you did, and what is left.",
                done.task.label()
            ),
        );
        let alert = about(member, AlertKind::NoReport, text, ids([done]), None);
        (member.reported.is_none() || member.reported < done.task.started).then(|| {
            alert
                .after(idle_since, seconds(survey.limits.no_report_after))
                .remedied_by(remedy)
        })
    };
    team.teammates()
        .filter(|member| member.state == MemberState::Idle && member.shutdown.is_none())
        .filter_map(alert)
        .collect()
}

pub fn shutdown_ignored(survey: &Survey) -> Vec<Alert> {
    let alert = |member: &Member| {
        let shutdown = member.shutdown.as_ref()?;
        if is_abandoned(survey, shutdown.since) {
            return None;
        }
        let (what, patience) = match shutdown.stage {
            ShutdownStage::Refused => ("refused to shut down".to_owned(), 0),
            stage => (
                format!(
                    "is still here {} after its shutdown was {}",
                    shutdown.since.age(survey.now),
                    stage.name()
                ),
                survey.limits.shutdown_ignored_after,
            ),
        };
        let cause = shutdown
            .cause
            .as_ref()
            .map(|cause| format!(": {cause}"))
            .unwrap_or_default();
        let alert = about(
            member,
            AlertKind::ShutdownIgnored,
            format!("{} {what}{cause}", member.name),
            Vec::new(),
            Some(shutdown.since),
        );
        Some(
            alert
                .after(shutdown.since, seconds(patience))
                .remedied_by(Remedy::ShutDown {
                    member: member.name.clone(),
                }),
        )
    };
    survey.team.teammates().filter_map(alert).collect()
}

/// Only while there is still work to stop.
pub fn auto_approved(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let alert = |member: &Member| {
        let plan = team
            .plans
            .iter()
            .rfind(|plan| plan.author == member.name)
            .filter(|plan| plan.fate == PlanOutcome::Unreviewed)?;
        let has_work = member.state == MemberState::Working
            || team
                .open_tasks_of(std::slice::from_ref(&member.name))
                .next()
                .is_some();
        let title = plan.body.headline();
        let text = format!(
            "The plan \"{title}\" of {} went through without a person",
            member.name
        );
        let remedy = write(
            "ask it to wait",
            member,
            format!("No person has read your plan \"{title}\". Please stop until I have."),
        );
        has_work.then(|| {
            about(
                member,
                AlertKind::AutoApproved,
                text,
                Vec::new(),
                Some(plan.time),
            )
            .remedied_by(remedy)
        })
    };
    team.teammates().filter_map(alert).collect()
}

/// The member whose role an inbox is named after, or else the one with the nearest name.
/// Whoever wrote the mail comes last.
fn likely_recipient<'a>(team: &'a Team, stray: &MisaddressedMail) -> Option<&'a Member> {
    let inbox = stray.inbox.to_lowercase();
    let distance = |member: &&Member| {
        let name = member.name.to_lowercase();
        let is_sender = stray.mail.iter().all(|(from, _)| member.is_called(from));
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

pub fn wrong_inbox(survey: &Survey) -> Vec<Alert> {
    let team = survey.team;
    let alert = |stray: &MisaddressedMail| {
        let meant = likely_recipient(team, stray);
        let guess = meant
            .map(|member| format!("; it may be for {}", member.name))
            .unwrap_or_default();
        let text = format!(
            "Nobody reads the inbox \"{}\", which holds {}{guess}",
            stray.inbox,
            count(stray.mail.len(), "message")
        );
        let quoted: String = stray
            .mail
            .iter()
            .map(|(from, text)| format!("\n\nFrom {from}:\n> {}", text.replace('\n', "\n> ")))
            .collect();
        let draft = format!(
            "Forwarded from the inbox \"{}\", which nobody reads. These are not my words.{quoted}",
            stray.inbox
        );
        let alert = Alert::new(
            AlertKind::WrongInbox,
            text,
            Vec::new(),
            Vec::from_iter(meant.map(|member| member.name.clone())),
            &draft,
        );
        let is_forwarded = team
            .decisions
            .iter()
            .any(|made| made.was_written() && made.note.contains(quoted.trim()));
        (!is_forwarded).then(|| Alert {
            remedy: meant.map(|member| write("forward it", member, draft)),
            ..alert
        })
    };
    team.misaddressed_mail.iter().filter_map(alert).collect()
}

pub fn lead_implements(survey: &Survey) -> Vec<Alert> {
    let Some(lead) = survey.team.lead() else {
        return Vec::new();
    };
    let own = lead
        .work
        .iter()
        .filter(|work| !work.is_delegated)
        .flat_map(|work| &work.edits);
    let files: Vec<&Text> = own
        .filter(|&(file, &time)| !file.starts_with('/') && survey.is_recent(time))
        .map(|(file, _)| file)
        .collect();
    let text = format!("The lead is editing {} itself", listed(&files));
    let alert = Alert::new(
        AlertKind::LeadImplements,
        text.clone(),
        Vec::new(),
        vec![lead.name.clone()],
        &text,
    );
    Vec::from_iter(
        (!files.is_empty()).then(|| {
            survey.for_the_lead(alert, "remind it", "Please hand that work to a teammate.")
        }),
    )
}

pub fn team_size(survey: &Survey) -> Vec<Alert> {
    let (team, limits) = (survey.team, survey.limits);
    let teammates = team
        .teammates()
        .filter(|member| member.source == team.id)
        .count();
    let open = survey
        .open_tasks()
        .filter(|node| !node.is_gate && node.task.source == team.id)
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
    Vec::from_iter(team.has_inboxes().then(|| {
        survey.for_the_lead(
            alert,
            "tell the lead",
            "Please split the work, or do it in turns.",
        )
    }))
}
