//! Tells from its path what each file in a session's folder is.

use std::path::Path;

use super::yaml::snake_case;

/// The folders that hold a session's files, relative to the session's own folder.
pub const SUBFOLDERS: [&str; 10] = [
    "",
    "workflow",
    "workflow/gate_validations",
    "team",
    "team/messages",
    "team/metrics",
    "decisions",
    "validation",
    "outputs/final",
    "outputs/strategic",
];

/// The kinds of file that are read. Files are merged in this order, which is the order in which a
/// run writes them, so that a later file corrects an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    Instruction,
    Status,
    Plan,
    Manifest,
    Waves,
    Items,
    Controllers,
    AgentTree,
    TaskList,
    Note,
    Metrics,
    GateReviews,
    FailedItems,
    CoordinationLog,
    FinalValidation,
    Brief,
    HitlRequest,
    HitlGates,
    HitlDecision,
}

impl FileKind {
    /// `folder` is one of `SUBFOLDERS`. Returns `None` for a file that is not read.
    pub fn of(folder: &str, file: &Path) -> Option<Self> {
        let extension = file.extension()?.to_ascii_lowercase();
        let stem = snake_case(file.file_stem()?.to_str()?)
            .to_lowercase()
            .replace('-', "_");
        if !(extension == "yaml" || extension == "yml") || stem.starts_with('.') {
            return None;
        }
        Some(match (folder, &*stem) {
            ("workflow/gate_validations", _) => Self::GateReviews,
            ("team/messages", _) => Self::Note,
            ("decisions", _) if stem.starts_with("hitl") => Self::HitlDecision,
            ("decisions", _) => return None,
            (_, "validation_report") => Self::FinalValidation,
            ("validation" | "outputs/final", _) => return None,
            ("", "instruction") => Self::Instruction,
            ("", "status") => Self::Status,
            (_, "plan") => Self::Plan,
            (_, "team_manifest") => Self::Manifest,
            (_, "work_meta" | "wave_structure") => Self::Waves,
            (_, "work_items" | "decomposition") => Self::Items,
            (_, "child_controllers") => Self::Controllers,
            (_, "agent_tree") => Self::AgentTree,
            (_, "task_list") => Self::TaskList,
            (_, "timing" | "parallelism") => Self::Metrics,
            (_, "gate_validations") => Self::GateReviews,
            (_, "failed_items") => Self::FailedItems,
            (_, "coordination_log") => Self::CoordinationLog,
            (_, "strategic_brief") => Self::Brief,
            (_, "hitl_decisions") => Self::HitlGates,
            _ if stem.starts_with("work_items_wave") => Self::Items,
            _ if stem.starts_with("hitl_request") => Self::HitlRequest,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_folder_and_any_spelling_of_its_name() {
        for (folder, name, kind) in [
            ("workflow", "Work-Items.YML", Some(FileKind::Items)),
            ("workflow", "work_items_wave_2.yaml", Some(FileKind::Items)),
            ("", "status.yaml", Some(FileKind::Status)),
            ("team", "status.yaml", None),
            ("decisions", "plan.yaml", None),
            ("team/messages", ".draft.yaml", None),
            ("workflow", "plan.md", None),
        ] {
            assert_eq!(
                FileKind::of(folder, Path::new(name)),
                kind,
                "{folder}/{name}"
            );
        }
    }
}
