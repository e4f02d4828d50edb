//! The ids and numbers that agents pack into titles.

/// Splits off the id at the start of a title such as `TASK-01: Schema` or `[WI-2] Schema`.
pub fn split_title(title: &str) -> Option<(&str, &str)> {
    let title = title.trim_start_matches('[');
    let (id, rest) = title.split_once([':', ']', ' ']).unwrap_or((title, ""));
    let is_id = id.starts_with(char::is_alphabetic) && id.contains(|c: char| c.is_ascii_digit());
    if !is_id {
        return None;
    }
    Some((id, rest.trim()))
}

/// The number after a leading word, as in `GATE-2: Review` or `[Wave 2]`.
pub fn number_after(word: &str, text: &str) -> Option<u32> {
    let (start, rest) = text
        .trim_start_matches([' ', '\n', '[', '('])
        .split_at_checked(word.len())?;
    if !start.eq_ignore_ascii_case(word) {
        return None;
    }
    let digits = rest
        .trim_start_matches(['-', '_', ' '])
        .split(|c: char| !c.is_ascii_digit())
        .next()?;
    digits.parse().ok()
}
