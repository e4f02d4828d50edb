//! Work that runs on every core and whose results are used in order.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Mutex, PoisonError, mpsc};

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

/// Runs `map` on the inputs in parallel, and gives `consume` each result in input order.
///
/// Each result is consumed by the thread that made it. Threads that free each other's memory can wait
/// for the allocator's lock so often that a second core gains nothing.
/// Neither function may use the thread pool, whose other threads may be waiting for their turn.
pub fn map_in_order<I: Send, O>(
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
    let threads = inputs.len().min(rayon::current_num_threads());

    // `consume` is handed from each input's job to the next one's, so holding it is having the turn.
    let (to_first, mut last_receiver) = mpsc::sync_channel(1);
    let _ = to_first.send(consume);
    let jobs = Mutex::new(inputs.into_iter().map(move |input| {
        let (to_next, receiver) = mpsc::sync_channel(1);
        (input, mem::replace(&mut last_receiver, receiver), to_next)
    }));
    // Jobs start in order, so the one that has the turn always belongs to a running thread.
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    (0..threads).into_par_iter().for_each(|_| {
        // While there is more to map, a thread keeps its results and does not wait for their turn.
        let mut waiting = VecDeque::new();
        while let Some((input, from_previous, to_next)) = next_job() {
            waiting.push_back((map(input), from_previous, to_next));
            while let Some((_, from_previous, _)) = waiting.front()
                && let Ok(mut consume) = from_previous.try_recv()
                && let Some((output, _, to_next)) = waiting.pop_front()
            {
                consume(output);
                let _ = to_next.send(consume);
            }
        }
        for (output, from_previous, to_next) in waiting {
            // This fails only if an earlier job panicked, which the pool passes on to the caller.
            if let Ok(mut consume) = from_previous.recv() {
                consume(output);
                let _ = to_next.send(consume);
            }
        }
    });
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

    #[test]
    fn a_result_is_used_on_the_thread_that_made_it() {
        let this_thread = || std::thread::current().id();
        let mut used = 0;
        let consume = |maker| {
            assert_eq!(maker, this_thread());
            used += 1;
        };
        map_in_order(vec![(); 5_000], |()| this_thread(), consume);
        assert_eq!(used, 5_000);
    }

    #[test]
    #[should_panic(expected = "the third input")]
    fn a_panic_leaves_no_thread_waiting_for_its_turn() {
        let map = |input| assert_ne!(input, 2, "the third input");
        map_in_order((0..500).collect(), map, |()| {});
    }
}
