//! Odd files are read rightly, hostile text stays text, and the terminal is given back.

mod every_format;
mod fuzz;
mod hostile;
mod known_pitfalls;
#[cfg(target_os = "linux")]
mod limits;
mod not_files;
mod repository;
#[cfg(target_os = "linux")]
mod soak;
mod terminal;

use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::pty::{self, Pty};
use crate::support::{Home, WAVEDECK};

pub fn seeded(seed: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4))
}

/// A shell script in a terminal, with wavedeck as `$0`.
fn shell(home: &Home, script: &str) -> Pty {
    Pty::start(
        pty::command(home, "/bin/sh", &["-c", script, WAVEDECK]),
        140,
        40,
    )
}

/// A figure in a process's `status` file, in bytes.
#[cfg(target_os = "linux")]
fn memory(pid: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<u64>()
        .unwrap()
        << 10
}
