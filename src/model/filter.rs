//! Which messages a person wants to see.

use super::{HUMAN, Mark, Message, MessageKind, Needle, Team, Text, WAVEDECK};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    needle: Needle,
    /// For each member that must be the sender or the recipient, its names.
    pub members: Vec<Vec<Text>>,
    task: Option<Text>,
    kind: Option<MessageKind>,
    unread: bool,
    pub hide_idle: bool,
}

impl Filter {
    /// Words to find, among which `@name`, `task:ID`, `kind:KIND` and `is:unread` narrow instead.
    pub fn parse(query: &str) -> Self {
        let mut filter = Self::default();
        let words = query.split(' ').filter(|word| {
            match word.split_once(':') {
                Some(("task", id)) if !id.is_empty() => {
                    filter.task = Some(id.trim_start_matches('#').into())
                }
                Some(("kind", kind)) if let Some(kind) = MessageKind::from_name(kind) => {
                    filter.kind = Some(kind)
                }
                Some(("is", "unread")) => filter.unread = true,
                _ if let Some(name) = word.strip_prefix('@').filter(|name| !name.is_empty()) => {
                    filter.members.push(vec![name.into()])
                }
                _ => return true,
            }
            false
        });
        let needle = Needle::new(words.collect::<Vec<_>>().join(" ").trim());
        Self { needle, ..filter }
    }

    /// With every name that each member has in this team. `lead` and `you` are names too.
    pub fn within(&self, team: &Team) -> Self {
        let mut filter = self.clone();
        for names in &mut filter.members {
            let Some(given) = names.first().cloned() else {
                continue;
            };
            let member = team
                .member(&given)
                .or_else(|| team.lead().filter(|_| given == "lead"));
            if let Some(member) = member {
                *names = [&member.name]
                    .into_iter()
                    .chain(&member.aliases)
                    .cloned()
                    .collect();
            } else if given == "you" {
                names.extend([WAVEDECK, HUMAN].map(Text::from));
            }
        }
        filter
    }

    pub fn containing(self, text: &str) -> Self {
        Self {
            needle: Needle::new(text),
            ..self
        }
    }

    /// The longest word, in lower case, that every match has and that is no part of `except`.
    /// Its letters are ASCII or have no case, so that finding it needs no more than ASCII's rules.
    pub fn clue(&self, except: &str) -> Option<String> {
        // Hidden characters are spelt out only once they have been read.
        let needle = Some(self.needle.as_str()).filter(|needle| !needle.contains("u+"));
        let names = self.members.iter().filter_map(|names| {
            if let [only] = &names[..] {
                Some(only.as_str())
            } else {
                None
            }
        });
        let is_plain = |c: char| {
            c.is_ascii_alphanumeric()
                || (c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase())
        };
        let words = needle
            .into_iter()
            .chain(names)
            .chain(self.task.as_deref())
            .flat_map(|text| text.split(|c| !is_plain(c)));
        words
            .map(str::to_ascii_lowercase)
            .filter(|word| !except.contains(word))
            .max_by_key(String::len)
    }

    /// Whether a log's records must be read to decide.
    pub fn is_search(&self) -> bool {
        *self
            != Self {
                hide_idle: self.hide_idle,
                ..Self::default()
            }
    }

    pub fn admits(&self, message: &Message) -> bool {
        let involves = |name: &Text| message.from == *name || message.to.as_ref() == Some(name);
        let is_unread = message.mark == Some(Mark::Unread);
        let (to, mark) = (
            message.to.as_deref().unwrap_or_default(),
            if is_unread { Mark::Unread.label() } else { "" },
        );
        self.kind.map_or(
            !self.hide_idle || message.kind != MessageKind::Idle,
            |kind| kind == message.kind,
        ) && (is_unread || !self.unread)
            && self.members.iter().all(|names| names.iter().any(involves))
            && self
                .task
                .as_ref()
                .is_none_or(|id| message.mentions_task(id))
            && self.needle.is_in([&*message.text, &message.from, to, mark])
    }
}

impl Message {
    /// A number counts only as `#6` or "task 6".
    fn mentions_task(&self, id: &str) -> bool {
        let is_number = id.bytes().all(|byte| byte.is_ascii_digit());
        self.text.match_indices(id).any(|(at, _)| {
            let (before, after) = (&self.text[..at], &self.text[at + id.len()..]);
            let is_introduced = ["#", "task ", "Task "]
                .iter()
                .any(|word| before.ends_with(word));
            !after.starts_with(char::is_alphanumeric)
                && if is_number {
                    is_introduced
                } else {
                    !before.ends_with(char::is_alphanumeric)
                }
        })
    }
}
