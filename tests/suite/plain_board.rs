//! The board names things as a person would, and leaves out what tells a person nothing.

use std::fs;

use serde_json::json;

use crate::support::pty::ENTER;
use crate::support::team::{NAME, Team, team_at_work};
use crate::support::{Home, write};

#[test]
fn a_team_without_a_title_is_not_shown_by_its_id() {
    let home = Home::new();
    let _team = team_at_work(&home);
    let mut dashboard = home.supervise();
    assert!(!dashboard.wait_for("untitled team").contains(NAME));
    dashboard.press("i");
    assert!(!dashboard.wait_for("Team · untitled team").contains(NAME));
    for args in [
        &["status"][..],
        &["status", "--short"],
        &["report"],
        &["report", "--pr"],
    ] {
        let printed = home.run(args).ok();
        assert!(!printed.contains(NAME), "{args:?}: {printed}");
    }
    home.run(&["ask", "Why?", "--from", "nobody"])
        .fails(1, "untitled team");
}

#[test]
fn a_past_team_keeps_its_title_and_is_found_by_it() {
    let home = Home::new();
    for title in ["Add discount codes", "Mend the search"] {
        let team = team_at_work(&home);
        team.give_title(title);
        let dashboard = home.supervise();
        dashboard.wait_for(title);
        team.delete_folder();
        dashboard.wait_for("ended");
        dashboard.quit();
        for folder in ["tasks", "projects"] {
            fs::remove_dir_all(home.claude.join(folder)).unwrap();
        }
    }
    let history = home.run(&["history"]).ok();
    assert!(
        history.contains("Add discount codes") && !history.contains(NAME),
        "{history}"
    );
    assert!(home.run(&["status"]).ok().contains("Mend the search"));
    let report = home.run(&["report", "--team", "discount"]).ok();
    assert!(report.contains("Add discount codes"), "{report}");
}

#[test]
fn a_path_in_the_project_is_shown_from_the_project() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let file = home.project.join("src/cart.ts");
    let edit = json!({"file_path": file, "old_string": "price", "new_string": "total"});
    let _hook = team.prompt("api", "Edit", &edit);
    let request = home.held("cart.ts");
    assert_eq!(request["title"], "Edit: src/cart.ts");
    assert!(
        request["body"]
            .as_str()
            .unwrap()
            .contains(file.to_str().unwrap())
    );
    let screen = dashboard.wait_for("file_path: src/cart.ts");
    assert!(!screen.contains(home.project.to_str().unwrap()), "{screen}");

    // A command is run as it is written, so it is shown as it is written.
    let script = home.project.join("deploy.sh").display().to_string();
    let _hook = team.prompt("ui", "Bash", &json!({"command": script}));
    assert_eq!(home.held("deploy.sh")["title"], format!("Bash: {script}"));

    write(&home.project.join("docs/09-agents/status.json"), "{broken");
    dashboard.wait_for("status.json");
    dashboard.press(&format!("G{ENTER}"));
    dashboard.wait_for(" docs/09-agents/status.json");
}

#[test]
fn a_plan_that_the_person_approved_is_one_line_and_never_the_leads_approval() {
    let home = Home::new();
    let team = Team::new(&home);
    let mut dashboard = home.supervise();
    let plan = "# Cart\n\nRound the total last.";
    let _hook = team.propose("api", plan);
    home.decide(&home.held("Cart"), &["approve"]).ok();
    dashboard.wait_for_line(&["you → api", "approved the plan"]);
    let proposal = json!({"type": "plan_approval_request", "requestId": "r1", "planContent": plan});
    team.hear("api", "team-lead", &proposal.to_string());
    team.hear("team-lead", "api", "[Plan Approved]");
    team.hear("team-lead", "api", "Carry on");
    team.hear("api", "team-lead", "Starting");
    dashboard.wait_for("Carry on");
    let screen = dashboard.wait_for("Starting");
    assert!(!screen.contains("proposed a plan"), "{screen}");
    assert_eq!(home.log(&["--grep", "proposed a plan"])[0]["from"], "api");

    dashboard.press(&format!("6g{ENTER}"));
    dashboard.wait_for("Round the total last.");
    let transcript = home.run(&["transcript", "api"]).ok();
    assert!(transcript.contains("The plan was approved"), "{transcript}");
    assert!(!transcript.contains("approved the plan"), "{transcript}");
}

#[test]
fn a_team_that_has_done_nothing_shows_no_figures() {
    let home = Home::new();
    let _team = Team::new(&home);
    for args in [&["status"][..], &["status", "--short"], &["report"]] {
        let printed = home.run(args).ok();
        for figure in ["0/0", "0 of 0", "0s of work", "speed-up"] {
            assert!(!printed.contains(figure), "{args:?}: {printed}");
        }
    }
}

#[test]
fn an_empty_pane_gives_advice_for_the_system_in_use() {
    let home = Home::new();
    let _team = Team::new(&home);
    let screen = home.dashboard(&[]).wait_for("No gates. Ask the lead");
    assert!(!screen.contains("AgileFlow"), "{screen}");

    let home = Home::new();
    write(&home.bus(), "{\"from\": \"api\", \"text\": \"Hello\"}\n");
    let screen = home.dashboard(&[]).wait_for("No tasks. AgileFlow");
    assert!(screen.contains("No gates. AgileFlow"), "{screen}");
    assert!(
        !screen.contains("Claude Code") && !screen.contains("the lead"),
        "{screen}"
    );
}
