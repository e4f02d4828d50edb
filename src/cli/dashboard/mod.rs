//! The dashboard's loop: drain the events, run their effects, draw once.

mod announce;
mod editor;
mod input;
mod signals;
mod terminal;
mod tmux;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use anyhow::{bail, ensure};
use chrono::Local;
use crossterm::clipboard::CopyToClipboard;
use rustix::process::{Signal, kill_current_process_group, kill_process};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use self::announce::Announcer;
use self::editor::Editor;
use self::signals::{Signals, stand_still};
use self::terminal::Terminal;
use super::session::Session;
use super::{logging, setup};
use crate::app::{self, Effect, Event, Keymap, Places, State};
use crate::clients::claude::Layout;
use crate::config::Settings;
use crate::engine::{self, Engine, Input, Live, Mode, Output};
use crate::files::UserPath;
use crate::model::{Text, count};
use crate::sources;
use crate::ui::{Screen, Theme};

/// How long an editor has to put the terminal right, once it has been asked to end.
const EDITOR_GRACE: Duration = Duration::from_secs(2);

enum Wake {
    Event(Box<Event>),
    Typed(input::Batch),
    TerminalGone,
    EngineStopped,
}

/// Only a person's own `q` ends supervision. Every other ending leaves plans held.
#[derive(PartialEq)]
enum Ending {
    Quit,
    Lost,
}

pub fn run(session: &Session) -> anyhow::Result<()> {
    ensure_terminal()?;
    let (settings, layout) = (
        session.settings()?,
        Layout(session.scope.claude_dir.clone()),
    );
    let mut state = State::new(engine::now(), *Local::now().offset(), session.read_only);
    state.keymap = Keymap::new(&settings)?;
    state.places = Places {
        project: Text::line(&session.scope.project.to_string_lossy()),
        searched: sources::searched(&session.scope),
        settings_file: Text::line(&layout.settings().to_string_lossy()),
    };

    let (sender, wakes) = mpsc::unbounded_channel();
    let publisher = Publisher(sender.clone());
    let engine = Engine::new(
        session.scope.clone(),
        session.setting(&settings),
        if session.read_only {
            Mode::Look
        } else {
            Mode::Supervise
        },
    );
    let live = Live::start(engine, state.query(), move |output| {
        publisher.publish(output)
    });
    if !session.read_only {
        logging::start(&session.folders.state);
    }
    let path = UserPath::for_tools(&session.scope.project, &session.scope.home);
    terminal::restore_on_panic();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let ending = runtime.block_on(async {
        let mut dashboard = Dashboard {
            state,
            live: &live,
            layout,
            project: &session.scope.project,
            screen: Screen::new(theme(&settings)),
            announcer: Announcer::new(settings.notify.clone(), path.clone()),
            path,
            signals: Signals::new()?,
            mouse: settings.mouse,
            terminal: Some(Terminal::take(settings.mouse)?),
        };
        input::start(sender);
        dashboard.run(wakes).await
    });
    live.stop(ending.as_ref().is_ok_and(|ending| *ending == Ending::Quit));
    runtime.shutdown_background();
    ending.map(drop)
}

pub fn ensure_terminal() -> anyhow::Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "the dashboard needs a terminal; `wavedeck status` prints the board"
    );
    Ok(())
}

fn theme(settings: &Settings) -> Theme {
    let variable = |name| std::env::var(name).unwrap_or_default();
    Theme::new(
        settings,
        matches!(variable("COLORFGBG").rsplit(';').next(), Some("7" | "15")),
        variable("NO_COLOR").is_empty(),
    )
}

/// Owned by the engine's thread, so that its end, by a panic too, is noticed.
struct Publisher(UnboundedSender<Wake>);

impl Publisher {
    fn publish(&self, output: Output) {
        let event = match output {
            Output::Shown {
                board,
                query,
                page,
                polling,
            } => Event::Shown {
                board,
                query,
                page,
                polling,
            },
            Output::Decided(decision, outcome) => Event::Decided(decision, outcome),
        };
        _ = self.0.send(Wake::Event(event.into()));
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        _ = self.0.send(Wake::EngineStopped);
    }
}

struct Dashboard<'a> {
    state: State,
    live: &'a Live,
    layout: Layout,
    project: &'a Path,
    screen: Screen,
    announcer: Announcer,
    path: UserPath,
    signals: Signals,
    mouse: bool,
    /// `None` while the shell or an editor has it.
    terminal: Option<Terminal>,
}

