//! Keeps one team's changes up to date on a thread, for as long as the dashboard shows them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::ChangesReader;
use crate::files::{ChangedPaths, Watcher};
use crate::model::{ChangedFile, Changes, ChangesCommand, ChangesReply, Team};

/// The pause between two readings. It doubles while readings find nothing new, as they do when
/// only an ignored file keeps changing.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// The other watches are left for the teams' files. Beyond these folders, a change shows at the
/// team's next edit or command.
const MOST_FOLDERS: usize = crate::files::MOST_WATCHED_FOLDERS * 2 / 3;

enum Input {
    Command(ChangesCommand),
    FilesChanged(ChangedPaths),
    Stop,
}

/// The dashboard's handle on the thread, which starts with the first command.
pub struct LiveChanges {
    inputs: Sender<Input>,
    unstarted: Option<(Receiver<Input>, ChangesFollower)>,
}

impl LiveChanges {
    pub fn new(reader: ChangesReader, publish: impl Fn(ChangesReply) + Send + 'static) -> Self {
        let (inputs, queue) = mpsc::channel();
        let follower = ChangesFollower {
            reader,
            publish: Box::new(publish),
            inputs: inputs.clone(),
            followed: None,
        };
        Self {
            inputs,
            unstarted: Some((queue, follower)),
        }
    }

    pub fn send(&mut self, command: ChangesCommand) {
        if let Some((queue, follower)) = self.unstarted.take() {
            std::thread::spawn(move || follower.run(&queue));
        }
        _ = self.inputs.send(Input::Command(command));
    }
}

impl Drop for LiveChanges {
    /// Does not wait for the thread, since git may take long and nothing of it needs to be kept.
    fn drop(&mut self) {
        _ = self.inputs.send(Input::Stop);
    }
}

struct ChangesFollower {
    reader: ChangesReader,
    publish: Box<dyn Fn(ChangesReply) + Send>,
    inputs: Sender<Input>,
    followed: Option<Followed>,
}

struct Followed {
    team: Arc<Team>,
    /// What was last published.
    changes: Option<Arc<Changes>>,
    is_outdated: bool,
    pause: Duration,
    next_reading: Instant,
    watcher: Watcher,
    /// The file events since the last reading.
    events: ChangedPaths,
}

impl ChangesFollower {
    fn run(mut self, queue: &Receiver<Input>) {
        loop {
            let wait = match &self.followed {
                Some(followed) if followed.is_outdated => followed.time_until_reading(),
                _ => Duration::MAX,
            };
            let first = match queue.recv_timeout(wait) {
                Ok(input) => Some(input),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            for input in first.into_iter().chain(queue.try_iter()) {
                match input {
                    Input::Command(command) => self.handle_command(command),
                    Input::FilesChanged(paths) => {
                        if let Some(followed) = &mut self.followed {
                            followed.events.merge(paths);
                            followed.is_outdated = true;
                        }
                    }
                    Input::Stop => return,
                }
            }
            self.read_if_due();
        }
    }

    fn handle_command(&mut self, command: ChangesCommand) {
        let journal = &mut self.reader.journal;
        let written = match command {
            ChangesCommand::Follow(team) => return self.follow(team),
            ChangesCommand::StopFollowing => return self.followed = None,
            ChangesCommand::MarkReviewed(team, mark) => journal.mark_reviewed(team.run(), &mark),
            ChangesCommand::Unmark(team, file) => journal.unmark_reviewed(team.run(), &file),
        };
        if let Err(error) = written {
            let cause = format!("The file could not be marked as reviewed: {error:#}.");
            (self.publish)(ChangesReply::Failed(cause.into()));
        } else if let Some(followed) = &mut self.followed
            && let Some(last) = &followed.changes
        {
            let mut changes = Changes::clone(last);
            self.reader.add_reviews(&followed.team, &mut changes);
            followed.publish_if_new(changes, &self.publish);
        }
    }

    fn follow(&mut self, team: Arc<Team>) {
        if let Some(followed) = &mut self.followed
            && followed.team.id == team.id
        {
            followed.team = team;
            followed.is_outdated = true;
            return;
        }
        let inputs = self.inputs.clone();
        self.followed = Some(Followed {
            team,
            changes: None,
            is_outdated: true,
            pause: SHORTEST_PAUSE,
            next_reading: Instant::now(),
            watcher: Watcher::new(move |paths| _ = inputs.send(Input::FilesChanged(paths))),
            events: ChangedPaths::default(),
        });
    }

    fn read_if_due(&mut self) {
        let Some(followed) = &mut self.followed else {
            return;
        };
        if !followed.is_outdated || !followed.time_until_reading().is_zero() {
            return;
        }
        let started = Instant::now();
        let changes = self.reader.read(Some(&followed.team));
        let took = started.elapsed();
        let is_new = followed.publish_if_new(changes, &self.publish);

        let files = followed.changes.iter().flat_map(|changes| &changes.files);
        let folders = folders_to_watch(&self.reader, files);
        let events = std::mem::take(&mut followed.events);
        // A folder may have changed between the reading and the start of its watch.
        followed.is_outdated = !followed.watcher.watch(&folders, &events).is_empty();
        followed.pause = if is_new {
            SHORTEST_PAUSE
        } else {
            (followed.pause * 2).min(LONGEST_PAUSE)
        };
        followed.next_reading = Instant::now() + followed.pause.max(took * 2);
    }
}

impl Followed {
    fn time_until_reading(&self) -> Duration {
        self.next_reading.saturating_duration_since(Instant::now())
    }

    fn publish_if_new(&mut self, mut changes: Changes, publish: &dyn Fn(ChangesReply)) -> bool {
        if let Some(last) = &self.changes {
            if **last == changes {
                return false;
            }
            keep_highlighted_hunks(last, &mut changes);
        }
        let changes = Arc::new(changes);
        self.changes = Some(changes.clone());
        publish(ChangesReply::Read(self.team.id, changes));
        true
    }
}

/// Shares the hunks that have not changed, so that their colours do not flicker.
fn keep_highlighted_hunks(last: &Changes, changes: &mut Changes) {
    let by_location = last.files.iter().map(|file| (&file.location, file));
    let by_location: HashMap<&PathBuf, &ChangedFile> = by_location.collect();
    for file in &mut changes.files {
        if let Some(old) = by_location.get(&file.location) {
            if old.hunks == file.hunks {
                file.hunks.clone_from(&old.hunks);
            }
            if old.review == file.review {
                file.review.clone_from(&old.review);
            }
        }
    }
}

/// The folders of the changed files come first, and then the others, from the top down.
fn folders_to_watch<'a>(
    reader: &ChangesReader,
    files: impl Iterator<Item = &'a ChangedFile>,
) -> Vec<PathBuf> {
    let mut others = Vec::new();
    for comparison in &reader.comparisons {
        others.extend(comparison.folders().unwrap_or_default());
    }
    others.sort_by_cached_key(|folder| (folder.components().count(), folder.clone()));
    let is_compared = |folder: &&Path| {
        let mut roots = reader.comparisons.iter().map(|one| &one.repository.root);
        roots.any(|root| folder.starts_with(root) && folder != root)
    };
    let of_changes = files.flat_map(|file| file.location.ancestors().skip(1).filter(is_compared));
    let mut seen = HashSet::default();
    of_changes
        .chain(others.iter().map(PathBuf::as_path))
        .filter(|&folder| seen.insert(folder))
        .take(MOST_FOLDERS)
        .map(PathBuf::from)
        .collect()
}
