//! Who worked when, who waited on a person, and what working side by side has gained.

use std::fmt;
use std::time::Duration;

use foldhash::HashMap;

use crate::model::{
    AgentName, Lapse, Member, MemberState, TaskStatus, Team, TeamState, Time, WorkInterval,
};

pub struct Timeline<'a> {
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
    pub present: WorkInterval,
    pub work: Vec<WorkInterval>,
    pub waits: Vec<WorkInterval>,
}

impl<'a> Timeline<'a> {
    /// `None` when nothing says when anyone worked.
    pub fn of(team: &'a Team, now: Time) -> Option<Self> {
        let last_signs = team
            .members
            .iter()
            .map(|member| member.last_seen)
            .chain(team.graph.tasks.iter().map(|node| node.task.finished));
        let end = if team.state == TeamState::Live {
            now
        } else {
            last_signs.max().flatten()?
        };
        let mut on_tasks = HashMap::<&AgentName, Vec<WorkInterval>>::default();
        for node in &team.graph.tasks {
            let task = &node.task;
            let mut finished = task.finished;
            if node.status == TaskStatus::InProgress {
                finished = finished.or(Some(end));
            }
            if let (Some(owner), Some(from), Some(to)) = (&task.owner, task.started, finished) {
                on_tasks
                    .entry(owner)
                    .or_default()
                    .push(WorkInterval { from, to });
            }
        }
        let lanes: Vec<Lane> = team
            .members
            .iter()
            .map(|member| Lane::of(team, member, on_tasks.remove(&member.name), end))
            .collect();
        let from = lanes
            .iter()
            .flat_map(|lane| lane.work.first().into_iter().chain(lane.waits.first()))
            .map(|interval| interval.from)
            .min()?;

        // A lead that delegates is not working in parallel, unless it is all the team there is.
        let has_teammates = lanes
            .iter()
            .any(|lane| !lane.member.is_lead && !lane.work.is_empty());
        let work: Vec<WorkInterval> = lanes
            .iter()
            .filter(|lane| lane.member.is_lead != has_teammates)
            .flat_map(|lane| &lane.work)
            .copied()
            .collect();
        let mut steps: Vec<(Time, isize)> = work
            .iter()
            .flat_map(|interval| [(interval.from, 1), (interval.to, -1)])
            .collect();
        steps.sort_unstable();
        let mut at_work = 0_usize;
        let mut peak = 0;
        for (_, step) in steps {
            at_work = at_work.saturating_add_signed(step);
            peak = peak.max(at_work);
        }
        Some(Self {
            span: WorkInterval {
                from,
                to: end.max(from),
            },
            peak,
            sequential: length(&work),
            active: length(&merged(work)),
            lanes,
        })
    }

    pub fn elapsed(&self) -> Duration {
        self.span.to - self.span.from
    }

    /// How many teammates were at work, on average, while any was.
    pub fn parallelism(&self) -> Option<f64> {
        (!self.active.is_zero()).then(|| self.sequential.div_duration_f64(self.active))
    }

    /// How many times faster the team was than one agent doing the same work without a break.
    pub fn speed_up(&self) -> Option<f64> {
        (!self.elapsed().is_zero()).then(|| self.sequential.div_duration_f64(self.elapsed()))
    }
}

impl fmt::Display for Timeline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of work in {}",
            Lapse(self.sequential),
            Lapse(self.elapsed())
        )?;
        if let Some(gain) = self.speed_up() {
            write!(f, " · speed-up {gain:.1}× over sequential work")?;
        }
        if let Some(average) = self.parallelism() {
            write!(f, " · parallelism {average:.1}, at most {}", self.peak)?;
        }
        Ok(())
    }
}

impl<'a> Lane<'a> {
    /// A member with no transcript counts as working while it had a task in hand.
    fn of(team: &Team, member: &'a Member, on_tasks: Option<Vec<WorkInterval>>, end: Time) -> Self {
        let mut work: Vec<WorkInterval> = member
            .all_work()
            .flat_map(|work| &work.intervals)
            .copied()
            .collect();
        if member.state == MemberState::Working
            && let Some(from) = work.iter().map(|interval| interval.to).max()
        {
            work.push(WorkInterval { from, to: end });
        }
        if work.is_empty() {
            let until = match member.last_seen {
                Some(last_seen) if member.state == MemberState::Quiet => last_seen,
                _ => end,
            };
            work = on_tasks
                .into_iter()
                .flatten()
                .map(|interval| WorkInterval {
                    to: interval.to.min(until),
                    ..interval
                })
                .collect();
        }
        let is_theirs =
            |name: &Option<AgentName>| name.as_ref().is_some_and(|name| member.is_called(name));
        let answered = team
            .decisions
            .iter()
            .filter(|made| is_theirs(&made.receipt.to));
        let open = team
            .requests
            .iter()
            .filter(|request| request.stalls_its_author() && is_theirs(&request.from));
        let waits = (answered.filter_map(|made| {
            Some(WorkInterval {
                from: made.waited_since?,
                to: made.time,
            })
        }))
        .chain(open.filter_map(|request| {
            Some(WorkInterval {
                from: request.since?,
                to: end,
            })
        }));
        let waits = merged(waits.collect());
        let work = without(merged(work), &waits);
        let first = work
            .first()
            .into_iter()
            .chain(waits.first())
            .map(|interval| interval.from)
            .chain(member.joined)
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
        length(&self.work)
    }

    pub fn waited(&self) -> Duration {
        length(&self.waits)
    }
}

fn length(intervals: &[WorkInterval]) -> Duration {
    intervals
        .iter()
        .map(|interval| interval.to - interval.from)
        .fold(Duration::ZERO, Duration::saturating_add)
}

/// The same stretches of time, in order and with overlaps joined.
fn merged(mut intervals: Vec<WorkInterval>) -> Vec<WorkInterval> {
    intervals.retain(|interval| interval.from < interval.to);
    intervals.sort_unstable();
    intervals.dedup_by(|next, kept| {
        let overlaps = next.from <= kept.to;
        if overlaps {
            kept.to = kept.to.max(next.to);
        }
        overlaps
    });
    intervals
}

/// What is left of `intervals` outside `holes`. Each list must be in order and free of overlaps.
fn without(intervals: Vec<WorkInterval>, holes: &[WorkInterval]) -> Vec<WorkInterval> {
    let mut left = Vec::new();
    for mut interval in intervals {
        let near = &holes[holes.partition_point(|hole| hole.to <= interval.from)..];
        for hole in near.iter().take_while(|hole| hole.from < interval.to) {
            left.push(WorkInterval {
                to: hole.from,
                ..interval
            });
            interval.from = hole.to;
        }
        left.push(interval);
    }
    merged(left)
}
