//! AgileFlow's several names for one agent.

use crate::model::{AlertKind, FrameworkRules, LEAD};

/// `AG-API`, `agileflow-api` and `api` are all `api`.
pub fn identity(name: &str) -> String {
    letters(name).collect()
}

/// The identity without a copy, for what runs on every record.
pub fn letters(name: &str) -> impl Iterator<Item = char> {
    let after = |prefix: &str| {
        let (start, rest) = name.split_at_checked(prefix.len())?;
        rest.strip_prefix(['-', '_'])
            .filter(|_| start.eq_ignore_ascii_case(prefix))
    };
    let bare = after("agileflow").or_else(|| after("ag")).unwrap_or(name);
    let in_full = [
        ("lead", LEAD),
        ("docs", "documentation"),
        ("perf", "performance"),
    ]
    .into_iter()
    .find_map(|(short, long)| bare.eq_ignore_ascii_case(short).then_some(long));
    in_full.unwrap_or(bare).chars().map(|c| {
        if c == '_' {
            '-'
        } else {
            c.to_ascii_lowercase()
        }
    })
}

pub fn is_same(one: &str, other: &str) -> bool {
    one == other || letters(one).eq(letters(other))
}

pub fn is_lead(name: &str) -> bool {
    is_same(name, LEAD)
}

#[derive(Debug)]
pub struct Customs {
    /// The active team's lead is in delegate mode, or has not said otherwise.
    pub lead_delegates: bool,
}

impl FrameworkRules for Customs {
    /// A name with a space or a colon is left for another framework to know.
    fn identity(&self, name: &str) -> Option<String> {
        (!name.contains([' ', ':'])).then(|| identity(name))
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::LeadImplements && self.lead_delegates
    }
}
