//! `wavedeck shutdown`: takes one step towards shutting down a teammate or the whole team.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::ControlFlow;

use anyhow::bail;

use super::invocation::{Invocation, decide_and_print};
use super::prompt;
use crate::app::shutdown_warning;
use crate::engine::{Engine, Mode};
use crate::model::{Act, AgentName, Audience, ShutdownStage, Step, Team, TeamId};
use crate::rules::act;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A teammate's name, or `all` for every teammate
    name: String,
    /// Instead of asking, refuse its tool calls, and ask the lead to remove it
    #[arg(long, conflicts_with = "end")]
    stop: bool,
    /// End its process with SIGTERM; for `all`, end the lead's
    #[arg(long)]
    end: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Print progress until they have gone; fail if one refuses
    #[arg(long)]
    wait: bool,
}

impl Options {
    fn step(&self) -> Step {
        if self.end {
            Step::End
        } else if self.stop {
            Step::Stop
        } else {
            Step::Ask
        }
    }
}

pub fn run(invocation: &Invocation, options: &Options) -> anyhow::Result<()> {
    let mut engine = invocation.load_engine(Mode::Decide)?;
    let who = Audience::named(&options.name);
    let team = invocation.pick_team(engine.board(), who.member())?.clone();
    let step = options.step();
    let members = member_names(&team, &who, step);
    let whole_team = who == Audience::All;
    let act = Act::Shutdown {
        members: members.clone(),
        step,
        whole_team,
    };
    // The person is not asked to confirm a step that would then be refused.
    act::check(&team, &act)?;

    let warning = shutdown_warning(&team, &members, step, whole_team);
    if step == Step::End {
        let name = who.member().map_or(team.name_to_type(), AgentName::to_text);
        prompt::confirm_by_name(&warning, &name, options.yes)?;
    } else {
        prompt::confirm(&warning, "Go ahead?", options.yes)?;
    }
    // The team may have changed while the person read the warning.
    engine.catch_up();
    decide_and_print(&mut engine, team.id, act)?;
    if options.wait {
        wait_until_gone(engine, team.id, &members, step)?;
    }
    Ok(())
}

/// The members that the step is for. An unknown name is kept, so that the refusal can quote it.
fn member_names(team: &Team, who: &Audience, step: Step) -> Vec<AgentName> {
    if let Some(typed) = who.member() {
        let name = team.find_agent(typed).map_or(typed, |member| &member.name);
        return vec![name.clone()];
    }
    let targets = act::shutdown_targets(team, who, step);
    targets.iter().map(|member| member.name.clone()).collect()
}

/// Prints each stage that each member reaches. Fails if a member that was asked refuses.
fn wait_until_gone(
    engine: Engine,
    team: TeamId,
    members: &[AgentName],
    step: Step,
) -> anyhow::Result<()> {
    let mut last_printed = BTreeMap::<&AgentName, String>::new();
    engine.follow(|engine| {
        let team = engine.board().team(team);
        let mut flow = ControlFlow::Break(());
        for name in members {
            let mut stage = "gone".to_owned();
            if let Some(member) = team.and_then(|team| team.agent(name))
                && member.is_present()
            {
                flow = ControlFlow::Continue(());
                // Only a request to shut down has stages.
                let (Step::Ask, Some(shutdown)) = (step, &member.shutdown) else {
                    continue;
                };
                if shutdown.stage == ShutdownStage::Refused {
                    bail!("{name}: {shutdown}");
                }
                stage = shutdown.to_string();
            }
            if last_printed.get(name) != Some(&stage) {
                writeln!(io::stdout(), "{name}: {stage}")?;
                last_printed.insert(name, stage);
            }
        }
        Ok(flow)
    })
}
