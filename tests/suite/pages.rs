//! How pages and panes use a small screen, and how a person gets to a text or a member.

use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use wavedeck::app::Event;
use wavedeck::model::*;

use crate::simulated_dashboard::{SimulatedDashboard, TEAM, plan};

const SMALL: (u16, u16) = (80, 24);

fn shows(dashboard: &SimulatedDashboard, text: &str) -> bool {
    dashboard.frame.contains(text)
}

#[track_caller]
fn assert_shows(dashboard: &SimulatedDashboard, text: &str) {
    assert!(shows(dashboard, text), "no {text}:\n{}", dashboard.frame);
}

/// A dashboard with a plan of 90 steps open, of which steps 30 and 60 mention a rollback.
fn reading_a_long_plan(size: (u16, u16)) -> SimulatedDashboard {
    let mut body = "# Long plan\n\n".to_owned();
    for step in 1..=90 {
        let what = if matches!(step, 30 | 60) {
            "Rollback"
        } else {
            "work"
        };
        body += &format!("- Step {step} is {what}\n");
    }
    let mut dashboard = SimulatedDashboard::new(size, None);
    dashboard.add_request(plan("p1", &body, 38));
    dashboard.press(500, "\r");
    dashboard
}

#[test]
fn a_plans_text_starts_near_the_top_with_its_first_warning_above_it() {
    let mut dashboard = reading_a_long_plan(SMALL);
    let rows: Vec<&str> = dashboard.frame.lines().collect();
    assert!(rows[3].contains("│ ! "), "{}", dashboard.frame);
    assert!(rows[5].contains("│ Long plan"), "{}", dashboard.frame);
    dashboard.press(500, "G");
    assert_shows(&dashboard, "#2 Discount codes");
}

#[test]
fn a_search_goes_from_match_to_match_and_leaves_the_page_where_it_ends() {
    for size in [SMALL, (160, 30)] {
        let mut dashboard = reading_a_long_plan(size);
        dashboard.press(500, "/is rollB\r");
        assert_shows(&dashboard, "▸- Step 30 is Rollback");
        assert_shows(&dashboard, "/is rollB: 1 of 2");
        for (key, step) in [("n", 60), ("n", 30), ("N", 60)] {
            dashboard.press(500, key);
            assert_shows(&dashboard, &format!("Step {step} is Rollback"));
            assert!(!shows(&dashboard, &format!("Step {} is", 90 - step)));
        }
        dashboard.press_slowly("j\x1b");
        assert_shows(&dashboard, "Step 60 is Rollback");
        assert!(!shows(&dashboard, "/is rollB"));
        dashboard.press(500, "/nowhere\r");
        assert_shows(&dashboard, "/nowhere: not found");
        assert_shows(&dashboard, "Step 60 is Rollback");
    }
}

#[test]
fn a_search_moves_the_cursor_among_a_plans_lines() {
    let mut dashboard = reading_a_long_plan(SMALL);
    dashboard.press(500, "v/rollback\r");
    assert_shows(&dashboard, "▸ 32  - Step 30");
    dashboard.press(500, "n");
    assert_shows(&dashboard, "▸ 62  - Step 60");
    dashboard.press(500, "N");
    assert_shows(&dashboard, "▸ 32  - Step 30");
}

#[test]
fn a_phrase_is_found_where_it_is_wrapped_on_a_tasks_page() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.edit_team(TEAM, |team| {
        let text = format!(
            "{}{} rounding error",
            "Filler.\n\n".repeat(40),
            "x".repeat(66)
        );
        let task = Task::new(
            "9".into(),
            TEAM.first_part(),
            "Long".into(),
            TaskStatus::Failed,
        );
        let task = Arc::new(Task {
            description: text.into(),
            ..task
        });
        team.tasks = [task].into_iter().collect();
    });
    dashboard.press(500, "3\r/rounding error\r");
    assert_shows(&dashboard, "1 of 1");
    assert_shows(&dashboard, "│ error");
}

#[test]
fn a_task_is_found_among_the_dependencies_and_a_member_in_the_timeline() {
    for (keys, title) in [
        ("v/checkout\r\r", "╭ #5 Checkout summary"),
        ("T/ui\r\r", "╭ ui "),
    ] {
        let mut dashboard = SimulatedDashboard::new(SMALL, None);
        dashboard.press(500, keys);
        assert_shows(&dashboard, title);
    }
}

#[test]
fn a_member_is_opened_in_two_keys_and_messaged_in_three_from_every_view() {
    for view in [
        "", "3j", "\r", "\rv", "4\r", "6\r", "i", "v", "T", "0", "D", "5jjl",
    ] {
        let mut dashboard = SimulatedDashboard::new(SMALL, None);
        dashboard.press(500, view);
        dashboard.press(500, "@3");
        assert_shows(&dashboard, "╭ ui ");
        dashboard.press(0, "mHello\r");
        let acts: Vec<Act> = dashboard
            .decisions()
            .into_iter()
            .map(|one| one.act)
            .collect();
        let is_for_ui = |to: &Audience| *to == Audience::One("ui".into());
        assert!(
            matches!(&acts[..], [Act::Send { to, .. }] if is_for_ui(to)),
            "{view}: {acts:?}"
        );
    }
}

#[test]
fn a_number_that_pauses_a_member_has_to_stand_alone() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.press_slowly("2p");
    dashboard.press(500, "2 of them");
    assert!(dashboard.decisions().is_empty());
    dashboard.press_slowly("9");
    assert!(dashboard.decisions().is_empty());
    dashboard.press_slowly("2");
    assert_eq!(dashboard.decisions().len(), 1);
}

