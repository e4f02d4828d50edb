//! The document for what has happened since the person left.

use ratatui::text::Span;

use super::{Describer, Document, MAX_VALUES, Section};
use crate::insight::{Recap, Topic};
use crate::model::{Team, Text, Time};

impl Describer<'_> {
    /// `left` is `None` if the person has not been away from this team.
    pub(super) fn recap(&self, team: &Team, left: Option<Time>) -> Document {
        let now = self.state.now;
        let clock = |time: Time| time.clock(now, self.state.zone);
        let mut document = Document::new(match left {
            Some(left) => format!("Since you left · {}, {} ago", clock(left), left.age(now)),
            None => "Since the team started".to_owned(),
        });
        let mut recap = Recap::of(team, left.or(team.started), now);
        if let Some(changes) = self.state.changes_of(team.id) {
            recap.add_unexplained(changes);
        }
        if recap.topics.is_empty() {
            document.body = Recap::NOTHING.into();
        }
        for (topic, happenings) in recap.topics {
            let style = match topic {
                Topic::Waiting | Topic::WithoutPerson => self.theme.attention,
                Topic::Failed => self.theme.bad,
                Topic::Finished => self.theme.good,
                Topic::Changed => self.theme.accent,
            };
            let heading = format!("{} ({})", topic.heading(), happenings.len());
            let mut lines = Vec::new();
            for happening in happenings.iter().take(MAX_VALUES) {
                let time = happening.time.map(clock).unwrap_or_default();
                lines.push((time, Text::line(&happening.text).to_string()));
            }
            if happenings.len() > MAX_VALUES {
                lines.push((String::new(), "and more".to_owned()));
            }
            document.sections.push(Section {
                heading: Span::styled(heading, style.bold()),
                lines,
            });
        }
        document
    }
}
