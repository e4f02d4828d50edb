//! Which messages a person wants to see.

use super::{AgentName, HUMAN, Mark, Message, MessageKind, SearchText, TaskId, Team, WAVEDECK};

/// A search of the messages. A message must meet every condition that is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// The text to find.
    search: SearchText,
    /// The members that must be the sender or the recipient, each as a list of its names.
    pub members: Vec<Vec<AgentName>>,
    /// The id of a task that the text must mention.
    task: Option<TaskId>,
    kind: Option<MessageKind>,
    only_unread: bool,
    /// Leaves out idle notices unless `kind` asks for them, and what is routine unless it is searched for.
    pub only_conversation: bool,
}

impl Filter {
    /// Parses a query. `@name`, `task:ID`, `kind:KIND` and `is:unread` are conditions, and the other
    /// words are the text to find.
    pub fn parse(query: &str) -> Self {
        let mut filter = Self::default();
        let mut words = Vec::new();
        for word in query.split(' ') {
            if let Some(id) = word.strip_prefix("task:")
                && !id.is_empty()
            {
                filter.task = Some(id.trim_start_matches('#').into());
            } else if let Some(kind) = word
                .strip_prefix("kind:")
                .and_then(|name| name.parse().ok())
            {
                filter.kind = Some(kind);
            } else if word == "is:unread" {
                filter.only_unread = true;
            } else if let Some(name) = word.strip_prefix('@')
                && !name.is_empty()
            {
                filter.members.push(vec![name.into()]);
            } else {
                words.push(word);
            }
        }
        filter.containing(words.join(" ").trim())
    }

    /// The same filter, with every name that each of its members has in this team. `lead` stands for
    /// the team's lead and `you` for the person.
    pub fn within(&self, team: &Team) -> Self {
        let mut filter = self.clone();
        for names in &mut filter.members {
            let Some(typed) = names.first().cloned() else {
                continue;
            };
            let mut member = team.member(&typed);
            if member.is_none() && typed == "lead" {
                member = team.lead();
            }
            if let Some(member) = member {
                *names = vec![member.name.clone()];
                names.extend_from_slice(&member.aliases);
            } else if typed == "you" {
                names.extend([WAVEDECK, HUMAN].map(AgentName::from));
            }
        }
        filter
    }

    /// The same filter, with this as the text to find.
    pub fn containing(self, text: &str) -> Self {
        Self {
            search: SearchText::new(text),
            ..self
        }
    }

    /// Whether it has any condition besides `only_conversation`, so that a log's records must be read.
    pub fn is_search(&self) -> bool {
        let no_search = Self {
            only_conversation: self.only_conversation,
            ..Self::default()
        };
        *self != no_search
    }

    /// Whether routine permissions, and notices that repeat a decision, are left out.
    pub fn folds_routine(&self) -> bool {
        self.only_conversation && self.kind.is_none() && self.search.is_empty()
    }

    /// Whether a message meets every condition.
    pub fn admits(&self, message: &Message) -> bool {
        let has_wanted_kind = match self.kind {
            Some(kind) => message.kind == kind,
            None => !(self.only_conversation && message.kind == MessageKind::Idle),
        };
        let is_unread = message.is_unread();
        if !has_wanted_kind || (self.only_unread && !is_unread) {
            return false;
        }
        if !self.members.iter().all(|names| involves(message, names)) {
            return false;
        }
        if let Some(id) = &self.task
            && !mentions_task(&message.text, id)
        {
            return false;
        }
        // The search covers all that a message's row shows, which includes its unread mark.
        let recipient = message.to.as_deref().unwrap_or_default();
        let mark = if is_unread { Mark::Unread.label() } else { "" };
        self.search
            .is_in([&*message.text, &message.from, recipient, mark])
    }
}

/// Whether a message is from or to any of these names.
fn involves(message: &Message, names: &[AgentName]) -> bool {
    names
        .iter()
        .any(|name| message.from == *name || message.to.as_ref() == Some(name))
}

/// Whether a text has a task's id as a whole word. A number counts only as `#6` or "task 6".
fn mentions_task(text: &str, id: &str) -> bool {
    let is_number = id.bytes().all(|byte| byte.is_ascii_digit());
    text.match_indices(id).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + id.len()..];
        let starts_mention = if is_number {
            ["#", "task ", "Task "]
                .iter()
                .any(|prefix| before.ends_with(prefix))
        } else {
            !before.ends_with(char::is_alphanumeric)
        };
        starts_mention && !after.starts_with(char::is_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_taken_out_of_the_text_to_find() {
        let expected = Filter {
            search: SearchText::new("cart total"),
            members: vec![vec!["api".into()]],
            task: Some("6".into()),
            kind: Some(MessageKind::Plan),
            only_unread: true,
            only_conversation: false,
        };
        let query = "cart @api task:#6 total kind:plan is:unread";
        assert_eq!(Filter::parse(query), expected);
    }

    #[test]
    fn a_word_that_only_looks_like_a_condition_is_text() {
        for query in ["@", "task:", "kind:odd", "is:read"] {
            assert_eq!(Filter::parse(query), Filter::default().containing(query));
        }
    }

    #[test]
    fn a_task_is_mentioned_only_by_its_whole_id() {
        assert!(mentions_task("See #6.", "6"));
        assert!(mentions_task("Task 6 is done", "6"));
        assert!(mentions_task("(US-1)", "US-1"));
        assert!(!mentions_task("6 tests fail in #61", "6"));
        assert!(!mentions_task("US-12 and BUS-1", "US-1"));
    }
}
