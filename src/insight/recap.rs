//! What has happened in a team since a given moment, for a person who was away.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{
    AgentName, CallOutcome, Changes, FilePath, Gate, GateStatus, MemberState, PlanOutcome,
    TaskNode, TaskStatus, Team, Time, count, listed,
};

/// The parts of a recap, in the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Waiting,
    Failed,
    WithoutPerson,
    Finished,
    Changed,
}

impl Topic {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Waiting => "Waiting for you, oldest first",
            Self::Failed => "Failed",
            Self::WithoutPerson => "Went ahead without your review",
            Self::Finished => "Finished",
            Self::Changed => "Files changed",
        }
    }

    fn counted(self, number: usize) -> String {
        match self {
            Self::Waiting => format!("{} waiting for you", count(number, "thing")),
            Self::Failed => count(number, "failure"),
            Self::WithoutPerson => format!("{number} went ahead without your review"),
            Self::Finished => format!("{} finished", count(number, "task")),
            Self::Changed => format!("{} changed", count(number, "file")),
        }
    }
}

/// One thing that happened.
pub struct RecapItem {
    /// Only something that waits can have no time.
    pub time: Option<Time>,
    /// One line, which has agents' words in it.
    pub text: String,
}

pub struct Recap {
    since: Option<Time>,
    /// The topics that have anything, each with the oldest first.
    pub topics: BTreeMap<Topic, Vec<RecapItem>>,
}

impl Recap {
    /// What to say of a recap that has no topics.
    pub const NOTHING: &str = "Nothing has finished, failed or changed, and nothing waits for you.";

    /// With no `since`, it covers the whole run. Whatever waits now is listed, however old it is.
    pub fn of(team: &Team, since: Option<Time>, now: Time) -> Self {
        let mut recap = Self {
            since,
            topics: BTreeMap::new(),
        };
        recap.add_waiting(team, now);
        recap.add_tasks(team);
        for gate in &team.gates {
            recap.add_gate(team, gate);
        }
        recap.add_plans(team);
        recap.add_failures(team);
        recap.add_edits(team);
        recap.sort();
        recap
    }

    /// Adds the files that git shows as changed and that no agent's edit explains, as after a shell
    /// command. Git does not say when a file was deleted, so those are left out.
    pub fn add_unexplained(&mut self, changes: &Changes) {
        for file in changes.files.iter().filter(|file| !file.is_explained()) {
            self.add(Topic::Changed, file.modified, || {
                format!("{} ({})", file.label(), file.by())
            });
        }
        self.sort();
    }

    fn sort(&mut self) {
        for items in self.topics.values_mut() {
            items.sort_by_key(|one| (one.time.is_none(), one.time));
        }
    }

