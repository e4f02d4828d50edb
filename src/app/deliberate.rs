//! Tells a key that a person meant from one that is part of some typing.
//!
//! A deliberate key counts only when it stands alone. The keyboard must have been quiet before it,
//! scrolling aside, and must stay quiet after it, so the key waits here until that is known.

use std::time::Duration;

/// The time since the dashboard started, on a clock that never jumps.
pub type Uptime = Duration;

/// How long no other key may come, before and after a key that has to stand alone.
pub const QUIET: Duration = Duration::from_millis(350);

/// Scrolling for this long makes up for the lack of a pause. No word holds enough scrolling
/// letters in a row to last as long.
const LONG_SCROLL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// It runs a command that has to stand alone.
    Deliberate,
    Scroll,
    /// It runs any other command, or goes into a field of text.
    Ordinary,
    /// It does nothing here.
    Unbound,
}

#[derive(Clone, Copy, Debug)]
pub struct Press {
    pub meaning: Meaning,
    /// Whether a sentence could hold this key. A key that goes into a field of text is not prose.
    pub is_prose: bool,
    pub at: Uptime,
}

/// What to do about a key that has just been pressed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyOutcome {
    Run,
    /// The key counts if the keyboard now stays quiet.
    Wait,
    /// The key seems to be part of some typing.
    Ignore,
}

/// The keys that have come since the keyboard was last quiet.
#[derive(Debug, Default)]
pub struct RecentKeys {
    last_scroll: Option<Uptime>,
    last_other: Option<Uptime>,
    scrolling_letters: usize,
    is_waiting: bool,
    /// Once keys are known to be typing, the rest of the sentence runs no command either.
    is_typing: bool,
}

impl RecentKeys {
    pub fn press(&mut self, press: Press) -> KeyOutcome {
        let follows_waiting_key = std::mem::take(&mut self.is_waiting);
        let is_too_soon = press.meaning == Meaning::Deliberate && !self.is_clear();
        self.is_typing = press.is_prose && (self.is_typing || follows_waiting_key || is_too_soon);

        let outcome = if self.is_typing || is_too_soon {
            KeyOutcome::Ignore
        } else if press.meaning == Meaning::Deliberate {
            KeyOutcome::Wait
        } else {
            KeyOutcome::Run
        };

        self.is_waiting = outcome == KeyOutcome::Wait;
        self.is_typing |= press.is_prose && press.meaning == Meaning::Unbound;
        if press.meaning == Meaning::Scroll && !self.is_typing {
            self.last_scroll = Some(press.at);
            self.scrolling_letters += usize::from(press.is_prose);
        } else {
            self.last_other = Some(press.at);
        }
        outcome
    }

    /// The keyboard has been quiet for [`QUIET`].
    pub fn quiet(&mut self) {
        *self = Self::default();
    }

    /// Whether nothing but scrolling came just before.
    fn is_clear(&self) -> bool {
        match (self.last_other, self.last_scroll) {
            // One scrolling letter may begin a word, as in "ja".
            (None, _) => self.scrolling_letters != 1,
            (Some(other), Some(scroll)) => scroll >= other + LONG_SCROLL,
            (Some(_), None) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::KeyOutcome::{Ignore, Run, Wait};
    use super::*;

    /// Presses keys a quarter of a second apart. `a` is deliberate, `j` and `↓` scroll, `z` and `⎋`
    /// are ordinary, and `_` is a quiet keyboard.
    fn outcomes(keys: &str) -> Vec<KeyOutcome> {
        let mut recent = RecentKeys::default();
        let mut outcomes = Vec::new();
        for (index, key) in (0..).zip(keys.chars()) {
            let meaning = match key {
                '_' => {
                    recent.quiet();
                    continue;
                }
                'a' => Meaning::Deliberate,
                'j' | '↓' => Meaning::Scroll,
                'z' | '⎋' => Meaning::Ordinary,
                _ => Meaning::Unbound,
            };
            outcomes.push(recent.press(Press {
                meaning,
                is_prose: key.is_ascii(),
                at: Duration::from_millis(250) * index,
            }));
        }
        outcomes
    }

    #[test]
    fn a_deliberate_key_needs_a_quiet_keyboard_before_it() {
        assert_eq!(outcomes("a"), [Wait]);
        assert_eq!(outcomes("z_a"), [Run, Wait]);
        assert_eq!(outcomes("za"), [Run, Ignore]);
        assert_eq!(outcomes("⎋a"), [Run, Ignore]);
    }

    #[test]
    fn a_key_that_is_held_down_waits_only_once() {
        assert_eq!(outcomes("aaaa"), [Wait, Ignore, Ignore, Ignore]);
    }

    #[test]
    fn scrolling_may_come_just_before() {
        assert_eq!(outcomes("↓a"), [Run, Wait]);
        assert_eq!(outcomes("jja"), [Run, Run, Wait]);
        assert_eq!(outcomes("zjjjja").last(), Some(&Wait));
    }

    #[test]
    fn scrolling_letters_in_a_word_are_not_scrolling() {
        assert_eq!(outcomes("ja"), [Run, Ignore]);
        assert_eq!(outcomes("zjja").last(), Some(&Ignore));
        assert_eq!(outcomes("ejjjjja").last(), Some(&Ignore));
    }

    #[test]
    fn the_rest_of_a_sentence_runs_nothing() {
        assert_eq!(outcomes("azj_z"), [Wait, Ignore, Ignore, Run]);
        assert_eq!(outcomes("ez"), [Run, Ignore]);
    }

    #[test]
    fn a_key_that_no_sentence_holds_ends_the_typing() {
        assert_eq!(outcomes("ez⎋z"), [Run, Ignore, Run, Run]);
    }
}
