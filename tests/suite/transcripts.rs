//! What transcripts say of tokens, of whose work is whose, and of what each member is doing.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use wavedeck::model::Time;

use crate::support::team::{SESSION, Team, agent_id};
use crate::support::{Home, append, column, fields, write};

const BRANCH: &str = "0ddba110-0000-4000-8000-000000000000";

fn unique() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("id-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

fn ago(seconds: i64) -> Time {
    Time(wavedeck::engine::now().0 - seconds * 1000)
}

fn prompt(seconds_ago: i64, content: impl Into<Value>) -> Value {
    json!({"type": "user", "uuid": unique(), "timestamp": ago(seconds_ago).rfc3339(), "message": {"content": content.into()}})
}

fn mail(seconds_ago: i64, text: &str) -> Value {
    let tagged =
        format!("<teammate-message teammate_id=\"team-lead\">\n{text}\n</teammate-message>");
    prompt(seconds_ago, tagged)
}

fn reply(seconds_ago: i64, output: u32) -> Value {
    let message = json!({
        "id": unique(), "model": "sonnet", "stop_reason": "end_turn", "usage": {"output_tokens": output},
        "content": [{"type": "text", "text": "Done."}],
    });
    json!({"type": "assistant", "uuid": unique(), "timestamp": ago(seconds_ago).rfc3339(), "message": message})
}

fn call(seconds_ago: i64, tool: &str, input: Value) -> Value {
    let mut row = reply(seconds_ago, 0);
    row["message"]["content"] =
        json!([{"type": "tool_use", "id": unique(), "name": tool, "input": input}]);
    row["message"]["stop_reason"] = json!("tool_use");
    row
}

fn call_id(call: &Value) -> &Value {
    &call["message"]["content"][0]["id"]
}

fn result(seconds_ago: i64, call: &Value) -> Value {
    prompt(
        seconds_ago,
        json!([{"type": "tool_result", "tool_use_id": call_id(call)}]),
    )
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// A team that has been running for two hours.
fn team(home: &Home) -> Team<'_> {
    let team = Team::new(home);
    team.edit_config(|config| config["createdAt"] = json!(ago(7200).0));
    team
}

/// The same, on a client that records no process.
fn old_team(home: &Home) -> Team<'_> {
    let team = team(home);
    team.edit_config(|config| config["leadProcess"] = Value::Null);
    team
}

fn transcribe(team: &Team, name: &str, rows: &[Value]) {
    append(&team.transcript(name), &lines(rows));
}

/// Writes a transcript under the `subagents` folder of the lead's session.
fn subagent(team: &Team, stem: &str, meta: Option<Value>, rows: &[Value]) -> PathBuf {
    let session = team.transcript("team-lead").with_extension("");
    let path = session.join(format!("subagents/{stem}.jsonl"));
    if let Some(meta) = meta {
        write(&path.with_extension("meta.json"), meta.to_string());
    }
    write(&path, lines(rows));
    path
}

fn set_session(home: &Home, session: Value) {
    let file = format!("sessions/{}.json", std::process::id());
    write(&home.claude.join(file), session.to_string());
}

/// The output tokens of the lead, `api` and `ui`.
fn outputs(home: &Home) -> Value {
    let members = home.status()["members"].take();
    let members = members.as_array().unwrap().iter();
    members
        .map(|member| member["tokens"]["output"].clone())
        .collect()
}

fn lead(home: &Home) -> Value {
    home.status()["members"][0].take()
}

/// Copies a member's transcript to another session, as `/branch` does.
fn branch(team: &Team, name: &str) -> PathBuf {
    let original = team.transcript(name);
    let copy = PathBuf::from(original.to_str().unwrap().replace(SESSION, BRANCH));
    if let Ok(meta) = fs::read(original.with_extension("meta.json")) {
        write(&copy.with_extension("meta.json"), meta);
    }
    write(&copy, fs::read(original).unwrap());
    copy
}

/// A minute's work that takes 30 tokens and edits one file.
fn a_turn(home: &Home) -> Vec<Value> {
    let edit = call(
        880,
        "Edit",
        json!({"file_path": home.project.join("floor.rs")}),
    );
    let edited = result(870, &edit);
    let mut rows = vec![mail(900, "Lay the floor."), edit, edited, reply(840, 30)];
    let start = ago(900);
    rows[0]["timestamp"] = json!(start.rfc3339());
    rows[3]["timestamp"] = json!(Time(start.0 + 60_000).rfc3339());
    rows
}

