//! Interface contracts between waves, and whether their artifacts are on disk.

use std::path::{Component, Path};

use indexmap::{IndexMap, IndexSet};

use super::account::Reading;
use super::ids;
use super::map::{Map, word};
use crate::model::{Contract, Criterion, Text};
use crate::sources::fields::{Fields, names};

/// A contract as one file states it, with nothing checked.
pub struct Promise {
    terms: Contract,
    artifacts: Vec<Text>,
}

pub fn read(file: &Map, out: &mut Reading) {
    for value in file.values(&["contracts", "interface_contracts"]) {
        let map = Map::of([value]);
        let Some(name) = map.label(&["interface", "name", "id"]) else {
            if map.entries().next().is_some() {
                out.complain(value, "a contract names no interface");
            }
            continue;
        };
        let wave = |key| ids::number(&map.label(&[key])?);
        let consumers = map.lines(&["consumer", "consumers"], &[]);
        let terms = Contract {
            name,
            provider: map.label(&["provider"]),
            consumer: (!consumers.is_empty()).then(|| names(&consumers).into()),
            established_in: wave("established_in"),
            consumed_in: wave("consumed_in"),
            status: map.label(&["status"]).map(|status| word(&status).into()),
            ..Contract::default()
        };
        out.account.promises.push(Promise {
            terms,
            artifacts: map.lines(&["artifacts"], &["path"]),
        });
    }
}

/// One for each interface. An artifact may be named from the project or from the session's folder.
pub fn checked<'a>(
    promises: impl Iterator<Item = &'a Promise>,
    project: &Path,
    session: &Path,
) -> Vec<Contract> {
    let mut joined = IndexMap::<String, (Contract, IndexSet<&Text>)>::new();
    for Promise { terms, artifacts } in promises {
        let (known, paths) = joined
            .entry(word(&terms.name))
            .or_insert_with(|| (terms.clone(), IndexSet::new()));
        known.provider = known.provider.take().or_else(|| terms.provider.clone());
        known.consumer = known.consumer.take().or_else(|| terms.consumer.clone());
        known.established_in = known.established_in.or(terms.established_in);
        known.consumed_in = known.consumed_in.or(terms.consumed_in);
        known.status = terms.status.clone().or(known.status.take());
        paths.extend(artifacts);
    }
    let check = |path: &Text| {
        let met = match is_on_disk(&project.join(&**path), project) {
            Some(false) => Some(is_on_disk(&session.join(&**path), project) == Some(true)),
            met => met,
        };
        // A pattern that is no file's name has not been looked for.
        Criterion {
            text: path.clone(),
            met: met.filter(|&met| met || !path.contains(['*', '{'])),
        }
    };
    let finish = |(terms, paths): (Contract, IndexSet<&Text>)| Contract {
        is_claimed: matches!(
            terms.status.as_deref(),
            Some("established" | "consumed" | "fulfilled")
        ),
        is_violated: terms.status.as_deref() == Some("violated"),
        artifacts: paths.into_iter().map(check).collect(),
        ..terms
    };
    joined.into_values().map(finish).collect()
}

/// `None` for a path that leads out of the project, of which nothing is told.
fn is_on_disk(path: &Path, project: &Path) -> Option<bool> {
    if !path.starts_with(project) || path.components().any(|part| part == Component::ParentDir) {
        return None;
    }
    let mut reached = project.canonicalize().ok()?;
    let project_itself = reached.clone();
    for part in path.strip_prefix(project).ok()? {
        reached.push(part);
        match reached.symlink_metadata() {
            Err(_) => return Some(false),
            Ok(entry) if entry.is_symlink() => {
                reached = reached
                    .canonicalize()
                    .ok()
                    .filter(|real| real.starts_with(&project_itself))?;
            }
            Ok(_) => {}
        }
    }
    Some(true)
}
