//! The lists that find something: a command, a team, or some of the messages.

use crate::app::picker::{Item, Pick};
use crate::app::{COMMANDS, Command, Dialog, Pane, Picker, Row, State};
use crate::model::{MessageKind, TaskStatus, Team, count};

const KINDS: [MessageKind; 9] = {
    use MessageKind::{
        Assignment, Decision, Event, Gate, Idle, Message, Permission, Plan, Shutdown,
    };
    [
        Message, Assignment, Plan, Permission, Decision, Gate, Shutdown, Idle, Event,
    ]
};

impl State {
    /// What can be done now comes first. The rest says why it cannot.
    pub(super) fn open_palette(&mut self) {
        let applies = |command: &&Command| {
            command.contexts.contains(&self.context())
                && command.is_listed()
                && !(command.writes && self.read_only)
        };
        let item = |command: &'static Command| {
            let pick = Pick::Run(command);
            match command.obstacle(self) {
                Some(obstacle) => Item {
                    is_unavailable: true,
                    ..Item::new(command.help, obstacle.to_string(), pick)
                },
                None => Item::new(command.help, self.keymap.of(command.name).join(" "), pick),
            }
        };
        let mut items: Vec<Item> = COMMANDS.iter().filter(applies).map(item).collect();
        items.sort_by_key(|item| item.is_unavailable);
        let mut picker = Picker::new("Commands", items);
        picker.is_typing = true;
        self.dialog = Some(Dialog::Picker(picker));
    }

    pub(super) fn pick_team(&mut self) {
        let item = |team: &Team| {
            let (done, total) = team.graph.progress();
            let remark = format!(
                "{} waiting · {} · {done}/{total} done · {}",
                team.requests.len(),
                count(team.alerts.len(), "alert"),
                team.state.name()
            );
            Item::new(team.name.clone(), remark, Pick::Show(team.id))
        };
        let mut picker = Picker::new(
            "Teams",
            self.teams().iter().map(|team| item(team)).collect(),
        );
        picker.selected = self
            .teams()
            .iter()
            .position(|team| Some(team.id) == self.team().map(|shown| shown.id))
            .unwrap_or(0);
        self.dialog = Some(Dialog::Picker(picker));
    }

    /// Each choice shows the filter that it sets, which can as well be typed.
    pub(super) fn offer_narrowing(&mut self) -> Option<()> {
        let team = self.team()?;
        let pair = self
            .message_in_view()
            .and_then(|message| Some((&message.from, message.to.as_ref()?)));
        let selected = self[Pane::Tasks].selected.as_ref().and_then(|row| {
            if let Row::Task(_, id) = row {
                team.graph.task(id)
            } else {
                None
            }
        });
        let tasks = selected
            .filter(|node| node.status != TaskStatus::InProgress)
            .into_iter()
            .chain(team.graph.in_progress());
        let mut choices = vec![
            ("Everything".to_owned(), String::new()),
            ("Unread by its recipient".to_owned(), "is:unread".to_owned()),
        ];
        choices.extend(
            pair.map(|(from, to)| (format!("Between {from} and {to}"), format!("@{from} @{to}"))),
        );
        choices.extend(team.members.iter().map(|member| {
            (
                format!("From or to {}", member.name),
                format!("@{}", member.name),
            )
        }));
        choices.extend(tasks.map(|node| {
            (
                format!("About {}", node.task.label()),
                format!("task:{}", node.task.id),
            )
        }));
        choices.extend(KINDS.map(|kind| {
            (
                format!("Of the kind {}", kind.name()),
                format!("kind:{}", kind.name()),
            )
        }));
        self.offer(
            "Narrow messages",
            choices
                .into_iter()
                .map(|(name, filter)| Item::new(name, filter.clone(), Pick::Narrow(filter)))
                .collect(),
        );
        Some(())
    }
}
