//! Where the client keeps things, under `~/.claude`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Layout(pub PathBuf);

impl Layout {
    /// The client's folder in which a transcript is kept.
    pub fn of_transcript(transcript: &Path) -> Option<Self> {
        let projects = transcript
            .ancestors()
            .find(|above| above.ends_with("projects"))?;
        Some(Self(projects.parent()?.to_owned()))
    }

    pub fn teams(&self) -> PathBuf {
        self.0.join("teams")
    }

    pub fn tasks(&self) -> PathBuf {
        self.0.join("tasks")
    }

    pub fn projects(&self) -> PathBuf {
        self.0.join("projects")
    }

    pub fn plans(&self) -> PathBuf {
        self.0.join("plans")
    }

    pub fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    /// The file in which the client with this pid says what it is doing.
    pub fn session_file(&self, pid: u32) -> PathBuf {
        self.sessions().join(format!("{pid}.json"))
    }

    /// The folder of the tasks of a team, of a session that has no team, or of a shared list.
    pub fn task_list(&self, name: &str) -> PathBuf {
        self.tasks().join(as_file_name(name))
    }

    /// The file in which the client keeps a background job's state.
    pub fn job_file(&self, job: &str) -> PathBuf {
        let folder = self.0.join("jobs").join(as_file_name(job));
        folder.join("state.json")
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    /// wavedeck's own folder, where the hook and the dashboard meet.
    pub fn holds(&self) -> PathBuf {
        self.0.join("wavedeck")
    }

    /// The folder of a project's transcripts.
    pub fn transcripts(&self, project: &Path) -> PathBuf {
        self.projects().join(slug(project))
    }
}

/// The client's folder and the team's name, when `folder` is `<client>/teams/<name>`.
pub fn team_at(folder: &Path) -> Option<(PathBuf, String)> {
    let teams = folder.parent()?;
    let has_team_files = || folder.join("config.json").exists() || folder.join("inboxes").exists();
    if !teams.ends_with("teams") || !has_team_files() {
        return None;
    }
    Some((
        teams.parent().unwrap_or(teams).to_owned(),
        file_name(folder),
    ))
}

/// How the client spells a path or a name in a folder's name: each UTF-16 unit that is not an ASCII
/// letter or digit becomes a dash.
fn dashed(text: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    };
    text.encode_utf16().map(spell).collect()
}

/// How the client spells a member's or a task list's name as a file name. Unlike in a project's
/// slug, underscores stay.
pub fn as_file_name(name: &str) -> String {
    let parts: Vec<String> = name.split('_').map(dashed).collect();
    parts.join("_")
}

/// The start of the name of a project's transcript folder. The client cuts a longer name at 200
/// characters and adds a hash.
pub fn slug(project: &Path) -> String {
    let mut slug = dashed(&project.to_string_lossy());
    slug.truncate(200);
    slug
}

/// One key for all the spellings of a team's name: old clients put `My Team` in both
/// `my-team/` and `My-Team/`.
pub fn team_key(name: &str) -> String {
    dashed(name).to_ascii_lowercase()
}

/// Whether a folder has a team's name with something added. The client renames a team's folder to
/// `<name>.deleted-<id>` before it deletes it, and people keep copies as `<name>.bak`. The config
/// in such a folder describes the same run as the real one, but has none of its tasks.
pub fn is_set_aside(folder: &str, team: &str) -> bool {
    let own_key = team_key(team);
    team_key(folder).starts_with(&format!("{own_key}-"))
}

/// The project of a folder that may be in one of the client's worktrees.
pub fn outside_worktree(folder: &Path) -> &Path {
    let mut above = folder.ancestors();
    let worktrees = above.find(|above| above.ends_with(".claude/worktrees"));
    worktrees
        .and_then(|worktrees| worktrees.ancestors().nth(2))
        .unwrap_or(folder)
}

/// The paths at which frameworks keep their files in a project.
pub type FrameworkPaths = Arc<[&'static str]>;

/// Whether a file is the client's or a framework's own record, and not the team's work. `file` is
/// relative if it is inside the project, and absolute otherwise.
pub fn is_bookkeeping(file: &Path, framework_paths: &[&str]) -> bool {
    // Worktrees are inside the client's folder of the project, but they hold real work.
    let is_in_worktree = file.starts_with(".claude/worktrees");
    (file.starts_with(super::PROJECT_MARKER) && !is_in_worktree)
        || framework_paths.iter().any(|path| file.starts_with(path))
}

/// Whether a file is one of the plans that the client keeps. `client` is the client's folder, which
/// a transcript from a container knows by another path.
pub fn is_plan_file(file: &Path, client: Option<&Layout>) -> bool {
    file.parent().is_some_and(|folder| {
        folder.ends_with(".claude/plans") || client.is_some_and(|client| folder == client.plans())
    })
}

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn file_stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The key by which a hook, or a framework's files, are matched to the team with this name.
pub fn team_join_key(name: &str) -> String {
    format!("team:{}", team_key(name))
}

/// The key by which a hook, or a framework's files, are matched to the team whose lead has this session.
pub fn session_join_key(id: &str) -> String {
    format!("session:{id}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelt_as_the_client_spells_them() {
        assert_eq!(
            slug(Path::new("/home/ada/my_shop.v2")),
            "-home-ada-my-shop-v2"
        );
        assert_eq!(slug(Path::new(&"a".repeat(300))).len(), 200);
        assert_eq!(as_file_name("api_2 é🙂"), "api_2----");
        assert_eq!(team_key("My Team"), team_key("my-team"));
    }

    #[test]
    fn only_the_clients_own_plans_folder_holds_its_plans() {
        let transcript = Path::new("/srv/projects/client/projects/-shop/s.jsonl");
        let client = Layout::of_transcript(transcript);
        for (file, expected) in [
            ("/srv/projects/client/plans/cart.md", true),
            ("/home/ada/.claude/plans/cart.md", true),
            ("/srv/billing/src/plans/monthly.rs", false),
        ] {
            let file = Path::new(file);
            assert_eq!(is_plan_file(file, client.as_ref()), expected, "{file:?}");
            assert!(!is_bookkeeping(file, &[]));
        }
    }

    #[test]
    fn a_folder_is_set_aside_only_when_it_adds_to_its_teams_name() {
        for (folder, team, expected) in [
            ("crew.deleted-dfd11607", "crew", true),
            ("crew.bak", "crew", true),
            ("My-Team copy", "My Team", true),
            ("crew", "crew", false),
            ("my-team", "My Team", false),
            ("crew-2", "crew-2", false),
        ] {
            assert_eq!(is_set_aside(folder, team), expected, "{folder}");
        }
    }
}
