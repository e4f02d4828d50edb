//! Frames drawn from a fixed board at a fixed time, and keys pressed at chosen moments.

use std::sync::Arc;
use std::time::Duration;

use chrono::FixedOffset;
use crossterm::event::KeyCode;
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use wavedeck::app::{COMMANDS, Effect, Event, Group, Keymap, Places, State, update};
use wavedeck::model::*;
use wavedeck::store::{Feed, Store};
use wavedeck::ui::{Screen, Theme};

use crate::logs::seeded;

const TEAM: TeamId = TeamId(Digest(1));
const START: Time = Time(1_800_000_000_000);

/// The dashboard without its terminal or its engine.
struct Deck {
    store: Store,
    state: State,
    screen: Screen,
    size: (u16, u16),
    now: Time,
    frame: String,
}

impl Deck {
    /// A team in its second wave, in which everything is called `words` if that is given.
    fn new(size: (u16, u16), words: Option<&str>) -> Self {
        let text = |usual: &str| Text::new(words.unwrap_or(usual));
        let now = START + Duration::from_secs(42 * 60);
        let state = State::new(now, FixedOffset::east_opt(0).unwrap(), false);
        let mut deck = Self {
            store: Store::default(),
            state,
            screen: Screen::new(Theme::dark()),
            size,
            now,
            frame: String::new(),
        };

        let head = TeamHead {
            name: text("shop"),
            role: Role::Team,
            capabilities: Capabilities {
                mail: true,
                task_edits: true,
                signals: false,
            },
            state: TeamState::Live,
            started: Some(START),
            ..TeamHead::guest(System("test"), "/shop".as_ref())
        };
        let members = [
            ("team-lead", MemberState::Idle, ""),
            ("api", MemberState::Working, ""),
            ("ui", MemberState::Working, "Edit web/cart.tsx"),
        ]
        .map(|(name, state, doing)| {
            Change::Member(Box::new(Member {
                is_lead: name == "team-lead",
                activity: text(doing),
                joined: Some(START),
                work: vec![Arc::new(Work {
                    intervals: vec![WorkInterval {
                        from: START + Duration::from_secs(name.len() as u64 * 60),
                        to: START + Duration::from_secs(1200),
                    }],
                    recent: [(START, text("Read web/cart.tsx"))].into(),
                    ..Work::default()
                })],
                last_seen: Some(now),
                ..Member::new(text(name), TEAM, state)
            }))
        });
        let tasks = [
            ("1", "Orders schema", TaskStatus::Completed, "api", ""),
            ("2", "Discount codes", TaskStatus::InProgress, "api", "1"),
            ("3", "장바구니 page", TaskStatus::InProgress, "ui", "1"),
            (
                "4",
                "GATE-1: Features",
                TaskStatus::Pending,
                "team-lead",
                "2 3",
            ),
            ("5", "Checkout summary", TaskStatus::Pending, "ui", "4 9"),
        ]
        .map(|(id, title, status, owner, after)| {
            let blocked_by = after.split_whitespace().map(Text::from).collect();
            Change::Task(Arc::new(Task {
                owner: Some(text(owner)),
                blocked_by,
                description: text("As agreed."),
                ..Task::new(id.into(), TEAM, text(title), status)
            }))
        });
        let mail = [
            ("ui", "api", "Does the total include tax?", None),
            (
                WAVEDECK,
                "ui",
                "Where are you with #3?",
                Some(Mark::Stage(Stage::Queued)),
            ),
        ];
        let mail = (0..).zip(mail).map(|(place, (from, to, said, mark))| {
            let message = Message {
                key: MessageKey { time: START, place },
                time: Some(START),
                from: text(from),
                to: Some(text(to)),
                kind: MessageKind::Message,
                text: text(said),
                mark,
            };
            Change::Mail {
                messages: vec![message.into()],
                fleeting: true,
            }
        });
        let dispute = Request {
            options: vec![text("In the browser"), text("On the server")],
            ..Request::new(
                "DSP-004".into(),
                RequestKind::Dispute,
                text("Where to cache"),
                text("#### Agent\n\nQuick.\n\n#### Reviewer\n\nStale."),
                Route::Files(TEAM),
            )
        };
        let requests = [
            plan(
                "p1",
                &text("# Discount codes\n\n1. Add a `codes` table\n2. Test expiry"),
                38,
            ),
            Change::Request(Arc::new(dispute)),
        ];
        deck.change(
            [
                Change::from(head),
                Change::Holding(Holding::Plans, Orders::default()),
            ]
            .into_iter()
            .chain(members)
            .chain(tasks)
            .chain(mail)
            .chain(requests),
        );
        deck
    }

    fn change(&mut self, changes: impl IntoIterator<Item = Change>) {
        changes
            .into_iter()
            .for_each(|change| self.store.apply(TEAM, change));
        self.store.settle(self.now);
        let (board, query) = (
            Arc::new(Board {
                teams: self.store.teams().cloned().collect(),
                ..Board::default()
            }),
            self.state.query(),
        );
        let page = Feed::default().page(&self.store, TEAM, &query);
        self.handle(Event::Shown {
            board,
            query,
            page,
            polling: false,
        });
    }

