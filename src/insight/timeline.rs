//! Who worked when, who waited on a person, and what working side by side has gained.

use std::time::Duration;

use foldhash::HashMap;

use crate::model::{
    AgentName, Member, MemberState, PreciseDuration, TaskStatus, Team, TeamState, Time,
    WorkInterval,
};

/// A smaller figure says that the team has mostly waited, and nothing about working side by side.
const LEAST_SPEED_UP: f64 = 1.1;

/// A team's work over time.
pub struct Timeline<'a> {
    /// From the first work or wait until now, or until the team's last activity.
    pub span: WorkInterval,
    pub lanes: Vec<Lane<'a>>,
    /// The most teammates at work at one moment.
    pub peak: usize,
    /// The time that teammates worked, added up: what one agent would have needed.
    pub sequential: Duration,
    /// The time in which at least one teammate worked.
    pub active: Duration,
}

/// One member's row of the timeline. Its intervals are in order, and no two overlap.
pub struct Lane<'a> {
    pub member: &'a Member,
    /// The time for which the member was on the team.
    pub present: WorkInterval,
    pub work: Vec<WorkInterval>,
    /// The times at which it waited for a person.
    pub waits: Vec<WorkInterval>,
}

impl<'a> Timeline<'a> {
    /// `None` when nothing says when anyone worked.
    pub fn of(team: &'a Team, now: Time) -> Option<Self> {
        let end = if team.state == TeamState::Live {
            now
        } else {
            last_activity(team)?
        };
        let mut task_intervals = task_intervals_by_owner(team, end);
        let mut lanes = Vec::new();
        for member in &team.members {
            let on_tasks = task_intervals.remove(&member.name).unwrap_or_default();
            lanes.push(Lane::new(team, member, on_tasks, end));
        }
        let start = lanes
            .iter()
            .filter_map(|lane| earliest(&lane.work, &lane.waits))
            .min()?;
        let work = parallel_work(&lanes);
        Some(Self {
            span: WorkInterval {
                from: start,
                to: end.max(start),
            },
            peak: most_at_once(&work),
            sequential: total_duration(&work),
            active: total_duration(&merged(work)),
            lanes,
        })
    }

    pub fn elapsed(&self) -> Duration {
        self.span.to - self.span.from
    }

    /// How many teammates were at work, on average, while any was.
    pub fn parallelism(&self) -> Option<f64> {
        ratio(self.sequential, self.active)
    }

    /// How many times faster the team was than one agent doing the same work without a break.
    pub fn speed_up(&self) -> Option<f64> {
        ratio(self.sequential, self.elapsed())
    }

    /// The totals in one line, without those that mean nothing yet. `None` before any work is done.
    pub fn summary(&self) -> Option<String> {
        if self.sequential < Duration::from_secs(1) {
            return None;
        }
        let mut text = format!(
            "{} of work in {}",
            PreciseDuration(self.sequential),
            PreciseDuration(self.elapsed())
        );
        if let Some(gain) = self.speed_up()
            && gain >= LEAST_SPEED_UP
        {
            text += &format!(" · speed-up {gain:.1}× over sequential work");
        }
        if let Some(average) = self.parallelism()
            && self.peak > 1
        {
            text += &format!(" · parallelism {average:.1}, at most {}", self.peak);
        }
        Some(text)
    }
}

impl<'a> Lane<'a> {
    /// `on_tasks` has the times for which the member had a task in progress.
    fn new(team: &Team, member: &'a Member, on_tasks: Vec<WorkInterval>, end: Time) -> Self {
        let waits = merged(waits_of(team, member, end));
        let work = without(merged(work_of(member, on_tasks, end)), &waits);
        let first = [earliest(&work, &waits), member.joined]
            .into_iter()
            .flatten()
            .min();
        let present = WorkInterval {
            from: first.unwrap_or(end),
            to: match member.last_seen {
                Some(last_seen) if !member.is_present() => last_seen,
                _ => end,
            },
        };
        Self {
            member,
            present,
            work,
            waits,
        }
    }

    pub fn worked(&self) -> Duration {
        total_duration(&self.work)
    }

    pub fn waited(&self) -> Duration {
        total_duration(&self.waits)
    }
}

fn last_activity(team: &Team) -> Option<Time> {
    let seen = team.members.iter().filter_map(|member| member.last_seen);
    let finished = team
        .graph
        .tasks
        .iter()
        .filter_map(|node| node.task.finished);
    seen.chain(finished).max()
}

