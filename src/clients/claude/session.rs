//! `sessions/<pid>.json`, in which each running client says what it is doing, and the state of the
//! background job that a client may be.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::layout::Layout;
use super::lead_process::LeadProcess;
use super::lenient::{self, Lenient};
use crate::files::{self, ChangedPaths, Fault, WatchedFile};
use crate::model::{Launch, Text, Time};

/// `sessions/<pid>.json` as the client writes it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionFile {
    pub pid: Lenient<u32>,
    pub proc_start: Lenient<String>,
    /// Ends with the name of the process's pid namespace.
    pub pid_domain: Lenient<String>,
    pub session_id: Lenient<String>,
    pub started_at: Lenient<Time>,
    pub cwd: Lenient<PathBuf>,
    pub version: Lenient<Text>,
    kind: Lenient<String>,
    entrypoint: Lenient<String>,
    job_id: Lenient<Text>,
    name: Lenient<Text>,
    name_source: Lenient<String>,
    status: Lenient<String>,
    waiting_for: Lenient<Text>,
    tmux: Lenient<Text>,
}

/// `jobs/<id>/state.json` as the client writes it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JobFile {
    tempo: Lenient<String>,
    needs: Lenient<Text>,
}

impl SessionFile {
    /// `None` when there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Fault> {
        files::read_parsed(path, |text| Ok(lenient::parse(text)?))
    }

    pub fn is_waiting(&self) -> Option<bool> {
        Some(self.status.0.as_ref()? == "waiting")
    }

    pub fn launch(&self) -> Launch {
        match (self.kind.0.as_deref(), self.entrypoint.0.as_deref()) {
            (Some("bg"), _) => Launch::Background,
            (_, None | Some("cli")) => Launch::Terminal,
            (_, Some(entrypoint)) if entrypoint.starts_with("sdk-") => Launch::Script,
            (_, Some(_)) => Launch::Application,
        }
    }
}

/// What the lead's process says of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    /// Changes at `/clear`, which the team's config does not follow.
    pub id: Option<String>,
    /// The name that a person gave to it.
    pub name: Option<Text>,
    pub launch: Option<Launch>,
    pub cwd: Option<PathBuf>,
    /// Something in its process is at work, which may be a teammate. A background command is not work.
    pub busy: Option<bool>,
    /// The lead's pane, as a tmux target.
    pub pane: Option<Text>,
    /// What it has on its own screen, awaiting an answer there.
    pub dialog: Option<Text>,
    /// The id by which a person attaches to it, if it is a background job.
    pub job: Option<Text>,
    /// What the job says that it needs from a person before it can go on.
    pub needs: Option<Text>,
}

impl Session {
    fn of(file: SessionFile, lead: &LeadProcess) -> Self {
        // Another process that had the same pid may have left this file.
        if !lead.may_have_started_at(file.proc_start.0.as_ref()) {
            return Self::default();
        }
        let status = file.status.0.as_deref();
        let mut session = Self {
            launch: Some(file.launch()),
            id: file.session_id.0,
            cwd: file.cwd.0,
            busy: status.map(|status| !matches!(status, "idle" | "shell")),
            pane: file.tmux.0,
            job: file.job_id.0,
            ..Self::default()
        };
        if status == Some("waiting") {
            session.dialog = Some(file.waiting_for.0.unwrap_or_else(|| "dialog open".into()));
        }
        if file.name_source.0.as_deref() == Some("user") {
            session.name = file.name.0;
        }
        session
    }

    /// Whether the dialog on its screen asks for a permission.
    pub fn asks_permission(&self) -> bool {
        let dialog = self.dialog.as_ref();
        dialog.is_some_and(|dialog| dialog.contains("permission"))
    }

    /// Where it waits for a person and for what, if it does.
    pub fn wait(&self) -> Option<Text> {
        let what = self.needs.as_ref().or(self.dialog.as_ref())?;
        Some(match &self.job {
            Some(job) => format!("in `claude attach {job}`: {what}").into(),
            None => format!("in its terminal: {what}").into(),
        })
    }
}

/// Follows the files in which one lead's process describes itself.
pub struct SessionReader {
    layout: Layout,
    file: WatchedFile,
    job_file: Option<WatchedFile>,
}

impl SessionReader {
    pub fn new(layout: &Layout, lead: &LeadProcess) -> Self {
        Self {
            layout: layout.clone(),
            file: WatchedFile::new(layout.session_file(lead.pid)),
            job_file: None,
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Adds the folders to watch, besides that of all the session files.
    pub fn folders(&self, folders: &mut Vec<PathBuf>) {
        if let Some(folder) = self.job_file.as_ref().and_then(|file| file.path().parent()) {
            folders.push(folder.to_owned());
        }
    }

    pub fn read_if_changed(
        &mut self,
        changed_paths: &ChangedPaths,
        lead: &LeadProcess,
    ) -> Option<Result<Session, Fault>> {
        let mut has_changed = self.file.changed(changed_paths);
        if let Some(file) = &mut self.job_file {
            has_changed |= file.changed(changed_paths);
        }
        has_changed.then(|| self.read(lead))
    }

    fn read(&mut self, lead: &LeadProcess) -> Result<Session, Fault> {
        let Some(file) = SessionFile::read(self.file.path())? else {
            return Ok(Session::default());
        };
        let mut session = Session::of(file, lead);
        if let Some(job) = &session.job {
            let path = self.layout.job_file(job);
            session.needs = job_needs(&path);
            self.job_file.get_or_insert_with(|| WatchedFile::new(path));
        }
        Ok(session)
    }
}

fn job_needs(path: &Path) -> Option<Text> {
    let job: JobFile = lenient::parse(&files::read_text(path).ok()??).ok()?;
    if job.tempo.0? != "blocked" {
        return None;
    }
    job.needs.0
}

#[cfg(test)]
mod tests {
    use super::super::lenient::Field;
    use super::*;

    fn read(text: &str) -> Session {
        let lead: Field = serde_json::from_str(r#"{"pid": 41, "procStart": "900"}"#).unwrap();
        Session::of(lenient::parse(text).unwrap(), &lead.get().unwrap())
    }

    #[test]
    fn a_session_file_counts_only_if_the_leads_process_wrote_it() {
        let waiting = read(r#"{"procStart": 900, "status": "waiting"}"#);
        assert_eq!(waiting.dialog.as_deref(), Some("dialog open"));
        assert_eq!(read(r#"{"status": "shell"}"#).busy, Some(false));
        assert_eq!(
            read(r#"{"procStart": "5", "status": "waiting"}"#),
            Session::default()
        );
    }

    #[test]
    fn only_a_name_that_a_person_gave_is_kept() {
        assert_eq!(
            read(r#"{"name": "shop-05", "nameSource": "derived"}"#).name,
            None
        );
        let named = read(r#"{"name": "Cart", "nameSource": "user"}"#);
        assert_eq!(named.name.as_deref(), Some("Cart"));
    }
}
