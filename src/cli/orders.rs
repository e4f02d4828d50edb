//! `wavedeck pause`, `resume`, `hold` and `replace`.

use super::session::{self, Session};
use crate::engine::Mode;
use crate::model::{Act, AgentName, Audience, Text};

#[derive(Debug, clap::Args)]
pub struct Pause {
    /// A member's name, or `all` to stop the line
    name: String,
    /// The reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

pub fn pause(session: &Session, Pause { name, note }: Pause) -> anyhow::Result<()> {
    let who = Audience::named(&name);
    session.apply(
        &who,
        Act::Pause {
            who: who.clone(),
            reason: note.unwrap_or_default(),
        },
    )
}

#[derive(Debug, clap::Args)]
pub struct Resume {
    /// A member's name, or `all`
    name: String,
}

pub fn resume(session: &Session, options: &Resume) -> anyhow::Result<()> {
    let who = Audience::named(&options.name);
    session.apply(&who, Act::Resume { who: who.clone() })
}

#[derive(Debug, clap::Args)]
pub struct Hold {
    /// The gate's id, or its task's
    gate: String,
    /// Stop holding it
    #[arg(long)]
    off: bool,
}

pub fn hold(session: &Session, options: &Hold) -> anyhow::Result<()> {
    let mut engine = session.load(Mode::Decide)?;
    let team = session
        .team_where(engine.board(), |team| {
            team.gate_named(&options.gate).is_some()
        })?
        .clone();
    let gate = team
        .gate_named(&options.gate)
        .map_or(Text::line(&options.gate).into(), |gate| gate.id.clone());
    session::apply(
        &mut engine,
        team.id,
        Act::HoldGate {
            gate,
            held: !options.off,
        },
    )
}

#[derive(Debug, clap::Args)]
pub struct Replace {
    /// The teammate's name
    name: String,
}

pub fn replace(session: &Session, options: &Replace) -> anyhow::Result<()> {
    let member = AgentName::from(Text::line(&options.name));
    session.apply(&Audience::One(member.clone()), Act::Replace { member })
}
