//! The source keeps to the table in `docs/architecture.md`.

use std::path::Path;

use crate::support::snapshot;

#[test]
fn each_folder_uses_only_what_its_row_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = manual
        .lines()
        .skip_while(|line| !line.starts_with("| Folder"))
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let rows: Vec<(&str, &str)> = table
        .map(|row| {
            (
                row.split('`').nth(1).unwrap(),
                row.rsplit('|').nth(1).unwrap().trim(),
            )
        })
        .collect();
    assert_eq!(
        rows.len(),
        std::fs::read_dir(root.join("src"))
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().is_dir())
            .count()
    );

    for (index, &(folder, may_use)) in rows.iter().enumerate() {
        let is_allowed = |other: &str| match may_use {
            "everything" => true,
            "all of the above" => rows[..index].iter().any(|(above, _)| *above == other),
            _ if may_use.contains(&format!("`{other}`")) => true,
            _ => {
                may_use.ends_with("what it uses")
                    && rows[index - 1].1.contains(&format!("`{other}`"))
            }
        };
        for (file, bytes) in snapshot(&root.join("src").join(folder)) {
            let text = String::from_utf8(bytes).unwrap();
            for other in text
                .split("crate::")
                .skip(1)
                .map(|path| path.split(|c: char| !c.is_alphabetic()).next().unwrap())
            {
                assert!(
                    other == folder || is_allowed(other),
                    "{} uses {other}",
                    file.display()
                );
            }
            let is_pure = ["model", "insight", "app", "ui"].contains(&folder);
            assert!(
                !is_pure
                    || !["std::fs", "std::process", "std::env", "::now("]
                        .iter()
                        .any(|word| text.contains(word)),
                "{} does IO",
                file.display()
            );
        }
    }
}
