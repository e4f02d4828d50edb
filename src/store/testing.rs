//! Small snapshots for the store's own tests.

use std::sync::Arc;

use super::Store;
use crate::model::{
    Difference, Digest, Member, MemberState, Message, MessageKey, MessageKind, PartId, PartUpdate,
    Role, Snapshot, System, Task, TaskMap, TaskStatus, Team, TeamInfo, TeamState, Time,
};

pub const RUN: PartId = PartId(Digest(1));
pub const FILES: PartId = PartId(Digest(2));
pub const NOW: Time = Time(1_000);

/// An empty part for a framework's files in the project `/shop`.
pub fn project_files() -> Snapshot {
    Snapshot::new(TeamInfo::of_project(System("framework"), "/shop".as_ref()))
}

/// An empty part for a live team in the project `/shop`.
pub fn client_run() -> Snapshot {
    Snapshot::new(TeamInfo {
        role: Role::Team,
        state: TeamState::Live,
        ..TeamInfo::of_project(System("client"), "/shop".as_ref())
    })
}

pub fn member(part: PartId, name: &str) -> Member {
    Member::new(name.into(), part, MemberState::Working)
}

/// A pending task for each id and title.
pub fn tasks(part: PartId, titles: &[(&str, &str)]) -> TaskMap {
    let mut tasks = TaskMap::default();
    for &(id, title) in titles {
        let task = Task::new(id.into(), part, title.into(), TaskStatus::Pending);
        tasks.insert(Arc::new(task));
    }
    tasks
}

pub fn put(store: &mut Store, part: PartId, snapshot: Snapshot) -> Difference {
    let update = PartUpdate {
        snapshot: Some(snapshot),
        ..PartUpdate::default()
    };
    store.update(part, update)
}

pub fn only_team(store: &mut Store) -> Arc<Team> {
    store.join_teams(NOW);
    assert_eq!(store.teams().count(), 1);
    store.teams().next().unwrap().clone()
}

pub fn key(time: i64) -> MessageKey {
    MessageKey {
        time: Time(time),
        place: 0,
    }
}

pub fn message(time: i64, text: &str) -> Arc<Message> {
    Arc::new(Message {
        key: key(time),
        time: Some(Time(time)),
        from: "api".into(),
        to: None,
        kind: MessageKind::Message,
        text: text.into(),
        mark: None,
    })
}
