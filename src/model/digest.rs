//! Fingerprints that are the same in every process and every release.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest(pub u64);

impl Digest {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(
            parts
                .into_iter()
                .fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed)),
        )
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, 0))
    }

    /// Equal for the plan that a person was shown and the one that its author then submitted.
    pub fn of_plan(text: &str) -> Self {
        Self::of([text.trim()])
    }

    /// An id that is short enough to type, without letters that look like digits.
    pub fn short_id(self, prefix: char) -> String {
        const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
        let letter = |place: u64| char::from(ALPHABET[((self.0 >> (5 * place)) & 31) as usize]);
        std::iter::once(prefix).chain((0..6).map(letter)).collect()
    }
}
