//! The dashboard's loop: take all the events that wait, run their effects, and draw once.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use chrono::Local;
use crossterm::clipboard::CopyToClipboard;
use rustix::process::{Pid, Signal, kill_process};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;

use super::editor::{Edited, Editor};
use super::notifier::Notifier;
use super::output::{self, TerminalWriter};
use super::signals::{self, Received, Signals};
use super::syntax::SyntaxWorker;
use super::terminal::Terminal;
use super::transcript_worker::TranscriptWorker;
use super::{DemoTips, Wake, input, tmux};
use crate::app::{self, Drawn, Effect, Event, State};
use crate::cli::setup;
use crate::clients::claude::Layout;
use crate::engine::{self, Command, Live, LiveChanges};
use crate::files::UserPath;
use crate::model::{Text, count};
use crate::ui::Screen;

/// How long an editor has to put the terminal right, once it has been asked to end.
const EDITOR_EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// A terminal that takes no output for this long has nobody at it.
const TERMINAL_LOST_AFTER: Duration = Duration::from_secs(10);
/// How long the loop waits for a frame to be written, so that the next key normally applies to
/// what that frame shows.
const FRAME_WRITE_TIMEOUT: Duration = Duration::from_millis(100);

/// Why the loop ended.
pub enum Ending {
    /// The person quit, which ends supervision.
    Quit,
    /// A signal came or the terminal closed. Nobody chose to stop supervising, so plans stay held.
    Interrupted,
}

/// What the loop is given.
pub struct Environment<'a> {
    pub live: &'a Live,
    pub changes: LiveChanges,
    pub layout: Layout,
    pub project: &'a Path,
    /// The path that the hook's line is to name, found before any upgrade can have moved it.
    pub program: PathBuf,
    pub user_path: UserPath,
    pub mouse: bool,
    pub wakes: UnboundedSender<Wake>,
    pub demo_tips: Option<DemoTips<'a>>,
}

/// The running dashboard: the state, and everything that its effects act on.
pub struct Dashboard<'a> {
    environment: Environment<'a>,
    state: State,
    screen: Screen,
    notifier: Notifier,
    signals: Signals,
    transcripts: TranscriptWorker,
    syntax: SyntaxWorker,
    /// `None` while the shell or an editor has the terminal.
    terminal: Option<Terminal>,
    editor: Option<OpenEditor>,
    /// What the last frame shows, until the terminal has taken that frame.
    unwritten_frame: Option<Drawn>,
    /// The terminal has stopped reading, and the engine has been told.
    is_terminal_lost: bool,
}

/// An editor that has the terminal, and in which the person is writing a note or a file.
struct OpenEditor {
    pid: Pid,
    note: JoinHandle<anyhow::Result<Option<String>>>,
    /// Keeps the input thread from reading keys that are meant for the editor.
    last_batch: Option<input::Batch>,
}

impl<'a> Dashboard<'a> {
    pub fn new(
        environment: Environment<'a>,
        state: State,
        screen: Screen,
        notifier: Notifier,
    ) -> io::Result<Self> {
        Ok(Self {
            signals: Signals::new()?,
            terminal: Some(Terminal::take(environment.mouse)?),
            syntax: SyntaxWorker::new(environment.wakes.clone()),
            transcripts: TranscriptWorker::new(environment.wakes.clone()),
            environment,
            state,
            screen,
            notifier,
            editor: None,
            unwritten_frame: None,
            is_terminal_lost: false,
        })
    }

    pub async fn run(&mut self, mut wakes: UnboundedReceiver<Wake>) -> anyhow::Result<Ending> {
        loop {
            let mut next = Some(self.next_wake(&mut wakes).await);
            while let Some(wake) = next {
                if let Some(ending) = self.handle_wake(wake).await? {
                    return Ok(ending);
                }
                self.take_terminal()?;
                next = wakes.try_recv().ok();
            }
            self.check_terminal()?;
            self.draw()?;
        }
    }

