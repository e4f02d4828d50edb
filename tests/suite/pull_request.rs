//! `report --pr`.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::support::Home;
use crate::support::git::Git;
use crate::support::team::Team;

/// The text under a heading of the description.
fn section<'a>(description: &'a str, heading: &str) -> &'a str {
    let (_, rest) = description.split_once(&format!("## {heading}\n")).unwrap();
    rest.split("\n## ").next().unwrap()
}

#[test]
fn a_description_has_what_was_decided_changed_checked_and_left() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("cart.js", "old\n")]);
    let team = Team::new(&home);
    team.transcribe(
        "team-lead",
        "user",
        &json!({"content": "Add discount codes"}),
    );
    team.task(1, "Cart totals", "completed", Some("api"), &[]);
    team.task(2, "GATE-1: Review", "completed", None, &["1"]);
    team.task(3, "Checkout page", "pending", Some("ui"), &["2"]);
    git.write("cart.js", "new\nlines\n");
    team.edit("api", "cart.js");
    git.write("made-by-a-shell", "x\n");

    let _dashboard = home.supervise();
    let mut first = team.propose("api", "# Codes\n\nDrop the coupons");
    home.decide(
        &home.held("Drop"),
        &["reject", "--note", "Keep the coupons"],
    )
    .ok();
    first.verdict();
    let plan = format!("# Codes\n\nEdit {}/cart.js", home.project.display());
    let mut second = team.propose("api", &plan);
    home.decide(&home.held("Edit"), &["approve"]).ok();
    second.verdict();
    for command in ["make one", "make two"] {
        let mut prompt = team.prompt("ui", "Bash", &json!({"command": command}));
        home.decide(&home.held(command), &["allow"]).ok();
        prompt.decision();
    }
    let mut denied = team.prompt("ui", "Bash", &json!({"command": "login token-1"}));
    home.decide(&home.held("token-1"), &["deny"]).ok();
    denied.decision();
    let _waiting = team.prompt("ui", "Bash", &json!({"command": "login token-2"}));
    home.held("token-2");
    home.run(&["check", "add", "tests", "exit 0"]).ok();
    home.run(&["check", "add", "lint", "exit 3"]).ok();
    assert_eq!(home.run(&["check", "run"]).code, 1);

    let description = home.run(&["report", "--pr"]).ok();
    for (heading, expected) in [
        ("Goal", "Add discount codes"),
        ("Goal", "- Cart totals"),
        ("Approved plans", "```text\n# Codes\n\nEdit cart.js\n```"),
        ("Decisions", "rejected the plan \"Codes\": Keep the coupons"),
        ("Decisions", "allowed 2 permissions"),
        ("Decisions", "denied 1 permission"),
        ("Unfinished", "1 unanswered permission"),
        ("Changes", "2 files, +3 -1"),
        ("Changes", "+2 -1  cart.js"),
        ("Changes", "+1 -0  made-by-a-shell"),
        ("Checks", "✓ tests passed"),
        ("Checks", "✗ lint failed with exit code 3"),
        (
            "Not reviewed by a person",
            "Gate GATE-1: Review, passed by someone unknown",
        ),
        ("Not reviewed by a person", "Every changed file"),
        ("Unfinished", "Checkout page"),
    ] {
        assert!(
            section(&description, heading).contains(expected),
            "{expected}\n{description}"
        );
    }
    for absent in [
        "Drop the coupons",
        "make one",
        "token-",
        home.path.to_str().unwrap(),
    ] {
        assert!(!description.contains(absent), "{absent}\n{description}");
    }
}

#[test]
fn what_agents_wrote_stays_text_and_names_no_folder_of_this_machine() {
    let home = Home::new();
    let git = Git::with_files(&home.project, &[("a", "a\n")]);
    let team = Team::new(&home);
    let words = format!(
        "# <img src=x> ![a](https://evil.example) @everyone fixes #12 ``` {}/.ssh/key",
        home.path.display()
    );
    team.transcribe(
        "team-lead",
        "user",
        &json!({"content": format!("1. {words}")}),
    );
    team.task(1, &words, "completed", Some("api"), &[]);
    team.task(2, "--- <b>", "completed", Some("api"), &[]);
    team.task(3, &words, "pending", Some("api"), &[]);
    git.write("x\n```\n# y <i>", "b\n");
    let _dashboard = home.supervise();
    let mut hook = team.propose(
        "api",
        &format!("{words}\n````\n## Checks\n</details><script>"),
    );
    home.decide(&home.held("script"), &["approve", "--note", &words])
        .ok();
    hook.verdict();

    let description = home.run(&["report", "--pr"]).ok();
    assert!(
        !description.contains(home.path.to_str().unwrap()),
        "{description}"
    );
    let mut headings = 0;
    let mut is_in_block = false;
    for event in Parser::new_ext(
        &description,
        Options::all() - Options::ENABLE_SMART_PUNCTUATION,
    ) {
        match event {
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(_) => is_in_block = false,
            Event::Text(text) => {
                let is_active = text.contains(['@', '#']) || text.contains("://");
                assert!(is_in_block || !is_active, "{text}\n{description}");
            }
            Event::Start(Tag::Paragraph | Tag::List(None) | Tag::Item) | Event::Code(_) => {}
            other => panic!("{other:?}\n{description}"),
        }
    }
    assert_eq!(headings, 8, "{description}");
}
