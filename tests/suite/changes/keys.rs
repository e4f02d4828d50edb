//! The cursor and the keys of the changes view, on fixed changes.

use std::sync::Arc;

use wavedeck::app::{Effect, Event};
use wavedeck::model::*;

use crate::simulated_dashboard::{SimulatedDashboard, TEAM};

fn file(path: &str, status: FileStatus, patches: &[(u32, &[&str])]) -> ChangedFile {
    let lines = patches.iter().flat_map(|(_, lines)| lines.iter().copied());
    let location = format!("/shop/{path}").into();
    let mut file = ChangedFile::new(path.into(), location, status, Digest::of(lines));
    for &(start, lines) in patches {
        let hunk = Hunk::from_patch(start, start, lines);
        file.added += hunk.count(LineKind::Added);
        file.removed += hunk.count(LineKind::Removed);
        file.hunks.push(Arc::new(hunk));
    }
    file
}

const TOTAL: &[&str] = &[
    " export function total(cart) {",
    "-  return sum(cart.items);",
    "+  return sum(cart.items) - discount(cart);",
    " }",
];

/// An edited file, a binary one, and a reviewed one. `words` is a line of the first.
pub fn sample(words: Option<&str>) -> Changes {
    let line = format!("+{}", words.unwrap_or("export default total;"));
    let hunks = [(12, TOTAL), (40, &["-old", line.as_str()])];
    let mut cart = file("src/cart.js", FileStatus::Modified, &hunks);
    cart.authors.insert("api".into());
    let mut logo = file("static/logo.png", FileStatus::Added, &[]);
    logo.remarks.push(Remark::Binary);
    let mut old = file("tools/old.sh", FileStatus::Deleted, &[(1, &["-exit 0"])]);
    old.review = ReviewState::Reviewed;
    Changes {
        basis: Basis::Git(Some("1a2b3c4d5e".into())),
        files: vec![cart, logo, old],
        unlisted_edits: Default::default(),
        undone_reviews: Default::default(),
    }
}

pub fn show(dashboard: &mut SimulatedDashboard, changes: Changes) {
    dashboard.handle(Event::Changes(ChangesReply::Read(TEAM, Arc::new(changes))));
    dashboard.draw();
}

fn opened() -> SimulatedDashboard {
    let mut dashboard = SimulatedDashboard::new((80, 24), None);
    dashboard.press(500, "D");
    show(&mut dashboard, sample(None));
    dashboard.effects();
    dashboard
}

/// Where the cursor is after these keys, as copying gives it.
fn place_after(dashboard: &mut SimulatedDashboard, keys: &str) -> String {
    dashboard.press_slowly(&format!("{keys}y"));
    match dashboard.effects().pop() {
        Some(Effect::Copy(place)) => place,
        other => panic!("{other:?}"),
    }
}

#[test]
fn keys_move_by_line_hunk_file_and_match() {
    for (keys, place) in [
        ("", "src/cart.js:13"),
        ("jj", "src/cart.js:12"),
        ("]]", "src/cart.js:40"),
        ("]]][", "src/cart.js:40"),
        ("\t", "static/logo.png:1"),
        ("\t\t\t", "tools/old.sh:1"),
        ("/TOTAL\r", "src/cart.js:12"),
        ("/total\rn", "src/cart.js:40"),
        ("/total\rnn", "src/cart.js:12"),
        ("/total\rN", "src/cart.js:40"),
        ("/logo\r", "static/logo.png:1"),
    ] {
        assert_eq!(place_after(&mut opened(), keys), place, "{keys:?}");
    }
}

#[test]
fn the_cursor_keeps_its_line_when_the_changes_are_read_again() {
    let mut dashboard = opened();
    assert_eq!(place_after(&mut dashboard, "/discount\r"), "src/cart.js:13");
    let mut changes = sample(None);
    let hunks = [(1, &["+import a;"][..]), (22, TOTAL)];
    changes.files[0] = file("src/cart.js", FileStatus::Modified, &hunks);
    changes
        .files
        .insert(0, file("a.js", FileStatus::Added, &hunks));
    show(&mut dashboard, changes);
    assert_eq!(place_after(&mut dashboard, ""), "src/cart.js:23");
}

#[test]
fn a_file_that_changes_under_the_key_is_not_marked() {
    let mut dashboard = opened();
    dashboard.press(500, " ");
    show(&mut dashboard, sample(Some("unseen")));
    dashboard.press(400, " ");
    let marks = |effect: &Effect| matches!(effect, Effect::Changes(_));
    assert!(!dashboard.effects().iter().any(marks));
    assert!(
        dashboard.frame.contains("not marked"),
        "{}",
        dashboard.frame
    );
}

#[test]
fn changes_are_followed_only_while_they_are_on_screen() {
    let mut dashboard = SimulatedDashboard::new((80, 24), None);
    dashboard.press_slowly("3jDjj\x1bj");
    let mut effects = dashboard.effects();
    effects.retain(|effect| matches!(effect, Effect::Changes(_)));
    let is_expected = matches!(
        effects[..],
        [
            Effect::Changes(ChangesCommand::Follow(_)),
            Effect::Changes(ChangesCommand::StopFollowing)
        ]
    );
    assert!(is_expected, "{effects:?}");
}
