//! What one session shows by itself.

use serde_json::json;

use super::{LOANS, edit, facts, project_with, rows, session};
use crate::support::{Home, append, column, fields, snapshot, write};

#[test]
fn a_manifest_gives_waves_gates_and_members() {
    let (home, _) = project_with("templated");
    let before = snapshot(&home.project);
    let team = home.status();
    assert_eq!(
        fields(&team, "name state sources problems"),
        json!([LOANS, "unknown", ["cagents"], []])
    );
    assert_eq!(
        rows(&team["tasks"], "id status owner wave waiting_on"),
        json!([
            ["TASK-01", "completed", "api", 0, []],
            ["TASK-02", "in_progress", "api", 1, []],
            ["TASK-03", "pending", "ui", 1, []],
            ["TASK-04", "blocked", null, 2, ["TASK-02", "TASK-03"]],
        ])
    );
    assert_eq!(
        team["tasks"][0]["criteria"],
        json!(["The migration applies"])
    );
    assert_eq!(team["tasks"][1]["files"], json!(["src/renew.ts"]));
    assert_eq!(
        column(&team["waves"], "name"),
        [
            "Groundwork (bootstrap)",
            "Features (parallel)",
            "integration"
        ]
    );
    assert_eq!(
        rows(&team["gates"], "id name status"),
        json!([
            ["gate-0", "GATE-0: Tables agreed", "ready"],
            ["gate-1", "GATE-1: Renewal works", "pending"]
        ])
    );
    assert_eq!(
        rows(&team["members"], "name role"),
        json!([
            ["team-lead", "engineering-manager"],
            ["api", null],
            ["ui", null]
        ])
    );
    assert_eq!(
        [facts(&team, "tier"), facts(&team, "state")],
        [["3"], ["executing"]]
    );
    assert_eq!(
        rows(&home.log(&[]), "from text"),
        json!([["api", "completed TASK-01 Loan tables"]])
    );
    assert_eq!(snapshot(&home.project), before);
}

#[test]
fn a_file_for_each_wave_reads_as_one_plan() {
    let (home, _) = project_with("per-wave");
    let team = home.status();
    assert_eq!(
        rows(&team["tasks"], "id title owner wave waiting_on"),
        json!([
            ["WI-1", "Count the records", null, 1, []],
            ["WI-2", "List the odd encodings", "data-analyst", 1, []],
            ["WI-3", "Write the importer", null, 2, ["WI-2"]],
        ])
    );
    assert_eq!(
        rows(&team["members"], "name state"),
        json!([["data-analyst", "working"]])
    );
    assert_eq!(team["gates"][0]["status"], "failed");
    assert_eq!(
        rows(&team["gates"][0]["criteria"], "text met"),
        json!([["task completion", true], ["evidence presence", false]])
    );
    assert_eq!(
        rows(&team["requests"], "kind from holds_up"),
        json!([["escalation", "engineering", ["WI-3"]]])
    );
}

#[test]
fn a_coordination_log_gives_contributions_evidence_and_the_speed_up() {
    let (home, _) = project_with("logged");
    let team = home.status();
    assert_eq!(
        rows(&team["tasks"], "id status owner"),
        json!([
            ["TASK-01", "completed", "teammate-1"],
            ["TASK-02", "completed", "teammate-2"],
            ["TASK-03", "completed", "teammate-1"],
        ])
    );
    assert_eq!(
        facts(&team["tasks"][0], "evidence"),
        ["Fines are stored in cents (src/fines.ts): verified"]
    );
    assert_eq!(
        ["speed-up", "took", "if sequential"].map(|label| facts(&team, label)),
        [["1.8x"], ["10m"], ["18m"]]
    );
    assert_eq!(
        rows(&team["contracts"], "name status"),
        json!([["Fine record", "fulfilled"]])
    );
    assert_eq!(team["state"], "ended");
}

