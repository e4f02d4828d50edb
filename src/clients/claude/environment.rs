//! The environment variables by which Claude Code is set up, and tells a child process about itself.

use std::path::{Path, PathBuf};

/// The variable that holds the client's process id, in its hooks and in its agents' shells.
pub(super) const PID_VARIABLE: &str = "CLAUDE_PID";

/// What to tell a person whose team has no tasks.
pub const TASK_LIST_ADVICE: &str = "Claude Code keeps a task list only with \
    CLAUDE_CODE_ENABLE_TODO_TOOLS=1, which `wavedeck setup` offers to set.";

pub const FOLDER_HELP: &str = "Claude Code's folder [default: $CLAUDE_CONFIG_DIR, then ~/.claude]";
pub const PROJECT_SETTINGS_HELP: &str =
    "Change this project's .claude/settings.local.json, not your own settings";

/// The folder that the user has told the client to use in place of its default one.
pub fn configured_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("CLAUDE_CONFIG_DIR")?;
    if folder.is_empty() {
        return None;
    }
    Some(folder.into())
}

pub fn default_folder(home: &Path) -> PathBuf {
    home.join(".claude")
}

/// The id of the client process that started this one. Old clients do not give it.
pub fn client_pid() -> Option<u32> {
    std::env::var(PID_VARIABLE).ok()?.parse().ok()
}

/// Whether an agent, and not a person, started this process.
///
/// The client's extension sets `CLAUDECODE` in an editor's terminal too, where a person types.
/// Only the client itself sets the other two variables, and old clients only the second.
pub fn is_agents_shell() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("CLAUDE_CODE_CHILD_SESSION") {
        return true;
    }
    let is_in_a_terminal = is_set("TERM_PROGRAM") || is_set("TERMINAL_EMULATOR");
    is_set("CLAUDECODE") && (is_set("CLAUDE_CODE_ENTRYPOINT") || !is_in_a_terminal)
}

/// Whether the session that started this process has a person at it, which `claude -p` has not.
pub fn is_attended() -> bool {
    std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1")
}
