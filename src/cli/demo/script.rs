//! The form of `demo/script.yaml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

/// The steps to take for each outcome, by a phrase that occurs in that outcome.
pub type Branches = BTreeMap<String, Vec<Step>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub team: String,
    /// The programs that the agents' commands and the checks run.
    pub programs: Vec<String>,
    /// The project's first commit: the content of each file, by its path.
    pub files: BTreeMap<PathBuf, String>,
    /// The person's checks: each command, by its name.
    pub checks: BTreeMap<String, String>,
    pub waves: Vec<Wave>,
    /// The steps of each member, by its name. All members run at once.
    pub agents: BTreeMap<String, Vec<Step>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wave {
    pub name: String,
    pub tasks: Vec<Task>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub id: u32,
    pub subject: String,
    pub about: String,
    pub owner: Option<String>,
    /// The ids of the tasks that block it.
    #[serde(default)]
    pub after: Vec<u32>,
}

/// One thing that an agent does.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Waits for the task's blockers, then takes it up.
    Start(u32),
    /// Completes the task. If that is refused, tries again at each new event, until the task is completed.
    Finish(u32),
    /// Tries once to complete the task.
    TryToFinish(u32),
    Retitle(u32, String),
    Read(PathBuf),
    /// A new file, and its content.
    Write(PathBuf, String),
    /// A file, some text in it, and what takes its place.
    Edit(PathBuf, String, String),
    Run(String),
    /// Says this in its own transcript, and then takes a moment.
    Remark(String),
    /// To whom, and what. `{note}` stands for the person's last note to this agent.
    Say(String, String),
    /// Puts a framework's gate on the bus: its name, whether it passed, and the evidence.
    Report(String, bool, String),
    /// Idles with these words until the person writes to anyone, or the task is completed.
    AwaitPerson(u32, String),
    /// Lets the agents that await this name go on.
    Announce(String),
    /// Idles until another agent has announced this event.
    Await(String),
    /// Submits a plan until a person approves it.
    Plan(String),
    /// Asks permission for a command, and takes the branch `allow` or `deny`.
    Permission {
        command: String,
        then: Branches,
    },
    /// Runs `wavedeck ask` with these arguments, and takes the branch whose name is in the answer.
    Ask {
        arguments: Vec<String>,
        then: Branches,
    },
    /// Writes an entry, waits for its resolution, and takes the branch named in it.
    Dispute {
        entry: String,
        then: Branches,
    },
    /// The lead asks a teammate to shut down.
    Dismiss(String),
}

impl Script {
    pub fn embedded() -> anyhow::Result<Self> {
        let yaml = serde_yaml::Deserializer::from_str(include_str!("../../../demo/script.yaml"));
        let script = serde_yaml::with::singleton_map_recursive::deserialize(yaml)?;
        Ok(script)
    }
}
