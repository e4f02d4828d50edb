//! What is wrong with a team: one small rule for each kind of alert.

mod commands;
mod hook;
mod limits;
mod members;
mod stalled;
mod tasks;
mod verdicts;

use std::hash::Hash;
use std::time::Duration;

use foldhash::HashSet;
use indexmap::IndexSet;

use crate::model::{
    AgentName, Alert, AlertKind, Member, Remedy, RequestId, TaskId, TaskNode, Team, TeamState,
    Thresholds, Time,
};

/// An alert's text gives an age, so it is written again this often.
const REWORD_AFTER: Duration = Duration::from_secs(60);

/// A rule gives the alerts of one kind, including those that will fall due later if nothing changes.
type Rule = fn(&AlertContext) -> Vec<Alert>;

/// Each kind of alert and its rule, in the order in which alerts are listed.
const RULES: &[(AlertKind, Rule)] = &[
    (AlertKind::HookSilent, hook::hook_silent),
    (AlertKind::RateLimited, limits::rate_limited),
    (AlertKind::ApiError, members::api_error),
    (AlertKind::Stalled, stalled::stalled),
    (AlertKind::DoneWhileFailing, commands::done_while_failing),
    (AlertKind::Repeating, commands::repeating),
    (AlertKind::Interrupted, only_from_sources),
    (AlertKind::Overruled, verdicts::overruled),
    (AlertKind::Skipped, only_from_sources),
    (AlertKind::FailedBlocker, only_from_sources),
    (AlertKind::Cycle, tasks::cycle),
    (AlertKind::Quiet, members::quiet),
    (AlertKind::OwnerGone, tasks::owner_gone),
    (AlertKind::FileConflict, tasks::file_conflict),
    (AlertKind::MissingBlocker, tasks::missing_blocker),
    (AlertKind::Contract, tasks::contract),
    (AlertKind::ContextFull, limits::context_full),
    (AlertKind::ShutdownIgnored, members::shutdown_ignored),
    (AlertKind::AutoApproved, members::auto_approved),
    (AlertKind::WrongInbox, members::wrong_inbox),
    (AlertKind::StartedEarly, tasks::started_early),
    (AlertKind::DuplicateWork, tasks::duplicate_work),
    (AlertKind::NoReport, members::no_report),
    (AlertKind::Unclaimed, tasks::unclaimed),
    (AlertKind::LeadImplements, members::lead_implements),
    (AlertKind::TeamSize, members::team_size),
];

/// The rule for a kind that only a source can find.
fn only_from_sources(_: &AlertContext) -> Vec<Alert> {
    Vec::new()
}

/// All that a rule may look at.
pub struct AlertContext<'a> {
    pub team: &'a Team,
    pub now: Time,
    pub limits: &'a Thresholds,
    /// The alerts that the team's sources have found.
    pub from_sources: &'a [&'a Alert],
    /// The alerts that the person has dismissed.
    pub dismissed: &'a HashSet<RequestId>,
    /// The transcripts are still being read, so a member's silence means nothing yet.
    pub is_reading: bool,
    /// Whether one of the team's frameworks turns on a kind of alert that is off by default.
    pub is_asked_for: &'a dyn Fn(AlertKind) -> bool,
}

/// The alerts that are due, the gravest first, and when to look again if nothing changes.
pub fn alerts(context: &AlertContext) -> (Vec<Alert>, Option<Time>) {
    let mut shown = Vec::new();
    let mut review_times = Vec::new();
    for &(kind, rule) in RULES {
        if !context.is_on(kind) {
            continue;
        }
        let mut found = rule(context);
        for &alert in context.from_sources {
            if alert.kind == kind {
                found.push(alert.clone());
            }
        }
        let mut due = Vec::new();
        for mut alert in found {
            alert.remedy.take_if(|remedy| !context.can_be_tried(remedy));
            if context.dismissed.contains(&alert.id.as_request()) {
                continue;
            }
            if alert.due <= context.now {
                due.push(alert);
            } else {
                review_times.push(alert.due);
            }
        }
        if due.len() > context.limits.fold_over.max(1) {
            shown.push(as_one_line(kind, due));
        } else {
            shown.append(&mut due);
        }
    }
    if !shown.is_empty() {
        review_times.push(context.now + REWORD_AFTER);
    }
    (shown, review_times.into_iter().min())
}

