//! Upgrading what `wavedeck setup` installed in version 0.1.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use wavedeck::model::Digest;

use crate::support::{Home, WAVEDECK, read_json, write};

/// Writes the files that 0.1's `setup --yes` wrote in an empty home, for its program at this path.
fn install_0_1(home: &Home, program: &Path) {
    let settings = include_str!("../fixtures/setup-0.1/settings.json");
    let path = home.claude.join("settings.json");
    write(
        &path,
        settings.replace("PROGRAM", program.to_str().unwrap()),
    );
    let name = Digest::of([path.to_str().unwrap()]).0;
    write(
        &home.claude.join(format!("wavedeck/setup-{name:016x}.json")),
        include_str!("../fixtures/setup-0.1/added.json"),
    );
    write(
        &home.claude.join("rules/wavedeck.md"),
        include_str!("../fixtures/setup-0.1/wavedeck.md"),
    );
}

fn doctor(home: &Home) -> String {
    home.run(&["doctor"]).ok()
}

#[test]
fn after_the_program_is_replaced_doctor_asks_for_setup_until_it_has_been_run() {
    let home = Home::new();
    install_0_1(&home, Path::new(WAVEDECK));
    let settings = read_json(&home.claude.join("settings.json"));
    assert!(doctor(&home).contains("set up by wavedeck 0.1"));

    home.run(&["setup", "--yes"]).ok();
    let after = doctor(&home);
    assert!(
        !after.contains("Upgrade") && !after.contains("wavedeck setup"),
        "{after}"
    );
    assert_eq!(read_json(&home.claude.join("settings.json")), settings);

    home.run(&["setup", "--remove", "--yes"]).ok();
    for name in ["settings.json", "rules", "skills"] {
        assert!(!home.claude.join(name).exists(), "{name}");
    }
}

#[test]
fn a_hook_that_runs_the_old_copy_is_moved_to_this_one() {
    let home = Home::new();
    let old = home.path.join("old/wavedeck");
    write(&old, "");
    fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
    install_0_1(&home, &old);
    assert!(doctor(&home).contains("another copy of wavedeck"));

    home.run(&["setup", "--yes", "--no-mod"]).ok();
    assert!(!doctor(&home).contains("Upgrade"));
    let settings = fs::read_to_string(home.claude.join("settings.json")).unwrap();
    assert_eq!(
        settings.matches(&format!("exec {WAVEDECK} hook")).count(),
        2
    );
    assert!(!settings.contains("old/wavedeck"), "{settings}");
}
