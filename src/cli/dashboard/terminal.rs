//! The one guard that gives the terminal back, however the dashboard ends.

use std::backtrace::Backtrace;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::cursor::Show;
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{
    BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{execute, queue};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use super::output::{self, TerminalWriter};
use crate::model::Text;

/// Buttons and the wheel only. crossterm's own command also reports every movement.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

/// A terminal that has stopped reading must not keep the process from ending.
const LONGEST_RESTORE: Duration = Duration::from_secs(2);

/// A panic gives the terminal back from any thread, ahead of the guard.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Raw mode and the alternate screen, until it is dropped.
///
/// ratatui's own drop prints when the terminal has gone, and printing then panics.
pub struct Terminal(ManuallyDrop<ratatui::Terminal<CrosstermBackend<TerminalWriter>>>);

impl Terminal {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let backend = CrosstermBackend::new(TerminalWriter::default());
        let terminal = Self(ManuallyDrop::new(ratatui::Terminal::new(backend)?));
        enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        let mut writer = TerminalWriter::default();
        execute!(
            writer,
            Print(SAVE_TITLE),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste,
            Print(if mouse { MOUSE_ON } else { "" })
        )?;
        Ok(terminal)
    }

    pub fn draw<T: Default>(&mut self, draw: impl FnOnce(&mut Frame) -> T) -> io::Result<T> {
        let mut drawn = T::default();
        // A frame would be drawn over the report of the panic.
        if !IS_TAKEN.load(Ordering::SeqCst) {
            return Ok(drawn);
        }
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(|frame| drawn = draw(frame))?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate)?;
        Ok(drawn)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Before the panic is reported, so that the report can be read. It may quote an agent's text.
pub fn restore_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        let report = Text::new(&panic.to_string());
        tracing::error!("{report}\n{}", Backtrace::capture());
        restore();
        _ = writeln!(io::stderr(), "wavedeck: {report}");
    }));
}

fn restore() {
    if !IS_TAKEN.swap(false, Ordering::SeqCst) {
        return;
    }
    let mut writer = TerminalWriter::default();
    _ = execute!(
        writer,
        EndSynchronizedUpdate,
        Print(MOUSE_OFF),
        DisableBracketedPaste,
        LeaveAlternateScreen,
        Show,
        Print(RESTORE_TITLE)
    );
    output::wait_until_written(LONGEST_RESTORE);
    _ = disable_raw_mode();
}
