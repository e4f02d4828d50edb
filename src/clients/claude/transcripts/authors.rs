//! Finds which of the catalog's transcripts are a run's, and who wrote each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Transcripts;
use crate::clients::claude::catalog::Catalog;
use crate::clients::claude::config::Config;
use crate::clients::claude::header::{self, Parent, TranscriptHeader};
use crate::clients::claude::layout;
use crate::clients::claude::replies::TranscriptId;
use crate::clients::claude::transcript::{Author, Transcript};
use crate::files::ChangedPaths;
use crate::model::AgentName;

/// Enough of a transcript's end to tell when its agent last worked.
const END_BYTES: u64 = 16 << 10;

impl Transcripts {
    /// The catalog's transcripts that name this team and did not begin before this run.
    pub fn teammates_in_catalog<'a>(
        catalog: &'a Catalog,
        config: &Config,
    ) -> Vec<(&'a PathBuf, &'a TranscriptHeader)> {
        catalog
            .of_team(&layout::team_key(&config.name))
            .filter(|(_, header)| !config.is_before_this_run(header.began))
            .collect()
    }

    /// Starts following the catalog's transcripts that are this run's, and drops those that no
    /// longer are. The lead's sessions are left out unless `includes_lead` is set.
    pub fn update_from_catalog(&mut self, catalog: &Catalog, config: &Config, includes_lead: bool) {
        self.lead = config.lead.clone();
        let found = self.find_in_catalog(catalog, config, includes_lead);
        let mut dropped = Vec::new();
        self.all.retain(|path, known| {
            if let Some((author, header)) = found.get(&**path) {
                known.set_subagent(&header.subagent);
                // The rows may have shown an author that the catalog does not know.
                if *author == known.author || *author == Author::Unknown {
                    return true;
                }
            }
            // A transcript whose author has changed is added again below, and read from its start.
            dropped.push(known.activity.transcript);
            false
        });
        self.count_again_without(dropped);
        // An unknown author is recognised by a prompt that may be anywhere in another transcript.
        let are_authors_known = found.values().all(|(author, _)| *author != Author::Unknown);
        for (path, (author, header)) in found {
            if !self.all.contains_key(path) {
                let mut transcript = Transcript::new(path.to_owned(), author);
                if self.reads_only_ends && are_authors_known {
                    transcript.skip_to_last(END_BYTES);
                }
                transcript.set_subagent(&header.subagent);
                transcript.activity.transcript = TranscriptId(self.next_id);
                transcript.activity.client = layout::Layout::of_transcript(path);
                transcript.activity.project.clone_from(&config.project);
                transcript.activity.framework_paths = self.framework_paths.clone();
                // The first look at a file learns its length, whatever paths have changed.
                transcript.note_changes(&ChangedPaths::default());
                self.all.insert(transcript.path.clone(), transcript);
                self.next_id = self.next_id.wrapping_add(1);
            }
        }
    }

    /// The catalog's transcripts that are this run's, with their authors: those that name the team,
    /// and then all the others in the members' sessions. Adds to `lead_sessions` on the way.
    fn find_in_catalog<'a>(
        &mut self,
        catalog: &'a Catalog,
        config: &Config,
        includes_lead: bool,
    ) -> HashMap<&'a Path, (Author, &'a TranscriptHeader)> {
        let mut found = HashMap::default();
        let mut member_by_session: BTreeMap<String, &AgentName> = BTreeMap::new();
        for (path, header) in Self::teammates_in_catalog(catalog, config) {
            let Some((_, name)) = &header.teammate else {
                continue;
            };
            found.insert(path.as_path(), (Author::Member(name.clone()), header));
            if header::is_subagent(path) {
                // A teammate that runs in the lead's process writes in the lead's session.
                self.lead_sessions.insert(header::session_of(path));
            } else {
                member_by_session.insert(header::session_of(path), name);
            }
        }
        if includes_lead {
            for session in &self.lead_sessions {
                member_by_session.insert(session.clone(), &config.lead);
            }
        }
        for (session, name) in member_by_session {
            for (path, header) in catalog.of_session(&session) {
                if !header::is_subagent(path) {
                    found.insert(path, (Author::Member(name.clone()), header));
                } else if !config.is_before_this_run(header.began) {
                    found.insert(path, (author_in_session(name, header, config), header));
                }
            }
        }
        found
    }
}

/// The author of a transcript that names no team, in the `subagents` folder of a member's session.
fn author_in_session(member: &AgentName, header: &TranscriptHeader, config: &Config) -> Author {
    // Only the lead's process has teammates in it.
    if *member != config.lead {
        return Author::SubagentOf(member.clone());
    }
    if let Some(name) = &header.possible_name
        && config.teammates().any(|teammate| teammate.name == *name)
    {
        return Author::Member(name.clone());
    }
    if header.starts_with_mail {
        return Author::Unknown;
    }
    match &header.parent {
        Parent::Session => Author::SubagentOf(member.clone()),
        Parent::Teammate(name) => Author::SubagentOf(name.clone()),
        Parent::Unknown => Author::Unknown,
    }
}
