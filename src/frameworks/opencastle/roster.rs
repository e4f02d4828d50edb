//! OpenCastle's agents, whom its lead calls "UI/UX Expert" and its engine "ui-ux-expert".

use indexmap::IndexMap;

use crate::model::{AlertKind, FrameworkRules, LEAD, Member, MemberState, TeamId, Text, Time};

#[derive(Debug)]
pub struct Customs;

impl FrameworkRules for Customs {
    fn identity(&self, name: &str) -> Option<String> {
        Some(identity(name))
    }

    fn asks_for(&self, alert: AlertKind) -> bool {
        alert == AlertKind::LeadImplements
    }
}

fn identity(name: &str) -> String {
    let name = name.to_lowercase().replace("(opencastle)", "");
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

/// A tracker's or a convoy's name for a task. A bare number would mean a task of Claude Code's.
pub fn task_id(written: &str) -> Text {
    let linked = written
        .strip_prefix('[')
        .and_then(|link| link.split_once(']'));
    let id = Text::line(
        linked
            .map_or(written, |(text, _)| text)
            .trim()
            .trim_start_matches('#'),
    );
    if id.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("task-{id}").into()
    } else {
        id
    }
}

pub struct Roster {
    team: TeamId,
    members: IndexMap<String, Member>,
}

impl Roster {
    pub fn new(team: TeamId) -> Self {
        Self {
            team,
            members: IndexMap::new(),
        }
    }

    pub fn see(&mut self, name: &Text, time: Option<Time>, model: Option<Text>) -> &mut Member {
        let member = self
            .members
            .entry(identity(name))
            .or_insert_with_key(|identity| Member {
                is_lead: identity == LEAD,
                ..Member::new(name.clone(), self.team, MemberState::Unknown)
            });
        if !member.is_called(name) {
            member.aliases.push(name.clone());
        }
        member.last_seen = member.last_seen.max(time);
        member.model = model.or(member.model.take());
        member
    }

    pub fn members(&self) -> Vec<Member> {
        self.members.values().cloned().collect()
    }
}
