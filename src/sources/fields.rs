//! Where loose JSON and file faults become the model's types.

use std::path::Path;

use crate::files::{FAULT_LIMIT, Fault, Object};
use crate::model::{Change, Fact, Problem, Text, Time};

/// Each method takes a field's spellings, and uses the first that holds something.
pub trait Fields {
    fn prose(&self, keys: &[&str]) -> Option<Text>;
    fn label(&self, keys: &[&str]) -> Option<Text>;
    fn time(&self, keys: &[&str]) -> Option<Time>;

    /// From pairs of a label and a key.
    fn facts(&self, keys: &[(&'static str, &str)]) -> impl Iterator<Item = Fact> {
        labelled(keys.iter().map(|&(label, key)| (label, self.label(&[key]))))
    }
}

/// A fact for each label that has a value.
pub fn labelled(
    values: impl IntoIterator<Item = (&'static str, Option<Text>)>,
) -> impl Iterator<Item = Fact> {
    values
        .into_iter()
        .filter_map(|(label, value)| Some(Fact::new(label, value?)))
}

impl Fields for Object<'_> {
    fn prose(&self, keys: &[&str]) -> Option<Text> {
        keys.iter()
            .find_map(|key| self.text(key))
            .map(|text| Text::new(&text))
    }

    fn label(&self, keys: &[&str]) -> Option<Text> {
        keys.iter()
            .filter_map(|key| self.text(key))
            .map(|text| Text::line(&text))
            .find(|text| !text.is_empty())
    }

    fn time(&self, keys: &[&str]) -> Option<Time> {
        keys.iter().find_map(|key| Time::parse(&self.text(key)?))
    }
}

/// Replaces a file's problems. `stale` says that an earlier copy is being shown.
pub fn problems(path: &Path, faults: impl IntoIterator<Item = Fault>, stale: bool) -> Change {
    let problem = |(fault, index): (Fault, usize)| Problem {
        path: path.to_owned(),
        line: fault.line,
        text: match index {
            FAULT_LIMIT => Text::line(&format!(
                "{}; after {FAULT_LIMIT} faults, no more are listed",
                fault.text
            )),
            _ => Text::line(&fault.text),
        },
        stale,
    };
    Change::Problems(
        path.to_owned(),
        faults
            .into_iter()
            .zip(0..=FAULT_LIMIT)
            .map(problem)
            .collect(),
    )
}

/// "lead: detail", or only the lead when there is no detail.
pub fn sentence(lead: impl std::fmt::Display, detail: Option<Text>) -> Text {
    match detail {
        Some(detail) => format!("{lead}: {detail}").into(),
        None => lead.to_string().into(),
    }
}

/// All of them, for an agent to act on.
pub fn names(members: &[Text]) -> String {
    members
        .iter()
        .map(Text::as_str)
        .collect::<Vec<_>>()
        .join(", ")
}
