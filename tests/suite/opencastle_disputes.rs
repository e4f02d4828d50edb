//! `.opencastle/DISPUTES.md`.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

use crate::support::pty::ENTER;
use crate::support::team::Team;
use crate::support::{Home, column, write};

/// Shaped like OpenCastle's template: all of it in a fence, with an example and an index.
fn file(entries: &str, index: &str) -> String {
    format!(
        "````markdown\n# Disputes\n\n```markdown\n### DSP-XXX: Example\n### DSP-900: Another example\n| **Status** | `pending` |\n```\n\n\
         ## Disputes\n\n<!-- Entries go here.\n### DSP-001: would be the first -->\n\n{entries}---\n\n\
         ## Index\n\n| ID | Note | Status |\n|---|---|---|\n{index}\n````\n"
    )
}

fn entry(number: u32, status: &str) -> String {
    format!(
        "### DSP-00{number}: Where to cache\n\n| Field | Value |\n|---|---|\n| **Implementing Agent** | ui |\n| **Status** | `{status}` |\n\n\
         #### Agent's Position\n\nThe browser is quick.\n\n```sh\n# not a heading\n```\n\n#### Reviewer's Position\n\nPrices go stale.\n\n\
         #### Resolution Options\n\n1. **In the browser** — done.\n2. **On the server** — one source.\n\n#### Artifacts\n\n1. Not an option\n\n"
    )
}

fn without_time(text: &str) -> String {
    let (before, after) = text.split_once("through wavedeck, at ").unwrap();
    format!("{before}{}", &after["2027-01-01T00:00:00.000Z".len()..])
}

#[test]
fn an_untouched_template_has_none() {
    let home = Home::new();
    write(&home.disputes(), file("", ""));
    assert_eq!(
        (&home.status()["requests"], &home.status()["problems"]),
        (&json!([]), &json!([]))
    );
}

#[test]
fn only_open_entries_are_requests() {
    let home = Home::new();
    write(
        &home.disputes(),
        file(
            &[
                entry(1, "Resolved"),
                entry(2, "pending"),
                entry(3, "deferred"),
                entry(2, "PENDING"),
            ]
            .concat(),
            "",
        ),
    );
    let requests = home.status()["requests"].take();
    assert_eq!(column(&requests, "id"), ["DSP-002", "DSP-002.2"]);
    assert_eq!(
        requests[0]["options"],
        json!(["In the browser — done.", "On the server — one source."])
    );
    assert!(
        column(&requests, "body")[0].contains("The browser is quick.")
            && column(&requests, "body")[0].contains("Prices go stale.")
    );
}

#[test]
fn settling_changes_only_the_entry_and_its_index_row() {
    for (start, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let home = Home::new();
        let saved = |text: String| {
            [
                start.as_bytes(),
                text.replace('\n', newline).as_bytes(),
                b"Latin-1: caf\xe9",
            ]
            .concat()
        };
        let rows =
            |status| format!("| DSP-001 | pending talks | {status} |\n| DSP-002 | | pending |\n");
        write(
            &home.disputes(),
            saved(file(
                &(entry(1, "pending") + &entry(2, "pending")),
                &rows("pending"),
            )),
        );
        assert!(
            home.run(&["decide", "dsp-001", "2", "--note", "For a minute."])
                .ok()
                .starts_with("recorded")
        );

        let resolution = "#### Resolution\n\n- **Decision:** option 2, On the server — one source.\n- **Decided by:** human, \n\n> For a minute.\n\n";
        let expected = saved(file(
            &(entry(1, "resolved") + resolution + &entry(2, "pending")),
            &rows("resolved"),
        ));
        let written = fs::read(home.disputes()).unwrap();
        assert!(written.ends_with(b"caf\xe9"));
        assert_eq!(
            without_time(&String::from_utf8_lossy(&written)),
            String::from_utf8_lossy(&expected)
        );
    }
}

