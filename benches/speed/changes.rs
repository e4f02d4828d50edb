//! Changes in a large repository: 100,000 files, of which 500 have changed.

use std::time::Duration;

use crate::measure::{Times, idle_cpu, key_to_frame, open, row, silently, timed, wait_until_read};
use crate::support::Home;
use crate::support::git::Git;
use crate::support::pty::ESC;
use crate::support::team::Team;

const FILES: usize = 100_000;
const CHANGED: usize = 500;

fn name(number: usize) -> String {
    format!("src/{}/{}/file{number}.js", number / 2_000, number / 50)
}

fn source(lines: usize, word: &str) -> String {
    let line = |number| match number % 20 {
        0 => format!("export const {word}{number} = total(cart, {number});\n"),
        _ => format!("const same{number} = {number};\n"),
    };
    (0..lines).map(line).collect()
}

pub fn all() {
    large_repository();
    long_diff();
}

fn large_repository() {
    let home = Home::new();
    let git = Git::init(&home.project);
    for number in 0..FILES {
        git.write(&name(number), format!("// {number}\n{}", source(20, "old")));
    }
    // Git reads again any file that is as new as its index.
    std::thread::sleep(Duration::from_secs(1));
    git.commit_at("2001-01-01T00:00:00Z");
    git.run(&["repack", "-adq"]);
    Team::new(&home);
    for number in (0..FILES).step_by(FILES / CHANGED) {
        git.write(&name(number), format!("// {number}\n{}", source(20, "new")));
    }

    let status = Times::of(11, |_| silently(&mut git.command(&["status"])));
    let status = row("100,000 files: `git status`", status.median(), "ms", None);
    let mut lists = Vec::new();
    let mut keys = Vec::new();
    for _ in 0..11 {
        let mut dashboard = open(&home);
        wait_until_read(&dashboard);
        lists.push(timed(|| {
            dashboard.press("D");
            dashboard.wait_for(&format!("file 1 of {CHANGED}"));
        }));
        // Opened again, the view shows the last reading while git makes the next.
        dashboard.step(ESC);
        for key in ["D", "\t", "j", "\t", "G", "g", "\t", "j"] {
            keys.push(key_to_frame(&mut dashboard, key));
        }
        dashboard.quit();
    }
    let list = Times::from_iter(lists).median();
    let target = Some(status + 50.0);
    row("100,000 files: `D` to a list of 500", list, "ms", target);
    let key = Times::from_iter(keys).p99();
    row(
        "100,000 files: key while git runs, p99",
        key,
        "ms",
        Some(10.0),
    );

    let mut dashboard = open(&home);
    wait_until_read(&dashboard);
    dashboard.press("D");
    dashboard.wait_for("file 1 of");
    let idle = idle_cpu(&dashboard);
    row(
        "100,000 files: idle CPU in the changes",
        idle,
        "%",
        Some(0.2),
    );
}

fn long_diff() {
    let home = Home::new();
    let text = |word: &str| -> String {
        let line = |number| format!("export const {word}{number} = total(cart, {number});\n");
        (0..10_000).map(line).collect()
    };
    let git = Git::with_files(&home.project, &[("cart.js", &text("old"))]);
    Team::new(&home);
    git.write("cart.js", text("new"));
    let mut dashboard = open(&home);
    wait_until_read(&dashboard);
    dashboard.press("D");
    dashboard.wait_for("file 1 of 1");
    let keys = ["j", "\x04", "\x04", "G", "k", "\x15", "\x15", "g"].repeat(40);
    let times = Times::from_iter(keys.iter().map(|key| key_to_frame(&mut dashboard, key)));
    row("20,000-line diff: key, p99", times.p99(), "ms", Some(10.0));
}
