//! What each file in a session's folder is.

use std::path::Path;

use super::yaml::snake_case;

/// The folders that hold a session's files, from its own.
pub const FOLDERS: [&str; 8] = [
    "",
    "workflow",
    "workflow/gate_validations",
    "team",
    "team/messages",
    "team/metrics",
    "decisions",
    "outputs/strategic",
];

/// In the order in which a run writes them, so that a later one corrects an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Instruction,
    Status,
    Plan,
    Manifest,
    Waves,
    Items,
    Controllers,
    Agents,
    TaskList,
    Note,
    Metrics,
    Reviews,
    FailedItems,
    Log,
    Validation,
    Brief,
    HitlRequest,
    HitlGates,
    HitlDecision,
}

impl Kind {
    /// `folder` is one of `FOLDERS`.
    pub fn of(folder: &str, file: &Path) -> Option<Self> {
        let extension = file.extension()?.to_ascii_lowercase();
        let stem = snake_case(file.file_stem()?.to_str()?)
            .to_lowercase()
            .replace('-', "_");
        if !(extension == "yaml" || extension == "yml") || stem.starts_with('.') {
            return None;
        }
        Some(match (folder, &*stem) {
            ("workflow/gate_validations", _) => Self::Reviews,
            ("team/messages", _) => Self::Note,
            ("decisions", _) => return stem.starts_with("hitl").then_some(Self::HitlDecision),
            ("", "instruction") => Self::Instruction,
            ("", "status") => Self::Status,
            (_, "plan") => Self::Plan,
            (_, "team_manifest") => Self::Manifest,
            (_, "work_meta" | "wave_structure") => Self::Waves,
            (_, "work_items" | "decomposition") => Self::Items,
            (_, "child_controllers") => Self::Controllers,
            (_, "agent_tree") => Self::Agents,
            (_, "task_list") => Self::TaskList,
            (_, "timing" | "parallelism") => Self::Metrics,
            (_, "gate_validations") => Self::Reviews,
            (_, "failed_items") => Self::FailedItems,
            (_, "coordination_log") => Self::Log,
            (_, "validation_report") => Self::Validation,
            (_, "strategic_brief") => Self::Brief,
            (_, "hitl_decisions") => Self::HitlGates,
            _ if stem.starts_with("work_items_wave") => Self::Items,
            _ if stem.starts_with("hitl_request") => Self::HitlRequest,
            _ => return None,
        })
    }
}