#[test]
fn a_freehand_entry_can_be_answered_and_a_note_forges_nothing() {
    let home = Home::new();
    write(
        &home.disputes(),
        "## dsp-7 - Tabs or spaces\n\nBoth are right.\n\n**Options:**\n- Option A: tabs\n- Option B: spaces",
    );
    assert_eq!(
        home.status()["requests"][0]["options"],
        json!(["Option A: tabs", "Option B: spaces"])
    );

    home.run(&[
        "decide",
        "DSP-7",
        "answer",
        "--note",
        "Neither.\r### DSP-8: Forged\n### DSP-9: Forged\n| **Status** | pending |\n<!--\n````",
    ])
    .ok();
    assert_eq!(home.status()["requests"], json!([]));
    let written = fs::read_to_string(home.disputes()).unwrap();
    assert!(
        written.contains("- **Status:** resolved")
            && !written.contains("### DSP")
            && !written.contains("<!--"),
        "{written}"
    );
}

#[test]
fn a_wrong_choice_changes_nothing_and_a_settled_dispute_says_so() {
    let home = Home::new();
    write(&home.disputes(), entry(1, "pending"));
    home.run(&["decide", "DSP-001", "3"])
        .fails(1, "the choices are 1, 2, answer, defer");
    home.run(&["decide", "DSP-001", "answer"])
        .fails(1, "needs a note");
    home.run(&["decide", "DSP-00", "1"])
        .fails(1, "no open request");
    assert_eq!(
        fs::read_to_string(home.disputes()).unwrap(),
        entry(1, "pending")
    );

    home.run(&["decide", "DSP-001", "defer"]).ok();
    assert!(
        fs::read_to_string(home.disputes())
            .unwrap()
            .contains("| **Status** | `deferred` |")
    );
    home.run(&["decide", "DSP-001", "1"])
        .fails(1, "already been answered: you deferred DSP-001");
}

#[test]
fn from_the_keyboard_both_positions_are_shown_and_a_live_lead_is_told() {
    let home = Home::new();
    let team = Team::new(&home);
    write(&home.disputes(), file(&entry(1, "pending"), ""));
    let mut dashboard = home.supervise();
    dashboard.wait_for_line(&["DISPUTE", "DSP-001", "Where to cache", "2 options"]);
    dashboard.press(ENTER);
    dashboard.wait_for("The browser is quick.");
    dashboard.wait_for("Prices go stale.");
    dashboard.decide("2", "Settle with option 2");
    dashboard.press(&format!("go ahead{ENTER}"));
    dashboard.wait_for_line(&["you  ", "settled DSP-001 with option 2", "recorded"]);

    assert!(
        fs::read_to_string(home.disputes())
            .unwrap()
            .contains("> go ahead")
    );
    assert!(
        column(&team.mail("team-lead"), "text")[0]
            .contains("settled DSP-001 with option 2 (On the server)")
    );
}

#[test]
fn prose_that_looks_like_a_field_or_an_option_is_left_alone() {
    let home = Home::new();
    let first = "### DSP-1: A\n- Status: done, all tests pass\n**Status:** pending\n#### Agent\n```sh\nnever closed\n\n";
    let second = "### DSP-2: B\n#### Agent\nStatus: 500 on every call\n```\ncode\n```\n\
                  #### Resolution Options (pick one)\n1. Keep\n2. Drop\n\n**Recommended Action:**\n1. Ship\n\n";
    let index =
        "## Index\n| ID | Status | Note |\n|-|-|-|\n| DSP-2 | pending | blocks pending release |\n";
    write(&home.disputes(), [first, second, index].concat());
    let requests = home.status()["requests"].take();
    assert_eq!(
        (column(&requests, "id"), &requests[1]["options"]),
        (
            vec!["DSP-1".into(), "DSP-2".into()],
            &json!(["Keep", "Drop"])
        )
    );

    home.run(&["decide", "DSP-2", "1"]).ok();
    let written = fs::read_to_string(home.disputes()).unwrap();
    assert!(
        written.starts_with(&[first, second].concat())
            && written.ends_with("| DSP-2 | resolved | blocks pending release |\n"),
        "{written}"
    );
    assert_eq!(column(&home.status()["requests"], "id"), ["DSP-1"]);
}

#[test]
fn a_rewrite_keeps_what_another_writer_adds_meanwhile() {
    let home = Home::new();
    write(&home.disputes(), "old\n");
    let change = |bytes: &[u8]| {
        if bytes == b"old\n" {
            crate::support::append(&home.disputes(), "theirs\n");
        }
        std::io::Result::Ok([bytes, b"ours\n"].concat())
    };
    wavedeck::files::rewrite(&home.disputes(), change).unwrap();
    assert_eq!(
        fs::read_to_string(home.disputes()).unwrap(),
        "old\ntheirs\nours\n"
    );
}

