//! Drives `live-team`: a real Claude Code team against a scripted model.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Home, Ran, eventually, read_json, write};

#[derive(Clone, Copy)]
pub struct Client {
    pub version: &'static str,
    pub mode: &'static str,
}

pub const IN_PROCESS: Client = Client {
    version: "2.1.358",
    mode: "in-process",
};
pub const TMUX: Client = Client {
    version: "2.1.358",
    mode: "tmux",
};
pub const OLD_IN_PROCESS: Client = Client {
    version: "2.1.47",
    mode: "in-process",
};
pub const OLD_TMUX: Client = Client {
    version: "2.1.47",
    mode: "tmux",
};

impl Client {
    pub fn is_old(self) -> bool {
        self.version == OLD_TMUX.version
    }
}

pub struct Rig {
    pub home: Home,
    pub client: Client,
    folder: PathBuf,
    scratch: TempDir,
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/live")
        .join(name)
}

pub fn tool(name: &str, input: &Value) -> Value {
    json!({"tool": name, "input": input})
}

impl Rig {
    /// The rig's team, with the settings that `wavedeck setup` writes, and with `planner` and
    /// `builder` idle until they are given something to do.
    /// With `planning`, the planner is in plan mode, and current clients leave the lead there too.
    pub fn up(client: Client, planning: bool) -> Self {
        Self::up_with(client, planning, &[])
    }

    /// `options` go to `live-team up`.
    pub fn up_with(client: Client, planning: bool, options: &[&str]) -> Self {
        let mut scenario = read_json(&source("scenario.json"));
        for name in ["planner", "builder"] {
            scenario[name] = json!([scenario[name][0], {"text": "Ready."}]);
        }
        scenario["team-lead"]
            .as_array_mut()
            .unwrap()
            .retain(|step| planning || step["tool"] != "EnterPlanMode");
        // This client names a plan file that can be scripted only in a teammate's first turn.
        if planning && client.is_old() && client.mode == "in-process" {
            scenario["planner"][1] = json!({"stall": true});
        }
        let rig = Self::launch(client, &scenario, options);
        if !client.is_old() {
            for name in ["planner", "builder"] {
                rig.wait_idle(name);
            }
        }
        rig
    }

    /// A lead with no teammates, idle after its first turn.
    pub fn session(has_agent_teams: bool) -> Self {
        Self::session_with(has_agent_teams, &[])
    }

    /// `options` go to `live-team up`.
    pub fn session_with(has_agent_teams: bool, options: &[&str]) -> Self {
        let variable = format!(
            "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS={}",
            u8::from(has_agent_teams)
        );
        let scenario = json!({"team-lead": [{"text": "Ready."}]});
        Self::launch(
            IN_PROCESS,
            &scenario,
            &[&["--env", &variable], options].concat(),
        )
    }

