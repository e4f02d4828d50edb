//! Reading all of a team's transcripts, beside ccusage and ripgrep.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use wavedeck::clients::claude::Layout;

use crate::measure::{Times, row, silently, synthesise};
use crate::support::{Home, Ran, WAVEDECK, append, write};

const CCUSAGE: &str = "@ccusage/ccusage-linux-x64";
const CCUSAGE_ARGS: [&str; 4] = ["claude", "session", "--offline", "--json"];
/// Every generated transcript has this word once.
const RARE_WORD: &str = "zanzibar";

pub fn all() {
    let ccusage = install_ccusage();
    for (megabytes, shape) in [
        (256, "code"),
        (256, "escapes"),
        (256, "small"),
        (2048, "code"),
    ] {
        let scratch = Home::new();
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/synth-transcripts");
        let size = megabytes.to_string();
        Ran::of(Command::new(script).arg(&scratch.path).args([&size, shape])).ok();
        let home = Home::at(&scratch.path, "proj");
        let name = format!("{megabytes} MB of transcripts ({shape})");
        totals(&name, &home, &ccusage);
        search(&name, &home);
        status_bar(
            &name,
            &home,
            &own_transcripts(&home)[0],
            &json!({"type": "user"}),
        );
    }

    let home = Home::new();
    write(&home.bus(), "");
    synthesise(&["bus", home.bus().to_str().unwrap()]);
    let line = json!({"from": "dev-01", "type": "status", "text": "Still here"});
    status_bar("Large bus", &home, &home.bus(), &line);
}

fn install_ccusage() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ccusage");
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--prefix"]);
    Ran::of(npm.arg(&folder).arg(format!("{CCUSAGE}@20.0.24"))).ok();
    let program = folder
        .join("node_modules")
        .join(CCUSAGE)
        .join("bin/ccusage");
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    program
}

fn in_home(home: &Home, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .env_clear()
        .env("HOME", &home.path)
        .current_dir(&home.project);
    command
}

/// What a program prints as JSON, and the most memory that it used, in MB.
fn output_and_memory(home: &Home, program: &Path, args: &[&str]) -> (Value, f64) {
    let ran = Ran::of(
        in_home(home, "/usr/bin/time")
            .arg("-f%M")
            .arg(program)
            .args(args),
    );
    let kilobytes: f64 = ran.err.trim().parse().unwrap();
    (serde_json::from_str(&ran.ok()).unwrap(), kilobytes / 1024.0)
}

fn totals(name: &str, home: &Home, ccusage: &Path) {
    let (theirs, their_memory) = output_and_memory(home, ccusage, &CCUSAGE_ARGS);
    let (ours, our_memory) = output_and_memory(home, WAVEDECK.as_ref(), &["status", "--json"]);
    for (our_kind, their_kind) in [
        ("input", "inputTokens"),
        ("output", "outputTokens"),
        ("cache_read", "cacheReadTokens"),
        ("cache_write", "cacheCreationTokens"),
    ] {
        let members = ours["teams"][0]["members"].as_array().unwrap().iter();
        let total: u64 = members
            .map(|member| member["tokens"][our_kind].as_u64().unwrap())
            .sum();
        assert_eq!(theirs["totals"][their_kind], total, "{our_kind}");
    }

    // The two take turns, so that a change in the machine's speed affects both.
    let in_turn = |_| {
        let theirs = silently(in_home(home, ccusage).args(CCUSAGE_ARGS));
        (theirs, silently(&mut home.command(&["status", "--json"])))
    };
    let (theirs, ours): (Vec<f64>, Vec<f64>) = (0..7).map(in_turn).unzip();
    let [theirs, ours] = [theirs, ours].map(|times| Times::from_iter(times).median());
    row(&format!("{name}: ccusage"), theirs, "ms", None);
    row(
        &format!("{name}: `status --json`"),
        ours,
        "ms",
        Some(theirs / 2.0),
    );
    row(
        &format!("{name}: ccusage's memory"),
        their_memory,
        "MB",
        None,
    );
    row(
        &format!("{name}: memory"),
        our_memory,
        "MB",
        Some(their_memory / 3.0),
    );
}

/// The transcripts of the lead and its teammates, the lead's first.
fn own_transcripts(home: &Home) -> Vec<PathBuf> {
    let folder = Layout(home.claude.clone()).transcripts(&home.project);
    let mut paths = Vec::from_iter(wavedeck::files::list(&folder).filter(|path| path.is_file()));
    paths.sort_by_key(|path| !path.with_extension("").is_dir());
    paths
}

fn search(name: &str, home: &Home) {
    let everyones = Layout(home.claude.clone()).projects();
    for (who, path) in [
        ("team-lead", &own_transcripts(home)[0]),
        ("all", &everyones),
    ] {
        let ripgrep = |_| silently(Command::new("rg").args(["-c", RARE_WORD]).arg(path));
        let floor = row(
            &format!("{name}: `rg -c`, {who}"),
            Times::of(9, ripgrep).median(),
            "ms",
            None,
        );
        let args = ["transcript", who, "--grep", RARE_WORD];
        assert!(home.run(&args).ok().contains(RARE_WORD));
        let ours = Times::of(9, |_| silently(&mut home.command(&args))).median();
        let target = (2.0 * floor).max(30.0);
        row(
            &format!("{name}: `transcript {who} --grep`"),
            ours,
            "ms",
            Some(target),
        );
    }
}

/// A log grows between any two calls, as it does beside a team at work.
fn status_bar(name: &str, home: &Home, log: &Path, record: &Value) {
    assert!(home.run(&["status", "--short"]).ok().contains(" done"));
    let later_calls = Times::of(21, |_| {
        append(log, &format!("{record}\n"));
        silently(&mut home.command(&["status", "--short"]))
    });
    let measure = format!("{name}: `status --short` after its first call");
    row(&measure, later_calls.median(), "ms", Some(10.0));
}
