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
    /// Refuse a busy member's next tool call, so that it reads this first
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
            "--urgent speaks for a person, and this is an agent's shell"
        );
        Act::Relay { to, text }
    } else {
        Act::Send { to, text, urgent }
    };
    invocation.decide_about(&audience, act)
}
