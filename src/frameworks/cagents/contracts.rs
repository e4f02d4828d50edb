//! Interface contracts, in which one wave promises files to a later one, and whether those files exist.

use std::path::{Component, Path};

use indexmap::{IndexMap, IndexSet};

use super::ids;
use super::mapping::{Mapping, keyword};
use super::parsed_file::FileParser;
use crate::model::{Contract, Criterion, Text};
use crate::sources::fields::Fields;

/// A contract as one file states it. Its artifacts have not been looked for.
pub struct ContractMention {
    contract: Contract,
    artifact_paths: Vec<Text>,
}

pub fn read(file: &Mapping, parser: &mut FileParser) {
    for value in file.values(&["contracts", "interface_contracts"]) {
        let entry = Mapping::new(value);
        let Some(name) = entry.line(&["interface", "name", "id"]) else {
            if !entry.is_empty() {
                parser.add_fault(value, "a contract names no interface");
            }
            continue;
        };
        let wave_under = |key| ids::first_number(&entry.line(&[key])?);
        let mut contract = Contract {
            name,
            provider: entry.line(&["provider"]),
            established_in: wave_under("established_in"),
            consumed_in: wave_under("consumed_in"),
            status: entry
                .line(&["status"])
                .map(|status| keyword(&status).into()),
            ..Contract::default()
        };
        let consumers = entry.lines(&["consumer", "consumers"], &[]);
        if !consumers.is_empty() {
            let names: Vec<&str> = consumers.iter().map(Text::as_str).collect();
            contract.consumer = Some(names.join(", ").into());
        }
        parser.parsed.contracts.push(ContractMention {
            contract,
            artifact_paths: entry.lines(&["artifacts"], &["path"]),
        });
    }
}

/// Merges the mentions into one contract for each interface, and looks for its artifacts on disk.
pub fn merge_and_check<'a>(
    mentions: impl Iterator<Item = &'a ContractMention>,
    project: &Path,
    session: &Path,
) -> Vec<Contract> {
    let mut by_name = IndexMap::<String, (Contract, IndexSet<&Text>)>::new();
    for mention in mentions {
        let (contract, paths) = by_name
            .entry(keyword(&mention.contract.name))
            .or_insert_with(|| (mention.contract.clone(), IndexSet::new()));
        merge_into(contract, mention.contract.clone());
        paths.extend(&mention.artifact_paths);
    }
    let mut contracts = Vec::new();
    for (mut contract, paths) in by_name.into_values() {
        let status = contract.status.as_deref();
        contract.is_claimed = matches!(status, Some("established" | "consumed" | "fulfilled"));
        contract.is_violated = status == Some("violated");
        for path in paths {
            contract.artifacts.push(Criterion {
                text: path.clone(),
                met: artifact_exists(path, project, session),
            });
        }
        contracts.push(contract);
    }
    contracts
}

/// The first mention of each term stands, and the last status does.
fn merge_into(known: &mut Contract, later: Contract) {
    known.provider = known.provider.take().or(later.provider);
    known.consumer = known.consumer.take().or(later.consumer);
    known.established_in = known.established_in.or(later.established_in);
    known.consumed_in = known.consumed_in.or(later.consumed_in);
    known.status = later.status.or(known.status.take());
}

/// An artifact's path may start from the project or from the session's folder. Returns `None` if it
/// was not checked, because it leads out of the project or is a pattern.
fn artifact_exists(path: &str, project: &Path, session: &Path) -> Option<bool> {
    if exists_in_project(&project.join(path), project)?
        || exists_in_project(&session.join(path), project) == Some(true)
    {
        return Some(true);
    }
    let is_pattern = path.contains(['*', '{']);
    if is_pattern { None } else { Some(false) }
}

/// Returns `None` for a path that leads out of the project, so that an agent's file cannot be used
/// to learn what exists elsewhere.
fn exists_in_project(path: &Path, project: &Path) -> Option<bool> {
    let relative = path.strip_prefix(project).ok()?;
    if path.components().any(|part| part == Component::ParentDir) {
        return None;
    }
    let real_project = project.canonicalize().ok()?;
    let mut reached = real_project.clone();
    for part in relative {
        reached.push(part);
        let Ok(entry) = reached.symlink_metadata() else {
            return Some(false);
        };
        if entry.is_symlink() {
            reached = reached.canonicalize().ok()?;
            if !reached.starts_with(&real_project) {
                return None;
            }
        }
    }
    Some(true)
}
