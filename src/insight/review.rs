//! The checks that a careful lead makes of a plan. They are hints from its text.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::mentions::{Mentions, is_same_file};
use crate::model::{
    AgentName, Digest, FilePath, Plan, PlanOutcome, Request, RequestKind, TaskId, TaskNode, Team,
    Text, listed,
};

/// How many findings of one kind are worth reading.
const FINDINGS: usize = 5;
const TEST_WORDS: &[&str] = &[
    "test", "testing", "tested", "spec", "coverage", "pytest", "jest", "vitest", "e2e",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// Doubts first.
    pub checks: Vec<Check>,
    /// For a revision, the last version and the feedback on it.
    pub earlier: Option<(Text, Text)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub text: String,
    pub outcome: CheckOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckOutcome {
    /// With what to ask of the author.
    Doubt(&'static str),
    /// Matching words raised no doubt, which proves nothing: "no tests" mentions tests too.
    Unproven,
    /// The team's own state shows that it is so.
    Confirmed,
}

impl Check {
    fn is_doubt(&self) -> bool {
        matches!(self.outcome, CheckOutcome::Doubt(_))
    }
}

impl Review {
    pub fn doubts(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.is_doubt())
    }

    /// The first draft of a rejection.
    pub fn draft(&self) -> String {
        let mut lines = Vec::new();
        for check in &self.checks {
            if let CheckOutcome::Doubt(request) = check.outcome {
                lines.push(format!("{}. {request}", check.text));
            }
        }
        lines.join("\n")
    }
}

/// Remembers what each text mentions, so that a long plan is read once.
#[derive(Default)]
pub struct Reviewer {
    read: HashMap<Digest, Arc<Mentions>>,
}

/// Another member's plan, task or edits.
struct Other {
    name: String,
    says: Arc<Mentions>,
    files: Vec<FilePath>,
    is_plan: bool,
}

impl Reviewer {
    fn read(&mut self, text: &str) -> Arc<Mentions> {
        self.read
            .entry(Digest::of([text]))
            .or_insert_with(|| Arc::new(Mentions::of(text)))
            .clone()
    }

    pub fn forget(&mut self) {
        self.read = HashMap::default();
    }

    pub fn review(&mut self, team: &Team, request: &Request) -> Review {
        let author = team
            .author(request)
            .map(|member| &member.name)
            .or(request.from.as_ref());
        let (plan, others) = (self.read(&request.body), self.others(team, author));
        let own: Vec<&TaskNode> = team.tasks_behind(request).collect();

        let mut checks = shared_files(&plan, &others);
        if checks.is_empty() && !plan.files.is_empty() {
            checks.push(unproven("No file that it names seems to be in other hands"));
        }
        let differences = endpoints(&plan, &others);
        if differences.is_empty() && !plan.endpoints.is_empty() {
            checks.push(unproven("No other plan seems to differ on its endpoints"));
        }
        checks.extend(differences);
        checks.extend(schema(&plan, &others, team, &own));
        checks.extend(own.iter().filter_map(|node| blockers(team, node)));
        checks.push(mentions_tests(&plan));
        for criterion in own.iter().flat_map(|node| criteria(node)) {
            checks.push(covers(&plan, criterion));
        }
        checks.sort_by_key(|check| !check.is_doubt());

        let is_theirs = |plan: &&Plan| Some(&plan.author) == request.from.as_ref();
        let earlier = team
            .plans
            .iter()
            .rfind(is_theirs)
            .and_then(|plan| match &plan.fate {
                PlanOutcome::Rejected(feedback) => Some((plan.body.clone(), feedback.clone())),
                _ => None,
            });
        Review { checks, earlier }
    }

    fn others(&mut self, team: &Team, author: Option<&AgentName>) -> Vec<Other> {
        let is_other = |name: &AgentName| {
            Some(team.member(name).map_or(name, |member| &member.name)) != author
        };
        let has_work =
            |name: &AgentName| team.member(name).is_none_or(|member| member.is_present());
        let latest: BTreeMap<&AgentName, &Plan> =
            team.plans.iter().map(|plan| (&plan.author, plan)).collect();
        let approved = latest.values().filter(|plan| {
            !matches!(plan.fate, PlanOutcome::Rejected(_)) && has_work(&plan.author)
        });
        let waiting = team
            .requests
            .iter()
            .filter(|request| request.kind == RequestKind::Plan);
        let plans = (waiting
            .filter_map(|request| Some((request.from.as_ref()?, &request.body, "waiting"))))
        .chain(approved.map(|plan| (&plan.author, &plan.body, "approved")));

        let mut others = Vec::new();
        for (name, body, state) in plans.filter(|(name, ..)| is_other(name)) {
            others.push(Other {
                name: format!("{name}'s {state} plan"),
                says: self.read(body),
                files: Vec::new(),
                is_plan: true,
            });
        }
        for TaskNode { task, .. } in team.graph.in_progress() {
            let Some(owner) = task.owner.as_ref().filter(|owner| is_other(owner)) else {
                continue;
            };
            let says = self.read(&format!("{}\n{}", task.title, task.description));
            others.push(Other {
                name: format!("{owner}'s task {}", task.tag()),
                says,
                files: task.files.clone(),
                is_plan: false,
            });
        }
        for member in team
            .members
            .iter()
            .filter(|member| member.is_present() && is_other(&member.name))
        {
            let files = member.edits().map(|(file, _)| file.clone()).collect();
            others.push(Other {
                name: format!("{}'s edits", member.name),
                says: Arc::default(),
                files,
                is_plan: false,
            });
        }
        others
    }
}

fn unproven(text: impl Into<String>) -> Check {
    Check {
        text: text.into(),
        outcome: CheckOutcome::Unproven,
    }
}

fn doubt(text: impl Into<String>, request: &'static str) -> Check {
    Check {
        text: text.into(),
        outcome: CheckOutcome::Doubt(request),
    }
}

fn mentions_tests(plan: &Mentions) -> Check {
    if TEST_WORDS.iter().any(|word| plan.has(word)) {
        unproven("It mentions tests")
    } else {
        doubt("It does not mention tests", "Say how you will test it.")
    }
}

fn shared_files(plan: &Mentions, others: &[Other]) -> Vec<Check> {
    let base = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let mut by_name = HashMap::<String, Vec<(&str, &str)>>::default();
    for other in others {
        let files = other
            .says
            .files
            .iter()
            .map(String::as_str)
            .chain(other.files.iter().map(FilePath::as_str));
        files.for_each(|file| {
            by_name
                .entry(base(file))
                .or_default()
                .push((file, &other.name))
        });
    }
    let check = |file: &String| {
        let alike = by_name
            .get(&base(file))?
            .iter()
            .filter(|(theirs, _)| is_same_file(file, theirs));
        let mut holders: Vec<&str> = alike.map(|&(_, holder)| holder).collect();
        holders.dedup();
        (!holders.is_empty()).then(|| {
            doubt(
                format!("{file} is also in {}", listed(holders)),
                "Agree who changes it first.",
            )
        })
    };
    plan.files.iter().filter_map(check).take(FINDINGS).collect()
}

/// Two plans that speak of one resource, each in a way that the other does not.
fn endpoints(plan: &Mentions, others: &[Other]) -> Vec<Check> {
    let differences = others
        .iter()
        .filter(|other| other.is_plan)
        .flat_map(|other| {
            let mut by_resource = HashMap::<String, Vec<_>>::default();
            for theirs in other.says.endpoints.difference(&plan.endpoints) {
                by_resource
                    .entry(theirs.resource())
                    .or_default()
                    .push(theirs);
            }
            plan.endpoints
                .difference(&other.says.endpoints)
                .filter_map(move |ours| {
                    let nearest = by_resource
                        .get(&ours.resource())?
                        .iter()
                        .min_by_key(|theirs| theirs.method != ours.method)?;
                    let text = format!("It has {ours} where {} has {nearest}", other.name);
                    Some(doubt(
                        text,
                        "If they are meant to be one endpoint, agree on it.",
                    ))
                })
        });
    differences.take(FINDINGS).collect()
}

fn schema(plan: &Mentions, others: &[Other], team: &Team, own: &[&TaskNode]) -> Vec<Check> {
    let later = if plan.schema.is_empty() {
        Vec::new()
    } else {
        team.graph.downstream(own.iter().copied())
    };
    let later: Vec<_> = later
        .into_iter()
        .map(|TaskNode { task, .. }| {
            (
                task.tag(),
                Mentions::of(&format!("{} {}", task.title, task.description)),
            )
        })
        .collect();
    let check = |name: &String| {
        let users = others
            .iter()
            .filter(|other| other.says.has(name))
            .map(|other| &other.name);
        let users = listed(
            users.chain(
                later
                    .iter()
                    .filter(|(_, says)| says.has(name))
                    .map(|(tag, _)| tag),
            ),
        );
        (!users.is_empty()).then(|| {
            doubt(
                format!("It seems to change `{name}` in the schema, which is named in {users}"),
                "Say how they are kept working.",
            )
        })
    };
    plan.schema
        .iter()
        .filter_map(check)
        .take(FINDINGS)
        .collect()
}

fn blockers(team: &Team, node: &TaskNode) -> Option<Check> {
    let open = listed(
        team.graph
            .waiting_on(node)
            .map(|blocker| blocker.task.label()),
    );
    let tag = node.task.tag();
    if !open.is_empty() {
        return Some(doubt(
            format!("{tag} still waits on {open}"),
            "Plan it once that is finished.",
        ));
    }
    // A blocker that is missing from the list is not known to be finished.
    let is_missing = |id: &TaskId| team.graph.task(id).is_none();
    if node.blockers.is_empty() || node.task.blocked_by.iter().any(is_missing) {
        return None;
    }
    Some(Check {
        text: format!("The blockers of {tag} are finished"),
        outcome: CheckOutcome::Confirmed,
    })
}

/// Those that its source declares, or else the list under "Acceptance criteria" in its description.
fn criteria(node: &TaskNode) -> Vec<&str> {
    let task = &node.task;
    if !task.criteria.is_empty() {
        return task.criteria.iter().map(Text::as_str).collect();
    }
    let opens = |line: &&str| {
        ["acceptance", "done when", "criteria"]
            .iter()
            .any(|word| line.to_lowercase().contains(word))
    };
    let mut lines = task
        .description
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .skip_while(|line| !opens(line));
    let inline = lines
        .next()
        .and_then(|heading| Some(heading.split_once(':')?.1.trim_matches(['*', ' '])))
        .filter(|rest| !rest.is_empty());
    let is_mark = |c: char| c.is_ascii_digit() || "-*.)[] ".contains(c);
    let items = lines
        .take_while(|line| line.starts_with(is_mark))
        .map(|line| line.trim_start_matches(is_mark));
    inline.into_iter().chain(items).collect()
}

fn covers(plan: &Mentions, criterion: &str) -> Check {
    let criterion = criterion.trim_end_matches('.');
    if plan.echoes(criterion) {
        unproven(format!("It has words from the criterion \"{criterion}\""))
    } else {
        doubt(
            format!("It may not address the criterion \"{criterion}\""),
            "Say how it is met.",
        )
    }
}
