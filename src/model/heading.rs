//! What a team or a session is called on screen: its project, its branch and what it is for.

use serde::Serialize;

use super::{Team, Text};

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

impl Team {
    /// The name of its project's folder.
    pub fn project_name(&self) -> Option<Text> {
        let name = self.project.as_ref()?.file_name()?;
        Some(Text::line(&name.to_string_lossy()))
    }

    /// What it is for, as far as is known. Its name stands in when someone chose that name.
    pub fn purpose(&self) -> &str {
        match &self.heading.title {
            Some(title) if self.heading.is_name_made_up => title,
            None if self.heading.is_name_made_up && self.is_session => "new session",
            _ => &self.name,
        }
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

    /// Whether each of these words is in its label or its title, in any letter case.
    pub fn is_described_by(&self, words: &str) -> bool {
        let title = self.heading.title.as_deref().unwrap_or_default();
        let text = format!("{} {title}", self.label()).to_lowercase();
        let words = words.to_lowercase();
        !words.trim().is_empty() && words.split_whitespace().all(|word| text.contains(word))
    }
}