#[track_caller]
fn assert_one_turn_of_api(home: &Home) {
    let api = home.status()["members"][1].take();
    assert_eq!(fields(&api, "state files"), json!(["idle", ["floor.rs"]]));
    assert_eq!(api["tokens"]["output"], 30);
    assert_eq!(column(&home.log(&[]), "text"), ["Lay the floor."]);
    let report = home.run(&["report"]).ok();
    assert!(report.contains("| api | sonnet |  | 1m 00s |"), "{report}");
    // One teammate that was mostly idle shows nothing about working side by side.
    for figure in ["speed-up", "parallelism", "| 0s |"] {
        assert!(!report.contains(figure), "{report}");
    }
}

#[test]
fn a_branched_session_counts_nothing_twice() {
    let home = Home::new();
    let team = team(&home);
    transcribe(
        &team,
        "team-lead",
        &[prompt(950, "Start."), reply(940, 100)],
    );
    transcribe(&team, "api", &a_turn(&home));
    let lead_copy = branch(&team, "team-lead");
    branch(&team, "api");
    set_session(&home, json!({"sessionId": BRANCH, "status": "idle"}));
    append(&lead_copy, &lines(&[prompt(20, "More."), reply(10, 5)]));

    assert_eq!(outputs(&home), json!([105, 30, null]));
    assert_one_turn_of_api(&home);
}

#[test]
fn rows_that_a_transcript_repeats_change_nothing() {
    for repeated in 1..=4 {
        let home = Home::new();
        let team = team(&home);
        let turn = a_turn(&home);
        transcribe(&team, "api", &turn);
        transcribe(&team, "api", &turn[..repeated]);
        assert_one_turn_of_api(&home);
    }
}

#[test]
fn a_reply_whose_rows_are_apart_counts_once_at_its_final_usage() {
    let home = Home::new();
    let team = team(&home);
    let early = reply(30, 1);
    let mut late = reply(10, 50);
    late["message"]["id"] = early["message"]["id"].clone();
    transcribe(&team, "api", &[early, reply(20, 7), late]);
    assert_eq!(outputs(&home), json!([null, 57, null]));
}

#[test]
fn a_copy_counts_once_its_original_is_gone_and_a_replaced_file_counts_afresh() {
    let home = Home::new();
    let team = team(&home);
    let first = reply(50, 100);
    transcribe(&team, "api", std::slice::from_ref(&first));
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("100 tokens");
    let copy = branch(&team, "api");
    append(&copy, &lines(&[reply(40, 20)]));
    dashboard.wait_for("120 tokens");

    fs::remove_file(team.transcript("api")).unwrap();
    append(&copy, &lines(&[reply(30, 3)]));
    dashboard.wait_for("123 tokens");
    write(&copy, lines(&[first, reply(20, 50)]));
    dashboard.wait_for("150 tokens");
}

#[test]
fn a_side_file_adds_only_its_own_reply() {
    let home = Home::new();
    let team = old_team(&home);
    let last = reply(40, 100);
    transcribe(&team, "team-lead", &[prompt(50, "Start."), last.clone()]);
    let rows = [last, prompt(20, "Suggest a prompt."), reply(10, 7)];
    subagent(&team, "agent-aprompt_suggestion-01", None, &rows);
    assert_eq!(outputs(&home), json!([107, null, null]));
}

#[test]
fn a_file_that_copies_a_teammates_rows_credits_the_lead_with_none_of_them() {
    let home = Home::new();
    let team = team(&home);
    let turn = a_turn(&home);
    transcribe(&team, "api", &turn);
    subagent(&team, "agent-af0", Some(json!({})), &turn[1..]);
    assert_eq!(outputs(&home), json!([0, 30, null]));
    assert_eq!(lead(&home)["files"], json!([]));
}

#[test]
fn the_agents_of_a_workflow_count() {
    let home = Home::new();
    let team = team(&home);
    transcribe(&team, "team-lead", &[prompt(50, "Start."), reply(40, 100)]);
    let meta = json!({"agentType": "workflow-subagent", "spawnDepth": 1});
    let rows = [prompt(30, "Check the walls."), reply(20, 900)];
    let path = subagent(&team, "workflows/wf_01/agent-a77", Some(meta), &rows);
    write(
        &path.with_file_name("journal.jsonl"),
        "{\"type\":\"started\"}\n",
    );
    assert_eq!(outputs(&home), json!([1000, null, null]));
}

#[test]
fn an_advisor_counts_once_at_the_price_of_its_own_model() {
    let home = Home::new();
    let team = team(&home);
    let mut row = reply(40, 100);
    row["message"]["usage"]["iterations"] = json!([
        {"type": "message", "output_tokens": 60},
        {"type": "advisor_message", "model": "opus", "input_tokens": 500_000, "output_tokens": 400},
        {"type": "advisor_message", "model": "opus", "input_tokens": 500_000, "output_tokens": 400},
        {"type": "message", "output_tokens": 40},
    ]);
    transcribe(&team, "team-lead", &[row.clone(), row]);
    let price = |input| json!({"input": input, "output": 0, "cache_read": 0, "cache_write": 0});
    home.configure(&json!({"prices": {"sonnet": price(3), "opus": price(5)}}).to_string());
    let tokens = json!({"input": 1_000_000, "output": 900, "cache_read": 0, "cache_write": 0});
    assert_eq!(
        fields(&lead(&home), "model tokens cost"),
        json!(["sonnet", tokens, 5.0])
    );
}

