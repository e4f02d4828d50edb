//! Reads `team-config.json` into a pipeline.

use indexmap::IndexMap;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::pipeline::{Pipeline, Step};
use super::stage::{IMPLEMENTATION, MERGE, PULL_REQUEST, STAGES, Stage, plays, words};
use crate::files::{Fault, Object};
use crate::model::{Criterion, Fact, Gate, GateStatus, HUMAN, Route, TeamId, Text};
use crate::sources::fields::{Fields, labelled, sentence};

pub const CHAIN: &str = "gate_dependencies";

const MERGES_NOTHING: &str = "**A pass here merges nothing.** Merge the pull request yourself.";

/// `None` when the file is another tool's.
pub fn parse(
    text: &str,
    source: TeamId,
    faults: &mut Vec<Fault>,
) -> Result<Option<Pipeline>, Fault> {
    let root = Object::parse(text)?;
    let (teams, gates) = (root.object("agent_teams"), root.object("gates"));
    let (mut ids, is_circular) = in_order(&teams.object(CHAIN));
    if let Some(chain) = teams.get(CHAIN).filter(|_| is_circular) {
        faults.push(Fault::at(
            chain.line_in(text),
            "the steps wait on each other, so they are in file order",
        ));
    }
    if ids.is_empty() {
        if !STAGES
            .iter()
            .filter_map(|stage| gates.get(stage.gate?))
            .any(|gate| gate.object().is_some())
        {
            return Ok(None);
        }
        ids = STAGES.iter().map(|stage| stage.id.into()).collect();
    }
    let sections = Sections {
        gates: entries(&gates),
        reviews: entries(&root.object("review_stages")),
        agents: entries(&root.object("agents")),
        checks: entries(&root.object("quality_gates")),
    };
    let role =
        |(key, agent): &(Text, Object)| (key.clone(), filled(agent, "name").unwrap_or(key.clone()));
    Ok(Some(Pipeline {
        steps: ids
            .into_iter()
            .map(|id| sections.step(id, source))
            .collect(),
        roles: sections.agents.values().map(role).collect(),
        lead: filled(&teams, "default_team_lead"),
        facts: facts(&root, &teams),
    }))
}

/// Each entry with its key as written, by the key's words.
type Entries<'a> = IndexMap<String, (Text, Object<'a>)>;

/// Leaves out the `_comment` strings that stand among the objects.
fn entries<'a>(map: &Object<'a>) -> Entries<'a> {
    map.entries()
        .filter_map(|(key, value)| Some((words(key), (Text::line(key), value.object()?))))
        .collect()
}

/// A `{{PLACEHOLDER}}` that setup never replaced counts as absent.
fn filled(object: &Object, key: &str) -> Option<Text> {
    object
        .label(&[key])
        .filter(|text| !(text.starts_with("{{") && text.ends_with("}}")))
}

/// The steps' ids, each after those that block it, and whether a cycle made that impossible.
fn in_order(chain: &Object) -> (Vec<Text>, bool) {
    let steps = entries(chain);
    let mut graph = DiGraph::<Text, ()>::new();
    steps
        .values()
        .for_each(|(id, _)| _ = graph.add_node(id.clone()));
    for (index, (_, step)) in steps.values().enumerate() {
        let named = |keys: &[&str]| {
            let ids = step.any(keys).into_iter().flat_map(|ids| ids.list());
            ids.filter_map(|id| steps.get_index_of(&words(&id.text()?)))
                .map(NodeIndex::new)
        };
        let own = NodeIndex::new(index);
        graph.extend_with_edges(named(&["blockedBy", "blocked_by"]).map(|blocker| (blocker, own)));
        graph.extend_with_edges(named(&["blocks"]).map(|blocked| (own, blocked)));
    }
    match toposort(&graph, None) {
        Ok(order) => (
            order.into_iter().map(|node| graph[node].clone()).collect(),
            false,
        ),
        Err(_) => (graph.node_weights().cloned().collect(), true),
    }
}

