//! Makes one message of its two copies: the one in an inbox, and the one in the recipient's transcript.
//!
//! Either may be missed, they may be read in either order, and nothing links them but the
//! sender, the recipient and the text. Equal messages are therefore paired oldest first.
//!
//! An identity tells one inbox entry or transcript row from all others, and is the `place` in a
//! message's key. A fingerprint is what the two copies of a message have in common.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::findings::Findings;
use super::inbox::Bookmarks;
use super::mail_summary::MailSummaries;
use super::protocol::{Body, ProtocolEvent};
use crate::files::{self, Fault};
use crate::model::{
    AgentName, Digest, Mark, Message, MessageKey, MessageKind, MisaddressedMail, Proof,
    RequestKind, Stage, Text, Time, WAVEDECK, is_person,
};

#[derive(Default)]
pub struct MessageMatcher {
    /// The identities of the inbox entries and transcript rows that have been taken in.
    taken_in: HashSet<Digest>,
    /// How far each inbox has been read. An inbox that has never been readable has no entry.
    bookmarks: HashMap<PathBuf, Bookmarks>,
    /// Messages seen only in an inbox so far, by fingerprint and then time.
    only_in_inbox: BTreeMap<(Digest, MessageKey), Arc<Message>>,
    /// The recipients of messages seen only in a transcript so far, by fingerprint, `sent_no_later_than` and
    /// identity.
    only_in_transcript: BTreeMap<(Digest, Time, u64), AgentName>,
    /// The person's plain messages that no model is known to have read.
    unread_from_person: BTreeMap<MessageKey, (AgentName, Proof)>,
    /// When the hook last put each of the person's messages before a model. The inbox's copy may be
    /// read later, from the journal.
    shown_by_hook: HashMap<Proof, Time>,

    /// Agents' plain messages that their recipient is not known to have read, by recipient and then
    /// by identity.
    unread_from_agents: BTreeMap<AgentName, HashMap<Digest, Arc<Message>>>,
    pub mail_summaries: MailSummaries,
}

/// A digest of an agent's name, a message's text, and the time that its body states, if any.
/// The client puts backslashes into text that looks like its own tags, so they do not count.
fn fingerprint_of(agent: &str, body: &Body) -> Digest {
    let time = body.time.unwrap_or_default().0.to_string();
    if body.text.contains('\\') {
        Digest::of([agent, &time, &body.text.replace('\\', "")])
    } else {
        Digest::of([agent, &time, &body.text])
    }
}

/// What shows that a message from the person reached a model. The sender is always the same, so
/// this fingerprint is made with the recipient's name.
pub fn proof(to: &str, body: &Body) -> Proof {
    Proof::Mail(fingerprint_of(to, body))
}

impl MessageMatcher {
    pub fn read_inbox(&mut self, path: &Path, to: &AgentName, findings: &mut Findings) {
        let written = files::modified(path).map(Time::from).unwrap_or_default();
        let saved = self.bookmarks.remove(path);
        let was_readable = saved.is_some();
        let mut bookmarks = saved.unwrap_or_default();
        let read = files::retry_while_written(path, || {
            let rest = files::read_from(path, |file| bookmarks.rewind(file))?;
            rest.map(|rest| {
                self.take_inbox(to, &files::decode(&rest), &mut bookmarks, written, findings)
            })
            .transpose()
        });
        if was_readable || read.is_ok() {
            self.bookmarks.insert(path.to_owned(), bookmarks);
        }
        match read {
            Ok(faults) => findings
                .problems
                .set(path, faults.unwrap_or_default(), false),
            Err(fault) => findings.problems.set(path, [fault], was_readable),
        }
    }

    /// Takes in the entries in `text`, which is an inbox's JSON. `written` stands in for the time
    /// of an entry that has none.
    pub fn take_inbox(
        &mut self,
        to: &AgentName,
        text: &str,
        bookmarks: &mut Bookmarks,
        written: Time,
        findings: &mut Findings,
    ) -> Result<Vec<Fault>, Fault> {
        bookmarks.read(text, to, |entry| {
            if !self.taken_in.insert(entry.identity) {
                if entry.is_read {
                    self.mark_read(to, entry.identity, findings);
                }
                return;
            }
            let body = Body::read(&entry.from, &entry.text());
            let time = entry.time().or(body.time);
            let is_unread = !entry.is_read && body.kind == MessageKind::Message && !is_person(to);
            let message = Message {
                key: MessageKey {
                    time: time.unwrap_or(written),
                    place: entry.identity.0,
                },
                time,
                from: Text::line(&entry.from).into(),
                to: Some(to.clone()),
                kind: body.kind,
                text: body.text.clone(),
                mark: is_unread.then(|| Mark::Unread.into()),
            };
            self.add_from_inbox(message, &body, findings);
        })
    }

