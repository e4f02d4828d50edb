//! Parses `session-state.json`, and the gate settings that it shares with the project's metadata.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::names::identity;
use crate::files::{Fault, Object, Value};
use crate::model::{AgentName, Text, Time, Tokens};
use crate::sources::fields::Fields;

/// What `session-state.json` says.
pub struct SessionState {
    pub active_team: Option<ActiveTeam>,
    /// The latest run of the hook that checks a teammate's work when it goes idle.
    pub idle_run: Option<HookRun>,
    /// The latest run of the hook that looks for an approval when a task is completed.
    pub completion_run: Option<HookRun>,
    /// What each agent of the latest team has used, by the agent's identity.
    pub usage: IndexMap<String, Usage>,
    /// The latest team's cost in dollars.
    pub cost: Option<f64>,
}

/// The team that has been started and not stopped.
pub struct ActiveTeam {
    pub template: Option<Text>,
    pub mode: Option<Text>,
    pub lead: Option<AgentName>,
    /// The lead is meant only to hand out work.
    pub lead_delegates: bool,
    pub teammates: Vec<Teammate>,
    pub settings: GateSettings,
    pub started: Option<Time>,
}

pub struct Teammate {
    pub name: AgentName,
    pub role: Option<Text>,
}

/// The settings that AgileFlow's gate scripts obey, from the active team or the project's metadata.
pub struct GateSettings {
    /// Whether the idle hook runs each of tests, lint and the like. `None` when this file is silent.
    pub idle_switches: Option<IndexMap<Text, bool>>,
    /// A task needs a validator's approval to complete.
    pub needs_validator: bool,
    /// Each builder's validator.
    pub validators: HashMap<AgentName, AgentName>,
}

/// One run of one of AgileFlow's gate hooks.
pub struct HookRun {
    pub is_blocked: bool,
    pub time: Option<Time>,
    /// Why the hook blocked, or a remark on why it did not.
    pub note: Option<Text>,
}

/// One agent's model, tokens and cost in dollars.
pub struct Usage {
    pub name: AgentName,
    pub model: Option<Text>,
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
}

pub fn parse(text: &str, faults: &mut Vec<Fault>) -> Result<SessionState, Fault> {
    let root = Object::parse(text)?;
    let team = root.get("active_team").and_then(Value::object);
    let active_team = team.map(|team| read_active_team(&team, faults));
    let started = active_team.as_ref().and_then(|team| team.started);

    let hooks = root.object("hook_metrics").object("hooks");
    let idle_run = hooks.object("TeammateIdle").object("quality_gate");
    let completion_run = hooks.object("TaskCompleted").object("validation_gate");
    let metrics = TeamMetrics::of_latest_team(&root);
    Ok(SessionState {
        active_team,
        idle_run: read_hook_run(&idle_run, started, faults),
        completion_run: read_hook_run(&completion_run, started, faults),
        usage: metrics.usage(),
        cost: metrics.cost(),
    })
}

/// Parses `agileflow-metadata.json`.
pub fn parse_metadata(text: &str) -> Result<GateSettings, Fault> {
    let root = Object::parse(text)?;
    let mut settings = read_quality_gates(&root);
    for (builder, validator) in root.object("validation_pairs").entries() {
        if let Some(validator) = validator.text() {
            settings
                .validators
                .insert(Text::line(builder).into(), Text::line(&validator).into());
        }
    }
    Ok(settings)
}

/// Gives `None` for a run that judged nothing, or that came before the active team started.
fn read_hook_run(
    run: &Object,
    team_started: Option<Time>,
    faults: &mut Vec<Fault>,
) -> Option<HookRun> {
    let is_blocked = match run.text("status")?.to_lowercase().as_str() {
        "blocked" => true,
        "success" => false,
        // A hook that breaks lets the work through without judging it.
        _ => return None,
    };
    let time = run.checked_time(&["at"], faults);
    if time.is_some() && time < team_started {
        return None;
    }
    Some(HookRun {
        is_blocked,
        time,
        note: run.multiline(&["error"]),
    })
}

