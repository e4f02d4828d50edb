//! Gathers what a run has changed. Git says what, the transcripts say who, and the journal has
//! where the run began and what the person has reviewed.

mod live;
mod recorded;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use live::LiveChanges;

use crate::files;
use crate::insight::{self, Authorship};
use crate::journal::Journal;
use crate::model::{
    AgentName, Basis, ChangedFile, Changes, CommitId, FilePath, ReviewState, Team, Text, Time,
    Worktree,
};
use crate::repo::{Comparison, GitError, Repository};

/// Reads a run's changes. It runs git and waits for it, so the dashboard keeps one on a thread.
pub struct ChangesReader {
    journal: Journal,
    /// The project of a team that names none, and the one to show when there is no team.
    project: PathBuf,
    read_only: bool,
    /// The working trees that the last reading compared, the project's first.
    comparisons: Vec<Comparison>,
}

impl ChangesReader {
    pub fn new(journal_folder: &Path, project: &Path, read_only: bool) -> Self {
        Self {
            journal: Journal::new(journal_folder),
            project: project.to_owned(),
            read_only,
            comparisons: Vec::new(),
        }
    }

    /// With no team, these are the changes that have not been committed.
    pub fn read(&mut self, team: Option<&Team>) -> Changes {
        let project = self.project_of(team);
        let edits = Edits::of(team, &project);
        self.comparisons.clear();
        let mut changes = self
            .compare(team, &project, &edits)
            .unwrap_or_else(|error| {
                self.comparisons.clear();
                Changes {
                    basis: Basis::Transcripts(error.to_string().into()),
                    files: team.map_or(Vec::new(), |team| recorded::files(team, &project)),
                    unlisted_edits: BTreeSet::new(),
                    undone_reviews: BTreeSet::new(),
                }
            });
        edits.attribute(&mut changes);
        for file in &mut changes.files {
            file.modified = files::modified(&file.location).map(Time::from);
        }
        if let Some(team) = team {
            self.add_reviews(team, &mut changes);
        }
        changes
    }

    /// Writes a patch of some of the files from the last reading, for `git apply`.
    pub fn write_patch(
        &self,
        team: Option<&Team>,
        files: &[&ChangedFile],
        out: &mut dyn Write,
    ) -> Result<(), GitError> {
        let mut wanted = HashSet::default();
        for file in files {
            wanted.insert(file.location.as_path());
            if let Some(old) = &file.renamed_from {
                wanted.insert(&old.location);
            }
        }
        for comparison in &self.comparisons {
            comparison.write_patch(&wanted, out)?;
        }
        if self.comparisons.is_empty()
            && let Some(team) = team
        {
            recorded::write_patch(team, &self.project_of(Some(team)), &wanted, out)?;
        }
        Ok(())
    }

    fn project_of(&self, team: Option<&Team>) -> PathBuf {
        let project = team.and_then(|team| team.project.as_ref());
        real_path(project.unwrap_or(&self.project))
    }

    fn compare(
        &mut self,
        team: Option<&Team>,
        project: &Path,
        edits: &Edits,
    ) -> Result<Changes, GitError> {
        let repository = Repository::open(project)?;
        let worktrees = worktrees_in_use(&repository, team, project, edits)?;
        let base = self.base(team, &repository)?;
        let comparison = Comparison {
            repository: repository.clone(),
            base: base.clone(),
        };
        let mut files = comparison.files(project)?;
        self.comparisons.push(comparison);
        for (root, members) in worktrees {
            let Some(repository) = repository.open_other(&root)? else {
                continue;
            };
            // Git lists a worktree inside the project as one new thing.
            files.retain(|file| file.location != root);
            let base = self.base(team, &repository)?;
            let comparison = Comparison { repository, base };
            let inside = comparison.files(&root)?;
            let worktree = Arc::new(Worktree {
                root,
                base: comparison.base.clone(),
                members,
            });
            for mut file in inside {
                file.worktree = Some(worktree.clone());
                files.push(file);
            }
            self.comparisons.push(comparison);
        }
        Ok(Changes {
            basis: Basis::Git(base),
            files,
            unlisted_edits: BTreeSet::new(),
            undone_reviews: BTreeSet::new(),
        })
    }

    /// The commit at the run's start. It is kept once it is known, because a reflog expires.
    fn base(
        &mut self,
        team: Option<&Team>,
        repository: &Repository,
    ) -> Result<Option<CommitId>, GitError> {
        let Some((run, started)) = team.and_then(|team| Some((team.id.run(), team.started?)))
        else {
            return repository.commit("HEAD");
        };
        // Without the journal the base is worked out each time, so its errors are not fatal here.
        match self.journal.base(run, &repository.root) {
            Ok(Some(None)) => return Ok(None),
            Ok(Some(Some(kept))) if repository.commit(&kept)?.is_some() => return Ok(Some(kept)),
            _ => {}
        }
        let base = repository.commit_at(started)?;
        if !self.read_only
            && let Err(error) = self.journal.keep_base(run, &repository.root, base.as_ref())
        {
            tracing::warn!("cannot save the commit that the team started from: {error:#}");
        }
        Ok(base)
    }