    /// Takes in a plain message that another process saw in an inbox. It may since have left
    /// there without reaching a transcript: a busy teammate in a pane keeps its mail in memory.
    pub fn restore(&mut self, seen: Message, findings: &mut Findings) {
        if self.taken_in.insert(Digest(seen.key.place)) {
            let body = Body::plain(seen.kind, seen.text.clone());
            self.add_from_inbox(seen, &body, findings);
        }
    }

    fn add_from_inbox(&mut self, mut message: Message, body: &Body, findings: &mut Findings) {
        let key = message.key;
        let from = message.from.clone();
        let to = message.to.clone().unwrap_or_default();
        let reached_model = false;
        self.mail_summaries
            .note(&from, &to, body, key.time, reached_model);
        let fingerprint = fingerprint_of(&from, body);
        // If the transcript's copy was read first, the message has already been reported.
        let mut later = self
            .only_in_transcript
            .range((fingerprint, key.time, 0)..=(fingerprint, Time(i64::MAX), u64::MAX));
        if let Some(copy) = later
            .find(|(_, recipient)| **recipient == to)
            .map(|(&copy, _)| copy)
        {
            self.only_in_transcript.remove(&copy);
            return;
        }
        let was_shown = from == WAVEDECK
            && self
                .shown_by_hook
                .get(&proof(&to, body))
                .is_some_and(|shown| *shown >= key.time);
        let stage = if was_shown {
            Stage::Seen
        } else {
            Stage::Queued
        };
        message.mark = initial_mark(&from, body, stage).or(message.mark);
        let message = Arc::new(message);
        self.only_in_inbox
            .insert((fingerprint, key), message.clone());
        if from == WAVEDECK && body.event.is_none() && !was_shown {
            self.unread_from_person
                .insert(key, (to.clone(), proof(&to, body)));
        } else if message.is_unread() {
            let inbox = self.unread_from_agents.entry(to).or_default();
            inbox.insert(Digest(key.place), message.clone());
        }
        findings.mail.messages.from_inboxes.push(message);
    }

    pub fn add_from_transcript(
        &mut self,
        copy: &TranscriptMessage,
        to: &AgentName,
        findings: &mut Findings,
    ) {
        let TranscriptMessage {
            identity,
            from,
            body,
            time,
            sent_no_later_than,
        } = copy;
        if !self.taken_in.insert(*identity) {
            return;
        }
        let sent = body.time.unwrap_or(*time);
        let reached_model = true;
        self.mail_summaries
            .note(from, to, body, *time, reached_model);
        if *from == WAVEDECK {
            findings.add_evidence(proof(to, body), Stage::Seen, *time);
        }
        let fingerprint = fingerprint_of(from, body);
        let inbox_copy = self
            .inbox_copies(fingerprint, *sent_no_later_than)
            .find_map(|(key, recipient)| (recipient == to).then_some(key));
        match inbox_copy {
            Some(key) => {
                self.only_in_inbox.remove(&(fingerprint, key));
                self.unread_from_person.remove(&key);
                self.mark_read(to, Digest(key.place), findings);
                if *from == WAVEDECK {
                    findings.mark_message(key, Some(Mark::Stage(Stage::Seen)));
                }
            }
            None => {
                self.only_in_transcript
                    .insert((fingerprint, *sent_no_later_than, identity.0), to.clone());
                let key = MessageKey {
                    time: sent,
                    place: identity.0,
                };
                let message = Message {
                    key,
                    time: Some(sent),
                    from: from.clone(),
                    to: Some(to.clone()),
                    kind: body.kind,
                    text: body.text.clone(),
                    mark: initial_mark(from, body, Stage::Seen),
                };
                findings.mail.messages.from_transcripts.push(message.into());
            }
        }
    }

