//! The one loop in which a hook waits for a person: how often it looks, when it gives up, and
//! when it tells the lead.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::{Answer, DashboardState, HoldFolder, PendingRequest, Timeouts};
use crate::files;
use crate::model::HookResultId;

/// How often the hook looks for an answer.
const TICK: Duration = Duration::from_millis(8);
/// How often the hook looks at everything else: the dashboard, the team, the deadline.
const ROUND: Duration = Duration::from_millis(100);

/// When this process first waited. The client times the whole hook, so all its waits share one deadline.
static FIRST_WAIT: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Something for which a hook waits: a plan, a prompt, or the end of a pause.
pub trait Wait {
    type Outcome;

    /// The requests that wait for a person's answer. A pause has none.
    fn requests(&self) -> &[PendingRequest];

    /// Called once a round, with the answers once every request has one. `Some` ends the wait.
    fn check(&mut self, answers: Option<Vec<Answer>>) -> anyhow::Result<Option<Self::Outcome>>;

    /// Ends the wait without a person's decision.
    fn give_up(&mut self, cause: &str) -> anyhow::Result<Self::Outcome>;

    /// What to tell the lead if the wait goes on for long.
    fn notice(&self) -> Option<Notice>;
}

/// The lead's screen shows a held teammate as merely working, so the lead must be told.
pub struct Notice {
    /// Hooks that wait for the same order or request tell the lead once between them.
    pub about: HookResultId,
    pub text: String,
}

/// What only the client knows of the team in which a hook waits.
pub trait ClientTeam {
    fn has_ended(&self) -> bool;

    fn has_running_lead(&self) -> bool;

    fn tell_lead(&self, text: &str);
}

pub struct WaitLoop<'a> {
    run: &'a HoldFolder,
    team: &'a dyn ClientTeam,
    timeouts: Timeouts,
    started: Instant,
    is_signalled: Arc<AtomicBool>,
}

impl<'a> WaitLoop<'a> {
    /// From here on a signal no longer kills the hook, so call this before opening a request.
    pub fn new(
        run: &'a HoldFolder,
        team: &'a dyn ClientTeam,
        timeouts: Timeouts,
    ) -> io::Result<Self> {
        let is_signalled = files::process::catch_end_signals()?;
        Ok(Self {
            run,
            team,
            timeouts,
            started: *FIRST_WAIT,
            is_signalled,
        })
    }

    pub fn run<W: Wait>(self, wait: &mut W) -> anyhow::Result<W::Outcome> {
        let mut has_tried_telling_lead = false;
        loop {
            let answers = wait_one_round(wait.requests())?;
            if let Some(outcome) = wait.check(answers)? {
                return Ok(outcome);
            }
            if let Some(cause) = self.cause_to_give_up() {
                return wait.give_up(cause);
            }
            if !has_tried_telling_lead && self.is_time_to_tell_lead() {
                has_tried_telling_lead = true;
                if let Some(notice) = wait.notice()
                    && self.team.has_running_lead()
                    && self.run.is_first_to_tell(&notice.about)
                {
                    self.team.tell_lead(&notice.text);
                }
            }
        }
    }

    fn cause_to_give_up(&self) -> Option<&'static str> {
        if self.is_signalled.load(Ordering::Relaxed) {
            Some("the hook was stopped before a person answered")
        } else if !self.run.exists() || self.team.has_ended() {
            Some("the team has ended")
        } else if self.started.elapsed().as_secs() >= self.timeouts.refuse_after {
            Some("no person answered")
        } else {
            None
        }
    }

    fn is_time_to_tell_lead(&self) -> bool {
        self.started.elapsed().as_secs() >= self.timeouts.tell_lead_after
            || self.run.dashboard_state() == DashboardState::Lost
    }
}

/// Ends early, with the answers, once every request has one.
fn wait_one_round(requests: &[PendingRequest]) -> io::Result<Option<Vec<Answer>>> {
    if requests.is_empty() {
        std::thread::sleep(ROUND);
        return Ok(None);
    }
    let is_answered_or_failed = |found: &io::Result<_>| !matches!(found, Ok(None));
    files::retry(ROUND, TICK, || all_answers(requests), is_answered_or_failed)
}

