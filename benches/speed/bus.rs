//! The large bus, 1,000,000 lines, in wavedeck and in lnav.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::measure::{
    Times, change, idle_cpu, key_to_frame, launch, memory, open, row, silently, synthesise, timed,
    tour, wait_until_read,
};
use crate::support::pty::{self, ENTER, ESC, Pty};
use crate::support::team::now;
use crate::support::{Home, append, write};

fn say(home: &Home, text: &str) {
    append(
        &home.bus(),
        &format!("{}\n", json!({"ts": now(), "from": "dev-01", "text": text})),
    );
}

fn appends(home: &Home, viewer: &Pty, runs: usize) -> f64 {
    Times::of(runs, |run| {
        let text = format!("Appended {run} for {}.", viewer.pid());
        change(viewer, &text, || say(home, &text))
    })
    .median()
}

/// Its launch, an append and its memory. It is told which fields are the time and the body.
fn lnav(home: &Home) -> [f64; 3] {
    let format = json!({"$schema": "https://lnav.org/schemas/format-v1.schema.json", "bus": {
        "json": true, "file-pattern": "log\\.jsonl", "timestamp-field": "ts", "body-field": "text",
        "line-format": [{"field": "ts"}, " ", {"field": "text"}], "hide-extra": true,
    }});
    write(
        &home.path.join(".lnav/formats/installed/bus.json"),
        format.to_string(),
    );
    let lnav = || {
        let mut command = pty::command(home, "lnav", &[home.bus().to_str().unwrap()]);
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    };
    let start = || Pty::start(lnav(), 160, 45);
    let launch = Times::of(3, |_| {
        let mut viewer = None;
        timed(|| _ = viewer.insert(start()).wait_for("LASTLINE"))
    });
    let viewer = start();
    viewer.wait_for("LASTLINE");
    [
        row(
            "lnav on the large bus: launch to the newest line",
            launch.median(),
            "ms",
            None,
        ),
        row(
            "lnav: append to screen",
            appends(home, &viewer, 9),
            "ms",
            None,
        ),
        row("lnav: memory", memory(&viewer), "MB", None),
    ]
}

pub fn large() {
    let home = Home::new();
    synthesise(&["bus", home.bus().to_str().unwrap()]);
    row(
        "Large bus: `cat`",
        Times::of(5, |_| silently(Command::new("cat").arg(home.bus()))).median(),
        "ms",
        None,
    );
    let [their_launch, their_append, their_memory] = lnav(&home);
    say(&home, "NEWEST");
    row(
        "Large bus: launch to the newest line on screen",
        Times::of(11, |_| launch(&home, "NEWEST")).median(),
        "ms",
        Some(their_launch / 20.0),
    );
    let status = Times::of(7, |_| silently(&mut home.command(&["status", "--json"])));
    row(
        "Large bus: whole board (`status --json`)",
        status.median(),
        "ms",
        Some(their_launch / 3.0),
    );

    let mut dashboard = open(&home);
    wait_until_read(&dashboard);
    row("Large bus: idle CPU", idle_cpu(&dashboard), "%", None);
    row(
        "Large bus: append to screen",
        appends(&home, &dashboard, 60),
        "ms",
        Some(their_append / 10.0),
    );
    dashboard.press("6");
    for (words, query, last_match) in [
        ("a word on one line", "lastline", "LASTLINE"),
        ("a word on a third of the lines", "migration", "migration"),
    ] {
        let search = Times::of(7, |_| {
            let taken = timed(|| {
                dashboard.press(&format!("/{query}{ENTER}"));
                dashboard.wait_until("the matches", |screen| {
                    screen.contains(last_match)
                        && !screen.contains("Appended")
                        && !screen.contains("searching")
                });
            });
            dashboard.press(ESC);
            dashboard.wait_for("Appended");
            taken
        });
        row(
            &format!("Large bus: search of every line for {words}"),
            search.median(),
            "ms",
            Some(150.0),
        );
    }
    let typing = Times::from_iter(
        "/the handler into its own module"
            .split("")
            .filter(|key| !key.is_empty())
            .map(|key| key_to_frame(&mut dashboard, key)),
    );
    row(
        "Large bus: key to frame while searching, worst",
        typing.worst(),
        "ms",
        Some(20.0),
    );
    dashboard.press(ESC);
    dashboard.wait_for("Appended");
    row(
        "Large bus: key to frame in every view, p99",
        Times::from_iter(tour(&mut dashboard, 10)).p99(),
        "ms",
        Some(10.0),
    );
    row(
        "Large bus: memory, after all that",
        memory(&dashboard),
        "MB",
        Some(their_memory / 2.0),
    );
}

pub fn flood() {
    const APPENDS: u32 = 20_000;
    let home = Home::new();
    synthesise(&["bus", home.bus().to_str().unwrap(), "20000"]);
    let mut dashboard = open(&home);
    wait_until_read(&dashboard);
    dashboard.press("3");
    let keys = std::thread::scope(|threads| {
        let writer = threads.spawn(|| {
            let started = Instant::now();
            for line in 0..APPENDS {
                std::thread::sleep((Duration::from_micros(500) * line).saturating_sub(started.elapsed()));
                let record = json!({"ts": now(), "from": "dev-01", "type": "task_assignment", "to": format!("dev-{:02}", line % 29 + 1), "task_id": line % 2000 + 1});
                append(&home.bus(), &format!("{record}\n"));
            }
        });
        // Frames come by themselves now, so each key is known by what it draws.
        let mut keys = Vec::new();
        for (key, shows) in [("v", "╭ Dependencies"), ("v", "3 Tasks")]
            .into_iter()
            .cycle()
            .take_while(|_| !writer.is_finished())
        {
            std::thread::sleep(Duration::from_millis(60));
            keys.push(timed(|| {
                dashboard.press(key);
                dashboard.wait_for(shows);
            }));
        }
        keys
    });
    dashboard.press("6");
    dashboard.wait_for(&format!(" {} in all ", 20_000 + APPENDS));
    row(
        "2,000 appends a second for 10 s, none lost: key to frame, p99",
        Times::from_iter(keys).p99(),
        "ms",
        Some(20.0),
    );
}
