//! The dashboard without its terminal or its engine: a fixed board, real frames, and keys pressed
//! at chosen moments.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::FixedOffset;
use crossterm::event::KeyCode;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use wavedeck::app::{Effect, Event, QUIET, State, Uptime, update};
use wavedeck::model::*;
use wavedeck::store::{Feed, Store};
use wavedeck::ui::{Screen, Theme};

pub const TEAM: TeamId = TeamId(Digest(1));
pub const START: Time = Time(1_800_000_000_000);

pub struct SimulatedDashboard {
    store: Store,
    /// What the store was last told of each team.
    pub snapshots: HashMap<TeamId, Snapshot>,
    pub state: State,
    screen: Screen,
    pub size: (u16, u16),
    /// The wall clock, which a test may set to anything.
    pub now: Time,
    uptime: Uptime,
    /// When the terminal's reader would report a quiet keyboard.
    quiet_at: Option<Uptime>,
    pub frame: String,
    effects: Vec<Effect>,
    words: Option<String>,
}

impl SimulatedDashboard {
    /// A team in its second wave, in which everything is called `words` if that is given.
    pub fn new(size: (u16, u16), words: Option<&str>) -> Self {
        let text = |usual: &str| Text::new(words.unwrap_or(usual));
        let now = START + Duration::from_secs(42 * 60);
        let state = State::new(now, FixedOffset::east_opt(0).unwrap(), false);
        let mut dashboard = Self {
            store: Store::default(),
            snapshots: HashMap::new(),
            state,
            screen: Screen::new(Theme::dark()),
            size,
            now,
            uptime: Uptime::ZERO,
            quiet_at: None,
            frame: String::new(),
            effects: Vec::new(),
            words: words.map(str::to_owned),
        };

        let info = TeamInfo {
            name: text("shop"),
            role: Role::Team,
            capabilities: Capabilities {
                mail: true,
                task_edits: true,
                ..Capabilities::default()
            },
            state: TeamState::Live,
            started: Some(START),
            ..TeamInfo::of_project(System("test"), "/shop".as_ref())
        };
        let members = [
            ("team-lead", MemberState::Idle, ""),
            ("api", MemberState::Working, ""),
            ("ui", MemberState::Working, "Edit web/cart.tsx"),
        ]
        .map(|(name, state, doing)| Member {
            is_lead: name == "team-lead",
            controls: MemberControls {
                by_hook: true,
                ..MemberControls::default()
            },
            activity: text(doing),
            joined: Some(START),
            own_work: vec![Arc::new(Work {
                intervals: vec![WorkInterval {
                    from: START + Duration::from_secs(name.len() as u64 * 60),
                    to: START + Duration::from_secs(1200),
                }],
                recent: [(START, text("Read web/cart.tsx"))].into(),
                ..Work::default()
            })],
            last_seen: Some(now),
            transcripts: vec![std::path::Path::new(name).into()],
            ..Member::new(name.into(), TEAM.first_part(), state)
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
            let blocked_by = after.split_whitespace().map(TaskId::from).collect();
            Arc::new(Task {
                owner: Some(owner.into()),
                blocked_by,
                description: text("As agreed."),
                ..Task::new(id.into(), TEAM.first_part(), text(title), status)
            })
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
            Arc::new(Message {
                key: MessageKey { time: START, place },
                time: Some(START),
                from: from.into(),
                to: Some(to.into()),
                kind: MessageKind::Message,
                text: text(said),
                mark: mark.map(Box::new),
            })
        });
        let dispute = Request {
            options: ["In the browser", "On the server"]
                .map(|label| RequestOption::Plain(text(label)))
                .into(),
            is_known_by_id: true,
            ..Request::new(
                "DSP-004".into(),
                RequestKind::Dispute,
                text("Where to cache"),
                text("#### Agent\n\nQuick.\n\n#### Reviewer\n\nStale."),
                Route::Files(TEAM.first_part()),
            )
        };
        let body = text("# Discount codes\n\n1. Add a `codes` table\n2. Test expiry");
        let snapshot = Snapshot {
            members: members.into(),
            tasks: tasks.into_iter().collect(),
            mail: mail.collect(),
            requests: vec![Arc::new(plan("p1", &body, 38)), Arc::new(dispute)],
            ..Snapshot::new(info)
        };
        dashboard.add_team(TEAM, snapshot);
        dashboard
    }

