//! When the person was last at each team, and which of its messages they have seen.

use std::time::Duration;

use foldhash::HashMap;

use super::{Effect, Pane, Reading, Row, State, Subject};
use crate::insight::Recap;
use crate::model::{Message, TeamId, Time, Visit, is_person};

/// After this long without a key, the person counts as having left.
const AWAY_AFTER: Duration = Duration::from_mins(10);
/// The time of the last key is saved at most this often, and on quitting.
const SAVE_EVERY: Duration = Duration::from_secs(30);

pub struct Visits {
    /// When the dashboard was opened.
    opened: Time,
    /// A team is here once the journal has been asked about it.
    by_team: HashMap<TeamId, TeamVisit>,
}

struct TeamVisit {
    current: Visit,
    /// What the journal has.
    saved: Option<Visit>,
    /// The last key was pressed in an earlier dashboard.
    is_from_earlier_dashboard: bool,
    /// When the person's latest absence began, once they are back from it.
    left: Option<Time>,
}

impl TeamVisit {
    /// When the person left, if they have not pressed a key since.
    fn away_since(&self, now: Time) -> Option<Time> {
        let last_key = self.current.last_key;
        let is_away = self.is_from_earlier_dashboard || now - last_key >= AWAY_AFTER;
        is_away.then_some(last_key)
    }
}

impl Visits {
    pub(super) fn since(opened: Time) -> Self {
        Self {
            opened,
            by_team: HashMap::default(),
        }
    }

    /// Takes in what the journal has of a team. Only the first answer counts, since later ones
    /// would be this dashboard's own writes. A person whose other dashboard is still open has not
    /// left by closing one.
    pub(super) fn restore(&mut self, team: TeamId, saved: Option<Visit>, is_open_elsewhere: bool) {
        let first_visit = Visit {
            last_key: self.opened,
            messages_read: self.opened,
        };
        self.by_team.entry(team).or_insert(TeamVisit {
            current: saved.unwrap_or(first_visit),
            saved,
            is_from_earlier_dashboard: saved.is_some() && !is_open_elsewhere,
            left: None,
        });
    }
}

impl State {
    fn visit(&self) -> Option<&TeamVisit> {
        self.visits.by_team.get(&self.team()?.id)
    }

    fn visit_mut(&mut self) -> Option<&mut TeamVisit> {
        let team = self.team()?.id;
        self.visits.by_team.get_mut(&team)
    }

    /// Notes that the person has used the keyboard or the mouse.
    pub(super) fn note_presence(&mut self) {
        let now = self.now;
        if let Some(visit) = self.visit_mut() {
            visit.left = visit.away_since(now).or(visit.left);
            visit.current.last_key = now;
            visit.is_from_earlier_dashboard = false;
        }
    }

    /// The effect that saves the visit to the team on screen, if that is due.
    pub(super) fn save_visit(&mut self, is_quitting: bool) -> Option<Effect> {
        if self.read_only {
            return None;
        }
        if is_quitting && self.focus == Pane::Messages {
            self.mark_read();
        }
        let team = self.team()?.id;
        let visit = self.visit_mut()?;
        let current = visit.current;
        let is_due = visit.saved.is_none_or(|saved| {
            saved.messages_read != current.messages_read
                || current.last_key - saved.last_key >= SAVE_EVERY
        });
        if !is_due && !is_quitting {
            return None;
        }
        visit.saved = Some(current);
        Some(Effect::SaveVisit(team, current))
    }

    /// Whether someone else has sent this message since the person last left the Messages pane.
    pub fn is_new(&self, message: &Message) -> bool {
        let read_until = match self.visit() {
            Some(visit) => visit.current.messages_read,
            None => self.visits.opened,
        };
        message.key.time > read_until && !is_person(&message.from)
    }

    pub(super) fn mark_read(&mut self) {
        let newest = self.page.messages.last().map(|message| message.key.time);
        if let Some(newest) = newest
            && let Some(visit) = self.visit_mut()
        {
            visit.current.messages_read = visit.current.messages_read.max(newest);
        }
    }

    /// Opens what has happened since the person last left, or else since the team started.
    pub(super) fn open_recap(&mut self) -> Option<()> {
        let left = self.visit().and_then(|visit| visit.left);
        let row = Row::Recap(self.team()?.id, left);
        self.reading = Some(Reading::new(Subject::Row(row)));
        Some(())
    }

    /// The line that greets a person who has been away, if anything has happened meanwhile.
    pub fn recap_offer(&self) -> Option<String> {
        let left = self.visit()?.away_since(self.now)?;
        if self.reading.is_some() || self.dialog.is_some() {
            return None;
        }
        let summary = Recap::of(self.team()?, Some(left), self.now).summary()?;
        Some(format!(
            "Since you left {} ago: {summary}. Press {} to see it.",
            left.age(self.now),
            self.keymap.first("since-you-left"),
        ))
    }
}
