//! Empties the output of tools before a transcript's rows are parsed for what an agent did.
//!
//! Most of a transcript is that output, which only a reader of the conversation needs. A JSON parser
//! stops at each escape in it, and here it is passed over in whole blocks. No value is read here:
//! the rows stay JSON, and [`Record`](super::record::Record) parses them.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

/// A shorter row is parsed more quickly than it is shortened.
const SHORTEST_ROW: usize = 1500;
/// The keys under which the client records what a tool read or printed.
const OUTPUT_KEYS: [&[u8]; 7] = [
    b"content",
    b"stdout",
    b"stderr",
    b"originalFile",
    b"oldString",
    b"newString",
    b"base64",
];

static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""type":"tool_result""#));

/// Takes the output out of each row of results, moves the rows together, and gives their new length.
/// Every line break stays.
pub fn shorten(rows: &mut [u8]) -> usize {
    let mut cuts = Vec::new();
    let mut start = 0;
    while let Some(length) = memchr(b'\n', &rows[start..]) {
        let row = &rows[start..start + length];
        if length >= SHORTEST_ROW && RESULT.find(row).is_some() {
            for output in outputs_in(row).unwrap_or_default() {
                cuts.push(start + output.start..start + output.end);
            }
        }
        start += length + 1;
    }

    let mut length = cuts.first().map_or(rows.len(), |cut| cut.start);
    for (number, cut) in cuts.iter().enumerate() {
        let next = cuts.get(number + 1).map_or(rows.len(), |next| next.start);
        rows.copy_within(cut.end..next, length);
        length += next - cut.end;
    }
    length
}

/// Where a row has output. `None` if the row must stay whole, because it is broken, or is no
/// plain success: the words of a failure are needed.
fn outputs_in(row: &[u8]) -> Option<Vec<Range<usize>>> {
    let mut outputs = Vec::new();
    let mut previous: &[u8] = b"";
    let mut at = 0;
    while let Some(gap) = row[at..].iter().position(|&byte| byte == b'"') {
        let start = at + gap + 1;
        let end = start + string_length(&row[start..])?;
        let is_value_of_previous = &row[at..start] == b":\"";
        let starts_another_record = row[..start].ends_with(b"}{\"");
        if is_value_of_previous && OUTPUT_KEYS.contains(&previous) {
            outputs.push(start..end);
        }
        previous = &row[start..end];
        at = end + 1;
        let after = &row[at..];
        let is_as_usual = match previous {
            b"is_error" | b"interrupted" => after.starts_with(b":false"),
            b"success" => after.starts_with(b":true"),
            // A call's input may quote a result, and is needed whole.
            b"tool_use" => false,
            _ => matches!(after.first(), Some(b':' | b',' | b'}' | b']')),
        };
        if !is_as_usual || starts_another_record {
            return None;
        }
    }
    Some(outputs)
}

/// The length of the JSON string whose text begins at the start of `bytes`. `None` if it has no end.
fn string_length(bytes: &[u8]) -> Option<usize> {
    let is_closing = |quote: &usize| {
        let backslashes = bytes[..*quote]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b'\\');
        backslashes.count() % 2 == 0
    };
    let first = memchr(b'"', bytes)?;
    if is_closing(&first) {
        return Some(first);
    }
    // A string that ends in an escaped backslash has a backslash before its closing quote too. The
    // first bare quote then opens the next string, and the closing one is the last before it.
    let bare = first_bare_quote(&bytes[first..]).map(|offset| first + offset);
    let last_before = memrchr(b'"', &bytes[..bare.unwrap_or(bytes.len())]);
    last_before.filter(is_closing).or(bare)
}

/// The first quote after the first byte that has no backslash before it.
fn first_bare_quote(bytes: &[u8]) -> Option<usize> {
    const BLOCK: usize = 64;
    let is_bare = |(&before, &byte): (&u8, &u8)| (byte == b'"') & (before != b'\\');
    let mut start = 0;
    while let Some(block) = bytes.get(start..=start + BLOCK) {
        // This check has no early exit, so that it compiles to vector code.
        let pairs = block[..BLOCK].iter().zip(&block[1..]);
        if pairs.fold(false, |any, pair| any | is_bare(pair)) {
            break;
        }
        start += BLOCK;
    }
    let mut pairs = bytes[start..].iter().zip(&bytes[start + 1..]);
    Some(start + pairs.position(is_bare)? + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    fn shortened(rows: &str) -> String {
        let mut bytes = rows.as_bytes().to_vec();
        let length = shorten(&mut bytes);
        String::from_utf8(bytes[..length].to_vec()).unwrap()
    }

    fn result(output: &str, other: &str) -> Value {
        let blocks =
            json!([{"type": "tool_result", "content": output}, {"type": "text", "text": other}]);
        json!({
            "padding": "x".repeat(SHORTEST_ROW),
            "message": {"content": blocks},
            "toolUseResult": {"lines": ["content", other], "stdout": output, "interrupted": false},
            "cwd": other,
            "stderr": output,
        })
    }

    fn awkward_text() -> impl Strategy<Value = String> {
        let pieces = [
            "\"",
            "\\",
            "\n",
            "\",\"content\":\"",
            "}",
            "é",
            "0123456789012345678901234567890",
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..20)
            .prop_map(|all| all.concat())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn only_the_output_is_taken_out(output in awkward_text(), other in awkward_text()) {
            let rows = |output| format!("{0}\n{{}}\r\n{0}\r\n", result(output, &other));
            prop_assert_eq!(shortened(&rows(&output)), rows(""));
        }
    }

    #[test]
    fn a_failure_a_call_and_a_broken_row_stay_whole() {
        let row = result("needed", "").to_string();
        let cut_short = &row[..row.find("needed").unwrap() + 3];
        for other in [
            row.replace(
                r#""type":"tool_result""#,
                r#""type":"tool_result","is_error":true"#,
            ),
            row.replace(r#""interrupted":false"#, r#""interrupted":true"#),
            row.replace(r#""interrupted":false"#, r#""success":false"#),
            row.replace(r#""type":"text""#, r#""type":"tool_use""#),
            format!(r#"{{"content":"a prompt"}}{row}"#),
            cut_short.to_owned(),
            format!("{cut_short}{row}"),
        ] {
            assert_eq!(shortened(&format!("{other}\n")), format!("{other}\n"));
        }
    }
}
