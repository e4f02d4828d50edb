//! Files as models and editors save them, and files that are meant to do harm.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{edit, project_with, rows};
use crate::support::{append, column, snapshot, write};

#[test]
fn every_way_of_saving_reads_the_same() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let shouted = |text: &str| {
        let line = |line: &str| match line.split_once(':') {
            Some((key, rest)) => format!("{}:{rest}\n", key.to_uppercase().replace('_', "-")),
            None => format!("{line}\n"),
        };
        text.lines().map(line).collect::<String>().into()
    };
    let ways: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("```yaml\n{}```\n", text.replace("  ", "\t")).into(),
        |text| {
            text.lines()
                .map(|line| line.replacen(": ", ":\u{a0}", 1) + "\n")
                .collect::<String>()
                .into()
        },
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("---\n{text}---\n# nothing more\n").into(),
        |text| text.replace("Z\"", "\"").into(),
        utf16,
        shouted,
    ];
    for fixture in ["templated", "per-wave", "logged"] {
        let (home, folder) = project_with(fixture);
        let (clean, files) = ((home.status(), home.log(&[])), snapshot(&folder));
        for (number, way) in ways.iter().enumerate() {
            for (path, bytes) in files.iter() {
                write(path, way(str::from_utf8(bytes).unwrap()));
            }
            assert_eq!(
                (home.status(), home.log(&[])),
                clean,
                "{fixture}, way {number}"
            );
        }
    }
}

#[test]
fn what_is_appended_under_the_same_key_is_kept() {
    for separator in ["", "---\n"] {
        let (home, folder) = project_with("per-wave");
        let recheck =
            "gate_validation:\n  overall: Conditional Pass\n  reviewed_at: 2026-08-04 13:40\n";
        append(
            &folder.join("workflow/gate_validations/wave_1.yaml"),
            &format!("{separator}{recheck}"),
        );
        for name in ["w1-wi-1-archivist", "w2-wi-3-tech-lead-retry-1"] {
            let entry = format!("{separator}controllers:\n  - name: {name}\n");
            append(&folder.join("workflow/child_controllers.yaml"), &entry);
        }
        let team = home.status();
        assert_eq!(
            rows(&team["gates"], "id status criteria"),
            json!([["gate-1", "passed", []]])
        );
        assert_eq!(
            column(&team["members"], "role"),
            ["null", "archivist", "tech-lead"]
        );
        assert_eq!(
            column(&home.log(&["--grep", "GATE"]), "text"),
            [
                "GATE-1: FAIL: No encodings are listed",
                "GATE-1: CONDITIONAL PASS"
            ]
        );
    }
}

#[test]
fn a_bad_line_is_a_problem_and_the_rest_still_shows() {
    let (home, folder) = project_with("templated");
    let items = folder.join("workflow/work_items.yaml");
    edit(
        &folder.join("team/task_list.yaml"),
        "Loan tables",
        r#"The "loans" table in C:\db"#,
    );
    edit(&items, "\"Renew button\"", "Button: renew");
    edit(&items, "in_progress", "simmering");
    append(&items, "  - title: Nameless\n");
    write(
        &folder.join("workflow/plan.yaml"),
        "tier: 3\nobjectives: [one,\n",
    );
    let team = home.status();
    assert_eq!(
        column(&team["tasks"], "status"),
        ["completed", "pending", "pending", "blocked"]
    );
    assert_eq!(team["tasks"][2]["title"], "Button: renew");
    let places = column(&team["problems"], "path")
        .into_iter()
        .zip(column(&team["problems"], "line"));
    let places = places.map(|(path, line)| format!("{}:{line}", path.rsplit('/').next().unwrap()));
    assert_eq!(
        places.collect::<Vec<_>>(),
        [
            "task_list.yaml:6",
            "plan.yaml:3",
            "work_items.yaml:16",
            "work_items.yaml:12",
            "work_items.yaml:23"
        ]
    );
}

#[test]
fn an_unknown_verdict_or_a_tab_among_spaces_is_not_guessed_at() {
    let (home, folder) = project_with("per-wave");
    edit(
        &folder.join("workflow/gate_validations/wave_1.yaml"),
        "FAIL",
        "mostly",
    );
    edit(
        &folder.join("outputs/strategic/strategic_brief.yaml"),
        "    escalations",
        "\tescalations",
    );
    let team = home.status();
    assert_eq!(column(&team["problems"], "line"), ["3", "4"]);
    assert_eq!(team["gates"][0]["status"], "pending");
}

#[test]
fn a_torn_file_leaves_its_last_good_copy_on_screen() {
    let (home, folder) = project_with("templated");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Walk through a renewal");
    let items = folder.join("workflow/work_items.yaml");
    write(&items, "work_items:\n  - id: TASK-01\n    title: \"Loan ta");
    assert!(
        dashboard
            .wait_for("work_items.yaml")
            .contains("Walk through a renewal")
    );
    write(
        &items,
        "work_items:\n  - {id: TASK-04, title: Try it at the desk}\n",
    );
    dashboard.wait_for("Try it at the desk");
    dashboard.wait_for_no("work_items.yaml");
}

#[test]
fn a_file_past_a_limit_is_refused_quickly_and_the_limit_is_named() {
    let level = |n: usize| {
        format!(
            "l{}: &l{} [{}]\n",
            n + 1,
            n + 1,
            format!("*l{n},").repeat(9)
        )
    };
    let nested = format!("l0: &l0 ha\n{}", (0..12).map(level).collect::<String>());
    let wide = format!(
        "text: &text {}\nmany: [{}]\n",
        "ha".repeat(50_000),
        "*text,".repeat(50_000)
    );
    for (yaml, limit) in [
        (nested, "aliases repeat past the limit"),
        (wide, "aliases expand past the limit"),
        ("loop: &loop [*loop]\n".to_owned(), "limit of 64 levels"),
        (
            format!("deep: {}", "[".repeat(200_000)),
            "limit of 500 open brackets",
        ),
        (
            format!("deep: {}", "[\"]\",".repeat(100_000)),
            "limit of 500 open brackets",
        ),
        (format!("{}x", "- ".repeat(100_000)), "limit of 64 levels"),
        ("# filler\n".repeat(1 << 20), "limit of 8 MiB"),
    ] {
        let (home, folder) = project_with("templated");
        write(&folder.join("workflow/plan.yaml"), yaml);
        let started = Instant::now();
        let team = home.status();
        assert!(started.elapsed() < Duration::from_secs(15), "{limit}");
        assert!(
            column(&team["problems"], "text")[0].contains(limit),
            "{}",
            team["problems"]
        );
        assert_eq!(column(&team["tasks"], "id").len(), 4);
    }
}
