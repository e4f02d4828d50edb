//! `DLQ-n`: the lead's dead letters, and how a retry or a dismissal is written.

use super::edit::Edit;
use super::entries::{Entry, OPEN, Spot};
use super::outline::{Shape, is_blank, plain};
use crate::model::{Choice, Request, RequestKind, TeamId};

/// OpenCastle has no word for a retry. Its lead retries what is pending, so that word stays.
const RETRY: &str = "pending — retry requested";

/// `None` once it is resolved, or a retry has been asked for.
pub fn request(entry: &Entry, team: TeamId) -> Option<Request> {
    let awaits_person = |spot: Spot| {
        let is_open =
            is_blank(spot.value) || spot.starts_with_one_of(&[OPEN, &["awaiting", "not"]].concat());
        is_open && !spot.value.contains(RETRY)
    };
    (!entry.is_marked_closed() && resolution(entry).is_none_or(awaits_person))
        .then(|| entry.request(RequestKind::Failure, team))
}

pub fn settle<'a>(entry: &Entry<'a>, choice: &Choice) -> Edit<'a> {
    let (status, decision) = if *choice == Choice::Retry {
        (RETRY, "retry")
    } else {
        ("dismissed", "do not retry")
    };
    // Only the first word is replaced, so that whatever else the lead said there is kept.
    let spot = resolution(entry).map(|spot| {
        let mut words = spot
            .value
            .split(|c: char| !c.is_ascii_alphabetic())
            .filter(|word| !word.is_empty());
        let first = words
            .next()
            .filter(|word| word.eq_ignore_ascii_case("pending"));
        first.map_or(spot, |word| Spot {
            value: word,
            ..spot
        })
    });
    let value = match spot {
        Some(spot) if !spot.value.eq_ignore_ascii_case("pending") => {
            format!("{status} (was: {})", spot.value)
        }
        _ => status.to_owned(),
    };
    Edit {
        spot,
        field: "Resolution",
        value,
        in_index: status,
        section: "Decision",
        decision: decision.into(),
    }
}

/// What follows the last "Resolution", on its line or the next. Prose such as
/// "Resolution: 1920x1080" counts only if it says "pending".
fn resolution<'a>(entry: &Entry<'a>) -> Option<Spot<'a>> {
    let is_name = |text: &str| plain(text).eq_ignore_ascii_case("resolution");
    let spot =
        |index: usize, value| Spot::of(entry.span.start + 1 + index, &entry.lines[index], value);
    let below = |index: usize| {
        let (index, line) = entry
            .lines
            .iter()
            .enumerate()
            .skip(index + 1)
            .find(|(_, line)| !line.text.trim().is_empty())?;
        let is_value =
            line.shape == Shape::Text && !line.text.contains(":**") && line.cells().is_empty();
        is_value.then(|| spot(index, plain(line.text.trim_start_matches(['-', ' ']))))
    };
    let mut found = entry
        .lines
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, line)| match (line.shape, line.field()) {
            (Shape::Heading { title, .. }, _) if is_name(title) => below(index),
            (Shape::Text, _) if is_name(line.text) => below(index),
            (_, Some((key, value))) if is_name(key) => Some(spot(index, value)).filter(|spot| {
                spot.is_marked_up() || spot.starts_with_one_of(&[OPEN, &["dismissed"]].concat())
            }),
            _ => None,
        });
    found.find(|spot| !spot.value.is_empty())
}
