//! `wavedeck send`: sends a message, from the person or from an agent's shell.

use super::invocation::Invocation;
use crate::clients::claude::environment;
use crate::model::{Act, Audience};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A member's name, or `all`
    name: String,
    /// The message
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Interrupt a busy member: its next tool call is refused, so it reads this first
    #[arg(long)]
    urgent: bool,
}

pub fn run(invocation: &Invocation, options: Options) -> anyhow::Result<()> {
    let Options { name, text, urgent } = options;
    let audience = Audience::named(&name);
    let to = audience.clone();
    let act = if environment::is_agents_shell() {
        anyhow::ensure!(
            !urgent,
            "only a person may use --urgent, and this is an agent's shell; send it without"
        );
        Act::Relay { to, text }
    } else {
        Act::Send { to, text, urgent }
    };
    invocation.decide_about(&audience, act)
}