    /// Sleeps until something happens, or until the clocks on the screen are due to change.
    async fn next_wake(&mut self, wakes: &mut UnboundedReceiver<Wake>) -> Wake {
        let blocked_for = output::blocked_for();
        let mut timeout = self.state.time_until_redraw();
        if let Some(blocked_for) = blocked_for
            && !self.is_terminal_lost
        {
            timeout = timeout.min(TERMINAL_LOST_AFTER.saturating_sub(blocked_for));
        }
        let awaits_terminal =
            blocked_for.is_some() || self.unwritten_frame.is_some() || self.is_terminal_lost;
        let edited = async {
            match &mut self.editor {
                Some(editor) => (&mut editor.note).await?,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            // The ctrl-c that ends an editor must be taken while the editor still counts as open.
            biased;
            signal = self.signals.next() => Wake::Signal(signal),
            note = edited => Wake::EditorClosed(note),
            wake = wakes.recv() => wake.unwrap_or(Wake::EngineStopped),
            () = output::written(), if awaits_terminal => Wake::Event(Event::Tick.into()),
            () = tokio::time::sleep(timeout) => {
                self.state.zone = *Local::now().offset();
                Wake::Event(Event::Tick.into())
            }
        }
    }

    async fn handle_wake(&mut self, wake: Wake) -> anyhow::Result<Option<Ending>> {
        match wake {
            Wake::Event(event) => Ok(self.handle_event(*event).await?),
            Wake::Input(batch) => Ok(self.handle_batch(batch).await?),
            Wake::Signal(signal) => Ok(self.handle_signal(signal).await),
            Wake::EditorClosed(note) => {
                self.editor = None;
                match note {
                    Ok(Some(text)) => self.update_state(Event::Edited(text))?,
                    Ok(None) => {}
                    Err(error) => self.update_state(outcome_event(Err(error)))?,
                }
                Ok(None)
            }
            Wake::TerminalGone => Ok(Some(Ending::Interrupted)),
            Wake::EngineStopped => bail!(
                "wavedeck hit an internal error; waiting plans keep waiting, so open \
                 it again to answer them"
            ),
        }
    }

    async fn handle_batch(&mut self, mut batch: input::Batch) -> io::Result<Option<Ending>> {
        for event in std::mem::take(&mut batch.events) {
            if let Some(ending) = self.handle_event(event).await? {
                return Ok(Some(ending));
            }
            // The rest was typed for the editor or the shell, and must decide nothing here.
            if self.terminal.is_none() {
                break;
            }
        }
        if let Some(editor) = &mut self.editor {
            editor.last_batch = Some(batch);
        }
        Ok(None)
    }

    async fn handle_signal(&mut self, signal: Received) -> Option<Ending> {
        match (signal, &mut self.editor) {
            (Received::Suspend, _) => {
                self.terminal = None;
                signals::stop_until_continued();
                None
            }
            // The editor shares this process group, so its ctrl-c comes here too.
            (Received::Interrupt, Some(_)) => None,
            (Received::Terminate, Some(editor)) => {
                // Left running, the editor would fight the shell for the terminal.
                _ = kill_process(editor.pid, Signal::TERM);
                _ = tokio::time::timeout(EDITOR_EXIT_TIMEOUT, &mut editor.note).await;
                Some(Ending::Interrupted)
            }
            (Received::Terminate | Received::Hangup | Received::Interrupt, _) => {
                Some(Ending::Interrupted)
            }
        }
    }

    async fn handle_event(&mut self, event: Event) -> io::Result<Option<Ending>> {
        for effect in app::update(&mut self.state, engine::now(), event) {
            match effect {
                Effect::Suspend => {
                    self.terminal = None;
                    self.signals.suspend_process_group().await?;
                }
                Effect::Quit => return Ok(Some(Ending::Quit)),
                effect => self.perform(effect)?,
            }
        }
        Ok(None)
    }

    /// Gives the app an event that is not the person's input, and so cannot suspend or quit.
    fn update_state(&mut self, event: Event) -> io::Result<()> {
        for effect in app::update(&mut self.state, engine::now(), event) {
            self.perform(effect)?;
        }
        Ok(())
    }

    fn perform(&mut self, effect: Effect) -> io::Result<()> {
        let live = self.environment.live;
        match effect {
            Effect::Decide(decision) => live.send(Command::Decide(decision)),
            Effect::Checks(team, command) => live.send(Command::Checks(team, command)),
            Effect::SaveComment(record) => live.send(Command::SaveComment(record)),
            Effect::Query(query) => live.send(Command::Query(query)),
            Effect::SaveVisit(team, visit) => live.send(Command::SaveVisit(team, visit)),
            Effect::ResumeHolding => live.send(Command::SuperviseReleasedTeams),
            Effect::InstallHook => self.install_hook()?,
            Effect::Jump(pane) => self.jump_to(pane),
            Effect::Announce(requests) => {
                self.notifier.run_command(&requests)?;
                // Alerts would pile up in memory behind a terminal that reads nothing.
                if !self.is_terminal_lost {
                    self.notifier.alert_terminal(&requests);
                }
            }
            Effect::AnnounceAlert(team, alert) => {
                self.notifier.run_command_for_alert(&team, &alert)?;
                if !self.is_terminal_lost {
                    self.notifier
                        .ring(&format!("{}: {}", team.purpose(), alert.text));
                }
            }
            Effect::Copy(text) => self.copy(&text)?,
            Effect::Edit(text) => self.open_editor(Edited::Note(&text))?,
            Effect::OpenFile(file, line) => self.open_editor(Edited::File(&file, line))?,
            Effect::Changes(command) => self.environment.changes.send(command),
            // Only a key leads to these, and `handle_event` has dealt with them.
            Effect::Suspend | Effect::Quit => {}
        }
        Ok(())
    }

    /// Takes the terminal back after the shell or an editor has had it.
    fn take_terminal(&mut self) -> io::Result<()> {
        if self.terminal.is_none() && self.editor.is_none() {
            self.terminal = Some(Terminal::take(self.environment.mouse)?);
            self.notifier.forget_title();
        }
        Ok(())
    }

    /// Tells the app when a frame has reached the terminal, and the engine when the terminal stops
    /// or starts reading.
    fn check_terminal(&mut self) -> io::Result<()> {
        let blocked_for = output::blocked_for();
        if blocked_for.is_none()
            && let Some(drawn) = self.unwritten_frame.take()
        {
            self.update_state(Event::Drawn(drawn, input::uptime()))?;
        }
        // A frame can show that the preview is on screen, and so that a transcript is needed.
        self.transcripts.ask(self.state.transcript_query());
        let is_terminal_lost = blocked_for >= Some(TERMINAL_LOST_AFTER);
        if is_terminal_lost != self.is_terminal_lost {
            self.is_terminal_lost = is_terminal_lost;
            self.environment
                .live
                .send(Command::TerminalLost(is_terminal_lost));
        }
        Ok(())
    }

    /// Draws nothing while an earlier frame is still being written, so that frames never pile up.
    fn draw(&mut self) -> io::Result<()> {
        let Some(terminal) = &mut self.terminal else {
            return Ok(());
        };
        if self.unwritten_frame.is_some() {
            return Ok(());
        }
        if let Some(tip_for) = &mut self.environment.demo_tips {
            self.state.demo_tip = Some(tip_for(&self.state));
        }
        self.notifier.set_title(self.state.window_title());
        let drawn = terminal.draw(|frame| self.screen.draw(frame, &self.state))?;
        self.syntax.highlight(&drawn.plain_hunks);
        self.unwritten_frame = Some(drawn);
        output::wait_until_written(FRAME_WRITE_TIMEOUT);
        self.check_terminal()
    }

    fn install_hook(&mut self) -> io::Result<()> {
        let environment = &self.environment;
        let outcome = setup::install_hook(
            &environment.layout,
            environment.project,
            &environment.program,
        );
        self.update_state(outcome_event(outcome))
    }

    /// tmux runs on another thread, since a server that hangs must not hang the dashboard.
    fn jump_to(&self, pane: Text) {
        let user_path = self.environment.user_path.clone();
        let wakes = self.environment.wakes.clone();
        std::thread::spawn(move || {
            let event = outcome_event(tmux::show(&pane, &user_path));
            _ = wakes.send(Wake::Event(event.into()));
        });
    }

    fn copy(&mut self, text: &str) -> io::Result<()> {
        let mut writer = TerminalWriter::default();
        crossterm::execute!(writer, CopyToClipboard::to_clipboard_from(text))?;
        let length = count(text.chars().count(), "character");
        let message = format!("Asked the terminal to copy {length}.");
        self.update_state(outcome_event(Ok(&message)))
    }

    fn open_editor(&mut self, edited: Edited) -> io::Result<()> {
        self.terminal = None;
        match Editor::start(edited, &self.environment.user_path) {
            Ok(editor) => {
                self.editor = Some(OpenEditor {
                    pid: editor.pid(),
                    note: tokio::task::spawn_blocking(|| editor.finish()),
                    last_batch: None,
                });
            }
            Err(error) => self.update_state(outcome_event(Err(error)))?,
        }
        Ok(())
    }
}

/// The event that tells the person how an effect went.
fn outcome_event(outcome: anyhow::Result<&str>) -> Event {
    Event::EffectFinished(match outcome {
        Ok(text) => Ok(text.into()),
        Err(error) => Err(format!("{error:#}").into()),
    })
}