#[test]
fn a_write_to_the_one_hour_cache_costs_twice_the_input_unless_it_has_a_price() {
    let home = Home::new();
    let team = team(&home);
    let mut row = reply(40, 0);
    row["message"]["usage"] = json!({
        "cache_creation_input_tokens": 3_000_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 1_000_000, "ephemeral_5m_input_tokens": 2_000_000},
    });
    transcribe(&team, "team-lead", &[row]);
    let tokens = json!({"input": 0, "output": 0, "cache_read": 0, "cache_write": 3_000_000});
    for (more, cost) in [("", 13.5), (", cache_write_1h: 10", 17.5)] {
        home.configure(&format!(
            "prices: {{sonnet: {{input: 3, output: 15, cache_read: 0.3, cache_write: 3.75{more}}}}}"
        ));
        assert_eq!(fields(&lead(&home), "tokens cost"), json!([tokens, cost]));
    }
}

#[test]
fn a_teammate_named_only_as_a_type_of_agent_is_still_the_teammate() {
    let home = Home::new();
    let team = old_team(&home);
    transcribe(&team, "team-lead", &[prompt(50, "Start."), reply(40, 100)]);
    let rows = [
        mail(30, "Lay the floor."),
        reply(25, 30),
        call(20, "Bash", json!({"command": "make"})),
    ];
    subagent(&team, "agent-a01", Some(json!({"agentType": "api"})), &rows);
    // This one is the lead's subagent, of a type that has a teammate's name.
    let rows = [prompt(30, "Look around."), reply(20, 5)];
    subagent(&team, "agent-a02", Some(json!({"agentType": "ui"})), &rows);
    assert_eq!(outputs(&home), json!([105, 30, null]));
    assert_eq!(home.status()["members"][1]["state"], "working");
}

#[test]
fn a_subagent_of_a_teammates_subagent_counts_for_the_teammate() {
    let home = Home::new();
    let team = team(&home);
    transcribe(&team, "api", &[reply(50, 1)]);
    let started_by = |parent: &str| Some(json!({"parentAgentId": parent}));
    subagent(
        &team,
        "agent-a01",
        started_by(&agent_id("api")),
        &[reply(40, 20)],
    );
    subagent(&team, "agent-a02", started_by("a01"), &[reply(30, 300)]);
    assert_eq!(outputs(&home), json!([null, 321, null]));
}

#[test]
fn work_of_an_unknown_author_counts_for_the_team_and_for_no_member() {
    let home = Home::new();
    let team = old_team(&home);
    let delegation = call(950, "Task", json!({"prompt": "Look around."}));
    transcribe(&team, "team-lead", &[delegation, reply(940, 100)]);
    subagent(
        &team,
        "agent-a01",
        None,
        &[prompt(945, "Look around."), reply(942, 5)],
    );
    subagent(&team, "agent-a02", None, &a_turn(&home));
    home.configure("prices: {sonnet: {input: 0, output: 10000, cache_read: 0, cache_write: 0}}");
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for_line(&["135 tokens", "$1.35"]);
    dashboard.quit();

    for _ in 0..2 {
        assert_eq!(outputs(&home), json!([105, null, null]));
        assert_eq!(lead(&home)["files"], json!([]));
        let unattributed = home.status()["unattributed"].take();
        assert_eq!(
            fields(&unattributed, "cost files"),
            json!([0.3, ["floor.rs"]])
        );
        let report = home.run(&["report"]).ok();
        assert!(
            report.contains("| floor.rs | an unknown agent |"),
            "{report}"
        );
        _ = fs::remove_dir_all(&home.claude);
    }
}

#[test]
fn an_interrupted_turn_is_over() {
    let home = Home::new();
    let team = old_team(&home);
    let interruption =
        json!([{"type": "text", "text": "[Request interrupted by user for tool use]"}]);
    let rows = [
        call(40, "Bash", json!({"command": "make"})),
        prompt(30, interruption),
    ];
    transcribe(&team, "team-lead", &rows);
    assert_eq!(lead(&home)["state"], "idle");
}

#[test]
fn a_reply_that_the_client_wrote_names_no_model() {
    let home = Home::new();
    let team = team(&home);
    let mut placeholder = reply(20, 0);
    placeholder["message"]["model"] = json!("<synthetic>");
    transcribe(&team, "team-lead", &[reply(40, 100), placeholder]);
    assert_eq!(lead(&home)["model"], "sonnet");
}

