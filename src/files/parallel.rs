//! Work that runs on every core and whose results are used in order.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// The results that are waiting for an earlier one to finish.
struct Queue<O, F> {
    /// By the index of their input.
    finished: BTreeMap<usize, O>,
    next_index: usize,
    consume: F,
}

/// Runs `map` on the inputs in parallel, and gives `consume` each input and its result in input
/// order. The thread that finishes the next result calls `consume` while the other threads work on,
/// so no core waits for the last input before the first result is used.
pub fn map_in_order<I: Sync, O: Send>(
    inputs: &[I],
    map: impl Fn(&I) -> O + Sync,
    mut consume: impl FnMut(&I, O) + Send,
) {
    // One input is not worth waking a thread for.
    if let [only] = inputs {
        consume(only, map(only));
        return;
    }
    let queue = Mutex::new(Queue {
        finished: BTreeMap::new(),
        next_index: 0,
        consume,
    });
    let run = |(index, input)| {
        let output = map(input);
        let queue = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        queue.finished.insert(index, output);
        while let Some(output) = queue.finished.remove(&queue.next_index) {
            (queue.consume)(&inputs[queue.next_index], output);
            queue.next_index += 1;
        }
    };
    // `par_bridge` hands out the inputs from the front, which keeps the queue short.
    inputs.iter().enumerate().par_bridge().for_each(run);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_is_used_once_and_in_order() {
        for count in [0, 1, 500] {
            let inputs: Vec<u32> = (0..count).collect();
            let mut results = Vec::new();
            map_in_order(&inputs, |n| n * 2, |&n, double| results.push((n, double)));
            let expected: Vec<_> = inputs.iter().map(|&n| (n, n * 2)).collect();
            assert_eq!(results, expected);
        }
    }
}
