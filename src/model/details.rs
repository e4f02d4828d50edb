//! What a person should know before allowing a call or approving a plan, beside its text.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{AgentName, CallId, Digest, PlanMode, Rule, Team, Text};

/// Each value is one line, and is shown apart from the call, so that a call cannot imitate one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// Describes the subagent that asks. The request is then `from` the member that it works for.
    pub subagent: Option<Text>,
    /// The first line of the message that a reply answers.
    pub replies_to: Option<Text>,
    /// The name by which that subagent goes among the team's agents.
    pub subagent_id: Option<AgentName>,
    /// The calls that a dialog may be about, when that is not known.
    #[serde(skip)]
    pub possible_calls: Vec<CallId>,
    /// Where the call runs.
    pub folder: Option<Text>,
    pub detours: Vec<Detour>,
    /// Why the client asks, where there is evidence.
    pub reason: Option<Text>,
    pub warnings: Vec<Text>,
    /// The command or the diff alone. A permission's body has its other inputs and warnings too.
    pub call_text: Option<Text>,
    /// The body without what its page shows apart, which is the options or the checks' output.
    pub summary: Option<Text>,
    /// The name of the gate, when the request is there because failing checks refused an agent.
    pub refused_gate: Option<Text>,
    /// The inputs that are not in `call_text`, each as `name: value`.
    pub inputs: Vec<Text>,
    /// The permission mode that approving a plan starts.
    pub mode: Option<Text>,
    /// The modes that a person may pick in place of that one.
    pub modes: Vec<PlanMode>,
    /// What allowing the call always would add.
    pub rule: Option<Rule>,
    /// Why the call cannot be allowed always, where that is not for want of a suggestion.
    pub why_no_rule: Option<Text>,
    /// The same for all prompts that ask for the same thing, whoever asks and however it words that.
    pub call_digest: Option<Digest>,
    /// The hook passes a note on with the approval, so no message needs to follow.
    #[serde(rename = "carries_note")]
    pub hook_delivers_note: bool,
}

/// A path that a link or `..` leads out of the project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detour {
    pub path: Text,
    pub lands: Text,
}

impl fmt::Display for Detour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} leads out of the project, to {}",
            self.path, self.lands
        )
    }
}

/// One labelled line about a request.
pub struct Detail {
    pub label: &'static str,
    pub value: String,
    pub is_warning: bool,
}

impl Details {
    /// In the order that they are shown. What an agent wrote comes last.
    pub fn lines(&self, from: Option<&AgentName>, team: Option<&Team>) -> Vec<Detail> {
        let mut lines = Vec::new();
        let mut add = |label, value: String, is_warning| {
            lines.push(Detail {
                label,
                value,
                is_warning,
            });
        };
        if let Some(subagent) = &self.subagent {
            let parent = from.map_or("a member", AgentName::as_str);
            add(
                "Asked by",
                format!("a subagent of {parent} ({subagent})"),
                true,
            );
        }
        if let Some(message) = &self.replies_to {
            add("You wrote", super::without_quote_caution(message), false);
        }
        if let Some(folder) = &self.folder {
            let path = Path::new(folder.as_str());
            let shown = match team {
                Some(team) if team.project.as_deref() == Some(path) => {
                    "the top of the project".to_owned()
                }
                Some(team) => team.relative_path(path).to_string(),
                None => folder.to_string(),
            };
            add("Folder", shown, false);
        }
        for detour in &self.detours {
            add("Path", detour.to_string(), true);
        }
        if let Some(reason) = &self.reason {
            add("Reason", reason.to_string(), true);
        }
        for warning in &self.warnings {
            add("Warning", warning.to_string(), true);
        }
        if let Some(mode) = &self.mode {
            add("Mode", mode.to_string(), false);
        }
        for input in &self.inputs {
            add("Input", input.to_string(), false);
        }
        lines
    }
}
