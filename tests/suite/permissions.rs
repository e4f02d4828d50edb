//! What a person is shown before allowing a call or approving a plan.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::team::{Hook, Team, agent_id};
use crate::support::{Home, append, column, write};

/// A permission dialog's event for a call by `api` in the project.
fn dialog(team: &Team, tool: &str, input: &Value) -> Value {
    let mut event = team.event("api", tool, input);
    event["hook_event_name"] = json!("PermissionRequest");
    event["cwd"] = json!(team.home.project);
    event
}

/// The request that the event raises, which is then denied.
fn request_for(home: &Home, event: Value) -> Value {
    let mut hook = Hook::start(home, event);
    let request = home.held("");
    home.decide(&request, &["deny"]).ok();
    hook.reply();
    request
}

#[test]
fn a_path_that_leaves_the_project_says_where_it_lands() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let (project, outside) = (&home.project, home.path.join("outside"));
    write(&outside.join("deep/file"), "");
    write(&project.join("src/file"), "");
    symlink(outside.join("deep"), project.join("link")).unwrap();
    symlink(outside.join("absent"), project.join("dangling")).unwrap();
    symlink("src", project.join("inner")).unwrap();

    for (tool, input, lands) in [
        (
            "Write",
            json!({"file_path": project.join("link/new"), "content": "x"}),
            Some("deep/new"),
        ),
        (
            "Write",
            json!({"file_path": project.join("dangling"), "content": "x"}),
            Some("absent"),
        ),
        (
            "Read",
            json!({"file_path": project.join("link/../key")}),
            Some("key"),
        ),
        (
            "Bash",
            json!({"command": "sh -c 'rm -r link/data'"}),
            Some("deep/data"),
        ),
        (
            "Bash",
            json!({"command": "rm -r ~/project/link/data"}),
            Some("deep/data"),
        ),
        (
            "Bash",
            json!({"command": "cd src && rm -r ../inner/../link/data"}),
            Some("deep/data"),
        ),
        (
            "Bash",
            json!({"command": "cd src && cat ../src/file"}),
            None,
        ),
        (
            "Grep",
            json!({"pattern": "x", "path": "../outside"}),
            Some(""),
        ),
        (
            "NotebookEdit",
            json!({"notebook_path": "link/n.ipynb"}),
            Some("deep/n.ipynb"),
        ),
        (
            "mcp__fs__read",
            json!({"paths": ["src/file", "link/file"]}),
            Some("deep/file"),
        ),
        (
            "Bash",
            json!({"command": "/bin/echo x >link/file"}),
            Some("deep/file"),
        ),
        (
            "Read",
            json!({"file_path": project.join("inner/file")}),
            None,
        ),
        (
            "Read",
            json!({"file_path": outside.join("deep/file")}),
            None,
        ),
    ] {
        let request = request_for(&home, dialog(&team, tool, &input));
        let real = lands.map(|rest| outside.join(rest).display().to_string());
        let real = real.as_deref().map(|real| real.trim_end_matches('/'));
        assert_eq!(
            column(&request["detours"], "lands"),
            real.as_slice(),
            "{input}"
        );
        for field in ["title", "body"] {
            assert!(
                request[field]
                    .as_str()
                    .unwrap()
                    .contains(real.unwrap_or("file"))
            );
        }
    }
}

#[test]
fn a_subagent_its_folder_and_its_inputs_are_drawn_apart_from_its_command() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let meta = team
        .transcript("api")
        .with_file_name("agent-a0123456789abcdef.meta.json");
    write(
        &meta,
        json!({"parentAgentId": agent_id("api"), "description": "Tidy\nup"}).to_string(),
    );
    let input = json!({"command": "make\nFolder    /safe", "description": "Build\nReason: none"});
    let mut event = dialog(&team, "Bash", &input);
    event["agent_id"] = json!("a0123456789abcdef");
    event["agent_type"] = json!("Explore");
    event["cwd"] = json!("/real\nplace");
    let _hook = Hook::start(&home, event);

    let request = home.held("make");
    assert_eq!(
        crate::support::fields(&request, "from subagent folder reason"),
        json!(["api", "Explore: Tidy up", "/real<U+000A>place", null])
    );
    dashboard.open_request("make");
    dashboard.wait_for_line(&["Asked by", "a subagent of api (Explore: Tidy up)"]);
    dashboard.wait_for("Folder    /real<U+000A>place");
    dashboard.wait_for("Input     description: Build<U+000A>Reason: none");
    dashboard.wait_for(" │ Folder    /safe");

    let status = home.run(&["status"]).ok();
    let starting = |label| {
        status
            .lines()
            .filter(|line| line.trim().starts_with(label))
            .count()
    };
    assert_eq!(
        ["Asked by", "Folder", "Reason"].map(starting),
        [1, 1, 0],
        "{status}"
    );
    home.decide(&request, &["deny"]).ok();
    assert!(home.run(&["log"]).ok().contains("for a subagent"));
}

