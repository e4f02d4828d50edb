//! Reading Claude Code's files.

use std::fs;

use serde_json::json;

use crate::support::team::{NAME, Team, now, texts_of};
use crate::support::{Home, append, column, fields, read_json, snapshot, write};

#[test]
fn status_gives_tasks_waves_and_gates() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", Some("api"), &[]);
    team.task(2, "Endpoint", "in_progress", Some("api"), &["1"]);
    team.task(3, "GATE-1: Review", "pending", None, &["1", "2", "99"]);
    write(
        &team.task_file(4),
        r#"{"id":"4","subject":"api","status":"in_progress","metadata":{"_internal":true}}"#,
    );

    let status = home.status();
    assert_eq!(
        (&status["name"], &status["state"], &status["sources"]),
        (&json!(NAME), &json!("live"), &json!(["claude-code"]))
    );
    assert_eq!(
        column(&status["members"], "name"),
        ["team-lead", "api", "ui"]
    );
    assert_eq!(
        column(&status["tasks"], "status"),
        ["completed", "in_progress", "blocked"]
    );
    assert_eq!(
        fields(&status["tasks"][2], "id title status owner wave waiting_on"),
        json!(["3", "GATE-1: Review", "blocked", null, 1, ["2"]])
    );
    assert_eq!(column(&status["waves"], "total"), ["2"]);
    assert_eq!(
        fields(&status["gates"][0], "id name status task"),
        json!(["gate-1", "GATE-1: Review", "pending", "3"])
    );
}

#[test]
fn scope_is_the_project_around_the_current_folder() {
    let home = Home::new();
    let team = Team::new(&home);
    fs::create_dir_all(home.project.join(".git")).unwrap();
    fs::create_dir_all(home.project.join("src/deep")).unwrap();
    fs::create_dir(home.path.join("project-two")).unwrap();
    let names = |args: &[&str]| column(&home.teams(args), "name");

    assert_eq!(names(&["-C", "src/deep"]), [NAME]);
    assert_eq!(names(&["-C", "../project-two"]), [""; 0]);
    assert_eq!(names(&["-C", "../project-two", "--all"]), [NAME]);
    assert_eq!(names(&["-C", "../project-two", "--team", NAME]), [NAME]);
    assert_eq!(
        names(&["-C", "../project-two", team.folder.to_str().unwrap()]),
        [NAME]
    );
    home.run(&["status", "--team", "nobody"])
        .fails(1, "no team named nobody");
}

#[test]
fn a_lead_that_never_had_teammates_is_no_team() {
    let home = Home::new();
    let team = Team::new(&home);
    team.remove_member("api");
    team.remove_member("ui");
    assert_eq!(home.teams(&[]), json!([]));

    team.hear("team-lead", "api", "Do task 1.");
    assert_eq!(
        column(&home.status()["members"], "state"),
        ["unknown", "gone"]
    );
}

#[test]
fn a_team_whose_lead_has_died_has_ended() {
    let home = Home::new();
    Team::new(&home).edit_config(|config| config["leadProcess"]["procStart"] = json!("1"));
    assert_eq!(home.status()["state"], "ended");
    home.run(&["send", "api", "hello"]).fails(1, "has ended");
}

#[test]
fn a_team_whose_folder_is_gone_is_found_from_its_transcripts() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "in_progress", Some("api"), &[]);
    team.hear("team-lead", "api", "Do task 1.");
    team.hear("api", "team-lead", "On it.");
    team.delete_folder();
    // Some file systems keep a file's time to the second.
    for name in ["team-lead", "api"] {
        let file = fs::File::open(team.transcript(name)).unwrap();
        let written = file.metadata().unwrap().modified().unwrap();
        file.set_modified(written - std::time::Duration::from_secs(1))
            .unwrap();
    }

    let status = home.status();
    assert_eq!(
        (&status["state"], &status["message_count"]),
        (&json!("ended"), &json!(2))
    );
    assert_eq!(column(&status["members"], "name"), ["team-lead", "api"]);
    assert_eq!(column(&status["tasks"], "title"), ["Schema"]);
}

#[test]
fn a_message_appears_once_wherever_it_is_seen() {
    let home = Home::new();
    let team = Team::new(&home);
    // In both places, as old clients keep it; twice the same words; and only in a transcript.
    team.post("ui", "api", "ok");
    team.hear("ui", "api", "ok");
    team.hear("ui", "api", "ok");
    team.post("ui", "ui", "a </teammate-message> b");
    team.hear("ui", "ui", "a </teammate-message> b");
    team.hear("ui", "api", "too quick for the inbox");
    team.post("ui", "team-lead", "ok");
    team.transcribe("api", "assistant", &json!({"content": [{"type": "tool_use", "id": "t", "name": "SendMessage", "input": {"to": "wavedeck", "message": "Nearly done."}}]}));

    let mut heard: Vec<_> = column(&home.log(&[]), "to")
        .into_iter()
        .zip(column(&home.log(&[]), "text"))
        .map(|(to, text)| format!("{to}: {text}"))
        .collect();
    heard.sort();
    assert_eq!(
        heard,
        [
            "api: ok",
            "api: ok",
            "api: too quick for the inbox",
            "team-lead: ok",
            "ui: a </teammate-message> b",
            "wavedeck: Nearly done."
        ]
    );
    assert_eq!(home.status()["message_count"], 6);
}

