//! Which parts are one team.

use std::cmp::Reverse;

use super::Store;
use super::part::Part;
use crate::model::{FrameworkRules, PartId, Role, TeamHead, TeamState};

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub id: PartId,
    pub head: &'a TeamHead,
    pub part: &'a Part,
}

pub fn framework_rules_of<'a>(
    pieces: &[Piece<'a>],
) -> impl Iterator<Item = &'a dyn FrameworkRules> + Clone {
    pieces
        .iter()
        .filter_map(|piece| piece.part.framework_rules.as_deref())
}

impl Store {
    /// Whether a framework's files are among the parts of this team.
    pub fn has_framework_part(&self, team: PartId) -> bool {
        all(self)
            .iter()
            .any(|group| group[0].id == team && group.iter().any(|piece| !piece.head.is_host()))
    }
}

/// Each group starts with the part that names the team.
pub fn all(store: &Store) -> Vec<Vec<Piece<'_>>> {
    let pieces = store.parts.iter().filter_map(|(&id, part)| {
        Some(Piece {
            id,
            head: part.head.as_ref()?,
            part,
        })
    });
    let (mut hosts, mut guests): (Vec<Piece>, Vec<Piece>) =
        pieces.partition(|piece| piece.head.is_host());
    hosts.sort_by_key(|host| (host.head.state, Reverse(host.head.started)));
    guests.sort_by_key(|guest| (guest.head.system, guest.head.precedence));
    let mut groups: Vec<Vec<Piece>> = hosts.into_iter().map(|host| vec![host]).collect();

    // Those that name their team go first, since that may bring a lead without teammates into view.
    guests.retain(|guest| {
        let is_named = |host: &TeamHead| {
            host.is_host()
                && guest
                    .head
                    .marks
                    .iter()
                    .any(|mark| host.marks.contains(mark))
        };
        groups
            .iter_mut()
            .find(|group| is_named(group[0].head))
            .map(|group| group.push(*guest))
            .is_none()
    });
    groups.retain(|group| group[0].head.role == Role::Team || group.len() > 1);

    let (guests, apart): (Vec<Piece>, Vec<Piece>) = guests
        .into_iter()
        .partition(|guest| guest.head.role == Role::Guest);
    for guest in guests {
        let project = guest.head.project.as_deref();
        let welcomes = |host: &TeamHead| match host.role {
            Role::Guest => host.project.as_deref() == project,
            _ => {
                host.state != TeamState::Ended
                    && host
                        .project
                        .as_deref()
                        .zip(project)
                        .is_some_and(|(lead, root)| lead.starts_with(root))
            }
        };
        match groups.iter_mut().find(|group| welcomes(group[0].head)) {
            Some(group) => group.push(guest),
            None => groups.push(vec![guest]),
        }
    }
    groups.iter_mut().for_each(|group| {
        group[1..].sort_by_key(|guest| (guest.head.system, guest.head.precedence))
    });
    groups.extend(apart.into_iter().map(|piece| vec![piece]));
    groups
}
