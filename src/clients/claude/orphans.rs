//! Finds ended teams from their transcripts. A current client deletes a team's config on exit, and
//! only transcripts then say where the team worked and who was on it.

use std::path::{Path, PathBuf};

use super::config::session_prefix;
use super::header::TranscriptHeader;
use super::layout;
use super::session_files::newest_transcripts;
use crate::files;
use crate::model::Time;

/// How many of a project's newest transcripts are searched for the name of a team.
const SEARCH_LIMIT: usize = 100;

/// A team that a teammate's transcript names.
pub struct NamedTeam {
    pub key: String,
    pub project: PathBuf,
}

/// The teams that the newest transcripts in a project's folder name, the newest first.
pub fn teams_named_in(folder: &Path) -> impl Iterator<Item = NamedTeam> + use<> {
    let transcripts = newest_transcripts(folder, SEARCH_LIMIT).into_iter();
    transcripts.filter_map(|path| {
        let header = TranscriptHeader::of(&path)?;
        Some(NamedTeam {
            key: header.teammate?.0,
            project: header.cwd?,
        })
    })
}

impl NamedTeam {
    /// When the session that the team is named after began.
    pub fn lead_began(&self, folder: &Path) -> Option<Time> {
        let prefix = session_prefix(&self.key)?;
        let is_leads = |path: &PathBuf| {
            let name = layout::file_name(path);
            name.starts_with(prefix) && name.ends_with(".jsonl")
        };
        TranscriptHeader::of(&files::list(folder).find(is_leads)?)?.began
    }
}
