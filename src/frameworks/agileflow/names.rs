//! AgileFlow's several names for one agent.

use crate::clients::claude::LEAD;
use crate::model::{AGENT_SHELL, is_person};

/// What AgileFlow puts before an agent's role, followed by `-` or `_`.
const PREFIXES: [&str; 2] = ["agileflow", "ag"];

/// Each role that has a short form, and its full name.
const SHORT_FORMS: [(&str, &str); 3] = [
    ("lead", LEAD),
    ("docs", "documentation"),
    ("perf", "performance"),
];

/// The roles whose agents call themselves `AG-<ROLE>`, and look for stories with that owner.
const STORY_ROLES: &[&str] = &[
    "accessibility",
    "analytics",
    "api",
    "browser-qa",
    "ci",
    "compliance",
    "database",
    "datamigration",
    "design",
    "devops",
    "documentation",
    "integrations",
    "mobile",
    "monitoring",
    "performance",
    "product",
    "qa",
    "readme-updater",
    "refactor",
    "security",
    "testing",
    "ui",
];

/// Names in a record's `from` and `to` that stand for programs or audiences.
const NOT_AGENTS: &[&str] = &[
    "all",
    "unknown",
    "team-events",
    "team-manager",
    "automation",
    "user",
    "system",
];

/// The spelling that all of an agent's names share: `AG-API`, `agileflow-api` and `api` give `api`.
pub fn identity(name: &str) -> String {
    identity_chars(name).collect()
}

/// The characters of `identity`. It allocates nothing, because names are compared on every record.
fn identity_chars(name: &str) -> impl Iterator<Item = char> {
    let role = in_full(without_prefix(name));
    role.chars().map(|c| match c {
        '_' => '-',
        _ => c.to_ascii_lowercase(),
    })
}

fn without_prefix(name: &str) -> &str {
    for prefix in PREFIXES {
        if let Some((start, rest)) = name.split_at_checked(prefix.len())
            && start.eq_ignore_ascii_case(prefix)
            && let Some(role) = rest.strip_prefix(['-', '_'])
        {
            return role;
        }
    }
    name
}

fn in_full(role: &str) -> &str {
    for (short, full) in SHORT_FORMS {
        if role.eq_ignore_ascii_case(short) {
            return full;
        }
    }
    role
}

/// An agent's name as a story's owner, such as `AG-UI`. Any other agent keeps its name.
pub fn in_stories(name: &str) -> String {
    match story_role(name) {
        Some(role) => format!("AG-{}", role.to_uppercase()),
        None => name.to_owned(),
    }
}

/// An agent's name in the task registry, such as `agileflow-ui`. Any other agent keeps its name.
pub fn in_registry(name: &str) -> String {
    match story_role(name) {
        Some(role) => format!("agileflow-{role}"),
        None => name.to_owned(),
    }
}

fn story_role(name: &str) -> Option<String> {
    Some(identity(name)).filter(|role| STORY_ROLES.contains(&role.as_str()))
}

/// Whether a name is spelt in one of AgileFlow's own ways.
pub fn has_prefix(name: &str) -> bool {
    without_prefix(name) != name
}

/// Whether two names belong to one agent.
pub fn is_same(one: &str, other: &str) -> bool {
    one == other || identity_chars(one).eq(identity_chars(other))
}

pub fn is_lead(name: &str) -> bool {
    is_same(name, LEAD)
}

/// Whether a name on the bus is an agent's, rather than the person's, a program's or a channel's.
pub fn is_agent(name: &str) -> bool {
    !is_person(name)
        && name != AGENT_SHELL
        && !name.starts_with("channel:")
        && !NOT_AGENTS
            .iter()
            .any(|other| other.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_an_agent_has_one_identity() {
        for (name, expected) in [
            ("AG-API", "api"),
            ("agileflow_api", "api"),
            ("AG-DOCS", "documentation"),
            ("lead", "team-lead"),
            ("agileflow-team_lead", "team-lead"),
            ("agent-7", "agent-7"),
            ("aé", "aé"),
        ] {
            assert_eq!(identity(name), expected, "{name}");
        }
    }

    #[test]
    fn people_programs_and_channels_are_not_agents() {
        for name in ["human", "ALL", "team-events", "channel:ci", AGENT_SHELL] {
            assert!(!is_agent(name), "{name}");
        }
        assert!(is_agent("api"));
    }
}