#[test]
fn a_rule_is_named_only_when_it_is_the_cause() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let rules = [
        "Bash(git push:*)",
        "Edit(/db/**)",
        "WebFetch(domain:example.org)",
    ];
    let settings = home.project.join(".claude/settings.json");
    write(
        &settings,
        json!({"permissions": {"ask": rules}}).to_string(),
    );

    for (tool, input, rule) in [
        (
            "Bash",
            json!({"command": "make && git push origin"}),
            Some(rules[0]),
        ),
        ("Bash", json!({"command": "CI=1 git push"}), Some(rules[0])),
        ("Bash", json!({"command": "echo 'a; git push'"}), None),
        (
            "Write",
            json!({"file_path": home.project.join("db/a/b.sql")}),
            Some(rules[1]),
        ),
        (
            "Write",
            json!({"file_path": home.project.join("src/db")}),
            None,
        ),
        (
            "WebFetch",
            json!({"url": "https://example.org/a"}),
            Some(rules[2]),
        ),
    ] {
        let reason =
            rule.map(|rule| format!("your rule {rule} in {} says to ask", settings.display()));
        assert_eq!(
            request_for(&home, dialog(&team, tool, &input))["reason"],
            json!(reason)
        );
    }
    let mut event = dialog(&team, "Bash", &json!({"command": "git push"}));
    event["permission_suggestions"] = json!([{"type": "addRules"}]);
    assert_eq!(request_for(&home, event)["reason"], Value::Null);
}

#[test]
fn a_plan_says_which_mode_its_approval_starts() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mode = |words| home.held(words)["mode"].as_str().unwrap().to_owned();
    let record = |mode: &str| {
        let row = json!({"type": "permission-mode", "permissionMode": mode});
        append(&team.transcript("team-lead"), &format!("{row}\n"));
    };
    let _first = team.propose("api", "# First");
    assert!(mode("# First").ends_with("does not report a switch"));

    record("default");
    record("acceptEdits");
    let _second = team.propose("ui", "# Second");
    assert!(mode("# Second").ends_with("acceptEdits (edits without asking)"));

    record("plan");
    let _own = team.prompt("team-lead", "ExitPlanMode", &json!({"plan": "# Own"}));
    assert!(mode("# Own").contains("before planning. It was last recorded as acceptEdits"));

    let left = json!({"type": "attachment", "attachment": {"type": "plan_mode_exit"}});
    append(&team.transcript("team-lead"), &format!("{left}\n"));
    let _third = team.propose("api", "# Third");
    assert!(mode("# Third").ends_with("does not report a switch"));

    let mut leads_call = team.event("team-lead", "TaskList", &json!({}));
    leads_call["permission_mode"] = json!("bypassPermissions");
    crate::support::team::Hook::start(&home, leads_call).reply();
    let _fourth = team.propose("api", "# Fourth");
    assert!(mode("# Fourth").contains("bypassPermissions"));
}

#[test]
fn a_note_on_the_leads_plan_goes_with_the_approval_and_not_by_mail() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.prompt("team-lead", "ExitPlanMode", &json!({"plan": "# Own\n"}));
    home.decide(
        &home.held("# Own"),
        &["approve", "--note", "Skip step three"],
    )
    .ok();
    assert_eq!(
        hook.reply()["hookSpecificOutput"]["decision"]["updatedInput"]["plan"],
        "# Own\n\nThe person supervising this team approved your plan, and adds: Skip step three\n"
    );
    assert_eq!(team.mail("team-lead"), json!([]));
}