impl Dashboard<'_> {
    async fn run(&mut self, mut wakes: UnboundedReceiver<Wake>) -> anyhow::Result<Ending> {
        loop {
            let Signals {
                terminate,
                hangup,
                interrupt,
                quit,
                suspend,
            } = &mut self.signals;
            let mut next = tokio::select! {
                wake = wakes.recv() => wake,
                () = tokio::time::sleep(self.state.shelf_life()) => {
                    self.state.zone = *Local::now().offset();
                    Some(Wake::Event(Event::Tick.into()))
                }
                _ = suspend.recv() => {
                    self.terminal = None;
                    stand_still();
                    None
                }
                _ = terminate.recv() => return Ok(Ending::Lost),
                _ = hangup.recv() => return Ok(Ending::Lost),
                _ = interrupt.recv() => return Ok(Ending::Lost),
                _ = quit.recv() => return Ok(Ending::Lost),
            };
            while let Some(mut wake) = next {
                let events = match &mut wake {
                    Wake::Event(event) => vec![std::mem::replace(&mut **event, Event::Tick)],
                    Wake::Typed(batch) => std::mem::take(&mut batch.events),
                    Wake::TerminalGone => return Ok(Ending::Lost),
                    Wake::EngineStopped => {
                        bail!("the engine stopped; plans that were held stay held")
                    }
                };
                for event in events {
                    if let Some(ending) = self.handle(event).await? {
                        return Ok(ending);
                    }
                    // The rest was typed for the editor or the shell, and must decide nothing here.
                    if self.terminal.is_none() {
                        break;
                    }
                }
                self.take_terminal()?;
                next = wakes.try_recv().ok();
            }
            self.take_terminal()?;
            self.announcer.set_title(self.state.window_title())?;
            if let Some(terminal) = &mut self.terminal {
                let drawn = terminal.draw(|frame| self.screen.draw(frame, &self.state))?;
                self.tell(Event::Drawn(drawn, input::uptime()));
            }
        }
    }

    fn take_terminal(&mut self) -> io::Result<()> {
        if self.terminal.is_none() {
            self.terminal = Some(Terminal::take(self.mouse)?);
            self.announcer.forget_title();
        }
        Ok(())
    }

    /// For the events that have no effects.
    fn tell(&mut self, event: Event) {
        app::update(&mut self.state, engine::now(), event);
    }

    fn report(&mut self, outcome: anyhow::Result<impl Into<Text>>) {
        self.tell(Event::Did(
            outcome
                .map(Into::into)
                .map_err(|error| format!("{error:#}").into()),
        ));
    }

    async fn handle(&mut self, event: Event) -> io::Result<Option<Ending>> {
        for effect in app::update(&mut self.state, engine::now(), event) {
            match effect {
                Effect::Decide(decision) => self.live.send(Input::Decide(decision)),
                Effect::Query(query) => self.live.send(Input::Query(query)),
                Effect::ResumeHolding => self.live.send(Input::Resume),
                Effect::InstallHook => self.report(setup::install_hook(&self.layout, self.project)),
                Effect::Jump(pane) => self.report(tmux::show(&pane, &self.path)),
                Effect::Announce(news) => self.announcer.announce(&news)?,
                Effect::Copy(text) => {
                    crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&text))?;
                    self.report(Ok(format!(
                        "Asked the terminal to copy {}.",
                        count(text.chars().count(), "character")
                    )));
                }
                Effect::Edit(text) => return self.edit(text).await,
                Effect::Suspend => {
                    self.terminal = None;
                    // Whatever started us must stop too, or the shell would not take over.
                    kill_current_process_group(Signal::TSTP)?;
                    self.signals.suspend.recv().await;
                    stand_still();
                }
                Effect::Quit => return Ok(Some(Ending::Quit)),
            }
        }
        Ok(None)
    }

    /// The editor shares our process group, so its ctrl-c and ctrl-z come here too.
    async fn edit(&mut self, text: String) -> io::Result<Option<Ending>> {
        self.terminal = None;
        let editor = match Editor::start(&text, &self.path) {
            Ok(editor) => editor,
            Err(error) => {
                self.report(Err::<Text, _>(error));
                return Ok(None);
            }
        };
        let pid = editor.pid();
        let mut editing = tokio::task::spawn_blocking(|| editor.finish());
        let edited = loop {
            let Signals {
                terminate,
                hangup,
                interrupt,
                quit,
                suspend,
            } = &mut self.signals;
            tokio::select! {
                biased;
                _ = interrupt.recv() => {}
                _ = quit.recv() => {}
                _ = suspend.recv() => stand_still(),
                edited = &mut editing => break edited?,
                _ = hangup.recv() => return Ok(Some(Ending::Lost)),
                _ = terminate.recv() => {
                    // Left running, it would fight the shell for the terminal.
                    _ = kill_process(pid, Signal::TERM);
                    _ = tokio::time::timeout(EDITOR_GRACE, editing).await;
                    return Ok(Some(Ending::Lost));
                }
            }
        };
        match edited {
            Ok(text) => self.tell(Event::Edited(text)),
            Err(error) => self.report(Err::<Text, _>(error)),
        }
        Ok(None)
    }
}
