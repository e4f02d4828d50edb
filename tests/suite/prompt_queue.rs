//! Working through many prompts in the dashboard: one row for identical ones, and one key for each row.

use wavedeck::model::*;

use crate::simulated_dashboard::{START, SimulatedDashboard};

const SIZES: [(u16, u16); 3] = [(80, 24), (120, 36), (200, 50)];

/// A held command, for which the client suggests a rule for its first two words.
pub fn prompt(id: &str, from: &str, command: &str) -> Request {
    let prefix: Vec<&str> = command.split(' ').take(2).collect();
    let prefix = prefix.join(" ");
    let details = Details {
        folder: Some("/shop".into()),
        call_digest: Some(Digest::of([command])),
        rule: Some(Rule {
            entries: vec![RuleEntry {
                text: Text::line(&format!("Bash({prefix} *)")),
                covers: Text::line(&format!("any command that starts with \"{prefix}\"")),
            }],
            covers_own_call: true,
            session_removal: "/permissions removes it".into(),
            project_removal: "/permissions removes it from settings.local.json".into(),
        }),
        ..Details::default()
    };
    let title = Text::line(&format!("Bash: {command}"));
    Request {
        from: Some(from.into()),
        since: Some(START),
        details: Box::new(details),
        ..Request::new(
            id.into(),
            RequestKind::Permission,
            title,
            command.into(),
            Route::Prompt,
        )
    }
}

/// The queue has these prompts, with the first selected, and then a plan and a dispute.
fn with_prompts(size: (u16, u16), prompts: &[(&str, &str, &str)]) -> SimulatedDashboard {
    let mut dashboard = SimulatedDashboard::new(size, None);
    for (id, from, command) in prompts {
        dashboard.add_request(prompt(id, from, command));
    }
    dashboard.press(600, "g");
    dashboard
}

/// The one answer so far: its request, choice, grant and identical prompts.
fn answer(dashboard: &mut SimulatedDashboard) -> String {
    let decisions = dashboard.decisions();
    let [
        Decision {
            act:
                Act::Answer {
                    request,
                    choice,
                    grant,
                    identical,
                    ..
                },
            ..
        },
    ] = &decisions[..]
    else {
        panic!("{decisions:?}\n{}", dashboard.frame);
    };
    format!("{choice} {request} {grant:?} [{}]", listed(identical))
}

#[test]
fn each_row_takes_one_key_and_the_selection_stops_before_a_plan() {
    for size in SIZES {
        let prompts = [
            ("a1", "api", "make"),
            ("a2", "ui", "make"),
            ("a3", "ui", "cargo test"),
        ];
        let mut dashboard = with_prompts(size, &prompts);
        assert_eq!(dashboard.frame.matches("PERMISSION").count(), 2);
        dashboard.press_slowly("a");
        assert_eq!(answer(&mut dashboard), "allow a1 None [a2]");
        dashboard.close_request("a2");
        dashboard.close_request("a1");

        // The next prompt has only just come under the key.
        dashboard.press(100, "a");
        assert_eq!(dashboard.decisions(), []);
        dashboard.press_slowly("+");
        assert_eq!(answer(&mut dashboard), "allow a3 Some(Rule(Session)) []");
        dashboard.close_request("a3");

        dashboard.wait(600);
        dashboard.add_request(prompt("a4", "api", "make"));
        dashboard.press_slowly("d");
        assert_eq!(answer(&mut dashboard), "hand-back a4 None []");
        dashboard.close_request("a4");
        dashboard.press_slowly("a");
        assert_eq!(dashboard.decisions(), []);
    }
}

#[test]
fn an_answer_leaves_out_an_identical_prompt_that_has_only_just_come() {
    let mut dashboard = with_prompts((80, 24), &[("a1", "api", "make"), ("a2", "ui", "make")]);
    dashboard.wait(600);
    dashboard.add_request(prompt("a3", "team-lead", "make"));
    dashboard.press(100, "a");
    dashboard.add_request(prompt("a4", "db", "make"));
    assert_eq!(answer(&mut dashboard), "allow a1 None [a2]");
}

#[test]
fn a_denial_goes_to_every_identical_prompt() {
    let mut dashboard = with_prompts((80, 24), &[("a1", "api", "make"), ("a2", "ui", "make")]);
    dashboard.press_slowly("rno\r");
    assert_eq!(answer(&mut dashboard), "deny a1 None [a2]");
}

#[test]
fn a_prompt_that_does_not_fit_takes_more_than_one_key() {
    let script = "make\n".repeat(60) + "rm -r data";
    for key in ["a", "+"] {
        for size in SIZES {
            let mut dashboard = with_prompts(size, &[("a1", "api", &script)]);
            dashboard.press_slowly(key);
            assert_eq!(dashboard.decisions(), [], "{}", dashboard.frame);
        }
    }
}

#[test]
fn a_rule_for_the_project_is_confirmed() {
    let prompts = [
        ("a1", "api", "npm run lint"),
        ("a2", "ui", "npm run lint"),
        ("a3", "ui", "npm run build"),
    ];
    let mut dashboard = with_prompts((80, 24), &prompts);
    insta::assert_snapshot!("prompts-80x24", dashboard.frame);
    dashboard.press_slowly("*");
    assert_eq!(dashboard.decisions(), []);
    insta::assert_snapshot!("always-80x24", dashboard.frame);
    dashboard.press_slowly("y");
    assert_eq!(answer(&mut dashboard), "allow a1 Some(Rule(Project)) [a2]");
}

#[test]
fn a_digit_approves_the_leads_plan_with_a_mode() {
    let mut dashboard = with_prompts((80, 24), &[]);
    let mut plan = Request::plan("a1".into(), "# Own".into(), Route::Prompt);
    plan.since = Some(START);
    plan.details.modes = vec![PlanMode {
        name: "acceptEdits".into(),
        effect: "edit without asking".into(),
    }];
    dashboard.add_request(plan);
    dashboard.press_slowly("g\r2");
    assert_eq!(dashboard.decisions(), []);
    assert!(
        dashboard
            .frame
            .contains("1  Approve, and edit without asking (acceptEdits)")
    );
    dashboard.press_slowly("1");
    assert!(answer(&mut dashboard).contains("approve a1 Some(Mode(\"acceptEdits\"))"));
}
