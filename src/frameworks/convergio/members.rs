//! The agents of a project's plans: the owners of tasks, and the runs in `agent_activity`.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::plans::Plan;
use super::snapshot::NumberedWave;
use crate::files::Row;
use crate::model::{AgentName, Member, MemberState, PartId, TaskStatus, Text, Time, Tokens};
use crate::sources::fields::{Fields, with_detail};

/// A row of `agent_activity`: one run of one agent. Its tokens and cost are written when it ends.
pub struct AgentRun {
    agent_id: Text,
    agent_type: AgentName,
    /// The row id of the task that it was started for.
    task_id: Option<i64>,
    description: Option<Text>,
    model: Option<Text>,
    is_running: bool,
    tokens: Tokens,
    cost: f64,
    last_seen: Option<Time>,
}

impl AgentRun {
    pub fn from_row(row: &Row) -> Option<Self> {
        let cost = row.text("cost_usd").and_then(|text| text.parse().ok());
        Some(Self {
            agent_id: row.line(&["agent_id"])?,
            agent_type: row.line(&["agent_type"])?.into(),
            task_id: row.integer("task_db_id"),
            description: row.line(&["description"]),
            model: row.line(&["model"]),
            is_running: row.text("status").as_deref() == Some("running"),
            tokens: Tokens {
                input: row.integer("tokens_in").unwrap_or(0),
                output: row.integer("tokens_out").unwrap_or(0),
                ..Tokens::default()
            },
            cost: cost.filter(|cost: &f64| cost.is_finite()).unwrap_or(0.0),
            last_seen: row.time(&["completed_at", "started_at"]),
        })
    }

    fn add_to(&self, member: &mut Member) {
        member.last_seen = member.last_seen.max(self.last_seen);
        if self.tokens.total() > 0 {
            member.tokens = Some(member.tokens.into_iter().chain([self.tokens]).sum());
        }
        if self.cost > 0.0 {
            *member.cost.get_or_insert(0.0) += self.cost;
        }
        if self.is_running {
            let agent = format_args!("{} {}", self.agent_type, self.agent_id);
            member.state = MemberState::Working;
            member.activity = with_detail(agent, self.description.clone());
            member.model = self.model.clone().or(member.model.take());
        }
    }
}

/// One member for each owner of a task. A run counts for its task's owner, or else for its type of
/// agent. Only a run says that an agent is working, so the state of any other member is unknown.
pub fn members(plans: &[Plan], waves: &[NumberedWave], part: PartId) -> Vec<Member> {
    let new_member = |name: &&AgentName| Member::new((*name).clone(), part, MemberState::Unknown);
    let mut members = IndexMap::<&AgentName, Member>::new();
    let mut owners = HashMap::<i64, &AgentName>::default();
    for numbered in waves {
        let NumberedWave { plan, wave, .. } = numbered;
        for (id, task) in &numbered.tasks {
            let Some(name) = &task.owner else { continue };
            owners.insert(task.id, name);
            let member = members.entry(name).or_insert_with_key(new_member);
            member.last_seen = member.last_seen.max(task.started).max(task.submitted);
            if task.status == TaskStatus::InProgress {
                member.activity = format!("{id} {}", task.title).into();
                member.worktree = wave.worktree.clone().or_else(|| plan.worktree.clone());
            }
            if task.status == TaskStatus::InProgress || member.model.is_none() {
                member.model = task.model.clone();
            }
        }
    }
    for run in plans.iter().flat_map(|plan| &plan.agent_runs) {
        let owner = run.task_id.and_then(|id| owners.get(&id).copied());
        let name = owner.unwrap_or(&run.agent_type);
        run.add_to(members.entry(name).or_insert_with_key(new_member));
    }
    members.into_values().collect()
}
