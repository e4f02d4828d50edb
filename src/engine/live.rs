//! Runs an engine on a thread of its own for the dashboard, and publishes its boards.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use super::{Engine, Finished, Input, Wakeups};
use crate::files::ChangedPaths;
use crate::model::{
    Board, CheckCommand, CheckReply, CommentRecord, Decision, Delivery, Page, Published, Query,
    TeamId, Text, Visit,
};

/// What the dashboard asks of the engine.
#[derive(Debug)]
pub enum Command {
    /// Show another page of messages.
    Query(Query),
    Decide(Decision),
    Checks(TeamId, CheckCommand),
    /// Keep in the journal when the person was last at a team.
    SaveVisit(TeamId, Visit),
    SaveComment(CommentRecord),
    /// Hold plans again after a release.
    SuperviseReleasedTeams,
    /// The terminal has stopped reading, or has begun to read again.
    TerminalLost(bool),
    /// Unless it stops `on_purpose`, the dashboard counts as lost, and plans stay held.
    Stop {
        on_purpose: bool,
    },
}

#[derive(Debug)]
pub enum Output {
    /// What the journal has of the person's last visit to a team.
    Visit {
        team: TeamId,
        saved: Option<Visit>,
        is_open_elsewhere: bool,
    },
    Published(Published),
    Checks(CheckReply),
    Decided(Decision, Result<Vec<Delivery>, Text>),
}

/// The dashboard's handle on the engine's thread.
pub struct Live {
    inputs: Sender<Input>,
    thread: JoinHandle<()>,
}

impl Live {
    pub fn start(engine: Engine, query: Query, publish: impl Fn(Output) + Send + 'static) -> Self {
        let inputs = engine.sender.clone();
        let engine_loop = EngineLoop {
            engine,
            query,
            publish,
            shown: None,
        };
        Self {
            inputs,
            thread: std::thread::spawn(move || engine_loop.run()),
        }
    }

    pub fn send(&self, command: Command) {
        _ = self.inputs.send(Input::Command(command));
    }

    /// Returns once every decision already sent has been applied, and history written.
    pub fn stop(self, on_purpose: bool) {
        self.send(Command::Stop { on_purpose });
        _ = self.thread.join();
    }
}

struct EngineLoop<Publish> {
    engine: Engine,
    query: Query,
    publish: Publish,
    shown: Option<Shown>,
}

/// What the last published output was made from.
struct Shown {
    board: Arc<Board>,
    query: Query,
    polling: bool,
    searching: bool,
}

impl<Publish: Fn(Output)> EngineLoop<Publish> {
    fn run(mut self) {
        // The first frame does not wait for the watches to be set up.
        self.engine.refresh(&ChangedPaths::everywhere());
        self.engine.enforce_budgets();
        self.show(false);
        self.engine.holds.remove_ended_folders();
        let mut wakeups = Wakeups::new(self.engine.sender.clone());
        loop {
            let timeout = wakeups.prepare(&self.engine);
            let (changed_paths, commands) = self.engine.receive(timeout);
            // Decisions are checked against the newest facts.
            self.engine.refresh(&wakeups.paths_to_read(changed_paths));
            for command in commands {
                match command {
                    Command::Query(query) => self.query = query,
                    Command::Decide(decision) => self.engine.start_decision(decision),
                    Command::Checks(team, command) => {
                        self.engine.handle_check_command(team, command)
                    }
                    Command::SaveVisit(team, visit) => {
                        self.engine.journal_writer.save_visit(team.run(), visit);
                    }
                    Command::SaveComment(record) => self.engine.save_comment(record),
                    Command::SuperviseReleasedTeams => self.engine.holds.supervise_released_teams(),
                    Command::TerminalLost(is_lost) => self.engine.holds.set_terminal_lost(is_lost),
                    Command::Stop { on_purpose } => {
                        if on_purpose {
                            self.engine.holds.stop_supervising();
                        }
                        return;
                    }
                }
            }
            self.engine.enforce_budgets();
            self.publish_outcomes();
            for (team, saved) in std::mem::take(&mut self.engine.visits) {
                let is_open_elsewhere = self.engine.holds.has_other_dashboard(team.first_part());
                (self.publish)(Output::Visit {
                    team,
                    saved,
                    is_open_elsewhere,
                });
            }
            self.show(wakeups.is_polling());
            // A reply speaks of the board, and so follows it.
            for reply in self.engine.checks.replies.drain(..) {
                (self.publish)(Output::Checks(reply));
            }
            self.engine.start_due_check_jobs();
        }
    }

    fn publish_outcomes(&mut self) {
        for (decision, outcome) in self.engine.finished_decisions.drain(..) {
            let outcome = outcome.map_err(|error| format!("{error:#}").into());
            (self.publish)(Output::Decided(decision, outcome));
        }
    }

    /// Publishes the board and the page, unless the dashboard already has them.
    fn show(&mut self, polling: bool) {
        let engine = &mut self.engine;
        let board = engine.board.clone();
        if let Some(shown) = &self.shown
            && Arc::ptr_eq(&shown.board, &board)
            && shown.query == self.query
            && shown.polling == polling
            && (!shown.searching || engine.searcher.is_busy())
        {
            return;
        }
        let asked_for = self.query.team.and_then(|id| board.team(id));
        let page = match asked_for.or(board.teams.first()) {
            Some(team) => engine.feed.page(&engine.store, team.id, &self.query),
            None => Page::default(),
        };
        if !engine.searcher.is_busy()
            && let Some(search) = engine.feed.next_search(&engine.store)
        {
            engine.searcher.start(|()| Finished::Searched(search.run()));
        }
        self.shown = Some(Shown {
            board: board.clone(),
            query: self.query.clone(),
            polling,
            searching: page.searching,
        });
        (self.publish)(Output::Published(Published {
            board,
            query: self.query.clone(),
            page,
            polling,
        }));
    }
}
