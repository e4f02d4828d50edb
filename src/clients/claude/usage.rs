//! What a transcript says of its agent's limits: its context, a rate limit, and the client's own cost.

use serde::Deserialize;

use super::lenient::Field;
use super::record::Record;
use crate::model::{Context, RateLimit, Time, Tokens};

pub enum UsageEvent {
    /// The conversation was replaced by a summary of this size.
    Compacted {
        time: Time,
        size: Option<u64>,
    },
    RateLimited(RateLimit),
    /// The client exited, and its process had cost this many dollars.
    Exited {
        cost: Option<f64>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct CompactMetadata<'a> {
    post_tokens: Field<'a>,
}

/// Only a subscription's limit has these.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct QuotaLimits<'a> {
    /// In seconds since the epoch.
    resets_at: Field<'a>,
}

impl UsageEvent {
    pub fn read(record: &Record) -> Option<Self> {
        if record.subtype.is("compact_boundary") {
            let metadata = record.compact_metadata.read::<CompactMetadata>();
            return Some(Self::Compacted {
                time: record.timestamp.get()?,
                size: metadata.post_tokens.number(),
            });
        }
        if record.is_api_error_message.is_true() && record.error.is("rate_limit") {
            let seconds = record.quota_limits.read::<QuotaLimits>().resets_at;
            let lifts = seconds.number::<u32>().map(|at| Time(i64::from(at) * 1000));
            return Some(Self::RateLimited(RateLimit { lifts }));
        }
        if record.kind.is("cost-state") {
            let mut cost = record.total_cost_usd.number::<f64>();
            if record.has_unknown_model_cost.is_true() {
                cost = None;
            }
            let cost = cost.filter(|cost| cost.is_finite() && *cost >= 0.0);
            return Some(Self::Exited { cost });
        }
        None
    }
}

/// As of the last row read.
#[derive(Clone, Debug, Default)]
pub struct UsageSoFar {
    context_used: Option<u64>,
    compactions: u32,
    last_compaction: Option<Time>,
    /// The limit on which its last turn ended.
    pub rate_limit: Option<RateLimit>,
    /// In dollars, for every agent in the process. Any later reply makes it out of date.
    pub process_cost: Option<f64>,
}

impl UsageSoFar {
    /// Takes in a reply by a model, which was given `tokens` to read.
    pub fn add_reply(&mut self, tokens: Tokens) {
        let given = Tokens {
            output: 0,
            ..tokens
        };
        if given.total() > 0 {
            self.context_used = Some(given.total());
        }
        self.rate_limit = None;
        self.process_cost = None;
    }

    pub fn add_event(&mut self, event: UsageEvent) {
        match event {
            // A resumed session may write an old row again.
            UsageEvent::Compacted { time, .. } if Some(time) <= self.last_compaction => {}
            UsageEvent::Compacted { time, size } => {
                self.last_compaction = Some(time);
                self.compactions += 1;
                self.context_used = size;
            }
            UsageEvent::RateLimited(limit) => self.rate_limit = Some(limit),
            UsageEvent::Exited { cost } => self.process_cost = cost,
        }
    }

    /// The size of the window is not in a transcript.
    pub fn context(&self) -> Option<Context> {
        if self.context_used.is_none() && self.compactions == 0 {
            return None;
        }
        Some(Context {
            used: self.context_used,
            window: None,
            compactions: self.compactions,
        })
    }
}
