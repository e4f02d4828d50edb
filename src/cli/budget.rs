//! `wavedeck budget`.

use std::io::{self, Write};

use super::invocation::Invocation;
use crate::engine::Mode;
use crate::model::{Act, AgentName, Amount, Audience, Text};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Tokens, cache included (500k, 5M), or dollars (20usd). Omit it to print the budgets
    amount: Option<Amount>,
    /// Limit only this member and its subagents
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// Turn the budget off
    #[arg(long, conflicts_with = "amount")]
    off: bool,
}

pub fn run(invocation: Invocation, options: &Options) -> anyhow::Result<()> {
    let who = match &options.member {
        Some(name) => Audience::One(AgentName::from(Text::line(name))),
        None => Audience::All,
    };
    if options.amount.is_none() && !options.off {
        return print(&invocation, &who);
    }
    let act = Act::SetBudget {
        who: who.clone(),
        limit: options.amount,
    };
    invocation.require_person()?.decide_about(&who, act)
}

fn print(invocation: &Invocation, who: &Audience) -> anyhow::Result<()> {
    let engine = invocation.load_engine(Mode::Look)?;
    let team = invocation.pick_team(engine.board(), who.member())?;
    let member = who.member().map(|name| team.find_agent(name).ok());
    let mut text = String::new();
    for budget in &team.budgets {
        if member.is_none_or(|found| found.is_some_and(|it| budget.member == Some(it.id()))) {
            text += &format!("{}: {budget}\n", budget.owner());
        }
    }
    if text.is_empty() {
        text += "No budget is set. `wavedeck budget 5M` sets one.\n";
    }
    Ok(io::stdout().write_all(text.as_bytes())?)
}
