//! Answering requests. Every way to an answer passes the guard.

use std::sync::Arc;

use crate::app::dialog::Purpose;
use crate::app::{Context, Dialog, Effect, Pane, Reading, Row, State, Subject};
use crate::model::{Act, Choice, Decision, Request, TeamId};

impl State {
    fn target(&self) -> Option<(TeamId, Arc<Request>)> {
        self.request()
            .map(|(team, request)| (team.id, request.clone()))
    }

    pub(super) fn open_request(&mut self, team: TeamId, request: Arc<Request>) {
        self.guard.open(&request);
        let row = Row::Request(team, request.id.clone());
        if self[Pane::Needs].rows.contains(&row) {
            self[Pane::Needs].selected = Some(row);
        }
        if self.context() != Context::Request {
            self.reading = Some(Reading::new(Subject::Request { team, request }));
        }
    }

    /// Opens a request with a key that would otherwise have decided it, so a second press must wait.
    fn open_instead(&mut self, team: TeamId, request: Arc<Request>) -> Option<Effect> {
        self.guard.restart(&request);
        self.open_request(team, request);
        None
    }

    pub(super) fn say_yes(&mut self) -> Option<Effect> {
        let (team, request) = self.target()?;
        let is_chosen = self.reading.is_some()
            || self[self.focus]
                .selected
                .as_ref()
                .is_some_and(|row| self.request_in(row).is_some());
        match request
            .yes_and_no()
            .filter(|_| is_chosen && request.is_answerable() && self.guard.was_opened(&request))
        {
            None => self.open_instead(team, request),
            Some((yes, _)) => self.is_settled(&request).then(|| {
                self.hand_in(Decision {
                    team,
                    act: Act::answer(&request, yes, String::new()),
                })
            }),
        }
    }

    /// Adds to whatever has been written already.
    pub(super) fn reject_with_checks(&mut self) -> Option<Effect> {
        let draft = self.reviews.of(self.request()?.1)?.draft();
        let effect = self.answer(Choice::Reject);
        if let Some(Dialog::Note(note)) = &mut self.dialog
            && !note.text().contains(&draft)
        {
            note.replace([note.text(), draft].join("\n").trim_start());
        }
        effect
    }

    /// The choice that is neither yes, no nor an option.
    pub(in crate::app) fn other_way(&self) -> Option<Choice> {
        let (_, request) = self.request()?;
        [Choice::Waive, Choice::Answer]
            .into_iter()
            .find(|choice| request.accepts(choice))
    }

    pub(super) fn pick_option(&mut self, number: usize) -> Option<Effect> {
        let (_, request) = self.target()?;
        if !request.several || number > request.options.len() {
            return self.answer(Choice::option(number));
        }
        let picked = &mut self.reading.as_mut()?.picked;
        if !picked.remove(&number) {
            picked.insert(number);
        }
        None
    }

    pub(super) fn answer(&mut self, choice: Choice) -> Option<Effect> {
        let (team, request) = self.target()?;
        if !request.accepts(&choice) {
            self.complain(format!("There is no option {choice}."));
        } else if self.is_revised() && (choice.lets_through() || choice == Choice::Defer) {
            return self.open_instead(team, request);
        } else if self.is_settled(&request) {
            self.open_request(team, request.clone());
            if choice == Choice::Defer {
                return Some(self.hand_in(Decision {
                    team,
                    act: Act::answer(&request, choice, String::new()),
                }));
            }
            self.write(team, Purpose::Answer(request, choice));
        }
        None
    }

    fn is_settled(&mut self, request: &Request) -> bool {
        let admitted = self.guard.admits(request, self.now);
        if !admitted {
            self.say("This has only just come up, so the key was ignored.");
        }
        admitted
    }

    pub(super) fn hand_in(&mut self, decision: Decision) -> Effect {
        if matches!(decision.act, Act::Answer { .. }) {
            self.reading = None;
            self.guard.hush(self.now);
        }
        Effect::Decide(decision)
    }
}
