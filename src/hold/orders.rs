//! Storing standing orders, one in each file.
//!
//! An order about a gate is kept with the task list and not with the run, because a resumed
//! session is a new run over the same tasks.

use std::io;
use std::path::{Path, PathBuf};

use super::folder::{HoldFolder, ORDERS, json_files, remove};
use crate::files;
use crate::model::{Order, Orders};

const TASK_LISTS: &str = "task-lists";

/// The folder of the orders about the gates of a task list.
pub(super) fn task_list_orders(root: &Path, task_list: &Path) -> Option<PathBuf> {
    Some(root.join(TASK_LISTS).join(task_list.file_name()?))
}

/// Whether a gate of this task list is held, or its orders cannot be listed.
pub fn task_list_has_orders(root: &Path, task_list: &Path) -> bool {
    task_list_orders(root, task_list)
        .is_some_and(|folder| folder.exists() && may_have_orders(&folder))
}

pub fn any_task_list_has_orders(root: &Path) -> bool {
    files::list(&root.join(TASK_LISTS)).any(|folder| may_have_orders(&folder))
}

fn may_have_orders(folder: &Path) -> bool {
    !json_files(folder).is_ok_and(|paths| paths.is_empty())
}

fn file_name(order: &Order) -> String {
    format!("{:016x}.json", order.key().0)
}

impl HoldFolder {
    fn order_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::iter::once(self.path(ORDERS)).chain(self.gate_orders.clone())
    }

    fn order_files(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for folder in self.order_folders() {
            paths.extend(json_files(&folder)?);
        }
        Ok(paths)
    }

    pub fn may_have_orders(&self) -> bool {
        self.order_folders().any(|folder| may_have_orders(&folder))
    }

    /// Fails if any order cannot be read, since it may be the one that matters.
    pub fn orders(&self) -> io::Result<Orders> {
        let mut orders: Vec<Order> = Vec::new();
        for path in self.order_files()? {
            // An order may have been lifted since the folder was listed.
            if let Some(order) = files::load_json(&path)? {
                orders.push(order);
            }
        }
        orders.sort_by_key(Order::key);
        orders.dedup();
        Ok(Orders(orders))
    }

    pub fn give(&self, order: &Order) -> io::Result<()> {
        let is_about_gates = matches!(
            order,
            Order::Gate { .. }
                | Order::GateAttempt { .. }
                | Order::HeldCalls(_)
                | Order::SeenCall(_)
        );
        match &self.gate_orders {
            Some(folder) if is_about_gates => {
                files::private_dir(folder)?;
                files::save_json(&folder.join(file_name(order)), order)
            }
            _ => files::save_json(&self.path(ORDERS).join(file_name(order)), order),
        }
    }

    /// Applies the setting that holds every gate.
    pub(super) fn hold_all_gates(&self, held: bool) -> io::Result<()> {
        let order = Order::Gate { task: None };
        if held {
            // The run keeps a copy, which binds even if its hooks turn out to use another task list.
            files::save_json(&self.path(ORDERS).join(file_name(&order)), &order)?;
            self.give(&order)
        } else {
            self.lift(&order)?;
            Ok(())
        }
    }

    /// Says whether it was this call that lifted the order.
    pub fn lift(&self, order: &Order) -> io::Result<bool> {
        let mut was_there = false;
        for folder in self.order_folders() {
            was_there |= remove(&folder.join(file_name(order)))?;
        }
        Ok(was_there)
    }

    pub(super) fn lift_all(&self) -> io::Result<()> {
        for path in self.order_files()? {
            remove(&path)?;
        }
        Ok(())
    }

    /// Records that an order has taken effect on a call.
    pub fn confirm(&self, order: &Order) {
        _ = files::create_new(&self.result_path(&order.id()), b"");
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::Client;
    use super::*;
    use crate::model::{MemberId, Time};

    fn stop(since: i64) -> Order {
        Order::Stop {
            member: MemberId::from_roster(&"api".into()),
            since: Time(since),
        }
    }

    #[test]
    fn an_order_replaces_one_with_its_key_and_is_lifted_once() {
        let client = Client::new();
        let run = client.run(1);
        run.give(&stop(1)).unwrap();
        run.give(&stop(2)).unwrap();
        assert_eq!(run.orders().unwrap().0, [stop(2)]);
        assert!(run.lift(&stop(2)).unwrap());
        assert!(!run.lift(&stop(2)).unwrap());
        assert!(!run.may_have_orders());
    }

    #[test]
    fn only_orders_about_gates_reach_another_run_of_the_task_list() {
        let client = Client::new();
        let (first, second) = (client.run(1), client.run(2));
        first.give(&stop(1)).unwrap();
        first.hold_all_gates(true).unwrap();
        assert_eq!(first.orders().unwrap().0.len(), 2);
        assert_eq!(second.orders().unwrap().0, [Order::Gate { task: None }]);

        first.lift_all().unwrap();
        assert!(!task_list_has_orders(&client.root(), &client.task_list()));
    }

    #[test]
    fn one_unreadable_order_makes_them_all_unknown() {
        let client = Client::new();
        let run = client.run(1);
        run.give(&stop(1)).unwrap();
        std::fs::write(run.path(ORDERS).join("torn.json"), "{").unwrap();
        assert!(run.orders().is_err());
    }
}