    /// A mark that cannot be read leaves its file unreviewed, which is the safe way to be wrong.
    fn add_reviews(&mut self, team: &Team, changes: &mut Changes) {
        let marks = self.journal.review_marks(team.id.run()).unwrap_or_default();
        let mut marks: HashMap<&PathBuf, _> =
            marks.iter().map(|mark| (&mark.location, mark)).collect();
        for file in &mut changes.files {
            file.review = match marks.remove(&file.location) {
                Some(mark) => insight::review_state(file, mark),
                None => ReviewState::Unreviewed,
            };
        }
        for file in &changes.files {
            if let Some(old) = &file.renamed_from {
                marks.remove(&old.location);
            }
        }
        // Of a file in a working tree that was not compared, nothing is known.
        let project = self.project_of(Some(team));
        changes.undone_reviews.clear();
        for location in marks.into_keys() {
            let mut roots = self.comparisons.iter().map(|one| &one.repository.root);
            if roots.any(|root| location.starts_with(root)) {
                let path = location.strip_prefix(&project).unwrap_or(location);
                let path = Text::verbatim_line(&path.to_string_lossy());
                changes.undone_reviews.insert(path.into());
            }
        }
    }
}

/// The edits in a team's transcripts, each with the real path of its file.
struct Edits<'a>(Vec<(PathBuf, &'a FilePath, Authorship)>);

impl<'a> Edits<'a> {
    fn of(team: Option<&'a Team>, project: &Path) -> Self {
        let mut edits = Vec::new();
        for (file, authorship) in team.map(insight::authorship).unwrap_or_default() {
            edits.push((real_path(&project.join(file.as_str())), file, authorship));
        }
        Self(edits)
    }

    /// Gives each changed file its authors, and lists the edits of files that have not changed.
    fn attribute(self, changes: &mut Changes) {
        // An edit's path has had its hidden characters spelt out, so the others are too.
        let key = |path: &Path| FilePath::from(&*path.to_string_lossy());
        let mut indexes = HashMap::default();
        for (index, file) in changes.files.iter().enumerate() {
            indexes.insert(key(&file.location), index);
            if let Some(old) = &file.renamed_from {
                indexes.insert(key(&old.location), index);
            }
        }
        for (location, name, authorship) in self.0 {
            let Some(&index) = indexes.get(&key(&location)) else {
                changes.unlisted_edits.insert(name.clone());
                continue;
            };
            let file = &mut changes.files[index];
            file.authors.extend(authorship.members);
            file.subagents.extend(authorship.subagents);
            file.has_unknown_author |= authorship.has_unknown_author;
            file.tasks.extend(authorship.tasks);
        }
    }
}

/// The repository's other worktrees in which an agent of the team works or has edited a file, each
/// with those agents.
fn worktrees_in_use(
    repository: &Repository,
    team: Option<&Team>,
    project: &Path,
    edits: &Edits,
) -> Result<BTreeMap<PathBuf, BTreeSet<AgentName>>, GitError> {
    let roots = repository.worktrees()?;
    let mut in_use = BTreeMap::<PathBuf, BTreeSet<AgentName>>::new();
    let mut note = |path: &Path, names: Vec<&AgentName>| {
        let around = roots.iter().filter(|root| path.starts_with(root));
        if let Some(root) = around.max_by_key(|root| root.as_os_str().len())
            && *root != repository.root
        {
            let agents = in_use.entry(root.clone()).or_default();
            agents.extend(names.into_iter().cloned());
        }
    };
    for member in team.iter().flat_map(|team| &team.members) {
        for agent in member.tree() {
            if let Some(folder) = &agent.worktree {
                let folder = real_path(&project.join(folder.as_str()));
                note(&folder, vec![&member.name, &agent.name]);
            }
        }
    }
    for (location, _, authorship) in &edits.0 {
        let names = authorship.members.iter().chain(&authorship.subagents);
        note(location, names.collect());
    }
    Ok(in_use)
}

/// A path with its links followed, as far as it exists.
fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    for above in path.ancestors().skip(1) {
        if let (Ok(real), Ok(rest)) = (above.canonicalize(), path.strip_prefix(above)) {
            return real.join(rest);
        }
    }
    path.to_owned()
}