#[test]
fn on_a_small_screen_rows_go_to_the_panes_that_have_something_to_show() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    assert_shows(&dashboard, "Edit web/cart.t");
    dashboard.press(500, "5");
    assert_shows(&dashboard, "Edit web/cart.tsx");

    dashboard.edit_team(TEAM, |team| {
        team.tasks = Default::default();
        for number in 1..=5 {
            let name = format!("extra-{number}").into();
            team.members
                .push(Member::new(name, TEAM.first_part(), MemberState::Idle));
        }
    });
    dashboard.press(500, "1");
    assert_shows(&dashboard, "extra-5");

    dashboard.edit_team(TEAM, |team| team.members.truncate(1));
    for number in 2..=4 {
        dashboard.add_request(plan(&format!("p{number}"), &format!("# Plan {number}"), 39));
    }
    assert_shows(&dashboard, "Where to cache");
}

fn question_with(options: &[&str]) -> Request {
    let options = options
        .iter()
        .map(|&text| RequestOption::Plain(text.into()));
    Request {
        kind: RequestKind::Question,
        options: options.collect(),
        ..plan("q1", "Which way?", 38)
    }
}

#[test]
fn a_long_option_is_shown_to_its_end_whether_it_is_pinned_or_scrolls() {
    let long = |end: &str| format!("{}and then {end}", "take a step, ".repeat(14));
    let options = ["stop", "drop the table", "go home"].map(long);
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.add_request(question_with(&options.each_ref().map(String::as_str)));
    dashboard.press(500, "1/Which way\r\r");
    for end in ["stop", "drop the table", "go home"] {
        assert_shows(&dashboard, &format!("and then {end}"));
    }
}

#[test]
fn the_note_for_an_option_names_the_option() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.add_request(question_with(&["Left", "Right"]));
    dashboard.press(500, "1/Which way\r\r");
    dashboard.press_slowly("2");
    assert_shows(&dashboard, "Answer with option 2: Right");
}

#[test]
fn a_match_among_the_hints_is_pointed_at_in_their_own_column() {
    let mut dashboard = reading_a_long_plan((160, 30));
    dashboard.press(500, "/guessed from\r");
    assert_shows(&dashboard, "▸Hints");
    assert_eq!(dashboard.frame.matches('▸').count(), 1);
}

#[test]
fn the_footer_says_when_the_key_for_yes_opens_the_request_first() {
    let mut dashboard = reading_a_long_plan(SMALL);
    assert_shows(&dashboard, " a approve");
    dashboard.press_slowly("\x1b4");
    assert_shows(&dashboard, " a review");
}

#[test]
fn a_key_in_the_dependency_view_does_not_reach_the_gates_behind_it() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.press(500, "4v/checkout\r\r\x1b");
    dashboard.press_slowly("h");
    assert!(dashboard.decisions().is_empty());
    assert_shows(&dashboard, "elect a gate first");
}

#[test]
fn a_list_with_no_match_stays_open_and_takes_no_letter_from_a_chord() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.press(500, ":qqq");
    let alt_b = KeyEvent::new(KeyCode::Char('b'), KeyModifiers::ALT);
    dashboard.handle(Event::Key(alt_b, Duration::from_secs(60)));
    dashboard.press(500, "\r");
    assert_shows(&dashboard, "> qqq");
    assert!(!shows(&dashboard, "qqqb"));
}

#[test]
fn the_palette_lists_first_the_command_that_starts_with_what_was_typed() {
    let mut dashboard = SimulatedDashboard::new(SMALL, None);
    dashboard.add_checks();
    dashboard.press(500, ":add check");
    let place = |text| dashboard.frame.find(text).unwrap();
    assert!(place("Add a check") < place("Run the project's checks"));
}

#[test]
fn a_plans_row_shows_a_warning_however_long_its_title() {
    for size in [SMALL, (100, 30)] {
        let mut dashboard = SimulatedDashboard::new(size, None);
        let title = "A plan with a title that takes up all of the row";
        dashboard.add_request(plan("p1", &format!("# {title}\n\nWork."), 38));
        let row = dashboard.frame.lines().find(|row| row.contains("PLAN"));
        assert!(row.unwrap().contains("! It does"), "{}", dashboard.frame);
    }
}

#[test]
fn a_gate_whose_checks_fail_is_not_called_ready() {
    let mut dashboard = SimulatedDashboard::new((100, 30), None);
    dashboard.add_checks();
    dashboard.edit_team(TEAM, |team| {
        let finish = |task: &Arc<Task>| {
            let mut task = Task::clone(task);
            if task.id == "2" || task.id == "3" {
                task.status = TaskStatus::Completed;
            }
            Arc::new(task)
        };
        team.tasks = team.tasks.iter().map(finish).collect();
    });
    assert_shows(&dashboard, "failing");
    assert!(!shows(&dashboard, "ready"), "{}", dashboard.frame);
}

#[test]
fn the_advice_in_an_empty_pane_is_whole_or_says_that_it_is_cut() {
    for (size, end) in [((100, 30), "time."), ((60, 18), "…")] {
        let mut dashboard = SimulatedDashboard::new(size, None);
        dashboard.edit_team(TEAM, |team| team.tasks = Default::default());
        let rows = dashboard.frame.lines();
        let rows = rows.skip_while(|row| !row.contains("No waves yet"));
        let last = rows.take_while(|row| row.starts_with("\"│")).last();
        let (in_waves, _) = last.unwrap().split_once("││").unwrap();
        assert!(in_waves.trim_end().ends_with(end), "{}", dashboard.frame);
    }
}
