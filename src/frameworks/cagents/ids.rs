//! Reads the numbers and names that cAgents packs into ids and titles.

use crate::model::{TaskId, Text, number_after};

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// Whether the text has only digits, as the id of a Claude Code task does.
pub fn is_bare_number(text: &str) -> bool {
    text.chars().all(is_digit)
}

/// A work item's id. A bare number gets a prefix, so that it is not taken for a Claude Code task.
pub fn item_id(written: &str) -> TaskId {
    if is_bare_number(written) {
        format!("WI-{written}").into()
    } else {
        Text::line(written).into()
    }
}

/// A key that is the same for `TASK-01`, `task_1` and `Task 1`.
pub fn item_key(id: &str) -> String {
    let (prefix, number) = id.split_at(id.find(is_digit).unwrap_or(id.len()));
    let prefix = prefix.trim_end_matches(['-', '_', ' ']);
    let number = number.trim_start_matches('0');
    format!("{prefix}-{number}").to_lowercase()
}

/// The part of an item's key before its number, such as `task-`.
pub fn key_prefix(key: &str) -> &str {
    key.split(is_digit).next().unwrap_or(key)
}

/// The first number in the text, such as the 2 of `wave_2`.
pub fn first_number(text: &str) -> Option<u32> {
    let mut numbers = text.split(|c| !is_digit(c));
    numbers.find(|digits| !digits.is_empty())?.parse().ok()
}

/// The role in an agent type, such as the `tech-lead` of `cagents:tech-lead`.
pub fn role_in_agent_type(agent_type: &str) -> Text {
    Text::line(agent_type.rsplit(':').next().unwrap_or(agent_type))
}

/// The role in a teammate's name, such as the `tech-lead` of `w2-task-5-tech-lead-retry-1`.
pub fn role_in_name(name: &str) -> Option<Text> {
    let [_wave, _item_prefix, item_number, role] = name.splitn(4, '-').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    if number_after("w", name).is_none() || !item_number.starts_with(is_digit) {
        return None;
    }
    let role = role.split_once("-retry").map_or(role, |(role, _)| role);
    Some(role.trim_end_matches("-scaled").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_one_item_share_a_key() {
        for id in ["TASK-01", "task_1", "Task 1", "TASK1"] {
            assert_eq!(item_key(id), "task-1", "{id}");
        }
        assert_eq!(item_key("TASK-10"), "task-10");
        assert_eq!(item_key(&item_id("3")), "wi-3");
    }

    #[test]
    fn only_a_name_with_a_wave_and_an_item_has_a_role() {
        for name in ["w2-task-5-tech-lead-retry-1", "w2-task-5-tech-lead-scaled"] {
            assert_eq!(role_in_name(name).as_deref(), Some("tech-lead"), "{name}");
        }
        for name in ["tech-lead", "web-task-5-dev", "w2-senior-tech-lead"] {
            assert_eq!(role_in_name(name), None, "{name}");
        }
    }
}