#[test]
fn a_controllers_own_numbering_does_not_count_the_work_twice() {
    let (home, folder) = project_with("templated");
    let log = "implementation_tasks:\n  - {id: CT-1, title: Tables, status: complete, evidence: 3 tests}\n  \
               - {task_id: task-2, status: complete, review_result: PASS}\n";
    write(&folder.join("workflow/coordination-log.yaml"), log);
    let team = home.status();
    assert_eq!(
        column(&team["tasks"], "status"),
        ["completed", "completed", "pending", "blocked"]
    );
    assert_eq!(facts(&team["tasks"][1], "review"), ["PASS"]);
    assert_eq!(facts(&team, "logged"), ["CT-1 Tables: completed; 3 tests"]);
}

#[test]
fn items_are_read_in_every_shape() {
    for items in [
        "items:\n- {id: 1, name: One}\n- {id: 2, name: Two, depends_on: [1]}",
        "id: plan\nname: All\nwork_items:\n  total: 2\n  items:\n  - {id: WI-1, description: One}\n  - {id: WI-2, title: Two, dependsOn: wi_001}",
        "Work-Items:\n  WI-1: {Title: One}\n  WI-2: {Title: Two, Dependencies: 'WI-1, GATE-0', Status: Available}",
        "- {id: WI-1, title: One, dependencies: none}\n- {id: WI-2, title: Two, dependencies: [{id: WI-1}]}",
        "waves:\n- {wave: 1, items: [{id: WI-1, title: One}]}\n- {wave: 2, items: [{id: WI-2, title: Two, depends_on: [WI-1]}]}",
        "id: WI-1\ntitle: One\n---\nid: WI-2\ntitle: Two\ndepends_on: [WI-1]",
        "base: &base {depends_on: [WI-1]}\ntasks:\n- {id: WI-1, title: !plain One}\n- {<<: *base, id: WI-2, title: Two}",
    ] {
        let home = Home::new();
        write(
            &session(&home, LOANS).join("workflow/decomposition.yml"),
            items,
        );
        let team = home.status();
        assert_eq!(team["problems"], json!([]), "{items}");
        assert_eq!(
            rows(&team["tasks"], "id title wave waiting_on"),
            json!([["WI-1", "One", 1, []], ["WI-2", "Two", 2, ["WI-1"]]]),
            "{items}"
        );
    }
}

#[test]
fn a_hooks_completion_does_not_hide_a_failure() {
    let (home, folder) = project_with("templated");
    write(
        &folder.join("workflow/failed_items.yaml"),
        "failed_items:\n  - {id: TASK-02, reason: no database}\n",
    );
    let log = "team:\n  members: [{name: api, items_completed: [TASK-02]}]\n";
    write(&folder.join("workflow/coordination_log.yaml"), log);
    let blocked = "tasks:\n  - {id: TASK-01, status: completed, description: 'BLOCKED: no disk'}\n";
    append(&folder.join("team/task_list.yaml"), blocked);
    assert_eq!(
        column(&home.status()["tasks"], "status"),
        ["failed", "failed", "blocked", "blocked"]
    );
}

#[test]
fn a_pass_that_the_safety_net_wrote_is_unreviewed() {
    let (home, folder) = project_with("logged");
    let report = folder.join("workflow/validation_report.yaml");
    write(
        &report,
        "overall_status: PASS\ngenerated_by: verify-completion-safety-net\n",
    );
    assert_eq!(
        rows(&home.status()["gates"], "id status unreviewed"),
        json!([["validation", "passed", true]])
    );
    home.dashboard(&[]).wait_for("PASS, which nobody reviewed");
    edit(&report, "verify-completion-safety-net", "validator");
    assert_eq!(home.status()["gates"][0]["unreviewed"], false);
}

