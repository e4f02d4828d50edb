//! The steps that SAFe ships with, and the words by which a task is known to be one of them.

#[derive(Debug)]
pub struct Stage {
    /// Its key in `gate_dependencies`.
    pub id: &'static str,
    pub name: &'static str,
    /// Its key in `gates`.
    pub gate: Option<&'static str>,
    /// Its key in `review_stages`.
    pub review: Option<&'static str>,
    pub roles: &'static [&'static str],
    /// Each is a run of whole words in a subject. `^` is the subject's start.
    phrases: &'static [&'static str],
}

pub const IMPLEMENTATION: &str = "implementation";
pub const PULL_REQUEST: &str = "rte_pr_creation";
pub const ARCHITECT_REVIEW: &str = "stage_1_review";
pub const MERGE: &str = "hitl_merge";

pub const STAGES: [Stage; 6] = [
    Stage {
        id: IMPLEMENTATION,
        name: "Implementation",
        gate: Some("stop_the_line"),
        review: None,
        roles: &["be-developer", "fe-developer", "data-engineer"],
        phrases: &["^ implement", "^ implementation", "^ build"],
    },
    Stage {
        id: "qas_validation",
        name: "QAS validation",
        gate: Some("qas_gate"),
        review: None,
        roles: &["qas"],
        phrases: &["qas", "^ validate", "^ run tests"],
    },
    Stage {
        id: PULL_REQUEST,
        name: "Pull request",
        gate: None,
        review: None,
        roles: &["rte"],
        phrases: &[
            "create pr",
            "create the pr",
            "open pr",
            "pr creation",
            "create pull request",
        ],
    },
    Stage {
        id: ARCHITECT_REVIEW,
        name: "Stage 1 review",
        gate: Some(ARCHITECT_REVIEW),
        review: Some("stage_1"),
        roles: &["system-architect"],
        phrases: &["stage 1 review", "stage 1 pr review", "architect review"],
    },
    Stage {
        id: "stage_2_review",
        name: "Stage 2 review",
        gate: Some("stage_2_review"),
        review: Some("stage_2"),
        roles: &["architect-in-cli"],
        phrases: &["stage 2 review", "stage 2 pr review"],
    },
    Stage {
        id: MERGE,
        name: "Human merge",
        gate: Some(MERGE),
        review: Some("stage_3"),
        roles: &[],
        phrases: &["hitl", "human merge", "^ merge pr", "^ merge the pr"],
    },
];

/// The words of a name, a key or a subject, in lower case with one space between them.
pub fn words(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// `qas`, `QAS` and `qas-2` all play the role `qas`.
pub fn plays(name: &str, role: &str) -> bool {
    words(name)
        .strip_prefix(&words(role))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

impl Stage {
    pub fn named(id: &str) -> Option<&'static Self> {
        STAGES.iter().find(|stage| words(stage.id) == words(id))
    }

    pub fn of_owner(name: &str) -> Option<&'static Self> {
        STAGES
            .iter()
            .find(|stage| stage.roles.iter().any(|role| plays(name, role)))
    }

    /// The earliest wins, since "Implement the QAS hooks" is implementation.
    pub fn of_subject(subject: &str) -> Option<&'static Self> {
        // A ticket may lead, as in "WOR-12: Build the form".
        let unticketed = subject
            .split_once([':', ']'])
            .map(|(_, rest)| words(rest))
            .unwrap_or_default();
        let subject = format!(" ^ {} ^ {unticketed} ", words(subject));
        let is_named = |phrase: &&str| subject.contains(&format!(" {phrase} "));
        STAGES
            .iter()
            .find(|stage| stage.phrases.iter().any(is_named))
    }
}
