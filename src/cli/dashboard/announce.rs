//! Getting a person's attention: the bell, the desktop, the window's title, and a command of theirs.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::{Arc, mpsc};

use super::output;
use crate::cli::json;
use crate::config::{Desktop, Notify};
use crate::files::UserPath;
use crate::model::{Request, Team, Text};

/// A notification is read at a glance.
const LONGEST: usize = 160;

pub struct Announcer {
    settings: Notify,
    in_tmux: bool,
    title: String,
    /// The user's command is run for one request at a time, off this thread.
    command: Option<mpsc::Sender<String>>,
}

impl Announcer {
    pub fn new(settings: Notify, path: UserPath) -> Self {
        let words = shlex::split(&settings.command).unwrap_or_default();
        let mut command = None;
        if !words.is_empty() {
            let (sender, requests) = mpsc::channel::<String>();
            std::thread::spawn(move || {
                for request in requests {
                    if let Err(error) = run(&path, &words, &request) {
                        tracing::warn!("notify.command: {error}");
                    }
                }
            });
            command = Some(sender);
        }
        Self {
            settings,
            in_tmux: std::env::var_os("TMUX").is_some(),
            title: String::new(),
            command,
        }
    }

    /// Runs the user's command once for each new request.
    pub fn run_command(&self, news: &[(Arc<Team>, Arc<Request>)]) -> io::Result<()> {
        if let Some(command) = &self.command {
            for (team, request) in news {
                _ = command.send(serde_json::to_string(&json::Announced::of(team, request))?);
            }
        }
        Ok(())
    }

    /// Rings the bell, and asks the terminal for one desktop notification.
    pub fn alert_terminal(&self, news: &[(Arc<Team>, Arc<Request>)]) {
        let Some(((team, first), rest)) = news.split_first() else {
            return;
        };
        let mut sequence = self.desktop_sequence(&summary(team, first, rest.len()));
        if self.settings.bell {
            sequence.push('\x07');
        }
        output::send(sequence.into_bytes());
    }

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
fn summary(team: &Team, request: &Request, others: usize) -> String {
    let mut text = format!("{}: {}", team.name, request.kind.name());
    if let Some(from) = &request.from {
        text += &format!(" from {from}");
    }
    if others > 0 {
        text += &format!(" (and {others} more)");
    }
    // A semicolon would end the text early, and one after a leading number would make it a command.
    let mut text = Text::line(&format!("{text}: {}", request.title)).replace(';', ",");
    text.truncate(text.floor_char_boundary(LONGEST));
    text
}

fn run(path: &UserPath, words: &[String], request: &str) -> io::Result<()> {
    let mut child = path
        .command(&words[0])
        .args(&words[1..])
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    // It need not read it.
    _ = child
        .stdin
        .take()
        .map(|mut input| writeln!(input, "{request}"));
    child.wait().map(drop)
}
