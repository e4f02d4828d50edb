//! The preview beside the panes, and what it lets a key decide.

use crossterm::event::{KeyModifiers, MouseEvent, MouseEventKind};
use wavedeck::app::Event;
use wavedeck::model::{Request, RequestKind, Route};

use crate::simulated_dashboard::{SimulatedDashboard, plan};

const WIDE: (u16, u16) = (160, 45);
const PLAN_TEXT: &str = "Test expiry";

fn numbered_steps(count: usize) -> String {
    (1..=count)
        .map(|step| format!("- step {step};\n"))
        .collect()
}

/// A dashboard in which this request is the only one, and is selected.
fn showing(request: Request) -> SimulatedDashboard {
    let mut dashboard = SimulatedDashboard::new(WIDE, None);
    dashboard.close_request("p1");
    dashboard.close_request("DSP-004");
    dashboard.add_request(request);
    dashboard.press(0, "g");
    dashboard
}

#[test]
fn what_is_selected_shows_beside_all_six_panes() {
    for size in [(140, 20), (140, 40), (200, 50)] {
        let mut dashboard = SimulatedDashboard::new(size, None);
        for (keys, title) in [
            ("", "Plan from api"),
            ("j", "DSP-004 · Where to cache"),
            ("3j", "╭ #2 Discount codes"),
            ("4j", "╭ Gate · GATE-1"),
            ("5G", "╭ Transcript · ui"),
            ("\x1b6", "╭ you → ui"),
        ] {
            dashboard.press(500, keys);
            let frame = &dashboard.frame;
            let panes = [
                "1 Needs you",
                "2 Waves",
                "3 Tasks",
                "4 Gates",
                "5 Team",
                "6 Messages",
            ];
            assert!(panes.iter().all(|pane| frame.contains(pane)), "{frame}");
            assert!(frame.contains(title), "{title}\n{frame}");
        }
    }
}

#[test]
fn with_nothing_selected_it_shows_the_first_request_or_else_the_team() {
    let mut dashboard = SimulatedDashboard::new(WIDE, None);
    dashboard.press(500, "G3");
    assert!(dashboard.frame.contains(PLAN_TEXT), "{}", dashboard.frame);
    dashboard.close_request("p1");
    dashboard.close_request("DSP-004");
    assert!(
        dashboard.frame.contains("Project   /shop"),
        "{}",
        dashboard.frame
    );
}

#[test]
fn a_plan_that_was_read_in_the_preview_is_approved_from_its_row() {
    let mut dashboard = SimulatedDashboard::new(WIDE, None);
    dashboard.press(500, "a");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn a_preview_that_was_brief_hidden_or_of_no_selection_only_lets_the_key_open() {
    let mut brief = SimulatedDashboard::new(WIDE, None);
    brief.press(350, "a");
    let mut hidden = SimulatedDashboard::new(WIDE, None);
    hidden.press(0, "V");
    assert!(!hidden.frame.contains(PLAN_TEXT));
    hidden.press(900, "a");
    let mut narrow = SimulatedDashboard::new((139, 45), None);
    narrow.press(900, "a");
    let mut unselected = SimulatedDashboard::new(WIDE, None);
    unselected.press_slowly("3a");
    for mut dashboard in [brief, hidden, narrow, unselected] {
        assert!(dashboard.answers().is_empty());
        assert!(dashboard.frame.contains("esc back"), "{}", dashboard.frame);
    }
}

#[test]
fn a_plan_that_changes_in_the_preview_has_to_be_opened() {
    let same_id = plan("p1", "Drop the table", 38);
    let replacement = Request {
        replaces: Some("p1".into()),
        ..plan("p2", "Drop the table", 38)
    };
    for revised in [same_id, replacement] {
        let mut dashboard = showing(plan("p1", "Add a table", 38));
        dashboard.wait(900);
        if revised.id != "p1" {
            dashboard.close_request("p1");
        }
        dashboard.add_request(revised);
        dashboard.press(0, "g");
        assert!(
            dashboard
                .frame
                .contains("This changed while it was waiting")
        );
        dashboard.press(900, "a");
        assert!(dashboard.answers().is_empty());
    }
}

#[test]
fn the_end_of_a_long_plan_is_reached_by_key_or_wheel() {
    let mut dashboard = showing(plan("p1", &numbered_steps(60), 38));
    dashboard.press_slowly("a");
    assert!(dashboard.frame.contains("without seeing all of it"));
    dashboard.press_slowly("n]");
    assert!(!dashboard.frame.contains("step 2;") && !dashboard.frame.contains("step 60;"));
    for _ in 0..10 {
        dashboard.handle(Event::Mouse(MouseEvent {
            kind: MouseEventKind::ScrollDown,
            column: 150,
            row: 20,
            modifiers: KeyModifiers::NONE,
        }));
    }
    dashboard.draw();
    assert!(dashboard.frame.contains("step 60;"), "{}", dashboard.frame);
    dashboard.press_slowly("a");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn rows_that_the_preview_showed_do_not_cover_a_gap_in_the_wider_reader() {
    // Each line takes two rows in the preview and one in the reader.
    let command = format!("echo {}\n", "word ".repeat(19)).repeat(100);
    let mut dashboard = showing(Request::new(
        "c1".into(),
        RequestKind::Permission,
        "Bash".into(),
        command.as_str().into(),
        Route::Prompt,
    ));
    dashboard.press_slowly("]]]\rGa");
    assert!(dashboard.answers().is_empty());
    assert!(dashboard.frame.contains("without seeing all of it"));
}
