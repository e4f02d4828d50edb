//! Answering requests. Every way to an answer passes the guard.

use std::sync::Arc;

use crate::app::dialog::Purpose;
use crate::app::obstacles;
use crate::app::{Dialog, Effect, Pane, Reading, RequestVersion, Row, State, Subject};
use crate::model::{Act, Choice, Decision, Grant, Request, TeamId};

impl State {
    fn target(&self) -> Option<(TeamId, Arc<Request>)> {
        self.request()
            .map(|(team, request)| (team.id, request.clone()))
    }

    pub(super) fn open_request(&mut self, team: TeamId, request: Arc<Request>) {
        self.guard.open(RequestVersion::new(team, &request));
        let row = Row::Request(team, request.id.clone());
        if self[Pane::Needs].rows.contains(&row) {
            self[Pane::Needs].selected = Some(row);
        }
        if !self.context().is_open_request() {
            self.reading = Some(Reading::new(Subject::Request { team, request }));
        }
    }

    /// Opens a request with a key that would otherwise have decided it, so a second press must wait.
    fn open_instead(&mut self, team: TeamId, request: Arc<Request>) -> Option<Effect> {
        self.guard.restart();
        self.open_request(team, request);
        None
    }

    /// Whether the key for yes would decide. Otherwise it only opens the request: a row in the
    /// queue is too little to decide on, until the request's text has been read.
    pub(in crate::app) fn would_say_yes(&self) -> bool {
        let Some((team, request)) = self.request() else {
            return false;
        };
        let version = RequestVersion::new(team.id, request);
        let is_selected = self
            .row_in_view()
            .is_some_and(|row| self.request_in(row).is_some());
        let is_known = self.reading.is_some()
            || (is_selected && self.guard.was_read(version, self.keyboard.pressed_at));
        is_known && self.guard.was_opened(version) && obstacles::can_say_yes(self).is_ok()
    }

    pub(super) fn say_yes(&mut self, grant: Option<Grant>) -> Option<Effect> {
        let (team, request) = self.target()?;
        if !self.would_say_yes() {
            return self.open_instead(team, request);
        }
        let (yes, _) = request.yes_and_no()?;
        if let Some(reason) = self.why_too_early(team, &request, &yes) {
            self.show_toast(reason);
            return None;
        }
        let feedback = self.feedback_for(team, &request, &yes);
        let act = Act::answer(&request, yes, String::new())
            .granting(grant)
            .with_feedback(feedback);
        self.send_or_ask_first(Decision { team, act })
    }

    /// Opens the note for a rejection, and adds the hints' warnings to any draft of it.
    pub(super) fn reject_with_doubts(&mut self) -> Option<Effect> {
        let (team, request) = self.request()?;
        let draft = self.reviews.of(team.id, request)?.draft();
        let effect = self.begin_answer(Choice::Reject);
        if let Some(Dialog::Note(note)) = &mut self.dialog
            && !note.text().contains(&draft)
        {
            note.replace([note.text(), draft].join("\n").trim_start());
        }
        effect
    }

    /// The choice that is neither yes, no nor an option.
    pub(in crate::app) fn own_answer_choice(&self) -> Option<Choice> {
        let (_, request) = self.request()?;
        [Choice::Waive, Choice::Answer]
            .into_iter()
            .find(|choice| request.accepts(choice))
    }

    /// The options that are ticked in the open request, if any are.
    pub(in crate::app) fn ticked_options(&self) -> Option<Choice> {
        let ticked = &self.reading.as_ref()?.picked;
        if ticked.is_empty() {
            return None;
        }
        Some(Choice::Options(ticked.iter().copied().collect()))
    }

    /// Whether a digit would answer, rather than tick one of several options.
    pub(in crate::app) fn would_pick_option(&self) -> bool {
        self.request().is_some_and(|(_, request)| !request.several)
    }

    pub(super) fn pick_option(&mut self, number: usize) -> Option<Effect> {
        let (_, request) = self.target()?;
        if let Some(mode) = self.mode_numbered(number) {
            return self.say_yes(Some(mode));
        }
        if !request.several || number > request.options.len() {
            return self.begin_answer(Choice::option(number));
        }
        let picked = &mut self.reading.as_mut()?.picked;
        if !picked.remove(&number) {
            picked.insert(number);
        }
        None
    }

