//! The vocabulary that every other folder shares. Nothing here does IO or reads a clock.

mod agents;
mod alert;
mod board;
mod budget;
mod changes;
mod check;
mod check_command;
mod command;
mod comment;
mod counts;
mod decision;
mod delivery;
mod details;
mod diff;
mod difference;
mod digest;
mod filter;
mod finding;
mod framework_rules;
mod gate;
mod gated_call;
mod grant;
mod heading;
mod id;
mod limits;
mod member;
mod message;
mod order;
mod path;
mod published;
mod request;
mod snapshot;
mod task;
mod task_graph;
mod task_map;
mod team;
mod team_info;
mod text;
mod time;
mod time_text;
mod title;
mod transcript;
mod updates;
mod visit;
mod work;

pub use agents::NameError;
pub use alert::{Alert, AlertKind, MisaddressedMail, Remedy, Thresholds};
pub use board::Board;
pub use budget::{Amount, Budget, DefaultBudgets, parse_limit};
pub use changes::{
    Basis, ChangeScope, ChangeSummary, ChangedFile, Changes, ChangesCommand, ChangesReply,
    FileStatus, OldName, RecordedEdit, RecordedHunk, Remark, ReviewMark, ReviewState, Worktree,
};
pub use check::{
    Check, CheckEnding, CheckFailure, CheckResult, CheckState, CheckStatus, CheckedTasks,
    CheckedWork, Checks, CompletionAttempt,
};
pub use check_command::{CheckCommand, CheckReply};
pub use command::{CallOutcome, CommandRun, Commands, FailureStreak};
pub use comment::{
    Comment, CommentRecord, Commented, Comments, Feedback, NumberedLine, PlacedComment,
    message_with_comments, without_quote_caution, without_quotes,
};
pub use counts::{Counts, decisions};
pub use decision::{Act, Audience, Choice, Decision, Step, TaskEdit};
pub use delivery::{Delivery, Origin, Proof, Receipt, Resolution, Stage};
pub use details::{Details, Detour};
pub use diff::{DiffLine, Hunk, LineKind, Token, TokenKind};
pub use difference::Difference;
pub use digest::Digest;
pub use filter::Filter;
pub use finding::Finding;
pub use framework_rules::FrameworkRules;
pub use gate::{Criterion, Gate, GateResult, GateStatus};
pub use gated_call::{CommandPattern, GatedCall, GatedCalls, HeldCalls, SeenCall};
pub use grant::{AddedRule, Grant, PlanMode, Rule, RuleEntry, RuleScope};
pub use heading::{Heading, Launch};
pub use id::{
    AgentName, AlertId, CallId, CheckName, CommentId, CommitId, EffectId, FilePath, GateId,
    HookResultId, MemberId, PartId, RequestId, RunId, SubagentId, TaskId, TeamId,
};
pub use limits::{Context, Quota, RateLimit};
pub use member::{
    Member, MemberControls, MemberState, Shutdown, ShutdownStage, SubagentInfo, SubagentKind,
};
pub use message::{
    Mark, Message, MessageKey, MessageKind, ON_BEHALF, Page, Query, in_persons_words,
};
pub use order::{Holds, Order, Orders, TextLimit};
pub use path::path_in_project;
pub use published::Published;
pub use request::{Plan, PlanOutcome, Request, RequestKind, RequestOption, Route};
pub use snapshot::{Contract, Fact, HoldSnapshot, Signal, Snapshot};
pub use task::{Task, TaskStatus, id_order};
pub use task_graph::{TaskGraph, TaskIndexes, TaskNode, Wave};
pub use task_map::TaskMap;
pub use team::{PartSummary, Team};
pub use team_info::{
    Capabilities, EmptyPaneAdvice, Holding, HookAbsence, HookStatus, Problem, Role, System,
    TeamInfo, TeamState,
};
pub use text::{SearchText, Text, count, fraction, listed, rounded};
pub use time::{Age, PreciseDuration, Time};
pub use title::{number_after, split_title};
pub use transcript::{
    Anchor, EntryKey, EntryKind, Found, Seek, SeekTarget, ToolCall, TranscriptEntry,
    TranscriptFiles, TranscriptPage, TranscriptQuery, TranscriptTotals,
};
pub use updates::{
    Evidence, JournalRestore, LogFile, LogUpdate, MailUpdate, NewMessages, PartUpdate, Updates,
};
pub use visit::Visit;
pub use work::{Price, Tokens, Unattributed, Work, WorkInterval};

/// The sender name on everything written to an inbox.
pub const WAVEDECK: &str = "wavedeck";
/// The sender name on everything written to a framework's files.
pub const HUMAN: &str = "human";
/// The sender name on a message that an agent sent by running `wavedeck send`.
pub const AGENT_SHELL: &str = "agent-shell";

/// Whether a sender or recipient is the person at the dashboard.
pub fn is_person(name: &str) -> bool {
    name == WAVEDECK || name == HUMAN
}
