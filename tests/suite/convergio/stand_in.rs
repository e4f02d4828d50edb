//! Another program's database, and a script that stands in for its command.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use rusqlite::Connection;

use crate::support::{Home, Ran, eventually, write};

/// A note that would end an SQL string, or be taken for a flag or a command, if it were not kept as text.
pub const AWKWARD_NOTE: &str = "--force it's \"$(touch gotcha)\"'); DROP TABLE tasks; --\n.quit";

/// Runs SQL as a program that comes and goes.
pub fn execute(database: &Path, sql: &str) {
    fs::create_dir_all(database.parent().unwrap()).unwrap();
    Connection::open(database)
        .unwrap()
        .execute_batch(sql)
        .unwrap();
}

pub fn query(database: &Path, sql: &str) -> String {
    Connection::open(database)
        .unwrap()
        .query_row(sql, [], |row| row.get(0))
        .unwrap()
}

pub fn script(path: &Path, body: &str) {
    write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

pub struct Call {
    pub home: PathBuf,
    pub folder: PathBuf,
    pub search: String,
    pub arguments: Vec<String>,
}

/// Hands its arguments to the test, and waits to be told its exit status. It needs only `sh`.
pub struct StandIn(PathBuf);

impl StandIn {
    pub fn at(home: &Home, path: &Path) -> Self {
        let holds = home.path.join("stand-in");
        fs::create_dir_all(&holds).unwrap();
        let body = r#"printf '%s\0' "$HOME" "$PWD" "$PATH" "$@" > "$desk/call"
: > "$desk/called"
until [ -e "$desk/answered" ]; do :; done
read -r status < "$desk/status"
printf '\033[0;32m[OK]\033[0m\n'
exit "$status""#;
        script(path, &format!("desk='{}'\n{body}", holds.display()));
        Self(holds)
    }

    pub fn was_called(&self) -> bool {
        self.0.join("called").exists()
    }

    /// Plays the part of the command that has been called.
    pub fn answer(&self, act: impl FnOnce(&Call) -> i32) {
        let written = fs::read_to_string(self.0.join("call")).unwrap();
        let words: Vec<String> = written.split_terminator('\0').map(str::to_owned).collect();
        let [home, folder, search, arguments @ ..] = &words[..] else {
            panic!("{words:?}")
        };
        let call = Call {
            home: home.into(),
            folder: folder.into(),
            search: search.clone(),
            arguments: arguments.into(),
        };
        write(&self.0.join("status"), format!("{}\n", act(&call)));
        write(&self.0.join("answered"), "");
    }

    /// Runs wavedeck, and plays the command's part with `act`, which gives the exit status.
    pub fn serve(&self, command: &mut Command, act: impl FnOnce(&Call) -> i32) -> Ran {
        for name in ["called", "answered"] {
            _ = fs::remove_file(self.0.join(name));
        }
        thread::scope(|scope| {
            let running = scope.spawn(|| Ran::of(command));
            eventually("a call or an exit", || {
                (self.was_called() || running.is_finished()).then_some(())
            });
            if self.was_called() {
                self.answer(act);
            }
            running.join().unwrap()
        })
    }
}
