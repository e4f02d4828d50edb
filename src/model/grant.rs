//! What a person can give beyond one yes: a rule for calls like it, or a mode to work in.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Text, Time};

/// What goes with an approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// Has the client add the request's [`Rule`].
    Rule(RuleScope),
    /// Has the client switch to the [`PlanMode`] of this name.
    Mode(Text),
}

/// How long a rule lasts.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RuleScope {
    Session,
    Project,
}

/// What the client would add to its permissions, so that it stops asking for calls like one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub entries: Vec<RuleEntry>,
    /// Whether the entries are known to be enough for the call that they were suggested for. The
    /// client also suggests entries that cover only a part of a call.
    pub covers_own_call: bool,
    /// How to take the rule back, if it is added for the session.
    pub session_removal: Text,
    /// How to take the rule back, if it is added for the project.
    pub project_removal: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleEntry {
    /// As the client writes it.
    pub text: Text,
    /// What it lets through, in plain words.
    pub covers: Text,
}

impl Rule {
    /// Whether this rule lets through the call for which `other` was suggested.
    pub fn covers_call_of(&self, other: &Self) -> bool {
        let is_included = |entry| self.entries.contains(entry);
        other.covers_own_call && other.entries.iter().all(is_included)
    }

    pub fn removal(&self, scope: RuleScope) -> &Text {
        match scope {
            RuleScope::Session => &self.session_removal,
            RuleScope::Project => &self.project_removal,
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<&str> = self.entries.iter().map(|entry| &*entry.text).collect();
        f.write_str(&texts.join(", "))
    }
}

impl fmt::Display for RuleEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.text, self.covers)
    }
}

/// A rule that a hook has given to the client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddedRule {
    pub rule: Rule,
    pub scope: RuleScope,
    pub time: Time,
}

/// A permission mode that approving a plan can start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanMode {
    /// As the client writes it.
    pub name: Text,
    /// What an agent then does, as in "edits without asking".
    pub effect: Text,
}