    /// What is new, in counts. `None` if nothing is.
    pub fn summary(&self) -> Option<String> {
        let mut parts = Vec::new();
        for (topic, items) in &self.topics {
            let new = items.iter().filter(|one| one.time > self.since);
            match new.count() {
                0 => {}
                number => parts.push(topic.counted(number)),
            }
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join(", "))
        }
    }

    /// Adds something if it is known to have happened since the recap's start.
    fn add(&mut self, topic: Topic, time: Option<Time>, text: impl FnOnce() -> String) {
        if time > self.since || topic == Topic::Waiting {
            let text = text();
            let items = self.topics.entry(topic).or_default();
            items.push(RecapItem { time, text });
        }
    }

    fn add_waiting(&mut self, team: &Team, now: Time) {
        for request in &team.requests {
            self.add(Topic::Waiting, request.since, || {
                let mut text = request.kind.name().to_owned();
                if let Some(author) = &request.from {
                    text += &format!(" from {author}");
                }
                if let Some(since) = request.since {
                    text += &format!(", for {}", since.age(now));
                }
                format!("{text}: {}", request.title)
            });
        }
        for alert in team.alerts.iter().filter(|alert| alert.kind.notifies()) {
            self.add(Topic::Waiting, Some(alert.due), || alert.text.to_string());
        }
    }

    fn add_tasks(&mut self, team: &Team) {
        for node in team.graph.tasks.iter().filter(|node| !node.is_gate) {
            let task = &node.task;
            match node.status {
                TaskStatus::Completed => self.add(Topic::Finished, task.finished, || {
                    with_completer_or_owner(node)
                }),
                TaskStatus::Failed => {
                    self.add(Topic::Failed, task.finished.or(task.touched), || {
                        with_completer_or_owner(node)
                    });
                }
                _ => {}
            }
        }
    }

    fn add_gate(&mut self, team: &Team, gate: &Gate) {
        for result in gate.results.iter().filter(|result| result.failures > 0) {
            self.add(Topic::Failed, result.time, || {
                format!("{}: {result}", gate.name)
            });
        }
        if gate.status == GateStatus::Passed && !gate.was_passed_by_a_person() {
            let node = gate.task.as_ref().and_then(|id| team.graph.task(id));
            let time = match node {
                Some(node) => node.task.finished,
                None => gate.results.iter().filter_map(|result| result.time).max(),
            };
            self.add(Topic::WithoutPerson, time, || match &gate.passed_by {
                Some(name) => format!("{}, passed by {name}", gate.name),
                None => format!("{}, with no record of who passed it", gate.name),
            });
        }
    }

    fn add_plans(&mut self, team: &Team) {
        for plan in &team.plans {
            if plan.outcome == PlanOutcome::Unreviewed {
                self.add(Topic::WithoutPerson, Some(plan.time), || {
                    format!("The plan \"{}\" of {}", plan.body.headline(), plan.author)
                });
            }
        }
    }

    fn add_failures(&mut self, team: &Team) {
        for member in &team.members {
            if member.state == MemberState::Failed {
                self.add(Topic::Failed, member.last_seen, || {
                    format!("{} stopped on an error: {}", member.name, member.activity)
                });
            }
            // A failure that the member has since got past is not listed.
            let mut runs = Vec::from_iter(member.last_verification());
            runs.extend(member.last_command());
            runs.dedup();
            for run in runs {
                if matches!(run.outcome, CallOutcome::Failed { .. }) {
                    self.add(Topic::Failed, Some(run.time), || {
                        format!("{} ran {} ({})", member.name, run.command, run.result())
                    });
                }
            }
        }
        for state in &team.checks.states {
            if let Some(result) = &state.last
                && !result.has_passed()
            {
                self.add(Topic::Failed, Some(result.finished), || {
                    format!("The check {} {}", state.label(), result.ending)
                });
            }
        }
        for delivery in team.decisions.iter() {
            if let Some(cause) = delivery.receipt.stage.failure() {
                self.add(Topic::Failed, Some(delivery.time), || {
                    format!("Did not take effect: {} ({cause})", delivery.summary)
                });
            }
        }
    }

    fn add_edits(&mut self, team: &Team) {
        let mut files = BTreeMap::<&FilePath, (Time, BTreeSet<&AgentName>)>::new();
        let mut note = |file, time: Time, editor| {
            if Some(time) > self.since {
                let (latest, editors) = files.entry(file).or_default();
                *latest = time.max(*latest);
                if let Some(editor) = editor {
                    editors.insert(editor);
                }
            }
        };
        for member in &team.members {
            for (file, time) in member.edits() {
                note(file, time, Some(&member.name));
            }
        }
        for (file, &time) in team.unattributed.work.iter().flat_map(|work| &work.edits) {
            note(file, time, None);
        }
        for (file, (time, editors)) in files {
            self.add(Topic::Changed, Some(time), || {
                if editors.is_empty() {
                    file.to_string()
                } else {
                    format!("{file}, by {}", listed(editors))
                }
            });
        }
    }
}

/// A task's label, and who completed it or else who owns it.
fn with_completer_or_owner(node: &TaskNode) -> String {
    let task = &node.task;
    match task.completed_by.as_ref().or(task.owner.as_ref()) {
        Some(name) => format!("{task} ({name})"),
        None => task.label(),
    }
}
