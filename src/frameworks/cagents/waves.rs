//! Reads the waves of a plan, and the gate that each declares.

use std::collections::BTreeMap;

use super::ids;
use super::items::{self, MentionKind};
use super::mapping::Mapping;
use super::parsed_file::FileParser;
use crate::model::Text;
use crate::sources::fields::Fields;

const ITEM_KEYS: &[&str] = &["work_item_ids", "work_items", "items", "tasks"];
const GATE_KEYS: &[&str] = &["quality_gate", "gate"];

/// A session's waves, by number.
pub type Waves = BTreeMap<u32, WaveSpec>;

/// A wave as a plan declares it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WaveSpec {
    number: u32,
    name: Option<Text>,
    /// The wave's type, such as "bootstrap" or "parallel".
    kind: Option<Text>,
    pub gate_name: Option<Text>,
    /// These are prose, which a model judges.
    pub gate_criteria: Vec<Text>,
    /// How the lead is to check the gate.
    pub verification_method: Option<Text>,
}

impl WaveSpec {
    /// The name and the type, as in "Foundation (bootstrap)".
    pub fn title(&self) -> Option<Text> {
        match (&self.name, &self.kind) {
            (Some(name), Some(kind)) if !name.eq_ignore_ascii_case(kind) => {
                Some(format!("{name} ({kind})").into())
            }
            (name, kind) => name.clone().or_else(|| kind.clone()),
        }
    }

    pub fn has_gate(&self) -> bool {
        self.gate_name.is_some() || !self.gate_criteria.is_empty()
    }
}

/// Reads the waves under `key`. They are a list, or a mapping with keys such as `wave_2`.
pub fn read(file: &Mapping, key: &str, parser: &mut FileParser) {
    for value in file.values(&[key]) {
        let entry = Mapping::new(value);
        if let Some(number) = entry.first_number(&["wave", "id", "number", "wave_id"]) {
            read_wave(number, &entry, parser);
        } else if let Some(waves) = keyed_by_number(&entry) {
            for (number, wave) in waves {
                read_wave(number, &wave, parser);
            }
        } else {
            parser.add_fault(value, "a wave has no number");
        }
    }
}

/// Each value with the number in its key, or `None` if any key has no number.
fn keyed_by_number<'a>(mapping: &Mapping<'a>) -> Option<Vec<(u32, Mapping<'a>)>> {
    let mut waves = Vec::new();
    for (key, value) in mapping.entries() {
        waves.push((ids::first_number(key)?, Mapping::new(value)));
    }
    Some(waves)
}

fn read_wave(number: u32, wave: &Mapping, parser: &mut FileParser) {
    const CRITERION_KEYS: &[&str] = &["criterion", "description"];
    let gate = wave.child(GATE_KEYS);
    let mut gate_criteria = gate.lines(&["criteria"], CRITERION_KEYS);
    gate_criteria.extend(wave.lines(&["gate_criteria"], CRITERION_KEYS));
    parser.parsed.has_cagents_keys |= wave.has(&["quality_gate", "gate_criteria", "work_item_ids"]);
    parser.parsed.waves.push(WaveSpec {
        number,
        name: wave.line(&["name", "title", "summary"]),
        kind: wave.line(&["type"]),
        gate_name: gate.line(&["name"]).or_else(|| wave.line(GATE_KEYS)),
        gate_criteria,
        verification_method: gate.line(&["verification_method"]),
    });

    if items::is_count(wave, ITEM_KEYS) {
        return;
    }
    for id in items::ids_under(wave, ITEM_KEYS) {
        let task = items::add_mention(id, MentionKind::Report, parser);
        task.wave = Some(number);
    }
    // A wave may also define its items in full.
    for item in wave.values(ITEM_KEYS) {
        if item.object().is_some() {
            items::read_entry(item, MentionKind::Plan, Some(number), parser);
        }
    }
}

/// The first file that describes a wave stands, and later files only fill its gaps.
pub fn merge<'a>(specs: impl Iterator<Item = &'a WaveSpec>) -> Waves {
    let mut waves = Waves::new();
    for later in specs.cloned() {
        let wave = waves.entry(later.number).or_default();
        wave.number = later.number;
        wave.name = wave.name.take().or(later.name);
        wave.kind = wave.kind.take().or(later.kind);
        wave.gate_name = wave.gate_name.take().or(later.gate_name);
        wave.verification_method = wave
            .verification_method
            .take()
            .or(later.verification_method);
        if wave.gate_criteria.is_empty() {
            wave.gate_criteria = later.gate_criteria;
        }
    }
    waves
}
