//! Parses `team-config.json` into a pipeline.

use indexmap::IndexMap;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::pipeline::{Pipeline, Role, Step};
use super::stage::{IMPLEMENTATION, MERGE, PULL_REQUEST, STAGES, Stage, has_role, normalize};
use crate::files::{Fault, Object, Value};
use crate::model::{AgentName, Criterion, Fact, Gate, GateStatus, HUMAN, PartId, Route, Text};
use crate::sources::fields::{Fields, facts_from, with_detail};

/// The key, in `agent_teams`, of the steps and what each waits for.
pub const STEPS_KEY: &str = "gate_dependencies";

const MERGES_NOTHING: &str = "**A pass here merges nothing.** Merge the pull request yourself.";

/// Gives `None` when the file belongs to another tool.
pub fn parse(
    text: &str,
    source: PartId,
    faults: &mut Vec<Fault>,
) -> Result<Option<Pipeline>, Fault> {
    let root = Object::parse(text)?;
    let teams = root.object("agent_teams");
    let mut step_ids = match teams.get(STEPS_KEY) {
        Some(steps) => ordered_step_ids(steps, text, faults),
        None => Vec::new(),
    };
    if step_ids.is_empty() {
        if !has_built_in_gate(&root.object("gates")) {
            return Ok(None);
        }
        step_ids = STAGES.iter().map(|stage| stage.id.into()).collect();
    }
    let config = Config {
        gates: section(&root.object("gates")),
        reviews: section(&root.object("review_stages")),
        agents: section(&root.object("agents")),
        checks: section(&root.object("quality_gates")),
    };
    let steps = step_ids.into_iter().map(|id| config.step(id, source));
    Ok(Some(Pipeline {
        steps: steps.collect(),
        roles: config.roles(),
        lead_role: setting(&teams, "default_team_lead"),
        facts: facts(&root),
    }))
}

/// One object in a section of the file, and its key as it is written.
struct Entry<'a> {
    key: Text,
    fields: Object<'a>,
}

impl Entry<'_> {
    fn name(&self) -> Text {
        setting(&self.fields, "name").unwrap_or_else(|| self.key.clone())
    }
}

/// A section's entries by their normalized key.
type Section<'a> = IndexMap<String, Entry<'a>>;

/// Leaves out whatever is not an object, such as the `_comment` strings among the entries.
fn section<'a>(object: &Object<'a>) -> Section<'a> {
    let mut entries = Section::new();
    for (key, value) in object.entries() {
        if let Some(fields) = value.object() {
            let key = Text::line(key);
            entries.insert(normalize(&key), Entry { key, fields });
        }
    }
    entries
}

/// A field's text. A `{{PLACEHOLDER}}` that SAFe's setup never replaced counts as absent.
fn setting(object: &Object, key: &str) -> Option<Text> {
    object
        .line(&[key])
        .filter(|text| !(text.starts_with("{{") && text.ends_with("}}")))
}

fn has_built_in_gate(gates: &Object) -> bool {
    STAGES
        .iter()
        .filter_map(|stage| gates.get(stage.gate_key?))
        .any(|gate| gate.object().is_some())
}

/// The steps' ids, each after those that block it. With a cycle, they are in file order.
fn ordered_step_ids(declared: Value, file_text: &str, faults: &mut Vec<Fault>) -> Vec<Text> {
    let steps = section(&declared.object().unwrap_or_default());
    let mut graph = DiGraph::<Text, ()>::new();
    for step in steps.values() {
        graph.add_node(step.key.clone());
    }
    for (index, step) in steps.values().enumerate() {
        let node = NodeIndex::new(index);
        for blocker in listed_steps(step.fields.any(&["blockedBy", "blocked_by"]), &steps) {
            graph.add_edge(blocker, node, ());
        }
        for blocked in listed_steps(step.fields.get("blocks"), &steps) {
            graph.add_edge(node, blocked, ());
        }
    }
    let Ok(order) = toposort(&graph, None) else {
        let cause = "the steps wait on each other, so they are in file order";
        faults.push(Fault::at(declared.line_in(file_text), cause));
        return graph.node_weights().cloned().collect();
    };
    order.into_iter().map(|node| graph[node].clone()).collect()
}

