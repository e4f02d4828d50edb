//! `wavedeck send`.

use super::session::{Session, is_agents_shell};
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

pub fn run(session: &Session, Options { name, text, urgent }: Options) -> anyhow::Result<()> {
    let to = Audience::named(&name);
    if is_agents_shell() {
        anyhow::ensure!(
            !urgent,
            "--urgent speaks for a person, and this is an agent's shell"
        );
        return session.apply(
            &to,
            Act::Relay {
                to: to.clone(),
                text,
            },
        );
    }
    session.apply(
        &to,
        Act::Send {
            to: to.clone(),
            text,
            urgent,
        },
    )
}
