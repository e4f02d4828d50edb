//! `wavedeck pause`, `resume`, `hold` and `replace`.

use super::invocation::{Invocation, decide_and_print};
use crate::engine::Mode;
use crate::model::{Act, AgentName, Audience, Team, Text};

#[derive(Debug, clap::Args)]
pub struct Pause {
    /// A member's name, or `all`
    name: String,
    /// Why you are pausing
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

pub fn pause(invocation: &Invocation, options: Pause) -> anyhow::Result<()> {
    let who = Audience::named(&options.name);
    let act = Act::Pause {
        who: who.clone(),
        reason: options.note.unwrap_or_default(),
    };
    invocation.decide_about(&who, act)
}

#[derive(Debug, clap::Args)]
pub struct Resume {
    /// A member's name, or `all`
    name: String,
}

pub fn resume(invocation: &Invocation, options: &Resume) -> anyhow::Result<()> {
    let who = Audience::named(&options.name);
    invocation.decide_about(&who, Act::Resume { who: who.clone() })
}

#[derive(Debug, clap::Args)]
pub struct Hold {
    /// The id of the gate or of its task, as `wavedeck status` lists it
    gate: String,
    /// Stop holding it, so that an agent can pass it too
    #[arg(long)]
    off: bool,
}

pub fn hold(invocation: &Invocation, options: &Hold) -> anyhow::Result<()> {
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let has_gate = |team: &Team| team.gate_named(&options.gate).is_some();
    let team = invocation
        .pick_team_where(engine.board(), has_gate)?
        .clone();
    // An unknown name is passed on, so that the refusal can quote it.
    let gate = match team.gate_named(&options.gate) {
        Some(gate) => gate.id.clone(),
        None => Text::line(&options.gate).into(),
    };
    let held = !options.off;
    decide_and_print(&mut engine, team.id, Act::HoldGate { gate, held })
}

#[derive(Debug, clap::Args)]
pub struct Replace {
    /// The teammate's name
    name: String,
}

pub fn replace(invocation: &Invocation, options: &Replace) -> anyhow::Result<()> {
    let member = AgentName::from(Text::line(&options.name));
    invocation.decide_about(&Audience::One(member.clone()), Act::Replace { member })
}