/// The node of each step that a list names. A step's node has the same index as its entry.
fn listed_steps(list: Option<Value>, steps: &Section) -> Vec<NodeIndex> {
    let ids = list.map(Value::list).unwrap_or_default();
    ids.into_iter()
        .filter_map(|id| steps.get_index_of(&normalize(&id.text()?)))
        .map(NodeIndex::new)
        .collect()
}

/// The sections of the file that describe the steps.
struct Config<'a> {
    gates: Section<'a>,
    reviews: Section<'a>,
    agents: Section<'a>,
    checks: Section<'a>,
}

impl<'a> Config<'a> {
    fn roles(&self) -> Vec<Role> {
        let to_role = |agent: &Entry| Role {
            key: agent.key.clone(),
            title: agent.name(),
        };
        self.agents.values().map(to_role).collect()
    }

    fn step(&self, id: Text, source: PartId) -> Step {
        let stage = Stage::by_id(&id);
        let gate_key = stage.and_then(|stage| stage.gate_key).unwrap_or(&id);
        let gate_entry = self.gates.get(&normalize(gate_key));
        let name = match stage {
            Some(stage) => stage.name.into(),
            None => id.replace('_', " ").into(),
        };
        let mut gate = Gate::new(id.into(), source, name, GateStatus::Pending);
        gate.route = Route::Lead;
        let mut owner = gate_entry.and_then(|entry| setting(&entry.fields, "owner"));

        let mut paragraphs = Vec::new();
        if let Some(entry) = gate_entry {
            paragraphs.push(describe_gate(entry).to_string());
        }
        if let Some(stage) = stage {
            paragraphs.extend(self.describe_stage(stage));
            owner = owner.or_else(|| self.default_owner(stage));
            gate.criteria = self.criteria(stage);
        }
        gate.owner = owner.map(AgentName::from);
        gate.about = paragraphs.join("\n\n").into();
        Step { stage, gate }
    }

    /// A field of the stage's entry in `review_stages`.
    fn review_setting(&self, stage: &Stage, key: &str) -> Option<Text> {
        let review = self.reviews.get(&normalize(stage.review_key?))?;
        setting(&review.fields, key)
    }

    /// The agents that do a stage's work.
    fn agents_of(&self, stage: &Stage) -> impl Iterator<Item = &Entry<'a>> {
        self.agents
            .values()
            .filter(|agent| stage.roles.iter().any(|role| has_role(&agent.key, role)))
    }

    /// Who owns a stage whose entry in `gates` names nobody.
    fn default_owner(&self, stage: &Stage) -> Option<Text> {
        if let Some(reviewer) = self.review_setting(stage, "reviewer") {
            return Some(reviewer);
        }
        if stage.id == MERGE {
            return Some(HUMAN.into());
        }
        stage.roles.first().map(|&role| role.into())
    }

    fn describe_stage(&self, stage: &Stage) -> Vec<String> {
        let mut paragraphs = Vec::new();
        if let Some(focus) = self.review_setting(stage, "focus") {
            paragraphs.push(format!("Focus: {focus}"));
        }
        let exit_state = self
            .agents_of(stage)
            .find_map(|agent| setting(&agent.fields, "exit_state"));
        if let Some(exit_state) = exit_state {
            paragraphs.push(format!("Ends with: {exit_state}"));
        }
        if stage.id == MERGE {
            paragraphs.push(MERGES_NOTHING.to_owned());
        }
        paragraphs
    }

    /// The commands that must succeed at a stage.
    fn criteria(&self, stage: &Stage) -> Vec<Criterion> {
        match stage.id {
            IMPLEMENTATION => self
                .agents_of(stage)
                .filter_map(|agent| command(&agent.key, &agent.fields, "validation_command"))
                .collect(),
            PULL_REQUEST => self.checks.values().filter_map(quality_check).collect(),
            _ => Vec::new(),
        }
    }
}

