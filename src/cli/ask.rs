//! `wavedeck ask`: an agent puts a dispute or an escalation before the person.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::invocation::Invocation;
use crate::clients::claude::{environment, hook};
use crate::engine::{self, Engine, Mode};
use crate::files;
use crate::hold::{Answer, PendingRequest};
use crate::model::{
    AgentName, Details, Member, Request, RequestId, RequestKind, RequestOption, Route, Team,
    TeamState, Text,
};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long after starting a command the client may take to write the call to the transcript.
const TRANSCRIPT_DELAY: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    Dispute,
    Escalation,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    /// What the person must decide, in one line
    title: String,
    /// Your name on the team
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// `dispute` if agents disagree, and otherwise `escalation`
    #[arg(long, value_enum, default_value = "escalation")]
    kind: Kind,
    /// The facts and each side's position, in Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// An answer that the person can pick; repeat for each
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Wait for the answer, and print it as well
    #[arg(long)]
    wait: bool,
}

pub fn run(mut invocation: Invocation, options: &Options) -> anyhow::Result<()> {
    let title = Text::line(&options.title);
    ensure!(!title.is_empty(), "the title is empty");
    let mut asker_name: Option<AgentName> =
        options.from.as_deref().map(|name| Text::line(name).into());

    // An agent's shell may be in any folder, so its team is found from its client's process.
    let client_pid = environment::client_pid();
    if let Some(pid) = client_pid
        && let Some((team, member)) = hook::team_of_process(&invocation.client_layout(), pid)
    {
        invocation.scope.team.get_or_insert(team);
        asker_name = asker_name.or(member);
    }
    invocation.scope.shows_without_teammates = false;

    let mut engine = invocation.load_engine(Mode::Look)?;
    if asker_name.is_none() && client_pid.is_some() {
        wait_for_call_in_transcript(&invocation, &mut engine, &title)?;
    }
    let team = invocation.pick_team(engine.board(), asker_name.as_ref())?;
    // The answer comes as a message, which a lead with no teammates may never read.
    ensure!(
        !team.is_session,
        "there is no team here; ask the person in this session's own terminal"
    );
    ensure!(
        team.state != TeamState::Ended,
        "team {} has ended",
        team.purpose()
    );
    let asker = identify_asker(team, asker_name, &title)?;
    let request = build_request(options, title, asker);
    let pending = engine.raise(team.id, &request)?;
    // The wait may last for hours, and needs nothing that the engine has read.
    drop(engine);

    let reply = if options.wait {
        wait_for_answer(&pending, &request)?
    } else {
        let id = &pending.id;
        format!(
            "recorded: request {id} waits for a person. \
             The answer will come as a message from wavedeck."
        )
    };
    Ok(writeln!(io::stdout(), "{}", Text::new(reply.trim_end()))?)
}

fn build_request(options: &Options, title: Text, from: Option<AgentName>) -> Request {
    let choices: Vec<RequestOption> = options
        .options
        .iter()
        .map(|text| RequestOption::Plain(Text::line(text)))
        .collect();
    let question = Text::new(options.body.as_deref().unwrap_or(&title));
    let mut body = format!("{question}\n");
    for (number, choice) in (1..).zip(&choices) {
        body += &format!("\n{number}. {choice}");
    }
    let kind = match options.kind {
        Kind::Dispute => RequestKind::Dispute,
        Kind::Escalation => RequestKind::Escalation,
    };
    // The request gets its id when it is raised.
    let id = RequestId::default();
    let details = Details {
        summary: Some(question),
        ..Details::default()
    };
    Request {
        from,
        details: Box::new(details),
        options: choices,
        since: Some(engine::now()),
        ..Request::new(id, kind, title, body.trim().into(), Route::Asker)
    }
}

/// Gives the client a moment to record this command, which is how the asker is recognised.
fn wait_for_call_in_transcript(
    invocation: &Invocation,
    engine: &mut Engine,
    title: &str,
) -> anyhow::Result<()> {
    let is_ready = || -> anyhow::Result<bool> {
        engine.catch_up();
        let team = invocation.pick_team(engine.board(), None)?;
        Ok(!team.has_inboxes() || !members_asking(team, title).is_empty())
    };
    let is_done = |result: &anyhow::Result<bool>| !matches!(result, Ok(false));
    files::retry(TRANSCRIPT_DELAY, POLL_INTERVAL, is_ready, is_done)?;
    Ok(())
}

/// Checks the name that was given, or else finds the member that is running this command. A teammate
/// in the lead's process has a shell just like the lead's, so only the transcripts tell them apart.
fn identify_asker(
    team: &Team,
    given_name: Option<AgentName>,
    title: &str,
) -> anyhow::Result<Option<AgentName>> {
    if let Some(name) = given_name {
        ensure!(
            team.member(&name).is_some() || !team.has_inboxes(),
            "team {} has no member named {name}",
            team.purpose()
        );
        return Ok(Some(name));
    }
    let mut candidates = members_asking(team, "");
    if candidates.is_empty() {
        return Ok(team.lead().map(|lead| lead.name.clone()));
    }
    if candidates.len() > 1 {
        candidates = members_asking(team, title);
    }
    match candidates[..] {
        [member] => Ok(Some(member.name.clone())),
        _ => bail!("cannot tell who is asking; pass --from NAME"),
    }
}

/// The members that are running a `wavedeck ask` that has `title` in it.
fn members_asking<'a>(team: &'a Team, title: &str) -> Vec<&'a Member> {
    let is_this_command =
        |command: &Text| command.contains("wavedeck ask") && command.contains(title);
    team.members
        .iter()
        .filter(|member| member.running_commands.iter().any(is_this_command))
        .collect()
}

/// Waits until the person answers or the team ends, and returns the answer in words.
fn wait_for_answer(pending: &PendingRequest, request: &Request) -> anyhow::Result<String> {
    let answer = files::retry(
        Duration::MAX,
        POLL_INTERVAL,
        || pending.answer(),
        |answer| !matches!(answer, Ok(None)) || pending.run_has_ended(),
    );
    match answer.context("cannot read the answer")? {
        Some(Answer::Chosen { choice, note, .. }) => {
            Ok(format!("The person {}.\n{note}", request.outcome(&choice)))
        }
        _ => bail!("the team ended before a person answered"),
    }
}
