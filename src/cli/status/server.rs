//! Keeps an engine open between the calls of `status --short`, so that each call reads only what
//! has been appended to the logs since the last.
//!
//! There is one server for each scope, behind a socket in the user's cache folder. It stores
//! nothing, and checks every file before each answer. It exits when nobody has asked for a while, or
//! when its socket is deleted. A caller that gets no answer reads the files itself.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;

use super::line;
use crate::cli::invocation::Invocation;
use crate::config::Folders;
use crate::engine::{Engine, Mode};
use crate::files;
use crate::model::Digest;

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "status-server";
const LONGEST_UNASKED: Duration = Duration::from_secs(5 * 60);
/// How often a server that nobody asks checks that its socket is still there.
const SOCKET_CHECK: Duration = Duration::from_secs(5);
/// The first answer takes a reading of every log.
const LONGEST_ANSWER: Duration = Duration::from_secs(60);

/// Fails unless a server for this scope is running and answers.
pub fn ask(invocation: &Invocation) -> anyhow::Result<String> {
    let socket = socket(invocation)?;
    let mut server = UnixStream::connect(&socket)?;
    writeln!(server, "{}", serde_json::to_string(&invocation.scope)?)?;
    let answer = read_line(&server);
    if answer.is_err() && !invocation.read_only {
        // A server that is stuck must not keep another from being started.
        _ = fs::remove_file(&socket);
    }
    answer
}

/// Several status bars may get here at once, and they all ask the server that the first one starts.
pub fn start_and_ask(invocation: &Invocation) -> anyhow::Result<String> {
    files::private_dir(&socket_folder(invocation))?;
    let socket = socket(invocation)?;
    let listener = match UnixListener::bind(&socket) {
        Ok(listener) => listener,
        Err(_) if UnixStream::connect(&socket).is_ok() => return ask(invocation),
        Err(_) => {
            // A server that was killed has left its socket behind.
            fs::remove_file(&socket)?;
            UnixListener::bind(&socket)?
        }
    };
    fs::set_permissions(&socket, Permissions::from_mode(0o600))?;
    Command::new(std::env::current_exe()?)
        .arg(SUBCOMMAND)
        .stdin(OwnedFd::from(listener))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    ask(invocation)
}

fn socket_folder(invocation: &Invocation) -> PathBuf {
    invocation.folders.cache.join("status")
}

/// Changes to the sockets' folder and gives the name of this scope's, since a socket's path may have
/// only about a hundred bytes. The name stands for all that a server reads only once, so after an
/// upgrade or a change of settings another server is started.
fn socket(invocation: &Invocation) -> anyhow::Result<PathBuf> {
    std::env::set_current_dir(socket_folder(invocation))?;
    let inputs = (
        &invocation.scope,
        &invocation.folders.state,
        &invocation.folders.config,
        files::read_text(&invocation.folders.settings_file())?,
        files::modified(&std::env::current_exe()?),
        std::env::var_os("TZ"),
        rustix::process::geteuid().as_raw(),
        // A server in a container cannot see whether a lead outside it is running.
        files::process::namespace(),
    );
    let digest = Digest::of_bytes(&serde_json::to_vec(&inputs)?);
    Ok(format!("{:016x}", digest.0).into())
}

/// Fails if the other side goes away before it has written a whole line.
fn read_line(stream: &UnixStream) -> anyhow::Result<String> {
    stream.set_read_timeout(Some(LONGEST_ANSWER))?;
    let mut text = String::new();
    BufReader::new(stream).read_line(&mut text)?;
    Ok(text.strip_suffix('\n').context("no answer")?.to_owned())
}

/// Answers on the socket that is this process's standard input.
pub fn serve() -> anyhow::Result<()> {
    // A session of its own lets it outlive the status bar's command.
    rustix::process::setsid()?;
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let address = listener.local_addr()?;
    let socket = address.as_pathname().context("the socket has no name")?;
    let mut engine = None;
    while is_asked(&listener, socket) {
        let (mut caller, _) = listener.accept()?;
        // A status bar may give up on a call, and that must not lose what has been read.
        if let Ok(scope) = read_line(&caller) {
            let invocation = Invocation {
                scope: serde_json::from_str(&scope)?,
                folders: Folders::find()?,
                read_only: true,
            };
            let current = caught_up(engine.take(), &invocation)?;
            _ = writeln!(caller, "{}", line::of(current.board()));
            engine = Some(current);
        }
    }
    Ok(fs::remove_file(socket)?)
}

/// Waits for a caller, and gives `false` when it is time to exit.
fn is_asked(listener: &UnixListener, socket: &Path) -> bool {
    let started = Instant::now();
    while started.elapsed() < LONGEST_UNASKED && socket.exists() {
        if files::is_readable(listener, SOCKET_CHECK) {
            return true;
        }
    }
    false
}

/// An engine with the board that a new one would have.
fn caught_up(earlier: Option<Engine>, invocation: &Invocation) -> anyhow::Result<Engine> {
    if let Some(mut engine) = earlier {
        let rewritten_before = engine.overview().rewritten_transcripts;
        engine.catch_up();
        // An engine keeps the mail from rows that are gone, and a new one would not have it.
        if engine.overview().rewritten_transcripts == rewritten_before {
            invocation.check_named_team(engine.board())?;
            return Ok(engine);
        }
    }
    invocation.load_engine(Mode::Look)
}
