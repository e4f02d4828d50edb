//! Waves, and the gate that each declares.

use std::collections::BTreeMap;

use super::account::Reading;
use super::ids;
use super::items::{self, Voice};
use super::map::Map;
use crate::model::Text;
use crate::sources::fields::Fields;

const ITEMS: &[&str] = &["work_item_ids", "work_items", "items", "tasks"];

pub type Waves = BTreeMap<u32, Wave>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wave {
    number: u32,
    name: Option<Text>,
    /// Such as "bootstrap" or "parallel".
    kind: Option<Text>,
    pub gate_name: Option<Text>,
    /// Prose, which a model judges.
    pub criteria: Vec<Text>,
    pub method: Option<Text>,
}

impl Wave {
    /// "Foundation (bootstrap)".
    pub fn title(&self) -> Option<Text> {
        match (&self.name, &self.kind) {
            (Some(name), Some(kind)) if !name.eq_ignore_ascii_case(kind) => {
                Some(format!("{name} ({kind})").into())
            }
            (name, kind) => name.clone().or_else(|| kind.clone()),
        }
    }

    pub fn has_gate(&self) -> bool {
        self.gate_name.is_some() || !self.criteria.is_empty()
    }
}

pub fn read(file: &Map, keys: &[&str], out: &mut Reading) {
    for value in file.values(keys) {
        let map = Map::of([value]);
        match map
            .label(&["wave", "id", "number", "wave_id"])
            .and_then(|number| ids::number(&number))
        {
            Some(number) => read_wave(number, &map, out),
            None => {
                let keyed = map
                    .entries()
                    .map(|(key, wave)| Some((ids::number(key)?, Map::of([wave]))));
                match keyed.collect::<Option<Vec<_>>>() {
                    Some(keyed) => keyed
                        .iter()
                        .for_each(|(number, wave)| read_wave(*number, wave, out)),
                    None => out.complain(value, "a wave has no number"),
                }
            }
        }
    }
}

fn read_wave(number: u32, map: &Map, out: &mut Reading) {
    let gate = map.at(&["quality_gate", "gate"]);
    let criteria = |map: &Map, key| map.lines(&[key], &["criterion", "description"]);
    out.account.is_signed |= map.has(&["quality_gate", "gate_criteria", "work_item_ids"]);
    out.account.waves.push(Wave {
        number,
        name: map.label(&["name", "title", "summary"]),
        kind: map.label(&["type"]),
        gate_name: gate
            .label(&["name"])
            .or_else(|| map.label(&["quality_gate", "gate"])),
        criteria: [criteria(&gate, "criteria"), criteria(map, "gate_criteria")].concat(),
        method: gate.label(&["verification_method"]),
    });

    // A number by itself is how many there are.
    if map.label(ITEMS).is_none_or(|items| !ids::is_native(&items)) {
        for id in items::references(map, ITEMS) {
            items::mention(id, Voice::Report, out).wave = Some(number);
        }
        for item in map
            .values(ITEMS)
            .into_iter()
            .filter(|item| item.object().is_some())
        {
            items::read_entry(item, Voice::Plan, Some(number), out);
        }
    }
}

/// The first account of a wave stands, and later ones fill its gaps.
pub fn joined<'a>(accounts: impl Iterator<Item = &'a Wave>) -> Waves {
    let mut waves = Waves::new();
    for more in accounts.cloned() {
        let wave = waves.entry(more.number).or_default();
        wave.number = more.number;
        wave.name = wave.name.take().or(more.name);
        wave.kind = wave.kind.take().or(more.kind);
        wave.gate_name = wave.gate_name.take().or(more.gate_name);
        wave.method = wave.method.take().or(more.method);
        if wave.criteria.is_empty() {
            wave.criteria = more.criteria;
        }
    }
    waves
}
