//! The real binary in a scratch home, with a cleared environment.

#![allow(dead_code, reason = "each test program uses its own part of this")]

pub mod git;
pub mod process;
pub mod pty;
pub mod session;
pub mod subagent;
pub mod team;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use self::pty::Pty;

pub const WAVEDECK: &str = env!("CARGO_BIN_EXE_wavedeck");
/// The header's words. The spaces tell them from the footer's offer to turn plan review on.
pub const REVIEW_ON: &str = "   plan review on";
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Polls until `check` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn append(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
        .write_all(content.as_bytes())
        .unwrap();
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// One field of each object in an array, as text.
pub fn column(rows: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| text(&row[field]))
        .collect()
}

/// Some fields of one object, all of which it must have.
pub fn fields(object: &Value, names: &str) -> Value {
    names
        .split(' ')
        .map(|name| {
            object
                .get(name)
                .unwrap_or_else(|| panic!("no {name} in {object}"))
                .clone()
        })
        .collect()
}

/// Every file under a folder, with its bytes, except the heartbeats that any run of the hook leaves.
pub fn snapshot(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut entries: Vec<PathBuf> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    entries.retain(|path| !path.ends_with("wavedeck/heartbeats"));
    entries.sort();
    entries
        .into_iter()
        .flat_map(|path| {
            if path.is_dir() {
                snapshot(&path)
            } else {
                vec![(path.clone(), fs::read(path).unwrap())]
            }
        })
        .collect()
}

pub fn signal(pid: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(pid.cast_signed()).unwrap(),
        signal,
    )
    .unwrap();
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self.out
    }

    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) {
        assert!(
            self.code == code && self.err.contains(cause),
            "exit {}: {}{}",
            self.code,
            self.out,
            self.err
        );
    }
}

pub struct Home {
    pub path: PathBuf,
    pub project: PathBuf,
    pub claude: PathBuf,
    /// More of the environment, for a dashboard.
    pub variables: Vec<(&'static str, String)>,
    _owned: Option<TempDir>,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        let home = Self {
            _owned: Some(folder),
            ..Self::at(&path, "project")
        };
        fs::create_dir(&home.project).unwrap();
        home
    }

    pub fn at(path: &Path, project: &str) -> Self {
        Self {
            path: path.to_owned(),
            project: path.join(project),
            claude: path.join(".claude"),
            variables: Vec::new(),
            _owned: None,
        }
    }

    pub fn bus(&self) -> PathBuf {
        self.project.join("docs/09-agents/bus/log.jsonl")
    }

    pub fn disputes(&self) -> PathBuf {
        self.project.join(".opencastle/DISPUTES.md")
    }

    pub fn configure(&self, yaml: &str) {
        write(&self.path.join(".config/wavedeck/config.yaml"), yaml);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(WAVEDECK);
        command
            .args(args)
            .env_clear()
            .env("HOME", &self.path)
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn journal_file(&self) -> PathBuf {
        self.path.join(".local/state/wavedeck/journal.sqlite3")
    }

    /// The first column of each row that the query finds in the journal.
    pub fn journal_rows(&self, query: &str) -> Vec<String> {
        let journal = rusqlite::Connection::open(self.journal_file()).unwrap();
        let mut statement = journal.prepare(query).unwrap();
        let rows = statement.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }

    pub fn teams(&self, args: &[&str]) -> Value {
        serde_json::from_str::<Value>(&self.run(&[&["status", "--json"], args].concat()).ok())
            .unwrap()["teams"]
            .take()
    }

    /// The only team.
    #[track_caller]
    pub fn status(&self) -> Value {
        let mut teams = self.teams(&[]);
        assert_eq!(teams.as_array().unwrap().len(), 1, "{teams:#}");
        teams[0].take()
    }

    /// Waits for an open request with this in its body.
    pub fn request(&self, words: &str) -> Value {
        self.request_where(words, |_| true)
    }

    /// Waits for one that can be answered.
    pub fn held(&self, words: &str) -> Value {
        self.request_where(words, |request| request["held"] == true)
    }

    fn request_where(&self, words: &str, suits: fn(&Value) -> bool) -> Value {
        eventually(&format!("a request about {words:?}"), || {
            let requests = self.teams(&[])[0]["requests"].take();
            requests
                .as_array()?
                .iter()
                .find(|request| suits(request) && request["body"].as_str().unwrap().contains(words))
                .cloned()
        })
    }

    pub fn decide(&self, request: &Value, rest: &[&str]) -> Ran {
        self.run(&[&["decide", request["id"].as_str().unwrap()], rest].concat())
    }

    pub fn log(&self, args: &[&str]) -> Value {
        let lines = self.run(&[&["log", "--json"], args].concat()).ok();
        lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .collect()
    }

    pub fn dashboard(&self, args: &[&str]) -> Pty {
        Pty::spawn(self, args, 140, 40)
    }

    /// A dashboard that has begun to supervise.
    pub fn supervise(&self) -> Pty {
        let dashboard = self.dashboard(&[]);
        dashboard.wait_for(REVIEW_ON);
        dashboard
    }
}
