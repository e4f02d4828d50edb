//! Compares a part's new snapshot with its last one.
//!
//! A part is what one source knows of one team, and a snapshot is all of that at one moment. Sources
//! report whole snapshots, so that changes are worked out only here.

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::{Difference, Member, Request, Role, Snapshot, TaskMap, id_order};

/// Which of the things that the store derives from a snapshot are out of date.
pub struct Outdated {
    /// The team must be joined from its parts again.
    pub anything: bool,
    /// The tasks have changed, or the `FrameworkRules` that interpret them have.
    pub tasks: bool,
    pub mail: bool,
}

/// Gives two results: the changes that the journal records are added to `difference`, and what the
/// store must derive again is returned. Both snapshots must have their members in name order.
pub fn compare(old: &Snapshot, new: &Snapshot, difference: &mut Difference) -> Outdated {
    // A field that is added to `Snapshot` does not compile here until it is compared.
    let Snapshot {
        info,
        members,
        unattributed_work,
        tasks,
        gates,
        requests,
        alerts,
        plans,
        mail,
        misaddressed_mail,
        contracts,
        facts,
        signal,
        rules,
        problems,
    } = new;

    if *info != old.info {
        difference.info = Some(info.clone());
    }
    if *unattributed_work != old.unattributed_work {
        difference.unattributed_work = Some(unattributed_work.clone());
    }
    // A session's agents are recorded only once it has become a team, and then all of them are.
    let has_become_a_team = old.info.role == Role::Session && info.role != Role::Session;
    let recorded = if has_become_a_team {
        &[]
    } else {
        &old.members[..]
    };
    compare_members(recorded, members, difference);
    compare_tasks(&old.tasks, tasks, difference);
    compare_requests(&old.requests, requests, difference);

    let has_same_rules = match (&old.rules, rules) {
        (Some(old), Some(new)) => Arc::ptr_eq(old, new),
        (None, None) => true,
        _ => false,
    };
    let tasks_changed =
        !has_same_rules || !difference.tasks.is_empty() || !difference.removed_tasks.is_empty();
    let mail_changed = *mail != old.mail;
    // A member that is no longer listed is not in `difference`.
    let member_count_changed = members.len() != old.members.len();
    let anything = tasks_changed
        || mail_changed
        || !difference.is_empty()
        || member_count_changed
        || *gates != old.gates
        || *alerts != old.alerts
        || *plans != old.plans
        || *misaddressed_mail != old.misaddressed_mail
        || *contracts != old.contracts
        || *facts != old.facts
        || *signal != old.signal
        || *problems != old.problems;
    if info.role == Role::Session {
        difference.members.clear();
        difference.subagents.clear();
    }
    Outdated {
        anything,
        tasks: tasks_changed,
        mail: mail_changed,
    }
}

/// A member that is no longer listed is no difference, because the journal keeps everyone.
fn compare_members(old: &[Member], new: &[Member], difference: &mut Difference) {
    for member in new {
        let index = old.binary_search_by(|other| other.name.cmp(&member.name));
        let earlier = index.ok().map(|index| &old[index]);
        if earlier != Some(member) {
            difference.members.push(member.clone());
            compare_subagents(earlier, member, difference);
        }
    }
}

fn compare_subagents(old: Option<&Member>, new: &Member, difference: &mut Difference) {
    let old = old.map_or(&[][..], |agent| &agent.subagents);
    // The oldest come first, and are nearly always shared with the last snapshot.
    let pairs = old.iter().zip(&new.subagents);
    let shared = pairs.take_while(|(old, new)| Arc::ptr_eq(old, new)).count();
    let by_id: HashMap<_, _> = old[shared..].iter().map(|one| (&one.name, one)).collect();
    for subagent in &new.subagents[shared..] {
        let earlier = by_id.get(&subagent.name).copied();
        if !earlier.is_some_and(|earlier| is_same(earlier, subagent)) {
            difference
                .subagents
                .push((new.name.clone(), subagent.clone()));
            compare_subagents(earlier.map(Arc::as_ref), subagent, difference);
        }
    }
}

fn compare_tasks(old: &TaskMap, new: &TaskMap, difference: &mut Difference) {
    if new.is_shared_with(old) {
        return;
    }
    let mut old = old.iter().peekable();
    for task in new.iter() {
        if old.next_if(|old| Arc::ptr_eq(old, task)).is_some() {
            continue;
        }
        while let Some(gone) = old.next_if(|old| id_order(&old.id) < id_order(&task.id)) {
            difference.removed_tasks.push(gone.id.clone());
        }
        if old.next_if(|old| old.id == task.id) != Some(task) {
            difference.tasks.push(task.clone());
        }
    }
    for gone in old {
        difference.removed_tasks.push(gone.id.clone());
    }
}

/// Also used by itself for the requests in a hold folder, which are in no [`Snapshot`].
pub fn compare_requests(old: &[Arc<Request>], new: &[Arc<Request>], difference: &mut Difference) {
    let mut unmatched: HashMap<_, _> = old.iter().map(|request| (&request.id, request)).collect();
    for request in new {
        let earlier = unmatched.remove(&request.id);
        if !earlier.is_some_and(|earlier| is_same(earlier, request)) {
            difference.requests.push(request.clone());
        }
    }
    let closed = unmatched.into_keys().cloned();
    difference.closed_requests.extend(closed);
}