fn describe_gate(gate: &Entry) -> Text {
    let kind = match gate.fields.flag("blocking") {
        Some(false) => "Advisory",
        _ => "Blocking",
    };
    let description = setting(&gate.fields, "description");
    with_detail(format!("{kind} gate `{}`", gate.key), description)
}

/// The criterion for an entry of `quality_gates`.
fn quality_check(check: &Entry) -> Option<Criterion> {
    let mut label = check.name().to_string();
    if let Some(stage) = setting(&check.fields, "stage") {
        label.push_str(&format!(", {stage}"));
    }
    if check.fields.flag("required") == Some(false) {
        label.push_str(", optional");
    }
    command(&label, &check.fields, "command")
}

/// The criterion for a command. wavedeck never runs it, so nothing says whether it is met.
fn command(label: &str, fields: &Object, key: &str) -> Option<Criterion> {
    let is_set = setting(fields, key).is_some();
    if !is_set {
        return None;
    }
    let command = Text::verbatim(&fields.text(key)?);
    Some(Criterion {
        text: format!("{label}: {command}").into(),
        met: None,
    })
}

fn facts(root: &Object) -> Vec<Fact> {
    let workflow = root.object("workflow");
    let facts = [
        ("ticket prefix", setting(&workflow, "ticket_prefix")),
        ("main branch", setting(&workflow, "main_branch")),
        ("advised team size", advised_team_size(root)),
    ];
    facts_from(facts).collect()
}

fn advised_team_size(root: &Object) -> Option<Text> {
    let sizes = root.object("agent_teams").object("recommended_team_size");
    let mut advice = Vec::new();
    for scope in ["story", "feature", "epic"] {
        if let Some(size) = setting(&sizes, scope) {
            advice.push(format!("{size} per {scope}"));
        }
    }
    if advice.is_empty() {
        return None;
    }
    Some(advice.join(", ").into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Digest;

    /// The ids of the steps, and the number of faults. `None` for another tool's file.
    fn steps(config: serde_json::Value) -> Option<(String, usize)> {
        let mut faults = Vec::new();
        let source = PartId(Digest::of(["safe"]));
        let pipeline = parse(&config.to_string(), source, &mut faults).unwrap()?;
        let ids: Vec<&str> = pipeline.steps.iter().map(|step| &*step.gate.id).collect();
        Some((ids.join(" "), faults.len()))
    }

    #[test]
    fn each_step_comes_after_those_that_block_it() {
        let declared =
            json!({"c": {"blockedBy": "B"}, "_comment": "x", "b": {}, "a": {"blocks": ["b"]}});
        let config = json!({"agent_teams": {STEPS_KEY: declared}});
        assert_eq!(steps(config), Some(("a b c".to_owned(), 0)));
    }

    #[test]
    fn steps_that_wait_on_each_other_stay_in_file_order_with_a_fault() {
        let declared = json!({"b": {"blocks": ["a"]}, "a": {"blocks": ["b"]}});
        let config = json!({"agent_teams": {STEPS_KEY: declared}});
        assert_eq!(steps(config), Some(("b a".to_owned(), 1)));
    }

    #[test]
    fn a_file_with_no_steps_is_safes_only_if_it_has_one_of_safes_gates() {
        assert_eq!(steps(json!({"gates": {"deploy": {}}})), None);
        let (ids, _) = steps(json!({"gates": {"qas_gate": {}}})).unwrap();
        assert!(ids.starts_with(IMPLEMENTATION) && ids.ends_with(MERGE));
    }
}
