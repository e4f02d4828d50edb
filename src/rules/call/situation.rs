//! What the rules are told about a call, in terms that fit any client.

use std::path::Path;

use super::urgent::UrgentMessage;
use crate::model::{CallId, Check, Holds, MemberId, Orders, Task, TaskId, Text, Time};

/// Everything on which the verdict on a call depends.
pub struct Situation<'a> {
    pub call: &'a Call,
    pub caller: &'a Caller,
    /// The standing orders of the caller's team.
    pub orders: &'a Orders,
    pub holds: Holds,
    pub dashboard: DashboardState,
    pub facts: &'a dyn CallFacts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub action: Action,
    /// Its input is unreadable or names a field twice, so the client may read it otherwise.
    pub is_ambiguous: bool,
    /// The client says that the agent is planning, and not yet working.
    pub is_in_plan_mode: bool,
    /// It edits the person's checks or their results, or is a command that mentions them.
    pub touches_checks: bool,
}

/// What a call would do.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    SubmitPlan,
    AskQuestions,
    RunCommand {
        /// The command runs `wavedeck ask` and nothing else, and no rule of the user's objects.
        is_wavedeck_ask: bool,
    },
    EditFile,
    ReadTasks,
    UpdateTask(TaskUpdate),
    SendMessage {
        /// The message asks an agent to shut down, or answers such a request.
        is_about_shutdown: bool,
    },
    /// Loads tools that the client offers only on demand.
    LoadTools {
        are_for_shutdown: bool,
    },
    /// Starts a subagent or a teammate.
    StartAgent {
        title: Text,
        agent_type: Text,
    },
    /// Ends another agent.
    StopAgent,
    /// Uses a tool that some other program has added to the client.
    OtherProgram,
    Other,
}

impl Action {
    pub(super) fn is_wavedeck_ask(&self) -> bool {
        matches!(
            self,
            Self::RunCommand {
                is_wavedeck_ask: true
            }
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskUpdate {
    pub task: Option<TaskId>,
    pub status: Option<NewStatus>,
    pub changes_owner: bool,
    /// It changes the task's title or metadata, which say whether the task is a gate.
    pub changes_label: bool,
    pub title: Option<Text>,
    /// Whether its metadata marks the task as a gate, if it says either way.
    pub gate_mark: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NewStatus {
    Pending,
    /// In progress, or any status that wavedeck does not know.
    Started,
    Completed,
    Deleted,
}

/// The agent that makes a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    /// The member whose orders bind the call.
    pub id: MemberId,
    pub who: Who,
    /// The subagent of that member that makes the call, if one does. Its own orders bind it too.
    pub subagent: Option<MemberId>,
    /// It is a lead with no teammates, or a subagent of one.
    pub is_lead_alone: bool,
    pub dialog: Dialog,
    /// Its questions can be answered before its client opens a prompt for them.
    pub takes_answers_before_prompt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Lead,
    Teammate,
    /// The lead or a teammate: the client does not say which.
    Unidentified,
}

/// When the client shows its own dialog for a caller's prompt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialog {
    /// At once, so that the prompt can be answered in either place.
    BesideHook,
    /// Only when the hook has left the prompt to the client.
    AfterHook,
    /// Never, because a program runs the client and waits for it to exit.
    None,
}

/// Whether a person is there to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DashboardState {
    /// No dashboard has supervised this run, or the last one quit.
    Absent,
    /// A dashboard died or is suspended. Its person never chose to stop supervising.
    Lost,
    Present,
}

/// The files on which a hold or a check rests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GuardedFiles {
    /// wavedeck's own, with the orders and the answers.
    HoldFolder,
    /// The client's files of the team's tasks.
    TaskList,
    /// The same files, in a project whose checks an edit of them would get round.
    CheckedTaskList,
    /// The person's checks, and their results.
    Checks,
}

/// Facts that take a look at the disk, so that a rule asks for one only when it needs it.
pub trait CallFacts {
    /// Whether the call edits one of these files, or is a command that mentions them.
    fn touches(&self, files: GuardedFiles) -> bool;

    /// Whether the call edits the caller's plan and nothing else. `file` is as in its order.
    fn edits_own_plan(&self, file: Option<&Path>) -> bool;

    /// When the call is being decided.
    fn time(&self) -> Time;

    /// The words of each simple command in the line that the call would run.
    fn commands(&self) -> Vec<Vec<String>>;

    /// A task of the caller's list, or why it cannot be read.
    fn task(&self, id: &TaskId) -> Result<Option<Task>, String>;

    /// The checks of the caller's project, or why they cannot be read.
    fn checks(&self) -> Result<Vec<Check>, String>;

    /// Whether the checks have been run for this very call, and have passed.
    fn has_passed_checks(&self) -> bool;

    /// Whether the caller has read anything from wavedeck in its inbox since then.
    fn has_read_inbox_since(&self, since: Time) -> bool;

    fn has_read_in_inbox(&self, message: &UrgentMessage) -> bool;

    /// Whether the model made this call in the same reply as the other, and so without its result.
    fn is_in_same_reply_as(&self, other: &CallId) -> bool;
}
