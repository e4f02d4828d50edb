//! Several systems in one project.

use serde_json::json;

use crate::support::team::{Team, now};
use crate::support::{Home, append, column, write};

#[test]
fn four_systems_make_one_team_with_nothing_twice() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "US-2: Cart endpoint", "in_progress", Some("api"), &[]);
    team.task(2, "TASK-01: Cart page", "pending", Some("ui"), &[]);
    team.task(3, "GATE-1: Features", "pending", None, &["1", "2"]);

    let stories = json!({"stories": {"US-2": {"title": "Cart endpoint", "status": "in_progress", "owner": "AG-API"}, "US-3": {"title": "Receipts", "status": "ready", "owner": "AG-API", "depends_on": ["US-2"]}}});
    write(
        &home.project.join("docs/09-agents/status.json"),
        stories.to_string(),
    );
    let registry = json!({"tasks": {"t2": {"description": "Cart endpoint", "state": "running", "story_id": "US-2", "subagent_type": "agileflow-api"}}});
    write(
        &home.project.join(".agileflow/state/task-dependencies.json"),
        registry.to_string(),
    );
    append(
        &home.bus(),
        &format!(
            "{}\n",
            json!({"at": now(), "from": "lead", "to": "agileflow-api", "type": "task_assignment", "task_id": "t2"})
        ),
    );

    let session = home
        .project
        .join("cagents-memory/sessions/team_shop_270101_001");
    write(&session.join("status.yaml"), "phase: EXECUTING\n");
    write(
        &session.join("workflow/work_items.yaml"),
        "work_items:\n  - {id: TASK-01, title: Cart page, wave: 1}\n",
    );
    write(
        &session.join("workflow/wave_structure.yaml"),
        "waves:\n  - {wave: 1, name: Features, items: [TASK-01], gate_criteria: The cart works}\n",
    );
    write(
        &home.disputes(),
        "### DSP-001: Where to cache\n\n| **Status** | pending |\n| **Implementing Agent** | ui |\n",
    );

    let status = home.status();
    assert_eq!(
        status["sources"],
        json!(["claude-code", "agileflow", "cagents", "opencastle"])
    );
    assert_eq!(
        column(&status["members"], "name"),
        ["team-lead", "api", "ui"]
    );
    assert_eq!(column(&status["tasks"], "id"), ["1", "2", "3", "US-3"]);
    assert_eq!(
        (
            &status["tasks"][3]["owner"],
            &status["tasks"][3]["waiting_on"]
        ),
        (&json!("api"), &json!(["1"]))
    );
    assert_eq!(column(&status["gates"], "id"), ["gate-1"]);
    assert_eq!(
        column(&status["gates"][0]["criteria"], "text"),
        ["The cart works"]
    );
    assert_eq!(
        (column(&status["requests"], "id"), &status["alerts"]),
        (vec!["DSP-001".to_owned()], &json!([]))
    );
}
