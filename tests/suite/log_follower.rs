//! The log follower gives the same records however the bytes arrive.

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wavedeck::files::{Fault, Follower, Object};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Each record's offset and text, and the faults, after appending the parts one at a time.
fn follow(parts: &[&[u8]]) -> (Vec<(u64, String)>, Vec<Fault>) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut follower = Follower::new(file.path().to_owned());
    let (mut records, mut faults) = (Vec::new(), Vec::new());
    for part in parts {
        file.write_all(part).unwrap();
        loop {
            let progress = follower
                .advance(
                    |record: &Object| Ok(record.text("t").unwrap_or_default().into_owned()),
                    |item| records.push((item.offset, item.record)),
                )
                .unwrap();
            assert!(!progress.restarted);
            faults = progress.faults.unwrap_or(faults);
            if !progress.more {
                break;
            }
        }
    }
    (records, faults)
}

const PIECES: &[&str] = &[
    "{\"t\":\"compact é 한\"}\n",
    "{\n  \"t\": \"printed\",\n  \"list\": [\n    {\"t\": 1}\n  ]\n}\n",
    "{\"t\":\"glued\"}",
    "{\"t\":\"windows\"}\r\n",
    "\n",
    "\u{feff}",
    "rubbish\n",
    "{\"t\":\"cut",
    "  indented rubbish\n",
    "{\"t\":\n",
    "{\"t\":\"torn\n",
    "{\n  \"t\": oops,\n  \"u\": 2\n}\n",
    "[1, 2]\n",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_split_of_the_bytes_gives_the_same_records(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 0..8),
    ) {
        let log = pieces.concat() + "\n{\"t\":\"last\"}\n";
        let mut cuts: Vec<usize> = cuts.iter().map(|cut| cut.index(log.len())).chain([0, log.len()]).collect();
        cuts.sort_unstable();
        let parts: Vec<&[u8]> = cuts.windows(2).map(|pair| &log.as_bytes()[pair[0]..pair[1]]).collect();

        let whole = follow(&[log.as_bytes()]);
        prop_assert_eq!(&whole.0.last().unwrap().1, "last");
        prop_assert_eq!(follow(&parts), whole);
    }
}

#[test]
fn a_broken_record_is_one_fault_however_many_lines_it_has() {
    let (records, faults) = follow(&[b"{\n  \"t\": oops,\n  \"u\": 2\n}\n{\"t\":\"next\"}\n"]);
    assert_eq!(
        (records.len(), faults),
        (1, vec![Fault::at(1, "not a JSON record")])
    );
}

#[test]
fn records_and_line_numbers_survive_slicing() {
    let long = format!("{{\"t\":\"{}\"}}\n", "x".repeat(5 << 20));
    let log = [
        &"{\n \"t\": \"a\"\n}\n".repeat(200_000),
        &long,
        "rubbish\n",
        &long,
    ]
    .concat();
    let (records, faults) = follow(&[log.as_bytes()]);
    assert_eq!(
        (records.len(), faults),
        (200_002, vec![Fault::at(600_002, "not a JSON record")])
    );
}

#[test]
fn a_record_past_the_limit_is_refused_and_the_log_goes_on() {
    let log = format!(
        "{{\"t\":\"{}\"}}\n{{\"t\":\"next\"}}\n",
        "x".repeat(wavedeck::files::RECORD_LIMIT)
    );
    let (records, faults) = follow(&[log.as_bytes()]);
    assert_eq!((&records[0].1[..], records.len()), ("next", 1));
    assert_eq!(
        faults,
        [Fault::at(
            1,
            "the record is larger than the limit of 64 MiB"
        )]
    );
}
