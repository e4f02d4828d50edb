//! Whether Claude Code is set up for teams, and for wavedeck to hold them.

use std::path::{Path, PathBuf};

use super::Layout;
use super::instructions::{Installed, Instructions};
use super::settings::Installation;
use crate::files::{self, ChangedPaths, Object};
use crate::model::{Finding, listed};
use crate::sources::fields::Fields;

/// The clients that the live tests run, oldest first.
const TESTED: [&str; 2] = ["2.1.47", "2.1.358"];

/// Users have seen the client stop delivering at 1.8 MB.
const LARGE_INBOX: u64 = 1_500_000;

pub const SILENT_HOOK_ADVICE: &str = "Start Claude Code without what turns hooks off: --bare, \
    safe mode, --setting-sources, disableAllHooks in any settings, or an administrator's policy.";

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
    let instructions = match Instructions::beside(&layout.settings()).state() {
        Ok(Installed::Current) => Finding::good(
            "Instructions",
            "agents are taught `wavedeck ask`".to_owned(),
        ),
        _ if project
            .join(super::PROJECT_MARKER)
            .join("rules/wavedeck.md")
            .exists() =>
        {
            Finding::good(
                "Instructions",
                "this project's agents are taught `wavedeck ask`".to_owned(),
            )
        }
        _ => Finding::doubtful(
            "Instructions",
            "agents are not taught `wavedeck ask`".to_owned(),
            "Run `wavedeck setup`.",
        ),
    };
    [
        vec![folder, version(layout)],
        installation.findings(),
        vec![instructions],
        large_inboxes(layout),
    ]
    .concat()
}

fn large_inboxes(layout: &Layout) -> Vec<Finding> {
    let inboxes = files::list(&layout.teams()).flat_map(|team| files::list(&team.join("inboxes")));
    let sized = inboxes.filter_map(|inbox| Some((files::open(&inbox).ok()?.1, inbox)));
    let finding = |(bytes, inbox): (u64, PathBuf)| {
        Finding::doubtful(
            "Inbox",
            format!(
                "{} holds {:.1} MB, and delivery can stall at that size",
                inbox.display(),
                bytes as f64 / 1e6
            ),
            "Update Claude Code, which now empties inboxes, or start a new team.",
        )
    };
    sized
        .filter(|&(bytes, _)| bytes > LARGE_INBOX)
        .take(5)
        .map(finding)
        .collect()
}

/// From the client's own records: running it could make it update itself.
fn version(layout: &Layout) -> Finding {
    let stated = |line: &str| Object::parse(line).ok()?.label(&["version"]);
    let running = files::list(&layout.sessions())
        .filter(|file| file.extension().is_some_and(|found| found == "json"));
    let newest = running
        .max_by_key(|file| files::modified(file))
        .and_then(|file| stated(&files::read_text(&file).ok()??));
    let recorded = || {
        let transcripts =
            files::list(&layout.projects()).flat_map(|folder| super::catalog::transcripts(&folder));
        super::catalog::TranscriptHeader::of(
            &transcripts.max_by_key(|file| files::modified(file))?,
        )?
        .version
    };
    let tested = listed(TESTED);
    match newest.or_else(recorded) {
        Some(version) if TESTED.contains(&version.as_str()) => {
            Finding::good("Version", format!("{version}, which is tested"))
        }
        Some(version) => Finding::doubtful(
            "Version",
            format!("{version}; the tested ones are {tested}"),
            "Hold one plan and reject it before you rely on holding.",
        ),
        None => Finding::doubtful(
            "Version",
            format!("no session has recorded one; the tested ones are {tested}"),
            "Start Claude Code, and run this again.",
        ),
    }
}
