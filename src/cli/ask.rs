//! `wavedeck ask`, which agents run.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use super::session::Session;
use crate::clients::claude::{Layout, hook};
use crate::engine::{self, Mode};
use crate::hold::{Answer, PendingRequest};
use crate::model::{
    AgentName, Member, Request, RequestId, RequestKind, Route, Team, TeamState, Text,
};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// The client may start a command before it has written the call to the transcript.
const FLUSH: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    Dispute,
    Escalation,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    /// What must be decided, in a line
    title: String,
    /// Your name on the team
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// A dispute is between agents; anything else is an escalation
    #[arg(long, value_enum, default_value = "escalation")]
    kind: Kind,
    /// The facts and each side's position, in Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// One way to go; give it once for each
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Wait for the answer, and print it as well
    #[arg(long)]
    wait: bool,
}

pub fn run(mut session: Session, options: &Options) -> anyhow::Result<()> {
    let title = Text::line(&options.title);
    ensure!(!title.is_empty(), "the title is empty");
    // An agent's shell may be anywhere, but its client's pid gives its team away.
    let client_pid = std::env::var("CLAUDE_PID")
        .ok()
        .and_then(|pid| pid.parse().ok());
    let (own_team, own_name) = client_pid
        .and_then(|pid| hook::whereabouts(&Layout(session.scope.claude_dir.clone()), pid))
        .unzip();
    session.scope.team = session.scope.team.or(own_team);
    // A request from a session that no dashboard shows would never be answered.
    session.scope.shows_lone_lead = false;
    let named = options
        .from
        .as_deref()
        .map(|name| AgentName::from(Text::line(name)))
        .or(own_name.flatten());

    let mut engine = session.load(Mode::Look)?;
    let (is_unnamed_agent, started) = (named.is_none() && client_pid.is_some(), Instant::now());
    let is_known = |team: &Team| !team.has_inboxes() || running(team, &title).next().is_some();
    while is_unnamed_agent
        && !is_known(session.team(engine.board(), None)?)
        && started.elapsed() < FLUSH
    {
        std::thread::sleep(LOOK_EVERY);
        engine.catch_up();
    }
    let team = session.team(engine.board(), named.as_ref())?;
    ensure!(
        team.state != TeamState::Ended,
        "team {} has ended",
        team.name
    );
    let choices: Vec<Text> = options
        .options
        .iter()
        .map(|option| Text::line(option))
        .collect();
    let listed: String = (1..)
        .zip(&choices)
        .map(|(number, option)| format!("\n{number}. {option}"))
        .collect();
    let body = format!("{}\n{listed}", options.body.as_deref().unwrap_or(&title));
    let kind = match options.kind {
        Kind::Dispute => RequestKind::Dispute,
        Kind::Escalation => RequestKind::Escalation,
    };
    let request = Request {
        from: asker(team, named, &title)?,
        options: choices,
        since: Some(engine::now()),
        ..Request::new(
            RequestId::default(),
            kind,
            title,
            body.trim().into(),
            Route::Asker,
        )
    };
    let pending = engine.raise(team.id, &request)?;
    drop(engine);

    let mut out = io::stdout();
    if options.wait {
        return Ok(writeln!(out, "{}", await_answer(&pending, &request)?)?);
    }
    Ok(writeln!(
        out,
        "recorded: request {} waits for a person. The answer will come as a message from wavedeck.",
        pending.id
    )?)
}

/// An in-process teammate's shell looks just like the lead's, but its transcript shows this command.
fn asker(team: &Team, named: Option<AgentName>, title: &str) -> anyhow::Result<Option<AgentName>> {
    if let Some(name) = named {
        ensure!(
            team.member(&name).is_some() || !team.has_inboxes(),
            "team {} has no member named {name}",
            team.name
        );
        return Ok(Some(name));
    }
    let [any, this] = ["", title].map(|title| Vec::from_iter(running(team, title)));
    match (&any[..], &this[..]) {
        ([member], _) | (_, [member]) => Ok(Some(member.name.clone())),
        ([], _) => Ok(team.lead().map(|lead| lead.name.clone())),
        _ => bail!("cannot tell who is asking; pass --from NAME"),
    }
}

fn running<'a>(team: &'a Team, title: &str) -> impl Iterator<Item = &'a Member> {
    team.members.iter().filter(move |member| {
        member.activity.contains("wavedeck ask") && member.activity.contains(title)
    })
}

fn await_answer(pending: &PendingRequest, request: &Request) -> anyhow::Result<Text> {
    loop {
        match pending.answer().context("cannot read the answer")? {
            Some(Answer::Chosen { choice, note }) => {
                return Ok(format!("The person {}.\n{note}", request.outcome(&choice))
                    .trim_end()
                    .into());
            }
            None if !pending.run_has_ended() => std::thread::sleep(LOOK_EVERY),
            _ => bail!("the team ended before a person answered"),
        }
    }
}
