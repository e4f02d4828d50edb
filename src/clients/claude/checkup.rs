//! Whether Claude Code is set up for teams, and for their plans to wait for a person.

use std::path::Path;

use super::Layout;
use super::client_mod;
use super::header::TranscriptHeader;
use super::instructions::{Installed, Instructions};
use super::session::SessionFile;
use super::session_files;
use super::settings::{self, Installation, RUN_SETUP};
use crate::files::{self, ChangedPaths};
use crate::model::{Finding, Text, listed};

/// The clients that the live tests run, oldest first.
const TESTED: [&str; 2] = ["2.1.47", "2.1.358"];

/// Users have seen the client stop delivering at 1.8 MB.
const LARGE_INBOX: u64 = 1_500_000;
const MOST_INBOXES_LISTED: usize = 5;

pub const SILENT_HOOK_ADVICE: &str = "Check that nothing turns Claude Code's hooks off: \
    --bare, safe mode, --setting-sources, disableAllHooks in any settings, or an administrator's policy.";

pub fn checkup(layout: &Layout, project: &Path) -> Vec<Finding> {
    let folder = match layout.0.read_dir() {
        Ok(_) => Finding::good(
            "Claude Code",
            format!("its folder is {}", layout.0.display()),
        ),
        Err(error) => Finding::bad(
            "Claude Code",
            format!("cannot open {}: {error}", layout.0.display()),
            "Run Claude Code once, or pass --claude-dir.",
        ),
    };
    let mut installation = Installation::new(layout, project);
    installation.refresh(&ChangedPaths::everywhere());
    let mut findings = vec![folder, version(layout)];
    findings.extend(installation.findings());
    findings.push(instructions(layout, project));
    findings.push(client_mod::checkup(layout, project));
    findings.extend(large_inboxes(layout));
    findings
}

fn instructions(layout: &Layout, project: &Path) -> Finding {
    const SUBJECT: &str = "Instructions";
    let of_user = Instructions::beside(&layout.settings());
    let of_project = Instructions::beside(&settings::project_settings(project));
    let states = [of_user.state(), of_project.state()];
    let has = |wanted| states.iter().flatten().any(|state| *state == wanted);
    let (text, advice) = if has(Installed::Outdated) {
        ("they are from another version of wavedeck", RUN_SETUP)
    } else if has(Installed::Current) {
        let text = "agents are told how to ask you with `wavedeck ask`";
        return Finding::good(SUBJECT, text.to_owned());
    } else if has(Installed::Theirs) {
        (
            "they are not installed, because a file of yours is named rules/wavedeck.md",
            "Rename that file, and run `wavedeck setup`.",
        )
    } else {
        (
            "agents are not told how to ask you with `wavedeck ask`",
            RUN_SETUP,
        )
    };
    Finding::doubtful(SUBJECT, text.to_owned(), advice)
}

fn large_inboxes(layout: &Layout) -> Vec<Finding> {
    let inboxes = files::list(&layout.teams()).flat_map(|team| files::list(&team.join("inboxes")));
    let mut findings = Vec::new();
    for inbox in inboxes {
        if let Ok((_, bytes)) = files::open(&inbox)
            && bytes > LARGE_INBOX
        {
            let megabytes = bytes as f64 / 1e6;
            findings.push(Finding::doubtful(
                "Inbox",
                format!(
                    "{} is {megabytes:.1} MB, and messages can get stuck at that size",
                    inbox.display()
                ),
                "Update Claude Code, which now empties inboxes, or start a new team.",
            ));
        }
        if findings.len() == MOST_INBOXES_LISTED {
            break;
        }
    }
    findings
}

fn version_of_newest_session(layout: &Layout) -> Option<Text> {
    let sessions = files::list(&layout.sessions())
        .filter(|file| file.extension().is_some_and(|found| found == "json"));
    let newest = sessions.max_by_key(|file| files::modified(file))?;
    SessionFile::read(&newest).ok()??.version.0
}

fn version_of_newest_transcript(layout: &Layout) -> Option<Text> {
    let folders = files::list(&layout.projects());
    let transcripts = folders.flat_map(|folder| session_files::newest_transcripts(&folder, 1));
    TranscriptHeader::of(&transcripts.max_by_key(|file| files::modified(file))?)?.version
}

/// The version comes from the client's records, because running the client could make it update itself.
fn version(layout: &Layout) -> Finding {
    let tested = listed(TESTED);
    match version_of_newest_session(layout).or_else(|| version_of_newest_transcript(layout)) {
        Some(version) if TESTED.contains(&version.as_str()) => Finding::good(
            "Version",
            format!("Claude Code {version}, which wavedeck is tested with"),
        ),
        Some(version) => Finding::doubtful(
            "Version",
            format!("Claude Code {version}; wavedeck is tested with {tested}"),
            "Before you rely on plan review, reject one plan and check that its author stops.",
        ),
        None => Finding::doubtful(
            "Version",
            format!("not known until a session has run; the tested ones are {tested}"),
            "Start Claude Code, and run this again.",
        ),
    }
}