/// Whatever a note holds, and however the file is saved, a decision adds a block at the end of its
/// entry and changes one word there and one in the index.
#[test]
fn any_decision_changes_only_its_entry() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "\n", "\r", "\r\n", " ", "é", "|", "<!--", "-->", "```", "````", "~~~", "---", "## Index", "### DSP-9: Forged",
        "### DLQ-9: Forged", "| **Status** | pending |", "**Resolution:** pending", "| DSP-001 | | resolved |",
        "<!-- dispute:dispute-x-1 -->", "<!-- dlq:dlq-x-1 -->", "{\"type\":\"dispute\",\"dispute_id\":\"DSP-9\"}",
    ];
    let notes = vec(select(PIECES), 0..12).prop_map(|pieces| pieces.concat());
    let cases = (
        any::<bool>(),
        1..=3u32,
        select(&["\n", "\r\n"][..]),
        any::<bool>(),
        notes,
    );
    let config = Config {
        cases: 32,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let check =
        |(is_dispute, chosen, newline, is_fenced, note): (bool, u32, &str, bool, String)| {
            let (series, name, choice, word) = if is_dispute {
                ("DSP", "DISPUTES.md", "defer", "deferred")
            } else {
                ("DLQ", "AGENT-FAILURES.md", "dismiss", "dismissed")
            };
            let saved = |word: &str, added: &str| {
                let status = |number| if number == chosen { word } else { "pending" };
                let entries = (1..=3).map(|number| {
                    entry(number, status(number)) + if number == chosen { added } else { "" }
                });
                let rows =
                    (1..=3).map(|number| format!("| DSP-00{number} | | {} |\n", status(number)));
                let text = file(&entries.collect::<String>(), &rows.collect::<String>())
                    .replace("DSP-0", &format!("{series}-0"));
                let text = if is_dispute {
                    text
                } else {
                    text.replace("**Status**", "**Resolution**")
                };
                if is_fenced {
                    text
                } else {
                    text.replace("````markdown\n", "").replace("````\n", "")
                }
                .replace('\n', newline)
            };
            let home = Home::new();
            let path = home.disputes().with_file_name(name);
            write(&path, saved("pending", ""));
            let id = format!("{series}-00{chosen}");
            let mut others = home.status()["requests"].take();
            others
                .as_array_mut()
                .unwrap()
                .retain(|request| request["id"] != id);
            home.run(&["decide", &id, choice, "--note", &note]).ok();

            let (written, expected) = (fs::read_to_string(path).unwrap(), saved(word, "\0"));
            let (before, after) = expected.split_once('\0').unwrap();
            let added = written
                .strip_prefix(before)
                .and_then(|rest| rest.strip_suffix(after));
            prop_assert!(
                added.is_some_and(|added| !added.contains("<!--")),
                "{written}"
            );
            prop_assert!(
                added
                    .unwrap()
                    .lines()
                    .skip(4)
                    .all(|line| line.is_empty() || line.starts_with("> "))
            );
            let team = home.status();
            prop_assert_eq!(
                (&team["requests"], &team["problems"]),
                (&others, &json!([]))
            );
            Ok(())
        };
    runner.run(&cases, check).unwrap();
}

#[test]
fn thousands_of_entries_with_slips_are_all_read() {
    let home = Home::new();
    let entries = (1..=5001)
        .map(|number| format!("### DSP-{number}: Slip\n```sh\nnever closed\n<!-- nor this\n"));
    write(&home.disputes(), entries.collect::<String>() + "```\n```\n");
    assert_eq!(home.status()["requests"].as_array().unwrap().len(), 5001);
}

#[test]
fn an_open_row_of_the_index_without_an_entry_is_a_problem() {
    let home = Home::new();
    let entries = "###\u{a0}Dispute DSP-1: Read\n\nAs for DSP-2, it has no heading.\n\n";
    write(
        &home.disputes(),
        file(
            entries,
            "| DSP-1 | | pending |\n| DSP-2 | | pending |\n| DSP-3 | | resolved |\n",
        ),
    );
    let team = home.status();
    assert_eq!(column(&team["requests"], "title"), ["Read"]);
    assert_eq!(column(&team["problems"], "line"), ["26"]);
}
