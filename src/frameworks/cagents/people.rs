//! The agents of a session, and the notes that they leave.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::account::Reading;
use super::ids;
use super::items::{self, Voice};
use super::map::{Map, word};
use super::work::Work;
use crate::model::{
    Digest, LEAD, Member, MemberState, Message, MessageKey, MessageKind, TaskStatus, Text, Time,
};
use crate::sources::fields::Fields;

pub struct Agent {
    member: Member,
    /// It is a subagent, and goes by its type.
    is_nameless: bool,
}

pub struct Note {
    message: Message,
    /// The item or native task whose completion it announces.
    completed: Option<Text>,
}

impl Note {
    pub fn new(
        from: Text,
        kind: MessageKind,
        text: Text,
        time: Option<Time>,
        out: &Reading,
    ) -> Self {
        let key = MessageKey {
            time: time.unwrap_or(out.account.written),
            place: Digest::of([&*from, &text]).0,
        };
        Self {
            message: Message {
                key,
                time,
                from,
                to: None,
                kind,
                text,
                mark: None,
            },
            completed: None,
        }
    }

    pub fn message(&self, work: &Work) -> Message {
        match self.completed.as_ref().and_then(|id| work.task(id)) {
            Some(task) => Message {
                text: format!("completed {}", task.label()).into(),
                ..self.message.clone()
            },
            None => self.message.clone(),
        }
    }
}

fn add<'a>(name: Text, role: Option<Text>, out: &'a mut Reading) -> &'a mut Agent {
    let role = role
        .map(|role| ids::role(&role))
        .or_else(|| ids::role_in_name(&name));
    let member = Member {
        role,
        ..Member::new(name, out.part, MemberState::Unknown)
    };
    out.account.agents.push_mut(Agent {
        member,
        is_nameless: false,
    })
}

/// The `team` of a manifest or a coordination log.
pub fn read_team(file: &Map, out: &mut Reading) {
    let team = file.at(&["team"]);
    out.account.team_name = team.label(&["name"]).or_else(|| file.label(&["team_name"]));
    out.account.is_signed |= team.has(&["teammate_mode", "lead"]);
    if let Some(controller) = team
        .at(&["lead"])
        .label(&["controller"])
        .or_else(|| team.label(&["lead"]))
    {
        add(LEAD.into(), Some(controller), out).member.is_lead = true;
    }
    for value in team.values(&["members"]) {
        let member = Map::of([value]);
        if let Some(name) = member
            .label(&["name"])
            .or_else(|| Some(Text::line(&value.text()?)))
        {
            assign(&name, &member, out);
            add(
                name,
                member.label(&["role", "agent_type", "controller"]),
                out,
            );
        }
    }
}

fn assign(name: &Text, member: &Map, out: &mut Reading) {
    let lists = [
        (&["work_item", "work_items"][..], TaskStatus::Pending),
        (&["items_completed"], TaskStatus::Completed),
    ];
    // A number by itself is how many there are.
    let is_count = |keys| {
        member
            .label(keys)
            .is_some_and(|items| ids::is_native(&items))
    };
    for (keys, status) in lists.into_iter().filter(|(keys, _)| !is_count(keys)) {
        for id in items::references(member, keys) {
            let voice = if status == TaskStatus::Completed {
                Voice::Hook
            } else {
                Voice::Report
            };
            let task = items::mention(id, voice, out);
            (task.owner, task.status) = (Some(name.clone()), status);
        }
    }
}

pub fn read_controllers(file: &Map, out: &mut Reading) {
    for controller in file.each(&["controllers", "child_controllers"]) {
        let Some(name) = controller.label(&["name"]) else {
            continue;
        };
        assign(&name, &controller, out);
        add(name, controller.label(&["agent_type"]), out)
            .member
            .state = match &*word(&controller.label(&["status"]).unwrap_or_default()) {
            "completed" | "complete" | "done" | "shutdown" => MemberState::Gone,
            "failed" => MemberState::Failed,
            _ => MemberState::Unknown,
        };
    }
}

pub fn read_tree(file: &Map, out: &mut Reading) {
    for agent in file.each(&["agents"]) {
        let role = agent
            .label(&["cagents_type", "type"])
            .map(|kind| ids::role(&kind));
        let own_name = agent.label(&["name"]);
        let Some(name) = own_name.clone().or_else(|| role.clone()) else {
            continue;
        };
        let (spawned, stopped) = (agent.time(&["spawned_at"]), agent.time(&["stopped_at"]));
        let summary = agent.prose(&["completion_summary"]);
        if let Some(summary) =
            summary.or_else(|| agent.at(&["completion_summary"]).prose(&["outcome"]))
        {
            let note = Note::new(name.clone(), MessageKind::Message, summary, stopped, out);
            out.account.notes.push(note);
        }
        let role = role.filter(|role| *role != name);
        let Agent {
            member,
            is_nameless,
        } = add(name, role, out);
        *is_nameless = own_name.is_none();
        (member.joined, member.last_seen) = (spawned, stopped.or(spawned));
        member.state = if agent.has(&["stopped_at"]) {
            MemberState::Gone
        } else {
            MemberState::Working
        };
        if member.is_present() {
            member.activity = agent.label(&["role_description"]).unwrap_or_default();
        }
    }
}

/// The hook's notes have no body. A model's may have one.
pub fn read_note(note: &Map, out: &mut Reading) {
    let (sender, time) = (note.label(&["sender", "from"]), note.time(&["timestamp"]));
    let body = note.prose(&["content", "message", "body", "text"]);
    let completed = note
        .label(&["work_item_id"])
        .filter(|_| word(out.stem).contains("completion"));
    let (kind, text) = match (&completed, body) {
        (_, Some(body)) => (MessageKind::Message, body),
        (Some(id), _) if ids::is_native(id) => {
            (MessageKind::Event, format!("completed #{id}").into())
        }
        (Some(id), _) => (MessageKind::Event, format!("completed {id}").into()),
        (None, None) => return,
    };
    if let Some(id) = completed.clone() {
        items::completion(id, sender.clone(), time, out);
    }
    let mut made = Note::new(
        sender.unwrap_or_else(|| "unknown".into()),
        kind,
        text,
        time,
        out,
    );
    made.message.to = note.label(&["recipient", "to"]);
    made.completed = completed.filter(|_| kind == MessageKind::Event);
    out.account.notes.push(made);
    out.account.team_name = note.label(&["team"]);
}

/// One for each name. Subagents of one type share a row, which works while any of them does.
pub fn members<'a>(agents: impl Iterator<Item = &'a Agent> + Clone) -> Vec<Member> {
    let named = agents.clone().filter(|agent| !agent.is_nameless);
    let roles: HashSet<&Text> = named
        .filter_map(|agent| agent.member.role.as_ref())
        .collect();
    let mut members = IndexMap::<&Text, Member>::new();
    // The tree lists a teammate again, under its type.
    for Agent { member, .. } in
        agents.filter(|agent| !(agent.is_nameless && roles.contains(&agent.member.name)))
    {
        let known = members
            .entry(&member.name)
            .or_insert_with(|| member.clone());
        if member.state != MemberState::Unknown && known.state != MemberState::Working {
            (known.state, known.activity) = (member.state, member.activity.clone());
        }
        known.role = known.role.take().or_else(|| member.role.clone());
        known.last_seen = known.last_seen.max(member.last_seen);
    }
    members.into_values().collect()
}
