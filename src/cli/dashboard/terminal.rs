//! The one guard that gives the terminal back, however the dashboard ends.

use std::backtrace::Backtrace;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, PoisonError};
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

/// Turns on reports of the buttons and the wheel. crossterm's own command adds every movement.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

/// A terminal that has stopped reading must not keep the process from ending.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether the terminal still has to be restored. A panic on any thread restores it before the
/// guard is dropped.
static IS_TAKEN: Mutex<bool> = Mutex::new(false);

fn is_taken() -> MutexGuard<'static, bool> {
    IS_TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes only while the terminal is taken. Another thread can panic in the middle of a frame, and
/// the rest of that frame would be drawn over the report, and hide the cursor again.
#[derive(Default)]
struct FrameWriter(Vec<u8>);

impl Write for FrameWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.0);
        // The lock is kept until the bytes are queued, so that none follow those that restore.
        let is_taken = is_taken();
        if *is_taken {
            output::send(bytes);
        }
        Ok(())
    }
}

/// Keeps the terminal in raw mode and on the alternate screen until it is dropped.
///
/// ratatui's terminal is never dropped. If the real one has closed, its drop prints an error, and
/// that print panics.
pub struct Terminal(ManuallyDrop<ratatui::Terminal<CrosstermBackend<FrameWriter>>>);

impl Terminal {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let backend = CrosstermBackend::new(FrameWriter::default());
        let terminal = Self(ManuallyDrop::new(ratatui::Terminal::new(backend)?));
        enable_raw_mode()?;
        *is_taken() = true;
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

/// Makes a panic restore the terminal first, so that its report can be read. The report is cleaned,
/// because it may quote an agent's text.
pub fn restore_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        let report = Text::new(&panic.to_string());
        tracing::error!("{report}\n{}", Backtrace::capture());
        restore();
        _ = writeln!(io::stderr(), "wavedeck: {report}");
    }));
}

fn restore() {
    let was_taken = std::mem::replace(&mut *is_taken(), false);
    if !was_taken {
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
    output::wait_until_written(RESTORE_TIMEOUT);
    _ = disable_raw_mode();
}
