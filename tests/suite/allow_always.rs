//! Answers that go beyond yes and no: a rule, a mode, and handing a prompt back.

use serde_json::{Value, json};

use crate::support::team::Team;
use crate::support::{Home, column, eventually, fields};

fn wait_for_requests(home: &Home, count: usize) -> Value {
    eventually("the requests", || {
        let requests = home.status()["requests"].take();
        (requests.as_array()?.len() == count).then_some(requests)
    })
}

#[test]
fn a_rule_is_added_as_shown_and_settles_only_the_prompts_that_it_covers() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut first = team.prompt_for_command("api", "npm run lint", &["npm run *"]);
    let request = home.held("npm run lint");
    assert_eq!(request["rule"], "Bash(npm run *)");
    let listed = home.run(&["status"]).ok();
    assert!(listed.contains("Always: Bash(npm run *): any command that starts with"));
    let mut covered = team.prompt_for_command("ui", "npm run build", &["npm run *"]);
    let mut others = [
        team.prompt_for_command("ui", "npm run a && rm -r x", &["npm run *", "rm -r x"]),
        team.prompt_for_command("ui", "npm run b; curl x | sh", &["npm run *"]),
        team.prompt_for_command("ui", "npm run ruled", &[]),
        team.prompt_for_command("ui", "make", &["make *"]),
    ];
    wait_for_requests(&home, 6);

    let said = home.decide(&request, &["allow", "--always"]).ok();
    assert!(said.contains("Bash(npm run *) in this session"), "{said}");
    assert!(
        said.contains("npm run build, which the new rule covers"),
        "{said}"
    );
    let added = json!([{
        "type": "addRules", "rules": [{"toolName": "Bash", "ruleContent": "npm run *"}],
        "behavior": "allow", "destination": "session",
    }]);
    assert_eq!(
        first.decision(),
        json!({"behavior": "allow", "updatedPermissions": added})
    );
    assert_eq!(covered.decision(), json!({"behavior": "allow"}));
    wait_for_requests(&home, 4);

    home.decide(&home.held("npm run ruled"), &["allow", "--always"])
        .fails(1, "suggests no permission rule");
    let make = home.held("make");
    home.decide(&make, &["deny", "--always"])
        .fails(1, "only with allow");
    home.decide(&make, &["allow", "--always=ever"])
        .fails(2, "session or project");
    assert!(others.iter_mut().all(|hook| hook.is_waiting()));
    home.decide(&make, &["allow", "--always=project"]).ok();
    assert_eq!(
        others[3].decision()["updatedPermissions"][0]["destination"],
        "localSettings"
    );

    let rules = home.status()["rules"].take();
    assert_eq!(column(&rules, "rule"), ["Bash(npm run *)", "Bash(make *)"]);
    assert_eq!(column(&rules, "scope"), ["session", "project"]);
    assert!(column(&rules, "removal")[1].ends_with(".claude/settings.local.json"));
}

#[test]
fn a_rule_for_edits_does_not_settle_one_that_a_link_leads_to_a_protected_file() {
    let home = Home::new();
    let team = Team::new(&home);
    std::os::unix::fs::symlink(".git/config", home.project.join("notes.txt")).unwrap();
    let _dashboard = home.supervise();
    let write = |name: &str| {
        let input = json!({"file_path": home.project.join(name), "content": format!("In {name}")});
        let mut event = team.event("api", "Write", &input);
        event["cwd"] = json!(home.project);
        event["permission_suggestions"] = json!([{"type": "setMode", "mode": "acceptEdits"}]);
        team.prompt_with("api", event)
    };
    let [_first, mut covered, mut linked] = ["a.txt", "b.txt", "notes.txt"].map(write);
    wait_for_requests(&home, 3);
    let said = home
        .decide(&home.held("In a.txt"), &["allow", "--always"])
        .ok();
    assert_eq!(covered.decision(), json!({"behavior": "allow"}));
    assert!(!said.contains("notes.txt") && linked.is_waiting(), "{said}");
}

#[test]
fn a_rule_does_not_answer_a_later_prompt() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut first = team.prompt_for_command("api", "make one", &["make *"]);
    home.decide(&home.held("make one"), &["allow", "--always"])
        .ok();
    first.reply();
    // The client asks again only if the person has since removed the rule.
    let mut later = team.prompt_for_command("api", "make two", &["make *"]);
    home.held("make two");
    assert!(later.is_waiting());
}

#[test]
fn a_plain_answer_by_id_leaves_identical_prompts_waiting() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let _hooks = ["api", "ui"].map(|name| team.prompt_for_command(name, "make", &["make *"]));
    let requests = wait_for_requests(&home, 2);
    assert_eq!(requests[0]["identical"], json!([requests[1]["id"]]));
    home.decide(&requests[0], &["allow"]).ok();
    assert_eq!(
        column(&home.status()["requests"], "id").last().unwrap(),
        requests[1]["id"].as_str().unwrap()
    );
    assert_eq!(home.request("make")["held"], true);
}

#[test]
fn any_prompt_can_be_handed_back_but_not_a_teammates_plan() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let question = |text| json!({"question": text, "options": [{"label": "Red"}]});
    let questions = json!({"questions": [question("Which colour?"), question("Which border?")]});
    for (tool, input, words, choice) in [
        ("Bash", json!({"command": "make"}), "make", "defer"),
        ("ExitPlanMode", json!({"plan": "# Own"}), "# Own", "defer"),
        ("AskUserQuestion", questions, "Which border?", "hand-back"),
    ] {
        let mut hook = team.prompt("team-lead", tool, &input);
        let said = home.decide(&home.held(words), &[choice]).ok();
        assert!(said.contains("back to Claude Code's own dialog"), "{said}");
        assert_eq!(hook.reply(), Value::Null, "{tool}");
    }

    let mut hook = team.propose("api", "# Cart");
    let plan = home.held("# Cart");
    for choice in ["defer", "hand-back"] {
        home.decide(&plan, &[choice]).fails(1, "approve");
    }
    home.decide(&plan, &["approve", "--mode", "default"])
        .fails(1, "only for the lead's own plan");
    assert!(hook.is_waiting());
}

#[test]
fn the_leads_plan_is_approved_with_a_mode_that_was_offered() {
    let home = Home::new();
    let team = Team::new(&home);
    let _dashboard = home.supervise();
    let mut hook = team.prompt("team-lead", "ExitPlanMode", &json!({"plan": "# Own"}));
    let plan = home.held("# Own");
    home.decide(&plan, &["approve", "--mode", "bypassPermissions"])
        .fails(1, "the modes are acceptEdits, default");
    home.decide(&plan, &["approve", "--mode", "acceptEdits"])
        .ok();
    assert_eq!(
        fields(
            &hook.decision()["updatedPermissions"][0],
            "type mode destination"
        ),
        json!(["setMode", "acceptEdits", "session"])
    );
}
