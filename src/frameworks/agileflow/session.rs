//! Reads the session state, and the settings that the gate scripts obey.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::names::identity;
use crate::files::{Fault, Object, Value};
use crate::model::{Text, Time, Tokens};
use crate::sources::fields::Fields;

#[derive(Default)]
pub struct Session {
    pub team: Option<ActiveTeam>,
    /// The latest run of the gate on a teammate that goes idle.
    pub idle: Option<HookRun>,
    /// The latest run of the gate on a task's completion.
    pub completion: Option<HookRun>,
    /// The latest team's, by identity.
    pub usage: IndexMap<String, Usage>,
    pub cost: Option<f64>,
}

pub struct ActiveTeam {
    pub template: Option<Text>,
    pub mode: Option<Text>,
    pub lead: Option<Text>,
    pub lead_delegates: bool,
    /// Each name and its role.
    pub teammates: Vec<(Text, Option<Text>)>,
    pub settings: Settings,
    pub started: Option<Time>,
}

/// As the active team or the project's metadata gives them.
#[derive(Default)]
pub struct Settings {
    /// Whether each of tests, lint and the like is on. `None` leaves it to the other source.
    pub idle: Option<IndexMap<Text, bool>>,
    pub needs_validator: bool,
    /// Each builder's validator.
    pub pairs: HashMap<Text, Text>,
}

pub struct HookRun {
    pub is_blocked: bool,
    pub time: Option<Time>,
    /// Why it blocked, or a remark on why it did not.
    pub note: Option<Text>,
}

pub struct Usage {
    pub name: Text,
    pub model: Option<Text>,
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
}

pub fn parse(text: &str, faults: &mut Vec<Fault>) -> Result<Session, Fault> {
    let root = Object::parse(text)?;
    let team = root
        .get("active_team")
        .and_then(Value::object)
        .map(|team| active_team(&team, faults));
    let (metrics, totals) = (root.object("hook_metrics"), root.object("team_metrics"));
    let started = team.as_ref().and_then(|team| team.started);
    let mut run = |hook, gate| {
        let run = metrics.object("hooks").object(hook).object(gate);
        // A gate that breaks lets the work through, and has judged nothing.
        let is_blocked = match &*run.text("status")?.to_lowercase() {
            "blocked" => true,
            "success" => false,
            _ => return None,
        };
        let run = HookRun {
            is_blocked,
            time: run.checked_time(&["at"], faults),
            note: run.prose(&["error"]),
        };
        run.time
            .is_none_or(|time| Some(time) >= started)
            .then_some(run)
    };
    let trace = root
        .object("active_team")
        .text("trace_id")
        .or_else(|| totals.text("trace_id"));
    let summed = totals
        .object("traces")
        .object(trace.as_deref().unwrap_or_default());
    let events = metrics
        .object("teams")
        .list("events")
        .into_iter()
        .filter_map(Value::object);
    let events = Vec::from_iter(events.filter(|event| event.text("trace_id") == trace));
    let warned = || {
        events
            .iter()
            .rev()
            .find_map(|event| event.number("total_cost_usd"))
    };
    Ok(Session {
        idle: run("TeammateIdle", "quality_gate"),
        completion: run("TaskCompleted", "validation_gate"),
        usage: usage(&events, &summed.object("per_agent")),
        cost: summed
            .number("total_cost_usd")
            .or_else(warned)
            .filter(|&cost: &f64| cost > 0.0),
        team,
    })
}

fn active_team(team: &Object, faults: &mut Vec<Fault>) -> ActiveTeam {
    let name = |agent: Value| match agent.object() {
        Some(agent) => agent.label(&["agent", "name"]),
        None => agent.text().map(|name| Text::line(&name)),
    };
    let teammates = team.list("teammates");
    let teammates = Vec::from_iter(
        teammates
            .iter()
            .filter_map(|&one| Some((name(one)?, one.object().unwrap_or_default()))),
    );
    let role = |fields: &Object| match (fields.label(&["role"]), fields.label(&["domain"])) {
        (Some(role), Some(domain)) => Some(format!("{domain} {role}").into()),
        (role, domain) => role.or(domain),
    };
    let pair = |(name, fields): &(Text, Object)| {
        Some((name.clone(), fields.label(&["paired_validator"])?))
    };
    ActiveTeam {
        template: team.label(&["template"]),
        mode: team.label(&["mode"]),
        lead: team.get("lead").and_then(name),
        lead_delegates: team.object("lead").flag("delegate_mode") != Some(false),
        settings: settings(team, teammates.iter().filter_map(pair).collect()),
        teammates: teammates
            .iter()
            .map(|(name, fields)| (name.clone(), role(fields)))
            .collect(),
        started: team.checked_time(&["started_at"], faults),
    }
}

pub fn metadata(text: &str) -> Result<Settings, Fault> {
    let root = Object::parse(text)?;
    let pair = |(builder, validator): (&str, Value)| {
        Some((Text::line(builder), Text::line(&validator.text()?)))
    };
    Ok(settings(
        &root,
        root.object("validation_pairs")
            .entries()
            .filter_map(pair)
            .collect(),
    ))
}

fn settings(holder: &Object, pairs: HashMap<Text, Text>) -> Settings {
    let gates = holder.object("quality_gates");
    // The script asks only whether JavaScript finds the value true.
    let switch = |(name, value): (&str, Value)| {
        (
            Text::line(&name.to_lowercase()),
            !matches!(value.raw(), "false" | "null" | "0" | "\"\""),
        )
    };
    Settings {
        idle: gates
            .get("teammate_idle")
            .and_then(Value::object)
            .map(|idle| idle.entries().map(switch).collect()),
        needs_validator: gates
            .object("task_completed")
            .flag("require_validator_approval")
            == Some(true),
        pairs,
    }
}

/// AgileFlow sums its events only when the team stops.
fn usage(events: &[Object], summed: &Object) -> IndexMap<String, Usage> {
    let tokens = |counts: &Object| {
        let count = |key| counts.number::<f64>(key).unwrap_or_default() as u64;
        let tokens = Tokens {
            input: count("input_tokens"),
            output: count("output_tokens"),
            ..Tokens::default()
        };
        (tokens.total() > 0).then_some(tokens)
    };
    fn of(usage: &mut IndexMap<String, Usage>, name: Text) -> &mut Usage {
        usage.entry(identity(&name)).or_insert(Usage {
            name,
            model: None,
            tokens: None,
            cost: None,
        })
    }
    let mut usage = IndexMap::new();
    for event in events
        .iter()
        .filter(|event| event.text("type").as_deref() == Some("task_completed"))
    {
        let Some(agent) = event.label(&["agent"]).map(|name| of(&mut usage, name)) else {
            continue;
        };
        agent.model = event.label(&["model"]).or(agent.model.take());
        agent.tokens = agent
            .tokens
            .into_iter()
            .chain(tokens(event))
            .reduce(|a, b| [a, b].into_iter().sum());
    }
    for (name, sums) in summed
        .entries()
        .filter_map(|(name, sums)| Some((name, sums.object()?)))
    {
        let Some(tokens) = tokens(&sums) else {
            continue;
        };
        let agent = of(&mut usage, Text::line(name));
        (agent.tokens, agent.cost) = (Some(tokens), sums.number("cost_usd"));
    }
    usage
}
