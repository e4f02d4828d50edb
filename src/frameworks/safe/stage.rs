//! The steps that SAFe ships with, and the words that show a task to belong to one.

/// One of the steps that SAFe ships with.
#[derive(Debug)]
pub struct Stage {
    /// Its key in `gate_dependencies`.
    pub id: &'static str,
    pub name: &'static str,
    /// Its key in `gates`.
    pub gate_key: Option<&'static str>,
    /// Its key in `review_stages`.
    pub review_key: Option<&'static str>,
    /// The roles that do its work.
    pub roles: &'static [&'static str],
    /// A task belongs to the stage if its title starts with one of these runs of whole words.
    title_starts: &'static [&'static str],
    /// A task also belongs to the stage if its title has one of these anywhere.
    title_contains: &'static [&'static str],
}

pub const IMPLEMENTATION: &str = "implementation";
pub const PULL_REQUEST: &str = "rte_pr_creation";
pub const ARCHITECT_REVIEW: &str = "stage_1_review";
pub const MERGE: &str = "hitl_merge";

pub const STAGES: [Stage; 6] = [
    Stage {
        id: IMPLEMENTATION,
        name: "Implementation",
        gate_key: Some("stop_the_line"),
        review_key: None,
        roles: &["be-developer", "fe-developer", "data-engineer"],
        title_starts: &["implement", "implementation", "build"],
        title_contains: &[],
    },
    Stage {
        id: "qas_validation",
        name: "QAS validation",
        gate_key: Some("qas_gate"),
        review_key: None,
        roles: &["qas"],
        title_starts: &["validate", "run tests"],
        title_contains: &["qas"],
    },
    Stage {
        id: PULL_REQUEST,
        name: "Pull request",
        gate_key: None,
        review_key: None,
        roles: &["rte"],
        title_starts: &[],
        title_contains: &[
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
        gate_key: Some(ARCHITECT_REVIEW),
        review_key: Some("stage_1"),
        roles: &["system-architect"],
        title_starts: &[],
        title_contains: &["stage 1 review", "stage 1 pr review", "architect review"],
    },
    Stage {
        id: "stage_2_review",
        name: "Stage 2 review",
        gate_key: Some("stage_2_review"),
        review_key: Some("stage_2"),
        roles: &["architect-in-cli"],
        title_starts: &[],
        title_contains: &["stage 2 review", "stage 2 pr review"],
    },
    Stage {
        id: MERGE,
        name: "Human merge",
        gate_key: Some(MERGE),
        review_key: Some("stage_3"),
        roles: &[],
        title_starts: &["merge pr", "merge the pr"],
        title_contains: &["hitl", "human merge"],
    },
];

/// The words of a name, a key or a title, in lower case and with one space between them.
pub fn normalize(text: &str) -> String {
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join(" ").to_lowercase()
}

/// Whether normalized text starts with these whole words.
fn starts_with_words(text: &str, words: &str) -> bool {
    text.strip_prefix(words)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// Whether a member's name shows a role: `qas`, `QAS` and `qas-2` all have the role `qas`.
pub fn has_role(name: &str, role: &str) -> bool {
    starts_with_words(&normalize(name), &normalize(role))
}

impl Stage {
    pub fn by_id(id: &str) -> Option<&'static Self> {
        let id = normalize(id);
        STAGES.iter().find(|stage| normalize(stage.id) == id)
    }

    pub fn by_owner(name: &str) -> Option<&'static Self> {
        STAGES
            .iter()
            .find(|stage| stage.roles.iter().any(|role| has_role(name, role)))
    }

    /// The earliest stage that matches wins, since "Implement the QAS hooks" is implementation.
    pub fn by_title(title: &str) -> Option<&'static Self> {
        let whole = normalize(title);
        let padded = format!(" {whole} ");
        // A ticket's id may come first, as in "WOR-12: Build the form".
        let after_ticket = match title.split_once([':', ']']) {
            Some((_, rest)) => normalize(rest),
            None => String::new(),
        };
        let is_at_start = |words: &&str| {
            starts_with_words(&whole, words) || starts_with_words(&after_ticket, words)
        };
        let is_anywhere = |words: &&str| padded.contains(&format!(" {words} "));
        STAGES.iter().find(|stage| {
            stage.title_starts.iter().any(is_at_start)
                || stage.title_contains.iter().any(is_anywhere)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_is_matched_by_whole_words_at_the_start_of_a_name() {
        assert!(has_role("QAS-2", "qas"));
        assert!(has_role("be_developer", "be-developer"));
        assert!(!has_role("qasim", "qas"));
        assert!(!has_role("ex-qas", "qas"));
    }

    #[test]
    fn a_title_names_the_earliest_stage_that_it_matches() {
        for (title, expected) in [
            ("Implement the QAS hooks", Some(IMPLEMENTATION)),
            ("[WOR-12] Build the form", Some(IMPLEMENTATION)),
            ("Then create the PR", Some(PULL_REQUEST)),
            ("Merge PR #4", Some(MERGE)),
            ("Fix the build", None),
            ("Builder pattern", None),
        ] {
            let found = Stage::by_title(title).map(|stage| stage.id);
            assert_eq!(found, expected, "{title}");
        }
    }
}
