//! Times the release binary as a person meets it: in a pty, from the cause to the text on screen.
//!
//! `cargo bench` prints the figures of `docs/performance.md` among others, and `cargo bench -- bus` one part
//! of them. It needs Linux, git, Python 3, npm, GNU time, ripgrep and lnav.

mod bus;
mod changes;
mod hook;
mod measure;
mod sessions;
mod shapes;
#[path = "../../tests/support/mod.rs"]
mod support;
mod team;
mod totals;
mod transcript;
mod work_shapes;

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let parts: [(&str, fn()); 11] = [
        ("team", team::large),
        ("huge", team::huge),
        ("crowd", team::crowded),
        ("bus", bus::large),
        ("flood", bus::flood),
        ("transcript", transcript::all),
        ("totals", totals::all),
        ("sessions", sessions::all),
        ("changes", changes::all),
        ("hook", hook::all),
        ("shapes", shapes::all),
    ];
    println!("| Measure | Result | Target | Met |\n|---|---|---|---|");
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            run();
        }
    }
}