    /// Opens the note that goes with a choice, or sends a choice that takes no note.
    pub(super) fn begin_answer(&mut self, choice: Choice) -> Option<Effect> {
        let (team, request) = self.target()?;
        let takes_no_note = matches!(choice, Choice::Defer | Choice::HandBack);
        if !request.accepts(&choice) {
            self.show_error(format!("There is no option {choice}."));
        } else if self.is_revised() && (choice.lets_through() || takes_no_note) {
            return self.open_instead(team, request);
        } else if let Some(reason) = self.why_too_early(team, &request, &choice) {
            self.show_toast(reason);
        } else {
            self.open_request(team, request.clone());
            if takes_no_note {
                let act = Act::answer(&request, choice, String::new());
                return self.send_or_ask_first(Decision { team, act });
            }
            let feedback = self.feedback_for(team, &request, &choice);
            self.open_note(team, Purpose::Answer(request, choice, feedback));
        }
        None
    }

    /// Why the person has not yet seen enough of the request to make this choice, if they have not.
    fn why_too_early(
        &self,
        team: TeamId,
        request: &Request,
        choice: &Choice,
    ) -> Option<&'static str> {
        let version = RequestVersion::new(team, request);
        let at = self.keyboard.pressed_at;
        let is_unread = choice.lets_through() && !self.guard.was_read(version, at);
        let is_hidden = |&number: &usize| !self.guard.has_shown_option(version, number);
        let reason = if is_unread && !self.guard.is_showing_text(version) {
            "Its text is not on screen, so the key was ignored. Scroll to it, or make more room."
        } else if is_unread || !self.guard.has_been_listed(version, at) {
            "This has only just appeared, so the key was ignored. Read it, and press again."
        } else if choice.numbers().iter().any(is_hidden) {
            "That option has not been on screen, so the key was ignored. Scroll to the end."
        } else {
            return None;
        };
        Some(reason)
    }

    /// Sends a decision, but asks first if it lets through a plan or a call whose end is unseen.
    pub(super) fn send_or_ask_first(&mut self, mut decision: Decision) -> Option<Effect> {
        self.add_identical_prompts(&mut decision);
        if decision.act.passes_gate() {
            return self.pass_gate(decision);
        }
        if decision.act.waives_gate() && self.ask_before_passing(&decision) {
            return None;
        }
        if let Some((request, choice)) = self.approval_with_unseen_end(&decision) {
            let title = format!("Really {choice} it without seeing all of it?");
            let step = if self.reading.is_some() {
                "go back"
            } else {
                "open it"
            };
            let mut consequences = vec![format!(
                "Part of this {} has not been on screen. To read the rest, {step} and press {}.",
                request.kind.name(),
                self.keymap.first("page-down")
            )];
            consequences.extend(self.rule_consequences(&decision));
            self.confirm(title, consequences, Effect::Decide(decision));
            return None;
        }
        self.confirm_or_send(decision)
    }

    /// The plan or the call that a decision lets through, if its end has not been on screen.
    fn approval_with_unseen_end<'a>(
        &'a self,
        decision: &'a Decision,
    ) -> Option<(&'a Request, &'a Choice)> {
        let Act::Answer {
            request: id,
            seen,
            choice,
            ..
        } = &decision.act
        else {
            return None;
        };
        let (_, request) = self.request_in(&Row::Request(decision.team, id.clone()))?;
        let approves_text = choice.lets_through() && request.kind.is_approval_of_text();
        let version = RequestVersion::new(decision.team, request);
        if approves_text && request.version() == *seen && !self.guard.has_shown_end(version) {
            return Some((request, choice));
        }
        None
    }

    pub(super) fn send_decision(&mut self, decision: Decision) -> Effect {
        if matches!(decision.act, Act::Answer { .. }) {
            self.remember_answered_prompt(&decision);
            self.reading = None;
            self.guard.restart();
        }
        Effect::Decide(decision)
    }
}
