//! A limit on what a team, or one member, may spend in a run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{MemberId, Time};

/// A number of tokens, cache included, or a sum of money.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    Tokens(u64),
    Cents(u64),
}

impl Amount {
    /// Rounded down, so that a sum never reaches a limit early.
    pub fn from_dollars(dollars: f64) -> Self {
        Self::Cents((dollars * 100.0) as u64)
    }

    /// In its own unit.
    pub fn size(self) -> u64 {
        match self {
            Self::Tokens(size) | Self::Cents(size) => size,
        }
    }

    pub fn doubled(self) -> Self {
        match self {
            Self::Tokens(tokens) => Self::Tokens(tokens.saturating_mul(2)),
            Self::Cents(cents) => Self::Cents(cents.saturating_mul(2)),
        }
    }
}

impl FromStr for Amount {
    type Err = String;

    /// Reads `500k`, `1.5M` and `200000` as tokens, and `20usd` and `$20` as money.
    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.to_lowercase().replace([' ', '_'], "");
        let text = text.strip_suffix("tokens").unwrap_or(&text);
        let dollars = text.strip_suffix("usd").or(text.strip_prefix('$'));
        let amount = if let Some(dollars) = dollars {
            scaled(dollars, 100.0).map(Self::Cents)
        } else if let Some(thousands) = text.strip_suffix('k') {
            scaled(thousands, 1e3).map(Self::Tokens)
        } else if let Some(millions) = text.strip_suffix('m') {
            scaled(millions, 1e6).map(Self::Tokens)
        } else {
            // A bare `20` is far more likely to mean dollars than a budget of twenty tokens.
            let tokens = scaled(text, 1.0).filter(|&tokens| tokens >= 1_000);
            tokens.map(Self::Tokens)
        };
        amount.ok_or_else(|| {
            format!("{typed:?} is not an amount; write tokens as 500k or 5M, and money as 20usd")
        })
    }
}

/// A positive decimal number times `scale`, as a whole number.
fn scaled(number: &str, scale: f64) -> Option<u64> {
    if !number.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let whole = (number.parse::<f64>().ok()? * scale).round() as u64;
    if whole == 0 { None } else { Some(whole) }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Tokens(tokens @ ..1_000) => write!(f, "{tokens} tokens"),
            Self::Tokens(tokens @ ..1_000_000) => {
                write!(f, "{}k tokens", (tokens / 100) as f64 / 10.0)
            }
            Self::Tokens(tokens) => write!(f, "{}M tokens", (tokens / 10_000) as f64 / 100.0),
            Self::Cents(cents) => write!(f, "${}.{:02}", cents / 100, cents % 100),
        }
    }
}

/// What a person types to change a budget: an amount, or `off`, which gives `None`.
pub fn parse_limit(typed: &str) -> Result<Option<Amount>, String> {
    if typed.trim().eq_ignore_ascii_case("off") {
        return Ok(None);
    }
    typed.trim().parse().map(Some)
}

/// A budget that is in force, and how much of it has been used.
#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    /// `None` for the whole team's.
    pub member: Option<MemberId>,
    pub limit: Amount,
    /// In the unit of `limit`. It is at least this much, and is exactly this unless `is_partial`.
    pub spent: Amount,
    /// Some of what was spent is not counted: it is still being read, or its model has no price.
    pub is_partial: bool,
    /// When its members were paused for reaching it.
    pub paused_since: Option<Time>,
}

impl Budget {
    pub fn is_reached(&self) -> bool {
        self.spent.size() >= self.limit.size()
    }

    /// Whom it is for, as in "the team has reached its budget".
    pub fn owner(&self) -> &str {
        self.member.as_deref().unwrap_or("the team")
    }

    /// The limit, doubled until there is room under it.
    pub fn next_limit(&self) -> Amount {
        let mut limit = self.limit.doubled();
        while limit.size() <= self.spent.size() && limit != limit.doubled() {
            limit = limit.doubled();
        }
        limit
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_partial {
            f.write_str("at least ")?;
        }
        write!(f, "{} of {}", self.spent, self.limit)
    }
}

/// The budgets that every team has until a person sets its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DefaultBudgets {
    #[serde(deserialize_with = "typed_limit")]
    pub team: Option<Amount>,
    /// For each teammate, and not for the lead.
    #[serde(deserialize_with = "typed_limit")]
    pub member: Option<Amount>,
}

fn typed_limit<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Amount>, D::Error> {
    parse_limit(&String::deserialize(from)?).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_as_people_write_it_and_as_it_is_shown() {
        for (typed, amount, shown) in [
            ("500k", Amount::Tokens(500_000), "500k tokens"),
            ("2.5K", Amount::Tokens(2_500), "2.5k tokens"),
            ("5M", Amount::Tokens(5_000_000), "5M tokens"),
            ("1.25m tokens", Amount::Tokens(1_250_000), "1.25M tokens"),
            ("200_000", Amount::Tokens(200_000), "200k tokens"),
            ("20usd", Amount::Cents(2_000), "$20.00"),
            ("0.29 USD", Amount::Cents(29), "$0.29"),
            ("$7.5", Amount::Cents(750), "$7.50"),
        ] {
            assert_eq!(typed.parse(), Ok(amount), "{typed}");
            assert_eq!(amount.to_string(), shown);
            assert_eq!(shown.parse(), Ok(amount), "{shown}");
        }
    }

    #[test]
    fn what_could_mean_something_else_is_refused() {
        for typed in [
            "", "20", "0k", "-5k", "1,5M", "nan", "infusd", "1e9", "20eur", "$",
        ] {
            assert!(typed.parse::<Amount>().is_err(), "{typed}");
        }
    }

    #[test]
    fn the_next_limit_leaves_room() {
        for (limit, spent, next) in [(10, 10, 20), (10, 45, 80), (1, u64::MAX, u64::MAX)] {
            let budget = Budget {
                member: None,
                limit: Amount::Tokens(limit),
                spent: Amount::Tokens(spent),
                is_partial: false,
                paused_since: None,
            };
            assert_eq!(budget.next_limit(), Amount::Tokens(next));
        }
    }
}