/// From the start to the end of each task. One that is still in progress lasts until `end`.
fn task_intervals_by_owner(team: &Team, end: Time) -> HashMap<&AgentName, Vec<WorkInterval>> {
    let mut by_owner = HashMap::<&AgentName, Vec<WorkInterval>>::default();
    for node in &team.graph.tasks {
        let task = &node.task;
        let mut finished = task.finished;
        if node.status == TaskStatus::InProgress {
            finished = finished.or(Some(end));
        }
        if let (Some(owner), Some(from), Some(to)) = (&task.owner, task.started, finished) {
            by_owner
                .entry(owner)
                .or_default()
                .push(WorkInterval { from, to });
        }
    }
    by_owner
}

/// When a member worked, going by its transcripts. With none, the times of its tasks are used.
fn work_of(member: &Member, mut on_tasks: Vec<WorkInterval>, end: Time) -> Vec<WorkInterval> {
    let mut work = Vec::new();
    for transcript in member.all_work() {
        work.extend(&transcript.intervals);
    }
    let Some(last_end) = work.iter().map(|interval: &WorkInterval| interval.to).max() else {
        let until = match member.last_seen {
            Some(last_seen) if member.state == MemberState::Quiet => last_seen,
            _ => end,
        };
        for interval in &mut on_tasks {
            interval.to = interval.to.min(until);
        }
        return on_tasks;
    };
    if member.state == MemberState::Working {
        work.push(WorkInterval {
            from: last_end,
            to: end,
        });
    }
    work
}

/// When a member waited for a person: for each answer that it got, and for each that it still awaits.
fn waits_of(team: &Team, member: &Member, end: Time) -> Vec<WorkInterval> {
    let is_member =
        |name: &Option<AgentName>| name.as_ref().is_some_and(|name| member.is_called(name));
    let mut waits = Vec::new();
    for decision in team.decisions.iter() {
        if is_member(&decision.receipt.to)
            && let Some(from) = decision.waited_since
        {
            let to = decision.time;
            waits.push(WorkInterval { from, to });
        }
    }
    for request in &team.requests {
        if request.stalls_its_author()
            && is_member(&request.from)
            && let Some(from) = request.since
        {
            waits.push(WorkInterval { from, to: end });
        }
    }
    waits
}

/// The earliest start in two lists that are each in order.
fn earliest(work: &[WorkInterval], waits: &[WorkInterval]) -> Option<Time> {
    let firsts = [work.first(), waits.first()].into_iter().flatten();
    firsts.map(|interval| interval.from).min()
}

/// The teammates' work. A lead only delegates, so its own counts only if no teammate has worked.
fn parallel_work(lanes: &[Lane]) -> Vec<WorkInterval> {
    let mut of_teammates = Vec::new();
    let mut of_lead = Vec::new();
    for lane in lanes {
        if lane.member.is_lead {
            of_lead.extend(&lane.work);
        } else {
            of_teammates.extend(&lane.work);
        }
    }
    if of_teammates.is_empty() {
        of_lead
    } else {
        of_teammates
    }
}

/// The greatest number of these intervals that overlap at one moment.
fn most_at_once(intervals: &[WorkInterval]) -> usize {
    let mut changes: Vec<(Time, isize)> = Vec::new();
    for interval in intervals {
        changes.push((interval.from, 1));
        changes.push((interval.to, -1));
    }
    changes.sort_unstable();
    let mut current = 0_usize;
    let mut most = 0;
    for (_, change) in changes {
        current = current.saturating_add_signed(change);
        most = most.max(current);
    }
    most
}

fn ratio(dividend: Duration, divisor: Duration) -> Option<f64> {
    if divisor.is_zero() {
        return None;
    }
    Some(dividend.div_duration_f64(divisor))
}

fn total_duration(intervals: &[WorkInterval]) -> Duration {
    intervals
        .iter()
        .map(|interval| interval.to - interval.from)
        .fold(Duration::ZERO, Duration::saturating_add)
}

/// The same stretches of time, in order and with overlaps joined.
fn merged(mut intervals: Vec<WorkInterval>) -> Vec<WorkInterval> {
    intervals.retain(|interval| interval.from < interval.to);
    intervals.sort_unstable();
    let mut joined: Vec<WorkInterval> = Vec::new();
    for interval in intervals {
        match joined.last_mut() {
            Some(last) if interval.from <= last.to => last.to = last.to.max(interval.to),
            _ => joined.push(interval),
        }
    }
    joined
}

/// What is left of `intervals` outside `excluded`. Each list must be in order and free of overlaps.
fn without(intervals: Vec<WorkInterval>, excluded: &[WorkInterval]) -> Vec<WorkInterval> {
    let mut left = Vec::new();
    for mut interval in intervals {
        let near = &excluded[excluded.partition_point(|gap| gap.to <= interval.from)..];
        for gap in near.iter().take_while(|gap| gap.from < interval.to) {
            left.push(WorkInterval {
                to: gap.from,
                ..interval
            });
            interval.from = gap.to;
        }
        left.push(interval);
    }
    merged(left)
}
