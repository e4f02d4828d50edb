//! The signals that would otherwise end or stop the process with the terminal still in raw mode.

use std::io;

use rustix::process::{Signal, getpid, kill_current_process_group, kill_process};
use tokio::signal::unix::{self, SignalKind, signal};

/// A signal that has arrived.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Received {
    Terminate,
    Hangup,
    /// SIGINT or SIGQUIT, which the keyboard sends while an editor has the terminal.
    Interrupt,
    Suspend,
}

/// A listener for each signal that the dashboard handles.
pub struct Signals {
    terminate: unix::Signal,
    hangup: unix::Signal,
    interrupt: unix::Signal,
    quit: unix::Signal,
    suspend: unix::Signal,
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            quit: signal(SignalKind::quit())?,
            suspend: signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?,
        })
    }

    pub async fn next(&mut self) -> Received {
        tokio::select! {
            _ = self.terminate.recv() => Received::Terminate,
            _ = self.hangup.recv() => Received::Hangup,
            _ = self.interrupt.recv() => Received::Interrupt,
            _ = self.quit.recv() => Received::Interrupt,
            _ = self.suspend.recv() => Received::Suspend,
        }
    }

    /// Suspends the whole process group, as ctrl-z would, and returns once it has been continued.
    /// Whatever started this process must stop too, or the shell would not take over.
    pub async fn suspend_process_group(&mut self) -> io::Result<()> {
        kill_current_process_group(Signal::TSTP)?;
        self.suspend.recv().await;
        stop_until_continued();
        Ok(())
    }
}

/// Stops this process with SIGSTOP, since SIGTSTP is caught and would not stop it.
pub fn stop_until_continued() {
    _ = kill_process(getpid(), Signal::STOP);
}