#[test]
fn artifacts_are_looked_for_only_inside_the_project() {
    let (home, folder) = project_with("templated");
    let outside = home.path.join("secret");
    write(&outside, "");
    write(&home.project.join("db/loans.sql"), "");
    write(&folder.join("outputs/notes.md"), "");
    std::os::unix::fs::symlink(&home.path, home.project.join("up")).unwrap();
    let more = [
        "db/fines.sql",
        "outputs/notes.md",
        "../secret",
        outside.to_str().unwrap(),
        "up/secret",
        "up/no",
        "db/*",
    ];
    append(
        &folder.join("team/team_manifest.yaml"),
        &more.map(|path| format!("      - {path}\n")).concat(),
    );
    let team = home.status();
    assert_eq!(
        column(&team["contracts"][0]["artifacts"], "met"),
        [
            "true", "false", "true", "null", "null", "null", "null", "null"
        ]
    );
    assert_eq!(
        team["gates"][0]["criteria"][1],
        json!({"text": "db/loans.sql exists, for Loan tables", "met": true})
    );
}

#[test]
fn an_artifact_is_noticed_when_it_appears() {
    let (home, _) = project_with("templated");
    let mut dashboard = home.dashboard(&[]);
    dashboard.wait_for("Tables agreed");
    dashboard.press("4\r");
    dashboard.wait_for("✗ db/loans.sql");
    write(&home.project.join("db/loans.sql"), "");
    dashboard.wait_for("✓ db/loans.sql");
}

#[test]
fn an_escalation_goes_once_its_answer_is_recorded() {
    let (home, folder) = project_with("per-wave");
    let brief = folder.join("outputs/strategic/strategic_brief.yaml");
    let directive = |context, time| {
        format!(
            "directives:\n  - {{source: user_decision, context: '{context}', timestamp: 2026-08-04 {time}}}\n"
        )
    };
    append(&brief, &directive("About WI-20", "13:30"));
    append(&brief, &directive("About WI-2", "13:05"));
    assert_eq!(
        column(&home.status()["requests"], "title"),
        ["A third of the records have no author"]
    );
    append(&brief, &directive("Authors (WI-2)", "13:30"));
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn the_earliest_sessions_ask_through_hitl_files() {
    let home = Home::new();
    let folder = home.project.join("Agent_Memory/inst_20260112_001");
    let request = "hitl_request:\n  id: hitl_7\n  summary: Drop the old table?\n  context: {rows: 90}\n  \
                   options: [Keep it, {label: Drop it, description: for good}]\n";
    write(&folder.join("workflow/hitl_request_0930.yaml"), request);
    write(
        &folder.join("workflow/hitl_decisions.yaml"),
        "- gate: release\n  required_at: 2026-01-12\n  status: pending\n",
    );
    let requests = home.status()["requests"].take();
    assert_eq!(
        rows(&requests, "title options held"),
        json!([
            ["Approval needed: release", [], false],
            [
                "Drop the old table?",
                ["Keep it", "Drop it — for good"],
                false
            ],
        ])
    );
    assert!(requests[1]["body"].as_str().unwrap().contains("rows: 90"));
    home.decide(&requests[1], &["1"])
        .fails(1, "only the lead can act on this");

    append(
        &folder.join("workflow/hitl_decisions.yaml"),
        "  status: approved\n",
    );
    write(
        &folder.join("decisions/hitl_0945.yaml"),
        "request_id: hitl_7\n",
    );
    assert_eq!(home.status()["requests"], json!([]));
}

#[test]
fn the_latest_review_stands_when_all_have_a_time() {
    let (home, folder) = project_with("templated");
    for (time, status) in [
        (", reviewed_at: 2026-03-01T09:00:00Z", "passed"),
        ("", "failed"),
    ] {
        let reviews = format!(
            "- {{wave: 0, overall: PASS, reviewed_at: 2026-03-01T10:00:00Z}}\n- {{wave: 0, overall: FAIL{time}}}\n"
        );
        write(
            &folder.join("workflow/gate_validations.yaml"),
            format!("gate_validations:\n{reviews}"),
        );
        assert_eq!(home.status()["gates"][0]["status"], status);
    }
}