fn read_active_team(team: &Object, faults: &mut Vec<Fault>) -> ActiveTeam {
    let mut settings = read_quality_gates(team);
    let mut teammates = Vec::new();
    for teammate in team.list("teammates") {
        let Some(name) = agent_name(teammate) else {
            continue;
        };
        let fields = teammate.object().unwrap_or_default();
        if let Some(validator) = fields.line(&["paired_validator"]) {
            settings.validators.insert(name.clone(), validator.into());
        }
        let role = match (fields.line(&["domain"]), fields.line(&["role"])) {
            (Some(domain), Some(role)) => Some(format!("{domain} {role}").into()),
            (domain, role) => role.or(domain),
        };
        teammates.push(Teammate { name, role });
    }
    ActiveTeam {
        template: team.line(&["template"]),
        mode: team.line(&["mode"]),
        lead: team.get("lead").and_then(agent_name),
        lead_delegates: team.object("lead").flag("delegate_mode") != Some(false),
        teammates,
        settings,
        started: team.checked_time(&["started_at"], faults),
    }
}

/// An agent is written as its name alone, or as an object that has the name.
fn agent_name(agent: Value) -> Option<AgentName> {
    match agent.object() {
        Some(fields) => fields.line(&["agent", "name"]).map(AgentName::from),
        None => Some(Text::line(&agent.text()?).into()),
    }
}

/// Reads the `quality_gates` of the active team or of the metadata. The caller adds the validators,
/// which the two files write differently.
fn read_quality_gates(parent: &Object) -> GateSettings {
    let gates = parent.object("quality_gates");
    let idle = gates.get("teammate_idle").and_then(Value::object);
    let on_completion = gates.object("task_completed");
    GateSettings {
        idle_switches: idle.map(|idle| read_switches(&idle)),
        needs_validator: on_completion.flag("require_validator_approval") == Some(true),
        validators: HashMap::default(),
    }
}

fn read_switches(switches: &Object) -> IndexMap<Text, bool> {
    let mut by_gate = IndexMap::new();
    for (gate, value) in switches.entries() {
        // AgileFlow's script runs a gate whenever JavaScript takes the value for true.
        let is_on = !matches!(value.raw(), "false" | "null" | "0" | "\"\"");
        by_gate.insert(Text::line(&gate.to_lowercase()), is_on);
    }
    by_gate
}

/// One team's figures. AgileFlow logs events while a team runs, and adds totals when it stops.
struct TeamMetrics<'a> {
    events: Vec<Object<'a>>,
    totals: Object<'a>,
}

impl<'a> TeamMetrics<'a> {
    /// The figures of the active team, or else of the last team to stop.
    fn of_latest_team(root: &Object<'a>) -> Self {
        let all_totals = root.object("team_metrics");
        let active_trace = root.object("active_team").text("trace_id");
        let trace_id = active_trace.or_else(|| all_totals.text("trace_id"));
        let all_events = root.object("hook_metrics").object("teams").list("events");
        Self {
            events: all_events
                .into_iter()
                .filter_map(Value::object)
                .filter(|event| event.text("trace_id") == trace_id)
                .collect(),
            totals: all_totals
                .object("traces")
                .object(trace_id.as_deref().unwrap_or_default()),
        }
    }

    /// The total cost, or until there is one, the cost in the latest cost warning.
    fn cost(&self) -> Option<f64> {
        let newest_first = std::iter::once(&self.totals).chain(self.events.iter().rev());
        let mut costs = newest_first.filter_map(|figures| figures.number("total_cost_usd"));
        costs.next().filter(|&cost| cost > 0.0)
    }

