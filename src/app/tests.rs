//! What the dashboard offers agrees with what the rules allow.

use std::sync::Arc;

use chrono::FixedOffset;

use super::obstacles::Obstacle;
use super::picker::Pick;
use super::*;
use crate::model::{Board, Page, Published, Time};
use crate::rules::act;
use crate::rules::act::sample::*;

/// A dashboard on the sample team, with a row selected.
fn dashboard(variations: &[Variation], pane: Pane, row: Row) -> State {
    let mut state = State::new(Time(0), FixedOffset::east_opt(0).unwrap(), false);
    let board = Board {
        teams: vec![Arc::new(team_with(variations))],
        ..Board::default()
    };
    let event = Event::Published(Published {
        board: Arc::new(board),
        query: state.query(),
        page: Page::default(),
        polling: false,
    });
    update(&mut state, Time(0), event);
    state.focus = pane;
    state[pane].selected = Some(row);
    state
}

fn on_member(variations: &[Variation], name: &str) -> State {
    dashboard(
        variations,
        Pane::Team,
        Row::Member(CLIENT.team(), name.into()),
    )
}

fn on_task(variations: &[Variation], id: &str) -> State {
    dashboard(variations, Pane::Tasks, Row::Task(CLIENT.team(), id.into()))
}

fn on_gate(variations: &[Variation]) -> State {
    dashboard(
        variations,
        Pane::Gates,
        Row::Gate(CLIENT.team(), "gate-1".into()),
    )
}

fn command(name: &str) -> &'static Command {
    COMMANDS
        .iter()
        .find(|command| command.name == name)
        .unwrap()
}

#[test]
fn a_command_that_the_rules_would_refuse_gives_their_reason() {
    for (state, name, reason) in [
        (
            on_member(&[calls_not_told_apart], "api"),
            "pause",
            "only the whole team",
        ),
        (on_member(&[lead_alone], "lead"), "pause", "no teammates"),
        (
            on_member(&[lead_alone], "lead"),
            "stop-the-line",
            "no teammates",
        ),
        (
            on_member(&[ended, framework], "api"),
            "stop-the-line",
            "has ended",
        ),
        (on_member(&[lead_gone], "api"), "replace", "no lead to ask"),
        (on_member(&[lead_alone], "lead"), "shut-down", "nobody left"),
        (
            on_member(&[plan_unreadable], "api"),
            "reject",
            "can no longer be read",
        ),
        (on_gate(&[every_gate_held]), "hold-gate", "hold.gates"),
        (
            on_gate(&[gate_passed]),
            "approve-with-note",
            "already been passed",
        ),
        (on_task(&[ended], "2"), "owner", "has ended"),
        (on_task(&[], "2"), "reopen", "still open"),
    ] {
        let Some(Obstacle::Refused(refusal)) = command(name).obstacle(&state) else {
            panic!("{name} was not refused with: {reason}");
        };
        assert!(refusal.to_string().contains(reason), "{name}: {refusal}");
    }
}

#[test]
fn an_order_can_be_lifted_after_the_hook_has_gone() {
    let paused = on_member(&[all_paused, no_hook], "api");
    assert_eq!(command("stop-the-line").obstacle(&paused), None);
    let held = on_gate(&[gate_held, no_hook]);
    assert_eq!(command("hold-gate").obstacle(&held), None);
}

#[test]
fn a_picker_lists_only_what_the_rules_allow() {
    for (task, name, expected) in [
        ("2", "owner", &["ui", "lead"][..]),
        ("2", "block", &[]),
        ("4", "block", &["#2 Codes"]),
    ] {
        let mut state = on_task(&[], task);
        state.run_command(command(name), 0);
        let Some(Dialog::Picker(picker)) = &state.dialog else {
            panic!("{name} opened no picker");
        };
        let names: Vec<&str> = picker.visible().map(|item| &*item.name).collect();
        assert_eq!(names, expected, "{name}");
        for item in picker.visible() {
            let Pick::Decide(_, picked) = &item.pick else {
                panic!("{} decides nothing", item.name);
            };
            act::check(state.team().unwrap(), picked).unwrap();
        }
    }
}

#[test]
fn a_note_that_is_put_aside_comes_back_only_for_its_own_recipient() {
    let text_of_new_note = |state: &mut State, name| {
        state.dialog = None;
        state.run_command(command(name), 0);
        match &state.dialog {
            Some(Dialog::Note(note)) => note.text(),
            _ => panic!("{name} opened no note"),
        }
    };
    let mut state = on_member(&[], "api");
    state.run_command(command("message"), 0);
    state.paste("half a thought");
    state.run_command(command("keep-draft"), 0);
    assert_eq!(text_of_new_note(&mut state, "broadcast"), "");
    assert_eq!(text_of_new_note(&mut state, "urgent"), "half a thought");
}
