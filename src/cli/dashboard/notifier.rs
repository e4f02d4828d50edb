//! Getting a person's attention: the bell, the desktop, the window's title, and a command of theirs.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::{Arc, mpsc};

use super::output;
use crate::cli::json;
use crate::config::{Desktop, Notify};
use crate::files::UserPath;
use crate::model::{Alert, Request, Team, Text};

/// The most bytes in a desktop notification, which is read at a glance.
const MAX_TEXT_LENGTH: usize = 160;

/// Tells the person of new requests, in each way that the settings ask for.
pub struct Notifier {
    settings: Notify,
    in_tmux: bool,
    /// The window title that was last sent.
    title: String,
    /// Takes each request, as JSON, to the thread that runs the user's command.
    command: Option<mpsc::Sender<String>>,
}

impl Notifier {
    pub fn new(settings: Notify, path: UserPath) -> Self {
        Self {
            in_tmux: std::env::var_os("TMUX").is_some(),
            title: String::new(),
            command: start_command_thread(&settings.command, path),
            settings,
        }
    }

    /// Runs the user's command once for each new request.
    pub fn run_command(&self, requests: &[(Arc<Team>, Arc<Request>)]) -> io::Result<()> {
        if let Some(command) = &self.command {
            for (team, request) in requests {
                _ = command.send(serde_json::to_string(&json::NotificationJson::new(
                    team, request,
                ))?);
            }
        }
        Ok(())
    }

    pub fn run_command_for_alert(&self, team: &Team, alert: &Alert) -> io::Result<()> {
        if let Some(command) = &self.command {
            let json = json::NotificationJson::of_alert(team, alert);
            _ = command.send(serde_json::to_string(&json)?);
        }
        Ok(())
    }

    /// Gives one notification for requests that came together.
    pub fn alert_terminal(&self, requests: &[(Arc<Team>, Arc<Request>)]) {
        let Some(((team, first), rest)) = requests.split_first() else {
            return;
        };
        self.ring(&notification_text(team, first, rest.len()));
    }

    /// Rings the bell, and asks the terminal for a desktop notification.
    pub fn ring(&self, text: &str) {
        // A semicolon would end the text early, and one after a leading number would make it a command.
        let mut text = Text::line(text).replace(';', ",");
        text.truncate(text.floor_char_boundary(MAX_TEXT_LENGTH));
        let mut sequence = self.desktop_sequence(&text);
        if self.settings.bell {
            sequence.push('\x07');
        }
        output::send(sequence.into_bytes());
    }

    /// The escape sequence for a desktop notification. tmux passes it on only if it is wrapped.
    fn desktop_sequence(&self, text: &str) -> String {
        let sequence = match self.settings.desktop {
            Desktop::Osc9 => format!("\x1b]9;wavedeck, {text}\x1b\\"),
            Desktop::Osc777 => format!("\x1b]777;notify;wavedeck;{text}\x1b\\"),
            Desktop::Off => return String::new(),
        };
        if self.in_tmux {
            format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b"))
        } else {
            sequence
        }
    }

    pub fn set_title(&mut self, title: String) {
        if self.settings.title && title != self.title {
            output::send(format!("\x1b]2;{title}\x1b\\").into_bytes());
            self.title = title;
        }
    }

    /// Giving the terminal back restores its old title, so the next one must be sent again.
    pub fn forget_title(&mut self) {
        self.title.clear();
    }
}

/// A notification's text: the first new request, and how many came with it.
fn notification_text(team: &Team, request: &Request, others: usize) -> String {
    let mut text = format!("{}: {}", team.purpose(), request.kind.name());
    if let Some(from) = &request.from {
        text += &format!(" from {from}");
    }
    if others > 0 {
        text += &format!(" (and {others} more)");
    }
    format!("{text}: {}", request.title)
}

/// Runs the command in `words` with the request on its standard input, and waits for it.
fn run_once(path: &UserPath, words: &[String], request: &str) -> io::Result<()> {
    let mut child = path
        .command(&words[0])
        .args(&words[1..])
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // The command may exit without reading its input, and that is no fault.
        _ = writeln!(input, "{request}");
    }
    child.wait()?;
    Ok(())
}

/// Starts the thread that runs the user's command, one request at a time. `None` if there is no command.
fn start_command_thread(command: &str, path: UserPath) -> Option<mpsc::Sender<String>> {
    let words = shlex::split(command)?;
    if words.is_empty() {
        return None;
    }
    let (sender, requests) = mpsc::channel::<String>();
    std::thread::spawn(move || {
        for request in requests {
            if let Err(error) = run_once(&path, &words, &request) {
                tracing::warn!("notify.command: {error}");
            }
        }
    });
    Some(sender)
}
