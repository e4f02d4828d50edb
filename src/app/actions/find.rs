//! The lists that find something: a command, a team, or some of the messages.

use crate::app::picker::{Item, Pick};
use crate::app::{COMMANDS, Command, Dialog, Pane, Picker, Row, State};
use crate::model::{Message, MessageKind, Task, TaskStatus, Team, count};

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
            let mut remarks = Vec::new();
            if !team.requests.is_empty() {
                remarks.push(format!("{} waiting", team.requests.len()));
            }
            if !team.alerts.is_empty() {
                remarks.push(count(team.alerts.len(), "alert"));
            }
            if total > 0 {
                remarks.push(format!("{done}/{total} done"));
            }
            remarks.push(team.state.name().to_owned());
            Item::new(team.label(), remarks.join(" · "), Pick::Show(team.id))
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
        let item =
            |name: String, filter: String| Item::new(name, filter.clone(), Pick::Narrow(filter));
        let about = |task: &Task| {
            item(
                format!("About {}", task.label()),
                format!("task:{}", task.id),
            )
        };
        let mut items = vec![
            item("Everything".to_owned(), String::new()),
            item("Unread by its recipient".to_owned(), "is:unread".to_owned()),
        ];
        if let Some(Message {
            from, to: Some(to), ..
        }) = self.message_in_view()
        {
            items.push(item(
                format!("Between {from} and {to}"),
                format!("@{from} @{to}"),
            ));
        }
        for member in &team.members {
            let name = &member.name;
            items.push(item(format!("From or to {name}"), format!("@{name}")));
        }
        if let Some(Row::Task(_, id)) = &self[Pane::Tasks].selected
            && let Some(selected) = team.graph.task(id)
            && selected.status != TaskStatus::InProgress
        {
            items.push(about(&selected.task));
        }
        for node in team.graph.in_progress() {
            items.push(about(&node.task));
        }
        for kind in KINDS {
            let kind = kind.name();
            items.push(item(format!("Kind: {kind}"), format!("kind:{kind}")));
        }
        self.offer("Show which messages?", items);
        Some(())
    }
}
