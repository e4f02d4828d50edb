//! A run's transcripts: which they are, whose, and reading them a share at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashMap;

use super::activity::Activity;
use super::catalog::{self, Catalog, Owner};
use super::config::Config;
use super::layout;
use super::message_matcher::{MessageMatcher, Sighting};
use super::row::Mail;
use super::tasks::TaskList;
use super::transcript::Transcript;
use crate::files::ChangedPaths;
use crate::model::{Change, Text, Time, WAVEDECK};

/// How many bytes are read before the engine may do something else.
const SHARE: u64 = 4 << 20;

#[derive(Default)]
pub struct Transcripts {
    all: BTreeMap<PathBuf, Transcript>,
    pub lead_sessions: BTreeSet<String>,
    lead: Text,
    /// What an old client's lead started each teammate with.
    prompts: BTreeMap<Text, Text>,
}

impl Transcripts {
    pub fn notice(&mut self, changed_paths: &ChangedPaths) {
        self.all
            .values_mut()
            .for_each(|transcript| transcript.notice(changed_paths));
    }

    pub fn is_behind(&self) -> bool {
        self.all.values().any(|transcript| transcript.behind)
    }

    pub fn progress(&self) -> impl Iterator<Item = (u64, u64)> {
        self.all.values().map(Transcript::progress)
    }

    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        self.all.values().map(|transcript| &transcript.activity)
    }

    /// For each transcript: its owner, its session, and when it last made a call that succeeded.
    pub fn last_successful_calls(&self) -> impl Iterator<Item = (&Text, String, Option<Time>)> {
        self.all.iter().map(|(path, transcript)| {
            (
                transcript.owner.as_ref().unwrap_or(&self.lead),
                catalog::session_of(path),
                transcript.activity.last_successful_call,
            )
        })
    }

    /// Only what has been read to the end, since the rest shows an agent as it once was.
    pub fn by_owner(&self) -> HashMap<&Text, Vec<&Activity>> {
        let mut activities = HashMap::<&Text, Vec<_>>::default();
        for transcript in self.all.values().filter(|transcript| !transcript.behind) {
            activities
                .entry(transcript.owner.as_ref().unwrap_or(&self.lead))
                .or_default()
                .push(&transcript.activity);
        }
        activities
    }

    /// The transcripts that name this team.
    pub fn of_teammates<'a>(
        catalog: &'a Catalog,
        config: &Config,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Owner)> + use<'a> {
        // An old client's team may have had its name before.
        let earliest = config.created.filter(|_| config.is_from_old_client());
        catalog
            .of_team(&layout::team_key(&config.name))
            .filter(move |(_, owner)| owner.began >= earliest)
    }

    /// Takes up the catalog's transcripts that are this run's, and lets go of those that moved.
    pub fn adopt(&mut self, catalog: &Catalog, config: &Config, follows_lead: bool) {
        self.lead = config.lead.clone();
        // Each one's owner, and whether it is a subagent's.
        let mut found = BTreeMap::new();
        let mut sessions: BTreeMap<String, &Text> = BTreeMap::new();
        for (path, owner) in Self::of_teammates(catalog, config) {
            let Some((_, name)) = &owner.teammate else {
                continue;
            };
            found.insert(path, (Some(name.clone()), false));
            match catalog::is_subagent(path) {
                true => _ = self.lead_sessions.insert(catalog::session_of(path)),
                false => _ = sessions.insert(catalog::session_of(path), name),
            }
        }
        sessions.extend(
            self.lead_sessions
                .iter()
                .filter(|_| follows_lead)
                .map(|session| (session.clone(), &config.lead)),
        );
        for (session, name) in sessions {
            for (path, owner) in catalog.of_session(&session) {
                let may_be_a_teammate =
                    owner.is_anonymous && config.lead_process.is_none() && *name == config.lead;
                match (catalog::is_subagent(path), may_be_a_teammate) {
                    (false, _) => _ = found.insert(path, (Some(name.clone()), false)),
                    (true, _) if config.is_from_old_client() && owner.began < config.created => {}
                    (true, true) => _ = found.insert(path, (None, false)),
                    (true, false) => {
                        _ = found.insert(
                            path,
                            (Some(owner.parent.as_ref().unwrap_or(name).clone()), true),
                        )
                    }
                }
            }
        }
        self.all.retain(|path, known| {
            found
                .get(path)
                .is_some_and(|(_, is_delegated)| *is_delegated == known.is_subagent)
        });
        for (path, (owner, is_delegated)) in found {
            self.all.entry(path.clone()).or_insert_with(|| {
                let mut transcript = Transcript::new(path.clone(), owner);
                transcript.is_subagent = is_delegated;
                transcript.start_in(config.project.clone());
                transcript.notice(&ChangedPaths::default());
                transcript
            });
        }
    }

    /// Reads a share of what has been added, starting with whatever can be read to its end.
    pub fn read(
        &mut self,
        config: &Config,
        message_matcher: &mut MessageMatcher,
        lists: &mut [TaskList],
        out: &mut Vec<Change>,
    ) {
        let unread = |transcript: &Transcript| {
            transcript
                .progress()
                .1
                .saturating_sub(transcript.progress().0)
        };
        // Backwards, a session comes before the subagents that it started.
        let mut behind: Vec<&mut Transcript> = self
            .all
            .values_mut()
            .rev()
            .filter(|transcript| transcript.behind)
            .collect();
        behind.sort_by_key(|transcript| transcript.owner.is_none() || unread(transcript) > SHARE);
        let mut taken = 0;
        for transcript in behind {
            if taken > SHARE {
                break;
            }
            let before = transcript.progress().0;
            for mail in transcript.advance(out) {
                match (mail, &transcript.owner) {
                    (Mail::TaskMoved { task, status, time }, _)
                        if Some(time) >= config.created || !config.is_from_old_client() =>
                    {
                        lists
                            .iter_mut()
                            .for_each(|list| list.note_move(&task, status, time, out));
                    }
                    _ if transcript.is_subagent => {}
                    (Mail::Received(sighting), _)
                        if config.is_from_old_client() && Some(sighting.time) < config.created => {}
                    (Mail::Received(sighting), owner) => {
                        transcript.owner = owner
                            .clone()
                            .or_else(|| recipient(&sighting, &self.prompts, message_matcher));
                        transcript
                            .owner
                            .iter()
                            .for_each(|owner| message_matcher.take_sighting(&sighting, owner, out));
                    }
                    (Mail::SentToPerson(sighting), Some(owner)) => {
                        message_matcher.take_sighting(
                            &Sighting {
                                from: owner.clone(),
                                ..sighting
                            },
                            &WAVEDECK.into(),
                            out,
                        );
                    }
                    (Mail::Urgent(sighting), Some(owner)) => {
                        message_matcher.take_preview(&sighting, owner, out)
                    }
                    (Mail::Spawned { name, prompt }, _) => _ = self.prompts.insert(name, prompt),
                    (Mail::TaskMoved { .. }, _)
                    | (Mail::SentToPerson(_) | Mail::Urgent(_), None) => {}
                }
            }
            transcript.attribute();
            taken += transcript.progress().0.saturating_sub(before);
        }
    }
}

/// Works out whose an unnamed transcript is, from a message in it.
fn recipient(
    sighting: &Sighting,
    prompts: &BTreeMap<Text, Text>,
    message_matcher: &MessageMatcher,
) -> Option<Text> {
    match prompts
        .iter()
        .filter(|(_, prompt)| prompt.trim() == &*sighting.body.text)
        .collect::<Vec<_>>()[..]
    {
        [(name, _)] => Some(name.clone()),
        _ => message_matcher.only_recipient(sighting),
    }
}
