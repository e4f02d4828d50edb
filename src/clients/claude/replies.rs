//! Counts each of a model's replies once.
//!
//! A reply has a row for each of its blocks, and every row repeats its usage. `/branch`, a resumed
//! session and the client's side files then copy those rows, ids and all.

use foldhash::HashMap;

use crate::model::{Digest, Tokens};

/// Tells one transcript of a run from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TranscriptId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occurrence {
    First,
    /// The same transcript has had a row of this reply.
    Again,
    /// Another transcript had this reply first, and the work counts there.
    Copy,
}

/// The replies that have been counted. Each takes 32 bytes.
#[derive(Default)]
pub struct CountedReplies(HashMap<Digest, Counted>);

struct Counted {
    first_in: TranscriptId,
    tokens: [u32; 5],
}

impl CountedReplies {
    /// Notes one row's usage, and gives the part of it that had not been counted. An early row of
    /// a reply can have less than a later one.
    pub fn count(
        &mut self,
        reply: Digest,
        tokens: Tokens,
        transcript: TranscriptId,
    ) -> (Occurrence, Tokens) {
        let Some(counted) = self.0.get_mut(&reply) else {
            let counted = Counted {
                first_in: transcript,
                tokens: pack(tokens),
            };
            let new = unpack(counted.tokens);
            self.0.insert(reply, counted);
            return (Occurrence::First, new);
        };
        let before = unpack(counted.tokens);
        counted.tokens = pack(before.combine(tokens, u64::max));
        let new = unpack(counted.tokens).combine(before, u64::saturating_sub);
        if counted.first_in == transcript {
            (Occurrence::Again, new)
        } else {
            (Occurrence::Copy, new)
        }
    }

    pub fn forget(&mut self, transcripts: &[TranscriptId]) {
        self.0
            .retain(|_, counted| !transcripts.contains(&counted.first_in));
    }
}

fn pack(tokens: Tokens) -> [u32; 5] {
    [
        tokens.input,
        tokens.output,
        tokens.cache_read,
        tokens.cache_write,
        tokens.cache_write_1h,
    ]
    .map(|count| u32::try_from(count).unwrap_or(u32::MAX))
}

fn unpack(packed: [u32; 5]) -> Tokens {
    let [input, output, cache_read, cache_write, cache_write_1h] = packed.map(u64::from);
    Tokens {
        input,
        output,
        cache_read,
        cache_write,
        cache_write_1h,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_counts_at_its_largest_usage_until_its_transcript_is_forgotten() {
        let count = |replies: &mut CountedReplies, output, transcript| {
            let tokens = Tokens {
                output,
                ..Tokens::default()
            };
            let (occurrence, new) = replies.count(Digest(7), tokens, TranscriptId(transcript));
            (occurrence, new.output)
        };
        let replies = &mut CountedReplies::default();
        assert_eq!(count(replies, 10, 1), (Occurrence::First, 10));
        assert_eq!(count(replies, 50, 1), (Occurrence::Again, 40));
        assert_eq!(count(replies, 10, 2), (Occurrence::Copy, 0));
        assert_eq!(count(replies, 50, 2), (Occurrence::Copy, 0));
        replies.forget(&[TranscriptId(1)]);
        assert_eq!(count(replies, 50, 2), (Occurrence::First, 50));
        assert_eq!(size_of::<(Digest, Counted)>(), 32);
    }
}