struct Sections<'a> {
    gates: Entries<'a>,
    reviews: Entries<'a>,
    agents: Entries<'a>,
    checks: Entries<'a>,
}

impl Sections<'_> {
    fn step(&self, id: Text, source: TeamId) -> Step {
        let stage = Stage::named(&id);
        let is = |known| stage.is_some_and(|stage| stage.id == known);
        let rule = self
            .gates
            .get(&words(stage.and_then(|stage| stage.gate).unwrap_or(&id)));
        let review = stage
            .and_then(|stage| self.reviews.get(&words(stage.review?)))
            .map(|(_, review)| review);
        let roles = stage.map_or(&[][..], |stage| stage.roles);
        let agents = self
            .agents
            .values()
            .filter(|(name, _)| roles.iter().any(|role| plays(name, role)));

        let owner = (rule.and_then(|(_, rule)| filled(rule, "owner")))
            .or_else(|| filled(review?, "reviewer"))
            .or_else(|| {
                roles
                    .first()
                    .or(is(MERGE).then_some(&HUMAN))
                    .map(|&role| role.into())
            });
        let about = [
            rule.map(|(name, rule)| {
                let force = if rule.flag("blocking") == Some(false) {
                    "Advisory"
                } else {
                    "Blocking"
                };
                sentence(
                    format!("{force} gate `{name}`"),
                    filled(rule, "description"),
                )
            }),
            review.and_then(|review| Some(sentence("Focus", Some(filled(review, "focus")?)))),
            agents.clone().find_map(|(_, agent)| {
                Some(sentence("Ends with", Some(filled(agent, "exit_state")?)))
            }),
            is(MERGE).then(|| MERGES_NOTHING.into()),
        ];
        let about = about
            .iter()
            .flatten()
            .map(Text::as_str)
            .collect::<Vec<_>>()
            .join("\n\n");
        let criteria = match () {
            () if is(IMPLEMENTATION) => agents
                .filter_map(|(name, agent)| command(name, agent, "validation_command"))
                .collect(),
            () if is(PULL_REQUEST) => self.checks.values().filter_map(check).collect(),
            () => Vec::new(),
        };
        let name = stage.map_or_else(|| id.replace('_', " ").into(), |stage| stage.name.into());
        let gate = Gate::new(id, source, name, GateStatus::Pending);
        Step {
            stage,
            gate: Gate {
                owner,
                about: about.into(),
                criteria,
                route: Route::Lead,
                ..gate
            },
        }
    }
}

fn check((key, check): &(Text, Object)) -> Option<Criterion> {
    let name = filled(check, "name").unwrap_or(key.clone());
    let when = filled(check, "stage")
        .map(|stage| format!(", {stage}"))
        .unwrap_or_default();
    let force = if check.flag("required") == Some(false) {
        ", optional"
    } else {
        ""
    };
    command(&format!("{name}{when}{force}"), check, "command")
}

/// A command is only ever shown, so nothing says whether it is met.
fn command(name: &str, object: &Object, key: &str) -> Option<Criterion> {
    filled(object, key)?;
    let command = Text::verbatim(&object.text(key)?);
    Some(Criterion {
        text: format!("{name}: {command}").into(),
        met: None,
    })
}

fn facts(root: &Object, teams: &Object) -> Vec<Fact> {
    let sizes = teams.object("recommended_team_size");
    let size = |scope| Some(format!("{} per {scope}", filled(&sizes, scope)?));
    let sizes = Vec::from_iter(["story", "feature", "epic"].into_iter().filter_map(size));
    let workflow = root.object("workflow");
    let facts = [
        ("ticket prefix", filled(&workflow, "ticket_prefix")),
        ("main branch", filled(&workflow, "main_branch")),
        (
            "advised team size",
            (!sizes.is_empty()).then(|| sizes.join(", ").into()),
        ),
    ];
    labelled(facts).collect()
}
