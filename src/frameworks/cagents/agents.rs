//! Reads a session's agents from each of the files that mention them, and merges them into members.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::ids;
use super::items::{self, MentionKind};
use super::mapping::Mapping;
use super::notes::Note;
use super::parsed_file::FileParser;
use crate::clients::claude::LEAD;
use crate::model::{AgentName, Member, MemberState, MessageKind, Text};
use crate::sources::fields::Fields;

/// What one file says of an agent.
pub struct AgentMention {
    member: Member,
    /// Whether it has no name of its own, as a subagent does not, and so goes by its type.
    is_unnamed: bool,
}

/// Adds a mention of an agent whose state is unknown, and returns it for the caller to fill in.
fn add_mention<'a>(
    name: AgentName,
    agent_type: Option<Text>,
    parser: &'a mut FileParser,
) -> &'a mut AgentMention {
    let role = match agent_type {
        Some(agent_type) => Some(ids::role_in_agent_type(&agent_type)),
        None => ids::role_in_name(&name),
    };
    let member = Member {
        role,
        ..Member::new(name, parser.session_id, MemberState::Unknown)
    };
    parser.parsed.agents.push_mut(AgentMention {
        member,
        is_unnamed: false,
    })
}

/// Reads the `team` of a manifest or a coordination log.
pub fn read_team(file: &Mapping, parser: &mut FileParser) {
    let team = file.child(&["team"]);
    parser.parsed.team_name = team.line(&["name"]).or_else(|| file.line(&["team_name"]));
    parser.parsed.has_cagents_keys |= team.has(&["teammate_mode", "lead"]);
    let lead_type = team
        .child(&["lead"])
        .line(&["controller"])
        .or_else(|| team.line(&["lead"]));
    if lead_type.is_some() {
        let lead = add_mention(LEAD.into(), lead_type, parser);
        lead.member.is_lead = true;
    }
    for value in team.values(&["members"]) {
        // A member is a mapping, or only a name.
        let member = Mapping::new(value);
        let bare_name = value.text().map(|name| Text::line(&name));
        if let Some(name) = member.line(&["name"]).or(bare_name) {
            let name = AgentName::from(name);
            read_assignments(&name, &member, parser);
            let agent_type = member.line(&["role", "agent_type", "controller"]);
            add_mention(name, agent_type, parser);
        }
    }
}

/// Reads the items that an agent was given, and those that it completed.
fn read_assignments(name: &AgentName, agent: &Mapping, parser: &mut FileParser) {
    const ASSIGNED: &[&str] = &["work_item", "work_items"];
    const COMPLETED: &[&str] = &["items_completed"];
    if !items::is_count(agent, ASSIGNED) {
        for id in items::ids_under(agent, ASSIGNED) {
            let task = items::add_mention(id, MentionKind::Report, parser);
            task.owner = Some(name.clone());
        }
    }
    if !items::is_count(agent, COMPLETED) {
        for id in items::ids_under(agent, COMPLETED) {
            items::add_completion(id, Some(name.clone()), None, parser);
        }
    }
}

/// Reads `child_controllers.yaml`. A controller is cAgents' word for a teammate.
pub fn read_controllers(file: &Mapping, parser: &mut FileParser) {
    for controller in file.children(&["controllers", "child_controllers"]) {
        let Some(name) = controller.line(&["name"]).map(AgentName::from) else {
            continue;
        };
        read_assignments(&name, &controller, parser);
        let mention = add_mention(name, controller.line(&["agent_type"]), parser);
        mention.member.state = match &*controller.keyword(&["status"]) {
            "completed" | "complete" | "done" | "shutdown" => MemberState::Gone,
            "failed" => MemberState::Failed,
            _ => MemberState::Unknown,
        };
    }
}

/// Reads `agent_tree.yaml`, in which hooks record each agent's start and stop.
pub fn read_tree(file: &Mapping, parser: &mut FileParser) {
    for agent in file.children(&["agents"]) {
        read_tree_entry(&agent, parser);
    }
}

fn read_tree_entry(agent: &Mapping, parser: &mut FileParser) {
    let role = agent
        .line(&["cagents_type", "type"])
        .map(|agent_type| ids::role_in_agent_type(&agent_type));
    let own_name = agent.line(&["name"]);
    let is_unnamed = own_name.is_none();
    let Some(name) = own_name.or_else(|| role.clone()).map(AgentName::from) else {
        return;
    };
    let spawned = parser.time(agent, &["spawned_at"]);
    let stopped = parser.time(agent, &["stopped_at"]);
    let summary = agent
        .multiline(&["completion_summary"])
        .or_else(|| agent.child(&["completion_summary"]).multiline(&["outcome"]));
    if let Some(summary) = summary {
        let note = Note::new(name.clone(), MessageKind::Message, summary, stopped, parser);
        parser.parsed.notes.push(note);
    }

    // A role that only repeats the name is not worth showing.
    let role = role.filter(|role| role.as_str() != name.as_str());
    let mention = add_mention(name, role, parser);
    mention.is_unnamed = is_unnamed;
    let member = &mut mention.member;
    member.joined = spawned;
    member.last_seen = stopped.or(spawned);
    if agent.has(&["stopped_at"]) {
        member.state = MemberState::Gone;
    } else {
        member.state = MemberState::Working;
        member.activity = agent.line(&["role_description"]).unwrap_or_default();
    }
}

/// One member for each name. Subagents of one type share a member, which is working while any of them is.
pub fn merge(mentions: &[&AgentMention]) -> Vec<Member> {
    let teammate_roles: HashSet<&str> = mentions
        .iter()
        .filter(|mention| !mention.is_unnamed)
        .filter_map(|mention| mention.member.role.as_deref())
        .collect();
    let mut members = IndexMap::<&AgentName, Member>::new();
    for AgentMention { member, is_unnamed } in mentions {
        // The agent tree lists each teammate a second time, under its type.
        if *is_unnamed && teammate_roles.contains(member.name.as_str()) {
            continue;
        }
        let known = members
            .entry(&member.name)
            .or_insert_with(|| member.clone());
        if member.state != MemberState::Unknown && known.state != MemberState::Working {
            known.state = member.state;
            known.activity = member.activity.clone();
        }
        if known.role.is_none() {
            known.role = member.role.clone();
        }
        known.last_seen = known.last_seen.max(member.last_seen);
    }
    members.into_values().collect()
}
