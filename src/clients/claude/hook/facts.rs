//! Looks up in the client's files what the rules ask about a call.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::links::resolve;
use super::supervised_call::SupervisedCall;
use super::{checks, shell, tail};
use crate::clients::claude::layout::{file_name, team_key};
use crate::clients::claude::message_matcher::proof;
use crate::clients::claude::protocol::Body;
use crate::clients::claude::row::TeamEvent;
use crate::clients::claude::transcript::Transcript;
use crate::clients::claude::{task_file, task_list};
use crate::files;
use crate::model::{CallId, Check, Task, TaskId, Time, WAVEDECK};
use crate::rules::call::urgent::UrgentMessage;
use crate::rules::call::{CallFacts, GuardedFiles};

/// The client may run the hook before it has written the call to the transcript.
const CALL_IS_WRITTEN_WITHIN: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(25);

impl CallFacts for SupervisedCall<'_> {
    fn touches(&self, files: GuardedFiles) -> bool {
        let event = self.event;
        let (folder, spellings) = match files {
            GuardedFiles::HoldFolder => (event.layout.holds(), hold_folder_spellings()),
            GuardedFiles::TaskList | GuardedFiles::CheckedTaskList => {
                (event.layout.tasks(), self.task_list_spellings())
            }
            GuardedFiles::Checks => return self.neutral.touches_checks,
        };
        if let Some(file) = event.edited_file() {
            return resolve(&file).starts_with(resolve(&folder));
        }
        if event.is_command()
            && let Some(command) = event.command()
        {
            return spellings.iter().any(|spelling| command.contains(spelling));
        }
        false
    }

    fn edits_own_plan(&self, file: Option<&Path>) -> bool {
        let Some(target) = self.event.edited_file() else {
            return false;
        };
        if target.is_symlink() || target.components().any(|part| part == Component::ParentDir) {
            return false;
        }
        if file.is_some_and(|file| self.agent.run.absolute_path(file) == target) {
            return true;
        }
        // Old clients do not name a plan's file, and give an in-process teammate a new one each turn.
        let may_be_any_plan = file.is_none() || self.agent.is_on_old_client();
        may_be_any_plan
            && target.parent() == Some(&self.event.layout.plans())
            && target.extension().is_some_and(|found| found == "md")
    }

    fn time(&self) -> Time {
        super::now()
    }

    fn commands(&self) -> Vec<Vec<String>> {
        shell::words_of_commands(self.event.command().unwrap_or_default())
    }

    fn task(&self, id: &TaskId) -> Result<Option<Task>, String> {
        for folder in self.task_folders() {
            if let Ok(file) = files::safe_join(&folder, &format!("{id}.json"))
                && file.exists()
            {
                return task_file::read(&file, self.agent.run.id().part())
                    .map_err(|fault| fault.to_string());
            }
        }
        Ok(None)
    }

    fn checks(&self) -> Result<Vec<Check>, String> {
        match checks::project(self) {
            Some(project) => project.checks().map_err(|error| format!("{error:#}")),
            None => Ok(Vec::new()),
        }
    }

    fn has_passed_checks(&self) -> bool {
        self.has_passed_checks.get()
    }

    fn has_read_inbox_since(&self, since: Time) -> bool {
        if self.inbox_read_since.get() == Some(since) {
            return true;
        }
        if self.read_from_wavedeck(since).is_empty() {
            return false;
        }
        self.inbox_read_since.set(Some(since));
        true
    }

    fn has_read_in_inbox(&self, message: &UrgentMessage) -> bool {
        let copy = proof("", &Body::read(WAVEDECK, &message.text));
        let read = self.read_from_wavedeck(message.since);
        read.iter().any(|body| proof("", body) == copy)
    }

    fn is_in_same_reply_as(&self, other: &CallId) -> bool {
        let Some(own) = &self.id else {
            return false;
        };
        let calls = files::retry(
            CALL_IS_WRITTEN_WITHIN,
            LOOK_EVERY,
            || tail::calls(&self.agent.transcript),
            |calls| calls.iter().any(|call| call.id == *own),
        );
        let reply_of = |id: &CallId| calls.iter().find(|call| call.id == *id)?.reply.as_ref();
        reply_of(own).is_some() && reply_of(own) == reply_of(other)
    }
}

/// The ways in which a command would name the hold folder.
fn hold_folder_spellings() -> Vec<String> {
    vec!["wavedeck/runs".to_owned(), "wavedeck/task-lists".to_owned()]
}

impl SupervisedCall<'_> {
    /// The ways in which a command would name the agent's task files.
    fn task_list_spellings(&self) -> Vec<String> {
        let mut spellings = vec![format!("tasks/{}", self.agent.team_folder())];
        if let Some(session) = &self.event.payload.session_id {
            spellings.push(format!("tasks/{session}"));
        }
        if let Some(list) = &self.agent.other_list {
            spellings.push(format!("tasks/{}", file_name(list)));
            spellings.push(format!("tasks/${}", task_list::VARIABLE));
            spellings.push(format!("tasks/${{{}", task_list::VARIABLE));
        }
        spellings
    }

    /// The folders that may hold the agent's tasks.
    fn task_folders(&self) -> Vec<PathBuf> {
        if let Some(folder) = &self.agent.other_list {
            return vec![folder.clone()];
        }
        let key = team_key(&self.agent.team_folder());
        // A session with no team has a list that is named after its whole id.
        let session = self.event.payload.session_id.as_deref();
        let is_own = |name: &str| team_key(name) == key || Some(name) == session;
        files::list(&self.event.layout.tasks())
            .filter(|folder| is_own(&file_name(folder)))
            .collect()
    }

    /// What the agent has read from wavedeck in its inbox since then.
    fn read_from_wavedeck(&self, since: Time) -> Vec<Body> {
        let mut read = Vec::new();
        for event in Transcript::of_tail(self.agent.transcript.clone()).catch_up() {
            if let TeamEvent::Received(message) = event
                && message.from == WAVEDECK
                && message.time >= since
            {
                read.push(message.body);
            }
        }
        read
    }
}