    /// Each agent's usage by its identity. An agent's totals replace the sum of its events.
    fn usage(&self) -> IndexMap<String, Usage> {
        let mut by_agent = IndexMap::new();
        for event in &self.events {
            if event.text("type").as_deref() != Some("task_completed") {
                continue;
            }
            let Some(name) = event.line(&["agent"]) else {
                continue;
            };
            let usage = usage_of(&mut by_agent, name.into());
            if let Some(model) = event.line(&["model"]) {
                usage.model = Some(model);
            }
            if let Some(tokens) = read_tokens(event) {
                let so_far = usage.tokens.unwrap_or_default();
                usage.tokens = Some([so_far, tokens].into_iter().sum());
            }
        }
        for (name, totals) in self.totals.object("per_agent").entries() {
            let totals = totals.object().unwrap_or_default();
            if let Some(tokens) = read_tokens(&totals) {
                let usage = usage_of(&mut by_agent, Text::line(name).into());
                usage.tokens = Some(tokens);
                usage.cost = totals.number("cost_usd");
            }
        }
        by_agent
    }
}

fn usage_of(by_agent: &mut IndexMap<String, Usage>, name: AgentName) -> &mut Usage {
    by_agent.entry(identity(&name)).or_insert(Usage {
        name,
        model: None,
        tokens: None,
        cost: None,
    })
}

/// Gives `None` for a count of zero, which AgileFlow writes when it has measured nothing.
fn read_tokens(figures: &Object) -> Option<Tokens> {
    let count = |key| figures.number::<f64>(key).unwrap_or_default() as u64;
    let tokens = Tokens {
        input: count("input_tokens"),
        output: count("output_tokens"),
        ..Tokens::default()
    };
    (tokens.total() > 0).then_some(tokens)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn session(json: serde_json::Value) -> SessionState {
        parse(&json.to_string(), &mut Vec::new()).unwrap()
    }

    #[test]
    fn a_teammate_is_a_name_or_an_object() {
        let builder = json!({"agent": "api", "role": "builder", "domain": "backend", "paired_validator": "qa"});
        let state = session(json!({"active_team": {"teammates": ["ui", builder, {}]}}));
        let team = state.active_team.unwrap();
        assert_eq!(team.teammates.len(), 2);
        assert_eq!(team.teammates[0].name, "ui");
        assert_eq!(team.teammates[1].role.as_deref(), Some("backend builder"));
        assert_eq!(team.settings.validators["api"], "qa");
    }

    #[test]
    fn a_hook_run_from_before_the_team_started_is_left_out() {
        let state = session(json!({
            "active_team": {"started_at": "2026-02-07T10:00:00Z"},
            "hook_metrics": {"hooks": {
                "TeammateIdle": {"quality_gate": {"status": "blocked", "at": "2026-02-07T09:00:00Z"}},
                "TaskCompleted": {"validation_gate": {"status": "blocked", "at": "2026-02-07T11:00:00Z"}},
            }},
        }));
        assert!(state.idle_run.is_none());
        assert!(state.completion_run.unwrap().is_blocked);
    }

    #[test]
    fn only_the_active_teams_events_are_summed() {
        let event = |trace, agent| json!({"type": "task_completed", "trace_id": trace, "agent": agent, "input_tokens": 10});
        let events = [
            event("old", "api"),
            event("new", "api"),
            event("new", "AG-API"),
        ];
        let state = session(json!({
            "active_team": {"trace_id": "new"},
            "hook_metrics": {"teams": {"events": events}},
        }));
        assert_eq!(state.usage["api"].tokens.unwrap().input, 20);
    }

    #[test]
    fn a_switch_is_on_when_javascript_takes_it_for_true() {
        let text = r#"{"quality_gates": {"teammate_idle": {"Tests": "false", "lint": 0}}}"#;
        let switches = parse_metadata(text).unwrap().idle_switches.unwrap();
        assert!(switches["tests"]);
        assert!(!switches["lint"]);
    }
}
