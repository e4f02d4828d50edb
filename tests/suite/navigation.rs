//! The palette, message filters and the mouse.

use crate::support::pty::{ENTER, ESC, Pty};
use crate::support::team::Team;
use crate::support::team::team_at_work;
use crate::support::{Home, column};

/// The mouse's report of a press at the first place where `text` shows.
fn press_on(dashboard: &Pty, button: u8, text: &str) -> String {
    let screen = dashboard.wait_for(text);
    let (row, line) = screen
        .lines()
        .enumerate()
        .find(|(_, line)| line.contains(text))
        .unwrap();
    format!(
        "\x1b[<{button};{};{}M",
        line[..line.find(text).unwrap()].chars().count() + 1,
        row + 1
    )
}

#[test]
fn the_palette_finds_a_command_and_says_why_another_is_unavailable() {
    let home = Home::new();
    let _team = team_at_work(&home);
    let mut dashboard = home.supervise();
    dashboard.wait_for("Schema");
    dashboard.press(":reopen");
    dashboard.wait_for_line(&["Reopen a task", "select a task first"]);
    dashboard.press(&format!("{ESC}:dpndncy view{ENTER}"));
    dashboard.wait_for_line(&["→ blocks", "#2 Page"]);
    dashboard.press("\x1b[C");
    dashboard.wait_for_line(&["← blocked by", "#1 Schema"]);
    dashboard.press("?/broadc");
    dashboard.wait_until("one command", |screen| {
        screen.contains("Message everyone") && !screen.contains("Zoom the pane")
    });
}

#[test]
fn messages_narrow_to_a_member_a_pair_a_task_a_kind_or_the_unread() {
    let home = Home::new();
    let team = team_at_work(&home);
    let only = |filter| column(&home.log(&["--only", filter]), "text");
    assert_eq!(only("@ui").len(), 2);
    for (filter, text) in [
        ("@api @ui", "About #1: nearly"),
        ("task:1", "About #1: nearly"),
        ("kind:assignment", "assigned #2 Page"),
        ("is:unread", "About #12: later"),
        ("@api LATER", "About #12: later"),
    ] {
        assert_eq!(only(filter), [text], "{filter}");
    }

    let mut dashboard = home.supervise();
    dashboard.wait_for("1 unread");
    dashboard.press(&format!("6/@lead @api{ENTER}"));
    dashboard.wait_until("one pair", |screen| {
        screen.contains("later") && !screen.contains("nearly")
    });
    team.deliver("team-lead");
    dashboard.wait_for_no("unread");
    team.post("team-lead", "api", "Fresh news");
    dashboard.wait_for_line(&["•", "Fresh news"]);
    dashboard.press("1");
    dashboard.wait_for_no("•");
}

#[test]
fn a_click_selects_a_second_opens_and_the_wheel_moves() {
    let home = Home::new();
    let _team = team_at_work(&home);
    let mut dashboard = home.supervise();
    dashboard.press(&press_on(&dashboard, 0, "Schema"));
    dashboard.wait_for_line(&["▸1", "Schema"]);
    dashboard.press(&press_on(&dashboard, 65, "▸1"));
    dashboard.wait_for_line(&["▸2", "Page"]);
    dashboard.press(&press_on(&dashboard, 0, "▸2"));
    dashboard.wait_for("esc back");
    dashboard.wait_for("╭ #2 Page");
    dashboard.press("y");
    dashboard.wait_for("Asked the terminal to copy");
    assert!(dashboard.bytes().contains("\x1b]52;c;IzIgUGFnZQ=="));

    home.configure("mouse: false");
    assert!(
        !home.supervise().bytes().contains("\x1b[?1000h")
            && dashboard.bytes().contains("\x1b[?1000h")
    );
}

/// A team of thirty, of which one has a long name.
fn large_team(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.edit_config(|config| {
        let members = config["members"].as_array_mut().unwrap();
        let names = (4..30).map(|number| format!("dev-{number:02}"));
        for name in ["architecture-reviewer".to_owned()]
            .into_iter()
            .chain(names)
        {
            let mut member = members[1].clone();
            member["agentId"] = format!("{name}@team").into();
            member["name"] = name.into();
            members.push(member);
        }
    });
    team
}

#[test]
fn any_of_thirty_members_is_opened_or_messaged_by_the_key_beside_it() {
    let home = Home::new();
    let _team = large_team(&home);
    let mut dashboard = Pty::spawn(&home, &[], 80, 24);
    dashboard.wait_for("team-lead");
    dashboard.press("@");
    dashboard.wait_for_line(&["A  dev-10", "S  dev-25"]);
    dashboard.wait_for("W  dev-29");
    dashboard.press("W");
    dashboard.wait_for_no("Open which member?");
    dashboard.press_alone("m");
    dashboard.wait_for("Message to dev-29");
}

#[test]
fn a_small_team_pane_keeps_names_and_words_whole_and_counts_the_hidden_rows() {
    let home = Home::new();
    let team = large_team(&home);
    team.end_turn("api", "It compiles now");
    let dashboard = Pty::spawn(&home, &[], 80, 24);
    dashboard.wait_for_line(&["│ api ", "It… "]);
    let screen = dashboard.wait_for("│ architecture-reviewer ");
    let shown = 3 + screen.matches("│ dev-").count();
    assert!(
        screen.contains(&format!(" {} more ╯", 30 - shown)),
        "{screen}"
    );
}
