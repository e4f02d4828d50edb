//! What the executor writes, in what order, and whom it tells.

use std::path::PathBuf;

use super::*;
use crate::hold::{HoldSettings, Timeouts};
use crate::model::*;
use crate::rules::act::sample::*;
use crate::sources::ChangedPaths;

/// Takes every write to the sample team, or none.
struct FakeSource {
    is_broken: bool,
}

impl Source for FakeSource {
    fn folders(&self, _: &mut Vec<PathBuf>) {}

    fn refresh(&mut self, _: &ChangedPaths, _: Time, _: &mut Updates) {}

    fn owns_part(&self, _: PartId) -> bool {
        true
    }

    fn apply(
        &mut self,
        _: PartId,
        op: WriteOp,
        _: Time,
        _: &mut Updates,
    ) -> anyhow::Result<Receipt> {
        anyhow::ensure!(!self.is_broken, "the disk is full");
        Ok(match op {
            WriteOp::Send { to, .. } => Receipt::new(Some(to.name()), Stage::Queued),
            _ => Receipt::new(None, Stage::Recorded),
        })
    }
}

fn carry_out(team: &Team, act: &Act, is_broken: bool) -> Vec<Delivery> {
    let mut sources: [Box<dyn Source>; 1] = [Box::new(FakeSource { is_broken })];
    let timeouts = Timeouts {
        tell_lead_after: 1,
        refuse_after: 1,
    };
    let settings = HoldSettings {
        timeouts,
        holds: Holds::default(),
    };
    // The manager knows no team, so every write to the hold folder fails.
    let holds = HoldManager::new(PathBuf::new(), settings, false);
    let mut executor = Executor::new(team, &mut sources, &holds, Time(1), "sam".into());
    executor.apply(act).unwrap();
    executor.deliveries
}

fn outline(deliveries: &[Delivery]) -> Vec<String> {
    let line = |delivery: &Delivery| {
        format!(
            "{} {}: {}",
            delivery.origin.name(),
            delivery.receipt.stage.name(),
            delivery.summary
        )
    };
    deliveries.iter().map(line).collect()
}

#[test]
fn a_new_owner_and_the_old_one_are_told_only_once_the_task_is_written() {
    let act = edit("4", TaskEdit::Owner("backend".into()));
    assert_eq!(
        outline(&carry_out(&team(), &act, false)),
        [
            "person recorded: gave #4 Checkout to api",
            "notice queued: message to ui",
            "notice queued: message to api"
        ]
    );
    assert_eq!(
        outline(&carry_out(&team(), &act, true)),
        ["person failed: gave #4 Checkout to api"]
    );
}

#[test]
fn a_passed_gate_wakes_the_owner_of_the_work_that_it_frees() {
    let deliveries = carry_out(&team(), &answer("gate-1", Choice::Pass, ""), false);
    assert_eq!(
        outline(&deliveries),
        [
            "person recorded: passed \"GATE-1\"",
            "notice queued: message to ui"
        ]
    );
    assert!(deliveries[1].note.ends_with("free to start: #4 Checkout."));
}

#[test]
fn the_lead_is_told_once_of_the_failure_of_its_own_gate() {
    let deliveries = carry_out(&team(), &answer("gate-1", Choice::Fail, "slow"), false);
    assert_eq!(
        outline(&deliveries),
        [
            "person recorded: failed \"GATE-1\"",
            "notice queued: message to lead"
        ]
    );
}

#[test]
fn the_lead_passes_on_a_message_that_wakes_nobody() {
    let team = team_with(&[framework]);
    let deliveries = carry_out(&team, &send("scout", "stop"), false);
    assert_eq!(outline(&deliveries), ["notice queued: message to lead"]);

    let relay = Act::Relay {
        to: Audience::named("scout"),
        text: "stop".to_owned(),
    };
    let deliveries = carry_out(&team, &relay, false);
    assert_eq!(deliveries[0].origin, Origin::Agent);
    assert!(deliveries[0].note.starts_with("From an agent's shell"));
}

#[test]
fn nothing_follows_a_write_to_the_hold_folder_that_failed() {
    let stop = Act::Shutdown {
        members: vec!["api".into(), "ui".into()],
        step: Step::Stop,
        whole_team: false,
    };
    for (act, expected) in [
        (stop, "person failed: stopped api"),
        (
            Act::release(&team()),
            "person failed: released the team to work without you",
        ),
    ] {
        assert_eq!(outline(&carry_out(&team(), &act, false)), [expected]);
    }
}

#[test]
fn a_decision_advances_only_as_far_as_its_evidence() {
    let mail = || Proof::Mail(Digest(7));
    let gone = |name: &str| Proof::Gone(MemberId::from_roster(&name.into()));
    let ran = || Proof::Allowed("call".into());
    let refused = || Proof::Refused("call".into());
    let both_gone = || vec![gone("api"), gone("ui")];
    // The decision is made at time 1.
    for (awaited, observed, expected) in [
        (vec![mail()], vec![(mail(), Stage::Seen, 2)], Some("seen")),
        (vec![mail()], vec![(mail(), Stage::Seen, 0)], None),
        (vec![ran()], vec![(ran(), Stage::Done, 0)], Some("done")),
        (vec![refused()], vec![(ran(), Stage::Seen, 2)], Some("seen")),
        (
            vec![refused()],
            vec![(ran(), Stage::Done, 2)],
            Some("failed"),
        ),
        (
            vec![refused()],
            vec![(ran(), Stage::CallFailed("exit 1".into()), 2)],
            Some("failed"),
        ),
        (both_gone(), vec![(gone("api"), Stage::Done, 2)], None),
        (
            both_gone(),
            vec![(gone("api"), Stage::Done, 2), (gone("ui"), Stage::Done, 2)],
            Some("done"),
        ),
    ] {
        let mut delivery = carry_out(&team(), &send("api", "hi"), false).remove(0);
        delivery.receipt.proofs = awaited;
        let mut tracker = Tracker::default();
        tracker.follow(&delivery);
        for (proof, stage, time) in observed {
            tracker.observe(proof, stage, Time(time));
        }
        let reached = tracker.advance().pop();
        let reached = reached.map(|delivery| delivery.receipt.stage.name());
        assert_eq!(reached, expected, "{:?}", delivery.receipt.proofs);
    }
}