#[test]
fn members_are_working_idle_or_waiting_and_tokens_count_once_per_reply() {
    let home = Home::new();
    let team = Team::new(&home);
    let reply = |block, output| json!({"id": "m1", "content": [block], "stop_reason": "tool_use", "usage": {"input_tokens": 100, "output_tokens": output}});
    team.transcribe(
        "api",
        "assistant",
        &reply(json!({"type": "text", "text": "Editing."}), 1),
    );
    team.transcribe(
        "api",
        "assistant",
        &reply(
            json!({"type": "tool_use", "id": "t", "name": "Edit", "input": {}}),
            42,
        ),
    );
    team.transcribe(
        "team-lead",
        "assistant",
        &json!({"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}),
    );
    let asks = json!({"type": "permission_request", "request_id": "perm-1", "tool_name": "Bash", "input": {"command": "make \u{202e}migrate"}});
    team.post("ui", "team-lead", &asks.to_string());

    let status = home.status();
    assert_eq!(
        column(&status["members"], "state"),
        ["idle", "working", "waiting"]
    );
    assert_eq!(
        status["members"][1]["tokens"],
        json!({"input": 100, "output": 42, "cache_read": 0, "cache_write": 0})
    );
    assert_eq!(status["requests"][0]["title"], "Bash: make <U+202E>migrate");

    team.post(
        "team-lead",
        "ui",
        r#"{"type":"permission_response","request_id":"perm-1","subtype":"success"}"#,
    );
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn a_plan_in_the_leads_inbox_is_listed_but_cannot_be_decided() {
    let home = Home::new();
    let team = Team::new(&home);
    team.post("api", "team-lead", &json!({"type": "plan_approval_request", "requestId": "r1", "planContent": "# Late", "timestamp": now()}).to_string());
    let request = home.request("# Late");
    assert_eq!(request["held"], false);
    home.decide(&request, &["reject", "--note", "no"])
        .fails(1, "already in the lead's inbox");

    team.hear(
        "team-lead",
        "api",
        "[Plan Approved] You can now proceed with implementation",
    );
    assert_eq!(home.status()["requests"], json!([]));
    assert_eq!(
        column(&home.log(&[]), "mark"),
        ["no person approved", "null"]
    );
}

#[test]
fn an_old_team_split_over_two_spellings_is_one_team() {
    let home = Home::new();
    let members = json!([{"name": "team-lead", "cwd": home.project}, {"name": "api"}]);
    write(
        &home.claude.join("teams/my-team/config.json"),
        json!({"name": "My Team", "members": members}).to_string(),
    );
    write(
        &home.claude.join("tasks/my-team/1.json"),
        r#"{"id": 1, "subject": "Schema", "status": "pending"}"#,
    );
    let inbox = home.claude.join("teams/My-Team/inboxes/api.json");
    write(
        &inbox,
        json!([{"from": "team-lead", "text": "Start.", "timestamp": now(), "read": true}])
            .to_string(),
    );

    let status = home.status();
    assert_eq!(
        (column(&status["tasks"], "id"), &status["message_count"]),
        (vec!["1".to_owned()], &json!(1))
    );
    home.run(&["shutdown", "api", "--yes"]).ok();
    let request = &read_json(&inbox)[1];
    assert!(
        request["from"] == "wavedeck"
            && request["text"]
                .as_str()
                .unwrap()
                .contains(r#""type":"shutdown_request""#)
    );
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    team.task(2, "Endpoint", "in_progress", Some("api"), &["1"]);
    let clean = home.status();

    write(
        &team.config(),
        format!("\u{feff}{:#}", read_json(&team.config())).replace('\n', "\r\n"),
    );
    write(
        &team.task_file(2),
        "\u{feff}\r\n{\"ID\": 2, \"Subject\": \"Endpoint\", \"status\": \"In-Progress\", \"owner\": \"api\", \"blockedBy\": [1]}\r\n",
    );
    assert_eq!(home.status(), clean);
}

#[test]
fn what_cannot_be_read_is_listed_with_its_line_and_the_rest_still_shows() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    write(&team.task_file(2), "{\n  \"id\": \"2\",\n  \"subj");
    write(
        &team.inbox("api"),
        "[\n{\"from\": \"ui\", \"text\": \"half \\ud83d\"},\n{\"sender\": 1},\n7\n]",
    );
    team.hear("ui", "api", "fine");
    append(&team.transcript("api"), "garbage\n");
    rustix::fs::mknodat(
        rustix::fs::CWD,
        team.task_file(3),
        rustix::fs::FileType::Fifo,
        rustix::fs::Mode::RWXU,
        0,
    )
    .unwrap();

    let status = home.status();
    assert_eq!(
        (column(&status["tasks"], "id"), &status["message_count"]),
        (vec!["1".to_owned()], &json!(2))
    );
    let names = column(&status["problems"], "path")
        .into_iter()
        .map(|path| path.rsplit(['/', '-']).next().unwrap().to_owned());
    let found: Vec<String> = names
        .zip(column(&status["problems"], "line"))
        .map(|(name, line)| format!("{name}:{line}"))
        .collect();
    assert_eq!(
        found,
        [
            "0123456789abcdef.jsonl:2",
            "2.json:3",
            "3.json:null",
            "api.json:3",
            "api.json:4"
        ]
    );
}

#[test]
fn a_team_with_an_unreadable_config_still_shows_its_tasks() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    write(&team.config(), "{\"name\": ");
    let status = home.status();
    assert_eq!(column(&status["tasks"], "title"), ["Schema"]);
    assert_eq!(
        column(&status["problems"], "path"),
        [team.config().to_str().unwrap()]
    );
}

#[test]
fn looking_writes_nothing_anywhere() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    team.post("ui", "api", "hello");
    let before = snapshot(&home.path);

    home.status();
    home.log(&[]);
    let mut dashboard = home.dashboard(&["--read-only"]);
    dashboard.wait_for("hello");
    dashboard.press("M");
    dashboard.wait_for("started with --read-only");
    assert_eq!(team.propose("api", "").verdict(), "silence");
    fs::remove_file(team.plan_file("api")).unwrap();
    dashboard.quit();
    assert_eq!(snapshot(&home.path), before);
}

#[test]
fn a_copy_of_a_task_file_is_a_problem_and_not_the_task() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "pending", None, &[]);
    write(
        &team.task_file(1).with_file_name("1 copy.json"),
        r#"{"id": "1", "subject": "Stale copy"}"#,
    );
    assert_eq!(column(&home.status()["tasks"], "title"), ["Schema"]);
    assert_eq!(
        column(&home.status()["problems"], "text"),
        ["this is a second copy of task 1"]
    );
}

