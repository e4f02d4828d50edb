//! What a transcript says that its session is about, and on which branch.

use super::record::Record;
use crate::model::Text;

/// What the client records as the branch outside a repository, and on a detached head.
const NO_BRANCH: &str = "HEAD";

#[derive(Clone, Debug, Default)]
pub struct Topic {
    /// The title that the person gave to the session.
    chosen_title: Option<Text>,
    /// The title that the client had a model write.
    generated_title: Option<Text>,
    first_prompt: Option<Text>,
    branch: Option<Text>,
}

impl Topic {
    /// What one row says.
    pub fn of(record: &Record) -> Self {
        Self {
            chosen_title: record.custom_title.get(),
            generated_title: record.ai_title.get(),
            first_prompt: typed_prompt(record),
            branch: record.git_branch.get(),
        }
    }

    /// Takes in what a later row says.
    pub fn add(&mut self, later: Self) {
        self.chosen_title = later.chosen_title.or(self.chosen_title.take());
        self.generated_title = later.generated_title.or(self.generated_title.take());
        self.first_prompt = self.first_prompt.take().or(later.first_prompt);
        self.branch = later.branch.or(self.branch.take());
    }

    pub fn title(&self) -> Option<&Text> {
        let given = self.chosen_title.as_ref().or(self.generated_title.as_ref());
        given.or(self.first_prompt.as_ref())
    }

    pub fn branch(&self) -> Option<&Text> {
        self.branch.as_ref().filter(|branch| **branch != NO_BRANCH)
    }
}

/// The first line of a prompt, if a person wrote it.
fn typed_prompt(record: &Record) -> Option<Text> {
    if !record.kind.is("user") || record.is_meta.is_true() || record.is_compact_summary.is_true() {
        return None;
    }
    for text in record.message.content.texts() {
        let line = if text.starts_with("<command-message>") {
            // The person ran a skill. The client's own commands start with another tag.
            let name = inside(&text, "command-name").unwrap_or_default();
            let arguments = inside(&text, "command-args").unwrap_or_default();
            Text::new(&format!("{name} {arguments}")).headline()
        } else if is_from_client(&text) {
            continue;
        } else {
            Text::new(&text).headline()
        };
        if !line.is_empty() {
            return Some(line);
        }
    }
    None
}

fn is_from_client(text: &str) -> bool {
    text.starts_with('<')
        || text.starts_with("[Request interrupted")
        || text.contains("<teammate-message ")
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::files::FromJson;

    fn prompt(text: &str) -> Value {
        json!({"type": "user", "message": {"content": text}})
    }

    fn topic(rows: &[Value]) -> Topic {
        let mut topic = Topic::default();
        for row in rows {
            topic.add(Topic::of(&Record::from_json(&row.to_string()).unwrap()));
        }
        topic
    }

    #[test]
    fn a_chosen_title_beats_a_generated_one_which_beats_the_first_typed_prompt() {
        let chosen = json!({"type": "custom-title", "customTitle": "Mine"});
        let generated = json!({"type": "ai-title", "aiTitle": "Cart fixes"});
        let hidden = json!({"type": "user", "isMeta": true, "message": {"content": "Caveat"}});
        let skill = "<command-message>run</command-message>\n<command-name>/run</command-name>\n<command-args>a shop</command-args>";
        let cases = [
            (
                vec![prompt("\n# Fix the cart\nNow"), prompt("Thanks")],
                Some("Fix the cart"),
            ),
            (
                vec![hidden, prompt("<command-name>/clear</command-name>")],
                None,
            ),
            (vec![prompt(skill)], Some("/run a shop")),
            (
                vec![prompt("Fix it"), generated.clone()],
                Some("Cart fixes"),
            ),
            (vec![chosen, generated], Some("Mine")),
        ];
        for (rows, expected) in cases {
            assert_eq!(topic(&rows).title().map(Text::as_str), expected);
        }
    }

    #[test]
    fn the_branch_is_the_last_that_was_recorded() {
        let on = |branch: &str| json!({"type": "user", "gitBranch": branch});
        let moved = topic(&[on("main"), on("cart"), prompt("Go on")]);
        assert_eq!(moved.branch().unwrap().as_str(), "cart");
        assert_eq!(topic(&[on("main"), on("HEAD")]).branch(), None);
    }
}
