//! Seeded mutations of every format, through the real binary.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

use super::every_format::{File, populate};
use super::seeded;
use crate::support::{Home, write};

const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "4294967295",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e999",
    "null",
];
const SHAPES: &[&str] = &[
    "[]",
    "{}",
    "[[null]]",
    "true",
    r#"{"\ud83d":1}"#,
    r#""\ud83d""#,
];
const WORDS: &[&str] = &[
    "",
    " ",
    "é",
    "한글한글",
    "İİİİ",
    "👩‍💻",
    "../../x",
    "1",
    "GATE-4294967295: x",
    "Wave 4294967295",
    "GATE-",
    "DSP-",
    "TASK-",
    "+262142-12-31T23:59:59Z",
    "0000-01-01",
    "NaN",
    "inf",
    "a\nb",
    "|",
    "```",
    "<!--",
    "**",
    "{{",
    "4294967295-0",
];

fn pick<'a, T>(random: &mut TestRng, items: &'a [T]) -> &'a T {
    &items[random.random_range(0..items.len())]
}

fn mutate(file: &File, random: &mut TestRng) {
    let (mut text, fields) = (file.text.clone(), file.fields());
    let rarity = random.random_range(2..20);
    for field in fields.iter().rev() {
        if random.random_range(0..rarity) > 0
            || (file.is("db") && text[..field.start].ends_with("= "))
        {
            continue;
        }
        let (old, word) = (file.value(field), pick(random, WORDS));
        let cut = old.floor_char_boundary(random.random_range(0..=old.len()));
        let is_key = text[field.end..].starts_with(':');
        let new = match random.random_range(0..6) {
            _ if !is_key && old.parse::<u64>().is_ok() && random.random() => {
                (*pick(random, NUMBERS)).to_owned()
            }
            0 if !is_key => (*pick(random, NUMBERS)).to_owned(),
            1 if !is_key && !file.is("db") => (*pick(random, SHAPES)).to_owned(),
            2 => file.encode(&file.value(pick(random, &fields))),
            3 => file.encode(&format!("{}{word}{}", &old[..cut], &old[cut..])),
            4 => file.encode(&old[..cut]),
            _ => file.encode(word),
        };
        text.replace_range(field.clone(), &new);
    }
    file.save(&text);
    if random.random_range(0..5) == 0 {
        let mut bytes = std::fs::read(&file.path).unwrap();
        let start = random.random_range(0..=bytes.len());
        let span = start..bytes.len().min(start + random.random_range(0..80));
        match random.random_range(0..4) {
            0 => bytes.truncate(start),
            1 => _ = bytes.drain(span),
            2 => _ = bytes.splice(start..start, bytes[span].to_vec()),
            _ => {
                for byte in bytes[span].iter_mut().take(2) {
                    *byte = random.random();
                }
            }
        }
        write(&file.path, bytes);
    }
}

fn fuzz(seeds: std::ops::Range<u64>) {
    let home = Home::new();
    let files = populate(&home);
    // One seed for each place at which it failed.
    let mut failures = std::collections::BTreeMap::new();
    for seed in seeds {
        let mut random = seeded(seed);
        for file in &files {
            if random.random() {
                mutate(file, &mut random)
            } else {
                file.save(&file.text)
            }
        }
        for args in [
            &["status", "--json"][..],
            *pick(&mut random, &[&["status"][..], &["log"], &["report"]]),
        ] {
            let ran = home.run(args);
            if ran.code != 0 && (args[0] != "report" || ran.code != 1) {
                let place = ran
                    .err
                    .split_once("panicked at")
                    .map_or(&*ran.err, |(_, place)| place);
                failures.entry(place.to_owned()).or_insert(seed);
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn no_mutation_of_any_file_stops_a_command() {
    fuzz(0..30);
}

#[test]
#[ignore = "long"]
fn long_no_mutation_of_any_file_stops_a_command() {
    fuzz(30..1000);
}
