//! The journal keeps every decision that it can, and never stands in the way of one.

use std::os::unix::fs::PermissionsExt;

use wavedeck::engine::now;
use wavedeck::journal::Journal;
use wavedeck::model::{Delivery, Digest, Receipt, RunId, Stage, Text};

use super::*;
use crate::support::team::Team;
use crate::support::{eventually, write};

#[test]
fn many_can_make_it_at_once_and_only_its_owner_can_read_it() {
    let home = Home::new();
    let _team = Team::new(&home);
    let notes = Vec::from_iter((0..8).map(|number| format!("note {number}")));
    for sender in Vec::from_iter(
        notes
            .iter()
            .map(|note| start(&home, &["send", "api", note])),
    ) {
        let output = sender.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
    let _dashboard = home.supervise();
    assert_eq!(
        sorted(home.journal_rows("SELECT note FROM decisions")),
        notes
    );

    let journal = home.journal_file();
    let side_files = ["sqlite3-wal", "sqlite3-shm"].map(|end| journal.with_extension(end));
    for path in side_files.into_iter().chain([
        journal.with_file_name(""),
        home.claude.join("wavedeck"),
        journal,
    ]) {
        let found = eventually("the dashboard opening the journal", || path.metadata().ok());
        assert_eq!(found.permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_corrupt_one_is_left_alone_and_a_decision_is_carried_and_says_that_it_was_not_kept() {
    let home = Home::new();
    let team = Team::new(&home);
    home.run(&["send", "api", "first"]).ok();
    let mut damaged = fs::read(home.journal_file()).unwrap();
    damaged[200..].fill(0xa5);
    for corrupt in [damaged, b"not a database".repeat(100)] {
        write(&home.journal_file(), &corrupt);
        let dashboard = home.supervise();
        let mut hook = team.propose("api", PLAN);
        let ran = home.decide(&home.held("Add the endpoint"), &["approve"]);
        assert!(
            ran.code == 0 && ran.err.contains("a decision could not be saved"),
            "{}",
            ran.err
        );
        assert_eq!(hook.verdict(), "allow");
        dashboard.quit();
        assert_eq!(fs::read(home.journal_file()).unwrap(), corrupt);
    }
    assert_eq!(team.mail_texts("api"), ["first"]);
}

#[test]
fn a_process_that_knows_less_takes_no_decision_back_to_an_earlier_stage() {
    let home = Home::new();
    let at = |stage| Delivery {
        id: Digest(1),
        run: RunId(Digest(1)),
        team: "shop".into(),
        project: None,
        time: now(),
        by: Text::default(),
        origin: wavedeck::model::Origin::Person,
        answered: None,
        waited_since: None,
        shown: Text::default(),
        summary: Text::default(),
        note: Text::default(),
        receipt: Receipt::new(None, stage),
    };
    let failed = Stage::Failed("void".into());
    let steps = [
        (Stage::Queued, "queued"),
        (Stage::Seen, "seen"),
        (Stage::Queued, "seen"),
        (failed, "failed"),
    ];
    for (stage, kept) in steps.into_iter().chain([(Stage::Done, "failed")]) {
        Journal::new(home.journal_file().parent().unwrap())
            .save(&[at(stage)])
            .unwrap();
        assert_eq!(home.journal_rows("SELECT stage FROM decisions"), [kept]);
    }
}
