//! Moves each decision to the stage that the evidence supports, and no further.

use foldhash::HashMap;

use crate::model::{Delivery, Digest, Proof, RequestId, Stage, Time};

#[derive(Default)]
pub struct Tracker {
    deliveries: HashMap<Digest, Delivery>,
    /// Kept after use, since another process's decision may reach us after its evidence.
    evidence: Evidence,
    /// A delivery or some evidence has come since `advance` was last called.
    has_news: bool,
}

impl Tracker {
    /// Starts following a decision, and says whether it is new or has got further.
    pub fn follow(&mut self, delivery: &Delivery) -> bool {
        let is_news = self
            .deliveries
            .get(&delivery.id)
            .is_none_or(|known| known.receipt.stage < delivery.receipt.stage);
        if is_news {
            self.deliveries.insert(delivery.id, delivery.clone());
            self.has_news = true;
        }
        is_news
    }

    pub fn observe(&mut self, proof: Proof, stage: Stage, time: Time) {
        let known = self
            .evidence
            .0
            .entry(proof)
            .or_insert((stage.clone(), time));
        if known.1 < time {
            *known = (stage, time);
        }
        self.has_news = true;
    }

    /// The decisions that have got further since the last call.
    pub fn advance(&mut self) -> Vec<Delivery> {
        if !std::mem::take(&mut self.has_news) {
            return Vec::new();
        }
        let mut advanced = Vec::new();
        for delivery in self.deliveries.values_mut() {
            let stage = &delivery.receipt.stage;
            // Work that a call left running can fail after the call itself is done.
            if *stage <= Stage::Done
                && let Some(reached) = self.evidence.stage_of(delivery)
                && reached > *stage
                && (*stage < Stage::Done || matches!(reached, Stage::CallFailed(_)))
            {
                delivery.receipt.stage = reached;
                advanced.push(delivery.clone());
            }
        }
        advanced
    }

    /// The decision that answered a request, if one did.
    pub fn answer_to(&self, request: &RequestId) -> Option<&Delivery> {
        self.deliveries.values().find(|delivery| {
            let Some((answered, _)) = &delivery.answered else {
                return false;
            };
            delivery.was_written() && answered.eq_ignore_ascii_case(request)
        })
    }
}

/// The stage that each observed proof shows, and when it was last observed.
#[derive(Default)]
struct Evidence(HashMap<Proof, (Stage, Time)>);

impl Evidence {
    /// The furthest stage that any of a delivery's proofs shows.
    fn stage_of(&self, delivery: &Delivery) -> Option<Stage> {
        let mut reached = None;
        let mut departures = Vec::new();
        for proof in &delivery.receipt.proofs {
            let shown = self.stage_shown_by(proof, delivery.time);
            if matches!(proof, Proof::Gone(_)) {
                departures.push(shown);
            } else {
                reached = reached.max(shown);
            }
        }
        // A shutdown is done only when everyone in it has gone.
        let all_gone = departures.into_iter().min().flatten();
        reached.max(all_gone)
    }

    fn stage_shown_by(&self, proof: &Proof, decided_at: Time) -> Option<Stage> {
        match proof {
            // Sources say only whether a call ran.
            Proof::Refused(call) => {
                let (stage, _) = self.0.get(&Proof::Allowed(call.clone()))?;
                if matches!(stage, Stage::Done | Stage::CallFailed(_)) {
                    Some(Stage::Failed("the tool call ran anyway".into()))
                } else {
                    Some(Stage::Seen)
                }
            }
            // An id is used once, but the same words and the same name may come many times.
            Proof::Mail(_) | Proof::Gone(_) => {
                let (stage, time) = self.0.get(proof)?;
                if *time < decided_at {
                    return None;
                }
                Some(stage.clone())
            }
            Proof::Allowed(_) | Proof::Hook(_) | Proof::Effect(_) => {
                let (stage, _) = self.0.get(proof)?;
                Some(stage.clone())
            }
        }
    }
}
