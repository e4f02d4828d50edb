//! Awkward work to review, each at a usual size and at ten times that: the subcommands and the views
//! that show transcripts, changes, checks and recaps.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};
use wavedeck::model::Time;

use crate::measure::{Times, key_to_frame, memory, open, timed, wait_until_read};
use crate::shapes::{Shape, command_time, print_table};
use crate::support::git::Git;
use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::{Team, unique};
use crate::support::{Home, append};

const SHAPES: &[Shape] = &[
    ("Tool result of N MB", 5, long_result),
    ("Minified file of N kB", 200, minified_file),
    ("N changed files", 500, changed_files),
    ("Session of N hours", 17, long_session),
    ("N subagents", 20, subagents),
];

const COLUMNS: [(&str, &str); 14] = [
    ("`transcript`", "ms"),
    ("`changes`", "ms"),
    ("`check run`", "ms"),
    ("`review`", "ms"),
    ("`report --pr`", "ms"),
    ("`report --since`", "ms"),
    ("Dashboard, all read", "ms"),
    ("Transcript view", "ms"),
    ("Changes view", "ms"),
    ("Gate view", "ms"),
    ("Recap", "ms"),
    ("Overview", "ms"),
    ("Worst key", "ms"),
    ("Memory", "MB"),
];

/// The first file in the changes, which every shape has.
const FIRST_FILE: &str = "a/cart.js";
/// The end of `api`'s transcript. The member's row does not show it, so only the view can.
const LAST_WORDS: &str = "The very end.";

pub fn all() {
    print_table(SHAPES, COLUMNS, figures);
}

fn figures(home: &Home) -> [f64; 14] {
    let place = format!("{FIRST_FILE}:1");
    let [transcript, changes, check, review, pull_request, since] = [
        &["transcript", "api"][..],
        &["changes"],
        &["check", "run"],
        &["review", "api", "--comment", &place, "Why?"],
        &["report", "--pr"],
        &["report", "--since", "8d"],
    ]
    .map(|args| command_time(home, args));

    let mut dashboard = None;
    let read = timed(|| wait_until_read(dashboard.insert(open(home))));
    let mut dashboard = dashboard.unwrap();
    let mut keys = Vec::new();
    // The preview would have each view ready.
    dashboard.step("V");
    let mut visit = |way: &str, key: &str, shows: &str, moves: &str| {
        keys.extend(press_each(&mut dashboard, way));
        let opening = timed(|| {
            dashboard.step(key);
            dashboard.wait_for(shows);
        });
        keys.extend(press_each(&mut dashboard, moves));
        dashboard.step(ESC);
        opening
    };
    let transcript_view = visit("5Gk", "l", LAST_WORDS, "kk\x15\rjj\x04\rg\t\rjG");
    let changes_view = visit("1", "D", "@@", "jjj\x04]\t\tG\x15[g");
    let gate_view = visit("4g", ENTER, "Gate · GATE-1", "jG\x15g");
    let recap = visit("1", "u", "", "jG\x15g");
    let overview = visit("1", "0", "Overview", "jGkg");
    [
        transcript,
        changes,
        check,
        review,
        pull_request,
        since,
        read,
        transcript_view,
        changes_view,
        gate_view,
        recap,
        overview,
        Times::from_iter(keys).worst(),
        memory(&dashboard),
    ]
}

fn press_each(dashboard: &mut Pty, keys: &str) -> Vec<f64> {
    let press = |key: char| key_to_frame(dashboard, &key.to_string());
    keys.chars().map(press).collect()
}

/// Rows of a transcript as the client writes them, a step apart.
struct Rows<'a> {
    home: &'a Home,
    time: Time,
    step_millis: i64,
    text: String,
}

impl<'a> Rows<'a> {
    fn new(home: &'a Home) -> Self {
        Self {
            home,
            time: wavedeck::engine::now(),
            step_millis: 0,
            text: String::new(),
        }
    }

    fn add(&mut self, mut row: Value) {
        row["uuid"] = json!(format!("row-{}", unique()));
        row["timestamp"] = json!(self.time.rfc3339());
        row["cwd"] = json!(self.home.project);
        writeln!(self.text, "{row}").unwrap();
    }

    fn reply(&mut self, block: Value) {
        let usage = json!({"input_tokens": 4, "output_tokens": 90});
        let id = format!("msg_{}", unique());
        let message = json!({"id": id, "model": "sonnet", "content": [block], "usage": usage});
        self.add(json!({"type": "assistant", "message": message}));
    }

    fn say(&mut self, words: &str) {
        self.reply(json!({"type": "text", "text": words}));
    }