    /// The keys and recipients of the unpaired inbox copies that have this fingerprint and are no
    /// later than `sent_no_later_than`, oldest first.
    fn inbox_copies(
        &self,
        fingerprint: Digest,
        sent_no_later_than: Time,
    ) -> impl Iterator<Item = (MessageKey, &AgentName)> {
        let until = MessageKey {
            time: sent_no_later_than,
            place: u64::MAX,
        };
        let alike = self
            .only_in_inbox
            .range((fingerprint, MessageKey::FIRST)..=(fingerprint, until));
        alike.filter_map(|(_, message)| Some((message.key, message.to.as_ref()?)))
    }

    /// Whose transcript a message is in, when only one member was sent that message.
    pub fn only_recipient(&self, copy: &TranscriptMessage) -> Option<AgentName> {
        let mut recipients = self.inbox_copies(
            fingerprint_of(&copy.from, &copy.body),
            copy.sent_no_later_than,
        );
        let (_, first) = recipients.next()?;
        recipients
            .all(|(_, other)| other == first)
            .then(|| first.clone())
    }

    /// The unread mail in each inbox whose name `is_known` rejects.
    pub fn misaddressed_mail(
        &self,
        is_known: impl Fn(&AgentName) -> bool,
    ) -> Vec<MisaddressedMail> {
        let mut misaddressed = Vec::new();
        for (inbox, unread_from_agents) in &self.unread_from_agents {
            if is_known(inbox) || unread_from_agents.is_empty() {
                continue;
            }
            let mut messages: Vec<&Arc<Message>> = unread_from_agents.values().collect();
            messages.sort_by_key(|message| message.key);
            let mail = messages
                .iter()
                .map(|one| (one.from.clone(), one.text.clone()));
            misaddressed.push(MisaddressedMail {
                inbox: inbox.clone(),
                mail: mail.collect(),
            });
        }
        misaddressed
    }

    fn mark_read(&mut self, to: &AgentName, identity: Digest, findings: &mut Findings) {
        if let Some(inbox) = self.unread_from_agents.get_mut(to)
            && let Some(message) = inbox.remove(&identity)
        {
            findings.mark_message(message.key, None);
        }
    }

    /// Marks an urgent message from the person as seen: the hook put it before a model without
    /// waiting for the client to deliver the inbox's copy.
    pub fn mark_seen_early(
        &mut self,
        copy: &TranscriptMessage,
        to: &AgentName,
        findings: &mut Findings,
    ) {
        findings.add_evidence(proof(to, &copy.body), Stage::Seen, copy.time);
        let copies = self.inbox_copies(
            fingerprint_of(WAVEDECK, &copy.body),
            copy.sent_no_later_than,
        );
        if let Some((key, _)) = copies.filter(|(_, recipient)| *recipient == to).last() {
            self.unread_from_person.remove(&key);
            findings.mark_message(key, Some(Mark::Stage(Stage::Seen)));
        }
        self.shown_by_hook.insert(proof(to, &copy.body), copy.time);
    }

    /// What the person sent to a member who has gone without reading it will never arrive.
    pub fn give_up_on(&mut self, member: &AgentName, now: Time, findings: &mut Findings) {
        for (key, (_, proof)) in self
            .unread_from_person
            .extract_if(.., |_, (to, _)| to == member)
        {
            let stage =
                Stage::Failed(format!("{member} left before it was seen to read this").into());
            findings.mark_message(key, Some(Mark::Stage(stage.clone())));
            findings.add_evidence(proof, stage, now);
        }
    }
}

/// A message as a transcript shows it.
#[derive(Clone, Debug)]
pub struct TranscriptMessage {
    pub identity: Digest,
    pub from: AgentName,
    pub body: Body,
    pub time: Time,
    /// The last moment at which it can have been put in an inbox.
    pub sent_no_later_than: Time,
}

/// The mark that a message starts with: how far the person's own has got, or that nobody has
/// reviewed a plan.
fn initial_mark(from: &str, body: &Body, stage: Stage) -> Option<Box<Mark>> {
    if from == WAVEDECK {
        return Some(Mark::Stage(stage).into());
    }
    match &body.event {
        Some(ProtocolEvent::Asked { request, .. }) if request.kind == RequestKind::Plan => {
            Some(Mark::Unreviewed(Digest::of_plan(&request.body)).into())
        }
        _ => None,
    }
}
