//! Frames drawn from a fixed board at a fixed time.

use proptest::prelude::*;
use wavedeck::app::{COMMANDS, Deliberate, Group, Keymap, Places};

use crate::changes::keys as changes;
use crate::log_follower::seeded;
use crate::simulated_dashboard::{SimulatedDashboard, TEAM};

#[test]
fn the_board_on_both_sides_of_each_change_of_layout() {
    for (width, height) in [(40, 10), (99, 30), (100, 30)] {
        insta::assert_snapshot!(
            format!("board-{width}x{height}"),
            SimulatedDashboard::new((width, height), None).frame
        );
    }
}

#[test]
fn each_view_small_and_large() {
    let views = [
        ("board", ""),
        ("plan", "rtoo vague"),
        ("plan-lines", "\rvjjvjcToo vague\r"),
        ("dispute", "j\r"),
        ("alert", "G\r"),
        ("task", "3\r"),
        ("wave", "2j\r"),
        ("gate", "4\r"),
        ("member", "5jjj\r"),
        ("transcript", "5jjjlg\t\t\r"),
        ("team", "5jjj"),
        ("message", "6\r"),
        ("overview", "0"),
        ("about", "i"),
        ("since-you-left", "u"),
        ("dependencies", "v"),
        ("timeline", "T"),
        ("shutdown", "s"),
        ("members", "@"),
        ("narrow", "n"),
        ("palette", ":mess"),
        ("help", "?"),
    ];
    for size in [(80, 24), (160, 45)] {
        for (name, keys) in views {
            let mut dashboard = SimulatedDashboard::new(size, None);
            dashboard.press(500, keys);
            insta::assert_snapshot!(format!("{name}-{}x{}", size.0, size.1), dashboard.frame);
        }
        let mut dashboard = SimulatedDashboard::new(size, None);
        dashboard.state.places = Places {
            project: "/shop".into(),
            searched: vec![("Claude Code", "~/.claude/teams".into())],
            ..Places::default()
        };
        dashboard.remove_team(TEAM);
        insta::assert_snapshot!(format!("welcome-{}x{}", size.0, size.1), dashboard.frame);
    }
}

#[test]
fn the_checks_on_a_gates_page_and_on_their_own() {
    for (name, keys) in [("gate-evidence", "4\r"), ("checks", ":show the checks\r")] {
        let mut dashboard = SimulatedDashboard::new((80, 24), None);
        dashboard.add_checks();
        dashboard.press(500, keys);
        insta::assert_snapshot!(format!("{name}-80x24"), dashboard.frame);
    }
}

#[test]
fn the_changes_stacked_and_side_by_side() {
    for size in [(80, 24), (120, 36)] {
        let mut dashboard = SimulatedDashboard::new(size, None);
        dashboard.press(500, "D");
        changes::show(&mut dashboard, changes::sample(None));
        insta::assert_snapshot!(format!("changes-{}x{}", size.0, size.1), dashboard.frame);
    }
}

#[test]
fn every_key_is_bound_once_and_the_manual_lists_them_all() {
    for (index, command) in COMMANDS.iter().enumerate() {
        assert_eq!(Keymap::default().clash(command), None, "{}", command.name);
        assert!(
            COMMANDS[..index]
                .iter()
                .all(|other| other.name != command.name),
            "{}",
            command.name
        );
    }
    let table = |group: Group| {
        let commands = COMMANDS.iter().filter(|command| command.group == group);
        let rows: String = commands
            .map(|command| {
                let alone = match command.deliberate {
                    Deliberate::Never => "",
                    Deliberate::Always => "yes",
                    Deliberate::When(_) => "to decide",
                };
                let keys = match command.keys {
                    [] => "none: use `:`".to_owned(),
                    keys => format!("`{}`", keys.join("` `")),
                };
                format!(
                    "| {keys} | {} | {alone} | `{}` |\n",
                    command.help, command.name
                )
            })
            .collect();
        format!(
            "\n## {}\n\n| Keys | Action | Alone | Name |\n|---|---|---|---|\n{rows}",
            group.title()
        )
    };
    let (path, tables) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md"),
        Group::ALL.map(table).concat(),
    );
    let manual = std::fs::read_to_string(path).unwrap();
    let (introduction, _) = manual.split_once("\n## ").unwrap();
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        crate::support::write(path.as_ref(), format!("{introduction}{tables}"));
    } else {
        assert_eq!(
            manual,
            format!("{introduction}{tables}"),
            "run the tests with INSTA_UPDATE=always"
        );
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_text_and_any_keys_draw_at_any_size(
        size in prop_oneof![(1..12_u16, 1..8_u16), (1..130_u16, 1..40_u16)],
        words in "(\\PC|[\\x00-\\x1f#*|`>\\[\\]한👩\u{202e}\u{301} -]){0,60}",
        keys in "[0-6EjklFgGarAwdmMsSRHtz/?ynhobBOpPx!.@NJvTiu:cf\r\x1b]{0,14}",
    ) {
        let mut dashboard = SimulatedDashboard::new(size, Some(&words));
        for key in keys.chars() {
dashboard.press(500, &key.to_string());
}
        let is_hidden = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        prop_assert!(!dashboard.frame.contains(is_hidden));
    }

    #[test]
    fn any_changes_and_any_keys_draw_at_any_size(
        size in prop_oneof![(1..12_u16, 1..8_u16), (1..130_u16, 1..40_u16)],
        words in "(\\PC|[\\x00-\\x1f한İ👩\u{202e}\u{301} ]){0,60}",
        keys in "[jkgGUwznNi/ \\[\\]\t\r]{0,14}",
    ) {
        let mut dashboard = SimulatedDashboard::new(size, None);
        dashboard.press(500, "D");
        changes::show(&mut dashboard, changes::sample(Some(&words)));
        dashboard.press_slowly(&keys);
        let is_hidden = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        prop_assert!(!dashboard.frame.contains(is_hidden));
    }
}