    /// Adds a team whose plans are held.
    pub fn add_team(&mut self, team: TeamId, snapshot: Snapshot) {
        self.snapshots.insert(team, snapshot);
        self.update_store(team);
        self.set_holding(team, Holding::Plans);
    }

    pub fn set_holding(&mut self, team: TeamId, holding: Holding) {
        let holds = HoldSnapshot {
            holding,
            ..HoldSnapshot::default()
        };
        self.store.update_holds(team.first_part(), holds);
        self.show_board();
    }

    /// Gives the first team a check that has passed, one that has failed, and a stale one.
    pub fn add_checks(&mut self) {
        let state = |name, exit, files_before, output: &str| CheckState {
            check: Check::new(name, &format!("npm run {name}")),
            worktree: None,
            running_since: None,
            last: Some(Arc::new(CheckResult {
                started: START,
                finished: START + Duration::from_secs(12),
                ending: CheckEnding::Exit(exit),
                output: output.into(),
                files_before: Some(Digest(files_before)),
                files_after: Some(Digest(files_before)),
            })),
            files_now: Some(Digest(1)),
        };
        let checks = Checks {
            project: Some("/shop".into()),
            states: vec![
                state("lint", 0, 1, "No problems.\n"),
                state("test", 1, 1, "FAIL cart.test.js\n  expected 90, got 100\n"),
                state("build", 0, 2, ""),
            ],
            ..Checks::default()
        };
        self.store.update_checks(TEAM.first_part(), checks);
        self.show_board();
    }

    pub fn remove_team(&mut self, team: TeamId) {
        self.store.remove(team.first_part());
        self.show_board();
    }

    pub fn edit_team(&mut self, team: TeamId, edit: impl FnOnce(&mut Snapshot)) {
        edit(self.snapshots.get_mut(&team).unwrap());
        self.update_store(team);
        self.show_board();
    }

    /// Adds a request to the first team, in place of any that has its id.
    pub fn add_request(&mut self, request: Request) {
        self.edit_team(TEAM, |team| team.requests.push(Arc::new(request)));
    }

    pub fn close_request(&mut self, id: &str) {
        self.edit_team(TEAM, |team| {
            team.requests.retain(|request| request.id != id)
        });
    }

    fn update_store(&mut self, team: TeamId) {
        let update = PartUpdate {
            snapshot: Some(self.snapshots[&team].clone()),
            ..PartUpdate::default()
        };
        self.store.update(team.first_part(), update);
    }

    pub fn show_board(&mut self) {
        self.store.join_teams(self.now);
        let board = Arc::new(Board {
            teams: self.store.teams().cloned().collect(),
            ..Board::default()
        });
        let query = self.state.query();
        let page = Feed::default().page(&self.store, query.team.unwrap_or(TEAM), &query);
        self.handle(Event::Published(Published {
            board,
            query,
            page,
            polling: false,
        }));
        self.draw();
    }

    pub fn handle(&mut self, event: Event) {
        self.effects
            .extend(update(&mut self.state, self.now, event));
    }

