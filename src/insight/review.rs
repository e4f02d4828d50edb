//! Hints at what a careful lead looks for in a plan. They go by its words, so they can mislead.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::mentions::{Endpoint, Mentions, is_same_file};
use crate::model::{
    AgentName, Digest, FilePath, Plan, PlanOutcome, Request, RequestKind, Task, TaskId, TaskNode,
    Team, Text, listed,
};

/// More doubts of one kind than this are not worth reading.
const MAX_DOUBTS_OF_A_KIND: usize = 5;
const TEST_WORDS: &[&str] = &[
    "test", "testing", "tested", "spec", "coverage", "pytest", "jest", "vitest", "e2e",
];

/// What is shown beside a plan that awaits approval.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// The hints, with the doubts first.
    pub hints: Vec<Hint>,
    /// The version before this one, if the plan is a revision.
    pub earlier: Option<RejectedVersion>,
}

/// A version of a plan that the person rejected.
#[derive(Clone, Debug, PartialEq)]
pub struct RejectedVersion {
    pub body: Text,
    pub feedback: Text,
}

/// One observation about a plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Hint {
    pub text: String,
    pub kind: HintKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HintKind {
    /// Something may be wrong. It holds what to ask of the author.
    Doubt(&'static str),
    /// Matching words raised no doubt, which proves nothing: "no tests" mentions tests too.
    Unproven,
    /// The team's own state shows that it is so.
    Confirmed,
}

impl Hint {
    fn is_doubt(&self) -> bool {
        matches!(self.kind, HintKind::Doubt(_))
    }
}

impl Review {
    pub fn doubts(&self) -> impl Iterator<Item = &Hint> {
        self.hints.iter().filter(|hint| hint.is_doubt())
    }

    /// The first draft of a rejection.
    pub fn draft(&self) -> String {
        let mut lines = Vec::new();
        for hint in &self.hints {
            if let HintKind::Doubt(request) = hint.kind {
                lines.push(format!("{}. {request}", hint.text));
            }
        }
        lines.join("\n")
    }
}

/// Reviews plans. It remembers what each text mentions, so that a long plan is read only once.
#[derive(Default)]
pub struct Reviewer {
    mentions_by_text: HashMap<Digest, Arc<Mentions>>,
}

/// Another member's plan, task or edits, with which the plan under review could conflict.
struct OtherWork {
    /// Words such as "api's approved plan".
    name: String,
    mentions: Arc<Mentions>,
    /// The files that it declares or has edited, besides those that it mentions.
    files: Vec<FilePath>,
    is_plan: bool,
}

impl Reviewer {
    fn mentions(&mut self, text: &str) -> Arc<Mentions> {
        self.mentions_by_text
            .entry(Digest::of([text]))
            .or_insert_with(|| Arc::new(Mentions::of(text)))
            .clone()
    }

    /// Frees what it has remembered.
    pub fn forget(&mut self) {
        self.mentions_by_text = HashMap::default();
    }

    pub fn review(&mut self, team: &Team, request: &Request) -> Review {
        let author = match team.author(request) {
            Some(member) => Some(&member.name),
            None => request.from.as_ref(),
        };
        let plan = self.mentions(&request.body);
        let others = self.other_work(team, author);
        let own_tasks: Vec<&TaskNode> = team.tasks_behind(request).collect();

        let mut hints = review_files(&plan, &others);
        hints.extend(review_endpoints(&plan, &others));
        hints.extend(review_schema(&plan, &others, team, &own_tasks));
        hints.extend(
            own_tasks
                .iter()
                .filter_map(|node| review_blockers(team, node)),
        );
        hints.push(review_tests(&plan));
        for node in &own_tasks {
            for criterion in criteria(&node.task) {
                hints.push(review_criterion(&plan, criterion));
            }
        }
        hints.sort_by_key(|hint| !hint.is_doubt());
        Review {
            hints,
            earlier: rejected_version(team, request),
        }
    }

    /// The plans, the running tasks and the edits of everyone but `author`.
    fn other_work(&mut self, team: &Team, author: Option<&AgentName>) -> Vec<OtherWork> {
        let is_other = |name: &AgentName| {
            let name = team.member(name).map_or(name, |member| &member.name);
            Some(name) != author
        };
        let mut others = Vec::new();
        for (name, state, body) in current_plans(team) {
            if is_other(name) {
                others.push(OtherWork {
                    name: format!("{name}'s {state} plan"),
                    mentions: self.mentions(body),
                    files: Vec::new(),
                    is_plan: true,
                });
            }
        }
        for TaskNode { task, .. } in team.graph.in_progress() {
            if let Some(owner) = &task.owner
                && is_other(owner)
            {
                others.push(OtherWork {
                    name: format!("{owner}'s task {}", task.tag()),
                    mentions: self.mentions(&format!("{}\n{}", task.title, task.description)),
                    files: task.files.clone(),
                    is_plan: false,
                });
            }
        }
        for member in &team.members {
            if member.is_present() && is_other(&member.name) {
                others.push(OtherWork {
                    name: format!("{}'s edits", member.name),
                    mentions: Arc::default(),
                    files: member.edits().map(|(file, _)| file.clone()).collect(),
                    is_plan: false,
                });
            }
        }
        others
    }
}

/// The plans that are waiting, and then each present member's latest plan unless it was rejected.
/// Each is given as its author, a word for its state, and its text.
fn current_plans(team: &Team) -> Vec<(&AgentName, &'static str, &Text)> {
    let mut plans = Vec::new();
    for request in &team.requests {
        if request.kind == RequestKind::Plan
            && let Some(author) = &request.from
        {
            plans.push((author, "waiting", &request.body));
        }
    }
    let latest: BTreeMap<&AgentName, &Plan> =
        team.plans.iter().map(|plan| (&plan.author, plan)).collect();
    for (author, plan) in latest {
        let has_left = team
            .member(author)
            .is_some_and(|member| !member.is_present());
        if !has_left && !matches!(plan.outcome, PlanOutcome::Rejected(_)) {
            plans.push((author, "approved", &plan.body));
        }
    }
    plans
}

/// The last plan of the request's author, if that plan was rejected.
fn rejected_version(team: &Team, request: &Request) -> Option<RejectedVersion> {
    let author = request.from.as_ref()?;
    let plan = team.plans.iter().rfind(|plan| plan.author == *author)?;
    let PlanOutcome::Rejected(feedback) = &plan.outcome else {
        return None;
    };
    Some(RejectedVersion {
        body: plan.body.clone(),
        feedback: feedback.clone(),
    })
}

fn unproven(text: impl Into<String>) -> Hint {
    Hint {
        text: text.into(),
        kind: HintKind::Unproven,
    }
}

fn doubt(text: impl Into<String>, request: &'static str) -> Hint {
    Hint {
        text: text.into(),
        kind: HintKind::Doubt(request),
    }
}

fn review_tests(plan: &Mentions) -> Hint {
    if TEST_WORDS.iter().any(|word| plan.has_word(word)) {
        unproven("It mentions tests")
    } else {
        doubt("It does not mention tests", "Say how you will test it.")
    }
}

/// Looks for files that both the plan and someone else's work name.
fn review_files(plan: &Mentions, others: &[OtherWork]) -> Vec<Hint> {
    // Paths are grouped by their last part, so that each is compared with only a few others.
    let mut by_file_name = HashMap::<&str, Vec<(&str, &OtherWork)>>::default();
    for other in others {
        let mentioned = other.mentions.files.iter().map(String::as_str);
        for path in mentioned.chain(other.files.iter().map(FilePath::as_str)) {
            by_file_name
                .entry(file_name(path))
                .or_default()
                .push((path, other));
        }
    }
    let mut hints = Vec::new();
    for path in &plan.files {
        let mut users = Vec::new();
        for (their_path, other) in by_file_name.get(file_name(path)).into_iter().flatten() {
            if is_same_file(path, their_path) {
                users.push(&other.name);
            }
        }
        users.dedup();
        if !users.is_empty() {
            let text = format!("{path} is also in {}", listed(users));
            hints.push(doubt(text, "Agree who changes it first."));
        }
        if hints.len() == MAX_DOUBTS_OF_A_KIND {
            break;
        }
    }
    if hints.is_empty() && !plan.files.is_empty() {
        hints.push(unproven("Nobody else seems to be working on its files"));
    }
    hints
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Looks for another plan that has the same resource under a different method or path.
fn review_endpoints(plan: &Mentions, others: &[OtherWork]) -> Vec<Hint> {
    let mut hints = Vec::new();
    for other in others.iter().filter(|other| other.is_plan) {
        let their_endpoints = &other.mentions.endpoints;
        let mut by_resource = HashMap::<String, Vec<&Endpoint>>::default();
        for theirs in their_endpoints.difference(&plan.endpoints) {
            by_resource
                .entry(theirs.resource())
                .or_default()
                .push(theirs);
        }
        for ours in plan.endpoints.difference(their_endpoints) {
            let Some(similar) = by_resource.get(&ours.resource()) else {
                continue;
            };
            let same_method = similar.iter().find(|theirs| theirs.method == ours.method);
            let nearest = same_method.unwrap_or(&similar[0]);
            let text = format!("It has {ours} where {} has {nearest}", other.name);
            hints.push(doubt(
                text,
                "If they are meant to be one endpoint, agree on it.",
            ));
            if hints.len() == MAX_DOUBTS_OF_A_KIND {
                return hints;
            }
        }
    }
    if hints.is_empty() && !plan.endpoints.is_empty() {
        hints.push(unproven("No other plan seems to differ on its endpoints"));
    }
    hints
}

/// Looks for tables and columns that the plan changes, and that other work or a later task names.
fn review_schema(
    plan: &Mentions,
    others: &[OtherWork],
    team: &Team,
    own_tasks: &[&TaskNode],
) -> Vec<Hint> {
    let mut hints = Vec::new();
    if plan.schema.is_empty() {
        return hints;
    }
    let mut later_tasks = Vec::new();
    for TaskNode { task, .. } in team.graph.downstream(own_tasks.iter().copied()) {
        let text = format!("{} {}", task.title, task.description);
        later_tasks.push((task.tag(), Mentions::of(&text)));
    }
    for name in &plan.schema {
        let mut users = Vec::new();
        for other in others {
            if other.mentions.has_word(name) {
                users.push(&other.name);
            }
        }
        for (tag, mentions) in &later_tasks {
            if mentions.has_word(name) {
                users.push(tag);
            }
        }
        if !users.is_empty() {
            let users = listed(users);
            let text =
                format!("It seems to change `{name}` in the schema, which is named in {users}");
            hints.push(doubt(text, "Say how they are kept working."));
        }
        if hints.len() == MAX_DOUBTS_OF_A_KIND {
            break;
        }
    }
    hints
}

/// Says whether a task's blockers are finished. `None` if it has none, or if that is not known.
fn review_blockers(team: &Team, node: &TaskNode) -> Option<Hint> {
    let tag = node.task.tag();
    let open = listed(
        team.graph
            .waiting_on(node)
            .map(|blocker| blocker.task.label()),
    );
    if !open.is_empty() {
        let text = format!("{tag} is still blocked by {open}");
        return Some(doubt(text, "Plan it once that is finished."));
    }
    // A blocker that is missing from the list is not known to be finished.
    let is_missing = |id: &TaskId| team.graph.task(id).is_none();
    if node.blockers.is_empty() || node.task.blocked_by.iter().any(is_missing) {
        return None;
    }
    Some(Hint {
        text: format!("The blockers of {tag} are finished"),
        kind: HintKind::Confirmed,
    })
}

/// The criteria that a task's source declares, or else those under a heading such as "Acceptance
/// criteria" in its description.
fn criteria(task: &Task) -> Vec<&str> {
    if !task.criteria.is_empty() {
        return task.criteria.iter().map(Text::as_str).collect();
    }
    let mut criteria = Vec::new();
    let mut lines = task
        .description
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let Some(heading) = lines.find(|line| is_criteria_heading(line)) else {
        return criteria;
    };
    // A criterion may follow the heading on the same line.
    if let Some((_, rest)) = heading.split_once(':') {
        let rest = rest.trim_matches(['*', ' ']);
        if !rest.is_empty() {
            criteria.push(rest);
        }
    }
    let is_list_marker = |c: char| c.is_ascii_digit() || "-*.)[] ".contains(c);
    for item in lines.take_while(|line| line.starts_with(is_list_marker)) {
        criteria.push(item.trim_start_matches(is_list_marker));
    }
    criteria
}

fn is_criteria_heading(line: &str) -> bool {
    let line = line.to_lowercase();
    ["acceptance", "done when", "criteria"]
        .iter()
        .any(|phrase| line.contains(phrase))
}

fn review_criterion(plan: &Mentions, criterion: &str) -> Hint {
    let criterion = criterion.trim_end_matches('.');
    if plan.has_most_words_of(criterion) {
        unproven(format!("It seems to address the criterion \"{criterion}\""))
    } else {
        let text = format!("It may not address the criterion \"{criterion}\"");
        doubt(text, "Say how it is met.")
    }
}