    fn launch(client: Client, scenario: &Value, options: &[&str]) -> Self {
        // Short, because it holds Unix sockets.
        let scratch = tempfile::Builder::new()
            .prefix("wd")
            .tempdir_in("/tmp")
            .unwrap();
        let installer = Home::new();
        write(
            &installer.claude.join("settings.json"),
            r#"{"permissions": {"defaultMode": "default", "disableAutoMode": "disable", "ask": ["Bash(touch ruled*)"], "allow": ["Bash(touch allowed*)", "Bash(sleep*)"]}}"#,
        );
        installer.run(&["setup", "--yes"]).ok();

        let scenario_file = scratch.path().join("scenario.json");
        write(&scenario_file, scenario.to_string());

        let folder = scratch.path().join("rig");
        let rig = Self {
            home: Home::at(&folder.join("home"), "project"),
            client,
            folder,
            scratch,
        };
        let mut up = rig.command("up");
        up.args([
            "--version",
            client.version,
            "--mode",
            client.mode,
            "--wait",
            "180",
        ]);
        Ran::of(
            up.args(options)
                .arg("--scenario")
                .arg(scenario_file)
                .arg("--settings")
                .arg(installer.claude.join("settings.json"))
                .arg("--rules")
                .arg(installer.claude.join("rules")),
        )
        .ok();
        std::os::unix::fs::symlink(crate::support::WAVEDECK, rig.folder.join("bin/wavedeck"))
            .unwrap();
        rig
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(source("live-team"));
        command
            .arg(verb)
            .arg(&self.folder)
            .env_clear()
            .env("HOME", self.scratch.path());
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn script(&self, agent: &str, steps: &[Value]) {
        Ran::of(
            self.command("script")
                .arg(agent)
                .args(steps.iter().map(Value::to_string)),
        )
        .ok();
    }

    /// Scripts an idle agent, and wakes it.
    pub fn play(&self, agent: &str, steps: &[Value]) {
        self.script(agent, steps);
        Ran::of(
            self.command("send")
                .args([agent, "Carry on.", "--from", "tester"]),
        )
        .ok();
    }

    /// The steps by which the planner writes a plan and submits it.
    pub fn plan(text: &str) -> [Value; 3] {
        // The client wants a file read before it is overwritten.
        let read = tool("Read", &json!({"file_path": "$PLAN_FILE"}));
        [
            read,
            tool(
                "Write",
                &json!({"file_path": "$PLAN_FILE", "content": text}),
            ),
            tool("ExitPlanMode", &json!({})),
        ]
    }

    /// Whether the text has reached the agent's model so far.
    pub fn has_seen(&self, agent: &str, text: &str) -> bool {
        Ran::of(self.command("seen").args([agent, text])).code == 0
    }

    /// The whole conversation that the agent's model was last given.
    pub fn last_request(&self, agent: &str) -> String {
        let log = fs::read_to_string(self.folder.join("requests.jsonl")).unwrap();
        let mut requests = log
            .lines()
            .rev()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        requests.find(|request| request["agent"] == agent).unwrap()["body"]["messages"].to_string()
    }

    #[track_caller]
    pub fn wait_seen(&self, agent: &str, text: &str) {
        if Ran::of(self.command("seen").args([agent, text, "--wait", "90"])).code != 0 {
            let context = Ran::of(self.command("context").arg(agent)).out;
            panic!("{agent} never saw {text:?}\n{context}\n{}", self.screen());
        }
    }

    #[track_caller]
    pub fn wait_idle(&self, agent: &str) {
        self.wait_state(agent, "idle");
    }

    #[track_caller]
    pub fn wait_state(&self, agent: &str, state: &str) {
        let is_so = |member: &Value| member["name"] == agent && member["state"] == state;
        eventually(&format!("{agent} being {state}"), || {
            self.home.teams(&[])[0]["members"]
                .as_array()?
                .iter()
                .any(is_so)
                .then_some(())
        });
    }

    /// Waits until the message with these words has reached a stage.
    #[track_caller]
    pub fn wait_stage(&self, words: &str, stage: &str) {
        let stages = || crate::support::column(&self.home.log(&["--grep", words]), "mark");
        eventually(&format!("{words} being {stage}"), || {
            stages().contains(&stage.to_owned()).then_some(())
        });
    }

    /// Types in the lead's terminal.
    pub fn keys(&self, keys: &[&str]) {
        Ran::of(self.command("keys").args(keys)).ok();
    }

    /// Scripts the lead, and types a prompt in its terminal.
    pub fn prompt(&self, steps: &[Value]) {
        eventually("an idle lead", || {
            (self.home.sessions(&[])[0]["members"][0]["state"] == "idle").then_some(())
        });
        self.script("team-lead", steps);
        let words = format!("Carry on {}.", crate::support::team::unique());
        self.keys(&[&words]);
        eventually("the typed prompt", || {
            self.screen().contains(&words).then_some(())
        });
        self.keys(&["Enter"]);
    }

    /// Says yes in the lead's own dialog about a `touch` command. A new dialog ignores keys at first.
    pub fn answer_dialog(&self, command: &str) {
        let is_open = || {
            let screen = self.screen();
            let dialog = screen.rsplit_once("Bash command").map(|(_, dialog)| dialog);
            dialog.is_some_and(|text| {
                text.contains(command) && text.contains("Do you want to proceed")
            })
        };
        eventually("its dialog", || is_open().then_some(()));
        let file = self.home.project.join(command.trim_start_matches("touch "));
        let mut last_press: Option<Instant> = None;
        eventually("its command", || {
            if last_press.is_none_or(|time| time.elapsed() > Duration::from_secs(3)) && is_open() {
                self.keys(&["Enter"]);
                last_press = Some(Instant::now());
            }
            file.exists().then_some(())
        });
    }

    /// Starts another client in the project.
    pub fn start(&self, name: &str, args: &[&str]) {
        Ran::of(self.command("start").args([name, "--"]).args(args)).ok();
    }

    /// Waits for such a client to exit, and gives what it printed, followed by its exit status.
    pub fn output(&self, name: &str) -> String {
        eventually("its exit", || {
            let printed = fs::read_to_string(self.folder.join(format!("{name}.out"))).ok()?;
            printed.contains("exit ").then_some(printed)
        })
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join("tmux.sock")
    }

    pub fn task(&self, id: u32) -> Value {
        read_json(
            &fs::read_dir(self.home.claude.join("tasks"))
                .unwrap()
                .map(|list| list.unwrap().path().join(format!("{id}.json")))
                .find(|task| task.exists())
                .unwrap(),
        )
    }

    pub fn lead_log(&self) -> String {
        fs::read_to_string(self.folder.join("debug.log")).unwrap()
    }

    pub fn screen(&self) -> String {
        Ran::of(&mut self.command("screen")).out
    }

    /// Whether the client has ever put a plan before the lead, in its inbox or its model's context.
    /// A message that the lead is first made to hear shows that nothing is still on its way.
    pub fn lead_has_a_plan(&self) -> bool {
        let probe = format!("probe-{}", wavedeck::engine::now().0);
        Ran::of(
            self.command("send")
                .args(["team-lead", &probe, "--from", "tester"]),
        )
        .ok();
        self.wait_seen("team-lead", &probe);
        let inboxes = fs::read_to_string(self.folder.join("files.jsonl")).unwrap();
        inboxes.contains("plan_approval_request") || self.has_seen("team-lead", "planContent")
    }

    pub fn members(&self) -> Vec<String> {
        let team = fs::read_dir(self.home.claude.join("teams"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let config = eventually("a whole config", || {
            serde_json::from_slice::<Value>(&fs::read(team.join("config.json")).ok()?).ok()
        });
        crate::support::column(&config["members"], "name")
    }

    /// The `wavedeck hook` and `wavedeck relay` processes of this rig.
    pub fn hooks(&self) -> Vec<u32> {
        let is_ours = |pid: &u32| {
            let read = |file| {
                String::from_utf8_lossy(
                    &fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default(),
                )
                .into_owned()
            };
            let arguments = read("cmdline");
            (arguments.ends_with("wavedeck\0hook\0") || arguments.ends_with("\0relay\0"))
                && read("environ").contains(self.home.claude.to_str().unwrap())
        };
        fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .filter(is_ours)
            .collect()
    }

    pub fn plan_file(&self) -> PathBuf {
        fs::read_dir(self.home.claude.join("plans"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}\nThe logs are kept in {}",
                self.screen(),
                self.folder.display()
            );
            self.scratch.disable_cleanup(true);
        }
        _ = self.command("down").output();
    }
}
