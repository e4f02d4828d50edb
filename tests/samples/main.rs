//! Files that real clients wrote. They are other people's text, so they are not in this
//! repository: `WAVEDECK_SAMPLES` names their folder.

mod agileflow;
mod cagents;
mod claude;
mod claude_sessions;
mod convergio;
mod opencastle;
mod safe;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use self::support::{Home, Ran};

fn samples() -> PathBuf {
    std::env::var_os("WAVEDECK_SAMPLES")
        .expect("WAVEDECK_SAMPLES is not set")
        .into()
}

/// A home with a copy of a sample, as its Claude folder or as its project.
fn home_with(sample: &str, place: fn(&Home) -> &PathBuf) -> Home {
    let home = Home::new();
    Ran::of(
        Command::new("cp")
            .args(["-rT", "--no-preserve=mode"])
            .arg(samples().join(sample))
            .arg(place(&home)),
    )
    .ok();
    home
}

fn only_team(home: &Home, args: &[&str], sample: &str) -> Value {
    let mut teams = home.teams(args);
    assert_eq!(teams.as_array().unwrap().len(), 1, "{sample}");
    assert_eq!(teams[0]["problems"], json!([]), "{sample}");
    assert_eq!(
        home.log(args).as_array().unwrap().len(),
        teams[0]["message_count"],
        "{sample}"
    );
    teams[0].take()
}
