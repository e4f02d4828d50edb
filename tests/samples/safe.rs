//! SAFe.

use serde_json::json;

use crate::support::column;
use crate::support::team::Team;
use crate::{home_with, only_team};

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn real_configurations_have_five_gates_on_a_chain_of_six_steps() {
    for sample in ["safe/public-template", "safe/public-a-safe-pulse"] {
        let gates =
            only_team(&home_with(sample, |home| &home.project), &[], sample)["gates"].take();
        let has_gate = column(&gates, "about")
            .into_iter()
            .map(|about| about.starts_with("Blocking gate"));
        assert_eq!(
            Vec::from_iter(has_gate),
            [true, true, false, true, true, true],
            "{sample}"
        );
        assert_eq!(gates[5]["id"], "hitl_merge", "{sample}");
        assert!(!column(&gates, "owner").concat().contains("{{"), "{sample}");
    }
    assert_eq!(
        home_with("safe/public-other-schema", |home| &home.project).teams(&[]),
        json!([])
    );
}

#[test]
#[ignore = "needs WAVEDECK_SAMPLES"]
fn the_documented_task_chain_lies_on_the_template_with_or_without_owners() {
    let home = home_with("safe/public-template", |home| &home.project);
    let team = Team::new(&home);
    for has_owners in [true, false] {
        let owner = |name| has_owners.then_some(name);
        team.task(
            1,
            "Implement API endpoint",
            "completed",
            owner("be-developer"),
            &[],
        );
        team.task(
            2,
            "Implement UI components",
            "completed",
            owner("fe-developer"),
            &[],
        );
        team.task(3, "QAS validation", "pending", owner("qas"), &["1", "2"]);
        team.task(4, "Create PR", "pending", owner("rte"), &["3"]);
        team.task(
            5,
            "Stage 1 review",
            "pending",
            owner("system-architect"),
            &["4"],
        );
        let gates = home.status()["gates"].take();
        assert_eq!(column(&gates, "task"), ["2", "3", "4", "5", "null", "null"]);
        assert_eq!(
            column(&gates, "status")[..3],
            ["passed", "ready", "pending"]
        );
    }
}
