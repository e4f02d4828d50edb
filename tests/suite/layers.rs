//! Each folder of the source uses only the folders that it is allowed to.

use std::path::Path;

use crate::support::snapshot;

/// Each folder in `src/`, and the other folders that it may use.
const LAYERS: &[(&str, &str)] = &[
    ("model", ""),
    ("insight", "model"),
    ("rules", "model insight"),
    ("files", ""),
    ("config", "model files"),
    ("hold", "model rules files"),
    ("repo", "model files"),
    ("sources", "model files"),
    ("clients", "model rules files hold repo sources"),
    ("frameworks", "model files sources clients"),
    ("systems", "model sources clients frameworks"),
    ("store", "model files insight"),
    ("journal", "model files"),
    ("decide", "model rules insight sources hold"),
    (
        "engine",
        "model insight files hold repo sources systems store journal decide",
    ),
    ("app", "model rules insight config"),
    ("ui", "model rules insight config app"),
    (
        "cli",
        "model insight rules files config hold repo sources clients systems store journal engine app ui",
    ),
];

/// The folders that do no IO and read no clock.
const PURE: &[&str] = &["model", "insight", "rules", "app", "ui"];

/// The path and text of each source file in a folder of `src/`.
fn sources_in(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(folder);
    snapshot(&folder)
        .into_iter()
        .map(|(path, bytes)| {
            (
                path.display().to_string(),
                String::from_utf8(bytes).unwrap(),
            )
        })
        .collect()
}

#[test]
fn every_folder_has_a_row() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in std::fs::read_dir(source).unwrap().flatten() {
        if entry.path().is_dir() {
            let name = entry.file_name();
            assert!(
                LAYERS.iter().any(|(folder, _)| name == *folder),
                "{name:?} has no row"
            );
        }
    }
}

#[test]
fn a_row_allows_only_rows_above_it_so_there_is_no_cycle() {
    for (index, (folder, may_use)) in LAYERS.iter().enumerate() {
        for other in may_use.split_whitespace() {
            let is_above = LAYERS[..index].iter().any(|(name, _)| *name == other);
            assert!(is_above, "{other} is not above {folder}");
        }
    }
}

#[test]
fn each_folder_uses_only_what_its_row_allows() {
    for &(folder, may_use) in LAYERS {
        for (path, text) in sources_in(folder) {
            for used in text.split("crate::").skip(1) {
                let other = used.split(|c: char| !c.is_alphabetic()).next().unwrap();
                let is_allowed =
                    other == folder || may_use.split_whitespace().any(|name| name == other);
                assert!(is_allowed, "{path} uses {other}");
            }
        }
    }
}

#[test]
fn the_pure_folders_do_no_io() {
    for folder in PURE {
        for (path, text) in sources_in(folder) {
            for word in ["std::fs", "std::process", "std::env", "::now("] {
                assert!(!text.contains(word), "{path} uses {word}");
            }
        }
    }
}
