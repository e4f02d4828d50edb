//! Work that is done on every core, and handed on in order.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Gives `each` what `work` makes of every input, in their order. Whichever thread finishes the next
/// one calls it while the others work on, so that no core waits for the part that cannot be shared.
pub fn relay<I: Sync, O: Send>(
    inputs: &[I],
    work: impl Fn(&I) -> O + Sync,
    mut each: impl FnMut(&I, O) + Send,
) {
    // The smallest job is not worth waking a thread for.
    if let [only] = inputs {
        return each(only, work(only));
    }
    let baton = Mutex::new((0, BTreeMap::new(), each));
    inputs
        .iter()
        .enumerate()
        .par_bridge()
        .for_each(|(place, input)| {
            let output = work(input);
            let (next, done, each) = &mut *baton.lock().unwrap_or_else(PoisonError::into_inner);
            done.insert(place, (input, output));
            while let Some((input, output)) = done.remove(next) {
                each(input, output);
                *next += 1;
            }
        });
}
