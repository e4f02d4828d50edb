//! A search skips records by their bytes and remembers what it found, and must find no less for that.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::json;
use wavedeck::model::{
    Digest, Filter, Mark, Message, MessageKey, MessageKind, PartUpdate, Query, Role, Snapshot,
    System, TeamId, TeamInfo, Time,
};
use wavedeck::store::{Feed, Store};

use crate::log_follower::seeded;
use crate::support::team::Team;
use crate::support::{Home, column, write};

#[test]
fn every_word_that_a_bus_message_shows_finds_it() {
    let home = Home::new();
    let kinds = [
        "assign",
        "plan_proposal",
        "plan_approved",
        "plan_rejected",
        "gate_passed",
        "gate_failed",
        "task_complete",
        "Tech-Debt",
    ];
    let typed = kinds.map(|kind| json!({"type": kind, "task_id": "t1"}));
    let statuses = [
        "todo",
        "running",
        "in-review",
        "blocked",
        "canceled",
        "failed",
    ]
    .map(|status| json!({"type": "status", "status": status}));
    let others = [
        json!({"type": "validation", "status": "pass", "verdict": "waive"}),
        json!({"from": "Api", "text": "MiXeD ÜBER Привет 页面 a/b\ntwo re\u{1b}[1md \u{202e}"}),
        json!({"from": "kit", "text": "\u{212a}elvin TAX\u{130} snake_case"}),
        json!({"from": "ui", "plan": {"files": ["x.rs"]}}),
    ];
    let lines: Vec<String> = typed
        .iter()
        .chain(&statuses)
        .chain(&others)
        .map(ToString::to_string)
        .collect();
    write(
        &home.bus(),
        lines.join("\n") + "\n{\"text\": \"caf\\u00e9 \\u0068idden\"}\n",
    );

    let all = home.log(&[]);
    let shown: Vec<String> = column(&all, "from")
        .iter()
        .zip(column(&all, "text"))
        .map(|(from, text)| format!("{from} {text}").to_lowercase())
        .collect();
    for word in shown
        .iter()
        .flat_map(|text| text.split_whitespace())
        .collect::<BTreeSet<_>>()
    {
        let found = home.log(&["--grep", &word.to_uppercase()]);
        assert_eq!(
            found.as_array().unwrap().len(),
            shown.iter().filter(|text| text.contains(word)).count(),
            "{word}"
        );
    }
}

#[test]
fn the_log_knows_a_member_by_every_name_that_the_dashboard_does() {
    let home = Home::new();
    let team = Team::new(&home);
    team.post("api", "team-lead", "To the lead.");
    team.post("api", "ui", "To a peer.");
    home.run(&["send", "ui", "From the person."]).ok();
    assert_eq!(
        column(&home.log(&["--only", "@lead"]), "text"),
        ["To the lead."]
    );
    assert_eq!(
        column(&home.log(&["--only", "@you"]), "text"),
        ["From the person."]
    );
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_search_that_follows_changes_finds_what_a_new_one_does(
        changes in prop::collection::vec((0..300_u64, any::<[bool; 2]>()), 0..1_500),
        every in 1..700_usize,
    ) {
        let (team, mut store, mut feed) = (TeamId(Digest(1)), Store::default(), Feed::default());
        let info = TeamInfo { role: Role::Team, ..TeamInfo::of_project(System("test"), "/".as_ref()) };
        store.update(team.first_part(), PartUpdate { snapshot: Some(Snapshot::new(info)), ..PartUpdate::default() });
        let query = Query { team: None, filter: Filter::parse("is:unread"), around: MessageKey::LAST };
        for batch in changes.chunks(every) {
            for &(place, [is_new, is_unread]) in batch {
                let (key, mark) = (MessageKey { time: Time(0), place }, is_unread.then(|| Mark::Unread.into()));
                let (from, text) = ("api".into(), "Hello".into());
                let message = Message { key, time: None, from, to: None, kind: MessageKind::Message, text, mark };
                let mut update = PartUpdate::default();
                if is_new {
                    update.mail.messages.from_inboxes.push(message.into());
                } else {
                    update.mail.marks.push((key, None));
                }
                store.update(team.first_part(), update);
            }
            store.join_teams(Time(0));
            prop_assert_eq!(feed.page(&store, team, &query), Feed::default().page(&store, team, &query));
        }
    }
}
