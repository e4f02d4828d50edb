//! `wavedeck shutdown`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::ControlFlow;

use anyhow::bail;

use super::prompt;
use super::session::{self, Session};
use crate::app::shutdown_warning;
use crate::engine::{Engine, Mode};
use crate::insight;
use crate::model::{Act, AgentName, Audience, ShutdownStage, Step, TeamId};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A teammate's name, or `all` for every teammate
    name: String,
    /// Refuse its calls, and ask the lead to remove it
    #[arg(long, conflicts_with = "end")]
    stop: bool,
    /// Send SIGTERM to its process; for `all`, to the lead's
    #[arg(long)]
    end: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Print each stage until they are gone; fail if one refuses
    #[arg(long)]
    wait: bool,
}

pub fn run(session: &Session, options: &Options) -> anyhow::Result<()> {
    let mut engine = session.load(Mode::Decide)?;
    let who = Audience::named(&options.name);
    let team = session.team(engine.board(), who.member())?.clone();
    let step = if options.end {
        Step::End
    } else if options.stop {
        Step::Stop
    } else {
        Step::Ask
    };
    let members: Vec<AgentName> = match who.member() {
        Some(name) => vec![
            team.member(name)
                .map_or(name, |member| &member.name)
                .clone(),
        ],
        None => insight::targets(&team, &who, step)
            .iter()
            .map(|member| member.name.clone())
            .collect(),
    };
    let whole = who == Audience::All;
    crate::decide::leavers(&team, &members, step, whole)?;
    let warning = shutdown_warning(&team, &members, step, whole);
    match step {
        Step::End => prompt::confirm_by_name(
            &warning,
            who.member().map_or(&*team.name, AgentName::as_str),
            options.yes,
        )?,
        _ => prompt::confirm(&warning, "Go ahead?", options.yes)?,
    }
    engine.catch_up();
    session::apply(
        &mut engine,
        team.id,
        Act::Shutdown {
            members: members.clone(),
            step,
            whole,
        },
    )?;
    if options.wait {
        follow(engine, team.id, &members, step)
    } else {
        Ok(())
    }
}

fn follow(engine: Engine, team: TeamId, members: &[AgentName], step: Step) -> anyhow::Result<()> {
    let mut printed = BTreeMap::new();
    engine.follow(|engine| {
        let mut are_all_gone = true;
        for name in members {
            let member = engine
                .board()
                .team(team)
                .and_then(|team| team.member(name))
                .filter(|member| member.is_present());
            are_all_gone &= member.is_none();
            let stage = match member.map(|member| &member.shutdown) {
                None => "gone".to_owned(),
                Some(None) => continue,
                Some(_) if step != Step::Ask => continue,
                Some(Some(shutdown)) if shutdown.stage == ShutdownStage::Refused => {
                    bail!("{name}: {shutdown}")
                }
                Some(Some(shutdown)) => shutdown.to_string(),
            };
            if printed.insert(name, stage.clone()).as_ref() != Some(&stage) {
                writeln!(io::stdout(), "{name}: {stage}")?;
            }
        }
        Ok(if are_all_gone {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })
}
