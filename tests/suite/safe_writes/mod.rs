//! Writes lose nothing, and nothing is approved by accident.

mod accidents;
mod failures;
mod journal;
mod kills;
mod races;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use crate::support::{Home, eventually};

const PLAN: &str = "# Cart\n\nAdd the endpoint.";

/// Every file and folder below one.
fn tree(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(wavedeck::files::list(folder));
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| [vec![path.clone()], tree(&path)].concat())
        .collect()
}

/// Locks and temporary files.
fn litter(folder: &Path) -> Vec<PathBuf> {
    let is_litter = |name: &str| name.ends_with(".lock") || name.contains(".tmp.");
    tree(folder)
        .into_iter()
        .filter(|path| is_litter(path.file_name().unwrap().to_str().unwrap()))
        .collect()
}

/// The hold folder of the only run.
fn hold_folder(home: &Home) -> PathBuf {
    wavedeck::files::list(&home.claude.join("wavedeck/runs"))
        .next()
        .unwrap()
}

fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

fn start(home: &Home, args: &[&str]) -> Child {
    home.command(args)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Waits until a command has slept so often that it can only be waiting for a lock.
fn await_contention(command: &Child) {
    eventually("a wait for the lock", || {
        let status = fs::read_to_string(format!("/proc/{}/status", command.id())).ok()?;
        let sleeps = status
            .lines()
            .find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?;
        (sleeps.trim().parse::<u32>().ok()? > 150).then_some(())
    });
}
