//! Awkward inputs, each at one size and at ten times that, to show that cost grows no faster than input.

use std::fmt::Write;

use serde_json::json;

use crate::measure::{
    Times, figure, memory, open, silently, synthesise, timed, tour, wait_until_read,
};
use crate::support::team::{Team, now};
use crate::support::{Home, write};

/// A name with `N` for the size, the smaller size, and what makes it.
pub type Shape = (&'static str, usize, fn(&Home, usize));

const SHAPES: &[Shape] = &[
    ("Synthetic team, N tasks", 2_000, synthetic),
    ("Bus of N lines", 100_000, |home, size| {
        synthesise(&["bus", home.bus().to_str().unwrap(), &size.to_string()])
    }),
    ("Chain of N tasks", 2_000, |home, size| {
        tasks(home, size, "Step", |id| id - 1)
    }),
    ("One task blocking N", 2_000, |home, size| {
        tasks(home, size, "Step", |_| 1)
    }),
    ("N tasks in CJK", 2_000, |home, size| {
        tasks(home, size, &"장바구니 页面を作る ".repeat(8), |id| id / 2)
    }),
    ("Inbox of N MB", 5, inbox),
    ("Plan of N kB", 100, plan),
    ("100 lines of N kB", 100, |home, size| {
        write(
            &home.bus(),
            format!(
                "{}\n",
                json!({"ts": now(), "from": "api", "text": "word ".repeat(size * 200)})
            )
            .repeat(100),
        )
    }),
    ("N disputes", 500, |home, size| {
        write(
            &home.disputes(),
            repeated(size, |id| {
                format!(
                    "### DSP-{id}: Where to cache\n\n| **Status** | pending |\n\n#### Options\n\n1. Here\n2. There\n"
                )
            }),
        )
    }),
    ("OpenCastle log of N records", 20_000, castle_log),
    ("N AgileFlow stories", 2_000, stories),
    ("N cAgents sessions", 50, sessions),
    ("N Convergio tasks", 2_000, convergio),
    ("SAFe over N tasks", 2_000, safe),
    ("History of N runs", 10, history),
];

const COLUMNS: [(&str, &str); 7] = [
    ("`status --json`", "ms"),
    ("`log`", "ms"),
    ("`report`", "ms"),
    ("`history`", "ms"),
    ("Dashboard, all read", "ms"),
    ("Worst key", "ms"),
    ("Memory", "MB"),
];

pub fn all() {
    print_table(SHAPES, COLUMNS, figures);
    crate::work_shapes::all();
}

/// Each column has a heading and a unit. `SHAPE` in the environment picks rows by their names.
pub fn print_table<const N: usize>(
    shapes: &[Shape],
    columns: [(&str, &str); N],
    figures: fn(&Home) -> [f64; N],
) {
    let headings = columns.map(|(heading, _)| heading).join(" | ");
    println!("\n| Input | N | {headings} |\n|{}", "---|".repeat(N + 2));
    let only = std::env::var("SHAPE").unwrap_or_default();
    for &(name, size, make) in shapes.iter().filter(|(name, ..)| name.contains(&only)) {
        let [small, large] = [size, size * 10].map(|size| {
            let home = Home::new();
            make(&home, size);
            figures(&home)
        });
        print!("| {name} | {size} → {} |", size * 10);
        for (index, (_, unit)) in columns.iter().enumerate() {
            print!(
                " {} → {} {unit} |",
                figure(small[index]),
                figure(large[index])
            );
        }
        println!();
    }
}

/// The median of three runs. A slow command is run only once, to keep the benchmark short.
pub fn command_time(home: &Home, args: &[&str]) -> f64 {
    let once = || silently(&mut home.command(args));
    let first = once();
    if first > 250.0 {
        return first;
    }
    Times::from_iter([first, once(), once()]).median()
}

fn figures(home: &Home) -> [f64; 7] {
    let [status, log, report, history] = [
        &["status", "--json"][..],
        &["log"],
        &["report"],
        &["history"],
    ]
    .map(|args| command_time(home, args));
    let mut dashboard = None;
    let read = timed(|| wait_until_read(dashboard.insert(open(home))));
    let mut dashboard = dashboard.unwrap();
    let keys = Times::from_iter(tour(&mut dashboard, 1));
    [
        status,
        log,
        report,
        history,
        read,
        keys.worst(),
        memory(&dashboard),
    ]
}

fn repeated(size: usize, each: impl Fn(usize) -> String) -> String {
    (1..=size).fold(String::new(), |mut all, id| {
        writeln!(all, "{}", each(id)).unwrap();
        all
    })
}

fn synthetic(home: &Home, size: usize) {
    std::fs::remove_dir(&home.project).unwrap();
    synthesise(&[
        "team",
        home.path.to_str().unwrap(),
        if size > 2_000 { "huge" } else { "large" },
    ]);
    std::os::unix::fs::symlink(home.path.join("proj"), &home.project).unwrap();
}

fn tasks(home: &Home, size: usize, title: &str, blocker: fn(usize) -> usize) {
    let team = Team::new(home);
    team.task(1, title, "in_progress", Some("api"), &[]);
    for id in 2..=size {
        team.task(
            id as u32,
            &format!("{title} {id}"),
            "pending",
            Some("ui"),
            &[&blocker(id).to_string()],
        )
    }
    home.run(&["ask", "Which way?", "--from", "api"]).ok();
}

fn inbox(home: &Home, megabytes: usize) {
    let entry = |id: usize| json!({"from": "api", "text": format!("{id} {}", "some words ".repeat(84)), "timestamp": now(), "read": true});
    write(
        &Team::new(home).inbox("team-lead"),
        json!(Vec::from_iter((0..megabytes * 1000).map(entry))).to_string(),
    );
}

fn plan(home: &Home, kilobytes: usize) {
    let plan = repeated(kilobytes * 20, |id| {
        format!("- Change `src/file{id}.rs`, and **GET /item{id}**")
    });
    Team::new(home).post(
        "api",
        "team-lead",
        &json!({"type": "plan_approval_request", "requestId": "p", "planContent": plan})
            .to_string(),
    );
}

fn castle_log(home: &Home, size: usize) {
    let record = |id| {
        json!({"type": "delegation", "timestamp": now(), "agent": format!("agent-{}", id % 9), "tier": "fast", "outcome": "success"}).to_string()
    };
    write(
        &home.project.join(".opencastle/logs/events.ndjson"),
        repeated(size, record),
    );
}

fn stories(home: &Home, size: usize) {
    let story = |id: usize| {
        (
            format!("US-{id}"),
            json!({"title": "A story", "status": "ready", "owner": "AG-API", "depends_on": [format!("US-{}", id / 2)]}),
        )
    };
    write(
        &home.project.join("docs/09-agents/status.json"),
        json!({"stories": serde_json::Map::from_iter((1..=size).map(story))}).to_string(),
    );
}

fn sessions(home: &Home, size: usize) {
    for id in 0..size {
        let session = home
            .project
            .join(format!("cagents-memory/sessions/team_work_260101_{id:03}"));
        write(&session.join("status.yaml"), "phase: completed\n");
        write(
            &session.join("workflow/work_items.yaml"),
            format!(
                "work_items:\n{}",
                repeated(20, |id| format!(
                    "  - {{id: WI-{id}, title: Work, wave: {}}}",
                    id / 5
                ))
            ),
        );
    }
}

fn convergio(home: &Home, size: usize) {
    let file = home.claude.join("data/dashboard.db");
    write(&file, "");
    let rows = repeated(size, |id| {
        format!(
            "INSERT INTO tasks (id, wave_id_fk, task_id, title, status) VALUES ({}, 13, 'T9-{id}', 'Work', 'submitted');",
            id + 1000
        )
    });
    let schema = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/convergio/dashboard.sql"
    ))
    .unwrap();
    rusqlite::Connection::open(file)
        .unwrap()
        .execute_batch(&format!("{schema} BEGIN; {rows} COMMIT;"))
        .unwrap();
}

fn safe(home: &Home, size: usize) {
    tasks(home, size, "Implement", |id| id / 2);
    write(
        &home.project.join(".claude/team-config.json"),
        include_str!("../../tests/fixtures/safe/team-config.json"),
    );
}

/// One run a day, each watched by a dashboard and then cleaned away.
fn history(home: &Home, runs: usize) {
    for _ in 0..runs {
        let team = Team::new(home);
        for id in 1..=30 {
            team.task(id, "Work", "completed", Some("api"), &[]);
        }
        let mail =
            Vec::from_iter((0..200).map(
                |id| json!({"from": "api", "text": format!("Message {id}"), "timestamp": now()}),
            ));
        write(&team.inbox("team-lead"), json!(mail).to_string());
        let dashboard = open(home);
        wait_until_read(&dashboard);
        dashboard.quit();
        team.delete_folder();
    }
    std::fs::remove_dir_all(home.claude.join("tasks")).unwrap();
}