    /// Answers as the transcript's reader would, with the same few entries for every agent.
    fn read_transcript(&mut self) {
        let Some(query) = self.state.transcript_query() else {
            return;
        };
        let command = |line: &str, outcome, output: &str| {
            EntryKind::Call(Box::new(ToolCall {
                tool: "Bash".into(),
                target: line.into(),
                input: line.into(),
                is_command: true,
                outcome,
                output: output.into(),
                ..ToolCall::default()
            }))
        };
        let patch = [
            " // The total.",
            "-return price;",
            "+return price - discount;",
        ];
        let edit = ToolCall {
            tool: "Edit".into(),
            target: "web/cart.tsx".into(),
            outcome: Some(CallOutcome::Succeeded),
            edit: Some((
                "web/cart.tsx".into(),
                vec![Arc::new(Hunk::from_patch(41, 41, &patch))],
            )),
            ..ToolCall::default()
        };
        let from = Some("team-lead".into());
        let failed = Some(CallOutcome::Failed { exit: Some(1) });
        let kinds = [
            (EntryKind::Prompt { from }, "Add the discount."),
            (EntryKind::Thinking, "The total is in the cart."),
            (EntryKind::Call(Box::new(edit)), ""),
            (command("npm test", failed, "FAIL cart\n  expected 90"), ""),
            (
                EntryKind::Reply,
                self.words
                    .as_deref()
                    .unwrap_or("The **rounding** is wrong."),
            ),
            (command("npm run build", None, ""), ""),
        ];
        let entry = |(number, (kind, text)): (u64, (EntryKind, &str))| {
            Arc::new(TranscriptEntry {
                key: EntryKey(Digest(number)),
                time: Some(START),
                kind,
                text: text.into(),
            })
        };
        let page = TranscriptPage {
            query,
            entries: (0..).zip(kinds).map(entry).collect(),
            reaches_end: true,
            totals: Some(TranscriptTotals {
                skipped: 0,
                entries: 6,
                failures: 1,
            }),
            found: None,
            problem: None,
        };
        self.handle(Event::TranscriptRead(Box::new(page)));
    }

    pub fn draw(&mut self) {
        self.read_transcript();
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        let mut drawn = None;
        terminal
            .draw(|frame| drawn = Some(self.screen.draw(frame, &self.state)))
            .unwrap();
        self.handle(Event::Drawn(drawn.unwrap(), self.uptime));
        self.frame = terminal.backend().to_string();
    }

    /// Lets time pass in which no key is pressed.
    pub fn wait(&mut self, ms: u64) {
        let until = self.uptime + Duration::from_millis(ms);
        if let Some(quiet_at) = self.quiet_at.take_if(|quiet_at| *quiet_at <= until) {
            self.uptime = self.uptime.max(quiet_at);
            self.handle(Event::Quiet);
            self.draw();
        }
        self.uptime = until;
        self.now = self.now + Duration::from_millis(ms);
    }

    /// Lets time pass in which the dashboard reads nothing, while keys may be waiting for it.
    pub fn stall(&mut self, ms: u64) {
        self.uptime += Duration::from_millis(ms);
    }

    /// Hands over one key, and draws no frame.
    pub fn key(&mut self, key: char) {
        let code = match key {
            '\r' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            '↓' => KeyCode::Down,
            key => KeyCode::Char(key),
        };
        self.handle(Event::Key(code.into(), self.uptime));
        self.quiet_at = Some(self.uptime + QUIET);
    }

    /// Presses keys in quick succession, after a pause.
    pub fn press(&mut self, after_ms: u64, keys: &str) {
        self.wait(after_ms);
        for key in keys.chars() {
            self.key(key);
            self.draw();
        }
    }

    /// Presses each key by itself.
    pub fn press_slowly(&mut self, keys: &str) {
        for key in keys.chars() {
            self.press(600, &key.to_string());
        }
        self.wait(600);
    }

    /// Waits for the keyboard to fall quiet, and takes every effect so far.
    pub fn effects(&mut self) -> Vec<Effect> {
        self.wait(600);
        std::mem::take(&mut self.effects)
    }

    pub fn decisions(&mut self) -> Vec<Decision> {
        let decision = |effect| match effect {
            Effect::Decide(decision) => Some(decision),
            _ => None,
        };
        self.effects().into_iter().filter_map(decision).collect()
    }

    /// The answers so far, as in "approve p1".
    pub fn answers(&mut self) -> Vec<String> {
        let answer = |decision: Decision| match decision.act {
            Act::Answer {
                request, choice, ..
            } => Some(format!("{choice} {request}")),
            _ => None,
        };
        self.decisions().into_iter().filter_map(answer).collect()
    }
}

pub fn plan(id: &str, body: &str, minute: u64) -> Request {
    let since = Some(START + Duration::from_secs(minute * 60));
    Request {
        from: Some("api".into()),
        since,
        ..Request::plan(id.into(), body.into(), Route::Hook)
    }
}