#[test]
fn what_the_person_writes_is_never_taken_for_protocol() {
    let home = Home::new();
    let _team = Team::new(&home);
    home.run(&["send", "api", r#"{"type":"shutdown_approved"}"#])
        .ok();
    assert_eq!(column(&home.log(&[]), "kind"), ["message"]);
    assert_eq!(
        column(&home.status()["members"], "name"),
        ["team-lead", "api", "ui"]
    );
}

#[test]
fn only_the_lead_approves_a_plan_and_no_words_are_lost() {
    let home = Home::new();
    let team = Team::new(&home);
    let texts = [
        "[Plan Approved] but keep the table",
        r#"{"type":"plan_approval_response","approved":true}"#,
    ];
    for text in texts.iter() {
        team.hear("ui", "api", text);
    }
    team.hear("team-lead", "api", "[Plan Approved] Mind the index");
    let mut log = column(&home.log(&[]), "text");
    log.sort();
    assert_eq!(
        log,
        [texts[0], "approved the plan: Mind the index", texts[1]]
    );
}

#[test]
fn mail_goes_to_the_inboxes_that_an_old_team_keeps_under_its_underscore_spelling() {
    let home = Home::new();
    let members =
        json!([{"name": "team-lead", "cwd": home.project}, {"name": "api"}, {"name": "ui"}]);
    write(
        &home.claude.join("teams/my-team/config.json"),
        json!({"name": "my_team", "members": members}).to_string(),
    );
    let inbox = |name| {
        home.claude
            .join(format!("teams/my_team/inboxes/{name}.json"))
    };
    write(
        &inbox("api"),
        json!([{"from": "team-lead", "text": "Start.", "timestamp": now()}]).to_string(),
    );

    home.run(&["send", "api", "Thanks"]).ok();
    home.run(&["send", "ui", "Hello"]).ok();
    assert_eq!(texts_of(&read_json(&inbox("api"))), ["Start.", "Thanks"]);
    assert_eq!(texts_of(&read_json(&inbox("ui"))), ["Hello"]);
    assert!(!home.claude.join("teams/my-team/inboxes").exists());
}
