//! The dashboard: starts the engine, takes the terminal, and runs the event loop until it ends.

mod announce;
mod editor;
mod event_loop;
mod input;
mod output;
mod signals;
mod terminal;
mod tmux;

use std::io::{self, IsTerminal};

use anyhow::ensure;
use chrono::Local;
use tokio::sync::mpsc::{self, UnboundedSender};

use self::announce::Announcer;
use self::event_loop::{Dashboard, Ending, Environment};
use super::session::Session;
use super::{logging, setup};
use crate::app::{Event, Keymap, Places, State};
use crate::clients::claude::Layout;
use crate::config::Settings;
use crate::engine::{self, Engine, Live, Mode, Output};
use crate::files::UserPath;
use crate::model::Text;
use crate::sources;
use crate::ui::{Screen, Theme};

/// Something that wakes the event loop.
enum Wake {
    Event(Box<Event>),
    Typed(input::Batch),
    Signal(signals::Received),
    EditorClosed(anyhow::Result<String>),
    TerminalGone,
    EngineStopped,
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
    let user_path = UserPath::for_tools(&session.scope.project, &session.scope.home);
    let announcer = Announcer::new(settings.notify.clone(), user_path.clone());
    let environment = Environment {
        live: &live,
        layout,
        project: &session.scope.project,
        program: setup::program()?,
        user_path,
        mouse: settings.mouse,
        wakes: sender.clone(),
    };
    terminal::restore_on_panic();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let ending = runtime.block_on(async {
        let screen = Screen::new(theme(&settings));
        let mut dashboard = Dashboard::new(environment, state, screen, announcer)?;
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