/// One alert that stands for several of a kind, with the first one's remedy.
fn as_one_line(kind: AlertKind, folded: Vec<Alert>) -> Alert {
    let text = format!("{}; and {} more like it", folded[0].text, folded.len() - 1);
    let line = Alert::new(
        kind,
        text,
        distinct(folded.iter().flat_map(|alert| &alert.tasks)),
        distinct(folded.iter().flat_map(|alert| &alert.members)),
        "folded",
    );
    Alert {
        remedy: folded[0].remedy.clone(),
        folded,
        ..line
    }
}

/// The items in their order, each once.
fn distinct<'a, T: Clone + Eq + Hash + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let unique: IndexSet<&T> = items.collect();
    unique.into_iter().cloned().collect()
}

impl AlertContext<'_> {
    /// Whether alerts of this kind are to be raised for the team at present.
    fn is_on(&self, kind: AlertKind) -> bool {
        use AlertKind::{
            LeadImplements, NoReport, OwnerGone, Quiet, ShutdownIgnored, Stalled, TeamSize,
            Unclaimed,
        };
        let is_optional = matches!(kind, LeadImplements | TeamSize);
        let is_wanted = !is_optional || self.limits.on.contains(&kind) || (self.is_asked_for)(kind);
        let is_about_silence = matches!(
            kind,
            Quiet | NoReport | ShutdownIgnored | Unclaimed | OwnerGone | Stalled
        );
        // A session has one member, who has nobody to keep in step with, and whom the person
        // may well be watching.
        let is_about_teamwork = is_about_silence
            || is_optional
            || matches!(
                kind,
                AlertKind::HookSilent | AlertKind::StartedEarly | AlertKind::DuplicateWork
            );
        self.team.state != TeamState::Ended
            && !(self.team.is_session && is_about_teamwork)
            && is_wanted
            && !(self.is_reading && is_about_silence)
            && !self.limits.off.contains(&kind)
    }

    /// A drafted message is no remedy if nothing can take it to its member.
    fn can_be_tried(&self, remedy: &Remedy) -> bool {
        let Remedy::Write { to, .. } = remedy else {
            return true;
        };
        let member = self.team.member(to);
        member.is_none_or(|member| self.team.can_reach(member))
    }

    fn open_tasks(&self) -> impl Iterator<Item = &TaskNode> {
        self.team
            .graph
            .tasks
            .iter()
            .filter(|node| node.status.is_open())
    }

    fn is_recent_edit(&self, edited: Time) -> bool {
        self.now - edited < Duration::from_secs(self.limits.edits_recent_for)
    }

    /// Gives an alert the remedy of a drafted message to the lead.
    fn with_message_to_lead(&self, alert: Alert, label: &'static str, request: &str) -> Alert {
        let draft = format!("{}. {request}", alert.text);
        Alert {
            remedy: self.team.lead().map(|lead| message_to(label, lead, draft)),
            ..alert
        }
    }
}

/// The remedy of a drafted message to a member.
fn message_to(label: &'static str, member: &Member, draft: String) -> Remedy {
    Remedy::Write {
        label,
        to: member.name.clone(),
        draft: draft.into(),
    }
}

fn task_ids<'a>(tasks: impl IntoIterator<Item = &'a TaskNode>) -> Vec<TaskId> {
    tasks.into_iter().map(|node| node.task.id.clone()).collect()
}

fn owners<'a>(tasks: impl IntoIterator<Item = &'a TaskNode>) -> Vec<AgentName> {
    tasks
        .into_iter()
        .filter_map(|node| node.task.owner.clone())
        .collect()
}
