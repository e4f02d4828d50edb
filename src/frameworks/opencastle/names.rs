//! Gives agents and tasks one name each, however the lead or the engine spelt it.

use crate::model::{TaskId, Text};

/// A key that is the same for the lead's "UI/UX Expert" and the engine's "ui-ux-expert".
pub fn agent_key(name: &str) -> String {
    let name = name.to_lowercase().replace("(opencastle)", "");
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

/// The id to show for a tracker issue or a convoy's task. The lead may write it as a Markdown link.
pub fn task_id(written: &str) -> TaskId {
    let link = written
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'));
    let text = link.map_or(written, |(text, _)| text);
    let id = Text::line(text.trim().trim_start_matches('#'));
    // A bare number would be taken for the id of a Claude Code task.
    if id.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("task-{id}").into()
    } else {
        id.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_one_agent_share_a_key() {
        for name in ["UI/UX Expert", "ui-ux-expert", "UI/UX Expert (OpenCastle)"] {
            assert_eq!(agent_key(name), "ui-ux-expert", "{name}");
        }
    }

    #[test]
    fn a_task_id_loses_its_link_and_is_never_a_bare_number() {
        assert_eq!(task_id("[TAS-7](https://example.com/7)"), "TAS-7");
        assert_eq!(task_id("#12"), "task-12");
        assert_eq!(task_id("auth"), "auth");
    }
}
