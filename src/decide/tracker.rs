//! Moves each decision to the stage that the evidence supports, and no further.

use foldhash::HashMap;

use crate::model::{Delivery, Digest, Proof, Stage, Time};

#[derive(Default)]
pub struct Tracker {
    deliveries: HashMap<Digest, Delivery>,
    /// Kept after use, since another process's decision may reach us after its evidence.
    evidence: HashMap<Proof, (Stage, Time)>,
    unreviewed: bool,
}

impl Tracker {
    /// Starts following a decision, and says whether it is new or has got further.
    pub fn follow(&mut self, made: &Delivery) -> bool {
        let is_news = self
            .deliveries
            .get(&made.id)
            .is_none_or(|known| known.receipt.stage < made.receipt.stage);
        if is_news {
            self.deliveries.insert(made.id, made.clone());
            self.unreviewed = true;
        }
        is_news
    }

    pub fn observe(&mut self, proof: Proof, stage: Stage, time: Time) {
        let known = self.evidence.entry(proof).or_insert((stage.clone(), time));
        if known.1 < time {
            *known = (stage, time);
        }
        self.unreviewed = true;
    }

    /// The decisions that have got further since the last call.
    pub fn advance(&mut self) -> Vec<Delivery> {
        if !std::mem::take(&mut self.unreviewed) {
            return Vec::new();
        }
        let advance = |made: &mut Delivery| {
            let shown_by = |proof: &Proof| match proof {
                // Sources say only whether a call ran.
                Proof::Refused(call) => {
                    self.evidence
                        .get(&Proof::Allowed(call.clone()))
                        .map(|(ran, _)| match ran {
                            Stage::Done => Stage::Failed("the call went ahead all the same".into()),
                            _ => Stage::Seen,
                        })
                }
                // An id is used once, but the same words and the same name may come many times.
                Proof::Mail(_) | Proof::Gone(_) => self
                    .evidence
                    .get(proof)
                    .filter(|(_, time)| *time >= made.time)
                    .map(|(stage, _)| stage.clone()),
                Proof::Allowed(_) | Proof::Hook(_) | Proof::Effect(_) => {
                    self.evidence.get(proof).map(|(stage, _)| stage.clone())
                }
            };
            let (departures, others): (Vec<_>, Vec<_>) = made
                .receipt
                .proofs
                .iter()
                .partition(|proof| matches!(proof, Proof::Gone(_)));
            // A shutdown is done only when everyone in it has gone.
            let all_gone = departures.into_iter().map(shown_by).min().flatten();
            let reached = others
                .into_iter()
                .filter_map(shown_by)
                .chain(all_gone)
                .max();
            made.receipt.stage = reached.filter(|reached| *reached > made.receipt.stage)?;
            Some(made.clone())
        };
        self.deliveries
            .values_mut()
            .filter(|made| made.receipt.stage < Stage::Done)
            .filter_map(advance)
            .collect()
    }

    /// The decision that answered a request, if one did.
    pub fn answer_to(&self, request: &str) -> Option<&Delivery> {
        let answered = |made: &&Delivery| {
            made.answered
                .as_ref()
                .is_some_and(|(id, _)| id.eq_ignore_ascii_case(request))
        };
        self.deliveries
            .values()
            .filter(|made| made.receipt.stage.failure().is_none())
            .find(answered)
    }
}
