//! Many sessions: old ones on disk, finished subagents, and live ones under `--all`.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;
use wavedeck::clients::claude::Layout;

use crate::measure::{Times, change, idle_cpu, key_to_frame, open, row, silently, wait_until_read};
use crate::support::pty::Pty;
use crate::support::session::Session;
use crate::support::team::Team;
use crate::support::{Home, write};

pub fn all() {
    for count in [1_000, 10_000] {
        old_sessions(count);
    }
    finished_subagents();
    live_sessions();
}

/// Each leaves a transcript and a folder for its tasks. All are of one project, which costs the most.
fn old_sessions(count: u32) {
    let home = Home::new();
    let layout = Layout(home.claude.clone());
    let last_week = SystemTime::now() - Duration::from_secs(7 * 24 * 60 * 60);
    let prompt =
        json!({"type": "user", "cwd": home.project, "message": {"content": "Fix the cart"}});
    for number in 0..count {
        fs::create_dir_all(layout.task_list(&format!("session-{number:08x}"))).unwrap();
        let name = format!("{number:08x}-0000-4000-8000-000000000000.jsonl");
        let transcript = layout.transcripts(&home.project).join(name);
        write(&transcript, format!("{prompt}\n"));
        File::open(transcript)
            .unwrap()
            .set_modified(last_week)
            .unwrap();
    }
    let measure = |place: &str, folder: &Path| {
        let once = |_| silently(home.command(&["status", "--short"]).current_dir(folder));
        let name = format!("{count} old sessions: `status --short` {place}");
        row(&name, Times::of(11, once).median(), "ms", Some(30.0));
    };
    measure("in their project", &home.project);
    measure("in the home folder", &home.path);
    let once = |_| silently(&mut home.command(&["status", "--json"]));
    let name = format!("{count} old sessions: `status --json`, which seeks an ended team");
    row(&name, Times::of(11, once).median(), "ms", None);
    let _team = Team::new(&home);
    measure("beside a live team", &home.project);
}

fn finished_subagents() {
    const CALLS: usize = 100;
    let home = Home::new();
    let team = Team::new(&home);
    for number in 0..1_000 {
        let subagent = team.subagent(&format!("a{number:016x}"), "Survey the cart", None);
        subagent.say("Nothing is amiss.");
        subagent.set_finished(true);
    }
    let dashboard = open(&home);
    dashboard.wait_for("1000 finished");
    wait_until_read(&dashboard);
    // The subagents themselves are recorded once, by the first rescan.
    crate::support::eventually("their record", || {
        let query = "SELECT id FROM subagents";
        (home.journal_file().exists() && home.journal_rows(query).len() == 1_000).then_some(())
    });

    let written_before = bytes_written(&dashboard);
    let drawn_before = dashboard.bytes().len();
    let times = Times::of(CALLS, |number| {
        let id = json!(format!("toolu_lead{number}"));
        let input = json!({"pattern": format!("word{number}.")});
        let taken = change(&dashboard, &format!("word{number}."), || {
            team.begin_call("team-lead", &id, "Grep", &input);
        });
        let result = json!({"content": [{"type": "tool_result", "tool_use_id": id}]});
        team.transcribe("team-lead", "user", &result);
        taken
    });
    let name = "A tool call by a lead with 1,000 finished subagents";
    row(
        &format!("{name}: to screen"),
        times.median(),
        "ms",
        Some(2.0),
    );
    let drawn = dashboard.bytes().len() - drawn_before;
    let to_files = (bytes_written(&dashboard) - written_before).saturating_sub(drawn);
    let each = to_files as f64 / CALLS as f64 / 1e3;
    row(&format!("{name}: journal written"), each, "kB", Some(8.0));
}

/// All that the process has written, to its terminal too.
fn bytes_written(dashboard: &Pty) -> usize {
    let counts = fs::read_to_string(format!("/proc/{}/io", dashboard.pid())).unwrap();
    let written = counts.lines().find_map(|line| line.strip_prefix("wchar: "));
    written.unwrap().parse().unwrap()
}

fn live_sessions() {
    let home = Home::new();
    home.run(&["setup", "--yes"]).ok();
    let mut sessions = Vec::new();
    for number in 0..50 {
        let project = home.path.join(format!("shop{:02}", number / 2));
        fs::create_dir_all(&project).unwrap();
        let session = Session::new(&home, &project, "Fix the cart");
        session.task(1, "Find the bug", "pending");
        session.subagent("a1111", "Survey the cart").say("Done.");
        session.set(&json!({"status": "idle"}));
        sessions.push(session);
    }
    let mut dashboard = Pty::spawn(&home, &["--all"], 160, 45);
    dashboard.wait_for("50 sessions");
    wait_until_read(&dashboard);
    row(
        "50 live sessions under `--all`: idle CPU",
        idle_cpu(&dashboard),
        "%",
        Some(0.3),
    );
    let keys = Times::of(100, |_| key_to_frame(&mut dashboard, "j"));
    row(
        "50 live sessions under `--all`: key to frame in the overview, p99",
        keys.p99(),
        "ms",
        Some(10.0),
    );
}
