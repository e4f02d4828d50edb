//! Convergio.

use std::fs;

use serde_json::json;

use crate::support::{Home, column, snapshot};
use crate::{home_with, only_team};

/// The copy's home, and a view of it from the project that the samples name.
fn shop(sample: &str) -> (Home, Home) {
    let home = home_with(&format!("convergio/{sample}"), |home| &home.project);
    let shop = Home::at(&home.path, "src/shop");
    for folder in [&shop.project, &shop.claude] {
        fs::create_dir_all(folder).unwrap();
    }
    fs::rename(&home.project, shop.claude.join("data")).unwrap();
    (home, shop)
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn one_plan_is_under_way_and_one_awaits_approval() {
    let (_home, shop) = shop("two-plans");
    let before = snapshot(&shop.claude);
    let team = only_team(&shop, &[], "two-plans");
    assert_eq!(column(&team["waves"], "total"), ["2", "5", "4", "3"]);
    assert_eq!(
        column(&team["tasks"], "status")
            .iter()
            .filter(|status| *status == "in_review")
            .count(),
        1
    );
    assert_eq!(
        column(&team["requests"], "title"),
        ["Search", "T2-03 Tax rules is blocked"]
    );
    assert!(snapshot(&shop.claude) == before);
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn a_fresh_install_has_no_plan() {
    for sample in ["fresh-main", "fresh-v11"] {
        let (_home, shop) = shop(sample);
        // With the script there, a database that could not be read would be shown as a problem.
        crate::support::write(&shop.claude.join("scripts/plan-db.sh"), "");
        assert_eq!(shop.teams(&[]), json!([]), "{sample}");
    }
}
