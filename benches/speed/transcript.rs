//! Reading one member's long transcript.

use std::fmt::Write;

use serde_json::json;

use crate::measure::{Times, change, key_to_frame, open, row, timed, wait_until_read};
use crate::support::pty::ENTER;
use crate::support::team::{Team, now};
use crate::support::{Home, append};

const BYTES: usize = 100 << 20;

/// A reply, a command and its result, as the client writes them.
fn step(number: usize) -> String {
    let id = format!("toolu_{number}");
    let output = format!(
        "{}marker_{number}_end",
        "  ok \"cart\" adds a code\n".repeat(80)
    );
    let usage = json!({"input_tokens": 4, "output_tokens": 90, "cache_read_input_tokens": 60_000});
    let reply = |block| {
        let message = json!({"id": format!("msg_{number}"), "model": "sonnet", "content": [block], "usage": usage});
        json!({"type": "assistant", "message": message})
    };
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
    let rows = [
        reply(json!({"type": "text", "text": format!("Running **step** {number}.")})),
        reply(
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "npm test"}}),
        ),
        json!({"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}),
    ];
    let mut text = String::new();
    for (index, mut row) in rows.into_iter().enumerate() {
        row["uuid"] = json!(format!("{number}-{index}"));
        row["timestamp"] = json!(now());
        _ = writeln!(text, "{row}");
    }
    text
}

pub fn all() {
    let home = Home::new();
    let team = Team::new(&home);
    team.hear("team-lead", "api", "Begin.");
    let steps = BYTES / step(0).len();
    append(
        &team.transcript("api"),
        &(0..steps).map(step).collect::<String>(),
    );
    // The member's row shows neither of these, so only the view can satisfy a wait for them.
    let say = |words: &str| {
        let message = json!({"content": format!("Next.\n\n{words}")});
        team.transcribe("api", "assistant", &message);
    };
    say("The very end.");

    let open_on_member = || {
        let mut dashboard = open(&home);
        dashboard.wait_for("api");
        wait_until_read(&dashboard);
        // The preview would have the transcript's end ready.
        dashboard.press("V5gj");
        dashboard.wait_for("▸api");
        dashboard
    };
    // A dashboard keeps what it has read, so each opening has a new one.
    let opening = Times::of(7, |_| {
        let mut dashboard = open_on_member();
        let time = timed(|| {
            dashboard.press("l");
            dashboard.wait_for("The very end.");
        });
        dashboard.quit();
        time
    });
    row(
        "100 MB transcript: opens at its end",
        opening.median(),
        "ms",
        Some(30.0),
    );

    let mut dashboard = open_on_member();
    dashboard.press("l");
    dashboard.wait_for("The very end.");
    dashboard.press("g");
    dashboard.wait_for("1 of ");
    let searching = Times::of(10, |run| {
        let marker = format!("marker_{}_end", steps - 1 - run * 100);
        dashboard.press(&format!("/{marker}"));
        dashboard.wait_for(&format!("/{marker}"));
        timed(|| {
            dashboard.press(ENTER);
            dashboard.wait_for(&format!("│ {marker}"));
        })
    });
    row(
        "100 MB transcript: a search",
        searching.median(),
        "ms",
        Some(30.0),
    );

    dashboard.press("G");
    let new_row = Times::of(30, |run| {
        let words = format!("New row {run}.");
        change(&dashboard, &words, || say(&words))
    });
    row(
        "100 MB transcript: a new row shows",
        new_row.median(),
        "ms",
        Some(20.0),
    );

    team.run_command(
        "api",
        "cat log",
        0,
        &"a line of the log\n".repeat((50 << 20) / 19),
    );
    let keys = Times::of(200, |_| key_to_frame(&mut dashboard, "k"));
    row(
        "Key to frame, while a 50 MB result is read, p99",
        keys.p99(),
        "ms",
        Some(10.0),
    );
}