    fn handle(&mut self, event: Event) -> Vec<Effect> {
        let effects = update(&mut self.state, self.now, event);
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        let mut drawn = None;
        terminal
            .draw(|frame| drawn = Some(self.screen.draw(frame, &self.state)))
            .unwrap();
        update(
            &mut self.state,
            self.now,
            Event::Drawn(drawn.unwrap(), Default::default()),
        );
        self.frame = terminal.backend().to_string();
        effects
    }

    /// Presses keys after a pause, and gives the ids of the requests that they answered.
    fn press(&mut self, after_ms: u64, keys: &str) -> Vec<String> {
        self.now = self.now + Duration::from_millis(after_ms);
        let code = |key| match key {
            '\r' => KeyCode::Enter,
            '\x1b' => KeyCode::Esc,
            key => KeyCode::Char(key),
        };
        let answered = |effect| match effect {
            Effect::Decide(Decision {
                act: Act::Answer {
                    request, choice, ..
                },
                ..
            }) => Some(format!("{choice} {request}")),
            _ => None,
        };
        keys.chars()
            .flat_map(|key| self.handle(Event::Key(code(key).into(), Default::default())))
            .filter_map(answered)
            .collect()
    }
}

fn plan(id: &str, body: &str, minute: u64) -> Change {
    let since = Some(START + Duration::from_secs(minute * 60));
    Change::Request(Arc::new(Request {
        from: Some("api".into()),
        since,
        ..Request::plan(id.into(), body.into(), Route::Hook)
    }))
}

const NOTHING: [&str; 0] = [];

#[test]
fn the_board_on_both_sides_of_each_change_of_layout() {
    for (width, height) in [(40, 10), (99, 30), (100, 30)] {
        insta::assert_snapshot!(
            format!("board-{width}x{height}"),
            Deck::new((width, height), None).frame
        );
    }
}

#[test]
fn each_view_small_and_large() {
    let views = [
        ("board", ""),
        ("plan", "rtoo vague"),
        ("dispute", "j\r"),
        ("alert", "G\r"),
        ("task", "3\r"),
        ("wave", "2j\r"),
        ("gate", "4\r"),
        ("member", "5jjj\r"),
        ("message", "6\r"),
        ("about", "i"),
        ("dependencies", "v"),
        ("timeline", "T"),
        ("shutdown", "s"),
        ("narrow", "n"),
        ("palette", ":mess"),
        ("help", "?"),
    ];
    for size in [(80, 24), (160, 45)] {
        for (name, keys) in views {
            let mut deck = Deck::new(size, None);
            deck.press(500, keys);
            insta::assert_snapshot!(format!("{name}-{}x{}", size.0, size.1), deck.frame);
        }
        let mut deck = Deck::new(size, None);
        deck.state.places = Places {
            project: "/shop".into(),
            searched: vec![("Claude Code", "~/.claude/teams".into())],
            ..Places::default()
        };
        deck.change([Change::Forget]);
        insta::assert_snapshot!(format!("welcome-{}x{}", size.0, size.1), deck.frame);
    }
}

#[test]
fn a_request_ignores_deciding_keys_for_its_first_400_ms() {
    let mut deck = Deck::new((100, 30), None);
    assert_eq!(deck.press(399, "\rar"), NOTHING);
    assert_eq!(deck.press(1, "a"), ["approve p1"]);
}

#[test]
fn a_plan_is_opened_before_it_is_approved() {
    let mut deck = Deck::new((100, 30), None);
    assert_eq!(deck.press(500, "aa"), NOTHING);
    assert!(deck.frame.contains("Test expiry"));
    assert_eq!(deck.press(400, "\x1ba"), ["approve p1"]);
}

#[test]
fn a_request_that_arrives_above_does_not_come_under_the_key() {
    let mut deck = Deck::new((100, 30), None);
    deck.press(500, "\r\x1b");
    deck.change([plan("p0", "# Older", 1)]);
    assert_eq!(deck.press(500, "a"), ["approve p1"]);
}

#[test]
fn when_the_selected_request_goes_the_next_does_not_take_its_key() {
    let mut deck = Deck::new((100, 30), None);
    deck.change([plan("p2", "# Next", 39)]);
    deck.press(500, "j\r\x1bk\r\x1b");
    deck.change([Change::RequestClosed("p1".into())]);
    assert_eq!(deck.press(500, "a"), NOTHING);
}

#[test]
fn a_key_held_down_decides_one_request() {
    let mut deck = Deck::new((100, 30), None);
    deck.change([plan("p2", "# Next", 39)]);
    assert_eq!(deck.press(500, "\ra"), ["approve p1"]);
    deck.change([Change::RequestClosed("p1".into())]);
    assert!((0..100).all(|_| deck.press(30, "a").is_empty()));
    assert_eq!(deck.press(500, "a"), ["approve p2"]);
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
                format!(
                    "| `{}` | {} | `{}` |\n",
                    command.keys.join("` `"),
                    command.help,
                    command.name
                )
            })
            .collect();
        format!(
            "\n## {}\n\n| Keys | Action | Name |\n|---|---|---|\n{rows}",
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
        keys in "[1-6jkgGarAwdmMsSRHtz/?ynhobBOpPx!.JvTi:cf\r\x1b]{0,14}",
    ) {
        let mut deck = Deck::new(size, Some(&words));
        deck.press(500, &keys);
        let is_hidden = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        prop_assert!(!deck.frame.contains(is_hidden));
    }
}