/// `None` while any of the requests has no answer.
fn all_answers(requests: &[PendingRequest]) -> io::Result<Option<Vec<Answer>>> {
    let mut answers = Vec::new();
    for request in requests {
        let Some(answer) = request.answer()? else {
            return Ok(None);
        };
        answers.push(answer);
    }
    Ok(Some(answers))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::super::fixture::Client;
    use super::*;
    use crate::model::{Request, RequestId, Route};

    const PATIENT: Timeouts = Timeouts {
        tell_lead_after: u64::MAX,
        refuse_after: u64::MAX,
    };

    #[derive(Default)]
    struct Team {
        has_ended: bool,
        told: RefCell<Vec<String>>,
    }

    impl ClientTeam for Team {
        fn has_ended(&self) -> bool {
            self.has_ended
        }

        fn has_running_lead(&self) -> bool {
            true
        }

        fn tell_lead(&self, text: &str) {
            self.told.borrow_mut().push(text.to_owned());
        }
    }

    /// Ends when its requests are answered, or in its third round.
    #[derive(Default)]
    struct ThreeRounds {
        requests: Vec<PendingRequest>,
        rounds: u32,
    }

    impl Wait for ThreeRounds {
        type Outcome = String;

        fn requests(&self) -> &[PendingRequest] {
            &self.requests
        }

        fn check(&mut self, answers: Option<Vec<Answer>>) -> anyhow::Result<Option<String>> {
            self.rounds += 1;
            if answers.is_none() && self.rounds < 3 {
                return Ok(None);
            }
            Ok(Some(format!("{answers:?}")))
        }

        fn give_up(&mut self, cause: &str) -> anyhow::Result<String> {
            Ok(cause.to_owned())
        }

        fn notice(&self) -> Option<Notice> {
            Some(Notice {
                about: "o1".into(),
                text: "api waits".to_owned(),
            })
        }
    }

    /// Does not take over the signals of the process that runs the tests.
    fn wait_loop<'a>(run: &'a HoldFolder, team: &'a Team, timeouts: Timeouts) -> WaitLoop<'a> {
        WaitLoop {
            run,
            team,
            timeouts,
            started: Instant::now(),
            is_signalled: Arc::default(),
        }
    }

    #[test]
    fn a_wait_is_given_up_on_a_signal_at_the_teams_end_and_at_its_deadline() {
        let client = Client::new();
        let run = client.run(1);
        for (is_signalled, has_ended, refuse_after, outcome) in [
            (
                true,
                false,
                u64::MAX,
                "the hook was stopped before a person answered",
            ),
            (false, true, u64::MAX, "the team has ended"),
            (false, false, 0, "no person answered"),
            (false, false, u64::MAX, "None"),
        ] {
            let team = Team {
                has_ended,
                ..Team::default()
            };
            let wait_loop = wait_loop(
                &run,
                &team,
                Timeouts {
                    refuse_after,
                    ..PATIENT
                },
            );
            wait_loop
                .is_signalled
                .store(is_signalled, Ordering::Relaxed);
            assert_eq!(wait_loop.run(&mut ThreeRounds::default()).unwrap(), outcome);
        }
    }

    #[test]
    fn answers_count_only_when_every_request_has_one() {
        let client = Client::new();
        let (run, team) = (client.run(1), Team::default());
        let mut wait = ThreeRounds::default();
        for body in ["# Cart", "# Search"] {
            let plan = Request::plan(RequestId::default(), body.into(), Route::Hook);
            wait.requests
                .push(PendingRequest::open(&run, &plan).unwrap());
        }
        run.answer(&wait.requests[0].id, &Answer::Release).unwrap();
        assert_eq!(
            wait_loop(&run, &team, PATIENT).run(&mut wait).unwrap(),
            "None"
        );

        run.answer(&wait.requests[1].id, &Answer::Dismiss).unwrap();
        let outcome = wait_loop(&run, &team, PATIENT).run(&mut wait).unwrap();
        assert_eq!(outcome, "Some([Release, Dismiss])");
    }

    #[test]
    fn hooks_that_wait_for_the_same_thing_tell_the_lead_once() {
        let client = Client::new();
        let (run, team) = (client.run(1), Team::default());
        let timeouts = Timeouts {
            tell_lead_after: 0,
            ..PATIENT
        };
        for _ in 0..2 {
            wait_loop(&run, &team, timeouts)
                .run(&mut ThreeRounds::default())
                .unwrap();
        }
        assert_eq!(*team.told.borrow(), ["api waits"]);
    }
}