/// Compares the pointers first, which spares comparing the contents of an unchanged item.
fn is_same<T: PartialEq>(old: &Arc<T>, new: &Arc<T>) -> bool {
    Arc::ptr_eq(old, new) || old == new
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fact, HoldSnapshot, MemberState, Route};
    use crate::store::Store;
    use crate::store::testing::*;

    fn plan(id: &str, body: &str) -> Arc<Request> {
        Arc::new(Request::plan(id.into(), body.into(), Route::Hook))
    }

    fn busy_run() -> Snapshot {
        Snapshot {
            members: vec![member(RUN, "ui"), member(RUN, "api")],
            tasks: tasks(RUN, &[("1", "Schema"), ("2", "Cart"), ("3", "Tests")]),
            requests: vec![plan("p1", "# One"), plan("p2", "# Two")],
            ..client_run()
        }
    }

    fn store_with(snapshot: Snapshot) -> Store {
        let mut store = Store::default();
        put(&mut store, RUN, snapshot);
        store.join_teams(NOW);
        store
    }

    #[test]
    fn all_of_a_first_snapshot_is_new() {
        let difference = put(&mut Store::default(), RUN, busy_run());
        assert_eq!(difference.info, Some(client_run().info));
        assert_eq!(difference.members.len(), 2);
        assert_eq!(difference.tasks.len(), 3);
        assert_eq!(difference.requests.len(), 2);
    }

    #[test]
    fn an_equal_snapshot_changes_nothing_whatever_its_order() {
        let mut store = store_with(busy_run());
        let mut again = busy_run();
        again.members.reverse();
        again.requests.reverse();
        assert_eq!(put(&mut store, RUN, again), Difference::default());
        assert!(!store.join_teams(NOW));
    }

    #[test]
    fn only_the_tasks_that_changed_or_went_are_in_the_difference() {
        let mut store = store_with(busy_run());
        let mut next = busy_run();
        next.tasks = tasks(RUN, &[("1", "Schema"), ("2", "Basket")]);
        let expected = Difference {
            tasks: vec![
                next.tasks
                    .iter()
                    .find(|task| task.id == "2")
                    .unwrap()
                    .clone(),
            ],
            removed_tasks: vec!["3".into()],
            ..Difference::default()
        };
        assert_eq!(put(&mut store, RUN, next), expected);
        assert_eq!(only_team(&mut store).graph.tasks[1].task.title, "Basket");
    }

    #[test]
    fn any_two_sets_of_tasks_differ_by_what_only_one_of_them_has() {
        let ids = ["2", "10", "t1", "t03"];
        let chosen = |bits: usize| {
            let indexes = (0..ids.len()).filter(|index| bits & (1 << index) != 0);
            Vec::from_iter(indexes.map(|index| ids[index]))
        };
        let map = |bits| {
            tasks(
                RUN,
                &Vec::from_iter(chosen(bits).iter().map(|&id| (id, "Work"))),
            )
        };
        for old in 0..16 {
            for new in 0..16 {
                let mut difference = Difference::default();
                compare_tasks(&map(old), &map(new), &mut difference);
                let added = Vec::from_iter(difference.tasks.iter().map(|task| task.id.as_str()));
                assert_eq!(added, chosen(new & !old));
                assert_eq!(difference.removed_tasks, chosen(old & !new));
            }
        }
    }

    #[test]
    fn a_change_to_a_member_leaves_the_task_graph_alone() {
        let mut snapshot = busy_run();
        let mut store = store_with(snapshot.clone());
        let graph = only_team(&mut store).graph.clone();
        snapshot.members[0].state = MemberState::Idle;
        let expected = Difference {
            members: vec![snapshot.members[0].clone()],
            ..Difference::default()
        };
        assert_eq!(put(&mut store, RUN, snapshot), expected);
        let team = only_team(&mut store);
        assert_eq!(team.member(&"ui".into()).unwrap().state, MemberState::Idle);
        assert!(Arc::ptr_eq(&graph, &team.graph));
    }

    #[test]
    fn what_the_journal_does_not_keep_still_reaches_the_screen() {
        let edits: [fn(&mut Snapshot); 2] = [
            |snapshot| snapshot.facts.push(Fact::new("mode", "fast")),
            |snapshot| snapshot.members.truncate(1),
        ];
        for edit in edits {
            let mut store = store_with(busy_run());
            let mut next = busy_run();
            edit(&mut next);
            assert!(put(&mut store, RUN, next).is_empty());
            assert!(store.join_teams(NOW));
        }
    }

    #[test]
    fn held_requests_open_and_close_without_touching_those_of_the_source() {
        let mut store = store_with(busy_run());
        let holds = HoldSnapshot {
            requests: vec![plan("p3", "# Held")],
            ..HoldSnapshot::default()
        };
        let opened = store.update_holds(RUN, holds.clone());
        assert_eq!(opened.requests, holds.requests);
        assert!(put(&mut store, RUN, busy_run()).is_empty());
        assert_eq!(only_team(&mut store).requests.len(), 3);

        let closed = store.update_holds(RUN, HoldSnapshot::default());
        assert_eq!(closed.closed_requests, ["p3"]);
        assert_eq!(only_team(&mut store).requests.len(), 2);
    }
}
