//! Fingerprints that are the same in every process and every release.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A 64-bit hash. Ids and stored records depend on it, so the way that it is computed must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest(pub u64);

impl Digest {
    /// Hashes each part by itself, so `["ab", "c"]` and `["a", "bc"]` differ.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hash = 0;
        for part in parts {
            hash = xxh3_64_with_seed(part.as_bytes(), hash);
        }
        Self(hash)
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, 0))
    }

    /// Ignores the space around a plan, which can differ between the text that a person was shown
    /// and the text that its author then submitted.
    pub fn of_plan(text: &str) -> Self {
        Self::of([text.trim()])
    }

    pub fn from_hex(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }

    /// An id that is short enough to type, without letters that look like digits.
    pub fn short_id(self, prefix: char) -> String {
        const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
        let mut id = String::from(prefix);
        for place in 0..6 {
            let five_bits = (self.0 >> (5 * place)) & 31;
            id.push(char::from(ALPHABET[five_bits as usize]));
        }
        id
    }
}
