//! What only the client of February 2026 (2.1.47) needs. It gets no new features.
//!
//! That client makes a team with `TeamCreate`, under a name that the model chooses, and records no
//! process. One session can lead several teams in turn, and the agents in the lead's process are
//! named neither in their transcripts nor in their hook calls.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::config::{Config, session_prefix};
use super::message_matcher::{MessageMatcher, TranscriptMessage};
use super::row::TeamEvent;
use super::transcript::Author;
use super::{inbox, layout};
use crate::files;
use crate::model::{AgentName, Digest, MemberId, Text, Time, WAVEDECK};

impl Config {
    pub fn is_from_old_client(&self) -> bool {
        self.lead_process.is_none() && session_prefix(&self.name).is_none()
    }

    /// Whether something from this time belongs to an earlier team with the same name or session.
    pub fn is_before_this_run(&self, time: Option<Time>) -> bool {
        self.is_from_old_client() && time < self.created
    }

    /// Whether a hook call from the lead's process could come from any of several members.
    pub fn hides_caller_names(&self) -> bool {
        self.is_from_old_client() && self.teammates().any(|member| !member.has_pane)
    }
}

/// The protocol message that asks a teammate to shut down. A current client ignores it unless the
/// lead sent it.
pub fn shutdown_request(member: &MemberId, now: Time) -> String {
    let request = serde_json::json!({
        "type": "shutdown_request",
        "requestId": format!("shutdown-{}@{member}", now.0),
        "from": WAVEDECK,
        "reason": "the person supervising the team asks for it",
        "timestamp": now.rfc3339(),
    });
    request.to_string()
}

/// The folder in which a member, or else anyone on its team, gets mail. The old client keeps the
/// inboxes under another spelling of the team's name than the config.
pub fn inbox_folder(config_path: &Path, member: &MemberId) -> PathBuf {
    let team_folder = config_path.parent().unwrap_or(config_path);
    let key = |folder: &Path| layout::team_key(&layout::file_name(folder));
    let all_teams = files::list(team_folder.parent().unwrap_or(team_folder));
    let spellings = all_teams.filter(|other| key(other) == key(team_folder));
    let candidates = spellings
        .chain([team_folder.to_owned()])
        .map(|folder| folder.join("inboxes"));
    let best = candidates.max_by_key(|inboxes| {
        let has_members_inbox = inboxes.join(inbox::file_name(member)).exists();
        (has_members_inbox, files::modified(inboxes))
    });
    best.unwrap_or_default()
}

/// Works out whose a transcript is when it names nobody, from the prompts and messages in it.
#[derive(Default)]
pub struct AuthorFinder {
    /// The prompt that each teammate was started with.
    teammate_prompts: BTreeMap<AgentName, Text>,
    /// The member who gave each prompt to a subagent, or `None` if several did.
    subagent_prompts: HashMap<Digest, Option<AgentName>>,
}

impl AuthorFinder {
    pub fn add_teammate(&mut self, name: AgentName, prompt: Text) {
        self.teammate_prompts.insert(name, prompt);
    }

    pub fn add_subagent(&mut self, started_by: Option<&AgentName>, prompt: Digest) {
        let known = self
            .subagent_prompts
            .entry(prompt)
            .or_insert(started_by.cloned());
        if known.as_ref() != started_by {
            *known = None;
        }
    }

    /// The author of the transcript that has this event in it.
    pub fn find(&self, event: &TeamEvent, config: &Config, messages: &MessageMatcher) -> Author {
        match event {
            TeamEvent::Received(copy) if !config.is_before_this_run(Some(copy.time)) => {
                let recipient = self
                    .only_teammate_started_with(copy)
                    .or_else(|| messages.only_recipient(copy));
                recipient.map_or(Author::Unknown, Author::Member)
            }
            TeamEvent::Prompted(prompt) => match self.subagent_prompts.get(prompt) {
                Some(Some(member)) => Author::SubagentOf(member.clone()),
                _ => Author::Unknown,
            },
            _ => Author::Unknown,
        }
    }

    fn only_teammate_started_with(&self, message: &TranscriptMessage) -> Option<AgentName> {
        let all = self.teammate_prompts.iter();
        let mut matching = all.filter(|(_, prompt)| prompt.trim() == message.body.text.as_str());
        match (matching.next(), matching.next()) {
            (Some((name, _)), None) => Some(name.clone()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_names_its_subagents_member_only_if_one_member_gave_it() {
        let mut finder = AuthorFinder::default();
        for (member, prompt) in [("api", 1), ("api", 1), ("api", 2), ("ui", 2), ("api", 2)] {
            finder.add_subagent(Some(&member.into()), Digest(prompt));
        }
        let author = |prompt| {
            let event = TeamEvent::Prompted(Digest(prompt));
            finder.find(&event, &Config::unknown("shop"), &MessageMatcher::default())
        };
        assert_eq!(author(1), Author::SubagentOf("api".into()));
        assert_eq!(author(2), Author::Unknown);
        assert_eq!(author(3), Author::Unknown);
    }
}
