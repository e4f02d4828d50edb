//! Takes what transcripts say of the team to the part of the run that keeps it.

use foldhash::HashSet;

use crate::clients::claude::config::Config;
use crate::clients::claude::findings::Findings;
use crate::clients::claude::message_matcher::MessageMatcher;
use crate::clients::claude::old_client::AuthorFinder;
use crate::clients::claude::outcome::CommandId;
use crate::clients::claude::row::TeamEvent;
use crate::clients::claude::tasks::TaskList;
use crate::clients::claude::transcript::{Author, Transcript};
use crate::model::{Time, WAVEDECK};

pub struct Router<'a> {
    pub config: &'a Config,
    pub message_matcher: &'a mut MessageMatcher,
    pub task_lists: &'a mut [TaskList],
    pub author_finder: &'a mut AuthorFinder,
    pub ended_commands: &'a mut HashSet<CommandId>,
}

impl Router<'_> {
    pub fn route(
        &mut self,
        event: TeamEvent,
        transcript: &mut Transcript,
        findings: &mut Findings,
    ) {
        if transcript.author == Author::Unknown {
            transcript.author = self
                .author_finder
                .find(&event, self.config, self.message_matcher);
        }
        match (event, &transcript.author) {
            (TeamEvent::TaskAdded { task, time }, _) if self.is_of_this_run(time) => {
                for list in &mut *self.task_lists {
                    list.note_added(&task, time);
                }
            }
            (TeamEvent::TaskMoved { task, status, time }, author) if self.is_of_this_run(time) => {
                for list in &mut *self.task_lists {
                    list.note_move(&task, status, time, author.member());
                }
            }
            (TeamEvent::CommandEnded(id), _) => {
                self.ended_commands.insert(id);
            }
            (TeamEvent::Delegated(prompt), author) => {
                self.author_finder.add_subagent(author.member(), prompt);
            }
            (TeamEvent::Spawned { name, prompt }, Author::Member(_)) => {
                self.author_finder.add_teammate(name, prompt);
            }
            (TeamEvent::Received(copy), Author::Member(name)) if self.is_of_this_run(copy.time) => {
                self.message_matcher
                    .add_from_transcript(&copy, name, findings);
            }
            (TeamEvent::SentToPerson(mut copy), Author::Member(name)) => {
                copy.from = name.clone();
                self.message_matcher
                    .add_from_transcript(&copy, &WAVEDECK.into(), findings);
            }
            // A teammate's closing question is for its lead, which is told of it.
            (TeamEvent::EndedOnQuestion(mut copy), Author::Member(name))
                if *name == self.config.lead && self.is_of_this_run(copy.time) =>
            {
                copy.from = name.clone();
                self.message_matcher
                    .add_from_transcript(&copy, &WAVEDECK.into(), findings);
            }
            (TeamEvent::Urgent(copy), Author::SubagentOf(_)) => {
                if let Some(header) = &transcript.subagent {
                    let name = header.info.id.to_text().into();
                    self.message_matcher.mark_seen_early(&copy, &name, findings);
                }
            }
            (TeamEvent::Urgent(copy), Author::Member(name)) => {
                self.message_matcher.mark_seen_early(&copy, name, findings);
            }
            _ => {}
        }
    }

    fn is_of_this_run(&self, time: Time) -> bool {
        !self.config.is_before_this_run(Some(time))
    }
}
