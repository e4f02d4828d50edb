//! Which keys decide, at chosen moments and with real frames.

use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use wavedeck::app::{Effect, Event};
use wavedeck::model::*;

use crate::changes::keys as changes;
use crate::log_follower::seeded;
use crate::simulated_dashboard::{START, SimulatedDashboard, TEAM, plan};

const NOTHING: [&str; 0] = [];
const IGNORED: &str = "the key was ignored";

fn dashboard() -> SimulatedDashboard {
    SimulatedDashboard::new((100, 30), None)
}

fn long_plan() -> Request {
    plan("p0", &format!("# Long\n\n{}", "- A step\n".repeat(80)), 1)
}

#[test]
fn a_plan_is_opened_and_read_for_400_ms_before_it_is_approved() {
    let mut dashboard = dashboard();
    dashboard.press(500, "a");
    assert!(dashboard.frame.contains("Test expiry"));
    dashboard.press(399, "a");
    assert_eq!(dashboard.answers(), NOTHING);
    assert!(dashboard.frame.contains(IGNORED));
    dashboard.press(0, "a");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn a_row_can_be_approved_only_once_its_text_was_read() {
    let mut dashboard = dashboard();
    dashboard.press(500, "\r\x1b");
    dashboard.press_slowly("a");
    assert_eq!(dashboard.answers(), NOTHING);
    dashboard.press_slowly("\x1ba");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn a_request_that_arrives_above_does_not_come_under_the_key() {
    let mut dashboard = dashboard();
    dashboard.press_slowly("\r\x1b");
    dashboard.add_request(plan("p0", "# Older", 1));
    dashboard.press_slowly("a");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn when_the_selected_request_goes_the_next_does_not_take_its_key() {
    for goes_before_the_key in [true, false] {
        let mut dashboard = dashboard();
        dashboard.add_request(plan("p2", "# Next", 39));
        dashboard.press_slowly("j\r\x1bk\r\x1b");
        if !goes_before_the_key {
            dashboard.press(0, "a");
        }
        dashboard.close_request("p1");
        if goes_before_the_key {
            dashboard.press(500, "a");
        }
        assert_eq!(dashboard.answers(), NOTHING);
    }
}

#[test]
fn a_plan_that_is_revised_while_the_key_waits_is_not_approved() {
    let mut dashboard = dashboard();
    dashboard.press_slowly("\r");
    dashboard.press(0, "a");
    dashboard.add_request(plan("p1", "# Drop the database", 38));
    assert_eq!(dashboard.answers(), NOTHING);
    assert!(dashboard.frame.contains(IGNORED));
}

#[test]
fn a_key_held_down_decides_at_most_one_request() {
    let mut dashboard = dashboard();
    dashboard.add_request(plan("p2", "# Next", 39));
    dashboard.press_slowly("\r");
    dashboard.press(0, "a");
    dashboard.wait(500);
    dashboard.close_request("p1");
    for _ in 0..60 {
        dashboard.press(30, "a");
    }
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn scrolling_may_come_just_before_a_decision_but_not_just_after() {
    let mut dashboard = dashboard();
    dashboard.press_slowly("\r");
    dashboard.press(0, "a↓");
    assert_eq!(dashboard.answers(), NOTHING);
    dashboard.press(0, "jja");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn keys_that_waited_out_a_stall_do_not_stand_alone() {
    let mut dashboard = dashboard();
    dashboard.press_slowly("\r");
    for key in "aza".chars() {
        dashboard.key(key);
        dashboard.stall(2000);
        dashboard.handle(Event::Tick);
        dashboard.draw();
    }
    assert_eq!(dashboard.answers(), NOTHING);
}

#[test]
fn a_paste_beside_a_key_is_typing() {
    let mut dashboard = dashboard();
    dashboard.press_slowly("\r");
    dashboard.press(0, "a");
    dashboard.handle(Event::Paste("nd more".to_owned()));
    assert_eq!(dashboard.answers(), NOTHING);
}

#[test]
fn the_wall_clock_plays_no_part() {
    let mut dashboard = dashboard();
    dashboard.press(500, "\r");
    dashboard.now = dashboard.now + Duration::from_secs(3600);
    dashboard.press(360, "a");
    assert_eq!(dashboard.answers(), NOTHING);
    dashboard.now = START;
    dashboard.press(0, "a");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn nothing_is_let_through_on_a_screen_too_small_to_show_it() {
    for size in [(30, 3), (80, 4), (12, 40)] {
        for keys in ["aaay", "\rA\ry", "j\r1\r", "Ry", "Sy"] {
            let mut dashboard = SimulatedDashboard::new(size, None);
            dashboard.press_slowly(keys);
            assert_eq!(dashboard.decisions(), [], "{keys:?} at {size:?}");
        }
    }
}

#[test]
fn a_request_behind_a_dialog_is_not_being_read() {
    let mut dashboard = dashboard();
    dashboard.press(500, "\r:approve allow pass retry");
    dashboard.press_slowly("\r");
    assert_eq!(dashboard.answers(), NOTHING);
    assert!(dashboard.frame.contains(IGNORED));
    dashboard.press(600, ":approve allow pass retry");
    dashboard.press_slowly("\r");
    assert_eq!(dashboard.answers(), ["approve p1"]);
}

#[test]
fn a_plan_whose_end_was_not_shown_takes_a_confirmation() {
    for (keys, is_approved) in [
        ("g\ra", false),
        ("g\rA\r", false),
        ("g\ray", true),
        ("g\rA\ry", true),
        ("g\rGa", true),
    ] {
        let mut dashboard = dashboard();
        dashboard.add_request(long_plan());
        dashboard.press_slowly(keys);
        assert_eq!(
            dashboard.answers() == ["approve p0"],
            is_approved,
            "{keys:?}"
        );
        assert_eq!(
            dashboard.frame.contains("without seeing all of it"),
            !is_approved
        );
    }
}

#[test]
fn a_command_whose_middle_was_skipped_takes_a_confirmation() {
    let scroll = "j".repeat(110);
    for (keys, is_allowed) in [("g\rGa".to_owned(), false), (format!("g\r{scroll}a"), true)] {
        let mut dashboard = dashboard();
        dashboard.add_request(Request {
            kind: RequestKind::Permission,
            body: "echo harmless\n".repeat(100).into(),
            ..long_plan()
        });
        dashboard.press_slowly(&keys);
        assert_eq!(dashboard.answers() == ["allow p0"], is_allowed, "{keys:?}");
    }
}

#[test]
fn an_option_that_was_not_shown_cannot_be_picked() {
    let mut dashboard = SimulatedDashboard::new((80, 16), None);
    let question = Request {
        options: (1..=9)
            .map(|n| RequestOption::Plain(format!("Way {n}").into()))
            .collect(),
        ..request("q1", RequestKind::Question, &"Think.\n\n".repeat(20))
    };
    dashboard.add_request(question);
    dashboard.press(500, "/q1\rg\r");
    dashboard.press_slowly("9");
    assert!(dashboard.frame.contains(IGNORED) && !dashboard.frame.contains("Way 9"));
    dashboard.press_slowly("G");
    assert!(dashboard.frame.contains("Way 9"));
    dashboard.press_slowly("9\r");
    assert_eq!(dashboard.answers(), ["9 q1"]);
}

#[test]
fn another_letter_cancels_a_confirmation() {
    for keys in ["e", "ye"] {
        let mut dashboard = dashboard();
        dashboard.press_slowly("S");
        dashboard.press(0, keys);
        assert!(dashboard.frame.contains("Cancelled"), "{keys}");
        dashboard.press_slowly("y");
        assert_eq!(dashboard.decisions(), []);
    }
}

#[test]
fn a_refusal_may_be_typed_at_once() {
    let mut dashboard = dashboard();
    dashboard.press(500, "rtoo vague\r");
    assert_eq!(dashboard.answers(), ["reject p1"]);
}

fn request(id: &str, kind: RequestKind, body: &str) -> Request {
    Request {
        from: Some("ui".into()),
        since: Some(START + Duration::from_secs(39 * 60)),
        ..Request::new(id.into(), kind, id.into(), body.into(), Route::Hook)
    }
}

/// A board with a request of every kind, and a member who is paused.
fn crowded_deck() -> SimulatedDashboard {
    let mut dashboard = SimulatedDashboard::new((80, 24), None);
    let question = |id, several| Request {
        options: vec![
            RequestOption::Plain("Red".into()),
            RequestOption::Plain("Blue".into()),
        ],
        several,
        ..request(id, RequestKind::Question, "Which?")
    };
    let requests = [
        request("call", RequestKind::Permission, "rm -rf data"),
        crate::prompt_queue::prompt("rule", "api", "make"),
        request("crash", RequestKind::Failure, "It fell over."),
        question("single", false),
        question("several", true),
    ];
    dashboard.edit_team(TEAM, |team| team.requests.extend(requests.map(Arc::new)));
    let mut paused = Member::new("db".into(), TEAM.first_part(), MemberState::Paused);
    paused.controls.by_hook = true;
    dashboard.edit_team(TEAM, |team| team.members.push(paused));
    dashboard.add_checks();
    dashboard
}

/// The keys that lead to each screen, and deliberate keys that let something through from there.
/// A note that approves is not among them: what is typed there is the note.
const SCREENS: &[(&str, &str)] = &[
    ("", "q"),
    ("/p1\rg\r", "a"),
    ("/p1\rg\r", "A\r"),
    ("/p1\rg\r\x1b", "a"),
    ("/p1\rg\r:", "retry\r"),
    ("/p1\rg\rr", "\x1ba"),
    ("/p1\rg\rv", "a"),
    ("/p1\rg\rvcno\r", "x"),
    ("/call\rg\r", "a"),
    ("/make\rg", "a"),
    ("/make\rg", "+"),
    ("/make\rg", "-"),
    ("/make\rg*", "y"),
    ("/crash\rg\r", "a"),
    ("/single\rg\r", "1\r"),
    ("/single\rg\r", "wx\r"),
    ("/several\rg\r1", "\r\r"),
    ("/DSP\rg\r", "2\r"),
    ("/alert\rg", "fy"),
    ("/alert\rg\r", "d"),
    ("/p1\rg\r/codes\r", "a"),
    ("2jp", "2"),
    ("@2", "p"),
    ("2j", "P\r"),
    ("3j", "o\r"),
    ("3jo", "\r"),
    ("3jb", "\r"),
    ("4g", "h"),
    ("4g\r", "ay"),
    ("4g\r", "C"),
    (":show the checks\r", "C"),
    (":remove a check\r", "\ry"),
    ("4g\r", "wx\r"),
    ("5jj", "p"),
    ("5G", "p"),
    ("5jj\r", "p"),
    ("5jjl", "p"),
    ("5jjl/", "\x1bp"),
    ("5jjm", "\x1bp"),
    ("5jjs", "y"),
    ("5jjx", "y"),
    ("5p", "\r"),
    ("6k", "p"),
    ("v", "Sy"),
    ("Tj", "p"),
    ("u", "Sy"),
    ("0", "Sy"),
    ("D", " "),
    ("Djj", "e"),
    ("S", "y"),
    ("R", "y"),
    ("q", "y"),
    ("?", "q"),
    (":", "quit\r"),
    ("/", "\x1bRy"),
    ("n", "q"),
];

fn deck_at(screen: &str) -> SimulatedDashboard {
    let mut dashboard = crowded_deck();
    changes::show(&mut dashboard, changes::sample(None));
    dashboard.press_slowly(screen);
    assert_eq!(
        let_through(&mut dashboard),
        NOTHING,
        "on the way to {screen:?}"
    );
    dashboard
}

/// Every effect so far, but for messages, refusals and what only changes the screen.
fn let_through(dashboard: &mut SimulatedDashboard) -> Vec<String> {
    let is_harmless = |effect: &Effect| match effect {
        Effect::Query(_) | Effect::Announce(_) | Effect::Copy(_) => true,
        Effect::Changes(ChangesCommand::Follow(_) | ChangesCommand::StopFollowing) => true,
        Effect::Checks(_, CheckCommand::Compare | CheckCommand::Suggest) => true,
        Effect::SaveComment(record) => record.comment.is_some(),
        Effect::Decide(decision) => match &decision.act {
            Act::Send { .. } | Act::Review { .. } => true,
            Act::Answer { choice, .. } => {
                !choice.lets_through() && !matches!(choice, Choice::Defer | Choice::HandBack)
            }
            _ => false,
        },
        _ => false,
    };
    let mut effects = dashboard.effects();
    effects.retain(|effect| !is_harmless(effect));
    effects.iter().map(|effect| format!("{effect:?}")).collect()
}

#[test]
fn deliberate_keys_get_through_from_every_screen() {
    for (screen, keys) in SCREENS {
        let mut dashboard = deck_at(screen);
        dashboard.press_slowly(keys);
        if dashboard.frame.contains("Quit?") {
            dashboard.press_slowly("y");
        }
        let effects = let_through(&mut dashboard);
        assert_eq!(effects.len(), 1, "{screen:?} {keys:?}\n{}", dashboard.frame);
    }
}

/// Words of English, and words made only of keys that do something, which get furthest.
fn sentence() -> impl Strategy<Value = String> {
    let word = prop_oneof![
        "(Actually|Are|a|and|any|yes|Please|pause|quit|wait|Really|Stop|stop|ok|ja|retry|approve)",
        "[aACwdfhHpPsSRxyqobO123456:/.!mr\r+*-]{1,5}",
        "[a-zA-Z0-9]{1,6}",
    ];
    let words = proptest::collection::vec((word, "( ||\r|, |\\. |\\? |: )"), 1..4);
    words
        .prop_map(|words| words.into_iter().map(|(word, gap)| word + &gap).collect())
        .prop_filter("one key is no sentence", |text: &String| text.len() > 1)
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn no_sentence_lets_anything_through_from_any_screen(
        sentences in proptest::collection::vec(sentence(), SCREENS.len()),
        gaps_ms in proptest::collection::vec(66..=250_u64, 1..8),
    ) {
        for ((screen, _), sentence) in SCREENS.iter().zip(sentences) {
            let mut dashboard = deck_at(screen);
            for (key, &gap_ms) in sentence.chars().zip(gaps_ms.iter().cycle()) {
                dashboard.press(gap_ms, &key.to_string());
            }
            prop_assert_eq!(let_through(&mut dashboard), NOTHING, "{:?} at {:?}", sentence, screen);
        }
    }
}
