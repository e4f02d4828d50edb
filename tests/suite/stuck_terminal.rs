//! Nothing waits for a person who cannot see it, and nothing stops while they look elsewhere.

use std::fs;
use std::io::Read;

use portable_pty::{Child, PtyPair, PtySize};
use rustix::process::Signal;
use serde_json::json;

use crate::convergio::stand_in::script;
use crate::support::pty;
use crate::support::team::Team;
use crate::support::{Home, WAVEDECK, eventually, signal, write};

/// A dashboard whose terminal is read only when a test says so.
struct UnreadDashboard {
    terminal: PtyPair,
    child: Box<dyn Child + Send + Sync>,
}

impl UnreadDashboard {
    fn start(home: &Home) -> Self {
        let terminal = pty::open(200, 60);
        let command = pty::command(home, WAVEDECK, &[]);
        let child = terminal.slave.spawn_command(command).unwrap();
        eventually("holding", || {
            (home.status()["holding"] == true).then_some(())
        });
        Self { terminal, child }
    }

    /// Each resize draws the whole screen, which soon fills the terminal's buffer.
    fn resize(&self) {
        let PtySize { cols, .. } = self.terminal.master.get_size().unwrap();
        let size = PtySize {
            rows: 60,
            cols: 401 - cols,
            ..PtySize::default()
        };
        self.terminal.master.resize(size).unwrap();
    }

    fn read_from_now_on(&self) {
        let mut reader = self.terminal.master.try_clone_reader().unwrap();
        std::thread::spawn(move || while let Ok(1..) = reader.read(&mut [0; 4096]) {});
    }
}

impl Drop for UnreadDashboard {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Has each notification appended to a file, and gives a function that waits for one.
fn notifications(home: &mut Home) -> impl Fn(&str) + use<> {
    let file = home.path.join("notified");
    home.variables.push(("PATH", "/usr/bin:/bin".to_owned()));
    home.configure(&format!("notify: {{command: tee -a {}}}", file.display()));
    move |words| {
        eventually("a notification", || {
            fs::read_to_string(&file).ok()?.find(words)
        });
    }
}

fn stall_until_lost(dashboard: &UnreadDashboard, team: &Team) {
    let mut prompt = team.prompt("api", "Bash", &json!({"command": "make"}));
    team.home.held("make");
    eventually("the prompt's return to the client", || {
        dashboard.resize();
        (!prompt.is_waiting()).then_some(())
    });
    assert_eq!(prompt.verdict(), "silence");
}

#[test]
fn a_terminal_that_stops_reading_is_lost_but_still_holds_notifies_and_ends_on_a_signal() {
    let mut home = Home::new();
    let wait_for_notification = notifications(&mut home);
    let team = Team::new(&home);
    let mut dashboard = UnreadDashboard::start(&home);
    stall_until_lost(&dashboard, &team);

    let mut plan = team.propose("ui", "# While lost");
    wait_for_notification("While lost");
    signal(dashboard.child.process_id().unwrap(), Signal::TERM);
    eventually("its exit", || dashboard.child.try_wait().unwrap());
    assert!(plan.is_waiting());
}

#[test]
fn a_terminal_that_reads_again_takes_prompts_again() {
    let home = Home::new();
    let team = Team::new(&home);
    let dashboard = UnreadDashboard::start(&home);
    stall_until_lost(&dashboard, &team);

    dashboard.read_from_now_on();
    let mut prompts = Vec::new();
    eventually("a prompt that waits", || {
        prompts.push(team.prompt("api", "Bash", &json!({"command": "again"})));
        let requests = home.status()["requests"].take();
        requests
            .as_array()?
            .iter()
            .position(|request| request["held"] == true)
    });
}

#[test]
fn a_plan_is_held_and_announced_while_the_editor_is_open() {
    let mut home = Home::new();
    let wait_for_notification = notifications(&mut home);
    let editor = home.path.join("editor");
    script(&editor, "echo editing; read -r line");
    home.variables
        .push(("EDITOR", editor.display().to_string()));
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    dashboard.press("M\x07");
    dashboard.wait_for("editing");

    let mut plan = team.propose("api", "# Meanwhile");
    wait_for_notification("Meanwhile");
    eventually("the bell", || dashboard.bytes().find('\x07'));
    assert!(plan.is_waiting() && dashboard.is_restored());
}

#[test]
fn a_team_that_is_not_shown_is_not_held() {
    let home = Home::new();
    let team = Team::new(&home);
    let other = "cagents-memory/sessions/team_other_260101_001";
    write(
        &home.project.join(other).join("status.yaml"),
        "phase: executing\n",
    );
    let dashboard = home.dashboard(&[other]);
    dashboard.wait_for("team_other");

    assert_eq!(team.propose("api", "# Zebra").verdict(), "silence");
    assert_eq!(home.teams(&[])[0]["holding"], false);
}
