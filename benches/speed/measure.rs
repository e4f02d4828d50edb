//! Stopwatches, and the rows of the table.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::pty::{ESC, Pty};
use crate::support::{Home, Ran};

/// In milliseconds, sorted.
pub struct Times(Vec<f64>);

impl Times {
    pub fn of(runs: usize, once: impl FnMut(usize) -> f64) -> Self {
        Self::from_iter((0..runs).map(once))
    }

    pub fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    pub fn p99(&self) -> f64 {
        self.0[self.0.len() * 99 / 100]
    }

    pub fn worst(&self) -> f64 {
        self.0[self.0.len() - 1]
    }
}

impl FromIterator<f64> for Times {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort_by(f64::total_cmp);
        Self(times)
    }
}

pub fn figure(value: f64) -> String {
    format!(
        "{value:.*}",
        if value < 1.0 {
            2
        } else {
            usize::from(value < 30.0)
        }
    )
}

/// Prints a row, and gives its value back.
pub fn row(measure: &str, value: f64, unit: &str, target: Option<f64>) -> f64 {
    let verdict = target.map(|target| {
        format!(
            "{} {unit} | {}",
            figure(target),
            if value <= target { "yes" } else { "**no**" }
        )
    });
    println!(
        "| {measure} | {} {unit} | {} |",
        figure(value),
        verdict.as_deref().unwrap_or("|")
    );
    value
}

pub fn timed(action: impl FnOnce()) -> f64 {
    let started = Instant::now();
    action();
    started.elapsed().as_secs_f64() * 1e3
}

pub fn silently(command: &mut Command) -> f64 {
    timed(|| {
        assert!(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .success(),
            "{command:?}"
        )
    })
}

pub fn synthesise(args: &[&str]) {
    Ran::of(
        Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/synth-team")).args(args),
    )
    .ok();
}

/// The first keeps the folder, and the second has the team's project.
pub fn synthetic_team(size: &str) -> (Home, Home) {
    let scratch = Home::new();
    synthesise(&["team", scratch.path.to_str().unwrap(), size]);
    let home = Home::at(&scratch.path, "proj");
    (scratch, home)
}

pub fn open(home: &Home) -> Pty {
    Pty::spawn(home, &[], 160, 45)
}

pub fn launch(home: &Home, text: &str) -> f64 {
    let mut dashboard = None;
    let taken = timed(|| _ = dashboard.insert(open(home)).wait_for(text));
    dashboard.unwrap().quit();
    taken
}

pub fn wait_until_read(dashboard: &Pty) {
    dashboard.wait_until("the end of reading", |screen| {
        screen.contains("1 Needs you") && !screen.contains("reading…")
    });
}

/// Changes come a little apart, as a team's do.
pub fn change(dashboard: &Pty, text: &str, cause: impl FnOnce()) -> f64 {
    std::thread::sleep(Duration::from_millis(60));
    timed(|| {
        cause();
        dashboard.wait_for(text);
    })
}

pub fn key_to_frame(dashboard: &mut Pty, key: &str) -> f64 {
    timed(|| _ = dashboard.step(key))
}

/// Opens every pane, reader and view, and moves about in each. `~` stands for esc.
pub fn tour(dashboard: &mut Pty, rounds: usize) -> Vec<f64> {
    let keys = "1g\rjj?jj?~2jj\r:x~~~3jjkGg\r~4j5jj\r~~6kkkg\r~~1vjjjGg\t\tjj~Tjjj~";
    let keys = keys.repeat(rounds);
    keys.split("")
        .filter(|key| !key.is_empty())
        .map(|key| key_to_frame(dashboard, if key == "~" { ESC } else { key }))
        .collect()
}

fn process(dashboard: &Pty) -> PathBuf {
    Path::new("/proc").join(dashboard.pid().to_string())
}

/// In percent of one core.
pub fn idle_cpu(dashboard: &Pty) -> f64 {
    // Two rescans fall in this time.
    const WATCHED: Duration = Duration::from_secs(10);
    let on_cpu = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat"))
            .ok()?
            .split(' ')
            .next()?
            .parse::<u64>()
            .ok()
    };
    let busy = || {
        Duration::from_nanos(
            fs::read_dir(process(dashboard).join("task"))
                .unwrap()
                .flatten()
                .filter_map(on_cpu)
                .sum(),
        )
    };
    std::thread::sleep(Duration::from_secs(2));
    let before = busy();
    std::thread::sleep(WATCHED);
    busy().saturating_sub(before).div_duration_f64(WATCHED) * 100.0
}

/// Private and resident, in MB. The pages of the program and its libraries are not counted.
pub fn memory(dashboard: &Pty) -> f64 {
    let status = fs::read_to_string(process(dashboard).join("status")).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("RssAnon:")?
                .split_whitespace()
                .next()?
                .parse::<f64>()
                .ok()
        })
        .unwrap()
        / 1024.0
}