#[test]
fn the_lead_works_only_during_a_turn_of_its_own() {
    let home = Home::new();
    let team = team(&home);
    let state_when = |status| {
        set_session(&home, json!({"status": status}));
        lead(&home)["state"].take()
    };
    transcribe(&team, "team-lead", &[prompt(50, "Start.")]);
    assert_eq!(
        [state_when("busy"), state_when("shell")],
        ["working", "idle"]
    );
    transcribe(&team, "team-lead", &[reply(40, 100)]);
    assert_eq!([state_when("busy"), state_when("shell")], ["idle", "idle"]);
    transcribe(
        &team,
        "team-lead",
        &[prompt(30, "<command-name>/clear</command-name>")],
    );
    assert_eq!(state_when("busy"), "idle");
}

#[test]
fn a_teammate_is_not_quiet_until_its_background_command_has_ended() {
    let notification = "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>\n</task-notification>";
    let stop = call(770, "TaskStop", json!({"task_id": "b1"}));
    let endings = [
        (
            "team-lead",
            vec![json!({"type": "queue-operation", "content": notification})],
        ),
        ("api", vec![prompt(770, notification), reply(760, 1)]),
        ("api", vec![stop.clone(), result(765, &stop), reply(760, 1)]),
    ];
    for (name, ending) in endings {
        let home = Home::new();
        let team = team(&home);
        team.task(1, "Run the slow suite", "in_progress", Some("api"), &[]);
        let task = fs::File::open(team.task_file(1)).unwrap();
        task.set_modified(ago(800).utc().into()).unwrap();
        transcribe(&team, "team-lead", &[reply(890, 1)]);
        let run = call(
            790,
            "Bash",
            json!({"command": "make slow", "run_in_background": true}),
        );
        let mut started = result(789, &run);
        started["toolUseResult"] = json!({"backgroundTaskId": "b1"});
        transcribe(&team, "api", &[run, started, reply(780, 1)]);
        assert_eq!(home.status()["alerts"], json!([]));

        transcribe(&team, name, &ending);
        assert_eq!(column(&home.status()["alerts"], "kind"), ["quiet"]);
    }
}

#[test]
fn a_call_that_may_be_running_is_not_listed_as_a_request() {
    let home = Home::new();
    let team = team(&home);
    let listed = || column(&home.status()["requests"], "title");
    set_session(
        &home,
        json!({"status": "waiting", "waitingFor": "permission prompt"}),
    );
    let build = call(40, "Bash", json!({"command": "make"}));
    let search = call(30, "WebSearch", json!({"query": "grids"}));
    transcribe(&team, "api", std::slice::from_ref(&build));
    transcribe(&team, "ui", &[search]);
    assert_eq!(listed(), [""; 0]);
    assert_eq!(lead(&home)["state"], "waiting");

    // The lead's transcript would show that its command had started.
    let install = call(20, "Bash", json!({"command": "make install"}));
    transcribe(&team, "team-lead", std::slice::from_ref(&install));
    assert_eq!(listed(), ["Bash: make install"]);
    let started = json!({"type": "call-started", "toolUseId": call_id(&install)});
    transcribe(&team, "team-lead", &[started]);
    assert_eq!(listed(), [""; 0]);

    // Now there is only one call that the dialog can be about.
    transcribe(&team, "api", &[result(10, &build)]);
    assert_eq!(listed(), ["WebSearch: grids"]);
}

#[test]
fn a_request_for_the_network_is_listed_until_it_is_answered() {
    let home = Home::new();
    let team = old_team(&home);
    let request = json!({"type": "sandbox_permission_request", "requestId": "s1", "hostPattern": {"host": "bricks.example"}});
    team.post("api", "team-lead", &request.to_string());
    assert_eq!(
        fields(&home.status()["requests"][0], "kind from title held"),
        json!(["permission", "api", "Network: bricks.example", false])
    );
    let answer = json!({"type": "sandbox_permission_response", "requestId": "s1", "allow": true});
    team.post("team-lead", "api", &answer.to_string());
    assert_eq!(home.status()["requests"], json!([]));
    let mut texts = column(&home.log(&[]), "text");
    texts.sort();
    assert_eq!(
        texts,
        [
            "asks in the lead's terminal to connect to bricks.example",
            "the connection was allowed in the lead's terminal"
        ]
    );
}

#[test]
fn another_systems_run_gets_no_advice_about_the_clients_settings() {
    let home = Home::new();
    let record = json!({"type": "session", "ts": ago(3600).rfc3339(), "agent": "Developer", "task": "Add a footer"});
    write(
        &home.project.join(".opencastle/logs/events.ndjson"),
        lines(&[record]),
    );
    let dashboard = home.dashboard(&[]);
    dashboard.wait_for("Add a footer");
    assert!(!dashboard.wait_for("No tasks").contains("CLAUDE_CODE"));
}