    fn call(&mut self, tool: &str, input: Value, output: &str, data: Value) {
        let id = format!("toolu_{}", unique());
        self.reply(json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        self.add(json!({"type": "user", "message": {"content": [result]}, "toolUseResult": data}));
        self.time.0 += self.step_millis;
    }

    fn run(&mut self, command: &str, output: &str) {
        self.call("Bash", json!({"command": command}), output, json!({}));
    }

    /// Records the change of a file's first line.
    fn edit(&mut self, file: &str, old: &str, new: &str) {
        let path = self.home.project.join(file);
        let lines = [format!("-{old}"), format!("+{new}")];
        let hunk = json!({"oldStart": 1, "newStart": 1, "lines": lines});
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        let data = json!({"filePath": path, "structuredPatch": [hunk]});
        self.call("Edit", input, "The file has been updated.", data);
    }

    /// A round of ordinary work on one file, which takes two steps.
    fn work_on(&mut self, file: usize) {
        self.say(&format!(
            "Next I change **file {file}**, and run the tests."
        ));
        self.edit(&file_name(file), OLD_LINE, NEW_LINE);
        self.run("npm test", &"  ok \"cart\" adds a code\n".repeat(80));
    }

    fn append_to(self, transcript: &Path) {
        append(transcript, &self.text);
    }
}

const OLD_LINE: &str = "export const total = sum(cart);";
const NEW_LINE: &str = "export const total = sum(cart) - discount(cart);";

fn file_name(number: usize) -> String {
    format!("src/{}/file{number}.js", number / 50)
}

/// A team with a task, a gate and a check, in a repository where `files` have changed, and so has
/// the only line of the first file.
fn project<'a>(home: &'a Home, files: usize, first_file: [&str; 2]) -> Team<'a> {
    let git = Git::init(&home.project);
    let write_files = |first: &str, line: &str| {
        git.write(FIRST_FILE, format!("{first}\n"));
        for number in 0..files {
            let rest = format!("const same = {number};\n").repeat(60);
            git.write(&file_name(number), format!("{line}\n{rest}"));
        }
    };
    write_files(first_file[0], OLD_LINE);
    git.commit_at("2001-01-01T00:00:00Z");
    git.run(&["repack", "-adq"]);
    write_files(first_file[1], NEW_LINE);

    let team = Team::new(home);
    team.task(1, "Discounts", "in_progress", Some("api"), &[]);
    team.task(2, "GATE-1: Review", "pending", None, &["1"]);
    home.run(&["check", "add", "test", "true"]).ok();
    team
}

fn usual_project(home: &Home, files: usize) -> Team<'_> {
    project(home, files, [OLD_LINE, NEW_LINE])
}

/// Ends the rows, and makes them `api`'s transcript.
fn finish(team: &Team, mut rows: Rows) {
    rows.say(&format!("Done.\n\n{LAST_WORDS}"));
    rows.append_to(&team.transcript("api"));
}

fn long_result(home: &Home, megabytes: usize) {
    let line = "a \"line\" of the log\n";
    let mut rows = Rows::new(home);
    rows.work_on(0);
    rows.run("cat log", &line.repeat((megabytes << 20) / line.len()));
    finish(&usual_project(home, 1), rows);
}

fn minified_file(home: &Home, kilobytes: usize) {
    let bundle = |name: &str| -> String {
        let function =
            |number| format!("function {name}{number:05}(a,b){{return a+b*{number:05}}}");
        (0..kilobytes * 1000 / 40).map(function).collect()
    };
    let (old, new) = (bundle("f"), bundle("g"));
    let mut rows = Rows::new(home);
    rows.edit(FIRST_FILE, &old, &new);
    finish(&project(home, 1, [&old, &new]), rows);
}

fn changed_files(home: &Home, files: usize) {
    let team = usual_project(home, files);
    let mut rows = Rows::new(home);
    for number in 0..files {
        rows.edit(&file_name(number), OLD_LINE, NEW_LINE);
    }
    finish(&team, rows);
}

/// A round of work each minute, and a task each quarter of an hour.
fn long_session(home: &Home, hours: usize) {
    const FILES: usize = 200;
    let team = usual_project(home, FILES);
    let mut rows = Rows::new(home);
    rows.time.0 -= hours as i64 * 3_600_000;
    rows.step_millis = 28_000;
    team.edit_config(|config| config["createdAt"] = json!(rows.time.0));
    for task in 3..3 + hours as u32 * 4 {
        let update = |status| json!({"taskId": task.to_string(), "status": status});
        let message = format!(
            "<teammate-message teammate_id=\"team-lead\">\nTake #{task}.\n</teammate-message>"
        );
        rows.add(json!({"type": "user", "message": {"content": message}}));
        rows.call("TaskUpdate", update("in_progress"), "Updated", json!({}));
        for round in 0..15 {
            rows.work_on((task as usize * 7 + round) % FILES);
        }
        rows.call("TaskUpdate", update("completed"), "Updated", json!({}));
        team.task(task, "A piece of work", "completed", Some("api"), &[]);
    }
    finish(&team, rows);
}

/// A tenth of them are still at work.
fn subagents(home: &Home, count: usize) {
    let team = usual_project(home, count);
    for number in 0..count {
        let subagent = team.subagent(&format!("a{number:016x}"), "Survey the cart", None);
        let mut rows = Rows::new(home);
        for _ in 0..30 {
            rows.work_on(number);
        }
        rows.append_to(&subagent.transcript);
        if number % 10 != 0 {
            subagent.say("Nothing is amiss.");
            subagent.set_finished(true);
        }
    }
    finish(&team, Rows::new(home));
}
