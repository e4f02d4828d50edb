//! Getting a person's attention: the bell, the desktop, the window's title, and a command of theirs.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::{Arc, mpsc};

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
        let words = shlex::split(&settings.command).filter(|words| !words.is_empty());
        let command = words.map(|words| {
            let (sender, requests) = mpsc::channel::<String>();
            let run = move |request: String| {
                _ = run(&path, &words, &request)
                    .inspect_err(|error| tracing::warn!("notify.command: {error}"))
            };
            std::thread::spawn(move || requests.into_iter().for_each(run));
            sender
        });
        Self {
            settings,
            in_tmux: std::env::var_os("TMUX").is_some(),
            title: String::new(),
            command,
        }
    }

    pub fn announce(&self, news: &[(Arc<Team>, Arc<Request>)]) -> io::Result<()> {
        for ((team, request), command) in news.iter().zip(self.command.iter().cycle()) {
            _ = command.send(serde_json::to_string(&json::Announced::of(team, request))?);
        }
        let Some(((team, first), rest)) = news.split_first() else {
            return Ok(());
        };
        let from = first
            .from
            .as_ref()
            .map(|from| format!(" from {from}"))
            .unwrap_or_default();
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(" (and {} more)", rest.len())
        };
        // A semicolon would end the text early, and one after a leading number would make it a command.
        let text = Text::line(&format!(
            "{}: {}{from}{more}: {}",
            team.name,
            first.kind.name(),
            first.title
        ))
        .replace(';', ",");
        let text = &text[..text.floor_char_boundary(LONGEST)];
        let desktop = match self.settings.desktop {
            Desktop::Osc9 => format!("\x1b]9;wavedeck, {text}\x1b\\"),
            Desktop::Osc777 => format!("\x1b]777;notify;wavedeck;{text}\x1b\\"),
            Desktop::Off => String::new(),
        };
        let desktop = if self.in_tmux && !desktop.is_empty() {
            format!("\x1bPtmux;{}\x1b\\", desktop.replace('\x1b', "\x1b\x1b"))
        } else {
            desktop
        };
        write!(
            io::stdout(),
            "{desktop}{}",
            if self.settings.bell { "\x07" } else { "" }
        )
    }

    /// The next frame flushes it.
    pub fn set_title(&mut self, title: String) -> io::Result<()> {
        if self.settings.title && title != self.title {
            write!(io::stdout(), "\x1b]2;{title}\x1b\\")?;
            self.title = title;
        }
        Ok(())
    }

    /// Giving the terminal back restores its old title.
    pub fn forget_title(&mut self) {
        self.title.clear();
    }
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
