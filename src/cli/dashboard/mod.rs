//! The dashboard: starts the engine, takes the terminal, and runs the event loop until it ends.

mod editor;
mod event_loop;
mod input;
mod notifier;
mod output;
mod signals;
mod syntax;
mod terminal;
mod tmux;
mod transcript_worker;

use std::io::{self, IsTerminal};

use anyhow::ensure;
use chrono::Local;
use tokio::sync::mpsc::{self, UnboundedSender};

use self::event_loop::{Dashboard, Ending, Environment};
use self::notifier::Notifier;
use super::invocation::Invocation;
use super::{logging, setup};
use crate::app::{Event, Keymap, Places, State};
use crate::clients::claude::environment::TASK_LIST_ADVICE;
use crate::clients::claude::settings::Installation;
use crate::config::Settings;
use crate::engine::{self, Engine, Live, LiveChanges, Mode, Output};
use crate::files::UserPath;
use crate::model::Text;
use crate::systems;
use crate::ui::{Screen, Theme};

/// Something that wakes the event loop.
enum Wake {
    Event(Box<Event>),
    /// Keys, pastes and clicks from the terminal.
    Input(input::Batch),
    Signal(signals::Received),
    /// The editor has ended, and this is the note that it left, if it had one.
    EditorClosed(anyhow::Result<Option<String>>),
    TerminalGone,
    EngineStopped,
}

/// Gives the demo's tip for each frame.
pub type DemoTips<'a> = Box<dyn FnMut(&State) -> String + 'a>;

pub fn run(invocation: &Invocation) -> anyhow::Result<()> {
    run_with_tips(invocation, None)
}

pub fn run_with_tips(invocation: &Invocation, demo_tips: Option<DemoTips>) -> anyhow::Result<()> {
    ensure_terminal()?;
    let settings = invocation.load_settings()?;
    let state = initial_state(invocation, &settings)?;
    let (sender, wakes) = mpsc::unbounded_channel();
    let live = start_engine(invocation, &settings, &state, sender.clone());
    if !invocation.read_only {
        logging::start(&invocation.folders.state);
    }
    let scope = &invocation.scope;
    let user_path = UserPath::for_tools(&scope.project, &scope.home);
    let notifier = Notifier::new(settings.notify.clone(), user_path.clone());
    let environment = Environment {
        live: &live,
        changes: live_changes(invocation, sender.clone()),
        layout: invocation.client_layout(),
        project: &scope.project,
        program: setup::own_path()?,
        user_path,
        mouse: settings.mouse,
        wakes: sender.clone(),
        demo_tips,
    };

    terminal::restore_on_panic();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let ending = runtime.block_on(async {
        let mut screen = Screen::new(theme(&settings));
        if !Installation::new(&environment.layout, &scope.project).has_task_list() {
            screen = screen.with_task_list_advice(TASK_LIST_ADVICE);
        }
        let mut dashboard = Dashboard::new(environment, state, screen, notifier)?;
        input::start(sender);
        dashboard.run(wakes).await
    });
    let has_quit = matches!(ending, Ok(Ending::Quit));
    live.stop(has_quit);
    // An editor may still be running, and must not keep the process alive.
    runtime.shutdown_background();
    ending?;
    Ok(())
}

fn initial_state(invocation: &Invocation, settings: &Settings) -> anyhow::Result<State> {
    let mut state = State::new(engine::now(), *Local::now().offset(), invocation.read_only);
    state.keymap = Keymap::new(settings)?;
    if invocation.scope.all && invocation.scope.team.is_none() {
        state.open_overview();
    }
    let client_settings = invocation.client_layout().settings();
    state.empty_pane_advice = systems::empty_pane_advice();
    state.places = Places {
        project: Text::line(&invocation.scope.project.to_string_lossy()),
        searched: systems::searched(&invocation.scope),
        settings_file: Text::line(&client_settings.to_string_lossy()),
    };
    Ok(state)
}

/// Starts the engine on a thread of its own. What it has to show or report arrives on `wakes`.
fn start_engine(
    invocation: &Invocation,
    settings: &Settings,
    state: &State,
    wakes: UnboundedSender<Wake>,
) -> Live {
    let mode = if invocation.read_only {
        Mode::Look
    } else {
        Mode::Supervise
    };
    let config = invocation.engine_config(settings);
    let engine = Engine::new(invocation.scope.clone(), config, mode);
    let listener = EngineListener(wakes);
    Live::start(engine, state.query(), move |output| {
        listener.forward(output)
    })
}

fn live_changes(invocation: &Invocation, wakes: UnboundedSender<Wake>) -> LiveChanges {
    LiveChanges::new(invocation.changes_reader(), move |reply| {
        _ = wakes.send(Wake::Event(Event::Changes(reply).into()));
    })
}

pub fn ensure_terminal() -> anyhow::Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "the dashboard needs a terminal; use `wavedeck status` in a script or a pipe"
    );
    Ok(())
}

fn theme(settings: &Settings) -> Theme {
    let variable = |name| std::env::var(name).unwrap_or_default();
    // The variable's last field is the background's colour, and 7 and 15 are the two whites.
    let is_light = matches!(variable("COLORFGBG").rsplit(';').next(), Some("7" | "15"));
    let allows_colour = variable("NO_COLOR").is_empty();
    Theme::new(settings, is_light, allows_colour)
}

/// Forwards the engine's output to the event loop. The engine's thread owns it, so it is dropped
/// when that thread ends, by a panic too, and then tells the loop.
struct EngineListener(UnboundedSender<Wake>);

impl EngineListener {
    fn forward(&self, output: Output) {
        let event = match output {
            Output::Published(published) => Event::Published(published),
            Output::Checks(reply) => Event::Checks(reply),
            Output::Visit {
                team,
                saved,
                is_open_elsewhere,
            } => Event::Visit {
                team,
                saved,
                is_open_elsewhere,
            },
            Output::Decided(decision, outcome) => Event::Decided(decision, outcome),
        };
        _ = self.0.send(Wake::Event(event.into()));
    }
}

impl Drop for EngineListener {
    fn drop(&mut self) {
        _ = self.0.send(Wake::EngineStopped);
    }
}
