//! Work that runs on every core and whose results are used in order.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Maps each input in order. Fewer than `fewest_for_threads` are not worth starting threads for.
pub fn map_all<I: Send, O: Send>(
    inputs: Vec<I>,
    fewest_for_threads: usize,
    map: impl Fn(I) -> O + Send + Sync,
) -> Vec<O> {
    if inputs.len() < fewest_for_threads {
        inputs.into_iter().map(map).collect()
    } else {
        inputs.into_par_iter().map(map).collect()
    }
}

/// The results that are waiting for an earlier one to finish.
struct Queue<O, F> {
    /// By the index of their input.
    finished: BTreeMap<usize, O>,
    next_index: usize,
    /// A thread takes this out while it calls it, and the others then leave their results to that thread.
    consume: Option<F>,
}

/// Runs `map` on the inputs in parallel, and gives `consume` each result in input order. The thread
/// that finishes the next result calls `consume` while the other threads work on, so no core waits.
pub fn map_in_order<I: Send, O: Send>(
    inputs: Vec<I>,
    map: impl Fn(I) -> O + Sync,
    mut consume: impl FnMut(O) + Send,
) {
    // One input is not worth waking a thread for.
    if inputs.len() <= 1 {
        for input in inputs {
            consume(map(input));
        }
        return;
    }
    let shared = Mutex::new(Queue {
        finished: BTreeMap::new(),
        next_index: 0,
        consume: Some(consume),
    });
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let run = |(index, input)| {
        let output = map(input);
        let mut queue = lock();
        queue.finished.insert(index, output);
        let Some(mut consume) = queue.consume.take() else {
            return;
        };
        loop {
            let next_index = queue.next_index;
            let Some(output) = queue.finished.remove(&next_index) else {
                break;
            };
            queue.next_index += 1;
            drop(queue);
            consume(output);
            queue = lock();
        }
        queue.consume = Some(consume);
    };
    // `par_bridge` hands out the inputs from the front, which keeps the queue short.
    inputs.into_iter().enumerate().par_bridge().for_each(run);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_is_used_once_and_in_order() {
        for count in [0, 1, 500] {
            let inputs: Vec<u32> = (0..count).collect();
            let mut results = Vec::new();
            map_in_order(inputs.clone(), |n| n * 2, |double| results.push(double));
            let expected: Vec<_> = inputs.iter().map(|n| n * 2).collect();
            assert_eq!(results, expected);
        }
    }
}
