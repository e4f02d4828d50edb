//! What a run has changed in its repository.

mod authors;
mod base;
mod files;
mod fingerprint;
pub mod keys;
mod looking;
mod view;

use serde_json::Value;

use crate::support::Home;

fn changes(home: &Home, args: &[&str]) -> Value {
    serde_json::from_str(&home.run(&[&["changes", "--json"], args].concat()).ok()).unwrap()
}

/// Each file as `status path +added -removed`, and then its authors and remarks.
fn listed(changes: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for file in changes["files"].as_array().unwrap() {
        let text = |field: &str| file[field].as_str().unwrap();
        let counts = format!("+{} -{}", file["added"], file["removed"]);
        let mut words = vec![text("status"), text("path"), &counts];
        for field in ["by", "remarks"] {
            let list = file[field].as_array().unwrap();
            words.extend(list.iter().map(|word| word.as_str().unwrap()));
        }
        lines.push(words.join(" "));
    }
    lines
}

fn files(home: &Home, args: &[&str]) -> Vec<String> {
    listed(&changes(home, args))
}

/// What `changes --patch` writes into a pipe, kept in a file.
fn patch_file(home: &Home, args: &[&str]) -> String {
    let mut command = home.command(&[&["changes", "--patch"], args].concat());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let path = home.path.join("changes.patch");
    std::fs::write(&path, output.stdout).unwrap();
    path.to_str().unwrap().to_owned()
}
