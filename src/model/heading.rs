//! What a team or a session is called on screen: its project, its branch and what it is for.

use std::path::Path;

use serde::Serialize;

use super::{SearchText, Team, Text, path_in_project};

/// What a client's files say that a run is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heading {
    /// The name that a person or the client gave to the session, or else its first prompt.
    pub title: Option<Text>,
    /// The lead's branch when it last wrote to its transcript.
    pub branch: Option<Text>,
    /// The client made the team's name from an id, so the name tells a person nothing.
    pub is_name_made_up: bool,
    pub launch: Option<Launch>,
}

/// How a session was started, which decides where it can ask a person anything.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Launch {
    Terminal,
    /// It has no terminal until a person attaches to it.
    Background,
    /// A program runs it, and nobody is there to be asked.
    Script,
    /// An editor or some other application runs it, and has dialogs of its own.
    Application,
}

impl Heading {
    /// What the team of this name is for, as far as is known. A name that someone chose stands.
    pub fn purpose<'a>(&'a self, name: &'a str) -> &'a str {
        match &self.title {
            _ if !self.is_name_made_up => name,
            Some(title) => title,
            None => "untitled team",
        }
    }

    /// Whether each of these words is in the purpose, the title, the branch or the name of the
    /// project's folder, in any letter case.
    pub fn is_described_by(&self, name: &str, project: Option<&Path>, words: &str) -> bool {
        let folder = project.and_then(Path::file_name).unwrap_or_default();
        let fields = [
            self.purpose(name),
            self.title.as_deref().unwrap_or_default(),
            self.branch.as_deref().unwrap_or_default(),
            &folder.to_string_lossy(),
            // A label can be typed whole, with the dots between its parts.
            "·",
        ];
        let mut each = words.split_whitespace();
        !words.trim().is_empty() && each.all(|word| SearchText::new(word).is_in(fields))
    }
}

impl Team {
    /// The name of its project's folder.
    pub fn project_name(&self) -> Option<Text> {
        let name = self.project.as_ref()?.file_name()?;
        Some(Text::line(&name.to_string_lossy()))
    }

    /// A path as it is from the project, if it is inside the project.
    pub fn relative_path(&self, path: &Path) -> Text {
        Text::line(&path_in_project(self.project.as_deref(), path))
    }

    pub fn purpose(&self) -> &str {
        if self.is_session && self.heading.is_name_made_up && self.heading.title.is_none() {
            return "new session";
        }
        self.heading.purpose(&self.name)
    }

    /// Its project and its branch, where they are known and say more than its purpose does.
    pub fn place(&self) -> Vec<Text> {
        let mut place = Vec::new();
        if let Some(project) = self.project_name()
            && project != self.purpose()
        {
            place.push(project);
        }
        place.extend(self.heading.branch.clone());
        place
    }

    /// What a person knows it by, such as `shop · main · Add discount codes`.
    pub fn label(&self) -> String {
        let mut label = String::new();
        for part in self.place() {
            label += &format!("{part} · ");
        }
        label + self.purpose()
    }

    /// What a person types to confirm ending it.
    pub fn name_to_type(&self) -> Text {
        match self.project_name() {
            Some(project) if self.name != self.purpose() => project,
            _ => self.name.clone(),
        }
    }

    pub fn is_described_by(&self, words: &str) -> bool {
        self.purpose().eq_ignore_ascii_case(words)
            || self
                .heading
                .is_described_by(&self.name, self.project.as_deref(), words)
    }
}
