//! The large team: 30 members, 2,000 tasks and 20,000 messages.

use std::fs;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::measure::{
    Times, change, idle_cpu, launch, memory, open, row, silently, synthetic_team, timed, tour,
    wait_until_read,
};
use crate::support::pty::Pty;
use crate::support::team::now;
use crate::support::{Home, read_json, snapshot, write};

const FIRST_TASK: &str = "step 801";

fn cat(home: &Home) -> f64 {
    let files: Vec<_> = snapshot(&home.claude)
        .into_iter()
        .map(|(path, _)| path)
        .collect();
    Times::of(21, |_| silently(Command::new("cat").args(&files))).median()
}

pub fn large() {
    let (_scratch, home) = synthetic_team("large");
    let floor = row("Large team: `cat` of its files", cat(&home), "ms", None);
    row(
        "Large team: launch to tasks on screen",
        Times::of(21, |_| launch(&home, FIRST_TASK)).median(),
        "ms",
        Some(floor * 0.75),
    );
    row(
        "Large team: launch to every alert on screen",
        Times::of(21, |_| launch(&home, "dev-01 has been quiet")).median(),
        "ms",
        None,
    );
    row(
        "Large team: `status --json`",
        Times::of(11, |_| silently(&mut home.command(&["status", "--json"]))).median(),
        "ms",
        None,
    );

    // With nothing recorded yet, which costs the most.
    fs::remove_dir_all(home.path.join(".local")).unwrap();
    let mut dashboard = open(&home);
    wait_until_read(&dashboard);
    row("Large team: idle CPU", idle_cpu(&dashboard), "%", Some(0.2));
    row(
        "Large team: memory, all messages searchable",
        memory(&dashboard),
        "MB",
        Some(16.0),
    );

    for (file, times) in changes(&home, &dashboard, 802, "team-lead") {
        row(
            &format!("Large team: change to {file} to screen, median"),
            times.median(),
            "ms",
            Some(15.0),
        );
        row(
            &format!("Large team: change to {file} to screen, worst"),
            times.worst(),
            "ms",
            Some(50.0),
        );
    }
    row(
        "Large team: key to frame in every view, p99",
        Times::from_iter(tour(&mut dashboard, 10)).p99(),
        "ms",
        Some(10.0),
    );
    row(
        "Large team: memory, after all that",
        memory(&dashboard),
        "MB",
        Some(16.0),
    );
}

/// The task must be on screen.
fn changes(home: &Home, dashboard: &Pty, task: u32, inbox: &str) -> [(String, Times); 3] {
    let task_file = home.claude.join(format!("tasks/alpha/{task}.json"));
    let mut task = read_json(&task_file);
    let mut rename = |subject: String, blocker: usize| {
        task["subject"] = json!(subject);
        task["blockedBy"] = json!([blocker.to_string()]);
        change(dashboard, &subject, || {
            fs::write(&task_file, task.to_string()).unwrap()
        })
    };
    let tasks = Times::of(40, |run| rename(format!("Renamed {run}."), 1));
    // Like a new task, this has the whole graph laid out again.
    let blockers = Times::of(40, |run| rename(format!("Moved {run}."), 2 + run));
    let (inbox, staged) = (
        home.claude
            .join(format!("teams/alpha/inboxes/{inbox}.json")),
        home.path.join("staged"),
    );
    let name = format!("an inbox of {} kB", inbox.metadata().unwrap().len() / 1000);
    let mut entries = read_json(&inbox);
    let inboxes = Times::of(40, |run| {
        let text = format!("Message {run}.");
        entries
            .as_array_mut()
            .unwrap()
            .push(json!({"from": "dev-05", "text": text, "timestamp": now(), "read": false}));
        fs::write(&staged, format!("{entries:#}")).unwrap();
        change(dashboard, &text, || fs::rename(&staged, &inbox).unwrap())
    });
    [
        ("a task's file".to_owned(), tasks),
        ("a task's blockers".to_owned(), blockers),
        (name, inboxes),
    ]
}

/// Ten times the tasks and messages, to show what one change costs there.
pub fn huge() {
    let (_scratch, home) = synthetic_team("huge");
    let dashboard = open(&home);
    wait_until_read(&dashboard);
    row(
        "Ten times the large team: idle CPU",
        idle_cpu(&dashboard),
        "%",
        None,
    );
    let changes = changes(&home, &dashboard, 8002, "dev-02");
    for ((file, times), target) in changes.into_iter().zip([Some(15.0), None, None]) {
        row(
            &format!("Ten times the large team: change to {file} to screen, median"),
            times.median(),
            "ms",
            target,
        );
    }
}

/// The large team again, beside much that has to be read or passed over.
pub fn crowded() {
    let (_scratch, home) = synthetic_team("large");
    let floor = cat(&home);
    for old in 0..500 {
        let (name, project) = (
            format!("old-{old}"),
            if old % 10 == 0 {
                home.project.clone()
            } else {
                home.path.join(format!("other-{old}"))
            },
        );
        let members =
            ["team-lead", "one", "two"].map(|member| json!({"name": member, "cwd": project}));
        write(
            &home.claude.join(format!("teams/{name}/config.json")),
            json!({"name": name, "createdAt": 1_760_000_000 + old, "members": members}).to_string(),
        );
        let mail = vec![
            json!({"from": "one", "text": "Done.", "timestamp": "2025-10-09T10:00:00Z", "read": true});
            20
        ];
        write(
            &home
                .claude
                .join(format!("teams/{name}/inboxes/team-lead.json")),
            json!(mail).to_string(),
        );
        for id in 1..=20 {
            write(
                &home.claude.join(format!("tasks/{name}/{id}.json")),
                r#"{"subject": "Old work", "status": "completed"}"#,
            )
        }
        for root in ["teams", "tasks"] {
            let folder = fs::File::open(home.claude.join(root).join(&name)).unwrap();
            folder
                .set_modified(UNIX_EPOCH + Duration::from_secs(1_760_000_000 + old))
                .unwrap();
        }
    }
    let folder = wavedeck::clients::claude::Layout(home.claude.clone()).transcripts(&home.project);
    for member in 1..30 {
        let row = |kind, message| json!({"type": kind, "timestamp": now(), "cwd": home.project, "teamName": "alpha", "agentName": format!("dev-{member:02}"), "message": message});
        let call = row(
            "assistant",
            json!({"usage": {"output_tokens": 100}, "content": [{"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "a.rs"}}]}),
        );
        let result = row(
            "user",
            json!({"content": [{"type": "tool_result", "tool_use_id": "t", "content": "let x = \"y\";\n".repeat(250)}]}),
        );
        let pair = format!("{call}\n{result}\n");
        write(
            &folder.join(format!("member-{member}.jsonl")),
            pair.repeat((1 << 30) / 29 / pair.len()),
        );
    }
    // Writing all that to the disk would otherwise go on beside the launches.
    rustix::fs::sync();
    let name = "With 1 GB of transcripts and 500 old teams";
    row(
        &format!("{name}: launch to tasks on screen"),
        Times::of(11, |_| launch(&home, FIRST_TASK)).median(),
        "ms",
        Some(floor),
    );
    let dashboard = open(&home);
    let filled = timed(|| {
        dashboard.wait_for_line(&["reading… ", "%"]);
        wait_until_read(&dashboard);
    });
    row(
        &format!("{name}: totals filled in, with progress shown"),
        filled,
        "ms",
        None,
    );
    row(
        &format!("{name}: idle CPU"),
        idle_cpu(&dashboard),
        "%",
        None,
    );
    row(&format!("{name}: memory"), memory(&dashboard), "MB", None);
}
