//! The dependency view, on a small team and on a very large one.

use crate::support::Home;
use crate::support::team::Team;

const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";

#[test]
fn a_small_team_is_drawn_whole_with_an_arrow_for_each_dependency() {
    let home = Home::new();
    let team = Team::new(&home);
    team.task(1, "Schema", "completed", None, &[]);
    team.task(2, "Routes", "completed", None, &[]);
    team.task(3, "Cart", "in_progress", Some("api"), &["1", "2"]);
    let mut dashboard = home.supervise();
    dashboard.wait_for("Cart");
    dashboard.press("v");
    dashboard.wait_for_line(&["#1 Schema ──", "─┬─▸ ● #3 Cart"]);
    dashboard.wait_for_line(&["#2 Routes ──", "─╯"]);
    dashboard.wait_for_line(&["← blocked by", "#1 Schema", "#2 Routes"]);
    dashboard.press(&format!("{LEFT}j"));
    dashboard.wait_for("#2 Routes · completed");
}

#[test]
fn of_two_thousand_tasks_only_the_selected_ones_neighbours_are_drawn() {
    let home = Home::new();
    let team = Team::new(&home);
    for id in 1..=2_000_u32 {
        let blocker = id.saturating_sub(500).to_string();
        team.task(id, "Step", "pending", None, &[&blocker]);
    }
    let mut dashboard = home.supervise();
    dashboard.wait_for("0/2000");
    dashboard.press(&format!("vG{RIGHT}"));
    dashboard.wait_for("Dependencies of #1000");
    dashboard.wait_for_line(&["▸ ◌ #1000 Step ─", "▸ ◌ #1500 Step"]);
    let screen = dashboard.wait_for("#500 Step ─");
    assert!(screen.contains("499 not shown"), "{screen}");
    assert!(
        screen.contains("#999") && !screen.contains("#1499"),
        "{screen}"
    );
}
