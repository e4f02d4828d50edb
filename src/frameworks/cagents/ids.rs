//! The numbers and names that cAgents packs into ids and titles.

use crate::model::{Text, number_after};

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

/// Whether it is the id of a Claude Code task.
pub fn is_native(id: &str) -> bool {
    id.chars().all(is_digit)
}

/// A work item's id, which must not be taken for a Claude Code task's.
pub fn item(id: &str) -> Text {
    Text::line(&if is_native(id) {
        format!("WI-{id}")
    } else {
        id.to_owned()
    })
}

/// One key for `TASK-01`, `task_1` and `Task 1`.
pub fn key(id: &str) -> String {
    let (stem, number) = id.split_at(id.find(is_digit).unwrap_or(id.len()));
    format!(
        "{}-{}",
        stem.trim_end_matches(['-', '_', ' ']),
        number.trim_start_matches('0')
    )
    .to_lowercase()
}

/// What the ids of one series share.
pub fn series(key: &str) -> &str {
    key.split(is_digit).next().unwrap_or(key)
}

/// The first number in it, as in `wave_2`.
pub fn number(text: &str) -> Option<u32> {
    text.split(|letter| !is_digit(letter))
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

/// `tech-lead` for `cagents:tech-lead`.
pub fn role(agent_type: &str) -> Text {
    Text::line(agent_type.rsplit(':').next().unwrap_or(agent_type))
}

/// `tech-lead` for the teammate `w2-task-5-tech-lead-retry-1`.
pub fn role_in_name(name: &str) -> Option<Text> {
    number_after("w", name)?;
    let [_wave, _series, number, role] = name.splitn(4, '-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let role = role
        .split_once("-retry")
        .map_or(role, |(role, _)| role)
        .trim_end_matches("-scaled");
    number.starts_with(is_digit).then(|| role.into())
}
