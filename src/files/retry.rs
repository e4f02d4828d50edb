//! Trying again until something is ready or the time is up.

use std::time::{Duration, Instant};

/// Calls `attempt` until `is_done` accepts its result or `timeout` has passed, sleeping for `pause`
/// between calls. Returns the last result either way. There is always at least one call.
pub fn retry<T>(
    timeout: Duration,
    pause: Duration,
    mut attempt: impl FnMut() -> T,
    is_done: impl Fn(&T) -> bool,
) -> T {
    let started = Instant::now();
    loop {
        let result = attempt();
        if is_done(&result) || started.elapsed() >= timeout {
            return result;
        }
        std::thread::sleep(pause);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_calls(timeout: Duration, wanted: u32) -> u32 {
        let mut calls = 0;
        let attempt = || {
            calls += 1;
            calls
        };
        retry(timeout, Duration::ZERO, attempt, |&calls| calls == wanted)
    }

    #[test]
    fn it_stops_at_the_first_result_that_is_accepted() {
        assert_eq!(count_calls(Duration::MAX, 3), 3);
    }

    #[test]
    fn it_gives_the_last_result_when_the_time_is_up() {
        assert_eq!(count_calls(Duration::ZERO, 3), 1);
    }
}
